"""Benchmarks are too slow to run here, but a name that has moved shows as soon as they are imported."""

import runpy
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "benchmarks"


@pytest.mark.parametrize("script", sorted(FOLDER.glob("*.py")), ids=lambda script: script.stem)
def test_it_imports_and_has_help(script, monkeypatch, capsys):
    if "\nimport torch\n" in script.read_text(encoding="utf-8"):
        pytest.importorskip("torch")
    monkeypatch.syspath_prepend(FOLDER)
    monkeypatch.setattr(sys, "argv", [script.name, "--help"])
    if main := runpy.run_path(str(script)).get("main"):
        with pytest.raises(SystemExit, match="0"):
            main()
        assert capsys.readouterr().out.startswith("usage:")
