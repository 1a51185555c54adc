"""Tables as people and spreadsheets save them: cells divided by tabs, semicolons or commas."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from syntalign.errors import InputError
from syntalign.runtime.output import PathName
from syntalign.text.columns import Header, find_header
from syntalign.text.lines import MAX_LINE_BYTES, display_name, read_lines

__all__ = ["Header", "Row", "declared_separator", "find_header", "likely_separators", "read_rows", "rows_of"]

SAMPLE_LINES = 200

_SEPARATORS = "\t;,"
_DECLARATION = re.compile(r'"?sep=([^\w"])"?[\t;,]*', re.IGNORECASE)
_QUOTED_TAB_CELLS = re.compile(r'(?:^|\t)"(?:[^"]|"")*+"(?=\t|$)', re.MULTILINE)
_LINES_IN_A_TAB_ROW = 100


class Row(NamedTuple):
    line: int  # Where it starts, counted from 1.
    cells: list[str]


def read_rows(path: PathName, encoding: str = "utf-8") -> Iterator[Row]:
    """The rows that are not blank. The first lines decide the separator, and a line without it is one cell."""
    lines = read_lines(path, encoding)
    sample = list(islice(lines, SAMPLE_LINES))
    return rows_of(chain(sample, lines), likely_separators(sample)[0], display_name(path))


def likely_separators(sample: Sequence[str]) -> list[str]:
    """The separators, best first: that which divides most lines, and most of them alike. Excel's `sep=;` settles it."""
    if sample and (declared := declared_separator(sample[0])):
        return [declared]

    def merit(separator: str) -> int:
        _allow_long_cells()
        rows = csv.reader((line.replace("\r", " ") + "\n" for line in sample), delimiter=separator)
        try:
            widths = Counter(len(row) for row in rows if len(row) > 1)
        except csv.Error:
            return 0
        # Sentences hold commas far more often than tabs.
        if separator == "\t":
            return 3 * max(widths.total(), sum("\t" in line for line in sample))
        return widths.total() + max(widths.values(), default=0)

    return sorted(_SEPARATORS, key=merit, reverse=True)


def declared_separator(first_line: str) -> str | None:
    found = _DECLARATION.fullmatch(first_line.rstrip("\r\n"))
    return found[1] if found else None


def rows_of(
    lines: Iterable[str], separator: str, name: str, *, keep_spaces: bool = False, is_quoted: bool = False
) -> Iterator[Row]:
    """The rows that are not blank, from a file's lines without their LF.

    `keep_spaces` keeps those that start a cell. `is_quoted` says that CSV's quoting holds even between tabs.
    """
    may_be_bare = separator == "\t" and not is_quoted
    for row in _tab_rows(iter(lines)) if may_be_bare else _csv_rows(lines, separator, name, keep_spaces):
        if "".join(row.cells).strip() and not (row.line == 1 and _DECLARATION.fullmatch(separator.join(row.cells))):
            yield row


def _csv_rows(lines: Iterable[str], separator: str, name: str, keep_spaces: bool) -> Iterator[Row]:
    start, size, held = 1, 0, list[str]()

    def limited() -> Iterator[str]:
        nonlocal size
        for line in lines:
            size += len(line) + 1
            if size > MAX_LINE_BYTES:
                raise InputError(
                    f"the row is longer than {MAX_LINE_BYTES >> 20} MiB; is a quote left open?", name, start
                )
            held.append(line + "\n")
            yield held[-1]

    _allow_long_cells()
    rows = csv.reader(limited(), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in rows:
            # Spaces are skipped at first, since people type them before a cell's opening quote too.
            if keep_spaces and any(f" {cell}" in line for cell in cells if cell for line in held):
                with suppress(csv.Error):
                    spaced = next(csv.reader(held, delimiter=separator))
                    if len(spaced) == len(cells):
                        cells = [a if a.lstrip(" ") == b else b for a, b in zip(spaced, cells, strict=True)]
            yield Row(start, cells)
            held.clear()
            start, size = rows.line_num + 1, 0
    except csv.Error as error:
        reason = str(error).partition(" - ")[0]
        remedy = 'put "quotes" around the whole cell, and double those inside it'
        raise InputError(f"the row's quotes are broken ({reason}); {remedy}", name, start) from None


def _tab_rows(lines: Iterator[str]) -> Iterator[Row]:
    """Spreadsheets quote tab-separated cells as in CSV, and scripts do not: there a quote is text, and may be alone."""
    ahead = deque(islice(lines, SAMPLE_LINES))
    sample = "\n".join(line.rstrip("\r") for line in ahead)
    stray = _QUOTED_TAB_CELLS.sub("", sample).count('"')
    may_be_quoted = 2 * stray <= sample.count('"') - stray
    number = 1
    while ahead:
        cells, used = ahead[0].rstrip("\r").split("\t"), 1
        if may_be_quoted and (ahead[0].startswith('"') or '\t"' in ahead[0]):
            cells, used = _quoted_tab_row(ahead) or (cells, used)
        yield Row(number, cells)
        for _ in range(used):
            ahead.popleft()
        ahead.extend(islice(lines, used))
        number += used


def _quoted_tab_row(lines: Iterable[str]) -> tuple[list[str], int] | None:
    """The first row's cells and its number of lines, if its quotes follow CSV's rules."""
    _allow_long_cells()
    rows = csv.reader((line + "\n" for line in islice(lines, _LINES_IN_A_TAB_ROW)), delimiter="\t", strict=True)
    try:
        cells = next(rows)
    except csv.Error:
        return None
    # A speech that opens in one row and closes in a later one would swallow the rows between.
    return None if any("\n" in cell and "\t" in cell for cell in cells) else (cells, rows.line_num)


def _allow_long_cells() -> None:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
