import os
import pickle
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

import numpy as np
import pytest
from numba.core.errors import TypingError

import syntalign
from syntalign.runtime import jit
from syntalign.runtime.jit import inlined, kernel

CALLER = dedent("""
    from syntalign.callee import value
    from syntalign.runtime.jit import kernel

    @kernel
    def call() -> int:
        return value()
""")
CALLEE = dedent("""
    from syntalign.runtime.jit import inlined

    @inlined
    def value():
        return {}
""")
MAIN = dedent("""
    import logging, sys
    from syntalign.caller import call
    logging.basicConfig(level="INFO")
    try:
        print(call())
    finally:
        print("numba" in sys.modules)
""")
LARGE = np.arange(200_000)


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


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SYNTALIGN_CACHE", str(tmp_path))
    return tmp_path / "kernels"


def run(package, cache):
    environment = os.environ | {"SYNTALIGN_CACHE": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run([sys.executable, "-c", MAIN], cwd=package.parent, env=environment, capture_output=True)


def call(package, cache):
    done = run(package, cache)
    value, has_numba = done.stdout.split()
    assert (has_numba == b"True") == (b"Compiling" in done.stderr)
    return int(value), b"Compiling" in done.stderr


def test_the_cache_is_used_without_numba_until_a_callee_changes(package, tmp_path):
    assert call(package, tmp_path / "cache") == (1, True)
    assert call(package, tmp_path / "cache") == (1, False)
    (package / "callee.py").write_text(CALLEE.format(2))
    assert call(package, tmp_path / "cache") == (2, True)


def test_cached_code_raises_too(package, tmp_path):
    (package / "callee.py").write_text(CALLEE.format("(1, 2)[len(range(0, 1, 0))]"))
    first, second = run(package, tmp_path / "cache"), run(package, tmp_path / "cache")
    assert b"Compiling" not in second.stderr
    assert first.stderr.splitlines()[-1] == second.stderr.splitlines()[-1]
    assert second.stderr.splitlines()[-1].startswith(b"ValueError: range()")
    assert second.stdout == b"False\n"


def double(number) -> int:
    return 2 * number


def test_kernels_run_without_a_writable_cache(monkeypatch):
    monkeypatch.setenv("SYNTALIGN_CACHE", f"{__file__}/cache")
    assert kernel(double)(2) == 4


@pytest.mark.parametrize("damage", [lambda code: code[: len(code) // 2], lambda code: code[:-1] + b"\xff"])
def test_damaged_code_is_replaced(cache, damage):
    kernel(double)(1)
    (file,) = cache.iterdir()
    damaged = damage(file.read_bytes())
    file.write_bytes(damaged)
    assert kernel(double)(2) == 4
    assert file.read_bytes() != damaged
    assert list(cache.iterdir()) == [file]


def test_each_processor_has_its_own_code(cache, monkeypatch):
    kernel(double)(1)
    kernel(double)(np.int64(1))
    assert len(list(cache.iterdir())) == 1
    monkeypatch.setattr(jit, "_processor", lambda own=jit._processor: (own()[0], "generic", ""))
    monkeypatch.setattr(jit, "_platform", jit._platform.__wrapped__)
    assert kernel(double)(2) == 4
    assert len(list(cache.iterdir())) == 2


def from_large(index) -> int:
    return LARGE[index]


def test_code_that_holds_an_address_is_not_kept(cache):
    assert kernel(from_large)(7) == 7
    assert not list(cache.iterdir())


class Parts(NamedTuple):
    matrix: np.ndarray
    numbers: tuple
    nothing: None = None


class Found(NamedTuple):
    corner: float
    size: int
    is_set: bool


@inlined
def last(matrix):
    return matrix[-1, 1]


@kernel
def look_at(parts, is_set=True) -> Found:
    small, single, double = parts.numbers
    return Found(last(parts.matrix) + single + double, parts.matrix.size + small, is_set)


@kernel
def fill(values):
    values[0] = 1


def test_arguments_arrive_in_every_layout_and_type():
    matrix, numbers = np.arange(24.0).reshape(4, 6), (np.int8(-3), np.float32(0.5), 0.25)
    for each in (matrix, matrix.T, matrix[::-2, 1::2], matrix.astype(np.uint16)):
        found = look_at(Parts(each, numbers))
        assert found == Found(last(each) + 0.75, each.size - 3, True)
    assert look_at(is_set=np.False_, parts=Parts(matrix, numbers)).is_set is False


def test_wrong_arguments_are_refused():
    values = np.zeros(1)
    fill(values)
    values.flags.writeable = False
    for wrong in (values, 1.0, np.zeros(1, ">f8"), np.zeros(1, object), np.ma.zeros(1), [0.0], "0"):
        with pytest.raises((TypeError, TypingError, ValueError)):
            fill(wrong)
    with pytest.raises(TypeError):
        fill()
    with pytest.raises(OverflowError):
        kernel(double)(2**63)


@kernel
def positive(number) -> int:
    if number < 0:
        raise ValueError("below zero")
    return number


def test_exceptions_reach_the_caller():
    with pytest.raises(ValueError, match="below zero"):
        positive(-1)
    assert positive(1) == 1


@kernel
def wait_for_change(cells, turns) -> bool:
    for turn in range(turns):
        cells[turn % 2 * cells[0]] = cells[0]  # As this might change any cell, each turn must read them again.
        cells[1] = 1
        if cells[2]:
            return True
    return False


def test_python_runs_while_a_kernel_does():
    def answer():
        while not cells[1]:
            pass
        cells[2] = 1

    cells = np.zeros(3, np.int64)
    wait_for_change(cells, 0)
    thread = threading.Thread(target=answer)
    thread.start()
    assert wait_for_change(cells, 10**10)
    thread.join()


def test_kernels_are_pickled_by_name():
    from syntalign.runtime.sums import _add

    assert pickle.loads(pickle.dumps(_add)) is _add
