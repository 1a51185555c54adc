"""The lexical table t(f | e): how it is stored, looked up and estimated."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from syntalign.alignment.shared.grid import Grid, Sentences, Shape, plain, shape_of
from syntalign.data.priors import Priors
from syntalign.data.ragged import check_ids, check_offsets, offsets_from
from syntalign.data.vocabulary import UNKNOWN, Vocabulary, fold
from syntalign.runtime.chunks import map_in_order, split_by_cost
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.model_archive import ModelArchive
from syntalign.runtime.prefetch import prefetch
from syntalign.runtime.simd import LANES, aligned_zeros, first_equal

Arrays = dict[str, np.ndarray]


class StoredDirection(NamedTuple):
    """Reads arrays and checks their ranges. Each method raises KeyError or ValueError for a damaged model."""

    stored: ModelArchive
    direction: str
    given_words: int
    generated_words: int

    def array(self, name: str, dtype: type, *shape: int | None) -> np.ndarray:
        return self.stored.array(f"{self.direction}.{name}", dtype, *shape)

    def numbers(self, name: str, *shape: int | None, least: float = 0.0, most: float = 1.0) -> np.ndarray:
        array = self.array(name, np.float32, *shape)
        if array.size and not least <= float(array.min()) <= float(array.max()) <= most:
            raise ValueError(f"array {name!r} is out of range")
        return array

    def number(self, name: str, least: float, most: float) -> float:
        value = float(self.array(name, np.float64, 1)[0])
        if not least <= value <= most:
            raise ValueError(f"{name!r} is out of range")
        return value

    def ids(self, name: str, length: int | None, count: int) -> np.ndarray:
        array = self.array(name, np.uint32, length)
        check_ids(array, count)
        return array


# Finding t(f | e) quickly: a small hash table for each generated word.
#
# A bucket is one cache line: seven given words, a flag that says whether later buckets hold its overflow, and the
# words' probabilities. One vector comparison searches it, so a look-up seldom branches and many can wait for memory at
# once.

_BUCKET = 2 * LANES
_FLAG = LANES - 1
_EMPTY = 0  # A key is a word's id plus 1.
_ENTRIES_A_BUCKET = 4
_ROWS_AHEAD = 2
_ENTRIES_A_CALL = 1 << 22


class LexiconIndex(NamedTuple):
    """A slot is numbered `bucket * LANES + lane`. The flag's slot stands for every word that is not listed."""

    starts: np.ndarray  # Each generated word's first bucket.
    keys: np.ndarray  # The buckets as int32,
    values: np.ndarray  # and the same memory as float32.

    @property
    def slot_count(self) -> int:
        return int(self.starts[-1]) * LANES


