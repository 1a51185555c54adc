"""Slow, obvious twins of the discriminative model's parts."""

import math

import numpy as np


def hidden_layer(network, numbers, labels):
    weights, rows = network[2 : 2 + len(numbers)], network[2 + len(numbers) + labels]
    return np.maximum(numbers @ weights + rows.sum(axis=0) + network[1], 0)


def change(network, numbers, labels):
    return hidden_layer(network, numbers, labels) @ network[0]


def step(network, numbers, labels, start, target, stake, pace, share):
    """The network after one step of gradient descent on one cell."""
    hidden, new = hidden_layer(network, numbers, labels), network.copy()
    error = share * stake * (target - 1 / (1 + math.exp(-start - hidden @ network[0])))
    back, kept = error * network[0] * (hidden > 0), 1 - share * pace.rate * pace.decay
    new[0] = kept * network[0] + pace.rate * error * hidden
    new[1] += pace.rate * back
    new[2 : 2 + len(numbers)] = kept * network[2 : 2 + len(numbers)] + pace.rate * np.outer(numbers, back)
    for row in 2 + len(numbers) + labels:
        new[row] = (1 - share * pace.label_rate * pace.label_decay) * network[row] + pace.label_rate * back
    return new
