"""Link counts of word pairs: summed exactly during a pass, then laid out for quick look-ups."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from syntalign.alignment.joint.words import WORD, EncodedText, JointVocabulary
from syntalign.data.bitext import MAX_LENGTH
from syntalign.data.ragged import check_offsets, offsets_from
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.mapped import block_slices
from syntalign.runtime.prefetch import prefetch_for_later
from syntalign.runtime.simd import LANES, aligned_zeros, element, first_equal, put

# Counts are integers in this unit, so their sum is exact and the same in any order.
ONE_LINK = 4095

# A bucket fills a cache line: eight keys, then their counts. Its last slot holds no pair, so that a miss reads a
# count of 0 there; its key says whether the bucket has overflowed into the next one.
_BUCKET = 2 * LANES
_SPARE = LANES - 1
# A pair takes two units of room, or one if it has an entry that occurs once, since that is seldom looked up.
_ROOM_IN_A_BUCKET = 6
_EMPTY = 0
_OVERFLOWED = -1
# Most look-ups would be for two of the commonest so many words. A larger table of them would not stay in the cache.
_COMMON_WORDS = 128


class PairCounts(NamedTuple):
    """Distinct word pairs and their counts."""

    sources: np.ndarray  # int32
    targets: np.ndarray  # int32
    counts: np.ndarray  # int64, in ONE_LINK


@inlined
def pair_key(source: int, target: int) -> np.int64:
    return np.int64(source) << 32 | target


class CountTable(NamedTuple):
    """A small hash table for each source entry, so that a sentence's look-ups stay in cache."""

    rows: np.ndarray  # int64: each source entry's first bucket
    keys: np.ndarray  # int32: target entry + 1
    counts: np.ndarray  # float32, in links: the same memory as `keys`
    filters: np.ndarray  # int64: for each bucket, a bit for each key that belongs there
    common: np.ndarray  # float32: for each two of the commonest words, a copy of their count and of their stems'


class _Entries(NamedTuple):
    stems: np.ndarray  # int32: each word's stem
    recurs: np.ndarray  # uint8: 1 for each entry that occurs more than once


