"""How alike two words are spelled, in any script: their longest common subsequence once both are in ASCII."""

from typing import NamedTuple

import numpy as np
from anyascii import anyascii

from syntalign.data.ragged import offsets_from
from syntalign.runtime.indexing import unsigned_range
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.simd import count_ones

# A spelling is cut here, so that its positions fit the bits of one integer.
MAX_LETTERS = 48
# Shorter words are alike by chance too often, so they count only when equal.
SHORTEST_INEXACT = 3
ALPHABET = 256


class Spellings(NamedTuple):
    letters: np.ndarray  # uint8, all words end to end
    offsets: np.ndarray  # int64
    signatures: np.ndarray  # int64: a bit for the first and for the second use of each letter


def spell(word: str) -> bytes:
    return (word if word.isascii() else anyascii(word).lower() or word).encode(errors="replace")[:MAX_LETTERS]


def spellings_of(spelled: list[bytes]) -> Spellings:
    letters = np.frombuffer(bytearray().join(spelled), np.uint8)
    spellings = Spellings(letters, offsets_from(list(map(len, spelled))), np.zeros(len(spelled), np.int64))
    _sign(spellings)
    return spellings


@kernel
def _sign(spellings: Spellings) -> None:
    for word in range(len(spellings.signatures)):
        signature = 0
        for position in range(spellings.offsets[word], spellings.offsets[word + 1]):
            bit = 1 << (spellings.letters[position] & 31)
            signature |= bit | (signature & bit) << 32
        spellings.signatures[word] = signature


@inlined
def letters_needed(spellings: Spellings, word: int, least: float) -> int:
    """A word's part, in sixteenths, of the letters that it must share with another one to be alike."""
    if spellings.offsets[word + 1] - spellings.offsets[word] < SHORTEST_INEXACT:
        return 16 * MAX_LETTERS
    return int(8 * least * count_ones(spellings.signatures[word]))


@inlined
def may_be_alike(signature: int, other: int, needed: int) -> bool:
    """A quick test that two words share the letters that they need together, in any order."""
    return (16 * count_ones(signature & other) > needed) | (signature == other)


@inlined
def mark_letters(spellings: Spellings, word: int, positions: np.ndarray) -> None:
    """Toggle, for each letter, the bits of its positions in the word; a second call clears them."""
    start = spellings.offsets[word]
    for position in range(spellings.offsets[word + 1] - start):
        positions[spellings.letters[start + position]] ^= 1 << position


@inlined
def likeness(positions: np.ndarray, length: int, spellings: Spellings, word: int) -> float:
    """The share of their letters that the marked word, of this length, and another one have in common, in order."""
    start, stop = spellings.offsets[word], spellings.offsets[word + 1]
    unmatched = -1  # The bit-parallel recurrence of Crochemore, Iliopoulos, Pinzon and Reid (2001).
    for position in unsigned_range(start, stop):
        matches = unmatched & positions[spellings.letters[position]]
        unmatched = (unmatched + matches) | (unmatched - matches)
    common = count_ones(~unmatched)
    both = length + stop - start
    if common == 0 or (min(length, stop - start) < SHORTEST_INEXACT and 2 * common < both):
        return 0.0
    return 2 * common / both
