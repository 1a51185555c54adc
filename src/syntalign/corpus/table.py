"""A corpus in two columns of a table: CSV, or TSV with a header."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, tee
from typing import IO, NamedTuple

from syntalign.corpus.units import KeepFlags, Unit
from syntalign.errors import InputError
from syntalign.runtime.progress import log
from syntalign.text.columns import Header, find_header
from syntalign.text.delimited import SAMPLE_LINES, Row, declared_separator, likely_separators, rows_of
from syntalign.text.languages import LanguagePair

_CSV_NAME = re.compile(r"\.csv(?:\.(?:gz|bz2|xz|zst))?$", re.I)


class Table(NamedTuple):
    """How a table is laid out. Without a header, `header_line` is 0."""

    separator: str
    header: Header
    header_line: int
    titles: list[str]


def find_table(
    blocks: Iterator[bytes], name: str, languages: LanguagePair | None
) -> tuple[Table | None, Iterator[bytes]]:
    """The file's layout, or None for lines that `|||` or a tab divides under no header; and all the blocks again."""
    taken = list(islice(blocks, 1))
    sample = [line.decode() for block in taken for line in block.split(b"\n", SAMPLE_LINES)[:-1]]
    return _table(sample, name, languages), chain(taken, blocks)


def table_rows(lines: Iterable[str], table: Table, name: str) -> Iterator[tuple[Row, Unit | None]]:
    """Each row, with its unit unless it is a title or a header. Its id is its cell under "id", or else its line."""
    (_, source, target, languages), width = table.header, len(table.titles)
    titles = [title.strip().lower() for title in table.titles] if table.header_line else []
    id_column = next((k for k, title in enumerate(titles) if title == "id" and k not in (source, target)), None)
    for row in rows_of(lines, table.separator, name):
        # Tables that were joined repeat their header.
        if row.line <= table.header_line or (table.header_line and row.cells == table.titles):
            yield row, None
            continue
        if "".join(row.cells[width:]).strip():
            above = "the header" if table.header_line else "the first row"
            remedy = f'put "quotes" around a cell that holds {table.separator!r}'
            raise InputError(f"the row has {len(row.cells)} cells, and {above} {width}; {remedy}", name, row.line)
        cells = row.cells + [""] * (width - len(row.cells))
        key = str(row.line) if id_column is None else cells[id_column]
        yield row, Unit((cells[source], cells[target]), languages, row.line, None, (key,))


def write_back(
    lines: Iterable[str], table: Table, name: str, verdicts: KeepFlags, kept: IO[bytes], rejected: IO[bytes]
) -> None:
    """The lines come with their ends. Both copies get the header, and Excel's line that names the separator."""
    parsed, written = tee(lines)
    number = 1

    def take(count: int) -> bytes:
        nonlocal number
        taken = "".join(islice(written, count))
        if number == 1 and declared_separator(first := taken[: taken.find("\n") + 1]):
            rejected.write(first.encode())
        number += count
        return taken.encode()

    for row, unit in table_rows((line.rstrip("\r\n") for line in parsed), table, name):
        kept.write(take(row.line - number))
        data = take(1 + sum(cell.count("\n") for cell in row.cells))
        (kept if unit is None or all(verdicts.of(unit).values()) else rejected).write(data)
        if row.line == table.header_line:
            rejected.write(data)
    kept.writelines(line.encode() for line in written)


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
