"""A network with one hidden layer, trained one cell at a time by stochastic gradient descent.

    hidden = max(0, numbers @ weights + the sum of the labels' rows + bias)
    log-odds = start + hidden @ output

`start` is an earlier estimate, and `output` begins at 0, so a network that has seen little changes little.
"""

import math
from typing import NamedTuple

import numpy as np

from syntalign.alignment.discriminative.columns import FeatureRows
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.simd import LANES, aligned_zeros, broadcast, load, maximum, multiply_add, store, total

HIDDEN = 4 * LANES
# The rows of a network's matrix: these two, then one for each number, then one for each label.
_OUTPUT, _BIAS, _FIRST = 0, 1, 2


class TrainingSet(NamedTuple):
    inputs: FeatureRows
    starts: np.ndarray  # float32 log-odds
    targets: np.ndarray  # float32: 1 for a link, and otherwise 0
    importance: np.ndarray  # float32: how much each cell counts


class LearningRates(NamedTuple):
    rate: float
    label_rate: float
    decay: float  # of every weight, at each step
    label_decay: float  # of a label's weights, each time that it is seen


def size(numbers: int, labels: int) -> int:
    """The rows of a network for so many numeric features and rows of labels."""
    return _FIRST + numbers + labels


def fit(
    data: TrainingSet, cells: np.ndarray, labels: int, epochs: int, rates: LearningRates, seed: list[int]
) -> np.ndarray:
    """A network trained on some of the cells, at a rate that falls to 0."""
    random, numbers = np.random.default_rng(seed), data.inputs.numbers.shape[1]
    network = aligned_zeros(size(numbers, labels), HIDDEN)
    network[_FIRST : _FIRST + numbers] = random.normal(0, 0.5 / math.sqrt(max(numbers, 1)), (numbers, HIDDEN))
    network[_BIAS] = random.normal(0, 0.1, HIDDEN)
    hidden = aligned_zeros(HIDDEN)
    for epoch in range(epochs):
        _descend(network, data, random.permutation(cells), rates, (1 - epoch / epochs, 1 / epochs), hidden)
    return network


def log_odds_corrections(networks: np.ndarray, inputs: FeatureRows) -> np.ndarray:
    """What the networks add to each cell's log-odds, on average."""
    result = np.empty(len(inputs.numbers), np.float32)
    _predict(networks, inputs, aligned_zeros(HIDDEN), result)
    return result


def input_gradients(networks: np.ndarray, inputs: FeatureRows, attention: np.ndarray) -> np.ndarray:
    """How fast `log_odds_corrections` rises with each number, averaged over the cells with these weights."""
    numbers, result = inputs.numbers.shape[1], []
    for network in networks:
        weights = network[_FIRST : _FIRST + numbers]
        hidden = inputs.numbers @ weights + network[_BIAS]
        for column in inputs.labels.T:
            hidden += network[_FIRST + numbers + column]
        result.append(weights @ (network[_OUTPUT] * np.average(hidden > 0, axis=0, weights=attention)))
    mean: np.ndarray = np.mean(result, axis=0)
    return mean


@kernel
def _predict(networks: np.ndarray, inputs: FeatureRows, hidden: np.ndarray, result: np.ndarray) -> None:
    for cell in range(len(result)):
        change = 0.0
        for member in range(len(networks)):
            change += _forward(networks[member], inputs, cell, hidden)
        result[cell] = change / len(networks)


@kernel
def _descend(
    network: np.ndarray,
    data: TrainingSet,
    order: np.ndarray,
    rates: LearningRates,
    fall: tuple[float, float],
    hidden: np.ndarray,
) -> None:
    """One pass against the cross-entropy. `fall` is the share of the rates at its start, and how much it loses."""
    inputs, numbers = data.inputs, data.inputs.numbers.shape[1]
    for step in range(len(order)):
        cell, share = order[step], fall[0] - fall[1] * step / len(order)
        log_odds = data.starts[cell] + _forward(network, inputs, cell, hidden)
        error = share * data.importance[cell] * (data.targets[cell] - 1 / (1 + math.exp(-log_odds)))
        kept = 1 - share * rates.rate * rates.decay
        for unit in range(HIDDEN):
            output, active = network[_OUTPUT, unit], hidden[unit]
            network[_OUTPUT, unit] = kept * output + rates.rate * error * active
            hidden[unit] = error * output if active > 0 else 0
        _move(network, _BIAS, 1.0, rates.rate, hidden)
        for number in range(numbers):
            _move(network, _FIRST + number, kept, rates.rate * inputs.numbers[cell, number], hidden)
        kept = 1 - share * rates.label_rate * rates.label_decay
        for column in range(inputs.labels.shape[1]):
            _move(network, _FIRST + numbers + inputs.labels[cell, column], kept, rates.label_rate, hidden)


@inlined
def _move(network: np.ndarray, row: int, kept: float, step: float, direction: np.ndarray) -> None:
    for lane in range(0, HIDDEN, LANES):
        old = load(network, row * HIDDEN + lane) * broadcast(kept)
        store(network, row * HIDDEN + lane, multiply_add(load(direction, lane), broadcast(step), old))


@inlined
def _forward(network: np.ndarray, inputs: FeatureRows, cell: int, hidden: np.ndarray) -> float:
    """Fill the hidden layer, and return the change in log-odds. The layer is summed in four registers."""
    numbers, at = inputs.numbers.shape[1], _BIAS * HIDDEN
    a, b = load(network, at), load(network, at + LANES)
    c, d = load(network, at + 2 * LANES), load(network, at + 3 * LANES)
    for number in range(numbers):
        value, at = broadcast(inputs.numbers[cell, number]), (_FIRST + number) * HIDDEN
        a, b = multiply_add(load(network, at), value, a), multiply_add(load(network, at + LANES), value, b)
        c = multiply_add(load(network, at + 2 * LANES), value, c)
        d = multiply_add(load(network, at + 3 * LANES), value, d)
    for column in range(inputs.labels.shape[1]):
        at = (_FIRST + numbers + inputs.labels[cell, column]) * HIDDEN
        a, b = a + load(network, at), b + load(network, at + LANES)
        c, d = c + load(network, at + 2 * LANES), d + load(network, at + 3 * LANES)
    change = zero = broadcast(0)
    for part, sums in enumerate((a, b, c, d)):
        store(hidden, part * LANES, maximum(sums, zero))
        change = multiply_add(maximum(sums, zero), load(network, _OUTPUT * HIDDEN + part * LANES), change)
    return total(change)
