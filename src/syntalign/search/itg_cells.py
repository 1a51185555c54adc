"""The cells of an ITG chart, and the table in which one source span's cells compete.

A cell is the best set of links between a source span and the target words from `start` up to `stop`, of which the
first and last are linked. Words are left unlinked for free, so a cell is worth keeping only if it outscores every cell
within it. That leaves few, and a span's cells are simply listed: by falling start, then by rising stop.
"""

from typing import NamedTuple

import numpy as np

from syntalign.runtime.jit import inlined


class ChartCells(NamedTuple):
    starts: np.ndarray
    stops: np.ndarray
    scores: np.ndarray
    # The two cells that it joins. For a link or block over the source words from s up to t, they are ~s and t.
    firsts: np.ndarray
    seconds: np.ndarray

    @classmethod
    def sized(cls, count: int) -> "ChartCells":
        starts, stops, firsts, seconds = np.empty((4, count), np.int32)
        return cls(starts, stops, np.empty(count), firsts, seconds)


class OfferTable(NamedTuple):
    """The best offer for each start and stop. Between spans, every score is minus infinity and every flag is off."""

    scores: np.ndarray
    firsts: np.ndarray
    seconds: np.ndarray
    has_start: np.ndarray
    has_stop: np.ndarray
    stops: np.ndarray  # The stops that were offered.
    best_within: np.ndarray  # For each of those, the best score so far that ends there or sooner.

    @classmethod
    def sized(cls, columns: int) -> "OfferTable":
        size = columns + 1
        firsts, seconds = np.empty((2, size, size), np.int32)
        has_start, has_stop = np.zeros((2, size), np.bool_)
        scores = np.full((size, size), -np.inf)
        return cls(scores, firsts, seconds, has_start, has_stop, np.empty(size, np.int32), np.empty(size))


@inlined
def offer(table: OfferTable, start: int, stop: int, score: float, first: int, second: int) -> None:
    if score > table.scores[start, stop]:
        table.scores[start, stop] = score
        table.firsts[start, stop], table.seconds[start, stop] = first, second
        table.has_start[start] = table.has_stop[stop] = True


@inlined
def offer_alone(table: OfferTable, cells: ChartCells, listed: range, rest: float) -> None:
    """Offer one half's cells with the other half unlinked, which scores `rest`."""
    for cell in listed:
        start, stop = cells.starts[cell], cells.stops[cell]
        offer(table, start, stop, cells.scores[cell] + rest, cells.firsts[cell], cells.seconds[cell])


@inlined
def offer_joined(table: OfferTable, cells: ChartCells, early: range, late: range, penalty: float) -> int:
    """Offer each late cell with the best early cell, of each start, that ends before it. Returns the steps taken."""
    steps, group = 0, early.start
    while group < early.stop:
        start, group_end = cells.starts[group], group + 1
        while group_end < early.stop and cells.starts[group_end] == start:
            group_end += 1
        first = group_end - 1
        for second in late:
            while first >= group and cells.stops[first] > cells.starts[second]:
                first -= 1
            if first < group:
                break
            offer(
                table, start, cells.stops[second], cells.scores[first] + cells.scores[second] - penalty, first, second
            )
            steps += 1
        group = group_end
    return steps + len(early)


@inlined
def collect(table: OfferTable, columns: int, unlinked: float, cells: ChartCells, count: int) -> int:
    """Empty the table into the list, leaving out what a smaller cell or no link at all matches. Returns its length."""
    stops = 0
    for stop in range(columns + 1):
        if table.has_stop[stop]:
            table.has_stop[stop] = False
            table.stops[stops], table.best_within[stops] = stop, unlinked
            stops += 1
    for start in range(columns - 1, -1, -1):
        if not table.has_start[start]:
            continue
        table.has_start[start] = False
        best = unlinked
        for place in range(stops):
            stop = table.stops[place]
            score, table.scores[start, stop] = table.scores[start, stop], -np.inf
            best = max(best, table.best_within[place])
            if score > best:
                best = score
                cells.starts[count], cells.stops[count], cells.scores[count] = start, stop, score
                cells.firsts[count], cells.seconds[count] = table.firsts[start, stop], table.seconds[start, stop]
                count += 1
            table.best_within[place] = best
    return count


@inlined
def move(cells: ChartCells, old: int, new: int) -> None:
    cells.starts[new], cells.stops[new], cells.scores[new] = cells.starts[old], cells.stops[old], cells.scores[old]
    cells.firsts[new], cells.seconds[new] = cells.firsts[old], cells.seconds[old]
