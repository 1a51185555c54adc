"""One set of links from the links of two directions.

The growing heuristics start from the links that both directions have. They add a link of either direction when it
touches an accepted one, diagonals included, and has a word that is still free. A *final* step then takes the rest,
forward links first, if one word is free; *final-and* needs both free.

The outcome depends on the order of growth, and two orders are in use. atools sweeps over the candidates by source
position. Moses sweeps over the accepted links by target position, and tries their neighbours in a fixed order.

Everything works on the sorted list of a pair's links, never on a matrix.
"""

from typing import NamedTuple

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.link_sets import normalized, take_links
from syntalign.errors import InputError, check_choice
from syntalign.runtime.jit import inlined, kernel

_MOSES = "moses-"
_NO_FINAL_STEP = 3
# How many of a link's two words the final step needs to be free.
_FREE_WORDS_NEEDED = {"grow-diag": _NO_FINAL_STEP, "grow-diag-final": 1, "grow-diag-final-and": 2}
HEURISTICS = ("intersect", "union", *_FREE_WORDS_NEEDED, *(_MOSES + name for name in _FREE_WORDS_NEEDED))

# The bits of a link's state. A link is due when the next sweep has to look at it.
_FORWARD, _REVERSE, _ACCEPTED, _DUE = 1, 2, 4, 8
_BOTH = _FORWARD | _REVERSE
# Steps to a link's neighbours, in the order that Moses tries them.
_ROW_STEPS = (-1, 0, 1, 0, -1, -1, 1, 1)
_COLUMN_STEPS = (0, -1, 0, 1, -1, 1, -1, 1)
# Larger positions are replaced by their ranks, so that memory follows the number of links.
_LARGEST_DIRECT_POSITION = 4096
_PAST_EVERY_KEY = 2**63 - 1


class _Growth(NamedTuple):
    links: np.ndarray  # The union of both directions: (row, column), sorted within each pair.
    states: np.ndarray
    words: np.ndarray  # For each link, where `taken` keeps its row and its column.
    taken: np.ndarray  # The last pair in which each row and each column got an accepted link.


def symmetrize(forward: Alignments, reverse: Alignments, method: str) -> Alignments:
    """Combine two directions, both given as (source, target). The result is sorted."""
    check_choice("symmetrization", method, HEURISTICS)
    if len(forward) != len(reverse):
        raise InputError(f"the forward links cover {len(forward):,} pairs and the reverse links {len(reverse):,}")
    moses = method.startswith(_MOSES)
    if moses:
        forward, reverse = forward.inverted(), reverse.inverted()
    union, states = _union(forward, reverse)
    if method == "union":
        return union
    if method == "intersect":
        return take_links(union, (states == _BOTH).nonzero()[0])
    words = union.links
    if words.max(initial=0) > _LARGEST_DIRECT_POSITION:
        words = np.unique(words, return_inverse=True)[1].astype(np.int32).reshape(-1, 2)
    growth = _Growth(union.links, states, words, np.full((words.max(initial=0) + 1, 2), -1, np.int64))
    _grow(growth, union.offsets, moses, _FREE_WORDS_NEEDED[method.removeprefix(_MOSES)])
    grown = take_links(union, (states & _ACCEPTED).nonzero()[0])
    return grown.inverted() if moses else grown


def _union(forward: Alignments, reverse: Alignments) -> tuple[Alignments, np.ndarray]:
    """Every link of either direction, and which directions have it."""
    links = np.empty((len(forward.links) + len(reverse.links), 2), np.int32)
    states = np.empty(len(links), np.uint8)
    offsets = np.zeros(len(forward) + 1, np.int64)
    if not _merge((forward.links, forward.offsets), (reverse.links, reverse.offsets), (links, offsets), states):
        return _union(normalized(forward), normalized(reverse))
    return Alignments(links[: offsets[-1]], offsets), states[: offsets[-1]]


_Flat = tuple[np.ndarray, np.ndarray]  # Links and offsets.


