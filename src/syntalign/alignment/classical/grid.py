"""A number for every generated word and each of its possible links, for a few sentence pairs."""

from typing import NamedTuple

import numpy as np

from syntalign.alignment.classical.sentences import Sentences
from syntalign.data.ragged import offsets_from
from syntalign.runtime.indexing import unsigned_range
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.simd import padded


class Grid(NamedTuple):
    """Pair k's cell for word j and link i is `starts[k] + j * width + i`. Rows end in zeros, up to whole vectors.

    `emissions` holds t(f[j] | e[i]). Other float32 arrays of "cells", such as posteriors, are laid out the same way.
    """

    given: Sentences
    generated: Sentences
    starts: np.ndarray  # int64
    emissions: np.ndarray  # float32

    @classmethod
    def blank(cls, given: Sentences, generated: Sentences) -> "Grid":
        starts = offsets_from(cell_counts(given.lengths, generated.lengths))
        return cls(given, generated, starts, np.zeros(starts[-1], np.float32))

    @property
    def pairs(self) -> int:
        return len(self.starts) - 1

    def cells(self) -> np.ndarray:
        return np.zeros(len(self.emissions), np.float32)


class Shape(NamedTuple):
    given: int  # I, which is also the link to NULL.
    generated: int  # J
    width: int
    first_cell: int
    first_given: int
    first_generated: int


def cell_counts(given_lengths: np.ndarray, generated_lengths: np.ndarray) -> np.ndarray:
    counts: np.ndarray = padded(given_lengths + 1) * generated_lengths
    return counts


@inlined
def shape_of(grid: Grid, pair: int) -> Shape:
    first_given, first_generated = grid.given.starts[pair], grid.generated.starts[pair]
    given = grid.given.starts[pair + 1] - first_given
    generated = grid.generated.starts[pair + 1] - first_generated
    return Shape(given, generated, padded(given + 1), grid.starts[pair], first_given, first_generated)


@inlined
def largest(values: np.ndarray, start: int, count: int) -> int:
    """Which of the `count` values from `start` is the first maximum."""
    best, most = 0, values[start]
    for at in range(1, count):
        if values[start + at] > most:
            best, most = at, values[start + at]
    return best


def independent_posteriors(grid: Grid, priors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The posteriors and each pair's log-likelihood, where each word picks its link alone with these priors."""
    posteriors, log_likelihoods = grid.cells(), np.zeros(grid.pairs)
    _normalise_rows(grid, priors, posteriors, log_likelihoods)
    return posteriors, log_likelihoods


def likeliest_links(grid: Grid, posteriors: np.ndarray) -> np.ndarray:
    """Each generated word's best link. NULL wins a tie, and after it the leftmost word."""
    links = np.zeros(len(grid.generated.words), np.int64)
    _pick_links(grid, posteriors, links)
    return links


@kernel
def _normalise_rows(grid: Grid, priors: np.ndarray, posteriors: np.ndarray, log_likelihoods: np.ndarray) -> None:
    for pair in range(len(log_likelihoods)):
        shape = shape_of(grid, pair)
        for j in range(shape.generated):
            row = shape.first_cell + j * shape.width
            cells = unsigned_range(row, row + shape.given + 1)
            total = 0.0
            for cell in cells:
                total += np.float64(priors[cell]) * grid.emissions[cell]
            scale = 1.0 / total
            for cell in cells:
                posteriors[cell] = scale * priors[cell] * grid.emissions[cell]
            log_likelihoods[pair] += np.log(total)


@kernel
def _pick_links(grid: Grid, posteriors: np.ndarray, links: np.ndarray) -> None:
    for pair in range(len(grid.starts) - 1):
        shape = shape_of(grid, pair)
        for j in range(shape.generated):
            row = shape.first_cell + j * shape.width
            best = largest(posteriors, row, shape.given)
            beats_null = posteriors[row + best] > posteriors[row + shape.given]
            links[shape.first_generated + j] = best if beats_null else shape.given
