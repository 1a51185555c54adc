"""What Models 3 to 5 share: they differ only in how they place words.

No sum over all their alignments is tractable. They climb from the best alignment of a simpler model, the *seed*, and
sum over the peak and its neighbours. Likelihoods are therefore lower bounds.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from syntalign.alignment.classical.by_pair import expect_by_pair
from syntalign.alignment.classical.climbing import Landscape, climb
from syntalign.alignment.classical.corpus import Corpus
from syntalign.alignment.classical.fertility import Fertility
from syntalign.alignment.classical.grid import Grid
from syntalign.alignment.classical.lexicon import Lexicon, smoothed
from syntalign.alignment.classical.neighbours import Neighbours
from syntalign.alignment.classical.offsets import Offsets
from syntalign.alignment.classical.stage import Inference, Stage, Step
from syntalign.runtime.sums import Counts


@dataclass(frozen=True, kw_only=True)
class Fertile(Stage):
    seed: Stage
    fertility: Fertility
    added_count: float = 0.002
    cutoff: float = 1e-3

    def search(self, grid: Grid) -> Neighbours:
        raise NotImplementedError

    def placement_size(self) -> int:
        """The size of the flat table of counts of placements."""
        raise NotImplementedError

    def count_placements(self, grid: Grid, neighbours: Neighbours, posteriors: np.ndarray) -> Counts:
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

    def iterate(self, lexicon: Lexicon, corpus: Corpus) -> Step:
        return self.learn_from(self, lexicon, corpus)

    def learn_from(self, teacher: Stage, lexicon: Lexicon, corpus: Corpus) -> Step:
        """Estimate from the teacher's alignments: this stage's own, or at first those of the stage before."""

        def expect(grid: Grid) -> tuple[Inference, list[Counts]]:
            if isinstance(teacher, Fertile):
                neighbours = teacher.search(grid)
            else:
                neighbours = Neighbours.alone(grid, teacher.best_links(grid))
            inference = neighbours.inference(grid)
            placements = self.count_placements(grid, neighbours, inference.posteriors)
            return inference, [self.fertility.count(grid, neighbours), placements]

        sizes = [self.fertility.table.size, self.placement_size()]
        words, (fertilities, placements), log_likelihood = expect_by_pair(expect, sizes, lexicon, corpus)
        stage = replace(self.with_placements(placements), fertility=self.fertility.updated(fertilities, corpus))
        return Step(stage, smoothed(words, self.added_count), log_likelihood)

    def _climb(self, grid: Grid, weights: np.ndarray, ordered: bool, offsets: Offsets) -> Neighbours:
        landscape = Landscape(weights, self.fertility.table, self.fertility.spurious, ordered, offsets, self.cutoff)
        return climb(grid, landscape, self.seed.best_links(grid))


def seed_of(previous: Stage | None) -> Stage:
    """The latest stage with exact best alignments."""
    if previous is None:
        raise ValueError("Models 3 to 5 need a simpler model before them")
    return previous.seed if isinstance(previous, Fertile) else previous
