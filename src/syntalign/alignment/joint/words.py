"""What the model knows of one language's words: their spellings, stems and statistics."""

import re
import unicodedata
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from anyascii import anyascii

from syntalign.alignment.joint.chain import COMMON_ENDINGS, COMMON_WORDS, RARE
from syntalign.alignment.joint.options import JointSettings
from syntalign.data.bitext import Text
from syntalign.data.ragged import offsets_from, row_places
from syntalign.data.vocabulary import UNKNOWN, Vocabulary
from syntalign.runtime.indexing import unsigned_range
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.mapped import block_slices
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


class _Letters(dict[int, str]):
    """A table for `str.translate` that fills itself, and is thrice as quick as `anyascii` on each word."""

    def __missing__(self, code: int) -> str:
        letters = self[code] = anyascii(chr(code)).lower()
        return letters


_LETTERS = _Letters()


def spell(word: str) -> bytes:
    return (word if word.isascii() else word.translate(_LETTERS) or word).encode("utf-8", "replace")[:MAX_LETTERS]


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
def may_be_alike(signature: int, other: int, least: float) -> bool:
    """Whether two words have this share of their letters in common in any order, with no letter counting thrice."""
    needed = int(8 * least * count_ones(signature)) + int(8 * least * count_ones(other))
    return (16 * count_ones(signature & other) > needed) | (signature == other)


@inlined
def mark_letters(spellings: Spellings, word: int, positions: np.ndarray) -> None:
    """Toggle, for each letter, the bits of its positions in the word; a second call clears them."""
    start = spellings.offsets[word]
    for position in range(spellings.offsets[word + 1] - start):
        positions[spellings.letters[start + position]] ^= 1 << position


@inlined
def spelling_similarity(positions: np.ndarray, length: int, spellings: Spellings, word: int) -> float:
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


# What the model knows of one language's words, and a text's words in the model's terms.

STEM_LETTERS = 4
ENDING_LETTERS = 2
WORD, STEM, CLASS = 0, 1, 2
RARITY, LINKS, NULL = 0, 1, 2

_ACCENTS = re.compile("[\u0300-\u036f]")
_IDEOGRAPH = re.compile("[\u3400-\u9fff\U00020000-\U0003ffff]")


def stem(word: str) -> str:
    """The first letters without accents. One ideograph says as much as that."""
    if (start := word[:STEM_LETTERS]).isascii():
        return start
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", word))
    return bare[0] if _IDEOGRAPH.match(bare) else bare[:STEM_LETTERS]


def count_words(text: Text, lengths: np.ndarray) -> Counter[str]:
    """How often each folded word occurs in the sentences that are aligned: those whose length here is not 0."""
    written = text.word_counts()
    for span in block_slices(len(text)):
        left_out = span.start + np.flatnonzero(lengths[span] != text.tokens.lengths_in(span))
        np.subtract.at(written, text.tokens.values[row_places(text.tokens.offsets, left_out)[0]], 1)
    forms, ids = Vocabulary.of_words(text.vocabulary.forms(is_raw=text.tokenizer is not None))
    return Counter(dict(zip(forms.words, np.bincount(ids, written).astype(np.int64).tolist(), strict=True)))


class EncodedText(NamedTuple):
    """A text for the kernels. Tokens keep the text's own ids, which index `entries` and `spellings`."""

    tokens: np.ndarray  # int32
    offsets: np.ndarray  # int64
    lengths: np.ndarray  # int32; 0 for a pair that is not aligned
    entries: np.ndarray  # int32 (words, 3): the model's entry for the WORD and for its STEM, and its jump CLASS
    spellings: Spellings


class Statistics(NamedTuple):
    values: np.ndarray  # float32: each entry's RARITY, LINKS and NULL, side by side to share a cache line

    @property
    def rarity(self) -> np.ndarray:
        """Tokens in the corpus for each occurrence."""
        return self.values[:, RARITY]

    @property
    def links(self) -> np.ndarray:
        """The expected number of links."""
        return self.values[:, LINKS]

    @property
    def null(self) -> np.ndarray:
        """The weight of leaving it unlinked."""
        return self.values[:, NULL]


_ending = itemgetter(slice(-ENDING_LETTERS, None))


def _parts(part_of: Callable[[str], str], words: list[str], ids: np.ndarray) -> Vocabulary:
    """The stems or the endings that the words have these ids of."""
    examples = np.empty(ids.max(initial=-1) + 1, np.int32)
    examples[ids] = np.arange(len(ids))
    return Vocabulary([part_of(words[word]) for word in examples.tolist()])


def _with_new_parts(parts: Vocabulary, ids: np.ndarray, added: Iterable[str]) -> np.ndarray:
    """The ids, and then those of these parts."""
    index = parts.index.copy()
    return np.append(ids, np.array([index.setdefault(part, len(index)) for part in added], np.int32))


# Training and decoding read the same text. By its vocabulary: the model that last did, the entries and the spellings.
_encoded: "weakref.WeakKeyDictionary[Vocabulary, tuple[weakref.ref[JointVocabulary], np.ndarray, Spellings]]"
_encoded = weakref.WeakKeyDictionary()


