import numpy as np
import pytest

from syntalign.data.stored_rows import StoredRows
from syntalign.quality import sorting
from syntalign.runtime import mapped


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(mapped, "LARGE", 100)
    monkeypatch.setattr(mapped, "SPAN", 17)
    monkeypatch.setattr(sorting, "_KEYS_IN_A_SHARE", 20)
    monkeypatch.setattr(sorting, "_SAMPLES_IN_A_SHARE", 4)


@pytest.mark.parametrize("count", [0, 1, 200])
def test_equal_hashes_meet_in_whichever_share(count):
    chance = np.random.default_rng(0)
    hashes, values = chance.choice(chance.integers(-(2**63), 2**63, 60), count), chance.permutation(count)
    least, times = sorting.among_equals(hashes, values.__getitem__)
    assert least.tolist() == [values[hashes == own].min() for own in hashes]
    assert times.tolist() == [np.count_nonzero(hashes == own) for own in hashes]


@pytest.mark.parametrize("count", [0, 1, 200])
def test_keys_are_sorted_a_share_at_a_time(count):
    keys = np.random.default_rng(0).permutation(count).astype(np.uint64) << np.uint64(56)
    shares = list(sorting.sorted_shares(keys))
    assert [key for share in shares for key in share.tolist()] == sorted(keys.tolist())
    assert all(len(share) < 100 for share in shares)


def test_stored_rows_come_back_in_any_order():
    rows = [(number, "é\udc80" * (number % 3), ((1, 2),)) for number in range(100)]
    stored, wanted = StoredRows(rows), [99, 0, 17, 99, 16]
    assert list(stored) == rows == [stored[number] for number in range(100)]
    assert stored.take(np.array(wanted)) == [rows[number] for number in wanted] and not stored.take(np.zeros(0, int))
