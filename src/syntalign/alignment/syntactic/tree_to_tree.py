"""The tree-to-tree model: the given tree is rewritten, from the top, into the bracketing of the generated sentence.

    beta(a, b) = sum of P_elem(merge | a's children) P_align(alpha | the children after it) prod beta(x, y)

Each of the two nodes may merge with one child. Then alpha pairs off their children in any order. A given child that
is left over is dropped with all its words; a generated one is inserted, each word by t(f | NULL), or with cloning may
be a copy of any given node. P_align spells alpha out step by step: which child comes next, or an insertion, or the
end, given the labels and the children placed so far. The generated tree's labels play no part.

Gildea (2003), "Loosely Tree-Based Alignment for Machine Translation".
"""

from typing import NamedTuple

import numpy as np

from syntalign.alignment.shared.grid import plain
from syntalign.alignment.syntactic.chart import (
    DROP,
    LONGEST,
    NULL_WORD,
    ONE,
    TRANSLATE,
    ZERO,
    Chart,
    ChartBatch,
    Forest,
    ParseResults,
    SubPair,
    add_edge,
    begin,
    emission,
    finish,
    keep_spans,
    lowest_set_bit,
)
from syntalign.alignment.syntactic.rules import NO_RULE, RuleTable
from syntalign.alignment.syntactic.tree import (
    LONGEST_SEQUENCE,
    UNMERGED,
    Syntax,
    Tree,
    build_tree,
    child,
    fan_out,
    list_children,
    row_lengths,
    table_row,
)
from syntalign.runtime.jit import kernel

MOST_CHILDREN = 3
MOST_SEQUENCES = 300
MERGE, ALIGN, CLONE = 1, 2, 3
# A step of an alignment places the child with that number, or is one of these.
INSERT, END, STEPS = range(LONGEST_SEQUENCE, LONGEST_SEQUENCE + 3)
SUBSETS = 1 << LONGEST_SEQUENCE


def tables(keys: np.ndarray) -> list[RuleTable]:
    lengths, every_length = row_lengths(keys), range(LONGEST_SEQUENCE + 1)
    merges = [[merged < length for merged in range(UNMERGED, MOST_CHILDREN)] for length in every_length]
    steps = [
        [step >= INSERT or (step < length and not placed >> step & 1) for step in range(STEPS)]
        for length in every_length
        for placed in range(SUBSETS)
    ]
    return [
        RuleTable("merge", np.array(merges, np.float64), lengths),
        RuleTable("align", np.array(steps, np.float64), (lengths[:, None] * SUBSETS + np.arange(SUBSETS)).ravel()),
        RuleTable.alike("clone", 1, [1, 1]),
    ]


class Nodes(NamedTuple):
    """Nodes of the forest, by nodes of the trees."""

    paired: np.ndarray  # By generated and given node: beta.
    dropped: np.ndarray  # By given node.
    inserted: np.ndarray  # By generated node: all its words from NULL,
    added: np.ndarray  # and that or a copy.
    states: np.ndarray  # Two rows, by the set of children placed.
    rows: np.ndarray  # The children of the given and of the generated elementary tree.


class ToTreeWorkspace(NamedTuple):
    given: Tree
    generated: Tree
    nodes: Nodes
    kept: np.ndarray  # By given node.

    @classmethod
    def empty(cls) -> "ToTreeWorkspace":
        size = 2 * LONGEST
        shapes = [(size, size), (size,), (size,), (size,), (2, SUBSETS), (2, LONGEST_SEQUENCE)]
        nodes = Nodes(*(np.zeros(shape, np.int64) for shape in shapes))
        return cls(Tree.fitting(LONGEST), Tree.fitting(LONGEST), nodes, np.zeros((size, LONGEST + 1), np.int64))


@kernel
def _align_children(forest: Forest, nodes: Nodes, given: int, generated: int, rules: int) -> int:
    """The sum over the alignments of the two rows of children, which have these lengths."""
    states, xs, reached = nodes.states, nodes.rows[0], 1
    states[0, 0] = ONE
    for index in range(generated):
        y, old, new = nodes.rows[1, index], states[index & 1], states[~index & 1]
        for placed in range(1 << given):
            new[placed] = ZERO
        waiting, reached = reached, 0
        while waiting:
            placed, waiting = lowest_set_bit(waiting), waiting & waiting - 1
            new[placed] = add_edge(forest, new[placed], old[placed], nodes.added[y], rules + STEPS * placed + INSERT)
            reached |= 1 << placed
            for x in range(given):
                more, pair = placed | 1 << x, nodes.paired[y, xs[x]]
                if more != placed and pair != ZERO:
                    new[more] = add_edge(forest, new[more], old[placed], pair, rules + STEPS * placed + x)
                    reached |= 1 << more
    total = plain(ZERO)
    while reached:
        placed, reached = lowest_set_bit(reached), reached & reached - 1
        node = states[generated & 1, placed]
        for x in range(given):
            if not placed >> x & 1:
                node = add_edge(forest, ZERO, node, nodes.dropped[xs[x]], NO_RULE)
        total = add_edge(forest, total, node, ONE, rules + STEPS * placed + END)
    return total


