"""The hill-climber and Models 3 to 5 against full rescoring."""

import math
from dataclasses import replace
from functools import cache
from itertools import pairwise, product

import numpy as np
import pytest
from pytest import approx

from syntalign.alignment.classical import climbing, fertility
from syntalign.alignment.classical.hmm import Hmm
from syntalign.alignment.shared.corpus import Corpus, corpus_sides
from tests.alignment.classical.toy import matrix, noise, pairs_of, tiny, whole_grid
from tests.naive import classical as naive

FERTILE = ["ibm3", "ibm4", "ibm5"]
# Small enough that no word has more neighbours than are kept.
SMALL = [(2, 3), (3, 4), (1, 1), (1, 5), (4, 2), (5, 7), (6, 6), (8, 4), (3, 9)] * 3


@cache
def scrambled(model):
    """A stage with uneven random tables and no cutoff, so that every factor shows."""
    generator = np.random.default_rng(1)

    def distributions(like):
        return climbing.distributions(generator.exponential(size=like.shape), np.ones(climbing.SPAN), 0.1)

    stage = tiny(model)[0]
    table = generator.dirichlet(np.ones(fertility.MOST + 1), len(stage.fertility.table)).astype(np.float32)
    stage = replace(stage, cutoff=0.0, fertility=replace(stage.fertility, table=table, spurious=0.2))
    if model == "ibm4":
        return replace(stage, offsets=distributions(stage.offsets))
    if model == "ibm5":
        model4 = replace(stage.model4, offsets=distributions(stage.model4.offsets), fertility=stage.fertility)
        return replace(stage, model4=model4, weights=distributions(stage.weights))
    return stage


def search(stage, lexicon, shapes):
    """The grid, the search's result, and for each pair its words and the ratio of each alignment found."""
    grid = whole_grid(lexicon, Corpus(*corpus_sides(noise(shapes, seed=2), str)))
    found, results = stage.search(grid), []
    for pair, (e, f) in enumerate(pairs_of(grid)):
        ratios = {}
        for at in range(found.starts[pair], found.starts[pair + 1]):
            a = found.peaks[grid.generated.starts[pair] :][: len(f)].tolist()
            a[found.partners[at]] = a[found.words[at]]
            a[found.words[at]] = int(found.links[at])
            assert tuple(a) not in ratios
            ratios[tuple(a)] = found.ratios[at]
        results.append((e, f, ratios))
    return grid, found, results


@pytest.mark.parametrize("model", FERTILE)
def test_move_and_swap_ratios_match_full_rescoring(model):
    stage, lexicon = scrambled(model), tiny(model)[1]
    t = naive.dense(lexicon)
    _, found, results = search(stage, lexicon, [*SMALL, (1, 30), (30, 33)])
    for pair, (e, f, ratios) in enumerate(results):
        peak = naive.probability(stage, t, e, f, next(iter(ratios)))
        assert found.log_peaks[pair] == approx(math.log(peak), abs=1e-4)
        for a in list(ratios)[:80]:
            assert ratios[a] == approx(naive.probability(stage, t, e, f, a) / peak, rel=1e-4)


@pytest.mark.parametrize("model", FERTILE)
def test_the_climb_ends_at_a_peak_and_lists_all_its_neighbours(model):
    stage, lexicon = scrambled(model), tiny(model)[1]
    climber, t = stage.model4 if model == "ibm5" else stage, naive.dense(lexicon)
    grid, found, results = search(stage, lexicon, SMALL)
    assert (found.peaks != stage.seed.best_links(grid)).any()
    for e, f, ratios in results:
        peak = next(iter(ratios))
        scores = {a: naive.probability(climber, t, e, f, a) for a in naive.neighbours(e, peak) | {peak}}
        assert set(ratios) == {a for a, score in scores.items() if score > 0}
        assert max(scores.values()) <= scores[peak] * (1 + 1e-4)


def test_a_seed_with_too_many_null_links_is_repaired():
    stage, lexicon, corpus = tiny("ibm3")
    stage = replace(stage, seed=Hmm(stage.seed.jumps._replace(null=0.99)))
    grid = whole_grid(lexicon, corpus)
    assert (stage.seed.best_links(grid) == np.repeat(grid.given.lengths, grid.generated.lengths)).all()
    assert np.isfinite(stage.infer(grid).log_likelihoods).all()


