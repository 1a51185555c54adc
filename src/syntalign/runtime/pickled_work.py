"""Sending a pass's work to other processes through a shared folder.

The work is pickled once, without its large arrays: each of those is a file that workers map. A corpus is therefore
written once in a run, and a table once in a pass; a worker reads the table once, and of the corpus only its own chunks.
"""

import hashlib
import io
import pickle
import threading
import weakref
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from syntalign import __version__
from syntalign.errors import SyntalignError
from syntalign.runtime.fingerprint import fingerprint
from syntalign.runtime.mapped import MappedFile, block_slices, map_file, mapping_of
from syntalign.runtime.temporary import writing_temporary

_SMALLEST_IN_A_FILE = 1 << 16
_loading = threading.Lock()


class PickledWork(NamedTuple):
    """All that a task needs to find its work. The digest makes sure that nobody else wrote the file."""

    path: str
    digest: str
    version: str


class WorkFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._copies: weakref.WeakKeyDictionary[MappedFile, Path] = weakref.WeakKeyDictionary()
        self._users: dict[Path, int] = {}  # How many passes need each file.
        self._contents: dict[PickledWork, set[Path]] = {}
        self._sent = 0

    def dump(self, work: object) -> PickledWork:
        files: set[Path] = set()
        buffer = io.BytesIO()
        self._sent += 1
        path = self._folder / f"work-{self._sent}"
        with writing_temporary(self._folder):
            _Pickler(buffer, lambda array: self._in_file(array, files)).dump(work)
            path.write_bytes(buffer.getvalue())
        files.add(path)
        pickled = PickledWork(str(path), hashlib.sha256(buffer.getvalue()).hexdigest(), __version__)
        self._contents[pickled] = files
        for file in files:
            self._users[file] = self._users.get(file, 0) + 1
        # Only now, so that what the last pass shares with this one is not written again.
        for file in [file for file, users in self._users.items() if not users]:
            file.unlink(missing_ok=True)
            del self._users[file]
        return pickled

    def discard(self, pickled: PickledWork) -> None:
        for file in self._contents.pop(pickled):
            self._users[file] -= 1

    def _in_file(self, array: np.ndarray, files: set[Path]) -> tuple[Any, ...]:
        """The arguments of `_view`, once the array is in a file."""
        mapping = mapping_of(array) if array.flags.c_contiguous else None
        if mapping is None:
            # Named by its bytes, so that views of one memory as two types share a file.
            path = self._folder / f"array-{fingerprint(array.ravel().view(np.uint8))}"
            if path not in self._users and path not in files:
                _write(array, path)
            files.add(path)
            return str(path), 0, array.dtype, array.shape, False
        whole = np.frombuffer(mapping, np.uint8)
        if mapping.path is None and mapping not in self._copies:
            self._copies[mapping] = copy = self._folder / f"corpus-{self._sent}-{id(mapping)}"
            _write(whole, copy)
            weakref.finalize(mapping, copy.unlink, missing_ok=True)
        start = array.ctypes.data - whole.ctypes.data
        return str(mapping.path or self._copies[mapping]), start, array.dtype, array.shape, True


def load_work(pickled: PickledWork) -> Any:
    """The work, which a process reads once however many tasks it runs."""
    with _loading:
        return _loaded(pickled)


@lru_cache(maxsize=2)
def _loaded(pickled: PickledWork) -> Any:
    if pickled.version != __version__:
        raise SyntalignError(f"a worker has syntalign {__version__} and this is {pickled.version}; install the same")
    try:
        content = Path(pickled.path).read_bytes()
        if hashlib.sha256(content).hexdigest() != pickled.digest:
            raise SyntalignError(f"{pickled.path} was changed while the cluster worked; let nobody else write there")
        return pickle.loads(content)
    except OSError as error:
        raise SyntalignError(
            f"a worker cannot read {error.filename} ({error.strerror}); the output, or else TMPDIR, and any prepared "
            "corpus must lie in a folder that every worker has under the same path"
        ) from None


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO, in_file: Callable[[np.ndarray], tuple[Any, ...]]) -> None:
        super().__init__(file)
        self._in_file = in_file

    def reducer_override(self, value: Any) -> Any:
        if type(value) is np.ndarray and value.nbytes >= _SMALLEST_IN_A_FILE and not value.dtype.hasobject:
            return _view, self._in_file(value)
        return super().reducer_override(value)


def _write(array: np.ndarray, path: Path) -> None:
    with path.open("wb") as file:
        for span in block_slices(len(array)):
            file.write(np.ascontiguousarray(array[span]).data)


def _view(path: str, start: int, dtype: np.dtype, shape: tuple[int, ...], released: bool) -> np.ndarray:
    return np.ndarray(shape, dtype, map_file(Path(path), np.uint8, released=released), start)
