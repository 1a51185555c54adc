"""Some pairs' text as it is written, fetched by reading a corpus again."""

import html
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from syntalign.corpus.collection import Part, are_files, contents_of, is_turned, read_part
from syntalign.corpus.files import CorpusFile, Request, is_path
from syntalign.corpus.inline import markup_of
from syntalign.corpus.prepared import is_prepared
from syntalign.corpus.registry import Format, format_of
from syntalign.corpus.units import FUZZY, UNTRANSLATED, Pairing, PluralForm, changed_since_read, states_languages
from syntalign.corpus.writing import pairs_of_parts
from syntalign.data.bitext import Bitext, Text
from syntalign.data.stored_rows import StoredRows
from syntalign.documents.names import are_documents
from syntalign.runtime.mapped import OffsetsBuilder, block_slices, gathered, mapped_zeros
from syntalign.runtime.progress import log

_PAIRS_AT_ONCE = 1 << 13
_CHARACTER = re.compile(r'<cp hex="([0-9A-F]{4})"/>')


class WrittenPair(NamedTuple):
    """A segment that has inline elements is XML. The other fields are those of its `Unit`."""

    source: str
    target: str
    context: str = ""
    all_forms: Sequence[str] = ()
    other_forms: Sequence[PluralForm] = ()
    is_exempt: bool = False  # Its file says that it is rejected, or is not meant to be a translation.


def can_reread(source: Any, target: Any) -> bool:
    """Any other corpus must keep its text when it is read."""
    if is_prepared(source) or are_documents(source, target):
        return False
    return are_files(source, target) or (is_path(source) and is_path(target))


def is_xliff(source: Any, target: Any, request: Request) -> bool:
    """Whether all of the corpus is."""
    return can_reread(source, target) and all(
        len(part.files) == 1 and format_of(CorpusFile(next(iter(part.files.values())), request)).name == "XLIFF"
        for part in contents_of(source, target, request.languages).parts
    )


class WrittenPairs:
    """The `wanted` pairs by their numbers, and all that have further plural forms. They are kept out of memory."""

    def __init__(self, source: Any, target: Any, request: Request, bitext: Bitext, wanted: np.ndarray) -> None:
        self.with_other_forms: list[int] = []
        self.exempt: list[int] = []
        held = mapped_zeros(len(bitext), bool)

        def rows() -> Iterator[tuple[Any, ...]]:
            again = can_reread(source, target)
            for pair, written in _reread(source, target, request, bitext, wanted) if again else _kept(bitext, wanted):
                held[pair] = True
                if written.other_forms:
                    self.with_other_forms.append(pair)
                if written.is_exempt:
                    self.exempt.append(pair)
                yield tuple(written)

        def is_shown(record: logging.LogRecord) -> bool:
            return False  # The first reading has said it.

        log.addFilter(is_shown)
        try:
            self._rows = StoredRows(rows())
        finally:
            log.removeFilter(is_shown)
        before = OffsetsBuilder()
        for span in block_slices(len(held)):
            before.add(held[span])
        self._row_of = before.array()

    def __getitem__(self, pair: int) -> WrittenPair:
        return WrittenPair._make(self._rows[self._row_of.item(pair)])

    def take(self, pairs: np.ndarray) -> list[WrittenPair]:
        """Quicker than one by one, above all if they are from all over the corpus."""
        return list(map(WrittenPair._make, self._rows.take(gathered(self._row_of, pairs))))


def _kept(bitext: Bitext, wanted: np.ndarray) -> Iterator[tuple[int, WrittenPair]]:
    for span in block_slices(len(wanted), _PAIRS_AT_ONCE):
        for pair in (span.start + np.flatnonzero(wanted[span])).tolist():
            yield pair, WrittenPair(_sentence(bitext.source, pair), _sentence(bitext.target, pair))


def _sentence(text: Text, number: int) -> str:
    if text.markup is not None and getattr(text.markup, "is_escaped", False):
        return html.unescape(_CHARACTER.sub(lambda found: chr(int(found[1], 16)), text.markup[number]))
    if text.markup is not None and "<" in text.markup[number]:
        return text.markup[number]
    return " ".join(text.sentence(number)) if text.written is None else text.written[number]


def _reread(
    source: Any, target: Any, request: Request, bitext: Bitext, wanted: np.ndarray
) -> Iterator[tuple[int, WrittenPair]]:
    assert bitext.origins is not None
    turned = cache(is_turned)
    for part, pairs in pairs_of_parts(contents_of(source, target, request.languages).parts, bitext.origins):
        if not pairs:
            continue
        file = CorpusFile(next(iter(part.files.values())), request, language=part.languages[1])
        kind, own = format_of(file) if len(part.files) == 1 else None, wanted[pairs.start : pairs.stop]
        if not (any(own[span].any() for span in block_slices(len(own))) or (kind and kind.name == "PO")):
            continue
        count, found = 0, _of_units(file, kind, own) if kind and kind.units else _of_rows(part, request, own)
        for count, languages, written in found:
            if count > len(pairs):
                break
            if written is not None and request.languages is None and turned(tuple(languages), bitext.languages):
                written = written._replace(source=written.target, target=written.source, other_forms=())
            if written is not None:
                yield pairs.start + count - 1, written
        if count != len(pairs):
            raise changed_since_read(file.name, len(pairs))


# How many of a file's pairs have passed, their languages, and the last one if it is wanted.
_Progress = tuple[int, Sequence[str | None], WrittenPair | None]


def _of_units(file: CorpusFile, kind: Format, wanted: np.ndarray) -> Iterator[_Progress]:
    assert kind.units is not None
    again = CorpusFile(file.path, file.request, language=file.language)
    is_stated = kind.name != "PO" and any(map(states_languages, kind.units(again)))
    pairing, count = (
        Pairing(file.name, file.request.languages, states_languages=is_stated, drafts=file.request.drafts),
        0,
    )
    for unit in kind.units(file):
        for _, _, (i, j) in pairing.pairs(unit):
            forms = unit.other_forms if i == 0 else ()
            count += 1
            if forms or wanted[count - 1 : count].any():
                sides = _as_written(unit.contents[i]), _as_written(unit.contents[j])
                is_exempt = unit.skip not in (None, FUZZY, UNTRANSLATED)
                yield count, pairing.languages, WrittenPair(*sides, unit.context, unit.all_forms, forms, is_exempt)
    yield count, (None, None), None


def _as_written(content: Any) -> str:
    return content if isinstance(content, str) else markup_of(content) if len(content) else content.text or ""


def _of_rows(part: Part, request: Request, wanted: np.ndarray) -> Iterator[_Progress]:
    done = 0
    for batch in read_part(part, replace(request, size=_PAIRS_AT_ONCE, keep_text=True)):
        own = Bitext(batch.source.text, batch.target.text)
        languages = own.languages
        for number, written in _kept(own, wanted[done : done + len(own)]):
            yield done + number + 1, languages, written
        done += len(own)
    yield done, (None, None), None
