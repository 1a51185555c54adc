"""The default learner: a chain of small networks, each of which sees what the one before made of the nearby links.

Each stage has a network for each fold of the gold, trained on the other folds. New text gets their mean. A gold pair
gets the network that has not seen it, so the next stage, the threshold and the confidences learn from honest errors.

With c = 1 - AER, one more link gains 2 - c if it is sure and 1 - c if it is possible, and loses c if it is wrong. So
possible links count for little in training, and a link is worth having if its odds are above c / (2 - c).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from syntalign.alignment.cells import Cells
from syntalign.alignment.discriminative import network
from syntalign.alignment.discriminative.columns import Columns, Features, stacked, where
from syntalign.alignment.discriminative.feature_inputs import ChunkView
from syntalign.alignment.discriminative.features import log_odds
from syntalign.alignment.discriminative.gold_cells import Calibration, Decision, GoldCells
from syntalign.alignment.discriminative.groups import features_of_links, features_of_words
from syntalign.alignment.encoder.chosen import CHOSEN
from syntalign.runtime import model_archive
from syntalign.runtime.chunks import map_in_order
from syntalign.runtime.model_archive import ModelArchive
from syntalign.runtime.progress import progress
from syntalign.runtime.simd import aligned_zeros

STAGES = 2
FOLDS = 4
_RATES = network.LearningRates(rate=0.03, label_rate=0.25, decay=3e-4, label_decay=0.015)
# A network takes about so many steps, within these numbers of passes over its cells.
_STEPS, _FEWEST_EPOCHS, _MOST_EPOCHS = 400_000, 5, 12
_POSSIBLE_WEIGHT = 0.04
_HOPELESS = -5.0  # A later stage looks only at the cells above these log-odds.
_TEMPER = 0.45  # The default aligner's posteriors are too sure by about this power.
_UNKNOWN = -3.0  # The log-odds of a link of which nothing is known.
_TRUSTS = np.arange(11) / 10


class StackLevel(NamedTuple):
    columns: Columns
    networks: np.ndarray
    trust: float  # How far the scores move towards the networks'.


class Rescoring:
    """One view's cells on their way through the stages. Networks correct the `anchors`, and so move the `scores`."""

    def __init__(self, groups: Sequence[str], view: ChunkView, base: "Stack | None") -> None:
        self.groups, self.view, self.cells = groups, view, view.cells
        self._of_words = features_of_words(groups, view)
        if view.first_guess is None:
            self._links = np.zeros(len(self.cells), np.float32)
            self.scores = self.anchors = self._links + np.float32(_UNKNOWN)
        else:
            self._links = view.first_guess[self.cells.places]
            temper = 1 if view.bound.evidence.encoder in CHOSEN else _TEMPER  # A rescorer's are not too sure.
            self.scores = self.anchors = np.float32(temper) * log_odds(self._links)
        if base is not None:
            self.follow(base.stages)
            self.anchors = self.scores

    def features(self) -> Features:
        return self._of_words | features_of_links(self.groups, self.view, self.cells, self._links)

    def keep(self, kept: np.ndarray) -> None:
        self.cells, self._of_words = self.cells.where(kept), where(self._of_words, kept)
        self.scores, self.anchors, self._links = self.scores[kept], self.anchors[kept], self._links[kept]

    def move(self, changes: np.ndarray, trust: float) -> None:
        self.scores = self.scores + np.float32(trust) * (self.anchors + changes - self.scores)
        self._links = expit(self.scores)

    def follow(self, stages: Sequence[StackLevel]) -> None:
        for number, stage in enumerate(stages):
            if number:
                self.keep(self.scores > _HOPELESS)
            inputs = stage.columns.inputs(self.features(), len(self.cells))
            self.move(network.log_odds_corrections(stage.networks, inputs), stage.trust)


