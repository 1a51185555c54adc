"""Findings as text for people, as a table (TSV, CSV, xlsx or a frame), or as JSON Lines."""

import codecs
import csv
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby
from typing import IO, Any, NamedTuple

from syntalign.corpus import workbook
from syntalign.data.findings import KINDS, Finding, Span
from syntalign.data.frames import frame_of_records
from syntalign.errors import UsageError, check_choice
from syntalign.formats.dictionary import escape_formula
from syntalign.formats.jsonl import json_line
from syntalign.runtime.output import PathName
from syntalign.runtime.output_guard import check_suffix, format_suffix
from syntalign.runtime.terminal import escape_unsafe

FORMATS = ("text", "tsv", "csv", "xlsx", "jsonl", "html")

_WIDTHS = (18, 24, 7, 16, 60, 60, 20, 20, 60)
# As in a PO file, so that a finding takes one line, which `cut` and `grep` can read.
_ESCAPES = str.maketrans({"\t": r"\t", "\n": r"\n", "\r": r"\r"})
_LONGEST_ID = 48  # XLIFF's begins with the original document's path.
_LONGEST_CELL = 32_000  # A spreadsheet holds little more.


class _Row(NamedTuple):
    kind: str
    file: str
    line: int
    id: str | int
    source: str
    target: str
    source_words: str
    target_words: str
    reason: str
    pair: int


def format_for(path: PathName | None, named: str | None) -> str:
    """The format that was asked for, or else that of the file's suffix, or else text."""
    suffix = format_suffix(str(path))[1:]
    if suffix in ("xls", "ods"):
        raise UsageError(f"{suffix} files cannot be written; name the output .xlsx, which spreadsheets open")
    suffix = "jsonl" if suffix in ("json", "ndjson") else suffix
    form = named.lower() if named is not None else suffix if suffix in FORMATS else "text"
    check_choice("format", form, FORMATS)
    check_suffix(path, f"findings as {form}", allowed=[f".{form}", *[".csv"] * (form == "tsv")])
    if form == "xlsx":
        workbook.check_can_write()
    return form


def write_findings(findings: Iterable[Finding], form: str, stream: IO[bytes], fields: Mapping[str, str]) -> None:
    """As a table, or as JSON Lines whose objects begin with `fields`. Cells are guarded as the dictionary's are."""
    writer = codecs.getwriter("utf-8")(stream, "backslashreplace")  # A file's name may be no UTF-8.
    rows = chain([_Row._fields[:-1]], (_row(finding)[:-1] for finding in findings))
    if form == "jsonl":
        for finding in findings:
            words = {"source_words": finding.source_words, "target_words": finding.target_words}
            writer.write(json_line({**fields, **finding._asdict(), **words}) + "\n")
    elif form == "xlsx":
        workbook.write_sheet("Findings", (list(map(_fitting, row)) for row in rows), _WIDTHS, stream, wraps=True)
    elif form == "csv":  # Excel takes a file for UTF-8 only if it starts with a byte order mark.
        stream.write(codecs.BOM_UTF8)
        guarded = ([escape_formula(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
        csv.writer(writer, quoting=csv.QUOTE_NONNUMERIC).writerows(guarded)
    else:
        for row in rows:
            stream.write(("\t".join(map(_tab_cell, row)) + "\n").encode(errors="backslashreplace"))


def _tab_cell(cell: Any) -> str:
    if not (cell and isinstance(cell, str)):
        return str(cell)
    return escape_formula(cell if cell.isprintable() else cell.translate(_ESCAPES))


def findings_frame(findings: Iterable[Finding], library: str | None) -> Any:
    return frame_of_records(list(map(_row, findings)), _Row, library)


def _row(finding: Finding) -> _Row:
    kind, pair, file, key, source, target, in_source, in_target, reason, line = finding
    words = (" | ".join(finding.source_words), " | ".join(finding.target_words)) if in_source or in_target else ("", "")
    return _Row(kind, file or "", line, key, source, target, *words, reason, pair)


def _fitting(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    cell = cell.encode(errors="backslashreplace").decode()
    return cell if len(cell) <= _LONGEST_CELL else cell[:_LONGEST_CELL] + "…"


def text_lines(findings: Iterable[Finding], counts: Mapping[str, int]) -> Iterator[list[tuple[str, str]]]:
    """Each line as pieces of text, with a style for each. A place is written as editors and compilers write it."""
    for kind, own in groupby(findings, lambda finding: finding.kind):
        yield [(f"{KINDS[kind]}: {counts[kind]:,}", "bold underline")]
        yield []
        for finding in own:
            place = f"{finding.file}:{finding.line}" if finding.file else f"row {finding.id}"
            # A catalogue's id is its source, after any context.
            key = str(finding.id).removesuffix(finding.source).removesuffix("/") if finding.file else ""
            shown = key if len(key) <= _LONGEST_ID else f"…{key[-_LONGEST_ID:]}"
            about = f" (id {json.dumps(shown, ensure_ascii=False)})" * (key not in ("", str(finding.line)))
            yield [(_safe(place + about), "bold"), (f": {kind}: {_safe(finding.reason)}", "")]
            yield [("  source  ", "dim"), *_marked(finding.source, finding.source_spans)]
            yield [("  target  ", "dim"), *_marked(finding.target, finding.target_spans)]
            yield []


def _marked(text: str, spans: Sequence[Span]) -> Iterator[tuple[str, str]]:
    """The brackets say what the colour does."""
    done = 0
    for start, stop in spans:
        if start >= done and stop > start:
            yield _safe(text[done:start]), ""
            yield f"⟦{_safe(text[start:stop])}⟧", "bold red"
            done = stop
    yield _safe(text[done:]), ""


def _safe(text: str) -> str:
    return escape_unsafe(text, lines=False)
