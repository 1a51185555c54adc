"""Where a standalone tag or a placeholder goes: between two words, with the spaces that it needs there.

It goes after the translation of the word before it, or before that of the word after it, and beside the same kind of
punctuation as in the source. Best of all is a hole that the translation has left for it, such as two spaces.
"""

import re
import unicodedata
from collections.abc import Collection, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from syntalign.projection.evidence import Sentence
from syntalign.projection.punctuation import ENCLOSING, kind_of, opens
from syntalign.text.segmenting import SOUTHEAST_ASIAN
from syntalign.text.spans import Span

# The weights were chosen on German, French and Japanese catalogues whose placeholders had been taken out.
# How strongly a neighbour draws a point, where a word has 1: a short word, punctuation, and any that it is attached to.
_SHORT, _SIGN, _ATTACHED = 0.7, 0.25, 2.0
_LONGEST_SHORT = 3
_COUNTED = 1.3  # A number or a tag leans on the word after it.
_FURTHER = 0.2  # For each word that lies between.
_SAME_SIGN, _OTHER_SIGN = 0.8, 0.2
_SPACES, _ENCLOSED, _HOLE = 3.0, 2.5, 1.2
_SHARED, _ORDER = 1.5, 0.2  # What it costs to join another point, and to cross the whole sentence.
_SHARPNESS, _LEAST_LINKED = 3.0, 0.15

_WORD, _EDGE = -1, -2  # Neighbours, beside the kinds of punctuation.
_SAME_NEIGHBOUR = {_WORD: 0, _EDGE: 0.3, kind_of("."): 0.3, kind_of(","): 0.3}  # A clause may end in other words.
_NUMBER = re.compile(r"%.*[diuf]$|.*(?:count|num|total|size|\bn\b)", re.IGNORECASE)
_UNSPACED = re.compile(f"[\u3000-\u30ff\u3400-\u9fff\uff00-\uff60{SOUTHEAST_ASIAN}]")
_NO_BREAK = ("\xa0", "\u202f")
# A Japanese particle with no word to follow.
_BARE_PARTICLE = re.compile(r"(?:^|(?<=[\s、。:：をがは]))(?=[をにがはのでとへ]|から)|(?<=[のにで])(?=[をが])")


_Spaces = tuple[str, str]  # To add before something and after it.


class Point(NamedTuple):
    start: int  # In the source, in characters.
    end: int
    is_text: bool  # As a placeholder is. A tag at the edge of a sentence or an element stays there.


class Spot(NamedTuple):
    offset: int
    confidence: float
    spaces: _Spaces


def place_points(
    points: Sequence[Point],
    edges: Span,
    room: Span,
    gaps: Sequence[int],
    source: Sentence,
    target: Sentence,
    links: np.ndarray,
    copied: Collection[int],
) -> list[Spot]:
    """The points, which are in order within these `edges` of the source, go into this `room` of the translation.

    `gaps` are the target parts that they may precede, and `copied` the source parts that have no translation.
    """
    if not gaps:
        spaces = [("", " " * (one.end < other.start)) for one, other in pairwise(points)]
        return [Spot(room[0], 1.0, own) for own in (*spaces, ("", ""))]
    # Points with nothing but spaces between them go together.
    apart = [0, *(bool(source.written[one.end : other.start].strip()) for one, other in pairwise(points))]
    group_of = np.cumsum(apart).tolist()
    groups = [[points[own] for own in numbers] for _, numbers in groupby(range(len(points)), group_of.__getitem__)]
    places = _Gaps(target, gaps, room, links)
    scores = np.array([places.scores(group, edges, source, copied) for group in groups])
    chosen = {}
    for group in np.argsort(-scores.max(axis=1), kind="stable").tolist():
        best = int(scores[group].argmax())
        chosen[group] = best, float(1 / np.exp(_SHARPNESS * (scores[group] - scores[group, best])).sum())
        scores[:, best] -= _SHARED
    spots: dict[int, Spot] = {}
    gap_of = [chosen[group][0] for group in group_of]
    for gap, together in groupby(sorted(range(len(points)), key=gap_of.__getitem__), gap_of.__getitem__):
        numbers = list(together)
        offset, spaces = _spaced([points[own] for own in numbers], source.written, target, places.blanks[gap], room)
        spots |= {
            own: Spot(offset, chosen[group_of[own]][1], added) for own, added in zip(numbers, spaces, strict=True)
        }
    return [spots[number] for number in range(len(points))]


