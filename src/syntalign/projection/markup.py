"""Sentences with inline XML or HTML tags, as trees of elements. Tags that are not well-formed are mended."""

import html
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from html.parser import HTMLParser
from xml.parsers import expat

from syntalign.corpus.inline import MAX_TAG_DEPTH, Kind, Segment, Tag, parse_segment
from syntalign.errors import InputError

MAX_TAGS = 2000

_NAME = r"[A-Za-z_][A-Za-z0-9_.:-]*+"
_TAG = re.compile(
    rf"""<(?P<end>/?)(?P<name>{_NAME})(?P<rest>(?:\s(?:=\s*+"[^"]{{0,4096}}+"|=\s*+'[^']{{0,4096}}+'|[^<>])*+|/)?)>
       | <!--[^<>]*-->""",
    re.VERBOSE,
)
_ENTITY = re.compile(r"&#?\w{1,32};")
# XLIFF's and TMX's tags, which pair up by an attribute, or hold code that is not text.
_CODE = re.compile(r"<(?:bpt|ept|ph|it|ut|bx|ex|sc|ec)[\s>]")
_VOID = frozenset("area base br col embed hr img input link meta source track wbr".split())  # noqa: SIM905
_BREAKS = frozenset("br hr p li div td th dd dt h1 h2 h3 h4 h5 h6".split())  # noqa: SIM905
_LINE_BREAKS = re.compile("[\n\r\x85\u2028\u2029]")


@dataclass
class Element:
    """A pair of tags and the stretch of text between them, or one tag with an empty stretch and no closing."""

    start: int
    end: int
    opening: str = ""
    closing: str = ""
    children: list["Element"] = field(default_factory=list)


def read_markup(line: str) -> Segment:
    """A line's text, with entities resolved, and its tags as they are written."""
    if _CODE.search(line) and _is_xml(line):
        return parse_segment(line)
    text, start, is_divided = "", 0, False
    tags: list[Tag] = []
    opened: dict[str, list[int]] = defaultdict(list)
    for found in [*_TAG.finditer(line), None]:
        piece = _ENTITY.sub(lambda entity: html.unescape(entity[0]), line[start : found.start() if found else None])
        if piece:
            text += " " * (is_divided and bool(text) and not text[-1].isspace() and not piece[0].isspace()) + piece
            is_divided = False
        if found is None:
            break
        _check_count(tags)
        name, partner, start = (found["name"] or "").lower(), None, found.end()
        kind: Kind = "close" if found["end"] else "alone" if not name or found["rest"].endswith("/") else "open"
        if kind == "open":
            opened[name].append(len(tags))
        elif kind == "close" and opened[name]:
            partner = opened[name].pop()
            tags[partner] = tags[partner]._replace(partner=len(tags))
        tags.append(Tag(len(text), found[0], kind, partner))
        is_divided |= name in _BREAKS or (kind == "alone" and name != "wbr" and text[-1:].isalnum())
    return Segment(text, tuple(tags))


def unescaped(segment: Segment) -> Segment:
    """The segment of a file that is not XML, with its tags as that file has them."""
    return segment._replace(tags=tuple(tag._replace(xml=html.unescape(tag.xml)) for tag in segment.tags))


