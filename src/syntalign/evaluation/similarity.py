"""Word similarity: how well cosines rank word pairs as people did."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from syntalign.data.vectors import Vectors, unit_length

# Rounding error must not order pairs whose cosines are equal, such as those of a word with itself.
_DECIMALS = 12


class SimilarityScore(NamedTuple):
    spearman: float  # NaN if the ratings or the cosines do not vary
    pairs: int  # those with a vector for both words


def score_similarity(ratings: Iterable[tuple[str, str, float]], first: Vectors, second: Vectors) -> SimilarityScore:
    """Spearman's correlation of cosines with ratings. For one language, pass the same vectors twice."""
    from scipy.stats import spearmanr

    known = [(first[one], second[other], rating) for one, other, rating in ratings if one in first and other in second]
    if not known:
        return SimilarityScore(float("nan"), 0)
    ones, others, rated = (np.array(column, np.float64) for column in zip(*known, strict=True))
    cosines = (unit_length(ones) * unit_length(others)).sum(axis=1).round(_DECIMALS)
    if not (np.ptp(cosines) and np.ptp(rated)):
        return SimilarityScore(float("nan"), len(known))
    return SimilarityScore(float(spearmanr(cosines, rated).statistic), len(known))
