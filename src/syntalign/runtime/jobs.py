"""A long command's surroundings: the lock on its output, its checkpoints, and its cluster."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from syntalign.errors import UsageError
from syntalign.runtime.checkpoints import checkpoints, current_checkpoint
from syntalign.runtime.cluster import cluster as dask_cluster
from syntalign.runtime.output import PathName, check_file_writable, check_folder_writable, is_file_name

_CHECKPOINT = ".checkpoint"
_LONGEST_NAME = 200


@contextmanager
def long_job(
    output: PathName | None,
    *,
    is_folder: bool = False,
    resume: bool = False,
    cluster: str | None = None,
    threads: int | None = None,
) -> Iterator[None]:
    with ExitStack() as stack:
        if current_checkpoint() and not resume:
            pass  # The caller keeps the checkpoints.
        elif output is not None and (is_folder or is_file_name(output)):
            (check_folder_writable if is_folder else check_file_writable)(output)
            stack.enter_context(checkpoints(checkpoint_folder(output, is_folder), resume=resume))
        elif resume:
            raise UsageError("--resume needs the interrupted run's -o, since checkpoints are kept beside that file")
        if cluster is not None:
            stack.enter_context(dask_cluster(cluster, threads=threads))
        yield


def checkpoint_folder(output: PathName, is_folder: bool) -> Path:
    """Inside an output folder, whose parent may not be writable; beside an output file."""
    final = Path(output).resolve()
    if is_folder:
        return final / _CHECKPOINT
    spelled = os.fsencode(final.name)
    name = final.name if len(spelled) <= _LONGEST_NAME else hashlib.sha256(spelled).hexdigest()
    return final.with_name(f".{name}{_CHECKPOINT}")
