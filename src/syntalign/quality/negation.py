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
from math import log, sqrt
from typing import Any, NamedTuple

import numpy as np

from syntalign.quality.translations import KnownWords, Translations, WordTraits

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
_PARTICLE = 2  # in letters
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
        table = table.T if one else table
        is_negator, is_answer = _marked(negators, len(ours)), _marked(answers, len(theirs))
        table[is_negator] = False
        # "Error" stands for no negation where the other side has as many errors.
        times = (plain.words.starts[theirs, None] == plain.words.starts[theirs]).sum(axis=0)
        is_particle = np.char.str_len(negated.words.starts[ours]) <= _PARTICLE  # French "ne" is part of the negator.
        taken = table[negated.is_implicit[ours] & ~is_particle].sum(axis=0)
        is_free = (taken < times) & ~is_answer
        # The words of each side that have no translation on the other.
        left = negated.words.regularity[ours] * (~table.any(axis=1) & ~is_negator)
        spare = plain.words.regularity[theirs] * (~table.any(axis=0) & ~is_answer)
        near = left[_marked(negators, len(ours), _NEAR)]
        is_negative, places = plain.is_implicit[theirs] & is_free, np.flatnonzero(is_negator) / len(ours)
        distances = np.abs(np.arange(len(theirs))[:, None] / len(theirs) - places).min(axis=1) * len(theirs)
        is_capitalized = np.append(negated.words.is_capitalized[ours], False)
        return [  # In the order of `WEIGHTS`.
            1,
            is_negative.any(),
            (is_negative & (spare != 0)).any(),
            (is_negative * np.exp(-_FADING * distances)).max(),
            sqrt((plain.negativity[theirs] * is_free * np.exp(-_FADING * distances)).max()),
            sqrt(negated.negativity[ours][is_negator].max()),
            len(answers) > 0,
            sqrt(spare[spare > 0].sum()),
            sqrt(np.count_nonzero(spare < 0)),
            sqrt(left[left > 0].sum()),
            near[near > 0].sum(),
            int(np.count_nonzero(near < 0)),
            log(len(ours) + len(theirs)),
            self._known.closeness,
            all(is_capitalized[at.start - 1] and is_capitalized[at.stop] for at in negators),  # Minamoto no Yoritomo
        ]


def _marked(places: list[range], length: int, margin: int = 0) -> np.ndarray:
    marked = np.zeros(length, bool)
    for place in places:
        marked[max(place.start - margin, 0) : place.stop + margin] = True
    return marked
