"""Any number of small records, of which only the one in use is in memory."""

import json
from array import array
from collections.abc import Iterable
from typing import Any

import numpy as np

from syntalign.runtime.mapped import ArrayBuilder, OffsetsBuilder, release_pages

_ROWS_AT_ONCE = 1 << 12


class StoredRows:
    """Rows of strings, numbers and lists. Many of them go to a temporary file. A tuple comes back as a list."""

    def __init__(self, rows: Iterable[Any]) -> None:
        data, offsets, lengths = ArrayBuilder(np.uint8), OffsetsBuilder(), array("q")
        for row in rows:
            data.add(np.frombuffer(text := json.dumps(row).encode(), np.uint8))
            lengths.append(len(text))
            if len(lengths) == _ROWS_AT_ONCE:
                offsets.add(np.array(lengths))
                del lengths[:]
        offsets.add(np.array(lengths))
        self._data, self._offsets = data.array(), offsets.array()

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, row: int) -> Any:
        release_pages()
        return json.loads(self._data[self._offsets[row] : self._offsets[row + 1]].tobytes())
