"""The Numba decorators that every kernel uses, and their on-disk cache."""

import hashlib
import os
import re
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs
from numba.core import event

from syntalign.runtime.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent.parent
_IMPORT = re.compile(rb"^(?:from|import) syntalign\.([\w.]+)", re.MULTILINE)
# Fused multiply-add, and none of the fastmath flags that break tests for infinity.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that allocates no arrays: its caller passes every buffer.

    Without allocation there is no reference counting, which makes calls cheaper and compiling quicker.
    """
    return _compile(function, _nrt=False)


def inlined(function: Function) -> Function:
    """Compile a small function into the kernels that call it. It allocates nothing, and Python must not call it."""
    compiled: Function = numba.njit(function, _nrt=False, forceinline=True, no_cpython_wrapper=True, **_OPTIONS)
    return compiled


def subroutine(function: Function) -> Function:
    """Compile a large function that only kernels call. Without a way in from Python, it compiles sooner."""
    compiled: Function = numba.njit(function, _nrt=False, no_cpython_wrapper=True, **_OPTIONS)
    return compiled


def _compile(function: Function, **options: bool) -> Function:
    folder = _cache_folder(Path(function.__code__.co_filename))
    # Numba reads this setting while it decorates, so other libraries' caches stay where they were.
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder or ""
    try:
        compiled: Function = numba.njit(function, cache=folder is not None, **_OPTIONS, **options)
    finally:
        numba.config.CACHE_DIR = previous
    return compiled


@cache
def _cache_folder(source: Path) -> str | None:
    """A writable folder for one module's machine code, or None.

    Numba watches only a kernel's own file, and would run stale code after a function that it calls has changed.
    """
    if not source.is_file():
        return None
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for path in sorted(_with_imports(source)):
        digest.update(_read(path))
    root = os.environ.get("SYNTALIGN_CACHE") or platformdirs.user_cache_dir("syntalign")
    folder = Path(root, f"{source.stem}-{digest.hexdigest()[:16]}")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return str(folder)


def _with_imports(source: Path) -> set[Path]:
    """The file and every file of this package that it imports, directly or not."""
    found, waiting = set(), [source]
    while waiting:
        path = waiting.pop()
        if path not in found:
            found.add(path)
            waiting += _imports(path)
    return found


@cache
def _imports(source: Path) -> list[Path]:
    modules = [_PACKAGE.joinpath(*name.decode().split(".")) for name in _IMPORT.findall(_read(source))]
    packages = [path for module in modules if module.is_dir() for path in module.glob("*.py")]
    return packages + [module.with_suffix(".py") for module in modules if not module.is_dir()]


@cache
def _read(path: Path) -> bytes:
    return path.read_bytes()


class _CompileNotice(event.Listener):
    """Says once why the first run is slow."""

    said = False

    def on_start(self, started: Any) -> None:
        function = started.data["dispatcher"].py_func
        if self.said or not function.__module__.startswith("syntalign."):
            return
        self.said = True
        if _cache_folder(Path(function.__code__.co_filename)):
            log.info("Compiling for this processor. That happens once; later runs start at once.")
        else:
            log.info("Compiling for this processor. Set SYNTALIGN_CACHE to a writable folder to keep the result.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
