"""A packed forest of derivations, and the sums and maxima over it.

A node stands for a set of partial derivations. An edge adds `weight[rule] * inside[left] * inside[right]` to its head's
inside sum. A model must finish a node before it uses that node, so that the edges lie in topological order.
"""

import math
from typing import NamedTuple

import numpy as np

from syntalign.alignment.shared.grid import Grid, plain, shape_of
from syntalign.alignment.syntactic.options import TO_TREE
from syntalign.alignment.syntactic.rules import RuleTable
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.simd import count_ones

# A chart holds at most this many words a side, so that a set of positions fits the bits of an int64.
LONGEST = 62
MOST_EDGES = 4_000_000

# The first nodes are leaves: nothing, the fractions 1/1, 1/2, ... as nodes 1, 2, ..., and then the words' emissions.
ZERO, ONE = 0, 1
_FIRST_EMISSION = 2 * LONGEST + 2
NULL_WORD = LONGEST

LEAVES, NODES, EDGES = range(3)
# Smaller sums count as zero, which keeps them and their reciprocals within float64.
_TINY = 1e-280


class Forest(NamedTuple):
    weights: np.ndarray  # By rule.
    sizes: np.ndarray  # By LEAVES, NODES and EDGES.
    edges: np.ndarray  # uint32 rows of head, left, right and rule.
    inside: np.ndarray
    outside: np.ndarray
    choices: np.ndarray  # Each node's best edge.

    @classmethod
    def empty(cls, weights: np.ndarray) -> "Forest":
        """Memory that no chart reaches is never touched, and costs nothing."""
        nodes = MOST_EDGES + _FIRST_EMISSION + LONGEST * (NULL_WORD + 1)
        inside = np.zeros(nodes)
        inside[ONE:_FIRST_EMISSION] = 1 / np.arange(ONE, _FIRST_EMISSION)
        edges, choices = np.empty((MOST_EDGES, 4), np.uint32), np.empty(nodes, np.int32)
        return cls(weights, np.zeros(3, np.int64), edges, inside, np.empty(nodes), choices)


@inlined
def emission(i: int, j: int) -> int:
    """The leaf for word j coming from word i, or from NULL_WORD."""
    return _FIRST_EMISSION + j * (NULL_WORD + 1) + i


@inlined
def clear(forest: Forest, generated: int) -> None:
    forest.sizes[LEAVES] = forest.sizes[NODES] = _FIRST_EMISSION + generated * (NULL_WORD + 1)
    forest.sizes[EDGES] = 0


@inlined
def is_full(forest: Forest) -> bool:
    return forest.sizes[EDGES] == len(forest.edges)


@inlined
def _grow(forest: Forest, head: int, left: int, right: int, rule: int) -> int:
    product = forest.inside[np.uint64(left)] * forest.inside[np.uint64(right)] * forest.weights[np.uint64(rule)]
    if product < _TINY or is_full(forest):
        return head
    if head == ZERO:
        head = forest.sizes[NODES]
        forest.sizes[NODES] += 1
        forest.inside[np.uint64(head)] = product
    else:
        forest.inside[np.uint64(head)] += product
    edge = np.uint64(forest.sizes[EDGES])
    forest.edges[edge, 0], forest.edges[edge, 1], forest.edges[edge, 2], forest.edges[edge, 3] = head, left, right, rule
    forest.sizes[EDGES] += 1
    return head


@inlined
def add_edge(forest: Forest, head: int, left: int, right: int, rule: int) -> int:
    """Add an edge and return its head, which is a new node if it was ZERO. An edge that weighs nothing is left out."""
    return _grow(forest, plain(head), plain(left), plain(right), plain(rule))


@kernel
def fill_outside(forest: Forest, goal: int, counts: np.ndarray) -> None:
    """Afterwards inside times outside is each node's expected count. Those of the rules are added to `counts`."""
    inside, outside, edges = forest.inside, forest.outside, forest.edges
    for node in range(forest.sizes[NODES]):
        outside[node] = 0.0
    outside[goal] = 1 / inside[goal]
    for edge in range(forest.sizes[EDGES] - 1, -1, -1):
        above = outside[edges[edge, 0]]
        if above > 0:
            left, right, rule = edges[edge, 1], edges[edge, 2], edges[edge, 3]
            above *= forest.weights[rule]
            outside[left] += above * inside[right]
            outside[right] += above * inside[left]
            counts[rule] += above * inside[left] * inside[right]


