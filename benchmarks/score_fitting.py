"""Fit the weights in quality/scoring.py, on text that benchmarks/filtering.py does not report on.

The weights with an encoder were fitted with
--encoders sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 google-bert/bert-base-multilingual-cased
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from noise import CLEAN, Noisy, damage, encoding_each_pair_once, read_slice, short_pairs
from scipy.optimize import minimize
from scipy.special import log_softmax

import syntalign
from syntalign.alignment.contract import Model
from syntalign.data.bitext import Bitext
from syntalign.quality.scoring import PairFeatures, PairScorer, without_copies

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
# For encoders: folder, part, language, first pair and number of short pairs.
ENCODED_SLICES = [
    ("hansards-en-fr", "train", "fr", 200_000, 240),
    ("mixed-en-de", "train", "de", 180_000, 400),
    ("czenali-en-cs", "dev", "cs", 0, 240),
    ("kftt-en-ja", "dev", "ja", 0, 240),
]
TERMS = Path("terms", "wmt23-en-de", "glossary.tsv")
MEMORIES = (20, 80, 400)  # The sizes of the corpora into which those are cut.
MORE_PAIRS = 5_000
CLASSES = (CLEAN, "shuffled", "truncated")
PENALTY = 1e-6
PENALTY_WITH_ENCODER = 3e-5  # It has far fewer pairs to learn from.

# The features of some pairs, their kinds, and how much each counts.
Examples = tuple[PairFeatures, np.ndarray, np.ndarray]


def trained(source: list[list[str]], target: list[list[str]], encoder: str | None = None) -> Model:
    return syntalign.train(without_copies(Bitext.from_tokens(source, target)), encoder=encoder, threads=1)._model


def features_of(model: Model, source: list[list[str]], target: list[list[str]]) -> PairFeatures:
    scorer = PairScorer(model, Bitext.from_tokens(source, target))
    return joined([scorer.features(chunk) for chunk in scorer.chunks])


def examples(data: Path, folder: str, language: str, start: int, pairs: int) -> Examples:
    """A slice counts by the root of its size."""
    sides = (read_slice(data / folder / f"train.{code}.xz", start, pairs) for code in ("en", language))
    source, target, kinds = damage(*sides, share=0.15, seed=7, varied=True)
    return features_of(trained(source, target), source, target), kinds, np.full(len(kinds), len(kinds) ** -0.5)


def encoded_examples(data: Path, encoder: str) -> Iterator[Examples]:
    """Each slice as small memories, as part of a larger corpus, and under a model of other text."""

    def scored(model: Model, noisy: Noisy) -> Examples:
        features = features_of(model, noisy.source, noisy.target)
        assert features.trust is not None
        # Three times as many are damaged as without an encoder, and they count for as much in all.
        return features, noisy.kinds, features.trust * np.where(noisy.kinds == CLEAN, 1, 0.26)

    rows = (data / TERMS).read_text("utf-8").splitlines()[1:]
    terms = [pair for row in rows if min(map(len, pair := [cell.split() for cell in row.split("\t")[:2]])) > 1]
    random.Random(0).shuffle(terms)
    slices = [([list(side) for side in zip(*terms[:200], strict=True)], "mixed-en-de", "de")]
    slices += [(short_pairs(data / folder, *rest), folder, rest[1]) for folder, *rest in ENCODED_SLICES]
    for sides, folder, language in slices:
        noisy = damage(*sides, CLASSES[1:], share=0.3, seed=7, varied=True)
        more = [read_slice(data / folder / f"train.{code}.xz", 2_000, MORE_PAIRS) for code in ("en", language)]
        yield scored(trained(*more, encoder), noisy)
        yield scored(trained(noisy.source + more[0], noisy.target + more[1], encoder), noisy)
        for size in MEMORIES:
            for memory in noisy.pieces(size):
                yield scored(trained(memory.source, memory.target, encoder), memory)


def joined(parts: list[PairFeatures]) -> PairFeatures:
    return PairFeatures(*(None if column[0] is None else np.concatenate(column) for column in zip(*parts, strict=True)))


def fit(slices: list[Examples], penalty: float) -> list[np.ndarray]:
    """Multinomial logistic regression."""
    features = joined([features for features, _, _ in slices])
    truth = np.concatenate([kinds for _, kinds, _ in slices]) == np.array(CLASSES)[:, None]
    importance = np.concatenate([weights for _, _, weights in slices]) * truth.any(axis=0)
    importance /= importance.sum()
    tables, cut = (features.unrelated, features.incomplete), features.unrelated.shape[1]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax([np.zeros(len(importance)), tables[0] @ weights[:cut], tables[1] @ weights[cut:]], axis=0)
        errors = (np.exp(logs) - truth) * importance
        gradient = np.concatenate([errors[1] @ tables[0], errors[2] @ tables[1]])
        return penalty * weights @ weights - (logs * truth * importance).sum(), gradient + 2 * penalty * weights

    return np.split(minimize(loss, np.zeros(cut + tables[1].shape[1]), jac=True, method="BFGS").x, [cut])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--encoders", nargs="+", help="fit the weights with an encoder, on all of these together")
    arguments = parser.parse_args()
    if arguments.encoders:
        with encoding_each_pair_once():
            slices = [found for encoder in arguments.encoders for found in encoded_examples(arguments.data, encoder)]
        suffix, fitted = "_WITH_ENCODER", fit(slices, PENALTY_WITH_ENCODER)
    else:
        suffix, fitted = "", fit([examples(arguments.data, *row) for row in SLICES], PENALTY)
    for name, weights in zip(("UNRELATED", "INCOMPLETE"), fitted, strict=True):
        print(f"{name}{suffix} = np.array({weights.round(2).tolist()})")


if __name__ == "__main__":
    main()
