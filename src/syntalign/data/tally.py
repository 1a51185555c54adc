"""Sums by key over a corpus that is visited a chunk at a time."""

from collections.abc import Iterable, Sequence

import numpy as np

from syntalign.runtime.mapped import block_slices, mapped_zeros, release_pages

# int64 keys, then columns of the same length.
Tally = tuple[np.ndarray, ...]

_ROWS_IN_A_PASS = 1 << 18
_MOST_PASSES = 1 << 10
ROWS_AT_ONCE = 1 << 17  # Of a table with several columns.


def sum_by_key(parts: Iterable[Tally], folds: Sequence[np.ufunc]) -> Tally:
    """The distinct keys in order, and each column folded by its ufunc, such as `np.add`.

    Parts wait until they outgrow the sum so far, which keeps time near linear and memory near the result's.
    """
    waiting: list[Tally] = [(np.zeros(0, np.int64),) * (1 + len(folds))]
    for part in parts:
        waiting.append(_folded([part], folds))
        if sum(len(later[0]) for later in waiting[1:]) > len(waiting[0][0]):
            waiting = [_folded(waiting, folds)]
    return _folded(waiting, folds)


def recurring(rows: np.ndarray, folds: Sequence[np.ufunc], least: int) -> Tally:
    """Of int64 rows that start with a hash: the rising hashes that occur so often, their counts, and the folded rest.

    Most occur once. A pass takes one range of hashes and drops its rare ones, so they are never all in memory.
    """
    found = []
    for own in _by_range(rows, min(len(rows) // _ROWS_IN_A_PASS + 1, _MOST_PASSES)):
        parts = (own[span].T for span in block_slices(len(own), ROWS_AT_ONCE))
        sums = sum_by_key(((keys, np.ones_like(keys), *columns) for keys, *columns in parts), [np.add, *folds])
        found.append([column[sums[1] >= least] for column in sums])
    return tuple(map(np.concatenate, zip(*found, strict=True)))


def _by_range(rows: np.ndarray, count: int) -> list[np.ndarray]:
    """The rows of each of so many equal ranges of hashes, by a counting sort into a second file."""
    if count == 1:
        return [rows]

    def ranges(span: slice) -> np.ndarray:
        return np.asarray(((rows[span, 0] >> 32) + (1 << 31)) * count >> 32, np.uint16)

    sizes = sum(np.bincount(ranges(span), minlength=count) for span in block_slices(len(rows), ROWS_AT_ONCE))
    ordered = mapped_zeros(rows.size, rows.dtype).reshape(rows.shape)
    found, filled = np.split(ordered, np.cumsum(sizes)[:-1]), [0] * count
    for span in block_slices(len(rows), ROWS_AT_ONCE):
        own = ranges(span)
        parts = np.split(rows[span][np.argsort(own, kind="stable")], np.bincount(own, minlength=count).cumsum()[:-1])
        for number, part in enumerate(parts):
            found[number][filled[number] : filled[number] + len(part)] = part
            filled[number] += len(part)
            release_pages()
    return found


def _folded(parts: list[Tally], folds: Sequence[np.ufunc]) -> Tally:
    keys, *columns = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(keys)
    starts = np.flatnonzero(starts_run(keys[order]))
    return keys[order[starts]], *(fold.reduceat(each[order], starts) for fold, each in zip(folds, columns, strict=True))


def starts_run(values: np.ndarray) -> np.ndarray:
    """Whether each value differs from the one before it."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def pair_keys(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    keys: np.ndarray = first.astype(np.int64) << 32 | second
    return keys


def split_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return keys >> 32, keys & 0xFFFFFFFF


def totals(groups: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """For each item, the sum over its group."""
    return np.bincount(groups, amounts)[groups]


def ranks_within(groups: np.ndarray, *scores: np.ndarray) -> np.ndarray:
    """Each item's place in its group, from 0, by falling scores. Later scores break ties, and then the items' order."""
    order = np.lexsort((*(-score for score in reversed(scores)), groups))
    places = np.arange(len(order))
    ranks = np.empty(len(order), np.int64)
    ranks[order] = places - np.maximum.accumulate(places * starts_run(groups[order]))
    return ranks
