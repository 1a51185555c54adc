"""Scoring vectors against people's ratings of word pairs."""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass

from syntalign.api.evaluate.vector_sides import AnyVectors, Sides, check_not_vectors, load_sides
from syntalign.errors import InputError, UsageError
from syntalign.evaluation.similarity import score_similarity
from syntalign.formats.ratings import Rating, read_ratings
from syntalign.linking.given import check_one_standard_input
from syntalign.runtime.output import PathName
from syntalign.text.lines import display_name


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


def evaluate_similarity(
    ratings: PathName | Iterable[Rating],
    vectors: AnyVectors,
    target_vectors: AnyVectors | None = None,
    *,
    keys: PathName | None = None,
    max_words: int | None = None,
    encoding: str = "utf-8",
) -> SimilarityScores:
    """Spearman's correlation between the cosines of word pairs and their ratings, within a language or across two.

    Args:
        ratings: A file of word pairs with ratings, or (word, word, rating) triples.
        vectors: One language's vectors, as a file or `Vectors`. Or both languages', as a folder or
            `BilingualVectors`; each column of words then gets the side that knows more of them.
        target_vectors: The vectors of the second words, if those are of another language.
        keys: A file with a rating for each pair, where `ratings` has only the words.
        max_words: Use only each language's first vectors.
        encoding: The encoding of the ratings.
    """
    check_not_vectors(ratings, "ratings")
    check_one_standard_input(ratings, keys, vectors, target_vectors)
    name = None
    if isinstance(ratings, str | os.PathLike):
        name, ratings = display_name(ratings), read_ratings(ratings, keys, encoding)
    elif keys is not None:
        raise UsageError("keys go with a file of word pairs")
    rated = [(first, second, float(rating)) for first, second, rating in ratings]
    if not all(math.isfinite(rating) for _, _, rating in rated):
        raise InputError("each rating must be a finite number")
    scores = similarity_scores(rated, load_sides(vectors, target_vectors, max_words))
    if scores.covered < 2:
        remedy = "check the languages, and give two languages' vectors in the order of the columns"
        raise InputError(f"only {scores.covered} of {scores.pairs:,} pairs have vectors for both words; {remedy}", name)
    if math.isnan(scores.spearman):
        raise InputError(
            "the covered pairs' ratings, or their cosines, are all equal, so there is no correlation", name
        )
    return scores


def similarity_scores(ratings: list[Rating], sides: Sides) -> SimilarityScores:
    """With too few pairs, the correlation is NaN."""
    first, second = sides.choose([rating[0] for rating in ratings], [rating[1] for rating in ratings])
    forms = [(first.form(one), second.form(other), rating) for one, other, rating in ratings]
    known = [(one, other, rating) for one, other, rating in forms if one and other]
    spearman, covered = score_similarity(known, first.vectors, second.vectors)
    coverage = 100 * covered / max(len(ratings), 1)
    return SimilarityScores(100 * spearman, coverage, covered, len(ratings), (first.name, second.name))
