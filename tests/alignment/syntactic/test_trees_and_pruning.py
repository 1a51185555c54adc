import random

import numpy as np
import pytest

from syntalign.alignment.syntactic.chart import (
    NULL_WORD,
    POSTERIOR,
    TIC_TAC_TOE,
    PruningScores,
    SubPair,
    keep_spans,
    summarise,
)
from syntalign.alignment.syntactic.parser import split
from syntalign.alignment.syntactic.tree import labelled_phrases
from tests.alignment.syntactic.toy import nested, parsed, random_heads


def brackets(heads, most_children=9, start=0, length=None):
    def shape(node):
        return tuple(map(shape, node.children)) if node.children else node.word

    phrases = labelled_phrases(parsed([["w"] * len(heads)], [heads]).trees, np.ones(1, bool), None)[0]
    return shape(nested(phrases, 0, length or len(heads), most_children, start))


def test_a_head_and_its_dependents_are_siblings():
    assert brackets([1, 2, -1, 4, 2]) == ((0, 1), 2, (3, 4))


def test_a_dependent_that_is_cut_off_joins_the_phrase_around_it():
    assert brackets([1, 2, -1, 1]) == ((0, 1), 2, 3)


def test_several_roots_share_one_top():
    assert brackets([-1, 0, -1, 2, -1]) == ((0, 1), (2, 3), 4)


def test_a_bushy_phrase_groups_its_head_with_the_shortest_neighbours():
    assert brackets([1, 2, -1, 2, 2, 2], most_children=3) == ((0, 1), (2, 3, 4), 5)


def test_a_piece_keeps_the_brackets_over_its_words():
    assert brackets([1, 2, -1, 4, 2], start=1, length=4) == (0, 1, (2, 3))


@pytest.mark.parametrize("most_children", [2, 3, 4])
def test_any_forest_becomes_a_tree_within_the_limit(most_children):
    rng = random.Random(0)
    heads = [random_heads(rng.randint(1, 30), rng) for _ in range(100)]
    phrases = labelled_phrases(parsed([["w"] * len(row) for row in heads], heads).trees, np.ones(100, bool), None)[0]
    for sentence, row in enumerate(heads):
        start = rng.randrange(len(row))
        root = nested(phrases, sentence, len(row) - start, most_children, start)
        assert root.words() == list(range(len(row) - start))
        assert all(2 <= len(node.children) <= most_children for node in root.nodes() if node.children)


@pytest.mark.parametrize("method", [POSTERIOR, TIC_TAC_TOE])
def test_pruning_keeps_the_spans_within_the_beam(method):
    given, generated, beam = 5, 7, 1.2
    evidence, piece = PruningScores.empty(), SubPair(0, 0, given, 0, generated, method, beam)
    scores = evidence.scores
    scores[:] = np.random.default_rng(0).uniform(0, 1, scores.shape) ** 4 * 2
    summarise(evidence, piece)

    def merit(s, t, u, v):
        total = 0.0
        for j in range(generated):
            same_side = [i for i in range(given) if (s <= i < t) == (u <= j < v)]
            total += scores[same_side, j].sum() if method == POSTERIOR else scores[[*same_side, NULL_WORD], j].max()
        return total

    spans = [(u, v) for u in range(generated + 1) for v in range(u, generated + 1)]
    for s, t in [(0, 1), (1, 3), (2, 5), (0, 5)]:
        kept = np.zeros(generated + 1, np.int64)
        keep_spans(evidence, piece, s, t, kept)
        best = max(merit(s, t, *span) for span in spans)
        expected = [span for span in spans if merit(s, t, *span) >= best - beam]
        assert [(u, v) for u, v in spans if kept[u] >> v & 1] == expected
        assert len(expected) < len(spans)


def test_a_split_cuts_no_link_and_may_swap_the_halves():
    guide = np.eye(8)[[0, 1, 2, 5, 4, 3, 6, 7]]
    assert split((3, 0, 8, 0, 8), guide) in ([(3, 0, k, 0, k), (3, k, 8, k, 8)] for k in (2, 3, 6))
    assert split((0, 0, 8, 0, 8), np.eye(8)[[3, 4, 5, 6, 7, 0, 1, 2]]) == [(0, 0, 3, 5, 8), (0, 3, 8, 0, 5)]
