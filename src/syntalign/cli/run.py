"""`syntalign run`."""

from syntalign.cli.jobs import Cluster, Resume, Sample
from syntalign.cli.linking import GlossaryFile
from syntalign.cli.options import (
    Binary,
    KeepCase,
    MinCount,
    OutputFolder,
    Preset,
    Quiet,
    Seed,
    Source,
    Target,
    Threads,
    Threshold,
)
from syntalign.cli.reading import Reading, with_reading


@with_reading
def run(
    source: Source,
    output: OutputFolder,
    target: Target = None,
    glossary: GlossaryFile = None,
    threshold: Threshold = None,
    preset: Preset = None,
    min_count: MinCount = None,
    keep_case: KeepCase = False,
    binary: Binary = False,
    *,
    sample: Sample = None,
    resume: Resume = False,
    cluster: Cluster = None,
    reading: Reading,
    threads: Threads = None,
    seed: Seed = 0,
    quiet: Quiet = False,
) -> None:
    """Do it all: links, a model, word vectors, a dictionary and a report.

    DIR gets links.txt, model/, source.vec, target.vec, dictionary.tsv and report.html. Trees are used where there are
    any.
    """
    from syntalign.api.run import REPORT_FILE, Job
    from syntalign.api.view import title_of
    from syntalign.linking.source import LinkSource
    from syntalign.report.characters import counted
    from syntalign.runtime.jobs import long_job
    from syntalign.runtime.progress import log

    linking = LinkSource(glossary=glossary, sample=sample, seed=seed, threads=threads, encoding=reading.encoding)
    job = Job(output, linking, threshold, preset, min_count, keep_case, binary)
    with long_job(output, is_folder=True, resume=resume, cluster=cluster, threads=threads):
        results = job.run(reading.read(source, target, threads=threads), title_of(source, target))
    log.info(f"Wrote {counted(len(results.links.links), 'link')}, the model, vectors and a dictionary to {output}.")
    log.info(f"Open {output / REPORT_FILE} in a browser to explore them.")
