"""What the table says about beads: quickly for a whole band, and with the words' places for the likely ones."""

import math
from typing import NamedTuple

import numpy as np

from syntalign.runtime.jit import inlined, kernel
from syntalign.sentence_alignment.lattice import LONGEST, SHAPES, Band
from syntalign.sentence_alignment.settings import Settings
from syntalign.sentence_alignment.table import Rows, StemTable
from syntalign.sentence_alignment.words import DocumentWords

_SHAPE_NUMBERS = np.full((LONGEST + 1, LONGEST + 1), -1)
_SHAPE_NUMBERS[SHAPES[:, 0], SHAPES[:, 1]] = np.arange(len(SHAPES))
_FACTORS = 32  # So many ratios are multiplied before a logarithm is taken, which cannot overflow.


class Language(NamedTuple):
    stems: np.ndarray
    offsets: np.ndarray
    rows: Rows


def languages(source: DocumentWords, target: DocumentWords, table: StemTable) -> tuple[Language, Language]:
    return Language(source.stems, source.offsets, table.source), Language(target.stems, target.offsets, table.target)


def add_word_scores(band: Band, source: Language, target: Language, weight: float, scores: np.ndarray) -> None:
    """Add to each bead's score the log ratios of all its tokens, times the weight."""
    columns = np.arange(band.starts[0], band.stops[-1])
    starts, stops = (np.searchsorted(edge, columns, side="right") + band.first for edge in (band.stops, band.starts))
    turned = Band.of(int(columns[0]), starts, stops)
    sums = np.zeros((len(source.rows.offsets), LONGEST), np.float32)
    for one, given, other in ((band, source, target), (turned, target, source)):
        running = np.zeros(((one.stops - one.starts).max() + LONGEST + 1, LONGEST))
        _add_one_direction(
            one, band, one is turned, given, other, weight, sums, running, np.zeros((2, LONGEST)), scores
        )
        sums[:] = 0


def placed_scores(spans: np.ndarray, source: Language, target: Language, settings: Settings) -> np.ndarray:
    """The sum of each bead's log ratios, where a token's translation is expected at about its own place."""
    longest = max(np.diff(side.offsets[spans[:, k::2]]).max(initial=0) for k, side in enumerate((source, target)))
    scores, latest = np.zeros(len(spans)), np.full(len(source.rows.offsets), -1)
    _place(
        spans,
        source,
        target,
        settings.tension,
        settings.floor,
        latest,
        np.zeros(longest, np.int64),
        np.zeros((4, longest)),
        scores,
    )
    return scores


@inlined
def _spread(given: Language, sentence: int, sums: np.ndarray, clear: bool) -> None:
    """Sum the strengths of a sentence's tokens, for each stem of the other language; or undo that."""
    rows, slot = given.rows, sentence % LONGEST
    strengths = rows.strengths[rows.folds[sentence]]
    for stem in given.stems[given.offsets[sentence] : given.offsets[sentence + 1]]:
        for entry in range(np.uint64(rows.offsets[stem]), np.uint64(rows.offsets[stem + 1])):
            partner = np.uint32(rows.partners[entry])
            sums[partner, slot] = np.float32(0) if clear else sums[partner, slot] + strengths[entry]


