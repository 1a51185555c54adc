"""`syntalign prepare`."""

from dataclasses import asdict

from syntalign.cli.jobs import Cluster, Resume
from syntalign.cli.options import OutputFolder, Quiet, Source, Target, Threads
from syntalign.cli.outputs import Force
from syntalign.cli.reading import Reading, with_reading


@with_reading
def prepare(
    source: Source,
    target: Target = None,
    *,
    output: OutputFolder,
    reading: Reading,
    force: Force = False,
    resume: Resume = False,
    cluster: Cluster = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Encode a corpus once. The folder then stands for SOURCE and TARGET in any command."""
    from syntalign.api.prepare import prepare
    from syntalign.runtime.progress import log

    options = asdict(reading)
    bitext = prepare(
        source, target, output=output, force=force, resume=resume, cluster=cluster, threads=threads, **options
    )
    log.info(f"Prepared {len(bitext):,} pairs in {output}.")
