"""A corpus as the checks read it: its words' forms and kinds, and which pairs are copies or repeats."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from syntalign.data.bitext import Bitext, Text
from syntalign.data.ragged import Ragged, offsets_from
from syntalign.data.vocabulary import Vocabulary
from syntalign.quality.sorting import among_equals
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.indexing import unsigned_range
from syntalign.runtime.jit import kernel
from syntalign.runtime.mapped import ArrayBuilder, OffsetsBuilder, block_slices, gathered, mapped_zeros, release_pages
from syntalign.text.placeholders import is_placeholder
from syntalign.text.spelling import plain_spellings

_FULL_STOPS = list(".。｡．।۔։።")
_KEY = re.compile(r"[(（][_&~]\w[)）]")  # A mnemonic, as Chinese and Japanese write it.
_TOKENS_AT_ONCE, PAIRS_AT_ONCE = 1 << 18, 1 << 18
_SAMPLE_TOKENS = 500_000


class ChunkTokens(NamedTuple):
    """The tokens of one side of some pairs."""

    ids: np.ndarray
    pairs: np.ndarray  # Each token's pair, counted from the first of them.
    offsets: np.ndarray

    @classmethod
    def of(cls, text: Text, chunk: Chunk) -> "ChunkTokens":
        offsets = text.tokens.offsets[chunk.start : chunk.stop + 1]
        pairs = np.repeat(np.arange(chunk.size), np.diff(offsets))
        return cls(text.tokens.values[offsets[0] : offsets[-1]], pairs, offsets - offsets[0])

    @classmethod
    def of_rows(cls, text: Text, rows: np.ndarray) -> "ChunkTokens":
        starts, stops = gathered(text.tokens.offsets, rows), gathered(text.tokens.offsets[1:], rows)
        pairs, offsets = np.repeat(np.arange(len(rows)), stops - starts), offsets_from(stops - starts)
        return cls(gathered(text.tokens.values, np.arange(len(pairs)) + (starts - offsets[:-1])[pairs]), pairs, offsets)

    def only(self, kept: np.ndarray) -> "ChunkTokens":
        places = np.flatnonzero(kept)
        return ChunkTokens(self.ids[places], self.pairs[places], offsets_from(self.sums(kept).astype(np.int64)))

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Each sentence's sum of a value a token."""
        sums = np.empty(len(self.offsets) - 1)
        _add_rows(self.offsets, np.ascontiguousarray(values, float), sums)
        return sums

    def highest(self, values: np.ndarray) -> np.ndarray:
        """Each sentence's highest value, or 0 if that is higher."""
        return np.maximum(self.reduced(np.maximum, values), 0)

    def first(self, values: np.ndarray) -> np.ndarray:
        """Each sentence's first value, or 0 if it is empty."""
        return self._at(values, self.offsets[:-1])

    def last(self, values: np.ndarray) -> np.ndarray:
        return self._at(values, self.offsets[1:] - 1)

    def _at(self, values: np.ndarray, places: np.ndarray) -> np.ndarray:
        found = values.take(places, mode="clip") if len(values) else np.zeros(len(places), values.dtype)
        return np.asarray(found * np.sign(self.lengths))

    def reduced(self, function: np.ufunc, values: np.ndarray) -> np.ndarray:
        result, filled = np.zeros(len(self.offsets) - 1, values.dtype), self.lengths > 0
        result[filled] = function.reduceat(values, self.offsets[:-1][filled])
        return result


@kernel
def _add_rows(offsets: np.ndarray, values: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(sums)):
        total = 0.0
        for at in unsigned_range(offsets[row], offsets[row + 1]):
            total += values[at]
        sums[row] = total


def max_run_sums(tokens: ChunkTokens, weights: np.ndarray) -> np.ndarray:
    """Three rows: each sentence's highest sum of consecutive weights, of first ones, and of final ones."""
    found = np.zeros((3, len(tokens.offsets) - 1))
    _find_runs(tokens.offsets, weights.astype(float, copy=False), found)
    return found


@kernel
def _find_runs(offsets: np.ndarray, weights: np.ndarray, found: np.ndarray) -> None:
    for row in range(len(offsets) - 1):
        total = run = highest = highest_total = 0.0
        for at in unsigned_range(offsets[row], offsets[row + 1]):
            total, run = total + weights[at], max(run + weights[at], 0.0)
            highest, highest_total = max(highest, run), max(highest_total, total)
        found[0, row], found[1, row], found[2, row] = highest, highest_total, run


