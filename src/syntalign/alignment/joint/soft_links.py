"""A training pass's result: each pair's links with their fractional counts, four bytes a link.

The next pass's table is their sum, and that pass takes each pair's own links out of the table again.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from syntalign.alignment.joint.table import ONE_LINK, pair_key
from syntalign.alignment.joint.words import WORD, Sentences
from syntalign.data.bitext import MAX_LENGTH
from syntalign.data.ragged import check_offsets
from syntalign.runtime.jit import inlined, kernel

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
    if not _fit(links := SoftLinks(packed, offsets), rows, columns):
        raise ValueError("a link lies outside its pair")
    return links


@inlined
def pack(source: int, target: int, count: float) -> int:
    return (source << _POSITION_BITS | target) << _COUNT_BITS | min(int(count * ONE_LINK + 0.5), ONE_LINK)


@inlined
def unpack(packed: np.uint32) -> tuple[np.int64, np.int64, np.int64]:
    link = np.int64(packed)
    return link >> _COUNT_BITS + _POSITION_BITS, link >> _COUNT_BITS & (1 << _POSITION_BITS) - 1, link & ONE_LINK


@kernel
def _fit(links: SoftLinks, rows: np.ndarray, columns: np.ndarray) -> bool:
    fit = True
    for pair in range(len(rows)):
        for link in range(links.offsets[pair], links.offsets[pair + 1]):
            row, column, _ = unpack(links.packed[link])
            fit &= (row < rows[pair]) & (column < columns[pair])
    return fit


@kernel
def word_pairs(links: SoftLinks, source: Sentences, target: Sentences, start: int, result: np.ndarray) -> None:
    """Fill the rows of `result` with each link's word pair and count. The chunk's first pair is `start`."""
    for number in range(len(links.offsets) - 1):
        source_start, target_start = source.offsets[start + number], target.offsets[start + number]
        for link in range(links.offsets[number], links.offsets[number + 1]):
            row, column, result[1, link] = unpack(links.packed[link])
            source_word = source.entries[source.tokens[source_start + row], WORD]
            result[0, link] = pair_key(source_word, target.entries[target.tokens[target_start + column], WORD])
