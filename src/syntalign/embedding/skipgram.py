"""Skip-gram with negative sampling (Mikolov et al. 2013), a batch of words at a time.

A pair of a word w and a context c, with weight a and k negatives n drawn from the noise distribution, costs

    -a (log sigmoid(w.c) + sum over n of log sigmoid(-w.n))

Plain SGD draws new negatives for each pair, and spends its time fetching their rows. Here a batch of words shares one
draw, and a word meets it once for all of its contexts, with their summed weight. The expected gradient is the same,
and the negatives' part of it becomes three small matrix products that stay in registers and the first cache.

Sharing also piles many pairs' steps on each drawn row, which diverges when weights or k are large. So the step of a
word or a negative is cut to the length `MAX_STEP`. Threads update the matrices without locks (Recht et al. 2011).
"""

import math
from typing import NamedTuple

import numpy as np

from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.prefetch import prefetch
from syntalign.runtime.simd import (
    LANES,
    Lanes,
    aligned_zeros,
    broadcast,
    load,
    maximum,
    minimum,
    multiply_add,
    padded,
    store,
    total,
)

MAX_STEP = 1.0

# Loops take two vectors at a time, which is also one cache line.
_STRIDE = 2 * LANES


class Examples(NamedTuple):
    """Word `words[e]` is to predict each of `contexts[starts[e]:stops[e]]`, with `weights[e]` on each pair."""

    words: np.ndarray  # int32 rows of the word matrix
    weights: np.ndarray  # float32
    starts: np.ndarray  # int64
    stops: np.ndarray  # int64
    contexts: np.ndarray  # int32 rows of the context matrix