@dataclass(frozen=True, eq=False)
class Stack:
    stages: list[StackLevel]
    base: "Stack | None" = None  # Shipped weights, from whose scores the stages start.

    def scores(self, groups: Sequence[str], view: ChunkView) -> tuple[Cells, np.ndarray]:
        """The cells that may be links, and their log-odds."""
        state = Rescoring(groups, view, self.base)
        state.follow(self.stages)
        return state.cells, state.scores

    def store(self, stored: ModelArchive, name: str = "stack") -> None:
        stored.settings[name] = [stage.trust for stage in self.stages]
        for number, stage in enumerate(self.stages):
            stage.columns.store(stored, f"{name}{number}")
            stored.arrays[f"{name}{number}.networks"] = stage.networks
        if self.base is not None:
            self.base.store(stored, "base")

    @classmethod
    def restore(cls, stored: ModelArchive, name: str = "stack") -> "Stack":
        stages = []
        for number, trust in enumerate(stored.settings[name]):
            columns = Columns.restore(stored, f"{name}{number}")
            rows = network.size(len(columns.numeric), len(columns.rows))
            networks = stored.array(f"{name}{number}.networks", np.float32, None, rows, network.HIDDEN)
            if not len(networks) or not 0 <= trust <= 1:
                raise ValueError("a network cannot be read")
            stages.append(StackLevel(columns, _aligned(networks), float(trust)))
        return cls(stages, cls.restore(stored, "base") if name != "base" and "base" in stored.settings else None)


class Fitted(NamedTuple):
    stack: Stack
    decision: Decision
    weights: dict[str, float]
    error: float  # AER in cross-validation, in percent.


def fit(
    corpora: Sequence[GoldCells],
    groups: Sequence[str],
    *,
    base: Stack | None = None,
    stages: int = STAGES,
    seed: int = 0,
    threads: int = 1,
) -> Fitted:
    """With several corpora, a fold is made of whole corpora, and the features can have no labels."""
    passes = [Rescoring(groups, examples.view, base) for examples in corpora]
    learned: list[StackLevel] = []
    weights: dict[str, float] = {}
    with progress("Learning from the gold", stages) as advance:
        for number in range(stages):
            kept = [
                state.scores > _HOPELESS if number else each.annotated
                for state, each in zip(passes, corpora, strict=True)
            ]
            if not any(cells.any() for cells in kept):
                break
            for state, cells in zip(passes, kept, strict=True):
                state.keep(cells)
            stage, slopes = _fit_stage(passes, corpora, [seed, number], threads)
            for name, slope in zip(stage.columns.numeric, slopes.tolist(), strict=True):
                weights[f"pass {number + 1} {name}"] = slope
            if not stage.trust:
                break
            learned.append(stage)
            advance(1)
    scores, (sure, possible) = np.concatenate([state.scores for state in passes]), _gold_of(passes, corpora)
    sure_links = sum(examples.sure_links for examples in corpora)
    cut, error = _best_cut(scores, sure, possible, sure_links)
    if passes[0].view.bound.evidence.encoder in CHOSEN:
        # A rescorer's odds take a possible link for half a sure one, which is far more than the cut assumes.
        near = np.abs(scores - cut) < 3
        weighed = Calibration.fit(scores[near], possible[near], np.where(possible & ~sure, _POSSIBLE_WEIGHT, 1)[near])
        cut, error = _best_cut(weighed.slope * scores + weighed.shift, sure, possible, sure_links)
        cut = (cut - weighed.shift) / weighed.slope
    near = scores > cut - 2
    return Fitted(Stack(learned, base), Decision(cut, Calibration.fit(scores[near], possible[near])), weights, error)


