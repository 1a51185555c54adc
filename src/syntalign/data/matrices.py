"""A score for every source and target position of each pair."""

from typing import NamedTuple

import numpy as np

from syntalign.data.ragged import offsets_from


class Matrices(NamedTuple):
    """Pair k's score for the link (i, j) is `values[offsets[k] + i * columns[k] + j]`. Kernels take it whole."""

    values: np.ndarray  # float32
    offsets: np.ndarray  # int64
    rows: np.ndarray  # int32 source lengths
    columns: np.ndarray  # int32 target lengths

    @classmethod
    def zeros(cls, rows: np.ndarray, columns: np.ndarray) -> "Matrices":
        offsets = offsets_from(rows * columns)
        return cls(np.zeros(offsets[-1], np.float32), offsets, rows, columns)

    def matrix(self, pair: int) -> np.ndarray:
        return self.values[self.offsets[pair] : self.offsets[pair + 1]].reshape(self.rows[pair], self.columns[pair])
