"""The stochastic inversion transduction grammar, in canonical form.

    S -> A | B | C | nothing       A -> [X Y], Y not A       B -> <X Y>, Y not B       C -> e/f

Each link absorbs the unlinked words just before it in both languages, and the root those after the last links. Every
one-to-one alignment that an ITG can reach then has exactly one derivation.

The terminals share one joint distribution, factored as P(e/f) = P(given) P(e) P(translate | e) t(f | e),
P(e/nothing) = P(given) P(e) P(drop | e) and P(nothing/f) = P(inserted) t(f | NULL). P(e) is the same in every
derivation, and is left out.

Wu (1997), "Stochastic Inversion Transduction Grammars and Bilingual Parsing of Parallel Corpora"; Zhang and Gildea
(2004), "Syntax-Based Alignment: Supervised or Unsupervised?".
"""

from typing import NamedTuple

import numpy as np

from syntalign.alignment.shared.grid import plain
from syntalign.alignment.syntactic.chart import (
    DROP,
    EDGES,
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
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.simd import count_ones

A, B, C, NOTHING = range(4)
GIVEN, INSERTED = 0, 1
START, BINARY, TERMINAL = 1, 2, 3
_MOST_CELLS = 1 << 20


def tables() -> list[RuleTable]:
    """In "binary", row A or B has the outcome 3 * X + Y."""
    children = np.array([[second != parent for _ in range(3) for second in range(3)] for parent in (A, B)], np.float64)
    binary = RuleTable("binary", children, np.arange(2))
    return [RuleTable.alike("start", 1, [1, 1, 1, 0.01]), binary, RuleTable.alike("terminal", 1, [9, 1])]


class ItgWorkspace(NamedTuple):
    """The chart. Its first three arrays are indexed by the given span's start and stop, and the generated start."""

    kept: np.ndarray  # Masks of the generated stops that pruning kept,
    built: np.ndarray  # and of those that have a derivation.
    firsts: np.ndarray  # The row in `nodes` of the first kept cell.
    openings: np.ndarray  # By given span: a mask of the generated starts with any built cell.
    nodes: np.ndarray  # By cell and nonterminal.
    dropped: np.ndarray  # By span: the node for leaving its given words unlinked,
    inserted: np.ndarray  # or its generated words.

    @classmethod
    def empty(cls) -> "ItgWorkspace":
        size = LONGEST + 1
        openings, dropped, inserted = np.zeros((3, size, size), np.int64)
        kept, built, firsts = np.zeros((3, size, size, size), np.int64)
        return cls(kept, built, firsts, openings, np.empty((_MOST_CELLS, 3), np.int32), dropped, inserted)


@inlined
def _cell(cells: ItgWorkspace, s: int, t: int, u: int, v: int) -> int:
    return cells.firsts[s, t, u] + count_ones(cells.kept[s, t, u] & (1 << v) - 1)


@kernel
def _add_unlinked_runs(chart: Chart, piece: SubPair, cells: ItgWorkspace, starts: np.ndarray) -> int:
    """Also return the node for the choice of a terminal with a given word."""
    forest = chart.forest
    given = add_edge(forest, ZERO, ONE, ONE, starts[TERMINAL] + GIVEN)
    for s in range(piece.given + 1):
        cells.dropped[s, s] = ONE
        for i in range(s, piece.given):
            cells.dropped[s, i + 1] = add_edge(forest, ZERO, cells.dropped[s, i], given, chart.word_rules[i] + DROP)
    for u in range(piece.generated + 1):
        cells.inserted[u, u] = ONE
        for j in range(u, piece.generated):
            word = emission(plain(NULL_WORD), j)
            cells.inserted[u, j + 1] = add_edge(forest, ZERO, cells.inserted[u, j], word, starts[TERMINAL] + INSERTED)
    return given


@kernel
def _add_terminals(
    forest: Forest, cells: ItgWorkspace, s: int, t: int, length: int, given: int, translate: int
) -> None:
    before = add_edge(forest, ZERO, cells.dropped[s, t - 1], given, translate)
    for u in range(length):
        stops = cells.kept[s, t, u] & ~(1 << u)
        while stops:
            v, stops = lowest_set_bit(stops), stops & stops - 1
            link = add_edge(forest, ZERO, emission(t - 1, v - 1), cells.inserted[u, v - 1], NO_RULE)
            if link != ZERO:
                cells.nodes[_cell(cells, s, t, u, v), C] = add_edge(forest, ZERO, before, link, NO_RULE)
                cells.built[s, t, u] |= 1 << v


@kernel
def _add_binary(forest: Forest, cells: ItgWorkspace, s: int, t: int, rules: int) -> None:
    nodes = cells.nodes
    for middle in range(s + 1, t):
        for parent in range(2):
            # The halves of the given span, in the order in which they are generated.
            s1, t1, s2, t2 = (s, middle, middle, t) if parent == A else (middle, t, s, middle)
            openings = cells.openings[s1, t1]
            while openings and not is_full(forest):
                u, openings = lowest_set_bit(openings), openings & openings - 1
                joints = cells.built[s1, t1, u] & cells.openings[s2, t2] if cells.kept[s, t, u] else 0
                while joints:
                    joint, joints = lowest_set_bit(joints), joints & joints - 1
                    stops, earlier = cells.built[s2, t2, joint] & cells.kept[s, t, u], _cell(cells, s1, t1, u, joint)
                    while stops:
                        v, stops = lowest_set_bit(stops), stops & stops - 1
                        cell, later = _cell(cells, s, t, u, v), _cell(cells, s2, t2, joint, v)
                        left, right = (earlier, later) if parent == A else (later, earlier)
                        head = plain(nodes[cell, parent])
                        for y in range(3):
                            if y != parent and nodes[right, y] != ZERO:
                                for x in range(3):
                                    rule = rules + 9 * parent + 3 * x + y
                                    head = add_edge(forest, head, nodes[left, x], nodes[right, y], rule)
                        nodes[cell, parent] = head
                        cells.built[s, t, u] |= plain(head != ZERO) << v


@kernel
def _build(chart: Chart, piece: SubPair, cells: ItgWorkspace, starts: np.ndarray) -> int:
    forest, length, used = chart.forest, piece.generated, 0
    given = _add_unlinked_runs(chart, piece, cells, starts)
    goal = add_edge(forest, ZERO, cells.dropped[0, piece.given], cells.inserted[0, length], starts[START] + NOTHING)
    for t in range(1, piece.given + 1):
        for s in range(t - 1, -1, -1):
            keep_spans(chart.evidence, piece, s, t, cells.kept[s, t])
            first, cells.openings[s, t] = used, 0
            for u in range(length + 1):
                cells.firsts[s, t, u], cells.built[s, t, u] = used, 0
                used += count_ones(cells.kept[s, t, u])
            if used > len(cells.nodes) or is_full(forest):
                forest.sizes[EDGES] = len(forest.edges)
                return plain(ZERO)
            for cell in range(first, used):
                cells.nodes[cell, A] = cells.nodes[cell, B] = cells.nodes[cell, C] = ZERO
            _add_terminals(forest, cells, s, t, length, given, chart.word_rules[t - 1] + TRANSLATE)
            _add_binary(forest, cells, s, t, starts[BINARY])
            for u in range(length):
                cells.openings[s, t] |= plain(cells.built[s, t, u] != 0) << u
        stops = cells.built[0, t, 0]
        while stops:
            v, stops = lowest_set_bit(stops), stops & stops - 1
            rest = add_edge(forest, ZERO, cells.dropped[t, piece.given], cells.inserted[v, length], NO_RULE)
            cell = _cell(cells, plain(0), t, plain(0), v)
            for x in range(3):
                goal = add_edge(forest, goal, cells.nodes[cell, x], rest, starts[START] + x)
    return goal


@kernel
def parse(batch: ChartBatch, chart: Chart, cells: ItgWorkspace, starts: np.ndarray, results: ParseResults) -> None:
    for number in range(len(batch.pieces)):
        piece = begin(batch, number, chart)
        goal = _build(chart, piece, cells, starts)
        results.outcomes[number] = finish(batch.grid, piece, chart.forest, chart.scales, goal, results)
