"""Which of its source's tags a target lacks, and how they fit in among those that it has, which never move."""

import html
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from syntalign.corpus.inline import Segment, Tag
from syntalign.projection.placeholders import ARGUMENT
from syntalign.projection.tags import Insertion
from syntalign.projection.written import tag_as_text

_START = re.compile(r"<(/?[^\s/>]*)([^>]*)>(.*)", re.DOTALL)
_ATTRIBUTE = re.compile(r'([\w-]+)="([^"]*)"')
_HALF = re.compile(r"<(/?)([A-Za-z][\w:.-]*)(?:\s[^<>]*)?(?<!/)>|(?:START|(CLOSE))_([A-Z_]+?)(?:_\d+)?")
_ANNOTATIONS = ("mrk", "sm", "em")
_AS_HALVES = {"pc": "sc", "g": "bx", "mrk": "sm"}  # Two ways to write one pair.


class _Code(NamedTuple):
    xml: str
    name: str  # That of HTML within the text starts with &.
    attributes: dict[str, str]
    content: str

    @classmethod
    def of(cls, tag: Tag) -> "_Code":
        text = tag_as_text(tag)
        name, attributes, content = found.groups() if (found := _START.match(text or tag.xml)) else ("", "", "")
        own = {} if text else dict(_ATTRIBUTE.findall(attributes))
        return cls(tag.xml, f"&{name.lower()}" if text else name, own, content)

    @property
    def is_a_remark(self) -> bool:
        """A comment or a tracked change is about the source alone."""
        return self.attributes.get("mtype", "").startswith("x-") or self.attributes.get("type") == "comment"

    @property
    def ids(self) -> set[tuple[str, str]]:
        """What no other tag of the segment may have. In TMX, only `<bpt>` has an `i` of its own."""
        is_closing = self.name in ("ept", "ex", "ec", "em")
        return {(name, self.attributes[name]) for name in ("id", "i") if name in self.attributes and not is_closing}

    def keys(self) -> list[Hashable]:
        """What its counterpart has too, from the surest sign to the weakest. TMX pairs its languages' codes by `x`."""
        number = next(filter(None, map(self.attributes.get, ("x", "id", "startRef", "rid"))), None)
        name = _AS_HALVES.get(self.name, self.name)
        return [self.xml, number and (name, number), self.content and (name, self.content), name]


@dataclass
class Lack:
    """Tags are named by their indices. Of a pair, only the opening one has a counterpart."""

    source: Segment
    target: Segment
    tags: list[int] = field(default_factory=list)  # The source's that are to be added.
    counterparts: dict[int, int] = field(default_factory=dict)  # The others, each with the target's.
    is_in_conflict: bool = False  # Tags are lacking, but the target has others that may have been meant for them.

    @property
    def segment(self) -> Segment:
        """The source with only the lacking tags."""
        numbers: dict[int | None, int] = {tag: number for number, tag in enumerate(self.tags)}
        tags = (self.source.tags[tag] for tag in self.tags)
        return Segment(self.source.text, tuple(tag._replace(partner=numbers.get(tag.partner)) for tag in tags))


def lack_of(source: Segment, target: Segment) -> Lack:
    lack = Lack(source := _with_pairs(source), target := _with_pairs(target))
    ours, theirs = (
        {number: _Code.of(tag) for number, tag in enumerate(side.tags) if tag.kind != "close"}
        for side in (source, target)
    )
    # Halves that are stray in the source may have met in the target.
    closing = [Counter(tag.xml for tag in side.tags if tag.kind == "close") for side in (source, target)]
    ours = {number: code for number, code in ours.items() if closing[1][code.xml] <= closing[0][code.xml]}
    taken = set().union(*(code.ids for code in theirs.values()))
    is_unsure = has_half = False
    for step in range(4):
        waiting: dict[Hashable, list[int]] = {}
        for number, code in reversed(theirs.items()):
            waiting.setdefault(code.keys()[step], []).append(number)
        for number, code in list(ours.items()):
            if (key := code.keys()[step]) and waiting.get(key):
                lack.counterparts[number] = other = waiting[key].pop()
                is_unsure |= step == 3 and bool(code.ids)
                has_half |= step == 0 and (source.tags[number].kind, target.tags[other].kind) == ("open", "alone")
                del ours[number], theirs[other]
    # Terms and such are marked on a bare target. Whoever has tagged one has chosen to leave them out.
    lacking = {
        number: code
        for number, code in ours.items()
        if not (code.is_a_remark or (code.name in _ANNOTATIONS and target.tags))
    }
    has_others = any(code.name not in _ANNOTATIONS for code in theirs.values())
    lack.is_in_conflict = has_half or (
        bool(lacking) and (is_unsure or has_others or any(code.ids & taken for code in lacking.values()))
    )
    if not lack.is_in_conflict:
        lack.tags = sorted({*lacking, *filter(None, (source.tags[number].partner for number in lacking))})
    return lack


