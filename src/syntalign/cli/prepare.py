"""`syntalign prepare`."""

from typing import Any

import syntalign
from syntalign.cli.options import Cluster, OutputFolder, Quiet, Resume, Source, Target
from syntalign.cli.outputs import Force, each_result
from syntalign.cli.shared_options import TEXT, TREES, with_options
from syntalign.runtime.progress import log


@with_options(TEXT, TREES)
def prepare(
    source: Source,
    target: Target = None,
    *,
    output: OutputFolder,
    force: Force = False,
    resume: Resume = False,
    cluster: Cluster = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Encode a corpus once. The folder then stands for SOURCE and TARGET in any command."""
    bitext = syntalign.prepare(source, target, output=output, force=force, resume=resume, cluster=cluster, **options)
    for own, folder in each_result(bitext, output, is_folder=True):
        log.info(f"Prepared {len(own):,} pairs in {folder}.")
