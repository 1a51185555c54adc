"""An XML file of any size, one translation unit at a time. Nothing but the file itself is ever opened."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from html import escape
from itertools import chain
from typing import IO, Any, NamedTuple

from syntalign.corpus.inline import local_name
from syntalign.errors import InputError

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"

MAX_DEPTH = 100
# From one unit to the next. Trados and memoQ put the whole original document before the first.
MAX_BYTES_FOR_A_UNIT = 256 << 20
MAX_TAGS_FOR_A_UNIT = 2_000_000

_ROOTS = ("tmx", "xliff")
_UNITS = ("{*}tu", "{*}trans-unit", "{*}unit")
_CONTAINERS = {*_ROOTS, "body", "file", "group", "bin-unit"}
# Editors that convert a memory leave its declaration alone. One that is legible as ASCII is not UTF-16.
_SAVED_AGAIN = re.compile(rb"<\?xml[^>]*encoding=.utf-16", re.IGNORECASE)
_NO_ENTITIES = "declared entities are refused, since they can read other files or fill the memory. Write their text out"


class NotePlace(NamedTuple):
    """Where a format's schema lets a note stand, and what it is called."""

    neighbour: Any
    follows: bool  # Whether the note comes after its neighbour.
    name: str
    signature: tuple[str, str]  # The attribute that tells our notes from others.
    wrapper: str = ""  # An element that must be made around it.

    @property
    def earlier(self) -> list[Any]:
        """Our notes that are there already."""
        attribute, value = self.signature
        return [
            note
            for note in self.neighbour.getparent().iterchildren(f"{{*}}{self.name}")
            if note.get(attribute) == value
        ]


class UnitMarking(NamedTuple):
    """What marking changes in a unit."""

    place: NotePlace
    texts: list[str]
    replaced: list[Any]  # Earlier notes on what has now been judged again.
    states: list[tuple[Any, str, str]]  # An element, an attribute and its new value.


def unit_elements(pieces: Iterable[bytes], name: str, encoding: str | None) -> Iterator[Any]:
    """Yield each unit's element, and then forget it."""
    for element, ancestors in _parsed(pieces, name, encoding):
        yield element
        for kept, parent in zip([element, *ancestors], ancestors, strict=False):
            while (earlier := kept.getprevious()) is not None:
                parent.remove(earlier)


def divide_document(
    pieces: Iterable[bytes],
    name: str,
    encoding: str | None,
    divide: Callable[[Any], tuple[Any, Any]],
    kept: IO[bytes],
    rejected: IO[bytes],
) -> None:
    """Write the document twice in UTF-8. `divide` gives what each copy gets of a unit's element, or None.

    All that is no unit is kept. The rejected copy gets only the headers and other elements that its units need.
    """
    writer = _Writer(_Copy(kept, takes_the_rest=True), _Copy(rejected, takes_the_rest=False))
    for element, ancestors in _parsed(pieces, name, encoding):
        writer.add(element, ancestors[::-1], divide(element))
    writer.close()


def is_plural_group(element: Any) -> bool:
    """XLIFF's form of one gettext entry, with a unit for each plural form."""
    return str(element.get("restype") or element.get("type")).endswith("gettext-plurals")


def remove(element: Any) -> None:
    """Remove an element, and the indentation before it."""
    before, parent = element.getprevious(), element.getparent()
    if before is None:
        parent.text = element.tail
    else:
        before.tail = element.tail
    parent.remove(element)


