"""Streams of (word, context, weight), made chunk by chunk and never stored."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.embedding.contexts import Contexts
from syntalign.embedding.language import Passage
from syntalign.embedding.skipgram import Examples
from syntalign.runtime.chunks import Chunk

SOURCE, TARGET = 0, 1


@dataclass(frozen=True)
class Stream:
    """All that predicts one side's contexts: its own words, with weight 1, and the words linked to them."""

    side: int
    contexts: Contexts
    links: Alignments | None = None
    cross_weight: float = 1.0

    def examples(
        self, chunk: Chunk, passages: Sequence[Passage], first_rows: Sequence[int], random: np.random.Generator
    ) -> Examples:
        """The chunk's examples in the order of the text. A side's words start at its entry of `first_rows`."""
        own = passages[self.side]
        positions = np.flatnonzero(own.kept)
        words = own.words.take(positions) + first_rows[self.side]
        weights = np.ones(len(words), np.float32)
        if self.links is not None:
            other = 1 - self.side
            linked = _linked_positions(self.links, chunk, passages)
            kept = np.flatnonzero(passages[other].kept.take(linked[other]))
            guests = passages[other].words.take(linked[other].take(kept)) + first_rows[other]
            positions = np.concatenate([positions, linked[self.side].take(kept)])
            words = np.concatenate([words, guests])
            weights = np.concatenate([weights, np.full(len(guests), self.cross_weight, np.float32)])
            order = np.argsort(positions, kind="stable")
            positions, words, weights = positions.take(order), words.take(order), weights.take(order)
        starts, stops, contexts = self.contexts.at(own, positions, random)
        useful = np.flatnonzero(stops > starts)
        return Examples(words.take(useful), weights.take(useful), starts.take(useful), stops.take(useful), contexts)


def _linked_positions(links: Alignments, chunk: Chunk, passages: Sequence[Passage]) -> list[np.ndarray]:
    """For each side, where the chunk's links end in its passage."""
    offsets = links.offsets[chunk.start : chunk.stop + 1]
    ends, counts = links.links[offsets[0] : offsets[-1]], np.diff(offsets)
    return [np.repeat(passages[side].offsets[:-1], counts) + ends[:, side] for side in (SOURCE, TARGET)]
