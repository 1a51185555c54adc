"""A segment as its file writes it, so that tags are copied from it and inserted into it with nothing else changed."""

import html
import re
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from syntalign.corpus.editing import Edit, WrittenUnit
from syntalign.corpus.inline import Segment, Tag, characters_for, local_name

_CDATA_START, _CDATA_END = "<![CDATA[", "]]>"
_IN_XML = re.compile(r"<!\[CDATA\[(?P<cdata>.*?)\]\]>|<!--.*?-->|<\?.*?\?>|(?P<text>&[^;]+;|\r\n?|[^<&\r]+)", re.DOTALL)
_IN_CDATA = re.compile(r"\r\n?|[^\r]+")
_PO_BREAK = re.compile(r'"(?:\s|#.*)*+"|\\\r*\n')
_IN_PO = re.compile(
    rf'{_PO_BREAK.pattern}|(?P<escape>\\(?:[0-7]{{1,3}}|x[0-9A-Fa-f]+|[ntbrfva\\"]))|(?P<text>\\|[^\\"]+)'
)
_PO_ESCAPES = str.maketrans(dict(zip('\n\t\b\r\f\v\a\\"', (f"\\{name}" for name in 'ntbrfva\\"'), strict=True)))


class WrittenPiece(NamedTuple):
    """Plain text, an escaped character or a tag, and where it is written."""

    start: int
    end: int
    text: str = ""
    is_in_cdata: bool = False
    element: Any = None  # Of a tag that is XML, and not HTML within the text.


class Addition(NamedTuple):
    place: int  # How many of the segment's characters and tags come before it.
    text: str
    is_xml: bool = False


class WrittenSegment:
    """The segment says which elements are tags, which wrap text, and which only stand for characters."""

    def __init__(self, segment: Segment, pieces: Iterable[WrittenPiece], unit: WrittenUnit | None = None) -> None:
        self._waiting = deque(pieces)
        self.tags: list[WrittenPiece] = []
        self._pieces: list[WrittenPiece] = []
        self._ends: list[int] = []  # The place after each piece.
        done = 0
        for tag in segment.tags:
            self._add_text(segment.text[done : tag.offset])
            if (text := tag_as_text(tag)) is not None or unit is None:
                first, *rest = self._take(len(text or ""))
                piece = [first, *rest][-1]._replace(start=first.start, text="")
            else:
                piece = self._take_tag(tag, unit)
            self._add(piece, 1)
            self.tags.append(piece)
            done = tag.offset
        self._add_text(segment.text[done:])

    @classmethod
    def of(cls, segment: Segment, element: Any, unit: WrittenUnit) -> "WrittenSegment":
        return cls(segment, _content(unit, element), unit)

    def position(self, place: int) -> tuple[int, bool]:
        """In the file's text, and whether that is in a CDATA section."""
        piece = self._pieces[number := bisect_left(self._ends, place)]
        return piece.end - (self._ends[number] - place) if place else piece.start, piece.is_in_cdata

    def _add(self, piece: WrittenPiece, size: int) -> None:
        self._pieces.append(piece)
        self._ends.append(size + (self._ends[-1] if self._ends else 0))

    def _add_text(self, text: str) -> None:
        if text[:1] == " " and self._next().text[:1] != " ":  # It only stands for a code that divides two words.
            self._add(self._pieces[-1], 1)
            text = text[1:]
        for piece in self._take(len(text)):
            self._add(piece, len(piece.text))

    def _next(self) -> WrittenPiece:
        if (code := self._waiting[0]).element is not None:
            self._waiting.popleft()
            self._waiting.extendleft(
                WrittenPiece(code.start, code.end, each) for each in characters_for(code.element)[::-1]
            )
        return self._waiting[0]

    def _take(self, count: int) -> Iterator[WrittenPiece]:
        while count > 0:
            if len((piece := self._next()).text) > count:
                self._waiting[0] = piece._replace(start=piece.start + count, text=piece.text[count:])
                yield piece._replace(end=piece.start + count, text=piece.text[:count])
            else:
                yield self._waiting.popleft()
            count -= len(piece.text)

    def _take_tag(self, tag: Tag, unit: WrittenUnit) -> WrittenPiece:
        piece = self._waiting.popleft()
        if tag.xml.endswith(("/>", f"</{local_name(piece.element)}>")):
            return piece
        place = unit.place(piece.element)
        closing = WrittenPiece(place.content_end, place.end, element=piece.element)
        self._waiting.extendleft(reversed([*_content(unit, piece.element), closing]))
        return piece._replace(end=place.content_start)


