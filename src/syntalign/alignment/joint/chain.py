"""Forward-backward for one direction of one pair.

Each generated word is a *step*, and each word of the other sentence a *position*. Both sentences get a boundary word
at either end, and these link to each other only, so the first and the last jump need no rule of their own. A step
either jumps to a position and emits there, or takes its NULL weight and keeps the position.

Jumps of more than a few positions weigh the same. A step is then a short convolution plus a constant, and costs time
in proportion to the sentence's length, not to its square.
"""

import math
from typing import NamedTuple

import numpy as np

from syntalign.alignment.joint.options import JointSettings
from syntalign.runtime.jit import inlined, subroutine
from syntalign.runtime.simd import (
    LANES,
    broadcast,
    convolve,
    correlate,
    element,
    load,
    multiply_add,
    padded,
    put,
    store,
    total,
)

# How far the aligned position moves from one generated word to the next.
#
# A jump's weight is the product of two factors: one for the word being generated and one for the word before it. The
# commonest words have factors of their own ("the" is followed by a jump of 1, or of 0 in a language without articles),
# and so have the commonest endings of the other words, which stand in for parts of speech.

# A table has shape (2, CLASSES, COLUMNS): the factors for the CURRENT word's class, then for the PREVIOUS word's.
CURRENT, PREVIOUS = 0, 1

COMMON_WORDS = 100
COMMON_ENDINGS = 50
RARE = COMMON_WORDS + COMMON_ENDINGS
BOUNDARY = RARE + 1
CLASSES = BOUNDARY + 1

# Column c is the jump c - BACK. Any other jump is FAR.
BACK = LANES - 1
NEAR = 2 * LANES
FAR = NEAR
COLUMNS = NEAR + 1


def no_counts() -> np.ndarray:
    return np.zeros((2, CLASSES, COLUMNS), np.float32)


def initial_jumps() -> np.ndarray:
    """A mild preference for short steps forward, the same for all words."""
    table = np.ones((2, CLASSES, COLUMNS), np.float32)
    table[CURRENT] = 0.011
    table[CURRENT, :, :NEAR] += 0.115 * np.exp(-0.3 * np.abs(np.arange(NEAR) - BACK - 1))
    return table


def estimate_jumps(counts: np.ndarray, settings: JointSettings) -> np.ndarray:
    usual = counts[CURRENT].sum(axis=0) + 1
    usual /= usual.sum()
    smoothed = counts + settings.jump_smoothing * usual
    factors = smoothed / smoothed.sum(axis=2, keepdims=True) / usual
    usual[BACK] *= settings.stay_bonus
    usual[FAR] /= settings.far_positions
    factors[CURRENT] *= usual
    return factors.astype(np.float32)


# Keeps a position that was left long ago from decaying into denormal numbers, which are slow on many processors.
_TRACE = 1e-18


class Chain(NamedTuple):
    """Where one direction's buffers start in a block of floats. Kernels pass places much faster than arrays.

    A matrix has a row of `padded(positions)` values for each step.
    """

    weights: int  # matrix of emission weights, 0 in the padding
    posteriors: int  # matrix
    # The weight of being at each position after each step. Rows lie between margins of zeros, for the convolution.
    held: int
    taps: int  # each step's NEAR weights of near jumps, less its far weight
    # One value a step.
    nulls: int
    classes: int  # where the row of the word's class starts in a table of factors
    fars: int  # the weight of a far jump
    scales: int  # 1 over the sum of the row of `held`
    from_afar: int  # the weight of this step and all later ones, if it is a far jump
    # One value a position.
    near: int  # the weight of the near jumps to it or, going backward, from it
    arriving: int  # the weight of emitting there and of all later steps, between margins


_PREVIOUS_FACTORS = PREVIOUS * CLASSES * COLUMNS


@inlined
def with_weights(chain: Chain, weights: int) -> Chain:
    return Chain(weights, *chain[1:])


@inlined
def clear(floats: np.ndarray, start: int, size: int) -> None:
    for lane in range(start, start + size, LANES):
        store(floats, lane, broadcast(0))


@subroutine
def weigh_jumps(floats: np.ndarray, chain: Chain, steps: int, jumps: np.ndarray) -> None:
    """Fill `taps` and `fars` from the steps' classes and this direction's table."""
    for step in range(1, steps):
        current, previous = _factor_rows(floats, chain, step)
        far, taps = element(jumps, current + FAR) * element(jumps, previous + FAR), chain.taps + step * NEAR
        put(floats, chain.fars + step, far)
        store(floats, taps, load(jumps, current) * load(jumps, previous) - broadcast(far))
        store(floats, taps + LANES, load(jumps, current + LANES) * load(jumps, previous + LANES) - broadcast(far))


