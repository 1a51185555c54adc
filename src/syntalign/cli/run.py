"""`syntalign run`."""

from syntalign.cli.options import (
    Binary,
    Encoding,
    KeepCase,
    MinCount,
    OutputFolder,
    Preset,
    Quiet,
    Seed,
    Source,
    SourceParser,
    SourceTrees,
    Target,
    TargetParser,
    TargetTrees,
    Threads,
    Threshold,
    Tokenize,
)


def run(
    source: Source,
    output: OutputFolder,
    target: Target = None,
    threshold: Threshold = None,
    preset: Preset = None,
    min_count: MinCount = None,
    keep_case: KeepCase = False,
    binary: Binary = False,
    tokenize: Tokenize = False,
    encoding: Encoding = "utf-8",
    source_parser: SourceParser = None,
    target_parser: TargetParser = None,
    source_trees: SourceTrees = None,
    target_trees: TargetTrees = None,
    threads: Threads = None,
    seed: Seed = 0,
    quiet: Quiet = False,
) -> None:
    """Do it all: links, a model, word vectors and a dictionary.

    DIR gets links.txt, model/, source.vec, target.vec and dictionary.tsv. Trees are used where there are any.
    """
    from syntalign.recipes import running
    from syntalign.recipes.reading import read
    from syntalign.runtime.progress import log

    running.check_run(output, threshold, preset, min_count)
    bitext = read(
        source,
        target,
        tokenize=tokenize,
        encoding=encoding,
        source_parser=source_parser,
        target_parser=target_parser,
        source_trees=source_trees,
        target_trees=target_trees,
        threads=threads,
    )
    results = running.run(
        bitext,
        output=output,
        threshold=threshold,
        preset=preset,
        min_count=min_count,
        keep_case=keep_case,
        binary=binary,
        seed=seed,
        threads=threads,
    )
    count = len(results.links.links)
    log.info(f"Wrote {count:,} {'link' if count == 1 else 'links'}, the model, vectors and a dictionary to {output}.")
