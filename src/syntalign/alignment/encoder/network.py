"""A small network that judges all candidate links of a pair together.

    hidden = relu(features @ weights)
    hidden += relu([hidden, its maxima over either word's candidates, the eight cells around] @ weights), in each round
    log-odds = hidden @ weights

It reads each pair twice, the second time with the sides exchanged, so it does not matter which is the source.
"""

from typing import NamedTuple

import numpy as np

from syntalign.alignment.cells import Cells
from syntalign.runtime.jit import kernel
from syntalign.runtime.simd import LANES, broadcast, load, multiply_add, store

STEPS = tuple((down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right)
EXCHANGED_STEPS = [STEPS.index(step[::-1]) for step in STEPS]
WIDTH = 4 * LANES  # of `hidden`


class NetworkInputs(NamedTuple):
    """Each array has a row for each cell."""

    cells: Cells
    both: np.ndarray  # The features that stay the same if the sides are exchanged.
    sides: tuple[np.ndarray, np.ndarray]  # The others: the source's, and the target's.
    around: np.ndarray  # The cells at the `STEPS` from it, or `len(cells)`.


class Network(NamedTuple):
    """The last row of each matrix of weights is its bias."""

    first: np.ndarray
    rounds: np.ndarray
    last: np.ndarray

    def log_odds(self, candidates: NetworkInputs) -> np.ndarray:
        cells, both, sides, around = candidates
        source, target = cells.source.words, cells.target.words + cells.source.size
        straight = self._read(np.hstack([both, *sides]), (source, target), around)
        exchanged = self._read(np.hstack([both, *sides[::-1]]), (target, source), around[:, EXCHANGED_STEPS])
        mean: np.ndarray = (straight + exchanged) / 2
        return mean

    def _read(self, features: np.ndarray, words: tuple[np.ndarray, np.ndarray], around: np.ndarray) -> np.ndarray:
        size = len(features)
        # A row for each cell, one of zeros for a cell that is no candidate, and one for each word.
        table = np.zeros((size + 2 + max(own.max() for own in words), WIDTH), np.float32)
        heard = np.column_stack([np.arange(size), *(own + size + 1 for own in words), around])
        hidden = table[:size]
        hidden[:] = np.maximum(product(features, self.first[:-1]) + self.first[-1], 0)
        for weights in self.rounds:
            _pool(table, heard)
            hidden += np.maximum(product(table, weights[:-1], heard) + weights[-1], 0)
        result: np.ndarray = np.einsum("cw,w->c", hidden, self.last[:-1]) + self.last[-1]
        return result


def product(table: np.ndarray, weights: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
    """`table @ weights`; or, for each line of `rows`, those rows of the table end to end, times the weights.

    BLAS would start threads of its own, and round a row's sums in a way that depends on the other rows.
    """
    rows = np.arange(len(table))[:, None] if rows is None else rows
    columns = weights.shape[1]
    if columns % WIDTH:
        weights = np.hstack([weights, np.zeros((len(weights), -columns % WIDTH), np.float32)])
    result = np.empty((len(rows), weights.shape[1]), np.float32)
    table, weights = (np.ascontiguousarray(own, np.float32) for own in (table, weights))
    _multiply(table, weights, np.ascontiguousarray(rows), result)
    return result[:, :columns]


@kernel
def _multiply(table: np.ndarray, weights: np.ndarray, rows: np.ndarray, result: np.ndarray) -> None:
    depth, columns = table.shape[1], weights.shape[1]
    for line in range(len(rows)):
        for column in range(0, columns, WIDTH):
            a = b = c = d = broadcast(0)
            for part in range(rows.shape[1]):
                row = np.uintp(rows[line, part])
                for place in range(depth):
                    value, at = broadcast(table[row, np.uintp(place)]), (part * depth + place) * columns + column
                    a = multiply_add(load(weights, at), value, a)
                    b = multiply_add(load(weights, at + LANES), value, b)
                    c = multiply_add(load(weights, at + 2 * LANES), value, c)
                    d = multiply_add(load(weights, at + 3 * LANES), value, d)
            for lanes, sums in enumerate((a, b, c, d)):
                store(result, line * columns + column + lanes * LANES, sums)


@kernel
def _pool(table: np.ndarray, heard: np.ndarray) -> None:
    """Raise each word's row to the maxima of its cells. These only ever grow, so the last round's need no clearing."""
    for cell in range(len(heard)):
        for side in range(1, 3):
            word = np.uintp(heard[cell, side])
            for unit in range(WIDTH):
                table[word, unit] = max(table[word, unit], table[cell, unit])
