"""What the default aligner shows of a pair: how well each side explains the other, and is in its own language."""

from typing import NamedTuple

import numpy as np

from syntalign.alignment.joint.model import JointModel
from syntalign.alignment.joint.passes import PassSettings
from syntalign.alignment.joint.scoring import JointScorer
from syntalign.alignment.joint.table import ONE_LINK, no_links, unpack
from syntalign.alignment.joint.words import STEM, WORD, EncodedText, JointVocabulary, Statistics
from syntalign.data.bitext import Bitext, Text
from syntalign.data.vocabulary import Vocabulary, fold
from syntalign.runtime.chunks import Chunk

# A word without a link adds its usual rate of links and this to a gap; a word with one takes _LINKED off.
_UNLINKED = 0.3
_LINKED = 0.7
_ONE_ROUND = PassSettings(rounds=1)  # More rounds give better links, but no better scores.

_SMOOTHING = 2.0  # in occurrences
_REPEATED_WORD = 0.12  # What any word in lower case counts, if both sides have it.
_IN_A_NAME = 0.2  # The weight of a foreign word in a name, such as "New York" or "Bank of America".
_LONGEST_PARTICLE = 3
_FAMILIAR_WORD = 3.0  # How many unknown words it makes up for.


class ChunkTokens(NamedTuple):
    """The tokens of one side of a chunk."""

    ids: np.ndarray
    pairs: np.ndarray  # Each token's pair, from the chunk's start.
    offsets: np.ndarray

    @classmethod
    def of(cls, text: Text, chunk: Chunk) -> "ChunkTokens":
        offsets = text.tokens.offsets[chunk.start : chunk.stop + 1]
        pairs = np.repeat(np.arange(chunk.size), np.diff(offsets))
        return cls(text.tokens.values[offsets[0] : offsets[-1]], pairs, offsets - offsets[0])

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Each sentence's sum of a value a token."""
        return np.bincount(self.pairs, values, len(self.offsets) - 1)

    def highest(self, values: np.ndarray) -> np.ndarray:
        """Each sentence's highest value, or 0 if that is higher."""
        highest = np.zeros(len(self.offsets) - 1)
        np.maximum.at(highest, self.pairs, values)
        return highest


class SideEvidence(NamedTuple):
    """What one side of each pair shows. Lengths are scaled so that the two languages' are alike on average."""

    words: np.ndarray
    letters: np.ndarray
    gain: np.ndarray  # The log of how much likelier a word is, on average, once the other side is known.
    linked: np.ndarray  # The share of its words that have a link.
    coverage: np.ndarray  # The same, where a word counts by how surely it has a link elsewhere.
    gap: np.ndarray  # The weight of its longest stretch of mostly unlinked words.
    last_gap: np.ndarray  # The same for stretches that reach the sentence's end.
    closed: np.ndarray  # Whether it ends in punctuation.


class LinkCheck:
    """How well the words of each side are explained by the other side. Threads call it at once, on chunks of pairs.

    A model has memorised the rare words of the pairs that it was trained on, good or bad. So each pair is aligned
    twice, the second time with its own links taken out of the counts.
    """

    def __init__(self, model: JointModel, scorer: JointScorer, bitext: Bitext) -> None:
        self._scorer = scorer
        parameters = model.parameters
        source, target = _size(model.source), _size(model.target)
        scale = np.sqrt(target / source)
        self._sides = (
            _LinkedText(bitext.source, scorer.source, model.source, parameters.source, scale),
            _LinkedText(bitext.target, scorer.target, model.target, parameters.target, 1 / scale),
        )
        # The share of the training text's words that have a link: low for free translations and for a small corpus.
        self.usual_share = float(model.pairs.counts.sum() / ONE_LINK * (1 / source[0] + 1 / target[0]) / 2)

    def __call__(self, chunk: Chunk) -> tuple[SideEvidence, SideEvidence]:
        own = self._scorer.e_step(chunk, _ONE_ROUND, no_links(chunk.size), count_jumps=False).links
        found = self._scorer.e_step(chunk, _ONE_ROUND, own, count_jumps=False)
        rows, columns, counts = unpack.py_func(found.links.packed)  # type: ignore[attr-defined]
        pairs = np.repeat(np.arange(chunk.size), np.diff(found.links.offsets))
        forward, reverse = found.log_likelihoods
        source, target = self._sides
        return (
            source.evidence(chunk, reverse, _LinkEnds(pairs, rows, counts / ONE_LINK)),
            target.evidence(chunk, forward, _LinkEnds(pairs, columns, counts / ONE_LINK)),
        )


