"""Fit the weights in alignment/quality/scoring.py, on text that benchmarks/filtering.py does not report on."""

import argparse
from pathlib import Path

import numpy as np
from noise import CLEAN, damage, read_slice
from scipy.optimize import minimize
from scipy.special import log_softmax

from syntalign.alignment.contract import Training
from syntalign.alignment.joint.training import train
from syntalign.data.bitext import Bitext
from syntalign.quality.scoring import Features, pair_features
from syntalign.quality.training import without_copies

# Folder, language, first pair and number of pairs.
SLICES = [
    ("hansards-en-fr", "fr", 500_000, 20_000),
    ("hansards-en-fr", "fr", 200_000, 1_500),
    ("mixed-en-de", "de", 190_000, 15_000),
    ("mixed-en-de", "de", 180_000, 2_000),
    ("mixed-en-de", "de", 170_000, 300),
    ("europarl-en-es", "es", 0, 8_000),
    ("europarl-en-es", "es", 10_000, 500),
    ("czenali-en-cs", "cs", 0, 10_000),
    ("czenali-en-cs", "cs", 0, 1_000),
    ("kftt-en-ja", "ja", 0, 2_000),
]
CLASSES = (CLEAN, "shuffled", "truncated")
PENALTY = 1e-6


def examples(data: Path, folder: str, language: str, start: int, pairs: int) -> tuple[Features, np.ndarray]:
    sides = (read_slice(data / folder / f"train.{code}.xz", start, pairs) for code in ("en", language))
    noisy = damage(*sides, share=0.15, seed=7, varied=True)
    bitext = Bitext.from_tokens(noisy.source, noisy.target)
    model = train(without_copies(bitext), Training("joint"))
    return joined([features for _, features in pair_features(model, bitext, 1)]), noisy.kinds


def joined(parts: list[Features]) -> Features:
    return Features(*map(np.concatenate, zip(*parts, strict=True)))


def fit(slices: list[tuple[Features, np.ndarray]]) -> list[np.ndarray]:
    """Multinomial logistic regression. A slice counts by the root of its size."""
    features = joined([features for features, _ in slices])
    truth = np.concatenate([kinds for _, kinds in slices]) == np.array(CLASSES)[:, None]
    importance = np.concatenate([np.full(len(kinds), len(kinds) ** -0.5) for _, kinds in slices]) * truth.any(axis=0)
    importance /= importance.sum()
    tables, cut = (features.unrelated, features.incomplete), features.unrelated.shape[1]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax([np.zeros(len(importance)), tables[0] @ weights[:cut], tables[1] @ weights[cut:]], axis=0)
        errors = (np.exp(logs) - truth) * importance
        gradient = np.concatenate([errors[1] @ tables[0], errors[2] @ tables[1]])
        return PENALTY * weights @ weights - (logs * truth * importance).sum(), gradient + 2 * PENALTY * weights

    return np.split(minimize(loss, np.zeros(cut + tables[1].shape[1]), jac=True, method="BFGS").x, [cut])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    data = parser.parse_args().data
    for name, weights in zip(("UNRELATED", "INCOMPLETE"), fit([examples(data, *row) for row in SLICES]), strict=True):
        print(f"{name} = np.array({weights.round(2).tolist()})")


if __name__ == "__main__":
    main()
