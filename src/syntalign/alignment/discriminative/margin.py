"""The papers' learner: a link scores the weighted sum of its features, and the weights are trained with the search.

For each gold pair, training lowers the hinge

    max over all y of (score(y) + loss(y))  -  score(gold),      loss = 3 * missed sure links + wrong links

as in Taskar, Lacoste-Julien and Klein (2005). The first term is the same search on shifted scores. `gold` is the
best-scoring of the alignments within the search's reach that have the most sure links and no wrong one, so possible
links cost nothing either way. In an ITG an alignment also pays for each inversion, and under soft cohesion for each
invalid span; those are the two features of Cherry and Lin (2006).

The papers solve this by extragradient and by cutting planes. Here it is averaged AdaGrad on subgradients.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from syntalign.alignment.cells import Cells
from syntalign.alignment.discriminative.columns import Columns, FeatureRows, Features
from syntalign.alignment.discriminative.feature_inputs import ChunkView
from syntalign.alignment.discriminative.gold_cells import Calibration, Decision, GoldCells
from syntalign.alignment.discriminative.groups import features_of_links, features_of_words
from syntalign.alignment.searching import BoundSearch, SearchOptions
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.model_archive import ModelArchive
from syntalign.runtime.progress import progress
from syntalign.search.spaces import SOFT_D_ITG, SearchResult

MISS_COST, WRONG_COST = 3.0, 1.0

_PAIRS_IN_A_STEP = 5
_STEPS = 1000
_CHART_STEPS = 240  # A chart is slow, so it starts from the weights of a matching.
_RATE = 0.3
_DECAY = 10.0  # The objective has this many halves of the weights' squared length.
_SURE_BONUS = 1000.0  # Above any score, so that the gold search takes every sure link that it can.
_LENIENCE = 5.0  # Confidences are fitted down to this far below 0, to serve low thresholds too.
_LEAST_PENALTY = 1e-3  # Invalid spans are counted by what they cost, so they must cost something.
# The weights begin with these three; then come the numbers', and the labels'.
_BIAS, _INVERSION, _INVALID, _FIRST = 0, 1, 2, 3


@dataclass(frozen=True, eq=False)
class Linear:
    columns: Columns
    weights: np.ndarray  # float64

    def scores(self, groups: Sequence[str], view: ChunkView) -> tuple[Cells, np.ndarray]:
        return view.cells, _scores(self.weights, self.columns.inputs(_features(groups, view), len(view.cells)))

    def penalties(self, searching: SearchOptions) -> dict[str, float]:
        """What the search is to charge."""
        return _penalties(self.weights, searching)

    def named(self, searching: SearchOptions) -> dict[str, float]:
        """The weights of the features as they are before standardizing."""
        columns = self.columns
        numeric, labels = np.split(self.weights[_FIRST:], [len(columns.numeric)])
        numeric = numeric / columns.spreads
        named = {"bias": float(self.weights[_BIAS] - (numeric * columns.means).sum())}
        named |= zip([*columns.numeric, *columns.rows], [*numeric.tolist(), *labels.tolist()], strict=True)
        titles = {"inversion_penalty": "inversion", "cohesion_penalty": "invalid span"}
        return named | {titles[name]: -penalty for name, penalty in self.penalties(searching).items()}

    def store(self, stored: ModelArchive) -> None:
        self.columns.store(stored, "linear")
        stored.arrays["linear.weights"] = self.weights

    @classmethod
    def restore(cls, stored: ModelArchive) -> "Linear":
        columns = Columns.restore(stored, "linear")
        weights = stored.array("linear.weights", np.float64, _FIRST + len(columns.numeric) + len(columns.rows))
        if weights[_INVERSION] > 0 or weights[_INVALID] > 0:
            raise ValueError("a penalty is out of range")
        return cls(columns, weights)


class _Batch(NamedTuple):
    chunk: Chunk
    cells: Cells
    inputs: FeatureRows
    sure: np.ndarray
    possible: np.ndarray


def fit(examples: GoldCells, groups: Sequence[str], searching: SearchOptions, seed: int) -> tuple[Linear, Decision]:
    view, random = examples.view, np.random.default_rng(seed)
    features = _features(groups, view)
    columns = Columns.fit(features, view.cells.pairs)
    batches = _batches(examples, columns.inputs(features, len(view.cells)))
    weights = np.zeros(_FIRST + len(columns.numeric) + len(columns.rows))
    weights[[_BIAS, _INVALID]] = -1, -_LEAST_PENALTY
    phases = [(searching, _STEPS)]
    if searching.chosen().space != SearchOptions().chosen().space:
        phases = [(SearchOptions("matching"), _STEPS), (searching, _CHART_STEPS)]
    squares = np.full(len(weights), 1e-8)
    with progress("Learning from the gold", len(phases)) as advance:
        for phase, steps in phases:
            search, mean = BoundSearch(view.bound.bitext, phase), np.zeros(len(weights))
            epochs = range(math.ceil(steps / len(batches)))
            order = np.concatenate([random.permutation(len(batches)) for _ in epochs])
            for step, batch in enumerate(order.tolist(), 1):
                gradient = _gradient(weights, batches[batch], search, phase)
                gradient[_FIRST:] += _DECAY / len(batches) * weights[_FIRST:]
                squares += gradient**2
                weights -= _RATE * gradient / np.sqrt(squares)
                weights[_INVERSION] = min(weights[_INVERSION], 0)
                weights[_INVALID] = min(weights[_INVALID], -_LEAST_PENALTY)
                mean += (weights - mean) * 3 / (step + 2)  # Later steps count for more.
                advance(1 / len(order))
            weights = mean
    return Linear(columns, weights), Decision(0.0, _calibration(weights, batches, search, searching))


def _gradient(weights: np.ndarray, batch: _Batch, search: BoundSearch, searching: SearchOptions) -> np.ndarray:
    scores, penalties = _scores(weights, batch.inputs), _penalties(weights, searching)
    augmented = scores + np.where(batch.sure, -MISS_COST, WRONG_COST * ~batch.possible)
    golden = np.where(batch.possible, scores + _SURE_BONUS * batch.sure, -1)
    rival, gold = (_counts(batch, values, search, penalties, len(weights)) for values in (augmented, golden))
    gradient: np.ndarray = rival - gold
    return gradient


def _counts(
    batch: _Batch, scores: np.ndarray, search: BoundSearch, penalties: dict[str, float], size: int
) -> np.ndarray:
    """The features of the best alignments under these scores, summed."""
    matrices = batch.cells.spread(scores, -1)
    found = search.find(batch.chunk, matrices, **penalties)
    numbers, labels = batch.inputs.where(found.chosen[batch.cells.places])
    counts = np.bincount(_FIRST + numbers.shape[1] + labels.ravel(), minlength=size).astype(np.float64)
    counts[_BIAS], counts[_FIRST : _FIRST + numbers.shape[1]] = len(numbers), numbers.sum(axis=0, dtype=np.float64)
    counts[[_INVERSION, _INVALID]] = bracket_counts(found, matrices.values, penalties)
    return counts


def bracket_counts(found: SearchResult, scores: np.ndarray, penalties: dict[str, float]) -> tuple[int, int]:
    """The inversions and invalid spans of the best parses, as far as they are charged for.

    One bracket joins each two successive links, and it is inverted if they cross. What else the parses lost went on
    invalid spans.
    """
    if found.totals is None:
        return 0, 0
    crossing = np.diff(found.links.links[:, 1]) < 0
    inversions = int((crossing & (np.diff(found.links.pair_numbers()) == 0)).sum())
    lost = scores[found.chosen].sum(dtype=np.float64) - found.totals.sum() - inversions * penalties["inversion_penalty"]
    return inversions, round(lost / penalties.get("cohesion_penalty", math.inf))


def _penalties(weights: np.ndarray, searching: SearchOptions) -> dict[str, float]:
    penalties = {"inversion_penalty": abs(float(weights[_INVERSION]))} if searching.chosen().space.chart else {}
    return penalties | ({"cohesion_penalty": -float(weights[_INVALID])} if searching.search == SOFT_D_ITG else {})


def _scores(weights: np.ndarray, inputs: FeatureRows) -> np.ndarray:
    """Summed without BLAS, whose rounding may depend on a cell's place in the chunk."""
    numeric, labels = np.split(weights[_FIRST:].astype(np.float32), [inputs.numbers.shape[1]])
    scores: np.ndarray = (inputs.numbers * numeric).sum(axis=1) + labels[inputs.labels].sum(axis=1)
    return scores + np.float32(weights[_BIAS])


