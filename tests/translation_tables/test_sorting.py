import io
import tracemalloc
from collections import Counter

import numpy as np
import pytest

from syntalign.translation_tables.phrase_table import as_bytes, counts_of, sorted_groups


def counted(keys):
    return np.concatenate([keys.astype(np.uint8), as_bytes(np.ones((len(keys), 1), np.int64))], axis=1)


@pytest.mark.parametrize("run_bytes", [1, 3000, 10**9])
def test_rows_come_sorted_and_summed_in_whole_groups(run_bytes):
    keys = np.random.default_rng(0).choice([0, 1, 32, 128, 255], (6000, 5))
    blocks = list(sorted_groups(map(counted, np.array_split(keys, 20)), 2, run_bytes, io.BytesIO()))
    rows = np.concatenate(blocks)
    found = list(zip(map(tuple, rows[:, :5].tolist()), counts_of(rows).tolist(), strict=True))
    assert found == sorted(Counter(map(tuple, keys.tolist())).items())
    groups = [group for block in blocks for group in set(map(tuple, block[:, :2].tolist()))]
    assert len(groups) == len(set(groups))


def test_memory_follows_the_runs_and_not_the_input(tmp_path):
    chance = np.random.default_rng(0)
    parts = (counted(chance.integers(0, 256, (1000, 56))) for _ in range(200))
    with (tmp_path / "spill").open("w+b") as spill:
        tracemalloc.start()
        rows = sum(map(len, sorted_groups(parts, 4, 1 << 19, spill)))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert rows == 200_000
    assert peak < 3 << 20 < rows * 64 / 4
