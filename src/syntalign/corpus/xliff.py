"""XLIFF 1.2 and 2, with what Trados and memoQ add to say how far a segment is translated."""

from collections.abc import Iterable
from copy import deepcopy
from itertools import groupby
from typing import Any

from syntalign.corpus.inline import local_name
from syntalign.corpus.units import FUZZY, UNTRANSLATABLE, UNTRANSLATED, KeepFlags, Unit, UnitNote
from syntalign.corpus.xml_stream import XML_LANG, NotePlace, UnitMarking, is_plural_group, remove

_TRADOS = "{http://sdl.com/FileTypes/SdlXliff/1.0}"
_MEMOQ = "{MQXliff}"

_NOT_EQUIVALENT = "marked as no direct translation"
_REJECTED = "marked as rejected"
_UNTRANSLATED_STATES = {"new", "needs-translation"}
_FINISHED_STATES = {"translated", "signed-off", "final"}
_FUZZY_QUALIFIERS = {"fuzzy-match", "mt-suggestion", "tm-suggestion", "leveraged-mt"}
_FUZZY_IN_TRADOS = {"Draft", "RejectedTranslation", "RejectedSignOff"}
_FUZZY_IN_MEMOQ = {"PartiallyEdited", "MachineTranslated", "AssembledFromFragments", "Rejected"}
# By these, a code names the units that hold its own text, such as a footnote.
_SUB_FLOWS = ("subFlows", "subFlowsStart", "subFlowsEnd", "xid")

# A file without these needs no `Ties`.
SIGNS_OF_TIES = (b"gettext-plurals", b"subFlows", b"xid=")


def units_in(element: Any) -> list[Unit]:
    """The segments of a `<trans-unit>` or a `<unit>`, each with the id of its file, its unit and itself."""
    above = list(element.iterancestors())[::-1]
    inherited = {name: value for each in (*above, element) for name, value in each.items()}
    languages = (
        inherited.get("source-language") or inherited.get("srcLang"),
        inherited.get("target-language") or inherited.get("trgLang"),
    )
    file = _file_id(above)
    # A catalogue that was converted from PO has its header as a unit.
    is_excluded = inherited.get("translate") == "no" or element.get("restype") == "x-gettext-domain-header"
    units = []
    for key, source, target, skip in _segments(element) if local_name(element) == "unit" else _marked_segments(element):
        codes = _own_language(source) or languages[0], _own_language(target) or languages[1]
        skip = UNTRANSLATABLE if is_excluded else _NOT_EQUIVALENT if inherited.get("merged-trans") == "yes" else skip
        units.append(Unit((source, target), codes, element.sourceline, skip, (file, element.get("id", ""), key)))
    return units


def divide(element: Any, verdicts: KeepFlags) -> tuple[Any, Any]:
    """What is kept of a unit and what is rejected, each None if it is nothing."""
    stays = [all(verdicts.of(unit).values()) for unit in units_in(element)]
    if all(stays):
        return element, None
    if not any(stays):
        return None, element
    leave_out = _remove_segments if local_name(element) == "unit" else _empty_marks
    kept, rejected = deepcopy(element), deepcopy(element)
    leave_out(kept, [not verdict for verdict in stays])
    leave_out(rejected, stays)
    return kept, rejected


def in_context(unit: Unit) -> Unit:
    """A unit that was converted from gettext may have a context, or be one form of a plural."""
    source = unit.contents[0] if unit.contents else ""
    if isinstance(source, str) or (element := next(source.iterancestors("{*}trans-unit", "{*}unit"), None)) is None:
        return unit
    if _plural_group(element) is not None:
        return unit._replace(context="/".join(unit.id))
    contexts = (each for each in element.iter("{*}context") if "msgctxt" in each.get("context-type", ""))
    return unit._replace(context="".join(each.text or "" for each in contexts))


def note_place(unit: Any) -> NotePlace:
    if local_name(unit) != "unit":
        sides = (_child(unit, name) for name in ("target", "seg-source", "source"))
        return NotePlace(next(side for side in sides if not isinstance(side, str)), True, "note", ("from", "syntalign"))
    if not isinstance(notes := _child(unit, "notes"), str) and len(notes):
        return NotePlace(notes[-1], True, "note", ("category", "syntalign"))
    first = next(unit.iterchildren("{*}originalData", "{*}segment", "{*}ignorable"))
    return NotePlace(first, False, "note", ("category", "syntalign"), "notes")


def note_texts(unit: Any, notes: list[UnitNote]) -> list[str]:
    """A note belongs to the whole unit, and so names its segment if there are several."""
    are_several = len(units_in(unit)) > 1
    return [_about(note) * are_several + note.text for note in notes if note.text]