class _LinkEnds(NamedTuple):
    """One end of each soft link."""

    pairs: np.ndarray
    positions: np.ndarray
    counts: np.ndarray


class _LinkedText:
    def __init__(
        self, text: Text, sentences: EncodedText, language: JointVocabulary, statistics: Statistics, scale: np.ndarray
    ) -> None:
        self.text = text
        self.scale = scale
        entries, words = sentences.entries[:, WORD], text.vocabulary.words
        self.links = statistics.links[entries]
        self.surprise = np.log(statistics.rarity[entries].astype(float))
        self.occurrences = np.append(language.occurrences, 1)[np.minimum(entries, len(language.words))]
        self.letters = np.fromiter(map(len, words), np.int32, len(words))
        self.is_mark = np.fromiter((not word[-1:].isalnum() for word in words), bool, len(words))

    def evidence(self, chunk: Chunk, log_likelihoods: np.ndarray, ends: _LinkEnds) -> SideEvidence:
        tokens = ChunkTokens.of(self.text, chunk)
        ids, lengths = tokens.ids, np.diff(tokens.offsets)
        linked = np.minimum(np.bincount(tokens.offsets[ends.pairs] + ends.positions, ends.counts, len(ids)), 1)
        rate = np.clip((self.links[ids] - linked) / (self.occurrences[ids] + 1), 0, 1)
        gap, last_gap = max_run_sums(tokens, (1 - linked) * (rate + _UNLINKED) - linked * _LINKED)
        is_last = np.diff(tokens.pairs, append=chunk.size) > 0
        return SideEvidence(
            words=lengths * self.scale[0],
            letters=tokens.sums(self.letters[ids]) * self.scale[1],
            gain=(log_likelihoods + tokens.sums(self.surprise[ids])) / (lengths + 1),
            linked=tokens.sums(linked) / np.maximum(lengths, 1),
            coverage=(tokens.sums(linked * rate**2) + 0.5) / (tokens.sums(rate**2) + 0.5),
            gap=gap,
            last_gap=last_gap,
            closed=tokens.sums(is_last & self.is_mark[ids]) > 0,
        )


def _size(language: JointVocabulary) -> np.ndarray:
    """The words and the letters of the training text."""
    letters = np.fromiter(map(len, language.words.words), np.int32, len(language.words))
    return np.array([language.occurrences.sum(), max((language.occurrences * letters).sum(), 1)])


