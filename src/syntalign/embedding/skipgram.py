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
    put,
    square_root,
    store,
)
from syntalign.runtime.wide_lanes import (
    WIDE,
    Wide,
    broadcast_wide,
    load_wide,
    multiply_add_wide,
    store_totals,
    store_wide,
)

MAX_STEP = 1.0
BATCH = 4

# So many negatives are scored and then moved while they are in the first cache, and the next so many are fetched.
BLOCK = 8

# A context among about the last so many is still in this core's cache.
_RECENT = 64

_Four = tuple[Wide, Wide, Wide, Wide]
_Rows = tuple[int, int, int, int]  # where they start in the flat matrix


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
        sizes = np.zeros(-(-len(self.words) // BATCH), np.int64)
        _size_draws(self.starts, self.stops, mean, sizes)
        return sizes


@kernel
def _size_draws(starts: np.ndarray, stops: np.ndarray, mean: int, sizes: np.ndarray) -> None:
    pairs = 0
    for example in range(len(starts)):
        count = element(stops, example) - element(starts, example)
        put(sizes, example // BATCH, element(sizes, example // BATCH) + count)
        pairs += count
    blocks_a_pair = mean / BLOCK * len(sizes) / max(pairs, 1)
    for batch in range(len(sizes)):
        put(sizes, batch, BLOCK * max(int(np.rint(element(sizes, batch) * blocks_a_pair)), 1))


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

    words: np.ndarray  # their vectors before the step, interleaved by `WIDE` lanes, so that one pointer serves all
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
    return aligned_zeros(rows, -(-dimensions // WIDE) * WIDE)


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
    width, batches = words.shape[1], len(drawn.sizes)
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
                rows = element(drawn.rows, block + row) * width, element(drawn.rows, block + row + 1) * width
                fetched = element(pairs.fetched, turn), element(pairs.fetched, turn + draws // 2)
                _score(contexts, rows, fetched, row * BATCH, tile)
            _weigh(rate, tile)
            for row in range(0, BLOCK, 4):
                coming = _four_rows(drawn.rows, following + row, width)
                _move(contexts, _four_rows(drawn.rows, block + row, width), coming, row * BATCH, tile)
        _score_pairs(contexts, size, tile.words, pairs)
        _weigh_pairs(size, rate, pairs)
        _move_pairs(contexts, size, words, _word_rows(examples, first + BATCH, width), tile, pairs)
        _find_limits(tile.steps, tile.limits)
        for slot in range(count):
            word = element(examples.words, first + slot)
            _add_step(tile.steps, slot, min(element(rate_factors, word), element(tile.limits, slot)), words, word)


@inlined
def _four_rows(rows: np.ndarray, at: int, width: int) -> _Rows:
    a, b, c, d = element(rows, at), element(rows, at + 1), element(rows, at + 2), element(rows, at + 3)
    return a * width, b * width, c * width, d * width


@inlined
def _load_four(vectors: np.ndarray, at: int) -> _Four:
    """The same lanes of a tile's four vectors."""
    a, b = load_wide(vectors, BATCH * at), load_wide(vectors, BATCH * at + WIDE)
    return a, b, load_wide(vectors, BATCH * at + 2 * WIDE), load_wide(vectors, BATCH * at + 3 * WIDE)


@inlined
def _broadcast_four(values: np.ndarray, at: int) -> _Four:
    a, b = broadcast_wide(element(values, at)), broadcast_wide(element(values, at + 1))
    return a, b, broadcast_wide(element(values, at + 2)), broadcast_wide(element(values, at + 3))


@inlined
def _add_products(left: _Four, right: _Four, sums: _Four) -> _Four:
    a, b = multiply_add_wide(left[0], right[0], sums[0]), multiply_add_wide(left[1], right[1], sums[1])
    return a, b, multiply_add_wide(left[2], right[2], sums[2]), multiply_add_wide(left[3], right[3], sums[3])


@inlined
def _four_times(values: Wide) -> _Four:
    return values, values, values, values


@inlined
def _take_words(
    words: np.ndarray, examples: SkipGramExamples, first: int, count: int, draw_weight: float, tile: _Tile
) -> None:
    """A short batch is filled up with its last word, at no weight."""
    rows, sums = _word_rows(examples, first, words.shape[1]), _four_times(broadcast_wide(0))
    for at in range(0, words.shape[1], WIDE):
        values = _load_rows(words, rows, at)
        _store_four(tile.words, at, values)
        sums = _add_products(values, values, sums)
    _store_limits(sums, tile.limits)
    for slot in range(BATCH):
        example = first + min(slot, count - 1)
        pairs = (element(examples.stops, example) - element(examples.starts, example)) * (slot < count)
        tile.pushes[slot] = tile.pushes[slot + BATCH] = element(examples.weights, example) * pairs * draw_weight


@inlined
def _word_rows(examples: SkipGramExamples, first: int, width: int) -> _Rows:
    words, last = examples.words, len(examples.words) - 1
    a, b = element(words, min(first, last)), element(words, min(first + 1, last))
    c, d = element(words, min(first + 2, last)), element(words, min(first + 3, last))
    return a * width, b * width, c * width, d * width


@inlined
def _store_four(vectors: np.ndarray, at: int, values: _Four) -> None:
    store_wide(vectors, BATCH * at, values[0])
    store_wide(vectors, BATCH * at + WIDE, values[1])
    store_wide(vectors, BATCH * at + 2 * WIDE, values[2])
    store_wide(vectors, BATCH * at + 3 * WIDE, values[3])


@inlined
def _list_pairs(
    examples: SkipGramExamples, first: int, count: int, width: int, limits: np.ndarray, pairs: _Pairs
) -> int:
    size = fresh = 0
    for slot in range(count):
        example = first + slot
        for at in range(element(examples.starts, example), element(examples.stops, example)):
            context = element(examples.contexts, at)
            put(pairs.slots, size, slot * WIDE)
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
    """For each of a tile's four vectors, the factor that gives it the length `MAX_STEP`."""
    sums = _four_times(broadcast_wide(0))
    for at in range(0, vectors.shape[1], WIDE):
        values = _load_four(vectors, at)
        sums = _add_products(values, values, sums)
    _store_limits(sums, limits)


@inlined
def _store_limits(squares: _Four, limits: np.ndarray) -> None:
    store_totals(limits, 0, squares + squares)
    store(limits, 0, broadcast(MAX_STEP) / (square_root(load(limits, 0)) + broadcast(1e-9)))


@inlined
def _score(contexts: np.ndarray, rows: tuple[int, int], coming: tuple[int, int], to: int, tile: _Tile) -> None:
    """Four words by two rows: eight sums keep both multiply-add units busy."""
    upper = lower = _four_times(broadcast_wide(0))
    for at in range(0, contexts.shape[1], WIDE):
        prefetch_to_write(contexts, coming[0] + at)
        prefetch_to_write(contexts, coming[1] + at)
        words = _load_four(tile.words, at)
        upper = _add_products(words, _four_times(load_wide(contexts, rows[0] + at)), upper)
        lower = _add_products(words, _four_times(load_wide(contexts, rows[1] + at)), lower)
    store_totals(tile.gains, to, upper + lower)


@inlined
def _weigh(rate: float, tile: _Tile) -> None:
    """Turn a block's scores into gains."""
    zero, pushes, limits = broadcast(0), broadcast(rate) * load(tile.pushes, 0), load(tile.limits, 0)
    for at in range(0, BLOCK * BATCH, LANES):
        store(tile.gains, at, zero - minimum(pushes * _sigmoid(load(tile.gains, at)), limits))


@inlined
def _move(contexts: np.ndarray, rows: _Rows, coming: _Rows, of: int, tile: _Tile) -> None:
    """Move four rows, one after the other since they may be the same, and add their pull to the words' steps."""
    a, b = _broadcast_four(tile.gains, of), _broadcast_four(tile.gains, of + BATCH)
    c, d = _broadcast_four(tile.gains, of + 2 * BATCH), _broadcast_four(tile.gains, of + 3 * BATCH)
    for at in range(0, contexts.shape[1], WIDE):
        for row in coming:
            prefetch_to_write(contexts, row + at)
        words, steps = _load_four(tile.words, at), _load_four(tile.steps, at)
        steps = _meet(contexts, rows[0] + at, a, words, steps)
        steps = _meet(contexts, rows[1] + at, b, words, steps)
        steps = _meet(contexts, rows[2] + at, c, words, steps)
        steps = _meet(contexts, rows[3] + at, d, words, steps)
        _store_four(tile.steps, at, steps)


@inlined
def _meet(contexts: np.ndarray, at: int, gains: _Four, words: _Four, steps: _Four) -> _Four:
    """Each word in turn moves a row, and is pulled by the row as it found it."""
    a = load_wide(contexts, at)
    b = multiply_add_wide(gains[0], words[0], a)
    c = multiply_add_wide(gains[1], words[1], b)
    d = multiply_add_wide(gains[2], words[2], c)
    store_wide(contexts, at, multiply_add_wide(gains[3], words[3], d))
    return _add_products(gains, (a, b, c, d), steps)


@inlined
def _score_pairs(contexts: np.ndarray, size: int, words: np.ndarray, pairs: _Pairs) -> None:
    """Four sums run side by side."""
    for pair in range(0, size, 4):
        slots, rows = _four_rows(pairs.slots, pair, 1), _four_rows(pairs.rows, pair, 1)
        sums = _four_times(broadcast_wide(0))
        for at in range(0, contexts.shape[1], WIDE):
            sums = _add_products(_load_rows(words, slots, BATCH * at), _load_rows(contexts, rows, at), sums)
        store_totals(pairs.gains, pair, sums)


@inlined
def _load_rows(matrix: np.ndarray, rows: _Rows, at: int) -> _Four:
    a, b = load_wide(matrix, rows[0] + at), load_wide(matrix, rows[1] + at)
    return a, b, load_wide(matrix, rows[2] + at), load_wide(matrix, rows[3] + at)


@inlined
def _weigh_pairs(size: int, rate: float, pairs: _Pairs) -> None:
    for at in range(0, size, LANES):
        gains = broadcast(rate) * load(pairs.weights, at) * (broadcast(1) - _sigmoid(load(pairs.gains, at)))
        store(pairs.gains, at, minimum(gains, load(pairs.limits, at)))


@inlined
def _move_pairs(contexts: np.ndarray, size: int, words: np.ndarray, coming: _Rows, tile: _Tile, pairs: _Pairs) -> None:
    """The next word meets a row as it is then, as in plain SGD.

    A context thus passes a little of each word on to the word linked to it, which is worth two points of P@1. Stores
    are the limit here, so two contexts of a word share the store of its step.
    """
    pair = 0
    while pair < size:
        slot = element(pairs.slots, pair)
        second = pair + ((pair + 1 < size) & (element(pairs.slots, pair + 1) == slot))
        row, gain = element(pairs.rows, pair), broadcast_wide(element(pairs.gains, pair))
        second_row, second_gain = (
            element(pairs.rows, second),
            broadcast_wide(element(pairs.gains, second) if second > pair else 0),
        )
        coming_word = coming[slot // WIDE]
        for at in range(0, contexts.shape[1], WIDE):
            prefetch_to_write(words, coming_word + at)
            word, step = load_wide(tile.words, BATCH * at + slot), load_wide(tile.steps, BATCH * at + slot)
            step = _meet_one(contexts, row + at, gain, word, step)
            store_wide(tile.steps, BATCH * at + slot, _meet_one(contexts, second_row + at, second_gain, word, step))
        pair = second + 1


@inlined
def _meet_one(contexts: np.ndarray, at: int, gain: Wide, word: Wide, step: Wide) -> Wide:
    context = load_wide(contexts, at)
    store_wide(contexts, at, multiply_add_wide(gain, word, context))
    return multiply_add_wide(gain, context, step)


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
    width, scale = matrix.shape[1], broadcast_wide(factor)
    for at in range(0, width, WIDE):
        place, step = row * width + at, BATCH * at + slot * WIDE
        store_wide(matrix, place, multiply_add_wide(scale, load_wide(steps, step), load_wide(matrix, place)))
        store_wide(steps, step, broadcast_wide(0))
