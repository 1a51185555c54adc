"""A small network that turns a pair's features into the log odds of each fault, against the pair's being sound.

It reads each pair twice, the second time with the sides exchanged, so it does not matter which is the source.
benchmarks/score_fitting.py fits its weights, which serve all languages.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from syntalign.quality.evidence import Features, PairFeatures
from syntalign.quality.verdicts import Fault, FaultySide

PLAIN, FOR_ENCODERS = (Path(__file__).with_name(name) for name in ("classifier.npz", "encoder_classifier.npz"))

_OF_A_SIDE = Fault.TRUNCATED, Fault.WRONG_LANGUAGE, Fault.UNTRANSLATED
CLASSES = [(Fault.UNRELATED, FaultySide.NEITHER)] + [
    (fault, side) for side in (FaultySide.SOURCE, FaultySide.TARGET) for fault in _OF_A_SIDE
]
# These features of a side are log odds, to be added to the network's. It does not read them.
ADDED_ODDS = {Fault.WRONG_LANGUAGE: "by word lists", Fault.TRUNCATED: "by its end"}


def tables(features: PairFeatures) -> np.ndarray:
    """A row for each pair, with the source's features first; and the same with the target's first."""
    source, target, both = (np.array([part[name] for name in _names(part)], np.float32).T for part in features)
    return np.array([np.hstack([source, target, both]), np.hstack([target, source, both])])


def feature_names(features: PairFeatures) -> list[str]:
    return _names(features.source) + _names(features.both)


def _names(features: Features) -> list[str]:
    return [name for name in features if name not in ADDED_ODDS.values()]


class Classifier(NamedTuple):
    names: list[str]  # Of the features that it was fitted on.
    layers: list[np.ndarray]  # The last row of each is its bias.

    def log_odds(self, table: np.ndarray) -> np.ndarray:
        """A row for each of `CLASSES`."""
        for layer in self.layers[:-1]:
            table = np.maximum(table @ layer[:-1] + layer[-1], 0)
        straight, exchanged = table @ self.layers[-1][:-1] + self.layers[-1][-1]
        return np.vstack([(straight[:, 0] + exchanged[:, 0]) / 2, straight[:, 1:].T, exchanged[:, 1:].T])

    def save(self, path: Path) -> None:
        np.savez(path, *self.layers, names=self.names)


@cache
def fitted_classifier(path: Path) -> Classifier:
    with np.load(path) as stored:
        return Classifier(stored["names"].tolist(), [stored[name] for name in stored if name != "names"])
