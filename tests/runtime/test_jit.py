import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import syntalign

CALLER = """
from syntalign.callee import value
from syntalign.runtime.jit import kernel

@kernel
def call():
    return value()
"""
CALLEE = """
from syntalign.runtime.jit import inlined

@inlined
def value():
    return {}
"""
MAIN = "import logging; logging.basicConfig(level='INFO'); from syntalign.caller import call; print(call())"


@pytest.fixture
def package(tmp_path):
    """A copy of the runtime, with a kernel that calls into another file."""
    original, copy = Path(syntalign.__file__).parent, tmp_path / "syntalign"
    shutil.copytree(original / "runtime", copy / "runtime")
    shutil.copy(original / "errors.py", copy)
    (copy / "__init__.py").touch()
    (copy / "caller.py").write_text(CALLER)
    (copy / "callee.py").write_text(CALLEE.format(1))
    return copy


def call(package, cache):
    environment = os.environ | {"SYNTALIGN_CACHE": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(
        [sys.executable, "-c", MAIN], cwd=package.parent, env=environment, capture_output=True, text=True, check=True
    )
    return int(done.stdout), "Compiling" in done.stderr


def test_the_cache_is_used_until_a_callee_changes(package, tmp_path):
    assert call(package, tmp_path / "cache") == (1, True)
    assert call(package, tmp_path / "cache") == (1, False)
    (package / "callee.py").write_text(CALLEE.format(2))
    assert call(package, tmp_path / "cache") == (2, True)


def test_kernels_run_without_a_writable_cache(package):
    assert call(package, package / "caller.py" / "cache") == (1, True)
