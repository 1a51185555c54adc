"""Model 4's table of offsets, and how much one more word in a cept changes the product of its entries."""

from typing import NamedTuple

import numpy as np

from syntalign.alignment.classical.cepts import END, Cepts, around, centre, rounded_up_mean
from syntalign.alignment.classical.classes import CLASSES
from syntalign.alignment.classical.grid import Shape
from syntalign.alignment.classical.integers import plain
from syntalign.runtime.jit import inlined

# Offsets from -REACH to REACH have entries. At each end one more entry, always 0, takes the counts of the rest.
REACH = 24
SPAN = 2 * REACH + 3
# An offset's context is the class of the previous cept's given word, or one of these two.
FIRST_CEPT = CLASSES
SAME_CEPT = CLASSES + 1
SHAPE = (CLASSES + 2, CLASSES, SPAN)


class Offsets(NamedTuple):
    """The table, with the classes of one grid's tokens. An empty table gives every placement the weight 1."""

    probabilities: np.ndarray  # float32, flat, of SHAPE: context, the generated word's class, offset.
    smoothing: float  # The share of the uniform distribution.
    given_classes: np.ndarray  # uint32
    generated_classes: np.ndarray

    @classmethod
    def none(cls) -> "Offsets":
        return cls(np.zeros(0, np.float32), 0.0, np.zeros(0, np.uint32), np.zeros(0, np.uint32))


def distributions(counts: np.ndarray, prior: np.ndarray, prior_count: float) -> np.ndarray:
    """Normalise counts of offsets along their last axis, after adding a prior that is worth `prior_count` of them."""
    within = np.ones(SPAN)
    within[[0, -1]] = 0
    prior = prior * within
    blended = counts * within + prior_count * prior / prior.sum(axis=-1, keepdims=True)
    probabilities: np.ndarray = blended / blended.sum(axis=-1, keepdims=True)
    return probabilities.astype(np.float32)


@inlined
def entry(context: int, word_class: int, offset: int) -> int:
    return (context * CLASSES + word_class) * SPAN + min(max(offset + REACH + 1, 0), SPAN - 1)


@inlined
def _probability(offsets: Offsets, shape: Shape, context: int, j: int, offset: int) -> float:
    at = entry(context, offsets.generated_classes[np.uint64(shape.first_generated + j)], offset)
    # A head may lie to either side; other words lie to the right.
    uniform = offsets.smoothing / shape.generated * (1.0 if context == SAME_CEPT else 0.5)
    return (1 - offsets.smoothing) * offsets.probabilities[np.uint64(at)] + uniform


@inlined
def placement_gain(offsets: Offsets, cepts: Cepts, shape: Shape, j: int, i: int) -> float:
    """The factor by which linking the loose word j to i changes the probability of all placements."""
    if i == shape.given or len(offsets.probabilities) == 0:
        return 1.0
    previous, same = i - 1, plain(SAME_CEPT)
    while previous >= 0 and cepts.sizes[previous] == 0:
        previous -= 1
    context = plain(offsets.given_classes[shape.first_given + previous] if previous >= 0 else FIRST_CEPT)
    origin = centre(cepts, previous) if previous >= 0 else -1

    # Word j takes the place of the word after it in the cept, which is then placed from j.
    before, after = around(cepts, j, i)
    own_context, own_origin = (same, before) if before >= 0 else (context, origin)
    gained, lost = _probability(offsets, shape, own_context, j, j - own_origin), 1.0
    if after != END:
        gained *= _probability(offsets, shape, same, after, after - j)
        lost *= _probability(offsets, shape, own_context, after, after - own_origin)

    # The next cept is placed from this one's new centre.
    later = i + 1
    while later < shape.given and cepts.sizes[later] == 0:
        later += 1
    if later < shape.given:
        head, own_class = cepts.heads[later], plain(offsets.given_classes[shape.first_given + i])
        if cepts.sizes[i]:
            context, origin = own_class, centre(cepts, i)
        new_centre = rounded_up_mean(cepts.sums[i] + j, cepts.sizes[i] + 1)
        gained *= _probability(offsets, shape, own_class, head, head - new_centre)
        lost *= _probability(offsets, shape, context, head, head - origin)
    return gained / lost
