"""Which generated spans a chart keeps for a span of given words.

Each generated word gains or loses by being inside the cell, and the spans within a beam of the best total are kept.

- Posterior pruning counts the default aligner's expected links that would cross the cell's border (after Haghighi,
  Blitzer, DeNero and Klein 2009). It also drops the links that this aligner rules out.
- Tic-tac-toe pruning compares each word's best translation inside the cell with its best one outside, NULL being
  on both sides (Zhang and Gildea 2005).

A set of spans is a row of bit masks: bit v of entry u stands for the span from u to v.
"""

import math
from typing import NamedTuple

import numpy as np

from syntalign.alignment.classical.integers import plain
from syntalign.alignment.syntactic.forest import LONGEST, NULL_WORD
from syntalign.alignment.syntactic.options import TO_TREE
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.simd import count_ones

POSTERIOR, TIC_TAC_TOE, NONE = range(3)


class Pruning(NamedTuple):
    method: int
    beam: float  # In links, or in natural logarithms.
    least_link: float


def usual_pruning(model: str, prune: str) -> Pruning:
    """Two trees leave few cells, which seldom match exactly; so tree-to-tree needs, and can afford, a wide beam."""
    wide = model in TO_TREE
    if prune == "posterior":
        return Pruning(POSTERIOR, 12.0 if wide else 1.5, 0.003)
    return (
        Pruning(TIC_TAC_TOE, math.log(1e9 if wide else 1e3), 0.0) if prune == "tic-tac-toe" else Pruning(NONE, 0.0, 0.0)
    )


class Evidence(NamedTuple):
    """What is known of a piece's links, by given and generated position."""

    scores: np.ndarray  # Posteriors, or logarithms of emissions.
    before: np.ndarray  # The sum or the maximum over the given words before each position,
    after: np.ndarray  # and over those from it on.
    gains: np.ndarray  # Two rows of scratch.

    @classmethod
    def empty(cls) -> "Evidence":
        return cls(*np.zeros((4, LONGEST + 1, LONGEST + 1)))


class Piece(NamedTuple):
    """The part of a pair that one chart covers: most often all of it."""

    pair: int
    given_start: int
    given: int  # Its number of words.
    generated_start: int
    generated: int
    method: int
    beam: float


@inlined
def lowest(bits: int) -> int:
    """The position of the lowest set bit."""
    return count_ones((bits & -bits) - 1)


@kernel
def summarise(evidence: Evidence, piece: Piece) -> None:
    """Fill `before` and `after` from the scores."""
    scores, before, after, adding = evidence.scores, evidence.before, evidence.after, piece.method == POSTERIOR
    for j in range(piece.generated):
        before[0, j] = after[piece.given, j] = 0.0 if adding else scores[NULL_WORD, j]
        for i in range(piece.given):
            k = piece.given - 1 - i
            before[i + 1, j] = before[i, j] + scores[i, j] if adding else max(before[i, j], scores[i, j])
            after[k, j] = after[k + 1, j] + scores[k, j] if adding else max(after[k + 1, j], scores[k, j])


@kernel
def keep_spans(evidence: Evidence, piece: Piece, start: int, stop: int, kept: np.ndarray) -> None:
    """Fill `kept` with the spans for the given words from `start` to `stop`."""
    length, before, after = piece.generated, evidence.before, evidence.after
    if piece.method == NONE:
        for u in range(length + 1):
            kept[u] = (1 << length) - (1 << u) | 1 << length
        return
    sums, peaks = evidence.gains[0], evidence.gains[1]
    sums[0] = 0.0
    for j in range(length):
        if piece.method == POSTERIOR:
            gain = before[stop, j] - 2 * before[start, j] - after[stop, j]
        else:
            within = before[0, j]
            for i in range(start, stop):
                within = max(within, evidence.scores[np.uint64(i), j])
            gain = within - max(before[start, j], after[stop, j])
        sums[j + 1] = sums[j] + gain
    peak, best = sums[length], 0.0
    for u in range(length, -1, -1):
        peaks[u] = peak = max(peak, sums[u])
        best = max(best, peak - sums[u])
    for u in range(length + 1):
        least, bits, v = sums[u] + best - piece.beam, 0, u
        while v <= length and peaks[np.uint64(v)] >= least:
            bits |= plain(sums[np.uint64(v)] >= least) << v
            v += 1
        kept[u] = bits
