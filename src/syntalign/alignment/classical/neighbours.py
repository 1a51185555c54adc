"""The alignments that stand in for all others in Models 3 to 5: a peak, and those one move or swap away from it."""

from typing import NamedTuple

import numpy as np

from syntalign.alignment.classical.grid import Grid, largest, shape_of
from syntalign.alignment.classical.stage import Inference
from syntalign.runtime.jit import inlined, kernel


class Neighbours(NamedTuple):
    """Pair k's alignments are entries `starts[k]` to `starts[k + 1]`; the first is the peak itself.

    An entry changes the peak: `partner` takes the link of `word`, which then takes `link`. In a move, the word is its
    own partner.
    """

    peaks: np.ndarray  # int64 link of each generated token.
    log_peaks: np.ndarray  # log P(f, peak | e), by pair.
    starts: np.ndarray
    words: np.ndarray
    partners: np.ndarray
    links: np.ndarray
    ratios: np.ndarray  # The alignment's probability over the peak's.
    # The part of `log_peaks` and of `ratios` that comes from Model 4's offsets.
    log_placements: np.ndarray
    placements: np.ndarray

    @classmethod
    def alone(cls, grid: Grid, peaks: np.ndarray) -> "Neighbours":
        """One alignment for each pair."""
        first_words, first_links = np.zeros(grid.pairs, np.int64), peaks[grid.generated.starts[:-1]]
        starts, zeros, ones = np.arange(grid.pairs + 1), np.zeros(grid.pairs), np.ones(grid.pairs)
        return cls(peaks, zeros, starts, first_words, first_words, first_links, ones, zeros, ones)

    def shares(self, least: float = 0.0) -> np.ndarray:
        """Each alignment's posterior among its pair's, or 0 where that is below `least`."""
        shares: np.ndarray = self.ratios / np.repeat(self._totals(), self.starts[1:] - self.starts[:-1])
        shares[shares < least] = 0
        return shares

    def inference(self, grid: Grid) -> Inference:
        posteriors = grid.cells()
        _add_posteriors(grid, self, self.shares(), posteriors)
        return Inference(posteriors, self.log_peaks + np.log(self._totals()))

    def best_links(self, grid: Grid) -> np.ndarray:
        """The likeliest alignment, which need not be the peak once another model has set the ratios."""
        links = self.peaks.copy()
        _choose_best(grid.generated.starts, self, links)
        return links

    def _totals(self) -> np.ndarray:
        return np.add.reduceat(self.ratios, self.starts[:-1])


@inlined
def spell_out(neighbours: Neighbours, at: int, first_token: int, words: int, links: np.ndarray) -> None:
    """Write one entry's whole alignment to the start of `links`."""
    for j in range(words):
        links[j] = neighbours.peaks[np.uint64(first_token + j)]
    links[neighbours.partners[at]] = links[neighbours.words[at]]
    links[neighbours.words[at]] = neighbours.links[at]


@kernel
def _add_posteriors(grid: Grid, neighbours: Neighbours, shares: np.ndarray, posteriors: np.ndarray) -> None:
    for pair in range(len(grid.starts) - 1):
        shape = shape_of(grid, pair)
        for at in range(neighbours.starts[pair] + 1, neighbours.starts[pair + 1]):
            word, partner = neighbours.words[at], neighbours.partners[at]
            posteriors[shape.first_cell + word * shape.width + neighbours.links[at]] += shares[at]
            if partner != word:
                link = neighbours.peaks[shape.first_generated + word]
                posteriors[shape.first_cell + partner * shape.width + link] += shares[at]
        for j in range(shape.generated):
            row, rest = shape.first_cell + j * shape.width, 1.0
            for i in range(shape.given + 1):
                rest -= posteriors[np.uint64(row + i)]
            posteriors[row + neighbours.peaks[shape.first_generated + j]] = max(rest, 0.0)


@kernel
def _choose_best(token_starts: np.ndarray, neighbours: Neighbours, links: np.ndarray) -> None:
    for pair in range(len(token_starts) - 1):
        first, token = neighbours.starts[pair], token_starts[pair]
        at = first + largest(neighbours.ratios, first, neighbours.starts[pair + 1] - first)
        links[token + neighbours.partners[at]] = links[token + neighbours.words[at]]
        links[token + neighbours.words[at]] = neighbours.links[at]
