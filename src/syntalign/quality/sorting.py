"""Grouping and ordering a key for each pair or finding. Only a share of the keys is in memory at a time."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from syntalign.data.tally import sum_by_key
from syntalign.runtime.mapped import block_slices, joined_blocks, mapped_zeros

_KEYS_IN_A_SHARE = 1 << 18
_SAMPLES_IN_A_SHARE = 64


def among_equals(
    hashes: np.ndarray, values: Callable[[slice], np.ndarray] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """For each 64-bit hash, the least of the `values` of those that equal it, and how many do.

    By default the values are the places, so that is the place of the first.
    """
    count, keys = len(hashes), hashes.view(np.int64)
    least, times = mapped_zeros(count, np.int64), mapped_zeros(count, np.uint32)
    shares = min(-(-count // _KEYS_IN_A_SHARE), 1 << 16)
    share_of = joined_blocks(count, np.uint16, lambda span: keys[span] % shares)

    def parts(share: int) -> Iterator[tuple[slice, np.ndarray]]:
        for span in block_slices(count):
            yield span, np.flatnonzero(share_of[span] == share)

    for share in range(shares):
        tallies = (
            (keys[span][rows], values(span)[rows] if values else span.start + rows, np.ones_like(rows))
            for span, rows in parts(share)
        )
        distinct, lowest, counts = sum_by_key(tallies, (np.minimum, np.add))
        for span, rows in parts(share):
            rows = rows[np.argsort(keys[span][rows])]  # Rising keys are found several times faster.
            places = distinct.searchsorted(keys[span][rows])
            least[span][rows], times[span][rows] = lowest[places], counts[places]
    return least, times


def sorted_shares(keys: np.ndarray) -> Iterator[np.ndarray]:
    """Distinct keys in rising order, cut into parts. A sample of them tells where to cut."""
    sample = np.sort(every_nth(keys, max(_KEYS_IN_A_SHARE // _SAMPLES_IN_A_SHARE, 1)))
    cuts = sample[_SAMPLES_IN_A_SHARE::_SAMPLES_IN_A_SHARE].tolist()
    for low, high in pairwise([0, *cuts, np.iinfo(keys.dtype).max]) if len(keys) else ():
        parts = [keys[span][(keys[span] >= low) & (keys[span] < high)] for span in block_slices(len(keys))]
        yield np.sort(np.concatenate(parts))


def every_nth(array: np.ndarray, step: int) -> np.ndarray:
    return joined_blocks(len(array), array.dtype, lambda span: array[span][-span.start % step :: step])
