"""A JSON file that is one array of pairs, each an object as in JSON Lines or an array. It is read an item at a time."""

import codecs
import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any, NamedTuple

from syntalign.corpus.building import read_cells
from syntalign.corpus.files import Batch, CorpusFile
from syntalign.corpus.json_lines import chosen_fields, fields_of, with_last, with_note
from syntalign.corpus.units import NOTE_START, KeepFlags, is_note, note_cell
from syntalign.errors import InputError
from syntalign.text.delimited import SAMPLE_LINES
from syntalign.text.lines import MAX_LINE_BYTES

_OF_OBJECTS, _OF_ARRAYS = re.compile(r'\s*\[\s*\{\s*"[^"]*"\s*:'), re.compile(r"\s*\[\s*[\[\]]")
_SPACE = re.compile(r"\s+")
_LAST_NOTE = re.compile(rf',\s*"{NOTE_START}(?:[^"\\]|\\.)*+"(?=\s*\]$)')
_DECODER = json.JSONDecoder(strict=False)


class _Item(NamedTuple):
    line: int
    text: str  # As written, with the white space before it.
    value: Any


def matches(file: CorpusFile) -> bool:
    return bool(_OF_OBJECTS.match(file.head) or (file.suffix == ".json" and _OF_ARRAYS.match(file.head)))


def read(file: CorpusFile) -> Iterator[Batch]:
    """An item with no id of its own goes by its number, since the file may be all on one line."""
    records = ((item.line, _fields(item, file.name)) for item in array_items(file))
    if not (sample := list(islice(records, SAMPLE_LINES))):
        return iter(())
    source, target, key, layout = chosen_fields([fields for _, fields in sample], file)
    rows = (
        (line, fields.get(source), fields.get(target), fields.get(key, number))
        for number, (line, fields) in enumerate(chain(sample, records), 1)
    )
    return read_cells(rows, file.name, layout, file.request)


def write_back(file: CorpusFile, verdicts: KeepFlags, kept: IO[bytes], rejected: IO[bytes]) -> None:
    marks = {kept: "[", rejected: "["}
    for item in array_items(file):
        stream, text = kept if verdicts.next() else rejected, item.text
        if isinstance(item.value, dict) and verdicts.has_notes and (verdicts.is_marking or stream is rejected):
            text = with_note(text, verdicts.note)
        elif verdicts.is_marking:
            cell = json.dumps(note_cell(verdicts.note, has_title=False), ensure_ascii=False)
            text = with_last(_LAST_NOTE.sub("", text), cell)
        stream.write((marks[stream] + text).encode())
        marks[stream] = ","
    for stream, mark in marks.items():
        stream.write(b"[]\n" if mark == "[" else b"\n]\n")


def _fields(item: _Item, name: str) -> dict[Any, Any]:
    if isinstance(item.value, list):
        return {str(number): cell for number, cell in enumerate(item.value, 1) if number < 3 or not is_note(cell)}
    if not isinstance(item.value, dict):
        raise InputError('each item needs to be an object, such as {"en": "Yes", "de": "Ja"}', name, item.line)
    return fields_of(item.value)


def array_items(file: CorpusFile, around: list[str] | None = None) -> Iterator[_Item]:
    """With `around`, the array may be within an object: the text before it and then that after it are added there."""
    pieces = _text_pieces(file)
    above, _, text = next(pieces).partition("[")
    at, line = 0, 1 + above.count("\n")
    if around is not None:
        around.append(above)
    mark = "]" if text.lstrip().startswith("]") else ","
    if mark == "]":
        at = text.index("]") + 1
    while mark == ",":
        start = _past_spaces(text, at)
        try:
            value, end = _DECODER.raw_decode(text, start)
            after = _past_spaces(text, end)
            if text[after : after + 1] not in (",", "]"):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, after)
        except (ValueError, RecursionError) as error:
            # The item may only be cut off by the end of what has been read.
            if len(text) - at <= MAX_LINE_BYTES and (piece := next(pieces, "")):
                text, at = text[at:] + piece, 0
                continue
            cause = getattr(error, "msg", "it is nested too deeply, or a number is too long")
            found = f"this is not JSON ({cause}), or an item is longer than {MAX_LINE_BYTES >> 20} MiB"
            raise InputError(found, file.name, line + text.count("\n", at, getattr(error, "pos", start))) from None
        yield _Item(line + text.count("\n", at, start), text[at:end], value)
        mark, line, at = text[after], line + text.count("\n", at, after), after + 1
    if around is not None and "{" in above:
        around.append("".join([text[at:], *pieces]))
    elif any(map(str.strip, chain([text[at:]], pieces))):
        raise InputError("more follows the array; a JSON file needs one array, or an object a line", file.name, line)


def _past_spaces(text: str, at: int) -> int:
    return found.end() if (found := _SPACE.match(text, at)) else at


def _text_pieces(file: CorpusFile) -> Iterator[str]:
    try:
        yield from codecs.iterdecode(file.pieces(), file.encoding)
    except UnicodeError:
        remedy = "give the file's encoding with --encoding, or save it as UTF-8"
        raise InputError(f"the text is not {file.encoding}; {remedy}", file.name) from None
