"""fast_align's model: Model 2 with one parameter, the tension, in place of its position table.

A generated word comes from NULL with a fixed probability, and otherwise from a word near the diagonal:

    P(f, a | e) = prod_j p(a[j] | j, I, J) t(f[j] | e[a[j]])
    p(i | j, I, J) = (1 - null) exp(-tension |(i + 1) / I - (j + 1) / J|) / Z

The lexicon has a sparse Dirichlet prior, and is estimated by variational Bayes.

Dyer, Chahuneau and Smith (2013), "A Simple, Fast, and Effective Reparameterization of IBM Model 2".
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from syntalign.alignment.classical.ibm1 import IndependentLinks
from syntalign.alignment.shared.corpus import Corpus
from syntalign.alignment.shared.em import Stage, StageUpdate, e_step_by_word
from syntalign.alignment.shared.grid import MAX_TENSION, Grid, diagonal_priors
from syntalign.alignment.shared.lexicon import Arrays, LexicalTable, StoredDirection, WordCounts, smoothed, variational
from syntalign.data.ragged import offsets_from

# Likelihood alone would go on tightening, at a cost of 1 to 3 points of AER on the development sets.
LOOSEST, TIGHTEST = 0.1, 6.0
_BISECTIONS = 12


class PositionGroups(NamedTuple):
    """Generated words that have the same prior, in groups."""

    given: np.ndarray  # I
    generated: np.ndarray  # J
    position: np.ndarray  # j + 1
    words: np.ndarray  # The group's size.
    below: np.ndarray  # How many given words lie before the diagonal or on it,
    above: np.ndarray  # and how many after it.

    @classmethod
    def at(cls, given: np.ndarray, generated: np.ndarray, position: np.ndarray, words: np.ndarray) -> "PositionGroups":
        below = position * given // generated
        return cls(given, generated, position, words, below, given - below)

    @classmethod
    def of(cls, corpus: Corpus) -> "PositionGroups":
        given, generated, pairs = (np.repeat(column, corpus.shapes[1]) for column in corpus.shapes)
        starts = offsets_from(corpus.shapes[1])
        return cls.at(given, generated, np.arange(1, starts[-1] + 1) - np.repeat(starts[:-1], corpus.shapes[1]), pairs)

    def moments(self, tension: float) -> tuple[np.ndarray, np.ndarray]:
        """Each row's Z, and its sum of weight times distance: geometric series on either side of the diagonal."""
        step = 1 / self.given
        gap, fall = self.position / self.generated - self.below * step, -np.expm1(-tension * step)
        normaliser = moment = np.zeros(len(step))
        for nearest, terms in ((gap, self.below), (step - gap, self.above)):
            first, beyond = np.exp(-tension * nearest), np.exp(-tension * step * terms)
            series = (1 - beyond) / fall
            steps = ((1 - fall) * series - terms * beyond) / fall
            normaliser, moment = normaliser + first * series, moment + first * (nearest * series + step * steps)
        return normaliser, moment

    def mean_distance(self, tension: float) -> float:
        normaliser, moment = self.moments(tension)
        return float(np.average(moment / normaliser, weights=self.words))


@dataclass(frozen=True)
class Diagonal(IndependentLinks):
    name = "diagonal"

    tension: float = 4.0
    null: float = 0.08
    prior: float | None = 0.01  # None asks for plain relative frequencies.

    @classmethod
    def start(cls, previous: Stage | None, lexicon: LexicalTable, corpus: Corpus) -> "Diagonal":
        return cls()

    @classmethod
    def restore(cls, saved: StoredDirection, seed: Stage | None) -> "Diagonal":
        return cls(saved.number("diagonal.tension", 0, MAX_TENSION), saved.number("diagonal.null", 0, 1))

    def arrays(self) -> Arrays:
        return {"diagonal.tension": np.array([self.tension]), "diagonal.null": np.array([self.null])}

    def priors(self, grid: Grid) -> np.ndarray:
        return diagonal_priors(grid, self.tension, self.null)

    def iterate(self, lexicon: LexicalTable, corpus: Corpus) -> StageUpdate:
        counts, totals = e_step_by_word(lexicon, corpus, self.tension, self.null)
        links = len(corpus.generated.sentences.words) - totals.null_links
        tension = _fit_tension(PositionGroups.of(corpus), totals.distance / links) if links > 0 else self.tension
        return StageUpdate(replace(self, tension=tension), self.estimate(counts, corpus.threads), totals.log_likelihood)

    def estimate(self, counts: WordCounts, threads: int) -> LexicalTable:
        return smoothed(counts, 0.0) if self.prior is None else variational(counts, self.prior, threads)


def _fit_tension(rows: PositionGroups, mean_distance: float) -> float:
    """The tension under which links lie as far from the diagonal as the posteriors say."""
    loose, tight = LOOSEST, TIGHTEST
    if rows.mean_distance(tight) >= mean_distance:
        return tight
    for _ in range(_BISECTIONS):
        middle = (loose + tight) / 2
        loose, tight = (middle, tight) if rows.mean_distance(middle) > mean_distance else (loose, middle)
    return (loose + tight) / 2
