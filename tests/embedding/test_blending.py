import numpy as np
import pytest

from syntalign.data.vectors import Vectors, ngrams, unit_length
from syntalign.embedding.trained import LinkCounts, with_spelling, with_translations

WORDS = ["walk", "walked", "talked", "a", "banana", "talk"]


def vectors_of(words, seed=0):
    return Vectors(words, np.random.default_rng(seed).normal(size=(len(words), 40)))


def from_spelling(word, vectors):
    means = []
    for ngram in ngrams(word):
        holders = [unit_length(vectors[other]) for other in vectors for held in ngrams(other) if held == ngram]
        means += [np.mean(holders, axis=0)] if holders else []
    return np.mean(means, axis=0) if means else 0


def test_a_word_has_its_marked_runs_of_four_to_six_letters():
    assert ngrams("walk") == ["<wal", "walk", "alk>", "<walk", "walk>", "<walk>"]
    assert ngrams("a") == []


def test_spelling_agrees_with_a_plain_loop():
    vectors = vectors_of(WORDS)
    expected = [unit_length(vectors[word]) + from_spelling(word, vectors) for word in WORDS]
    np.testing.assert_allclose(with_spelling(vectors).matrix, expected, atol=1e-6)


def test_an_unseen_word_gets_a_vector_from_its_spelling():
    vectors = vectors_of(WORDS)
    np.testing.assert_allclose(vectors.estimate("Walks"), from_spelling("walks", vectors), atol=1e-6)
    assert vectors.nearest(vectors.estimate("bananas"))[0].word == "banana"
    assert np.array_equal(vectors.estimate("Talk"), vectors["talk"])
    with pytest.raises(KeyError, match="xyz"):
        vectors.estimate("xyz")


def test_translations_weigh_as_their_count_squared():
    english, german = vectors_of(["unlinked", "big"]), vectors_of(["riesig", "groß"], 1)
    source, target = with_translations([english, german], LinkCounts(np.int32([[1, 1], [1, 0]]), np.float32([3, 1])))
    (unlinked, big), (riesig, gross) = unit_length(english.matrix), unit_length(german.matrix)
    np.testing.assert_allclose(source.matrix, [unlinked, unit_length(big + 0.9 * gross + 0.1 * riesig)], atol=1e-6)
    np.testing.assert_allclose(target["riesig"], unit_length(riesig + big), atol=1e-6)


def test_counts_of_two_runs_add_up_under_the_new_numbers():
    old = LinkCounts(np.int32([[0, 0], [1, 0]]), np.float32([2, 5])).renumbered(
        [["a", "b"], ["x"]], [["b", "a"], ["y", "x"]]
    )
    total = old.plus(LinkCounts(np.int32([[0, 1], [0, 0]]), np.float32([1, 7])))
    assert (total.pairs.tolist(), total.counts.tolist()) == ([[0, 0], [0, 1], [1, 1]], [7, 6, 2])
