"""A negation on one side of a pair, where the other has nothing that could stand for it.

Small lists say how a language negates. A model's links add the words that the lists lack, and serve alone in a language
that has no list. Translators also turn "do not forget" into "remember", so a negation counts as lost only where the
rest of the pair is translated closely enough to leave no room for that.
"""

import re
import tomllib
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import accumulate, pairwise
from math import exp, inf, log, sqrt
from typing import Any, NamedTuple

import numpy as np

from syntalign.quality.translations import KnownWords, Translations, WordTraits, start_alike
from syntalign.runtime.jit import kernel

# The log odds of a fault are a weighted sum of features. benchmarks/conflicts.py --fit prints the weights.
WEIGHTS = np.array(
    [-0.84, -0.2, -0.38, -3.83, 0.11, 0.69, -1.13, -0.38, -0.07, -0.44, -0.76, -0.41, 0.13, 3.63, -2.83, -0.65, -0.83]
)

# The share of a word's occurrences that are linked to a negator, if it may stand for one, and if it is one.
_MAY_NEGATE = 0.02
_NEGATES = 0.3
_LEAST_ANSWERED = 0.6  # By the words so learned, or the other side's negators are not checked.
_LEAST_ODDS_WITHOUT_LIST = 0.6  # Fewer of such a language's negative words are known than the weights assume.
_LEAST_OCCURRENCES = 10
_LEAST_COMMON = 0.15  # The sum of the square roots of the shares of a language's common words.
_NEAR, _FADING = 3, 0.1  # In tokens, and for each token.
_NOTHING = r"[^\s\S]"
_LOOKAROUND = re.compile(r"\(\?<?[!=](?:[^()]|\([^()]*\))+\)")


@cache
def _lists() -> dict[str, dict[str, Any]]:
    return tomllib.loads(files("syntalign.quality").joinpath("negators.toml").read_text(encoding="utf-8"))


def likely_language(known: KnownWords) -> str | None:
    """Among those that have lists."""
    fits = {name: np.sqrt(known.share(own["common"].split())).sum() for name, own in _lists().items()}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] >= _LEAST_COMMON else None


class _Patterns:
    """One language's lists. They read words in lower case."""

    def __init__(self, language: str | None) -> None:
        own = _lists().get("no" if language in ("nb", "nn") else language or "", {})
        self.is_listed, self._space = bool(own), "" if own.get("unspaced") else " "
        sure = own.get("sure", _NOTHING)
        bare = _LOOKAROUND.sub("", sure)
        self.weak = frozenset(own.get("weak", "").split())
        self.sure, self.explicit = self._compiled(sure), self._compiled(f"{bare} {own.get('explicit', '')}")
        self.implicit = self._compiled(own.get("implicit", _NOTHING))
        # A token that may be a sure negator, or a piece of one.
        self.piece = re.compile(own["pieces"]) if "pieces" in own else self._compiled(bare)

    def places(self, pattern: re.Pattern[str], words: list[str]) -> list[range]:
        """The words of each match."""
        matches = list(pattern.finditer(self._space.join(words)))
        ends = list(accumulate(len(word) + len(self._space) for word in words)) if matches else []
        return [range(bisect_right(ends, found.start()), bisect_left(ends, found.end()) + 1) for found in matches]

    def matching(self, pattern: re.Pattern[str], words: Sequence[str]) -> np.ndarray:
        return np.fromiter(map(bool, map(pattern.match if self._space else pattern.search, words)), bool, len(words))

    def are_implicit(self, words: Sequence[str]) -> np.ndarray:
        """Also by the last part, as "case-insensitive" is."""
        found = self.matching(self.implicit, words)
        rows = [row for row, word in enumerate(words) if "-" in word]
        found[rows] |= self.matching(self.implicit, [words[row].rpartition("-")[2] for row in rows])
        return found

    def _compiled(self, items: str) -> re.Pattern[str]:
        either = "|".join(items.split()).replace("~", " ")
        return re.compile(rf"(?<![^\s-])(?:{either})(?![^\s.,;:!?-])" if self._space else either)


class Sentence(NamedTuple):
    """Its tokens, and which are negators or their answers. The other arrays have a value for each word."""

    ids: np.ndarray
    is_marked: np.ndarray
    starts: np.ndarray
    regularity: np.ndarray
    negativity: np.ndarray
    is_implicit: np.ndarray


