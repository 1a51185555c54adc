"""The dictionary as a table: a header, then source, target, score and count, divided by tabs.

A spreadsheet would run a cell that starts with `=`, `+`, `-` or `@`, and CSV readers take a leading `"` as quoting.
Such a word gets an apostrophe before it, as does a word with a space at either end, and one that would read as
already guarded. All other words stand as they are, so splitting lines at tabs and a CSV reader give the same cells.
The one exception is a word that holds a tab or a line end, which is quoted as in CSV.
"""

import csv
import math
import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import IO

from syntalign.data.lexicon import Lexicon
from syntalign.errors import InputError
from syntalign.runtime.output import PathName
from syntalign.text.lines import MAX_LINE_BYTES, display_name, read_lines

DICTIONARY_FILE = "dictionary.tsv"
COLUMNS = ("source", "target", "score", "count")

_NEEDS_GUARD = re.compile(r"""'*[-=+@"\s]|.* \Z""", re.DOTALL)
_NEEDS_QUOTES = re.compile(r"[\t\n\r]")
_GROUPED_DIGITS = re.compile(r"\d{1,3}(?:[.,'’\s]\d{3})+(?:[.,]00?)?")
_SEPARATORS = "\t,;"
_LINES_ABOVE_HEADER = 20
_ROWS_AT_ONCE = 1 << 16


def write_dictionary(lexicon: Lexicon, stream: IO[bytes]) -> None:
    source_cells, target_cells = (
        list(map(tab_cell, side.words)) for side in (lexicon.source_words, lexicon.target_words)
    )
    stream.write(("\t".join(COLUMNS) + "\n").encode())
    for start in range(0, len(lexicon), _ROWS_AT_ONCE):
        columns = (lexicon.sources, lexicon.targets, lexicon.scores, lexicon.counts)
        rows = zip(*(column[start : start + _ROWS_AT_ONCE].tolist() for column in columns), strict=True)
        lines = [f"{source_cells[s]}\t{target_cells[t]}\t{score:.6f}\t{count}\n" for s, t, score, count in rows]
        stream.write("".join(lines).encode())


def read_dictionary(path: PathName, encoding: str = "utf-8") -> Lexicon:
    """Read the table, also as a spreadsheet saves it again: with other separators, columns, titles or number forms."""
    return Lexicon.from_entries(_entries(path, encoding))


def guarded(text: str) -> str:
    return f"'{text}" if _NEEDS_GUARD.match(text) else text


def tab_cell(word: str) -> str:
    cell = guarded(word)
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell


def unguarded(cell: str) -> str:
    if not _is_guarded(cell):
        cell = cell.strip(" ")
    return unicodedata.normalize("NFC", cell[1:] if _is_guarded(cell) else cell)


def _is_guarded(cell: str) -> bool:
    return cell.startswith("'") and _NEEDS_GUARD.match(cell, 1) is not None


def _entries(path: PathName, encoding: str) -> Iterator[tuple[str, str, float, int]]:
    name, lines = display_name(path), read_lines(path, encoding)
    header_line, separator, names = _header(lines, name)
    source, target, score, count = map(names.index, COLUMNS)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    rows = csv.reader((line + "\n" for line in lines), delimiter=separator, strict=True)
    as_word, as_score, as_count = cache(unguarded), cache(parsed_score), cache(_count)
    line = header_line
    try:
        for row in rows:
            if "".join(row).strip():
                if len(row) > len(names) and "".join(row[len(names) :]).strip():
                    raise ValueError(f"the row has {len(row)} cells, and the header {len(names)}")
                row += [""] * (len(names) - len(row))
                word, translation = as_word(row[source]), as_word(row[target])
                if not word or not translation:
                    raise ValueError("a row needs a source word and a target word")
                yield word, translation, as_score(row[score]), as_count(row[count])
            line = header_line + rows.line_num
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{error}; mend or delete this row", name, line + 1) from None
    except csv.Error as error:
        raise InputError(f"the row's quotes are broken ({error}); write a word \" as '\"", name, line + 1) from None


def _header(lines: Iterator[str], name: str) -> tuple[int, str, list[str]]:
    """The header's line number, its separator, and its names in lower case."""
    for number, line in enumerate(islice(lines, _LINES_ABOVE_HEADER + 1), 1):
        for separator in _SEPARATORS:
            names = [cell.strip(' "').lower() for cell in line.split(separator)]
            if set(COLUMNS) <= set(names):
                return number, separator, names
    raise InputError(f"found no header; the table must begin with a row that names {', '.join(COLUMNS)}", name)


def parsed_score(cell: str) -> float:
    """A score is at most 1, so a comma in it is a decimal mark."""
    text = cell.replace(",", ".").strip()
    score = _number(text[:-1]) / 100 if text.endswith("%") else _number(text)
    if not 0 <= score <= 1:
        raise ValueError(f"the score {cell!r} is not a number from 0 to 1")
    return score


def _count(cell: str) -> int:
    """A count is whole, so a mark before three digits groups thousands."""
    text = cell.strip()
    if not text.isdecimal() and _GROUPED_DIGITS.fullmatch(text):
        text = re.sub(r"[.,]00?$|\D", "", text)
    count = _number(text.replace(",", "."))
    if not (0 <= count < 2**53 and count.is_integer()):
        raise ValueError(f"the count {cell!r} is not a whole number")
    return int(count)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
