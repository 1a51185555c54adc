"""One-to-one links chosen best first: competitive linking, and a beam search over its decisions.

The greedy search takes each link whose words are both free. The beam search asks what would follow if it refused one
of those links and went on greedily; it keeps the best few answers, and asks again while they improve. With a tree, a
link must also pay for each phrase whose cohesion it breaks. This is the only search of the full dependency space.
"""

from typing import NamedTuple

import numpy as np

from syntalign.data.matrices import Matrices
from syntalign.data.trees import ROOT
from syntalign.runtime.jit import inlined, kernel
from syntalign.search.phrases import Phrases, PhraseTree, phrase_contains, tree_at

BEAM_WIDTH = 8
# After this much work on a pair, the beam search settles for the best that it has.
MOST_STEPS = 300_000_000
_MOST_REFUSALS = 64


class Candidates(NamedTuple):
    """The links that gain anything, best first within each pair."""

    rows: np.ndarray
    columns: np.ndarray
    scores: np.ndarray


class State(NamedTuple):
    """An alignment while it is being built."""

    taken: np.ndarray  # Candidates, in order.
    row_used: np.ndarray
    column_used: np.ndarray
    linked_before: np.ndarray  # How many target words before each position are linked.
    # For each phrase: its number of links, and the target words that they span.
    sizes: np.ndarray
    starts: np.ndarray
    stops: np.ndarray
    steps: np.ndarray  # One number: the work so far.


class Beam(NamedTuple):
    """Two generations of hypotheses, best first. Each is a rising list of the candidates that it refuses."""

    refusals: np.ndarray  # [generation, hypothesis, refusal]
    scores: np.ndarray  # [generation, hypothesis]
    trial: np.ndarray
    parent_links: np.ndarray


def link(scores: Matrices, phrases: Phrases, penalty: float, width: int, chosen: np.ndarray) -> np.ndarray:
    """Set `chosen` for each pair's links; width 0 is greedy. Returns the pairs whose search was cut short."""
    cells = np.flatnonzero(scores.values > 0)
    offsets = cells.searchsorted(scores.offsets)
    pairs = np.repeat(np.arange(len(scores.rows)), np.diff(offsets))
    # Positive floats are ordered as their bits are.
    cells = cells[np.argsort((pairs << 32) - scores.values[cells].view(np.int32), kind="stable")]
    candidates = Candidates(*np.divmod(cells - scores.offsets[pairs], scores.columns[pairs]), scores.values[cells])
    longest = int(max(scores.rows.max(), scores.columns.max())) + 1
    state = State(*np.zeros((len(State._fields), longest), np.int64))
    refusals = np.empty((2, width, _MOST_REFUSALS), np.int64)
    beam = Beam(refusals, np.empty((2, width)), np.empty(_MOST_REFUSALS, np.int64), np.empty(longest, np.int64))
    taken, cut_short = np.zeros(len(cells), np.bool_), np.zeros(len(scores.rows), np.bool_)
    _link_all(candidates, offsets, scores.columns, phrases, penalty, (state, beam), taken, cut_short)
    chosen[cells[taken]] = True
    return cut_short


class _Problem(NamedTuple):
    candidates: Candidates
    first: int
    last: int
    columns: int
    tree: PhraseTree
    penalty: float  # For each phrase that is not cohesive; 0 ignores the tree.


@kernel
def _link_all(
    candidates: Candidates,
    offsets: np.ndarray,
    columns: np.ndarray,
    phrases: Phrases,
    penalty: float,
    scratch: tuple[State, Beam],
    taken: np.ndarray,
    cut_short: np.ndarray,
) -> None:
    state, beam = scratch
    for pair in range(len(columns)):
        first, last = offsets[pair], offsets[pair + 1]
        if first == last:
            continue
        problem = _Problem(candidates, first, last, columns[pair], tree_at(phrases, pair), penalty)
        state.steps[0] = 0
        refused = _search(problem, state, beam) if beam.scores.size else 0
        cut_short[pair] = refused == _MOST_REFUSALS or (beam.scores.size > 0 and state.steps[0] > MOST_STEPS)
        for place in range(_complete(problem, beam.trial[:refused], state)[1]):
            taken[state.taken[place]] = True