class Negators:
    """Those of one side. The arrays have a value for each word of the text's vocabulary."""

    def __init__(
        self,
        patterns: _Patterns,
        words: WordTraits,
        negativity: np.ndarray,
        is_learned: np.ndarray,
        is_main: np.ndarray,
    ) -> None:
        self._patterns, self.words, self.weak = patterns, words, patterns.weak
        self.negativity = negativity  # How often it is linked to a negator.
        self.is_listed = patterns.is_listed
        self.is_sure_piece = patterns.matching(patterns.piece, words.forms) if self.is_listed else is_main
        self.is_explicit = patterns.matching(patterns.explicit, words.forms) if self.is_listed else is_learned
        self.is_implicit = patterns.are_implicit(words.forms) if patterns.is_listed else negativity > _MAY_NEGATE

    def sentence(self, ids: np.ndarray, is_marked: np.ndarray) -> Sentence:
        return Sentence(ids, is_marked, self.words.starts, self.words.regularity, self.negativity, self.is_implicit)

    def places(self, ids: np.ndarray, forms: list[str], *, sure: bool) -> list[range]:
        """Where a sentence has its sure negators, or all of its explicit ones."""
        if not self.is_listed:
            places = np.flatnonzero((self.is_sure_piece if sure else self.is_explicit)[ids])
            return [range(at, at + 1) for at in places.tolist()]
        return self._patterns.places(self._patterns.sure if sure else self._patterns.explicit, forms)


class LoneNegation(NamedTuple):
    """A negation that the source (0) or the target (1) has, and the other side may have lost."""

    side: int
    negators: list[str]
    features: list[float]


class NegationCheck:
    def __init__(self, known: Translations, languages: Sequence[str | None], words: Sequence[WordTraits]) -> None:
        self._known, self.sides = known, list[Negators]()
        patterns = list(map(_Patterns, languages))
        listed = [own.matching(own.piece, side.words.words) for own, side in zip(patterns, known.sides, strict=True)]
        self._least_odds = 0 if all(own.is_listed for own in patterns) else _LEAST_ODDS_WITHOUT_LIST
        self._checked = []  # The sides whose negators are looked for on the other.
        for number, side in enumerate(known.sides):
            ids, negativity = side.words.ids(words[number].forms), known.share_linked(number, listed[1 - number])
            is_learned = (negativity > _NEGATES) & (side.occurrences >= _LEAST_OCCURRENCES)
            # Words such as "can" are linked to "cannot" too, so only the commonest learned word is a sure negator.
            links = negativity * side.occurrences * is_learned
            own = (
                np.append(each, np.zeros(1, each.dtype))[ids]
                for each in (negativity, is_learned, is_learned & (links == links.max()))
            )
            self.sides.append(Negators(patterns[number], words[number], *own))
            # A language that negates by endings has no few words that answer a negator.
            asked = known.sides[1 - number].occurrences[listed[1 - number]].sum()
            if patterns[number].is_listed or links.sum() > _LEAST_ANSWERED * asked:
                self._checked.append((1 - number, number))

    def unmatched(self, source: np.ndarray, target: np.ndarray) -> tuple[list[str], list[str]]:
        """The negators at fault in two sentences, which are given as token ids."""
        found = self.candidate(source, target)
        if found is None or WEIGHTS @ found.features <= self._least_odds:
            return [], []
        return ([], found.negators) if found.side else (found.negators, [])

    def candidate(self, *ids: np.ndarray) -> LoneNegation | None:
        forms = [[side.words.forms[word] for word in own.tolist()] for side, own in zip(self.sides, ids, strict=True)]
        for one, other in self._checked:
            negators = self.sides[one].places(ids[one], forms[one], sure=True)
            answers = self.sides[other].places(ids[other], forms[other], sure=False) if negators else []
            # Negators close together make one negation, as in "não há nenhum".
            count = sum(at.start - before.stop > _NEAR for before, at in pairwise(negators)) + bool(negators)
            if count <= len(answers) or (answers and not all(side.is_listed for side in self.sides)):
                continue
            # One that the other side repeats is quoted, or is part of a name.
            if any(forms[one][at[0]] not in forms[other] or at[1:] for at in negators):
                written = [" ".join(forms[one][at.start : at.stop]) for at in negators]
                is_weak = self.sides[one].weak.issuperset(written)
                features = [*self._features(one, ids, negators, answers), "?" in forms[one], is_weak]
                return LoneNegation(one, list(dict.fromkeys(written)), features)
        return None

    def _features(
        self, one: int, ids: Sequence[np.ndarray], negators: list[range], answers: list[range]
    ) -> list[float]:
        negated, plain, ours, theirs = self.sides[one], self.sides[1 - one], ids[one], ids[1 - one]
        table = self._known.between(self.sides[0].words, ids[0], self.sides[1].words, ids[1])
        is_negator, is_answer = _marked(negators, len(ours)), _marked(answers, len(theirs))
        table, is_near = np.ascontiguousarray(table.T) if one else table, _marked(negators, len(ours), _NEAR)
        sentences = negated.sentence(ours, is_negator), plain.sentence(theirs, is_answer)
        is_capitalized = [*negated.words.is_capitalized[ours].tolist(), False]
        return [  # In the order of `WEIGHTS`.
            1,
            *signs_of_an_answer(table, *sentences),
            sqrt(negated.negativity[ours][is_negator].max()),
            len(answers) > 0,
            *untranslated(table, *sentences, is_near),
            log(len(ours) + len(theirs)),
            self._known.closeness,
            all(is_capitalized[at.start - 1] and is_capitalized[at.stop] for at in negators),  # Minamoto no Yoritomo
        ]


