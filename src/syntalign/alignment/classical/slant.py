"""A prior over one word's link that falls away from the diagonal: exp(-tension * |(i + 1) / I - (j + 1) / J|)."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from syntalign.alignment.classical.grid import Grid, shape_of
from syntalign.alignment.classical.sentences import Sentences
from syntalign.runtime.jit import inlined, kernel

# Past this, the prior of a distant link would vanish in float32.
MAX_TENSION = 70.0
# In place of NULL's probability: it is as likely as any one word.
NULL_AS_A_WORD = -1.0


class Slant(NamedTuple):
    """Position p of a sentence of n words has exp(±tension * (p + 1) / n) at `n * (n - 1) / 2 + p`.

    A cell's weight is then the lesser of two products, and no cell needs an exponential.
    """

    rising: np.ndarray
    falling: np.ndarray
    null: float

    @classmethod
    def covering(cls, given: Sentences, generated: Sentences, tension: float, null: float) -> "Slant":
        longest = int(max(given.lengths.max(), generated.lengths.max()))
        return cls(*_curves(tension, max(128, 1 << (longest - 1).bit_length())), float(null))


@lru_cache(maxsize=8)
def _curves(tension: float, longest: int) -> tuple[np.ndarray, np.ndarray]:
    lengths, positions = np.tril_indices(longest)
    rising = np.exp(tension * (positions + 1) / (lengths + 1))
    return rising, 1 / rising


@inlined
def curve_start(length: int) -> int:
    return length * (length - 1) >> 1


@inlined
def closeness(slant: Slant, given_at: int, rising: float, falling: float) -> float:
    """The weight of a given word's place on its curve, for a generated word with these two values on its own."""
    return min(slant.rising[np.uint64(given_at)] * falling, slant.falling[np.uint64(given_at)] * rising)


@inlined
def null_probability(slant: Slant, given_length: int) -> float:
    return 1 / (given_length + 1) if slant.null == NULL_AS_A_WORD else slant.null


def slanted_priors(grid: Grid, tension: float, null: float) -> np.ndarray:
    """The prior of every cell; each row sums to 1."""
    priors = grid.cells()
    _fill(grid, Slant.covering(grid.given, grid.generated, tension, null), priors)
    return priors


@kernel
def _fill(grid: Grid, slant: Slant, priors: np.ndarray) -> None:
    for pair in range(len(grid.starts) - 1):
        shape = shape_of(grid, pair)
        null, curve = null_probability(slant, shape.given), curve_start(shape.given)
        for j in range(shape.generated):
            row, at = shape.first_cell + j * shape.width, curve_start(shape.generated) + j
            rising, falling = slant.rising[at], slant.falling[at]
            total = 0.0
            for i in range(shape.given):
                total += closeness(slant, curve + i, rising, falling)
            scale = (1 - null) / total
            for i in range(shape.given):
                priors[np.uint64(row + i)] = scale * closeness(slant, curve + i, rising, falling)
            priors[row + shape.given] = null