@subroutine
def forward_backward(
    floats: np.ndarray, chains: tuple[Chain, Chain], steps: tuple[int, int], counts: np.ndarray
) -> None:
    """Fill both directions' posteriors, and add their expected jumps to `counts` unless that is empty.

    One's steps are the other's positions. They take turns, so that a step need not wait for the last one's results.
    """
    (forward, reverse), (columns, rows) = chains, steps
    forward_width, reverse_width, longest = padded(rows), padded(columns), rows if rows > columns else columns
    _start_forward(floats, forward, forward_width)
    _start_forward(floats, reverse, reverse_width)
    for step in range(1, longest):
        if step < columns:
            convolve(
                floats, forward.taps + step * NEAR, _held(forward, step - 1, forward_width), forward.near, forward_width
            )
        if step < rows:
            convolve(
                floats, reverse.taps + step * NEAR, _held(reverse, step - 1, reverse_width), reverse.near, reverse_width
            )
        if step < columns:
            _step_forward(floats, forward, step, forward_width)
        if step < rows:
            _step_forward(floats, reverse, step, reverse_width)
    _start_backward(floats, forward, columns, forward_width)
    _start_backward(floats, reverse, rows, reverse_width)
    for step in range(longest - 1, 0, -1):
        if step < columns:
            _step_backward(floats, forward, step, forward_width)
        if step < rows:
            _step_backward(floats, reverse, step, reverse_width)
        if step < columns:
            correlate(floats, forward.taps + step * NEAR, forward.arriving + LANES, forward.near, forward_width)
            if counts.size:
                _count_jumps(floats, forward, step, rows, counts[0])
        if step < rows:
            correlate(floats, reverse.taps + step * NEAR, reverse.arriving + LANES, reverse.near, reverse_width)
            if counts.size:
                _count_jumps(floats, reverse, step, columns, counts[1])


@subroutine
def log_product(floats: np.ndarray, start: int, stop: int) -> float:
    """A logarithm is slow, so it is taken only when the product nears the ends of float64."""
    result, product = 0.0, 1.0
    while start < stop:
        while start < stop and 1e-200 < product < 1e200:
            product *= element(floats, start)
            start += 1
        result, product = result + math.log(product), 1.0
    return result


@inlined
def _factor_rows(floats: np.ndarray, chain: Chain, step: int) -> tuple[int, int]:
    current, previous = element(floats, chain.classes + step), element(floats, chain.classes + step - 1)
    return int(current), _PREVIOUS_FACTORS + int(previous)


@inlined
def _held(chain: Chain, step: int, width: int) -> int:
    return chain.held + LANES + step * (width + LANES)


@inlined
def _start_forward(floats: np.ndarray, chain: Chain, width: int) -> None:
    clear(floats, chain.held, width + 2 * LANES)
    clear(floats, chain.near, width)
    put(floats, chain.held + LANES, 1)
    put(floats, chain.scales, 1)


@inlined
def _step_forward(floats: np.ndarray, chain: Chain, step: int, width: int) -> None:
    before, after = _held(chain, step - 1, width), _held(chain, step, width)
    far, scale = broadcast(element(floats, chain.fars + step)), broadcast(element(floats, chain.scales + step - 1))
    null, row_sum = broadcast(element(floats, chain.nulls + step)) * scale, broadcast(0)
    for lane in range(0, width, LANES):
        cell = step * width + lane
        linked = multiply_add(load(floats, chain.near + lane), scale, far) * load(floats, chain.weights + cell)
        store(floats, chain.near + lane, broadcast(0))
        store(floats, chain.posteriors + cell, linked)
        now = multiply_add(load(floats, before + lane), null, linked + broadcast(_TRACE))
        store(floats, after + lane, now)
        row_sum += now
    store(floats, after + width, broadcast(0))
    put(floats, chain.scales + step, np.float32(1) / total(row_sum))


@inlined
def _start_backward(floats: np.ndarray, chain: Chain, steps: int, width: int) -> None:
    clear(floats, chain.posteriors, width)
    store(floats, chain.arriving + LANES + width, broadcast(0))
    put(floats, chain.from_afar + steps, 1)


@inlined
def _step_backward(floats: np.ndarray, chain: Chain, step: int, width: int) -> None:
    from_afar, scale = (
        broadcast(element(floats, chain.from_afar + step + 1)),
        broadcast(element(floats, chain.scales + step)),
    )
    null, row_sum = broadcast(element(floats, chain.nulls + step)), broadcast(0)
    for lane in range(0, width, LANES):
        cell, later = step * width + lane, (load(floats, chain.near + lane) + from_afar) * scale
        store(floats, chain.posteriors + cell, load(floats, chain.posteriors + cell) * later)
        weight = load(floats, chain.weights + cell) * later
        store(floats, chain.arriving + LANES + lane, weight)
        store(floats, chain.near + lane, later * null)
        row_sum += weight
    put(floats, chain.from_afar + step, element(floats, chain.fars + step) * total(row_sum))


@subroutine
def _count_jumps(floats: np.ndarray, chain: Chain, step: int, positions: int, counts: np.ndarray) -> None:
    before, back, forth = _held(chain, step - 1, padded(positions)), broadcast(0), broadcast(0)
    for position in range(positions):
        here, arriving = broadcast(element(floats, before + position)), chain.arriving + LANES + position - BACK
        back = multiply_add(here, load(floats, arriving), back)
        forth = multiply_add(here, load(floats, arriving + LANES), forth)
    far, scale = element(floats, chain.fars + step), broadcast(element(floats, chain.scales + step - 1))
    back, forth, taps = back * scale, forth * scale, chain.taps + step * NEAR
    far_count = element(floats, chain.from_afar + step) - far * total(back + forth)
    for row in _factor_rows(floats, chain, step):
        store(counts, row, multiply_add(back, load(floats, taps) + broadcast(far), load(counts, row)))
        weights = load(floats, taps + LANES) + broadcast(far)
        store(counts, row + LANES, multiply_add(forth, weights, load(counts, row + LANES)))
        put(counts, row + FAR, element(counts, row + FAR) + (far_count if far_count > 0 else np.float32(0)))
