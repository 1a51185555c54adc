"""JSON Lines as a corpus: an object on each line, with flat fields or Hugging Face's `translation`."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, Any

from syntalign.corpus.building import read_cells
from syntalign.corpus.files import Batch, CorpusFile
from syntalign.corpus.units import KeepFlags
from syntalign.errors import InputError
from syntalign.text.columns import named_layout
from syntalign.text.delimited import SAMPLE_LINES
from syntalign.text.lines import lines_as_written, lines_in

SUFFIXES = (".jsonl", ".ndjson", ".json")


def matches(file: CorpusFile) -> bool:
    if not (start := file.first_block.lstrip()).startswith(b"{"):
        # A title or a comment above the objects is then refused by its line number.
        return file.suffix in SUFFIXES and b'\n{"' in start and not start.startswith(b"[")
    with suppress(ValueError, RecursionError):
        return bool(json.loads(start.partition(b"\n")[0]))
    return file.suffix in SUFFIXES


def read(file: CorpusFile) -> Iterator[Batch]:
    sample = [fields for _, fields in _records(file.first_block.decode().split("\n")[:SAMPLE_LINES], file.name)]
    titles = list(dict.fromkeys(title for fields in sample for title in fields))
    first_rows = [list(map(fields.get, titles)) for fields in sample]
    layout = named_layout(titles, first_rows, file.request.languages, file.request.columns, file.name)
    source, target, key = titles[layout.source], titles[layout.target], None if layout.id is None else titles[layout.id]
    rows = (
        (line, fields.get(source), fields.get(target), fields.get(key))
        for line, fields in _records(lines_in(file.blocks()), file.name)
    )
    return read_cells(rows, file.name, layout, file.request)


def write_back(file: CorpusFile, verdicts: KeepFlags, kept: IO[bytes], rejected: IO[bytes]) -> None:
    for line in lines_as_written(file.path, file.encoding):
        (kept if not line.strip() or verdicts.next() else rejected).write(line.encode())


def _records(lines: Iterable[str], name: str) -> Iterator[tuple[int, dict[Any, Any]]]:
    """The fields of each line that is not blank. Those of an object within it are named as in "translation.en"."""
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
        for outer in [title for title, value in record.items() if isinstance(value, dict)]:
            record.update({f"{outer}.{inner}": value for inner, value in record.pop(outer).items()})
        yield number, record
