"""Chunks run on Dask distributed. A task is a batch of chunks; if its worker dies, Dask runs it again elsewhere."""

import errno
import secrets
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from functools import partial
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker

from syntalign.errors import OutputError, SyntalignError
from syntalign.runtime.array_stores import Arrays
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.mapped import release_pages
from syntalign.runtime.passes import Count, Find
from syntalign.runtime.pickled_work import PickledWork, WorkFiles, load_work
from syntalign.runtime.progress import log
from syntalign.runtime.sums import Counts, Shape, SparseShape, Sums

# A pass has about this many batches for each thread, so that they end together.
_BATCHES_FOR_A_THREAD = 4
# Long batches send fewer counts; short ones hold fewer results and lose less with their worker.
_MOST_COUNTED_CHUNKS, _MOST_RETURNED_CHUNKS = 128, 16
# So many batches' counts are summed on a worker before they come here.
_FAN_IN = 16
_SECONDS_BETWEEN_LOOKS = 2.0
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

Batch = Sequence[Chunk]


class DaskWorkers:
    def __init__(self, client: Client, folder: Path) -> None:
        self.folder = folder
        self._client = client
        self._work_files = WorkFiles(folder)

    def results(self, work: Find, chunks: Sequence[Chunk]) -> Iterator[Arrays]:
        def submit(pickled: PickledWork, batches: list[Batch]) -> Any:
            return self._submit(_find, pickled, batches[0])

        for _, results in self._run(work, chunks, _MOST_RETURNED_CHUNKS, 1, submit):
            yield from results

    def counts(
        self, work: Count, chunks: Sequence[Chunk], shapes: Sequence[Shape]
    ) -> Iterator[tuple[int, list[Counts]]]:
        shapes = [SparseShape() if isinstance(shape, SparseShape) else shape for shape in shapes]

        def submit(pickled: PickledWork, batches: list[Batch]) -> Any:
            return self._submit(_merge, shapes, *(self._submit(_count, pickled, batch, shapes) for batch in batches))

        return self._run(work, chunks, _MOST_COUNTED_CHUNKS, _FAN_IN, submit)

    def _run(
        self,
        work: object,
        chunks: Sequence[Chunk],
        most: int,
        together: int,
        submit: Callable[[PickledWork, list[Batch]], Any],
    ) -> Iterator[tuple[int, Any]]:
        """Submit batches in groups, and yield each group's number of chunks and result."""
        if not chunks:
            return
        pickled = self._work_files.dump(work)
        waiting: deque[tuple[int, Any]] = deque()
        try:
            threads = self._threads()
            size = min(-(-len(chunks) // (_BATCHES_FOR_A_THREAD * threads)), most)
            batches = [chunks[start : start + size] for start in range(0, len(chunks), size)]
            for start in range(0, len(batches), together):
                group = batches[start : start + together]
                waiting.append((sum(map(len, group)), submit(pickled, group)))
                if (len(waiting) - 1) * together > _BATCHES_FOR_A_THREAD * threads:
                    yield self._next(waiting)
            while waiting:
                yield self._next(waiting)
        except KilledWorker as error:
            raise SyntalignError(
                "workers keep dying on one task, perhaps for lack of memory; see their logs"
            ) from error
        except (CancelledError, OSError) as error:
            raise _lost_scheduler() from error
        finally:
            self._work_files.discard(pickled)

    def _submit(self, task: Callable[..., Any], *arguments: Any) -> Any:
        """Dask looks for futures inside plain arguments, which is slow for long lists; a partial hides the rest."""
        if self._client.status != "running":
            raise _lost_scheduler()
        plain = [argument for argument in arguments if not hasattr(argument, "key")]
        key = f"syntalign{task.__name__}-{secrets.token_hex(16)}"
        return self._client.submit(partial(task, *plain), *arguments[len(plain) :], key=key)

    def _next(self, waiting: deque[tuple[int, Any]]) -> tuple[int, Any]:
        count, future = waiting.popleft()
        while not future.done():
            try:
                future.exception(_SECONDS_BETWEEN_LOOKS)
            except TimeoutError:
                self._threads()
        if future.status == "error" and isinstance(error := future.exception(), OSError):
            raise _failed_worker(error) from error
        return count, future.result()

    def _threads(self) -> int:
        """How many tasks the workers run at once. Waits while there is no worker."""
        if self._client.status != "running":
            raise _lost_scheduler()
        if not self._client.nthreads():
            log.warning("The cluster has no workers; waiting for one. Start some with `dask worker ADDRESS`.")
            self._client.wait_for_workers(1)
        return max(sum(self._client.nthreads().values()), 1)


def _lost_scheduler() -> SyntalignError:
    return SyntalignError("the connection to the Dask scheduler was lost; start it again, and add --resume")


def _failed_worker(error: OSError) -> SyntalignError:
    cause = ": ".join(str(part) for part in (error.filename, error.strerror or error) if part)
    if error.errno in _NO_ROOM:
        return OutputError(f"a Dask worker's disk is full ({cause}); make room there, and add --resume")
    return SyntalignError(f"a Dask worker failed ({cause}); see its log")


def _find(pickled: PickledWork, batch: Batch) -> list[Arrays]:
    work, results = load_work(pickled), []
    for chunk in batch:
        results.append(work(chunk))
        release_pages()
    return results


def _count(pickled: PickledWork, batch: Batch, shapes: Sequence[Shape]) -> list[Counts]:
    work, sums = load_work(pickled), Sums(shapes)
    for chunk in batch:
        sums.add(work(chunk))
        release_pages()
    return sums.part()


def _merge(shapes: Sequence[Shape], *parts: list[Counts]) -> list[Counts]:
    sums = Sums(shapes)
    for part in parts:
        sums.add(part)
    return sums.part()
