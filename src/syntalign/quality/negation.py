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
from itertools import accumulate
from math import log, sqrt
from typing import Any, NamedTuple

import numpy as np

from syntalign.quality.translations import KnownWords, Translations, Words

# benchmarks/conflicts.py --fit prints these.
WEIGHTS = np.array([-1.7, -3.26, -0.74, 0.65, -1.32, -0.4, -0.05, -0.32, -0.84, -0.49, 0.31, 3.96, -2.72, -0.46, -0.73])

# The share of a word's occurrences that are linked to a negator, if it may stand for one, and if it is one.
_MAY_NEGATE = 0.02
_NEGATES = 0.6
_LEAST_OCCURRENCES = 10
_LEAST_COMMON = 0.15  # The sum of the square roots of the shares of a language's common words.
_NEAR = 3  # tokens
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
        self.sure, self.explicit = self._compiled(sure), self._compiled(f"{bare} {own.get('explicit', '')}")
        self.implicit = self._compiled(own.get("implicit", _NOTHING))
        # A token that may be a sure negator, or a piece of one.
        self.piece = re.compile(own["pieces"]) if "pieces" in own else self._compiled(bare)

    def places(self, pattern: re.Pattern[str], words: list[str]) -> list[range]:
        """The words of each match."""
        matches = list(pattern.finditer(self._space.join(words)))
        ends = list(accumulate(len(word) + len(self._space) for word in words)) if matches else []
        return [range(bisect_right(ends, found.start()), bisect_left(ends, found.end()) + 1) for found in matches]

    def _compiled(self, items: str) -> re.Pattern[str]:
        either = "|".join(items.split()).replace("~", " ")
        return re.compile(rf"(?<![^\s-])(?:{either})(?![^\s.,;:!?-])" if self._space else either)


def _matching(pattern: re.Pattern[str], words: Sequence[str]) -> np.ndarray:
    return np.fromiter(map(bool, map(pattern.search, words)), bool, len(words))


class Negators:
    """Those of one side. The arrays have a value for each word of the text's vocabulary."""

    def __init__(self, patterns: _Patterns, words: Words, negativity: np.ndarray, is_common: np.ndarray) -> None:
        self._patterns, self.words = patterns, words
        self.negativity = negativity  # How often it is linked to a negator.
        self._is_learned = (negativity > _NEGATES) & is_common & (not patterns.is_listed)
        self.is_sure_piece = _matching(patterns.piece, words.forms) | self._is_learned
        self.is_explicit = _matching(patterns.explicit, words.forms) | self._is_learned
        self.is_implicit = _matching(patterns.implicit, words.forms) if patterns.is_listed else negativity > _MAY_NEGATE

    def places(self, ids: np.ndarray, forms: list[str], *, sure: bool) -> list[range]:
        """Where a sentence has its sure negators, or all of its explicit ones."""
        if not self._patterns.is_listed:
            return [range(at, at + 1) for at in np.flatnonzero(self._is_learned[ids]).tolist()]
        return self._patterns.places(self._patterns.sure if sure else self._patterns.explicit, forms)


class Candidate(NamedTuple):
    """A negation that the source (0) or the target (1) has, and the other side may have lost."""

    side: int
    negators: list[str]
    features: list[float]


class NegationCheck:
    def __init__(self, known: Translations, languages: Sequence[str | None], words: Sequence[Words]) -> None:
        self._known, self.sides = known, list[Negators]()
        patterns = list(map(_Patterns, languages))
        listed = [_matching(own.piece, side.words.words) for own, side in zip(patterns, known.sides, strict=True)]
        for number, side in enumerate(known.sides):
            ids = side.words.ids(words[number].forms)
            negativity = np.append(known.share_linked(number, listed[1 - number]), 0)[ids]
            is_common = side.occurrences[ids] >= _LEAST_OCCURRENCES
            self.sides.append(Negators(patterns[number], words[number], negativity, is_common))

    def unmatched(self, source: np.ndarray, target: np.ndarray) -> tuple[list[str], list[str]]:
        """The negators at fault in two sentences, which are given as token ids."""
        found = self.candidate(source, target)
        if found is None or WEIGHTS @ found.features <= 0:
            return [], []
        return ([], found.negators) if found.side else (found.negators, [])

    def candidate(self, *ids: np.ndarray) -> Candidate | None:
        forms = [[side.words.forms[word] for word in own.tolist()] for side, own in zip(self.sides, ids, strict=True)]
        for one, other in ((0, 1), (1, 0)):
            negators = self.sides[one].places(ids[one], forms[one], sure=True)
            answers = self.sides[other].places(ids[other], forms[other], sure=False) if negators else []
            # One that the other side repeats is quoted, or is part of a name.
            if len(negators) > len(answers) and any(forms[one][at[0]] not in forms[other] or at[1:] for at in negators):
                written = [" ".join(forms[one][at.start : at.stop]) for at in negators]
                features = [*self._features(one, ids, negators, answers), "?" in forms[one], written == ["no"]]
                return Candidate(one, list(dict.fromkeys(written)), features)
        return None

    def _features(
        self, one: int, ids: Sequence[np.ndarray], negators: list[range], answers: list[range]
    ) -> list[float]:
        negated, plain, ours, theirs = self.sides[one], self.sides[1 - one], ids[one], ids[1 - one]
        table = self._known.between(self.sides[0].words, ids[0], self.sides[1].words, ids[1])
        table = table.T if one else table
        is_negator, is_answer = _marked(negators, len(ours)), _marked(answers, len(theirs))
        table[is_negator] = False
        # "Error" stands for no negation where the other side has an error too.
        is_free = ~table[negated.is_implicit[ours]].any(axis=0) & ~is_answer
        # The words of each side that have no translation on the other.
        left = negated.words.regularity[ours] * (~table.any(axis=1) & ~is_negator)
        spare = plain.words.regularity[theirs] * (~table.any(axis=0) & ~is_answer)
        near = left[_marked(negators, len(ours), _NEAR)]
        is_capitalized = np.append(negated.words.is_capitalized[ours], False)
        return [
            1,
            (plain.is_implicit[theirs] & is_free).any(),
            sqrt((plain.negativity[theirs] * is_free).max()),
            sqrt(negated.negativity[ours][is_negator].max()),
            len(answers) > 0,
            sqrt(spare[spare > 0].sum()),
            sqrt(np.count_nonzero(spare < 0)),
            sqrt(left[left > 0].sum()),
            near[near > 0].sum(),
            np.count_nonzero(near < 0),
            log(len(ours) + len(theirs)),
            self._known.closeness,
            all(is_capitalized[at.start - 1] and is_capitalized[at.stop] for at in negators),  # Minamoto no Yoritomo
        ]


def _marked(places: list[range], length: int, margin: int = 0) -> np.ndarray:
    marked = np.zeros(length, bool)
    for place in places:
        marked[max(place.start - margin, 0) : place.stop + margin] = True
    return marked
