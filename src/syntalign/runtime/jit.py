"""The decorators of kernels, and the cache of their machine code.

Importing Numba takes longer than a small job, so only `runtime/compiling.py` does, and only for a kernel that is not in
the cache. Kernels allocate nothing, so their machine code stands alone: llvmlite loads it, and ctypes calls it.
"""

import ctypes
import hashlib
import inspect
import os
import pickle
import re
import struct
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, update_wrapper
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar, cast, get_args, get_type_hints

import llvmlite
import numpy as np

from syntalign.runtime.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent.parent
_IMPORT = re.compile(rb"\n(?:from|import) syntalign\.([\w.]+)")
# How `struct` packs each kind of number into a word of eight bytes. Types that are one to Numba share a format.
_FORMATS = {np.dtype(code).type: f"{code}{8 - struct.calcsize(code)}x" for code in "?bBhHiIqQfd"}
_FORMATS |= {kind: _FORMATS[np.dtype(code).type] for kind, code in [(bool, "?"), (int, "q"), (float, "d")]}
_FORMATS |= {np.int64: _FORMATS[np.longlong], np.uint64: _FORMATS[np.ulonglong]}
_DIGEST_SIZE = hashlib.sha256().digest_size

_lock = threading.RLock()
_extensions: list[Callable[[], None]] = []


def kernel(function: Function) -> Function:
    """Compile a function that allocates no arrays: its caller passes every buffer.

    It takes arrays, numbers and tuples of them. It returns what its annotation says: None, an int, a float, a bool, or
    a tuple of those.
    """
    return cast(Function, _Kernel(function))


def inlined(function: Function) -> Function:
    """Compile a small function into the kernels that call it. Called from Python, it runs as Python."""
    return cast(Function, _Callee(function, forceinline=True))


def subroutine(function: Function) -> Function:
    """Compile a large function that only kernels call."""
    return cast(Function, _Callee(function))


def intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    """As Numba's decorator of this name, without importing Numba yet."""
    before_compiling(lambda: _compiling().define_intrinsic(function))
    return function


def before_compiling(extend: Callable[[], None]) -> Callable[[], None]:
    """Put off a function that teaches Numba something until a kernel is compiled."""
    _extensions.append(extend)
    return extend


class _LateModule:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # Tools that look through a module's names must not cause the import.
            raise AttributeError(name)
        return getattr(import_module(self._name), name)


# Numba's modules, for use inside intrinsics.
cgutils, config, types = (_LateModule(f"numba.core.{name}") for name in ("cgutils", "config", "types"))


class _Callee:
    """A function that kernels can call."""

    def __init__(self, function: Any, **options: bool) -> None:
        update_wrapper(self, function)
        self.py_func, self._options = function, options

    @cached_property
    def dispatcher(self) -> Any:
        return _compiling().callee(self.py_func, **self._options)

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.py_func(*arguments, **named)

    def __reduce__(self) -> str:
        return str(self.py_func.__qualname__)


class _Kernel(_Callee):
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._arity = function.__code__.co_argcount
        self._calls: dict[tuple[Any, ...], Callable[[list[Any]], Any]] = {}
        # Now, since the files may have been replaced by the time of the first call.
        self._sources = None if function.__closure__ else _sources_digest(function.__code__.co_filename)

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        if named or len(arguments) != self._arity:
            bound = inspect.signature(self.py_func).bind(*arguments, **named)
            bound.apply_defaults()
            arguments = bound.args
        kinds: list[Any] = []
        words: list[Any] = []
        _flatten(arguments, kinds, words)
        key = tuple(kinds)
        if (call := self._calls.get(key)) is None:
            with _lock:
                call = self._calls[key] = self._calls.get(key) or self._prepare(arguments, key)
        return call(words)

    def _prepare(self, arguments: tuple[Any, ...], kinds: tuple[Any, ...]) -> Callable[[list[Any]], Any]:
        result = get_type_hints(self.py_func).get("return", type(None))
        fields = get_args(result) or tuple(get_type_hints(result).values())
        path = self._path(kinds, fields)
        code = _read_whole(path) if path else None
        if code is None:
            _say_why_it_is_slow(path is None or _is_writable(path.parent))
            compiling = _compiling()
            while _extensions:
                _extensions[0]()
                del _extensions[0]
            code, is_portable = compiling.machine_code(self.py_func, arguments, result, fields, _processor())
            if path and is_portable:
                _write_whole(path, code)
        return _caller(_load(code), kinds, result, fields)

    def _path(self, kinds: tuple[Any, ...], fields: tuple[type, ...]) -> Path | None:
        if self._sources is None:
            return None
        names = [getattr(kind, "_fields", "") for kind in kinds]
        key = repr((self._sources, _platform(), self.py_func.__code__.co_firstlineno, kinds, names, fields))
        name = f"{self.py_func.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:32]}"
        return cache_folder() / "kernels" / name


def _flatten(values: tuple[Any, ...], kinds: list[Any], words: list[Any]) -> None:
    """List what Numba would tell types apart by, and a word for each number and array: its value or its address."""
    for value in values:
        if isinstance(value, np.ndarray):
            flags = value.flags
            order = 1 if flags.c_contiguous else 2 * flags.f_contiguous
            kinds += "Q", type(value), value.dtype, value.ndim, order, flags.writeable
            words.append(id(value))
        elif code := _FORMATS.get(type(value)):
            kinds.append(code)
            words.append(value)
        elif isinstance(value, tuple):
            kinds += type(value), len(value)
            _flatten(value, kinds, words)
        elif value is None:
            kinds.append(None)
        else:
            raise TypeError(f"a kernel takes arrays, numbers and tuples of them, and no {type(value).__name__}")


