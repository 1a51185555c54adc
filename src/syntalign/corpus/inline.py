"""A translator's segment: its text, and the inline tags that stand in it and are not words.

Tags are the inline elements of TMX 1.4b and XLIFF 1.2 and 2, and HTML that was left in the text itself.
"""

import html
import re
from collections.abc import Hashable, Iterable, Iterator
from itertools import groupby
from typing import Any, Literal, NamedTuple

from syntalign.data.written import Written
from syntalign.errors import InputError

MAX_TAG_DEPTH = 100

Kind = Literal["open", "close", "alone"]

# These hold the original document's code, or nothing. Any other element wraps text.
_OPENING = {"bpt", "bx", "sc", "sm"}
_CLOSING = {"ept", "ex", "ec", "em"}
_PLACEHOLDERS = {"ph", "x"}
_CODES = _OPENING | _CLOSING | _PLACEHOLDERS | {"it", "ut"}
_DELETED = ("x-sdl-deleted", "x-sdl-feedback-deleted", "x-mq-tc-del")  # Tracked changes.
_PAIRING = ("i", "rid", "startRef", "id")
_XML_NAMESPACE = "{http://www.w3.org/XML/1998/namespace}"
_HTML_TAG = re.compile(r"<(/?)([A-Za-z0-9][\w:.-]{0,40}+)(\s++[\w:.-]++\s*+=[^<>]*+)?\s*+/?>")
_HTML_WITHOUT_END = {"br", "hr", "p", "li"}
_HTML_BREAKS = _HTML_WITHOUT_END | {"div", "td", "th", "h1", "h2", "h3", "h4", "h5", "h6", "dd", "dt"}
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_WORD_OR_CLAUSE_END = re.compile(r"[\w.,;:!?]")


class Tag(NamedTuple):
    offset: int  # In the segment's text, in characters.
    xml: str  # What to write there.
    kind: Kind
    partner: int | None = None  # The index of its other half.


class Segment(NamedTuple):
    text: str
    tags: tuple[Tag, ...] = ()


class Markup(Written):
    """Segments as XML. With `is_escaped`, the file was not XML, and its text and tags have been escaped."""

    is_escaped = False


class _Code(NamedTuple):
    xml: str
    kind: Kind
    pair: Hashable  # Equal in two halves that belong together.
    divides: bool = False  # Words on its two sides are two words.


def parse_segment(markup: str) -> Segment:
    """The text and tags of a segment's inner XML, as `Text.markup` holds it."""
    from lxml import etree

    try:
        return segment_of(etree.fromstring(f"<seg>{markup}</seg>", etree.XMLParser(huge_tree=True)))
    except etree.XMLSyntaxError as error:
        raise InputError(f"the segment is not well-formed XML ({error.msg})") from None


def segment_of(content: Any) -> Segment:
    """The text and tags of an lxml element, or of a string. A space stands for a placeholder between two words."""
    pieces: list[str] = []
    tags: list[Tag] = []
    opened: dict[Hashable, list[int]] = {}
    length, is_divided = 0, False
    for part in _with_html([content] if isinstance(content, str) else _parts(content, 0)):
        if isinstance(part, _Code):
            partner = opened[part.pair].pop() if part.kind == "close" and opened.get(part.pair) else None
            if partner is not None:
                tags[partner] = tags[partner]._replace(partner=len(tags))
            elif part.kind == "open":
                opened.setdefault(part.pair, []).append(len(tags))
            tags.append(Tag(length, part.xml, part.kind, partner))
            is_divided |= part.divides
        elif part:
            is_glued = is_divided and pieces and part[0].isalnum() and _WORD_OR_CLAUSE_END.match(pieces[-1][-1])
            pieces.append(f" {part}" if is_glued else part)
            length, is_divided = length + len(pieces[-1]), False
    return Segment(
        "".join(pieces), tuple(tag if tag.partner is not None else tag._replace(kind="alone") for tag in tags)
    )


