"""`syntalign run` and `syntalign demo`."""

import shlex
from pathlib import Path
from typing import Any

import syntalign
from syntalign.cli.options import (
    Binary,
    Cluster,
    KeepCase,
    MinCount,
    OutputFolder,
    Preset,
    Quiet,
    Resume,
    Sample,
    Source,
    Target,
    Threads,
)
from syntalign.cli.outputs import Force, each_result
from syntalign.cli.shared_options import LINKS, TEXT, TREES, with_options
from syntalign.cli.translate import print_lookups
from syntalign.runtime.progress import log

_SHOWN_PAIRS = 3
_SHOWN_WORDS = ("house", "dog", "small", "Wasser")


@with_options(LINKS, TEXT, TREES)
def run(
    source: Source,
    target: Target = None,
    *,
    output: OutputFolder,
    preset: Preset = None,
    min_count: MinCount = None,
    keep_case: KeepCase = False,
    binary: Binary = False,
    force: Force = False,
    sample: Sample = None,
    resume: Resume = False,
    cluster: Cluster = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Do it all: links, a model, word vectors, a dictionary and a report.

    DIR gets links.txt, model/, source.vec, target.vec, dictionary.tsv and report.html. Trees are used where there are
    any.
    """
    from syntalign.api.run import REPORT_FILE

    results = syntalign.run(
        source,
        target,
        output=output,
        preset=preset,
        min_count=min_count,
        keep_case=keep_case,
        binary=binary,
        force=force,
        sample=sample,
        resume=resume,
        cluster=cluster,
        **options,
    )
    for own, folder in each_result(results, output, is_folder=True):
        links, model = len(own.links.links), "the model, " * (options["links"] is None)
        log.info(f"Wrote {links:,} link{'s' * (links != 1)}, {model}vectors and a dictionary to {folder}.")
        log.info(f"Open {folder / REPORT_FILE} in a browser to explore them.")


def demo(
    output: OutputFolder = Path("syntalign-demo"), force: Force = False, threads: Threads = None, quiet: Quiet = False
) -> None:
    """Try the main job on a small English-German sample."""
    from syntalign.api.run import REPORT_FILE, read_sample

    results, bitext = syntalign.demo(output, force=force, threads=threads), read_sample()
    print(f"Learned from {len(bitext):,} model-written English-German sentence pairs, and nothing else.\n\nLinks\n")
    for pair in range(_SHOWN_PAIRS):
        source, target, links = bitext.source.sentence(pair), bitext.target.sentence(pair), results.links[pair]
        print(f"  {' '.join(source)}\n  {' '.join(target)}")
        print("  " + " ".join(f"{i}-{j}" for i, j in links))
        print("  " + "  ".join(f"{source[i]}={target[j]}" for i, j in links), end="\n\n")
    print("Translations\n")
    print_lookups(syntalign.translate(output, _SHOWN_WORDS, top=3))
    print(f"\nThe links, model, vectors and dictionary are in {output}.")
    print(f"Open {output / REPORT_FILE} in a browser to explore them, or try:")
    print(f"  syntalign translate {shlex.quote(str(output))} garden Zug")
