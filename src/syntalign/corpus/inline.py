"""A translator's segment: its text, and the inline tags that stand in it and are not words.

Tags are the inline elements of TMX 1.4b and XLIFF 1.2 and 2, and HTML that was left in the text itself.
"""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import Any, Literal, NamedTuple

from syntalign.corpus.inline_codes import BREAK, JOIN, PLACEHOLDER, characters_of, gap_of
from syntalign.data.raw_sentences import RawSentences
from syntalign.errors import InputError

MAX_TAG_DEPTH = 100

Kind = Literal["open", "close", "alone"]

# These hold the original document's code, or nothing. Any other element wraps text.
_OPENING = {"bpt", "bx", "sc", "sm"}
_CLOSING = {"ept", "ex", "ec", "em"}
_CODES = _OPENING | _CLOSING | {"ph", "x", "it", "ut"}
_DELETED = ("x-sdl-deleted", "x-sdl-feedback-deleted", "x-mq-tc-del")  # Tracked changes.
_ANNOTATIONS = ("mrk", "sm", "em")
_SAME_TAGS = {"sc": "pc", "ec": "/pc", "bx": "g", "ex": "/g"}
_ID = re.compile(r' id="[^"]*"')
_PAIRING = ("i", "rid", "startRef", "id")
_XML_NAMESPACE = "{http://www.w3.org/XML/1998/namespace}"
_HTML_TAG = re.compile(r"<(/?)([A-Za-z0-9][\w:.-]{0,40}+)(\s++[\w:.-]++\s*+=[^<>]*+)?\s*+/?>")
_HTML_WITHOUT_END = {"br", "hr", "p", "li", "wbr"}
_HTML_WITH_BARE_VALUES = {"a", "img", "font", "span", "input", "div", "table", "tr", "td"}
# Where XLIFF 2 refers to a code's original data, and where it may say what that is in plain text.
_EQUIVALENTS = {"dataRef": "equiv", "dataRefStart": "equivStart", "dataRefEnd": "equivEnd"}
_PLAIN_ATTRIBUTES = {"id", "i", "x", "rid", "type", "ctype", "mtype", "mid", "equiv-text"}
_FORMAT_STYLE = "{urn:oasis:names:tc:xliff:fs:2.0}fs"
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


class Markup(RawSentences):
    """Segments as XML. With `is_escaped`, the file was not XML, and its text and tags have been escaped."""

    is_escaped = False


class PlainText(str):
    """A document's sentence, in which what looks like a tag is none."""


class TaggedText(str):
    """A segment's text, with the names of the tags that were taken out of it."""

    tags: list[str]


class _Code(NamedTuple):
    xml: str
    kind: Kind
    pair: Hashable  # Equal in two halves that belong together.
    gap: int = JOIN


def parse_segment(markup: str) -> Segment:
    """The text and tags of a segment's inner XML, as `Text.markup` holds it."""
    from lxml import etree

    try:
        return segment_of(etree.fromstring(f"<seg>{markup}</seg>", etree.XMLParser(huge_tree=True)))
    except etree.XMLSyntaxError as error:
        raise InputError(f"the segment is not well-formed XML ({error.msg})") from None


def segment_of(content: Any) -> Segment:
    """The text and tags of an lxml element, or of a string. A space stands for a code that divides two words."""
    pieces: list[str] = []
    tags: list[Tag] = []
    opened: dict[Hashable, list[int]] = {}
    gaps: list[int] = []
    length, gap = 0, JOIN
    for part in _with_html([content] if isinstance(content, str) else _parts(content, 0)):
        if isinstance(part, _Code):
            partner = opened[part.pair].pop() if part.kind == "close" and opened.get(part.pair) else None
            if partner is not None:
                tags[partner] = tags[partner]._replace(partner=len(tags))
            elif part.kind == "open":
                opened.setdefault(part.pair, []).append(len(tags))
            tags.append(Tag(length, part.xml, part.kind, partner))
            gaps.append(part.gap)
            gap = max(gap, part.gap, JOIN if partner is None else gaps[partner])
        elif part:
            pieces.append(f" {part}" if pieces and _needs_space(pieces[-1][-1], gap, part[0]) else part)
            length, gap = length + len(pieces[-1]), JOIN
    return Segment(
        "".join(pieces), tuple(tag if tag.partner is not None else tag._replace(kind="alone") for tag in tags)
    )


