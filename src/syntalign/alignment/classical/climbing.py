"""The hill-climber of Models 3 to 5.

It sweeps over the generated words, and gives each the best of its moves (another link) and swaps (links exchanged with
a later word). A sweep that changes nothing has reached a peak, and has met all of the peak's neighbours on its way.

An alignment's probability is a product of three parts: a weight for each cell, the fertilities, and Model 4's offsets.
Each change is scored as a ratio, by loosening its words and asking what linking them again would gain.
"""

from typing import NamedTuple

import numpy as np

from syntalign.alignment.classical.cepts import Cepts, attach, clear, detach
from syntalign.alignment.classical.fertility import MOST, null_gain, word_gain
from syntalign.alignment.classical.grid import Grid, Shape, largest, shape_of
from syntalign.alignment.classical.integers import plain
from syntalign.alignment.classical.neighbours import Neighbours
from syntalign.alignment.classical.offsets import Offsets, placement_gain
from syntalign.data.bitext import MAX_LENGTH
from syntalign.runtime.indexing import unsigned_range
from syntalign.runtime.jit import inlined, kernel

# These two bound the work on very long sentences.
_NEIGHBOURS_A_WORD = 12
_MOST_SWEEPS = 16
_BETTER = 1 + 1e-6


class Landscape(NamedTuple):
    """What an alignment scores."""

    weights: np.ndarray  # A grid's cells.
    fertility: np.ndarray
    spurious: float
    ordered: bool  # Whether a cept's words can be generated in any of phi! orders, as in Model 3.
    offsets: Offsets
    # Neighbours with a lower ratio are dropped. So are those that reach it only if their offsets beat certainty for
    # the word that moves, which spares most look-ups of offsets.
    cutoff: float


class _Climb(NamedTuple):
    """One pair's state."""

    shape: Shape
    given: np.ndarray
    cepts: Cepts
    gains: np.ndarray  # By link: the fertility's factor for one more word.
    held: np.ndarray  # By word: 1 over its link's weight.


def climb(grid: Grid, landscape: Landscape, seeds: np.ndarray) -> Neighbours:
    """Climb from each pair's seed alignment."""
    room = _NEIGHBOURS_A_WORD * len(seeds) + grid.pairs
    starts, (words, partners, links) = np.zeros(grid.pairs + 1, np.int64), np.empty((3, room), np.int64)
    (log_peaks, log_placements), (ratios, placements) = np.zeros((2, grid.pairs)), np.empty((2, room))
    found = Neighbours(seeds.copy(), log_peaks, starts, words, partners, links, ratios, log_placements, placements)
    _climb_pairs(grid, landscape, Cepts.scratch(), np.empty(MAX_LENGTH + 1), np.empty(MAX_LENGTH), found)
    return found._replace(ratios=found.ratios[: starts[-1]])


@inlined
def _fertility_gain(landscape: Landscape, climb: _Climb, i: int) -> float:
    phi = climb.cepts.sizes[i]
    if i == climb.shape.given:
        return null_gain(landscape.spurious, climb.shape.generated, phi)
    gain = word_gain(landscape.fertility, climb.given[climb.shape.first_given + i], phi)
    return gain * (phi + 1) if landscape.ordered else gain


@inlined
def _weight(landscape: Landscape, shape: Shape, j: int, i: int) -> float:
    return np.float64(landscape.weights[np.uint64(shape.first_cell + j * shape.width + i)])


@inlined
def _link(landscape: Landscape, climb: _Climb, j: int, i: int) -> None:
    attach(climb.cepts, j, i, climb.shape.given)
    climb.gains[i] = _fertility_gain(landscape, climb, i)
    climb.held[j] = 1 / _weight(landscape, climb.shape, j, i)


@inlined
def _loosen(landscape: Landscape, climb: _Climb, j: int) -> None:
    detach(climb.cepts, j, climb.shape.given)
    climb.gains[climb.cepts.links[j]] = _fertility_gain(landscape, climb, climb.cepts.links[j])


@inlined
def _build(landscape: Landscape, climb: _Climb, links: np.ndarray) -> tuple[float, float]:
    """Set up the pair's part of `links` word by word. Return its log-probability, and the offsets' part in that.

    A word that NULL has no room for takes its best other link.
    """
    shape = climb.shape
    clear(climb.cepts, shape.given)
    log_probability, log_placement = shape.generated * np.log(1 - landscape.spurious), 0.0
    for i in range(shape.given + 1):
        climb.gains[i] = _fertility_gain(landscape, climb, i)
        if i < shape.given:
            log_probability += np.log(np.float64(landscape.fertility[climb.given[shape.first_given + i], 0]))
    for j in range(shape.generated):
        i = links[shape.first_generated + j]
        if climb.gains[i] == 0:
            i = largest(landscape.weights, shape.first_cell + j * shape.width, shape.given)
        log_placement += np.log(placement_gain(landscape.offsets, climb.cepts, shape, j, i))
        log_probability += np.log(_weight(landscape, shape, j, i) * climb.gains[i])
        _link(landscape, climb, j, i)
    return log_probability + log_placement, log_placement


