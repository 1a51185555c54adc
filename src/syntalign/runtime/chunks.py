"""Work cut into chunks and run on a thread pool, with results that do not depend on the number of threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from syntalign.errors import UsageError
from syntalign.runtime.mapped import block_slices, release_pages

Item = TypeVar("Item")
Result = TypeVar("Result")


class Chunk(NamedTuple):
    """A run of consecutive items, most often sentence pairs."""

    start: int
    stop: int

    @property
    def size(self) -> int:
        return self.stop - self.start


def thread_count(threads: int | None) -> int:
    """The number asked for, or else every core that this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if threads < 1:
        raise UsageError(f"threads must be 1 or more, not {threads}")
    return threads


def split_by_cost(costs: np.ndarray, chunk_cost: int) -> list[Chunk]:
    """Cut items into runs that cost about `chunk_cost` each; a run passes it by less than its first item's cost."""
    running = np.cumsum(costs, dtype=np.int64)
    if len(costs) == 0:
        return []
    if running[-1] <= chunk_cost:
        return [Chunk(0, len(costs))]
    cuts = np.searchsorted(running, np.arange(chunk_cost, running[-1], chunk_cost), side="right")
    return [Chunk(start, stop) for start, stop in pairwise(sorted({0, *cuts.tolist(), len(costs)}))]


def split_long(items: int, costs: Callable[[slice], np.ndarray], chunk_cost: int) -> list[Chunk]:
    """`split_by_cost` for any number of items, whose costs are asked for a span at a time."""
    return [
        Chunk(span.start + start, span.start + stop)
        for span in block_slices(items)
        for start, stop in split_by_cost(costs(span), chunk_cost)
    ]


def map_in_order(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Yield `work(item)` in the items' order. Only a few results wait at a time, and Ctrl-C drops the rest."""
    if threads == 1:
        for item in items:
            yield work(item)
            release_pages()
        return
    pool = ThreadPoolExecutor(threads, thread_name_prefix="syntalign")
    waiting: deque[Future[Result]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > 2 * threads:
                yield waiting.popleft().result()
                release_pages()
        while waiting:
            yield waiting.popleft().result()
    finally:
        # Work that has begun may be compiling, which takes seconds; it ends by itself and its result is dropped.
        pool.shutdown(wait=False, cancel_futures=True)


def at_once(calls: Sequence[Callable[[], Result]]) -> list[Result]:
    """The first call stays on this thread, and each other one gets its own."""
    pool = ThreadPoolExecutor(len(calls), thread_name_prefix="syntalign")
    try:
        later = [pool.submit(copy_context().run, call) for call in calls[1:]]
        return [calls[0](), *(job.result() for job in later)]
    finally:
        pool.shutdown(wait=False)


class PerThread(Generic[Result]):
    """One working object for each thread, made when that thread first asks."""

    def __init__(self, make: Callable[[], Result]) -> None:
        self._make = make
        self._local = threading.local()

    def __reduce__(self) -> tuple[type, tuple[Callable[[], Result]]]:
        """Another process makes its own."""
        return PerThread, (self._make,)

    def get(self) -> Result:
        if not hasattr(self._local, "value"):
            self._local.value = self._make()
        value: Result = self._local.value
        return value
