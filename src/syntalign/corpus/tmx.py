"""TMX 1.1 to 1.4b, the exchange format of translation memories."""

from copy import deepcopy
from typing import Any

from syntalign.corpus.units import KeepFlags, Unit, UnitNote
from syntalign.corpus.xml_stream import XML_LANG, NotePlace, UnitMarking, remove


def default_source(element: Any) -> str:
    """The source language in the header of an element's file."""
    header = next(element.getroottree().getroot().iterchildren("{*}header"), None)
    return "" if header is None else header.get("srclang", "")


def units_in(element: Any, source: str) -> list[Unit]:
    """A `<tu>` as one unit, with the language that the file calls the source first."""
    variants, languages = _variants(element, source)
    tag, tuid = element.tag[:-2] + "seg", element.get("tuid")  # In the unit's namespace, if it has one.
    segments = [_segment(variant, tag) for variant in variants]
    return [Unit(segments, tuple(languages), element.sourceline, None, (tuid,) if tuid else ())]


def divide(element: Any, source: str, verdicts: KeepFlags) -> tuple[Any, Any]:
    """What is kept of a `<tu>` and what is rejected, each None if it is nothing.

    A bad translation leaves alone, with a copy of what it translates, if other variants are good or were not judged.
    """
    (unit,) = units_in(element, source)
    judged = verdicts.of(unit)
    if all(judged.values()):
        return element, None
    if any(second == 0 for _, second in judged):  # Whichever way it is read, the file's own source is what stays.
        judged = {pair[::-1]: verdict for pair, verdict in judged.items()}
    sources = {first for (first, _), verdict in judged.items() if verdict} or {first for first, _ in judged}
    bad_targets = {second for (first, second), verdict in judged.items() if first in sources and not verdict}
    good = {(first, second) for first, second in judged if first in sources and second not in bad_targets}
    unjudged = set(range(len(unit.contents))).difference(*judged)
    if not (good or unjudged):
        return None, element
    kept = unjudged.union(sources, *good)
    return _with_only(kept, element, source), _with_only(set().union(*judged.keys() - good), element, source)


def note_place(holder: Any) -> NotePlace:
    """Notes and properties come before the variants of a `<tu>`, and before the segment of a `<tuv>`."""
    return NotePlace(next(holder.iterchildren("{*}tuv", "{*}seg")), False, "prop", ("type", "x-syntalign"))


def marks(element: Any, source: str, notes: list[UnitNote]) -> list[UnitMarking]:
    """TMX has no states. Among several translations, a note goes with the one that it is about."""
    variants, texts = _variants(element, source)[0], dict[Any, list[str]]()
    for _, (first, second), text in notes:
        texts.setdefault(element if len(variants) == 2 else variants[second or first], []).append(text)
    return [UnitMarking(place := note_place(holder), own, place.earlier, []) for holder, own in texts.items()]


def _with_only(positions: set[int], element: Any, source: str) -> Any:
    copy = deepcopy(element)
    for position, variant in enumerate(_variants(copy, source)[0]):
        if position not in positions:
            remove(variant)
    return copy


def _variants(element: Any, source: str) -> tuple[list[Any], list[str | None]]:
    """The `<tuv>`s and their languages, the source first. A unit's own `srclang` outranks the header's."""
    tag, own = element.tag + "v", element.get("srclang", "*all*")
    source = source if own == "*all*" else own
    variants = [child for child in element[:] if child.tag == tag]
    languages = [variant.get(XML_LANG) or variant.get("lang") for variant in variants]  # The second, up to TMX 1.2.
    if variants and languages[0] != source:
        wanted = _subtags(source)
        fits = [(tags == wanted, tags[0] == wanted[0]) for tags in (_subtags(name or "") for name in languages)]
        for each in (variants, languages):
            each.insert(0, each.pop(fits.index(max(fits))))
    return variants, languages


def _segment(variant: Any, tag: str) -> Any:
    for child in variant[::-1]:  # A slice costs less than an iterator.
        if child.tag == tag:
            return child
    return ""


def _subtags(code: str) -> list[str]:
    return code.lower().replace("_", "-").split("-")
