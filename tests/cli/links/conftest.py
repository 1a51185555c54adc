import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from syntalign.cli.main import app


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command in a new folder, after writing a file there for each keyword."""
    monkeypatch.chdir(tmp_path)

    def run(command, stdin=None, **files):
        for name, content in files.items():
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return CliRunner().invoke(app, shlex.split(command), input=stdin, catch_exceptions=False)

    return run


@pytest.fixture
def samples(shared_data):
    return shared_data / "formats" / "links"
