"""Word similarity: how well cosines rank word pairs as people did."""

from collections.abc import Iterable
from typing import NamedTuple

from syntalign.data.vectors import Vectors, unit_length


class SimilarityScore(NamedTuple):
    spearman: float
    pairs: int  # those with a vector for both words


def score_similarity(ratings: Iterable[tuple[str, str, float]], first: Vectors, second: Vectors) -> SimilarityScore:
    """Spearman's correlation of cosines with ratings. For one language, pass the same vectors twice."""
    from scipy.stats import spearmanr

    known = [(one, other, rating) for one, other, rating in ratings if one in first and other in second]
    if len(known) < 2:
        return SimilarityScore(float("nan"), len(known))
    cosines = [unit_length(first[one]) @ unit_length(second[other]) for one, other, _ in known]
    return SimilarityScore(float(spearmanr(cosines, [rating for _, _, rating in known]).statistic), len(known))
