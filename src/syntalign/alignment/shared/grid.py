"""Sentences as word ids, and a grid with a cell for each generated word and each of its possible links."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, cast

import numpy as np

from syntalign.data.bitext import Text
from syntalign.data.ragged import offsets_from
from syntalign.data.vocabulary import Vocabulary
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.indexing import unsigned_range
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.mapped import SPAN, ArrayBuilder, OffsetsBuilder, block_slices, release_pages, take_in_blocks
from syntalign.runtime.simd import padded

# Makes a literal or an unsigned number an ordinary integer.
plain = cast(Callable[[Any], int], np.int64)


# The alignable sentences of one language, as a model's word ids.


class Sentences(NamedTuple):
    """Sentence k is `words[starts[k]:starts[k + 1]]`, and none is empty.

    With a vocabulary of V words, id V stands for every unknown word and V + 1 for NULL.
    """

    words: np.ndarray  # uint32
    starts: np.ndarray  # int64

    @classmethod
    def select(cls, text: Text, kept: np.ndarray, ids: np.ndarray) -> "Sentences":
        """The sentences that the mask keeps, with each of the text's words replaced by its entry in `ids`."""
        words, starts, ids = ArrayBuilder(np.uint32), OffsetsBuilder(), ids.astype(np.uint32)
        for start, stop in text.tokens.chunks(SPAN):
            offsets, chosen = text.tokens.offsets[start : stop + 1], kept[start:stop]
            tokens, lengths = text.tokens.values[offsets[0] : offsets[-1]], np.diff(offsets)
            words.add(ids[tokens if chosen.all() else tokens[np.repeat(chosen, lengths)]])
            starts.add(lengths[chosen])
            release_pages()
        return cls(words.array(), starts.array())

    @property
    def lengths(self) -> np.ndarray:
        return self.starts[1:] - self.starts[:-1]

    def part(self, chunk: Chunk) -> "Sentences":
        starts = self.starts[chunk.start : chunk.stop + 1]
        return Sentences(self.words[starts[0] : starts[-1]], starts - starts[0])

    def word_counts(self, size: int) -> np.ndarray:
        counts = np.zeros(size, np.int64)
        for span in block_slices(len(self.words)):
            np.add.at(counts, self.words[span], 1)
        return counts


def number_words(text: Text, kept: np.ndarray, form: Callable[[str], str] | None) -> tuple[Vocabulary, Sentences]:
    """The kept sentences over the vocabulary of their words' forms, commonest first.

    Ties go by spelling, so the sentences left out have no say in any id. Common words then share cache lines.
    """
    words = text.vocabulary
    forms, form_ids = words.merged(form) if form else Vocabulary.encode(words.forms(is_raw=text.tokenizer is not None))
    sentences = Sentences.select(text, kept, form_ids)
    counts = sentences.word_counts(len(forms))
    alphabetical = np.array(sorted(np.flatnonzero(counts).tolist(), key=forms.words.__getitem__), np.int64)
    order = alphabetical[np.argsort(-counts[alphabetical], kind="stable")]
    ranks = np.zeros(len(forms), np.uint32)
    ranks[order] = np.arange(len(order))
    vocabulary = Vocabulary([forms[word] for word in order.tolist()])
    return vocabulary, Sentences(take_in_blocks(ranks, sentences.words), sentences.starts)


# A number for every generated word and each of its possible links, for a few sentence pairs.


class Grid(NamedTuple):
    """Pair k's cell for word j and link i is `starts[k] + j * width + i`. Rows end in zeros, up to whole vectors.

    `emissions` holds t(f[j] | e[i]). Other float32 arrays of "cells", such as posteriors, are laid out the same way.
    """

    given: Sentences
    generated: Sentences
    starts: np.ndarray  # int64
    emissions: np.ndarray  # float32

    @classmethod
    def blank(cls, given: Sentences, generated: Sentences) -> "Grid":
        starts = offsets_from(cell_counts(given.lengths, generated.lengths))
        return cls(given, generated, starts, np.zeros(starts[-1], np.float32))

    @property
    def pairs(self) -> int:
        return len(self.starts) - 1

    def cells(self) -> np.ndarray:
        return np.zeros(len(self.emissions), np.float32)


class Shape(NamedTuple):
    given: int  # I, which is also the link to NULL.
    generated: int  # J
    width: int
    first_cell: int
    first_given: int
    first_generated: int


def cell_counts(given_lengths: np.ndarray, generated_lengths: np.ndarray) -> np.ndarray:
    counts: np.ndarray = padded(given_lengths + 1) * generated_lengths
    return counts


@inlined
def shape_of(grid: Grid, pair: int) -> Shape:
    first_given, first_generated = grid.given.starts[pair], grid.generated.starts[pair]
    given = grid.given.starts[pair + 1] - first_given
    generated = grid.generated.starts[pair + 1] - first_generated
    return Shape(given, generated, padded(given + 1), grid.starts[pair], first_given, first_generated)


