"""The hill-climber of Models 3 to 5.

It sweeps over the generated words, and gives each the best of its moves (another link) and swaps (links exchanged with
a later word). A sweep that changes nothing has reached a peak, and has met all of the peak's neighbours on its way.

An alignment's probability is a product of three parts: a weight for each cell, the fertilities, and Model 4's offsets.
Each change is scored as a ratio, by loosening its words and asking what linking them again would gain.
"""

from typing import NamedTuple

import numpy as np

from syntalign.alignment.classical.fertility import MOST, Neighbourhood, null_gain, word_gain
from syntalign.alignment.shared.grid import Grid, Shape, first_argmax, plain, shape_of
from syntalign.alignment.shared.word_classes import CLASSES
from syntalign.data.bitext import MAX_LENGTH
from syntalign.runtime.indexing import unsigned_range
from syntalign.runtime.jit import inlined, kernel

# Ends a cept's list, and lies after every position.
END = MAX_LENGTH


class Cepts(NamedTuple):
    """The first three are by link, NULL included; the last two by generated position."""

    sizes: np.ndarray  # The fertility.
    sums: np.ndarray  # Of the positions.
    heads: np.ndarray  # The leftmost position, or END. NULL keeps no list.
    following: np.ndarray  # The next position in the same cept, or END.
    links: np.ndarray

    @classmethod
    def scratch(cls) -> "Cepts":
        return cls(*np.empty((5, MAX_LENGTH + 1), np.int64))


@inlined
def clear(cepts: Cepts, null: int) -> None:
    for i in range(null + 1):
        cepts.sizes[i], cepts.sums[i], cepts.heads[i] = 0, 0, END


@inlined
def arrange(cepts: Cepts, null: int, words: int) -> None:
    """Make everything agree with `cepts.links`."""
    clear(cepts, null)
    for j in range(words - 1, -1, -1):
        i = np.uint64(cepts.links[j])
        cepts.following[j], cepts.heads[i] = cepts.heads[i], j
        cepts.sizes[i] += 1
        cepts.sums[i] += j


@inlined
def centre(cepts: Cepts, i: int) -> int:
    """The mean position, rounded up."""
    return rounded_up_mean(cepts.sums[i], cepts.sizes[i])


