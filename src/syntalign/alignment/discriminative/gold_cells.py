"""The gold pairs as the learners see them, and confidences that fit them."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from syntalign.alignment.discriminative.feature_inputs import ChunkView
from syntalign.data.alignments import Gold
from syntalign.runtime.model_archive import ModelArchive

_NEWTON_STEPS = 25
_LEAST_SLOPE = 0.05
# How many links' worth of belief holds the slope at 1 and the shift at 0.
_PRIOR = 2.0


class GoldCells(NamedTuple):
    """The view's cells with their gold. A pair without any gold link counts as not annotated."""

    view: ChunkView
    sure: np.ndarray
    possible: np.ndarray  # The sure cells are possible too.
    annotated: np.ndarray
    sure_links: int  # Those that are no candidates count too.

    @classmethod
    def of(cls, view: ChunkView, gold: Gold) -> "GoldCells":
        cells = view.cells
        annotated = (np.diff(gold.possible.offsets) > 0)[cells.pairs]
        sure_links = int(np.diff(gold.sure.offsets)[cells.rows > 0].sum())
        return cls(view, cells.holding(gold.sure), cells.holding(gold.possible), annotated, sure_links)

    def unsupervised_error(self) -> float | None:
        """The AER, in percent, of the links that the features start from."""
        if self.view.first_guess is None:
            return None
        chosen = (self.view.first_guess[self.view.cells.places] > 0.5) & self.annotated
        hits = int(self.sure[chosen].sum() + self.possible[chosen].sum())
        return 100 - 100 * hits / max(int(chosen.sum()) + self.sure_links, 1)


class Calibration(NamedTuple):
    """A link's confidence is the logistic function of `slope * score + shift` (Platt's scaling)."""

    slope: float
    shift: float

    @classmethod
    def fit(cls, scores: np.ndarray, right: np.ndarray, importance: np.ndarray | float = 1) -> "Calibration":
        inputs, prior = np.stack([scores, np.ones_like(scores)]).astype(np.float64), np.array([1.0, 0.0])

        def loss(weights: np.ndarray) -> float:
            odds = weights[0] * inputs[0] + weights[1]
            losses = importance * (np.logaddexp(0, odds) - right * odds)
            return float(losses.sum() + _PRIOR / 2 * ((weights - prior) ** 2).sum())

        weights = prior
        for _ in range(_NEWTON_STEPS):
            chances = expit(weights[0] * inputs[0] + weights[1])
            gradient = (inputs * importance * (chances - right)).sum(axis=1) + _PRIOR * (weights - prior)
            curvature = np.einsum(
                "in,jn,n->ij", inputs, inputs, importance * chances * (1 - chances)
            ) + _PRIOR * np.eye(2)
            step = np.linalg.solve(curvature, gradient)
            weights = min((weights - share * step for share in (1, 0.25, 0.03)), key=loss)
        return cls(max(float(weights[0]), _LEAST_SLOPE), float(weights[1]))

    def confidences(self, scores: np.ndarray) -> np.ndarray:
        confidences: np.ndarray = expit(np.float32(self.slope) * scores + np.float32(self.shift))
        return confidences

    def score(self, confidence: float) -> float:
        """The score that has this confidence; finite, so that a search can subtract it."""
        return float((logit(np.clip(confidence, 1e-12, 1 - 1e-12)) - self.shift) / self.slope)


class Decision(NamedTuple):
    """From scores to links: those above the cut, unless the user sets a threshold on their confidence."""

    cut: float
    calibration: Calibration

    def store(self, stored: ModelArchive) -> None:
        stored.arrays["decision"] = np.array([self.cut, *self.calibration])

    @classmethod
    def restore(cls, stored: ModelArchive) -> "Decision":
        cut, slope, shift = stored.array("decision", np.float64, 3).tolist()
        if slope <= 0:
            raise ValueError("its confidences cannot be read")
        return cls(cut, Calibration(slope, shift))
