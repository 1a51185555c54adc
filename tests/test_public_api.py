import subprocess
import sys

import syntalign


def test_every_public_name_exists_and_is_documented():
    assert [name for name in syntalign.__all__ if not getattr(syntalign, name).__doc__] == []


def test_help_imports_nothing_heavy():
    script = "import sys, syntalign.cli.main; print(*sorted({'numpy', 'numba', 'scipy', 'spacy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"
