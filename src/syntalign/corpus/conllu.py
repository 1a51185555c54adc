"""CoNLL-U (https://universaldependencies.org/format.html): each word's form, tag, head and relation.

Links count the syntactic words, so the multiword token "zum" is "zu" and "dem"; empty nodes are passed over. A sentence
as written is its `text` comment or else its tokens, with the spaces that MISC gives them. The format has no empty
sentence, so one is written as its comments alone, and a `sent_id` or `text` comment with no words is read as one.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise
from typing import IO, Any, NamedTuple

import numpy as np

from syntalign.corpus.files import CorpusFile
from syntalign.corpus.units import KeepFlags
from syntalign.data.bitext import Text
from syntalign.data.ragged import Ragged
from syntalign.data.raw_sentences import RawSentences
from syntalign.data.trees import ROOT, Trees
from syntalign.errors import InputError
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.mapped import ArrayBuilder, OffsetsBuilder
from syntalign.runtime.output_guard import format_suffix
from syntalign.runtime.progress import log
from syntalign.text.interning import PADDING, Interner, eight_bytes, padded
from syntalign.text.lines import MAX_LINE_BYTES, lines_as_written
from syntalign.text.spans import (
    LEAST_AGREEMENT,
    Span,
    Surface,
    sentence_spans,
    shared_text,
    surface_tokens,
    token_spans,
)

ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)
NOTHING = "_"

_SENTENCE = re.compile(r"\d+\t|# text =|# sent_i")
# Past comments and blank lines: a comment that only this format has, or a first word's line.
_START = re.compile(rb"(?:#.*\n|[ \t]*\n)*?(?:# (?:sent_id|text) =|[01](?:[-.]\d+)?(?:\t[^\t\n]*){7})")
# Under a title, say: better refused as CoNLL-U than read as sentences of ten words.
_FIRST_WORD = re.compile(rb"\n1(?:\t[^\t\n]+){5}\t(?:\d+|_)(?:\t[^\t\n]+){3}\n")
_TEXT = re.compile(r"#\s*text\s*=(.*)")
# The escapes of SpacesAfter.
_SPACES = {r"\s": " ", r"\t": "\t", r"\r": "\r", r"\n": "\n", r"\p": "|", "\\\\": "\\"}
_ESCAPED_SPACES = str.maketrans({space: escape for escape, space in _SPACES.items()})

_LF, _TAB, _SPACE, _HASH, _UNDERSCORE, _ZERO, _HYPHEN, _DOT = b"\n\t #_0-."
_TEXT_COMMENT, _ID_COMMENT, _NO_SPACE = np.frombuffer(b"# text =# sent_iAfter=No", "<u8")
_COLUMNS = 10
_KEPT_COLUMNS = (FORM, UPOS, DEPREL)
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
    lengths: np.ndarray  # Of the sentences, in words.
    ends: np.ndarray  # Of the sentences, in bytes.
    was_split: np.ndarray  # One flag: whether some words are written without a space between them.
    tabs: np.ndarray  # Scratch: column k of the current line lies between tabs[k] and tabs[k + 1].


class _Surface(Surface):
    """Keeps each sentence's comments, IDs, FORMs and MISCs, and works out its text when that is asked for."""

    def __init__(self) -> None:
        self._sentences = RawSentences()

    def add(self, data: np.ndarray, ends: np.ndarray) -> None:
        kept, edges = np.empty(len(data), np.uint8), np.zeros(len(ends) + 1, np.int64)
        _copy_surface_columns(data, ends, kept, edges)
        content = kept[: edges[-1]].tobytes()
        for start, end in pairwise(edges.tolist()):
            self._sentences.append(content[start:end].decode())

    def __len__(self) -> int:
        return len(self._sentences)

    def __getitem__(self, index: Any) -> Any:
        return self.take(range(len(self))[index]) if isinstance(index, slice) else _surface(self._sentences[index])[0]

    def take(self, rows: Iterable[int]) -> "_Surface":
        part = _Surface()
        part._sentences = self._sentences.take(rows)
        return part

    def spans(self, number: int) -> list[Span]:
        text, tokens, sizes = _surface(self._sentences[number])
        return [span for span, size in zip(token_spans(text, tokens), sizes, strict=True) for _ in range(size)]


