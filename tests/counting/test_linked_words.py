from collections import Counter
from functools import partial

import numpy as np
import pytest

from syntalign.counting import linked_words
from syntalign.counting.linked_words import count_links
from syntalign.counting.phrase_pairs import aligned_chunks
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext


def by_words(bitext, linked, column):
    words = zip(linked.sources, linked.targets, column, strict=True)
    return {(bitext.source.vocabulary[a], bitext.target.vocabulary[b]): value for a, b, value in words}


def weights_without_strays(pairs):
    bitext = Bitext.from_tokens([[source] for source, _ in pairs], [[target] for _, target in pairs])
    linked = count_links(bitext, Alignments.from_lists([[(0, 0)]] * len(pairs))).without_strays()
    return by_words(bitext, linked, linked.weights)


def test_a_link_within_a_group_weighs_less():
    bitext = Bitext.from_tokens([["rainy", "season"]] * 3 + [["season"]], [["Regenzeit"]] * 3 + [["Jahreszeit"]])
    linked = count_links(bitext, Alignments.from_lists([[(0, 0), (1, 0)]] * 3 + [[(0, 0)]]))
    assert linked.weights.tolist() == [0.75, 0.75, 1]


def test_stray_links_to_a_frequent_word_weigh_less():
    weights = weights_without_strays([("not", "nicht")] * 1000 + [("unable", "nicht")] * 3 + [("unable", "un")] * 2)
    assert weights["unable", "nicht"] < weights["unable", "un"] == pytest.approx(2 * 0.4 / 0.41)


def test_a_row_goes_only_if_it_is_rare_for_both_its_words():
    pairs = [("the", "die")] * 200 + [("and", "und")] * 200 + [("the", "und"), ("the", "dem")]
    assert set(weights_without_strays(pairs)) == {("the", "die"), ("and", "und"), ("the", "dem")}


def test_a_word_with_scattered_links_keeps_its_best():
    scattered = [("um", f"w{number}") for number in range(101)]
    assert ("um", "w0") in weights_without_strays(scattered + [("other", target) for _, target in scattered] * 101)


@pytest.mark.parametrize("sentences", [[], [[]], [["a"]]])
def test_no_links_give_no_rows(sentences):
    linked = count_links(Bitext.from_tokens(sentences, sentences), Alignments.from_lists([[]] * len(sentences)))
    assert not len(linked.without_strays().counts)


def test_counts_and_examples_are_those_of_a_plain_loop_across_chunks(monkeypatch):
    monkeypatch.setattr(linked_words, "aligned_chunks", partial(aligned_chunks, tokens=7))
    random = np.random.default_rng(0)
    sides = [random.choice(list("abcdefghi"), (30, length)).tolist() for length in (3, 5)]
    links = Alignments.from_lists([random.integers(0, (3, 5), (random.integers(6), 2)).tolist() for _ in range(30)])
    found = [((sides[0][k][i], sides[1][k][j]), k) for k, row in enumerate(links) for i, j in row]
    bitext = Bitext.from_tokens(*sides)
    linked = count_links(bitext, links)
    assert by_words(bitext, linked, linked.counts) == Counter(words for words, _ in found)
    assert by_words(bitext, linked, linked.examples) == dict(reversed(found))