@kernel
def signs_of_an_answer(table: np.ndarray, negated: Sentence, plain: Sentence) -> tuple[float, float, float, float]:
    """Of the plain side's negative words that answer nothing else: whether there is one, whether one is untranslated,
    and how near the nearest is to the negator. Last, the same nearness for the words that links show to be negative.
    """
    has_one = has_spare = nearest = most_negative = 0.0
    for column, word in enumerate(plain.ids):
        # "Error" stands for no negation where the other side has as many errors.
        free, is_translated, distance = 0, False, inf
        for other in plain.ids:
            free += start_alike(plain.starts, word, plain.starts, other)
        for row, own in enumerate(negated.ids):
            if negated.is_marked[row]:
                distance = min(distance, abs(column / len(plain.ids) - row / len(negated.ids)) * len(plain.ids))
            elif table[row, column]:
                is_translated = True
                # A word of two letters, as French "ne", is part of the negator.
                free -= negated.is_implicit[own] and negated.starts[own, 1] != 0
        if free > 0 and not plain.is_marked[column]:
            most_negative = max(most_negative, plain.negativity[word] * exp(-_FADING * distance))
            if plain.is_implicit[word]:
                has_one, nearest = 1.0, max(nearest, exp(-_FADING * distance))
                has_spare = 1.0 if plain.regularity[word] != 0 and not is_translated else has_spare
    return has_one, has_spare, nearest, sqrt(most_negative)


@kernel
def untranslated(
    table: np.ndarray, negated: Sentence, plain: Sentence, is_near: np.ndarray
) -> tuple[float, float, float, float, float]:
    """The words without a translation: the plain side's regular and rare ones, the negated side's regular ones, and
    its regular and rare ones near the negator.
    """
    spare = rare = left = near = rare_near = 0.0
    for column, word in enumerate(plain.ids):
        is_open = not plain.is_marked[column]
        for row in range(len(negated.ids)):
            is_open &= negated.is_marked[row] or not table[row, column]
        regularity = plain.regularity[word] * is_open
        spare, rare = spare + max(regularity, 0.0), rare + (regularity < 0)
    for row, word in enumerate(negated.ids):
        is_open = not negated.is_marked[row]
        for column in range(len(plain.ids)):
            is_open &= not table[row, column]
        regularity = negated.regularity[word] * is_open
        left += max(regularity, 0.0)
        if is_near[row]:
            near, rare_near = near + max(regularity, 0.0), rare_near + (regularity < 0)
    return sqrt(spare), sqrt(rare), sqrt(left), near, rare_near


def _marked(places: list[range], length: int, margin: int = 0) -> np.ndarray:
    marked = np.zeros(length, bool)
    for place in places:
        marked[max(place.start - margin, 0) : place.stop + margin] = True
    return marked