def is_conllu(name: str, first_block: bytes) -> bool:
    return format_suffix(name) == ".conllu" or bool(
        _START.match(first_block) or _FIRST_WORD.search(first_block, 0, 4096)
    )


def matches(file: CorpusFile) -> bool:
    return is_conllu(file.name, file.first_block)


def write_back(file: CorpusFile, verdicts: KeepFlags, kept: IO[bytes], rejected: IO[bytes]) -> None:
    """A sentence goes with its comments and the blank lines below it."""
    stream, is_open = kept, False
    for is_blank, run in groupby(lines_as_written(file.path, file.encoding), lambda line: not line.strip(" \t\r\n")):
        paragraph, is_open = list(run), not is_blank
        if not is_blank:
            stream = rejected if any(map(_SENTENCE.match, paragraph)) and not verdicts.next() else kept
        stream.write("".join(paragraph).encode())
    if is_open:
        stream.write(b"\n")


def read_conllu(blocks: Iterable[bytes], name: str, keep_text: bool = False, first_line: int = 1) -> Text:
    """A file in which every head is `_` gives a text without trees. `keep_text` keeps the sentences as written."""
    surface, was_split = _Surface() if keep_text else None, False
    forms, tags, relations = columns = Interner(), Interner(), Interner()
    heads, sentences = ArrayBuilder(np.int32), OffsetsBuilder()
    line_without_head, has_heads = 0, False
    for data, words in _scan_blocks(blocks, name, first_line):
        for column, spans in zip(columns, words.spans, strict=True):
            column.add(data, spans)
        heads.add(words.heads)
        sentences.add(words.lengths)
        if surface is not None:
            surface.add(data, words.ends)
        was_split = was_split or bool(words.was_split[0])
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
    return Text(Ragged(forms.ids(), offsets), forms.vocabulary(), trees, surface, was_split=was_split)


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
        rows = sentence_rows(text, number)
        if trees is not None:
            span = slice(*text.tokens.offsets[number : number + 2])
            columns = (values[span].tolist() for values in (trees.tags, trees.heads.values, trees.relations))
            for word, tag, head, relation in zip(word_rows(rows), *columns, strict=True):
                word[UPOS], word[HEAD], word[DEPREL] = (
                    trees.tag_names[tag],
                    str(head + 1),
                    trees.relation_names[relation],
                )
        stream.write(f"{joined_rows(rows)}\n".encode())


def sentence_rows(text: Text, number: int) -> list[list[str]]:
    """A sentence's lines, in cells: its text, tokens and spaces, and no annotation yet."""
    words = text.sentence(number)
    if text.written is None:
        written = " ".join(words)
        spans = token_spans(written, words)
    else:
        written, spans = text.written[number], sentence_spans(text, number)
    one_line = re.sub("[\t\n\r]", " ", written).strip(" ")
    rows = [[f"# sent_id = {number + 1}"], [f"# text = {one_line}".rstrip(" ")]]
    tokens, members = surface_tokens(spans)
    gaps = [written[end:start] for (_, end), (start, _) in pairwise(tokens)]
    for (start, end), positions, gap in zip(tokens, members, [*gaps, " "], strict=False):
        cells = [(str(position + 1), words[position]) for position in positions]
        if len(positions) > 1:
            cells.insert(0, (f"{positions.start + 1}-{positions.stop}", written[start:end]))
        rows += [[*pair, *NOTHING * (_COLUMNS - 2)] for pair in cells]
        if gap != " ":
            rows[-len(cells)][MISC] = f"SpacesAfter={gap.translate(_ESCAPED_SPACES)}" if gap else "SpaceAfter=No"
    return rows


def word_rows(rows: Sequence[list[str]]) -> list[list[str]]:
    """Not comments, multiword tokens or empty nodes."""
    return [row for row in rows if row[ID].isdigit()]


