"""What a view is of: some or all of a corpus's pairs with their links and scores, and which of them to show."""

import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from numbers import Integral
from operator import index
from typing import NamedTuple

import numpy as np

from syntalign.data.alignments import Alignments, Gold
from syntalign.data.bitext import Bitext, Text
from syntalign.data.link_sets import shared_link_mask
from syntalign.data.sampling import link_rows
from syntalign.data.spelling import UnknownWordError, close_spellings
from syntalign.data.vocabulary import fold
from syntalign.documents.pairs import SentencePairs
from syntalign.errors import UsageError

# Of a larger corpus, a view aligns and scores a sample of this size.
MOST_ALIGNED_PAIRS = 150_000

# A sample always has the first pairs, and the first that have a word.
_FIRST_PAIRS = 1000
_SPAN = re.compile(r"(\d{1,18})(?:(-)(\d{0,18}))?")


class Reference(NamedTuple):
    """Links to compare with, for the corpus's first pairs: gold ones, or those of a second system."""

    name: str
    is_gold: bool
    links: Gold

    def differences(self, found: Alignments) -> np.ndarray:
        """For each pair that it covers: how many found links it lacks, and how many of its sure ones are not found."""
        sure, possible = self.links
        found = found[: len(sure)]
        pairs = [
            found.pair_numbers()[~shared_link_mask(found, possible)],
            sure.pair_numbers()[~shared_link_mask(sure, found)],
        ]
        return np.bincount(np.concatenate(pairs), minlength=len(sure))

    def of_pairs(self, numbers: np.ndarray) -> "Reference":
        rows = numbers[numbers < len(self.links.sure)]
        return self._replace(links=Gold(*(link_rows(part, rows) for part in self.links)))


@dataclass(frozen=True, eq=False)
class ScoredCorpus:
    """Row k of the text, links and scores is pair `numbers[k]` of a corpus that has `total` pairs. Numbers rise."""

    bitext: Bitext
    links: Alignments
    scores: np.ndarray
    faults: dict[int, str] | None  # Each failing row's kind of finding; None if the scores are `linked_shares`.
    numbers: np.ndarray
    total: int
    references: tuple[Reference, ...] = ()
    documents: SentencePairs | None = None  # Those that the whole corpus came from.

    def __len__(self) -> int:
        return len(self.numbers)

    def lowest(self, rows: np.ndarray) -> np.ndarray:
        """The rows by rising score."""
        return rows[np.argsort(self.scores[rows], kind="stable")]


def linked_shares(bitext: Bitext, links: Alignments) -> np.ndarray:
    """For each pair, the share of its words that have a link: a score that needs no model."""
    linked, words, counts = np.zeros(len(bitext)), np.zeros(len(bitext)), np.diff(links.offsets)
    for side, text in enumerate((bitext.source, bitext.target)):
        has_link = np.zeros(len(text.tokens.values), bool)
        has_link[np.repeat(text.tokens.offsets[:-1], counts) + links.links[:, side]] = True
        linked += np.diff(np.searchsorted(np.flatnonzero(has_link), text.tokens.offsets))
        words += text.tokens.lengths
    return linked / np.maximum(words, 1)


@dataclass(frozen=True)
class PairSelection:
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
    def of(cls, pairs: int | Iterable[int] | str | None, word: str | None, lowest: int | None) -> "PairSelection":
        if pairs is None:
            return cls(None, word, lowest)
        if isinstance(pairs, str):
            return cls(_spans(pairs), word, lowest)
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

    def rows(self, corpus: ScoredCorpus, matches: np.ndarray) -> np.ndarray:
        rows = np.searchsorted(corpus.numbers, matches[np.isin(matches, corpus.numbers)])
        return rows if self.lowest is None else corpus.lowest(rows)[: self.lowest]


def pairs_to_align(total: int, needed: Sequence[np.ndarray], seed: int) -> np.ndarray:
    """The rising numbers of all the pairs, or of the needed ones, the first ones and a random sample."""
    if total <= MOST_ALIGNED_PAIRS:
        return np.arange(total)
    taken = np.unique(np.concatenate([np.arange(min(_FIRST_PAIRS, total)), *needed]))
    drawn = np.random.default_rng(seed).choice(total, MOST_ALIGNED_PAIRS, replace=False)
    return np.union1d(taken, drawn[~np.isin(drawn, taken)][: max(MOST_ALIGNED_PAIRS - len(taken), 0)])


def _have_word(bitext: Bitext, word: str) -> np.ndarray:
    """For each pair, whether a side has the word. One that is no token is sought as several: `ice cream`, or 京都."""
    texts = [text.merged(fold) for text in (bitext.source, bitext.target)]
    wanted, found = fold(word).strip(), np.zeros(len(bitext), bool)
    is_token = any(wanted in text.vocabulary for text in texts)
    for text in texts:
        if is_token:
            places = np.flatnonzero(text.tokens.values == text.vocabulary.ids([wanted])[0])
        else:
            places = _ends_of_runs(text, "".join(wanted.split())) - 1
        found[np.searchsorted(text.tokens.offsets, places, side="right") - 1] = True
    if not found.any():
        raise UnknownWordError(word, close_spellings(word, chain(*(text.vocabulary.words for text in texts))))
    return found


def _ends_of_runs(text: Text, spelling: str) -> np.ndarray:
    """The place after each run of one sentence's tokens that has this spelling."""
    tokens, parts = text.tokens, {k: word for k, word in enumerate(text.vocabulary.words) if word and word in spelling}
    ends: dict[int, np.ndarray] = {}  # Of the runs that spell so many characters.
    for length in range(len(spelling)):
        if length and length not in ends:
            continue
        steps = np.zeros(len(text.vocabulary), np.int32)
        steps[list(parts)] = [len(part) * spelling.startswith(part, length) for part in parts.values()]
        places = ends[length] if length else np.flatnonzero((steps > 0)[tokens.values])
        if length:  # A run stops where its sentence does.
            places = places[tokens.offsets[np.searchsorted(tokens.offsets, places)] != places]
        taken = steps[tokens.values[places]]
        for step in np.unique(taken[taken > 0]).tolist():
            ends[length + step] = np.append(ends.get(length + step, places[:0]), places[taken == step] + 1)
    return ends.get(len(spelling), np.zeros(0, np.int64))


def _spans(listed: str) -> list[range]:
    spans = []
    for part in re.sub(r"\s*[-–]\s*", "-", listed).replace(",", " ").split() or [""]:
        match = _SPAN.fullmatch(part)
        span = match and range(int(match[1]) - 1, int(match[3] or sys.maxsize) if match[2] else int(match[1]))
        if not span or span.start < 0:
            raise UsageError(f"--pairs takes numbers from 1 and rising ranges, as in 1-10,25; {part!r} is neither")
        spans.append(span)
    return spans
