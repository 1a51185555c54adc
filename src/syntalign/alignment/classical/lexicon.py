"""The lexical table t(f | e) that every model shares, and its two estimators."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from syntalign.alignment.classical.grid import Grid, shape_of
from syntalign.alignment.classical.sentences import Sentences
from syntalign.alignment.classical.shelf import Arrays, Shelf
from syntalign.data.ragged import check_offsets, offsets_from
from syntalign.runtime.chunks import map_in_order, split_by_cost
from syntalign.runtime.jit import inlined, kernel

# A word pair expected less often than this in the whole corpus leaves the table.
LEAST_COUNT = 1e-4
# No probability is smaller, so that float32 holds them all.
LEAST_PROBABILITY = 1e-30

_EMPTY = np.uint32(0xFFFFFFFF)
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


class _Index(NamedTuple):
    """A small open-addressed table for each generated word, which keeps a row's look-ups in cache.

    `keys` and `values` view the same memory: slot s has its given word at 2s and its probability at 2s + 1.
    """

    starts: np.ndarray
    keys: np.ndarray
    values: np.ndarray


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
        return int(self._hashed[0].starts[-1])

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
        _look_up(self._hashed[0], self.unlisted, grid, slots)
        return grid, slots

    def word_counts(self, slot_counts: np.ndarray) -> WordCounts:
        """The listed pairs' counts, without the negligible ones."""
        counts = slot_counts[self._hashed[1]]
        kept = np.flatnonzero(counts >= LEAST_COUNT)
        partners = np.bincount(self.given, minlength=len(self.unlisted))
        return WordCounts(np.searchsorted(kept, self.starts), self.given[kept], counts[kept], partners)

    @cached_property
    def _hashed(self) -> tuple[_Index, np.ndarray]:
        """The index, and each entry's slot. Over half of each table stays empty, so searches end soon."""
        starts = offsets_from(5 * np.diff(self.starts) // 2 + 1)
        keys = np.full(2 * starts[-1], _EMPTY)
        index = _Index(starts, keys, keys.view(np.float32))
        slots = np.empty(len(self.given), np.int64)
        for chunk in split_by_cost(np.diff(self.starts), 16 * _BLOCK):
            words = slice(chunk.start, chunk.stop + 1)
            _insert(index._replace(starts=starts[words]), self.starts[words], self.given, self.probabilities, slots)
        return index, slots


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


@inlined
def _find(keys: np.ndarray, first: np.uint64, size: np.uint64, word: np.uint32) -> np.uint64:
    """The slot that holds the word, or else the empty one where it would go."""
    one = np.uint64(1)
    scrambled = np.uint64(word) * np.uint64(0x9E3779B1) & np.uint64(0xFFFFFFFF)
    slot = first + (scrambled * size >> np.uint64(32))
    while (keys[slot + slot] != word) & (keys[slot + slot] != _EMPTY):
        slot = slot + one if slot + one < first + size else first
    return slot


@kernel
def _insert(index: _Index, starts: np.ndarray, given: np.ndarray, probabilities: np.ndarray, slots: np.ndarray) -> None:
    for word in range(len(starts) - 1):
        first, size = np.uint64(index.starts[word]), np.uint64(index.starts[word + 1] - index.starts[word])
        for entry in range(starts[word], starts[word + 1]):
            slot = np.int64(_find(index.keys, first, size, given[entry]))
            index.keys[2 * slot] = given[entry]
            index.values[2 * slot + 1] = probabilities[entry]
            slots[entry] = slot


@kernel
def _look_up(index: _Index, unlisted: np.ndarray, grid: Grid, slots: np.ndarray) -> None:
    null = np.uint32(len(unlisted) - 1)
    for pair in range(len(grid.starts) - 1):
        shape = shape_of(grid, pair)
        for j in range(shape.generated):
            generated = grid.generated.words[shape.first_generated + j]
            first = np.uint64(index.starts[generated])
            size = np.uint64(index.starts[generated + 1]) - first
            for i in range(shape.given + 1):
                word = grid.given.words[np.uint64(shape.first_given + i)] if i < shape.given else null
                slot = _find(index.keys, first, size, word)
                listed, otherwise = index.values[slot + slot + np.uint64(1)], unlisted[word]
                cell = np.uint64(shape.first_cell + j * shape.width + i)
                grid.emissions[cell] = listed if index.keys[slot + slot] == word else otherwise
                slots[cell] = slot
