"""Rows of unequal length in one flat array."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


def offsets_from(lengths: np.ndarray | Sequence[int]) -> np.ndarray:
    """Where each row starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(np.asarray(lengths, np.int64), out=offsets[1:])
    return offsets


def check_offsets(offsets: np.ndarray, size: int) -> None:
    """Kernels check no bounds, so offsets are checked when data is built or loaded."""
    if offsets.dtype != np.int64 or offsets.ndim != 1 or len(offsets) == 0:
        raise ValueError("offsets must be a non-empty row of int64")
    if offsets[0] != 0 or offsets[-1] != size or (offsets[1:] < offsets[:-1]).any():
        raise ValueError(f"offsets must rise from 0 to {size}")


def check_ids(ids: np.ndarray, count: int, lowest: int = 0) -> None:
    if ids.size and (ids.min() < lowest or ids.max() >= count):
        raise ValueError(f"ids must lie between {lowest} and {count - 1}")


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
