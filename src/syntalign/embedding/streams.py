"""Streams of (word, context, weight), made chunk by chunk and never stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.ragged import offsets_from
from syntalign.embedding.contexts import Contexts, Passage
from syntalign.embedding.skipgram import SkipGramExamples
from syntalign.runtime.chunks import Chunk, split_by_cost
from syntalign.runtime.mapped import long_zeros, release

SOURCE, TARGET = 0, 1

_LINKING_TOKENS = 1 << 20


class WeightedSpace(NamedTuple):
    """One vector for every word: where these start in the word matrix, and their weight on a stream."""

    first_row: int
    weight: float


@dataclass(frozen=True)
class Stream:
    """All that predicts one side's contexts: its own words, with weight 1, and the words linked to them."""

    side: int
    contexts: Contexts
    links: Alignments | None = None
    cross_weight: float = 1.0
    spaces: Sequence[WeightedSpace] = (WeightedSpace(0, 1.0),)

    def examples(
        self, chunk: Chunk, passages: Sequence[Passage], first_rows: Sequence[int], random: np.random.Generator
    ) -> SkipGramExamples:
        """The chunk's examples in the order of the text. In a space, a side's words start at its `first_rows`."""
        own = passages[self.side]
        positions = np.flatnonzero(own.kept)
        words = own.words.take(positions) + first_rows[self.side]
        weights = np.ones(len(words), np.float32)
        if self.links is not None:
            other = 1 - self.side
            linked = linked_positions(self.links, chunk, passages)
            kept = np.flatnonzero(passages[other].kept.take(linked[other]))
            linked_words = passages[other].words.take(linked[other].take(kept)) + first_rows[other]
            positions = np.concatenate([positions, linked[self.side].take(kept)])
            words = np.concatenate([words, linked_words])
            weights = np.concatenate([weights, np.full(len(linked_words), self.cross_weight, np.float32)])
            order = own.in_order(positions)
            positions, words, weights = positions.take(order), words.take(order), weights.take(order)
        starts, stops, contexts = self.contexts.at(own, positions, random)
        useful = np.flatnonzero(stops > starts)
        words, weights = words.take(useful), weights.take(useful)
        useful = np.repeat(useful, len(self.spaces)) if len(self.spaces) > 1 else useful
        return SkipGramExamples(
            np.stack([words + space.first_row for space in self.spaces], axis=1).ravel(),
            np.stack([weights * space.weight for space in self.spaces], axis=1).ravel(),
            starts.take(useful),
            stops.take(useful),
            contexts,
        )


def linked_positions(links: Alignments, chunk: Chunk, passages: Sequence[Passage]) -> list[np.ndarray]:
    """For each side, where the chunk's links end in its passage."""
    offsets = links.offsets[chunk.start : chunk.stop + 1]
    ends, counts = links.links[offsets[0] : offsets[-1]], np.diff(offsets)
    return [np.repeat(passages[side].offsets[:-1], counts) + ends[:, side] for side in (SOURCE, TARGET)]


def monotonic_links(bitext: Bitext) -> Alignments:
    """Each word of the longer sentence is linked to the word at the same share of the shorter one."""
    lengths = np.column_stack([bitext.source.tokens.lengths, bitext.target.tokens.lengths])
    counts = lengths.max(axis=1) * (lengths.min(axis=1) > 0)
    offsets = offsets_from(counts)
    links = long_zeros(int(offsets[-1]), np.int32, 2)
    for start, stop in split_by_cost(counts, _LINKING_TOKENS):
        pairs = np.repeat(np.arange(start, stop), counts[start:stop])
        middles = 2 * (np.arange(offsets[start], offsets[stop]) - offsets[pairs]) + 1
        links[offsets[start] : offsets[stop]] = middles[:, None] * lengths[pairs] // (2 * counts[pairs, None])
        release()
    return Alignments(links, offsets)