def _with_pairs(segment: Segment) -> Segment:
    """Some tools, such as Angular, write `<b>` and `</b>` as two codes that stand alone. They must move as a pair."""
    tags, opened = list(segment.tags), dict[str, list[int]]()
    for number, tag in enumerate(tags):
        if tag.kind != "alone" or (code := _Code.of(tag)).name not in ("x", "ph", "ut"):
            continue
        signs = (*map(code.attributes.get, ("id", "equiv", "equiv-text", "disp")), code.content.rpartition("</")[0])
        if half := next(filter(None, (_HALF.fullmatch(html.unescape(sign or "")) for sign in signs)), None):
            waiting = opened.setdefault(half[2] or half[4], [])
            if not (half[1] or half[3]):
                waiting.append(number)
            elif waiting:
                first = waiting.pop()
                tags[first] = tags[first]._replace(kind="open", partner=number)
                tags[number] = tag._replace(kind="close", partner=first)
    return segment._replace(tags=tuple(tags))


class FittedTag(NamedTuple):
    place: int  # How many of the target's characters and tags come before it.
    tag: int | None  # Of the source; None for a space or a placeholder, which is then the text.
    text: str = ""


def fitted(lack: Lack, insertions: Iterable[Insertion], tags: Sequence[int], *, placeholders: bool) -> list[FittedTag]:
    """The insertions for `lack.segment`, as far as they are of these `tags`, nested with the target's own."""
    wanted = set(tags)
    chosen = []
    for insertion in insertions:
        tag = None if insertion.tag is None else lack.tags[insertion.tag]
        if tag in wanted or not (insertion.is_markup or (insertion.text.strip() and not placeholders)):
            chosen.append(FittedTag(_offset(lack, insertion.offset, tag), tag, "" if tag in wanted else insertion.text))
    filled = {each.place for each in chosen if each.tag is not None or each.text.strip()}
    return list(_Nesting(lack).fit([each for each in chosen if each.place in filled]))


def keeps_arguments(lack: Lack, added: Sequence[FittedTag]) -> bool:
    """Whether placeholders within tags, as in `<a href="%s">`, still get their own arguments after these additions."""
    tags, new = lack.source.tags, {each.tag for each in added}
    found: list[tuple[int, int | None]] = [
        (each.place, -1 if each.tag is None else each.tag)
        for each in added
        if ARGUMENT.search(each.text if each.tag is None else tags[each.tag].xml)
    ]
    if not found or not any(ARGUMENT.search(tag.xml) for tag in tags):
        return True
    found += ((place, tag if tag < 0 else None) for place, tag in _arguments(lack.target))
    expected = [tag if tag < 0 or tag in new else None for _, tag in _arguments(lack.source)]
    return [tag for _, tag in sorted(found, key=lambda each: each[0])] == expected


def _arguments(segment: Segment) -> list[tuple[int, int]]:
    """The place of each placeholder that takes the next argument, and the tag that holds it, or -1."""
    offsets = [tag.offset for tag in segment.tags]
    found = [(own.start() + bisect_right(offsets, own.start()), -1) for own in ARGUMENT.finditer(segment.text)]
    for number, tag in enumerate(segment.tags):
        found += [(_tag_place(segment, number), number)] * bool(ARGUMENT.search(tag.xml))
    return sorted(found)


