"""IBM Model 2: a link's probability depends on the two positions and the two sentence lengths.

    P(f, a | e) = prod_j a(a[j] | j, I, J) t(f[j] | e[a[j]])

Brown, Della Pietra, Della Pietra and Mercer (1993), "The Mathematics of Statistical Machine Translation", section 4.2.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from syntalign.alignment.classical.ibm1 import IndependentLinks
from syntalign.alignment.shared.corpus import Corpus
from syntalign.alignment.shared.em import LEAST_POSTERIOR, Inference, Stage, StageUpdate, e_step_by_pair
from syntalign.alignment.shared.grid import MAX_TENSION, Grid, cell_counts, diagonal_priors, shape_of
from syntalign.alignment.shared.lexicon import Arrays, LexicalTable, StoredDirection, smoothed
from syntalign.data.ragged import offsets_from
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.sums import Counts

# The tables of absolute positions of Models 2 and 3, with one block for each pair of sentence lengths.
#
# Most pairs of lengths are rare, so a block's counts are added to a prior that favours the diagonal. Lengths without a
# block have that prior alone.

_LONGEST = 100
_LEAST_PAIRS = 5
_NO_BLOCK = -1
_NULL = 0.08


@dataclass(frozen=True, eq=False)
class Positions:
    given_lengths: np.ndarray  # uint32, by block.
    generated_lengths: np.ndarray
    counts: np.ndarray  # float32; each block is laid out as a pair's cells are.
    tension: float
    prior_count: float  # How many links the prior is worth in each distribution.

    @classmethod
    def start(cls, corpus: Corpus, tension: float, prior_count: float) -> "Positions":
        given, generated, pairs = corpus.shapes
        common = (pairs >= _LEAST_PAIRS) & (np.maximum(given, generated) <= _LONGEST)
        counts = np.zeros(cell_counts(given[common], generated[common]).sum(), np.float32)
        return cls(given[common].astype(np.uint32), generated[common].astype(np.uint32), counts, tension, prior_count)

    @classmethod
    def restore(cls, saved: StoredDirection, name: str) -> "Positions":
        given = saved.ids(f"{name}.given_lengths", None, _LONGEST + 1)
        generated = saved.ids(f"{name}.generated_lengths", len(given), _LONGEST + 1)
        counts = saved.numbers(f"{name}.counts", int(cell_counts(given, generated).sum()), most=1e12)
        tension = saved.number(f"{name}.tension", 0, MAX_TENSION)
        return cls(given, generated, counts, tension, saved.number(f"{name}.prior_count", 1e-6, 1e6))

    def arrays(self, name: str) -> Arrays:
        fields = ("given_lengths", "generated_lengths", "counts", "tension", "prior_count")
        return {f"{name}.{field}": np.atleast_1d(getattr(self, field)) for field in fields}

    def of_links(self, grid: Grid) -> np.ndarray:
        """Model 2's a(i | j, I, J) in each cell."""
        return self._probabilities(grid, False)

    def of_words(self, grid: Grid) -> np.ndarray:
        """Model 3's d(j | i, I, J) in each cell, and 1 for NULL."""
        return self._probabilities(grid, True)

    def count(self, grid: Grid, posteriors: np.ndarray) -> Counts:
        links = Counts.of(posteriors, LEAST_POSTERIOR)
        per_pair = np.diff(np.searchsorted(links.indices, grid.starts))
        blocks = self._blocks(grid)
        listed = np.repeat(blocks != _NO_BLOCK, per_pair)
        return Counts((links.indices + np.repeat(blocks - grid.starts[:-1], per_pair))[listed], links.amounts[listed])

    def updated(self, counts: np.ndarray) -> "Positions":
        return replace(self, counts=counts.astype(np.float32))

    def _probabilities(self, grid: Grid, over_words: bool) -> np.ndarray:
        cells = diagonal_priors(grid, self.tension, _NULL)
        _add_counts(grid, self._blocks(grid), self.counts, self.prior_count, over_words, cells)
        return cells

    def _blocks(self, grid: Grid) -> np.ndarray:
        """Where each pair's block starts."""
        lengths = np.minimum(grid.given.lengths, _LONGEST + 1), np.minimum(grid.generated.lengths, _LONGEST + 1)
        blocks: np.ndarray = self._block_starts[lengths]
        return blocks

    @cached_property
    def _block_starts(self) -> np.ndarray:
        starts = np.full((_LONGEST + 2, _LONGEST + 2), _NO_BLOCK, np.int64)
        sizes = cell_counts(self.given_lengths, self.generated_lengths)
        starts[self.given_lengths, self.generated_lengths] = offsets_from(sizes)[:-1]
        return starts


@inlined
def _blend(cells: np.ndarray, line: range, counts: np.ndarray, shift: int, listed: bool, prior_count: float) -> None:
    """Turn one row or column of prior weights into a distribution that includes the counts at `cell + shift`."""
    weights = seen = 0.0
    for cell in line:
        weights += cells[cell]
        seen += counts[cell + shift] if listed else 0.0
    scale = 1 / (seen + prior_count)
    prior_scale = scale * prior_count / weights
    for cell in line:
        cells[cell] = prior_scale * cells[cell] + (scale * counts[cell + shift] if listed else 0.0)


@kernel
def _add_counts(
    grid: Grid, blocks: np.ndarray, counts: np.ndarray, prior_count: float, over_words: bool, cells: np.ndarray
) -> None:
    for pair in range(len(blocks)):
        shape = shape_of(grid, pair)
        first, end = shape.first_cell, grid.starts[pair + 1]
        shift, listed = blocks[pair] - first, blocks[pair] != _NO_BLOCK
        if over_words:
            for i in range(shape.given):
                _blend(cells, range(first + i, end, shape.width), counts, shift, listed, prior_count)
            for cell in range(first + shape.given, end, shape.width):
                cells[cell] = 1
        elif listed:
            for row in range(first, end, shape.width):
                _blend(cells, range(row, row + shape.given + 1), counts, shift, listed, prior_count)


@dataclass(frozen=True)
class Ibm2(IndependentLinks):
    name = "ibm2"

    positions: Positions
    added_count: float = 0.001

    @classmethod
    def start(cls, previous: Stage | None, lexicon: LexicalTable, corpus: Corpus) -> "Ibm2":
        return cls(Positions.start(corpus, tension=6.0, prior_count=50.0))

    @classmethod
    def restore(cls, saved: StoredDirection, seed: Stage | None) -> "Ibm2":
        return cls(Positions.restore(saved, cls.name))

    def arrays(self) -> Arrays:
        return self.positions.arrays(self.name)

    def priors(self, grid: Grid) -> np.ndarray:
        return self.positions.of_links(grid)

    def e_step(self, grid: Grid) -> tuple[Inference, list[Counts]]:
        inference = self.infer(grid)
        return inference, [self.positions.count(grid, inference.posteriors)]

    def iterate(self, lexicon: LexicalTable, corpus: Corpus) -> StageUpdate:
        words, (positions,), log_likelihood = e_step_by_pair(self.e_step, [len(self.positions.counts)], lexicon, corpus)
        stage = replace(self, positions=self.positions.updated(positions))
        return StageUpdate(stage, smoothed(words, self.added_count), log_likelihood)
