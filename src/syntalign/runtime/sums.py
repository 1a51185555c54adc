"""Counts summed in fixed point. The sum is exact, so it is the same in any order, on any threads or machines."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.mapped import ArrayBuilder, block_slices, release_pages
from syntalign.runtime.prefetch import prefetch
from syntalign.runtime.simd import element, put

# Fine enough for float32 posteriors, and leaves room for the log-likelihood of 10**10 words.
UNIT = 2.0**-24

_EMPTY = 0
_GOLDEN = -0x61C8864680B583EB  # 2**64 divided by the golden ratio, as int64
_AHEAD = 24
_MANY_SLOTS = 1 << 20
_SELDOM_RECUR = 0.5  # Distinct indices for each one that is added.
_MARK_SPACING, _MARKS_AT_ONCE = 1 << 10, 1 << 8


class Counts(NamedTuple):
    """Amounts to add to a flat table. An index may repeat."""

    indices: np.ndarray  # int64
    amounts: np.ndarray  # float64, or int64 in a unit that the caller knows

    @classmethod
    def of(cls, table: np.ndarray, least: float = 0.0) -> "Counts":
        indices = np.flatnonzero(table > least)
        return cls(indices, table[indices].astype(np.float64, copy=False))

    @classmethod
    def each(cls, *amounts: float) -> "Counts":
        """For a table with one place for each amount."""
        return cls(np.arange(len(amounts)), np.array(amounts, np.float64))

    def exact(self) -> "Counts":
        """With float amounts as whole numbers of `UNIT`."""
        if self.amounts.dtype == np.int64:
            return self
        return Counts(self.indices, np.rint(self.amounts * (1 / UNIT)).astype(np.int64))


class SparseShape(NamedTuple):
    """The shape of a table whose indices are any numbers from 0. It starts with room for about so many."""

    expected: int = 0


# The size of a plain table, or `SparseShape`.
Shape = int | SparseShape


class Sums:
    """Some tables, and all that has been added to them."""

    def __init__(self, shapes: Sequence[Shape]) -> None:
        self._tables = [
            _Hashed(shape.expected) if isinstance(shape, SparseShape) else _Plain(shape) for shape in shapes
        ]

    def add(self, part: Sequence[Counts]) -> None:
        """Add counts to each table."""
        for table, counts in zip(self._tables, part, strict=True):
            table.add(counts.exact())

    def part(self) -> list[Counts]:
        """Each table's whole numbers by rising index, to be stored or added to other sums."""
        return [table.counts() for table in self._tables]


def as_table(counts: Counts, size: int) -> np.ndarray:
    """A summed table of float amounts, as float64."""
    table = np.zeros(size)
    table[counts.indices] = counts.amounts * UNIT
    return table


class _Plain:
    def __init__(self, size: int) -> None:
        self._amounts = np.zeros(size, np.int64)

    def add(self, counts: Counts) -> None:
        np.add.at(self._amounts, *counts)

    def counts(self) -> Counts:
        indices = np.flatnonzero(self._amounts)
        return Counts(indices, self._amounts[indices])


