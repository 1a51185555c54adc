"""Skip-gram with negative sampling (Mikolov et al. 2013), four words at a time.

A pair of a word w and a context c, with weight a and k negatives n drawn from the noise distribution, costs

    -a (log sigmoid(w.c) + sum over n of log sigmoid(-w.n))

Plain SGD draws new negatives for each pair, and spends its time fetching their rows. Here four words share one draw,
and a word meets it once for all of its contexts, with their summed weight. The expected gradient is the same. The
words, their contexts and the negatives make a tile. Its rows of the context matrix are read where they lie, a block at
a time: one pass scores the block against the four words, and one moves the rows and sums the words' steps.

Sharing also piles many pairs' steps on each drawn row, which diverges when weights or k are large. So a word's step,
and its pull on any one row, are cut to the length `MAX_STEP`. Threads update the matrices without locks (Recht et al.
2011).
"""

from typing import NamedTuple

import numpy as np

from syntalign.runtime.indexing import unsigned_range
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.prefetch import prefetch
from syntalign.runtime.simd import (
    LANES,
    Lanes,
    aligned_zeros,
    broadcast,
    element,
    load,
    maximum,
    minimum,
    multiply_add,
    padded,
    square_root,
    store,
    total,
)

MAX_STEP = 1.0
BATCH = 4

_CACHE_LINE = 2 * LANES
_RECENT = 1024
# So many rows are scored and then moved while they are in the first cache, and the next so many are fetched.
BLOCK = 8


