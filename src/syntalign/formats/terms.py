"""The files of `syntalign dictionary`. In tables, text is guarded against spreadsheets as in `dictionary.tsv`."""

import codecs
import csv
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from syntalign.data.terms import Term
from syntalign.data.vocabulary import fold
from syntalign.errors import UsageError, check_choice
from syntalign.formats.dictionary import guarded, tab_cell
from syntalign.formats.word_pairs import write_word_pairs
from syntalign.runtime.output import PathName

FORMATS = ("tsv", "csv", "tbx", "muse")
COLUMNS = (
    *("source", "target", "score", "p(target|source)", "p(source|target)", "count"),
    *("source_example", "target_example"),
)

_COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
_SPREADSHEETS = ("xlsx", "xls", "ods")


def format_for(path: PathName | None, named: str | None) -> str:
    """The format that was asked for, or else that of the file's suffix, or else TSV."""
    if named is not None:
        check_choice("format", named.lower(), FORMATS)
        return named.lower()
    suffixes = [suffix for suffix in Path(str(path).lower()).suffixes if suffix not in _COMPRESSIONS]
    suffix = suffixes[-1][1:] if suffixes else ""
    if suffix in _SPREADSHEETS:
        raise UsageError(f"{suffix} files cannot be written; name the output .csv, which spreadsheets open")
    return suffix if suffix in FORMATS else "tsv"


def write_tsv(terms: Iterable[Term], stream: IO[bytes]) -> None:
    stream.write(("\t".join(COLUMNS) + "\n").encode())
    for source, target, score, forward, reverse, count, *examples in terms:
        numbers = f"{score:.6f}\t{forward:.6f}\t{reverse:.6f}\t{count}"
        cells = tab_cell(source), tab_cell(target), numbers, *map(tab_cell, examples)
        stream.write(("\t".join(cells) + "\n").encode())


def write_csv(terms: Iterable[Term], stream: IO[bytes]) -> None:
    """Excel takes a file for UTF-8 only if it starts with a byte order mark."""
    stream.write(codecs.BOM_UTF8 + f"{','.join(COLUMNS)}\r\n".encode())
    writer = csv.writer(codecs.getwriter("utf-8")(stream), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([guarded(cell) if isinstance(cell, str) else cell for cell in term] for term in terms)


def write_muse(terms: Iterable[Term], stream: IO[bytes]) -> None:
    """MUSE takes single words in lower case."""
    pairs = ((fold(term.source), fold(term.target)) for term in terms)
    write_word_pairs(dict.fromkeys(pair for pair in pairs if len(" ".join(pair).split()) == 2), stream)
