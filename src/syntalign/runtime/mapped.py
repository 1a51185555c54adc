"""Arrays as long as a corpus. Large ones live in files, and only the pages in use stay in memory.

To NumPy and to kernels they are ordinary arrays. Code keeps memory flat by visiting them in `block_slices` or
chunks, between which `release_pages` hands their pages back to the system.
"""

import ctypes
import math
import mmap
import os
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from syntalign.runtime.temporary import temporary_place, writing_temporary

# An array of more bytes than this goes to a file.
LARGE = 4 << 20
# How many elements of a long array are worked on at once.
SPAN = 1 << 20

_BYTES_TO_A_WRITE = 1 << 18
_MOST_RESIDENT = 24 << 20
# Asking the system takes microseconds, which a loop over single rows would feel. But one row can map 2 MB.
_SECONDS_BETWEEN_LOOKS, _CALLS_BETWEEN_LOOKS = 0.001, 8
_SECONDS_BETWEEN_RELEASES = 0.2  # Where the system does not tell what is resident.
# Without this, Linux refuses a private mapping that is larger than its memory.
_NO_RESERVE = 0x4000 if sys.platform == "linux" else 0
_CAN_RELEASE = hasattr(mmap, "MADV_DONTNEED")
# Python's own reads give up the GIL, and a busy thread would then keep it for milliseconds.
_LIBC = ctypes.PyDLL(None) if sys.platform == "linux" else None
_Line = ctypes.c_char * 128


class MappedFile(mmap.mmap):
    """A whole file in memory's address space."""

    path: Path | None = None  # None for a temporary file, which has no name.


class _Pages:
    """The mappings whose pages may be handed back at any time."""

    def __init__(self) -> None:
        self.mappings: weakref.WeakSet[MappedFile] = weakref.WeakSet()
        self.lock = threading.Lock()
        self.next_look, self.calls_left = 0.0, 0  # Whichever comes first.
        self.of_others = 0  # What the last release left resident: the libraries, and mappings that are not watched.

    def watch(self, mapping: MappedFile) -> None:
        with self.lock:
            self.mappings.add(mapping)


_pages = _Pages()


def release_pages(*, now: bool = False) -> None:
    """Drop mapped pages from this process, if many have gathered. They come back when they are read.

    A release interrupts every thread, so it is made no more often than the bound on bytes asks for.
    """
    _pages.calls_left -= 1
    if not (now or _pages.calls_left == 0 or time.monotonic() >= _pages.next_look) or not _CAN_RELEASE:
        return
    resident = None if now else _resident_in_files()
    if resident is None or resident > _pages.of_others + _MOST_RESIDENT:
        with _pages.lock:
            mappings = list(_pages.mappings)
        for mapping in mappings:
            mapping.madvise(mmap.MADV_DONTNEED)
        resident = _resident_in_files()
        _pages.of_others = resident or 0
    seconds, calls = (_SECONDS_BETWEEN_LOOKS, _CALLS_BETWEEN_LOOKS) if resident else (_SECONDS_BETWEEN_RELEASES, 0)
    _pages.next_look, _pages.calls_left = time.monotonic() + seconds, calls


def _resident_in_files() -> int | None:
    """How many bytes of files this process has in memory. Only Linux tells, and some sandboxes always say 0."""
    if _LIBC is None or (file := _LIBC.open(b"/proc/self/statm", os.O_RDONLY | os.O_CLOEXEC)) < 0:
        return None
    try:
        size = _LIBC.read(file, text := _Line(), ctypes.c_size_t(len(text)))
    finally:
        _LIBC.close(file)
    return int(text.raw.split(None, 3)[2]) * mmap.PAGESIZE or None if size > 0 else None


def block_slices(length: int, span: int | None = None) -> Iterator[slice]:
    """Slices that cover an array of this length, with mapped pages released between them."""
    span = span or SPAN
    for start in range(0, length, span):
        if start:
            release_pages(now=True)
        yield slice(start, min(start + span, length))


def map_file(path: Path, dtype: DTypeLike, *, released: bool = True) -> np.ndarray:
    """A file's bytes as a flat array, which must not be changed while `released`."""
    if not path.stat().st_size:
        return np.zeros(0, dtype)
    # Private and writable, since a read-only array would make Numba compile every kernel again.
    with path.open("rb") as file:
        if os.name == "posix":
            mapping = MappedFile(file.fileno(), 0, flags=mmap.MAP_PRIVATE | _NO_RESERVE)
        else:
            mapping = MappedFile(file.fileno(), 0, access=mmap.ACCESS_COPY)
    mapping.path = path.absolute()
    if released:
        _pages.watch(mapping)
    return np.frombuffer(mapping, dtype)


