"""Finding t(f | e) quickly: a small hash table for each generated word.

A bucket is one cache line: seven given words, a flag that says whether later buckets hold its overflow, and the words'
probabilities. One vector comparison searches it, so a look-up seldom branches and many can wait for memory at once.
"""

from typing import NamedTuple

import numpy as np

from syntalign.alignment.classical.grid import Grid, Shape, shape_of
from syntalign.alignment.classical.integers import plain
from syntalign.data.ragged import offsets_from
from syntalign.runtime.chunks import split_by_cost
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.prefetch import prefetch
from syntalign.runtime.simd import LANES, aligned_zeros, first_equal

_BUCKET = 2 * LANES
_FLAG = LANES - 1
_EMPTY = 0  # A key is a word's id plus 1.
_ENTRIES_A_BUCKET = 4
_ROWS_AHEAD = 2
_ENTRIES_A_CALL = 1 << 22


class Index(NamedTuple):
    """A slot is numbered `bucket * LANES + lane`. The flag's slot stands for every word that is not listed."""

    starts: np.ndarray  # Each generated word's first bucket.
    keys: np.ndarray  # The buckets as int32,
    values: np.ndarray  # and the same memory as float32.

    @property
    def slot_count(self) -> int:
        return int(self.starts[-1]) * LANES


def build_index(starts: np.ndarray, given: np.ndarray, probabilities: np.ndarray) -> tuple[Index, np.ndarray]:
    """The index of a lexicon's entries, and each entry's slot."""
    buckets = offsets_from(np.diff(starts) // _ENTRIES_A_BUCKET + 1)
    values = aligned_zeros(int(buckets[-1]) * _BUCKET)
    index, slots = Index(buckets, values.view(np.int32), values), np.empty(len(given), np.int64)
    for chunk in split_by_cost(np.diff(starts), _ENTRIES_A_CALL):
        words = slice(chunk.start, chunk.stop + 1)
        _insert(index._replace(starts=buckets[words]), starts[words], given, probabilities, slots)
    return index, slots


@inlined
def _home(word: np.uint32, first: int, end: int) -> int:
    scrambled = plain(word) * 0x9E3779B1 & 0xFFFFFFFF
    return first + (scrambled * (end - first) >> 32)


@kernel
def _insert(index: Index, starts: np.ndarray, given: np.ndarray, probabilities: np.ndarray, slots: np.ndarray) -> None:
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
def _buckets_of(index: Index, grid: Grid, token: int) -> tuple[int, int]:
    return index.starts[grid.generated.words[token]], index.starts[grid.generated.words[token] + 1]


@kernel
def fill_emissions(index: Index, unlisted: np.ndarray, grid: Grid, slots: np.ndarray) -> None:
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
