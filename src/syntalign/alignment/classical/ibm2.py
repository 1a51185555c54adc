"""IBM Model 2: a link's probability depends on the two positions and the two sentence lengths.

    P(f, a | e) = prod_j a(a[j] | j, I, J) t(f[j] | e[a[j]])

Brown, Della Pietra, Della Pietra and Mercer (1993), "The Mathematics of Statistical Machine Translation", section 4.2.
"""

from dataclasses import dataclass, replace

import numpy as np

from syntalign.alignment.classical.by_pair import expect_by_pair
from syntalign.alignment.classical.corpus import Corpus
from syntalign.alignment.classical.grid import Grid
from syntalign.alignment.classical.ibm1 import IndependentLinks
from syntalign.alignment.classical.lexicon import Lexicon, smoothed
from syntalign.alignment.classical.positions import Positions
from syntalign.alignment.classical.shelf import Arrays, Shelf
from syntalign.alignment.classical.stage import Inference, Stage, Step
from syntalign.runtime.sums import Counts


@dataclass(frozen=True)
class Ibm2(IndependentLinks):
    name = "ibm2"

    positions: Positions
    added_count: float = 0.001

    @classmethod
    def start(cls, previous: Stage | None, lexicon: Lexicon, corpus: Corpus) -> "Ibm2":
        return cls(Positions.start(corpus, tension=6.0, prior_count=50.0))

    @classmethod
    def restore(cls, shelf: Shelf, seed: Stage | None) -> "Ibm2":
        return cls(Positions.restore(shelf, cls.name))

    def arrays(self) -> Arrays:
        return self.positions.arrays(self.name)

    def priors(self, grid: Grid) -> np.ndarray:
        return self.positions.of_links(grid)

    def expect(self, grid: Grid) -> tuple[Inference, list[Counts]]:
        inference = self.infer(grid)
        return inference, [self.positions.count(grid, inference.posteriors)]

    def iterate(self, lexicon: Lexicon, corpus: Corpus) -> Step:
        words, (positions,), log_likelihood = expect_by_pair(self.expect, [len(self.positions.counts)], lexicon, corpus)
        stage = replace(self, positions=self.positions.updated(positions))
        return Step(stage, smoothed(words, self.added_count), log_likelihood)
