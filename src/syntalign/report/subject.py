"""What a view is of: some or all of a corpus's pairs, with their links and scores."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from syntalign.data.alignments import Alignments, Gold
from syntalign.data.bitext import Bitext
from syntalign.data.link_sets import shared


class Reference(NamedTuple):
    """Links to compare with, for the subject's first pairs: gold ones, or those of a second system."""

    name: str
    is_gold: bool
    links: Gold

    def differences(self, found: Alignments) -> np.ndarray:
        """For each pair that it covers: how many found links it lacks, and how many of its sure ones are not found."""
        sure, possible = self.links
        found = found[: len(sure)]
        pairs = [found.pair_numbers()[~shared(found, possible)], sure.pair_numbers()[~shared(sure, found)]]
        return np.bincount(np.concatenate(pairs), minlength=len(sure))


@dataclass(frozen=True, eq=False)
class Subject:
    """Row k of the text, links and scores is pair `numbers[k]` of a corpus that has `total` pairs. Numbers rise."""

    bitext: Bitext
    links: Alignments
    scores: np.ndarray
    scored_by_model: bool  # Or else by `linked_shares`.
    numbers: np.ndarray
    total: int
    references: tuple[Reference, ...] = ()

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