class JointVocabulary:
    """Numbers one language's entries: its words from the commonest down, their stems, and last the unknown."""

    def __init__(self, words: list[str], occurrences: np.ndarray, parts: Sequence[np.ndarray] = ()) -> None:
        """`parts` are the ids of the words' stems and of their endings."""
        self.words = Vocabulary(words)
        self.occurrences = occurrences
        self._parts = parts or (Vocabulary.of_words(list(map(stem, words)))[1], self.words.merged(_ending)[1])
        stem_ids, ending_ids = self._parts
        self.stem_entries = stem_ids + np.int32(len(words))
        endings, common = _parts(_ending, words, ending_ids), _commonest(ending_ids[COMMON_WORDS:], COMMON_ENDINGS)
        self._endings = {endings[ending]: COMMON_WORDS + rank for rank, ending in enumerate(common.tolist())}
        self.size = len(words) + int(stem_ids.max(initial=-1)) + 2
        ending_classes = np.full(len(endings), RARE, np.int32)
        ending_classes[common] = COMMON_WORDS + np.arange(len(common))
        ids = np.arange(len(words), dtype=np.int32)
        self.classes = np.where(ids < COMMON_WORDS, ids, ending_classes[ending_ids])

    @cached_property
    def _stems(self) -> Vocabulary:
        """Only a word that the model lacks needs them as strings, and crawled text has nearly one for each word."""
        return _parts(stem, self.words.words, self._parts[0])

    @cached_property
    def recurs(self) -> np.ndarray:
        """1 for each entry that occurs more than once."""
        return (self._for_entries(self.occurrences) > 1).view(np.uint8)

    @classmethod
    def from_counts(cls, counts: Counter[str]) -> "JointVocabulary":
        words, occurrences = list(counts), np.fromiter(counts.values(), np.float64, len(counts))
        order = np.array(sorted(range(len(words)), key=words.__getitem__), np.intp)
        order = order[np.argsort(-occurrences[order], kind="stable")[: np.count_nonzero(occurrences > 0)]]
        return cls(np.array(words, object)[order].tolist(), occurrences[order])

    def grown(self, counts: Counter[str]) -> tuple["JointVocabulary", np.ndarray]:
        """The vocabulary with these occurrences too, and each old word's id in it. Only new words are analysed."""
        counts = +counts
        new = sorted(word for word in counts if word not in self.words)
        known = [word for word in counts if word in self.words]
        occurrences = np.append(self.occurrences, [counts[word] for word in new])
        occurrences[self.words.ids(known)] += [counts[word] for word in known]
        order = np.argsort(-occurrences, kind="stable")
        ids = np.empty(len(order), np.int32)
        ids[order] = np.arange(len(order))
        stems = _with_new_parts(self._stems, self._parts[0], map(stem, new))
        endings = _with_new_parts(_parts(_ending, self.words.words, self._parts[1]), self._parts[1], map(_ending, new))
        words = np.array(self.words.words + new, object)[order].tolist()
        return JointVocabulary(words, occurrences[order], (stems[order], endings[order])), ids[: len(self.words)]

    def sentences(self, text: Text, lengths: np.ndarray) -> EncodedText:
        encoded = _encoded.get(text.vocabulary)
        if encoded is None or encoded[0]() is not self:
            encoded = _encoded[text.vocabulary] = weakref.ref(self), *self._encode(text.vocabulary)
        return EncodedText(text.tokens.values, text.tokens.offsets, lengths, *encoded[1:])

    def _encode(self, vocabulary: Vocabulary) -> tuple[np.ndarray, Spellings]:
        forms, words = vocabulary.ids_among(self.words)
        entries = np.column_stack([words, self.stem_entries[words], self.classes[words]])
        if unknown := [forms[row] for row in np.flatnonzero(words == UNKNOWN).tolist()]:
            # A text this large is no batch of a stream, so nothing will ask for the stems again.
            known = self._stems if len(forms) < len(self.words) else _parts(stem, self.words.words, self._parts[0])
            stems, nothing = known.ids(map(stem, unknown)), np.full(len(unknown), self.size - 1)
            stems = np.where(stems == UNKNOWN, nothing, stems + len(self.words))
            entries[words == UNKNOWN] = np.column_stack([nothing, stems, list(map(self._ending_class, unknown))])
        return entries, spellings_of(list(map(spell, forms)))

    def _ending_class(self, word: str) -> int:
        return self._endings.get(_ending(word), RARE)

    def statistics(self, word_links: np.ndarray, settings: JointSettings, seen: np.ndarray | None = None) -> Statistics:
        """`seen` are the words' occurrences in the part of the text that the links come from, if that is not all."""
        seen = self.occurrences if seen is None else seen
        occurrences, links = self._for_entries(seen), self._for_entries(word_links)
        unlinked = self._for_entries(np.maximum(seen - word_links, 0))
        usual = np.clip(unlinked[: len(self.words)].sum() / seen.sum(), 0.01, 0.99)
        # The odds that the word has no link, against the odds for any word.
        odds = (unlinked / usual + settings.null_smoothing) / (
            (occurrences - unlinked) / (1 - usual) + settings.null_smoothing
        )
        rarity = self.occurrences.sum() / np.maximum(self._for_entries(self.occurrences), 1)
        columns = rarity, links, settings.null_weight * odds**settings.null_power
        return Statistics(np.stack(columns, axis=1, dtype=np.float32))

    def _for_entries(self, word_values: np.ndarray) -> np.ndarray:
        values = np.bincount(self.stem_entries, word_values, self.size)
        values[: len(word_values)] = word_values
        return values


def _commonest(ids: np.ndarray, most: int) -> np.ndarray:
    """The ids that occur most often; of equals, the one that occurs first."""
    counts = np.bincount(ids)
    first = np.full(len(counts), len(ids))
    np.minimum.at(first, ids, np.arange(len(ids)))
    return np.lexsort((first, -counts))[: min(most, np.count_nonzero(counts))]
