"""Inline XML or HTML tags. A sentence is a tree of elements, and each stays within the element that held it.

Only tags are copied from the source, with the native code that some of TMX's and XLIFF's hold. Tags that are not
well-formed are mended.
"""

import html
import json
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from html.parser import HTMLParser
from itertools import tee
from typing import NamedTuple
from xml.parsers import expat

from syntalign.corpus.inline import MAX_TAG_DEPTH, Kind, Segment, Tag, parse_segment
from syntalign.data.bitext import Bitext
from syntalign.data.raw_sentences import RawSentences
from syntalign.errors import InputError
from syntalign.projection.placeholders import LackingPlaceholders, has_placeholder, in_working_order
from syntalign.projection.placing import Losses, Mark, Place, Placer
from syntalign.runtime.progress import log
from syntalign.text.spans import Span, written_sentence

MAX_TAGS = 2000

_NAME = r"[A-Za-z_][A-Za-z0-9_.:-]*+"
_TAG = re.compile(
    rf"""<(?P<end>/?)(?P<name>{_NAME})(?P<rest>(?:\s(?:=\s*+"[^"]{{0,4096}}+"|=\s*+'[^']{{0,4096}}+'|[^<>])*+|/)?)>
       | <!--[^<>]*-->""",
    re.VERBOSE,
)
_CLOSED = re.compile(f"</({_NAME})")
_ENTITY = re.compile(r"&#?\w{1,32};")
# TMX's and XLIFF's elements that hold native code; and those that are half of a pair, with what pairs them up.
_HOLDS_CODE = ("bpt", "ept", "it", "ph", "ut")
_HALVES: dict[str, Kind] = dict.fromkeys(["bpt", "bx", "sc", "sm"], "open")
_HALVES |= dict.fromkeys(["ept", "ex", "ec", "em"], "close")
_PAIRING = ("i", "rid", "startref", "id")
# What native code is made of: tags, fields in brackets, RTF's control words, entities and printf's placeholders.
_NATIVE_CODE = re.compile(
    r"<[^<>]*+>?|\{[^{}]*+\}?|\[[^][]*+\]?|\]\([^()]*+\)|\\\w+|&#?\w+;|%(?:\(\w+\))?[-\d$.#]*+\w*"
)
# Several plain words in brackets are a phrase, such as a button's name.
_BRACKETED_WORDS = re.compile(r"[<\[{][^\W\d_]++(?:[ '’-][^\W\d_]++)*? [^\W\d_]++[>\]}]")
_CODE_ATTRIBUTES = re.compile(
    r"""(?:\s+(?:id|i|x|rid|xid|pos|type|ctype|crc|ts|assoc|equiv-text|\w+:[\w-]+)\s*=\s*(?:"[^"]*"|'[^']*'))++\s*"""
)
_TRACKED_DELETION = re.compile(r'<mrk [^>]*mtype="x-[\w-]*-del(?:eted)?"')
_VOID = frozenset("area base br col embed hr img input link meta source track wbr".split())  # noqa: SIM905
_BREAKS = frozenset("br hr p li div td th dd dt h1 h2 h3 h4 h5 h6".split())  # noqa: SIM905
_HTML = _VOID | _BREAKS | frozenset("a b big code em font i s small span strong sub sup tt u ol ul tr".split())  # noqa: SIM905
_ALSO_ARGUMENTS = frozenset("area base code input link source track".split())  # noqa: SIM905
_LINE_BREAKS = re.compile("[\n\r\x85\u2028\u2029]")


@dataclass
class Element:
    """A pair of tags and the stretch of text between them, or one tag with an empty stretch and no closing."""

    start: int
    end: int
    opening: str = ""
    closing: str = ""
    tags: tuple[int | None, int | None] = (None, None)  # The indices of the two in their segment.
    children: list["Element"] = field(default_factory=list)


class TaggedLines:
    def __init__(
        self,
        lines: Sequence[str],
        translations: Sequence[str],
        name: str,
        *,
        are_segments: bool,
        bitext: Bitext | None = None,
    ) -> None:
        """`lines` are as a user typed them or, with `are_segments`, a translator's `markup`. `bitext` has their ids."""

        def named(pair: int) -> str:
            return f"sentence {pair + 1:,}" if bitext is None else bitext.pair_name(pair, noun="sentence")

        self.source, self._tags = RawSentences(), RawSentences()  # Each sentence's tags as JSON, or nothing.
        elements = set() if are_segments else {name for line in lines for name in _closed_names(line)}
        mended, first_mended, translated = 0, 0, iter(translations)
        for pair, line in enumerate(lines):
            try:
                if are_segments:
                    segment = _read_segment(line, getattr(lines, "is_escaped", False))
                else:
                    segment = read_line(line, next(translated, ""), elements)
                if segment.tags and _element_tree(segment)[1]:
                    mended, first_mended = mended + 1, first_mended if mended else pair
            except InputError as error:
                raise InputError(f"{named(pair)}: {error}", name) from None
            self.source.append(segment.text)
            self._tags.append(json.dumps(segment.tags) if segment.tags else "")
        if mended:
            log.warning(
                f"{name}: tags that are not well-formed XML are mended in the output. "
                f"Sentences with such tags: {mended:,}, of which the first is {named(first_mended)}."
            )
        if not any(self._tags) and not any(map(has_placeholder, self.source)):
            log.warning(f"{name} has no inline tags. If it has other annotation, name its --format.")

    def project(self, placer: Placer) -> Iterator[str]:
        """Each translation with its tags, as a line of XML."""
        segments = (
            Segment(text, tuple(map(Tag._make, json.loads(tags))) if tags else ())
            for text, tags in zip(self.source, self._tags, strict=True)
        )
        for pair, insertions in enumerate(tag_insertions(placer, segments)):
            text, parts, start = written_sentence(placer.bitext.target, pair), [], 0
            for offset, added, is_markup, *_ in insertions:
                parts += [_escaped(text[start:offset]), _on_one_line(added) if is_markup else _escaped(added)]
                start = offset
            yield "".join([*parts, _escaped(text[start:])])


