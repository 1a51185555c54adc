"""`syntalign prepare`."""

from syntalign.cli.jobs import Cluster, Resume
from syntalign.cli.options import OutputFolder, Quiet, Source, Target, Threads
from syntalign.cli.reading import Reading, with_reading


@with_reading
def prepare(
    source: Source,
    target: Target = None,
    *,
    output: OutputFolder,
    reading: Reading,
    resume: Resume = False,
    cluster: Cluster = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Encode a corpus once. The folder then stands for SOURCE and TARGET in any command."""
    from syntalign.corpus.prepared import write_prepared
    from syntalign.runtime.jobs import long_job
    from syntalign.runtime.progress import log

    with long_job(output, is_folder=True, resume=resume, cluster=cluster, threads=threads):
        bitext = reading.read(source, target, threads=threads)
        write_prepared(bitext, output)
    log.info(f"Prepared {len(bitext):,} pairs in {output}.")