class _Raised(ctypes.Structure):
    """The start of Numba's record of an exception, which is a constant in the kernel's code."""

    _fields_ = [("pickled", ctypes.c_void_p), ("size", ctypes.c_int32)]

    def exception(self) -> BaseException:
        kind, arguments, _ = pickle.loads(ctypes.string_at(self.pickled, self.size))
        return cast(BaseException, kind(*arguments))


def _caller(entry: Any, kinds: tuple[Any, ...], result: Any, fields: tuple[type, ...]) -> Callable[[list[Any]], Any]:
    """The entry reads its arguments from a buffer of words, and writes its results there."""
    given = struct.Struct("".join(kind for kind in kinds if isinstance(kind, str)))
    found = struct.Struct("" if result is type(None) else "".join(_FORMATS[kind] for kind in fields or [result]))
    new_buffer = ctypes.c_uint64 * (max(given.size, found.size) // 8)
    make = getattr(result, "_make", tuple) if fields else lambda values: values[0] if values else None

    def call(words: list[Any]) -> Any:
        buffer = new_buffer()
        try:
            given.pack_into(buffer, 0, *words)
        except struct.error:
            raise OverflowError("a kernel takes integers of 64 bits at most") from None
        if raised := entry(buffer):
            raise _Raised.from_address(raised).exception()
        return make(found.unpack_from(buffer))

    return call


@cache
def _engine() -> Any:
    """It owns the memory of all kernels' code."""
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine()
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)


@cache
def _load(code: bytes) -> Any:
    """The code's first line names its entry, and then the functions that it needs from this process."""
    import llvmlite.binding as llvm

    names, _, object_file = code.partition(b"\n")
    name, *needed = names.decode().split()
    engine = _engine()
    # A few functions, such as `reshape`, need Numba's helpers. On Windows, the mathematical ones do too.
    if sys.platform == "win32" or not all(map(llvm.address_of_symbol, needed)):
        _compiling().load_helpers(needed)
    engine.add_object_file(llvm.ObjectFileRef.from_data(object_file))
    engine.finalize_object()
    return ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(engine.get_function_address(name))  # Releases the GIL.


@cache
def _compiling() -> Any:
    from syntalign.runtime import compiling

    compiling.define_callees(_Callee)
    return compiling


@cache
def _say_why_it_is_slow(is_kept: bool) -> None:
    if is_kept:
        log.info("Compiling for this processor. That happens once; later runs start at once.")
    else:
        log.info("Compiling for this processor. Set SYNTALIGN_CACHE to a writable folder to keep the result.")


def _renew_lock() -> None:
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


# The cache has one file for each kernel and types of arguments. Its name is a digest of all that the code depends on.


def cache_folder() -> Path:
    if folder := os.environ.get("SYNTALIGN_CACHE"):
        return Path(folder)
    import platformdirs

    return Path(platformdirs.user_cache_dir("syntalign"))


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return os.access(folder, os.W_OK)


def _read_whole(path: Path) -> bytes | None:
    try:
        content = path.read_bytes()
    except OSError:
        return None
    code = content[_DIGEST_SIZE:]
    return code if hashlib.sha256(code).digest() == content[:_DIGEST_SIZE] else None


def _write_whole(path: Path, code: bytes) -> None:
    partial = path.with_suffix(f".{os.urandom(8).hex()}")
    with suppress(OSError):
        try:
            partial.write_bytes(hashlib.sha256(code).digest() + code)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def processor_has(feature: str) -> bool:
    """Whether kernels are compiled with the instructions that LLVM calls so."""
    return f"+{feature}" in os.environ.get("NUMBA_CPU_FEATURES", _processor()[2]).split(",")


@cache
def _processor() -> tuple[str, str, str]:
    import llvmlite.binding as llvm

    features = ""
    with suppress(RuntimeError):  # LLVM cannot list them on every system.
        features = llvm.get_host_cpu_features().flatten()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features


@cache
def _platform() -> tuple[Any, ...]:
    # Numba's version is in the name of its metadata folder.
    installed = Path(cast(Any, find_spec("numba")).origin).parent.parent
    numba = sorted(path.name for path in installed.glob("numba-*-info"))
    settings = {name: value for name, value in os.environ.items() if name.startswith("NUMBA_")}
    settings.pop("NUMBA_NUM_THREADS", None)  # Schedulers set it anew for each job.
    versions = sys.version_info[:2], object.__basicsize__, np.__version__, llvmlite.__version__, numba
    return _processor(), versions, sorted(settings.items())


@cache
def _sources_digest(source: str) -> str | None:
    """Of the file, the compiler, and every file of this package that the file imports, directly or not."""
    if not Path(source).is_file():
        return None
    paths = _with_imports(Path(source)) | {_PACKAGE / "runtime" / "compiling.py"}
    return hashlib.sha256(b"".join(sorted(_scan(path)[0] for path in paths))).hexdigest()


def _with_imports(source: Path) -> set[Path]:
    found, waiting = set(), [source]
    while waiting:
        path = waiting.pop()
        if path not in found:
            found.add(path)
            waiting += [file for name in _scan(path)[1] for file in _files_of(name)]
    return found


@cache
def _scan(path: Path) -> tuple[bytes, list[bytes]]:
    """A file's digest, and the modules of this package that it imports."""
    content = path.read_bytes()
    return hashlib.sha256(content).digest(), _IMPORT.findall(b"\n" + content)


@cache
def _files_of(name: bytes) -> list[Path]:
    module = _PACKAGE.joinpath(*name.decode().split("."))
    return list(module.glob("*.py")) if module.is_dir() else [module.with_suffix(".py")]
