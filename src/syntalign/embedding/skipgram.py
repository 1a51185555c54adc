"""Skip-gram with negative sampling (Mikolov et al. 2013), four words at a time.

A pair of a word w and a context c, with weight a and k negatives n drawn from the noise distribution, costs

    -a (log sigmoid(w.c) + sum over n of log sigmoid(-w.n))

Plain SGD draws new negatives for each pair, and spends its time fetching their rows. Here four words share one draw,
and a word meets it once for all of its contexts, with their summed weight. The expected gradient is the same. The
negatives' rows are read where they lie, a block at a time: one pass scores the block against the four words, and one
moves the rows and sums the words' steps. Each word then meets its own contexts in the same way. All of these loops
fetch rows for later ones, since a row that another core wrote last is slow to arrive.

Sharing also piles many pairs' steps on each drawn row, which diverges when weights or k are large. So a word's step,
and its pull on any one row, are cut to the length `MAX_STEP`. Threads update the matrices without locks (Recht et al.
2011).
"""

from typing import NamedTuple

import numpy as np

from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.prefetch import prefetch_to_write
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
    put,
    square_root,
    store,
    total,
)

MAX_STEP = 1.0
BATCH = 4

# So many negatives are scored and then moved while they are in the first cache, and the next so many are fetched.
BLOCK = 8

# A context among about the last so many is still in this core's cache.
_RECENT = 64


class SkipGramExamples(NamedTuple):
    """Word `words[e]` is to predict each of `contexts[starts[e]:stops[e]]`, with `weights[e]` on each pair."""

    words: np.ndarray  # int32 rows of the word matrix
    weights: np.ndarray  # float32
    starts: np.ndarray  # int64
    stops: np.ndarray  # int64
    contexts: np.ndarray  # int32 rows of the context matrix

    def draw_sizes(self, mean: int) -> np.ndarray:
        """Each batch's number of negatives, in whole blocks and in proportion to its pairs.

        With one size for all, a word with many contexts would meet few negatives at a great weight, which is noisy.
        """
        pairs = np.add.reduceat(self.stops - self.starts, np.arange(0, len(self.words), BATCH))
        blocks = np.rint(pairs * (mean / BLOCK * len(pairs) / max(pairs.sum(), 1))).astype(np.int64)
        return BLOCK * np.maximum(blocks, 1)


class Draws(NamedTuple):
    """Batch b meets the `sizes[b]` negatives from `rows[starts[b]]` on."""

    rows: np.ndarray  # int32 rows of the context matrix
    starts: np.ndarray  # int64
    sizes: np.ndarray  # int64, in whole blocks


class SkipGramMatrices(NamedTuple):
    """What a step changes. A word moves at its entry of `rate_factors` times the rate."""

    words: np.ndarray
    contexts: np.ndarray
    rate_factors: np.ndarray


class _Tile(NamedTuple):
    """A batch of words."""

    words: np.ndarray  # their vectors before the step, interleaved by eight lanes, so that one pointer serves all
    steps: np.ndarray  # laid out likewise
    gains: np.ndarray  # a block's rows by word: first the score, then the error times the weight and the rate
    pushes: np.ndarray  # by word, twice over: the weight of one drawn negative
    limits: np.ndarray  # by word, twice over: the factor that makes the word, or later its step, MAX_STEP long


class _Pairs(NamedTuple):
    """A batch's words with their contexts. Entries past the last pair are left over from earlier batches."""

    slots: np.ndarray  # where the word starts in the tile
    rows: np.ndarray  # where the context starts in the flat matrix
    weights: np.ndarray
    limits: np.ndarray  # the word's
    gains: np.ndarray
    fetched: np.ndarray  # the rows that are not recent, each once
    recent: np.ndarray  # the last context with these last bits


def new_matrix(rows: int, dimensions: int) -> np.ndarray:
    """Zeros, with rows padded as the kernel needs them. Training leaves the padding at zero."""
    return aligned_zeros(rows, padded(dimensions))


