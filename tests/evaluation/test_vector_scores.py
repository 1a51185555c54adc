import numpy as np
import pytest

from syntalign.data.vectors import Vectors
from syntalign.evaluation.induction import answerable, score_induction
from syntalign.evaluation.similarity import score_similarity

ENGLISH = Vectors(["dog", "cat", "hotel"], np.array([[1, 0], [1, 0.2], [0, 1]]))
GERMAN = Vectors(["hund", "katze", "hotel"], np.array([[1, 0], [9, 9], [0, 1]]))


def test_induction_scores_known_words_with_another_spelling():
    entries = [("dog", "hund"), ("dog", "köter"), ("cat", "katze"), ("hotel", "hotel"), ("cow", "hund")]
    gold = answerable(entries, ENGLISH, GERMAN)
    assert gold == {"dog": {"hund"}, "cat": {"katze"}}
    assert score_induction(gold, ENGLISH, GERMAN) == (0.5, 1.0, 2)


def test_equal_vectors_earn_nothing():
    flat = Vectors(GERMAN.words, np.ones((3, 2)))
    assert score_induction({"dog": {"hund"}}, ENGLISH, flat).precision_at_1 == 0


def test_similarity_is_spearmans_correlation_on_known_pairs():
    ratings = [("dog", "Hund", 4.0), ("dog", "katze", 0.5), ("dog", "hotel", 1.0), ("cow", "hund", 2.0)]
    assert score_similarity(ratings, ENGLISH, GERMAN) == (pytest.approx(0.5), 3)