def text_of(content: Any) -> str:
    """`segment_of(content).text`, and quick where there are no tags."""
    text = content if isinstance(content, str) else None if len(content) else content.text or ""
    if text is not None and ("<" not in text or isinstance(text, PlainText)):
        return text
    segment = segment_of(content)
    tagged = TaggedText(segment.text)
    tagged.tags = [name for tag in segment.tags if (name := _short_name(tag.xml))]
    return tagged


def tag_names(content: Any) -> list[str]:
    """Short names of a segment's tags, which are the same in a translation that has kept them."""
    return text.tags if isinstance(text := text_of(content), TaggedText) else []


@lru_cache(1 << 12)
def _short_name(xml: str) -> str:
    """By the HTML in a code, or by its id. Marks of terms and comments have none, since a translator adds those."""
    own = _HTML_TAG.match(xml)
    if own and own[2] in _ANNOTATIONS:
        return ""
    if found := _HTML_TAG.search(html.unescape(xml[own.end() :] if own else xml)):
        name = found[2].lower()
        if found[2] not in _CODES or not _ID.search(found[0]):
            return f"<{found[1]}{name}{'/' * (found[0].endswith('/>') and name not in _HTML_WITHOUT_END)}>"
    if not (own := found or own):
        return xml
    name, key = _SAME_TAGS.get(own[2], own[1] + own[2]), _ID.search(own[0])
    is_named = key and name in ("g", "x", "pc", "ph")
    return f"<{name}{key[0] if key and is_named else ''}{'/' * (name in ('x', 'ph'))}>"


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


def places_in_string(markup: str) -> tuple[str, list[int]]:
    """The string that `markup_of` escaped, and where in it each character of its text lies, and that text's end."""
    string = html.unescape(re.sub(r'<cp hex="(\w+)"/>', lambda found: _character(found[1]), markup))
    text, tags = segment_of(string)
    skipped: Counter[int] = Counter()
    for tag in tags:
        skipped[tag.offset] += len(html.unescape(tag.xml))
    places, at = [], 0
    for offset, character in enumerate(text):
        at += skipped[offset]
        places.append(at)
        at += string.startswith(character, at)  # Not for a space that stands for a tag.
    return string, [*places, at]


def characters_for(code: Any) -> str:
    """The text that an element, which `segment_of` takes for no tag, stands for."""
    if local_name(code) == "cp":
        return _character(code.get("hex", ""))
    return characters_of(local_name(code), _attributes(code), "".join(code.itertext()))


def local_name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _needs_space(before: str, gap: int, after: str) -> bool:
    if gap == PLACEHOLDER:
        return after.isalnum() and bool(_WORD_OR_CLAUSE_END.match(before) or unicodedata.category(before)[0] == "M")
    return gap == BREAK and not (before.isspace() or after.isspace())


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
            code = "".join(child.itertext()) if len(child) else child.text or ""
            attributes = _attributes(child)
            # A code for a character is text and no tag, or `project` would add that character to the translation.
            yield characters_of(name, attributes, code) or _Code(
                _whole(child, depth), kind, pair, gap_of(name, attributes, code if name in _CODES else "")
            )
        else:
            attributes = _attributes(child)
            yield _Code(_start_tag(child, ">"), "open", depth, gap_of(name, attributes, ""))
            yield from _parts(child, depth + 1)
            yield _Code(f"</{name}>", "close", depth, BREAK if attributes.get("equivEnd", "").isspace() else JOIN)
        yield child.tail or ""


