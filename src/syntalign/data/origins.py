"""Where each pair of a corpus comes from, so that results can be joined back to the input."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from syntalign.data.ragged import Ragged, check_ids, row_places
from syntalign.runtime.mapped import ArrayBuilder, OffsetsBuilder

# The first byte of a stored id.
NUMBER, TEXT = b"n", b"t"


class Origin(NamedTuple):
    file: str | None  # As the user named it; of two files, the first. None for text from memory.
    line: int  # Or the row, or the sentence of CoNLL-U; counted from 1.
    id: str | int  # What the file calls the pair, or else `line`.


@dataclass(frozen=True, eq=False)
class Origins:
    """An `Origin` for each pair. Pairs on consecutive lines share one row of `runs`, so plain text takes no room."""

    count: int
    files: tuple[str | None, ...]
    runs: np.ndarray  # int64 rows: a pair's number, the position of its file in `files`, and its line.
    ids: Ragged | None = None  # Of bytes, as `encoded_id` gives them.

    def __post_init__(self) -> None:
        check_ids(self.runs[:, 1], len(self.files))
        if (self.count and not (self.runs[:1, 0] == 0).any()) or (self.ids is not None and len(self.ids) != self.count):
            raise ValueError("the origins do not fit the pairs")

    @classmethod
    def counted(cls, file: str | None, count: int, first: int = 1, ids: Ragged | None = None) -> "Origins":
        return cls(count, (file,), np.array([[0, 0, first]], np.int64), ids)

    @classmethod
    def at_lines(cls, file: str | None, lines: np.ndarray, ids: Ragged | None = None) -> "Origins":
        starts = np.flatnonzero(np.diff(lines, prepend=-1) != 1)
        return cls(len(lines), (file,), np.column_stack([starts, np.zeros_like(starts), lines[starts]]), ids)

    @classmethod
    def concatenate(cls, parts: Sequence["Origins"]) -> "Origins":
        files: dict[str | None, int] = {}
        runs, values, offsets, count = ArrayBuilder(np.int64, 3), ArrayBuilder(np.uint8), OffsetsBuilder(), 0
        has_ids = any(part.ids is not None for part in parts)
        for part in parts:
            places = np.array([files.setdefault(file, len(files)) for file in part.files])
            runs.add(np.column_stack([part.runs[:, 0] + count, places[part.runs[:, 1]], part.runs[:, 2]]))
            count += part.count
            if part.ids is not None:
                values.add(part.ids.values)
            if has_ids:
                offsets.add(np.zeros(part.count) if part.ids is None else part.ids.lengths)
        return cls(count, tuple(files), runs.array(), Ragged(values.array(), offsets.array()) if has_ids else None)

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, pair: int) -> Origin:
        pair = range(self.count)[pair]
        run = self.runs[:, 0].searchsorted(pair, side="right") - 1 if len(self.runs) > 1 else 0
        first, file, line = self.runs[run].tolist()
        line += pair - first
        return Origin(self.files[file], line, line if self.ids is None else _id(self.ids[pair].tobytes(), line))

    def files_and_ids(self, pairs: range) -> tuple[list[str | None], list[str | int]]:
        own = self.take(np.arange(pairs.start, pairs.stop))
        keys = own.runs[:, 2].tolist()
        if own.ids is not None:
            stored, spans = own.ids.values.tobytes(), pairwise(own.ids.offsets.tolist())
            keys = [_id(stored[start:stop], line) for (start, stop), line in zip(spans, keys, strict=True)]
        return [self.files[file] for file in own.runs[:, 1].tolist()], keys

    def take(self, pairs: np.ndarray) -> "Origins":
        runs, ids = self.runs[self.runs[:, 0].searchsorted(pairs, side="right") - 1], self.ids
        if ids is not None:
            places, offsets = row_places(ids.offsets, pairs)
            ids = Ragged(ids.values[places], offsets)
        taken = np.column_stack([np.arange(len(pairs)), runs[:, 1], runs[:, 2] + pairs - runs[:, 0]])
        return Origins(len(pairs), self.files, taken, ids)

    def counts(self) -> dict[str | None, int]:
        """How many pairs each file has."""
        sizes = np.bincount(self.runs[:, 1], np.diff(self.runs[:, 0], append=self.count), len(self.files))
        return dict(zip(self.files, map(int, sizes), strict=True))


def _id(stored: bytes, line: int) -> str | int:
    key = stored[1:].decode(errors="replace")
    return line if not key else int(key) if stored[:1] == NUMBER else key


def encoded_id(key: str | int) -> bytes:
    """Numbers stay numbers, so that they join with the column that they came from."""
    return NUMBER + b"%d" % key if isinstance(key, int) else TEXT + key.encode(errors="replace") if key else b""
