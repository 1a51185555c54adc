"""Counts summed in fixed point. The sum is exact, so it is the same in any order, on any threads or machines."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.prefetch import prefetch

# Fine enough for float32 posteriors, and leaves room for the log-likelihood of 10**10 words.
UNIT = 2.0**-24

_EMPTY = 0
_GOLDEN = -0x61C8864680B583EB  # 2**64 divided by the golden ratio, as int64
_AHEAD = 12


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
    def __init__(self, expected: int) -> None:
        self._slots = np.zeros((1 << max(expected * 4 // 3, 1024).bit_length(), 2), np.int64)  # index + 1, amount
        self._size = 0

    def add(self, counts: Counts) -> None:
        room = 4 * (self._size + len(counts.indices)) // 3
        if room >= len(self._slots):
            old = self._unsorted()
            self._slots = np.zeros((1 << room.bit_length(), 2), np.int64)
            _add(self._slots, *old)
        self._size += _add(self._slots, *counts)

    def counts(self) -> Counts:
        indices, amounts = self._unsorted()
        order = np.argsort(indices)
        return Counts(indices.take(order), amounts.take(order))

    def _unsorted(self) -> Counts:
        found = np.empty((2, self._size + 1), np.int64)
        _list(self._slots, found[0], found[1])
        return Counts(found[0, :-1], found[1, :-1])


@inlined
def _home(key: int, mask: int) -> int:
    return (key ^ key >> 29) * _GOLDEN >> 32 & mask


@kernel
def _add(slots: np.ndarray, indices: np.ndarray, amounts: np.ndarray) -> int:
    """Returns the number of new indices."""
    mask = len(slots) - 1
    new = 0
    for item in range(len(indices)):
        prefetch(slots, 2 * _home(indices[min(item + _AHEAD, len(indices) - 1)] + 1, mask))
        key = indices[item] + 1
        slot = _home(key, mask)
        while slots[slot, 0] != key and slots[slot, 0] != _EMPTY:
            slot = slot + 1 & mask
        new += slots[slot, 0] == _EMPTY
        slots[slot, 0] = key
        slots[slot, 1] += amounts[item]
    return new


@kernel
def _list(slots: np.ndarray, indices: np.ndarray, amounts: np.ndarray) -> None:
    """The results have one spare place, since every slot is written and only a used one is kept."""
    used = 0
    for slot in range(len(slots)):
        indices[used], amounts[used] = slots[slot, 0] - 1, slots[slot, 1]
        used += slots[slot, 0] != _EMPTY
