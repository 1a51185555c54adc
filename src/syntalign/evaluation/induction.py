"""Dictionary induction: how often a word's nearest foreign words hold a listed translation."""

from collections.abc import Container, Iterable, Mapping, Set
from typing import NamedTuple

import numpy as np

from syntalign.data.vectors import Vectors, unit_length
from syntalign.runtime.progress import progress

CSLS_NEIGHBOURS = 10

_SCORES_AT_ONCE = 1 << 23


class InductionScore(NamedTuple):
    precision_at_1: float
    precision_at_10: float
    words: int
    mrr: float


def answerable(
    entries: Iterable[tuple[str, str]],
    source_words: Container[str],
    target_words: Container[str],
    *,
    keep_identical: bool = False,
) -> dict[str, set[str]]:
    """Each known source word's known translations. A word that is its own translation tests nothing."""
    gold: dict[str, set[str]] = {}
    for word, translation in entries:
        if (keep_identical or word != translation) and word in source_words and translation in target_words:
            gold.setdefault(word, set()).add(translation)
    return gold


def score_induction(
    gold: Mapping[str, Set[str]], source: Vectors, target: Vectors, *, csls: bool = False
) -> InductionScore:
    """Rank all target words for each word of `gold`, which `answerable` made. Ties count against the word.

    CSLS (Conneau et al. 2018) is 2 cos(x, y) - r(x) - r(y), where r is a word's mean cosine with its nearest foreign
    words. It marks down the hubs that are near everything. r(x) changes no ranking, and is left out.
    """
    if not gold:
        return InductionScore(float("nan"), float("nan"), 0, float("nan"))
    words, candidates = list(gold), unit_length(target.matrix)
    penalties = _hubness(candidates, unit_length(source.matrix)) / 2 if csls else 0
    found = []
    at_once = max(1, _SCORES_AT_ONCE // len(candidates))
    for start in range(0, len(words), at_once):
        queries = words[start : start + at_once]
        cosines = unit_length(np.array([source[word] for word in queries])) @ candidates.T
        for word, scores in zip(queries, cosines - penalties, strict=True):
            right = list({target.row(translation) for translation in gold[word]})
            best = scores[right].max()
            found.append(1 + np.count_nonzero(scores >= best) - np.count_nonzero(scores[right] == best))
    ranks = np.array(found)
    return InductionScore(
        float(np.mean(ranks == 1)), float(np.mean(ranks <= 10)), len(ranks), float(np.mean(1 / ranks))
    )


def _hubness(words: np.ndarray, foreign: np.ndarray) -> np.ndarray:
    """Each word's mean cosine with its nearest foreign words. Both matrices have rows of length 1."""
    nearest = min(CSLS_NEIGHBOURS, len(foreign))
    at_once = max(1, _SCORES_AT_ONCE // len(foreign))
    means = np.empty(len(words), np.float32)
    with progress("Finding hubs", len(words)) as advance:
        for start in range(0, len(words), at_once):
            cosines = words[start : start + at_once] @ foreign.T
            cosines.partition(-nearest)
            means[start : start + at_once] = cosines[:, -nearest:].mean(axis=1)
            advance(len(cosines))
    return means