def text_of(content: Any) -> str:
    """`segment_of(content).text`, and quick where there are no tags."""
    text = content if isinstance(content, str) else None if len(content) else content.text or ""
    return text if text is not None and "<" not in text else segment_of(content).text


def markup_of(content: Any, depth: int = 0) -> str:
    """An element's inner XML, or a string as XML; without namespaces, comments or a tool's own attributes."""
    if isinstance(content, str):
        return _escaped(content)
    _check_depth(depth)
    parts = [_escaped(content.text or "")]
    for child in content:
        parts.append(_whole(child, depth) if isinstance(child.tag, str) else _escaped(_entity(child)))
        parts.append(_escaped(child.tail or ""))
    return "".join(parts)


def local_name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _parts(element: Any, depth: int) -> Iterator[str | _Code]:
    _check_depth(depth)
    yield element.text or ""
    for child in element:
        name = local_name(child)
        if not isinstance(child.tag, str):
            yield _entity(child)
        elif name == "cp":
            yield _character(child.get("hex", ""))
        elif name in _CODES or child.get("mtype") in _DELETED or not (child.text or len(child)):
            kind: Kind = "open" if name in _OPENING else "close" if name in _CLOSING else "alone"
            pair = name in ("sm", "em"), next(filter(None, map(child.get, _PAIRING)), None)
            yield _Code(_whole(child, depth), kind, pair, divides=name in _PLACEHOLDERS or name == "br")
        else:
            yield _Code(_start_tag(child, ">"), "open", depth)
            yield from _parts(child, depth + 1)
            yield _Code(f"</{name}>", "close", depth)
        yield child.tail or ""


def _with_html(parts: Iterable[str | _Code]) -> Iterator[str | _Code]:
    """Find tags in the text. `<name>` with no attribute and no end tag is a word, as in `copy <file>`."""
    joined: list[Any] = []
    for kind, run in groupby(parts, type):
        alike: list[Any] = list(run)
        joined += ["".join(alike)] if kind is str else alike
    ended = {found[2].lower() for part in joined if type(part) is str for found in _HTML_TAG.finditer(part) if found[1]}
    for part in joined:
        start = 0
        for found in _HTML_TAG.finditer(part) if type(part) is str else ():
            name, is_alone = found[2].lower(), found[0].endswith("/>")
            if is_alone or found[3] or name in ended or name in _HTML_WITHOUT_END:
                yield part[start : found.start()]
                role: Kind = "close" if found[1] else "alone" if is_alone else "open"
                yield _Code(_escaped(found[0]), role, name, divides=is_alone or name in _HTML_BREAKS)
                start = found.end()
        yield part[start:] if start else part


def _check_depth(depth: int) -> None:
    if depth > MAX_TAG_DEPTH:
        raise InputError(f"inline tags nest more than {MAX_TAG_DEPTH} deep")


def _escaped(text: str) -> str:
    text = html.escape(text, quote=False).replace("\r", "&#13;")
    return _NOT_IN_XML.sub(lambda found: f'<cp hex="{ord(found[0]):04X}"/>', text)


def _start_tag(element: Any, end: str) -> str:
    attributes = ((name.replace(_XML_NAMESPACE, "xml:"), _escaped(value)) for name, value in element.items())
    kept = (f' {name}="' + value.replace('"', "&quot;") + '"' for name, value in attributes if name[0] != "{")
    return f"<{local_name(element)}{''.join(kept)}{end}"


def _whole(element: Any, depth: int) -> str:
    inner = markup_of(element, depth + 1)
    return f"{_start_tag(element, '>')}{inner}</{local_name(element)}>" if inner else _start_tag(element, "/>")


def _entity(node: Any) -> str:
    """The text of a node that is no element. Files that name a DTD sometimes use HTML's entities."""
    return html.unescape(node.text) if node.tag.__name__ == "Entity" else ""


def _character(hexadecimal: str) -> str:
    code = int(hexadecimal, 16) if re.fullmatch("[0-9A-Fa-f]{1,6}", hexadecimal) else -1
    return chr(code) if 0 <= code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF else "\ufffd"
