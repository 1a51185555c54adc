import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntalign.errors import UsageError
from syntalign.runtime.chunks import map_in_order, split_by_cost, thread_count


@given(st.lists(st.integers(0, 30)), st.integers(1, 50))
def test_chunks_cover_every_item_once_within_their_cost(costs, limit):
    chunks = split_by_cost(np.array(costs, np.int32), limit)
    assert [item for chunk in chunks for item in range(*chunk)] == list(range(len(costs)))
    assert all(chunk.size > 0 and sum(costs[chunk.start + 1 : chunk.stop]) <= limit for chunk in chunks)


def test_results_come_in_order_although_a_later_one_finishes_first():
    second_done = threading.Event()

    def work(item):
        if item == 0:
            assert second_done.wait(30)
        second_done.set()
        return item

    assert list(map_in_order(work, range(20), 2)) == list(range(20))


def test_an_error_stops_the_remaining_work():
    started = []

    def work(item):
        started.append(item)
        raise KeyError(item)

    with pytest.raises(KeyError):
        list(map_in_order(work, range(1000), 2))
    assert len(started) < 10


def test_thread_count():
    assert thread_count(None) >= 1
    with pytest.raises(UsageError):
        thread_count(0)