@inlined
def first_argmax(values: np.ndarray, start: int, count: int) -> int:
    """Which of the `count` values from `start` is the first maximum."""
    best, most = 0, values[start]
    for at in range(1, count):
        if values[start + at] > most:
            best, most = at, values[start + at]
    return best


def independent_posteriors(grid: Grid, priors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The posteriors and each pair's log-likelihood, where each word picks its link alone with these priors."""
    posteriors, log_likelihoods = grid.cells(), np.zeros(grid.pairs)
    _normalise_rows(grid, priors, posteriors, log_likelihoods)
    return posteriors, log_likelihoods


def likeliest_links(grid: Grid, posteriors: np.ndarray) -> np.ndarray:
    """Each generated word's best link. NULL wins a tie, and after it the leftmost word."""
    links = np.zeros(len(grid.generated.words), np.int64)
    _pick_links(grid, posteriors, links)
    return links


@kernel
def _normalise_rows(grid: Grid, priors: np.ndarray, posteriors: np.ndarray, log_likelihoods: np.ndarray) -> None:
    for pair in range(len(log_likelihoods)):
        shape = shape_of(grid, pair)
        for j in range(shape.generated):
            row = shape.first_cell + j * shape.width
            cells = unsigned_range(row, row + shape.given + 1)
            total = 0.0
            for cell in cells:
                total += np.float64(priors[cell]) * grid.emissions[cell]
            scale = 1.0 / total
            for cell in cells:
                posteriors[cell] = scale * priors[cell] * grid.emissions[cell]
            log_likelihoods[pair] += np.log(total)


@kernel
def _pick_links(grid: Grid, posteriors: np.ndarray, links: np.ndarray) -> None:
    for pair in range(len(grid.starts) - 1):
        shape = shape_of(grid, pair)
        for j in range(shape.generated):
            row = shape.first_cell + j * shape.width
            best = first_argmax(posteriors, row, shape.given)
            beats_null = posteriors[row + best] > posteriors[row + shape.given]
            links[shape.first_generated + j] = best if beats_null else shape.given


# A prior over one word's link that falls away from the diagonal: exp(-tension * |(i + 1) / I - (j + 1) / J|).

# Past this, the prior of a distant link would vanish in float32.
MAX_TENSION = 70.0
# In place of NULL's probability: it is as likely as any one word.
NULL_AS_A_WORD = -1.0


class DiagonalPrior(NamedTuple):
    """Position p of a sentence of n words has exp(±tension * (p + 1) / n) at `n * (n - 1) / 2 + p`.

    A cell's weight is then the lesser of two products, and no cell needs an exponential.
    """

    rising: np.ndarray
    falling: np.ndarray
    null: float

    @classmethod
    def covering(cls, given: Sentences, generated: Sentences, tension: float, null: float) -> "DiagonalPrior":
        longest = int(max(given.lengths.max(), generated.lengths.max()))
        return cls(*_curves(tension, max(128, 1 << (longest - 1).bit_length())), float(null))


@lru_cache(maxsize=8)
def _curves(tension: float, longest: int) -> tuple[np.ndarray, np.ndarray]:
    lengths, positions = np.tril_indices(longest)
    rising = np.exp(tension * (positions + 1) / (lengths + 1))
    return rising, 1 / rising


@inlined
def curve_start(length: int) -> int:
    return length * (length - 1) >> 1


@inlined
def diagonal_weight(prior: DiagonalPrior, given_at: int, rising: float, falling: float) -> float:
    """The weight of a given word's place on its curve, for a generated word with these two values on its own."""
    return min(prior.rising[np.uint64(given_at)] * falling, prior.falling[np.uint64(given_at)] * rising)


@inlined
def null_probability(prior: DiagonalPrior, given_length: int) -> float:
    return 1 / (given_length + 1) if prior.null == NULL_AS_A_WORD else prior.null


def diagonal_priors(grid: Grid, tension: float, null: float) -> np.ndarray:
    """The prior of every cell; each row sums to 1."""
    priors = grid.cells()
    _fill_priors(grid, DiagonalPrior.covering(grid.given, grid.generated, tension, null), priors)
    return priors


@kernel
def _fill_priors(grid: Grid, prior: DiagonalPrior, priors: np.ndarray) -> None:
    for pair in range(len(grid.starts) - 1):
        shape = shape_of(grid, pair)
        null, curve = null_probability(prior, shape.given), curve_start(shape.given)
        for j in range(shape.generated):
            row, at = shape.first_cell + j * shape.width, curve_start(shape.generated) + j
            rising, falling = prior.rising[at], prior.falling[at]
            total = 0.0
            for i in range(shape.given):
                total += diagonal_weight(prior, curve + i, rising, falling)
            scale = (1 - null) / total
            for i in range(shape.given):
                priors[np.uint64(row + i)] = scale * diagonal_weight(prior, curve + i, rising, falling)
            priors[row + shape.given] = null