@inlined
def _note(found: Neighbours, first: int, used: int, partner: int, link: int, ratio: float, placement: float) -> int:
    """Add a neighbour to the current word's, which start at `first`; when they are full, the weakest gives way."""
    at = used
    if used - first == _NEIGHBOURS_A_WORD:
        at = first
        for other in range(first, used):
            if found.ratios[other] < found.ratios[at]:
                at = other
        if ratio <= found.ratios[at]:
            return used
    found.partners[at], found.links[at], found.ratios[at], found.placements[at] = partner, link, ratio, placement
    return max(used, at + 1)


@inlined
def _swap_placement(offsets: Offsets, cepts: Cepts, shape: Shape, j: int, k: int) -> float:
    """The gain in placements when word k takes the link of the loose word j, and j takes k's."""
    own, other = cepts.links[j], cepts.links[k]
    detach(cepts, k, shape.given)
    gain = placement_gain(offsets, cepts, shape, k, own) / placement_gain(offsets, cepts, shape, k, other)
    attach(cepts, k, own, shape.given)
    gain *= placement_gain(offsets, cepts, shape, j, other)
    detach(cepts, k, shape.given)
    attach(cepts, k, other, shape.given)
    return gain


@inlined
def _list_changes(landscape: Landscape, climb: _Climb, j: int, found: Neighbours, first: int) -> int:
    """List the moves and swaps of the loose word j from entry `first` on, and return where they end."""
    shape, cepts, offsets, used = climb.shape, climb.cepts, landscape.offsets, first
    own = cepts.links[j]
    placed = placement_gain(offsets, cepts, shape, j, own)
    unplaced = climb.held[j] / placed
    unlinked = unplaced / climb.gains[own]
    for i in range(shape.given + 1):
        ratio = unlinked * _weight(landscape, shape, j, i) * climb.gains[i]
        if ratio > landscape.cutoff and i != own:
            gain = placement_gain(offsets, cepts, shape, j, i)
            if ratio * gain > landscape.cutoff:
                used = _note(found, first, used, j, i, ratio * gain, gain / placed)
    for k in unsigned_range(j + 1, shape.generated):
        other, partner = cepts.links[k], plain(k)
        ratio = unplaced * _weight(landscape, shape, j, other) * _weight(landscape, shape, partner, own) * climb.held[k]
        if ratio > landscape.cutoff and other != own and not (_crowded(climb, own) or _crowded(climb, other)):
            gain = _swap_placement(offsets, cepts, shape, j, partner) if len(offsets.probabilities) else 1.0
            if ratio * gain > landscape.cutoff:
                used = _note(found, first, used, partner, other, ratio * gain, gain / placed)
    for at in range(first, used):
        found.words[at] = j
    return used


@inlined
def _crowded(climb: _Climb, i: int) -> bool:
    """An overfull cept takes no part in swaps, each of which would walk through it."""
    return i != climb.shape.given and climb.cepts.sizes[i] > MOST


@kernel
def _climb_pairs(
    grid: Grid, landscape: Landscape, cepts: Cepts, gains: np.ndarray, held: np.ndarray, found: Neighbours
) -> None:
    for pair in range(len(grid.starts) - 1):
        shape = shape_of(grid, pair)
        climb = _Climb(shape, grid.given.words, cepts, gains, held)
        found.log_peaks[pair], found.log_placements[pair] = _build(landscape, climb, found.peaks)
        peak = used = found.starts[pair]
        for sweep in range(_MOST_SWEEPS):
            used, changed = peak + 1, False
            for j in range(shape.generated):
                link, first = cepts.links[j], used
                _loosen(landscape, climb, j)
                used = _list_changes(landscape, climb, j, found, first)
                best = first + largest(found.ratios, first, used - first) if used > first else first
                if used > first and found.ratios[best] > _BETTER and sweep < _MOST_SWEEPS - 1:
                    if found.partners[best] != j:
                        _loosen(landscape, climb, found.partners[best])
                        _link(landscape, climb, found.partners[best], link)
                    link, changed = found.links[best], True
                    found.log_peaks[pair] += np.log(found.ratios[best])
                    found.log_placements[pair] += np.log(found.placements[best])
                _link(landscape, climb, j, link)
            if not changed:
                break
        for j in range(shape.generated):
            found.peaks[shape.first_generated + j] = cepts.links[j]
        found.words[peak], found.partners[peak], found.links[peak], found.ratios[peak] = 0, 0, cepts.links[0], 1.0
        found.starts[pair + 1] = used
