import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from nltk.translate import Alignment, alignment_error_rate

from syntalign.api.evaluate.links import compare_links, evaluate_links
from syntalign.data.alignments import Alignments, Gold
from tests.naive import links as naive

positions = st.integers(0, 3) | st.just(2**31 - 2)
links = st.lists(st.tuples(positions, positions), max_size=8)


@given(st.lists(st.tuples(links, links, links), min_size=1, max_size=5))
def test_scores_agree_with_the_naive_twin(pairs):
    sure, possible, found = zip(*pairs, strict=True)
    assume(any(sure) and any(found))
    gold = Gold(Alignments.from_lists(sure), Alignments.from_lists(possible))
    scores = evaluate_links(gold, found, gold_base=0, links_base=0)
    assert (scores.precision, scores.recall, scores.aer) == pytest.approx(naive.scores(sure, possible, found))


def test_aer_agrees_with_nltk():
    sure, possible, found = [(0, 0), (1, 2), (3, 3)], [(0, 0), (1, 2), (3, 3), (2, 1)], [(0, 0), (2, 1), (2, 2)]
    gold = Gold(Alignments.from_lists([sure]), Alignments.from_lists([possible]))
    expected = alignment_error_rate(Alignment(sure), Alignment(found), Alignment(possible))
    assert evaluate_links(gold, [found]).aer == pytest.approx(100 * expected)


def test_the_interval_is_paired_and_as_wide_as_theory_says():
    # With one link a pair, the difference in AER is a mean of values that are -100, 0 or 100.
    generator = np.random.default_rng(0)
    first = generator.random(2000) < 0.5
    second = first ^ (generator.random(2000) < 0.05)
    systems = [[[(0, int(wrong))] for wrong in system] for system in (first, second)]
    comparison = compare_links([[(0, 0)]] * 2000, *systems)
    differences = 100 * (second.astype(int) - first)
    margin = 1.96 * differences.std() / np.sqrt(2000)
    assert comparison.difference == pytest.approx(differences.mean())
    assert comparison.interval == pytest.approx((differences.mean() - margin, differences.mean() + margin), abs=0.12)
    assert comparison == compare_links([[(0, 0)]] * 2000, *systems)


def test_a_system_does_not_differ_from_itself():
    found = [[(0, 0)], [(0, 1)]]
    comparison = compare_links([[(0, 0)]] * 2, found, found)
    assert (comparison.interval, comparison.p_value) == ((0, 0), 1)