def build_index(starts: np.ndarray, given: np.ndarray, probabilities: np.ndarray) -> tuple[LexiconIndex, np.ndarray]:
    """The index of a lexicon's entries, and each entry's slot."""
    buckets = offsets_from(np.diff(starts) // _ENTRIES_A_BUCKET + 1)
    values = aligned_zeros(int(buckets[-1]) * _BUCKET)
    index, slots = LexiconIndex(buckets, values.view(np.int32), values), np.empty(len(given), np.int64)
    for chunk in split_by_cost(np.diff(starts), _ENTRIES_A_CALL):
        words = slice(chunk.start, chunk.stop + 1)
        _insert(index._replace(starts=buckets[words]), starts[words], given, probabilities, slots)
    return index, slots


@inlined
def _home(word: np.uint32, first: int, end: int) -> int:
    scrambled = plain(word) * 0x9E3779B1 & 0xFFFFFFFF
    return first + (scrambled * (end - first) >> 32)


@kernel
def _insert(
    index: LexiconIndex, starts: np.ndarray, given: np.ndarray, probabilities: np.ndarray, slots: np.ndarray
) -> None:
    for generated in range(len(starts) - 1):
        first, end = index.starts[generated], index.starts[generated + 1]
        for entry in range(starts[generated], starts[generated + 1]):
            bucket = _home(given[entry], first, end)
            while index.keys[bucket * _BUCKET + _FLAG - 1] != _EMPTY:
                index.keys[bucket * _BUCKET + _FLAG] = -1
                bucket = bucket + 1 if bucket + 1 < end else first
            lane = first_equal(index.keys, bucket * _BUCKET, np.int32(_EMPTY))
            index.keys[bucket * _BUCKET + lane] = given[entry] + 1
            index.values[bucket * _BUCKET + LANES + lane] = probabilities[entry]
            slots[entry] = bucket * LANES + lane


@inlined
def _given_word(grid: Grid, shape: Shape, i: int, null: np.uint32) -> np.uint32:
    return grid.given.words[np.uint64(shape.first_given + i)] if i < shape.given else null


@inlined
def _buckets_of(index: LexiconIndex, grid: Grid, token: int) -> tuple[int, int]:
    return index.starts[grid.generated.words[token]], index.starts[grid.generated.words[token] + 1]


@kernel
def fill_emissions(index: LexiconIndex, unlisted: np.ndarray, grid: Grid, slots: np.ndarray) -> None:
    """Write each cell's probability and slot."""
    null = np.uint32(len(unlisted) - 1)
    for pair in range(len(grid.starts) - 1):
        shape = shape_of(grid, pair)
        for j in range(shape.generated):
            first, end = _buckets_of(index, grid, shape.first_generated + j)
            later = _buckets_of(index, grid, shape.first_generated + min(j + _ROWS_AHEAD, shape.generated - 1))
            for i in range(shape.given + 1):
                word = _given_word(grid, shape, i, null)
                prefetch(index.keys, _home(word, *later) * _BUCKET)
                bucket = _home(word, first, end)
                lane = first_equal(index.keys, bucket * _BUCKET, np.int32(word + 1))
                while index.keys[np.uint64(bucket * _BUCKET + lane)] < 0:
                    bucket = bucket + 1 if bucket + 1 < end else first
                    lane = first_equal(index.keys, bucket * _BUCKET, np.int32(word + 1))
                # The flag's value is 0. Arithmetic, since a branch here would be unpredictable.
                listed = index.values[np.uint64(bucket * _BUCKET + LANES + lane)]
                cell = np.uint64(shape.first_cell + j * shape.width + i)
                grid.emissions[cell] = listed + unlisted[word] * np.float32(lane + 1 >> 3)
                slots[cell] = bucket * LANES + lane


# The lexical table t(f | e) that every model shares, and its two estimators.

# A word pair expected less often than this in the whole corpus leaves the table. The first pass of Model 1 gives each
# pair more, even in the longest sentence.
LEAST_COUNT = 9e-4
# No probability is smaller, so that float32 holds them all.
LEAST_PROBABILITY = 1e-30

_BLOCK = 1 << 18


class WordCounts(NamedTuple):
    """Expected counts of word pairs, laid out as in `LexicalTable`."""

    starts: np.ndarray
    given: np.ndarray
    counts: np.ndarray  # float64
    partners: np.ndarray  # For each given id, the words that it occurs with, those too rare to list included.

    def totals(self) -> np.ndarray:
        totals = np.zeros(len(self.partners))
        np.add.at(totals, self.given, self.counts)
        return totals


@dataclass(frozen=True, eq=False)
class LexicalTable:
    """Entries `starts[f]` to `starts[f + 1]` list the given words e of the generated word f, each with t(f | e).

    A pair that is not listed has the probability `unlisted[e]`.
    """

    starts: np.ndarray  # int64, with an empty list for the unknown word.
    given: np.ndarray  # uint32
    probabilities: np.ndarray  # float32
    unlisted: np.ndarray  # float32, ending with the unknown word and NULL.

    @classmethod
    def constant(cls, given_words: int, generated_words: int, probability: float) -> "LexicalTable":
        starts = np.zeros(generated_words + 2, np.int64)
        unlisted = np.full(given_words + 2, probability, np.float32)
        return cls(starts, np.zeros(0, np.uint32), np.zeros(0, np.float32), unlisted)

    @classmethod
    def restore(cls, saved: StoredDirection) -> "LexicalTable":
        starts = saved.array("lexicon.starts", np.int64, saved.generated_words + 2)
        given = saved.ids("lexicon.given", None, saved.given_words + 2)
        check_offsets(starts, len(given))
        least = LEAST_PROBABILITY / 2
        probabilities = saved.numbers("lexicon.probabilities", len(given), least=least)
        return cls(starts, given, probabilities, saved.numbers("lexicon.unlisted", saved.given_words + 2, least=least))

    def arrays(self) -> Arrays:
        return {f"lexicon.{name}": getattr(self, name) for name in ("starts", "given", "probabilities", "unlisted")}

    @property
    def null(self) -> int:
        return len(self.unlisted) - 1

    @property
    def slot_count(self) -> int:
        return self._hashed[0].slot_count

    def floored(self, least: float) -> "LexicalTable":
        floor = np.float32(least)
        probabilities, unlisted = np.maximum(self.probabilities, floor), np.maximum(self.unlisted, floor)
        return replace(self, probabilities=probabilities, unlisted=unlisted)

    def indexed(self) -> "LexicalTable":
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
    def _hashed(self) -> tuple[LexiconIndex, np.ndarray]:
        return build_index(self.starts, self.given, self.probabilities)


def smoothed(counts: WordCounts, added: float) -> LexicalTable:
    """Relative frequencies after adding a little to every pair's count (Moore 2004). Each row sums to 1.

    A rare word's row stays flat, which stops it from collecting the links of words that it happens to meet.
    """
    generated_words = len(counts.starts) - 2
    totals = counts.totals() + added * generated_words
    unseen = totals == 0
    totals[unseen] = 1.0
    unlisted = np.where(unseen, 1 / generated_words, np.maximum(added / totals, LEAST_PROBABILITY))
    probabilities = ((counts.counts + added) / totals[counts.given]).astype(np.float32)
    return LexicalTable(counts.starts, counts.given, probabilities, unlisted.astype(np.float32))


def variational(counts: WordCounts, prior: float, threads: int) -> LexicalTable:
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
    return LexicalTable(np.searchsorted(kept, counts.starts), counts.given[kept], weights[kept], unlisted)


# Word pairs that are known before training, as counts that every E-step adds to its own.


class KnownPairs(NamedTuple):
    """Distinct pairs, in order of generated and then given word."""

    given: np.ndarray  # int64 ids, like the next
    generated: np.ndarray
    counts: np.ndarray

    def added_to(self, found: WordCounts) -> WordCounts:
        lengths = np.diff(found.starts)
        keys = np.repeat(np.arange(len(lengths)) << 32, lengths) | found.given
        own_keys = self.generated << 32 | self.given
        places = np.searchsorted(own_keys[:-1], keys)
        matched = np.flatnonzero(own_keys[places] == keys)
        counts = found.counts.copy()
        counts[matched] += self.counts[places[matched]]
        new = np.setdiff1d(np.arange(len(own_keys)), places[matched])
        at = found.starts[self.generated[new]]
        return WordCounts(
            offsets_from(lengths + np.bincount(self.generated[new], minlength=len(lengths))),
            np.insert(found.given, at, self.given[new]),
            np.insert(counts, at, self.counts[new]),
            found.partners + np.bincount(self.given[new], minlength=len(found.partners)),
        )


def known_pairs(priors: Priors | None, given: Vocabulary, generated: Vocabulary, *, forward: bool) -> KnownPairs | None:
    """The priors' word pairs that both vocabularies hold, if any. `forward` says that the source is the given side."""
    lexical = priors.lexical if priors else {}
    rows = [(fold(first), fold(second), count) for (first, second), count in lexical.items() if first and second]
    sources, targets, counts = zip(*rows, strict=True) if rows else ((), (), ())
    ids = given.ids(sources if forward else targets), generated.ids(targets if forward else sources)
    kept = (ids[0] != UNKNOWN) & (ids[1] != UNKNOWN) & (np.array(counts) > 0)
    if not kept.any():
        return None
    keys, places = np.unique(ids[1][kept].astype(np.int64) << 32 | ids[0][kept], return_inverse=True)
    return KnownPairs(keys & 0xFFFFFFFF, keys >> 32, np.bincount(places, np.array(counts)[kept]))
