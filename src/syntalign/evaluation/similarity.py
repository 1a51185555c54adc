"""Word similarity: how well cosines rank word pairs as people did."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from syntalign.data.vectors import Vectors, unit_length
from syntalign.evaluation.vector_lookup import VectorsByLanguage
from syntalign.formats.ratings import Rating

# Rounding error must not order pairs whose cosines are equal, such as those of a word with itself.
_DECIMALS = 12


@dataclass(frozen=True)
class SimilarityScores:
    """`spearman` is 100 times the correlation over the `covered` pairs, and `coverage` is their percentage of all.

    `sides` says whose vectors the first and the second words got: each is "source" or "target".
    """

    spearman: float
    coverage: float
    covered: int
    pairs: int
    sides: tuple[str, str]


class Correlation(NamedTuple):
    spearman: float  # NaN if the ratings or the cosines do not vary
    pairs: int  # those with a vector for both words


def correlate_ratings(ratings: Iterable[Rating], first: Vectors, second: Vectors) -> Correlation:
    """Spearman's correlation of cosines with ratings. For one language, pass the same vectors twice."""
    from scipy.stats import spearmanr

    known = [(first[one], second[other], rating) for one, other, rating in ratings if one in first and other in second]
    if not known:
        return Correlation(float("nan"), 0)
    ones, others, rated = (np.array(column, np.float64) for column in zip(*known, strict=True))
    cosines = (unit_length(ones) * unit_length(others)).sum(axis=1).round(_DECIMALS)
    if not (np.ptp(cosines) and np.ptp(rated)):
        return Correlation(float("nan"), len(known))
    return Correlation(float(spearmanr(cosines, rated).statistic), len(known))


def similarity_scores(ratings: list[Rating], sides: VectorsByLanguage) -> SimilarityScores:
    """With too few pairs, the correlation is NaN."""
    first, second = sides.choose([rating[0] for rating in ratings], [rating[1] for rating in ratings])
    forms = [(first.form(one), second.form(other), rating) for one, other, rating in ratings]
    known = [(one, other, rating) for one, other, rating in forms if one and other]
    spearman, covered = correlate_ratings(known, first.vectors, second.vectors)
    coverage = 100 * covered / max(len(ratings), 1)
    return SimilarityScores(100 * spearman, coverage, covered, len(ratings), (first.name, second.name))
