from itertools import product

import numpy as np
import pytest

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.embedding import clc
from syntalign.embedding.contexts import TrainingText
from syntalign.embedding.settings import VectorSettings
from syntalign.evaluation.induction import rank_translations
from tests.naive import measures as naive
from tests.toy_corpus import toy_corpus


def languages_of(source, target, settings):
    bitext = Bitext.from_tokens(source, target)
    return [TrainingText(text, settings) for text in (bitext.source, bitext.target)]


@pytest.mark.parametrize(("linked", "window"), list(product([True, False], [1, 3, 50])))
def test_counts_match_the_slow_twin(linked, window, monkeypatch):
    monkeypatch.setattr(clc, "_PAIRS_AT_ONCE", 200)
    source, target, links = toy_corpus(pairs=25, words=40)
    source[3], links[3] = [], []
    links[4] = [*links[4][1:], (1, 0), (1, 2)]
    links = Alignments.from_lists(links) if linked else None
    languages = languages_of(source, target, VectorSettings(min_count=3))
    assert len(languages[0]) < len({word for sentence in source for word in sentence})
    for (a, b), matrix in clc.cooccurrences(languages, links, window).items():
        counts = naive.cooccurrences((source, target), links, window, a, b)
        expected = [[counts[w, c] for c in languages[b].vocabulary.words] for w in languages[a].vocabulary.words]
        np.testing.assert_allclose(matrix.toarray(), expected)


def test_a_cell_holds_the_pmi_and_a_capped_weight():
    from scipy.sparse import csr_array

    cells = clc._cells({(1, 0): csr_array(np.array([[60.0, 0], [15, 25]]))}, (0, 2), 4)
    assert cells[["word", "context"]].tolist() == [(2, 4), (3, 4), (3, 5)]
    np.testing.assert_allclose(np.exp(cells["pmi"]), [100 / 75, 15 * 100 / 40 / 75, 100 / 40], rtol=1e-6)
    np.testing.assert_allclose(cells["weight"], [1, 0.5**0.75, (25 / 30) ** 0.75], rtol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_a_step_follows_the_finite_difference_gradient(seed):
    random = np.random.default_rng(seed)
    vectors, biases, matrix_biases = random.normal(size=(3, 16)) / 2, random.normal(size=3), random.normal(size=4)
    cells = np.array([(0, 2, 1, 1.25, 0.5)], clc.CELL)

    def loss():
        return 0.5 * (vectors[0] @ vectors[2] + biases[0] + biases[2] + matrix_biases[1] - 1.25) ** 2 / 2

    factors = clc.Factors(np.float32(vectors), np.float32(biases), np.full(3, 2, np.float32), matrix_biases.copy())
    clc.descend(cells, factors, 0.3)
    of_vectors, of_biases, of_matrices = (naive.gradient(loss, each) for each in (vectors, biases, matrix_biases))
    histories = 2 + (of_vectors**2).sum(axis=1) + of_biases**2
    rates = 0.3 / np.sqrt(histories)
    np.testing.assert_allclose(factors.histories, histories, rtol=1e-4)
    np.testing.assert_allclose(factors.vectors, vectors - rates[:, None] * of_vectors, atol=1e-5)
    np.testing.assert_allclose(factors.biases, biases - rates * of_biases, atol=1e-5)
    np.testing.assert_allclose(factors.matrix_biases, matrix_biases - clc.MATRIX_RATE * of_matrices, atol=1e-8)


@pytest.mark.parametrize("linked", [True, False])
def test_translations_meet_and_a_seed_repeats(linked):
    source, target, links = toy_corpus(pairs=600, words=40)
    settings = VectorSettings(dimensions=36, epochs=60, window=5)
    languages = languages_of(source, target, settings)
    given = Alignments.from_lists(links) if linked else None
    first, second = (clc.train_clc(languages, given, settings, seed=1, threads=1) for _ in range(2))
    gold = {source[pair][i]: {target[pair][j]} for pair in range(len(links)) for i, j in links[pair]}
    assert rank_translations(gold, *first).precision_at_1 > 0.9
    assert first[1].matrix.shape == (40, 36)
    assert np.array_equal(first[1].matrix, second[1].matrix)


def test_sentences_of_one_word_and_no_links_give_finite_vectors():
    settings = VectorSettings(dimensions=4, min_count=1)
    languages = languages_of([["a"], ["b"]], [["x"], []], settings)
    source, target = clc.train_clc(languages, Alignments.from_lists([[], []]), settings, seed=0, threads=2)
    assert (source.words, target.words) == (["a", "b"], ["x"])