def _parsed(pieces: Iterable[bytes], name: str, encoding: str | None) -> Iterator[tuple[Any, list[Any]]]:
    """Each unit with its ancestors, nearest first. The file's declaration gives the encoding, unless the user does."""
    from lxml import etree

    pieces = iter(pieces)
    start = next(pieces, b"")
    encoding = "utf-8" if encoding is None and _SAVED_AGAIN.match(start) else encoding
    try:
        # huge_tree lifts the limit on one text, which an embedded document exceeds, but not that on entities.
        parser: Any = etree.XMLPullParser(
            tag=_UNITS, encoding=encoding, resolve_entities=False, load_dtd=False, no_network=True, huge_tree=True
        )
    except LookupError:
        raise InputError(
            f"XML cannot be read as {encoding}; leave out --encoding, as the file states it", name
        ) from None
    size = tags = 0
    parent, ancestors = None, []
    try:
        for piece in chain([start], pieces):
            size, tags = size + len(piece), tags + piece.count(b"<")
            if size > MAX_BYTES_FOR_A_UNIT or tags > MAX_TAGS_FOR_A_UNIT:
                limit = f"{MAX_BYTES_FOR_A_UNIT >> 20} MiB or {MAX_TAGS_FOR_A_UNIT:,} tags"
                raise InputError(f"more than {limit} pass without a whole translation unit", name)
            parser.feed(piece)
            for _, element in parser.read_events():
                if element.getparent() is not parent or parent is None:
                    if parent is None:
                        _check_document(element.getroottree(), name)
                    parent, ancestors = element.getparent(), list(element.iterancestors())
                    if len(ancestors) > MAX_DEPTH:
                        raise InputError(f"elements nest more than {MAX_DEPTH} deep", name, element.sourceline)
                    is_unit = _CONTAINERS.issuperset(map(local_name, ancestors))
                if is_unit:
                    size = tags = 0
                    yield element, ancestors
        _check_document(parser.close().getroottree(), name)
    except etree.XMLSyntaxError as error:
        raise InputError(_explained(error.msg), name, error.lineno) from None


def _check_document(tree: Any, name: str) -> None:
    if (root := local_name(tree.getroot())) not in _ROOTS:
        raise InputError(f"this is XML with the root <{root}>; of XML formats, a corpus must be TMX or XLIFF", name)
    if (dtd := tree.docinfo.internalDTD) is not None and (entity := next(dtd.iterentities(), None)) is not None:
        raise InputError(f"the file declares the entity {entity.name}; {_NO_ENTITIES}", name)


def _explained(message: str) -> str:
    reason = re.sub(r", line \d+, column \d+$", "", message).strip()
    if re.search("amplification|entity (reference loop|nesting)|external entity", reason, re.IGNORECASE):
        return _NO_ENTITIES
    if "Excessive depth" in reason:
        return f"elements nest more than {MAX_DEPTH} deep"
    if re.search("encoding|UTF-8", reason):
        return f"the text is not in the encoding that the file declares ({reason}); give the true one with --encoding"
    return f"the XML is not well-formed ({reason}); if the file is cut short, export it again"


@dataclass
class _Open:
    """An element around units, in one copy."""

    name: str
    held: list[str] | None  # Its start, until it is sure to have content and is written.
    is_entry: bool = False  # Its notes go where its units go.
    has_part: bool = False  # Whether a unit, or an element for units, has been written in it.
    is_past_head: bool = False


class _Copy:
    """One output. A file or group that has lost all its content is left out, as far as the schemas allow."""

    def __init__(self, stream: IO[bytes], *, takes_the_rest: bool) -> None:
        self._stream, self._takes_the_rest = stream, takes_the_rest
        self._open: list[_Open] = []
        self._space = ""  # Goes or stays with what follows it.
        self._spare_file = ""  # XLIFF needs one.

    def text(self, text: str) -> None:
        self._space += text
        if text.strip():
            self.other("", "")

    def start(self, name: str, xml: str, *, is_entry: bool) -> None:
        if self._open:
            self._open[-1].is_past_head = True
        self._open.append(_Open(name, [self._spaced(xml)], is_entry))

    def unit(self, xml: str | None) -> None:
        self._open[-1].is_past_head = True
        text = self._spaced(xml or "")
        if xml:
            self._write(text)
            self._open[-1].has_part = True

    def other(self, name: str, xml: str) -> None:
        """A header, a note or a group without units; or, with no name, a comment."""
        text, parent = self._spaced(xml), self._open[-1]
        if parent.is_entry:
            self._hold(text)
        elif self._takes_the_rest:
            self._write(text)
            parent.has_part |= name in _CONTAINERS
        elif name and name not in _CONTAINERS and not parent.is_past_head:
            self._hold(text)

    def end(self, xml: str, filler: str) -> None:
        """`filler` stands for the parts of an element that must have some."""
        last = self._open[-1]
        if not last.has_part:
            self._hold(self._spare_file if len(self._open) == 1 else filler)
        self._hold(self._spaced(xml))
        if len(self._open) == 1:
            self._write("")
        self._open.pop()
        if last.held is not None and last.name == "body":
            self._hold("".join(last.held))
        elif last.held is not None and last.name == "file":
            self._spare_file = self._spare_file or "".join(last.held)

    def outside(self, line: str, *, is_needed: bool) -> None:
        if line and (is_needed or self._takes_the_rest):
            self._stream.write(line.encode())

    def _spaced(self, xml: str) -> str:
        space, self._space = self._space, ""
        return space + xml

    def _hold(self, text: str) -> None:
        if (held := self._open[-1].held) is None:
            self._write(text)
        else:
            held.append(text)

    def _write(self, text: str) -> None:
        for depth, element in enumerate(self._open if self._open[-1].held is not None else ()):
            if element.held is not None:
                self._stream.write("".join(element.held).encode())
                element.held = None
                if depth:
                    self._open[depth - 1].has_part = True
        self._stream.write(text.encode())