def _attributes(element: Any) -> dict[str, str]:
    """Without a tool's own. What the file says of a code elsewhere becomes its plain equivalent, where that matters."""
    attributes, has_bytes = dict(element.items()), "\\'" in (element.text or "")
    if _PLAIN_ATTRIBUTES.issuperset(attributes) and not has_bytes:
        return attributes
    named = ((name.replace(_XML_NAMESPACE, "xml:"), value) for name, value in element.items())
    attributes = {name: value for name, value in named if name[0] != "{"}
    if has_bytes and (text := characters_of(local_name(element), attributes, element.text, _language_at(element))):
        attributes.setdefault("equiv-text", _as_equivalent(text))
    for reference, equivalent in _EQUIVALENTS.items():
        style = element.get(_FORMAT_STYLE) if (reference == "dataRef") != (local_name(element) == "pc") else None
        if equivalent not in attributes and (style or reference in attributes):
            data = _original_data(next(element.iterancestors("{*}unit"), None)).get(attributes.get(reference), "")
            name = local_name(element)
            gap = gap_of(name, attributes, data or (f"<{style}>" if style else ""))
            if text := characters_of(name, attributes, data, _language_at(element) if "\\'" in data else ""):
                attributes[equivalent] = _as_equivalent(text)
            elif gap != gap_of(name, attributes, "") and gap != PLACEHOLDER:
                attributes[equivalent] = " " if gap == BREAK else ""
    return attributes


def _as_equivalent(text: str) -> str:
    return "".join(f"&#{ord(character)};" for character in text)


def _language_at(code: Any) -> str:
    """In TMX or XLIFF."""
    is_target = next(code.iterancestors("{*}target"), None) is not None
    own = ("target-language", "trgLang") if is_target else ("source-language", "srcLang")
    names = (f"{_XML_NAMESPACE}lang", "lang", *own)
    return next(filter(None, (above.get(name) for above in code.iterancestors() for name in names)), "")


@lru_cache(1)
def _original_data(unit: Any) -> dict[str | None, str]:
    found = () if unit is None else unit.iterfind("{*}originalData/{*}data")
    return {data.get("id", ""): "".join(data.itertext()) for data in found}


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
            has_attribute = found[3] and (name in _HTML_WITH_BARE_VALUES or re.search("=\\s*[\"']", found[3]))
            if is_alone or has_attribute or name in ended or name in _HTML_WITHOUT_END:
                yield part[start : found.start()]
                role: Kind = "close" if found[1] else "alone" if is_alone else "open"
                yield _Code(_escaped(found[0]), role, name, gap_of("ut", {}, found[0]))
                start = found.end()
        yield part[start:] if start else part


def _check_depth(depth: int) -> None:
    if depth > MAX_TAG_DEPTH:
        raise InputError(f"inline tags nest more than {MAX_TAG_DEPTH} deep")


def _escaped(text: str) -> str:
    text = html.escape(text, quote=False).replace("\r", "&#13;")
    return _NOT_IN_XML.sub(lambda found: f'<cp hex="{ord(found[0]):04X}"/>', text)


def _start_tag(element: Any, end: str) -> str:
    return f"<{local_name(element)}{''.join(map(_attribute, _attributes(element).items()))}{end}"


@lru_cache(1 << 10)
def _attribute(item: tuple[str, str]) -> str:
    value = _escaped(item[1]).replace('"', "&quot;").replace("\n", "&#10;").replace("\t", "&#9;")
    return f' {item[0]}="{value}"'


def _whole(element: Any, depth: int) -> str:
    inner = markup_of(element, depth + 1)
    return f"{_start_tag(element, '>')}{inner}</{local_name(element)}>" if inner else _start_tag(element, "/>")


def _entity(node: Any) -> str:
    """The text of a node that is no element. Files that name a DTD sometimes use HTML's entities."""
    return html.unescape(node.text) if node.tag.__name__ == "Entity" else ""


def _character(hexadecimal: str) -> str:
    code = int(hexadecimal, 16) if re.fullmatch("[0-9A-Fa-f]{1,6}", hexadecimal) else -1
    return chr(code) if 0 <= code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF else "\ufffd"
