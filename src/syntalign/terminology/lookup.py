"""Looking words up in a dictionary file and in vectors, from either language."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from syntalign.data.spelling import known_form
from syntalign.data.terms import DictionaryRow
from syntalign.data.vectors import Neighbour, Vectors, unit_length
from syntalign.data.vocabulary import Vocabulary, fold
from syntalign.terminology.ranking import reverse_scores

_FEWEST_COMPARED, _MOST_COMPARED = 20, 1000
_LEAST_MEAN_COSINE = 0.25


@dataclass(frozen=True)
class Lookup:
    """What a folder knows of one word in one direction.

    Attributes:
        word: The word as it was asked for.
        direction: "forward" for a source word, "reverse" for a target word, None for a word that is not known.
        translations: Dictionary entries, the best first. An entry's `target` is the translation in either direction.
        nearest: The other language's words with the nearest vectors.
        suggestions: For a word that is not known, known ones that are spelled like it.
    """

    word: str
    direction: Literal["forward", "reverse"] | None
    translations: list[DictionaryRow] = field(default_factory=list)
    nearest: list[Neighbour] = field(default_factory=list)
    suggestions: list[str] = field(default_factory=list)


class Translator:
    """A dictionary's entries and the source and target vectors, if any, turned to translate in one direction."""

    def __init__(
        self, direction: Literal["forward", "reverse"], entries: Sequence[DictionaryRow], vectors: Sequence[Vectors]
    ) -> None:
        self._direction, self._entries = direction, entries
        self._side = int(direction == "reverse")
        self._vectors = vectors[::-1] if self._side else vectors
        self._rows = defaultdict(list)
        for row, entry in enumerate(entries):
            self._rows[fold(entry.target if self._side else entry.source)].append(row)

    def look_up(self, word: str, top: int) -> Lookup:
        """Entries that spell the word as it is given, or else in lower case, hide those in another letter case."""
        entries = [self._entry(row) for row in self._rows.get(fold(word), ())]
        spelling = known_form(word, {entry.source for entry in entries})
        entries = [entry for entry in entries if spelling in (None, entry.source)]
        entries.sort(key=lambda entry: (-entry.score, -entry.count))
        has_vector = self._vectors and word in self._vectors[0]
        nearest = self._vectors[1].nearest(self._vectors[0][word], top=top) if has_vector else []
        return Lookup(word, self._direction, entries[:top], nearest)

    def words(self) -> list[str]:
        spellings = (self._entries[rows[0]][self._side] for rows in self._rows.values())
        return [*(self._vectors[0] if self._vectors else ()), *map(str, spellings)]

    def _entry(self, row: int) -> DictionaryRow:
        source, target, _, count = entry = self._entries[row]
        return DictionaryRow(target, source, float(self._reverse_scores[row]), count) if self._side else entry

    @cached_property
    def _reverse_scores(self) -> np.ndarray:
        sources, targets, scores, counts = zip(*self._entries, strict=True)
        ids = (Vocabulary.encode(terms)[1] for terms in (sources, targets))
        return reverse_scores(np.array(scores), np.array(counts), *ids)


def share_a_space(entries: Sequence[DictionaryRow], source: Vectors, target: Vectors) -> bool:
    """False if the vectors of the first, sure entries are unrelated. This needs no record of who wrote them."""
    sure = (entry for entry in entries[:_MOST_COMPARED] if entry.score >= 0.5)
    pairs = [(source[word], target[other]) for word, other, *_ in sure if word in source and other in target]
    if len(pairs) < _FEWEST_COMPARED:
        return True
    return bool(unit_length(np.array(pairs)).prod(axis=1).sum(axis=1).mean() >= _LEAST_MEAN_COSINE)
