"""An XML file of any size, one translation unit at a time. Nothing but the file itself is ever opened."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import IO, Any

from syntalign.corpus.inline import local_name
from syntalign.errors import InputError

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


def unit_elements(pieces: Iterable[bytes], name: str, encoding: str | None) -> Iterator[Any]:
    """Yield each unit's element, and then forget it."""
    for element, ancestors in _parsed(pieces, name, encoding):
        yield element
        for kept, parent in zip([element, *ancestors], ancestors, strict=False):
            while (earlier := kept.getprevious()) is not None:
                parent.remove(earlier)


def copy_elements(
    pieces: Iterable[bytes], name: str, encoding: str | None, keeps: Callable[[Any], bool], stream: IO[bytes]
) -> None:
    """Write the document again in UTF-8, with those units that `keeps` accepts. It may also change them."""
    writer = _Writer(stream)
    for element, ancestors in _parsed(pieces, name, encoding):
        writer.add(element, ancestors[::-1], keeps(element))
    writer.close()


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


class _Writer:
    """Writes a tree in document order while it is still being parsed, and takes from it what is written."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._opened: list[Any] = []
        self._finished: dict[Any, bool] = {}  # Elements that wait for their tail, and whether they were written.

    def add(self, unit: Any, ancestors: list[Any], is_kept: bool) -> None:
        if not self._opened:
            self._write_prologue(ancestors[0])
        while self._opened and self._opened[-1] not in ancestors:
            self._close_last()
        for element in ancestors[len(self._opened) :]:
            self._write_children(before=element)
            shell = element.makeelement(element.tag, element.attrib, element.nsmap)
            shell.text = element.text or ""
            self._write(self._xml(shell).rpartition("</")[0])
            self._opened.append(element)
        self._write_children(before=unit)
        self._finished[unit] = is_kept
        if is_kept:
            self._write(self._xml(unit))

    def close(self) -> None:
        while self._opened:
            self._close_last()
        self._write("\n")

    def _write_prologue(self, root: Any) -> None:
        self._write('<?xml version="1.0" encoding="UTF-8"?>\n')
        for line in [
            *map(self._xml, reversed(list(root.itersiblings(preceding=True)))),
            root.getroottree().docinfo.doctype,
        ]:
            self._write(line and f"{line}\n")

    def _write_children(self, before: Any = None) -> None:
        while self._opened and (child := next(iter(self._opened[-1]), None)) is not None and child is not before:
            if child not in self._finished:
                self._write(self._xml(child))
            if self._finished.pop(child, True):
                self._write((child.tail or "").replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"))
            self._opened[-1].remove(child)

    def _close_last(self) -> None:
        self._write_children()
        element = self._opened.pop()
        self._write(f"</{element.prefix}:{local_name(element)}>" if element.prefix else f"</{local_name(element)}>")
        self._finished[element] = True

    def _xml(self, element: Any) -> str:
        """lxml declares all namespaces again in each element that is written alone."""
        from lxml import etree

        start, end, rest = etree.tostring(element, encoding="unicode", with_tail=False).partition(">")
        for prefix, uri in self._opened[-1].nsmap.items() if self._opened else ():
            start = start.replace(f' xmlns:{prefix}="{uri}"' if prefix else f' xmlns="{uri}"', "")
        return start + end + rest

    def _write(self, text: str) -> None:
        self._stream.write(text.encode())
