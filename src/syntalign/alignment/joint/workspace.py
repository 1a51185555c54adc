"""The memory in which a thread works on one pair at a time."""

import threading
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from syntalign.alignment.joint.chain import NEAR, Chain, clear
from syntalign.runtime.jit import inlined, subroutine
from syntalign.runtime.simd import LANES, aligned_zeros, padded, transpose_block

# The boundary words that frame each sentence.
FRAME = 2

_kept = threading.local()


class SentenceBuffers(NamedTuple):
    """One framed sentence, and the direction that generates it: places in a `Workspace`, as in `Chain`."""

    chain: Chain
    # Matrices, with a row for each of its words.
    emissions: int
    mirror: int  # something of the other side's, transposed
    # Floats, one a word.
    own_links: int
    word_rarity: int
    stem_rarity: int
    word_trust: int  # 1 over the entry's links and smoothing
    stem_trust: int
    # Integers, one a word.
    tokens: int
    words: int
    stems: int
    order: int  # the positions of the commonest words, and then the others
    hashes: int  # of the stems, in that order


class Workspace(NamedTuple):
    floats: np.ndarray
    integers: np.ndarray  # uint32: the same memory
    source: SentenceBuffers
    target: SentenceBuffers


def workspace_for(length: int) -> Workspace:
    """This thread's, for sentences of up to this length. Making a new one would slow down a single pair."""
    longest = padded(length + FRAME)
    if getattr(_kept, "longest", 0) < longest:
        matrix, row = (longest + LANES) ** 2, longest + 2 * LANES
        sizes = [matrix] * 3 + [longest * NEAR] + [row] * 7 + [matrix] * 2 + [row] * 10
        *places, size = accumulate(sizes * 2, initial=0)
        source, target = (
            SentenceBuffers(Chain(*own[: len(Chain._fields)]), *own[len(Chain._fields) :])
            for own in (places[: len(sizes)], places[len(sizes) :])
        )
        floats = aligned_zeros(size)
        _kept.workspace, _kept.longest = Workspace(floats, floats.view(np.uint32), source, target), longest
    work: Workspace = _kept.workspace
    return work


class CellBuffers(NamedTuple):
    """The places of matrices with a row for each source word. They borrow buffers that inference fills later."""

    word_counts: int
    stem_counts: int
    spelling_terms: int
    width: int
    # Lists of integers, for the cells that may have a count.
    candidates: int
    stem_buckets: int
    word_buckets: int


@inlined
def cell_buffers(work: Workspace, columns: int) -> CellBuffers:
    _, _, source, target = work
    matrices = source.chain.weights, source.chain.posteriors, target.chain.weights
    return CellBuffers(*matrices, padded(columns), source.emissions, source.mirror, target.emissions)


@subroutine
def transpose(floats: np.ndarray, matrix: int, rows: int, columns: int, result: int) -> None:
    """Transpose a matrix with padded rows. The result's padding is 0, and so the matrix's spare rows become."""
    height, width = padded(rows), padded(columns)
    clear(floats, matrix + rows * width, (height - rows) * width)
    for row in range(0, height, LANES):
        for column in range(0, width, LANES):
            transpose_block(
                floats, matrix + row * width + column, width, floats, result + column * height + row, height
            )
