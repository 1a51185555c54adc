"""Counting and sorting more rows of bytes than fit in memory."""

from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np

COUNT_BYTES = 8

_LEAST_ROWS_READ = 64


def as_bytes(columns: np.ndarray) -> np.ndarray:
    """A matrix's rows as rows of uint8."""
    return np.ascontiguousarray(columns).view(np.uint8)


def counts_of(rows: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(rows[:, -COUNT_BYTES:]).view(np.int64).ravel()


def begins_group(rows: np.ndarray, width: int) -> np.ndarray:
    """Whether each row differs from the one before it in its first `width` bytes."""
    keys, begins = _strings(rows[:, :width]), np.ones(len(rows), bool)
    begins[1:] = keys[1:] != keys[:-1]
    return begins


def sorted_groups(parts: Iterable[np.ndarray], group: int, run_bytes: int, spill: IO[bytes]) -> Iterator[np.ndarray]:
    """Sort rows of uint8 that end in an int64 count, and add up those that differ in nothing else.

    Runs of `run_bytes` are sorted and written to the empty file `spill`, and then merged. Rows that share their first
    `group` bytes come in the same block.
    """
    runs: list[_SortedRun] = []
    waiting, size = [], 0
    for part in parts:
        waiting.append(part)
        size += part.nbytes
        if size >= run_bytes:
            runs.append(_SortedRun(_combined(waiting), spill))
            size = 0
    if size and not runs:
        yield _combined(waiting)
        return
    if size:
        runs.append(_SortedRun(_combined(waiting), spill))
    unfinished: list[np.ndarray] = []
    for block in _merged(runs, run_bytes):
        last = np.flatnonzero(begins_group(block, group))[-1]
        if last or (unfinished and unfinished[-1][-1, :group].tobytes() != block[0, :group].tobytes()):
            yield np.concatenate([*unfinished, block[:last]])
            unfinished = []
        unfinished.append(block[last:].copy())
    if unfinished:
        yield np.concatenate(unfinished)


class _SortedRun:
    """Distinct sorted rows in a file, of which the next few are in memory."""

    def __init__(self, rows: np.ndarray, file: IO[bytes]) -> None:
        self._file, self._position = file, file.tell()
        self.unread, self.width = rows.shape
        self.ahead = np.zeros((0, self.width), np.uint8)
        file.write(rows.data)

    def read_up_to(self, rows: int) -> None:
        if count := min(rows - len(self.ahead), self.unread):
            self._file.seek(self._position)
            fresh = np.frombuffer(self._file.read(count * self.width), np.uint8).reshape(count, self.width)
            self.ahead = np.concatenate([self.ahead, fresh])
            self._position, self.unread = self._position + fresh.nbytes, self.unread - count

    def take_through(self, last: bytes) -> np.ndarray:
        cut = np.searchsorted(_strings(self.ahead), last, side="right")
        taken, self.ahead = self.ahead[:cut], self.ahead[cut:]
        return taken


def _merged(runs: list[_SortedRun], memory: int) -> Iterator[np.ndarray]:
    """Each step takes from all runs whatever comes before any row that is still unread."""
    while runs := [run for run in runs if run.unread or len(run.ahead)]:
        width = runs[0].width
        for run in runs:
            run.read_up_to(max(memory // (2 * width * len(runs)), _LEAST_ROWS_READ))
        last = min((run.ahead[-1, :-COUNT_BYTES].tobytes() for run in runs if run.unread), default=b"")
        yield _combined([run.take_through(last.ljust(width, b"\xff")) for run in runs], in_runs=True)


def _combined(parts: list[np.ndarray], in_runs: bool = False) -> np.ndarray:
    """Empties `parts`, so that their memory is free for sorting."""
    rows = np.concatenate(parts)
    parts.clear()
    _strings(rows).sort(kind="stable" if in_runs else None)  # The stable sort merges what is already in order.
    starts = np.flatnonzero(begins_group(rows, rows.shape[1] - COUNT_BYTES))
    distinct = rows.take(starts, axis=0)
    distinct[:, -COUNT_BYTES:] = as_bytes(np.add.reduceat(counts_of(rows), starts)[:, None])
    return distinct


def _strings(rows: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(rows).view(f"S{rows.shape[1]}").ravel()
