"""A file of trees, in Penn brackets or CoNLL-U, for a text that was read on its own."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from syntalign.corpus.conllu import is_conllu, read_conllu
from syntalign.corpus.penn import read_penn, unescaped
from syntalign.data.bitext import Text
from syntalign.data.constituents import Constituents
from syntalign.data.ragged import Ragged, offsets_from
from syntalign.data.vocabulary import Vocabulary, fold
from syntalign.errors import InputError
from syntalign.runtime.output import PathName
from syntalign.text.lines import display_name, lines_in, read_blocks

# Treebanks write quotation marks in their own way.
_QUOTES = dict.fromkeys(["``", "''", "“", "”"], '"') | dict.fromkeys(["`", "‘", "’"], "'")


class TreeFile(NamedTuple):
    text: Text
    name: str
    lines: np.ndarray  # Where each tree starts.


def read_trees(path: PathName, encoding: str = "utf-8") -> Text:
    """The file's words, with their trees."""
    return read_tree_file(path, encoding).text


def read_tree_file(path: PathName, encoding: str) -> TreeFile:
    name, rest = display_name(path), read_blocks(path, encoding)
    first = next(rest, b"")
    blocks = chain([first] if first else [], rest)
    if is_conllu(name, first):
        starts: list[np.ndarray] = []
        text = read_conllu(_noting_first_words(blocks, starts), name)
        lines = np.concatenate([np.zeros(0, np.int64), *starts])
    else:
        text, lines = read_penn(lines_in(blocks), name)
    if text.trees is None or not len(text):
        raise InputError("the file has no trees; it should hold Penn brackets, or CoNLL-U with heads", name)
    return TreeFile(text, name, lines)


def attach_trees(text: Text, file: TreeFile, side: str) -> Text:
    """The text with the file's trees. An empty sentence needs no tree.

    Words may differ in letter case, in Penn's escapes and in the form of quotation marks, and in nothing else.
    """
    lengths, tree_lengths = text.tokens.lengths, file.text.tokens.lengths
    sentences, numbers = np.arange(len(text)), np.arange(len(file.text))
    if len(sentences) != len(numbers):
        sentences, numbers = np.flatnonzero(lengths), np.flatnonzero(tree_lengths)
    common = min(len(sentences), len(numbers))
    unequal = np.flatnonzero(lengths[sentences[:common]] != tree_lengths[numbers[:common]])
    faulty = int(unequal[0]) if len(unequal) else common
    ends = np.cumsum(lengths[sentences[:faulty]])
    forms = Vocabulary.encode(map(_comparable, text.vocabulary.words + file.text.vocabulary.words))[1]
    compared = slice(ends[-1] if faulty else 0)
    ours, theirs = forms[text.tokens.values[compared]], forms[len(text.vocabulary) :][file.text.tokens.values[compared]]
    if (differs := ours != theirs).any():
        faulty = int(ends.searchsorted(differs.argmax(), side="right"))
    if faulty < common:
        sentence, number = sentences[faulty], numbers[faulty]
        raise InputError(
            f"this tree does not fit sentence {sentence + 1:,} of the {side}: "
            + _difference(file.text.sentence(number), text.sentence(sentence)),
            file.name,
            int(file.lines[number]) if number < len(file.lines) else None,
        )
    if len(sentences) != len(numbers):
        raise InputError(
            f"there are {len(numbers):,} trees for the {len(sentences):,} sentences of the {side}; "
            "each sentence needs exactly one",
            file.name,
        )
    trees = file.text.trees
    assert trees is not None
    constituents = trees.constituents
    if constituents is not None:
        counts = np.zeros(len(text), np.int64)
        counts[sentences] = constituents.spans.lengths[numbers]
        constituents = Constituents(Ragged(constituents.spans.values, offsets_from(counts)), constituents.label_names)
    heads = Ragged(trees.heads.values, text.tokens.offsets)
    return replace(text, trees=replace(trees, heads=heads, constituents=constituents))


def _noting_first_words(blocks: Iterable[bytes], starts: list[np.ndarray]) -> Iterator[bytes]:
    """Pass CoNLL-U on, and add the numbers of the lines that begin a sentence's words to `starts`."""
    before = 0
    for block in blocks:
        data = np.frombuffer(b"\n" + block + b"\n\n", np.uint8)
        breaks = np.flatnonzero(data[:-2] == ord("\n"))
        starts.append(before + 1 + np.flatnonzero((data[breaks + 1] == ord("1")) & (data[breaks + 2] == ord("\t"))))
        before += len(breaks) - 1
        yield block


def _comparable(word: str) -> str:
    return fold(unescaped(_QUOTES.get(word, word)))


def _difference(leaves: list[str], words: list[str]) -> str:
    if not leaves:
        return "it has no words, as if the parser had failed; give every sentence a tree, if only a flat one"
    remedy = "parse the very tokens that are aligned, one tree for each sentence"
    for position, (leaf, word) in enumerate(zip(leaves, words, strict=False), 1):
        if _comparable(leaf) != _comparable(word):
            return f"word {position} is {leaf!r} in the tree and {word!r} in the text; {remedy}"
    return f"the tree has {len(leaves):,} words and the sentence {len(words):,}; {remedy}"
