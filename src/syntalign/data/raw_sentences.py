"""Sentences as their author wrote them."""

from array import array
from collections.abc import Iterable, Sequence
from copy import copy
from typing import Any, Self

import numpy as np


class RawSentences(Sequence[str]):
    """A list of strings that keeps them end to end as UTF-8, with no Python object for each."""

    def __init__(self, sentences: Iterable[str] = ()) -> None:
        self._bytes = bytearray()  # Each sentence is followed by LF, and may hold some too.
        self._offsets = array("q", [0])
        for sentence in sentences:
            self.append(sentence)

    def append(self, sentence: str) -> None:
        self._bytes += sentence.encode() + b"\n"
        self._offsets.append(len(self._bytes))

    def add_lines(self, block: bytes) -> None:
        ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n")).astype(np.int64)
        self._offsets.frombytes((ends + len(self._bytes) + 1).tobytes())
        self._bytes += block

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return self.take(chosen)
        return self._bytes[self._offsets[chosen] : self._offsets[chosen + 1] - 1].decode()

    def take(self, rows: Iterable[int]) -> Self:
        taken = copy(self)
        RawSentences.__init__(taken, map(self.__getitem__, rows))
        return taken

    def __repr__(self) -> str:
        return f"<RawSentences: {len(self):,} sentences>"
