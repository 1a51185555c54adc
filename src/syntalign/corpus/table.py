"""A corpus in two columns of a table: CSV, or TSV with a header."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, tee
from typing import IO, NamedTuple

from syntalign.corpus.building import Cells, is_from_sentences, read_cells
from syntalign.corpus.files import Batch, CorpusFile
from syntalign.corpus.units import KeepFlags, is_note, note_cell
from syntalign.errors import InputError
from syntalign.text.columns import NOTE_TITLE, Layout, header_layout, layout_without_header
from syntalign.text.delimited import SAMPLE_LINES, Row, declared_separator, likely_separators, rows_of
from syntalign.text.lines import lines_as_written, lines_in

# The apostrophe that keeps a spreadsheet from taking a sentence for a formula.
_FORMULA_GUARD = re.compile(r"""^'(?='*[-=+@"])""")


class _Table(NamedTuple):
    separator: str
    layout: Layout
    notes: int | None = None  # The column of an earlier run's notes.

    @property
    def width(self) -> int:
        return max(len(self.layout.titles), 0 if self.notes is None else self.notes + 1)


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
    number, has_header = 1, bool(table.layout.header_line)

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
        if cells is None:
            is_header = has_header and row.line >= table.layout.header_line
            titled = _with_cell(data, row, table, NOTE_TITLE) if is_header and verdicts.has_notes else data
            kept.write(titled if verdicts.is_marking else data)
            rejected.write(titled if row.line == table.layout.header_line else b"")
            continue
        is_kept = verdicts.next()
        # Under no header, other programs count on two columns.
        if verdicts.is_marking or (verdicts.has_notes and has_header and not is_kept):
            data = _with_cell(data, row, table, note_cell(verdicts.note, has_header))
        (kept if is_kept else rejected).write(data)
    kept.writelines(line.encode() for line in written)


def _with_cell(data: bytes, row: Row, table: _Table, note: str) -> bytes:
    """The row with a note in its column. The other cells stay as written, unless some come after that one."""
    column, bare = table.width if table.notes is None else table.notes, data.rstrip(b"\r\n")
    # Between tabs, some programs take a quote for text and others do not.
    note = note.replace('"', "'") if table.separator == "\t" else note
    if len(row.cells) <= column:
        bare += _joined([*[""] * (column - len(row.cells) + 1), note], table.separator)
    elif row.cells[column] != note:
        bare = _joined([*row.cells[:column], note, *row.cells[column + 1 :]], table.separator)
    return bare + data[len(data.rstrip(b"\r\n")) :]


def _joined(cells: list[str], separator: str) -> bytes:
    if separator == "\t" and not any(re.search('^"|[\t\r\n]', cell) for cell in cells):
        return separator.join(cells).encode()
    csv.writer(text := io.StringIO(), delimiter=separator).writerow(cells)
    return text.getvalue().removesuffix("\r\n").encode()


def _rows(lines: Iterable[str], table: _Table, file: CorpusFile) -> Iterator[tuple[Row, Cells | None]]:
    """Each row, with its pair unless it is a title or a header."""
    layout, name, width = table.layout, file.name, table.width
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
    found = {separator: without_notes(_first_rows(sample, separator)) for separator in separators}
    rows = {separator: own for separator, (own, _) in found.items()}
    for separator in separators:
        # "source,target" in one of two tab-separated cells is no header.
        candidates = [row for row in rows[separator] if separator == "\t" or "\t" not in sample[row.line - 1].strip()]
        if layout := header_layout(candidates, request.languages, request.columns, file.name):
            return _Table(separator, layout, found[separator][1])
    separator = separators[0]
    divided = [row for row in rows[separator] if len(row.cells) > 1]
    is_meant = separator != "\t" and (file.suffix == ".csv" or len(separators) == 1 or request.columns)
    if not is_meant or 2 * len(divided) <= len(rows[separator]):
        return None
    return _Table(separator, layout_without_header(divided, request.columns, file.name), found[separator][1])


def without_notes(rows: list[Row]) -> tuple[list[Row], int | None]:
    """A table's first rows without a last column of our notes, and the number of that column wherever it is."""
    column = next((place for row in rows for place, cell in enumerate(row.cells) if place > 1 and is_note(cell)), None)
    if column is None or any("".join(row.cells[column + 1 :]) for row in rows):
        return rows, column
    return [row._replace(cells=row.cells[:column]) for row in rows], column


def _first_rows(sample: list[str], separator: str) -> list[Row]:
    rows = []
    with suppress(InputError):  # The sample may end inside a cell, and the separator may be the wrong one.
        for row in rows_of(sample, separator, ""):
            rows.append(row)
    return rows
