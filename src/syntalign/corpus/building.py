"""Batches of raw text, built a pair or a row at a time, and several batches joined into one."""

import datetime
import math
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from numbers import Integral, Number
from typing import Any

import numpy as np

from syntalign.corpus.files import Batch, Request, Side
from syntalign.corpus.inline import Markup, PlainText, TaggedText, markup_of, text_of
from syntalign.corpus.plain import TextBuilder
from syntalign.data.bitext import Text
from syntalign.data.inline_tags import InlineTagsBuilder
from syntalign.data.origins import Origins, encoded_id
from syntalign.data.ragged import Ragged
from syntalign.data.raw_sentences import RawSentences
from syntalign.data.vocabulary import Vocabulary
from syntalign.errors import InputError
from syntalign.runtime.mapped import ArrayBuilder, OffsetsBuilder, block_slices
from syntalign.text.columns import Layout
from syntalign.text.languages import base_of
from syntalign.text.lines import MAX_LINE_BYTES

# A row's line or number, its source and target cell, and its id or None.
Cells = tuple[int, Any, Any, Any]

_BLOCK_CHARACTERS = 1 << 18


class PairBuilder:
    """Words are divided at spaces only. `file` is None for text from memory."""

    def __init__(self, file: str | None, keep_text: bool) -> None:
        self._file, self._keep_text, self._has_tags = file, keep_text, True
        self._sides = TextBuilder(), TextBuilder()
        self._tags = InlineTagsBuilder(), InlineTagsBuilder()
        self._written, self._markup = (RawSentences(), RawSentences()), (Markup(), Markup())
        self._lines, self._ids, self._id_offsets = array("q"), ArrayBuilder(np.uint8), OffsetsBuilder()
        self._held: list[tuple[str, str, str | int]] = []
        self._size = 0

    def __len__(self) -> int:
        return len(self._lines)

    def add(self, source: str, target: str, line: int, key: str | int = "", contents: Sequence[Any] = ()) -> None:
        """`contents` are the two sides with their inline tags, as strings or lxml elements."""
        if self._keep_text:
            for side, (text, content) in enumerate(zip((source, target), contents or (source, target), strict=True)):
                self._written[side].append(text)
                self._markup[side].append(markup_of(content))
                self._markup[side].is_escaped = isinstance(content, str)
                self._has_tags &= not isinstance(content, PlainText)
        if type(source) is TaggedText:
            self._tags[0].add(len(self), source.tags)
        if type(target) is TaggedText:
            self._tags[1].add(len(self), target.tags)
        self._held.append((source, target, key))
        self._lines.append(line)
        self._size += len(source) + len(target) + 1
        if self._size > _BLOCK_CHARACTERS:
            self._flush()

    def batch(self, languages: Sequence[str | None] = (None, None)) -> Batch:
        self._flush()
        source, target = (
            replace(side.text(), language=code, tags=tags.tags(len(self)))
            for side, code, tags in zip(self._sides, languages, self._tags, strict=True)
        )
        if self._keep_text:
            source = replace(source, written=self._written[0], markup=self._markup[0] if self._has_tags else None)
            target = replace(target, written=self._written[1], markup=self._markup[1] if self._has_tags else None)
        ids = Ragged(self._ids.array(), self._id_offsets.array()) if len(self._ids) else None
        origins = Origins.at_lines(self._file, np.array(self._lines, np.int64), ids)
        return Batch.of_file(self._file or "the corpus", source, target, origins, is_raw=True)

    def _flush(self) -> None:
        if self._held:
            *sides, keys = zip(*self._held, strict=True)
            for builder, lines in zip(self._sides, sides, strict=True):
                builder.add("\n".join([*[line.replace("\n", " ") for line in lines], ""]).encode())
            ids = list(map(encoded_id, keys))
            self._ids.add(np.frombuffer(b"".join(ids), np.uint8))
            self._id_offsets.add(np.fromiter(map(len, ids), np.int64))
        self._held, self._size = [], 0


