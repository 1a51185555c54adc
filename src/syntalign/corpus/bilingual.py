"""One file with both languages: which format it has, and which of the two formats an XML file's units are in."""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, Any

from syntalign.corpus import tmx, xliff
from syntalign.corpus.inline import local_name
from syntalign.corpus.units import KeepFlags, Unit
from syntalign.corpus.xml_stream import divide_document, unit_elements
from syntalign.text.lines import stated_encoding

XML, PO = "TMX or XLIFF", "PO"

_SNIFFED_BYTES = 1 << 16
_COMPRESSION = r"(?:\.(?:gz|bz2|xz|zst))?$"
_NAMES = {
    XML: re.compile(rf"\.(?:tmx|xlf|\w*xliff){_COMPRESSION}", re.I),
    PO: re.compile(rf"\.pot?{_COMPRESSION}", re.I),
}
_STARTS = {
    XML: re.compile(
        r"\s*+(?:<!--(?>.*?-->)\s*+)*+<(?:\?xml\s|!DOCTYPE\s+(?:tmx|xliff)|(?:\w+:)?(?:tmx|xliff)[\s>])", re.S
    ),
    PO: re.compile(
        r'(?:#[^\r\n]*+|\s++|domain\s*+"[^"]*+")*+msg(?:id|ctxt)\s*+(?:"(?:[^"\\\r\n]|\\.)*+"\s*+)++msg', re.S
    ),
}


def format_of(name: str, start: bytes, encoding: str) -> str | None:
    """XML, PO, or None for lines of text. `pt.po` may well be Portuguese or Polish text, so a name is not enough."""
    text = ""
    with suppress(UnicodeError):
        text = start[:_SNIFFED_BYTES].decode(stated_encoding(start, encoding), "replace").lstrip("\ufeff")
    for kind, is_like in ((XML, text.lstrip().startswith("<")), (PO, "msgid" in text)):
        if _STARTS[kind].match(text) or (is_like and _NAMES[kind].search(name)):
            return kind
    return None


def xml_encoding(encoding: str) -> str | None:
    """What overrides the file's own declaration: nothing, unless the user names another encoding than the default."""
    name = codecs.lookup(encoding).name
    return None if name.startswith(("utf-8", "utf-16")) else name.replace("iso8859", "iso-8859").replace("_", "-")


def xml_units(pieces: Iterable[bytes], name: str, encoding: str) -> Iterator[Unit]:
    source = None
    for element in unit_elements(pieces, name, xml_encoding(encoding)):
        source = tmx.default_source(element) if source is None else source
        yield from tmx.units_in(element, source) if local_name(element) == "tu" else xliff.units_in(element)


def write_xml_back(
    pieces: Iterable[bytes], name: str, encoding: str, verdicts: KeepFlags, kept: IO[bytes], rejected: IO[bytes]
) -> None:
    source = None

    def divide(element: Any) -> tuple[Any, Any]:
        nonlocal source
        source = tmx.default_source(element) if source is None else source
        return tmx.divide(element, source, verdicts) if local_name(element) == "tu" else xliff.divide(element, verdicts)

    divide_document(pieces, name, xml_encoding(encoding), divide, kept, rejected)
