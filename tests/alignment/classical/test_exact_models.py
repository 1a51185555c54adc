"""Models 1 and 2, the diagonal model and the HMM against the sum over every alignment."""

from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from pytest import approx

from syntalign.alignment.classical import diagonal, hmm
from syntalign.alignment.classical.diagonal import Diagonal, PositionGroups
from syntalign.alignment.classical.hmm import Hmm
from syntalign.alignment.classical.ibm1 import Ibm1
from syntalign.alignment.classical.ibm2 import Ibm2, Positions
from syntalign.alignment.classical.training import uniform_lexicon
from syntalign.alignment.shared.corpus import Corpus, corpus_sides
from syntalign.alignment.shared.em import e_step_by_pair, e_step_by_word
from syntalign.alignment.shared.lexicon import LexicalTable, variational
from syntalign.data.bitext import Bitext
from tests.alignment.classical.toy import cipher, matrix, pairs_of, tiny, whole_grid
from tests.naive import classical as naive

EXACT = ["ibm1", "diagonal", "ibm2", "hmm"]


@cache
def enumerated(model):
    """For each tiny pair: its words, and the probability of each alignment."""
    stage, lexicon, corpus = tiny(model)
    t = naive.dense(lexicon)
    pairs = pairs_of(whole_grid(lexicon, corpus))
    return [(e, f, {a: naive.probability(stage, t, e, f, a) for a in naive.alignments(e, f)}) for e, f in pairs]


def posteriors(e, f, scores):
    sums = np.zeros((len(f), len(e) + 1))
    for a, score in scores.items():
        sums[range(len(f)), a] += score
    return sums / sum(scores.values())


def word_counts(model):
    counts = np.zeros_like(naive.dense(tiny(model)[1]))
    for e, f, scores in enumerated(model):
        np.add.at(counts, (np.array([*e, -1])[None, :], np.array(f)[:, None]), posteriors(e, f, scores))
    return counts


@pytest.mark.parametrize("model", EXACT)
def test_likelihoods_posteriors_and_best_links_match_enumeration(model):
    stage, lexicon, corpus = tiny(model)
    grid = whole_grid(lexicon, corpus)
    links, inference = stage.decode(grid)
    for pair, (e, f, scores) in enumerate(enumerated(model)):
        assert inference.log_likelihoods[pair] == approx(np.log(sum(scores.values())), abs=1e-5)
        assert matrix(grid, inference.posteriors, pair) == approx(posteriors(e, f, scores), abs=1e-5)
        best = tuple(links[grid.generated.starts[pair] :][: len(f)])
        assert scores[best] / max(scores.values()) == approx(1, abs=1e-5)


@pytest.mark.parametrize("model", EXACT)
def test_an_iteration_normalises_the_enumerated_counts(model):
    stage, lexicon, corpus = tiny(model)
    step = replace(stage, **({"prior": None} if model == "diagonal" else {"added_count": 0.5})).iterate(lexicon, corpus)
    counts = word_counts(model)[:, :-1] + (0 if model == "diagonal" else 0.5)
    counts[-2] = 1  # The unknown word's row is uniform.
    assert naive.dense(step.lexicon)[:, :-1] == approx(counts / counts.sum(axis=1, keepdims=True), abs=1e-4)
    assert step.log_likelihood == approx(sum(np.log(sum(scores.values())) for *_, scores in enumerated(model)))


def test_variational_weights_follow_the_digamma_formula():
    from scipy.special import digamma

    stage, lexicon, corpus = tiny("diagonal")
    counts = np.delete(word_counts("diagonal")[:, :-1], -2, axis=0) + 0.3
    weights = naive.dense(variational(e_step_by_word(lexicon, corpus, stage.tension, stage.null)[0], 0.3, 1))
    expected = np.exp(digamma(counts) - digamma(counts.sum(axis=1, keepdims=True)))
    assert np.delete(weights[:, :-1], -2, axis=0) == approx(expected, rel=1e-4)