@kernel
def _merge(forward: _Flat, reverse: _Flat, union: _Flat, states: np.ndarray) -> bool:
    """Merge sorted links. Returns False on meeting links that are out of order or repeated."""
    (forward_links, forward_offsets), (reverse_links, reverse_offsets), (links, offsets) = forward, reverse, union
    next_forward, next_reverse, count = forward_offsets[0], reverse_offsets[0], offsets[0]
    for end in range(1, len(offsets)):
        previous = -1
        while True:
            forward_key = _key_before(forward_links, next_forward, forward_offsets[end])
            reverse_key = _key_before(reverse_links, next_reverse, reverse_offsets[end])
            key = min(forward_key, reverse_key)
            if key == _PAST_EVERY_KEY:
                break
            if key <= previous:
                return False
            links[count, 0], links[count, 1] = key >> 32, key & 0xFFFFFFFF
            states[count] = _FORWARD * (key == forward_key) + _REVERSE * (key == reverse_key)
            next_forward += key == forward_key
            next_reverse += key == reverse_key
            previous = key
            count += 1
        offsets[end] = count
    return True


@inlined
def _key_before(links: np.ndarray, link: int, stop: int) -> int:
    """A number that sorts as the link does."""
    return (links[link, 0] << 32) + links[link, 1] if link < stop else _PAST_EVERY_KEY


@kernel
def _grow(growth: _Growth, offsets: np.ndarray, moses: bool, free_words_needed: int) -> None:
    states = growth.states
    for pair in range(len(offsets) - 1):
        span = range(offsets[pair], offsets[pair + 1])
        for link in span:
            agreed = states[link] == _BOTH
            if agreed:
                _accept(growth, link, pair)
            if agreed == moses:
                states[link] |= _DUE
        _sweep_until_stable(growth, span, pair, moses)
        for direction in (_FORWARD, _REVERSE):
            for link in span:
                if states[link] & direction and _free_words(growth, link, pair) >= free_words_needed:
                    _accept(growth, link, pair)


@inlined
def _sweep_until_stable(growth: _Growth, span: range, pair: int, moses: bool) -> None:
    """Sweep as the two tools do, but skip the links around which nothing has changed since their last turn."""
    states = growth.states
    first, last = span.start, span.stop - 1
    while first <= last:
        link, sweep_end = first, last
        first, last = span.stop, span.start - 1
        while link <= sweep_end:
            if states[link] & _DUE and (moses or _joins(growth, link, span, pair)):
                for step in range(len(_ROW_STEPS)):
                    other = _neighbour(growth.links, link, step, span)
                    if other < 0 or _free_words(growth, other, pair) == 0:
                        continue
                    if moses:
                        _accept(growth, other, pair)
                    states[other] |= _DUE
                    if other > link:
                        sweep_end = max(sweep_end, other)
                    else:
                        first, last = min(first, other), max(last, other)
            states[link] &= ~_DUE
            link += 1


@inlined
def _joins(growth: _Growth, link: int, span: range, pair: int) -> bool:
    """Accept a candidate if it has a free word and an accepted neighbour."""
    if _free_words(growth, link, pair) > 0:
        for step in range(len(_ROW_STEPS)):
            other = _neighbour(growth.links, link, step, span)
            if other >= 0 and growth.states[other] & _ACCEPTED:
                _accept(growth, link, pair)
                return True
    return False


@inlined
def _neighbour(links: np.ndarray, link: int, step: int, span: range) -> int:
    """The number of the link one step away, or -1."""
    own = _key_before(links, link, span.stop)
    wanted = own + (_ROW_STEPS[step] << 32) + _COLUMN_STEPS[step]
    # Neighbours stand close by in the list, so stride towards the place, twice as far each time, and then home in.
    way = 1 if wanted > own else -1
    stride, rising = 1, True
    while stride:
        probe = link + way * stride
        if span.start <= probe < span.stop and way * (wanted - _key_before(links, probe, span.stop)) >= 0:
            link = probe
        else:
            rising = False
        stride = stride * 2 if rising else stride >> 1
    return link if _key_before(links, link, span.stop) == wanted else -1


@inlined
def _free_words(growth: _Growth, link: int, pair: int) -> int:
    row, column = growth.words[link, 0], growth.words[link, 1]
    free: int = (growth.taken[row, 0] != pair) + (growth.taken[column, 1] != pair)
    return free


@inlined
def _accept(growth: _Growth, link: int, pair: int) -> None:
    growth.states[link] |= _ACCEPTED
    growth.taken[growth.words[link, 0], 0] = pair
    growth.taken[growth.words[link, 1], 1] = pair
