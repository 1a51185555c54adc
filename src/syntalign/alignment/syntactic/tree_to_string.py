"""The tree-to-string model: reorder each node's children, insert a word beside any node, translate the leaves.

    core(leaf)  = P(drop | e) over no word, or P(translate | e) t(f | e) over one
    core(node)  = sum over orders of r(order | the children's labels) times the children's beta, in that order
    beta(node)  = core(node) with no word, or one word t(f | NULL) at its left or right, by n(side | parent, node)

With cloning, a phrase may gain one more child, in any slot alike: a copy of any node of the original tree, which is
translated on its own into at least one word, and holds no further copies.

Yamada and Knight (2001), "A Syntax-based Statistical Translation Model"; Gildea (2003), "Loosely Tree-Based Alignment
for Machine Translation".
"""

from itertools import permutations
from math import factorial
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
    is_full,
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
    list_children,
    row_lengths,
    table_row,
)
from syntalign.runtime.jit import inlined, kernel

MOST_CHILDREN = 4
MOST_SEQUENCES = 2000
ORDERS = factorial(MOST_CHILDREN)
REORDER, INSERT, CLONE = 1, 2, 3
NO_WORD, LEFT, RIGHT = range(3)

# A layer holds a forest node for each generated span. The tree's nodes have the first layers.
_EMPTY, _WORDS, _CLONES, _CORE, _PREFIXES = range(2 * LONGEST, 2 * LONGEST + 5)
_LAYERS = _PREFIXES + 2 * (MOST_CHILDREN + 1)


def tables(labels: int, keys: np.ndarray, insertion: float | None) -> list[RuleTable]:
    orders = [[order < factorial(length) for order in range(ORDERS)] for length in range(LONGEST_SEQUENCE + 1)]
    side = (insertion or 0.2) / 2
    return [
        RuleTable("reorder", np.array(orders, np.float64), row_lengths(keys)),
        RuleTable.alike("insert", labels * labels, [1 - 2 * side, side, side], fixed=insertion is not None),
        RuleTable.alike("clone", 1, [9, 1]),
    ]


class Layers(NamedTuple):
    nodes: np.ndarray  # By layer, start and stop.
    built: np.ndarray  # By layer and start: a mask of the stops that have a node.


class ToStringWorkspace(NamedTuple):
    tree: Tree
    layers: Layers
    kept: np.ndarray  # The spans that may be built: for a node, for its core, and for its first children.
    children: np.ndarray
    orders: np.ndarray  # By number of children: their permutations, in alphabetical order.

    @classmethod
    def empty(cls) -> "ToStringWorkspace":
        size = LONGEST + 1
        layers = Layers(np.zeros((_LAYERS, size, size), np.int32), np.zeros((_LAYERS, size), np.int64))
        orders = np.full((MOST_CHILDREN + 1, ORDERS + 1, MOST_CHILDREN), -1, np.int64)
        for count in range(1, MOST_CHILDREN + 1):
            orders[count, : factorial(count), :count] = list(permutations(range(count)))
        children = np.zeros(MOST_CHILDREN, np.int64)
        return cls(Tree.fitting(LONGEST), layers, np.zeros((3, size), np.int64), children, orders)


@inlined
def _wipe(layers: Layers, layer: int, length: int) -> None:
    for k in range(length + 1):
        layers.built[layer, k] = 0


@inlined
def _add(forest: Forest, layers: Layers, cell: tuple[int, int, int], left: int, right: int, rule: int) -> None:
    layer, k, stop = cell
    head = add_edge(forest, layers.nodes[cell] if layers.built[layer, k] >> stop & 1 else ZERO, left, right, rule)
    layers.nodes[cell] = head
    layers.built[layer, k] |= plain(head != ZERO) << stop


@kernel
def _join(forest: Forest, layers: Layers, into: int, first: int, second: int, rule: int, kept: np.ndarray) -> None:
    for k in range(0 if is_full(forest) else len(kept)):
        joints = layers.built[first, k]
        while joints:
            joint, joints = lowest_set_bit(joints), joints & joints - 1
            stops = layers.built[second, joint] & kept[k]
            while stops:
                stop, stops = lowest_set_bit(stops), stops & stops - 1
                left, right = plain(layers.nodes[first, k, joint]), plain(layers.nodes[second, joint, stop])
                _add(forest, layers, (into, k, stop), left, right, rule)


@kernel
def _copy(forest: Forest, layers: Layers, into: int, layer: int, factor: int, rule: int, kept: np.ndarray) -> None:
    for k in range(len(kept)):
        stops = layers.built[layer, k] & kept[k]
        while stops:
            stop, stops = lowest_set_bit(stops), stops & stops - 1
            _add(forest, layers, (into, k, stop), plain(layers.nodes[layer, k, stop]), factor, rule)


