"""One sentence's tree, or the part of it over some of the words, as nodes with children."""

from typing import NamedTuple

import numpy as np

from syntalign.alignment.syntactic.phrases import Phrases
from syntalign.runtime.jit import inlined, kernel


class Tree(NamedTuple):
    """The words are the first nodes, each node follows its children, and the root is last. No node has one child."""

    labels: np.ndarray
    starts: np.ndarray
    stops: np.ndarray
    parents: np.ndarray  # The root is its own parent.
    firsts: np.ndarray  # Node v's children are `children[firsts[v]:firsts[v + 1]]`.
    children: np.ndarray
    tops: np.ndarray  # While building: the highest node that starts at each word.

    @classmethod
    def fitting(cls, words: int) -> "Tree":
        return cls(*np.zeros((len(cls._fields), 2 * words + 1), np.int64))


@inlined
def fan_out(tree: Tree, node: int) -> int:
    return tree.firsts[node + 1] - tree.firsts[node]


@inlined
def child(tree: Tree, node: int, index: int) -> int:
    return tree.children[tree.firsts[node] + index]


@kernel
def build_tree(phrases: Phrases, sentence: int, start: int, stop: int, most_children: int, tree: Tree) -> int:
    """Build the tree over the words from `start` to `stop`, and return its number of nodes.

    Several roots get one node above them. Where a phrase has too many children, its head and the head's neighbours,
    shortest first, become a phrase of their own.
    """
    first, length = phrases.bounds[sentence, 0] + start, stop - start
    tree.firsts[0] = 0
    for word in range(length):
        tree.labels[word], tree.starts[word], tree.stops[word] = phrases.tags[first + word], word, word + 1
        tree.tops[word], tree.parents[word], tree.firsts[word + 1] = word, word, 0
    nodes, last = length, phrases.bounds[sentence, 2]
    for span in range(phrases.bounds[sentence, 1], last + 1):
        left, right, label = 0, length, phrases.other
        if span < last:
            left, right = max(phrases.spans[span, 0] - start, 0), min(phrases.spans[span, 1] - start, length)
            label = phrases.spans[span, 2]
        count, at = 0, left
        while at < right:
            count, at = count + 1, tree.stops[tree.tops[at]]
        head = left
        while count > most_children and head < right - 1 and left <= phrases.heads[first + head] - start < right:
            head += 1
        while count > 1:
            size = count if count <= most_children else min(most_children, count - most_children + 1)
            _join(tree, nodes, _group_start(tree, left, right, head, size), size, label)
            nodes, count = nodes + 1, count - size + 1
    return nodes


@inlined
def _group_start(tree: Tree, left: int, right: int, head: int, size: int) -> int:
    """Where the `size` children around the head word begin."""
    start = left
    while tree.stops[tree.tops[start]] <= head:
        start = tree.stops[tree.tops[start]]
    stop = tree.stops[tree.tops[start]]
    for _ in range(size - 1):
        before = start - 1
        while start > left and tree.parents[before] != before:
            before = tree.parents[before]
        if start > left and (stop == right or start - tree.starts[before] <= tree.stops[tree.tops[stop]] - stop):
            start = tree.starts[before]
        else:
            stop = tree.stops[tree.tops[stop]]
    return start


@inlined
def _join(tree: Tree, node: int, start: int, size: int, label: int) -> None:
    stop = start
    for index in range(size):
        below = tree.tops[stop]
        tree.children[tree.firsts[node] + index], tree.parents[below], stop = below, node, tree.stops[below]
    tree.labels[node], tree.starts[node], tree.stops[node], tree.parents[node] = label, start, stop, node
    tree.firsts[node + 1], tree.tops[start] = tree.firsts[node] + size, node
