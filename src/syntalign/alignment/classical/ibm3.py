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

from syntalign.alignment.classical.climbing import AlignmentWeights, Distortions, climb
from syntalign.alignment.classical.fertility import Fertility, Neighbourhood
from syntalign.alignment.classical.ibm2 import Positions
from syntalign.alignment.shared.corpus import Corpus
from syntalign.alignment.shared.em import Inference, Stage, StageUpdate, e_step_by_pair
from syntalign.alignment.shared.grid import Grid
from syntalign.alignment.shared.lexicon import Arrays, LexicalTable, StoredDirection, smoothed
from syntalign.runtime.sums import Counts

# What Models 3 to 5 share: they differ only in how they place words.
#
# No sum over all their alignments is tractable. They climb from the best alignment of a simpler model, the *seed*, and
# sum over the peak and its neighbours. Likelihoods are therefore lower bounds.


@dataclass(frozen=True, kw_only=True)
class FertilityStage(Stage):
    seed: Stage
    fertility: Fertility
    added_count: float = 0.002
    cutoff: float = 1e-3

    def search(self, grid: Grid) -> Neighbourhood:
        raise NotImplementedError

    def placement_size(self) -> int:
        """The size of the flat table of counts of placements."""
        raise NotImplementedError

    def count_placements(self, grid: Grid, neighbours: Neighbourhood, posteriors: np.ndarray) -> Counts:
        raise NotImplementedError

    def with_placements(self, counts: np.ndarray) -> Self:
        raise NotImplementedError

    def infer(self, grid: Grid) -> Inference:
        return self.search(grid).inference(grid)

    def best_links(self, grid: Grid) -> np.ndarray:
        return self.search(grid).best_links(grid)

    def decode(self, grid: Grid) -> tuple[np.ndarray, Inference]:
        neighbours = self.search(grid)
        return neighbours.best_links(grid), neighbours.inference(grid)

    def iterate(self, lexicon: LexicalTable, corpus: Corpus) -> StageUpdate:
        return self.learn_from(self, lexicon, corpus)

    def learn_from(self, teacher: Stage, lexicon: LexicalTable, corpus: Corpus) -> StageUpdate:
        """Estimate from the teacher's alignments: this stage's own, or at first those of the stage before."""

        def e_step(grid: Grid) -> tuple[Inference, list[Counts]]:
            if isinstance(teacher, FertilityStage):
                neighbours = teacher.search(grid)
            else:
                neighbours = Neighbourhood.alone(grid, teacher.best_links(grid))
            inference = neighbours.inference(grid)
            placements = self.count_placements(grid, neighbours, inference.posteriors)
            return inference, [self.fertility.count(grid, neighbours), placements]

        sizes = [self.fertility.table.size, self.placement_size()]
        words, (fertilities, placements), log_likelihood = e_step_by_pair(e_step, sizes, lexicon, corpus)
        stage = replace(self.with_placements(placements), fertility=self.fertility.updated(fertilities, corpus))
        return StageUpdate(stage, smoothed(words, self.added_count), log_likelihood)

    def _climb(self, grid: Grid, weights: np.ndarray, ordered: bool, offsets: Distortions) -> Neighbourhood:
        model = AlignmentWeights(weights, self.fertility.table, self.fertility.spurious, ordered, offsets, self.cutoff)
        return climb(grid, model, self.seed.best_links(grid))


def seed_of(previous: Stage | None) -> Stage:
    """The latest stage with exact best alignments."""
    if previous is None:
        raise ValueError("Models 3 to 5 need a simpler model before them")
    return previous.seed if isinstance(previous, FertilityStage) else previous


@dataclass(frozen=True, kw_only=True)
class Ibm3(FertilityStage):
    name = "ibm3"

    positions: Positions

    @classmethod
    def start(cls, previous: Stage | None, lexicon: LexicalTable, corpus: Corpus) -> Stage:
        positions = Positions.start(corpus, tension=8.0, prior_count=50.0)
        blank = cls(seed=seed_of(previous), fertility=Fertility.start(corpus), positions=positions)
        return blank.learn_from(blank.seed, lexicon, corpus).stage

    @classmethod
    def restore(cls, saved: StoredDirection, seed: Stage | None) -> "Ibm3":
        return cls(seed=seed_of(seed), fertility=Fertility.restore(saved), positions=Positions.restore(saved, cls.name))

    def arrays(self) -> Arrays:
        return self.seed.arrays() | self.fertility.arrays() | self.positions.arrays(self.name)

    def search(self, grid: Grid) -> Neighbourhood:
        weights = self.positions.of_words(grid)
        weights *= grid.emissions
        return self._climb(grid, weights, True, Distortions.none())

    def placement_size(self) -> int:
        return len(self.positions.counts)

    def count_placements(self, grid: Grid, neighbours: Neighbourhood, posteriors: np.ndarray) -> Counts:
        return self.positions.count(grid, posteriors)

    def with_placements(self, counts: np.ndarray) -> Self:
        return replace(self, positions=self.positions.updated(counts))