@kernel
def _reorder(forest: Forest, work: ToStringWorkspace, count: int, rules: int, clone_rules: int, length: int) -> None:
    """Fill the core of a phrase. `clone_rules` is NO_RULE where it can take no copy.

    Orders share the layers of their first children: two for each number of them, without a copy and with one.
    """
    layers, orders, cloning, free = work.layers, work.orders[count], clone_rules != NO_RULE, plain(NO_RULE)
    whole, partial = work.kept[1, : length + 1], work.kept[2, : length + 1]
    core, empty, clones = plain(_CORE), plain(_EMPTY), plain(_CLONES)
    without = add_edge(forest, ZERO, ONE, ONE, clone_rules)
    with_copy = add_edge(forest, ZERO, ONE, count + 1, clone_rules + 1) if cloning else ZERO
    order = 0
    while orders[order, 0] >= 0:
        shared = 0
        while order and orders[order, shared] == orders[order - 1, shared]:
            shared += 1
        for placed in range(shared + 1, count + 1):
            layer, below = _PREFIXES + 2 * placed, work.children[orders[order, placed - 1]]
            kept = whole if placed == count else partial
            _wipe(layers, layer, length)
            _join(forest, layers, layer, layer - 2 if placed > 1 else empty, below, free, partial if cloning else kept)
            if cloning:
                _wipe(layers, layer + 1, length)
                _join(forest, layers, layer + 1, layer - 1 if placed > 1 else clones, below, free, kept)
                _join(forest, layers, layer + 1, layer, clones, free, kept)
        _copy(forest, layers, core, _PREFIXES + 2 * count, without, rules + order, whole)
        if cloning:
            _copy(forest, layers, core, _PREFIXES + 2 * count + 1, with_copy, rules + order, whole)
        order += 1


@kernel
def _keep(chart: Chart, piece: SubPair, work: ToStringWorkspace, node: int, is_goal: bool) -> None:
    kept, length = work.kept, piece.generated
    keep_spans(chart.evidence, piece, work.tree.starts[node], work.tree.stops[node], kept[0])
    for k in range(length + 1):
        kept[0, k] = plain(k == 0) << length if is_goal else kept[0, k] | 1 << k
        kept[1, k] = bits = (kept[0, k] | kept[0, k] >> 1 | (kept[0, k - 1] if k else 0)) >> k << k
        for doubling in range(6):
            bits |= bits >> (1 << doubling)
        kept[2, k] = bits


@kernel
def _add_node(chart: Chart, piece: SubPair, work: ToStringWorkspace, syntax: Syntax, node: int, cloning: bool) -> None:
    forest, layers, tree, length = chart.forest, work.layers, work.tree, piece.generated
    core, words, one = plain(_CORE), plain(_WORDS), plain(ONE)
    _wipe(layers, core, length)
    if node < piece.given:
        for k in range(length + 1):
            _add(forest, layers, (core, k, k), one, one, chart.word_rules[node] + DROP)
            if work.kept[1, k] >> k & 2:
                _add(forest, layers, (core, k, k + 1), emission(node, k), one, chart.word_rules[node] + TRANSLATE)
    else:
        count = list_children(tree, node, plain(UNMERGED), work.children)
        rules = syntax.starts[REORDER] + ORDERS * table_row(syntax.keys, tree, work.children, count)
        _reorder(forest, work, count, rules, syntax.starts[CLONE] if cloning else NO_RULE, length)
    above = syntax.given.other if tree.parents[node] == node else tree.labels[tree.parents[node]]
    rules = syntax.starts[INSERT] + 3 * (above * (syntax.given.other + 1) + tree.labels[node])
    kept = work.kept[0, : length + 1]
    _wipe(layers, node, length)
    _copy(forest, layers, node, core, one, rules + NO_WORD, kept)
    _join(forest, layers, node, words, core, rules + LEFT, kept)
    _join(forest, layers, node, core, words, rules + RIGHT, kept)


@kernel
def _build(chart: Chart, piece: SubPair, work: ToStringWorkspace, syntax: Syntax) -> int:
    layers, length, start = work.layers, piece.generated, piece.given_start
    nodes = build_tree(syntax.given, piece.pair, start, start + piece.given, plain(MOST_CHILDREN), work.tree)
    for k in range(length + 1):
        layers.nodes[_EMPTY, k, k], layers.built[_EMPTY, k] = ONE, 1 << k
        layers.built[_WORDS, k] = layers.built[_CLONES, k] = 0
    for k in range(length):
        layers.nodes[_WORDS, k, k + 1], layers.built[_WORDS, k] = emission(plain(NULL_WORD), k), 2 << k
    # With cloning, a first pass translates each node as a copy.
    for remaining in range(1 if syntax.cloning else 0, -1, -1):
        for node in range(nodes):
            _keep(chart, piece, work, node, remaining == 0 and node == nodes - 1)
            _add_node(chart, piece, work, syntax, node, syntax.cloning and remaining == 0)
            if remaining:
                kept = work.kept[0, : length + 1]
                for k in range(length + 1):
                    kept[k] &= ~(1 << k)
                _copy(chart.forest, layers, plain(_CLONES), node, nodes, plain(NO_RULE), kept)
    return layers.nodes[nodes - 1, 0, length] if layers.built[nodes - 1, 0] >> length & 1 else plain(ZERO)


@kernel
def parse(batch: ChartBatch, chart: Chart, work: ToStringWorkspace, syntax: Syntax, results: ParseResults) -> None:
    for number in range(len(batch.pieces)):
        piece = begin(batch, number, chart)
        goal = _build(chart, piece, work, syntax)
        results.outcomes[number] = finish(batch.grid, piece, chart.forest, chart.scales, goal, results)