@kernel
def _search(problem: _Problem, state: State, beam: Beam) -> int:
    """Leave the best hypothesis in `beam.trial`, and return its length."""
    best, depth, parents = _complete(problem, beam.trial[:0], state)[0], 0, 1
    while depth < _MOST_REFUSALS and state.steps[0] <= MOST_STEPS:
        old, new, children = depth % 2, (depth + 1) % 2, 0
        for parent in range(parents):
            _copy(beam.refusals[old, parent], beam.trial, depth)
            links = _complete(problem, beam.trial[:depth], state)[1]
            _copy(state.taken, beam.parent_links, links)
            for refusal in beam.parent_links[:links]:
                if state.steps[0] > MOST_STEPS:
                    break
                _copy(beam.refusals[old, parent], beam.trial, depth)
                _insert(beam.trial, depth, refusal)
                score = _complete(problem, beam.trial[: depth + 1], state)[0]
                children = _admit(beam.refusals[new], beam.scores[new], children, beam.trial[: depth + 1], score)
        if children == 0 or beam.scores[new, 0] <= best:
            break
        best, depth, parents = beam.scores[new, 0], depth + 1, children
    _copy(beam.refusals[depth % 2, 0], beam.trial, depth)
    return depth


@inlined
def _copy(old: np.ndarray, new: np.ndarray, count: int) -> None:
    for place in range(count):
        new[place] = old[place]


@inlined
def _insert(rising: np.ndarray, count: int, value: int) -> None:
    while count > 0 and rising[count - 1] > value:
        rising[count] = rising[count - 1]
        count -= 1
    rising[count] = value


@inlined
def _admit(refusals: np.ndarray, scores: np.ndarray, count: int, trial: np.ndarray, score: float) -> int:
    """Put a hypothesis into its generation, unless it is too poor or another has its score. Returns the new count."""
    place = 0
    while place < count and scores[place] > score:
        place += 1
    if place == len(scores) or (place < count and scores[place] == score):
        return count
    count = min(count + 1, len(scores))
    for later in range(count - 1, place, -1):
        scores[later] = scores[later - 1]
        _copy(refusals[later - 1], refusals[later], len(trial))
    scores[place] = score
    _copy(trial, refusals[place], len(trial))
    return count


@kernel
def _complete(problem: _Problem, refused: np.ndarray, state: State) -> tuple[float, int]:
    """Link greedily, passing over the refused candidates. Returns the score and the number of links."""
    candidates, rows = problem.candidates, len(problem.tree.parents)
    for row in range(rows):
        state.row_used[row] = state.sizes[row] = 0
    for column in range(problem.columns + 1):
        state.column_used[column] = state.linked_before[column] = 0
    total, links, passed, steps = 0.0, 0, 0, rows + problem.columns
    for candidate in range(problem.first, problem.last):
        row, column, gain = (
            candidates.rows[candidate],
            candidates.columns[candidate],
            candidates.scores[candidate] + 0.0,
        )
        steps += 1
        if passed < len(refused) and refused[passed] == candidate:
            passed += 1
            continue
        if state.row_used[row] | state.column_used[column]:
            continue
        if problem.penalty:
            gain = _gain_less_penalties(problem, state, row, column, gain)
            steps += rows
            if gain <= 0:
                continue
            _grow_phrases(problem, state, row, column)
        state.row_used[row] = state.column_used[column] = 1
        state.taken[links] = candidate
        total, links = total + gain, links + 1
        if links == min(rows, problem.columns):
            break
    state.steps[0] += steps
    return total, links


@inlined
def _gain_less_penalties(problem: _Problem, state: State, row: int, column: int, gain: float) -> float:
    """A phrase is cohesive while the links within the target words that it spans are all its own."""
    before = state.linked_before
    for phrase in range(len(problem.tree.parents)):
        size, start, stop = state.sizes[phrase], state.starts[phrase], state.stops[phrase]
        if size == 0:
            continue
        if phrase_contains(problem.tree, phrase, row):
            broken = before[max(stop, column)] - before[min(start, column)] > size
        else:
            broken = start <= column < stop
        if broken and before[stop] - before[start] == size:
            gain -= problem.penalty
            if gain <= 0:
                break
    return gain


@inlined
def _grow_phrases(problem: _Problem, state: State, row: int, column: int) -> None:
    for position in range(column + 1, problem.columns + 1):
        state.linked_before[position] += 1
    phrase = row
    while phrase != ROOT:
        empty = state.sizes[phrase] == 0
        state.starts[phrase] = column if empty else min(state.starts[phrase], column)
        state.stops[phrase] = column + 1 if empty else max(state.stops[phrase], column + 1)
        state.sizes[phrase] += 1
        phrase = problem.tree.parents[phrase]
