"""Each model's sums, counts and best derivation against a list of all its derivations."""

import random
from dataclasses import replace
from itertools import pairwise, product
from math import prod

import numpy as np
import pytest

from syntalign.alignment.shared.corpus import corpus_sides
from syntalign.alignment.shared.grid import Grid
from syntalign.alignment.syntactic import tree_to_string, tree_to_tree, walk
from syntalign.alignment.syntactic.chart import usual_pruning
from syntalign.alignment.syntactic.parser import Grammar, Parser, sides_phrases
from syntalign.alignment.syntactic.rules import Rules
from syntalign.alignment.syntactic.tree import LONGEST_SEQUENCE, labelled_phrases
from syntalign.data.bitext import Bitext
from syntalign.runtime.chunks import Chunk
from tests.alignment.syntactic.toy import nested, parsed, random_heads
from tests.naive import syntactic as naive


def matrix(grid, cells):
    return cells.reshape(grid.generated.lengths[0], -1)[:, : grid.given.lengths[0] + 1]


def one_pair(given, generated, seed, heads=None):
    """A pair with random trees, and its grid with random emissions."""
    rng = random.Random(seed)
    texts = [
        parsed([[f"{rng.choice('xy')}{k}" for k in range(length)]], [chosen or random_heads(length, rng)])
        for length, chosen in ((given, heads), (generated, None))
    ]
    bitext = Bitext(*texts)
    grid = Grid.blank(*(language.sentences for language in corpus_sides(bitext, str)))
    matrix(grid, grid.emissions)[:] = np.random.default_rng(seed).uniform(0.05, 1, (generated, given + 1))
    return bitext, grid


def randomised(rules, seed):
    weights = np.random.default_rng(seed).uniform(0.1, 1, len(rules.weights)).astype(np.float32)
    weights[0] = 1
    return replace(rules, weights=weights)


def index_of(rules, rule):
    number = [table.name for table in rules.tables].index(rule[0])
    return rules.starts[number] + rule[1] * rules.tables[number].shape[1] + rule[2]


def key_of(children):
    return int("1" + "".join(f"{child.label:07b}" for child in children), 2)


def check(derivations, rules, grid, results):
    """`derivations` holds each one's weight without the emissions, its rules and its links."""
    emissions, null = matrix(grid, grid.emissions).astype(np.float64), grid.given.lengths[0]
    posteriors, counts, best = np.zeros_like(emissions), np.zeros(len(rules.weights)), {}
    for weight, used, links in derivations:
        cells = np.arange(len(links)), [null if i is None else i for i in links]
        weight *= emissions[cells].prod()
        posteriors[cells] += weight
        np.add.at(counts, [index_of(rules, rule) for rule in used], weight)
        best[tuple(cells[1])] = max(best.get(tuple(cells[1]), 0), weight)
    total = posteriors[0].sum()
    log_likelihoods, found_posteriors, found_counts, found_links = results
    assert log_likelihoods[0] == pytest.approx(np.log(total), abs=1e-4)
    assert matrix(grid, found_posteriors) == pytest.approx(posteriors / total, abs=1e-4)
    np.testing.assert_allclose(found_counts[1:], counts[1:] / total, atol=1e-4)
    assert best[tuple(found_links)] == pytest.approx(max(best.values()), rel=1e-5)


def chart_case(name, bitext):
    given, generated, labels = sides_phrases(name, "forward", bitext, None)
    lengths = len(bitext.source.sentence(0)), len(bitext.target.sentence(0))
    root = target = None
    keys = []
    if name != "itg":
        most = (tree_to_string if "string" in name else tree_to_tree).MOST_CHILDREN
        root = nested(given, 0, lengths[0], most)
        target = nested(generated, 0, lengths[1], most) if "string" not in name else None
        keys = [key_of(root.children)] if root.children else []  # The other sequences are unknown.
    grammar = Grammar(name, "forward", usual_pruning(name, "none"), None, labels, np.array(keys, np.int64), None)
    return grammar, root, target