def marks(unit: Any, notes: list[UnitNote]) -> UnitMarking:
    """A doubtful segment gets the state that asks for a review, in the standard's terms or in its tool's."""
    place, judged = note_place(unit), tuple(map(_about, notes))
    texts = {note: note.text or "" for note in ([] if place.wrapper else place.earlier)}
    replaced = [note for note, text in texts.items() if text.startswith(judged) or not text.startswith("Segment ")]
    doubtful, states = [note.unit for note in notes if note.text], list[tuple[Any, str, str]]()
    if local_name(unit) == "unit":
        for segment in (each.contents[1].getparent() for each in doubtful):
            states += [(segment, "state", "initial"), (segment, "subState", "syntalign:needs-review")]
    elif doubtful:
        trados = _trados_statuses(unit)
        states += [(trados[each.id[-1]], "conf", "Draft") for each in doubtful if each.id[-1] in trados]
        if len(states) < len(doubtful):
            states.append((_child(unit, "target"), "state", "needs-review-translation"))
        states += [(unit, "approved", "no")] * (unit.get("approved") == "yes")
        states += [(unit, f"{_MEMOQ}status", "PartiallyEdited")] * (unit.get(f"{_MEMOQ}status") is not None)
    return UnitMarking(place, note_texts(unit, notes), replaced, states)


def _about(note: UnitNote) -> str:
    return f"Segment {note.unit.id[-1]}: "


class Ties:
    """What one unit's verdict means for others, found by a first pass over the file.

    The forms of a plural are rejected together. A copy in which a code names a unit of the other copy gets that unit's
    source without its translation.
    """

    def __init__(self, elements: Iterable[Any], verdicts: KeepFlags) -> None:
        self._rejected_plurals: set[int] = set()  # The units' numbers.
        self._needed: tuple[set[tuple[str, str]], ...] = set(), set()
        self._number = -1
        in_sources = {}
        for group, run in groupby(enumerate(elements), lambda each: _plural_group(each[1])):
            numbers, is_bad = [], False
            for number, element in run:
                shares = divide(element, verdicts)
                if group is not None:
                    numbers.append(number)
                    is_bad, shares = is_bad or shares[1] is not None, (element, element)
                if _sub_flows(element):
                    file, _ = key = _key(element)
                    in_sources[key] = {(file, name) for name in _sub_flows(_untranslated(element))}
                    for needed, share in zip(self._needed, shares, strict=True):
                        needed.update((file, name) for name in (() if share is None else _sub_flows(share)))
            self._rejected_plurals.update(numbers if is_bad else ())
        for needed in self._needed:
            new = set(needed)
            while new := set().union(*(in_sources.get(key, ()) for key in new)) - needed:
                needed.update(new)

    def divide(self, element: Any, verdicts: KeepFlags) -> tuple[Any, Any]:
        """`divide`, for each unit of the file in turn."""
        shares = divide(element, verdicts)
        self._number += 1
        if self._number in self._rejected_plurals:
            shares = None, element
        kept, rejected = (
            _untranslated(element) if share is None and needed and _key(element) in needed else share
            for share, needed in zip(shares, self._needed, strict=True)
        )
        return kept, rejected


def _plural_group(unit: Any) -> Any:
    return parent if is_plural_group(parent := unit.getparent()) else None


def _file_id(from_root: list[Any]) -> str:
    return str(from_root[1].get("id") or from_root[1].get("original", "")) if len(from_root) > 1 else ""


def _key(unit: Any) -> tuple[str, str]:
    return _file_id(list(unit.iterancestors())[::-1]), unit.get("id", "")


def _sub_flows(unit: Any) -> set[str]:
    values = ((name, code.get(name)) for code in unit.iter("{*}*") for name in _SUB_FLOWS)
    return {key for name, value in values if value for key in ([value] if name == "xid" else value.split())}


def _untranslated(unit: Any) -> Any:
    copy = deepcopy(unit)
    for part in list(copy.iter("{*}target", "{*}alt-trans", "{*}matches", f"{_TRADOS}seg-defs")):
        remove(part)
    for part in (copy, *copy.iterchildren("{*}segment")):
        for attribute in ("approved", "state", "subState", f"{_MEMOQ}status"):
            part.attrib.pop(attribute, None)
    return copy


def _remove_segments(unit: Any, leaves: list[bool]) -> None:
    """A segment leaves an `<ignorable>` behind for half a pair of codes, or for its place in the targets' order."""
    is_ordered = any(target.get("order") for target in unit.iterfind("*/{*}target"))
    for segment, is_leaving in zip(list(unit.iterchildren("{*}segment")), leaves, strict=True):
        if not is_leaving:
            continue
        sides = list(segment.iterchildren("{*}source", "{*}target"))
        for side in sides:
            _keep_only_halves(side)
        if is_ordered or any(map(len, sides)):
            segment.tag = segment.tag.removesuffix("segment") + "ignorable"
            segment.attrib.clear()
        else:
            remove(segment)


