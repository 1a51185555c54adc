"""Streams of (word, context, weight), and pairs of linked phrases: made chunk by chunk and never stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.ragged import offsets_from
from syntalign.data.trees import ROOT, Trees
from syntalign.embedding.contexts import Contexts, ContextSpans, Passage
from syntalign.embedding.skipgram import SkipGramExamples
from syntalign.runtime.chunks import Chunk, split_by_cost
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.mapped import mapped_zeros, release_pages
from syntalign.runtime.simd import LANES, broadcast, element, load, put, store

SOURCE, TARGET = 0, 1

_LINKING_TOKENS = 1 << 20
# The contexts of so many tokens fit a core's cache.
_SORTED_TOKENS = 512
# Words with about so many contexts or more count as of one size.
_SIZES = 64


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
        own, spaces = passages[self.side], tuple(self.spaces)
        found = self._predictors(chunk, passages, first_rows)
        spans = self.contexts.at(own, found.positions, random)
        room = len(found.words) * len(spaces)
        words, weights = np.empty(room, np.int32), np.empty(room, np.float32)
        starts, stops = np.empty((2, room), np.int64)
        places = np.zeros((len(own.words) // _SORTED_TOKENS + 1) * _SIZES, np.int32)
        count = _sort_by_size(
            found, spans, spaces, places, SkipGramExamples(words, weights, starts, stops, spans.contexts)
        )
        return SkipGramExamples(words[:count], weights[:count], starts[:count], stops[:count], spans.contexts)

    def _predictors(self, chunk: Chunk, passages: Sequence[Passage], first_rows: Sequence[int]) -> "_Predictors":
        if self.links is None:
            other, links = self.side, _ChunkLinks(np.zeros(1, np.int64), np.zeros((0, 2), np.int32), self.side)
        else:
            other, offsets = 1 - self.side, self.links.offsets[chunk.start : chunk.stop + 1]
            links = _ChunkLinks(offsets - offsets[0], self.links.links[offsets[0] : offsets[-1]].copy(), self.side)
        own, rows = passages[self.side], (first_rows[self.side], first_rows[other])
        room, places = len(own.words) + len(links.ends) + 1, np.zeros(len(own.words), np.int32)
        found = _Predictors(np.empty(room, np.int64), np.empty(room, np.int32), np.empty(room, np.float32))
        count = _list_predictors(own, passages[other], links, rows, float(self.cross_weight), places, found)
        return _Predictors(*(column[:count] for column in found))


class _ChunkLinks(NamedTuple):
    offsets: np.ndarray  # int64, by sentence
    ends: np.ndarray  # int32
    side: int  # the column of `ends` whose contexts are predicted


class _Predictors(NamedTuple):
    """The words that predict each position's contexts."""

    positions: np.ndarray
    words: np.ndarray
    weights: np.ndarray


@kernel
def _list_predictors(
    own: Passage,
    other: Passage,
    links: _ChunkLinks,
    first_rows: tuple[int, int],
    cross_weight: float,
    places: np.ndarray,
    found: _Predictors,
) -> int:
    """By position: its word if that was kept, and then the kept words linked to it. Return how many there are."""
    for sentence in range(len(links.offsets) - 1):
        for link in range(element(links.offsets, sentence), element(links.offsets, sentence + 1)):
            position, linked = _link_ends(own, other, links, sentence, link)
            put(places, position, element(places, position) + other.kept[linked])
    count = 0
    for position in range(len(own.words)):
        # Write first and count after, since a branch here could not be predicted.
        _put_predictor(found, count, position, element(own.words, position) + first_rows[0], 1.0)
        count += own.kept[position]
        linked_words = element(places, position)
        put(places, position, count)
        count += linked_words
    for sentence in range(len(links.offsets) - 1):
        for link in range(element(links.offsets, sentence), element(links.offsets, sentence + 1)):
            position, linked = _link_ends(own, other, links, sentence, link)
            is_kept = other.kept[linked]
            place = element(places, position) if is_kept else count
            _put_predictor(found, place, position, element(other.words, linked) + first_rows[1], cross_weight)
            put(places, position, element(places, position) + is_kept)
    return count


@inlined
def _link_ends(own: Passage, other: Passage, links: _ChunkLinks, sentence: int, link: int) -> tuple[int, int]:
    position = element(own.offsets, sentence) + element(links.ends, 2 * link + links.side)
    return position, element(other.offsets, sentence) + element(links.ends, 2 * link + 1 - links.side)


@inlined
def _put_predictor(found: _Predictors, place: int, position: int, word: int, weight: float) -> None:
    put(found.positions, place, position)
    put(found.words, place, word)
    put(found.weights, place, weight)


@kernel
def _sort_by_size(
    found: _Predictors,
    spans: ContextSpans,
    spaces: tuple[WeightedSpace, ...],
    places: np.ndarray,
    examples: SkipGramExamples,
) -> int:
    """Make an example in each space of each word that has contexts, and return how many.

    Each stretch of the text is sorted by the number of contexts, so that a batch's words have as many. Linked words
    stay together: they then share their negatives, which draws them closer.
    """
    for number in range(len(spans.starts)):
        key = _key(found, spans, number)
        put(places, key, element(places, key) + len(spaces))
    count = 0
    for group in range(len(places)):
        size = element(places, group) if group % _SIZES else 0
        put(places, group, count)
        count += size
    for number in range(len(spans.starts)):
        key = _key(found, spans, number)
        if key % _SIZES:
            place = element(places, key)
            for space in spaces:
                put(examples.words, place, element(found.words, number) + space.first_row)
                put(examples.weights, place, element(found.weights, number) * np.float32(space.weight))
                put(examples.starts, place, element(spans.starts, number))
                put(examples.stops, place, element(spans.stops, number))
                place += 1
            put(places, key, place)
    return count


@inlined
def _key(found: _Predictors, spans: ContextSpans, number: int) -> int:
    size = element(spans.stops, number) - element(spans.starts, number)
    return element(found.positions, number) // _SORTED_TOKENS * _SIZES + min(size, _SIZES - 1)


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