def tag_as_text(tag: Tag) -> str | None:
    """HTML that stood in the text, as it did there."""
    return None if tag.xml.startswith("<") else html.unescape(tag.xml)


def xml_edits(unit: WrittenUnit, element: Any, segment: Segment, additions: Iterable[Addition]) -> Iterator[Edit]:
    written = WrittenSegment.of(segment, element, unit)
    for place, group in _by_place(additions).items():
        at, is_in_cdata = written.position(place)
        if is_in_cdata and all(addition.is_xml for addition in group):
            if unit.text.startswith(_CDATA_END, at):
                at, is_in_cdata = at + len(_CDATA_END), False
            elif not place:
                at, is_in_cdata = at - len(_CDATA_START), False
        yield Edit(at, at, "".join(_as_xml(addition, is_in_cdata) for addition in group))


def po_string(quoted: str, string: str, segment: Segment, additions: Iterable[Addition]) -> str:
    """The quoted lines of `string` with the additions. They keep their breaks, unless characters are escaped bytes."""
    pieces, done = [], 0
    for found in _IN_PO.finditer(quoted, 1, len(quoted) - 1):
        if size := 1 if found["escape"] else len(found["text"] or ""):
            pieces.append(WrittenPiece(*found.span(), string[done : done + size]))
            done += size
    if done != len(string):
        return po_string(f'"{string.translate(_PO_ESCAPES)}"', string, segment, additions)
    written = WrittenSegment(segment, pieces)
    for place, group in reversed(_by_place(additions).items()):
        at = written.position(place)[0]
        if quoted.endswith((" ", "\\n"), 0, at) and (line_break := _PO_BREAK.match(quoted, at)):
            at = line_break.end()
        quoted = quoted[:at] + "".join(addition.text for addition in group).translate(_PO_ESCAPES) + quoted[at:]
    return quoted


def _by_place(additions: Iterable[Addition]) -> dict[int, list[Addition]]:
    groups: dict[int, list[Addition]] = {}
    for addition in additions:
        groups.setdefault(addition.place, []).append(addition)
    return groups


def _as_xml(addition: Addition, is_in_cdata: bool) -> str:
    if not is_in_cdata:
        return addition.text if addition.is_xml else html.escape(addition.text, quote=False)
    if addition.is_xml or _CDATA_END in addition.text:
        return _CDATA_END + _as_xml(addition, False) + _CDATA_START
    return addition.text


def _content(unit: WrittenUnit, element: Any) -> Iterator[WrittenPiece]:
    """Text, and each child as one piece."""
    _, at, end, _ = unit.place(element)
    for child in element.iterchildren("{*}*"):
        place = unit.place(child)
        yield from _text(unit.text, at, place.start)
        yield WrittenPiece(place.start, at := place.end, element=child)
    yield from _text(unit.text, at, end)


def _text(xml: str, start: int, end: int) -> Iterator[WrittenPiece]:
    for found in _IN_XML.finditer(xml, start, end):
        if found["cdata"]:
            for each in _IN_CDATA.finditer(xml, *found.span("cdata")):
                yield WrittenPiece(*each.span(), each[0].replace("\r\n", "\n"), True)
        elif (text := found["text"] or "").startswith("&#"):
            yield WrittenPiece(*found.span(), chr(int(text[3:-1], 16) if text[2] == "x" else int(text[2:-1])))
        elif text.startswith("&"):
            yield from (WrittenPiece(*found.span(), each) for each in html.unescape(text))
        elif text:
            yield WrittenPiece(*found.span(), text.replace("\r\n", "\n"))