def _features(groups: Sequence[str], view: ChunkView) -> Features:
    features, guess = features_of_words(groups, view), view.first_guess
    return (
        features if guess is None else features | features_of_links(groups, view, view.cells, guess[view.cells.places])
    )


def _batches(examples: GoldCells, inputs: FeatureRows) -> list[_Batch]:
    cells, batches = examples.view.cells, []
    for start in range(0, len(cells.rows), _PAIRS_IN_A_STEP):
        chunk = Chunk(start, min(start + _PAIRS_IN_A_STEP, len(cells.rows)))
        numbers = np.arange(cells.starts[chunk.start], cells.starts[chunk.stop])
        numbers = numbers[examples.annotated[numbers]]
        if len(numbers):
            places = cells.places[numbers] - cells.offsets[start]
            own = Cells(cells.rows[slice(*chunk)], cells.columns[slice(*chunk)], places)
            batches.append(
                _Batch(chunk, own, inputs.where(numbers), examples.sure[numbers], examples.possible[numbers])
            )
    return batches


def _calibration(
    weights: np.ndarray, batches: list[_Batch], search: BoundSearch, searching: SearchOptions
) -> Calibration:
    """Fitted to the links that the search finds when it asks less of them than usual."""
    scores, right = [], []
    for batch in batches:
        own = _scores(weights, batch.inputs)
        found = search.find(batch.chunk, batch.cells.spread(own + _LENIENCE, -1), **_penalties(weights, searching))
        chosen = found.chosen[batch.cells.places]
        scores.append(own[chosen])
        right.append(batch.possible[chosen])
    return Calibration.fit(np.concatenate(scores), np.concatenate(right))
