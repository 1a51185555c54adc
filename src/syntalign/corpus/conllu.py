"""CoNLL-U (https://universaldependencies.org/format.html): each word's form, tag, head and relation.

The tokens are the syntactic words; lines of multiword tokens and of empty nodes are passed over. The format has no
empty sentence, so one is written as its comments alone, and a `sent_id` or `text` comment with no words is read as one.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, NamedTuple

import numpy as np

from syntalign.data.bitext import Text
from syntalign.data.ragged import Ragged
from syntalign.data.trees import ROOT, Trees
from syntalign.errors import InputError
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.mapped import Column, Offsets
from syntalign.runtime.progress import log
from syntalign.text.interning import PADDING, Interner, eight_bytes, padded
from syntalign.text.lines import MAX_LINE_BYTES

_NAME = re.compile(r"\.conllu(\.(gz|bz2|xz|zst))?$", re.IGNORECASE)
# Past comments and blank lines: a comment that only this format has, or a first word's line.
_START = re.compile(rb"(?:#.*\n|[ \t]*\n)*?(?:# (?:sent_id|text) =|[01](?:[-.]\d+)?(?:\t[^\t\n]*){7})")
# Under a title, say: better refused as CoNLL-U than read as sentences of ten words.
_FIRST_WORD = re.compile(rb"\n1(?:\t[^\t\n]+){5}\t(?:\d+|_)(?:\t[^\t\n]+){3}\n")

_LF, _TAB, _SPACE, _HASH, _UNDERSCORE, _ZERO, _HYPHEN, _DOT = b"\n\t #_0-."
_TEXT_COMMENT, _ID_COMMENT = np.frombuffer(b"# text =# sent_i", "<u8")
_ID, _FORM, _UPOS, _HEAD, _DEPREL, _COLUMNS = 0, 1, 3, 6, 7, 10
_KEPT_COLUMNS = (_FORM, _UPOS, _DEPREL)
_SHORTEST_WORD_LINE = 15
_NO_HEAD, _NOT_A_NUMBER = -2, -1

_FEW_COLUMNS, _BAD_ID, _EMPTY_COLUMN, _BAD_HEAD, _CYCLE = range(1, 6)
_FAULTS = {
    _FEW_COLUMNS: "a CoNLL-U line needs 10 columns with tabs between them",
    _BAD_ID: "the ID is not the next word's number; words count from 1, and a blank line ends each sentence",
    _EMPTY_COLUMN: "FORM, UPOS or DEPREL is empty; write _ where there is no value",
    _BAD_HEAD: "HEAD must be 0 or the ID of a word in the same sentence",
    _CYCLE: "the heads form a cycle through this word, so the sentence is not a tree",
}


class _Words(NamedTuple):
    """What is found in one block."""

    spans: np.ndarray  # For each kept column and each word: its start and stop.
    heads: np.ndarray
    lines: np.ndarray  # Counted from the block's start.
    marks: np.ndarray  # Scratch for finding cycles.
    lengths: np.ndarray  # Of the sentences.
    tabs: np.ndarray  # Scratch: column k of the current line lies between tabs[k] and tabs[k + 1].


def is_conllu(name: str, first_block: bytes) -> bool:
    return bool(_NAME.search(name) or _START.match(first_block) or _FIRST_WORD.search(first_block, 0, 4096))


def read_conllu(blocks: Iterable[bytes], name: str, first_line: int = 1) -> Text:
    """A file in which every head is `_` gives a text without trees."""
    forms, tags, relations = columns = Interner(), Interner(), Interner()
    heads, sentences = Column(np.int32), Offsets()
    line_without_head, has_heads = 0, False
    for data, words in _scan_blocks(blocks, name, first_line):
        for column, spans in zip(columns, words.spans, strict=True):
            column.add(data, spans)
        heads.add(words.heads)
        sentences.add(words.lengths)
        has_heads = has_heads or bool((words.heads != _NO_HEAD).any())
        if not line_without_head and len(lines := words.lines[words.heads == _NO_HEAD]):
            line_without_head = int(lines[0])
    offsets = sentences.array()
    all_heads = Ragged(heads.array(), offsets)
    trees = None
    if not line_without_head:
        trees = Trees(all_heads, relations.ids(), relations.vocabulary(), tags.ids(), tags.vocabulary())
    elif not has_heads:
        log.warning(f"{name}: every HEAD is _, so it is read as text without trees")
    else:
        raise InputError(
            "HEAD is _, while other words have heads; parse every sentence or none", name, line_without_head
        )
    return Text(Ragged(forms.ids(), offsets), forms.vocabulary(), trees)


def sentences_in(lines: Iterable[bytes], name: str) -> Iterator[bytes]:
    """Each sentence's lines, with what stands before them and the blank line after them."""
    held, is_sentence = bytearray(), False
    for number, line in enumerate(chain(lines, [b"\n"]), 1):
        held += line
        if line.strip(b" \t\n"):
            is_sentence = is_sentence or not line.startswith(b"#") or line.startswith((b"# text =", b"# sent_i"))
        elif is_sentence:
            yield bytes(held)
            held, is_sentence = bytearray(), False
        if len(held) > MAX_LINE_BYTES:
            raise InputError(f"a sentence is longer than {MAX_LINE_BYTES >> 20} MiB", name, number)


