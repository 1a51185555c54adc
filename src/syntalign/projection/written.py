"""A segment as its file writes it, so that tags are copied from it and inserted into it with nothing else changed."""

import html
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from syntalign.corpus.editing import Edit, WrittenUnit
from syntalign.corpus.inline import Segment, Tag, characters_for, local_name

_CDATA_START, _CDATA_END = "<![CDATA[", "]]>"
_IN_XML = re.compile(r"<!\[CDATA\[(?P<cdata>.*?)\]\]>|<!--.*?-->|<\?.*?\?>|(?P<text>&[^;]+;|\r\n|.)", re.DOTALL)
_IN_CDATA = re.compile(r"\r\n|.", re.DOTALL)
_IN_PO = re.compile(r'"(?:\s|#.*)*+"|\\\r*\n|(?P<text>\\(?:[0-7]{1,3}|x[0-9A-Fa-f]+|[ntbrfva\\"])|(?s:.))')
_PO_ESCAPES = str.maketrans(dict(zip('\n\t\b\r\f\v\a\\"', (f"\\{name}" for name in 'ntbrfva\\"'), strict=True)))


class Item(NamedTuple):
    """A character or a tag, and where it is written."""

    start: int
    end: int
    character: str = ""
    is_in_cdata: bool = False
    element: Any = None  # Of a tag that is XML, and not HTML within the text.


class Addition(NamedTuple):
    place: int  # How many of the segment's characters and tags come before it.
    text: str
    is_xml: bool = False


def tag_place(segment: Segment, tag: int) -> int:
    """How many characters and tags come before a tag."""
    return segment.tags[tag].offset + tag


def tag_as_text(tag: Tag) -> str | None:
    """HTML that stood in the text, as it did there."""
    return None if tag.xml.startswith("<") else html.unescape(tag.xml)


def xml_items(unit: WrittenUnit, element: Any, segment: Segment) -> list[Item]:
    """The characters and tags of `segment`, which was read from the element."""
    return _items(deque(_content(unit, element)), segment, unit.place(element).content_start, unit)


def xml_edits(unit: WrittenUnit, element: Any, segment: Segment, additions: Iterable[Addition]) -> Iterator[Edit]:
    items = xml_items(unit, element, segment)
    for place, group in _by_place(additions).items():
        at, is_in_cdata = (items[place - 1].end if place else items[0].start), items[max(place - 1, 0)].is_in_cdata
        if is_in_cdata and all(addition.is_xml for addition in group):
            if unit.text.startswith(_CDATA_END, at):
                at, is_in_cdata = at + len(_CDATA_END), False
            elif not place:
                at, is_in_cdata = at - len(_CDATA_START), False
        yield Edit(at, at, "".join(_as_xml(addition, is_in_cdata) for addition in group))


def po_string(written: str, string: str, segment: Segment, additions: Iterable[Addition]) -> str:
    """The quoted lines of `string` with the additions. They keep their breaks, unless characters are escaped bytes."""
    ends = [found.end() for found in _IN_PO.finditer(written, 1, len(written) - 1) if found["text"]]
    if len(ends) != len(string):
        return po_string(f'"{string.translate(_PO_ESCAPES)}"', string, segment, additions)
    items = _items(deque(Item(end, end, each) for end, each in zip(ends, string, strict=True)), segment, 1)
    for place, group in reversed(_by_place(additions).items()):
        at = items[place - 1].end if place else 1
        if (line_break := _IN_PO.match(written, at)) and line_break[0][0] == '"' and not line_break["text"]:
            at = line_break.end() if not place or items[place - 1].character.isspace() else at
        written = written[:at] + "".join(addition.text for addition in group).translate(_PO_ESCAPES) + written[at:]
    return written


def _by_place(additions: Iterable[Addition]) -> dict[int, Sequence[Addition]]:
    groups: dict[int, Any] = {}
    for addition in additions:
        groups.setdefault(addition.place, []).append(addition)
    return groups


def _as_xml(addition: Addition, is_in_cdata: bool) -> str:
    if not is_in_cdata:
        return addition.text if addition.is_xml else html.escape(addition.text, quote=False)
    if addition.is_xml or _CDATA_END in addition.text:
        return _CDATA_END + _as_xml(addition, False) + _CDATA_START
    return addition.text


def _content(unit: WrittenUnit, element: Any) -> Iterator[Item]:
    """Characters, and each child as one item."""
    _, at, end, _ = unit.place(element)
    for child in element.iterchildren("{*}*"):
        place = unit.place(child)
        yield from _characters(unit.text, at, place.start)
        yield Item(place.start, at := place.end, element=child)
    yield from _characters(unit.text, at, end)


def _characters(text: str, start: int, end: int) -> Iterator[Item]:
    for found in _IN_XML.finditer(text, start, end):
        if found["cdata"]:
            yield from (
                Item(*each.span(), each[0][-1], True) for each in _IN_CDATA.finditer(text, *found.span("cdata"))
            )
        elif written := found["text"]:
            if written.startswith("&#"):
                written = chr(int(written[3:-1], 16) if written[2] == "x" else int(written[2:-1]))
            yield from (Item(*found.span(), each) for each in html.unescape(written).replace("\r\n", "\n"))


def _items(waiting: deque[Item], segment: Segment, start: int, unit: WrittenUnit | None = None) -> list[Item]:
    """The segment says which elements are tags, which wrap text, and which only stand for characters."""
    items: list[Item] = []

    def next_character() -> Item:
        if (code := waiting[0]).element is not None:
            waiting.popleft()
            waiting.extendleft(Item(code.start, code.end, each) for each in reversed(characters_for(code.element)))
        return waiting[0]

    def take(count: int) -> Item:
        taken = [next_character() and waiting.popleft() for _ in range(count)]
        return taken[-1]._replace(start=taken[0].start)

    def take_text(stop: int, tags_before: int) -> None:
        for character in segment.text[len(items) - tags_before : stop]:
            if character != " " or next_character().character == " ":
                items.append(take(1))
            else:  # The space only stands for a code that divides two words.
                items.append(items[-1]._replace(character=" ", element=None) if items else Item(start, start, " "))

    for number, tag in enumerate(segment.tags):
        take_text(tag.offset, number)
        if (text := tag_as_text(tag)) is not None or unit is None:
            items.append(take(len(text or "")))
            continue
        item = waiting.popleft()
        if not tag.xml.endswith(("/>", f"</{local_name(item.element)}>")):
            place = unit.place(item.element)
            closing = Item(place.content_end, place.end, element=item.element)
            waiting.extendleft(reversed([*_content(unit, item.element), closing]))
            item = item._replace(end=place.content_start)
        items.append(item)
    take_text(len(segment.text), len(segment.tags))
    return items
