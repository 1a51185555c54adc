"""`syntalign embed`."""

from pathlib import Path
from typing import Annotated, Any

import typer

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
    Tokenize,
)
from syntalign.errors import InputError

_MODEL_HELP = "biskip (nearby words as contexts) or depbiwe (dependency contexts).  [default: trees where there are]"


def _count(flag: str, text: str, default: str) -> Any:
    return typer.Option(flag, metavar="N", help=f"{text}  [default: {default}]")


def embed(
    source: Source,
    output: OutputFolder,
    target: Target = None,
    links: Annotated[
        Path | None,
        typer.Option("--links", metavar="FILE", readable=False, help="The corpus's links.  [default: align it first]"),
    ] = None,
    model: Annotated[str | None, typer.Option("--model", metavar="NAME", help=_MODEL_HELP)] = None,
    preset: Preset = None,
    dimensions: Annotated[int | None, _count("--dimensions", "The length of a vector.", "200")] = None,
    epochs: Annotated[int | None, _count("--epochs", "Passes over the corpus.", "10; more if it is small")] = None,
    negatives: Annotated[int | None, _count("--negatives", "Negative samples for each context.", "5")] = None,
    window: Annotated[int | None, _count("--window", "Context words on each side, without trees.", "3")] = None,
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
    """Train word vectors for both languages in one space.

    DIR gets source.vec and target.vec. With --threads 1, the same seed gives the same vectors.
    """
    from syntalign.recipes import embedding
    from syntalign.recipes.links import check_one_standard_input
    from syntalign.recipes.reading import read
    from syntalign.runtime.output import check_folder_writable
    from syntalign.runtime.progress import log

    settings: dict[str, Any] = {
        "model": model,
        "preset": preset,
        "dimensions": dimensions,
        "epochs": epochs,
        "negatives": negatives,
        "window": window,
        "min_count": min_count,
    }
    embedding.check_options(**settings)
    check_one_standard_input(source, target, links, source_trees, target_trees)
    if links and str(links) != "-" and not links.exists():
        raise InputError("no such file; check the name, or leave out --links to align the corpus first", links)
    check_folder_writable(output)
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
    vectors = embedding.embed(bitext, links=links, keep_case=keep_case, seed=seed, threads=threads, **settings)
    vectors.save(output, binary=binary)
    log.info(f"Wrote vectors of {len(vectors.source):,} source and {len(vectors.target):,} target words to {output}.")
