"""The best links that an inversion transduction grammar (Wu, 1997) can produce.

The source is bracketed into a binary tree, and each bracket keeps or swaps the target order of its halves. The chart
is filled span by span. A cell's *merit* is its score plus its tic-tac-toe estimate for the rest of the pair.

A pruned pass keeps each span's few cells of highest merit. The estimate never falls short, so an exact pass can then
drop every cell whose merit is below what the pruned pass found.
"""

from typing import NamedTuple

import numpy as np

from syntalign.data.matrices import Matrices
from syntalign.runtime.jit import inlined, kernel
from syntalign.search.brackets import MOST_UNITS, BracketRules, Brackets, fill_brackets
from syntalign.search.itg_cells import ChartCells, OfferTable, collect, move, offer, offer_alone, offer_joined
from syntalign.search.phrases import Phrases, tree_at
from syntalign.search.tic_tac_toe import Corners, choose_span, fill_corners, source_credit, target_credit

# A pruned span keeps this many cells, none further below its best than this many times the pair's best link score.
BEAM_CELLS = 16
BEAM_MARGIN = 1.1
# An exact pass that needs more than this gives way to the pruned one.
MOST_STEPS = 2_000_000_000
MOST_CELLS = 8_000_000

_ROUNDING = 1e-9
_FAILED = -2
_NO_LINKS = -1


class BeamLimits(NamedTuple):
    least_merit: float
    margin: float
    most_cells: int  # In one span.
    most_steps: int


class SearchChart(NamedTuple):
    """Span (s, t) is number s * (rows + 1) + t."""

    begins: np.ndarray  # Where each span's cells begin and end in the list.
    ends: np.ndarray
    unlinked: np.ndarray  # Each span's best score without any link.
    merits: np.ndarray  # Of one span's cells.
    leading: np.ndarray  # The highest of those, in order.
    cells: ChartCells
    table: OfferTable
    corners: Corners
    brackets: Brackets

    @classmethod
    def sized(cls, rows: int, columns: int, exact: bool) -> "SearchChart":
        in_a_span = (columns + 1) ** 2
        pruned = BEAM_CELLS * rows * min(rows, 2 * MOST_UNITS)
        cells = max(pruned, min(MOST_CELLS, rows**2 * in_a_span)) if exact else pruned
        begins, ends = np.empty((2, (rows + 1) ** 2), np.int32)
        unlinked, merits, leading = np.empty((rows + 1) ** 2), np.empty(in_a_span), np.empty(BEAM_CELLS)
        parts = (
            ChartCells.sized(cells + in_a_span),
            OfferTable.sized(columns),
            Corners.sized(rows, columns),
            Brackets.sized(rows),
        )
        return cls(begins, ends, unlinked, merits, leading, *parts)


class ParseTotals(NamedTuple):
    """A value for each pair."""

    fell_back: np.ndarray  # Whether it was too large to be searched as asked.
    totals: np.ndarray  # Its links' scores, less their penalties.


def parse(scores: Matrices, phrases: Phrases, grammar: BracketRules, exact: bool, chosen: np.ndarray) -> ParseTotals:
    """Set `chosen` for each pair's best links."""
    chart = SearchChart.sized(int(scores.rows.max()), int(scores.columns.max()), exact)
    beam = BeamLimits(-np.inf, BEAM_MARGIN, BEAM_CELLS, np.iinfo(np.int64).max)
    full = BeamLimits(-np.inf, np.inf, MOST_CELLS, MOST_STEPS if exact else 0)
    parsed = ParseTotals(np.zeros(len(scores.rows), np.bool_), np.zeros(len(scores.rows)))
    _parse_all(scores, phrases, grammar, (beam, full), chart, chosen, parsed)
    return parsed


@kernel
def _parse_all(
    matrices: Matrices,
    phrases: Phrases,
    grammar: BracketRules,
    passes: tuple[BeamLimits, BeamLimits],
    chart: SearchChart,
    chosen: np.ndarray,
    parsed: ParseTotals,
) -> None:
    beam, full = passes
    fell_back, totals = parsed
    for pair in range(len(matrices.rows)):
        rows, columns = np.int64(matrices.rows[pair]), np.int64(matrices.columns[pair])
        if rows == 0 or columns == 0:
            continue
        first, last = matrices.offsets[pair], matrices.offsets[pair + 1]
        scores, links = matrices.values[first:last].reshape(rows, columns), chosen[first:last].reshape(rows, columns)
        fell_back[pair] = fill_brackets(scores, tree_at(phrases, pair), grammar, chart.brackets)
        fill_corners(scores, grammar.longest_block, chart.corners)
        highest = 0.0
        for score in matrices.values[first:last]:
            highest = max(highest, score)
        pruning = BeamLimits(beam.least_merit, beam.margin * highest, beam.most_cells, beam.most_steps)
        best = _fill(scores, grammar, pruning, chart)
        _mark(chart, best, links)
        totals[pair] = chart.unlinked[rows] if best == _NO_LINKS else chart.cells.scores[best]
        if full.most_steps and highest > 0 and not fell_back[pair]:
            least = totals[pair] - _ROUNDING * highest * rows
            best = _fill(scores, grammar, BeamLimits(least, full.margin, full.most_cells, full.most_steps), chart)
            if best == _FAILED:
                fell_back[pair] = True
            else:
                _mark(chart, best, links)
                totals[pair] = chart.unlinked[rows] if best == _NO_LINKS else chart.cells.scores[best]