def element_tree(segment: Segment) -> tuple[Element, bool]:
    """The sentence as one element without tags, and whether its markup had to be mended.

    A tag without its other half reaches to the sentence's edge. An element that crosses the end of another ends there.
    """
    _check_count(segment.tags)
    tags = [_completed(tag) for tag in segment.tags]
    root = Element(0, len(segment.text))
    path: list[tuple[int | None, Element]] = [(None, root)]  # The open elements, each with the tag that closes it.
    is_mended = False
    strays = [(number, tag) for number, tag in enumerate(tags) if tag.kind == "close" and tag.partner is None]
    made = [Tag(0, tag.xml.replace("/", "", 1), "open", number) for number, tag in reversed(strays)]
    for number, tag in enumerate(made + tags, -len(made)):
        if tag.kind == "close":
            if any(closer == number for closer, _ in path):
                is_mended |= path[-1][0] != number or tag.partner is None
                while path[-1][0] != number:
                    path.pop()[1].end = tag.offset
                path.pop()[1].end = tag.offset
            continue
        other = "" if tag.partner is None else tags[tag.partner].xml
        opening, closing = _well_formed(tag.xml, other, is_alone=tag.kind == "alone")
        is_mended |= (opening, closing) != (tag.xml, other)
        path[-1][1].children.append(Element(tag.offset, root.end if closing else tag.offset, opening, closing))
        if closing:
            path.append((tag.partner, path[-1][1].children[-1]))
        if len(path) > MAX_TAG_DEPTH + 1:
            raise InputError(f"inline tags nest more than {MAX_TAG_DEPTH} deep")
    return root, is_mended


def write_markup(element: Element, text: str) -> str:
    """The element's stretch of the text with its tags, on one line. Its children must be in order and within it."""
    parts, start = [_on_one_line(element.opening)], element.start
    for child in element.children:
        parts += [_escaped(text[start : child.start]), write_markup(child, text)]
        start = child.end
    return "".join([*parts, _escaped(text[start : element.end]), _on_one_line(element.closing)])


def _check_count(tags: list[Tag] | tuple[Tag, ...]) -> None:
    if len(tags) > MAX_TAGS:
        raise InputError(f"a sentence has more than {MAX_TAGS:,} tags; put each sentence on its own line")


def _completed(tag: Tag) -> Tag:
    """What a tag without a partner is: HTML's `<br>` stands alone, and `<b>` or `</b>` has lost its other half."""
    if tag.partner is not None or _is_xml(tag.xml) or not (found := _TAG.fullmatch(tag.xml)) or not found["name"]:
        return tag
    if found["name"].lower() in _VOID or found["rest"].endswith("/"):
        return tag._replace(kind="alone")
    return tag._replace(kind="close" if found["end"] else "open")


@lru_cache(1 << 12)
def _well_formed(opening: str, closing: str, *, is_alone: bool) -> tuple[str, str]:
    """The tags as they are if XML allows them, and else written again."""
    if (is_alone or closing) and _is_xml(opening + closing):
        return opening, closing
    found = _TAG.fullmatch(opening)
    if found is None:  # Such as <1> in a translator's file.
        return _escaped(opening), _escaped(closing)
    if not found["name"]:
        return f"<!--{re.sub('-(?=-|$)', '- ', _legal(opening[4:-3]))}-->", ""
    name = found["name"]
    closing = "" if is_alone else f"</{name}>"
    if not _is_xml(opening + closing):
        attributes = "".join(f' {key}="{html.escape(_legal(value))}"' for key, value in _attributes(found["rest"]))
        opening = f"<{name}{attributes}{'/' * is_alone}>"
    return opening, closing


def _attributes(written: str) -> list[tuple[str, str]]:
    """As a browser reads them, but for names that XML does not allow."""
    found: dict[str, str] = {}

    class Parser(HTMLParser):
        def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
            for name, value in attrs:
                found.setdefault(name, value or "")

    Parser().feed(f"<a{written}>")
    return [(name, value) for name, value in found.items() if re.fullmatch(_NAME, name)]


@lru_cache(1 << 12)
def _is_xml(fragment: str) -> bool:
    try:
        expat.ParserCreate().Parse(f"<_>{fragment}</_>", True)
    except expat.ExpatError:
        return False
    return True


def _legal(text: str) -> str:
    """XML has no way to write most control characters."""
    return re.sub("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "\ufffd", text)


def _escaped(text: str) -> str:
    return _LINE_BREAKS.sub(lambda found: f"&#{ord(found[0])};", html.escape(_legal(text), quote=False))


def _on_one_line(tag: str) -> str:
    return tag.replace("\n", " ").replace("\r", " ")
