"""Dictionary induction: how often a word's nearest foreign words hold a listed translation."""

from collections.abc import Container, Iterable, Mapping, Set
from typing import NamedTuple

import numpy as np

from syntalign.data.vectors import Vectors, unit_length

_QUERIES_AT_ONCE = 256


class InductionScore(NamedTuple):
    precision_at_1: float
    precision_at_10: float
    words: int


def answerable(
    entries: Iterable[tuple[str, str]], source_words: Container[str], target_words: Container[str]
) -> dict[str, set[str]]:
    """Each known source word's known translations. A word that is its own translation tests nothing."""
    gold: dict[str, set[str]] = {}
    for word, translation in entries:
        if word != translation and word in source_words and translation in target_words:
            gold.setdefault(word, set()).add(translation)
    return gold


def score_induction(gold: Mapping[str, Set[str]], source: Vectors, target: Vectors) -> InductionScore:
    """Rank all target words by cosine for each word of `gold`, which `answerable` made. Ties count against it."""
    words, candidates = list(gold), unit_length(target.matrix)
    ranks = []
    for start in range(0, len(words), _QUERIES_AT_ONCE):
        queries = words[start : start + _QUERIES_AT_ONCE]
        for word, scores in zip(queries, np.array([source[word] for word in queries]) @ candidates.T, strict=True):
            right = [target.row(translation) for translation in gold[word]]
            ranks.append(1 + np.count_nonzero(np.delete(scores, right) >= scores[right].max()))
    if not ranks:
        return InductionScore(float("nan"), float("nan"), 0)
    return InductionScore(float(np.mean(np.array(ranks) == 1)), float(np.mean(np.array(ranks) <= 10)), len(ranks))
