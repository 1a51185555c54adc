"""Links from the link probabilities of both directions.

The four ways to combine the directions, and competitive thresholding, are those of DeNero and Klein (2007),
"Tailoring Word Alignments to Syntactic Machine Translation".
"""

from collections.abc import Callable

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.matrices import Matrices
from syntalign.errors import check_choice
from syntalign.runtime.jit import inlined, kernel

_COMPETITIVE = "-competitive"
_COMBINE: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "soft-union": lambda forward, reverse: (forward + reverse) * np.float32(0.5),
    "hard-union": np.maximum,
    "soft-intersection": np.multiply,
    "hard-intersection": np.minimum,
}
COMBINATIONS = (*_COMBINE, *(name + _COMPETITIVE for name in _COMBINE))


def links_from_posteriors(forward: Matrices, reverse: Matrices, method: str, threshold: float) -> Alignments:
    """The links whose combined probability, which becomes their confidence, is above the threshold."""
    check_choice("way to combine posteriors", method, COMBINATIONS)
    if len(forward.values) != len(reverse.values):
        raise ValueError("the two directions must score the same pairs")
    combined = forward._replace(values=_COMBINE[method.removesuffix(_COMPETITIVE)](forward.values, reverse.values))
    return links_above(combined, threshold, competitive=method.endswith(_COMPETITIVE))


def links_above(scores: Matrices, threshold: float, *, competitive: bool = False) -> Alignments:
    """The links that score above the threshold.

    A competitive link must also reach the best cell of its row, and of its column, through cells above the threshold.
    """
    kept = scores.values > np.float32(threshold)
    if competitive:
        _drop_outcompeted(scores, np.float32(threshold), kept)
    cells = kept.nonzero()[0]
    offsets = cells.searchsorted(scores.offsets).astype(np.int64, copy=False)
    counts = offsets[1:] - offsets[:-1]
    links = np.empty((len(cells), 2), np.int32)
    links[:, 0], links[:, 1] = np.divmod(cells - scores.offsets[:-1].repeat(counts), scores.columns.repeat(counts))
    # Rounding can leave a sum of probabilities just over 1.
    return Alignments(links, offsets, np.minimum(scores.values[cells], np.float32(1)))


@kernel
def _drop_outcompeted(scores: Matrices, threshold: np.float32, kept: np.ndarray) -> None:
    for pair in range(len(scores.rows)):
        start, stop, columns = scores.offsets[pair], scores.offsets[pair + 1], scores.columns[pair]
        for row in range(scores.rows[pair]):
            first = start + row * columns
            _drop_losing_runs(scores.values, range(first, first + columns), threshold, kept)
        for column in range(columns):
            _drop_losing_runs(scores.values, range(start + column, stop, columns), threshold, kept)


@inlined
def _drop_losing_runs(values: np.ndarray, cells: range, threshold: np.float32, kept: np.ndarray) -> None:
    """In one row or column, drop each run of cells above the threshold that does not hold the best score."""
    best = threshold
    for cell in cells:
        best = max(best, values[cell])
    cell = cells.start
    while cell < cells.stop:
        run_start, wins = cell, False
        while cell < cells.stop and values[cell] > threshold:
            wins |= values[cell] == best
            cell += cells.step
        if not wins:
            for loser in range(run_start, cell, cells.step):
                kept[loser] = False
        cell += cells.step
