"""CLC: cross-lingual vectors by matrix co-factorisation (Shi, Liu, Liu and Sun 2015).

Four matrices count how often the words of one language meet the contexts of one language. A cell with the count n,
of word w and context c in matrix m, costs as in GloVe

    min(1, n / cap) ** 3/4 * (w.c + bias(w) + bias(c) + bias(m) - PMI) ** 2 / 2

The matrices share the vectors of words and contexts, which puts both languages in one space. The steps are AdaGrad's,
with one history for each vector and its bias. Threads take them without locks.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.vectors import Vectors
from syntalign.data.vocabulary import UNKNOWN
from syntalign.embedding.contexts import Passage, TrainingText
from syntalign.embedding.examples import linked_positions
from syntalign.embedding.settings import VectorSettings
from syntalign.runtime.chunks import map_in_order, split_by_cost
from syntalign.runtime.jit import kernel
from syntalign.runtime.prefetch import prefetch
from syntalign.runtime.progress import progress
from syntalign.runtime.simd import LANES, aligned_zeros, broadcast, load, multiply_add, padded, store, total

COUNT_CAP = 30
COUNT_POWER = 0.75
RATE = 1.5
# Every cell moves its matrix's bias, which must be slow enough to follow their mean.
MATRIX_RATE = 1e-3

# `word` and `context` are rows of `Factors.vectors`, and `matrix` is one of `Factors.matrix_biases`.
CELL = np.dtype([("word", "i4"), ("context", "i4"), ("matrix", "i4"), ("pmi", "f4"), ("weight", "f4")])

_CELLS_AT_ONCE = 1 << 16
_CELLS_AHEAD = 4
_PAIRS_AT_ONCE = 1 << 24


class Factors(NamedTuple):
    """The words of both languages, and then their contexts."""

    vectors: np.ndarray
    biases: np.ndarray
    histories: np.ndarray  # 1, plus the squared gradients so far
    matrix_biases: np.ndarray


def train_clc(
    languages: Sequence[TrainingText], links: Alignments | None, settings: VectorSettings, *, seed: int, threads: int
) -> list[Vectors]:
    """Each language's vectors, less their mean."""
    random = np.random.default_rng(seed)
    first_rows, words = (0, len(languages[0])), sum(map(len, languages))
    cells = _cells(cooccurrences(languages, links, settings.window), first_rows, words)
    cells = cells.take(random.permutation(len(cells)))

    dimensions = settings.dimensions
    vectors = aligned_zeros(2 * words, padded(dimensions))
    vectors[:, :dimensions] = (random.random((2 * words, dimensions), np.float32) - 0.5) / dimensions
    factors = Factors(vectors, np.zeros(2 * words, np.float32), np.ones(2 * words, np.float32), np.zeros(4))

    def take(start: int) -> None:
        # A copy, since threads that wrote to one bias after every cell would fight over its cache line.
        own = factors._replace(matrix_biases=factors.matrix_biases.copy())
        descend(cells[start : start + _CELLS_AT_ONCE], own, RATE)
        factors.matrix_biases[:] = own.matrix_biases

    starts = np.arange(0, len(cells), _CELLS_AT_ONCE)
    steps = (start for _ in range(settings.epochs) for start in random.permutation(starts).tolist())
    with progress("Training vectors", settings.epochs * len(starts)) as advance:
        for _ in map_in_order(take, steps, threads):
            advance(1)

    if links is None:
        # A word's translation is then its strongest context, so adding the context vectors draws the two together.
        vectors[:words] += vectors[words:]
    sides = np.split(vectors[:words, :dimensions], first_rows[1:])
    return [
        Vectors(language.vocabulary.words, side - side.mean(axis=0) if len(side) > 1 else side)
        for language, side in zip(languages, sides, strict=True)
    ]


def _cells(matrices: dict[tuple[int, int], Any], first_rows: Sequence[int], first_context: int) -> np.ndarray:
    cells, filled = np.empty(sum(matrix.nnz for matrix in matrices.values()), CELL), 0
    for number, (word_side, context_side) in enumerate(list(matrices)):
        counts = matrices.pop((word_side, context_side)).tocoo()
        part = cells[filled : filled + counts.nnz]
        part["word"] = first_rows[word_side] + counts.row
        part["context"] = first_context + first_rows[context_side] + counts.col
        part["matrix"] = number
        margins = np.bincount(counts.row, counts.data)[counts.row] * np.bincount(counts.col, counts.data)[counts.col]
        part["pmi"] = np.log(counts.data * counts.data.sum() / margins)
        part["weight"] = np.minimum(counts.data / COUNT_CAP, 1) ** COUNT_POWER
        filled += counts.nnz
    return cells