@pytest.mark.parametrize("model", FERTILE)
def test_posteriors_and_counts_sum_over_the_neighbourhood(model):
    stage, lexicon = scrambled(model), tiny(model)[1]
    grid, found, results = search(stage, lexicon, SMALL)
    links, inference = stage.decode(grid)
    fertilities, placements = np.zeros(stage.fertility.table.shape), np.zeros(stage.placement_size())
    by_shape = {}
    for pair, (e, f, ratios) in enumerate(results):
        total, expected = sum(ratios.values()), np.zeros((len(f), len(e) + 1))
        for a, ratio in ratios.items():
            expected[range(len(f)), a] += ratio / total
            for word, cept in zip(e, naive.cepts(e, a), strict=True):
                fertilities[word, min(len(cept), fertility.MOST)] += ratio / total
            if model != "ibm3":
                events = (naive.offset_events if model == "ibm4" else naive.vacancy_events)(stage, e, f, a)
                for context, word_class, offset, *_ in events:
                    table = placements.reshape(-1, climbing.CLASSES, climbing.SPAN)
                    table[context, word_class, naive.column(offset)] += ratio / total
        by_shape[len(e), len(f)] = by_shape.get((len(e), len(f)), 0) + expected
        assert matrix(grid, inference.posteriors, pair) == approx(expected, abs=1e-5)
        assert inference.log_likelihoods[pair] == approx(found.log_peaks[pair] + math.log(total))
        assert ratios[tuple(links[grid.generated.starts[pair] :][: len(f)])] == max(ratios.values())
    assert np.bincount(*stage.fertility.count(grid, found), fertilities.size) == approx(fertilities.ravel(), abs=1e-6)
    counted = np.bincount(*stage.count_placements(grid, found, inference.posteriors), placements.size)
    if model == "ibm3":
        assert naive.position_counts(stage.positions.updated(counted), 3, 4) == approx(by_shape[3, 4], abs=1e-4)
    else:
        np.testing.assert_allclose(counted, placements, atol=1e-6)


def share_on_real_sentences(model, e, length):
    """The probability of all sentences of this length and their alignments, over that of choosing the length."""
    stage, lexicon, corpus = tiny(model)
    t, words = naive.dense(lexicon), range(len(corpus.generated.vocabulary))
    sentences = sum(
        naive.probability(stage, t, e, f, a) for f in product(words, repeat=length) for a in naive.alignments(e, f)
    )
    chosen = 0
    for phis in product(range(length + 1), repeat=len(e)):
        if sum(phis) <= length:
            real = math.prod(naive.word_fertility(stage, word, phi) for word, phi in zip(e, phis, strict=True))
            chosen += real * naive.null_fertility(stage, sum(phis), length - sum(phis))
    return sentences / chosen


@pytest.mark.parametrize(("e", "length"), [([0], 3), ([1, 2], 4), ([3, 0, 1], 3)])
def test_model_5_alone_is_not_deficient(e, length):
    assert share_on_real_sentences("ibm5", e, length) == approx(1, abs=1e-5)
    assert share_on_real_sentences("ibm4", e, length) < 0.9
    assert share_on_real_sentences("ibm3", e, length) < 0.9


def test_tables_are_distributions():
    stage = tiny("ibm5")[0]
    for table in (stage.fertility.table, stage.model4.offsets, stage.weights):
        np.testing.assert_allclose(table.sum(axis=-1), 1, atol=1e-5)
    assert not stage.model4.offsets[climbing.SAME_CEPT, :, : climbing.REACH + 2].any()


def test_the_cutoff_drops_only_weak_neighbours():
    stage, lexicon, _ = tiny("ibm4")
    exact, cut = (search(replace(stage, cutoff=cutoff), lexicon, SMALL)[1] for cutoff in (0.0, stage.cutoff))
    assert len(cut.ratios) < len(exact.ratios)
    totals = [[found.ratios[start:stop].sum() for start, stop in pairwise(found.starts)] for found in (exact, cut)]
    assert totals[1] == approx(totals[0], rel=0.02)
