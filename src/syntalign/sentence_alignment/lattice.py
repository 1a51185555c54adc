"""The dynamic program over beads: posteriors by forward-backward, and the path with the most right beads.

A *corner* (i, j) lies before source sentence i and target sentence j. A path runs from a band's first corner to its
last, by beads and by *gaps*: runs of one side's sentences that have no partner. A short gap is cheap to open, and a
long one is cheap to go on with. Scores are log ratios against the two texts being unrelated.
"""

import math
from typing import NamedTuple

import numpy as np

from syntalign.data.ragged import offsets_from
from syntalign.runtime.jit import inlined, kernel

LONGEST = 5  # Sentences on one side of a bead, which has six at most.
SHAPES = np.array([(a, b) for a in range(1, LONGEST + 1) for b in range(1, LONGEST + 2 - a)])
IMPOSSIBLE = -(2.0**100)  # Exact in float32.

_GAPS = 4  # A short one in the source, and in the target; then the long ones.
_NEGLIGIBLE = -14.0
_SOURCE_GAP, _TARGET_GAP = len(SHAPES), len(SHAPES) + 1


class Band(NamedTuple):
    """The corners that a path may use: in row `first + r`, the columns from `starts[r]` up to `stops[r]`.

    Both rise with r, and each row overlaps the next. Corner (i, j) is number `origins[i - first] + j`.
    """

    first: int
    starts: np.ndarray
    stops: np.ndarray
    origins: np.ndarray
    size: int

    @classmethod
    def of(cls, first: int, starts: np.ndarray, stops: np.ndarray) -> "Band":
        offsets = offsets_from(stops - starts)
        return cls(first, starts, stops, offsets[:-1] - starts, int(offsets[-1]))

    def corners(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = np.searchsorted(self.origins + self.starts, numbers, side="right") - 1
        return rows + self.first, numbers - self.origins[rows]


class Gaps(NamedTuple):
    """Scores for the first sentence of each kind of gap, and for each further one."""

    opening: np.ndarray
    extending: np.ndarray


class Posteriors(NamedTuple):
    beads: np.ndarray  # By the corner at which a bead ends, and its shape.
    unpaired_sources: np.ndarray  # From the band's first source sentence.
    unpaired_targets: np.ndarray
    log_total: float


def posteriors(band: Band, scores: np.ndarray, gaps: Gaps) -> Posteriors:
    """`scores` is by corner and by the shape that ends there. A bead from outside the band is IMPOSSIBLE."""
    forward, backward = np.full((band.size, _GAPS + 1), IMPOSSIBLE), np.zeros((band.size, _GAPS + 1))
    beads = np.zeros(scores.shape, np.float32)
    sources, targets = np.zeros(len(band.starts) - 1), np.zeros(band.stops[-1] - 1 - band.starts[0])
    _forward(band, scores, gaps, forward)
    _backward(band, scores, gaps, forward, backward, beads, sources, targets)
    return Posteriors(beads, sources, targets, float(forward[-1, _GAPS]))


def best_path(band: Band, found: Posteriors, price: float) -> tuple[np.ndarray, np.ndarray]:
    """The corners and posteriors of the path whose beads' posteriors, less a price for each, have the highest sum."""
    gains, steps = np.zeros(band.size), np.zeros(band.size, np.int8)
    most = len(found.unpaired_sources) + len(found.unpaired_targets)
    corners, chances = np.zeros((most + 1, 2), np.int64), np.zeros(most)
    first = _best_path(band, found, price, gains, steps, corners, chances)
    return corners[first:].copy(), np.minimum(chances[first:], 1)


@inlined
def corner_number(band: Band, row: int, column: int) -> int:
    """The number of a corner, or -1 outside the band. Rows count from the band's first."""
    if row < 0 or column < band.starts[row] or column >= band.stops[row]:
        return -1
    number: int = band.origins[row] + column
    return number


@inlined
def _log_add(one: float, other: float) -> float:
    high, low = max(one, other), min(one, other)
    return (
        high
        if low - high < _NEGLIGIBLE or low <= IMPOSSIBLE
        else high + math.log(np.float32(1) + math.exp(np.float32(low - high)))
    )


@kernel
def _forward(band: Band, scores: np.ndarray, gaps: Gaps, forward: np.ndarray) -> None:
    """For each corner, sum the paths that reach it in each kind of gap; and in the last column, all that reach it."""
    forward[0, _GAPS] = 0
    for row in range(len(band.starts)):
        for column in range(band.starts[row] + (row == 0), band.stops[row]):
            here = band.origins[row] + column
            highest, total = IMPOSSIBLE, 0.0
            for way in range(len(SHAPES) + _GAPS):
                if way < len(SHAPES):
                    if scores[here, way] <= IMPOSSIBLE:
                        continue
                    before = band.origins[row - SHAPES[way, 0]] + column - SHAPES[way, 1]
                    score = forward[before, _GAPS] + scores[here, way]
                else:
                    gap = way - len(SHAPES)
                    before = corner_number(band, row - 1 + gap % 2, column - gap % 2)
                    if before < 0:
                        continue
                    opened = forward[before, _GAPS] + gaps.opening[gap]
                    score = forward[here, gap] = _log_add(opened, forward[before, gap] + gaps.extending[gap])
                if score > highest:
                    total = 1 + (
                        total * math.exp(np.float32(highest - score)) if highest - score > _NEGLIGIBLE else 0.0
                    )
                    highest = score
                elif score - highest > _NEGLIGIBLE:
                    total += math.exp(np.float32(score - highest))
            forward[here, _GAPS] = highest + math.log(total)


@kernel
def _backward(
    band: Band,
    scores: np.ndarray,
    gaps: Gaps,
    forward: np.ndarray,
    backward: np.ndarray,
    beads: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
) -> None:
    """Hand each corner's posterior back to the ways that reach it, in proportion to their forward scores."""
    backward[-1, _GAPS] = 1
    for row in range(len(band.starts) - 1, -1, -1):
        for column in range(band.stops[row] - 1, band.starts[row] - 1, -1):
            here = band.origins[row] + column
            mass, total = backward[here, _GAPS], forward[here, _GAPS]
            if mass > 1e-12:
                for shape in range(len(SHAPES)):
                    before = corner_number(band, row - SHAPES[shape, 0], column - SHAPES[shape, 1])
                    score = forward[before, _GAPS] + scores[here, shape] - total
                    if before >= 0 and score > _NEGLIGIBLE:
                        beads[here, shape] = share = mass * math.exp(score)
                        backward[before, _GAPS] += share
            for gap in range(_GAPS):
                before = corner_number(band, row - 1 + gap % 2, column - gap % 2)
                if before < 0 or mass + backward[here, gap] <= 1e-12:
                    continue
                share = backward[here, gap] + mass * math.exp(forward[here, gap] - total)
                opened = math.exp(min(forward[before, _GAPS] + gaps.opening[gap] - forward[here, gap], 0.0))
                backward[before, _GAPS] += share * opened
                backward[before, gap] += share * (1 - opened)
                if gap % 2:
                    targets[column - 1 - band.starts[0]] += share
                else:
                    sources[row - 1] += share


@inlined
def _step(found: Posteriors, way: int, here: int, row: int, target: int) -> tuple[int, int, float]:
    """How many sentences of each side a way to a corner takes, and its posterior."""
    if way == _SOURCE_GAP:
        return 1, 0, found.unpaired_sources[row - 1] if row else 0.0
    if way == _TARGET_GAP:
        return 0, 1, found.unpaired_targets[target - 1] if target else 0.0
    return SHAPES[way, 0], SHAPES[way, 1], found.beads[here, way]


@kernel
def _best_path(
    band: Band,
    found: Posteriors,
    price: float,
    gains: np.ndarray,
    steps: np.ndarray,
    corners: np.ndarray,
    chances: np.ndarray,
) -> int:
    """Fill `corners` and `chances` from their ends, and return where the path starts in them."""
    for row in range(len(band.starts)):
        for column in range(band.starts[row] + (row == 0), band.stops[row]):
            here = band.origins[row] + column
            gains[here] = IMPOSSIBLE
            for way in range(len(SHAPES) + 2):
                if way < len(SHAPES) and found.beads[here, way] < 1e-4:
                    continue
                a, b, chance = _step(found, way, here, row, column - band.starts[0])
                before = corner_number(band, row - a, column - b)
                gain = (chance - price) * (1.0 if a and b else 0.5)
                if before >= 0 and gains[before] + gain > gains[here]:
                    gains[here], steps[here] = gains[before] + gain, way
    at, row, column = len(chances), len(band.starts) - 1, band.stops[-1] - 1
    while True:
        corners[at, 0], corners[at, 1] = band.first + row, column
        here = band.origins[row] + column
        if here == 0:
            return at
        at -= 1
        a, b, chances[at] = _step(found, steps[here], here, row, column - band.starts[0])
        row, column = row - a, column - b