@inlined
def rounded_up_mean(total: int, size: int) -> int:
    return total if size == 1 else plain(np.uint64(total + size - 1) // np.uint64(size))


@inlined
def cept_neighbours(cepts: Cepts, j: int, i: int) -> tuple[int, int]:
    """Cept i's last position before j, or -1, and its first from j on, or END."""
    before, after = -1, cepts.heads[i]
    while after < j:
        before, after = after, cepts.following[after]
    return before, after


@inlined
def attach(cepts: Cepts, j: int, i: int, null: int) -> None:
    """Link the loose word j to i."""
    cepts.links[j] = i
    cepts.sizes[i] += 1
    if i != null:
        cepts.sums[i] += j
        before, cepts.following[j] = cept_neighbours(cepts, j, i)
        _lead_to(cepts, i, before, j)


@inlined
def detach(cepts: Cepts, j: int, null: int) -> None:
    """Leave word j loose: in no cept, not even NULL's."""
    i = cepts.links[j]
    cepts.sizes[i] -= 1
    if i != null:
        cepts.sums[i] -= j
        _lead_to(cepts, i, cept_neighbours(cepts, j, i)[0], cepts.following[j])


@inlined
def _lead_to(cepts: Cepts, i: int, before: int, position: int) -> None:
    if before < 0:
        cepts.heads[i] = position
    else:
        cepts.following[before] = position


# Model 4's table of offsets, and how much one more word in a cept changes the product of its entries.

# Offsets from -REACH to REACH have entries. At each end one more entry, always 0, takes the counts of the rest.
REACH = 24
SPAN = 2 * REACH + 3
# An offset's context is the class of the previous cept's given word, or one of these two.
FIRST_CEPT = CLASSES
SAME_CEPT = CLASSES + 1
SHAPE = (CLASSES + 2, CLASSES, SPAN)


class Distortions(NamedTuple):
    """The table, with the classes of one grid's tokens. An empty table gives every placement the weight 1."""

    probabilities: np.ndarray  # float32, flat, of SHAPE: context, the generated word's class, offset.
    smoothing: float  # The share of the uniform distribution.
    given_classes: np.ndarray  # uint32
    generated_classes: np.ndarray

    @classmethod
    def none(cls) -> "Distortions":
        return cls(np.zeros(0, np.float32), 0.0, np.zeros(0, np.uint32), np.zeros(0, np.uint32))


def distributions(counts: np.ndarray, prior: np.ndarray, prior_count: float) -> np.ndarray:
    """Normalise counts of offsets along their last axis, after adding a prior that is worth `prior_count` of them."""
    within = np.ones(SPAN)
    within[[0, -1]] = 0
    prior = prior * within
    blended = counts * within + prior_count * prior / prior.sum(axis=-1, keepdims=True)
    probabilities: np.ndarray = blended / blended.sum(axis=-1, keepdims=True)
    return probabilities.astype(np.float32)


@inlined
def distortion_index(context: int, word_class: int, offset: int) -> int:
    return (context * CLASSES + word_class) * SPAN + min(max(offset + REACH + 1, 0), SPAN - 1)


@inlined
def _probability(offsets: Distortions, shape: Shape, context: int, j: int, offset: int) -> float:
    at = distortion_index(context, offsets.generated_classes[np.uint64(shape.first_generated + j)], offset)
    # A head may lie to either side; other words lie to the right.
    uniform = offsets.smoothing / shape.generated * (1.0 if context == SAME_CEPT else 0.5)
    return (1 - offsets.smoothing) * offsets.probabilities[np.uint64(at)] + uniform


@inlined
def placement_gain(offsets: Distortions, cepts: Cepts, shape: Shape, j: int, i: int) -> float:
    """The factor by which linking the loose word j to i changes the probability of all placements."""
    if i == shape.given or len(offsets.probabilities) == 0:
        return 1.0
    previous, same = i - 1, plain(SAME_CEPT)
    while previous >= 0 and cepts.sizes[previous] == 0:
        previous -= 1
    context = plain(offsets.given_classes[shape.first_given + previous] if previous >= 0 else FIRST_CEPT)
    origin = centre(cepts, previous) if previous >= 0 else -1

    # Word j takes the place of the word after it in the cept, which is then placed from j.
    before, after = cept_neighbours(cepts, j, i)
    own_context, own_origin = (same, before) if before >= 0 else (context, origin)
    gained, lost = _probability(offsets, shape, own_context, j, j - own_origin), 1.0
    if after != END:
        gained *= _probability(offsets, shape, same, after, after - j)
        lost *= _probability(offsets, shape, own_context, after, after - own_origin)

    # The next cept is placed from this one's new centre.
    later = i + 1
    while later < shape.given and cepts.sizes[later] == 0:
        later += 1
    if later < shape.given:
        head, own_class = cepts.heads[later], plain(offsets.given_classes[shape.first_given + i])
        if cepts.sizes[i]:
            context, origin = own_class, centre(cepts, i)
        new_centre = rounded_up_mean(cepts.sums[i] + j, cepts.sizes[i] + 1)
        gained *= _probability(offsets, shape, own_class, head, head - new_centre)
        lost *= _probability(offsets, shape, context, head, head - origin)
    return gained / lost


# These two bound the work on very long sentences.
_NEIGHBOURS_A_WORD = 12
_MOST_SWEEPS = 16
_BETTER = 1 + 1e-6


class AlignmentWeights(NamedTuple):
    """What an alignment scores."""

    weights: np.ndarray  # A grid's cells.
    fertility: np.ndarray
    spurious: float
    ordered: bool  # Whether a cept's words can be generated in any of phi! orders, as in Model 3.
    offsets: Distortions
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


def climb(grid: Grid, model: AlignmentWeights, seeds: np.ndarray) -> Neighbourhood:
    """Climb from each pair's seed alignment."""
    capacity = _NEIGHBOURS_A_WORD * len(seeds) + grid.pairs
    starts, (words, partners, links) = np.zeros(grid.pairs + 1, np.int64), np.empty((3, capacity), np.int64)
    (log_peaks, log_placements), (ratios, placements) = np.zeros((2, grid.pairs)), np.empty((2, capacity))
    found = Neighbourhood(seeds.copy(), log_peaks, starts, words, partners, links, ratios, log_placements, placements)
    _climb_pairs(grid, model, Cepts.scratch(), np.empty(MAX_LENGTH + 1), np.empty(MAX_LENGTH), found)
    return found._replace(ratios=found.ratios[: starts[-1]])


@inlined
def _fertility_gain(model: AlignmentWeights, climb: _Climb, i: int) -> float:
    phi = climb.cepts.sizes[i]
    if i == climb.shape.given:
        return null_gain(model.spurious, climb.shape.generated, phi)
    gain = word_gain(model.fertility, climb.given[climb.shape.first_given + i], phi)
    return gain * (phi + 1) if model.ordered else gain


@inlined
def _weight(model: AlignmentWeights, shape: Shape, j: int, i: int) -> float:
    return np.float64(model.weights[np.uint64(shape.first_cell + j * shape.width + i)])


@inlined
def _link(model: AlignmentWeights, climb: _Climb, j: int, i: int) -> None:
    attach(climb.cepts, j, i, climb.shape.given)
    climb.gains[i] = _fertility_gain(model, climb, i)
    climb.held[j] = 1 / _weight(model, climb.shape, j, i)


@inlined
def _loosen(model: AlignmentWeights, climb: _Climb, j: int) -> None:
    detach(climb.cepts, j, climb.shape.given)
    climb.gains[climb.cepts.links[j]] = _fertility_gain(model, climb, climb.cepts.links[j])


@inlined
def _build(model: AlignmentWeights, climb: _Climb, links: np.ndarray) -> tuple[float, float]:
    """Set up the pair's part of `links` word by word. Return its log-probability, and the offsets' part in that.

    A word that NULL has no room for takes its best other link.
    """
    shape = climb.shape
    clear(climb.cepts, shape.given)
    log_probability, log_placement = shape.generated * np.log(1 - model.spurious), 0.0
    for i in range(shape.given + 1):
        climb.gains[i] = _fertility_gain(model, climb, i)
        if i < shape.given:
            log_probability += np.log(np.float64(model.fertility[climb.given[shape.first_given + i], 0]))
    for j in range(shape.generated):
        i = links[shape.first_generated + j]
        if climb.gains[i] == 0:
            i = first_argmax(model.weights, shape.first_cell + j * shape.width, shape.given)
        log_placement += np.log(placement_gain(model.offsets, climb.cepts, shape, j, i))
        log_probability += np.log(_weight(model, shape, j, i) * climb.gains[i])
        _link(model, climb, j, i)
    return log_probability + log_placement, log_placement


@inlined
def _note(found: Neighbourhood, first: int, used: int, partner: int, link: int, ratio: float, placement: float) -> int:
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
def _swap_placement(offsets: Distortions, cepts: Cepts, shape: Shape, j: int, k: int) -> float:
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
def _list_changes(model: AlignmentWeights, climb: _Climb, j: int, found: Neighbourhood, first: int) -> int:
    """List the moves and swaps of the loose word j from entry `first` on, and return where they end."""
    shape, cepts, offsets, used = climb.shape, climb.cepts, model.offsets, first
    own = cepts.links[j]
    placed = placement_gain(offsets, cepts, shape, j, own)
    unplaced = climb.held[j] / placed
    unlinked = unplaced / climb.gains[own]
    for i in range(shape.given + 1):
        ratio = unlinked * _weight(model, shape, j, i) * climb.gains[i]
        if ratio > model.cutoff and i != own:
            gain = placement_gain(offsets, cepts, shape, j, i)
            if ratio * gain > model.cutoff:
                used = _note(found, first, used, j, i, ratio * gain, gain / placed)
    for k in unsigned_range(j + 1, shape.generated):
        other, partner = cepts.links[k], plain(k)
        ratio = unplaced * _weight(model, shape, j, other) * _weight(model, shape, partner, own) * climb.held[k]
        if ratio > model.cutoff and other != own and not (_crowded(climb, own) or _crowded(climb, other)):
            gain = _swap_placement(offsets, cepts, shape, j, partner) if len(offsets.probabilities) else 1.0
            if ratio * gain > model.cutoff:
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
    grid: Grid, model: AlignmentWeights, cepts: Cepts, gains: np.ndarray, held: np.ndarray, found: Neighbourhood
) -> None:
    for pair in range(len(grid.starts) - 1):
        shape = shape_of(grid, pair)
        climb = _Climb(shape, grid.given.words, cepts, gains, held)
        found.log_peaks[pair], found.log_placements[pair] = _build(model, climb, found.peaks)
        peak = used = found.starts[pair]
        for sweep in range(_MOST_SWEEPS):
            used, changed = peak + 1, False
            for j in range(shape.generated):
                link, first = cepts.links[j], used
                _loosen(model, climb, j)
                used = _list_changes(model, climb, j, found, first)
                best = first + first_argmax(found.ratios, first, used - first) if used > first else first
                if used > first and found.ratios[best] > _BETTER and sweep < _MOST_SWEEPS - 1:
                    if found.partners[best] != j:
                        _loosen(model, climb, found.partners[best])
                        _link(model, climb, found.partners[best], link)
                    link, changed = found.links[best], True
                    found.log_peaks[pair] += np.log(found.ratios[best])
                    found.log_placements[pair] += np.log(found.placements[best])
                _link(model, climb, j, link)
            if not changed:
                break
        for j in range(shape.generated):
            found.peaks[shape.first_generated + j] = cepts.links[j]
        found.words[peak], found.partners[peak], found.links[peak], found.ratios[peak] = 0, 0, cepts.links[0], 1.0
        found.starts[pair + 1] = used