class _Hashed:
    """A large table whose indices seldom recur gains little by growing. It leaves sorted runs in files instead."""

    def __init__(self, expected: int) -> None:
        slots = min(1 << max(expected * 4 // 3, 1024).bit_length(), _MANY_SLOTS)
        self._slots = np.zeros((slots, 2), np.int64)  # index + 1, amount
        self._size = self._added = 0
        self._runs, self._ends = (ArrayBuilder(np.int64), ArrayBuilder(np.int64)), [0]

    def add(self, counts: Counts) -> None:
        room = 4 * (self._size + len(counts.indices)) // 3
        if room >= len(self._slots) >= _MANY_SLOTS and self._size > _SELDOM_RECUR * self._added:
            self._leave_run()
            room = 4 * len(counts.indices) // 3
        if room >= len(self._slots):
            old = self._unsorted()
            self._slots = np.zeros((1 << room.bit_length(), 2), np.int64)
            _add(self._slots, *old)
        self._size += _add(self._slots, *counts)
        self._added += len(counts.indices)

    def counts(self) -> Counts:
        if len(self._ends) == 1:
            return self._sorted()
        self._leave_run()
        indices, amounts = (column.so_far() for column in self._runs)
        return merged([Counts(indices[start:stop], amounts[start:stop]) for start, stop in pairwise(self._ends)])

    def _leave_run(self) -> None:
        for column, values in zip(self._runs, self._sorted(), strict=True):
            for span in block_slices(len(values)):
                column.add(values[span])
        self._ends.append(self._ends[-1] + self._size)
        self._slots[:] = self._size = self._added = 0

    def _sorted(self) -> Counts:
        indices, amounts = self._unsorted()
        indices.sort()  # Far quicker than finding the order, even with the amounts to be looked up again.
        _look_up(self._slots, indices, amounts)
        return Counts(indices, amounts)

    def _unsorted(self) -> Counts:
        found = np.empty((2, self._size + 1), np.int64)
        _list(self._slots, found[0], found[1])
        return Counts(found[0, :-1], found[1, :-1])


def merged(runs: Sequence[Counts]) -> Counts:
    """The sum of whole numbers that each come by rising index. It is found for one range of indices at a time."""
    marks = []
    for run in runs:
        marks += [run.indices[span][::_MARK_SPACING].copy() for span in block_slices(len(run.indices))]
        release_pages(now=True)
    limits = np.sort(np.concatenate([np.zeros(0, np.int64), *marks]))[::_MARKS_AT_ONCE]
    spans = []
    for run in runs:
        cuts = [0, *np.searchsorted(run.indices, limits), len(run.indices)]
        spans.append([slice(start, stop) for start, stop in pairwise(cuts)])
        release_pages(now=True)
    result = ArrayBuilder(np.int64), ArrayBuilder(np.int64)
    for own in zip(*spans, strict=True):
        indices, amounts = np.concatenate(list(map(_copied, runs, own)), axis=1)
        order = np.argsort(indices, kind="stable")
        firsts = np.flatnonzero(np.diff(indices[order], prepend=-1))
        result[0].add(indices[order[firsts]])
        result[1].add(np.add.reduceat(amounts[order], firsts))
    return Counts(*(column.array() for column in result))


def _copied(run: Counts, span: slice) -> np.ndarray:
    """However short the span, the system may map megabytes for it."""
    part = np.array([run.indices[span], run.amounts[span]])
    release_pages(now=True)
    return part


@inlined
def _home(key: int, mask: int) -> int:
    return (key ^ key >> 29) * _GOLDEN >> 32 & mask


@inlined
def _place(slots: np.ndarray, indices: np.ndarray, item: int) -> int:
    """Where this item's index is among the slots' numbers, or where it belongs. A later item's slot is fetched."""
    key, mask = element(indices, item) + 1, len(slots) - 1
    prefetch(slots, 2 * _home(element(indices, min(item + _AHEAD, len(indices) - 1)) + 1, mask))
    slot = _home(key, mask)
    while (element(slots, 2 * slot) != key) & (element(slots, 2 * slot) != _EMPTY):
        slot = slot + 1 & mask
    return 2 * slot


@kernel
def _add(slots: np.ndarray, indices: np.ndarray, amounts: np.ndarray) -> int:
    """Returns the number of new indices."""
    new = 0
    for item in range(len(indices)):
        at = _place(slots, indices, item)
        new += element(slots, at) == _EMPTY
        put(slots, at, indices[item] + 1)
        put(slots, at + 1, element(slots, at + 1) + amounts[item])
    return new


@kernel
def _look_up(slots: np.ndarray, indices: np.ndarray, amounts: np.ndarray) -> None:
    for item in range(len(indices)):
        amounts[item] = element(slots, _place(slots, indices, item) + 1)


@kernel
def _list(slots: np.ndarray, indices: np.ndarray, amounts: np.ndarray) -> None:
    """The results have one spare place, since every slot is written and only a used one is kept."""
    used = 0
    for slot in range(len(slots)):
        indices[used], amounts[used] = slots[slot, 0] - 1, slots[slot, 1]
        used += slots[slot, 0] != _EMPTY
