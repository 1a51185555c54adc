"""Whether each side of a pair is in that side's language, learned from the corpus and so for any language.

A model that has met a few hundred French sentences among the German ones aligns them well. So each side is taken for
a mixture of its main language and of foreign text, and EM divides it. Each part has a model of words, which backs off
to one of their letters. A topic would make a part of its own too, but on both sides: so a sentence is foreign only as
far as the same division does not show in the pair's other side.
"""

import math
from typing import NamedTuple

import numpy as np

from syntalign.alignment.joint.model import JointModel
from syntalign.alignment.joint.table import ONE_LINK
from syntalign.data.ragged import offsets_from
from syntalign.quality.judged_text import ChunkTokens, JudgedText
from syntalign.quality.odds import expit, logit
from syntalign.quality.word_lists import WordListCheck, detected_languages
from syntalign.runtime.indexing import unsigned_range
from syntalign.runtime.jit import kernel

_ORDER = 4  # The letters of the longest n-gram.
_LETTER_SMOOTHING = 12.0
_ALPHABET = 60
_LONGEST_WORD = 24
_MODEL_WORDS = 20_000  # The commonest of a loaded model's words, from which spelling is learned too.
_WORDS_AT_ONCE = 1 << 16

_NEW_WORDS, _NEW_WORDS_AT_LEAST = 2.0, 20.0  # The weight of spelling, in occurrences for each distinct word.
# Close languages have much in common, so the foreign part learns from the main one too: from this share of its
# spellings, and from so many occurrences of its words.
_BORROWED_SPELLING, _BORROWED_WORDS = 0.15, 20.0
_SEEDS = 0.05  # The share of the sentences, the most suspect, that the foreign part starts with.
_ROUNDS = 4
_MOST_FOR_A_WORD = 5.0
_MARGIN = 0.1  # The log odds that a foreign word must bring.
_SUSPICION, _CONTROL = 2.0, 1.3  # How much those count in the log odds of a sentence.
_LEAST_PRIOR, _HIGHEST_PRIOR, _LEAST_SHARE = -4.0, -1.5, 0.2


class _Letters:
    """The hashed n-grams of some words, for a model of spelling that leaves each word's own letters out."""

    def __init__(self, words: list[str], bits: int) -> None:
        ended = [word[:_LONGEST_WORD] + " " for word in words]
        codes = np.frombuffer("".join(ended).encode("utf-32-le", "replace"), np.uint32)
        self._offsets, self._size = offsets_from(list(map(len, ended))), 1 << bits
        # For each letter and each length: the key of the n-gram that ends in it, and of that n-gram less the letter.
        self._keys, context = np.empty((len(codes), _ORDER, 2), np.uint32), np.zeros(len(codes), np.uint32)
        for order in range(_ORDER):
            gram = (context + codes) * np.uint32(0x9E3779B1)
            gram = (gram ^ gram >> 15) * np.uint32(0x85EBCA6B)
            self._keys[:, order, 0], self._keys[:, order, 1] = gram >> 32 - bits, context >> 32 - bits
            context = np.roll(gram, 1)
            context[self._offsets[:-1]] = 1 << 31

    def counts(self, weights: np.ndarray) -> np.ndarray:
        counts = np.zeros((_ORDER, 2, self._size), np.float32)
        count_grams(self._keys, self._offsets, weights, counts)
        return counts

    def log_probabilities(self, counts: np.ndarray, own: np.ndarray) -> np.ndarray:
        """Each word's, by n-grams of as many lengths as `counts` has."""
        logs = np.empty(len(own))
        find_spelling_chances(self._keys, self._offsets, counts, own, logs)
        return logs


@kernel
def count_grams(keys: np.ndarray, offsets: np.ndarray, weights: np.ndarray, counts: np.ndarray) -> None:
    for word in range(len(weights)):
        if weights[word]:
            for letter in unsigned_range(offsets[word], offsets[word + 1]):
                for order in range(len(counts)):
                    counts[order, 0, keys[letter, order, 0]] += weights[word]
                    counts[order, 1, keys[letter, order, 1]] += weights[word]


