"""JSON Lines as a corpus: an object on each line, with flat fields or Hugging Face's `translation`."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, Any

from syntalign.corpus.building import read_cells
from syntalign.corpus.files import Batch, CorpusFile
from syntalign.corpus.units import KeepFlags
from syntalign.errors import InputError
from syntalign.text.columns import NOTE_TITLE, Layout, named_layout
from syntalign.text.delimited import SAMPLE_LINES
from syntalign.text.lines import lines_as_written, lines_in

SUFFIXES = (".jsonl", ".ndjson", ".json")

_INDENTED = re.compile(r"\s*\{\s*\n")
_NOTE = re.compile(rf'(?<!\\)("{NOTE_TITLE}"\s*:\s*)(?:"(?:[^"\\]|\\.)*+"|null)')
_COLUMNS = re.compile(r'\{\s*"\d+"\s*:|"(?:data|columns|fields)"\s*:\s*\[')


def matches(file: CorpusFile) -> bool:
    if not (start := file.first_block.lstrip()).startswith(b"{"):
        # A title or a comment above the objects is then refused by its line number.
        return file.suffix in SUFFIXES and b'\n{"' in start and not start.startswith(b"[")
    with suppress(ValueError, RecursionError):
        return bool(json.loads(start.partition(b"\n")[0]))
    return file.suffix in SUFFIXES


def read(file: CorpusFile) -> Iterator[Batch]:
    try:
        sample = _records(file.first_block.decode().split("\n")[:SAMPLE_LINES], file.name)
        source, target, key, layout = chosen_fields([fields for _, fields in sample], file)
    except InputError:
        if not _is_one_object(file):
            raise
        remedy = (
            'give an array with an object for each pair, or JSON Lines, as from pandas\'s to_json(orient="records")'
        )
        raise InputError(f"this JSON is not a list of pairs; {remedy}", file.name) from None
    rows = (
        (line, fields.get(source), fields.get(target), fields.get(key))
        for line, fields in _records(lines_in(file.blocks()), file.name)
    )
    return read_cells(rows, file.name, layout, file.request)


def write_back(file: CorpusFile, verdicts: KeepFlags, kept: IO[bytes], rejected: IO[bytes]) -> None:
    for line in lines_as_written(file.path, file.encoding):
        is_kept = not line.strip() or verdicts.next()
        if line.strip() and verdicts.has_notes and (verdicts.is_marking or not is_kept):
            line = with_note(line, verdicts.note)
        (kept if is_kept else rejected).write(line.encode())


def with_note(text: str, note: str) -> str:
    """An object as written, with the note in a field of its own."""
    value = json.dumps(note, ensure_ascii=False)
    if found := _NOTE.search(text):
        return text[: found.end(1)] + value + text[found.end() :]
    return with_last(text, f'"{NOTE_TITLE}": {value}')


def with_last(text: str, member: str) -> str:
    """An object or an array as written, with one more member, which is indented as the first is."""
    start, end = len(text) - len(text.lstrip()) + 1, len(text.rstrip()[:-1].rstrip())
    space = text[start : len(text) - len(text[start:].lstrip())]
    return text[:end] + (f",{space or ' '}" if end > start else "") + member + text[end:]


def chosen_fields(sample: list[dict[Any, Any]], file: CorpusFile) -> tuple[str, str, str | None, Layout]:
    """The names of the source, the target and the id, by the first records."""
    titles = list(dict.fromkeys(title for fields in sample for title in fields))
    first_rows = [list(map(fields.get, titles)) for fields in sample]
    layout = named_layout(titles, first_rows, file.request.languages, file.request.columns, file.name)
    key = None if layout.id is None else titles[layout.id]
    return titles[layout.source], titles[layout.target], key, layout


def fields_of(record: dict[str, Any]) -> dict[Any, Any]:
    """Those of an object within it are named as in "translation.en"."""
    for outer in [title for title, value in record.items() if isinstance(value, dict)]:
        record.update({f"{outer}.{inner}": value for inner, value in record.pop(outer).items()})
    return record


def _is_one_object(file: CorpusFile) -> bool:
    """The whole table in one object: pandas writes that on one line, and other programs indent it."""
    if _INDENTED.match(file.head):
        return True
    return "\n" not in file.head.strip() and bool(_COLUMNS.search(file.head))


def _records(lines: Iterable[str], name: str) -> Iterator[tuple[int, dict[Any, Any]]]:
    """The fields of each line that is not blank."""
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line, strict=False)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "it is nested too deeply, or a number is too long")
            raise InputError(f"this is not JSON ({cause}); each line needs one whole object", name, number) from None
        if not isinstance(record, dict):
            raise InputError('each line needs an object, such as {"en": "Yes", "de": "Ja"}', name, number)
        yield number, fields_of(record)
