"""IBM Model 3: words have fertilities, and their translations go to absolute positions.

Each given word chooses how many words to generate, NULL adds some more (see `fertility`), each is translated, and each
of a real word's translations picks its position alone:

    P(f, a | e) = P(phi0) prod_i phi[i]! n(phi[i] | e[i]) prod_j t(f[j] | e[a[j]]) prod_{j not NULL's} d(j | a[j], I, J)

Two words may pick one position, so the model is deficient: it gives some probability to what is no sentence.

Brown, Della Pietra, Della Pietra and Mercer (1993), "The Mathematics of Statistical Machine Translation", section 4.4.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from syntalign.alignment.classical.corpus import Corpus
from syntalign.alignment.classical.fertile import Fertile, seed_of
from syntalign.alignment.classical.fertility import Fertility
from syntalign.alignment.classical.grid import Grid
from syntalign.alignment.classical.lexicon import Lexicon
from syntalign.alignment.classical.neighbours import Neighbours
from syntalign.alignment.classical.offsets import Offsets
from syntalign.alignment.classical.positions import Positions
from syntalign.alignment.classical.shelf import Arrays, Shelf
from syntalign.alignment.classical.stage import Stage
from syntalign.runtime.sums import Counts


@dataclass(frozen=True, kw_only=True)
class Ibm3(Fertile):
    name = "ibm3"

    positions: Positions

    @classmethod
    def start(cls, previous: Stage | None, lexicon: Lexicon, corpus: Corpus) -> Stage:
        positions = Positions.start(corpus, tension=8.0, prior_count=50.0)
        blank = cls(seed=seed_of(previous), fertility=Fertility.start(corpus), positions=positions)
        return blank.learn_from(blank.seed, lexicon, corpus).stage

    @classmethod
    def restore(cls, shelf: Shelf, seed: Stage | None) -> "Ibm3":
        return cls(seed=seed_of(seed), fertility=Fertility.restore(shelf), positions=Positions.restore(shelf, cls.name))

    def arrays(self) -> Arrays:
        return self.seed.arrays() | self.fertility.arrays() | self.positions.arrays(self.name)

    def search(self, grid: Grid) -> Neighbours:
        weights = self.positions.of_words(grid)
        weights *= grid.emissions
        return self._climb(grid, weights, True, Offsets.none())

    def placement_size(self) -> int:
        return len(self.positions.counts)

    def count_placements(self, grid: Grid, neighbours: Neighbours, posteriors: np.ndarray) -> Counts:
        return self.positions.count(grid, posteriors)

    def with_placements(self, counts: np.ndarray) -> Self:
        return replace(self, positions=self.positions.updated(counts))
