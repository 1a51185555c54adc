"""TMX 1.1 to 1.4b, the exchange format of translation memories."""

from copy import deepcopy
from typing import Any

from syntalign.corpus.units import Unit, Verdicts
from syntalign.corpus.xml_stream import XML_LANG, remove


def default_source(element: Any) -> str:
    """The source language in the header of an element's file."""
    header = next(element.getroottree().getroot().iterchildren("{*}header"), None)
    return "" if header is None else header.get("srclang", "")


def units_in(element: Any, source: str) -> list[Unit]:
    """A `<tu>` as one unit, with the language that the file calls the source first."""
    segments, languages = [], []
    segment_tag = element.tag[:-2] + "seg"  # In the unit's namespace, if it has one.
    for variant in _variants(element, source):
        segment = ""
        for child in variant:
            segment = child if child.tag == segment_tag else segment
        segments.append(segment)
        languages.append(_language(variant))
    tuid = element.get("tuid")
    return [Unit(segments, tuple(languages), element.sourceline, None, (tuid,) if tuid else ())]


def divide(element: Any, source: str, verdicts: Verdicts) -> tuple[Any, Any]:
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


def _with_only(positions: set[int], element: Any, source: str) -> Any:
    copy = deepcopy(element)
    for position, variant in enumerate(_variants(copy, source)):
        if position not in positions:
            remove(variant)
    return copy


def _variants(element: Any, source: str) -> list[Any]:
    """The `<tuv>`s, the source first. A unit's own `srclang` outranks the header's."""
    variants = list(element.iterchildren(element.tag + "v"))
    own = element.get("srclang", "*all*")
    source = source if own == "*all*" else own
    if variants and _language(variants[0]) != source:
        wanted = _subtags(source)
        fits = [(tags == wanted, tags[0] == wanted[0]) for tags in (_subtags(_language(one) or "") for one in variants)]
        variants.insert(0, variants.pop(fits.index(max(fits))))
    return variants


def _language(variant: Any) -> str | None:
    return variant.get(XML_LANG) or variant.get("lang") or None  # The second, up to TMX 1.2.


def _subtags(code: str) -> list[str]:
    return code.lower().replace("_", "-").split("-")
