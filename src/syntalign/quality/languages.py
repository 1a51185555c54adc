"""Whether each side of a pair is in its own language.

A copy aligns perfectly, so links cannot tell it from a translation. Its words can: "the" belongs to one side of the
corpus, while names and numbers stand on both sides equally often and say nothing.
"""

from typing import NamedTuple

import numpy as np

from syntalign.alignment.joint.model import JointModel
from syntalign.alignment.joint.scoring import JointScorer
from syntalign.alignment.joint.words import STEM, EncodedText, JointVocabulary, Statistics
from syntalign.data.bitext import Bitext, Text
from syntalign.data.vocabulary import Vocabulary, fold
from syntalign.quality.evidence import Tokens
from syntalign.runtime.chunks import Chunk

_SMOOTHING = 2.0  # in occurrences
_REPEATED_WORD = 0.12  # What any word in lower case counts, if both sides have it.
_IN_A_NAME = 0.2  # The weight of a foreign word in a name, such as "New York" or "Bank of America".
_LONGEST_PARTICLE = 3
_FAMILIAR_WORD = 3.0  # How many unknown words it makes up for.


class Languages(NamedTuple):
    """Values for each pair."""

    # About how many more of a side's words belong to the other language than to its own, on the worse side. A
    # translation is far below 0, and a list of names near 0.
    foreignness: np.ndarray
    # On the worse side, by how many its words that the model has never met outnumber the others, which weigh more.
    strangeness: np.ndarray
    same_words: np.ndarray  # Whether the sides differ in nothing but numbers, punctuation, case and order.


class LanguageCheck:
    """A model's word counts bound to a bitext. Threads call it at once, on chunks of pairs."""

    def __init__(self, model: JointModel, scorer: JointScorer, bitext: Bitext) -> None:
        source_words = bitext.source.vocabulary.words
        forms, ids = Vocabulary.encode(map(fold, source_words + bitext.target.vocabulary.words))
        self._forms = len(forms)
        source, target = (_occurrences(language, forms) for language in (model.source, model.target))
        self._sides = (
            _Side(
                bitext.source,
                ids[: len(source_words)],
                source,
                target,
                _familiar(model.parameters.source, scorer.source),
            ),
            _Side(
                bitext.target,
                ids[len(source_words) :],
                target,
                source,
                _familiar(model.parameters.target, scorer.target),
            ),
        )

    def __call__(self, chunk: Chunk) -> Languages:
        source, target = self._sides
        tokens = Tokens.of(source.text, chunk), Tokens.of(target.text, chunk)
        keys = [own.pairs * self._forms + side.forms[own.ids] for side, own in zip(self._sides, tokens, strict=True)]
        first = source.check(tokens[0], np.isin(keys[0], keys[1], kind="sort"))
        second = target.check(tokens[1], np.isin(keys[1], keys[0], kind="sort"))
        return Languages(
            np.maximum(first.foreignness, second.foreignness),
            np.maximum(first.strangeness, second.strangeness),
            first.same_words & second.same_words,
        )


class _Side:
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

    def check(self, tokens: Tokens, repeated: np.ndarray) -> Languages:
        """`repeated` marks the tokens that the other side has too; those occurrences are left out of the counts."""
        own, other = (np.maximum(counts[tokens.ids] - repeated, 0) for counts in (self.own, self.other))
        lean = (other - own) / (other + own + _SMOOTHING) * self.has_letters[tokens.ids]
        votes = lean * np.abs(lean) + _REPEATED_WORD * (repeated & self.is_lower[tokens.ids])
        votes[(votes > 0) & self._in_names(tokens)] *= _IN_A_NAME
        is_own_word = self.has_letters[tokens.ids] & ~repeated
        strangeness = tokens.sums(is_own_word * np.where(self.is_familiar[tokens.ids], -_FAMILIAR_WORD, 1))
        return Languages(tokens.sums(votes), strangeness, tokens.sums(is_own_word) == 0)

    def _in_names(self, tokens: Tokens) -> np.ndarray:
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
