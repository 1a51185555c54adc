"""A copy of a TMX or XLIFF file with edits to some units, in which every other byte stays as it was.

The parser does not say where its elements lie. So the file's text is followed a second time, by its tags alone, and
only as far as the parser has found it well-formed.
"""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import IO, Any, NamedTuple

from syntalign.corpus.bilingual import xml_encoding
from syntalign.corpus.files import CorpusFile
from syntalign.corpus.inline import local_name
from syntalign.corpus.xml_stream import unit_elements
from syntalign.errors import InputError
from syntalign.text.lines import read_pieces

_QUOTED = r""" "[^"]*+" | '[^']*+' """
_MARKUP = re.compile(
    rf"""<(?: (?P<end>/)?+ (?:[^\s<>/:!?]++:)?+ (?P<name>[^\s<>/!?]++) (?:[^>"']++|{_QUOTED})*+ >
            | !--.*?--> | !\[CDATA\[.*?\]\]> | \?.*?\?>
            | ![A-Z] (?:[^>"'\[]++|{_QUOTED})*+ [>\[] )""",
    re.VERBOSE | re.DOTALL,
)
_DECLARED = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["'](?!utf-16)([\w.:-]+)""", re.IGNORECASE)
# With its byte order named, UTF-16 keeps its mark as a character.
_WIDE_STARTS = {b"\xff\xfe": "utf-16-le", b"<\0": "utf-16-le", b"\xfe\xff": "utf-16-be", b"\0<": "utf-16-be"}


class Edit(NamedTuple):
    """What takes the place of a stretch of text."""

    start: int
    end: int
    text: str


class ElementPlace(NamedTuple):
    """Where an element and its content lie. In `<a/>`, the last three are all at its end."""

    start: int
    content_start: int
    content_end: int
    end: int


@dataclass
class WrittenUnit:
    """A `<tu>`, `<trans-unit>` or `<unit>`, as it was parsed and as it is written."""

    element: Any
    text: str

    def place(self, element: Any) -> ElementPlace:
        """Of the unit's own element, or any within it."""
        return self._places[element]

    @cached_property
    def _places(self) -> dict[Any, ElementPlace]:
        elements, places, opened = self.element.iter("{*}*"), {}, []
        for tag in _MARKUP.finditer(self.text):
            if tag["name"] and not tag["end"]:
                opened.append((next(elements), *tag.span()))
            if tag["end"] or (tag["name"] and tag[0].endswith("/>")):
                element, start, content_start = opened.pop()
                places[element] = ElementPlace(start, content_start, max(tag.start(), content_start), tag.end())
        return places


def edited(text: str, edits: Iterable[Edit]) -> str:
    """Edits may not overlap. Those at one place keep their order."""
    parts, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        parts += [text[done:start], new]
        done = end
    return "".join([*parts, text[done:]])


def edit_xml(file: CorpusFile, edit: Callable[[WrittenUnit], Iterable[Edit]], output: IO[bytes]) -> None:
    """Copy the file, with what `edit` asks for in each unit's text. It is read twice, and so must not be a pipe."""
    encoding = _encoding(file)
    errors = "surrogatepass" if encoding.startswith("utf-16") else "surrogateescape"
    encode = codecs.getincrementalencoder(encoding)(errors).encode
    text = _Text(codecs.iterdecode(read_pieces(file.path), encoding, errors), lambda done: output.write(encode(done)))
    for element in unit_elements(read_pieces(file.path), file.name, xml_encoding(file.encoding)):
        if (written := text.take(element)) is None:
            raise InputError(f"the text is not {encoding}; save the file as UTF-8", file.name, element.sourceline)
        edits = (
            Edit(start, end, new.encode(encoding, "xmlcharrefreplace").decode(encoding))
            for start, end, new in edit(WrittenUnit(element, written))
        )
        output.write(encode(edited(written, edits)))
    text.pass_rest()
    output.write(encode("", True))


def _encoding(file: CorpusFile) -> str:
    declared = _DECLARED.match(file.start)
    name = _WIDE_STARTS.get(file.start[:2]) or xml_encoding(file.encoding) or (declared and declared[1].decode())
    try:
        return codecs.lookup(name or "utf-8").name
    except LookupError:
        raise InputError(f"the encoding {name} cannot be written; save the file as UTF-8", file.name) from None


class _Text:
    """Gives the text of one unit after another, and passes on all that lies between them."""

    def __init__(self, pieces: Iterator[str], pass_on: Callable[[str], object]) -> None:
        self._pieces, self._pass_on = pieces, pass_on
        self._text = ""
        self._passed = self._at = 0
        self._open: list[str] = []

    def take(self, element: Any) -> str | None:
        """The next element that has this one's name, within elements that have the names of its own."""
        path, is_inside = [local_name(each) for each in (element, *element.iterancestors())][::-1], False
        while tag := self._next_tag(holds=is_inside):
            if not tag["end"]:
                self._open.append(tag["name"])
                if not is_inside and (is_inside := self._open == path):
                    self._pass(tag.start())
            if tag["end"] or tag[0].endswith("/>"):
                del self._open[-1:]
                if is_inside and len(self._open) < len(path):
                    start, self._passed = self._passed, self._at
                    return self._text[start : self._at]
        return None

    def pass_rest(self) -> None:
        for piece in chain([self._text[self._passed :]], self._pieces):
            self._pass_on(piece)

    def _next_tag(self, *, holds: bool) -> re.Match[str] | None:
        pieces = 1
        while True:
            start = self._text.find("<", self._at)
            if start >= 0 and (found := _MARKUP.match(self._text, start)):
                self._at = found.end()
                if found["name"]:
                    return found
                continue
            self._at = len(self._text) if start < 0 else start
            if not holds:
                self._pass(self._at)
            if not (more := "".join(islice(self._pieces, pieces))):
                return None
            # Twice as much each time, so that a long comment or CDATA section is not searched over and over.
            pieces *= 1 if start < 0 and not holds else 2
            self._text, self._at, self._passed = self._text[self._passed :] + more, self._at - self._passed, 0

    def _pass(self, end: int) -> None:
        self._pass_on(self._text[self._passed : end])
        self._passed = end
