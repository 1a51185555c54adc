"""The dictionary's files: a table with a header as TSV, CSV or xlsx, TBX, or MUSE's two words a line.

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
from functools import cache, lru_cache, partial
from itertools import chain, islice
from operator import itemgetter
from typing import IO

from syntalign.corpus import workbook
from syntalign.corpus.files import CorpusFile, Request
from syntalign.data.terms import DictionaryRow, Term
from syntalign.errors import InputError, UsageError, check_choice
from syntalign.formats.tbx import write_tbx
from syntalign.formats.word_pairs import write_word_pairs
from syntalign.runtime.output import PathName
from syntalign.runtime.output_guard import check_suffix, format_suffix
from syntalign.runtime.progress import log
from syntalign.text.columns import ROWS_ABOVE_HEADER
from syntalign.text.delimited import SAMPLE_LINES, Row, likely_separators, rows_of
from syntalign.text.languages import as_code
from syntalign.text.lines import lines_in
from syntalign.text.spelling import case_folding

DICTIONARY_FILE = "dictionary.tsv"
FORMATS = ("tsv", "csv", "xlsx", "tbx", "muse")
COLUMNS = (
    *("source", "target", "score", "p(target|source)", "p(source|target)", "count"),
    *("source_example", "target_example", "example_file", "example_id"),
)

_SUFFIXES = {"tbx": [".tbx", ".xml"], "xlsx": [".xlsx"], "html": [".html", ".htm"]}
_WIDTHS = (30, 30, 10, 16, 16, 8, 60, 60, 20, 12)
_NEEDS_GUARD = re.compile(r"""'*[-=+@"\s]|.* \Z""", re.DOTALL)
_NEEDS_QUOTES = re.compile(r"[\t\n\r]")
# A PO entry's id is its msgid, and goes on one line as it does there, so that `cut` can read the table.
ID_ESCAPES = str.maketrans({"\t": r"\t", "\n": r"\n", "\r": r"\r"})
_GROUPED_DIGITS = re.compile(r"\d{1,3}(?:[.,'’\s]\d{3})+(?:[.,]00?)?")


def format_for(
    path: PathName | None, named: str | None, formats: Sequence[str] = FORMATS, noun: str = "a dictionary"
) -> str:
    """The format that was asked for, or else that of the file's suffix, or else TSV."""
    suffix = format_suffix(str(path))[1:]
    if suffix in ("xls", "ods"):
        raise UsageError(f"{suffix} files cannot be written; name the output .xlsx, which spreadsheets open")
    form = named.lower() if named is not None else suffix if suffix in formats else "tsv"
    check_choice("format", form, formats)
    check_suffix(path, f"{noun} as {form.upper()}", allowed=_SUFFIXES.get(form, [".csv"]))
    if form == "xlsx":
        workbook.check_can_write()
    return form


def write_dictionary(terms: Iterable[Term], form: str, languages: Sequence[str | None], stream: IO[bytes]) -> None:
    if form == "tbx":
        write_tbx(terms, tbx_languages(languages), stream)
    elif form == "muse":  # Single words in lower case.
        pairs = (term[:2] for term in _in_lower_case(terms, languages))
        write_word_pairs(dict.fromkeys(pair for pair in pairs if len(" ".join(pair).split()) == 2), stream)
    elif form == "xlsx":
        workbook.write_sheet("Dictionary", chain([COLUMNS], terms), _WIDTHS, stream)
    elif form == "csv":
        write_csv(COLUMNS, terms, stream)
    else:
        _write_tsv(terms, COLUMNS, stream)


def tbx_languages(languages: Sequence[str | None]) -> tuple[str, str]:
    source, target = map(as_code, languages)
    if not (source and target):
        log.warning("TBX names each term's language; give --languages, as in en,de, for tools to see them.")
    return source or "x-source", target or "x-target"


