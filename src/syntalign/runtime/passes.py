"""Passes over a corpus, chunk by chunk: on threads or on a cluster, and through checkpoints where those are kept.

`work` must depend on its chunk alone and change nothing, since it may run in another process, twice, or not at all.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np

from syntalign.runtime.array_stores import Arrays, ArrayStore, FolderArrayStore, MemoryArrayStore
from syntalign.runtime.checkpoints import CheckpointStep, current_checkpoint
from syntalign.runtime.chunks import Chunk, map_in_order
from syntalign.runtime.sums import Counts, Shape, SparseShape, Sums
from syntalign.runtime.temporary import temporary_folder

Count = Callable[[Chunk], Sequence[Counts]]
Find = Callable[[Chunk], Arrays]

# Results wait in memory for a checkpoint until they pass this size.
_MOST_WAITING_BYTES = 16 << 20


class Workers(Protocol):
    def results(self, work: Find, chunks: Sequence[Chunk]) -> Iterator[Arrays]:
        """Each chunk's result, in order."""

    def counts(
        self, work: Count, chunks: Sequence[Chunk], shapes: Sequence[Shape]
    ) -> Iterator[tuple[int, list[Counts]]]:
        """In order, a number of chunks and their counts."""


class Cluster(Workers, Protocol):
    folder: Path  # Every worker can read and write here.


@dataclass(frozen=True)
class Threads:
    threads: int

    def results(self, work: Find, chunks: Sequence[Chunk]) -> Iterator[Arrays]:
        return map_in_order(work, chunks, self.threads if len(chunks) > 1 else 1)

    def counts(
        self, work: Count, chunks: Sequence[Chunk], shapes: Sequence[Shape]
    ) -> Iterator[tuple[int, list[Counts]]]:
        return map_in_order(partial(_counted, work), chunks, self.threads)


active_cluster: ContextVar[Cluster | None] = ContextVar("cluster", default=None)


def sum_over(
    chunks: Sequence[Chunk],
    work: Count,
    shapes: Sequence[Shape],
    *,
    threads: int,
    description: str,
    advance: Callable[[float], None],
) -> list[Counts]:
    """The sum of the chunks' counts for each table. `advance` is called with shares of the pass, which add up to 1."""
    step, sums = CheckpointStep(description), Sums(shapes)
    done, stored = _stored_sum(step, shapes, len(chunks))
    if stored is not None:
        advance(done / len(chunks))
        if done == len(chunks):
            return stored
        sums.add(stored)
    for count, part in _workers(threads).counts(work, chunks[done:], shapes):
        sums.add(part)
        done += count
        advance(count / len(chunks))
        if done < len(chunks) and step.due():
            _save_sum(step, sums.part(), done, len(chunks))
    del work  # It may hold the job's largest table, and the total needs room.
    total = sums.part()
    _save_sum(step, total, done, len(chunks))
    return total


def results_over(chunks: Sequence[Chunk], work: Find, *, threads: int, description: str) -> Iterator[Arrays]:
    """Each chunk's result, in order. All have as many arrays, which differ only in their first dimension."""
    step, done = CheckpointStep(description), 0
    while done < len(chunks) and (stored := step.load(str(done))) is not None:
        lengths, *columns = stored
        if not 0 < len(lengths) <= len(chunks) - done or lengths.sum(axis=0).tolist() != list(map(len, columns)):
            raise step.damaged("results do not fit their chunks")
        yield from zip(*map(np.split, columns, lengths.cumsum(axis=0)[:-1].T), strict=True)
        done += len(lengths)
    waiting: list[Arrays] = []
    size = 0
    for result in _workers(threads).results(work, chunks[done:]):
        if step.kept:
            waiting.append(result)
            size += sum(array.nbytes for array in result)
            if size > _MOST_WAITING_BYTES or done + len(waiting) == len(chunks) or step.due():
                lengths = np.array([list(map(len, arrays)) for arrays in waiting], np.int64)
                columns = list(map(np.concatenate, zip(*waiting, strict=True)))
                step.save(str(done), [lengths, *columns], (done + len(waiting)) / len(chunks))
                done, waiting, size = done + len(waiting), [], 0
        yield result


@contextmanager
def store_between_passes(large: bool) -> Iterator[ArrayStore]:
    """Where chunks leave what they need in a later pass. Memory serves only a small job in one process."""
    checkpoint, cluster = current_checkpoint(), active_cluster.get()
    if cluster is None and not large:
        yield MemoryArrayStore(checkpoint.store() if checkpoint else None)
    elif checkpoint is not None:
        yield checkpoint.store()
    else:
        with temporary_folder(cluster.folder if cluster else None) as folder:
            yield FolderArrayStore(folder / "store")


def _workers(threads: int) -> Workers:
    return active_cluster.get() or Threads(threads)


def _counted(work: Count, chunk: Chunk) -> tuple[int, list[Counts]]:
    return 1, [counts.exact() for counts in work(chunk)]


def _save_sum(step: CheckpointStep, total: list[Counts], done: int, chunks: int) -> None:
    if chunks:
        step.save("sum", [np.array([done, chunks]), *(array for counts in total for array in counts)], done / chunks)


def _stored_sum(step: CheckpointStep, shapes: Sequence[Shape], chunks: int) -> tuple[int, list[Counts] | None]:
    """How many chunks a checkpoint has summed, and their sum."""
    stored = step.load("sum")
    if stored is None:
        return 0, None
    if len(stored) != 1 + 2 * len(shapes) or stored[0].shape != (2,) or not 0 < stored[0][0] <= stored[0][1] == chunks:
        raise step.damaged("a sum does not fit its pass")
    total = [Counts(indices, amounts) for indices, amounts in zip(stored[1::2], stored[2::2], strict=True)]
    for (indices, amounts), shape in zip(total, shapes, strict=True):
        end = np.iinfo(np.int64).max if isinstance(shape, SparseShape) else shape
        alike = indices.dtype == amounts.dtype == np.int64 and indices.shape == amounts.shape == (indices.size,)
        if not alike or (indices.size and not 0 <= indices.min() <= indices.max() < end):
            raise step.damaged("a sum does not fit its table")
    return int(stored[0][0]), total