class SkipGramExamples(NamedTuple):
    """Word `words[e]` is to predict each of `contexts[starts[e]:stops[e]]`, with `weights[e]` on each pair."""

    words: np.ndarray  # int32 rows of the word matrix
    weights: np.ndarray  # float32
    starts: np.ndarray  # int64
    stops: np.ndarray  # int64
    contexts: np.ndarray  # int32 rows of the context matrix

    @property
    def batches(self) -> int:
        return -(-len(self.words) // BATCH)


class SkipGramMatrices(NamedTuple):
    """What a step changes. A word moves at its entry of `rate_factors` times the rate."""

    words: np.ndarray
    contexts: np.ndarray
    rate_factors: np.ndarray


class _Tile(NamedTuple):
    """A batch of words, and the rows of the context matrix that it meets: its negatives, then its contexts."""

    words: np.ndarray  # their vectors before the step, interleaved by eight lanes, so that one pointer serves all
    steps: np.ndarray  # laid out likewise
    rows: np.ndarray  # where each starts in the flat matrix
    pulls: np.ndarray  # row by word: the row's weight as that word's context
    gains: np.ndarray  # row by word: first the score, then the error times the weight and the rate
    pushes: np.ndarray  # by word, twice over: the weight of one drawn negative
    limits: np.ndarray  # by word, twice over: the factor that makes the word, or later its step, MAX_STEP long
    recent: np.ndarray  # by a context's last bits: its place in `rows`, if it is there


def new_matrix(rows: int, dimensions: int) -> np.ndarray:
    """Zeros, with rows padded as the kernel needs them. Training leaves the padding at zero."""
    return aligned_zeros(rows, padded(dimensions))


def descend(
    matrices: SkipGramMatrices, examples: SkipGramExamples, drawn: np.ndarray, negatives: int, rate: float
) -> None:
    """Take one gradient step for each batch of the examples.

    Row b of `drawn` holds batch b's negatives, in whole blocks. Together they weigh as much as `negatives`.
    """
    room = drawn.shape[1] + BATCH * int((examples.stops - examples.starts).max(initial=0)) + 2 * BLOCK
    width = matrices.words.shape[1]
    tile = _Tile(
        words=aligned_zeros(BATCH, width),
        steps=aligned_zeros(BATCH, width),
        rows=np.zeros(room, np.int64),
        pulls=aligned_zeros(room * BATCH),
        gains=aligned_zeros(room * BATCH),
        pushes=aligned_zeros(LANES),
        limits=aligned_zeros(LANES),
        recent=np.zeros(_RECENT, np.int32),
    )
    _descend(matrices, examples, drawn, negatives / drawn.shape[1], float(rate), tile)


@kernel
def _descend(
    matrices: SkipGramMatrices,
    examples: SkipGramExamples,
    drawn: np.ndarray,
    draw_weight: float,
    rate: float,
    tile: _Tile,
) -> None:
    words, contexts, rate_factors = matrices
    for batch in range(len(drawn)):
        first = batch * BATCH
        count = min(BATCH, len(examples.words) - first)
        size = _lay_out(examples, drawn, batch, words.shape[1], tile)
        _take_words(words, examples, first, count, draw_weight, tile)
        for start in range(0, size, BLOCK):
            stop = min(start + BLOCK, size)
            _score(contexts, start, stop, tile)
            _weigh(start, stop, drawn.shape[1], rate, tile)
            if start < 2 * BLOCK:  # The next batch's words are fetched in two halves, which hides the wait better.
                _fetch_two_words(words, examples, first + BATCH + 2 * start // BLOCK)
            _move(contexts, start, stop, tile)
        _find_limits(tile.steps, tile.limits)
        for slot in range(count):
            word = examples.words[first + slot]
            _add_step(tile.steps, slot, min(rate_factors[word], tile.limits[slot]), words, word)


@inlined
def _lay_out(examples: SkipGramExamples, drawn: np.ndarray, batch: int, width: int, tile: _Tile) -> int:
    """List a batch's rows, add its weights to the zeros in `pulls`, and return the number of rows."""
    rows, recent, draws = tile.rows, tile.recent, drawn.shape[1]
    for draw in unsigned_range(0, draws):
        rows[draw] = drawn[batch, draw] * width
    size, first = draws, batch * BATCH
    for example in range(first, min(first + BATCH, len(examples.words))):
        for at in unsigned_range(examples.starts[example], examples.stops[example]):
            key, row = np.uintp(examples.contexts[at] & (_RECENT - 1)), examples.contexts[at] * width
            place = recent[key]
            # No branch, since it could not be predicted. If two contexts share a key, a row is merely listed twice.
            place = place if (draws <= place) & (place < size) & (rows[np.uintp(place)] == row) else size
            recent[key], rows[np.uintp(place)] = place, row
            tile.pulls[np.uintp(place * BATCH + example - first)] += examples.weights[example]
            size += place == size
    for draw in range(BLOCK):  # The next batch's first rows are listed too, so that they are fetched in time.
        rows[size + draw] = drawn[min(batch + 1, len(drawn) - 1), draw] * width
    return size


@inlined
def _take_words(
    words: np.ndarray, examples: SkipGramExamples, first: int, count: int, draw_weight: float, tile: _Tile
) -> None:
    """A short batch is filled up with its last word, at no weight."""
    width = words.shape[1]
    for slot in range(BATCH):
        example = first + min(slot, count - 1)
        row = element(examples.words, example) * width
        for at in range(0, width, LANES):
            store(tile.words, BATCH * at + slot * LANES, load(words, row + at))
        pairs = (element(examples.stops, example) - element(examples.starts, example)) * (slot < count)
        tile.pushes[slot] = tile.pushes[slot + BATCH] = element(examples.weights, example) * pairs * draw_weight
    _find_limits(tile.words, tile.limits)


@inlined
def _find_limits(vectors: np.ndarray, limits: np.ndarray) -> None:
    """For each of a tile's four vectors, the factor that gives it the length `MAX_STEP`. Four sums run side by side."""
    a = b = c = d = broadcast(0)
    for at in range(0, vectors.size, BATCH * LANES):
        a, b = _add_square(load(vectors, at), a), _add_square(load(vectors, at + LANES), b)
        c, d = _add_square(load(vectors, at + 2 * LANES), c), _add_square(load(vectors, at + 3 * LANES), d)
    limits[0], limits[1], limits[2], limits[3] = total(a), total(b), total(c), total(d)
    limits[4], limits[5], limits[6], limits[7] = limits[0], limits[1], limits[2], limits[3]
    store(limits, 0, broadcast(MAX_STEP) / (square_root(load(limits, 0)) + broadcast(1e-9)))


@inlined
def _add_square(values: Lanes, sums: Lanes) -> Lanes:
    return multiply_add(values, values, sums)


@inlined
def _fetch_two_words(words: np.ndarray, examples: SkipGramExamples, first: int) -> None:
    width = words.shape[1]
    for example in range(first, min(first + 2, len(examples.words))):
        for at in range(0, width, _CACHE_LINE):
            prefetch(words, examples.words[example] * width + at)


@inlined
def _score(contexts: np.ndarray, start: int, stop: int, tile: _Tile) -> None:
    """Four words by two rows at a time: eight sums keep both multiply-add units busy."""
    words, width = tile.words, contexts.shape[1]
    for row in range(start, stop, 2):
        upper, lower = tile.rows[row], tile.rows[row + 1]
        a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = broadcast(0)
        for at in range(0, width, LANES):
            first, second = load(contexts, upper + at), load(contexts, lower + at)
            a, b = load(words, BATCH * at), load(words, BATCH * at + LANES)
            c, d = load(words, BATCH * at + 2 * LANES), load(words, BATCH * at + 3 * LANES)
            a0, a1 = multiply_add(a, first, a0), multiply_add(a, second, a1)
            b0, b1 = multiply_add(b, first, b0), multiply_add(b, second, b1)
            c0, c1 = multiply_add(c, first, c0), multiply_add(c, second, c1)
            d0, d1 = multiply_add(d, first, d0), multiply_add(d, second, d1)
        out = tile.gains[row * BATCH :]
        out[0], out[1], out[2], out[3] = total(a0), total(b0), total(c0), total(d0)
        out[4], out[5], out[6], out[7] = total(a1), total(b1), total(c1), total(d1)


@inlined
def _weigh(start: int, stop: int, draws: int, rate: float, tile: _Tile) -> None:
    """Turn the scores into gains, and clear the weights for the next batch."""
    zero, pushes, limits = broadcast(0), load(tile.pushes, 0), load(tile.limits, 0)
    for at in range(start * BATCH, stop * BATCH, LANES):
        pulls = load(tile.pulls, at)
        weights = pushes if at < draws * BATCH else pulls
        gains = broadcast(rate) * (pulls - weights * _sigmoid(load(tile.gains, at)))
        store(tile.gains, at, minimum(maximum(gains, zero - limits), limits))
        store(tile.pulls, at, zero)


@inlined
def _move(contexts: np.ndarray, start: int, stop: int, tile: _Tile) -> None:
    """Move two rows at a time, and add their pull to the words' steps. Meanwhile, fetch two rows of the next block."""
    width = contexts.shape[1]
    for row in range(start, stop, 2):
        upper, lower, gains = tile.rows[row], tile.rows[row + 1], tile.gains[row * BATCH :]
        ahead, behind = tile.rows[row + BLOCK], tile.rows[row + BLOCK + 1]
        if upper == lower:  # The upper one is stored last, so it takes the gains of both.
            for slot in range(BATCH):
                gains[slot], gains[slot + BATCH] = gains[slot] + gains[slot + BATCH], 0
        a0, b0, c0, d0 = broadcast(gains[0]), broadcast(gains[1]), broadcast(gains[2]), broadcast(gains[3])
        a1, b1, c1, d1 = broadcast(gains[4]), broadcast(gains[5]), broadcast(gains[6]), broadcast(gains[7])
        for at in range(0, width, LANES):
            prefetch(contexts, ahead + at)
            ahead, behind = behind, ahead
            first, second = load(contexts, upper + at), load(contexts, lower + at)
            first, second = _meet(tile.words, tile.steps, BATCH * at, first, a0, second, a1)
            first, second = _meet(tile.words, tile.steps, BATCH * at + LANES, first, b0, second, b1)
            first, second = _meet(tile.words, tile.steps, BATCH * at + 2 * LANES, first, c0, second, c1)
            first, second = _meet(tile.words, tile.steps, BATCH * at + 3 * LANES, first, d0, second, d1)
            store(contexts, lower + at, second)
            store(contexts, upper + at, first)


@inlined
def _meet(
    words: np.ndarray, steps: np.ndarray, at: int, first: Lanes, first_gain: Lanes, second: Lanes, second_gain: Lanes
) -> tuple[Lanes, Lanes]:
    """Two rows pull at one word, and it moves them.

    The next word meets the rows as they are then, as in plain SGD. A context thus passes a little of each word on to
    the word linked to it, which is worth two points of P@1.
    """
    word = load(words, at)
    store(steps, at, multiply_add(second_gain, second, multiply_add(first_gain, first, load(steps, at))))
    return multiply_add(first_gain, word, first), multiply_add(second_gain, word, second)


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
def _add_step(steps: np.ndarray, slot: int, factor: float, matrix: np.ndarray, row: int) -> None:
    """Add a multiple of a step to a row of the matrix, and clear the step."""
    width, scale = matrix.shape[1], broadcast(factor)
    for at in range(0, width, LANES):
        place, step = row * width + at, BATCH * at + slot * LANES
        store(matrix, place, multiply_add(scale, load(steps, step), load(matrix, place)))
        store(steps, step, broadcast(0))
