"""XLIFF 1.2 and 2, with what Trados and memoQ add to say how far a segment is translated."""

from typing import Any

from syntalign.corpus.inline import local_name
from syntalign.corpus.tmx import XML_LANG
from syntalign.corpus.units import FUZZY, UNTRANSLATABLE, UNTRANSLATED, Unit

_TRADOS = "{http://sdl.com/FileTypes/SdlXliff/1.0}"
_MEMOQ = "{MQXliff}"

_UNTRANSLATED_STATES = {"new", "needs-translation"}
_FINISHED_STATES = {"translated", "signed-off", "final"}
_FUZZY_QUALIFIERS = {"fuzzy-match", "mt-suggestion", "tm-suggestion", "leveraged-mt"}
_FUZZY_IN_TRADOS = {"Draft", "RejectedTranslation", "RejectedSignOff"}
_FUZZY_IN_MEMOQ = {"PartiallyEdited", "MachineTranslated", "AssembledFromFragments", "Rejected"}


def xliff_units(unit: Any) -> list[Unit]:
    """The segments of a `<trans-unit>` or a `<unit>`."""
    inherited = {
        name: value for element in (*reversed(list(unit.iterancestors())), unit) for name, value in element.items()
    }
    languages = (
        inherited.get("source-language") or inherited.get("srcLang"),
        inherited.get("target-language") or inherited.get("trgLang"),
    )
    units = []
    for source, target, skip in _segments(unit) if local_name(unit) == "unit" else _marked_segments(unit):
        own = (None if isinstance(side, str) else side.get(XML_LANG) for side in (source, target))
        codes = tuple(code or fallback for code, fallback in zip(languages, own, strict=True))
        skip = UNTRANSLATABLE if inherited.get("translate") == "no" else skip
        units.append(Unit((source, target), codes, unit.sourceline, skip))
    return units


def drop_translation(unit: Unit) -> None:
    """Leave one segment of several untranslated, which keeps the unit around it valid."""
    target = unit.contents[1]
    if isinstance(target, str):
        return
    if local_name(target) == "mrk":
        target.text = None
        del target[:]
    else:
        segment = target.getparent()
        segment.remove(target)
        for attribute in ("state", "subState"):
            segment.attrib.pop(attribute, None)


def _child(element: Any, name: str) -> Any:
    """The child in the element's own namespace, or an empty text."""
    return next(element.iterchildren(element.tag.removesuffix(local_name(element)) + name), "")


def _segments(unit: Any) -> list[tuple[Any, Any, str | None]]:
    # "initial" is the default state, but files that state none hold finished translations too.
    return [
        (_child(segment, "source"), _child(segment, "target"), FUZZY if segment.get("state") == "initial" else None)
        for segment in unit.iterchildren("{*}segment")
    ]


def _marked_segments(unit: Any) -> list[tuple[Any, Any, str | None]]:
    source, target = _child(unit, "source"), _child(unit, "target")
    skip = None if isinstance(target, str) else _standard_skip(target) or _memoq_skip(unit)
    sources, targets = _marks(_child(unit, "seg-source")), _marks(target)
    if not (sources and targets):
        return [(source, target, skip)]
    # A segment that was split has the id "3 a" and the mark "3_x0020_a".
    trados = {status.get("id", "").replace(" ", "_x0020_"): status for status in unit.iter(f"{_TRADOS}seg")}
    return [(mark, targets.get(key, ""), skip or _trados_skip(trados.get(key))) for key, mark in sources.items()]


def _marks(side: Any) -> dict[Any, Any]:
    marks = [] if isinstance(side, str) else [mark for mark in side.iter("{*}mrk") if mark.get("mtype") == "seg"]
    outer = [mark for mark in marks if all(above.get("mtype") != "seg" for above in mark.iterancestors("{*}mrk"))]
    return {mark.get("mid", number): mark for number, mark in enumerate(outer)}


def _standard_skip(target: Any) -> str | None:
    state = target.get("state", "")
    if state in _UNTRANSLATED_STATES:
        return UNTRANSLATED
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
