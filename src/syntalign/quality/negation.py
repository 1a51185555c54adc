"""A negation on one side of a pair, where the other has nothing that could stand for it.

Small lists say how a language negates. A model's links add the words that the lists lack, such as "impossible", and
serve alone in a language that has no list.
"""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from syntalign.quality.translations import Translations

# The share of a word's occurrences that are linked to a negator, if it may stand for one, and if it is one.
_MAY_NEGATE = 0.03
_NEGATES = 0.6
_LEAST_OCCURRENCES = 10
# A side's negations are checked only if so many of their links go to words that are known to be negative.
_LEAST_ANSWERED = 0.5
_LEAST_COMMON = 0.15  # The sum of the square roots of the shares of a language's common words.


@cache
def _lists() -> dict[str, dict[str, Any]]:
    return tomllib.loads(files("syntalign.quality").joinpath("negators.toml").read_text(encoding="utf-8"))


def likely_language(known: Translations) -> str | None:
    """Among those that have lists."""
    fits = {name: np.sqrt(known.share(own["common"].split())).sum() for name, own in _lists().items()}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] >= _LEAST_COMMON else None


class Negators:
    """Those of one side. Words and sentences are in lower case."""

    def __init__(self, language: str | None, known: Translations) -> None:
        own = _lists().get("no" if language in ("nb", "nn") else language or "", {})
        self._is_listed, self._is_unspaced = bool(own), own.get("unspaced", False)
        self._sure = self._pattern(own.get("sure", "(?!)"))
        # The words that may be part of a sure negator, whatever stands around them.
        parts = re.sub(r"\(\?<?[!=](?:[^()]|\([^()]*\))+\)", "", own.get("sure", "(?!)"))
        self._part = re.compile(f"[{''.join(filter(str.isalpha, parts))}]") if self._is_unspaced else None
        self._alone, self._possible = self._pattern(parts), self._pattern(f"{parts} {own.get('possible', '')}")
        self._known = known
        self._listed = np.array([bool(self._possible.search(word)) for word in known.words.words], bool)
        self._listed_sure = self._listed.copy()
        for word in np.flatnonzero(self._listed).tolist():
            self._listed_sure[word] = self.may_be_sure(known.words[word], learned=False)
        self._learned_sure: set[str] = set()
        self._learned_possible: set[str] = set()

    def learn(self, other: "Negators") -> None:
        known = self._known
        share = known.links @ other._listed_sure.astype(float) / known.occurrences
        self._learned_possible = {known.words[word] for word in np.flatnonzero(share > _MAY_NEGATE)}
        if not self._is_listed:
            is_sure = (share > _NEGATES) & (known.occurrences >= _LEAST_OCCURRENCES)
            self._learned_sure = {known.words[word] for word in np.flatnonzero(is_sure)}

    def may_be_sure(self, word: str, *, learned: bool = True) -> bool:
        return bool((self._part or self._alone).search(word) or word == "t" or (learned and word in self._learned_sure))

    def is_possible(self, word: str) -> bool:
        return word in self._learned_possible or bool(self._possible.search(word))

    def sure_in(self, words: list[str]) -> list[str]:
        return self._sure.findall(self._joined(words)) + [word for word in words if word in self._learned_sure]

    def has_possible(self, words: list[str]) -> bool:
        return not self._learned_possible.isdisjoint(words) or bool(self._possible.search(self._joined(words)))

    def _joined(self, words: list[str]) -> str:
        return ("" if self._is_unspaced else " ").join(words)

    def _pattern(self, items: str) -> re.Pattern[str]:
        either = "|".join(items.split()).replace("~", " ")
        return re.compile(either if self._is_unspaced else rf"(?<!\w)(?:{either})(?!\w)")
