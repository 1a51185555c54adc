"""How far the aligned position moves from one generated word to the next.

A jump's weight is the product of two factors: one for the word being generated and one for the word before it. The
commonest words have factors of their own ("the" is followed by a jump of 1, or of 0 in a language without articles),
and so have the commonest endings of the other words, which stand in for parts of speech.
"""

import numpy as np

from syntalign.alignment.joint.settings import Settings
from syntalign.runtime.simd import LANES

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


def estimate_jumps(counts: np.ndarray, settings: Settings) -> np.ndarray:
    usual = counts[CURRENT].sum(axis=0) + 1
    usual /= usual.sum()
    smoothed = counts + settings.jump_smoothing * usual
    factors = smoothed / smoothed.sum(axis=2, keepdims=True) / usual
    usual[BACK] *= settings.stay_bonus
    usual[FAR] /= settings.far_positions
    factors[CURRENT] *= usual
    return factors.astype(np.float32)
