"""Rows of unequal length in one flat array."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from syntalign.runtime.chunks import Chunk, split_long
from syntalign.runtime.jit import kernel
from syntalign.runtime.mapped import block_slices


def offsets_from(lengths: np.ndarray | Sequence[int]) -> np.ndarray:
    """Where each row starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(np.asarray(lengths, np.int64), out=offsets[1:])
    return offsets


def check_offsets(offsets: np.ndarray, size: int) -> None:
    """Kernels check no bounds, so offsets are checked when data is built or loaded."""
    if offsets.dtype != np.int64 or offsets.ndim != 1 or len(offsets) == 0:
        raise ValueError("offsets must be a non-empty row of int64")
    falls = any((offsets[1:][span] < offsets[span]).any() for span in block_slices(len(offsets) - 1))
    if offsets[0] != 0 or offsets[-1] != size or falls:
        raise ValueError(f"offsets must rise from 0 to {size}")


def check_ids(ids: np.ndarray, count: int, lowest: int = 0) -> None:
    for span in block_slices(len(ids)):
        if ids[span].min() < lowest or ids[span].max() >= count:
            raise ValueError(f"ids must lie between {lowest} and {count - 1}")


@kernel
def count_ids(ids: np.ndarray, counts: np.ndarray) -> None:
    """`np.add.at(counts, ids, 1)`, in a third of the time."""
    for place in range(len(ids)):
        counts[np.uintp(ids[place])] += 1


def same_offsets(one: np.ndarray, other: np.ndarray) -> bool:
    return len(one) == len(other) and all(np.array_equal(one[span], other[span]) for span in block_slices(len(one)))


def row_places(offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where these rows' values lie, and the offsets that the rows have when taken out."""
    starts = offsets[rows]
    lengths = offsets[rows + 1] - starts
    own = offsets_from(lengths)
    return np.arange(own[-1]) + np.repeat(starts - own[:-1], lengths), own


@dataclass(frozen=True, eq=False)
class Ragged:
    """Row k is `values[offsets[k]:offsets[k + 1]]`."""

    values: np.ndarray
    offsets: np.ndarray

    def __post_init__(self) -> None:
        check_offsets(self.offsets, len(self.values))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> np.ndarray:
        row = range(len(self))[row]
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    @property
    def lengths(self) -> np.ndarray:
        return self.offsets[1:] - self.offsets[:-1]

    def lengths_in(self, rows: slice) -> np.ndarray:
        return self.offsets[1:][rows] - self.offsets[:-1][rows]

    def chunks(self, size: int) -> list[Chunk]:
        """Runs of rows with about so many values."""
        return split_long(len(self), self.lengths_in, size)
