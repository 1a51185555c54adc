"""Which pairs the user asked to see, and which to align for that."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from numbers import Integral
from operator import index

import numpy as np

from syntalign.data.bitext import Bitext
from syntalign.data.spelling import UnknownWordError, close_spellings
from syntalign.data.vocabulary import fold
from syntalign.errors import UsageError
from syntalign.report.subject import Subject

# Of a larger corpus, a view aligns and scores a sample of this size.
STUDIED_PAIRS = 150_000

# A sample always has the first pairs, and the first that have a word.
_FIRST_PAIRS = 1000


@dataclass(frozen=True)
class Choice:
    """A pair must meet every condition that is given. Spans count from 0, and may be cut short by the corpus's end."""

    spans: Sequence[range] | None = None
    word: str | None = None
    lowest: int | None = None

    def __post_init__(self) -> None:
        if self.lowest is not None and self.lowest < 1:
            raise UsageError(f"lowest must be 1 or more, not {self.lowest}")
        if self.word is not None and not self.word.strip():
            raise UsageError("the word is empty")

    @classmethod
    def of(cls, pairs: int | Iterable[int] | None, word: str | None, lowest: int | None) -> "Choice":
        if pairs is None:
            return cls(None, word, lowest)
        if isinstance(pairs, range) and pairs.step == 1:
            return cls([pairs], word, lowest)
        try:
            numbers = list(map(index, [pairs] if isinstance(pairs, Integral) else pairs))  # type: ignore[arg-type]
        except TypeError:
            raise UsageError("pairs must be a number from 0 or several, such as range(10)") from None
        return cls([range(number, number + 1) for number in numbers], word, lowest)

    def matches(self, bitext: Bitext) -> np.ndarray:
        """The numbers of the pairs in the spans that have the word, in the order that was asked for."""
        numbers = np.arange(len(bitext))
        if self.spans is not None:
            for span in self.spans:
                if span and not 0 <= span.start < len(bitext):
                    raise UsageError(f"a pair that was asked for lies outside the corpus, which has {len(bitext):,}")
            numbers = np.concatenate([numbers[:0], *(numbers[span.start : span.stop] for span in self.spans if span)])
            numbers = numbers[np.sort(np.unique(numbers, return_index=True)[1])]
        return numbers if self.word is None else numbers[_have_word(bitext, self.word)[numbers]]

    def needed(self, matches: np.ndarray) -> np.ndarray:
        """The matches that no sample may leave out."""
        return matches if self.spans is not None else matches[:_FIRST_PAIRS]

    def rows(self, subject: Subject, matches: np.ndarray) -> np.ndarray:
        rows = np.searchsorted(subject.numbers, matches[np.isin(matches, subject.numbers)])
        return rows if self.lowest is None else subject.lowest(rows)[: self.lowest]


def studied_pairs(total: int, needed: Sequence[np.ndarray], seed: int) -> np.ndarray:
    """The rising numbers of all the pairs, or of the needed ones, the first ones and a random sample."""
    if total <= STUDIED_PAIRS:
        return np.arange(total)
    taken = np.zeros(total, bool)
    for numbers in (slice(_FIRST_PAIRS), *needed):
        taken[numbers] = True
    wanted = max(STUDIED_PAIRS - np.count_nonzero(taken), 0)
    taken[np.random.default_rng(seed).choice(np.flatnonzero(~taken), wanted, replace=False)] = True
    return np.flatnonzero(taken)


def _have_word(bitext: Bitext, word: str) -> np.ndarray:
    """For each pair, whether a side has the word, or tokens that spell it: `ice cream`, or 京都 split in two."""
    wanted, found = "".join(fold(word).split()), np.zeros(len(bitext), bool)
    for text in (bitext.source, bitext.target):
        forms, tokens = [fold(each).replace(" ", "") for each in text.vocabulary.words], text.tokens
        parts = [(word_id, form) for word_id, form in enumerate(forms) if form and form in wanted]
        # Where the next token would stand, for each run of tokens that spells so many characters.
        reached: dict[int, list[np.ndarray]] = {}
        for length in range(len(wanted)):
            if length and length not in reached:
                continue
            steps = np.zeros(len(forms), np.int16)
            for word_id, form in parts:
                steps[word_id] = len(form) * wanted.startswith(form, length)
            if length:
                places = np.setdiff1d(np.concatenate(reached[length]), tokens.offsets)  # A run ends with its sentence.
            else:
                places = np.flatnonzero((steps > 0)[tokens.values])
            taken = steps[tokens.values[places]]
            for step in np.unique(taken[taken > 0]).tolist():
                reached.setdefault(length + step, []).append(places[taken == step] + 1)
        for ends in reached.get(len(wanted), []):
            found[np.searchsorted(tokens.offsets, ends) - 1] = True
    if not found.any():
        known = chain(bitext.source.vocabulary.words, bitext.target.vocabulary.words)
        raise UnknownWordError(word, close_spellings(word, known))
    return found
