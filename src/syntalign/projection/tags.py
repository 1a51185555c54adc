"""Inline XML or HTML tags. A sentence is a tree of elements, and each stays within the element that held it.

Only tags are copied from the source, with the native code that some of TMX's and XLIFF's hold. Tags that are not
well-formed are mended.
"""

import html
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from html.parser import HTMLParser
from xml.parsers import expat

from syntalign.corpus.inline import MAX_TAG_DEPTH, Kind, Segment, Tag, parse_segment
from syntalign.data.alignments import Alignments, Link
from syntalign.data.bitext import Bitext
from syntalign.errors import InputError
from syntalign.projection.placing import Placer
from syntalign.runtime.progress import log
from syntalign.text.spans import Span, sentence_spans, tokens_within, written_sentence
from syntalign.text.whole_words import word_spans

MAX_TAGS = 2000

_NAME = r"[A-Za-z_][A-Za-z0-9_.:-]*+"
_TAG = re.compile(
    rf"""<(?P<end>/?)(?P<name>{_NAME})(?P<rest>(?:\s(?:=\s*+"[^"]{{0,4096}}+"|=\s*+'[^']{{0,4096}}+'|[^<>])*+|/)?)>
       | <!--[^<>]*-->""",
    re.VERBOSE,
)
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
_LINE_BREAKS = re.compile("[\n\r\x85\u2028\u2029]")


@dataclass
class Element:
    """A pair of tags and the stretch of text between them, or one tag with an empty stretch and no closing."""

    start: int
    end: int
    opening: str = ""
    closing: str = ""
    children: list["Element"] = field(default_factory=list)


class InlineTags:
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

        self.source: list[str] = []
        self._trees: dict[int, Element] = {}  # Of the sentences that have tags.
        mended = []
        for pair, line in enumerate(lines):
            try:
                if are_segments:
                    segment = _read_segment(line, getattr(lines, "is_escaped", False))
                else:
                    segment = read_line(line, translations[pair] if pair < len(translations) else "")
                if segment.tags:
                    self._trees[pair], is_mended = _element_tree(segment)
                    mended += [pair] * is_mended
            except InputError as error:
                raise InputError(f"{named(pair)}: {error}", name) from None
            self.source.append(segment.text)
        if mended:
            log.warning(
                f"{name}: tags that are not well-formed XML are mended in the output. "
                f"Sentences with such tags: {len(mended):,}, of which the first is {named(mended[0])}."
            )
        if not self._trees:
            log.warning(f"{name} has no inline tags. If it has other annotation, name its --format.")

    def project(self, bitext: Bitext, links: Alignments) -> Iterator[str]:
        for pair in range(len(bitext)):
            text = written_sentence(bitext.target, pair)
            root = Element(0, len(text))
            if pair in self._trees:
                root = _ElementPlacer(bitext, pair, links[pair]).placed(self._trees[pair], len(text))
            yield _written(root, text)


class _ElementPlacer:
    """Places one sentence's elements in its translation."""

    def __init__(self, bitext: Bitext, pair: int, links: Sequence[Link]) -> None:
        self.source = sentence_spans(bitext.source, pair)
        self.placer, self.target = Placer.over_surface(links, word_spans(bitext.target, pair))

    def placed(self, root: Element, length: int) -> Element:
        """The same elements over a translation of this many characters."""
        return self._filled(root, range(len(self.source)), range(len(self.target)), (0, length))

    def _filled(self, element: Element, words: range, run: range, span: Span) -> Element:
        """The element over this span of the translation: `run` is its tokens there, and `words` those in the source."""
        inner = [tokens_within(self.source, (child.start, child.end)) for child in element.children]
        runs = self._runs(inner, words, run)
        children = []
        for child, child_words, child_run in zip(element.children, inner, runs, strict=True):
            if child_run:
                edges = self.target[child_run[0]][0], self.target[child_run[-1]][1]
                children.append(self._filled(child, child_words, child_run, edges))
            else:
                point = self._point(child, child_words.start, words, run, runs, span)
                children.append(self._filled(child, child_words, range(0), (point, point)))
        children.sort(key=lambda child: (child.start, child.end))
        return replace(element, start=span[0], end=span[1], children=children)

    def _runs(self, inner: list[range], words: range, run: range) -> list[range | None]:
        """An element around all of its parent's words keeps them all, whatever the links."""
        if words and words in inner:
            return [run if number == inner.index(words) else None for number in range(len(inner))]
        return self.placer.runs(inner, run) if inner else []

    def _point(
        self, child: Element, position: int, words: range, run: range, taken: list[range | None], span: Span
    ) -> int:
        """The offset of an element that gets no words. One at its parent's edge stays there."""
        if position <= words.start or not run:
            return span[0]
        if position >= words.stop:
            return span[1]
        follows = child.start <= self.source[position - 1][1] and child.end < self.source[position][0]
        place = self.placer.boundary(position, words, run, follows=follows)
        for other in taken:
            if other and other.start < place < other.stop:
                place = other.stop if follows else other.start
        is_after = place == run.stop or (follows and place > run.start)
        return self.target[place - 1][1] if is_after else self.target[place][0]


def has_tags(line: str) -> bool:
    return _TAG.search(line) is not None


def read_line(line: str, translation: str = "") -> Segment:
    """A line's text, with entities resolved, and its tags as they are written."""
    text, start, is_divided = "", 0, False
    tags: list[Tag] = []
    opened: dict[str, list[int]] = defaultdict(list)
    while True:
        found = _TAG.search(line, start)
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
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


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
        path[-1][1].children.append(Element(tag.offset, root.end if closing else tag.offset, opening, closing))
        if closing:
            path.append((tag.partner, path[-1][1].children[-1]))
        if len(path) > MAX_TAG_DEPTH + 1:
            raise InputError(f"inline tags nest more than {MAX_TAG_DEPTH} deep")
    return root, is_mended


def _written(element: Element, text: str) -> str:
    """The element's stretch of the text with its tags, on one line. Its children must be in order and within it."""
    parts, start = [_on_one_line(element.opening)], element.start
    for child in element.children:
        parts += [_escaped(text[start : child.start]), _written(child, text)]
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