class _Writer:
    """Hands a tree to the copies in document order while it is still being parsed, and takes from it what is done."""

    def __init__(self, *copies: _Copy) -> None:
        self._copies = copies
        self._opened: list[Any] = []
        self._finished: set[Any] = set()  # Elements that wait for their tail.

    def add(self, unit: Any, ancestors: list[Any], shares: tuple[Any, Any]) -> None:
        if not self._opened:
            root = ancestors[0]
            self._outside('<?xml version="1.0" encoding="UTF-8"?>', is_needed=True)
            for node in reversed(list(root.itersiblings(preceding=True))):
                self._outside(self._xml(node), is_needed=False)
            self._outside(root.getroottree().docinfo.doctype, is_needed=True)
        while self._opened and self._opened[-1] not in ancestors:
            self._close_last()
        for element in ancestors[len(self._opened) :]:
            self._pass_children(before=element)
            shell = element.makeelement(element.tag, element.attrib, element.nsmap)
            start = self._xml(shell).removesuffix("/>") + ">"
            for copy in self._copies:
                copy.start(local_name(element), start, is_entry=is_plural_group(element))
                copy.text(escape(element.text or "", quote=False))
            self._opened.append(element)
        self._pass_children(before=unit)
        self._finished.add(unit)
        for copy, share in zip(self._copies, shares, strict=True):
            copy.unit(None if share is None else self._xml(share))

    def close(self) -> None:
        if not self._opened:
            return
        root = self._opened[0]
        while self._opened:
            self._close_last()
        for copy in self._copies:
            copy.outside("\n", is_needed=True)
        for node in root.itersiblings():
            self._outside(self._xml(node), is_needed=False)

    def _outside(self, line: str, *, is_needed: bool) -> None:
        for copy in self._copies:
            copy.outside(line and f"{line}\n", is_needed=is_needed)

    def _pass_children(self, before: Any = None) -> None:
        while self._opened and (child := next(iter(self._opened[-1]), None)) is not None and child is not before:
            xml = None if child in self._finished else self._xml(child)
            for copy in self._copies:
                if xml is not None:
                    copy.other(local_name(child) if isinstance(child.tag, str) else "", xml)
                copy.text(escape(child.tail or "", quote=False))
            self._finished.discard(child)
            self._opened[-1].remove(child)

    def _close_last(self) -> None:
        self._pass_children()
        element = self._opened.pop()
        prefix, name = f"{element.prefix}:" if element.prefix else "", local_name(element)
        # A file of XLIFF 2 needs a unit or a group, and only a group can be empty.
        is_xliff_2 = name == "file" and self._opened[0].get("version", "").startswith("2")
        for copy in self._copies:
            copy.end(f"</{prefix}{name}>", f'<{prefix}group id="empty"/>' if is_xliff_2 else "")
        self._finished.add(element)

    def _xml(self, element: Any) -> str:
        """lxml declares all namespaces again in each element that is written alone."""
        from lxml import etree

        start, end, rest = etree.tostring(element, encoding="unicode", with_tail=False).partition(">")
        for prefix, uri in self._opened[-1].nsmap.items() if self._opened else ():
            start = start.replace(f' xmlns:{prefix}="{uri}"' if prefix else f' xmlns="{uri}"', "")
        return start + end + rest
