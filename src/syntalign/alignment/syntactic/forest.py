"""A packed forest of derivations, and the sums and maxima over it.

A node stands for a set of partial derivations. An edge adds `weight[rule] * inside[left] * inside[right]` to its head's
inside sum. A model must finish a node before it uses that node, so that the edges lie in topological order.
"""

from typing import NamedTuple

import numpy as np

from syntalign.alignment.classical.integers import plain
from syntalign.runtime.jit import inlined, kernel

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
def grow(forest: Forest, head: int, left: int, right: int, rule: int) -> int:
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
