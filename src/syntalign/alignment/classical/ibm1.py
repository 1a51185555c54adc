"""IBM Model 1: word order plays no part.

Each generated word picks one of the I given words or NULL, all equally likely, and translates it:

    P(f, a | e) = prod_j t(f[j] | e[a[j]]) / (I + 1)

Brown, Della Pietra, Della Pietra and Mercer (1993), "The Mathematics of Statistical Machine Translation", section 4.1.
"""

from dataclasses import dataclass

import numpy as np

from syntalign.alignment.shared.corpus import Corpus
from syntalign.alignment.shared.em import Inference, Stage, StageUpdate, e_step_by_word
from syntalign.alignment.shared.grid import (
    NULL_AS_A_WORD,
    Grid,
    diagonal_priors,
    independent_posteriors,
    likeliest_links,
)
from syntalign.alignment.shared.lexicon import Arrays, LexicalTable, StoredDirection, smoothed


class IndependentLinks(Stage):
    """A model in which each word picks its link alone, so that the best alignment is each word's best link."""

    def priors(self, grid: Grid) -> np.ndarray:
        raise NotImplementedError

    def infer(self, grid: Grid) -> Inference:
        return Inference(*independent_posteriors(grid, self.priors(grid)))

    def decode(self, grid: Grid) -> tuple[np.ndarray, Inference]:
        inference = self.infer(grid)
        return likeliest_links(grid, inference.posteriors), inference


@dataclass(frozen=True)
class Ibm1(IndependentLinks):
    name = "ibm1"

    added_count: float = 0.005

    @classmethod
    def start(cls, previous: Stage | None, lexicon: LexicalTable, corpus: Corpus) -> "Ibm1":
        return cls()

    @classmethod
    def restore(cls, saved: StoredDirection, seed: Stage | None) -> "Ibm1":
        return cls()

    def arrays(self) -> Arrays:
        return {}

    def priors(self, grid: Grid) -> np.ndarray:
        return diagonal_priors(grid, 0.0, NULL_AS_A_WORD)

    def iterate(self, lexicon: LexicalTable, corpus: Corpus) -> StageUpdate:
        counts, totals = e_step_by_word(lexicon, corpus, 0.0, NULL_AS_A_WORD)
        return StageUpdate(self, smoothed(counts, self.added_count), totals.log_likelihood)