@kernel
def find_spelling_chances(
    keys: np.ndarray, offsets: np.ndarray, counts: np.ndarray, own: np.ndarray, logs: np.ndarray
) -> None:
    """The log of each word's, with its `own` weight taken out of the counts."""
    for word in range(len(own)):
        product = 1.0
        for letter in unsigned_range(offsets[word], offsets[word + 1]):
            chance = 1 / _ALPHABET
            for order in range(len(counts)):
                contexts = max(counts[order, 1, keys[letter, order, 1]] - own[word], 0.0)
                grams = min(max(counts[order, 0, keys[letter, order, 0]] - own[word], 0.0), contexts)
                chance = (grams + _LETTER_SMOOTHING * chance) / (contexts + _LETTER_SMOOTHING)
            product *= chance
        logs[word] = math.log(max(product, 1e-300))


class _Language:
    """One side's words. Its arrays have a value for each form of `JudgedText`, and for some more of the model's."""

    def __init__(self, model: JointModel, judged: JudgedText, side: int, sample: ChunkTokens) -> None:
        words, forms, known = judged.words[side], judged.forms, (model.source, model.target)[side]
        more = [word for word in known.words.words[:_MODEL_WORDS] if word not in forms and word.isalpha()]
        self._spellings = forms.words + more
        is_used = np.arange(len(self._spellings)) >= len(forms)
        is_used[words.forms[words.is_word]] = True
        in_model = known.words.ids(self._spellings)
        self.sample = sample
        self.in_sample = np.bincount(sample.ids, minlength=len(is_used)).astype(float)
        self.counts = np.maximum(self.in_sample, np.append(known.occurrences, 0)[in_model] * is_used)
        self.total = max(float(self.counts.sum()), 1)
        self.new_words = _NEW_WORDS * np.count_nonzero(self.counts) + _NEW_WORDS_AT_LEAST
        self.letters = np.fromiter(map(len, self._spellings), np.int64, len(is_used)).clip(0, _LONGEST_WORD) + 1

        commonest = np.argsort(-self.counts, kind="stable")[:_MODEL_WORDS]
        is_learned = self.in_sample > 0
        is_learned[commonest] |= self.counts[commonest] > 0
        self._learned, self._others = np.flatnonzero(is_learned), np.flatnonzero(is_used & ~is_learned)
        self._bits = int(np.clip(np.log2(len(self._learned) + 1) + 3, 12, 17))
        self._letters, every = self._letters_of(self._learned), np.ones(len(self._learned))
        self._grams = self._letters.counts(every)
        by_letter, self.spelling = self._spelled([(self._grams[:1], every), (self._grams, every)], others=True)

        # Each of these is 0 for the average word.
        as_word = (np.maximum(self.counts - 1, 0) + self.new_words * self.spelling) / (self.total + self.new_words)
        self.oddness, self.rivalry = (
            values - values @ self.counts / self.total
            for values in (np.log(by_letter / as_word), np.append(_rivalry(model, side), 0)[in_model])
        )
        self.misspelling = np.log(by_letter / self.spelling)
        usual = self.misspelling[self._learned].sum() / max(self.letters[self._learned].sum(), 1)
        self.misspelling -= usual * self.letters

    def _spelled(self, models: list[tuple[np.ndarray, np.ndarray]], *, others: bool) -> np.ndarray:
        """The probabilities of the words' letters. A model is counts, and each learned word's own weight in them."""
        logs = np.zeros((len(models), len(self.counts)))
        logs[:, self._learned] = [self._letters.log_probabilities(*model) for model in models]
        for start in range(0, len(self._others) * others, _WORDS_AT_ONCE):
            rows = self._others[start : start + _WORDS_AT_ONCE]
            letters = self._letters_of(rows)
            logs[:, rows] = [letters.log_probabilities(counts, np.zeros(len(rows))) for counts, _ in models]
        return np.exp(logs.clip(-300))

    def _letters_of(self, rows: np.ndarray) -> _Letters:
        return _Letters([self._spellings[row] for row in rows.tolist()], self._bits)

    def divided(self, shares: np.ndarray, *, by_spelling: bool, others: bool = False) -> "_Division":
        """Into the main part, and a foreign one that has these shares of the sample's sentences."""
        foreign = np.bincount(self.sample.ids, shares[self.sample.pairs], len(self.counts)).astype(float)
        of_word = foreign / np.maximum(self.in_sample, 1)
        main_spelling = foreign_spelling = self.spelling
        if by_spelling:
            weights = np.minimum(1.5 * of_word[self._learned], 1)
            grams = self._letters.counts(weights)
            borrowing = grams + np.float32(_BORROWED_SPELLING) * self._grams, weights + _BORROWED_SPELLING
            main_spelling, foreign_spelling = self._spelled(
                [(self._grams - grams, 1 - weights), borrowing], others=others
            )
        new_words = _NEW_WORDS * np.minimum(foreign, 1).sum() + _NEW_WORDS_AT_LEAST
        borrowed = _BORROWED_WORDS * np.maximum(self.counts - 1 - foreign, 0) / self.total
        return _Division(
            self.in_sample,
            foreign,
            self.counts - self.in_sample,
            main_spelling * self.new_words,
            foreign_spelling * new_words + borrowed,
            float(np.log((self.total - of_word @ self.counts + self.new_words) / (foreign.sum() + new_words))),
        )

    def means(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(self.sample.sums(values[self.sample.ids]) / (self.sample.lengths + 1))


def _rivalry(model: JointModel, side: int) -> np.ndarray:
    """For each of the model's words: the log of how much more often those that it translates go by other words."""
    own, other, links = model.pairs[side], model.pairs[1 - side], model.pairs.counts / ONE_LINK
    shares = np.maximum(links, 0.3) / (model.word_links[1 - side][other] + 0.3)
    sums = np.bincount(own, links * np.log(shares).clip(-6, 0), len(model.word_links[side]))
    return np.asarray(-sums / (model.word_links[side] + 0.3))


class _Division(NamedTuple):
    """Each form's occurrences in the sample, in its foreign part and elsewhere; and what smoothing adds to a part."""

    in_sample: np.ndarray
    foreign: np.ndarray
    elsewhere: np.ndarray
    main_smoothing: np.ndarray
    foreign_smoothing: np.ndarray
    log_ratio: float  # Of the main part's size to the foreign one's.

    def log_odds(self, words: ChunkTokens, is_sampled: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """That each sentence is foreign, with its own words left out of the counts."""
        odds = np.empty(len(words.ids))
        find_foreign_odds(self, words, is_sampled, shares, odds)
        return words.sums(np.clip(np.log(odds) + self.log_ratio, -_MOST_FOR_A_WORD, _MOST_FOR_A_WORD))


@kernel
def find_foreign_odds(
    division: _Division, words: ChunkTokens, is_sampled: np.ndarray, shares: np.ndarray, odds: np.ndarray
) -> None:
    for token in range(len(odds)):
        form, pair = words.ids[token], words.pairs[token]
        sampled = max(division.in_sample[form] - is_sampled[pair], 0.0)
        foreign = min(max(division.foreign[form] - shares[pair], 0.0), sampled)
        elsewhere = max(division.elsewhere[form] - 1 + is_sampled[pair], 0.0)
        main = sampled - foreign + elsewhere * (sampled - foreign + 1) / (sampled + 1)
        odds[token] = (foreign + division.foreign_smoothing[form]) / (main + division.main_smoothing[form])


class _Mixture:
    """The foreign part of one side."""

    def __init__(self, own: _Language, other: _Language) -> None:
        lengths, everywhere = own.sample.lengths, np.ones(len(own.sample.lengths), bool)
        suspicion = np.zeros(len(lengths))
        for ours, theirs in ((own.oddness, other.oddness), (own.rivalry, other.rivalry)):
            suspicion += _standardized((own.means(ours) - np.maximum(other.means(theirs), 0)) * np.sqrt(lengths))
        suspicion = _standardized(suspicion)
        self.shares = np.zeros(len(lengths))
        self.shares[np.argsort(-suspicion, kind="stable")[: int(_SEEDS * len(lengths))]] = 1
        odds = np.zeros(len(lengths))
        for _ in range(_ROUNDS):
            if self.shares.sum() < 1:
                break
            odds = own.divided(self.shares, by_spelling=True).log_odds(own.sample, everywhere, self.shares)
            control = other.divided(self.shares, by_spelling=False).log_odds(other.sample, everywhere, self.shares)
            odds -= _CONTROL * np.maximum(control, 0)
            prior = np.clip(logit(self.shares.mean()) - 0.5, _LEAST_PRIOR, _HIGHEST_PRIOR)
            self.shares = expit(odds + _SUSPICION * suspicion - _MARGIN * lengths + prior) * (lengths > 0)
            self.shares[self.shares < _LEAST_SHARE] = 0
        self.own = own.divided(self.shares, by_spelling=True, others=True)
        self.control = other.divided(self.shares, by_spelling=False)
        self.size = float(self.shares.sum())
        self.distance = float(self.shares @ odds / (self.shares @ lengths + 20))  # In log odds for each word.


def _standardized(values: np.ndarray) -> np.ndarray:
    return values / (values.std() + 1e-6) if len(values) else values


class LanguageCheck:
    """Threads call it at once, on chunks of pairs. Words that both sides have, such as names, say nothing here."""

    def __init__(self, model: JointModel, judged: JudgedText) -> None:
        self._words = judged.words
        source, target = (ChunkTokens.of_rows(text, judged.sample) for text in judged.texts)
        sample = self._own_words((source, target), judged.shared(source, target))
        languages = [_Language(model, judged, side, sample[side]) for side in range(2)]
        self._mixtures = _Mixture(*languages), _Mixture(*languages[::-1])
        found = [detected_languages(judged.forms.words, own) for own in sample]
        self._lists = [
            WordListCheck(judged.forms.words, sample[side], found[side], found[1 - side]) for side in range(2)
        ]
        self._values = [
            np.array([one.oddness, one.rivalry, one.misspelling, one.letters, one.counts <= 1], np.float32)
            for one in languages
        ]

    def _own_words(self, tokens: tuple[ChunkTokens, ...], shared: tuple[np.ndarray, ...]) -> list[ChunkTokens]:
        return [
            own._replace(ids=words.forms[own.ids]).only(words.is_word[own.ids] & ~is_shared)
            for own, words, is_shared in zip(tokens, self._words, shared, strict=True)
        ]

    def __call__(
        self, tokens: tuple[ChunkTokens, ...], shared: tuple[np.ndarray, ...], places: np.ndarray
    ) -> list[dict[str, np.ndarray]]:
        """Each side's features. `places` are those of the pairs in the sample."""
        words, features = self._own_words(tokens, shared), []
        for side, mixture in enumerate(self._mixtures):
            own, lengths, shares = words[side], words[side].lengths, np.append(mixture.shares, 0)[places]
            odds = mixture.own.log_odds(own, places >= 0, shares)
            oddness, rivalry, misspelling, letters, unknown = (
                own.sums(values[own.ids]) for values in self._values[side]
            )
            features.append(
                {
                    "own words": np.log1p(lengths),
                    "own letters": np.log1p(np.minimum(letters, 100)),
                    "foreign": np.arcsinh(odds / 2),
                    "foreign for each word": odds / (lengths + 1),
                    "same topic": np.arcsinh(mixture.control.log_odds(words[1 - side], places >= 0, shares) / 2),
                    "foreign part": np.full(len(places), np.log1p(min(mixture.size, 200))),
                    "distance": np.full(len(places), np.clip(mixture.distance, 0, 3)),
                    "odd": np.arcsinh(oddness / 8),
                    "odd for each word": np.arcsinh(oddness / (lengths + 1) / 2),
                    "rivals": np.arcsinh(rivalry / 3),
                    "rivals for each word": rivalry / (lengths + 1),
                    "misspelled": misspelling / (letters + 5),
                    "unknown": unknown / (lengths + 1),
                    "by word lists": self._lists[side](own),
                }
            )
        return features
