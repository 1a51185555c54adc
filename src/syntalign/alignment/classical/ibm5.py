"""IBM Model 5: Model 4 without its deficiency. Words are placed only in vacant positions.

v(j) counts the vacancies up to position j, just before each word is placed, and a word always leaves room to its right
for the rest of its cept. NULL's words fill what is left. With B for the class of a generated word:

    the cept's head, at j:  d1(v(j) - v(centre of the previous cept) | B(f[j]), the vacancies open to it)
    each later word, at j:  d>1(v(j) - v(the word before it in the cept) | B(f[j]), the vacancies open to it)

Each class has one weight for each difference, which is normalised over the open vacancies. As in the paper, Model 4
finds the alignments and Model 5 weighs them.

Brown, Della Pietra, Della Pietra and Mercer (1993), "The Mathematics of Statistical Machine Translation", section 4.6.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from syntalign.alignment.classical.climbing import END, SPAN, Cepts, arrange, centre, distortion_index, distributions
from syntalign.alignment.classical.fertility import Neighbourhood, expand_alignment
from syntalign.alignment.classical.ibm3 import FertilityStage
from syntalign.alignment.classical.ibm4 import Ibm4
from syntalign.alignment.shared.corpus import Corpus
from syntalign.alignment.shared.em import Stage
from syntalign.alignment.shared.grid import Grid, Shape, plain, shape_of
from syntalign.alignment.shared.lexicon import Arrays, LexicalTable, StoredDirection
from syntalign.alignment.shared.word_classes import CLASSES
from syntalign.data.bitext import MAX_LENGTH
from syntalign.runtime.indexing import unsigned_range
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.sums import Counts

HEAD, LATER = 0, 1
SHAPE = (2, CLASSES, SPAN)
_GREATEST_LOG_RATIO = 300.0


class _Placing(NamedTuple):
    running: np.ndarray  # The running sums of each row of weights, flat.
    smoothing: float
    classes: np.ndarray  # Of a grid's generated tokens.
    cepts: Cepts
    vacancies: np.ndarray  # Scratch: v(j) at j + 1.
    entries: np.ndarray  # Scratch: the entry of the table that placed each word.


@dataclass(frozen=True, kw_only=True)
class Ibm5(FertilityStage):
    name = "ibm5"

    model4: Ibm4  # Its fertilities are replaced by this model's.
    weights: np.ndarray  # Of SHAPE.
    smoothing: float = 0.1
    prior_count: float = 50.0

    @classmethod
    def start(cls, previous: Stage | None, lexicon: LexicalTable, corpus: Corpus) -> Stage:
        if not isinstance(previous, Ibm4):
            raise ValueError("Model 5 needs Model 4 before it")
        weights = np.zeros(SHAPE, np.float32)
        blank = cls(seed=previous.seed, fertility=previous.fertility, model4=previous, weights=weights)
        return blank.learn_from(previous, lexicon, corpus).stage

    @classmethod
    def restore(cls, saved: StoredDirection, seed: Stage | None) -> "Ibm5":
        model4 = Ibm4.restore(saved, seed)
        weights, smoothing = saved.numbers("ibm5.weights", *SHAPE), saved.number("ibm5.smoothing", 1e-6, 1)
        return cls(seed=model4.seed, fertility=model4.fertility, model4=model4, weights=weights, smoothing=smoothing)

    def arrays(self) -> Arrays:
        own = {"ibm5.weights": self.weights, "ibm5.smoothing": np.array([self.smoothing])}
        return self.model4.arrays() | self.fertility.arrays() | own

    def search(self, grid: Grid) -> Neighbourhood:
        neighbours = self._climber.search(grid)
        _rescore(grid, self._placing(grid), neighbours)
        return neighbours

    def placement_size(self) -> int:
        return self.weights.size

    def count_placements(self, grid: Grid, neighbours: Neighbourhood, posteriors: np.ndarray) -> Counts:
        counts = np.zeros(self.weights.size)
        _count(grid, self._placing(grid), neighbours, neighbours.shares(self.cutoff), counts)
        return Counts.of(counts)

    def with_placements(self, counts: np.ndarray) -> Self:
        counts = counts.reshape(SHAPE)
        overall = distributions(counts.sum(axis=1, keepdims=True), np.ones(SPAN), 1.0)
        return replace(self, weights=distributions(counts, overall, self.prior_count))

    @cached_property
    def _climber(self) -> Ibm4:
        return replace(self.model4, fertility=self.fertility, cutoff=self.cutoff)

    @cached_property
    def _running(self) -> np.ndarray:
        return np.cumsum(self.weights, axis=-1, dtype=np.float64).ravel()

    def _placing(self, grid: Grid) -> _Placing:
        classes = self.model4.generated_classes[grid.generated.words]
        scratch = np.empty(MAX_LENGTH + 1, np.int32), np.empty(MAX_LENGTH, np.int64)
        return _Placing(self._running, self.smoothing, classes, Cepts.scratch(), *scratch)


@inlined
def _place(placing: _Placing, shape: Shape, kind: int, j: int, origin: int, waiting: int) -> float:
    """Place word j from the position `origin`, with so many words of its cept still waiting. Return its probability."""
    vacancies, running, word_class = placing.vacancies, placing.running, placing.classes[shape.first_generated + j]
    base = vacancies[origin + 1]
    # The open vacancies are those after number `closed`, up to number `last`.
    closed, last = base if kind == LATER else 0, vacancies[shape.generated] - waiting
    step = vacancies[j + 1] - base
    placing.entries[j] = distortion_index(kind, word_class, step)
    weight = running[placing.entries[j]] - running[distortion_index(kind, word_class, step - 1)]
    normaliser = (
        running[distortion_index(kind, word_class, last - base)]
        - running[distortion_index(kind, word_class, closed - base)]
    )
    for later in unsigned_range(j + 1, shape.generated + 1):
        vacancies[later] -= 1
    if normaliser <= 0:
        return 1 / (last - closed)
    return (1 - placing.smoothing) * weight / normaliser + placing.smoothing / (last - closed)


@kernel
def _place_all(placing: _Placing, shape: Shape, neighbours: Neighbourhood, at: int) -> float:
    """The log-probability of the placements in one of the alignments, which is left in `placing.cepts`."""
    cepts = placing.cepts
    expand_alignment(neighbours, at, shape.first_generated, shape.generated, cepts.links)
    arrange(cepts, shape.given, shape.generated)
    for j in range(shape.generated + 1):
        placing.vacancies[j] = j
    origin, product, logarithm = -1, 1.0, 0.0
    for i in range(shape.given):
        kind, j, waiting = plain(HEAD), cepts.heads[i], cepts.sizes[i] - 1
        while j != END:
            product *= _place(placing, shape, kind, j, origin, waiting)
            if product < 1e-200:
                product, logarithm = 1.0, logarithm + np.log(product)
            kind, origin, j, waiting = LATER, j, cepts.following[j], waiting - 1
        if cepts.sizes[i]:
            origin = centre(cepts, i)
    return logarithm + np.log(product)


@kernel
def _rescore(grid: Grid, placing: _Placing, neighbours: Neighbourhood) -> None:
    """Put these placements where Model 4's were."""
    for pair in range(len(grid.starts) - 1):
        shape, peak = shape_of(grid, pair), neighbours.starts[pair]
        placed = _place_all(placing, shape, neighbours, peak)
        neighbours.log_peaks[pair] += placed - neighbours.log_placements[pair]
        for at in range(peak + 1, neighbours.starts[pair + 1]):
            change = _place_all(placing, shape, neighbours, at) - placed
            neighbours.ratios[at] *= np.exp(min(change, _GREATEST_LOG_RATIO)) / neighbours.placements[at]


@kernel
def _count(grid: Grid, placing: _Placing, neighbours: Neighbourhood, shares: np.ndarray, counts: np.ndarray) -> None:
    for pair in range(len(grid.starts) - 1):
        shape = shape_of(grid, pair)
        for at in range(neighbours.starts[pair], neighbours.starts[pair + 1]):
            if shares[at]:
                _place_all(placing, shape, neighbours, at)
                for j in range(shape.generated):
                    if placing.cepts.links[j] != shape.given:
                        counts[placing.entries[j]] += shares[at]