def is_from_sentences(layout: Layout) -> bool:
    """Whether `sentences` wrote the table."""
    return "source_place" in layout.titles and "target_place" in layout.titles


def read_cells(rows: Iterable[Cells], file: str | None, layout: Layout, request: Request) -> Iterator[Batch]:
    """The rows of any table. Each is a pair, in which an empty or null cell is an empty side."""
    is_plain, languages = is_from_sentences(layout), layout.languages
    builder = PairBuilder(file, request.keep_text)
    for line, source, target, key in rows:
        try:
            cells = cell_text(source), cell_text(target)
            if len(cells[0]) > MAX_LINE_BYTES or len(cells[1]) > MAX_LINE_BYTES:
                raise InputError(f"a cell is longer than {MAX_LINE_BYTES >> 20} MiB")
            key = "" if key is None else int(key) if isinstance(key, Integral) else cell_text(key)
        except InputError as error:
            raise InputError(str(error), file, line) from None
        cells = (PlainText(cells[0]), PlainText(cells[1])) if is_plain else cells
        builder.add(text_of(cells[0]), text_of(cells[1]), line, key, cells)
        if request.size and len(builder) == request.size:
            yield builder.batch(languages)
            builder = PairBuilder(file, request.keep_text)
    if len(builder):
        yield builder.batch(languages)


def cell_text(cell: object) -> str:
    """A number or a date as a spreadsheet shows it. Null and NaN are empty."""
    if isinstance(cell, str):
        try:
            cell.encode()
        except UnicodeError:
            raise InputError("a cell holds half of a character (a lone surrogate); mend it") from None
        return cell
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, Number | datetime.date | datetime.time | datetime.timedelta):
        return f"{cell:.15g}" if isinstance(cell, float) else str(cell).removesuffix(" 00:00:00")
    raise InputError(f"a cell holds a {type(cell).__name__}, and text is needed; choose others with --columns")


def joined(batches: Sequence[Batch]) -> Batch:
    """The same as if all their pairs had been in one file."""
    if len(batches) == 1:
        return batches[0]
    origins = Origins.concatenate([batch.origins or Origins.counted(None, len(batch.source.text)) for batch in batches])
    return Batch(_joined([batch.source for batch in batches]), _joined([batch.target for batch in batches]), origins)


def shared_language(codes: Iterable[str | None]) -> str | None:
    """Of several varieties, it is what they share."""
    named = set(filter(None, codes))
    return min(named if len(named) == 1 else map(base_of, named), key=lambda code: (len(code), code), default=None)


def _joined(sides: Sequence[Side]) -> Side:
    texts = [side.text for side in sides]
    if with_trees := next((side for side in sides if side.text.trees is not None), None):
        raise InputError("files with trees are not joined; put each language's sentences in one file", with_trees.name)
    numbers: dict[str, int] = {}
    ids, offsets = ArrayBuilder(np.int32), OffsetsBuilder()
    tags = InlineTagsBuilder()
    for text in texts:
        tags.extend(len(offsets), text.tags)
        new_ids = np.array([numbers.setdefault(word, len(numbers)) for word in text.vocabulary.words], np.int32)
        for span in block_slices(len(text.tokens.values)):
            ids.add(new_ids[text.tokens.values[span]])
        offsets.add(text.tokens.lengths)
    written, markup = None, None
    if all(text.written is not None for text in texts):
        written = RawSentences(sentence for text in texts for sentence in text.written or ())
    if any(text.markup is not None for text in texts):
        markup = Markup(each for text in texts for each in text.markup or map(markup_of, text.written or ()))
        markup.is_escaped = all(getattr(text.markup, "is_escaped", True) for text in texts)
    language = shared_language(text.language for text in texts)
    whole = Text(Ragged(ids.array(), offsets.array()), Vocabulary(list(numbers)), None, written, markup, language)
    whole = replace(whole, tags=tags.tags(len(whole)))
    return Side(whole, f"{sides[0].name} and others", sides[0].is_plain, any(side.is_raw for side in sides))
