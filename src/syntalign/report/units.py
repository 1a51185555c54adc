"""A unit's place and its text as written, for the page. assets/units.js reads them."""

from collections.abc import Sequence

from syntalign.data.findings import Finding, Span
from syntalign.data.terms import Example
from syntalign.report.pairs import LONGEST_NAME, is_right_to_left, visible
from syntalign.runtime.terminal import escape_unsafe

_LONGEST_TEXT = 2000


def unit_of(unit: Finding | Example, names: dict[str, str], line: int = 0) -> list[str]:
    """Its file, and its place there. An id that only repeats the line or, as a catalogue's does, the source, is cut."""
    key, source = (" ".join(text.split()) for text in (str(unit.id), unit.source))
    key = visible("" if key == source else key.removesuffix(f"/{source}"), LONGEST_NAME)
    place = f"line {line}" + f", id {key}" * (key not in ("", str(line))) if line else key and f"unit {key}"
    return [visible(names[unit.file], LONGEST_NAME) if unit.file else "", place]


def marked_text(text: str, spans: Sequence[Span] = ()) -> list[int | str]:
    """Whether it runs from the right, then its plain and marked parts by turns. A long one is cut around a mark."""
    spans = sorted(spans)
    start = max(min(spans[0][0] - _LONGEST_TEXT // 4, len(text) - _LONGEST_TEXT), 0) if spans else 0
    stop = min(start + _LONGEST_TEXT, len(text))
    edges = [start]
    for left, right in spans:
        left, right = max(left, edges[-1]), min(right, stop)
        if left < right:
            edges += [left, right]
    parts = [escape_unsafe(text[left:right]) for left, right in zip(edges, [*edges[1:], stop], strict=True)]
    parts[0] = "…" * (start > 0) + parts[0]
    parts[-1] += "…" * (stop < len(text))
    return [int(not text.isascii() and is_right_to_left(text[start:stop].split())), *parts]
