"""A corpus as the checks read it: its words' forms and kinds, and which pairs are copies or repeats."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from syntalign.data.bitext import Bitext, Text
from syntalign.data.ragged import Ragged, row_places
from syntalign.data.vocabulary import Vocabulary
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.mapped import ArrayBuilder, OffsetsBuilder, release_pages
from syntalign.text.placeholders import is_placeholder

_FULL_STOPS = list(".。｡．।۔։።")
_TOKENS_AT_ONCE = 1 << 20
_SAMPLE_TOKENS = 500_000
_UNIT = 4096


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
        places, offsets = row_places(text.tokens.offsets, rows)
        return cls(text.tokens.values[places], np.repeat(np.arange(len(rows)), np.diff(offsets)), offsets)

    def only(self, kept: np.ndarray) -> "ChunkTokens":
        pairs = self.pairs[kept]
        return ChunkTokens(self.ids[kept], pairs, np.searchsorted(pairs, np.arange(len(self.offsets))))

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Each sentence's sum of a value a token."""
        return self.reduced(np.add, values.astype(float, copy=False))

    def highest(self, values: np.ndarray) -> np.ndarray:
        """Each sentence's highest value, or 0 if that is higher."""
        return np.maximum(self.reduced(np.maximum, values), 0)

    def first(self, values: np.ndarray) -> np.ndarray:
        """Each sentence's first value, or 0 if it is empty."""
        return np.append(values, 0)[self.offsets[:-1]] * (self.lengths > 0)

    def last(self, values: np.ndarray) -> np.ndarray:
        return np.append(values, 0)[self.offsets[1:] - 1] * (self.lengths > 0)

    def reduced(self, function: np.ufunc, values: np.ndarray) -> np.ndarray:
        result, filled = np.zeros(len(self.offsets) - 1, values.dtype), self.lengths > 0
        result[filled] = function.reduceat(values, self.offsets[:-1][filled])
        return result


