"""A text's trees as the models see them: labelled spans, nodes with children, and sequences of child labels.

A dependency tree becomes flat constituents: each head word and its dependents' phrases are siblings.
"""

from typing import NamedTuple

import numpy as np

from syntalign.alignment.shared.grid import plain
from syntalign.data.bitext import MAX_LENGTH, Bitext, Text
from syntalign.data.constituents import Constituents
from syntalign.data.ragged import Ragged
from syntalign.data.trees import Trees
from syntalign.data.vocabulary import UNKNOWN, Vocabulary
from syntalign.errors import InputError
from syntalign.runtime.chunks import Chunk, split_by_cost
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.progress import log
from syntalign.search.phrases import phrases_of

# A text's trees as labelled spans, under a model's own numbering of the labels.
#
# A dependency tree becomes flat constituents: each head word and its dependents' phrases are siblings.

# Rarer labels than these share the id that follows theirs.
MOST_LABELS = 127


class LabelledSpans(NamedTuple):
    """The trees of the alignable sentences."""

    tags: np.ndarray  # int32 labels, by token.
    heads: np.ndarray  # int32, by token.
    spans: np.ndarray  # int32 rows of start, stop and label; inner phrases come first.
    bounds: np.ndarray  # int64, by sentence: its first token, its first span, and the end of its spans.
    other: int  # The label of whatever has no label of its own.

    @classmethod
    def none(cls) -> "LabelledSpans":
        empty = np.zeros(0, np.int32)
        return cls(empty, empty, np.zeros((0, 3), np.int32), np.zeros((0, 3), np.int64), 0)

    def part(self, chunk: Chunk) -> "LabelledSpans":
        return self._replace(bounds=self.bounds[chunk.start : chunk.stop])


def trees_of(bitext: Bitext, side: str, model: str) -> Trees:
    text: Text = getattr(bitext, side)
    if text.trees is None:
        raise InputError(
            f"{model} needs a tree for each {side} sentence; give the {side} as CoNLL-U, "
            f"or use --{side}-trees FILE or --{side}-parser MODEL"
        )
    return text.trees


def labelled_phrases(
    trees: Trees, kept: np.ndarray, labels: Vocabulary | None, *, flat: bool = False
) -> tuple[LabelledSpans, Vocabulary]:
    """The kept sentences' phrases and their labels, which are chosen here unless given.

    Penn brackets are used as they are, unless `flat` asks for the phrases of their head words.
    """
    constituents = _flat_constituents(trees) if flat or trees.constituents is None else trees.constituents
    lengths = constituents.spans.lengths
    spans, ends = constituents.spans.values[np.repeat(kept, lengths)], np.cumsum(lengths[kept])
    bounds = np.column_stack([trees.heads.offsets[:-1][kept], ends - lengths[kept], ends])
    names = [*trees.tag_names.words, *(f"({name})" for name in constituents.label_names.words)]
    spans[:, 2] += len(trees.tag_names)
    if labels is None:
        tags = trees.tags[np.repeat(kept, trees.heads.lengths)]
        counts = np.bincount(tags, minlength=len(names)) + np.bincount(spans[:, 2], minlength=len(names))
        commonest = sorted(np.flatnonzero(counts).tolist(), key=lambda label: (-counts[label], names[label]))
        labels = Vocabulary(list(dict.fromkeys(names[label] for label in commonest))[:MOST_LABELS])
    ids = labels.ids(names)
    if len(labels) and np.count_nonzero(ids[trees.tags] == UNKNOWN) > len(trees.tags) / 2:
        log.warning("Most tags in these trees are new to the model; use the parser that its own trees came from.")
    ids[ids == UNKNOWN] = len(labels)
    spans[:, 2] = ids[spans[:, 2]]
    return LabelledSpans(ids[trees.tags], trees.heads.values, spans, bounds, len(labels)), labels


def _flat_constituents(trees: Trees) -> Constituents:
    """The phrase of each word that has dependents, labelled with that word's tag."""
    _, lefts, rights, offsets = phrases_of(trees, 0, len(trees.heads))
    heads = np.flatnonzero(rights - lefts > 1)
    starts = heads.searchsorted(offsets).astype(np.int64)
    stops = np.repeat(offsets[:-1], np.diff(starts)) + rights[heads]
    # Of two phrases that end together, the inner one's head comes later.
    heads = heads[::-1][np.argsort(stops[::-1], kind="stable")]
    spans = np.column_stack([lefts[heads], rights[heads], trees.tags[heads]])
    return Constituents(Ragged(spans, starts), trees.tag_names)


# One sentence's tree, or the part of it over some of the words, as nodes with children.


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
def build_tree(phrases: LabelledSpans, sentence: int, start: int, stop: int, most_children: int, tree: Tree) -> int:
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


# Sequences of child labels, on which the tree models condition their choices.
#
# Common sequences have a row of their own in a table. The others share the row whose number is their length.

LONGEST_SEQUENCE = 5
_LABEL_BITS = 7
_LEAST_COUNT = 3
UNMERGED = -1


class Syntax(NamedTuple):
    """What a tree model's kernel needs besides its chart."""

    given: LabelledSpans
    generated: LabelledSpans
    keys: np.ndarray  # The common sequences, sorted.
    starts: np.ndarray  # Of the tables of rules.
    cloning: bool


def row_lengths(keys: np.ndarray) -> np.ndarray:
    """The length of each row's sequence."""
    lengths = [(key.bit_length() - 1) // _LABEL_BITS for key in keys.tolist()]
    if not all(1 <= length <= LONGEST_SEQUENCE for length in lengths):
        raise ValueError("a sequence of labels cannot be read")
    return np.array([*range(LONGEST_SEQUENCE + 1), *lengths], np.int64)


def common_sequences(
    phrases: LabelledSpans, lengths: np.ndarray, most_children: int, merging: bool, most: int
) -> np.ndarray:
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
    phrases: LabelledSpans, lengths: np.ndarray, most: int, merging: bool, tree: Tree, row: np.ndarray, keys: np.ndarray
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
