"""Any number of small records, of which only those in use are in memory."""

import pickle
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import Any, TypeVar

import numpy as np

from syntalign.runtime.mapped import ArrayBuilder, OffsetsBuilder, gathered, release_pages

Item = TypeVar("Item")

_ROWS_AT_ONCE = 1 << 10


class StoredRows:
    """Many rows go to a temporary file, which has no name. Plain tuples are much quicker than named ones."""

    def __init__(self, rows: Iterable[Any]) -> None:
        data, offsets = ArrayBuilder(np.uint8), OffsetsBuilder()
        for part in in_lists(map(pickle.dumps, rows)):
            data.add(np.frombuffer(b"".join(part), np.uint8))
            offsets.add(np.fromiter(map(len, part), np.int64, len(part)))
            release_pages()
        self._data, self._offsets = data.array(), offsets.array()

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, row: int) -> Any:
        release_pages()
        return pickle.loads(self._data.data[self._offsets.item(row) : self._offsets.item(row + 1)])

    def __iter__(self) -> Iterator[Any]:
        data = self._data.data
        for first in range(0, len(self), _ROWS_AT_ONCE):
            release_pages()
            for start, stop in pairwise(self._offsets[first : first + _ROWS_AT_ONCE + 1].tolist()):
                yield pickle.loads(data[start:stop])

    def take(self, rows: np.ndarray) -> list[Any]:
        """In any order. They are read in the file's, so that no page is mapped twice."""
        distinct, places = np.unique(rows, return_inverse=True)
        starts, stops = gathered(self._offsets, distinct), gathered(self._offsets[1:], distinct)
        found, data = list[Any](), self._data.data
        for start, stop in zip(starts.tolist(), stops.tolist(), strict=True):
            found.append(pickle.loads(data[start:stop]))
            release_pages()
        return [found[place] for place in places.tolist()]


def in_lists(items: Iterable[Item], size: int | None = None) -> Iterator[list[Item]]:
    rest = iter(items)
    while part := list(islice(rest, size or _ROWS_AT_ONCE)):
        yield part