def max_run_sums(tokens: ChunkTokens, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sentence's highest sum of consecutive weights, and its highest sum of final ones."""
    # Whole numbers, so that a sentence's sums do not depend on those before it. Each sentence starts lower than
    # any earlier one reached, so that the running minimum starts anew.
    units = np.rint(weights * ONE_LINK).astype(np.int64)
    after = np.cumsum(units) - tokens.pairs * (np.abs(units).sum() + 1)
    runs = (after - np.minimum.accumulate(after - units)) / ONE_LINK
    is_last = np.diff(tokens.pairs, append=len(tokens.offsets)) > 0
    return tokens.highest(runs), tokens.highest(runs * is_last)


class LanguageEvidence(NamedTuple):
    """Values for each pair."""

    # About how many more of a side's words belong to the other language than to its own, on the worse side. A
    # translation is far below 0, and a list of names near 0.
    foreignness: np.ndarray
    # On the worse side, by how many its words that the model has never met outnumber the others, which weigh more.
    strangeness: np.ndarray
    same_words: np.ndarray  # Whether the sides differ in nothing but numbers, punctuation, case and order.


class LanguageCheck:
    """Whether each side of a pair is in its own language. Threads call it at once, on chunks of pairs.

    A copy aligns perfectly, so links cannot tell it from a translation. Its words can: "the" belongs to one side of
    the corpus, while names and numbers stand on both sides equally often and say nothing.
    """

    def __init__(self, model: JointModel, scorer: JointScorer, bitext: Bitext) -> None:
        source_words = bitext.source.vocabulary.words
        forms, ids = Vocabulary.encode(map(fold, source_words + bitext.target.vocabulary.words))
        self._forms = len(forms)
        source, target = (_occurrences(language, forms) for language in (model.source, model.target))
        self._sides = (
            _WordCounts(
                bitext.source,
                ids[: len(source_words)],
                source,
                target,
                _familiar(model.parameters.source, scorer.source),
            ),
            _WordCounts(
                bitext.target,
                ids[len(source_words) :],
                target,
                source,
                _familiar(model.parameters.target, scorer.target),
            ),
        )

    def __call__(self, chunk: Chunk) -> LanguageEvidence:
        source, target = self._sides
        tokens = ChunkTokens.of(source.text, chunk), ChunkTokens.of(target.text, chunk)
        keys = [own.pairs * self._forms + side.forms[own.ids] for side, own in zip(self._sides, tokens, strict=True)]
        first = source.check(tokens[0], np.isin(keys[0], keys[1], kind="sort"))
        second = target.check(tokens[1], np.isin(keys[1], keys[0], kind="sort"))
        return LanguageEvidence(
            np.maximum(first.foreignness, second.foreignness),
            np.maximum(first.strangeness, second.strangeness),
            first.same_words & second.same_words,
        )


class _WordCounts:
    def __init__(
        self, text: Text, forms: np.ndarray, own: np.ndarray, other: np.ndarray, is_familiar: np.ndarray
    ) -> None:
        self.is_familiar = is_familiar
        self.text = text
        self.forms = forms
        self.own, self.other = own[forms], other[forms]
        words = text.vocabulary.words
        self.has_letters = np.array([any(map(str.isalpha, word)) for word in words], bool)
        self.is_capitalized = np.array([word.istitle() and word[-1] != "." for word in words], bool)
        self.is_short = np.array([len(word) <= _LONGEST_PARTICLE for word in words], bool)
        self.is_lower = np.array([word.isalpha() and word == word.lower() for word in words], bool)

    def check(self, tokens: ChunkTokens, repeated: np.ndarray) -> LanguageEvidence:
        """`repeated` marks the tokens that the other side has too; those occurrences are left out of the counts."""
        own, other = (np.maximum(counts[tokens.ids] - repeated, 0) for counts in (self.own, self.other))
        lean = (other - own) / (other + own + _SMOOTHING) * self.has_letters[tokens.ids]
        votes = lean * np.abs(lean) + _REPEATED_WORD * (repeated & self.is_lower[tokens.ids])
        votes[(votes > 0) & self._in_names(tokens)] *= _IN_A_NAME
        is_own_word = self.has_letters[tokens.ids] & ~repeated
        strangeness = tokens.sums(is_own_word * np.where(self.is_familiar[tokens.ids], -_FAMILIAR_WORD, 1))
        return LanguageEvidence(tokens.sums(votes), strangeness, tokens.sums(is_own_word) == 0)

    def _in_names(self, tokens: ChunkTokens) -> np.ndarray:
        capital = self.is_capitalized[tokens.ids]
        is_first, is_last = np.diff(tokens.pairs, prepend=-1) > 0, np.diff(tokens.pairs, append=-1) != 0
        after_capital, before_capital = np.roll(capital, 1) & ~is_first, np.roll(capital, -1) & ~is_last
        is_particle = after_capital & before_capital & self.is_short[tokens.ids]
        return np.where(capital, ~is_first | before_capital, is_particle)


def _familiar(statistics: Statistics, sentences: EncodedText) -> np.ndarray:
    """Whether each word's stem occurs more than once in the training text. The last entry is the unknown one."""
    return np.asarray(statistics.rarity[sentences.entries[:, STEM]] < statistics.rarity[-1])


def _occurrences(language: JointVocabulary, forms: Vocabulary) -> np.ndarray:
    return np.append(language.occurrences, 0)[language.words.ids(forms.words)]  # UNKNOWN is -1.