@kernel
def descend(cells: np.ndarray, factors: Factors, rate: float) -> None:
    """Take one step for each cell."""
    vectors, biases, histories, matrix_biases = factors
    width = vectors.shape[1]
    for number in range(len(cells)):
        cell, coming = cells[number], cells[min(number + _CELLS_AHEAD, len(cells) - 1)]
        word, context = cell.word * width, cell.context * width
        product = word_square = context_square = broadcast(0)
        for at in range(0, width, LANES):
            prefetch(vectors, coming.word * width + at)
            prefetch(vectors, coming.context * width + at)
            of_word, of_context = load(vectors, word + at), load(vectors, context + at)
            product = multiply_add(of_word, of_context, product)
            word_square = multiply_add(of_word, of_word, word_square)
            context_square = multiply_add(of_context, of_context, context_square)
        bias = biases[cell.word] + biases[cell.context] + matrix_biases[cell.matrix]
        slope = cell.weight * (total(product) + bias - cell.pmi)

        # A history holds this gradient too, so no step is longer than the rate.
        histories[cell.word] += slope * slope * (total(context_square) + 1)
        histories[cell.context] += slope * slope * (total(word_square) + 1)
        word_gain = -rate * slope / math.sqrt(histories[cell.word])
        context_gain = -rate * slope / math.sqrt(histories[cell.context])
        for at in range(0, width, LANES):
            of_word, of_context = load(vectors, word + at), load(vectors, context + at)
            store(vectors, word + at, multiply_add(broadcast(word_gain), of_context, of_word))
            store(vectors, context + at, multiply_add(broadcast(context_gain), of_word, of_context))
        biases[cell.word] += word_gain
        biases[cell.context] += context_gain
        matrix_biases[cell.matrix] -= MATRIX_RATE * slope


def cooccurrences(
    languages: Sequence[TrainingText], links: Alignments | None, window: int
) -> dict[tuple[int, int], Any]:
    """A matrix for each side of words and each side of contexts.

    In its own language, a word meets those of its window, each with the weight 1 / distance. In the other, it takes
    the windows of the words linked to it, or without links meets each word of the translation once.
    """
    from scipy.sparse import csr_array

    sizes = [len(language) for language in languages]
    matrices = {(a, b): csr_array((sizes[a], sizes[b]), dtype=np.float64) for a in (0, 1) for b in (0, 1)}
    lengths = [language.text.tokens.lengths for language in languages]
    window = min(window, max(1, *(side.max(initial=0) for side in lengths)))
    alignable = Bitext(*(language.text for language in languages)).alignable_lengths()[0] > 0
    random = np.random.default_rng(0)
    for chunk in split_by_cost(2 * window * np.maximum(*lengths), _PAIRS_AT_ONCE):
        passages = [language.passage(chunk, random) for language in languages]
        linked = None if links is None else linked_positions(links, chunk, passages)
        for side, other in ((0, 1), (1, 0)):
            words = passages[side].words
            windows = _windows(passages[side], window, sizes[side])
            matrices[side, side] += _incidence(words, np.arange(len(words)), sizes[side], len(words)) @ windows
            if linked is not None:
                linked_words = passages[other].words[linked[other]]
                matrices[other, side] += _incidence(linked_words, linked[side], sizes[other], len(words)) @ windows
        if links is None:
            usable = alignable[chunk.start : chunk.stop]
            source, target = (_bags(passage, usable, size) for passage, size in zip(passages, sizes, strict=True))
            matrices[0, 1] += source @ target.T
    if links is None:
        matrices[1, 0] = matrices[0, 1].T
    return matrices


def _incidence(words: np.ndarray, places: np.ndarray, word_count: int, place_count: int) -> Any:
    """Words by places: how often each known word is listed with each place."""
    from scipy.sparse import csr_array

    known = words != UNKNOWN
    entries = (np.ones(np.count_nonzero(known)), (words[known], places[known].astype(np.int32)))
    return csr_array(entries, (word_count, place_count))


def _sentence_numbers(passage: Passage) -> np.ndarray:
    return np.repeat(np.arange(len(passage.offsets) - 1, dtype=np.int32), np.diff(passage.offsets))


def _bags(passage: Passage, usable: np.ndarray, size: int) -> Any:
    """Words by sentences."""
    sentences = _sentence_numbers(passage)
    return _incidence(np.where(usable[sentences], passage.words, UNKNOWN), sentences, size, len(usable))


def _windows(passage: Passage, window: int, size: int) -> Any:
    """Tokens by the words around them."""
    from scipy.sparse import csr_array

    def around(values: np.ndarray) -> np.ndarray:
        padded = np.pad(values, (window, window + 1), constant_values=UNKNOWN)
        return np.lib.stride_tricks.sliding_window_view(padded, 2 * window + 1)[:-1]

    sentences, words = _sentence_numbers(passage), around(passage.words)
    inside = (around(sentences) == sentences[:, None]) & (words != UNKNOWN)
    inside[:, window] = False
    weights = np.broadcast_to(1 / np.maximum(np.abs(np.arange(-window, window + 1)), 1), words.shape)
    starts = np.append(0, np.cumsum(inside.sum(axis=1))).astype(np.int32)
    return csr_array((weights[inside], words[inside], starts), (len(words), size))
