"""The formats of corpus files. Each is one module, and one row here."""

from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, NamedTuple

from syntalign.corpus import (
    bilingual,
    conllu,
    json_array,
    json_lines,
    pairs,
    parquet,
    plain,
    po,
    table,
    workbook,
    xml_copies,
)
from syntalign.corpus.files import Batch, CorpusFile, Request
from syntalign.corpus.units import KeepFlags, Unit
from syntalign.data.bitext import Text
from syntalign.errors import InputError

# Writes the rejected pairs to the second stream, and everything else to the first.
WriteBack = Callable[[CorpusFile, KeepFlags, IO[bytes], IO[bytes]], None]


class Format(NamedTuple):
    """A kind of file that holds both sides."""

    name: str
    suffixes: tuple[str, ...]  # What a copy may be named, and what is looked for in a folder.
    matches: Callable[[CorpusFile], bool]  # By the file's start, which it must not use up.
    read: Callable[[CorpusFile], Iterator[Batch]]
    write_back: WriteBack
    is_lines: bool = False  # Its lines could also be one side's sentences.
    may_be_stray: bool = False  # In a folder, it is read only if there is no corpus of a surer kind.
    can_flush: bool = False  # It yields a pair without waiting for the next.
    units: Callable[[CorpusFile], Iterator[Unit]] | None = None  # Of a translator's file, each with its context.


class SideFormat(NamedTuple):
    """A kind of file that holds one side."""

    name: str
    suffixes: tuple[str, ...]
    matches: Callable[[CorpusFile], bool]
    read: Callable[[Iterable[bytes], str, Request, int], Text]  # From blocks, a name, the request and the first line.
    sentences: Callable[[Iterable[bytes], str], Iterable[bytes]]  # Groups the lines of a stream.
    write_back: WriteBack


_STREAMS: dict[str, Any] = {"is_lines": True, "may_be_stray": True, "can_flush": True}
_XML = bilingual.read, xml_copies.write_back
_XLIFF = (".xlf", ".sdlxliff", ".mqxliff", ".mxliff", ".xml")

# In both lists, the first that matches is taken.
FORMATS = (
    Format("Parquet", (".parquet",), parquet.matches, parquet.read, parquet.write_back),
    Format("workbook", (".xlsx", ".xlsm"), workbook.matches, workbook.read, workbook.write_back, may_be_stray=True),
    Format("TMX", (".tmx", ".xml"), bilingual.is_tmx, *_XML, units=bilingual.units_in_context),
    Format("XLIFF", _XLIFF, bilingual.is_xml, *_XML, units=bilingual.units_in_context),
    Format("PO", (".po", ".pot"), po.matches, po.read, po.write_back, units=po.units_in_context),
    Format("JSON", (".json",), json_array.matches, json_array.read, json_array.write_back, may_be_stray=True),
    Format("JSON Lines", json_lines.SUFFIXES, json_lines.matches, json_lines.read, json_lines.write_back, **_STREAMS),
    Format("CSV", (".csv",), table.is_csv, table.read, table.write_back, is_lines=True, may_be_stray=True),
    Format("TSV", (".tsv",), table.matches, table.read, table.write_back, is_lines=True, may_be_stray=True),
    Format("text", (".tsv",), lambda file: True, pairs.read, pairs.write_back, **_STREAMS),
)
CONLLU = SideFormat(
    "CoNLL-U",
    (".conllu",),
    conllu.matches,
    lambda blocks, name, request, line: conllu.read_conllu(blocks, name, request.keep_text, line),
    conllu.sentences_in,
    conllu.write_back,
)
LINES = SideFormat(
    "text",
    (),
    lambda file: True,
    lambda blocks, name, request, line: plain.read_plain(blocks, request.keep_text, request.threads),
    lambda lines, name: lines,
    pairs.write_back,
)
SIDE_FORMATS = (CONLLU, LINES)


def format_of(file: CorpusFile) -> Format:
    """For a file that is given alone."""
    if found := distinct_format(file):
        return found
    if (side := side_format_of(file)) is not LINES:
        raise InputError(f"a {side.name} file holds one language; give its translation as a second file", file.name)
    return next(row for row in FORMATS if row.is_lines and row.matches(file))


def side_format_of(file: CorpusFile) -> SideFormat:
    if found := distinct_format(file):
        if workbook.matches(file):
            workbook.check_is_workbook(file)
        raise InputError(
            f"a {found.name} file holds both languages; give it alone, and choose them with --languages", file.name
        )
    return next(row for row in SIDE_FORMATS if row.matches(file))


def distinct_format(file: CorpusFile) -> Format | None:
    """The file's format, if that cannot be taken for lines of sentences."""
    return next((row for row in FORMATS if not row.is_lines and row.matches(file)), None)
