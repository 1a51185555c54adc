"""Copies of TMX and XLIFF files: the kept and the rejected units, or all of them with the doubtful ones marked."""

import re
from collections.abc import Iterable, Iterator
from copy import copy
from html import escape
from typing import IO, Any

from syntalign.corpus import tmx, xliff
from syntalign.corpus.bilingual import is_tmx, xml_encoding, xml_units
from syntalign.corpus.editing import Edit, WrittenUnit, edit_xml
from syntalign.corpus.files import CorpusFile
from syntalign.corpus.inline import local_name
from syntalign.corpus.units import KeepFlags, Pairing, states_languages
from syntalign.corpus.xml_stream import NotePlace, UnitMarking, divide_document, unit_elements
from syntalign.text.lines import read_pieces

_ATTRIBUTE = re.compile(r"""\s+(?P<name>[^\s=]+)\s*=\s*(?P<quote>["'])(?P<value>.*?)(?P=quote)""", re.DOTALL)


def write_back(file: CorpusFile, verdicts: KeepFlags, kept: IO[bytes], rejected: IO[bytes]) -> None:
    is_stated = any(map(states_languages, xml_units(file.pieces(), file.name, file.encoding)))
    verdicts.pairing = Pairing(file.name, file.request.languages, states_languages=is_stated)
    if verdicts.is_marking:
        _mark(file, verdicts, kept)
        return
    source, encoding, trial = None, xml_encoding(file.encoding), copy(verdicts)
    trial.pairing, trial.has_notes = Pairing(file.name, file.request.languages, states_languages=is_stated), False
    may_have_ties = not is_tmx(file) and _mentions(read_pieces(file.path), xliff.SIGNS_OF_TIES)
    ties = xliff.Ties(unit_elements(read_pieces(file.path), file.name, encoding) if may_have_ties else (), trial)

    def divide(element: Any) -> tuple[Any, Any]:
        nonlocal source
        source = tmx.default_source(element) if source is None else source
        is_tu = local_name(element) == "tu"
        good, bad = tmx.divide(element, source, verdicts) if is_tu else ties.divide(element, verdicts)
        if notes := verdicts.take_notes():
            texts = [note.text for note in notes] if is_tu else xliff.note_texts(element, notes)
            _insert(tmx.note_place(bad) if is_tu else xliff.note_place(bad), texts)
        return good, bad

    divide_document(read_pieces(file.path), file.name, encoding, divide, kept, rejected)


def _mentions(pieces: Iterable[bytes], words: tuple[bytes, ...]) -> bool:
    text = b""
    for piece in pieces:
        text = text[-max(map(len, words)) :] + piece.replace(b"\0", b"")  # UTF-16 then reads as ASCII.
        if any(word in text for word in words):
            return True
    return False


def _insert(place: NotePlace, texts: list[str]) -> None:
    parent, neighbour = place.neighbour.getparent(), place.neighbour
    space, written = parent.tag.removesuffix(local_name(parent)), {note.text for note in place.earlier}
    notes = []
    for text in dict.fromkeys(text for text in texts if text and text not in written):
        notes.append(parent.makeelement(space + place.name, dict([place.signature])))
        notes[-1].text = text
    if notes and place.wrapper:
        (wrapper := parent.makeelement(space + place.wrapper)).extend(notes)
        notes = [wrapper]
    indent = parent.text if (before := neighbour.getprevious()) is None else before.tail
    at = parent.index(neighbour) + place.follows
    parent[at:at] = notes
    for note in notes:
        note.tail = indent
    if notes and place.follows:
        notes[-1].tail, neighbour.tail = neighbour.tail, indent


def _mark(file: CorpusFile, verdicts: KeepFlags, output: IO[bytes]) -> None:
    source = None

    def edit(written: WrittenUnit) -> list[Edit]:
        nonlocal source
        element = written.element
        source = tmx.default_source(element) if source is None else source
        is_tu = local_name(element) == "tu"
        for unit in tmx.units_in(element, source) if is_tu else xliff.units_in(element):
            verdicts.of(unit)
        if not (notes := verdicts.take_notes()):
            return []
        found = tmx.marks(element, source, notes) if is_tu else [xliff.marks(element, notes)]
        return [edit for marks in found for edit in _edits(written, marks)]

    edit_xml(file, edit, output)


def _edits(written: WrittenUnit, marks: UnitMarking) -> Iterator[Edit]:
    place, texts = marks.place, list(dict.fromkeys(filter(None, marks.texts)))
    stale = [note for note in marks.replaced if note.text not in texts]
    texts = [text for text in texts if all(text != note.text for note in marks.replaced)]
    if stale and not texts and local_name(holder := stale[0].getparent()) == "notes" and len(holder) == len(stale):
        stale = [holder]  # XLIFF 2 allows no empty one.
    for note in stale:
        start, *_, end = written.place(note)
        yield Edit(start - len(_indent(written, note)), end, "")
    for element, name, value in marks.states:
        yield _with_attribute(written, element, name, value)
    if texts:
        parent, indent = place.neighbour.getparent(), _indent(written, place.neighbour)
        prefix = f"{parent.prefix}:" if parent.prefix else ""
        opening = '<{}{} {}="{}">'.format(prefix, place.name, *place.signature)
        xml = indent.join(f"{opening}{escape(text, quote=False)}</{prefix}{place.name}>" for text in texts)
        xml = f"<{prefix}{place.wrapper}>{xml}</{prefix}{place.wrapper}>" if place.wrapper else xml
        first, *_, last = written.place(place.neighbour)
        at = last if place.follows else first - len(indent)
        yield Edit(at, at, indent + xml)


def _indent(written: WrittenUnit, element: Any) -> str:
    before = written.text[: written.place(element).start]
    return before[len(before.rstrip(" \t\r\n")) :]


def _with_attribute(written: WrittenUnit, element: Any, name: str, value: str) -> Edit:
    if name.startswith("{"):
        space, _, name = name[1:].partition("}")
        name = next(f"{prefix}:{name}" for prefix, uri in element.nsmap.items() if prefix and uri == space)
    start, stop = written.place(element)[:2]
    for found in _ATTRIBUTE.finditer(written.text, start, stop):
        if found["name"] == name:
            return Edit(*found.span("value"), value)
    end = start + len(written.text[start : stop - 1].removesuffix("/").rstrip())
    return Edit(end, end, f' {name}="{value}"')
