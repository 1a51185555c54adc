"""Drawing negatives: contexts in proportion to their count to the power 3/4."""

import numpy as np

_POWER = 0.75
_SLOTS_PER_CONTEXT = 64
_FEWEST_SLOTS = 1 << 16


class Noise:
    """word2vec's table, in which each context fills its share of the slots, but shuffled: a draw is then a slice."""

    def __init__(self, counts: np.ndarray, random: np.random.Generator) -> None:
        running = np.cumsum(counts.astype(np.float64) ** _POWER)
        size = max(_SLOTS_PER_CONTEXT * len(counts), _FEWEST_SLOTS)
        slots = np.diff(np.rint(running * (size / running[-1])).astype(np.int64), prepend=0)
        self._table = np.repeat(np.arange(len(counts), dtype=np.int32), slots)
        random.shuffle(self._table)

    def draw(self, shape: tuple[int, int], random: np.random.Generator) -> np.ndarray:
        drawn, filled = np.empty(shape[0] * shape[1], np.int32), 0
        start = int(random.integers(len(self._table)))
        while filled < len(drawn):
            piece = self._table[start : start + len(drawn) - filled]
            drawn[filled : filled + len(piece)] = piece
            start, filled = 0, filled + len(piece)
        return drawn.reshape(shape)
