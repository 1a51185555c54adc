"""The dictionary's files: a table with a header as TSV or CSV, TBX, or MUSE's two words a line.

A spreadsheet would run a cell that starts with `=`, `+`, `-` or `@`, and CSV readers take a leading `"` as quoting.
Such a cell gets an apostrophe before it, as does one with a space at either end, and one that would read as already
guarded. All others stand as they are, so splitting TSV at tabs and a CSV reader give the same cells. The one exception
is a word that holds a tab or a line end, which is quoted as in CSV.
"""

import codecs
import csv
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import IO

from syntalign.data.terms import DictionaryRow, Term
from syntalign.data.vocabulary import fold
from syntalign.errors import InputError, UsageError, check_choice
from syntalign.formats.tbx import write_tbx
from syntalign.formats.word_pairs import write_word_pairs
from syntalign.runtime.output import PathName
from syntalign.runtime.output_guard import check_suffix
from syntalign.runtime.progress import log
from syntalign.text.languages import as_code
from syntalign.text.lines import MAX_LINE_BYTES, display_name, read_lines

DICTIONARY_FILE = "dictionary.tsv"
FORMATS = ("tsv", "csv", "tbx", "muse")
COLUMNS = (
    *("source", "target", "score", "p(target|source)", "p(source|target)", "count"),
    *("source_example", "target_example"),
)

_COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
_SPREADSHEETS = ("xlsx", "xls", "ods")
_NEEDS_GUARD = re.compile(r"""'*[-=+@"\s]|.* \Z""", re.DOTALL)
_NEEDS_QUOTES = re.compile(r"[\t\n\r]")
_GROUPED_DIGITS = re.compile(r"\d{1,3}(?:[.,'’\s]\d{3})+(?:[.,]00?)?")
_SEPARATORS = "\t,;"
_LINES_ABOVE_HEADER = 20


def format_for(path: PathName | None, named: str | None) -> str:
    """The format that was asked for, or else that of the file's suffix, or else TSV."""
    suffixes = [suffix for suffix in Path(str(path).lower()).suffixes if suffix not in _COMPRESSIONS]
    suffix = suffixes[-1][1:] if suffixes else ""
    if suffix in _SPREADSHEETS:
        raise UsageError(f"{suffix} files cannot be written; name the output .csv, which spreadsheets open")
    form = named.lower() if named is not None else suffix if suffix in FORMATS else "tsv"
    check_choice("format", form, FORMATS)
    check_suffix(path, f"a dictionary as {form.upper()}", allowed=[".tbx", ".xml"] if form == "tbx" else [".csv"])
    return form


def write_dictionary(terms: Iterable[Term], form: str, languages: Sequence[str | None], stream: IO[bytes]) -> None:
    if form == "tbx":
        source, target = map(as_code, languages)
        if not (source and target):
            log.warning("TBX names each term's language; give --languages, as in en,de, for tools to see them.")
        write_tbx(terms, (source or "x-source", target or "x-target"), stream)
    elif form == "muse":  # Single words in lower case.
        pairs = ((fold(term.source), fold(term.target)) for term in terms)
        write_word_pairs(dict.fromkeys(pair for pair in pairs if len(" ".join(pair).split()) == 2), stream)
    elif form == "csv":  # Excel takes a file for UTF-8 only if it starts with a byte order mark.
        stream.write(codecs.BOM_UTF8 + f"{','.join(COLUMNS)}\r\n".encode())
        writer = csv.writer(codecs.getwriter("utf-8")(stream), quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows([escape_formula(cell) if isinstance(cell, str) else cell for cell in term] for term in terms)
    else:
        _write_tsv(terms, COLUMNS, stream)


def write_run_dictionary(terms: Iterable[Term], stream: IO[bytes], *, keep_case: bool) -> None:
    """The TSV of `run`. It starts with source, target, score and count, and has the letter case of its vectors."""
    if not keep_case:
        terms = (Term(fold(term.source), fold(term.target), *term[2:]) for term in terms)
    _write_tsv(terms, list(dict.fromkeys([*DictionaryRow._fields, *COLUMNS])), stream)


def _write_tsv(terms: Iterable[Term], columns: Sequence[str], stream: IO[bytes]) -> None:
    stream.write(("\t".join(columns) + "\n").encode())
    in_order, cell = itemgetter(*map(COLUMNS.index, columns)), lru_cache(1 << 16)(_tab_cell)
    for source, target, score, forward, reverse, count, *examples in terms:
        numbers = f"{score:.6f}", f"{forward:.6f}", f"{reverse:.6f}", str(count)
        stream.write(
            ("\t".join(in_order([cell(source), cell(target), *numbers, *map(cell, examples)])) + "\n").encode()
        )


def escape_formula(text: str) -> str:
    return f"'{text}" if _NEEDS_GUARD.match(text) else text


def _tab_cell(word: str) -> str:
    cell = escape_formula(word)
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell


def unescape_formula(cell: str) -> str:
    if not _is_guarded(cell):
        cell = cell.strip(" ")
    return unicodedata.normalize("NFC", cell[1:] if _is_guarded(cell) else cell)


def _is_guarded(cell: str) -> bool:
    return cell.startswith("'") and _NEEDS_GUARD.match(cell, 1) is not None


def read_dictionary(path: PathName, encoding: str = "utf-8") -> Iterator[DictionaryRow]:
    """Read the table, also as a spreadsheet saves it again: with other separators, columns, titles or number forms."""
    name, lines = display_name(path), read_lines(path, encoding)
    header_line, separator, names = _header(lines, name)
    source, target, score, count = map(names.index, DictionaryRow._fields)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    rows = csv.reader((line + "\n" for line in lines), delimiter=separator, strict=True)
    as_word, as_score, as_count = cache(unescape_formula), cache(parsed_score), cache(_count)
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
                yield DictionaryRow(word, translation, as_score(row[score]), as_count(row[count]))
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
            if set(DictionaryRow._fields) <= set(names):
                return number, separator, names
    raise InputError("found no header; the table must begin with a row that names source, target, score, count", name)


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