class Insertion(NamedTuple):
    offset: int  # In the translation, in characters.
    text: str
    is_markup: bool  # Else it is a space or a placeholder, which the writer must escape as it does any text.
    tag: int | None = None  # Its index in the segment's tags, unless it is text or a half that was missing.
    rank: int | None = None  # A placeholder's place in the source's order.


def tag_insertions(
    placer: Placer, segments: Iterable[Segment | None], *, as_placed: bool = False
) -> Iterator[list[Insertion]]:
    """What to insert into each pair's translation, in order: tags, placeholders that it lacks, and spaces around them.

    A segment's text is its pair's source. With None, the pair is left alone. `as_placed` is for a caller that
    knows each message's format, and calls `with_right_arguments` itself.
    """
    bitext, lost = placer.bitext, Losses("Tags that found no words in the translation are left empty")
    lacking = LackingPlaceholders(bitext)
    trees, ahead = tee(
        [] if segment is None else _flattened(segment, lacking.of(pair))
        for pair, segment in zip(range(len(bitext)), segments, strict=False)
    )
    found = placer.places([mark for _, mark in tree] for tree in ahead)
    for pair, (tree, places) in enumerate(zip(trees, found, strict=True)):
        lost.add(places, partial(_described, bitext, pair, tree))
        insertions = _insertions(tree, places) if tree else []
        if insertions and not as_placed:
            insertions, have_moved = with_right_arguments(insertions)
            if have_moved:
                lacking.out_of_place.add(pair)
        yield insertions
    lost.report()
    lacking.report()


def _flattened(segment: Segment, placeholders: Sequence[Span]) -> list[tuple[Element, Mark]]:
    """The segment's elements in the order in which they are written. Each of these placeholders is one too."""
    found: list[tuple[Element, Mark]] = []

    def visit(parent: Element, number: int | None, inner: Sequence[Span]) -> None:
        if not inner and not parent.children:
            return
        held = [[own for own in inner if child.start <= own[0] and own[1] <= child.end] for child in parent.children]
        rest = [(Element(*own, segment.text[slice(*own)]), None) for own in set(inner).difference(*held)]
        for child, own in sorted([*zip(parent.children, held, strict=True), *rest], key=lambda each: each[0].start):
            found.append((child, Mark(child.start, child.end, number, is_copied=own is None)))
            visit(child, len(found) - 1, own or ())

    if segment.tags or placeholders:
        visit(_element_tree(segment)[0], None, placeholders)
    return found


def _described(bitext: Bitext, pair: int, tree: list[tuple[Element, Mark]], number: int) -> str:
    words = written_sentence(bitext.source, pair)[tree[number][1].start : tree[number][1].end]
    return f"{words!r} in {bitext.pair_name(pair, noun='sentence')}"


def _insertions(tree: list[tuple[Element, Mark]], places: list[Place]) -> list[Insertion]:
    children: dict[int | None, list[int]] = defaultdict(list)
    for number in sorted(range(len(tree)), key=lambda number: places[number][:2]):
        children[tree[number][1].parent].append(number)
    found: list[Insertion] = []

    def visit(number: int) -> None:
        (element, mark), (start, end, _, _, before, after) = tree[number], places[number]
        if mark.is_copied:
            found.append(Insertion(start, f"{before}{element.opening}{after}", False, rank=number))
            return
        found.extend([Insertion(start, before, False)] * bool(before))
        found.append(Insertion(start, element.opening, True, element.tags[0]))
        for child in children[number]:
            visit(child)
        found.extend([Insertion(end, element.closing, True, element.tags[1])] * bool(element.closing))
        found.extend([Insertion(end, after, False)] * bool(after))

    for number in children[None]:
        visit(number)
    return found


def with_right_arguments(insertions: list[Insertion], formats: Sequence[str] = ()) -> tuple[list[Insertion], bool]:
    """Placeholders that take their arguments in turn, numbered or put back in order; and whether it was the latter."""
    ranked = {row: (each.rank, each.text.strip()) for row, each in enumerate(insertions) if each.rank is not None}
    (written, have_moved), found = in_working_order(list(ranked.values()), formats), list(insertions)
    for (row, (_, placed)), text in zip(ranked.items(), written, strict=True):
        found[row] = found[row]._replace(text=found[row].text.replace(placed, text))
    return found, have_moved


