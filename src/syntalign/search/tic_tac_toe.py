"""What a chart cell can still gain outside itself, after Zhang and Gildea's (2005) tic-tac-toe pruning.

A cell cuts the score matrix into nine parts, and links outside the cell can lie only in the four corners. So each word
outside it is credited with its share of its best link in those corners. A link's two words have half each. In a block
the lone word has half of the best link only, so the other links belong wholly to the phrase's words.
"""

from typing import NamedTuple

import numpy as np

from syntalign.runtime.jit import inlined, kernel


class Corners(NamedTuple):
    """Running maxima of the words' shares, none below 0. Each table has a row for every position between words."""

    above: np.ndarray  # [s * columns + j]: the best share of column j in the rows before s
    below: np.ndarray  # in the rows from s on
    before: np.ndarray  # [u * rows + i]: the best share of row i in the columns before u
    after: np.ndarray  # in the columns from u on
    column_sums: np.ndarray  # For one source span: the credit of the target words before each position.

    @classmethod
    def sized(cls, rows: int, columns: int) -> "Corners":
        above, below, before, after = np.empty((4, (rows + 1) * (columns + 1)), np.float32)
        return cls(above, below, before, after, np.empty(columns + 1))


@kernel
def fill_corners(scores: np.ndarray, longest_block: int, corners: Corners) -> None:
    rows, columns = scores.shape
    above, below, before, after, _ = corners
    for j in range(columns):
        above[j] = below[rows * columns + j] = 0
    for i in range(rows):
        before[i] = after[columns * rows + i] = 0
        for j in range(columns):
            below[i * columns + j] = _share(scores[i], j, longest_block)
            after[j * rows + i] = _share(scores[:, j], i, longest_block)
            above[(i + 1) * columns + j] = max(above[i * columns + j], below[i * columns + j])
            before[(j + 1) * rows + i] = max(before[j * rows + i], after[j * rows + i])
    for place in range(rows * columns - 1, -1, -1):
        below[place] = max(below[place], below[place + columns])
        after[place] = max(after[place], after[place + rows])


@inlined
def _share(line: np.ndarray, word: int, longest_block: int) -> float:
    """The most that a word can own of its link with the word whose scores these are."""
    for other in range(max(word - longest_block + 1, 0), min(word + longest_block, len(line))):
        if other != word and line[other] >= line[word]:
            return line[word]
    return line[word] * np.float32(0.5)


@inlined
def choose_span(corners: Corners, rows: int, columns: int, s: int, t: int) -> float:
    """Prepare `target_credit` for this source span. Returns the most that `source_credit` can be for it."""
    total = corners.column_sums[0] = 0.0
    above, below = corners.above[s * columns :], corners.below[t * columns :]
    for j in range(columns):
        total += max(above[j], below[j])
        corners.column_sums[j + 1] = total
    return source_credit(corners, rows, s, t, 0, 0)


@inlined
def target_credit(corners: Corners, columns: int, u: int, v: int) -> float:
    return corners.column_sums[u] + corners.column_sums[columns] - corners.column_sums[v]


@inlined
def source_credit(corners: Corners, rows: int, s: int, t: int, u: int, v: int) -> float:
    before, after, total = corners.before[u * rows :], corners.after[v * rows :], 0.0
    for i in range(s):
        total += max(before[i], after[i])
    for i in range(t, rows):
        total += max(before[i], after[i])
    return total