def build_table(pairs: PairCounts, source: JointVocabulary, target: JointVocabulary, leaves_out: bool) -> CountTable:
    """The counts of the word pairs and of their stems' pairs.

    Two entries that occur once have their count from one link. A pass that `leaves_out` own links would find 0, and
    so needs no place for them. In crawled text they are most of the pairs.
    """
    source.words.pack()  # The table needs the room.
    target.words.pack()
    sides = _Entries(source.stem_entries, source.recurs), _Entries(target.stem_entries, target.recurs)

    def place(table: CountTable) -> None:
        for span in block_slices(len(pairs.counts)):
            _place(table, PairCounts(*(column[span] for column in pairs)), *sides, leaves_out)

    room = np.zeros(source.size, np.int64)
    place(_empty_table(room, 0, (0, 0)))
    stem_room = room[len(source.words) :]
    np.minimum(stem_room, 2 * (target.size - len(target.words)), out=stem_room)
    rows = offsets_from(room // _ROOM_IN_A_BUCKET + 1)
    common = min(len(source.words), _COMMON_WORDS), min(len(target.words), _COMMON_WORDS)
    place(table := _empty_table(rows, rows[-1], common))
    _copy_common(table, source.stem_entries, target.stem_entries)
    return table


def _empty_table(rows: np.ndarray, buckets: int, common: tuple[int, int]) -> CountTable:
    counts = aligned_zeros(buckets * _BUCKET)
    return CountTable(rows, counts.view(np.int32), counts, np.zeros(buckets, np.int64), aligned_zeros(*common, 2))


@inlined
def hash_entry(target: int) -> int:
    """A 32-bit hash of a target entry."""
    return target * 0x9E3779B1 & 0xFFFFFFFF


@inlined
def may_have_count(filters: np.ndarray, first: int, buckets: int, hashed: int) -> int:
    """1 for each target that the row with these buckets has, and for few others. It reads an eighth of the memory."""
    return element(filters, first + (hashed * buckets >> 32)) >> (hashed & 63) & 1


@inlined
def home_bucket(rows: np.ndarray, source: int, hashed: int) -> int:
    """Where the search for a source entry's count with the target of this hash starts."""
    first = element(rows, source)
    return first + (hashed * (element(rows, source + 1) - first) >> 32)


@inlined
def prefetch_bucket(keys: np.ndarray, bucket: int) -> None:
    prefetch_for_later(keys, bucket * _BUCKET)


@inlined
def look_up(table: CountTable, source: int, target: int, bucket: int) -> float:
    """The count of two entries, from their `home_bucket`. Hits and misses take the same branch."""
    while True:
        slot = bucket * _BUCKET + first_equal(table.keys, bucket * _BUCKET, target + 1)
        if element(table.keys, slot) != _OVERFLOWED:
            return element(table.counts, slot + LANES)
        bucket = bucket + 1 if bucket + 1 < element(table.rows, source + 1) else element(table.rows, source)


@kernel
def _place(table: CountTable, pairs: PairCounts, sources: _Entries, targets: _Entries, leaves_out: bool) -> None:
    """Insert the word pairs and their stems' pairs. A table without buckets gets the room they need in its `rows`."""
    for number in range(2 * len(pairs.counts)):
        source, target = element(pairs.sources, number >> 1), element(pairs.targets, number >> 1)
        if number & 1:
            source, target = element(sources.stems, source), element(targets.stems, target)
        one, other = element(sources.recurs, source), element(targets.recurs, target)
        if leaves_out and not (one | other):
            continue
        if table.filters.size:
            _insert(table, source, target, element(pairs.counts, number >> 1) / ONE_LINK)
        else:
            put(table.rows, source, element(table.rows, source) + 1 + (one & other))


@kernel
def _copy_common(table: CountTable, source_stems: np.ndarray, target_stems: np.ndarray) -> None:
    for cell in range(table.common.size):
        source, target = divmod(cell >> 1, table.common.shape[1])
        if cell & 1:
            source, target = element(source_stems, source), element(target_stems, target)
        put(table.common, cell, look_up(table, source, target, home_bucket(table.rows, source, hash_entry(target))))


@inlined
def _insert(table: CountTable, source: int, target: int, count: float) -> None:
    rows, keys, counts, filters, _ = table
    first, hashed = element(rows, source), hash_entry(target)
    bucket = home_bucket(rows, source, hashed)
    put(filters, bucket, element(filters, bucket) | 1 << (hashed & 63))
    while True:
        start = bucket * _BUCKET
        slot = start + min(first_equal(keys, start, target + 1), first_equal(keys, start, _EMPTY))
        if slot != start + _SPARE:
            break
        put(keys, slot, _OVERFLOWED)
        bucket = bucket + 1 if bucket + 1 < element(rows, source + 1) else first
    put(keys, slot, target + 1)
    put(counts, slot + LANES, element(counts, slot + LANES) + count)


# A training pass's result: each pair's links with their fractional counts, four bytes a link.
#
# The next pass's table is their sum, and that pass takes each pair's own links out of the table again.

_POSITION_BITS = (MAX_LENGTH - 1).bit_length()
_COUNT_BITS = ONE_LINK.bit_length()


class SoftLinks(NamedTuple):
    """The links of one chunk's pairs."""

    packed: np.ndarray  # uint32: source position, target position, count
    offsets: np.ndarray  # int64


def no_links(pairs: int) -> SoftLinks:
    return SoftLinks(np.zeros(0, np.uint32), np.zeros(pairs + 1, np.int64))


def checked_links(arrays: Sequence[np.ndarray], rows: np.ndarray, columns: np.ndarray) -> SoftLinks:
    """Stored links for pairs of these lengths. Raises ValueError if they do not fit."""
    packed, offsets = arrays
    if packed.dtype != np.uint32 or packed.ndim != 1 or offsets.shape != (len(rows) + 1,):
        raise ValueError("the links have the wrong type or shape")
    check_offsets(offsets, len(packed))
    if not _links_fit(links := SoftLinks(packed, offsets), rows, columns):
        raise ValueError("a link lies outside its pair")
    return links


@inlined
def pack(source: int, target: int, count: float) -> int:
    return (source << _POSITION_BITS | target) << _COUNT_BITS | min(int(count * ONE_LINK + 0.5), ONE_LINK)


@inlined
def unpack(packed: Any) -> tuple[Any, Any, Any]:
    """One link or, in Python, an array of them."""
    link = np.int64(packed)
    return link >> _COUNT_BITS + _POSITION_BITS, link >> _COUNT_BITS & (1 << _POSITION_BITS) - 1, link & ONE_LINK


@kernel
def _links_fit(links: SoftLinks, rows: np.ndarray, columns: np.ndarray) -> bool:
    fit = True
    for pair in range(len(rows)):
        for link in range(links.offsets[pair], links.offsets[pair + 1]):
            row, column, _ = unpack(links.packed[link])
            fit &= (row < rows[pair]) & (column < columns[pair])
    return fit


@kernel
def word_pairs(links: SoftLinks, source: EncodedText, target: EncodedText, start: int, result: np.ndarray) -> None:
    """Fill the rows of `result` with each link's word pair and count. The chunk's first pair is `start`."""
    for number in range(len(links.offsets) - 1):
        source_start, target_start = source.offsets[start + number], target.offsets[start + number]
        for link in range(links.offsets[number], links.offsets[number + 1]):
            row, column, count = unpack(element(links.packed, link))
            put(result, link, pair_key(_word_at(source, source_start + row), _word_at(target, target_start + column)))
            put(result, len(links.packed) + link, count)


@inlined
def _word_at(text: EncodedText, place: int) -> int:
    return element(text.entries, 3 * element(text.tokens, place) + WORD)
