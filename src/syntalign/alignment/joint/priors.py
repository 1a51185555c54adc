"""Priors as pseudo-counts: as if the corpus that they were counted on were part of this one."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from syntalign.alignment.joint.jumps import BACK, CURRENT, FAR, NEAR, RARE, no_counts
from syntalign.alignment.joint.table import ONE_LINK
from syntalign.alignment.joint.words import Language
from syntalign.data.priors import Priors
from syntalign.data.vocabulary import fold

# Keeps sums of counts, in fixed point, within int64.
_LARGEST_COUNT = 1e12


class PseudoCounts(NamedTuple):
    keys: np.ndarray
    counts: np.ndarray
    jumps: np.ndarray  # The forward counts, then the reverse ones.


def with_prior_words(source: Counter[str], target: Counter[str], priors: Priors) -> list[Counter[str]]:
    """Each side's word counts, with the occurrences that the priors imply.

    Lexical counts are links, and fertility counts are tokens; where both know a word, the larger sum stands.
    """
    sides = []
    for side, (counts, fertility) in enumerate([(source, priors.source_fertility), (target, priors.target_fertility)]):
        linked = _summed((pair[side], count) for pair, count in priors.lexical.items())
        sides.append(counts + (linked | _summed((word, count) for (word, _), count in fertility.items())))
    return sides


def pseudo_counts(priors: Priors, source: Language, target: Language) -> PseudoCounts:
    keys, counts = [], []
    for (source_word, target_word), count in priors.lexical.items():
        if source_word is not None and target_word is not None and count > 0:
            keys.append(source.words.index[fold(source_word)] << 32 | target.words.index[fold(target_word)])
            counts.append(round(min(count, _LARGEST_COUNT) * ONE_LINK))
    jumps = np.stack([no_counts()] * 2).astype(np.float64)
    for direction, prior_jumps in enumerate([priors.forward_jumps, priors.reverse_jumps]):
        for jump, count in prior_jumps.items():
            jumps[direction, CURRENT, RARE, jump + BACK if 0 <= jump + BACK < NEAR else FAR] += count
    return PseudoCounts(np.array(keys, np.int64), np.array(counts, np.int64), jumps)


def _summed(counts: Iterable[tuple[str | None, float]]) -> Counter[str]:
    sums: Counter[str] = Counter()
    for word, count in counts:
        if word is not None:
            sums[fold(word)] += math.ceil(min(count, _LARGEST_COUNT))
    return sums
