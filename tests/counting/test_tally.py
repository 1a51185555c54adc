from collections import Counter

import numpy as np

from syntalign.data import tally


def test_recurring_keys_are_the_same_in_any_number_of_passes(monkeypatch):
    random = np.random.default_rng(0)
    keys = random.choice(np.append(random.integers(-(2**63), 2**63, 200), [-(2**63), 2**63 - 1]), 500)
    rows = np.column_stack([keys, np.arange(500)])
    expected = [(key, n, keys.tolist().index(key)) for key, n in sorted(Counter(keys.tolist()).items()) if n >= 2]
    for rows_in_a_pass in (1000, 70):
        monkeypatch.setattr(tally, "_ROWS_IN_A_PASS", rows_in_a_pass)
        assert list(zip(*tally.recurring(rows, [np.minimum], 2), strict=True)) == expected
