"""A corpus in two columns of a table: CSV, or TSV with a header."""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, tee
from typing import IO, NamedTuple

from syntalign.corpus.building import Cells, is_from_sentences, read_cells
from syntalign.corpus.files import Batch, CorpusFile
from syntalign.corpus.units import KeepFlags
from syntalign.errors import InputError
from syntalign.text.columns import Layout, header_layout, layout_without_header
from syntalign.text.delimited import SAMPLE_LINES, Row, declared_separator, likely_separators, rows_of
from syntalign.text.lines import lines_as_written, lines_in

# The apostrophe that keeps a spreadsheet from taking a sentence for a formula.
_FORMULA_GUARD = re.compile(r"""^'(?='*[-=+@"])""")


class _Table(NamedTuple):
    separator: str
    layout: Layout


def matches(file: CorpusFile) -> bool:
    return _find_table(file) is not None


def is_csv(file: CorpusFile) -> bool:
    table = _find_table(file)
    return table is not None and table.separator != "\t"


def read(file: CorpusFile) -> Iterator[Batch]:
    table = _find_table(file)
    assert table is not None
    table.layout.notice(file.name)
    lines = lines_in(file.blocks(), keep_returns=file.request.keep_text)
    rows = (cells for _, cells in _rows(lines, table, file) if cells)
    if is_from_sentences(table.layout):
        rows = (
            (line, _FORMULA_GUARD.sub("", a or ""), _FORMULA_GUARD.sub("", b or ""), key) for line, a, b, key in rows
        )
    return read_cells(rows, file.name, table.layout, file.request)


def write_back(file: CorpusFile, verdicts: KeepFlags, kept: IO[bytes], rejected: IO[bytes]) -> None:
    """Both copies get the header, and Excel's line that names the separator."""
    table = _find_table(file)
    assert table is not None
    if file.start.startswith(codecs.BOM_UTF8) or not codecs.lookup(file.encoding).name.startswith("utf-8"):
        for stream in (kept, rejected):
            stream.write(codecs.BOM_UTF8)  # Without it, Excel would not read the copy as UTF-8.
    parsed, written = tee(lines_as_written(file.path, file.encoding))
    number = 1

    def take(count: int) -> bytes:
        nonlocal number
        taken = "".join(islice(written, count))
        if number == 1 and declared_separator(first := taken[: taken.find("\n") + 1]):
            rejected.write(first.encode())
        number += count
        return taken.encode()

    for row, cells in _rows((line.rstrip("\r\n") for line in parsed), table, file):
        kept.write(take(row.line - number))
        data = take(1 + sum(cell.count("\n") for cell in row.cells))
        (kept if cells is None or verdicts.next() else rejected).write(data)
        if row.line == table.layout.header_line:
            rejected.write(data)
    kept.writelines(line.encode() for line in written)


def _rows(lines: Iterable[str], table: _Table, file: CorpusFile) -> Iterator[tuple[Row, Cells | None]]:
    """Each row, with its pair unless it is a title or a header."""
    layout, name, width = table.layout, file.name, len(table.layout.titles)
    for row in rows_of(lines, table.separator, name, keep_spaces=file.request.keep_text):
        pair = layout.pair_in(*row)
        if len(row.cells) > width and pair and "".join(row.cells[width:]).strip():
            above = "the header" if layout.header_line else "the first row"
            found = f"the row has {len(row.cells)} cells, and {above} {width}"
            raise InputError(f'{found}; put "quotes" around a cell that holds {table.separator!r}', name, row.line)
        yield row, pair


def _find_table(file: CorpusFile) -> _Table | None:
    """None for lines that `|||` or a tab divides under no header."""
    sample, request = [line.decode() for line in file.first_block.split(b"\n", SAMPLE_LINES)[:-1]], file.request
    filled = [line for line in sample if line.strip()]
    if 2 * sum("|||" in line for line in filled) >= len(filled):
        return None
    separators = likely_separators(sample)
    rows = {separator: _first_rows(sample, separator) for separator in separators}
    for separator in separators:
        # "source,target" in one of two tab-separated cells is no header.
        candidates = [row for row in rows[separator] if separator == "\t" or "\t" not in sample[row.line - 1].strip()]
        if layout := header_layout(candidates, request.languages, request.columns, file.name):
            return _Table(separator, layout)
    separator = separators[0]
    divided = [row for row in rows[separator] if len(row.cells) > 1]
    is_meant = separator != "\t" and (file.suffix == ".csv" or len(separators) == 1 or request.columns)
    if not is_meant or 2 * len(divided) <= len(rows[separator]):
        return None
    return _Table(separator, layout_without_header(divided, request.columns, file.name))


def _first_rows(sample: list[str], separator: str) -> list[Row]:
    rows = []
    with suppress(InputError):  # The sample may end inside a cell, and the separator may be the wrong one.
        for row in rows_of(sample, separator, ""):
            rows.append(row)
    return rows
