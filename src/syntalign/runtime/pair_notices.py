"""Notices about single pairs, counted over chunks and said once.

A chunk's work may run in another process or come from a checkpoint, so its notices travel with its result.
"""

import json
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

import numpy as np

from syntalign.runtime.progress import log

Result = TypeVar("Result")

_heard: ContextVar[dict[str, set[int]] | None] = ContextVar("notices", default=None)


def note_pairs(what: str, pairs: np.ndarray) -> None:
    """Note something about these pairs, if anybody listens. `what` goes on from "3 of 10 pairs"."""
    if len(pairs) and (heard := _heard.get()) is not None:
        heard.setdefault(what, set()).update(pairs.tolist())


def collect_pair_notices(work: Callable[[], Result]) -> tuple[Result, np.ndarray]:
    """The work's result, and its notices as bytes for `PairNotices.add`."""
    heard: dict[str, set[int]] = {}
    token = _heard.set(heard)
    try:
        result = work()
    finally:
        _heard.reset(token)
    rows = [(what, len(pairs), min(pairs)) for what, pairs in heard.items()]
    return result, np.frombuffer(json.dumps(rows).encode() if rows else b"", np.uint8)


class PairNotices:
    """The notices about a corpus, which may come in batches that each number their pairs from 0."""

    def __init__(self) -> None:
        self._found: dict[str, tuple[int, str]] = {}  # How many pairs, and the first.
        self._pairs = 0

    def add(self, encoded: np.ndarray, name: Callable[[int, int], str]) -> None:
        """`name` gets a pair's position in its batch, and the number of pairs before that batch."""
        for what, count, first in json.loads(encoded.tobytes()) if len(encoded) else ():
            before, earliest = self._found.get(what, (0, name(first, self._pairs)))
            self._found[what] = before + count, earliest

    def end_batch(self, pairs: int) -> None:
        self._pairs += pairs

    def report(self) -> None:
        for what, (count, first) in sorted(self._found.items()):
            log.warning(f"{count:,} of {self._pairs:,} pairs {what}; the first is {first}.")
