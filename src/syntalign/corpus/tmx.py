"""TMX 1.1 to 1.4b, the exchange format of translation memories."""

from typing import Any

from syntalign.corpus.units import Unit

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def default_source(unit: Any) -> str:
    """The source language in the header of a unit's file."""
    header = next(unit.getroottree().getroot().iterchildren("{*}header"), None)
    return "" if header is None else header.get("srclang", "")


def tmx_unit(unit: Any, source: str) -> Unit:
    """A `<tu>`, with the language that the header calls the source first."""
    segments, languages = [], []
    variant_tag, segment_tag = unit.tag + "v", unit.tag[:-2] + "seg"  # In the unit's namespace, if it has one.
    for variant in unit:
        if variant.tag == variant_tag:
            segment = ""
            for child in variant:
                segment = child if child.tag == segment_tag else segment
            segments.append(segment)
            languages.append(variant.get(XML_LANG) or variant.get("lang"))  # The second, up to TMX 1.2.
    if source not in languages[:1]:
        wanted = _subtags(unit.get("srclang", "") if source in ("", "*all*") else source)
        fits = [(tags == wanted, tags[0] == wanted[0]) for tags in (_subtags(name or "") for name in languages)]
        first = fits.index(max(fits)) if fits else 0
        segments, languages = (
            [*each[first : first + 1], *each[:first], *each[first + 1 :]] for each in (segments, languages)
        )
    return Unit(segments, tuple(languages), unit.sourceline)


def _subtags(code: str) -> list[str]:
    return code.lower().replace("_", "-").split("-")
