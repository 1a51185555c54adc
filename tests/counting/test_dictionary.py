from collections import Counter
from functools import partial

import numpy as np
import pytest

from syntalign.counting import lexicon as dictionary
from syntalign.counting.lexicon import build_lexicon
from syntalign.counting.stretches import stretches
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext


def near(score):
    return pytest.approx(score, abs=1e-6)


def lexicon_of(pairs, **options):
    bitext = Bitext.from_tokens([[source] for source, _ in pairs], [[target] for _, target in pairs])
    return build_lexicon(bitext, Alignments.from_lists([[(0, 0)]] * len(pairs)), **options)


def test_entries_come_by_word_with_the_best_first():
    lexicon = lexicon_of([("home", "Haus"), ("House", "Gebäude")] + [("house", "Haus")] * 3)
    assert list(lexicon) == [
        ("house", "haus", near(0.75 * 0.75 / 0.76), 3),
        ("house", "gebäude", near(0.25 * 0.25 / 0.26), 1),
        ("home", "haus", near(0.25 / 0.26), 1),
    ]
    assert lexicon.translations("HOUSE") == list(lexicon)[:2]
    assert lexicon.translations("cat") == []
    assert lexicon.inverted().translations("Haus") == [
        ("haus", "house", near(0.75 * 0.75 / 0.76), 3),
        ("haus", "home", near(0.25 * 0.25 / 0.26), 1),
    ]


def test_part_of_a_compound_ranks_below_a_whole_translation():
    bitext = Bitext.from_tokens([["rainy", "season"]] * 3 + [["season"]], [["Regenzeit"]] * 3 + [["Jahreszeit"]])
    lexicon = build_lexicon(bitext, Alignments.from_lists([[(0, 0), (1, 0)]] * 3 + [[(0, 0)]]))
    assert [(entry.target, entry.count) for entry in lexicon.translations("season")] == [
        ("jahreszeit", 1),
        ("regenzeit", 3),
    ]


def test_stray_links_to_a_frequent_word_rank_low():
    lexicon = lexicon_of([("not", "nicht")] * 1000 + [("unable", "nicht")] * 3 + [("unable", "unfähig")] * 2)
    assert [entry.target for entry in lexicon.translations("unable")] == ["unfähig", "nicht"]


def test_case_can_be_kept():
    lexicon = lexicon_of([("May", "Mai"), ("may", "darf")], keep_case=True)
    assert [lexicon.translations(word)[0].target for word in ("May", "may")] == ["Mai", "darf"]


def test_an_entry_goes_only_if_it_is_rare_for_both_its_words():
    lexicon = lexicon_of([("the", "die")] * 200 + [("and", "und")] * 200 + [("the", "und"), ("the", "dem")])
    assert [entry.target for entry in lexicon.translations("the")] == ["die", "dem"]


def test_a_word_with_scattered_links_keeps_its_best():
    scattered = [("um", f"w{number}") for number in range(101)]
    lexicon = lexicon_of(scattered + [("other", target) for _, target in scattered] * 101)
    assert lexicon.translations("um")


@pytest.mark.parametrize("sentences", [[], [[]], [["a"]]])
def test_no_links_give_no_entries(sentences):
    alignments = Alignments.from_lists([[]] * len(sentences))
    assert list(build_lexicon(Bitext.from_tokens(sentences, sentences), alignments)) == []


def test_counts_are_those_of_a_plain_loop_across_chunks(monkeypatch):
    monkeypatch.setattr(dictionary, "stretches", partial(stretches, tokens=7))
    random = np.random.default_rng(0)
    sides = [random.choice(list("abcdefghi"), (30, length)).tolist() for length in (3, 5)]
    links = Alignments.from_lists([random.integers(0, (3, 5), (random.integers(6), 2)).tolist() for _ in range(30)])
    expected = Counter((sides[0][k][i], sides[1][k][j]) for k, row in enumerate(links) for i, j in row)
    lexicon = build_lexicon(Bitext.from_tokens(*sides), links)
    assert {(entry.source, entry.target): entry.count for entry in lexicon} == expected