def mapping_of(array: np.ndarray) -> MappedFile | None:
    """The file that an array is a view of."""
    owner: object = array
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
    return owner if isinstance(owner, MappedFile) else None


class ArrayBuilder:
    """Builds an array of any length by appending rows of the given shape."""

    def __init__(self, dtype: DTypeLike, *row: int) -> None:
        self._dtype, self._row = np.dtype(dtype), row
        self._held = bytearray()  # Grows in place, where joining arrays would hold it all twice.
        self._file: IO[bytes] | None = None
        self._folder = temporary_place()
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def add(self, rows: np.ndarray) -> None:
        self._held += np.ascontiguousarray(rows, self._dtype).data
        self._length += len(rows)
        if len(self._held) > (LARGE if self._file is None else _BYTES_TO_A_WRITE):
            self._write()

    def array(self) -> np.ndarray:
        """All the rows. Nothing can be added afterwards."""
        if self._file is None:
            return np.frombuffer(self._held, self._dtype).reshape(-1, *self._row)
        with self._file:
            return self.so_far()

    def so_far(self) -> np.ndarray:
        """The rows until now, of which there must be some, in a file however few they are. More can be added."""
        mapping = MappedFile(self._write().fileno(), 0)
        _pages.watch(mapping)
        return np.frombuffer(mapping, self._dtype).reshape(-1, *self._row)

    def _write(self) -> IO[bytes]:
        with writing_temporary(self._folder):
            if self._file is None:
                self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            self._file.write(self._held)
            self._file.flush()
        self._held = bytearray()
        return self._file


class OffsetsBuilder:
    """Builds the offsets of rows from their lengths."""

    def __init__(self) -> None:
        self._column = ArrayBuilder(np.int64)
        self._column.add(np.zeros(1))
        self._end = 0

    def __len__(self) -> int:
        return len(self._column) - 1

    def add(self, lengths: np.ndarray) -> None:
        if len(lengths):
            ends = np.cumsum(lengths, dtype=np.int64) + self._end
            self._column.add(ends)
            self._end = int(ends[-1])

    def array(self) -> np.ndarray:
        return self._column.array()


def mapped_zeros(length: int, dtype: DTypeLike, *row: int) -> np.ndarray:
    """Zeros to fill in. A large array's room on disk is taken now, since a full disk would later end the process."""
    if length * math.prod(row) * np.dtype(dtype).itemsize <= LARGE:
        return np.zeros((length, *row), dtype)
    column = ArrayBuilder(dtype, *row)
    zeros = np.zeros((-(-SPAN // 8), *row), dtype)
    for start in range(0, length, len(zeros)):
        column.add(zeros[: length - start])
    return column.array()


def take_in_blocks(table: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """`table[ids]`, for any number of ids."""
    return table[ids] if len(ids) <= SPAN else joined_blocks(len(ids), table.dtype, lambda span: table[ids[span]])


def joined_blocks(length: int, dtype: DTypeLike, part: Callable[[slice], np.ndarray]) -> np.ndarray:
    """The parts of all `block_slices`, end to end."""
    column = ArrayBuilder(dtype)
    for span in block_slices(length):
        column.add(part(span))
    return column.array()


def rows_where(length: int, holds: Callable[[slice], np.ndarray]) -> np.ndarray:
    """`np.flatnonzero`, of a condition that is asked for a span at a time."""
    return joined_blocks(length, np.int64, lambda span: span.start + np.flatnonzero(holds(span)))


def slices_by_block(rows: np.ndarray, length: int) -> Iterator[slice]:
    """Slices of rising rows of an array of this length. Rows from all over it would map all of it at once."""
    for span in block_slices(length):
        yield slice(*rows.searchsorted([span.start, span.stop]).tolist())


def gathered(array: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`array[rows]`, for rows from all over an array that may not fit in memory."""
    found, order = np.empty(len(rows), array.dtype), np.argsort(rows, kind="stable")
    for at in slices_by_block(rows[order], len(array)):
        found[order[at]] = array[rows[order[at]]]
    return found