class _Gaps:
    """The places between a translation's words. A *blank* is the white space at one, which may be none."""

    def __init__(self, target: Sentence, gaps: Sequence[int], room: Span, links: np.ndarray) -> None:
        text = target.written
        gaps = [gap for gap in gaps if gap in (gaps[0], gaps[-1]) or target.is_between_tokens(gap)]
        starts = [room[0], *(target.ends[gap - 1] for gap in gaps[1:])]
        self.blanks = list(zip(starts, [*(target.starts[gap] for gap in gaps[:-1]), room[1]], strict=True))
        self._sides = np.array([_neighbours(text, blank, room) for blank in self.blanks])
        self._is_enclosed = np.array([_is_enclosed(text, *blank) for blank in self.blanks])
        self._holes = np.array([_hole(text, *blank) for blank in self.blanks])
        # For each source part: that its translation ends at a gap, and that it begins there.
        words = np.zeros((links.shape[1], len(gaps) + 1), np.float32)
        if links.size and len(gaps) > 1:
            words[:, 1:-1] = np.maximum.reduceat(links.mean(axis=0)[:, : gaps[-1]], gaps[:-1], axis=1)
            words /= words.sum(axis=1, keepdims=True).clip(_LEAST_LINKED, 1)  # A weak link is still the best guess.
        self._shares = words[:, :-1] * (1 - words[:, 1:]), words[:, 1:] * (1 - words[:, :-1])

    def scores(self, group: Sequence[Point], edges: Span, source: Sentence, copied: Collection[int]) -> np.ndarray:
        text, point = source.written, Point(group[0].start, group[-1].end, any(own.is_text for own in group))
        sides, is_free = _neighbours(text, point[:2], edges), _free_sides(point, text)
        if _EDGE in sides and not point.is_text:
            return np.where(np.arange(len(self.blanks)) == (sides[0] != _EDGE) * (len(self.blanks) - 1), 99.0, 0)
        ideal = (point.start - edges[0]) / max(edges[1] - edges[0] - (point.end - point.start), 1)
        scores: np.ndarray = -_ORDER * np.abs(np.linspace(0, 1, len(self.blanks)) - ideal)
        scores += self._holes if all(is_free) else self._holes.clip(max=0)
        scores += self._is_enclosed * (_ENCLOSED if _is_enclosed(text, *point[:2]) else _HOLE)
        is_name = point.is_text and not _NUMBER.match(text[point.start : point.end])
        first, stop = source.within(point.start, point.end)
        for side, parts in enumerate((range(first - 1, -1, -1), range(stop, len(source.words)))):
            is_same, is_sign = self._sides[:, side] == sides[side], self._sides[:, side] >= 0
            scores += is_same * _SAME_NEIGHBOUR.get(sides[side], _SAME_SIGN)
            scores -= _OTHER_SIGN * (is_sign & ~is_same)
            strength = (_COUNTED if side and not is_name else 1) * (1 if is_free[side] else _ATTACHED)
            for part in [part for part in parts[:4] if part not in copied] if len(self._shares[side]) else ():
                is_short = len(source.words[part]) <= _LONGEST_SHORT
                scores += (
                    strength * (_SIGN if source.is_sign[part] else _SHORT if is_short else 1) * self._shares[side][part]
                )
                strength *= _FURTHER
        return scores


def _neighbours(text: str, span: Span, edges: Span) -> tuple[int, int]:
    """What stands on each side, past any spaces."""
    signs = text[edges[0] : span[0]].rstrip()[-1:], text[span[1] : edges[1]].lstrip()[:1]
    before, after = (
        _EDGE if not sign else _WORD if unicodedata.category(sign)[0] in "LMN" else kind_of(sign) for sign in signs
    )
    return before, after


def _is_enclosed(text: str, start: int, end: int) -> bool:
    before, after = text[max(start - 1, 0) : start], text[end : end + 1]
    return (
        bool(before and after) and after in ENCLOSING and kind_of(before) == kind_of(after) and opens(text, start - 1)
    )


def _hole(text: str, start: int, end: int) -> float:
    """How much the blank shows that something is missing. A space that may not break holds its words together."""
    blank, before, after = text[start:end], text[max(start - 1, 0) : start], text[end : end + 1]
    if blank in _NO_BREAK:
        return -_SPACES * (before.isalnum() and after.isalnum())
    if not blank and before in ("'", "’") and after.isalpha() and text[start - 2 : start - 1].isalpha():  # l'eau
        return -_SPACES
    if "\n" in blank:
        return _HOLE * (" \n" in blank)
    if len(blank) > 1 or (blank and (not before or not after or text[end : end + 2].rstrip() in (".", ",", ")"))):
        return _SPACES
    return _HOLE * bool(_BARE_PARTICLE.match(text, end))


def _free_sides(point: Point, text: str) -> tuple[bool, bool]:
    """On which sides it stands as a word would, and not attached to one."""
    before, after = text[max(point.start - 1, 0) : point.start], text[point.end : point.end + 1]
    return not before.strip() or opens(text, point.start - 1), not after.strip() or unicodedata.category(after)[
        0
    ] == "P"


def _spaced(points: list[Point], source: str, target: Sentence, blank: Span, room: Span) -> tuple[int, list[_Spaces]]:
    """The offset for the points of one gap, which is this `blank` of the translation, and the spaces to add to each."""
    (start, end), text = blank, target.written
    before, spaces, after = text[max(start - 1, room[0]) : start], text[start:end], text[end : min(end + 1, room[1])]
    is_free = _free_sides(points[0], source)[0], _free_sides(points[-1], source)[1]
    between = [" " * (one.end < other.start) for one, other in pairwise(points)]
    lead = trail = ""
    if not all(is_free):
        offset = end if is_free[0] else start
    elif _is_enclosed(text, start, end) or (not spaces and _UNSPACED.search(before + after)):
        offset = (start + end + 1) // 2
        trail = spaces if len(spaces) == 1 and before in ("«", "‹") else ""
    else:
        is_dash = after in "-–—" and source[points[-1].end : points[-1].end + 1].isspace()
        stands_apart = is_dash or (after in ":;!?" and target.spaces_colons)
        leads = bool(before) and not opens(text, start - 1) and before not in "¿¡/'’"
        trails = bool(after) and (unicodedata.category(after)[0] != "P" or opens(text, end) or stands_apart)
        # A space that is there serves the side that needs one, unless it belongs to what follows.
        is_kept = spaces[:1] == "\n" or (spaces in _NO_BREAK and not after.isalnum())
        offset = start + (bool(spaces) and not is_kept and (leads or not trails))
        lead, trail = " " * (leads and offset == start), " " * (trails and offset == end)
    return offset, list(zip([lead, *[""] * len(between)], [*between, trail], strict=True))