def write_csv(titles: Sequence[str], rows: Iterable[Sequence[object]], stream: IO[bytes]) -> None:
    """Excel takes a file for UTF-8 only if it starts with a byte order mark."""
    text = codecs.getwriter("utf-8-sig")(stream)
    csv.writer(text).writerow(map(escape_formula, titles))
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([escape_formula(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def write_run_dictionary(terms: Iterable[Term], stream: IO[bytes], *, keep_case: bool) -> None:
    """The TSV of `run`. It starts with source, target, score and count, and has the letter case of its vectors."""
    if not keep_case:
        terms = _in_lower_case(terms, (None, None))
    _write_tsv(terms, list(dict.fromkeys([*DictionaryRow._fields, *COLUMNS])), stream)


def _in_lower_case(terms: Iterable[Term], languages: Sequence[str | None]) -> list[Term]:
    listed = list(terms)
    source = case_folding([term.source for term in listed], languages[0])
    target = case_folding([term.target for term in listed], languages[1])
    return [Term(source(term.source), target(term.target), *term[2:]) for term in listed]


def _write_tsv(terms: Iterable[Term], columns: Sequence[str], stream: IO[bytes]) -> None:
    stream.write(("\t".join(columns) + "\n").encode())
    in_order, cell = itemgetter(*map(COLUMNS.index, columns)), lru_cache(1 << 16)(tab_cell)
    for source, target, score, forward, reverse, count, *examples, unit in terms:
        numbers = f"{score:.6f}", f"{forward:.6f}", f"{reverse:.6f}", str(count)
        cells = [cell(source), cell(target), *numbers, *map(cell, examples), cell(str(unit).translate(ID_ESCAPES))]
        stream.write(("\t".join(in_order(cells)) + "\n").encode())


def escape_formula(text: str) -> str:
    return f"'{text}" if _NEEDS_GUARD.match(text) else text


def tab_cell(word: str) -> str:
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
    file = CorpusFile(path, Request(encoding=encoding))
    is_workbook = workbook.matches(file)
    tables = map(iter, workbook.sheet_rows(file)) if is_workbook else _ways_to_divide(file)
    names, rows = _below_header(tables, file.name)
    source, target, score, count = map(names.index, DictionaryRow._fields)
    as_word = cache(partial(unicodedata.normalize, "NFC") if is_workbook else unescape_formula)
    as_score, as_count = cache(parsed_score), cache(_count)
    for line, row in rows:
        try:
            if len(row) > len(names) and "".join(row[len(names) :]).strip():
                raise ValueError(f"the row has {len(row)} cells, and the header {len(names)}")
            row += [""] * (len(names) - len(row))
            word, translation = as_word(row[source]), as_word(row[target])
            if not word or not translation:
                raise ValueError("a row needs a source word and a target word")
            entry = DictionaryRow(word, translation, as_score(row[score]), as_count(row[count]))
        except ValueError as error:
            raise InputError(f"{error}; mend or delete this row", file.name, line) from None
        yield entry


def _ways_to_divide(file: CorpusFile) -> Iterator[Iterator[Row]]:
    lines = lines_in(file.blocks())
    sample = list(islice(lines, SAMPLE_LINES))
    for separator in likely_separators(sample):
        if any(set(DictionaryRow._fields) <= set(_titles(line.split(separator))) for line in sample):
            yield rows_of(chain(sample, lines), separator, file.name, is_quoted=True)


def _below_header(tables: Iterable[Iterator[Row]], name: str) -> tuple[list[str], Iterator[Row]]:
    for rows in tables:
        for row in islice(rows, ROWS_ABOVE_HEADER + 1):
            if set(DictionaryRow._fields) <= set(names := _titles(row.cells)):
                return names, rows
    raise InputError("found no header; the table must begin with a row that names source, target, score, count", name)


def _titles(cells: list[str]) -> list[str]:
    return [cell.strip(' "').lower() for cell in cells]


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