@pytest.mark.parametrize(
    ("name", "given", "generated", "heads"),
    [
        *[("itg", *shape, None) for shape in [(1, 1), (1, 4), (3, 2), (4, 4), (5, 4)]],
        *[("tree-to-string", *shape, None) for shape in [(1, 2), (2, 4), (3, 3), (4, 2)]],
        ("tree-to-string", 4, 2, [1, -1, 1, 1]),
        *[("tree-to-string-clone", *shape, None) for shape in [(1, 1), (2, 3), (3, 2)]],
        ("tree-to-string-clone", 3, 1, [1, 2, -1]),
        *[("tree-to-tree", *shape, None) for shape in [(1, 1), (1, 3), (3, 1), (3, 4), (4, 3)]],
        ("tree-to-tree", 5, 3, [2, 2, 3, -1, 3]),
        *[("tree-to-tree-clone", *shape, None) for shape in [(1, 3), (2, 3), (3, 2)]],
    ],
)
@pytest.mark.parametrize("seed", [0, 1])
def test_a_chart_holds_exactly_the_derivations(name, given, generated, heads, seed):
    bitext, grid = one_pair(given, generated, seed, heads)
    grammar, root, target = chart_case(name, bitext)
    rules, words, cloning = randomised(grammar.initial_rules(given), seed), grid.given.words.tolist(), "clone" in name

    def row_of(children):
        return LONGEST_SEQUENCE + 1 if key_of(children) in grammar.keys else len(children)

    if name == "itg":
        listed = naive.itg(words, generated)
    elif target is None:
        listed = naive.tree_to_string(root, words, generated, row_of, len(grammar.labels), cloning)
    else:
        listed = naive.tree_to_tree(root, target, words, row_of, cloning)
    derivations = []
    for factors, links in listed:
        used = [rule for rule in factors if isinstance(rule, tuple)]
        weight = prod(float(rules.weights[index_of(rules, rule)]) if rule in used else rule for rule in factors)
        derivations.append((weight, used, links))
    found = Parser(grammar, bitext).parse(rules, Chunk(0, 1), grid, best=True)
    check(derivations, rules, grid, (found.log_likelihoods, found.posteriors, found.counts, found.links))


@pytest.mark.parametrize(
    ("length", "with_nulls", "without"), [(1, 2, 1), (2, 7, 2), (3, 34, 6), (4, 207, 22), (5, 1466, 90)]
)
def test_the_itg_derives_each_alignment_once(length, with_nulls, without):
    bitext, grid = one_pair(length, length, 0)
    grammar = chart_case("itg", bitext)[0]
    rules = grammar.initial_rules(length)
    rules.weights[:] = matrix(grid, grid.emissions)[:] = 1
    for expected in (with_nulls, without):
        found = Parser(grammar, bitext).parse(rules, Chunk(0, 1), grid, best=False)
        assert np.exp(found.log_likelihoods[0]) == pytest.approx(expected)
        rules.rows(0, rules.weights)[:, 1] = 0


@pytest.mark.parametrize(
    ("given", "generated", "heads"), [(1, 3, None), (3, 4, None), (5, 3, None), (9, 2, None), (9, 2, [-1] + [0] * 8)]
)
def test_the_syntactic_hmm_sums_over_every_walk(given, generated, heads):
    bitext, grid = one_pair(given, generated, given, heads)
    phrases, labels = labelled_phrases(bitext.source.trees, np.ones(1, bool), None)
    root, rules = nested(phrases, 0, given, given), randomised(Rules.initial(walk.walk_tables(len(labels) + 1)), 0)

    null, smoothing = 0.2, 0.1

    def chance(origin, goal):
        def weight(rule):
            return float(rules.weights[index_of(rules, rule)])

        return prod(
            weight(rule) if rivals is None else weight(rule) / rivals.count(rule) / sum(map(weight, set(rivals)))
            for rule, rivals in naive.walk(root, origin, goal)
        )

    def transition(origin, goal):
        if goal is None:
            return max(chance(origin, None), walk.LEAST_END)
        share = chance(origin, goal) / sum(chance(origin, other) for other in range(given))
        return (1 - null) * ((1 - smoothing) * share + smoothing / given)

    derivations = []
    for links in product([*range(given), None], repeat=generated):
        linked = [i for i in links if i is not None]
        steps = list(pairwise([None, *linked, None])) if linked else []
        weight = null ** links.count(None) * prod(transition(*step) for step in steps)
        derivations.append((weight, [rule for step in steps for rule, _ in naive.walk(root, *step)], links))
    model, counts = walk.Walk(rules, null, smoothing, phrases), np.zeros(len(rules.weights))
    inference = model.infer(grid, counts)
    check(derivations, rules, grid, (inference.log_likelihoods, inference.posteriors, counts, model.decode(grid)[0]))