def test_jump_counts_match_enumeration():
    stage, lexicon, corpus = tiny("hmm")
    expected = np.zeros(len(stage.jumps.weights))
    for e, _, scores in enumerated("hmm"):
        total = sum(scores.values())
        for a, score in scores.items():
            for previous, i in naive.jumps(e, a):
                expected[hmm.STAY + i - previous] += score / total
    assert e_step_by_pair(stage.e_step, [len(expected)], lexicon, corpus).tables[0] == approx(expected, abs=1e-4)


def test_position_counts_match_enumeration():
    stage, lexicon, corpus = tiny("ibm2")
    positions = stage.iterate(lexicon, corpus).stage.positions
    for shape in [(2, 3), (3, 4)]:
        expected = sum(posteriors(e, f, scores) for e, f, scores in enumerated("ibm2") if (len(e), len(f)) == shape)
        assert naive.position_counts(positions, *shape) == approx(expected, abs=1e-4)


def test_the_tension_matches_the_posteriors_distance_from_the_diagonal():
    stage, lexicon, corpus = tiny("diagonal")
    tension = stage.iterate(lexicon, corpus).stage.tension
    found, links, priors = 0, 0, []
    for e, f, scores in enumerated("diagonal"):
        for j, row in enumerate(posteriors(e, f, scores)):
            distances = np.abs(np.arange(1, len(e) + 1) / len(e) - (j + 1) / len(f))
            found, links = found + row[:-1] @ distances, links + row[:-1].sum()
            priors.append(naive.slanted(tension, 0, len(e), len(f), j)[:-1] @ distances)
    assert diagonal.LOOSEST + 0.1 < tension < diagonal.TIGHTEST
    assert PositionGroups.of(corpus).mean_distance(tension) == approx(np.mean(priors))
    assert np.mean(priors) == approx(found / links, abs=1e-4)


# Smoothing, variational Bayes and the HMM's usual estimate of jumps all step outside plain EM, and are left out.
@pytest.mark.parametrize("model", EXACT)
def test_plain_em_never_lowers_the_likelihood(model):
    corpus = Corpus(*corpus_sides(Bitext.from_tokens(*cipher(150, longest=5)), str))
    lexicon, likelihoods = uniform_lexicon(corpus, listed=True), []
    stage = first = {
        "ibm1": Ibm1(added_count=0),
        "diagonal": Diagonal(prior=None),
        "ibm2": Ibm2(Positions.start(corpus, tension=1.0, prior_count=1e-6), added_count=0),
        "hmm": replace(Hmm.start(None, lexicon, corpus), added_count=0),
    }[model]
    for _ in range(12):
        stage, lexicon, likelihood = (first if model == "hmm" else stage).iterate(lexicon, corpus)
        likelihoods.append(likelihood)
    assert all(later >= earlier - 1e-3 for earlier, later in pairwise(likelihoods))
    assert likelihoods[-1] > likelihoods[0] / 2


def test_rows_sum_to_one_when_a_word_repeats():
    corpus = Corpus(*corpus_sides(Bitext.from_tokens([["a", "."], ["b", "b", "."]], [["X", "."], ["Z", "."]]), str))
    lexicon = Ibm1().iterate(uniform_lexicon(corpus, listed=False), corpus).lexicon
    assert naive.dense(lexicon)[:, :-1].sum(axis=1) == approx(np.ones(5))


def test_counts_stay_exact_past_two_to_the_24():
    pairs, length = 17_000, 1023
    source, target = corpus_sides(Bitext.from_tokens([["a"]], [["x"]]), str)
    starts = np.arange(pairs + 1)
    source = replace(source, sentences=source.sentences._make((np.zeros(pairs, np.uint32), starts)))
    target = replace(target, sentences=target.sentences._make((np.zeros(pairs * length, np.uint32), starts * length)))
    corpus = Corpus(source, target)
    lexicon = LexicalTable(np.array([0, 1, 1]), np.zeros(1, np.uint32), np.ones(1, np.float32), np.ones(3, np.float32))
    by_word = e_step_by_word(lexicon, corpus, 0.0, 0.0)[0]
    by_pair = e_step_by_pair(lambda grid: (Diagonal(0.0, 0.0).infer(grid), []), [], lexicon, corpus).words
    assert by_word.counts.tolist() == by_pair.counts.tolist() == [pairs * length]
    assert pairs * length > 2**24
