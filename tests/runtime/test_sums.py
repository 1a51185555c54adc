from collections import Counter

import numpy as np
import pytest

from syntalign.runtime.sums import UNIT, Counts, SparseShape, Sums, as_table, merged


def random_parts(end, seed=0):
    random = np.random.default_rng(seed)
    return [Counts(random.integers(0, end, size), random.integers(1, 2**40, size)) for size in (0, 5, 3000, 9000, 1)]


@pytest.mark.parametrize(
    ("shape", "end"), [(500, 500), (SparseShape(), 4000), (SparseShape(), 2**62), (SparseShape(20_000), 2**40)]
)
@pytest.mark.parametrize("in_runs", [False, True])
def test_sums_are_those_of_a_counter(shape, end, in_runs, monkeypatch):
    if in_runs:
        monkeypatch.setattr("syntalign.runtime.sums._MANY_SLOTS", 1024)
        monkeypatch.setattr("syntalign.runtime.sums._MARK_SPACING", 3)
    sums, expected = Sums([shape]), Counter()
    for part in random_parts(end):
        sums.add([part])
        for index, amount in zip(part.indices.tolist(), part.amounts.tolist(), strict=True):
            expected[index] += amount
        (total,) = sums.part()
        assert list(zip(total.indices.tolist(), total.amounts.tolist(), strict=True)) == sorted(expected.items())


def test_floats_sum_to_the_same_bits_in_any_order_and_grouping():
    random = np.random.default_rng(1)
    parts = [Counts(random.integers(0, 7, 50), random.normal(size=50) * 10.0**scale) for scale in range(-4, 6)]
    straight, odd, even, grouped = (Sums([7]) for _ in range(4))
    for number, part in enumerate(parts):
        straight.add([part])
        (odd if number % 2 else even).add([parts[-1 - number]])
    grouped.add(odd.part())
    grouped.add(even.part())
    table = as_table(straight.part()[0], 7)
    assert table.tobytes() == as_table(grouped.part()[0], 7).tobytes()
    np.testing.assert_allclose(table, sum(np.bincount(*part, 7) for part in parts), rtol=0, atol=500 * UNIT)


@pytest.mark.parametrize("sizes", [(0, 0), (0, 3), (900, 1, 400)])
def test_sorted_runs_are_merged(sizes, monkeypatch):
    monkeypatch.setattr("syntalign.runtime.sums._MARK_SPACING", 8)
    monkeypatch.setattr("syntalign.runtime.sums._MARKS_AT_ONCE", 4)
    random, runs, expected = np.random.default_rng(0), [], Counter()
    for size in sizes:
        runs.append(Counts(np.sort(random.choice(1000, size, replace=False)), random.integers(1, 9, size)))
        expected.update(dict(zip(*runs[-1], strict=True)))
    assert list(zip(*merged(runs), strict=True)) == sorted(expected.items())