class WordTraits(NamedTuple):
    """A value for each entry of one side's vocabulary."""

    forms: np.ndarray  # In `JudgedText.forms`.
    is_word: np.ndarray  # It has a letter, and is no placeholder.
    letters: np.ndarray
    plain: list[str]  # Without the mark of a mnemonic.

    @classmethod
    def of(cls, text: Text, other: Text, forms: np.ndarray) -> "WordTraits":
        changes = plain_spellings(text, other.vocabulary.index)
        words = ["" if _KEY.fullmatch(word) else changes.get(word, word) for word in text.vocabulary.words]
        is_word = [word.isalpha() or (any(map(str.isalpha, word)) and not is_placeholder(word)) for word in words]
        return cls(forms, np.array(is_word, bool), np.fromiter(map(len, words), np.int32, len(words)), words)


class JudgedText:
    """`bitext` is the corpus without its final full stops, which the classifier must not see."""

    def __init__(self, bitext: Bitext) -> None:
        texts = bitext.source, bitext.target
        self.texts = _without_full_stops(bitext.source), _without_full_stops(bitext.target)
        self.bitext = Bitext(*self.texts)
        self._whole = texts
        source, target = (text.vocabulary.forms(is_raw=text.tokenizer is not None) for text in texts)
        self.forms, ids = Vocabulary.encode(source + target)
        self.words = (
            WordTraits.of(bitext.source, bitext.target, ids[: len(source)]),
            WordTraits.of(bitext.target, bitext.source, ids[len(source) :]),
        )
        # Numbers, punctuation, case and the order of words make no difference to what is a copy or a repeat.
        self._keys = list(map(_keys, self.texts, self.words))
        self.is_copy, self.is_first = (mapped_zeros(len(bitext), bool) for _ in range(2))
        keys = mapped_zeros(len(bitext), np.uint64)
        for span in block_slices(len(bitext), PAIRS_AT_ONCE):
            ours, theirs = (own[span] for own in self._keys)
            self.is_copy[span] = ours == theirs
            keys[span] = (_mixed(ours) + theirs) * (bitext.alignable_lengths()[0][span] > 0)
        # The first pair that has the same words, and how many have them.
        self.first_of, self.times = among_equals(keys)
        for span in block_slices(len(bitext), PAIRS_AT_ONCE):
            self.is_first[span] = self.first_of[span] == np.arange(span.start, span.stop)

    def has_stop(self, side: int, span: slice) -> np.ndarray:
        return np.asarray(self._whole[side].tokens.lengths_in(span) > self.texts[side].tokens.lengths_in(span))

    def is_new(self, side: int, chunk: Chunk) -> np.ndarray:
        """Whether the side has other words than in the pair before. It is false for the chunk's first pair."""
        return np.append(False, np.diff(self._keys[side][slice(*chunk)]) != 0)

    def teaches(self, span: slice) -> np.ndarray:
        """Whether each pair can be aligned, and is neither a copy nor a repeat."""
        return np.asarray(self.is_first[span] & ~self.is_copy[span] & (self.bitext.alignable_lengths()[0][span] > 0))

    def needless(self, span: slice) -> np.ndarray:
        """For the first of the pairs with the same words, how many of them are repeats or copies; 0 for the others."""
        counts = self.times[span].astype(np.int64) - ~self.is_copy[span]
        return np.asarray(counts * (self.is_first[span] & (self.bitext.alignable_lengths()[0][span] > 0)))

    @cached_property
    def sample(self) -> np.ndarray:
        """Evenly spaced pairs that teach, from which the checks learn what is usual."""
        count = tokens = 0
        for span in block_slices(len(self.bitext), PAIRS_AT_ONCE):
            count += int(np.count_nonzero(teaches := self.teaches(span)))
            tokens += sum(int(lengths[span][teaches].sum()) for lengths in self.bitext.alignable_lengths())
        size = min(count * _SAMPLE_TOKENS // max(tokens, 1), count)
        ranks, found = np.arange(size) * count // max(size, 1), [np.zeros(0, np.int64)]
        for span in block_slices(len(self.bitext), PAIRS_AT_ONCE):
            rows = span.start + np.flatnonzero(self.teaches(span))
            found.append(rows[ranks[(ranks >= 0) & (ranks < len(rows))]])
            ranks -= len(rows)
        return np.concatenate(found)

    def places_in_sample(self, chunk: Chunk) -> np.ndarray:
        """Where each pair, or the one that it repeats, stands in `sample`; -1 if nowhere."""
        firsts = self.first_of[slice(*chunk)]
        places = np.searchsorted(self.sample, firsts)
        return np.where(np.append(self.sample, -1)[places] == firsts, places, -1)

    def shared(self, source: ChunkTokens, target: ChunkTokens) -> tuple[np.ndarray, np.ndarray]:
        """Which tokens of each side the pair's other side has too."""
        ours, theirs = (
            tokens._replace(ids=words.forms[tokens.ids])
            for tokens, words in zip((source, target), self.words, strict=True)
        )
        return _among(ours, theirs, len(self.forms)), _among(theirs, ours, len(self.forms))


def _among(tokens: ChunkTokens, others: ChunkTokens, words: int) -> np.ndarray:
    found = np.empty(len(tokens.ids), bool)
    _find_among(tokens, others, np.full(words, -1, np.int32), found)
    return found


@kernel
def _find_among(tokens: ChunkTokens, others: ChunkTokens, met_in: np.ndarray, found: np.ndarray) -> None:
    for pair in range(len(tokens.offsets) - 1):
        for at in unsigned_range(others.offsets[pair], others.offsets[pair + 1]):
            met_in[others.ids[at]] = pair
        for at in unsigned_range(tokens.offsets[pair], tokens.offsets[pair + 1]):
            found[at] = met_in[tokens.ids[at]] == pair


def to_learn_from(bitext: Bitext, judged: JudgedText) -> Bitext:
    """The text to train on when its own pairs are to be scored: copies and repeats are emptied, unless all are.

    A copy would teach that words translate as themselves, and a bad pair's repeat would vouch for it.
    """
    are_new = ((judged.is_first[span] & ~judged.is_copy[span]).all() for span in block_slices(len(bitext)))
    if not len(judged.sample) or all(are_new):
        return bitext

    def lengths(tokens: ChunkTokens, span: slice) -> np.ndarray:
        return np.asarray(tokens.lengths * (judged.is_first[span] & ~judged.is_copy[span]))

    return Bitext(_shortened(bitext.source, lengths), _shortened(bitext.target, lengths), origins=bitext.origins)


def _without_full_stops(text: Text) -> Text:
    is_stop = np.zeros(len(text.vocabulary) + 1, bool)
    is_stop[text.vocabulary.ids(_FULL_STOPS)] = True
    return _shortened(text, lambda tokens, _: tokens.lengths - tokens.last(is_stop[tokens.ids]) * (tokens.lengths > 1))


def _shortened(text: Text, lengths: Callable[[ChunkTokens, slice], np.ndarray]) -> Text:
    """So many of each sentence's first tokens."""
    values, offsets = ArrayBuilder(np.int32), OffsetsBuilder()
    for chunk in text.tokens.chunks(_TOKENS_AT_ONCE):
        tokens = ChunkTokens.of(text, chunk)
        own = lengths(tokens, slice(*chunk))
        values.add(tokens.ids[np.arange(len(tokens.ids)) < (tokens.offsets[:-1] + own)[tokens.pairs]])
        offsets.add(own)
        release_pages()
    return Text(
        Ragged(values.array(), offsets.array()), text.vocabulary, language=text.language, tokenizer=text.tokenizer
    )


def _keys(text: Text, words: WordTraits) -> np.ndarray:
    """A hash of each sentence's words, in any order; or of all its tokens, if it has no word."""
    hashes, keys = _mixed(words.forms.astype(np.uint64) + np.uint64(1)), mapped_zeros(len(text), np.uint64)
    for chunk in text.tokens.chunks(_TOKENS_AT_ONCE):
        tokens = ChunkTokens.of(text, chunk)
        of_words, of_all = (tokens.reduced(np.add, each[tokens.ids]) for each in (hashes * words.is_word, hashes))
        keys[slice(*chunk)] = np.where(of_words, of_words, of_all)
        release_pages()
    return keys


def _mixed(values: np.ndarray) -> np.ndarray:
    for _ in range(3):
        values = (values ^ values >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
    return values
