"""Sequences of child labels, on which the tree models condition their choices.

Common sequences have a row of their own in a table. The others share the row whose number is their length.
"""

from typing import NamedTuple

import numpy as np

from syntalign.alignment.classical.integers import plain
from syntalign.alignment.syntactic.phrases import Phrases
from syntalign.alignment.syntactic.tree import Tree, build_tree, child, fan_out
from syntalign.data.bitext import MAX_LENGTH
from syntalign.runtime.chunks import split_by_cost
from syntalign.runtime.jit import inlined, kernel

LONGEST_SEQUENCE = 5
_LABEL_BITS = 7
_LEAST_COUNT = 3
UNMERGED = -1


class Syntax(NamedTuple):
    """What a tree model's kernel needs besides its chart."""

    given: Phrases
    generated: Phrases
    keys: np.ndarray  # The common sequences, sorted.
    starts: np.ndarray  # Of the tables of rules.
    cloning: bool


def row_lengths(keys: np.ndarray) -> np.ndarray:
    """The length of each row's sequence."""
    lengths = [(key.bit_length() - 1) // _LABEL_BITS for key in keys.tolist()]
    if not all(1 <= length <= LONGEST_SEQUENCE for length in lengths):
        raise ValueError("a sequence of labels cannot be read")
    return np.array([*range(LONGEST_SEQUENCE + 1), *lengths], np.int64)


def common_sequences(phrases: Phrases, lengths: np.ndarray, most_children: int, merging: bool, most: int) -> np.ndarray:
    """The keys of the commonest sequences. With `merging`, those of a node merged with a child count too."""
    tree, row, found = Tree.fitting(MAX_LENGTH), np.zeros(LONGEST_SEQUENCE, np.int64), []
    for chunk in split_by_cost(lengths, 1 << 20):
        part = lengths[chunk.start : chunk.stop]
        keys = np.empty(2 * part.sum(), np.int64)
        used = _list_keys(phrases.part(chunk), part, most_children, merging, tree, row, keys)
        found.append(np.unique(keys[:used], return_counts=True))
    keys, places = np.unique(np.concatenate([keys for keys, _ in found]), return_inverse=True)
    counts = np.bincount(places, np.concatenate([counts for _, counts in found]), len(keys))
    commonest = np.argsort(-counts, kind="stable")[:most]
    return np.sort(keys[commonest[counts[commonest] >= _LEAST_COUNT]])


@kernel
def list_children(tree: Tree, node: int, merged: int, row: np.ndarray) -> int:
    """List the node's children, the one numbered `merged` replaced by its own, and return how many there are.

    A word is its own only child, like a word under its tag. It cannot be merged: that gives no children.
    """
    if fan_out(tree, node) == 0:
        row[0] = node
        return 1
    count = 0
    for index in range(fan_out(tree, node)):
        below = child(tree, node, index)
        if index == merged and fan_out(tree, below) == 0:
            return 0
        for inner in range(fan_out(tree, below) if index == merged else 1):
            row[count] = child(tree, below, inner) if index == merged else below
            count += 1
    return count


@inlined
def _key(tree: Tree, row: np.ndarray, count: int) -> int:
    key = 1
    for index in range(count):
        key = key << _LABEL_BITS | tree.labels[row[index]]
    return key


@kernel
def table_row(keys: np.ndarray, tree: Tree, row: np.ndarray, count: int) -> int:
    """The row for the labels of the first `count` nodes."""
    key, low, high = _key(tree, row, count), 0, len(keys)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    return LONGEST_SEQUENCE + 1 + low if low < len(keys) and keys[low] == key else count


@kernel
def _list_keys(
    phrases: Phrases, lengths: np.ndarray, most: int, merging: bool, tree: Tree, row: np.ndarray, keys: np.ndarray
) -> int:
    used = 0
    for sentence in range(len(lengths)):
        for node in range(lengths[sentence], build_tree(phrases, sentence, plain(0), lengths[sentence], most, tree)):
            for merged in range(UNMERGED, fan_out(tree, node) if merging else 0):
                count = list_children(tree, node, merged, row)
                if count:
                    keys[used] = _key(tree, row, count)
                    used += 1
    return used
