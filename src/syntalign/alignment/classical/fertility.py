"""How many words each given word and NULL generate, in Models 3 to 5.

A given word generates phi words with probability n(phi | e). Each of those m words then adds one word from NULL with
probability p1, so NULL generates phi0 with probability choose(m, phi0) p1^phi0 (1 - p1)^(m - phi0). p1 is fixed: EM
would keep raising it, because NULL's words alone are placed without waste in Models 3 and 4.
"""

from dataclasses import dataclass, replace
from math import factorial

import numpy as np

from syntalign.alignment.classical.corpus import Corpus
from syntalign.alignment.classical.grid import Grid, shape_of
from syntalign.alignment.classical.neighbours import Neighbours
from syntalign.alignment.classical.shelf import Arrays, Shelf
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.sums import Counts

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
    def restore(cls, shelf: Shelf) -> "Fertility":
        table = shelf.numbers("fertility.table", shelf.given_words + 1, MOST + 1, least=1e-30)
        return cls(table, shelf.number("fertility.spurious", 1e-9, 0.99))

    def arrays(self) -> Arrays:
        return {"fertility.table": self.table, "fertility.spurious": np.array([self.spurious])}

    def count(self, grid: Grid, neighbours: Neighbours) -> Counts:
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
    grid: Grid, neighbours: Neighbours, shares: np.ndarray, sizes: np.ndarray, fewer: np.ndarray, more: np.ndarray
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
