"""Corpus files of any kind that we read: one side's sentences, or both sides' in one file."""

import stat
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from syntalign.corpus import po
from syntalign.corpus.bilingual import PO, XML, format_of, xml_units
from syntalign.corpus.conllu import is_conllu, read_conllu
from syntalign.corpus.pairs import read_pairs
from syntalign.corpus.plain import read_plain
from syntalign.corpus.table import find_table, notice_layout, table_rows
from syntalign.corpus.units import Pairing, Unit, read_units
from syntalign.data.bitext import Text
from syntalign.errors import InputError
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log
from syntalign.text.languages import LanguagePair
from syntalign.text.lines import ONE_ENCODING, blocks_in, display_name, lines_in, read_pieces

# Called with the size of each block that is read. It may raise, to stop the reading.
OnBlock = Callable[[int], None]

CONLLU = "CoNLL-U"

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


class Side(NamedTuple):
    """One language's sentences, as they were given."""

    text: Text
    name: str
    is_plain: bool  # Lines that were split at spaces, where CoNLL-U or a list states each token.
    is_raw: bool = False  # From a translator's file, so never tokenized.


class PeekedFile(NamedTuple):
    """A file of which only the start has been read. Use one of its two streams."""

    name: str
    format: str | None  # A translator's format, CONLLU, or None for lines of text.
    pieces: Iterator[bytes]  # For XML.
    blocks: Iterator[bytes]


def read_side(path: PathName, encoding: str, on_block: OnBlock, keep_text: bool = False) -> Side:
    name, kind, _, blocks = check_one_side(open_corpus(path, encoding, on_block))
    return Side(read_conllu(blocks, name, keep_text) if kind else read_plain(blocks, keep_text), name, not kind)


def check_one_side(opened: PeekedFile) -> PeekedFile:
    if opened.format in (XML, PO):
        raise InputError(
            f"a {opened.format} file holds both languages; give it alone, and choose them with --languages", opened.name
        )
    return opened


def read_both_sides(
    path: PathName, encoding: str, on_block: OnBlock, keep_text: bool = False, languages: LanguagePair | None = None
) -> tuple[Side, Side]:
    return both_sides_of(open_corpus(path, encoding, on_block), encoding, keep_text, languages)


def both_sides_of(
    opened: PeekedFile, encoding: str, keep_text: bool, languages: LanguagePair | None
) -> tuple[Side, Side]:
    name, kind, pieces, blocks = opened
    units: Iterable[Unit] | None = None
    if kind == CONLLU:
        raise InputError("a CoNLL-U file holds one language; give its translation as a second file", name)
    if kind == XML:
        units = xml_units(pieces, name, encoding)
    elif kind == PO:
        units = (unit for _, own in po.read_entries((f"{line}\n" for line in lines_in(blocks)), name) for unit in own)
    else:
        table, blocks = find_table(blocks, name, languages)
        if table:
            notice_layout(table, name)
            units, languages = (unit for _, unit in table_rows(lines_in(blocks), table, name) if unit), None
    both = (
        read_pairs(blocks, name, keep_text) if units is None else read_units(units, Pairing(name, languages), keep_text)
    )
    is_raw = units is not None
    return Side(both.source, f"{name} (source)", True, is_raw), Side(both.target, f"{name} (target)", True, is_raw)


def is_pipe(path: PathName) -> bool:
    try:
        return str(path) == "-" or stat.S_ISFIFO(Path(path).stat().st_mode)
    except OSError:
        return False


def known_size(path: PathName) -> int | None:
    """How many bytes reading will give, for an estimate of the time."""
    try:
        return None if is_pipe(path) or Path(path).suffix in _COMPRESSED else Path(path).stat().st_size
    except OSError:
        return None


def open_corpus(path: PathName, encoding: str, on_block: OnBlock, *, eager: bool = False) -> PeekedFile:
    name, rest = display_name(path), read_pieces(path, eager=eager)
    start = next(rest, b"")
    kind = format_of(name, start, encoding)
    encoding = po.file_encoding(start, encoding, name) if kind == PO else encoding

    def pieces() -> Iterator[bytes]:
        for piece in chain([start], rest):
            on_block(len(piece))
            yield piece

    def checked() -> Iterator[bytes]:
        only_ascii = True
        for block in blocks_in(pieces(), encoding, name):
            if only_ascii and not block.isascii():
                only_ascii = False
                _notice_misread_utf8(block.decode(), encoding, name)
            yield block

    if kind:
        return PeekedFile(name, kind, pieces(), checked())
    blocks = checked()
    first = next(blocks, b"")
    return PeekedFile(
        name, CONLLU if is_conllu(name, first) else None, iter(()), chain([first] if first else [], blocks)
    )


def _notice_misread_utf8(text: str, encoding: str, name: str) -> None:
    """Latin-1 takes any bytes, so a UTF-8 file beside a Latin-1 one would be garbled without an error."""
    try:
        raw = text.encode(encoding)
        if not raw.isascii() and raw.decode().lstrip("\ufeff") != text.lstrip("\ufeff"):
            log.warning(f"{name} looks like UTF-8, and is read as {encoding}. {ONE_ENCODING}")
    except UnicodeError:
        pass
