"""One file with both languages: which format it has, and its units if it is a translator's."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

from syntalign.corpus import po
from syntalign.corpus.inline import local_name
from syntalign.corpus.tmx import default_source, tmx_unit
from syntalign.corpus.units import Unit
from syntalign.corpus.xliff import xliff_units
from syntalign.errors import InputError, UsageError
from syntalign.runtime.progress import log
from syntalign.text.columns import Header, find_header
from syntalign.text.delimited import SAMPLE_LINES, Row, likely_separators, rows_of
from syntalign.text.languages import LanguagePair
from syntalign.text.lines import check_encoding, lines_in, stated_encoding

XML, PO = "TMX or XLIFF", "PO"

_SNIFFED_BYTES = 1 << 16
_COMPRESSION = r"(?:\.(?:gz|bz2|xz|zst))?$"
_NAMES = {
    XML: re.compile(rf"\.(?:tmx|xlf|\w*xliff){_COMPRESSION}", re.I),
    PO: re.compile(rf"\.pot?{_COMPRESSION}", re.I),
}
_CSV_NAME = re.compile(rf"\.csv{_COMPRESSION}", re.I)
_STARTS = {
    XML: re.compile(
        r"\s*+(?:<!--(?>.*?-->)\s*+)*+<(?:\?xml\s|!DOCTYPE\s+(?:tmx|xliff)|(?:\w+:)?(?:tmx|xliff)[\s>])", re.S
    ),
    PO: re.compile(r'(?:#[^\r\n]*+|\s++)*+msg(?:id|ctxt)[ \t]+"[^\r\n]*"[ \t]*[\r\n]\s*(?:"|msg)'),
}


class Table(NamedTuple):
    """How a table is laid out. Without a header, `header_line` is 0."""

    separator: str
    header: Header
    header_line: int
    titles: list[str]


def format_of(name: str, start: bytes, encoding: str) -> str | None:
    """XML, PO, or None for lines of text. `pt.po` may well be Portuguese or Polish text, so a name is not enough."""
    text = ""
    with suppress(UnicodeError):
        text = start[:_SNIFFED_BYTES].decode(stated_encoding(start, encoding), "replace").lstrip("\ufeff")
    for kind, is_like in ((XML, text.lstrip().startswith("<")), (PO, "msgid" in text)):
        if _STARTS[kind].match(text) or (is_like and _NAMES[kind].search(name)):
            return kind
    return None


def xml_encoding(encoding: str) -> str | None:
    """What overrides the file's own declaration: nothing, unless the user names another encoding than the default."""
    name = codecs.lookup(encoding).name
    return None if name.startswith(("utf-8", "utf-16")) else name.replace("iso8859", "iso-8859").replace("_", "-")


def po_encoding(start: bytes, encoding: str, name: str) -> str:
    declared = po.declared_encoding(start) if codecs.lookup(encoding).name == "utf-8" else encoding
    try:
        check_encoding(declared)
    except UsageError:
        raise InputError(f"the header names the unknown charset {declared}; give --encoding", name) from None
    return declared


def element_reader() -> Callable[[Any], list[Unit]]:
    """A function that gives the units in each of one file's elements."""
    source = None

    def units(element: Any) -> list[Unit]:
        nonlocal source
        if local_name(element) != "tu":
            return xliff_units(element)
        source = default_source(element) if source is None else source
        return [tmx_unit(element, source)]

    return units


def find_table(
    blocks: Iterator[bytes], name: str, languages: LanguagePair | None
) -> tuple[Table | None, Iterator[bytes]]:
    """The file's layout, or None for lines that `|||` or a tab divides under no header; and all the blocks again."""
    taken = list(islice(blocks, 1))
    sample = [line.decode() for block in taken for line in block.split(b"\n", SAMPLE_LINES)[:-1]]
    return _table(sample, name, languages), chain(taken, blocks)


def table_rows(blocks: Iterable[bytes], table: Table, name: str) -> Iterator[tuple[Row, Unit | None]]:
    """Each row, with its unit unless it is a title or a header."""
    (_, source, target, languages), width = table.header, len(table.titles)
    for row in rows_of(lines_in(blocks), table.separator, name):
        # Tables that were joined repeat their header.
        if row.line <= table.header_line or (table.header_line and row.cells == table.titles):
            yield row, None
            continue
        if "".join(row.cells[width:]).strip():
            above = "the header" if table.header_line else "the first row"
            remedy = f'put "quotes" around a cell that holds {table.separator!r}'
            raise InputError(f"the row has {len(row.cells)} cells, and {above} {width}; {remedy}", name, row.line)
        cells = row.cells + [""] * (width - len(row.cells))
        yield row, Unit((cells[source], cells[target]), languages, row.line)


def notice_layout(table: Table, name: str) -> None:
    if table.header_line:
        source, target = (table.titles[column].strip() for column in (table.header.source, table.header.target))
        log.info(f"{name}: reading the columns {source!r} and {target!r}, under the header on line {table.header_line}")
    else:
        log.warning(f"{name}: no header names the languages, so the first row is a pair; if it is one, use --languages")


def _table(sample: list[str], name: str, languages: LanguagePair | None) -> Table | None:
    filled = [line for line in sample if line.strip()]
    if 2 * sum("|||" in line for line in filled) >= len(filled):
        return None
    separators = likely_separators(sample)
    rows = {separator: _first_rows(sample, separator) for separator in separators}
    for separator in separators:
        # "source,target" in one of two tab-separated cells is no header.
        candidates = [row for row in rows[separator] if separator == "\t" or "\t" not in sample[row.line - 1].strip()]
        if header := find_header(candidates, languages, name):
            return Table(separator, header, *candidates[header.index])
    separator = separators[0]
    divided = [row for row in rows[separator] if len(row.cells) > 1]
    is_csv = separator != "\t" and (_CSV_NAME.search(name) or len(separators) == 1)
    if not is_csv or 2 * len(divided) <= len(rows[separator]):
        return None
    line, cells = divided[0]
    if "".join(cells[2:]).strip():
        remedy = "add a header that names two of them by language, as in en,de, or give their titles with --languages"
        raise InputError(f"the table has {len(cells)} columns and no header that we know; {remedy}", name, line)
    return Table(separator, Header(0, 0, 1, (None, None)), 0, cells[:2])


def _first_rows(sample: list[str], separator: str) -> list[Row]:
    rows = []
    with suppress(InputError):  # The sample may end inside a cell, and the separator may be the wrong one.
        for row in rows_of(sample, separator, ""):
            rows.append(row)
    return rows