def _offset(lack: Lack, offset: int, tag: int | None) -> int:
    """A tag at the edge of both texts stays on its side of any white space there, as msgfmt insists for newlines."""
    source, target = lack.source.text, lack.target.text
    first, last = len(target) - len(target.lstrip()), len(target.rstrip())
    own = None if tag is None else lack.source.tags[tag].offset
    if offset <= first:
        return first if own is None or source[:own].strip() else min(own, first)
    if offset >= last:
        return last if own is None or source[own:].strip() else max(len(target) - len(source[own:]), last)
    return offset


def _tag_place(segment: Segment, tag: int) -> int:
    return segment.tags[tag].offset + tag


class _Nesting:
    """Turns offsets in the target's text into places among its characters and tags."""

    def __init__(self, lack: Lack) -> None:
        self._source, self._target, self._counterparts = lack.source.tags, lack.target, lack.counterparts
        self._offsets = [tag.offset for tag in lack.target.tags]
        # Where each half of a pair is, and where its other half.
        self._halves = {
            _tag_place(lack.target, number): _tag_place(lack.target, tag.partner)
            for number, tag in enumerate(lack.target.tags)
            if tag.partner is not None
        }

    def fit(self, chosen: list[FittedTag]) -> Iterator[FittedTag]:
        offsets = {each.tag: each.place for each in chosen}
        at, ends = 0, [len(self._target.text) + len(self._offsets)]
        for each in chosen:
            tag = None if each.tag is None else self._source[each.tag]
            if each.tag is None or tag is None:
                at = min(max(at, self._between(each.place)), ends[-1])
            elif tag.kind == "close":
                at = ends.pop()
            elif tag.partner is None:
                at = min(max(at, self._inside(each.tag, self._between(each.place))), ends[-1])
            else:
                start, end = self._around(each.tag, tag.partner, each.place, offsets[tag.partner])
                start, end = (min(max(at, self._inside(each.tag, place)), ends[-1]) for place in (start, end))
                at, end = self._balanced(start, max(start, end), at, ends[-1])
                ends.append(end)
            yield each._replace(place=at)

    def _is_space(self, place: int) -> bool:
        places = [offset + number for number, offset in enumerate(self._offsets)]
        return place not in places and self._target.text[place - bisect_left(places, place)].isspace()

    def _between(self, offset: int) -> int:
        """After the tags there that close."""
        number = bisect_left(self._offsets, offset)
        while number < bisect_right(self._offsets, offset) and self._target.tags[number].kind == "close":
            number += 1
        return offset + number

    def _around(self, opening: int, closing: int, start: int, end: int) -> tuple[int, int]:
        """Close to these words, and around the target's tags that the pair holds in the source."""
        held = [_tag_place(self._target, other) for own, other in self._counterparts.items() if opening < own < closing]
        held += [self._halves[place] for place in held if place in self._halves]
        start, end = start + bisect_right(self._offsets, start), end + bisect_left(self._offsets, end)
        return min([start, *held]), max([end, *(place + 1 for place in held)])

    def _inside(self, tag: int, place: int) -> int:
        """Within the target's pairs that hold the tag in the source."""
        for own, other in sorted(self._counterparts.items()):
            if (
                own < tag < (self._source[own].partner or 0)
                and (start := _tag_place(self._target, other)) in self._halves
            ):
                place = min(max(place, start + 1), self._halves[start])
        return place

    def _balanced(self, start: int, end: int, least: int, most: int) -> tuple[int, int]:
        """A stretch that cuts no pair. It takes in a half that lies next to it, and else keeps its longest part."""
        while True:
            if start > least and start <= self._halves.get(start - 1, -1) < end:
                start -= 1
            elif end < most and start <= self._halves.get(end, -1) < end:
                end += 1
            elif cuts := [
                half for half, other in self._halves.items() if start <= half < end and not start <= other < end
            ]:
                before, end = max(pairwise([start - 1, *cuts, end]), key=lambda part: part[1] - part[0])
                start = before + 1
                while start < end and (self._is_space(start) or self._is_space(end - 1)):
                    start, end = (start + 1, end) if self._is_space(start) else (start, end - 1)
            else:
                return start, end