def _fit_stage(
    passes: list[Rescoring], corpora: Sequence[GoldCells], seed: list[int], threads: int
) -> tuple[StackLevel, np.ndarray]:
    """Train a stage, and move the passes by it. Also returns its slope for a unit of each number, where it matters."""
    features, (sure, possible) = stacked([state.features() for state in passes]), _gold_of(passes, corpora)
    pairs, anchors, scores = map(
        np.concatenate, zip(*[(p.cells.pairs, p.anchors, p.scores) for p in passes], strict=True)
    )
    columns, sizes = Columns.fit(features, pairs), [len(state.cells) for state in passes]
    importance = np.where(possible & ~sure, _POSSIBLE_WEIGHT, 1).astype(np.float32)
    data = network.TrainingSet(columns.inputs(features, len(pairs)), anchors, possible.astype(np.float32), importance)
    folds = _folds(pairs if len(passes) == 1 else np.repeat(np.arange(len(passes)), sizes))
    epochs = min(max(_STEPS // len(pairs), _FEWEST_EPOCHS), _MOST_EPOCHS)

    def learn(fold: int) -> np.ndarray:
        return network.fit(data, np.flatnonzero(folds != fold), len(columns.rows), epochs, _RATES, [*seed, fold])

    networks = _aligned(np.stack(list(map_in_order(learn, range(FOLDS), threads))))
    changes = np.empty(len(pairs), np.float32)
    for fold in range(FOLDS):
        changes[folds == fold] = network.log_odds_corrections(
            networks[fold : fold + 1], data.inputs.where(folds == fold)
        )
    trust = _trust(data, scores, anchors + changes - scores)
    for state, own in zip(passes, np.split(changes, np.cumsum(sizes)), strict=False):
        state.move(own, trust)
    doubt = expit(anchors + changes) * expit(-anchors - changes) + 1e-9
    return StackLevel(columns, networks, trust), trust * network.input_gradients(
        networks, data.inputs, doubt
    ) / columns.spreads


def _folds(units: np.ndarray) -> np.ndarray:
    """Each cell's fold. A unit stays in one fold, unless there are too few of them."""
    distinct, numbers = np.unique(units, return_inverse=True)
    folds: np.ndarray = (numbers if len(distinct) >= FOLDS else np.arange(len(units))) % FOLDS
    return folds


def _gold_of(passes: list[Rescoring], corpora: Sequence[GoldCells]) -> tuple[np.ndarray, np.ndarray]:
    """Which of the cells that remain are sure, and which possible."""
    parts = []
    for state, examples in zip(passes, corpora, strict=True):
        numbers = examples.view.cells.numbers(state.cells.places)
        parts.append((examples.sure[numbers], examples.possible[numbers]))
    sure, possible = map(np.concatenate, zip(*parts, strict=True))
    return sure, possible


def _trust(data: network.TrainingSet, scores: np.ndarray, moves: np.ndarray) -> float:
    """The share of the moves that predicts best. With too little gold to learn from, it is near 0."""

    def loss(trust: float) -> float:
        moved = scores + trust * moves.astype(np.float64)
        return float((data.importance * (np.logaddexp(0, moved) - data.targets * moved)).sum())

    return float(min(_TRUSTS, key=loss))


def _best_cut(scores: np.ndarray, sure: np.ndarray, possible: np.ndarray, sure_links: int) -> tuple[float, float]:
    """The log-odds above which a link lowers AER, and the AER there."""
    cut = 0.0
    for _ in range(3):
        chosen = scores > cut
        accuracy = int(sure[chosen].sum() + possible[chosen].sum()) / max(int(chosen.sum()) + sure_links, 1)
        cut = math.log(max(accuracy, 0.3) / (2 - accuracy))
    return cut, 100 * (1 - accuracy)


def _aligned(networks: np.ndarray) -> np.ndarray:
    copy = aligned_zeros(*networks.shape)
    copy[:] = networks
    return copy


# The shipped weights: a network over language-neutral features, fitted to the gold links of six language pairs.
#
# `benchmarks/preset.py` fits them again, and `docs/results.md` credits the gold.

FOLDER = Path(__file__).with_name("accurate")
_KIND, _VERSION = "preset", 1


class Preset(NamedTuple):
    stack: Stack
    decision: Decision
    weights: dict[str, float]

    @classmethod
    def shipped(cls) -> "Preset":
        stored = model_archive.load(FOLDER, {_KIND: _VERSION})
        return cls(Stack.restore(stored), Decision.restore(stored), stored.settings["weights"])

    def save(self) -> None:
        stored = model_archive.ModelArchive(_KIND, _VERSION, {"weights": self.weights})
        self.stack.store(stored)
        self.decision.store(stored)
        model_archive.save(stored, FOLDER)
