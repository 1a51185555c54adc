"""One direction's arrays in a stored model."""

from typing import NamedTuple

import numpy as np

from syntalign.data.ragged import check_ids
from syntalign.runtime.store import Stored

Arrays = dict[str, np.ndarray]


class Shelf(NamedTuple):
    """Reads arrays and checks their ranges. Each method raises KeyError or ValueError for a damaged model."""

    stored: Stored
    direction: str
    given_words: int
    generated_words: int

    def array(self, name: str, dtype: type, *shape: int | None) -> np.ndarray:
        return self.stored.array(f"{self.direction}.{name}", dtype, *shape)

    def numbers(self, name: str, *shape: int | None, least: float = 0.0, most: float = 1.0) -> np.ndarray:
        array = self.array(name, np.float32, *shape)
        if array.size and not least <= float(array.min()) <= float(array.max()) <= most:
            raise ValueError(f"array {name!r} is out of range")
        return array

    def number(self, name: str, least: float, most: float) -> float:
        value = float(self.array(name, np.float64, 1)[0])
        if not least <= value <= most:
            raise ValueError(f"{name!r} is out of range")
        return value

    def ids(self, name: str, length: int | None, count: int) -> np.ndarray:
        array = self.array(name, np.uint32, length)
        check_ids(array, count)
        return array