def write_conllu(text: Text, stream: IO[bytes]) -> None:
    trees = text.trees
    for number in range(len(text)):
        words = text.sentence(number)
        lines = [f"# sent_id = {number + 1}", " ".join(["# text =", *words])]
        span = slice(*text.tokens.offsets[number : number + 2])
        tags = heads = relations = ["_"] * len(words)
        if trees is not None:
            tags = [trees.tag_names[tag] for tag in trees.tags[span].tolist()]
            heads = [str(head + 1) for head in trees.heads.values[span].tolist()]
            relations = [trees.relation_names[relation] for relation in trees.relations[span].tolist()]
        for position, (word, tag, head, relation) in enumerate(zip(words, tags, heads, relations, strict=True), 1):
            lines.append(f"{position}\t{word}\t_\t{tag}\t_\t_\t{head}\t{relation}\t_\t_")
        stream.write(("\n".join(lines) + "\n\n").encode())


def _scan_blocks(blocks: Iterable[bytes], name: str, first_line: int) -> Iterator[tuple[np.ndarray, _Words]]:
    """Yield bytes and the words of the whole sentences in them, with their lines counted from the file's start."""
    rest = b""
    for block in _with_final_blank_line(blocks):
        rest += block
        data, most = padded(rest), len(rest) // _SHORTEST_WORD_LINE + 1
        words = _Words(
            spans=np.empty((len(_KEPT_COLUMNS), most, 2), np.int64),
            heads=np.empty(most, np.int32),
            lines=np.empty(most, np.int64),
            marks=np.full(most, -1, np.int32),
            lengths=np.empty(len(rest), np.int32),
            tabs=np.empty(_COLUMNS + 1, np.int64),
        )
        fault, line, used, word_count, sentence_count = _scan(data, words)
        if fault:
            raise InputError(_FAULTS[fault], name, first_line + line)
        found = words._replace(
            spans=words.spans[:, :word_count],
            heads=words.heads[:word_count],
            lines=words.lines[:word_count] + first_line,
            lengths=words.lengths[:sentence_count],
        )
        yield data, found
        rest, first_line = rest[used:], first_line + line
        if len(rest) > MAX_LINE_BYTES:
            raise InputError(f"a sentence is longer than {MAX_LINE_BYTES >> 20} MiB", name, first_line)


def _with_final_blank_line(blocks: Iterable[bytes]) -> Iterator[bytes]:
    yield from blocks
    yield b"\n"


@inlined
def _number(data: np.ndarray, start: int, stop: int) -> int:
    value = 0 if 0 < stop - start < 10 else _NOT_A_NUMBER
    while start < stop and value >= 0:
        digit = data[start] - _ZERO
        value = 10 * value + digit if 0 <= digit <= 9 else _NOT_A_NUMBER
        start += 1
    return value


@inlined
def _is_range_or_empty_node(data: np.ndarray, start: int, stop: int) -> bool:
    for at in range(start, stop):
        if data[at] == _HYPHEN or data[at] == _DOT:
            return _number(data, start, at) >= 0 and _number(data, at + 1, stop) >= 0
    return False


@inlined
def _keep_word(data: np.ndarray, words: _Words, word: int) -> int:
    """Store the current line's columns. Return a fault, or 0."""
    tabs = words.tabs
    for kept in range(len(_KEPT_COLUMNS)):
        start, stop = tabs[_KEPT_COLUMNS[kept]] + 1, tabs[_KEPT_COLUMNS[kept] + 1]
        if start == stop:
            return _EMPTY_COLUMN
        words.spans[kept, word, 0] = start
        words.spans[kept, word, 1] = stop
    start, stop = tabs[_HEAD] + 1, tabs[_HEAD + 1]
    head = _number(data, start, stop)
    if head < 0 and not (stop == start + 1 and data[start] == _UNDERSCORE):
        return _BAD_HEAD
    words.heads[word] = head - 1 if head >= 0 else _NO_HEAD
    return 0


@inlined
def _check_tree(words: _Words, first: int, stop: int) -> tuple[int, int]:
    """A sentence's fault, or 0, and the word at fault. Each walk to the root stops where an earlier one passed."""
    for start in range(first, stop):
        word = start
        while words.marks[word] < 0:
            words.marks[word] = start
            if words.heads[word] <= ROOT:
                break
            if words.heads[word] >= stop - first:
                return _BAD_HEAD, word
            word = first + words.heads[word]
            if words.marks[word] == start:
                return _CYCLE, word
    return 0, 0


@kernel
def _scan(data: np.ndarray, words: _Words) -> tuple[int, int, int, int, int]:
    """Fill `words`. Return a fault and its line, or 0 and the lines, bytes, words and number of whole sentences."""
    tabs = words.tabs
    at = line = word = 0
    whole_lines = whole_bytes = whole_words = sentences = 0
    announced = False
    while at < len(data) - PADDING:
        start, columns, blank = at, 1, True
        tabs[0] = start - 1
        while data[at] != _LF:
            if data[at] == _TAB and columns < _COLUMNS:
                tabs[columns] = at
                columns += 1
            blank &= data[at] == _TAB or data[at] == _SPACE
            at += 1
        at += 1
        if blank:
            fault, culprit = _check_tree(words, whole_words, word)
            if fault:
                return fault, words.lines[culprit], 0, 0, 0
            if announced or word > whole_words:
                words.lengths[sentences] = word - whole_words
                sentences += 1
            whole_lines, whole_bytes, whole_words, announced = line + 1, at, word, False
        elif data[start] == _HASH:
            announced |= eight_bytes(data, start) == _TEXT_COMMENT or eight_bytes(data, start) == _ID_COMMENT
        elif columns < _COLUMNS:
            return _FEW_COLUMNS, line, 0, 0, 0
        elif _number(data, start, tabs[_ID + 1]) == word - whole_words + 1:
            fault = _keep_word(data, words, word)
            if fault:
                return fault, line, 0, 0, 0
            words.lines[word] = line
            word += 1
        elif not _is_range_or_empty_node(data, start, tabs[_ID + 1]):
            return _BAD_ID, line, 0, 0, 0
        line += 1
    return 0, whole_lines, whole_bytes, whole_words, sentences
