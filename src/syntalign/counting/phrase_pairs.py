"""Runs of aligned pairs as flat arrays, and the phrase pairs that their links allow.

Two phrases are *consistent* if a link joins them, and none joins a word of either to a word outside the other
(Koehn, Och and Marcu 2003).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.data.ragged import offsets_from
from syntalign.runtime.chunks import Chunk, split_long
from syntalign.runtime.mapped import block_slices, release_pages


@dataclass(frozen=True, eq=False)
class ChunkSide:
    """One language's side of a chunk. Its tokens are numbered from 0, across sentences."""

    span: slice  # Of the whole text's tokens.
    offsets: np.ndarray  # Of the sentences.
    ends: np.ndarray  # Each link's token on this side.

    def __len__(self) -> int:
        return int(self.offsets[-1])

    @cached_property
    def fertility(self) -> np.ndarray:
        return np.bincount(self.ends, minlength=len(self))

    @cached_property
    def sentences(self) -> np.ndarray:
        """Each token's sentence, from 0."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))


class AlignedChunk(NamedTuple):
    pairs: Chunk
    source: ChunkSide
    target: ChunkSide

    @property
    def sides(self) -> tuple[ChunkSide, ChunkSide]:
        return self.source, self.target


class PhraseSpans(NamedTuple):
    """Each phrase's first token and length."""

    starts: np.ndarray
    lengths: np.ndarray

    def taken(self, rows: np.ndarray | slice) -> "PhraseSpans":
        return PhraseSpans(self.starts[rows], self.lengths[rows])

    def padded_rows(self, values: np.ndarray, width: int, padding: float) -> np.ndarray:
        """A row of its tokens' values for each phrase."""
        places = np.arange(width)
        rows = values.take(self.starts[:, None] + places, mode="clip")
        rows[places >= self.lengths[:, None]] = padding
        return rows

    def gathered_rows(self, ids: np.ndarray, width: int) -> np.ndarray:
        """`padded_rows`, with -1 for padding, for phrases from all over a text that may not fit in memory."""
        rows, order = np.empty((len(self.starts), width), ids.dtype), np.argsort(self.starts)
        starts = self.starts[order]
        for span in block_slices(len(ids)):
            near = order[slice(*np.searchsorted(starts, [span.start, span.stop]))]
            rows[near] = self.taken(near).padded_rows(ids, width, -1)
        return rows


PhrasePairs = tuple[PhraseSpans, PhraseSpans]


def aligned_chunks(bitext: Bitext, alignments: Alignments, tokens: int = 1 << 19) -> Iterator[AlignedChunk]:
    """Runs of about so many tokens. The links must fit the text."""
    sides = bitext.source.tokens, bitext.target.tokens
    for pairs in split_long(len(bitext), lambda span: sides[0].lengths_in(span) + sides[1].lengths_in(span), tokens):
        offsets = alignments.offsets[pairs.start : pairs.stop + 1]
        links, counts = alignments.links[offsets[0] : offsets[-1]], np.diff(offsets)
        source, target = (
            _side(bitext.source, pairs, links[:, 0], counts),
            _side(bitext.target, pairs, links[:, 1], counts),
        )
        yield AlignedChunk(pairs, source, target)
        release_pages()


def _side(text: Text, pairs: Chunk, positions: np.ndarray, link_counts: np.ndarray) -> ChunkSide:
    offsets = text.tokens.offsets[pairs.start : pairs.stop + 1]
    own = offsets - offsets[0]
    return ChunkSide(slice(int(offsets[0]), int(offsets[-1])), own, np.repeat(own[:-1], link_counts) + positions)


def phrase_pairs(chunk: AlignedChunk, max_length: int) -> PhrasePairs:
    """Every consistent pair of phrases up to this length, those with unlinked words at their edges included."""
    source, target = _with_tight_targets(chunk, max_length)
    side = chunk.target
    # How far a phrase may grow over unlinked words, before each token and after it.
    places, linked = np.arange(len(side)), side.fertility > 0
    last_linked = np.maximum.accumulate(np.where(linked, places, -1))
    next_linked = np.minimum.accumulate(np.where(linked, places, len(side))[::-1])[::-1]
    before = places - np.maximum(np.append(-1, last_linked[:-1]) + 1, side.offsets[side.sentences])
    after = np.minimum(np.append(next_linked[1:], len(side)), side.offsets[side.sentences + 1]) - places - 1

    rows, growth = _ranges_up_to(np.minimum(after[target.starts + target.lengths - 1], max_length - target.lengths))
    starts, lengths = target.starts[rows], target.lengths[rows] + growth
    again, growth = _ranges_up_to(np.minimum(before[starts], max_length - lengths))
    return source.taken(rows[again]), PhraseSpans(starts[again] - growth, lengths[again] + growth)


def _with_tight_targets(chunk: AlignedChunk, max_length: int) -> PhrasePairs:
    """Grow all source phrases a word at a time. A pair is consistent if both its phrases have as many links."""
    source, target = chunk.sides
    first, last = np.full(len(source), len(target)), np.full(len(source), -1)
    np.minimum.at(first, source.ends, target.ends)
    np.maximum.at(last, source.ends, target.ends)
    source_links, target_links = offsets_from(source.fertility), offsets_from(target.fertility)
    limits = source.offsets[source.sentences + 1]
    starts, low, high, found = np.arange(len(source)), first, last, []
    for length in range(1, max_length + 1):
        low, high = np.minimum(low, first[starts + length - 1]), np.maximum(high, last[starts + length - 1])
        narrow = high - low < max_length
        links = source_links[starts + length] - source_links[starts]
        good = np.flatnonzero(narrow & (links > 0) & (links == target_links[high + 1] - target_links[low]))
        found.append((starts[good], np.full(len(good), length), low[good], high[good] - low[good] + 1))
        growing = np.flatnonzero(narrow & (starts + length < limits[starts]))
        starts, low, high = starts[growing], low[growing], high[growing]
    columns = list(map(np.concatenate, zip(*found, strict=True)))
    return PhraseSpans(*columns[:2]), PhraseSpans(*columns[2:])


def _ranges_up_to(most: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's number beside each count from 0 to its `most`."""
    rows = np.repeat(np.arange(len(most)), most + 1)
    return rows, np.arange(len(rows)) - offsets_from(most + 1)[rows]
