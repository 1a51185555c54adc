"""Which pairs go on a page, so that it stays small and quick whatever the corpus."""

from typing import NamedTuple

import numpy as np

from syntalign.data.bitext import MAX_LENGTH
from syntalign.report.characters import visible
from syntalign.report.subject import Subject
from syntalign.report.words import Translations

# Words are counted in at most this many pairs, besides those that the page holds.
COUNTED_PAIRS = 100_000

# A pair with more tokens and links than this takes the room of several.
_SIZE_OF_A_PAIR = 250
_LENGTH_OF_A_GOOD_EXAMPLE = 10


class Sample(NamedTuple):
    rows: np.ndarray  # Rising.
    reasons: dict[str, int]  # How many pairs were taken for each; empty if all were.
    translations: Translations


class _Room:
    """Takes rows until their share of the page is full."""

    def __init__(self, subject: Subject, pairs: int) -> None:
        texts = (subject.bitext.source, subject.bitext.target)
        sizes = np.diff(subject.links.offsets) + sum(np.minimum(text.tokens.lengths, MAX_LENGTH) for text in texts)
        self.costs = np.clip(sizes / _SIZE_OF_A_PAIR, 1, pairs)
        self.pairs = self.left = float(pairs)
        self.taken = np.zeros(len(subject), bool)
        self.reasons: dict[str, int] = {}

    def take(self, reason: str, rows: np.ndarray, share: float = 1.0) -> None:
        rows = rows[~self.taken[rows]]
        rows = rows[np.cumsum(self.costs[rows]) <= min(max(share * self.pairs, 1), self.left)]
        self.taken[rows] = True
        self.left -= self.costs[rows].sum()
        if len(rows):
            self.reasons[reason] = self.reasons.get(reason, 0) + len(rows)


def sample_of(subject: Subject, rows: np.ndarray, most: int, seed: int) -> Sample:
    """At most so many of the rows. Words are counted in the whole subject, or a random part of it."""
    room, generator = _Room(subject, most), np.random.default_rng(seed)
    allowed = np.zeros(len(subject), bool)
    allowed[rows] = True
    everything = generator.permutation(len(subject))
    shuffled = everything[allowed[everything]]
    if room.costs[shuffled].sum() <= most:
        return Sample(np.flatnonzero(allowed), {}, _translations(subject, allowed, everything))

    room.take("with the lowest scores", subject.lowest(np.flatnonzero(allowed)), 0.05)
    for reference in subject.references:
        differences = reference.differences(subject.links) * allowed[: len(reference.links.sure)]
        differing = np.argsort(-differences, kind="stable")[: np.count_nonzero(differences)]
        room.take(f"that differ most from {visible(reference.name)}", differing, 0.15)
    room.take("from the start", np.flatnonzero(allowed), 0.02)
    room.take("at random", shuffled, 0.2)
    translations = _translations(subject, room.taken, everything)
    examples = translations.examples()
    examples = examples[np.sort(np.unique(examples, return_index=True)[1])]
    room.take("as examples of translations", examples[allowed[examples]])
    counted = everything[:COUNTED_PAIRS]
    room.take("at random", counted[allowed[counted]])
    return Sample(np.flatnonzero(room.taken), room.reasons, translations)


def _translations(subject: Subject, on_page: np.ndarray, shuffled: np.ndarray) -> Translations:
    """The best example is on the page already, or else is a short pair with a good score."""
    rows = np.union1d(np.flatnonzero(on_page), shuffled[:COUNTED_PAIRS])
    awkwardness = np.abs(subject.bitext.source.tokens.lengths[rows] - _LENGTH_OF_A_GOOD_EXAMPLE)
    return Translations(subject, rows[np.lexsort((awkwardness, subject.scores[rows] < 0.5, ~on_page[rows]))])
