"""Damaging a clean corpus in known ways, and measuring how well scores find the damage."""

import lzma
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from scipy.stats import rankdata

from syntalign.alignment.encoder.encoding import Encoder
from syntalign.data.bitext import Bitext
from syntalign.data.matrices import Matrices
from syntalign.runtime.chunks import Chunk

KINDS = ("shuffled", "truncated", "copied")
CLEAN = "clean"
SHORT = 30  # words

_similarities: dict[tuple[str, tuple[str, ...], tuple[str, ...]], np.ndarray] = {}


class Noisy(NamedTuple):
    source: list[list[str]]
    target: list[list[str]]
    kinds: np.ndarray  # For each pair: CLEAN or one of KINDS.

    def pieces(self, size: int) -> list["Noisy"]:
        """The same pairs, as corpora of about this size."""
        edges = np.linspace(0, len(self.kinds), max(len(self.kinds) // size, 1) + 1).astype(int)
        return [Noisy(*(column[start:stop] for column in self)) for start, stop in pairwise(edges)]


def read_slice(path: Path, start: int, pairs: int) -> list[list[str]]:
    with lzma.open(path) if path.suffix == ".xz" else path.open("rb") as stream:
        return [[token.decode() for token in line.split()] for line in islice(stream, start, start + pairs)]


def short_pairs(folder: Path, part: str, language: str, start: int, pairs: int) -> list[list[list[str]]]:
    """Both sides of up to so many short pairs of the "train", "dev" or "test" part. An encoder reads these quickly."""
    suffix = ".xz" if part == "train" else ""
    sides = (read_slice(folder / f"{part}.{code}{suffix}", start, 4 * pairs) for code in ("en", language))
    short = [pair for pair in zip(*sides, strict=True) if all(0 < len(side) <= SHORT for side in pair)]
    return [list(side) for side in zip(*short[:pairs], strict=True)]


@contextmanager
def encoding_each_pair_once() -> Iterator[None]:
    """Trials score the same pairs many times, with different models."""
    encode = Encoder.similarities

    def remembered(encoder: Encoder, bitext: Bitext, chunk: Chunk) -> Matrices:
        keys = [
            (encoder.name, tuple(bitext.source.sentence(n)), tuple(bitext.target.sentence(n))) for n in range(*chunk)
        ]
        if not all(key in _similarities for key in keys):
            found = encode(encoder, bitext, chunk)
            _similarities.update((key, found.matrix(pair)) for pair, key in enumerate(keys))
        found = Matrices.zeros(*(lengths[slice(*chunk)] for lengths in bitext.alignable_lengths()))
        for pair, key in enumerate(keys):
            found.matrix(pair)[:] = _similarities[key]
        return found

    with patch.object(Encoder, "similarities", remembered):
        yield


def damage(
    source: list[list[str]],
    target: list[list[str]],
    kinds: Sequence[str] = KINDS,
    *,
    share: float = 0.1,
    seed: int = 0,
    varied: bool = False,
) -> Noisy:
    """Damage a share of the pairs, in equal parts by each kind.

    A shuffled pair gets another one's target. A truncated pair keeps the first half of one side, or with `varied`
    loses a stretch as `_cut` says. A copied pair has one side twice.
    """
    chance = random.Random(seed)
    sides, labels = (list(source), list(target)), np.full(len(source), CLEAN, "U9")
    candidates = [pair for pair in range(len(source)) if min(len(source[pair]), len(target[pair])) > 1]
    chosen = chance.sample(candidates, round(share * len(source)))
    for number, kind in enumerate(kinds):
        pairs = chosen[number :: len(kinds)]
        labels[pairs] = kind
        for pair, other in zip(pairs, pairs[1:] + pairs[:1], strict=True):
            side = chance.randrange(2)
            sentence = sides[side][pair]
            if kind == "shuffled":
                sides[1][pair] = target[other]
            elif kind == "truncated":
                sides[side][pair] = _cut(sentence, chance) if varied else sentence[: len(sentence) // 2]
            else:
                sides[1 - side][pair] = sentence
    return Noisy(*sides, labels)


def _cut(sentence: list[str], chance: random.Random) -> list[str]:
    """Drop 30 to 70% of the tokens: the last ones, those before the last (so the full stop stays), or the first."""
    dropped = min(max(round(chance.uniform(0.3, 0.7) * len(sentence)), 1), len(sentence) - 1)
    ways = sentence[:-dropped], sentence[: -dropped - 1] + sentence[-1:], sentence[dropped:]
    return chance.choices(ways, (5, 3, 2))[0]


def roc_auc(clean: np.ndarray, noisy: np.ndarray) -> float:
    """The chance that a clean pair scores higher than a noisy one; a tie counts half."""
    ranks = rankdata(np.concatenate([clean, noisy]))
    return float((ranks[: len(clean)].mean() - (len(clean) + 1) / 2) / len(noisy))
