"""How well the words of each side of a pair are explained by the other side.

A model has memorised the rare words of the pairs that it was trained on, good or bad. So each pair is aligned twice,
the second time with its own links taken out of the counts.
"""

from typing import NamedTuple

import numpy as np

from syntalign.alignment.joint.model import JointModel
from syntalign.alignment.joint.passes import PassSettings
from syntalign.alignment.joint.scoring import JointScorer
from syntalign.alignment.joint.table import ONE_LINK, no_links, unpack
from syntalign.alignment.joint.words import WORD, EncodedText, JointVocabulary, Statistics
from syntalign.data.bitext import Bitext, Text
from syntalign.runtime.chunks import Chunk

# A word without a link adds its usual rate of links and this to a gap; a word with one takes _LINKED off.
_UNLINKED = 0.3
_LINKED = 0.7
_ONE_ROUND = PassSettings(rounds=1)  # More rounds give better links, but no better scores.


class Tokens(NamedTuple):
    """The tokens of one side of a chunk."""

    ids: np.ndarray
    pairs: np.ndarray  # Each token's pair, from the chunk's start.
    offsets: np.ndarray

    @classmethod
    def of(cls, text: Text, chunk: Chunk) -> "Tokens":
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


class Evidence(NamedTuple):
    """What one side of each pair shows. Lengths are scaled so that the two languages' are alike on average."""

    words: np.ndarray
    letters: np.ndarray
    gain: np.ndarray  # The log of how much likelier a word is, on average, once the other side is known.
    linked: np.ndarray  # The share of its words that have a link.
    coverage: np.ndarray  # The same, where a word counts by how surely it has a link elsewhere.
    gap: np.ndarray  # The weight of its longest stretch of mostly unlinked words.
    last_gap: np.ndarray  # The same for stretches that reach the sentence's end.
    closed: np.ndarray  # Whether it ends in punctuation.


class Examiner:
    """A model bound to a bitext. Threads call it at once, on chunks of pairs."""

    def __init__(self, model: JointModel, scorer: JointScorer, bitext: Bitext) -> None:
        self._scorer = scorer
        parameters = model.parameters
        source, target = _size(model.source), _size(model.target)
        scale = np.sqrt(target / source)
        self._sides = (
            _Side(bitext.source, scorer.source, model.source, parameters.source, scale),
            _Side(bitext.target, scorer.target, model.target, parameters.target, 1 / scale),
        )
        # The share of the training text's words that have a link: low for free translations and for a small corpus.
        self.usual_share = float(model.pairs.counts.sum() / ONE_LINK * (1 / source[0] + 1 / target[0]) / 2)

    def __call__(self, chunk: Chunk) -> tuple[Evidence, Evidence]:
        own = self._scorer.e_step(chunk, _ONE_ROUND, no_links(chunk.size), count_jumps=False).links
        found = self._scorer.e_step(chunk, _ONE_ROUND, own, count_jumps=False)
        rows, columns, counts = unpack.py_func(found.links.packed)  # type: ignore[attr-defined]
        pairs = np.repeat(np.arange(chunk.size), np.diff(found.links.offsets))
        forward, reverse = found.log_likelihoods
        source, target = self._sides
        return (
            source.evidence(chunk, reverse, _Ends(pairs, rows, counts / ONE_LINK)),
            target.evidence(chunk, forward, _Ends(pairs, columns, counts / ONE_LINK)),
        )


class _Ends(NamedTuple):
    """One end of each soft link."""

    pairs: np.ndarray
    positions: np.ndarray
    counts: np.ndarray


class _Side:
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

    def evidence(self, chunk: Chunk, log_likelihoods: np.ndarray, ends: _Ends) -> Evidence:
        tokens = Tokens.of(self.text, chunk)
        ids, lengths = tokens.ids, np.diff(tokens.offsets)
        linked = np.minimum(np.bincount(tokens.offsets[ends.pairs] + ends.positions, ends.counts, len(ids)), 1)
        rate = np.clip((self.links[ids] - linked) / (self.occurrences[ids] + 1), 0, 1)
        gap, last_gap = _gaps(tokens, (1 - linked) * (rate + _UNLINKED) - linked * _LINKED)
        is_last = np.diff(tokens.pairs, append=chunk.size) > 0
        return Evidence(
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


def _gaps(tokens: Tokens, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sentence's highest sum of consecutive weights, and its highest sum of final ones."""
    # Whole numbers, so that a sentence's sums do not depend on those before it. Each sentence starts lower than
    # any earlier one reached, so that the running minimum starts anew.
    units = np.rint(weights * ONE_LINK).astype(np.int64)
    after = np.cumsum(units) - tokens.pairs * (np.abs(units).sum() + 1)
    runs = (after - np.minimum.accumulate(after - units)) / ONE_LINK
    is_last = np.diff(tokens.pairs, append=len(tokens.offsets)) > 0
    return tokens.highest(runs), tokens.highest(runs * is_last)
