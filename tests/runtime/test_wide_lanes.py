import numpy as np

from syntalign.runtime.jit import kernel
from syntalign.runtime.wide_lanes import WIDE, broadcast_wide, load_wide, multiply_add_wide, store_totals, store_wide


@kernel
def arithmetic(rows, results, totals):
    a, b, c = load_wide(rows, 0), load_wide(rows, WIDE), load_wide(rows, 2 * WIDE)
    d = multiply_add_wide(a, broadcast_wide(3), b)
    store_wide(results, 1, d)
    store_totals(totals, 1, (a, b, c, d))
    store_totals(totals, 5, (d, c, b, a, a, b, c, d))


def test_arithmetic_against_numpy():
    a, b, c = rows = np.random.default_rng(0).random((3, WIDE), np.float32)
    results, totals, d = np.zeros(WIDE + 2, np.float32), np.zeros(14, np.float32), 3 * a + b
    arithmetic(rows, results, totals)
    np.testing.assert_allclose(results, [0, *d, 0], rtol=1e-6)
    np.testing.assert_allclose(totals, [0, *np.sum([a, b, c, d, d, c, b, a, a, b, c, d], axis=1), 0], rtol=1e-6)
