"""Lines put together from pieces of text, by a kernel, so that workers can print at the same time."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from syntalign.data.ragged import offsets_from
from syntalign.runtime.indexing import unsigned_range
from syntalign.runtime.jit import kernel


class Pieces(NamedTuple):
    """Rows of bytes. `Ragged` would check each of the dozen that a stream's single pair takes."""

    text: np.ndarray  # uint8
    starts: np.ndarray  # int64


def pieces_in(lines: bytes) -> Pieces:
    """Each whole line without its LF."""
    data = np.frombuffer(b"\n" + lines, np.uint8)
    is_end = data == ord("\n")
    (ends,) = is_end.nonzero()
    return Pieces(data[~is_end], ends - np.arange(len(ends), dtype=np.int64))


def joined(pieces: Pieces, ids: np.ndarray, offsets: np.ndarray, separator: bytes = b"") -> Pieces:
    """For each row of ids, those pieces with the separator between them."""
    ids = ids.astype(np.int64).ravel()
    size = int((pieces.starts[1:][ids] - pieces.starts[ids]).sum()) + len(ids) * len(separator)
    text, starts = np.empty(size, np.uint8), np.zeros(len(offsets), np.int64)
    _join(pieces, ids, offsets - offsets[0], _constant(separator).text, Pieces(text, starts))
    return Pieces(text[: starts[-1]], starts)


def side_by_side(columns: Sequence[Pieces | bytes], rows: int) -> np.ndarray:
    """The text of each row's pieces from all columns. A column of bytes is the same in every row."""
    texts, starts = zip(*(_constant(each) if isinstance(each, bytes) else each for each in columns), strict=True)
    sizes = np.array([len(own) - 1 for own in starts])
    pieces = Pieces(np.concatenate(texts), offsets_from(np.concatenate([own[1:] - own[:-1] for own in starts])))
    ids = sizes.cumsum() - sizes + np.minimum(np.arange(rows)[:, None], sizes - 1)
    return joined(pieces, ids, offsets_from([ids.size])).text


@cache
def _constant(text: bytes) -> Pieces:
    return Pieces(np.array(list(text), np.uint8), offsets_from([len(text)]))


@kernel
def _join(pieces: Pieces, ids: np.ndarray, offsets: np.ndarray, between: np.ndarray, result: Pieces) -> None:
    text, starts = result
    size = 0
    for row in range(len(offsets) - 1):
        for place in range(offsets[row], offsets[row + 1]):
            for at in range(len(between) if place > offsets[row] else 0):
                text[size] = between[at]
                size += 1
            for at_piece in unsigned_range(pieces.starts[ids[place]], pieces.starts[ids[place] + 1]):
                text[np.uint64(size)] = pieces.text[at_piece]
                size += 1
        starts[row + 1] = size
