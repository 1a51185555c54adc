"""Loop counters that make indexing cheap."""

import numpy as np

from syntalign.runtime.jit import inlined


@inlined
def unsigned_range(start: int, stop: int) -> range:
    """Numba tests every signed index for being negative; an unsigned one needs no test.

    Use the counter as an index only, since arithmetic with signed integers changes its type.
    """
    return range(np.uintp(start), np.uintp(stop))
