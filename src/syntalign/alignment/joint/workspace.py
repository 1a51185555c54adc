"""The arrays that the kernels read, and the buffers that they work in."""

from typing import NamedTuple

import numpy as np

from syntalign.alignment.joint.chain import Chain, new_chain
from syntalign.alignment.joint.settings import Settings
from syntalign.alignment.joint.spelling import ALPHABET
from syntalign.alignment.joint.table import Table
from syntalign.alignment.joint.words import Statistics
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.simd import LANES, aligned_zeros, broadcast, padded, store, transpose_block

# The boundary words that frame each sentence.
FRAME = 2


class Parameters(NamedTuple):
    settings: Settings
    table: Table
    source: Statistics
    target: Statistics
    forward_jumps: np.ndarray
    reverse_jumps: np.ndarray


class Side(NamedTuple):
    """One framed sentence, and the direction that generates it. Its matrices have a row for each of its words."""

    chain: Chain
    emissions: np.ndarray  # matrix
    mirror: np.ndarray  # matrix: something of the other side's, transposed
    # Each of these has a row for WORD and one for STEM.
    entries: np.ndarray
    rarity: np.ndarray
    trust: np.ndarray  # 1 over the entry's links and smoothing
    counts: np.ndarray  # of its pairs with one word of the other side
    # These have one value a word.
    signatures: np.ndarray
    letters_needed: np.ndarray
    own_links: np.ndarray
    likeness: np.ndarray  # to one word of the other side
    candidates: np.ndarray  # the positions that may be like that word


class Workspace(NamedTuple):
    source: Side
    target: Side
    letter_positions: np.ndarray
    no_counts: np.ndarray


def new_workspace(source_lengths: np.ndarray, target_lengths: np.ndarray) -> Workspace:
    """Buffers large enough for pairs of these lengths."""
    rows, columns = padded(int(source_lengths.max()) + FRAME), padded(int(target_lengths.max()) + FRAME)
    cells, longest = rows * columns, max(rows, columns)
    no_counts = np.zeros((0, 0, 0), np.float32)
    return Workspace(_new_side(cells, longest), _new_side(cells, longest), np.zeros(ALPHABET, np.int64), no_counts)


def _new_side(cells: int, longest: int) -> Side:
    matrices, floats, integers = aligned_zeros(2, cells), aligned_zeros(8, longest), np.zeros((5, longest), np.int64)
    return Side(
        new_chain(cells, longest),
        emissions=matrices[0],
        mirror=matrices[1],
        entries=integers[:2],
        rarity=floats[:2],
        trust=floats[2:4],
        counts=floats[4:6],
        signatures=integers[2],
        letters_needed=integers[3],
        own_links=floats[6],
        likeness=floats[7],
        candidates=integers[4],
    )


@kernel
def transpose(matrix: np.ndarray, rows: int, columns: int, result: np.ndarray) -> None:
    """Transpose a matrix with padded rows. The result's padding is 0, and so the matrix's spare rows become."""
    height, width = padded(rows), padded(columns)
    clear(matrix, rows * width, height * width)
    for row in range(0, height, LANES):
        for column in range(0, width, LANES):
            transpose_block(matrix, row * width + column, width, result, column * height + row, height)


@inlined
def clear(values: np.ndarray, start: int, stop: int) -> None:
    for index in range(start, stop, LANES):
        store(values, index, broadcast(0))
