"""XLIFF 1.2 and 2, with what Trados and memoQ add to say how far a segment is translated."""

from copy import deepcopy
from typing import Any

from syntalign.corpus.inline import local_name
from syntalign.corpus.units import FUZZY, UNTRANSLATABLE, UNTRANSLATED, KeepFlags, Unit
from syntalign.corpus.xml_stream import XML_LANG, remove

_TRADOS = "{http://sdl.com/FileTypes/SdlXliff/1.0}"
_MEMOQ = "{MQXliff}"

_NOT_EQUIVALENT = "marked as no direct translation"
_UNTRANSLATED_STATES = {"new", "needs-translation"}
_FINISHED_STATES = {"translated", "signed-off", "final"}
_FUZZY_QUALIFIERS = {"fuzzy-match", "mt-suggestion", "tm-suggestion", "leveraged-mt"}
_FUZZY_IN_TRADOS = {"Draft", "RejectedTranslation", "RejectedSignOff"}
_FUZZY_IN_MEMOQ = {"PartiallyEdited", "MachineTranslated", "AssembledFromFragments", "Rejected"}


def units_in(element: Any) -> list[Unit]:
    """The segments of a `<trans-unit>` or a `<unit>`, each with the id of its file, its unit and itself."""
    above = list(element.iterancestors())[::-1]
    inherited = {name: value for each in (*above, element) for name, value in each.items()}
    languages = (
        inherited.get("source-language") or inherited.get("srcLang"),
        inherited.get("target-language") or inherited.get("trgLang"),
    )
    file = above[1].get("id") or above[1].get("original", "") if len(above) > 1 else ""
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
    """The source of XLIFF 1.2 is one text, so a segment leaves by losing its translation, and Trados's word on it."""
    statuses = _trados_statuses(unit)
    for (key, _, target, _), is_leaving in zip(_marked_segments(unit), leaves, strict=True):
        if is_leaving and not isinstance(target, str):
            target.text = None
            del target[:]
            for attribute in ("conf", "origin", "origin-system", "percent") if key in statuses else ():
                statuses[key].attrib.pop(attribute, None)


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
    skip = None if isinstance(target, str) else _standard_skip(target) or _memoq_skip(unit)
    sources, targets = _marks(_child(unit, "seg-source")), _marks(target)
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


def _standard_skip(target: Any) -> str | None:
    state = target.get("state", "")
    if state in _UNTRANSLATED_STATES:
        return UNTRANSLATED
    if target.get("equiv-trans") == "no":
        return _NOT_EQUIVALENT
    is_suggestion = state not in _FINISHED_STATES and target.get("state-qualifier") in _FUZZY_QUALIFIERS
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