def max_run_sums(tokens: ChunkTokens, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each sentence's highest sum of consecutive weights, of first ones, and of final ones."""
    # Whole numbers, so that a sentence's sums do not depend on those before it. Each sentence starts lower than
    # any earlier one reached, so that the running minimum starts anew.
    units = np.rint(weights * _UNIT).astype(np.int64)
    after = np.cumsum(units) - tokens.pairs * (np.abs(units).sum() + 1)
    before = after - units
    runs = (after - np.minimum.accumulate(before)) / _UNIT
    from_start = (after - tokens.first(before)[tokens.pairs]) / _UNIT
    return tokens.highest(runs), tokens.highest(from_start), np.maximum(tokens.last(runs), 0)


class WordTraits(NamedTuple):
    """A value for each entry of one side's vocabulary."""

    forms: np.ndarray  # In `JudgedText.forms`.
    is_word: np.ndarray  # It has a letter, and is no placeholder.
    letters: np.ndarray

    @classmethod
    def of(cls, vocabulary: Vocabulary, forms: np.ndarray) -> "WordTraits":
        words = vocabulary.words
        is_word = [word.isalpha() or (any(map(str.isalpha, word)) and not is_placeholder(word)) for word in words]
        return cls(forms, np.array(is_word, bool), np.fromiter(map(len, words), np.int32, len(words)))


class JudgedText:
    """`bitext` is the corpus without its final full stops, which the classifier must not see."""

    def __init__(self, bitext: Bitext) -> None:
        texts = bitext.source, bitext.target
        self.texts = _without_full_stops(bitext.source), _without_full_stops(bitext.target)
        self.bitext = Bitext(*self.texts)
        self.has_stop = [
            whole.tokens.lengths > own.tokens.lengths for whole, own in zip(texts, self.texts, strict=True)
        ]
        source, target = (text.vocabulary.forms(is_raw=text.tokenizer is not None) for text in texts)
        self.forms, ids = Vocabulary.encode(source + target)
        self.words = (
            WordTraits.of(bitext.source.vocabulary, ids[: len(source)]),
            WordTraits.of(bitext.target.vocabulary, ids[len(source) :]),
        )
        source_keys, target_keys = map(_keys, self.texts, self.words)
        # Numbers, punctuation, case and the order of words make no difference to either of these.
        self.is_copy: np.ndarray = source_keys == target_keys
        self.has_new_source = np.append(True, source_keys[1:] != source_keys[:-1])  # Against the pair before it.
        keys = (_mixed(source_keys) + target_keys) * (bitext.alignable_lengths()[0] > 0)
        _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
        self.first_of = firsts[groups]  # The first pair that has the same words.

    @property
    def is_first(self) -> np.ndarray:
        return np.asarray(self.first_of == np.arange(len(self.first_of)))

    @cached_property
    def sample(self) -> np.ndarray:
        """Evenly spaced pairs, from which the checks learn what is usual. They are neither copies nor repeats."""
        source, target = self.bitext.alignable_lengths()
        rows = np.flatnonzero(self.is_first & ~self.is_copy & (source > 0))
        tokens = int(source[rows].sum()) + int(target[rows].sum())
        size = min(len(rows) * _SAMPLE_TOKENS // max(tokens, 1), len(rows))
        return rows[np.arange(size) * len(rows) // max(size, 1)]

    def places_in_sample(self, chunk: Chunk) -> np.ndarray:
        """Where each pair, or the one that it repeats, stands in `sample`; -1 if nowhere."""
        firsts = self.first_of[slice(*chunk)]
        places = np.searchsorted(self.sample, firsts)
        return np.where(np.append(self.sample, -1)[places] == firsts, places, -1)

    def shared(self, source: ChunkTokens, target: ChunkTokens) -> tuple[np.ndarray, np.ndarray]:
        """Which tokens of each side the pair's other side has too."""
        ours, theirs = (
            tokens.pairs * len(self.forms) + words.forms[tokens.ids]
            for tokens, words in zip((source, target), self.words, strict=True)
        )
        return _among(ours, theirs), _among(theirs, ours)


def _among(keys: np.ndarray, others: np.ndarray) -> np.ndarray:
    others = np.append(np.sort(others), -1)
    return np.asarray(others[np.searchsorted(others[:-1], keys)] == keys)


def to_learn_from(bitext: Bitext, judged: JudgedText) -> Bitext:
    """The text to train on when its own pairs are to be scored: copies and repeats are emptied, unless all are.

    A copy would teach that words translate as themselves, and a bad pair's repeat would vouch for it.
    """
    kept = judged.is_first & ~judged.is_copy
    if kept.all() or not bitext.alignable_lengths()[0][kept].any():
        return bitext
    source, target = (_shortened(text, text.tokens.lengths * kept) for text in (bitext.source, bitext.target))
    return Bitext(source, target, origins=bitext.origins)


def _without_full_stops(text: Text) -> Text:
    lengths = text.tokens.lengths
    is_stop = np.zeros(len(text.vocabulary) + 1, bool)
    is_stop[text.vocabulary.ids(_FULL_STOPS)] = True
    for chunk in text.tokens.chunks(_TOKENS_AT_ONCE):
        rows = chunk.start + np.flatnonzero(lengths[slice(*chunk)] > 1)
        lengths[rows] -= is_stop[text.tokens.values[text.tokens.offsets[rows + 1] - 1]]
        release_pages()
    return _shortened(text, lengths)


def _shortened(text: Text, lengths: np.ndarray) -> Text:
    """So many of each sentence's first tokens."""
    values, offsets = ArrayBuilder(np.int32), OffsetsBuilder()
    for chunk in text.tokens.chunks(_TOKENS_AT_ONCE):
        tokens, own = ChunkTokens.of(text, chunk), lengths[slice(*chunk)]
        values.add(tokens.ids[np.arange(len(tokens.ids)) < (tokens.offsets[:-1] + own)[tokens.pairs]])
        offsets.add(own)
        release_pages()
    return Text(
        Ragged(values.array(), offsets.array()), text.vocabulary, language=text.language, tokenizer=text.tokenizer
    )


def _keys(text: Text, words: WordTraits) -> np.ndarray:
    """A hash of each sentence's words, in any order; or of all its tokens, if it has no word."""
    hashes, keys = _mixed(words.forms.astype(np.uint64) + np.uint64(1)), np.zeros(len(text), np.uint64)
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
