"""IBM Model 4: translations are placed relative to those before them, so that phrases move together.

Fertility and translation are as in Model 3. The words linked to one given word form a *cept*, and are placed from left
to right. With A and B for the classes of given and generated words:

    the cept's head, at j:  d1(j - c | A(given word of the previous cept), B(f[j])), c being that cept's centre
    each later word, at j:  d>1(j - the position of the word before it in the cept | B(f[j]))

    P(f, a | e) = P(phi0) prod_i n(phi[i] | e[i]) prod_j t(f[j] | e[a[j]]) prod_{j not NULL's} d(j)

Words may still collide, or fall outside the sentence.

Brown, Della Pietra, Della Pietra and Mercer (1993), "The Mathematics of Statistical Machine Translation", section 4.5.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from syntalign.alignment.classical.climbing import (
    END,
    FIRST_CEPT,
    REACH,
    SAME_CEPT,
    SHAPE,
    SPAN,
    Cepts,
    Distortions,
    arrange,
    centre,
    distortion_index,
    distributions,
)
from syntalign.alignment.classical.fertility import Fertility, Neighbourhood, expand_alignment
from syntalign.alignment.classical.ibm3 import FertilityStage, seed_of
from syntalign.alignment.shared.corpus import Corpus
from syntalign.alignment.shared.em import Stage
from syntalign.alignment.shared.grid import Grid, plain, shape_of
from syntalign.alignment.shared.lexicon import Arrays, LexicalTable, StoredDirection
from syntalign.alignment.shared.word_classes import CLASSES
from syntalign.runtime.jit import kernel
from syntalign.runtime.sums import Counts


@dataclass(frozen=True, kw_only=True)
class Ibm4(FertilityStage):
    name = "ibm4"

    given_classes: np.ndarray  # By word.
    generated_classes: np.ndarray
    offsets: np.ndarray  # d1 and d>1; see `climbing.SHAPE`.
    smoothing: float = 0.2
    prior_count: float = 50.0

    @classmethod
    def start(cls, previous: Stage | None, lexicon: LexicalTable, corpus: Corpus) -> Stage:
        blank = cls(
            seed=seed_of(previous),
            fertility=Fertility.start(corpus),
            given_classes=corpus.given.classes,
            generated_classes=corpus.generated.classes,
            offsets=np.zeros(SHAPE, np.float32),
        )
        return blank.learn_from(previous or blank.seed, lexicon, corpus).stage

    @classmethod
    def restore(cls, saved: StoredDirection, seed: Stage | None) -> "Ibm4":
        return Ibm4(
            seed=seed_of(seed),
            fertility=Fertility.restore(saved),
            given_classes=saved.ids("ibm4.given_classes", saved.given_words + 1, CLASSES),
            generated_classes=saved.ids("ibm4.generated_classes", saved.generated_words + 1, CLASSES),
            offsets=saved.numbers("ibm4.offsets", *SHAPE),
            smoothing=saved.number("ibm4.smoothing", 1e-6, 1),
        )

    def arrays(self) -> Arrays:
        fields = ("given_classes", "generated_classes", "offsets", "smoothing")
        own = {f"ibm4.{field}": np.atleast_1d(getattr(self, field)) for field in fields}
        return self.seed.arrays() | self.fertility.arrays() | own

    def search(self, grid: Grid) -> Neighbourhood:
        return self._climb(grid, grid.emissions, False, self._offsets(grid))

    def placement_size(self) -> int:
        return self.offsets.size

    def count_placements(self, grid: Grid, neighbours: Neighbourhood, posteriors: np.ndarray) -> Counts:
        counts, shares = np.zeros(self.offsets.size), neighbours.shares(self.cutoff)
        _count_offsets(grid, self._offsets(grid), neighbours, shares, Cepts.scratch(), counts)
        return Counts.of(counts)

    def with_placements(self, counts: np.ndarray) -> Self:
        """Each pair of classes backs off to the generated word's class, and that to all words."""
        heads, others = np.split(counts.reshape(SHAPE), [SAME_CEPT])
        tables = []
        for part, possible in ((heads, np.ones(SPAN)), (others, np.arange(SPAN) > REACH + 1)):
            overall = distributions(part.sum(axis=(0, 1)), possible, 1.0)
            by_class = distributions(part.sum(axis=0), overall, self.prior_count)
            tables.append(distributions(part, by_class, self.prior_count))
        return replace(self, offsets=np.concatenate(tables))

    def _offsets(self, grid: Grid) -> Distortions:
        classes = self.given_classes[grid.given.words], self.generated_classes[grid.generated.words]
        return Distortions(self.offsets.ravel(), self.smoothing, *classes)


@kernel
def _count_offsets(
    grid: Grid, offsets: Distortions, neighbours: Neighbourhood, shares: np.ndarray, cepts: Cepts, counts: np.ndarray
) -> None:
    for pair in range(len(grid.starts) - 1):
        shape = shape_of(grid, pair)
        for at in range(neighbours.starts[pair], neighbours.starts[pair + 1]):
            if shares[at] == 0:
                continue
            expand_alignment(neighbours, at, shape.first_generated, shape.generated, cepts.links)
            arrange(cepts, shape.given, shape.generated)
            context, origin = plain(FIRST_CEPT), -1
            for i in range(shape.given):
                j = cepts.heads[i]
                while j != END:
                    word_class = offsets.generated_classes[shape.first_generated + j]
                    counts[distortion_index(context, word_class, j - origin)] += shares[at]
                    context, origin, j = SAME_CEPT, j, cepts.following[j]
                if cepts.sizes[i]:
                    context, origin = plain(offsets.given_classes[shape.first_given + i]), centre(cepts, i)
