"""Association scores for every link of a pair.

Let a events hold both words, b only the source word, c only the target word, and d neither. Then

    phi2 = (ad - bc)^2 / ((a + b)(a + c)(b + d)(c + d))        dice = 2a / (2a + b + c)

As in Cherry and Lin (2006), 0.00001 |i/I - j/J| is taken off, which settles ties between the copies of a word.
For `phi2` an event is a source token with a target token of the same pair, since that count gives their results. For
`dice` and `phi2-sentences` it is a sentence pair.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from syntalign.alignment.association.counts import Counts
from syntalign.data.alignments import Alignments
from syntalign.data.matrices import Matrices
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.jit import inlined, kernel
from syntalign.search.spaces import Search, search_links

_DISTANCE_WEIGHT = 1e-5


class Side(NamedTuple):
    """One language of a bitext, as the model's word ids; an unknown word's is negative."""

    words: np.ndarray
    offsets: np.ndarray
    lengths: np.ndarray  # 0 for a pair that cannot be aligned.


@dataclass(frozen=True, eq=False)
class AssociationScorer:
    """The scores are the same in both directions. They stand in for posteriors, though they are no probabilities."""

    counts: Counts
    events: int
    dice: bool
    source: Side
    target: Side

    def posteriors(self, chunk: Chunk, directions: Sequence[str]) -> list[Matrices]:
        scores = Matrices.zeros(*(side.lengths[chunk.start : chunk.stop] for side in (self.source, self.target)))
        _score(self.counts, float(self.events), self.dice, self.source, self.target, chunk.start, scores)
        return [scores] * len(directions)

    def best_links(self, chunk: Chunk, directions: Sequence[str]) -> list[Alignments]:
        return [search_links(scores, Search("matching")).links for scores in self.posteriors(chunk, directions)]


@kernel
def _score(counts: Counts, events: float, dice: bool, source: Side, target: Side, first: int, scores: Matrices) -> None:
    for pair in range(len(scores.rows)):
        rows, columns = scores.rows[pair], scores.columns[pair]
        for i in range(rows):
            e = source.words[source.offsets[first + pair] + i]
            for j in range(columns):
                f, score = target.words[target.offsets[first + pair] + j], 0.0
                if e >= 0 and f >= 0:
                    both, with_e, with_f = _together(counts, e, f), float(counts.source[e]), float(counts.target[f])
                    score = 2 * both / (with_e + with_f) if dice else _phi2(both, with_e, with_f, events)
                distance = abs((i + 1) / rows - (j + 1) / columns)
                scores.values[scores.offsets[pair] + i * columns + j] = score - _DISTANCE_WEIGHT * distance


@inlined
def _phi2(both: float, with_e: float, with_f: float, events: float) -> float:
    """A word that is in every pair tells nothing, and scores 0."""
    spread = with_e * with_f * (events - with_e) * (events - with_f)
    return (both * events - with_e * with_f) ** 2 / spread if spread else 0.0


@inlined
def _together(counts: Counts, e: int, f: int) -> float:
    # Partners rise from 0, so f lies within the first f + 1. Common words have low ids, and are found at once.
    low = counts.starts[e]
    size = min(counts.starts[e + 1] - low, f + 1)
    if size == 0:
        return 0.0
    if counts.partners[low + size - 1] == f:
        return float(counts.together[low + size - 1])
    while size > 1:
        half = size >> 1
        low += half * (counts.partners[low + half] <= f)
        size -= half
    return float(counts.together[low]) if counts.partners[low] == f else 0.0