class Workspace(NamedTuple):
    """One thread's copy of a batch. A gain is a pair's share of the step: its error times its weight and rate."""

    words: np.ndarray
    word_steps: np.ndarray
    noise: np.ndarray
    noise_steps: np.ndarray
    word_gains: np.ndarray  # word by negative
    noise_gains: np.ndarray  # negative by word
    context_gains: np.ndarray

    @classmethod
    def of(cls, width: int, batch: int, draws: int) -> "Workspace":
        """Room for `batch` words and `draws` negatives, both rounded up to the blocks that the kernel works in."""
        batch, draws = -(-batch // 4) * 4, padded(draws)
        shapes = [(batch, width)] * 2 + [(draws, width)] * 2 + [(batch, draws), (draws, batch), (LANES,)]
        return cls(*(aligned_zeros(*shape) for shape in shapes))

    def drawn_shape(self, examples: Examples) -> tuple[int, int]:
        """The number of batches that the examples make, and of negatives to draw for each."""
        return -(-len(examples.words) // len(self.words)), len(self.noise)


def new_matrix(rows: int, dimensions: int) -> np.ndarray:
    """Zeros, with rows padded as the kernel needs them. Training leaves the padding at zero."""
    return aligned_zeros(rows, -(-dimensions // _STRIDE) * _STRIDE)


@kernel
def descend(
    words: np.ndarray,
    contexts: np.ndarray,
    examples: Examples,
    drawn: np.ndarray,
    negatives: int,
    rate: float,
    space: Workspace,
) -> None:
    """Take one gradient step for each batch of the examples.

    Row b of `drawn` holds batch b's negatives. However many they are, together they weigh as much as `negatives`.
    """
    capacity, draws = space.word_gains.shape
    for batch in range(len(drawn)):
        first = batch * capacity
        size = min(capacity, len(examples.words) - first)
        for row in range(size):
            _copy_row(words, examples.words[first + row], space.words, row)
        for row in range(draws):
            _copy_row(contexts, drawn[batch, row], space.noise, row)

        _dot_products(space.words, space.noise, space.word_gains)
        for row in range(capacity):
            weight = 0.0
            if row < size:
                example = first + row
                weight = examples.weights[example] * (examples.stops[example] - examples.starts[example])
            _repel(space, row, -rate * weight * negatives / draws)
        _matrix_product(space.word_gains, space.noise, space.word_steps)
        _matrix_product(space.noise_gains, space.words, space.noise_steps)

        for row in range(size):
            example = first + row
            if example + capacity < len(examples.words):
                _prefetch_row(words, examples.words[example + capacity])
            if example + 2 < len(examples.words):
                for place in range(examples.starts[example + 2], examples.stops[example + 2]):
                    _prefetch_row(contexts, examples.contexts[place])
            _attract(contexts, examples, example, rate * examples.weights[example], space, row)
            _add_bounded(space.word_steps, row, words, examples.words[example])
        for row in range(draws):
            if batch + 1 < len(drawn):
                _prefetch_row(contexts, drawn[batch + 1, row])
            _add_bounded(space.noise_steps, row, contexts, drawn[batch, row])


@inlined
def _repel(space: Workspace, row: int, scale: float) -> None:
    """Turn one word's scores against the negatives into gains."""
    gains = space.word_gains
    draws = gains.shape[1]
    for at in range(row * draws, (row + 1) * draws, LANES):
        store(gains, at, broadcast(scale) * _sigmoid(load(gains, at)))
    for negative in range(draws):
        space.noise_gains[negative, row] = gains[row, negative]


@inlined
def _attract(contexts: np.ndarray, examples: Examples, example: int, scale: float, space: Workspace, row: int) -> None:
    """Move an example's contexts toward its word, `LANES` at a time, and add their pull to the word's step."""
    words, steps, gains = space.words, space.word_steps, space.context_gains
    width = words.shape[1]
    word = row * width
    for start in range(examples.starts[example], examples.stops[example], LANES):
        count = min(LANES, examples.stops[example] - start)
        for lane in range(count):
            context = examples.contexts[start + lane] * width
            low = high = broadcast(0)
            for at in range(0, width, _STRIDE):
                low = multiply_add(load(words, word + at), load(contexts, context + at), low)
                high = multiply_add(load(words, word + at + LANES), load(contexts, context + at + LANES), high)
            gains[lane] = -total(low + high)
        store(gains, 0, broadcast(scale) * _sigmoid(load(gains, 0)))
        for lane in range(count):
            context = examples.contexts[start + lane] * width
            gain = broadcast(gains[lane])
            for at in range(0, width, LANES):
                old = load(contexts, context + at)
                store(contexts, context + at, multiply_add(gain, load(words, word + at), old))
                store(steps, word + at, multiply_add(gain, old, load(steps, word + at)))


@inlined
def _sigmoid(scores: Lanes) -> Lanes:
    """exp(-x) is a short series for exp(-x/32), squared five times."""
    one = broadcast(1)
    small = minimum(maximum(scores, broadcast(-12)), broadcast(12)) * broadcast(-1 / 32)
    series = multiply_add(small, broadcast(1 / 6), broadcast(1 / 2))
    power = multiply_add(small, multiply_add(small, series, one), one)
    for _ in range(5):
        power = power * power
    return one / (one + power)


@inlined
def _dot_products(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    """out = left @ right.T, four rows by two at a time: eight sums keep both multiply-add units busy."""
    width = left.shape[1]
    for row in range(0, len(left), 4):
        for column in range(0, len(right), 2):
            a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = broadcast(0)
            for at in range(0, width, LANES):
                first, second = load(right, column * width + at), load(right, (column + 1) * width + at)
                a, b = load(left, row * width + at), load(left, (row + 1) * width + at)
                c, d = load(left, (row + 2) * width + at), load(left, (row + 3) * width + at)
                a0, a1 = multiply_add(a, first, a0), multiply_add(a, second, a1)
                b0, b1 = multiply_add(b, first, b0), multiply_add(b, second, b1)
                c0, c1 = multiply_add(c, first, c0), multiply_add(c, second, c1)
                d0, d1 = multiply_add(d, first, d0), multiply_add(d, second, d1)
            out[row, column], out[row, column + 1] = total(a0), total(a1)
            out[row + 1, column], out[row + 1, column + 1] = total(b0), total(b1)
            out[row + 2, column], out[row + 2, column + 1] = total(c0), total(c1)
            out[row + 3, column], out[row + 3, column + 1] = total(d0), total(d1)


@kernel
def _matrix_product(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    """out = left @ right, four rows by two vectors at a time."""
    width = right.shape[1]
    for row in range(0, len(left), 4):
        for at in range(0, width, _STRIDE):
            a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = broadcast(0)
            for inner in range(len(right)):
                low, high = load(right, inner * width + at), load(right, inner * width + at + LANES)
                a, b = broadcast(left[row, inner]), broadcast(left[row + 1, inner])
                c, d = broadcast(left[row + 2, inner]), broadcast(left[row + 3, inner])
                a0, a1 = multiply_add(a, low, a0), multiply_add(a, high, a1)
                b0, b1 = multiply_add(b, low, b0), multiply_add(b, high, b1)
                c0, c1 = multiply_add(c, low, c0), multiply_add(c, high, c1)
                d0, d1 = multiply_add(d, low, d0), multiply_add(d, high, d1)
            _store_line(out, row * width + at, a0, a1)
            _store_line(out, (row + 1) * width + at, b0, b1)
            _store_line(out, (row + 2) * width + at, c0, c1)
            _store_line(out, (row + 3) * width + at, d0, d1)


@inlined
def _add_bounded(steps: np.ndarray, row: int, matrix: np.ndarray, into: int) -> None:
    """Add a step to a row of the matrix, shortened to `MAX_STEP` if it is longer."""
    width = matrix.shape[1]
    low = high = broadcast(0)
    for at in range(row * width, (row + 1) * width, _STRIDE):
        first, second = load(steps, at), load(steps, at + LANES)
        low, high = multiply_add(first, first, low), multiply_add(second, second, high)
    squared = total(low + high)
    scale = broadcast(1.0 if squared <= MAX_STEP**2 else MAX_STEP / math.sqrt(squared))
    for at in range(0, width, LANES):
        place = into * width + at
        store(matrix, place, multiply_add(scale, load(steps, row * width + at), load(matrix, place)))


@inlined
def _copy_row(matrix: np.ndarray, row: int, out: np.ndarray, into: int) -> None:
    width = matrix.shape[1]
    for at in range(0, width, _STRIDE):
        _store_line(out, into * width + at, load(matrix, row * width + at), load(matrix, row * width + at + LANES))


@inlined
def _store_line(out: np.ndarray, at: int, low: Lanes, high: Lanes) -> None:
    store(out, at, low)
    store(out, at + LANES, high)


@inlined
def _prefetch_row(matrix: np.ndarray, row: int) -> None:
    width = matrix.shape[1]
    for at in range(row * width, (row + 1) * width, _STRIDE):
        prefetch(matrix, at)
