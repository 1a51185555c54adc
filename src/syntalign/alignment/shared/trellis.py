"""Forward-backward and Viterbi for one pair, under any matrix of transitions.

A state is the given word linked last; state I means that none is linked yet. A link to NULL keeps the state, so the
usual second set of I NULL states is never built. Rows are rescaled at each word, and stay within float32.
"""

from typing import NamedTuple

import numpy as np

from syntalign.alignment.shared.grid import Grid, Shape, first_argmax, plain
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.simd import LANES, broadcast, load, maximum, multiply_add, padded, store, total


class Trellis(NamedTuple):
    """Buffers for any pair of a grid. Matrices are flat, with the current pair's width."""

    # By state and next link: the caller fills it, with zeros from column I on. A row sums to 1 - P(NULL).
    transitions: np.ndarray
    flows: np.ndarray  # As `transitions`: how often each is expected to be taken.
    transposed: np.ndarray
    states: np.ndarray  # By words generated so far, and state.
    arrivals: np.ndarray  # By word and link.
    futures: np.ndarray  # Two rows: the backward probabilities, and scratch.
    scales: np.ndarray  # By word.

    @classmethod
    def fitting(cls, grid: Grid) -> "Trellis":
        width, words = padded(int(grid.given.lengths.max()) + 1), int(grid.generated.lengths.max())
        sizes = [width * width] * 3 + [(words + 1) * width] * 2 + [2 * width, words]
        return cls(*(np.empty(size, np.float32) for size in sizes))


@inlined
def _weigh_rows(
    weights: np.ndarray, at: int, step: int, matrix: np.ndarray, rows: int, width: int, out: np.ndarray, to: int
) -> None:
    """out[to:to + width] = sum over k of weights[at + k * step] * matrix[k]."""
    column = 0
    while column + 2 * LANES <= width:  # Two sums at once hide the latency of each.
        left = right = broadcast(0)
        for k in range(rows):
            weight = broadcast(weights[np.uint64(at + k * step)])
            left = multiply_add(weight, load(matrix, k * width + column), left)
            right = multiply_add(weight, load(matrix, k * width + column + LANES), right)
        store(out, to + column, left)
        store(out, to + column + LANES, right)
        column += 2 * LANES
    if column < width:
        left = broadcast(0)
        for k in range(rows):
            left = multiply_add(broadcast(weights[np.uint64(at + k * step)]), load(matrix, k * width + column), left)
        store(out, to + column, left)


@inlined
def _begin(trellis: Trellis, shape: Shape) -> None:
    for state in range(shape.width):
        trellis.states[state] = state == shape.given


@kernel
def forward(trellis: Trellis, emissions: np.ndarray, shape: Shape, null: float, posteriors: np.ndarray) -> float:
    """Return the log-likelihood, and leave each link's forward probability in `posteriors` for `backward`."""
    states, width, one = trellis.states, shape.width, plain(1)
    _begin(trellis, shape)
    log_likelihood = 0.0
    for j in range(shape.generated):
        row, here = shape.first_cell + j * width, j * width
        _weigh_rows(states, here, one, trellis.transitions, shape.given + 1, width, posteriors, row)
        sums = broadcast(0)
        for i in range(0, width, LANES):
            sums = multiply_add(load(posteriors, row + i), load(emissions, row + i), sums)
        stay = null * emissions[row + shape.given]
        likelihood = total(sums) + stay
        log_likelihood += np.log(likelihood)
        trellis.scales[j] = 1 / likelihood
        scale, kept = broadcast(1 / likelihood), broadcast(stay / likelihood)
        for i in range(0, width, LANES):
            linked = load(emissions, row + i) * scale * load(posteriors, row + i)
            store(posteriors, row + i, linked)
            store(states, here + width + i, multiply_add(load(states, here + i), kept, linked))
    return log_likelihood


@kernel
def backward(trellis: Trellis, emissions: np.ndarray, shape: Shape, null: float, posteriors: np.ndarray) -> None:
    """Finish the posteriors that `forward` began."""
    futures, arrivals, width, one = trellis.futures, trellis.arrivals, shape.width, plain(1)
    for i in range(shape.given):
        for state in range(width):
            transition = trellis.transitions[np.uint64(state * width + i)] if state <= shape.given else np.float32(0)
            trellis.transposed[np.uint64(i * width + state)] = transition
    for state in range(width):
        futures[state] = state <= shape.given
    for j in range(shape.generated - 1, -1, -1):
        row, here = shape.first_cell + j * width, j * width
        kept = null * emissions[row + shape.given] * trellis.scales[j]
        scale, stays = broadcast(trellis.scales[j]), broadcast(0)
        for i in range(0, width, LANES):
            future = load(futures, i)
            store(posteriors, row + i, load(posteriors, row + i) * future)
            store(arrivals, here + i, load(emissions, row + i) * scale * future)
            stays = multiply_add(load(trellis.states, here + i), future, stays)
        posteriors[row + shape.given] = kept * total(stays)
        _weigh_rows(arrivals, here, one, trellis.transposed, shape.given, width, futures, width)
        for i in range(0, width, LANES):
            store(futures, i, multiply_add(load(futures, i), broadcast(kept), load(futures, width + i)))


@kernel
def count_flows(trellis: Trellis, shape: Shape) -> None:
    """Fill `flows`, after `backward`."""
    flows, width = trellis.flows, shape.width
    for state in range(shape.given + 1):
        _weigh_rows(trellis.states, state, width, trellis.arrivals, shape.generated, width, flows, state * width)
        for at in range(state * width, (state + 1) * width, LANES):
            store(flows, at, load(flows, at) * load(trellis.transitions, at))


@kernel
def viterbi(trellis: Trellis, emissions: np.ndarray, shape: Shape, null: float, links: np.ndarray) -> None:
    """Write the likeliest alignment into the pair's part of `links`."""
    states, arrivals, transitions, width = trellis.states, trellis.arrivals, trellis.transitions, shape.width
    _begin(trellis, shape)
    for j in range(shape.generated):
        row, here = shape.first_cell + j * width, j * width
        stay, sums = broadcast(null * emissions[row + shape.given]), broadcast(0)
        for i in range(0, width, LANES):
            best = broadcast(0)
            for state in range(shape.given + 1):
                best = maximum(broadcast(states[np.uint64(here + state)]) * load(transitions, state * width + i), best)
            linked, kept = best * load(emissions, row + i), load(states, here + i) * stay
            store(arrivals, here + i, linked - kept)  # Positive where the link beats NULL.
            store(states, here + width + i, maximum(linked, kept))
            sums += maximum(linked, kept)
        scale = broadcast(1 / total(sums))
        for i in range(here + width, here + 2 * width, LANES):
            store(states, i, load(states, i) * scale)
    state = first_argmax(states, shape.generated * width, shape.given + 1)
    for j in range(shape.generated - 1, -1, -1):
        if arrivals[j * width + state] > 0:
            links[shape.first_generated + j] = state
            for earlier in range(shape.given + 1):
                trellis.futures[earlier] = states[j * width + earlier] * transitions[earlier * width + state]
            state = first_argmax(trellis.futures, plain(0), shape.given + 1)
        else:
            links[shape.first_generated + j] = shape.given
