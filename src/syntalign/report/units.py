"""A unit's place and its text as written, for the page. assets/units.js reads them."""

from collections.abc import Sequence

from syntalign.data.findings import Span
from syntalign.report.pairs import LONGEST_NAME, is_right_to_left, visible
from syntalign.runtime.terminal import escape_unsafe

_LONGEST_TEXT = 2000


def unit_of(file: str | None, key: str | int, names: dict[str, str]) -> list[str]:
    return [visible(names[file], LONGEST_NAME) if file else "", visible(str(key), LONGEST_NAME)]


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
