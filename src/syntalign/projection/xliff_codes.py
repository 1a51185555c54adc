"""The codes of an XLIFF unit as a whole. A translator may move one to another segment, and a pair may span several."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from syntalign.corpus.editing import Edit, WrittenUnit
from syntalign.corpus.inline import local_name
from syntalign.corpus.xml_stream import is_plural_group
from syntalign.projection.lacking import Lack
from syntalign.projection.written import WrittenSegment

_OTHER_HALF = {"bpt": "ept", "bx": "ex", "sc": "ec", "sm": "em", "ept": "bpt", "ex": "bx", "ec": "sc", "em": "sm"}
_CODE = re.compile(r"<((?:\w+:)?(?:bpt|ept|ph|it))\b[^>]*(?<!/)>.*?</\1\s*>|<[^!?][^>]*>", re.DOTALL)

# A code's element, and the id that it shares with its other half and with its copy in the target.
_Name = tuple[str, str]


def is_locked(unit: Any, target: Any) -> bool:
    """As Trados says of a segment, and memoQ and Phrase of a unit."""
    mark = target.get("mid")
    statuses = [each for each in unit.iterfind("{*}seg-defs/{*}seg") if mark is None or _mark_of(each) == mark]
    values = (value for each in (unit, *statuses) for name, value in each.items() if name.endswith("locked"))
    return any(value.lower() in ("true", "yes", "1", "locked") for value in values)


def is_plural_form(unit: Any) -> bool:
    return is_plural_group(unit.getparent())


def tags_to_add(unit: WrittenUnit, segments: Sequence[tuple[Any, Any, Lack]]) -> list[list[int]]:
    """For each source, target and lack: the tags that are nowhere else in the targets, and leave no half alone."""
    ours, theirs = Counter[_Name](), Counter[_Name]()
    for source, target in _sides(unit.element):
        ours.update(_names(source))
        theirs.update(_names(source if target is None else target))  # A missing target is its source.
    chosen = []
    for source, target, lack in segments:
        written, own = WrittenSegment.of(lack.source, source, unit), dict[int, _Name | None]()
        for tag in (tag for tag in lack.tags if lack.source.tags[tag].kind != "close"):
            name = _name(written.tags[tag].element)
            if name is None or theirs[name] < ours[name]:
                own[tag] = name
                theirs.update([name] if name and not is_locked(unit.element, target) else [])
        chosen.append(own)

    def whole(own: dict[int, _Name | None], lack: Lack) -> Iterator[int]:
        for tag, name in own.items():
            other = name and (_OTHER_HALF.get(name[0], ""), name[1])
            if (partner := lack.source.tags[tag].partner) is not None:
                yield from (tag, partner)
            elif not other or theirs[other] or not ours[other]:
                yield tag

    return [list(whole(own, lack)) for own, (_, _, lack) in zip(chosen, segments, strict=True)]


def edits_between_segments(unit: WrittenUnit) -> list[Edit]:
    """Codes around and between the segments are put back as they stand, if the target has none there."""
    edits, sides = [], list(_sides(unit.element))
    for source, target in sides:
        if target is None or not len(source):
            continue
        sources, targets = _marks(source), _marks(target)
        is_divided = sources and [mark.get("mid") for mark in sources] == [mark.get("mid") for mark in targets]
        is_bare = list(target.iterchildren("{*}*")) == targets and "".join(target.itertext())
        if not (is_bare and (is_divided or local_name(source.getparent()) == "ignorable")):
            continue
        outer = Counter(_names(source)) - Counter(name for mark in sources for name in _names(mark))
        if not outer or all(is_locked(unit.element, each) for each in targets or [target]):
            continue
        everywhere = Counter(name for own, _ in sides for name in _names(own))
        placed = Counter(name for _, own in sides if own is not None for name in _names(own))
        if outer + placed - everywhere & outer:
            continue
        for ours, theirs in zip(_gaps(unit, source, sources), _gaps(unit, target, targets), strict=True):
            written = unit.text[slice(*ours)]
            if codes := "".join(found[0] for found in _CODE.finditer(written)):
                is_alike = _CODE.sub("", written) == unit.text[slice(*theirs)]
                edits.append(Edit(*theirs, written) if is_alike else Edit(theirs[0], theirs[0], codes))
    return edits


def _sides(unit: Any) -> Iterator[tuple[Any, Any]]:
    """Each source with its target or None. XLIFF 1.2 has one, in which the segments are marks."""
    for part in unit.iterchildren("{*}segment", "{*}ignorable") if local_name(unit) == "unit" else [unit]:
        source = next((each for name in ("seg-source", "source") for each in part.iterchildren(f"{{*}}{name}")), None)
        if source is not None:
            yield source, part.find("{*}target")


def _marks(side: Any) -> list[Any]:
    return side.findall(".//{*}mrk[@mtype='seg']")


def _mark_of(status: Any) -> str:
    return str(status.get("id", "")).replace(" ", "_x0020_")


def _name(code: Any) -> _Name | None:
    key = None if code is None else code.get("startRef") or code.get("rid") or code.get("id")
    return None if key is None else (local_name(code), key)


def _names(side: Any) -> Iterator[_Name]:
    """`<pc>` is another way to write `<sc>` and `<ec>`."""
    for element, key in filter(None, map(_name, side.iterdescendants("{*}*"))):
        yield from ((each, key) for each in {"pc": ("pc", "sc", "ec"), "sc": ("pc", "sc")}.get(element, [element]))


def _gaps(unit: WrittenUnit, side: Any, marks: list[Any]) -> list[tuple[int, int]]:
    _, start, end, _ = unit.place(side)
    edges = [start, *(edge for mark in marks for edge in unit.place(mark)[::3]), end]
    return list(pairwise(edges))[::2]