@kernel
def _add_one_direction(
    band: Band,
    layout: Band,
    turned: bool,
    given: Language,
    other: Language,
    weight: float,
    sums: np.ndarray,
    running: np.ndarray,
    scratch: np.ndarray,
    scores: np.ndarray,
) -> None:
    """`running[k, a]` sums the log ratios of a row's first k sentences, given the a + 1 that end at the row."""
    scales = scratch[0]
    for row in range(1, len(band.starts)):
        end = band.first + row
        if row > LONGEST:
            _spread(given, end - 1 - LONGEST, sums, True)
        _spread(given, end - 1, sums, False)
        for a in range(LONGEST):
            scales[a] = 1 / max(given.offsets[end] - given.offsets[max(end - 1 - a, 0)], 1)
        # Written out for the five lengths, so that the products stay in registers.
        s0, s1, s2, s3, s4 = (end + 4) % 5, (end + 3) % 5, (end + 2) % 5, (end + 1) % 5, end % 5
        first = max(band.starts[row] - LONGEST, band.starts[max(row - LONGEST, 0)])
        for sentence in range(first, band.stops[row] - 1):
            rests, totals = other.rows.rests[other.rows.folds[sentence]], running[sentence - first + 1]
            for a in range(LONGEST):
                totals[a] = running[sentence - first, a]
            stop = other.offsets[sentence + 1]
            for start in range(other.offsets[sentence], stop, _FACTORS):
                p0 = p1 = p2 = p3 = p4 = 1.0
                for at in range(np.uint64(start), np.uint64(min(start + _FACTORS, stop))):
                    stem = np.uint32(other.stems[at])
                    rest, total = rests[stem], sums[stem, s0]
                    p0 *= rest + total * scales[0]
                    total += sums[stem, s1]
                    p1 *= rest + total * scales[1]
                    total += sums[stem, s2]
                    p2 *= rest + total * scales[2]
                    total += sums[stem, s3]
                    p3 *= rest + total * scales[3]
                    p4 *= rest + (total + sums[stem, s4]) * scales[4]
                for a, product in enumerate((p0, p1, p2, p3, p4)):
                    totals[a] += math.log(product)
        for column in range(band.starts[row], band.stops[row]):
            here = layout.origins[column - layout.first] + end if turned else layout.origins[row] + column
            for a in range(LONGEST):
                for b in range(1, min(LONGEST - a, column - first) + 1):
                    shape = _SHAPE_NUMBERS[b, a + 1] if turned else _SHAPE_NUMBERS[a + 1, b]
                    scores[here, shape] += weight * (running[column - first, a] - running[column - first - b, a])


@inlined
def _log_ratios(
    side: Language,
    first: int,
    stop: int,
    sums: np.ndarray,
    rising: np.ndarray,
    others: int,
    tension: float,
    floor: float,
) -> float:
    total, product, end = 0.0, 1.0, math.exp(-tension)
    for sentence in range(first, stop):
        rests = side.rows.rests[side.rows.folds[sentence]]
        for at in range(side.offsets[sentence], side.offsets[sentence + 1]):
            k = at - side.offsets[first]
            mean_nearness = floor + (2 - 1 / rising[k] - rising[k] * end) / tension
            product *= rests[side.stems[at]] + sums[k] / (max(others, 1) * mean_nearness)
            if k % _FACTORS == _FACTORS - 1:
                total, product = total + math.log(product), 1.0
    return total + math.log(product)


@kernel
def _place(
    spans: np.ndarray,
    source: Language,
    target: Language,
    tension: float,
    floor: float,
    latest: np.ndarray,
    earlier: np.ndarray,
    scratch: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Two tokens are `floor + exp(-tension * distance)` near, where each side's places run from 0 to 1."""
    rows, source_sums, target_sums, source_rising, target_rising = (
        source.rows,
        scratch[0],
        scratch[1],
        scratch[2],
        scratch[3],
    )
    for bead in range(len(spans)):
        v, w = source.offsets[spans[bead, 0]], target.offsets[spans[bead, 1]]
        n, m = source.offsets[spans[bead, 2]] - v, target.offsets[spans[bead, 3]] - w
        for j in range(m):
            earlier[j], latest[target.stems[w + j]] = latest[target.stems[w + j]], j
            target_sums[j], target_rising[j] = 0, math.exp(tension * (j + 0.5) / m)
        for sentence in range(spans[bead, 0], spans[bead, 2]):
            strengths = rows.strengths[rows.folds[sentence]]
            for i in range(source.offsets[sentence] - v, source.offsets[sentence + 1] - v):
                rise = source_rising[i] = math.exp(tension * (i + 0.5) / n)
                source_sums[i], stem = 0, source.stems[v + i]
                for entry in range(np.uint64(rows.offsets[stem]), np.uint64(rows.offsets[stem + 1])):
                    j = latest[np.uint32(rows.partners[entry])]
                    while j >= 0:
                        link = strengths[entry] * (floor + min(rise, target_rising[j]) / max(rise, target_rising[j]))
                        source_sums[i] += link
                        target_sums[j] += link
                        j = earlier[j]
        for j in range(m):
            latest[target.stems[w + j]] = -1
        scores[bead] = _log_ratios(
            source, spans[bead, 0], spans[bead, 2], source_sums, source_rising, m, tension, floor
        )
        scores[bead] += _log_ratios(
            target, spans[bead, 1], spans[bead, 3], target_sums, target_rising, n, tension, floor
        )
