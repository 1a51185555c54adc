"""Which source spans an ITG may bracket, and at what cost.

A node's *units* are its own word and its children's phrases; the roots are the units of the whole sentence. Cherry and
Lin's (2006) valid spans are the runs of one node's units. For the head-driven grammar, a run of several units must
also hold the head. Without a tree, every word is a root.
"""

from typing import NamedTuple

import numpy as np

from syntalign.data.trees import ROOT
from syntalign.runtime.jit import inlined, kernel
from syntalign.search.phrases import PhraseTree

# A node with more units is cut into pieces, which are bracketed on their own and then joined in any ITG order.
MOST_UNITS = 128
_SHORTEST_PIECE = 24
_LONGEST_PIECE = 48


class BracketRules(NamedTuple):
    head_driven: bool
    invalid_penalty: float  # For each bracket that is not a valid span; infinity forbids them.
    inversion_penalty: float
    longest_block: int  # One word may be linked to this many neighbouring words.


class Brackets(NamedTuple):
    """`costs[s * (words + 1) + t]` is the cost of the span from s up to t, infinite if it is forbidden."""

    costs: np.ndarray
    edges: np.ndarray  # Where one node's units begin, and where the last ends.
    pieces: np.ndarray  # The same for its pieces, counted in units.

    @classmethod
    def sized(cls, words: int) -> "Brackets":
        return cls(np.empty((words + 1) ** 2), np.empty(words + 1, np.int64), np.empty(words + 1, np.int64))


@kernel
def fill_brackets(scores: np.ndarray, tree: PhraseTree, grammar: BracketRules, brackets: Brackets) -> bool:
    """Returns whether spans were given up to bound the work. Those that remain keep any hard constraint."""
    words = len(tree.parents)
    for span in range((words + 1) ** 2):
        brackets.costs[span] = np.inf
    narrowed = False
    if grammar.invalid_penalty < np.inf:
        for word in range(words + 1):
            brackets.edges[word] = word
        narrowed = _allow_runs(scores, brackets, words, grammar.invalid_penalty)
    for node in range(ROOT, words):
        left, right = (0, words) if node == ROOT else (np.int64(tree.lefts[node]), np.int64(tree.rights[node]))
        units, head, brackets.edges[0] = 0, ROOT, left
        for word in range(left, right):
            if word == node:
                head = units
            elif tree.parents[word] != node:
                continue
            units += 1
            brackets.edges[units] = word + 1 if word == node else tree.rights[word]
        if grammar.head_driven and node != ROOT:
            narrowed |= _allow_runs_with_head(brackets, words, units, head)
        else:
            narrowed |= _allow_runs(scores, brackets, units, 0.0)
    return narrowed


@inlined
def _allow(brackets: Brackets, words: int, first: int, last: int, cost: float) -> None:
    brackets.costs[brackets.edges[first] * (words + 1) + brackets.edges[last]] = cost


@kernel
def _allow_runs(scores: np.ndarray, brackets: Brackets, units: int, cost: float) -> bool:
    words, pieces, count = len(scores), brackets.pieces, 0
    pieces[0] = 0
    while units > MOST_UNITS and units - pieces[count] > _LONGEST_PIECE:
        pieces[count + 1] = _surest_cut(scores, brackets.edges, pieces[count])
        count += 1
    pieces[count + 1] = units
    for piece in range(count + 1):
        for first in range(pieces[piece], pieces[piece + 1]):
            for last in range(first + 1, pieces[piece + 1] + 1):
                _allow(brackets, words, first, last, cost)
        for later in range(piece + 2, count + 2):
            _allow(brackets, words, pieces[piece], pieces[later], cost)
    return count > 0


@inlined
def _surest_cut(scores: np.ndarray, edges: np.ndarray, start: int) -> int:
    """Where to end a piece: between two words whose best links are strong and in order."""
    cut, strength = start + _LONGEST_PIECE, 0.0
    for unit in range(start + _SHORTEST_PIECE, start + _LONGEST_PIECE + 1):
        before, after, best_before = scores[edges[unit] - 1], scores[edges[unit]], 0.0
        for column in range(1, len(after)):
            best_before = max(best_before, before[column - 1])
            if min(best_before, after[column]) > strength:
                cut, strength = unit, min(best_before, after[column])
    return cut


@inlined
def _allow_runs_with_head(brackets: Brackets, words: int, units: int, head: int) -> bool:
    """In too bushy a node the nearest modifiers join in any order, then the rest: on the right, then on the left."""
    reach = units if units <= MOST_UNITS else _SHORTEST_PIECE
    nearest = max(head - reach, 0)
    for first in range(head + 1):
        for last in range(head + 1, units + 1):
            if (first >= nearest and last <= head + 1 + reach) or first == nearest or last == units:
                _allow(brackets, words, first, last, 0.0)
    return units > MOST_UNITS