def _empty_marks(unit: Any, leaves: list[bool]) -> None:
    """The source of XLIFF 1.2 is one text, so a segment leaves by losing its translation, and is unfinished."""
    statuses, whole = _trados_statuses(unit), _child(unit, "target")
    for (key, _, target, _), is_leaving in zip(_marked_segments(unit), leaves, strict=True):
        if is_leaving and not isinstance(target, str):
            target.text = None
            del target[:]
            for attribute in ("conf", "origin", "origin-system", "percent") if key in statuses else ():
                statuses[key].attrib.pop(attribute, None)
    if unit.get("approved") == "yes":
        unit.set("approved", "no")
    if whole.get("state"):
        whole.set("state", "needs-translation")
        whole.attrib.pop("state-qualifier", None)


def _keep_only_halves(side: Any) -> None:
    """Empty a source or target of all but those codes and annotations that start or end in another segment."""
    halves = [half for half in side.iter("{*}sc", "{*}ec", "{*}sm", "{*}em") if half.get("isolated") != "yes"]
    whole = {half.get("id", "") for half in halves} & {half.get("startRef") for half in halves}
    side.text = None
    del side[:]
    for half in halves:
        if half.get("startRef", half.get("id")) not in whole:
            half.tail = None
            side.append(half)


def _own_language(side: Any) -> str | None:
    """The `xml:lang` of a source or target, or of the one that a marked segment is in."""
    while not isinstance(side, str):
        if side.tag.endswith(("source", "target")):
            return side.get(XML_LANG) or None
        side = side.getparent()
    return None


def _child(element: Any, name: str) -> Any:
    """The child in the element's own namespace, or an empty text."""
    return next(element.iterchildren(element.tag.removesuffix(local_name(element)) + name), "")


def _segments(unit: Any) -> list[tuple[str, Any, Any, str | None]]:
    # "initial" is the default state, but files that state none hold finished translations too.
    return [
        (
            segment.get("id", str(number)),
            _child(segment, "source"),
            _child(segment, "target"),
            FUZZY if segment.get("state") == "initial" else None,
        )
        for number, segment in enumerate(unit.iterchildren("{*}segment"), 1)
    ]


def _marked_segments(unit: Any) -> list[tuple[str, Any, Any, str | None]]:
    source, target = _child(unit, "source"), _child(unit, "target")
    sources, targets = _marks(_child(unit, "seg-source")), _marks(target)
    has_gap = any(not (mark.text or len(mark)) for mark in targets.values())
    skip = None if isinstance(target, str) else _standard_skip(target, has_gap) or _memoq_skip(unit)
    if not (sources and targets):
        return [("", source, target, skip)]
    trados = _trados_statuses(unit)
    return [(key, mark, targets.get(key, ""), skip or _trados_skip(trados.get(key))) for key, mark in sources.items()]


def _trados_statuses(unit: Any) -> dict[str, Any]:
    # A segment that was split has the id "3 a" and the mark "3_x0020_a".
    return {status.get("id", "").replace(" ", "_x0020_"): status for status in unit.iter(f"{_TRADOS}seg")}


def _marks(side: Any) -> dict[str, Any]:
    marks = [] if isinstance(side, str) else [mark for mark in side.iter("{*}mrk") if mark.get("mtype") == "seg"]
    outer = [mark for mark in marks if all(above.get("mtype") != "seg" for above in mark.iterancestors("{*}mrk"))]
    return {mark.get("mid", str(number)): mark for number, mark in enumerate(outer, 1)}


def _standard_skip(target: Any, has_gap: bool) -> str | None:
    state, qualifier = target.get("state", ""), target.get("state-qualifier", "")
    if has_gap and state == "needs-translation":  # That is said of its empty segments.
        state = ""
    if qualifier.startswith("rejected-"):
        return _REJECTED
    if state in _UNTRANSLATED_STATES:
        return UNTRANSLATED
    if target.get("equiv-trans") == "no":
        return _NOT_EQUIVALENT
    is_suggestion = state not in _FINISHED_STATES and qualifier in _FUZZY_QUALIFIERS
    return FUZZY if is_suggestion or state.startswith("needs-") else None


def _memoq_skip(unit: Any) -> str | None:
    status = unit.get(f"{_MEMOQ}status")
    if status == "NotStarted":
        return UNTRANSLATED
    is_near_match = status == "PreTranslated" and _is_below_100(unit.get(f"{_MEMOQ}percent"))
    return FUZZY if is_near_match or status in _FUZZY_IN_MEMOQ else None


def _trados_skip(status: Any) -> str | None:
    if status is None:
        return None
    if (confirmation := status.get("conf", "Unspecified")) != "Unspecified":
        return FUZZY if confirmation in _FUZZY_IN_TRADOS else None
    if status.get("origin") == "source":  # Copied across, and never confirmed.
        return UNTRANSLATED
    return FUZZY if _is_below_100(status.get("percent")) else None


def _is_below_100(percent: str | None) -> bool:
    return percent is not None and percent.isdecimal() and len(percent) < 3
