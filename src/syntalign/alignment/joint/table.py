"""Link counts of word pairs: summed exactly during a pass, then laid out for quick look-ups."""

from typing import NamedTuple

import numpy as np

from syntalign.data.ragged import offsets_from
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.prefetch import prefetch
from syntalign.runtime.simd import LANES, aligned_zeros, first_equal

# Counts are integers in this unit, so their sum is exact and the same in any order.
ONE_LINK = 4095

# A bucket fills a cache line: eight keys, then their counts. Its last slot holds no pair, so that a miss reads a
# count of 0 there; its key says whether the bucket has overflowed into the next one.
_BUCKET = 2 * LANES
_SPARE = LANES - 1
_PAIRS_PER_BUCKET = 3
_EMPTY = 0
_OVERFLOWED = -1


class PairCounts(NamedTuple):
    """Distinct word pairs and their counts."""

    sources: np.ndarray  # int32
    targets: np.ndarray  # int32
    counts: np.ndarray  # int64, in ONE_LINK


@inlined
def pair_key(source: int, target: int) -> np.int64:
    return np.int64(source) << 32 | target


class Table(NamedTuple):
    """A small hash table for each source entry, so that a sentence's look-ups stay in cache."""

    rows: np.ndarray  # int64: each source entry's first bucket
    keys: np.ndarray  # int32: target entry + 1
    counts: np.ndarray  # float32, in links: the same memory as `keys`


def build_table(pairs: PairCounts, source_stems: np.ndarray, target_stems: np.ndarray, size: int) -> Table:
    """The counts of the word pairs and of their stems' pairs. `size` is the number of source entries."""
    word_pairs = np.bincount(pairs.sources, minlength=len(source_stems))
    row_pairs = np.bincount(source_stems, word_pairs, size).astype(np.int64)
    row_pairs[: len(word_pairs)] = word_pairs
    rows = offsets_from(row_pairs // _PAIRS_PER_BUCKET + 1)
    counts = aligned_zeros(rows[-1] * _BUCKET)
    table = Table(rows, counts.view(np.int32), counts)
    _insert(table, pairs)
    _insert(table, PairCounts(source_stems[pairs.sources], target_stems[pairs.targets], pairs.counts))
    return table


@inlined
def scatter(target: int) -> int:
    """A 32-bit hash of a target entry."""
    return target * 0x9E3779B1 & 0xFFFFFFFF


@inlined
def look_up(table: Table, first: int, buckets: int, target: int) -> float:
    """The count of a target entry in the row that has these buckets. Hits and misses take the same branch."""
    bucket = scatter(target) * buckets >> 32
    while True:
        start = (first + bucket) * _BUCKET
        slot = first_equal(table.keys, start, target + 1)
        if table.keys[np.uintp(start + slot)] != _OVERFLOWED:
            return table.counts[np.uintp(start + LANES + slot)]
        bucket = bucket + 1 if bucket + 1 < buckets else 0


@inlined
def fetch_ahead(table: Table, first: int, buckets: int, target: int) -> None:
    """Start loading what `look_up` will read."""
    prefetch(table.keys, (first + (scatter(target) * buckets >> 32)) * _BUCKET)


@inlined
def fetch_all(table: Table, first: int, buckets: int) -> None:
    for bucket in range(first, first + buckets):
        prefetch(table.keys, bucket * _BUCKET)


@kernel
def _insert(table: Table, pairs: PairCounts) -> None:
    for pair in range(len(pairs.counts)):
        first = table.rows[pairs.sources[pair]]
        buckets = table.rows[pairs.sources[pair] + 1] - first
        key = pairs.targets[pair] + 1
        bucket = scatter(key - 1) * buckets >> 32
        while True:
            start = (first + bucket) * _BUCKET
            slot = min(first_equal(table.keys, start, key), first_equal(table.keys, start, _EMPTY))
            if slot != _SPARE:
                break
            table.keys[start + _SPARE] = _OVERFLOWED
            bucket = bucket + 1 if bucket + 1 < buckets else 0
        table.keys[start + slot] = key
        table.counts[start + LANES + slot] += pairs.counts[pair] / ONE_LINK
