"""Connecting to a Dask cluster, or starting one on this machine."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from syntalign.errors import InputError, UsageError, missing_extra
from syntalign.runtime.chunks import thread_count
from syntalign.runtime.output import PathName
from syntalign.runtime.temporary import temporary_folder

LOCAL = "local"

_SECONDS_TO_CONNECT = 10


@contextmanager
def cluster(address: str, *, folder: PathName | None = None, threads: int | None = None) -> Iterator[None]:
    """Run the parsing, training and aligning inside this block on a Dask cluster. The links do not change.

    Args:
        address: The scheduler's, such as "tcp://10.0.0.1:8786". "local" starts workers on this machine; as with any
            use of `multiprocessing`, a script then needs `if __name__ == "__main__":`.
        folder: For temporary files; every worker must have it under the same path. By default it is that of an
            enclosing `checkpoints` block, which must be shared in any case, or else the system's.
        threads: How many workers a local cluster has; one for each core by default.

    Raises:
        SyntalignError: Dask is not installed, or the cluster cannot be used.
    """
    if find_spec("distributed") is None:
        raise missing_extra("a cluster needs Dask", "cluster")
    from syntalign.runtime.dask_workers import DaskWorkers
    from syntalign.runtime.passes import active_cluster

    with ExitStack() as stack:
        own = stack.enter_context(temporary_folder(None if folder is None else Path(folder).absolute()))
        scheduler = stack.enter_context(_local(thread_count(threads), own)) if address.lower() == LOCAL else address
        stack.enter_context(_quiet_client())
        client = stack.enter_context(_connect(scheduler))
        stack.callback(active_cluster.reset, active_cluster.set(DaskWorkers(client, own)))
        yield


@contextmanager
def _quiet_client() -> Iterator[None]:
    """Dask's client logs tracebacks of the failures that we report in a line."""
    logger = logging.getLogger("distributed.client")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


def _local(workers: int, folder: Path) -> Any:
    from distributed import LocalCluster

    # Dask would count mapped files against a memory limit, and pause workers that have room.
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        memory_limit=0,
        local_directory=str(folder),
        silence_logs=logging.CRITICAL,
    )


def _connect(scheduler: Any) -> Any:
    from distributed import Client

    if not scheduler:
        raise UsageError("the cluster's address is empty; give one such as tcp://10.0.0.1:8786, or local")
    try:
        return Client(scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except ValueError as error:
        raise UsageError(
            f"{scheduler!r} is not a scheduler's address ({error}); give one such as tcp://10.0.0.1:8786, or local"
        ) from None
    except OSError:
        raise InputError(
            f"no Dask scheduler answers at {scheduler}; start one with `dask scheduler`, and give the address it prints"
        ) from None
