"""A bilingual dictionary."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from syntalign.data.spelling import known_form
from syntalign.data.vocabulary import Vocabulary


class Entry(NamedTuple):
    """Two words, a score from 0 to 1, and how often they were linked.

    The score is the share of the source word's links that go to the target word, with doubtful links discounted.
    """

    source: str
    target: str
    score: float
    count: int  # type: ignore[assignment]


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Entry k pairs the words `sources[k]` and `targets[k]`, which are ids in the two vocabularies."""

    source_words: Vocabulary
    target_words: Vocabulary
    sources: np.ndarray
    targets: np.ndarray
    scores: np.ndarray
    counts: np.ndarray

    @classmethod
    def from_entries(cls, entries: Iterable[tuple[str, str, float, int]]) -> "Lexicon":
        sources, targets, scores, counts = tuple(zip(*entries, strict=True)) or ((), (), (), ())
        (source_words, source_ids), (target_words, target_ids) = Vocabulary.encode(sources), Vocabulary.encode(targets)
        return cls(source_words, target_words, source_ids, target_ids, np.array(scores), np.array(counts, np.int64))

    def __len__(self) -> int:
        return len(self.sources)

    def __iter__(self) -> Iterator[Entry]:
        for start in range(0, len(self), 1 << 16):
            yield from self._entries(slice(start, start + (1 << 16)))

    def __repr__(self) -> str:
        return f"<Lexicon: {len(self):,} entries>"

    def translations(self, word: str) -> list[Entry]:
        """A source word's entries, the best first. The word is tried as written, then in lower case."""
        form = known_form(word, self.source_words.index)
        if form is None:
            return []
        rows = np.flatnonzero(self.sources == self.source_words.index[form])
        return self._entries(rows[np.lexsort((-self.counts[rows], -self.scores[rows]))])

    def inverted(self) -> "Lexicon":
        """The dictionary from target to source, with each score made a share of the target word's links."""
        source_links, target_links = (
            np.maximum(np.bincount(words, self.counts), 1)[words] for words in (self.sources, self.targets)
        )
        scores = np.minimum(self.scores * source_links / target_links, 1)
        return Lexicon(self.target_words, self.source_words, self.targets, self.sources, scores, self.counts)

    def _entries(self, rows: slice | np.ndarray) -> list[Entry]:
        sources = map(self.source_words.words.__getitem__, self.sources[rows].tolist())
        targets = map(self.target_words.words.__getitem__, self.targets[rows].tolist())
        return list(map(Entry, sources, targets, self.scores[rows].tolist(), self.counts[rows].tolist()))
