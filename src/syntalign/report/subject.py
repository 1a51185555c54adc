"""What a view is of: some or all of a corpus's pairs, with their links and scores."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from syntalign.data.alignments import Alignments, Gold
from syntalign.data.bitext import Bitext, Text
from syntalign.data.link_sets import shared
from syntalign.data.ragged import Ragged, offsets_from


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


def bitext_rows(bitext: Bitext, rows: np.ndarray) -> Bitext:
    return Bitext(_text_rows(bitext.source, rows), _text_rows(bitext.target, rows))


def link_rows(links: Alignments, rows: np.ndarray) -> Alignments:
    places, offsets = _places(links.offsets, rows)
    return Alignments(links.links[places], offsets, None if links.scores is None else links.scores[places])


def _text_rows(text: Text, rows: np.ndarray) -> Text:
    places, offsets = _places(text.tokens.offsets, rows)
    if trees := text.trees:
        if brackets := trees.constituents:
            span_places, span_offsets = _places(brackets.spans.offsets, rows)
            brackets = replace(brackets, spans=Ragged(brackets.spans.values[span_places], span_offsets))
        heads = Ragged(trees.heads.values[places], offsets)
        trees = replace(
            trees, heads=heads, relations=trees.relations[places], tags=trees.tags[places], constituents=brackets
        )
    return Text(Ragged(text.tokens.values[places], offsets), text.vocabulary, trees, language=text.language)


def _places(offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the rows' values lie, and the offsets of the rows once they are put together."""
    lengths = offsets[rows + 1] - offsets[rows]
    packed = offsets_from(lengths)
    return np.arange(packed[-1]) + np.repeat(offsets[rows] - packed[:-1], lengths), packed
