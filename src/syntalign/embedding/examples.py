"""Streams of (word, context, weight), and pairs of linked phrases: made chunk by chunk and never stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.ragged import offsets_from
from syntalign.data.trees import ROOT, Trees
from syntalign.embedding.contexts import Contexts, Passage
from syntalign.embedding.skipgram import SkipGramExamples
from syntalign.runtime.chunks import Chunk, split_by_cost
from syntalign.runtime.jit import kernel
from syntalign.runtime.mapped import mapped_zeros, release_pages
from syntalign.runtime.simd import LANES, broadcast, load, store

SOURCE, TARGET = 0, 1

_LINKING_TOKENS = 1 << 20
# The contexts of so many tokens fit a core's cache.
_SORTED_TOKENS = 512


class WeightedSpace(NamedTuple):
    """One vector for every word: where these start in the word matrix, and their weight on a stream."""

    first_row: int
    weight: float


@dataclass(frozen=True)
class ExampleStream:
    """All that predicts one side's contexts: its own words, with weight 1, and the words linked to them."""

    side: int
    contexts: Contexts
    links: Alignments | None = None
    cross_weight: float = 1.0
    spaces: Sequence[WeightedSpace] = (WeightedSpace(0, 1.0),)

    def examples(
        self, chunk: Chunk, passages: Sequence[Passage], first_rows: Sequence[int], random: np.random.Generator
    ) -> SkipGramExamples:
        """The chunk's examples. In a space, a side's words start at its `first_rows`."""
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
        useful = useful.take(_by_size(positions.take(useful), (stops - starts).take(useful)))
        words, weights = words.take(useful), weights.take(useful)
        useful = np.repeat(useful, len(self.spaces)) if len(self.spaces) > 1 else useful
        return SkipGramExamples(
            np.stack([words + space.first_row for space in self.spaces], axis=1).ravel(),
            np.stack([weights * space.weight for space in self.spaces], axis=1).ravel(),
            starts.take(useful),
            stops.take(useful),
            contexts,
        )


def _by_size(positions: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """An order that sorts each stretch of the text by the number of contexts, so that a batch's words have as many.

    Linked words stay together: they then share their negatives, which draws them closer. Keys of 16 bits sort several
    times faster, and it does no harm if they overflow.
    """
    return np.argsort((positions // _SORTED_TOKENS * 64 + sizes).astype(np.uint16), kind="stable")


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
    links = mapped_zeros(int(offsets[-1]), np.int32, 2)
    for start, stop in split_by_cost(counts, _LINKING_TOKENS):
        pairs = np.repeat(np.arange(start, stop), counts[start:stop])
        middles = 2 * (np.arange(offsets[start], offsets[stop]) - offsets[pairs]) + 1
        links[offsets[start] : offsets[stop]] = middles[:, None] * lengths[pairs] // (2 * counts[pairs, None])
        release_pages()
    return Alignments(links, offsets)


@dataclass(frozen=True)
class PhraseRegulariser:
    """The phrase regulariser: equation 5 of Xu et al. (2018).

    A phrase is a word and its head, and its vector is the sum of theirs. Where the words of two phrases are linked and
    their heads are too, the pair costs `weight` times the squared distance between the phrases.
    """

    trees: Sequence[Trees]
    links: Alignments
    weight: float

    def rows(self, chunk: Chunk, passages: Sequence[Passage], first_rows: Sequence[int]) -> np.ndarray:
        """For each linked pair of phrases whose words were kept: the source word and head, then the target's."""
        ends = linked_positions(self.links, chunk, passages)
        heads = [_heads(*side) for side in zip(self.trees, passages, ends, strict=True)]
        stride = len(passages[1].words)
        aligned = (heads[0] >= 0) & (heads[1] >= 0)
        aligned &= np.isin(heads[0] * stride + heads[1], ends[0] * stride + ends[1], kind="sort")
        columns = [(side, places[aligned]) for side in (0, 1) for places in (ends[side], heads[side])]
        kept = np.all([passages[side].kept.take(places) for side, places in columns], axis=0)
        return np.column_stack([passages[side].words.take(places[kept]) + first_rows[side] for side, places in columns])


def _heads(trees: Trees, passage: Passage, positions: np.ndarray) -> np.ndarray:
    """The positions' heads in the passage, or ROOT."""
    heads = trees.heads.values[passage.first_token : passage.first_token + len(passage.words)].take(positions)
    starts = np.repeat(passage.offsets[:-1], np.diff(passage.offsets)).take(positions)
    return np.where(heads == ROOT, ROOT, starts + heads)


@kernel
def phrase_gradient_steps(words: np.ndarray, phrases: np.ndarray, scale: float) -> None:
    """One gradient step for each row of `PhraseRegulariser.rows`. `scale` is the rate times the weight."""
    width = words.shape[1]
    for number in range(len(phrases)):
        word, head = phrases[number, 0] * width, phrases[number, 1] * width
        other_word, other_head = phrases[number, 2] * width, phrases[number, 3] * width
        for at in range(0, width, LANES):
            source = load(words, word + at) + load(words, head + at)
            target = load(words, other_word + at) + load(words, other_head + at)
            step = broadcast(2 * scale) * (target - source)
            store(words, word + at, load(words, word + at) + step)
            store(words, head + at, load(words, head + at) + step)
            store(words, other_word + at, load(words, other_word + at) - step)
            store(words, other_head + at, load(words, other_head + at) - step)