def joined_rows(rows: Sequence[list[str]]) -> str:
    return "".join("\t".join(row) + "\n" for row in rows)


def _surface(sentence: str) -> tuple[str, list[str], list[int]]:
    """From lines of ID, FORM and MISC: the text as written, its tokens, and the number of words in each."""
    text, covered = "", 0
    tokens: list[str] = []
    sizes: list[int] = []
    spaces: list[str] = []
    for line in sentence.split("\n"):
        if comment := _TEXT.fullmatch(line):
            text = comment[1].strip(" \t")
        if not line[:1].isdigit():
            continue
        number, form, misc = line.split("\t")[:3]
        first, is_range, last = number.partition("-")
        if "." in number:
            continue
        if is_range or int(first) > covered:
            covered = int(last or first)
            tokens.append(form)
            spaces.append(_space_after(misc))
            sizes.append(0)
        sizes[-1] += not is_range
    # A comment may be left over from another version of the sentence, or hold its transliteration.
    if tokens and "".join(text.split()) != "".join(tokens) and shared_text(tokens, [text])[1] < LEAST_AGREEMENT:
        text = "".join(chain.from_iterable(zip(tokens, [*spaces[:-1], ""], strict=True)))
    return text, tokens, sizes


def _space_after(misc: str) -> str:
    for attribute in misc.split("|"):
        if attribute.strip() == "SpaceAfter=No":
            return ""
        if attribute.startswith("SpacesAfter="):
            return re.sub(r"\\.", lambda escape: _SPACES.get(escape[0], escape[0]), attribute.partition("=")[2])
    return " "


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
            ends=np.empty(len(rest), np.int64),
            was_split=np.zeros(1, bool),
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
            ends=words.ends[:sentence_count],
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
def _is_range_or_empty_node(data: np.ndarray, words: _Words, start: int, stop: int) -> bool:
    for at in range(start, stop):
        if data[at] == _HYPHEN or data[at] == _DOT:
            words.was_split[0] |= data[at] == _HYPHEN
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
    start, stop = tabs[HEAD] + 1, tabs[HEAD + 1]
    head = _number(data, start, stop)
    if head < 0 and not (stop == start + 1 and data[start] == _UNDERSCORE):
        return _BAD_HEAD
    words.heads[word] = head - 1 if head >= 0 else _NO_HEAD
    at = tabs[MISC] + 1
    while data[at] != _LF and not words.was_split[0]:
        words.was_split[0] = eight_bytes(data, at) == _NO_SPACE
        at += 1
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
                words.ends[sentences] = at
                sentences += 1
            whole_lines, whole_bytes, whole_words, announced = line + 1, at, word, False
        elif data[start] == _HASH:
            announced |= eight_bytes(data, start) == _TEXT_COMMENT or eight_bytes(data, start) == _ID_COMMENT
        elif columns < _COLUMNS:
            return _FEW_COLUMNS, line, 0, 0, 0
        elif _number(data, start, tabs[ID + 1]) == word - whole_words + 1:
            fault = _keep_word(data, words, word)
            if fault:
                return fault, line, 0, 0, 0
            words.lines[word] = line
            word += 1
        elif not _is_range_or_empty_node(data, words, start, tabs[ID + 1]):
            return _BAD_ID, line, 0, 0, 0
        line += 1
    return 0, whole_lines, whole_bytes, whole_words, sentences


@kernel
def _copy_surface_columns(data: np.ndarray, ends: np.ndarray, kept: np.ndarray, edges: np.ndarray) -> None:
    """Copy the sentences to `kept` without the columns between FORM and MISC, and where each ends there to `edges`."""
    start = size = column = 0
    for sentence in range(len(ends)):
        for at in range(start, ends[sentence]):
            if data[at] == _LF or data[start] == _HASH or column <= FORM or column >= MISC:
                kept[size] = data[at]
                size += 1
            column += data[at] == _TAB
            if data[at] == _LF:
                start, column = at + 1, 0
        edges[sentence + 1] = size
