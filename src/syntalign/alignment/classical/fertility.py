"""How many words each given word and NULL generate, in Models 3 to 5.

A given word generates phi words with probability n(phi | e). Each of those m words then adds one word from NULL with
probability p1, so NULL generates phi0 with probability choose(m, phi0) p1^phi0 (1 - p1)^(m - phi0). p1 is fixed: EM
would keep raising it, because NULL's words alone are placed without waste in Models 3 and 4.
"""

from dataclasses import dataclass, replace
from math import factorial
from typing import NamedTuple

import numpy as np

from syntalign.alignment.shared.corpus import Corpus
from syntalign.alignment.shared.em import Inference
from syntalign.alignment.shared.grid import Grid, first_argmax, shape_of
from syntalign.alignment.shared.lexicon import Arrays, StoredDirection
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.sums import Counts


class Neighbourhood(NamedTuple):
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
    def alone(cls, grid: Grid, peaks: np.ndarray) -> "Neighbourhood":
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
def expand_alignment(neighbours: Neighbourhood, at: int, first_token: int, words: int, links: np.ndarray) -> None:
    """Write one entry's whole alignment to the start of `links`."""
    for j in range(words):
        links[j] = neighbours.peaks[np.uint64(first_token + j)]
    links[neighbours.partners[at]] = links[neighbours.words[at]]
    links[neighbours.words[at]] = neighbours.links[at]


@kernel
def _add_posteriors(grid: Grid, neighbours: Neighbourhood, shares: np.ndarray, posteriors: np.ndarray) -> None:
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
def _choose_best(token_starts: np.ndarray, neighbours: Neighbourhood, links: np.ndarray) -> None:
    for pair in range(len(token_starts) - 1):
        first, token = neighbours.starts[pair], token_starts[pair]
        at = first + first_argmax(neighbours.ratios, first, neighbours.starts[pair + 1] - first)
        links[token + neighbours.partners[at]] = links[token + neighbours.words[at]]
        links[token + neighbours.words[at]] = neighbours.links[at]


# The table's last column. Each word past it multiplies n by OVERFLOW / phi, so even 1 word can explain 1,000.
MOST = 9
OVERFLOW = 1e-6
_LONGEST_SPELLING = 12
_POISSON = np.array([np.exp(-1) / factorial(phi) for phi in range(MOST + 1)])


@dataclass(frozen=True, eq=False)
class Fertility:
    table: np.ndarray  # float32 n(phi | e), with a last row for the unknown word.
    spurious: float = 0.05  # p1
    prior_count: float = 64.0

    @classmethod
    def start(cls, corpus: Corpus) -> "Fertility":
        return cls(np.tile(_POISSON, (len(corpus.given.vocabulary) + 1, 1)).astype(np.float32))

    @classmethod
    def restore(cls, saved: StoredDirection) -> "Fertility":
        table = saved.numbers("fertility.table", saved.given_words + 1, MOST + 1, least=1e-30)
        return cls(table, saved.number("fertility.spurious", 1e-9, 0.99))

    def arrays(self) -> Arrays:
        return {"fertility.table": self.table, "fertility.spurious": np.array([self.spurious])}

    def count(self, grid: Grid, neighbours: Neighbourhood) -> Counts:
        sizes = np.zeros(len(grid.given.words), np.int64)
        fewer, more = np.zeros((2, len(sizes)))
        _count_changes(grid, neighbours, neighbours.shares(), sizes, fewer, more)
        columns = np.clip(sizes + np.array([[-1], [0], [1]]), 0, MOST)
        amounts = np.concatenate([fewer, np.maximum(1 - fewer - more, 0), more])
        return Counts((grid.given.words.astype(np.int64) * (MOST + 1) + columns).ravel(), amounts)

    def updated(self, counts: np.ndarray, corpus: Corpus) -> "Fertility":
        """A word's counts are added to the distribution of the words with as many letters (Och and Ney 2003)."""
        counts = counts.reshape(self.table.shape)
        letters = np.minimum([*map(len, corpus.given.vocabulary.words), 0], _LONGEST_SPELLING)
        by_letters = np.zeros((_LONGEST_SPELLING + 1, MOST + 1))
        np.add.at(by_letters, letters, counts)
        overall = self._blend(counts.sum(axis=0), _POISSON)
        table = self._blend(counts, self._blend(by_letters, overall)[letters])
        return replace(self, table=np.maximum(table, 1e-20).astype(np.float32))

    def _blend(self, counts: np.ndarray, prior: np.ndarray) -> np.ndarray:
        blended = counts + self.prior_count * prior
        probabilities: np.ndarray = blended / blended.sum(axis=-1, keepdims=True)
        return probabilities


@inlined
def word_gain(table: np.ndarray, word: int, phi: int) -> float:
    """n(phi + 1 | word) / n(phi | word)."""
    return np.float64(table[word, phi + 1]) / table[word, phi] if phi < MOST else OVERFLOW / (phi + 1)


@inlined
def null_gain(spurious: float, words: int, phi: int) -> float:
    """The same for NULL, in a sentence of so many generated words in all. It is 0 where NULL has half of them."""
    return (words - 2 * phi) * (words - 2 * phi - 1) * spurious / ((words - phi) * (phi + 1) * (1 - spurious) ** 2)


@kernel
def _count_changes(
    grid: Grid, neighbours: Neighbourhood, shares: np.ndarray, sizes: np.ndarray, fewer: np.ndarray, more: np.ndarray
) -> None:
    """For each given token: its fertility at the peak, and the posteriors of one less and one more."""
    for pair in range(len(grid.starts) - 1):
        shape = shape_of(grid, pair)
        for token in range(shape.first_generated, shape.first_generated + shape.generated):
            if neighbours.peaks[token] != shape.given:
                sizes[shape.first_given + neighbours.peaks[token]] += 1
        for at in range(neighbours.starts[pair] + 1, neighbours.starts[pair + 1]):
            if neighbours.words[at] == neighbours.partners[at]:
                old, new = neighbours.peaks[shape.first_generated + neighbours.words[at]], neighbours.links[at]
                if old != shape.given:
                    fewer[shape.first_given + old] += shares[at]
                if new != shape.given:
                    more[shape.first_given + new] += shares[at]
