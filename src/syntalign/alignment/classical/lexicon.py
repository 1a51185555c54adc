"""The lexical table t(f | e) that every model shares, and its two estimators."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from syntalign.alignment.classical.grid import Grid
from syntalign.alignment.classical.index import Index, build_index, fill_emissions
from syntalign.alignment.classical.sentences import Sentences
from syntalign.alignment.classical.shelf import Arrays, Shelf
from syntalign.data.ragged import check_offsets
from syntalign.runtime.chunks import map_in_order

# A word pair expected less often than this in the whole corpus leaves the table. The first pass of Model 1 gives each
# pair more, even in the longest sentence.
LEAST_COUNT = 9e-4
# No probability is smaller, so that float32 holds them all.
LEAST_PROBABILITY = 1e-30

_BLOCK = 1 << 18


class WordCounts(NamedTuple):
    """Expected counts of word pairs, laid out as in `Lexicon`."""

    starts: np.ndarray
    given: np.ndarray
    counts: np.ndarray  # float64
    partners: np.ndarray  # For each given id, the words that it occurs with, those too rare to list included.

    def totals(self) -> np.ndarray:
        totals = np.zeros(len(self.partners))
        np.add.at(totals, self.given, self.counts)
        return totals


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Entries `starts[f]` to `starts[f + 1]` list the given words e of the generated word f, each with t(f | e).

    A pair that is not listed has the probability `unlisted[e]`.
    """

    starts: np.ndarray  # int64, with an empty list for the unknown word.
    given: np.ndarray  # uint32
    probabilities: np.ndarray  # float32
    unlisted: np.ndarray  # float32, ending with the unknown word and NULL.

    @classmethod
    def constant(cls, given_words: int, generated_words: int, probability: float) -> "Lexicon":
        starts = np.zeros(generated_words + 2, np.int64)
        unlisted = np.full(given_words + 2, probability, np.float32)
        return cls(starts, np.zeros(0, np.uint32), np.zeros(0, np.float32), unlisted)

    @classmethod
    def restore(cls, shelf: Shelf) -> "Lexicon":
        starts = shelf.array("lexicon.starts", np.int64, shelf.generated_words + 2)
        given = shelf.ids("lexicon.given", None, shelf.given_words + 2)
        check_offsets(starts, len(given))
        least = LEAST_PROBABILITY / 2
        probabilities = shelf.numbers("lexicon.probabilities", len(given), least=least)
        return cls(starts, given, probabilities, shelf.numbers("lexicon.unlisted", shelf.given_words + 2, least=least))

    def arrays(self) -> Arrays:
        return {f"lexicon.{name}": getattr(self, name) for name in ("starts", "given", "probabilities", "unlisted")}

    @property
    def null(self) -> int:
        return len(self.unlisted) - 1

    @property
    def slot_count(self) -> int:
        return self._hashed[0].slot_count

    def floored(self, least: float) -> "Lexicon":
        floor = np.float32(least)
        probabilities, unlisted = np.maximum(self.probabilities, floor), np.maximum(self.unlisted, floor)
        return replace(self, probabilities=probabilities, unlisted=unlisted)

    def indexed(self) -> "Lexicon":
        """Build the index now, before threads ask for it."""
        _ = self._hashed
        return self

    def look_up(self, given: Sentences, generated: Sentences) -> tuple[Grid, np.ndarray]:
        """The pairs' emissions, and the slot under which each cell is counted."""
        grid = Grid.blank(given, generated)
        slots = np.empty(len(grid.emissions), np.int64)
        fill_emissions(self._hashed[0], self.unlisted, grid, slots)
        return grid, slots

    def word_counts(self, slot_counts: np.ndarray) -> WordCounts:
        """The listed pairs' counts, without the negligible ones."""
        counts = slot_counts[self._hashed[1]]
        kept = np.flatnonzero(counts >= LEAST_COUNT)
        partners = np.bincount(self.given, minlength=len(self.unlisted))
        return WordCounts(np.searchsorted(kept, self.starts), self.given[kept], counts[kept], partners)

    @cached_property
    def _hashed(self) -> tuple[Index, np.ndarray]:
        return build_index(self.starts, self.given, self.probabilities)


def smoothed(counts: WordCounts, added: float) -> Lexicon:
    """Relative frequencies after adding a little to every pair's count (Moore 2004). Each row sums to 1.

    A rare word's row stays flat, which stops it from collecting the links of words that it happens to meet.
    """
    generated_words = len(counts.starts) - 2
    totals = counts.totals() + added * generated_words
    unseen = totals == 0
    totals[unseen] = 1.0
    unlisted = np.where(unseen, 1 / generated_words, np.maximum(added / totals, LEAST_PROBABILITY))
    probabilities = ((counts.counts + added) / totals[counts.given]).astype(np.float32)
    return Lexicon(counts.starts, counts.given, probabilities, unlisted.astype(np.float32))


def variational(counts: WordCounts, prior: float, threads: int) -> Lexicon:
    """Mean-field weights under a sparse Dirichlet prior (Riley and Gildea 2012). A row sums to less than 1."""
    from scipy.special import digamma

    normalisers = digamma(np.maximum(counts.totals() + prior * counts.partners, prior))

    def weigh(start: int) -> np.ndarray:
        block = slice(start, start + _BLOCK)
        weights: np.ndarray = np.exp(digamma(counts.counts[block] + prior) - normalisers[counts.given[block]])
        return weights.astype(np.float32)

    weights = np.concatenate(list(map_in_order(weigh, range(0, len(counts.given) + 1, _BLOCK), threads)))
    kept = np.flatnonzero(weights > LEAST_PROBABILITY)
    unlisted = np.full(len(counts.partners), LEAST_PROBABILITY, np.float32)
    return Lexicon(np.searchsorted(kept, counts.starts), counts.given[kept], weights[kept], unlisted)