@kernel
def _fill(scores: np.ndarray, grammar: BracketRules, pruning: BeamLimits, chart: SearchChart) -> int:
    """Returns the best cell of the whole source."""
    (rows, columns), costs, cells = scores.shape, chart.brackets.costs, chart.cells
    count = steps = 0
    for width in range(1, rows + 1):
        for s in range(rows - width + 1):
            t = s + width
            span = s * (rows + 1) + t
            if costs[span] == np.inf:
                continue
            if steps > pruning.most_steps or count + len(chart.merits) > len(cells.scores):
                return _FAILED
            unlinked = 0.0 if width == 1 else -np.inf
            for middle in range(s + 1, t):
                left, right = s * (rows + 1) + middle, middle * (rows + 1) + t
                if costs[left] < np.inf and costs[right] < np.inf:
                    unlinked = max(unlinked, chart.unlinked[left] + chart.unlinked[right])
                    steps += _offer_split(chart, left, right, grammar.inversion_penalty)
            if width <= grammar.longest_block:
                _offer_blocks(scores, s, t, grammar.longest_block if width == 1 else 1, chart.table)
            end = collect(chart.table, columns, unlinked, cells, count)
            for cell in range(count, end):
                cells.scores[cell] -= costs[span]
            steps += (end - count) * rows
            chart.begins[span], chart.unlinked[span] = count, unlinked - costs[span]
            count = chart.ends[span] = _prune(scores, s, t, range(count, end), pruning, chart)
    best = _NO_LINKS
    for cell in range(chart.begins[rows], count):
        if best == _NO_LINKS or cells.scores[cell] > cells.scores[best]:
            best = cell
    return best


@inlined
def _offer_split(chart: SearchChart, left: int, right: int, inversion_penalty: float) -> int:
    lefts, rights = _listed(chart, left), _listed(chart, right)
    offer_alone(chart.table, chart.cells, lefts, chart.unlinked[right])
    offer_alone(chart.table, chart.cells, rights, chart.unlinked[left])
    straight = offer_joined(chart.table, chart.cells, lefts, rights, 0.0)
    return straight + offer_joined(chart.table, chart.cells, rights, lefts, inversion_penalty)


@inlined
def _listed(chart: SearchChart, span: int) -> range:
    return range(np.int64(chart.begins[span]), np.int64(chart.ends[span]))


@inlined
def _offer_blocks(scores: np.ndarray, s: int, t: int, longest: int, table: OfferTable) -> None:
    """Offer to link all these source words to each run of up to `longest` target words, if every link gains."""
    columns = scores.shape[1]
    for start in range(columns):
        total = 0.0
        for column in range(start, min(start + longest, columns)):
            for row in range(s, t):
                total += scores[row, column] if scores[row, column] > 0 else -np.inf
            offer(table, start, column + 1, total, ~s, t)


@inlined
def _prune(scores: np.ndarray, s: int, t: int, listed: range, pruning: BeamLimits, chart: SearchChart) -> int:
    """Close up the span's list over the cells that are dropped. Returns its new end."""
    (rows, columns), cells, corners, merits = scores.shape, chart.cells, chart.corners, chart.merits
    if len(listed) == 0:
        return listed.start
    most_source_credit = choose_span(corners, rows, columns, s, t)
    least, limited, leaders = pruning.least_merit, pruning.most_cells <= len(chart.leading), 0
    for cell in listed:
        start, stop = cells.starts[cell], cells.stops[cell]
        merit = cells.scores[cell] + target_credit(corners, columns, start, stop)
        if merit + most_source_credit < least:
            merit = -np.inf
        else:
            merit += source_credit(corners, rows, s, t, start, stop)
        merits[cell - listed.start] = merit
        if limited and merit >= least:
            leaders = _rank(chart.leading, leaders, merit)
            least = max(least, merit - pruning.margin, chart.leading[-1] if leaders == len(chart.leading) else least)
    # Cells that tie for the last place take what room the better ones leave.
    room, end = pruning.most_cells, listed.start
    for place in range(len(listed)):
        room -= merits[place] > least
    for cell in listed:
        merit = merits[cell - listed.start]
        if merit > least or (merit == least and room > 0):
            room -= merit == least
            move(cells, cell, end)
            end += 1
    return end


@inlined
def _rank(leading: np.ndarray, count: int, merit: float) -> int:
    """Put a merit among the highest ones, of which there are `count`. Returns how many there are now."""
    place = min(count, len(leading) - 1)
    while place > 0 and leading[place - 1] < merit:
        leading[place] = leading[place - 1]
        place -= 1
    leading[place] = merit
    return min(count + 1, len(leading))


@kernel
def _mark(chart: SearchChart, best: int, links: np.ndarray) -> None:
    """Make the links those of this cell."""
    for row in range(links.shape[0]):
        for column in range(links.shape[1]):
            links[row, column] = False
    cells, waiting, count = chart.cells, chart.brackets.edges, int(best != _NO_LINKS)
    waiting[0] = best
    while count:
        count -= 1
        cell = waiting[count]
        if cells.firsts[cell] >= 0:
            waiting[count], waiting[count + 1] = cells.firsts[cell], cells.seconds[cell]
            count += 2
            continue
        for row in range(~cells.firsts[cell], cells.seconds[cell]):
            for column in range(cells.starts[cell], cells.stops[cell]):
                links[row, column] = True
