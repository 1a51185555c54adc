"""Dependency trees as nested phrases.

A word's phrase is the unbroken run of its descendants around it. In a projective tree that is its whole subtree. A
descendant that is cut off from the run becomes a child of the smallest phrase that holds it, or a root if none does.
"""

from typing import NamedTuple

import numpy as np

from syntalign.data.trees import ROOT, Trees
from syntalign.runtime.jit import inlined, kernel


class Phrases(NamedTuple):
    """For each word of some sentences: its parent (or ROOT), and its phrase, from `lefts` up to but not `rights`."""

    parents: np.ndarray  # int32 positions in the sentence, like the next two
    lefts: np.ndarray
    rights: np.ndarray
    offsets: np.ndarray  # int64, by sentence


class PhraseTree(NamedTuple):
    """One sentence's part of `Phrases`."""

    parents: np.ndarray
    lefts: np.ndarray
    rights: np.ndarray


def phrases_of(trees: Trees, start: int, stop: int) -> Phrases:
    """The phrases of the sentences from `start` up to `stop`."""
    offsets = trees.heads.offsets[start : stop + 1]
    return phrases_from_heads(trees.heads.values[offsets[0] : offsets[-1]], offsets - offsets[0])


def phrases_from_heads(heads: np.ndarray, offsets: np.ndarray) -> Phrases:
    """The heads are as in `Trees`: within their sentences, and without cycles."""
    parents, lefts, rights = np.empty((3, len(heads)), np.int32)
    phrases = Phrases(parents, lefts, rights, offsets)
    _fill(heads, phrases)
    return phrases


@inlined
def tree_at(phrases: Phrases, sentence: int) -> PhraseTree:
    first, last = phrases.offsets[sentence], phrases.offsets[sentence + 1]
    return PhraseTree(phrases.parents[first:last], phrases.lefts[first:last], phrases.rights[first:last])


@inlined
def phrase_contains(tree: PhraseTree, phrase: int, word: int) -> bool:
    return tree.lefts[phrase] <= word < tree.rights[phrase]


@kernel
def _fill(all_heads: np.ndarray, phrases: Phrases) -> None:
    for sentence in range(len(phrases.offsets) - 1):
        heads = all_heads[phrases.offsets[sentence] : phrases.offsets[sentence + 1]]
        tree, words = tree_at(phrases, sentence), len(heads)
        for word in range(words):
            tree.lefts[word], tree.rights[word] = word, word + 1
        for word in range(words):
            _extend(heads, word, tree.rights, word, word + 1)
        for word in range(words - 1, -1, -1):
            _extend(heads, word, tree.lefts, word + 1, word)
        for word in range(words):
            parent = heads[word]
            while parent != ROOT and not phrase_contains(tree, parent, word):
                parent = heads[parent]
            tree.parents[word] = parent


@inlined
def _extend(heads: np.ndarray, word: int, edges: np.ndarray, old: int, new: int) -> None:
    """Take the word into the phrase of each ancestor that reaches up to it."""
    ancestor = heads[word]
    while ancestor != ROOT:
        if edges[ancestor] == old:
            edges[ancestor] = new
        ancestor = heads[ancestor]
