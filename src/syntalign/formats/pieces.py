"""Lines put together from pieces of text, by a kernel, so that workers can print at the same time.

Pieces, and what is made of them, are rows of bytes.
"""

from collections.abc import Sequence

import numpy as np

from syntalign.data.ragged import Ragged, offsets_from
from syntalign.runtime.indexing import unsigned_range
from syntalign.runtime.jit import kernel


def pieces_in(lines: bytes) -> Ragged:
    """Each whole line without its LF."""
    data = np.frombuffer(lines, np.uint8)
    is_end = data == ord("\n")
    ends = np.flatnonzero(is_end)
    return Ragged(data[~is_end], np.append(0, ends - np.arange(len(ends))).astype(np.int64))


def joined(pieces: Ragged, ids: np.ndarray, offsets: np.ndarray, separator: bytes = b"") -> Ragged:
    """For each row of ids, those pieces with the separator between them."""
    ids, between = ids.astype(np.int64).ravel(), np.array(list(separator), np.uint8)
    size = int((pieces.offsets[ids + 1] - pieces.offsets[ids]).sum()) + len(ids) * len(between)
    text, starts = np.empty(size, np.uint8), np.zeros(len(offsets), np.int64)
    _join(pieces.values, pieces.offsets, ids, offsets - offsets[0], between, text, starts)
    return Ragged(text[: starts[-1]], starts)


def side_by_side(columns: Sequence[Ragged | bytes], rows: int) -> Ragged:
    """Each row's pieces from all columns. A column of bytes is the same in every row."""
    own = [Ragged(np.frombuffer(c, np.uint8), offsets_from([len(c)])) if isinstance(c, bytes) else c for c in columns]
    pieces = Ragged(np.concatenate([c.values for c in own]), offsets_from(np.concatenate([c.lengths for c in own])))
    sizes = np.array([len(column) for column in own])
    ids = offsets_from(sizes)[:-1] + np.minimum(np.arange(rows)[:, None], sizes - 1)
    return joined(pieces, ids, np.arange(rows + 1, dtype=np.int64) * len(own))


@kernel
def _join(
    pieces: np.ndarray,
    piece_starts: np.ndarray,
    ids: np.ndarray,
    offsets: np.ndarray,
    between: np.ndarray,
    text: np.ndarray,
    starts: np.ndarray,
) -> None:
    size = 0
    for row in range(len(offsets) - 1):
        for place in range(offsets[row], offsets[row + 1]):
            for at in range(len(between) if place > offsets[row] else 0):
                text[size] = between[at]
                size += 1
            for at_piece in unsigned_range(piece_starts[ids[place]], piece_starts[ids[place] + 1]):
                text[np.uint64(size)] = pieces[at_piece]
                size += 1
        starts[row + 1] = size
