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
from syntalign.runtime.indexing import unsigned_range
from syntalign.runtime.jit import inlined, subroutine
from syntalign.runtime.simd import LANES, Lanes, aligned_zeros, broadcast, load, multiply_add, padded, store, total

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
    """One direction's buffers. A matrix is flat, with a row of `padded(positions)` values for each step."""

    weights: np.ndarray  # matrix of emission weights, 0 in the padding
    posteriors: np.ndarray  # matrix
    nulls: np.ndarray  # each step's NULL weight
    classes: np.ndarray  # each step's jump class
    # The weight of being at each position after each step. Rows lie between margins of zeros, for the convolution.
    held: np.ndarray
    scales: np.ndarray  # 1 over the sum of each row of `held`
    ahead: np.ndarray  # the weight of all later steps, from each position
    arriving: np.ndarray  # `ahead` times the emission weights, between margins
    taps: np.ndarray  # one step's near jump weights, less the far weight


def new_chain(longest: int) -> Chain:
    """Buffers for up to `longest` steps and positions, padding included."""
    matrices = aligned_zeros(3, (longest + LANES) ** 2)
    rows = aligned_zeros(5, longest + 2 * LANES)
    classes = np.zeros(longest, np.int64)
    return Chain(matrices[0], matrices[1], rows[0], classes, matrices[2], rows[1], rows[2], rows[3], rows[4])


@inlined
def _set_taps(chain: Chain, jumps: np.ndarray, step: int) -> float:
    """Fill `chain.taps` and return the weight of a far jump."""
    current = (CURRENT * jumps.shape[1] + chain.classes[step]) * COLUMNS
    previous = (PREVIOUS * jumps.shape[1] + chain.classes[step - 1]) * COLUMNS
    far = jumps[CURRENT, chain.classes[step], FAR] * jumps[PREVIOUS, chain.classes[step - 1], FAR]
    for lane in range(0, NEAR, LANES):
        store(chain.taps, lane, load(jumps, current + lane) * load(jumps, previous + lane) - broadcast(far))
    return far


@inlined
def _convolve(taps: np.ndarray, values: np.ndarray, start: int, sign: int, constant: Lanes) -> Lanes:
    """The constant plus the sum of `taps[c] * values[start + sign * c]`, in four independent sums."""
    first, second, third, fourth = constant, broadcast(0), broadcast(0), broadcast(0)
    for tap in range(0, NEAR, 4):
        first = multiply_add(broadcast(taps[tap]), load(values, start + sign * tap), first)
        second = multiply_add(broadcast(taps[tap + 1]), load(values, start + sign * (tap + 1)), second)
        third = multiply_add(broadcast(taps[tap + 2]), load(values, start + sign * (tap + 2)), third)
        fourth = multiply_add(broadcast(taps[tap + 3]), load(values, start + sign * (tap + 3)), fourth)
    return (first + second) + (third + fourth)


@subroutine
def forward_backward(chain: Chain, steps: int, positions: int, jumps: np.ndarray, counts: np.ndarray) -> None:
    """Fill `chain.posteriors`, and add the expected jumps to `counts` unless that is empty."""
    _forward(chain, steps, padded(positions), jumps)
    _backward(chain, steps, positions, jumps, counts)


@inlined
def log_weight(chain: Chain, steps: int) -> float:
    """The logarithm of the summed weight of all alignments, after `forward_backward`."""
    return -log_product(chain.scales, 0, steps)


@inlined
def log_product(values: np.ndarray, start: int, stop: int) -> float:
    """A logarithm is slow, so it is taken only when the product nears the ends of float64."""
    result, product = 0.0, 1.0
    for at in unsigned_range(start, stop):
        product *= values[at]
        if not 1e-200 < product < 1e200:
            result, product = result + math.log(product), 1.0
    return result + math.log(product)


@inlined
def _forward(chain: Chain, steps: int, width: int, jumps: np.ndarray) -> None:
    held, stride = chain.held, width + LANES
    for lane in range(0, stride + LANES, LANES):
        store(held, lane, broadcast(0))
    held[LANES] = chain.scales[0] = 1
    for step in range(1, steps):
        far = _set_taps(chain, jumps, step)
        before = LANES + (step - 1) * stride
        scale = broadcast(chain.scales[step - 1])
        null = broadcast(chain.nulls[step]) * scale
        row_sum = broadcast(0)
        for lane in range(0, width, LANES):
            near = _convolve(chain.taps, held, before + lane + BACK, -1, broadcast(0))
            linked = multiply_add(near, scale, broadcast(far)) * load(chain.weights, step * width + lane)
            store(chain.posteriors, step * width + lane, linked)
            now = multiply_add(load(held, before + lane), null, linked + broadcast(_TRACE))
            store(held, before + stride + lane, now)
            row_sum += now
        store(held, before + stride + width, broadcast(0))
        chain.scales[step] = np.float32(1) / total(row_sum)


@inlined
def _backward(chain: Chain, steps: int, positions: int, jumps: np.ndarray, counts: np.ndarray) -> None:
    ahead, arriving, width = chain.ahead, chain.arriving, padded(positions)
    for lane in range(0, width, LANES):
        store(ahead, lane, broadcast(chain.scales[steps - 1]))
        store(chain.posteriors, lane, broadcast(0))
    store(arriving, LANES + width, broadcast(0))
    for step in range(steps - 1, 0, -1):
        far = _set_taps(chain, jumps, step)
        arriving_sum = broadcast(0)
        for lane in range(0, width, LANES):
            cell = step * width + lane
            store(chain.posteriors, cell, load(chain.posteriors, cell) * load(ahead, lane))
            weight = load(chain.weights, cell) * load(ahead, lane)
            store(arriving, LANES + lane, weight)
            arriving_sum += weight
        from_afar = far * total(arriving_sum)
        if len(counts):
            _count_jumps(chain, step, positions, far, from_afar, counts)
        scale, null = broadcast(chain.scales[step - 1]), broadcast(chain.nulls[step])
        for lane in range(0, width, LANES):
            near = _convolve(chain.taps, arriving, LANES + lane - BACK, 1, load(ahead, lane) * null)
            store(ahead, lane, (near + broadcast(from_afar)) * scale)


@inlined
def _count_jumps(chain: Chain, step: int, positions: int, far: float, from_afar: float, counts: np.ndarray) -> None:
    before = LANES + (step - 1) * (padded(positions) + LANES)
    back, forth = broadcast(0), broadcast(0)
    for position in range(positions):
        here = broadcast(chain.held[np.uintp(before + position)])
        back = multiply_add(here, load(chain.arriving, LANES + position - BACK), back)
        forth = multiply_add(here, load(chain.arriving, 2 * LANES + position - BACK), forth)
    scale = broadcast(chain.scales[step - 1])
    back, forth = back * scale, forth * scale
    far_count = max(from_afar - far * total(back + forth), np.float32(0))
    for factor in range(2):
        word_class = chain.classes[step if factor == CURRENT else step - 1]
        row = (factor * counts.shape[1] + word_class) * COLUMNS
        store(counts, row, multiply_add(back, load(chain.taps, 0) + broadcast(far), load(counts, row)))
        row += LANES
        store(counts, row, multiply_add(forth, load(chain.taps, LANES) + broadcast(far), load(counts, row)))
        counts[factor, word_class, FAR] += far_count
