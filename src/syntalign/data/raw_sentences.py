"""Sentences as their author wrote them."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import pairwise
from typing import Any, Self

import numpy as np

from syntalign.runtime import mapped
from syntalign.runtime.mapped import ArrayBuilder, release_pages

_ROWS_AT_ONCE = 1 << 10


class RawSentences(Sequence[str]):
    """A list of strings that keeps them end to end as UTF-8. Of a long one, only the last are in memory."""

    def __init__(self, sentences: Iterable[str] = ()) -> None:
        self._bytes = bytearray()  # Each sentence is followed by LF, and may hold some too.
        self._offsets = array("q", [0])
        # The same of the earlier sentences, and the temporary files that hold them.
        self._earlier_bytes, self._earlier_offsets = np.zeros(0, np.uint8), np.zeros(1, np.int64)
        self._files: tuple[ArrayBuilder, ArrayBuilder] | None = None
        for sentence in sentences:
            self.append(sentence)

    def append(self, sentence: str) -> None:
        self._bytes += sentence.encode() + b"\n"
        self._offsets.append(len(self._bytes))
        if len(self._bytes) > mapped.LARGE // 2:
            self._move_to_files()

    def add_lines(self, block: bytes) -> None:
        """`block` holds whole lines."""
        ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n")).astype(np.int64)
        self._offsets.frombytes((ends + len(self._bytes) + 1).tobytes())
        self._bytes += block
        if len(self._bytes) > mapped.LARGE // 2:
            self._move_to_files()

    def _move_to_files(self) -> None:
        if self._files is None:
            self._files = ArrayBuilder(np.uint8), ArrayBuilder(np.int64)
            self._files[0].add(self._earlier_bytes)
            self._files[1].add(self._earlier_offsets)
        self._files[0].add(np.frombuffer(self._bytes, np.uint8))
        self._files[1].add(np.array(self._offsets[1:]) + len(self._earlier_bytes))
        self._earlier_bytes, self._earlier_offsets = (file.so_far() for file in self._files)
        self._bytes, self._offsets = bytearray(), array("q", [0])

    def __getstate__(self) -> dict[str, Any]:
        """A copy that grows gets files of its own."""
        return vars(self) | {"_files": None}

    def __len__(self) -> int:
        return len(self._earlier_offsets) + len(self._offsets) - 2

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return self.take(chosen)
        if (late := chosen + 1 - len(self._earlier_offsets)) >= 0:
            return self._bytes[self._offsets[late] : self._offsets[late + 1] - 1].decode()
        release_pages()
        start, stop = self._earlier_offsets[chosen : chosen + 2].tolist()
        return self._earlier_bytes[start : stop - 1].tobytes().decode()

    def __iter__(self) -> Iterator[str]:
        data, offsets = self._earlier_bytes.data, self._earlier_offsets
        for first in range(0, len(offsets) - 1, _ROWS_AT_ONCE):
            release_pages()
            for start, stop in pairwise(offsets[first : first + _ROWS_AT_ONCE + 1].tolist()):
                yield str(data[start : stop - 1], "utf-8")
        latest = self._bytes
        for start, stop in pairwise(self._offsets):
            yield latest[start : stop - 1].decode()

    def take(self, rows: Iterable[int]) -> Self:
        taken = copy(self)
        RawSentences.__init__(taken, map(self.__getitem__, rows))
        return taken

    def __repr__(self) -> str:
        return f"<RawSentences: {len(self):,} sentences>"
