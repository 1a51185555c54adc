"""One alignment seen from the given side: each given word with the generated words linked to it, its *cept*."""

from typing import NamedTuple

import numpy as np

from syntalign.alignment.classical.integers import plain
from syntalign.data.bitext import MAX_LENGTH
from syntalign.runtime.jit import inlined

# Ends a cept's list, and lies after every position.
END = MAX_LENGTH


class Cepts(NamedTuple):
    """The first three are by link, NULL included; the last two by generated position."""

    sizes: np.ndarray  # The fertility.
    sums: np.ndarray  # Of the positions.
    heads: np.ndarray  # The leftmost position, or END. NULL keeps no list.
    following: np.ndarray  # The next position in the same cept, or END.
    links: np.ndarray

    @classmethod
    def scratch(cls) -> "Cepts":
        return cls(*np.empty((5, MAX_LENGTH + 1), np.int64))


@inlined
def clear(cepts: Cepts, null: int) -> None:
    for i in range(null + 1):
        cepts.sizes[i], cepts.sums[i], cepts.heads[i] = 0, 0, END


@inlined
def arrange(cepts: Cepts, null: int, words: int) -> None:
    """Make everything agree with `cepts.links`."""
    clear(cepts, null)
    for j in range(words - 1, -1, -1):
        i = np.uint64(cepts.links[j])
        cepts.following[j], cepts.heads[i] = cepts.heads[i], j
        cepts.sizes[i] += 1
        cepts.sums[i] += j


@inlined
def centre(cepts: Cepts, i: int) -> int:
    """The mean position, rounded up."""
    return rounded_up_mean(cepts.sums[i], cepts.sizes[i])


@inlined
def rounded_up_mean(total: int, size: int) -> int:
    return total if size == 1 else plain(np.uint64(total + size - 1) // np.uint64(size))


@inlined
def around(cepts: Cepts, j: int, i: int) -> tuple[int, int]:
    """Cept i's last position before j, or -1, and its first from j on, or END."""
    before, after = -1, cepts.heads[i]
    while after < j:
        before, after = after, cepts.following[after]
    return before, after


@inlined
def attach(cepts: Cepts, j: int, i: int, null: int) -> None:
    """Link the loose word j to i."""
    cepts.links[j] = i
    cepts.sizes[i] += 1
    if i != null:
        cepts.sums[i] += j
        before, cepts.following[j] = around(cepts, j, i)
        _lead_to(cepts, i, before, j)


@inlined
def detach(cepts: Cepts, j: int, null: int) -> None:
    """Leave word j loose: in no cept, not even NULL's."""
    i = cepts.links[j]
    cepts.sizes[i] -= 1
    if i != null:
        cepts.sums[i] -= j
        _lead_to(cepts, i, around(cepts, j, i)[0], cepts.following[j])


@inlined
def _lead_to(cepts: Cepts, i: int, before: int, position: int) -> None:
    if before < 0:
        cepts.heads[i] = position
    else:
        cepts.following[before] = position