def descend(matrices: SkipGramMatrices, examples: SkipGramExamples, drawn: Draws, negatives: int, rate: float) -> None:
    """Take one gradient step for each batch of the examples. Its negatives together weigh as much as `negatives`."""
    room = BATCH * int((examples.stops - examples.starts).max(initial=0)) + int(drawn.sizes.max(initial=0))
    width = matrices.words.shape[1]
    tile = _Tile(
        words=aligned_zeros(BATCH, width),
        steps=aligned_zeros(BATCH, width),
        gains=aligned_zeros(BLOCK * BATCH),
        pushes=aligned_zeros(LANES),
        limits=aligned_zeros(LANES),
    )
    pairs = _Pairs(
        slots=np.zeros(room, np.int64),
        rows=np.zeros(room, np.int64),
        weights=aligned_zeros(room),
        limits=aligned_zeros(room),
        gains=aligned_zeros(room),
        fetched=np.zeros(room, np.int64),
        recent=np.zeros(_RECENT, np.int32),
    )
    _descend(matrices, examples, drawn, float(negatives), float(rate), tile, pairs)


@kernel
def _descend(
    matrices: SkipGramMatrices,
    examples: SkipGramExamples,
    drawn: Draws,
    negatives: float,
    rate: float,
    tile: _Tile,
    pairs: _Pairs,
) -> None:
    words, contexts, rate_factors = matrices
    width, batches, last = words.shape[1], len(drawn.sizes), len(examples.words) - 1
    for batch in range(batches):
        first, draws = batch * BATCH, element(drawn.sizes, batch)
        count = min(BATCH, len(examples.words) - first)
        _take_words(words, examples, first, count, negatives / draws, tile)
        size = _list_pairs(examples, first, count, width, tile.limits, pairs)
        for start in range(0, draws, BLOCK):
            block = element(drawn.starts, batch) + start
            following = block + BLOCK if start + BLOCK < draws else element(drawn.starts, min(batch + 1, batches - 1))
            for row in range(0, BLOCK, 2):
                turn = (start + row) // 2
                coming = element(pairs.fetched, turn), element(pairs.fetched, turn + draws // 2)
                _score(contexts, _two_rows(drawn, block + row, width), coming, row * BATCH, tile)
            _weigh(rate, tile)
            for row in range(0, BLOCK, 2):
                coming = _two_rows(drawn, following + row, width)
                _move(contexts, _two_rows(drawn, block + row, width), coming, row * BATCH, tile)
        _score_pairs(contexts, size, tile.words, pairs)
        _weigh_pairs(size, rate, pairs)
        for pair in range(size):
            coming_word = element(examples.words, min(first + BATCH + pair % BATCH, last)) * width
            _move_pair(contexts, pair, words, coming_word, tile, pairs)
        _find_limits(tile.steps, tile.limits)
        for slot in range(count):
            word = element(examples.words, first + slot)
            _add_step(tile.steps, slot, min(element(rate_factors, word), element(tile.limits, slot)), words, word)


@inlined
def _two_rows(drawn: Draws, at: int, width: int) -> tuple[int, int]:
    return element(drawn.rows, at) * width, element(drawn.rows, at + 1) * width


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
def _list_pairs(
    examples: SkipGramExamples, first: int, count: int, width: int, limits: np.ndarray, pairs: _Pairs
) -> int:
    size = fresh = 0
    for slot in range(count):
        example = first + slot
        for at in range(element(examples.starts, example), element(examples.stops, example)):
            context = element(examples.contexts, at)
            put(pairs.slots, size, slot * LANES)
            put(pairs.rows, size, context * width)
            put(pairs.weights, size, element(examples.weights, example))
            put(pairs.limits, size, element(limits, slot))
            size += 1
            # Write first and count after, since a branch here could not be predicted.
            put(pairs.fetched, fresh, context * width)
            fresh += element(pairs.recent, context & (_RECENT - 1)) != context
            put(pairs.recent, context & (_RECENT - 1), context)
    return size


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
def _score(contexts: np.ndarray, rows: tuple[int, int], coming: tuple[int, int], to: int, tile: _Tile) -> None:
    """Four words by two rows: eight sums keep both multiply-add units busy."""
    words, (upper, lower) = tile.words, rows
    a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = broadcast(0)
    for at in range(0, contexts.shape[1], LANES):
        prefetch_to_write(contexts, coming[0] + at)
        prefetch_to_write(contexts, coming[1] + at)
        first, second = load(contexts, upper + at), load(contexts, lower + at)
        a, b = load(words, BATCH * at), load(words, BATCH * at + LANES)
        c, d = load(words, BATCH * at + 2 * LANES), load(words, BATCH * at + 3 * LANES)
        a0, a1 = multiply_add(a, first, a0), multiply_add(a, second, a1)
        b0, b1 = multiply_add(b, first, b0), multiply_add(b, second, b1)
        c0, c1 = multiply_add(c, first, c0), multiply_add(c, second, c1)
        d0, d1 = multiply_add(d, first, d0), multiply_add(d, second, d1)
    out = tile.gains[to:]
    out[0], out[1], out[2], out[3] = total(a0), total(b0), total(c0), total(d0)
    out[4], out[5], out[6], out[7] = total(a1), total(b1), total(c1), total(d1)


@inlined
def _weigh(rate: float, tile: _Tile) -> None:
    """Turn a block's scores into gains."""
    zero, pushes, limits = broadcast(0), broadcast(rate) * load(tile.pushes, 0), load(tile.limits, 0)
    for at in range(0, BLOCK * BATCH, LANES):
        store(tile.gains, at, zero - minimum(pushes * _sigmoid(load(tile.gains, at)), limits))


@inlined
def _move(contexts: np.ndarray, rows: tuple[int, int], coming: tuple[int, int], of: int, tile: _Tile) -> None:
    """Move two rows, and add their pull to the words' steps."""
    gains, (upper, lower) = tile.gains[of:], rows
    if upper == lower:  # The upper one is stored last, so it takes the gains of both.
        for slot in range(BATCH):
            gains[slot], gains[slot + BATCH] = gains[slot] + gains[slot + BATCH], 0
    a0, b0, c0, d0 = broadcast(gains[0]), broadcast(gains[1]), broadcast(gains[2]), broadcast(gains[3])
    a1, b1, c1, d1 = broadcast(gains[4]), broadcast(gains[5]), broadcast(gains[6]), broadcast(gains[7])
    for at in range(0, contexts.shape[1], LANES):
        prefetch_to_write(contexts, coming[0] + at)
        prefetch_to_write(contexts, coming[1] + at)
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
    """Two rows pull at one word, and it moves them."""
    word = load(words, at)
    store(steps, at, multiply_add(second_gain, second, multiply_add(first_gain, first, load(steps, at))))
    return multiply_add(first_gain, word, first), multiply_add(second_gain, word, second)


@inlined
def _score_pairs(contexts: np.ndarray, size: int, words: np.ndarray, pairs: _Pairs) -> None:
    """Four sums run side by side."""
    for pair in range(0, size, 4):
        slots, rows, out = pairs.slots[pair:], pairs.rows[pair:], pairs.gains[pair:]
        a = b = c = d = broadcast(0)
        for at in range(0, contexts.shape[1], LANES):
            a = multiply_add(load(words, BATCH * at + slots[0]), load(contexts, rows[0] + at), a)
            b = multiply_add(load(words, BATCH * at + slots[1]), load(contexts, rows[1] + at), b)
            c = multiply_add(load(words, BATCH * at + slots[2]), load(contexts, rows[2] + at), c)
            d = multiply_add(load(words, BATCH * at + slots[3]), load(contexts, rows[3] + at), d)
        out[0], out[1], out[2], out[3] = total(a), total(b), total(c), total(d)


@inlined
def _weigh_pairs(size: int, rate: float, pairs: _Pairs) -> None:
    for at in range(0, size, LANES):
        gains = broadcast(rate) * load(pairs.weights, at) * (broadcast(1) - _sigmoid(load(pairs.gains, at)))
        store(pairs.gains, at, minimum(gains, load(pairs.limits, at)))


@inlined
def _move_pair(
    contexts: np.ndarray, pair: int, words: np.ndarray, coming_word: int, tile: _Tile, pairs: _Pairs
) -> None:
    """The next word meets the row as it is then, as in plain SGD.

    A context thus passes a little of each word on to the word linked to it, which is worth two points of P@1.
    """
    slot, row, gain = element(pairs.slots, pair), element(pairs.rows, pair), broadcast(element(pairs.gains, pair))
    for at in range(0, contexts.shape[1], LANES):
        prefetch_to_write(words, coming_word + at)
        place, context = BATCH * at + slot, load(contexts, row + at)
        store(contexts, row + at, multiply_add(gain, load(tile.words, place), context))
        store(tile.steps, place, multiply_add(gain, context, load(tile.steps, place)))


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
