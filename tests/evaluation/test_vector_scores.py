from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.data.vectors import Vectors
from syntalign.evaluation import classification, induction, word_order
from syntalign.evaluation.induction import in_vocabulary_gold, rank_translations
from syntalign.evaluation.similarity import correlate_ratings
from tests.naive import measures as naive

ENGLISH = Vectors(["dog", "cat", "hotel"], np.array([[1, 0], [1, 0.2], [0, 1]]))
GERMAN = Vectors(["hund", "katze", "hotel"], np.array([[1, 0], [9, 9], [0, 1]]))


def test_induction_scores_known_words_with_another_spelling():
    entries = [("dog", "hund"), ("dog", "köter"), ("cat", "katze"), ("hotel", "hotel"), ("cow", "hund")]
    gold = in_vocabulary_gold(entries, ENGLISH, GERMAN)
    assert gold == {"dog": {"hund"}, "cat": {"katze"}}
    assert rank_translations(gold, ENGLISH, GERMAN) == (0.5, 1.0, 2, 0.75)


def test_equal_vectors_earn_nothing():
    flat = Vectors(GERMAN.words, np.ones((3, 2)))
    assert rank_translations({"dog": {"hund"}}, ENGLISH, flat).precision_at_1 == 0


def test_similarity_is_spearmans_correlation_on_known_pairs():
    ratings = [("dog", "Hund", 4.0), ("dog", "katze", 0.5), ("dog", "hotel", 1.0), ("cow", "hund", 2.0)]
    assert correlate_ratings(ratings, ENGLISH, GERMAN) == (pytest.approx(0.5), 3)


@pytest.mark.parametrize("csls", [False, True])
def test_ranks_match_the_slow_twin(csls, monkeypatch):
    monkeypatch.setattr(induction, "_SCORES_AT_ONCE", 200)
    random = np.random.default_rng(0)
    shared = random.normal(size=(40, 5)) + 0.5
    source = Vectors([f"s{k}" for k in range(30)], shared[:30] * random.uniform(1, 9, (30, 1)))
    target = Vectors([f"t{k}" for k in range(40)], shared + random.normal(size=shared.shape))
    gold = {f"s{k}": {f"t{k}", f"t{39 - k // 2}"} for k in range(25)}
    ranks = np.array(list(naive.ranks(gold, source, target, csls)))
    assert ranks.tolist() != list(naive.ranks(gold, source, target, not csls))
    expected = (np.mean(ranks == 1), np.mean(ranks <= 10), 25, np.mean(1 / ranks))
    assert rank_translations(gold, source, target, csls=csls) == pytest.approx(expected)


def test_words_paired_with_themselves_tie():
    vectors = Vectors(list("abcd"), np.random.default_rng(0).normal(size=(4, 50)))
    ratings = [("a", "a", 3), ("b", "b", 1), ("c", "c", 2), ("d", "d", 4)]
    assert np.isnan(correlate_ratings(ratings, vectors, vectors).spearman)


def test_a_document_is_weighted_by_count_and_idf():
    counts = classification.term_counts(Text.from_tokens([["a", "b", "a", "c"], ["c", "b"], ["c"], []]))
    idf = classification.inverse_document_frequencies(counts)
    np.testing.assert_allclose(idf, np.log([4, 2, 4 / 3]))
    weights = classification.term_weights(counts, np.array([3.0, 1, 0])).toarray()
    np.testing.assert_allclose(weights, [[6 / 4, 1 / 4, 0], [0, 1, 0], [0, 0, 0], [0, 0, 0]])


def test_the_perceptron_gives_the_mean_of_all_its_weights():
    random = np.random.default_rng(5)
    documents, labels = random.normal(size=(20, 4)), random.integers(0, 3, 20)
    shuffling = np.random.default_rng(7)
    order = np.concatenate([shuffling.permutation(20) for _ in range(10)])
    found = classification.train_perceptron(documents, labels, seed=7)
    np.testing.assert_allclose(found, naive.perceptron(documents, labels, order), atol=1e-9)


@given(data=st.data(), window=st.integers(1, 4))
def test_word_order_matches_the_slow_twin(data, window):
    lengths = data.draw(st.lists(st.tuples(st.integers(0, 8), st.integers(0, 8)), max_size=4))
    source, target = [["a"] * n for n, _ in lengths], [["b"] * m for _, m in lengths]
    links = [
        data.draw(st.sets(st.tuples(st.integers(0, n - 1), st.integers(0, m - 1)))) if n * m else [] for n, m in lengths
    ]
    with mock.patch.object(word_order, "_TOKENS_AT_ONCE", 9):
        found = word_order.count_neighbours(Bitext.from_tokens(source, target), Alignments.from_lists(links), window)
    assert found == naive.neighbours(source, target, links, window)