@kernel
def _pair(forest: Forest, work: ToTreeWorkspace, syntax: Syntax, a: int, b: int) -> int:
    """The node for beta(a, b), where at least one of the two is a phrase."""
    xs, ys, total, merges = work.nodes.rows[0], work.nodes.rows[1], plain(ZERO), 0
    for merged in range(UNMERGED, fan_out(work.given, a)):
        given = list_children(work.given, a, merged, xs)
        if given:
            row = table_row(syntax.keys, work.given, xs, given)
            if merged == UNMERGED:
                merges = syntax.starts[MERGE] + (MOST_CHILDREN + 1) * row - UNMERGED
            for other in range(UNMERGED, fan_out(work.generated, b)):
                generated = list_children(work.generated, b, other, ys)
                if generated:
                    rules = syntax.starts[ALIGN] + row * SUBSETS * STEPS
                    aligned = _align_children(forest, work.nodes, given, generated, rules)
                    total = add_edge(forest, total, aligned, ONE, merges + merged)
    return total


@kernel
def _multiply_up(forest: Forest, tree: Tree, words: int, count: int, products: np.ndarray) -> None:
    """Give each phrase the product of its words' nodes."""
    for node in range(words, count):
        products[node] = products[child(tree, node, plain(0))]
        for index in range(1, fan_out(tree, node)):
            products[node] = add_edge(forest, ZERO, products[node], products[child(tree, node, index)], NO_RULE)


@kernel
def _build(chart: Chart, piece: SubPair, work: ToTreeWorkspace, syntax: Syntax) -> int:
    forest, nodes, most = chart.forest, work.nodes, plain(MOST_CHILDREN)
    s, u = piece.given_start, piece.generated_start
    given = build_tree(syntax.given, piece.pair, s, s + piece.given, most, work.given)
    generated = build_tree(syntax.generated, piece.pair, u, u + piece.generated, most, work.generated)
    for i in range(piece.given):
        nodes.dropped[i] = add_edge(forest, ZERO, ONE, ONE, chart.word_rules[i] + DROP)
    for j in range(piece.generated):
        nodes.inserted[j] = emission(plain(NULL_WORD), j)
    _multiply_up(forest, work.given, piece.given, given, nodes.dropped)
    _multiply_up(forest, work.generated, piece.generated, generated, nodes.inserted)
    for a in range(given):
        keep_spans(chart.evidence, piece, work.given.starts[a], work.given.stops[a], work.kept[a])
    for b in range(generated):
        fresh = add_edge(forest, ZERO, nodes.inserted[b], ONE, syntax.starts[CLONE] if syntax.cloning else NO_RULE)
        nodes.added[b] = fresh
        for a in range(given):
            if a < piece.given and b < piece.generated:
                nodes.paired[b, a] = add_edge(forest, ZERO, emission(a, b), ONE, chart.word_rules[a] + TRANSLATE)
            elif work.kept[a, work.generated.starts[b]] >> work.generated.stops[b] & 1:
                nodes.paired[b, a] = _pair(forest, work, syntax, a, b)
            else:
                nodes.paired[b, a] = ZERO
        if syntax.cloning:
            nodes.added[b] = add_edge(forest, ZERO, fresh, ONE, NO_RULE)
            for a in range(given):
                nodes.added[b] = add_edge(forest, nodes.added[b], nodes.paired[b, a], given, syntax.starts[CLONE] + 1)
    return nodes.paired[generated - 1, given - 1]


@kernel
def parse(batch: ChartBatch, chart: Chart, work: ToTreeWorkspace, syntax: Syntax, results: ParseResults) -> None:
    for number in range(len(batch.pieces)):
        piece = begin(batch, number, chart)
        goal = _build(chart, piece, work, syntax)
        results.outcomes[number] = finish(batch.grid, piece, chart.forest, chart.scales, goal, results)
