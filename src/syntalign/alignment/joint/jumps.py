"""How far the aligned position moves from one generated word to the next.

A jump's weight is the product of two factors: one for the word being generated and one for the word before it. The
commonest words have factors of their own ("the" is followed by a jump of 1, or of 0 in a language without articles).
"""

import numpy as np

from syntalign.alignment.joint.settings import Settings
from syntalign.runtime.simd import LANES

# A table has shape (2, CLASSES, COLUMNS): the factors for the CURRENT word's class, then for the PREVIOUS word's.
CURRENT, PREVIOUS = 0, 1

COMMON_WORDS = 100
RARE = COMMON_WORDS
BOUNDARY = RARE + 1
CLASSES = BOUNDARY + 1

# Column c is the jump c - BACK. Any other jump is FAR.
BACK = LANES - 1
NEAR = 2 * LANES
FAR = NEAR
COLUMNS = NEAR + 1


def no_counts() -> np.ndarray:
    return np.zeros((2, CLASSES, COLUMNS), np.float32)


def initial_jumps(decay: float, flat: float) -> np.ndarray:
    """A preference for short steps forward, the same for all words."""
    weights = np.append(np.exp(-decay * np.abs(np.arange(NEAR) - BACK - 1)), 0) + flat
    table = np.ones((2, CLASSES, COLUMNS), np.float32)
    table[CURRENT] = weights / (weights[:NEAR].sum() + 10 * flat)
    return table


def estimate_jumps(counts: np.ndarray, settings: Settings) -> np.ndarray:
    usual = counts[CURRENT].sum(axis=0) + 1
    usual /= usual.sum()
    smoothed = counts + settings.jump_smoothing * usual
    factors = (smoothed / smoothed.sum(axis=2, keepdims=True) / usual) ** settings.jump_power
    usual[BACK] *= settings.stay_bonus
    usual[FAR] /= settings.far_positions
    factors[CURRENT] *= usual
    return factors.astype(np.float32)
