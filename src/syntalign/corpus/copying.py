"""Copies of a corpus file that hold only chosen pairs. Whatever else the file says about those pairs stays."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import groupby, islice, tee
from typing import IO

import numpy as np

from syntalign.corpus.bilingual import PO, XML, Table, element_reader, find_table, table_rows, xml_encoding
from syntalign.corpus.files import CONLLU, open_corpus
from syntalign.corpus.po import read_entries
from syntalign.corpus.units import Pairing, Unit
from syntalign.corpus.xliff import drop_translation
from syntalign.corpus.xml_stream import copy_elements
from syntalign.errors import InputError
from syntalign.runtime.output import PathName
from syntalign.text.languages import LanguagePair
from syntalign.text.lines import lines_in, open_input, stated_encoding

_CONLLU_SENTENCE = re.compile(r"\d+\t|# text =|# sent_i")
_UTF8 = ("utf-8", "utf-8-sig")
_CHARSET = re.compile(r"(?<=charset=)[\w.:-]+", re.IGNORECASE)


class _Choices:
    """Answers, for one pair after another, whether it is kept."""

    def __init__(self, keep: np.ndarray, name: str, languages: LanguagePair | None = None) -> None:
        self._keep, self._name, self._asked = keep, name, 0
        self._pairing = Pairing(name, languages)

    def next(self) -> bool:
        self._asked += 1
        if self._asked > len(self._keep):
            raise self._changed()
        return bool(self._keep[self._asked - 1])

    def of(self, units: Iterable[Unit]) -> list[bool | None]:
        """None for a unit that is no pair."""
        return [self.next() if self._pairing.pair(unit) else None for unit in units]

    @property
    def are_used_up(self) -> bool:
        return self._asked == len(self._keep)

    def check_used_up(self) -> None:
        if not self.are_used_up:
            raise self._changed()

    def _changed(self) -> InputError:
        return InputError(
            f"the file no longer has {len(self._keep):,} pairs; it has changed since it was read", self._name
        )


def copy_side(path: PathName, encoding: str, keep: np.ndarray, stream: IO[bytes]) -> None:
    name, kind, _, blocks = open_corpus(path, encoding, lambda size: None)
    choices = _Choices(keep, name)
    _write(_conllu(lines_in(blocks), choices) if kind == CONLLU else _lines(lines_in(blocks), choices), stream)
    choices.check_used_up()


def copy_both_sides(
    path: PathName, encoding: str, languages: LanguagePair | None, keep: np.ndarray, stream: IO[bytes]
) -> None:
    name, kind, pieces, blocks = open_corpus(path, encoding, lambda size: None)
    choices = _Choices(keep, name, languages if kind else None)
    if kind == XML:
        read = element_reader()
        copy_elements(pieces, name, xml_encoding(encoding), lambda element: _keeps(read(element), choices), stream)
    elif kind == PO:
        _write(_po(lines_in(blocks), name, choices), stream)
    else:
        table, blocks = find_table(blocks, name, languages)
        if table and _is_marked_or_recoded(path, encoding):
            stream.write(codecs.BOM_UTF8)  # Without it, Excel would not read the copy as UTF-8.
        _write(_table(blocks, table, name, choices) if table else _lines(lines_in(blocks), choices), stream)
    choices.check_used_up()


def _is_marked_or_recoded(path: PathName, encoding: str) -> bool:
    with open_input(path) as stream:
        start = stream.read(len(codecs.BOM_UTF8))
    return start == codecs.BOM_UTF8 or codecs.lookup(stated_encoding(start, encoding)).name not in _UTF8


def _write(lines: Iterable[str], stream: IO[bytes]) -> None:
    stream.writelines(f"{line}\n".encode() for line in lines)


def _lines(lines: Iterable[str], choices: _Choices) -> Iterator[str]:
    # Reading passes over surplus blank lines at the end.
    return (line for line in lines if (line.strip() or not choices.are_used_up) and choices.next())


def _conllu(lines: Iterator[str], choices: _Choices) -> Iterator[str]:
    for is_blank, run in groupby(lines, lambda line: not line.strip(" \t")):
        paragraph = [] if is_blank else list(run)
        if paragraph and (not any(map(_CONLLU_SENTENCE.match, paragraph)) or choices.next()):
            yield from [*paragraph, ""]


def _keeps(units: list[Unit], choices: _Choices) -> bool:
    kept = choices.of(units)
    if any(kept):
        for unit, is_kept in zip(units, kept, strict=True):
            if is_kept is False:
                drop_translation(unit)
    return any(kept)


def _po(lines: Iterator[str], name: str, choices: _Choices) -> Iterator[str]:
    """An entry needs all its plural forms, so it stays or goes with its first pair."""
    parsed, copied = tee(lines)
    for entry in read_entries(parsed, name):
        own = list(islice(copied, len(entry.lines)))
        if not entry.units:
            yield from (_CHARSET.sub(_as_utf8, line) for line in own)
        elif next((kept for kept in choices.of(entry.units) if kept is not None), False):
            yield from own


def _as_utf8(charset: re.Match[str]) -> str:
    return charset[0] if charset[0].lower() == "utf-8" else "UTF-8"


def _table(blocks: Iterator[bytes], table: Table, name: str, choices: _Choices) -> Iterator[str]:
    """A row's lines reach to the next row. Titles and the header are copied."""
    parsed, copied = tee(blocks)
    lines, number, is_kept = lines_in(copied), 1, True
    for row, unit in table_rows(parsed, table, name):
        yield from (line for line in islice(lines, row.line - number) if is_kept)
        number, is_kept = row.line, unit is None or choices.of([unit]) == [True]
    if is_kept:
        yield from lines