@kernel
def mark_best(forest: Forest, goal: int) -> float:
    """Return the best derivation's weight, and leave `outside` positive at just the nodes that it uses."""
    best, edges = forest.outside, forest.edges
    for node in range(forest.sizes[NODES]):
        best[node] = forest.inside[node] if node < forest.sizes[LEAVES] else -1.0
    for edge in range(forest.sizes[EDGES]):
        head, weight = edges[edge, 0], best[edges[edge, 1]] * best[edges[edge, 2]] * forest.weights[edges[edge, 3]]
        # Rounding must not decide between derivations that weigh the same.
        if weight > best[head] * (1 + 1e-9):
            best[head], forest.choices[head] = weight, edge
    weight = best[goal]
    for node in range(forest.sizes[NODES]):
        best[node] = node == goal
    for edge in range(forest.sizes[EDGES] - 1, -1, -1):
        if best[edges[edge, 0]] > 0 and forest.choices[edges[edge, 0]] == edge:
            best[edges[edge, 1]] = best[edges[edge, 2]] = 1.0
    return weight


# Which generated spans a chart keeps for a span of given words.
#
# Each generated word gains or loses by being inside the cell, and the spans within a beam of the best total are kept.
#
# - Posterior pruning counts the default aligner's expected links that would cross the cell's border (after Haghighi,
#   Blitzer, DeNero and Klein 2009). It also drops the links that this aligner rules out.
# - Tic-tac-toe pruning compares each word's best translation inside the cell with its best one outside, NULL being
#   on both sides (Zhang and Gildea 2005).
#
# A set of spans is a row of bit masks: bit v of entry u stands for the span from u to v.

POSTERIOR, TIC_TAC_TOE, NONE = range(3)


class Pruning(NamedTuple):
    method: int
    beam: float  # In links, or in natural logarithms.
    least_link: float


def usual_pruning(model: str, prune: str) -> Pruning:
    """Two trees leave few cells, which seldom match exactly; so tree-to-tree needs, and can afford, a wide beam."""
    wide = model in TO_TREE
    if prune == "posterior":
        return Pruning(POSTERIOR, 12.0 if wide else 1.5, 0.003)
    return (
        Pruning(TIC_TAC_TOE, math.log(1e9 if wide else 1e3), 0.0) if prune == "tic-tac-toe" else Pruning(NONE, 0.0, 0.0)
    )


class PruningScores(NamedTuple):
    """What is known of a piece's links, by given and generated position."""

    scores: np.ndarray  # Posteriors, or logarithms of emissions.
    before: np.ndarray  # The sum or the maximum over the given words before each position,
    after: np.ndarray  # and over those from it on.
    gains: np.ndarray  # Two rows of scratch.

    @classmethod
    def empty(cls) -> "PruningScores":
        return cls(*np.zeros((4, LONGEST + 1, LONGEST + 1)))


class SubPair(NamedTuple):
    """The part of a pair that one chart covers: most often all of it."""

    pair: int
    given_start: int
    given: int  # Its number of words.
    generated_start: int
    generated: int
    method: int
    beam: float


@inlined
def lowest_set_bit(bits: int) -> int:
    """The position of the lowest set bit."""
    return count_ones((bits & -bits) - 1)


@kernel
def summarise(evidence: PruningScores, piece: SubPair) -> None:
    """Fill `before` and `after` from the scores."""
    scores, before, after, adding = evidence.scores, evidence.before, evidence.after, piece.method == POSTERIOR
    for j in range(piece.generated):
        before[0, j] = after[piece.given, j] = 0.0 if adding else scores[NULL_WORD, j]
        for i in range(piece.given):
            k = piece.given - 1 - i
            before[i + 1, j] = before[i, j] + scores[i, j] if adding else max(before[i, j], scores[i, j])
            after[k, j] = after[k + 1, j] + scores[k, j] if adding else max(after[k + 1, j], scores[k, j])


@kernel
def keep_spans(evidence: PruningScores, piece: SubPair, start: int, stop: int, kept: np.ndarray) -> None:
    """Fill `kept` with the spans for the given words from `start` to `stop`."""
    length, before, after = piece.generated, evidence.before, evidence.after
    if piece.method == NONE:
        for u in range(length + 1):
            kept[u] = (1 << length) - (1 << u) | 1 << length
        return
    sums, peaks = evidence.gains[0], evidence.gains[1]
    sums[0] = 0.0
    for j in range(length):
        if piece.method == POSTERIOR:
            gain = before[stop, j] - 2 * before[start, j] - after[stop, j]
        else:
            within = before[0, j]
            for i in range(start, stop):
                within = max(within, evidence.scores[np.uint64(i), j])
            gain = within - max(before[start, j], after[stop, j])
        sums[j + 1] = sums[j] + gain
    peak, best = sums[length], 0.0
    for u in range(length, -1, -1):
        peaks[u] = peak = max(peak, sums[u])
        best = max(best, peak - sums[u])
    for u in range(length + 1):
        least, bits, v = sums[u] + best - piece.beam, 0, u
        while v <= length and peaks[np.uint64(v)] >= least:
            bits |= plain(sums[np.uint64(v)] >= least) << v
            v += 1
        kept[u] = bits