def has_tags(line: str) -> bool:
    return _TAG.search(line) is not None


def read_line(line: str, translation: str = "", elements: Container[str] = ()) -> Segment:
    """A line's text, with entities resolved, and its tags as they are written.

    `elements` are names that are closed in other lines of its file.
    """
    if "<" not in line:
        return Segment(_resolved(line))
    text, start, is_divided = "", 0, False
    tags: list[Tag] = []
    opened: dict[str, list[int]] = defaultdict(list)
    while True:
        found = _TAG.search(line, start)
        while found and _is_argument(line, found, translation, elements):
            found = _TAG.search(line, found.end())
        if piece := _resolved(line[start : found.start() if found else None]):
            text += " " * (is_divided and bool(text) and not text[-1].isspace() and not piece[0].isspace()) + piece
            is_divided = False
        if found is None:
            return Segment(text, tuple(tags))
        _check_count(tags)
        name, partner, start = (found["name"] or "").lower(), None, _end_of_code(line, found, translation)
        is_whole = not found["end"] and (not name or found["rest"].endswith("/") or start > found.end())
        kind: Kind = "close" if found["end"] else "alone" if is_whole else "open"
        role, key = kind, name
        if is_whole and name in _HALVES:
            attributes = dict(_attributes(found["rest"]))
            role, key = _HALVES[name], f"{name in ('sm', 'em')} {next(filter(None, map(attributes.get, _PAIRING)), '')}"
        if role == "open":
            opened[key].append(len(tags))
        elif role == "close" and opened[key]:
            partner, kind = opened[key].pop(), "close"
            tags[partner] = tags[partner]._replace(kind="open", partner=len(tags))
        tags.append(Tag(len(text), line[found.start() : start], kind, partner))
        is_divided |= name in _BREAKS or (role == "alone" and name != "wbr" and text[-1:].isalnum())


def _is_argument(line: str, tag: re.Match[str], translation: str, elements: Container[str]) -> bool:
    """In `Read <file>`, brackets that nothing closes name an argument, and are text. HTML's names are tags even so."""
    name = (tag["name"] or "").lower()
    if not name or tag["end"] or "=" in tag["rest"] or tag["rest"].endswith("/"):
        return False
    is_known = (name in elements or (name in _HTML and name not in _ALSO_ARGUMENTS)) and not tag["rest"].strip()
    return name not in _closed_names(line) and (not is_known or tag[0] in translation)


@lru_cache(1)
def _closed_names(line: str) -> set[str]:
    return set(map(str.lower, _CLOSED.findall(line)))


def _end_of_code(line: str, tag: re.Match[str], translation: str) -> int:
    """Where a tag ends, along with any native code that it holds.

    A line may be a segment out of TMX or XLIFF, where `<ph id="1">&lt;br/&gt;</ph>` holds code. In DITA, `<ph>` holds
    text. So the name does not settle it: code has those formats' attributes and no words, and is not in the
    translation already.
    """
    if tag["name"] not in _HOLDS_CODE or tag["end"] or not _CODE_ATTRIBUTES.fullmatch(tag["rest"]):
        return tag.end()
    closing = _TAG.search(line, tag.end())
    if closing is None or closing[0] != f"</{tag['name']}>" or not _is_xml(line[tag.start() : closing.end()]):
        return tag.end()
    content = _resolved(line[tag.end() : closing.start()]).strip()
    has_words = any(map(str.isalnum, _NATIVE_CODE.sub("", content))) or _BRACKETED_WORDS.search(content)
    is_text = has_words or (tag["name"] == "ph" and content != "" and content in translation)
    return tag.end() if is_text else closing.end()


def _resolved(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text


def _read_segment(markup: str, is_escaped: bool) -> Segment:
    """A file that is not XML gets its tags back as it has them. A tracked deletion is source text, and is left out."""
    segment = parse_segment(markup)
    tags = (tag._replace(xml=html.unescape(tag.xml)) if is_escaped else tag for tag in segment.tags)
    return segment._replace(
        tags=tuple(tag._replace(xml="") if _TRACKED_DELETION.match(tag.xml) else tag for tag in tags)
    )


def _element_tree(segment: Segment) -> tuple[Element, bool]:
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
        end, own = root.end if closing else tag.offset, (number if number >= 0 else None, tag.partner)
        path[-1][1].children.append(Element(tag.offset, end, opening, closing, own))
        if closing:
            path.append((tag.partner, path[-1][1].children[-1]))
        if len(path) > MAX_TAG_DEPTH + 1:
            raise InputError(f"inline tags nest more than {MAX_TAG_DEPTH} deep")
    return root, is_mended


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
    if text.isprintable():
        return html.escape(text, quote=False)
    return _LINE_BREAKS.sub(lambda found: f"&#{ord(found[0])};", html.escape(_legal(text), quote=False))


def _on_one_line(tag: str) -> str:
    return tag.replace("\n", " ").replace("\r", " ")
