"""Drawing negatives: contexts in proportion to their count to the power 3/4."""

import numpy as np

_POWER = 0.75


class Noise:
    """Walker's alias method: a draw picks a slot evenly, then the slot's own context or the one that fills it up."""

    def __init__(self, counts: np.ndarray) -> None:
        weights = counts.astype(np.float64) ** _POWER
        shares = (weights * len(weights) / weights.sum()).tolist()
        aliases = list(range(len(shares)))
        short = [slot for slot, share in enumerate(shares) if share < 1]
        tall = [slot for slot, share in enumerate(shares) if share >= 1]
        while short and tall:
            slot, donor = short.pop(), tall[-1]
            aliases[slot] = donor
            shares[donor] -= 1 - shares[slot]
            if shares[donor] < 1:
                short.append(tall.pop())
        self._limits = np.arange(len(shares)) + shares
        self._choices = np.column_stack([np.arange(len(aliases)), aliases]).astype(np.int32).ravel()

    def draw(self, shape: tuple[int, int], random: np.random.Generator) -> np.ndarray:
        points = random.random(shape) * len(self._limits)
        slots = points.astype(np.intp)
        return self._choices.take(2 * slots + (points >= self._limits.take(slots)))