# What every chart model does before and after it builds the forest of one piece.

PARSED, UNPARSED, TOO_BIG = range(3)
# Every chart model's first table says whether a given word is translated or dropped.
TRANSLATE, DROP = 0, 1


def word_table(words: int) -> RuleTable:
    return RuleTable.alike("words", words + 1, [4, 1])


class ChartBatch(NamedTuple):
    grid: Grid
    rough: np.ndarray  # A grid's cells: rough link probabilities.
    pruning: Pruning
    pieces: np.ndarray  # int64 rows: the pair, and the start and stop of its given and generated words.


class ParseResults(NamedTuple):
    outcomes: np.ndarray  # By piece.
    posteriors: np.ndarray  # A grid's cells.
    log_likelihoods: np.ndarray  # By pair.
    counts: np.ndarray  # By rule.
    links: np.ndarray  # By generated word; empty if the best links are not wanted.


class Chart(NamedTuple):
    """One thread's buffers."""

    forest: Forest
    evidence: PruningScores
    word_rules: np.ndarray  # Each given word's row in the first table, as the index of its first rule.
    scales: np.ndarray  # What each generated word's emissions were divided by.

    @classmethod
    def empty(cls, weights: np.ndarray) -> "Chart":
        return cls(Forest.empty(weights), PruningScores.empty(), np.zeros(LONGEST, np.int64), np.zeros(LONGEST))


@kernel
def begin(batch: ChartBatch, number: int, chart: Chart) -> SubPair:
    """Empty the forest, and fill its leaves and the evidence for pruning."""
    row, pruning, emissions, scores = batch.pieces[number], batch.pruning, batch.grid.emissions, chart.evidence.scores
    piece = SubPair(row[0], row[1], row[2] - row[1], row[3], row[4] - row[3], pruning.method, pruning.beam)
    shape, inside = shape_of(batch.grid, piece.pair), chart.forest.inside
    clear(chart.forest, piece.generated)
    for i in range(piece.given):
        chart.word_rules[i] = 1 + 2 * plain(batch.grid.given.words[shape.first_given + piece.given_start + i])
    for j in range(piece.generated):
        cells = shape.first_cell + (piece.generated_start + j) * shape.width
        first, null = cells + piece.given_start, np.float64(emissions[cells + shape.given])
        scale = null
        for i in range(piece.given):
            possible = batch.rough[first + i] >= pruning.least_link
            inside[emission(i, j)] = emissions[first + i] if possible else 0.0
            scale = max(scale, inside[emission(i, j)])
            if pruning.method == POSTERIOR:
                scores[i, j] = batch.rough[first + i]
            elif pruning.method == TIC_TAC_TOE:
                scores[i, j] = np.log(emissions[first + i])
        for i in range(piece.given):
            inside[emission(i, j)] /= scale
        inside[emission(plain(NULL_WORD), j)] = null / scale
        chart.scales[j], scores[NULL_WORD, j] = scale, np.log(null)
    summarise(chart.evidence, piece)
    return piece


@kernel
def finish(grid: Grid, piece: SubPair, forest: Forest, scales: np.ndarray, goal: int, results: ParseResults) -> int:
    """Add the piece's results, and return its outcome."""
    if is_full(forest) or goal == ZERO:
        return TOO_BIG if is_full(forest) else UNPARSED
    shape = shape_of(grid, piece.pair)
    fill_outside(forest, goal, results.counts)
    results.log_likelihoods[piece.pair] += np.log(forest.inside[goal])
    for j in range(piece.generated):
        results.log_likelihoods[piece.pair] += np.log(scales[j])
        cells = shape.first_cell + (piece.generated_start + j) * shape.width
        for i in range(piece.given + 1):
            leaf = emission(i if i < piece.given else NULL_WORD, j)
            column = piece.given_start + i if i < piece.given else shape.given
            results.posteriors[cells + column] = forest.inside[leaf] * forest.outside[leaf]
    if len(results.links):
        mark_best(forest, goal)
        for j in range(piece.generated):
            link = shape.given
            for i in range(piece.given):
                link = piece.given_start + i if forest.outside[emission(i, j)] > 0 else link
            results.links[shape.first_generated + piece.generated_start + j] = link
    return PARSED
