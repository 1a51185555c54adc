"""The arrays that the kernels read, and the buffers that they work in."""

import threading
from typing import NamedTuple

import numpy as np

from syntalign.alignment.joint.chain import Chain, new_chain
from syntalign.alignment.joint.settings import Settings
from syntalign.alignment.joint.spelling import ALPHABET
from syntalign.alignment.joint.table import Table
from syntalign.alignment.joint.words import Statistics
from syntalign.runtime.jit import inlined, subroutine
from syntalign.runtime.simd import LANES, aligned_zeros, broadcast, padded, store, transpose_block

# The boundary words that frame each sentence.
FRAME = 2

_kept = threading.local()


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
    candidates: np.ndarray  # the positions that may have a count with that word, or be like it


class Workspace(NamedTuple):
    source: Side
    target: Side
    letter_positions: np.ndarray
    no_counts: np.ndarray


def workspace_for(length: int) -> Workspace:
    """This thread's buffers, for sentences of up to this length. Making new ones would slow down a single pair."""
    longest = padded(length + FRAME)
    work: Workspace | None = getattr(_kept, "workspace", None)
    if work is None or len(work.source.signatures) < longest:
        source, target = _new_side(longest), _new_side(longest)
        work = _kept.workspace = Workspace(
            source, target, np.zeros(ALPHABET, np.int64), np.zeros((0, 0, 0), np.float32)
        )
    return work


def _new_side(longest: int) -> Side:
    matrices, floats, integers = (
        aligned_zeros(2, longest**2),
        aligned_zeros(8, longest),
        np.zeros((5, longest), np.int64),
    )
    return Side(
        new_chain(longest),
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


@subroutine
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
