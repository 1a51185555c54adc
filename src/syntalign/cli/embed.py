"""`syntalign embed`."""

from pathlib import Path
from typing import Annotated, Any

import typer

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
    Source,
    Target,
)
from syntalign.cli.outputs import Force, each_result, folder_name
from syntalign.cli.shared_options import GOLD, TEXT, THRESHOLD, TRAIN, TREES, with_options
from syntalign.runtime.progress import log

_MODEL_HELP = (
    "mixed, biskip, depbiwe, depbiwe-r, depbiwe-wv, depbow, clc or klementiev; bicvm or bilbowa, which need no links; "
    "or sgns or depwe, which train each language by itself and need no TARGET.  [default: mixed]"
)
_LINKS_HELP = "The corpus's links; or monotonic, for the diagonal; or none, for clc.  [default: align it first]"
_LOAD_HELP = "Train on from the model that --save stored; or take the links from a stored aligner."
_TEXT_HELP = "For depbow: more text in the {} language, without a translation."
_VECTORS_HELP = "For depbow and depbiwe-wv: pretrained {} vectors, from word2vec or fastText (.vec)."
_RATE_HELP = "For depbow: the window space's learning rate.  [default: 0.000025 for pretrained vectors]"
_MATRIX_HELP = "For depbow and depbiwe-wv: write the tree vectors, the window vectors or their sum."


def _count(flag: str, text: str, default: str) -> Any:
    return typer.Option(flag, metavar="N", help=f"{text}  [default: {default}]")


def _path(flag: str, text: str, metavar: str = "FILE", **options: Any) -> Any:
    return typer.Option(flag, metavar=metavar, readable=False, help=text, **options)


@with_options(THRESHOLD, GOLD, TRAIN, TEXT, TREES)
def embed(
    source: Source,
    output: OutputFolder,
    target: Target = None,
    links: Annotated[str | None, typer.Option("--links", metavar="FILE", help=_LINKS_HELP)] = None,
    model: Annotated[str | None, typer.Option("--model", metavar="NAME", help=_MODEL_HELP)] = None,
    preset: Preset = None,
    dimensions: Annotated[int | None, _count("--dimensions", "The length of a vector.", "200")] = None,
    epochs: Annotated[int | None, _count("--epochs", "Passes over the corpus.", "10; more if it is small")] = None,
    negatives: Annotated[int | None, _count("--negatives", "Negative samples for each context.", "5")] = None,
    window: Annotated[int | None, _count("--window", "Context words on each side.", "3")] = None,
    min_count: MinCount = None,
    keep_case: KeepCase = False,
    source_text: Annotated[Path | None, _path("--source-text", _TEXT_HELP.format("source"))] = None,
    target_text: Annotated[Path | None, _path("--target-text", _TEXT_HELP.format("target"))] = None,
    source_vectors: Annotated[Path | None, _path("--source-vectors", _VECTORS_HELP.format("source"))] = None,
    target_vectors: Annotated[Path | None, _path("--target-vectors", _VECTORS_HELP.format("target"))] = None,
    window_rate: Annotated[float | None, typer.Option("--window-rate", metavar="RATE", help=_RATE_HELP)] = None,
    matrix: Annotated[str, typer.Option("--matrix", metavar="NAME", help=_MATRIX_HELP)] = "sum",
    binary: Binary = False,
    contexts: Annotated[bool, typer.Option("--contexts", help="Write the context vectors too.")] = False,
    save: Annotated[
        Path | None, _path("--save", "Store the model in this folder.", "DIR", callback=folder_name)
    ] = None,
    load: Annotated[Path | None, _path("--load", _LOAD_HELP, "DIR")] = None,
    force: Force = False,
    resume: Resume = False,
    cluster: Cluster = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Train word vectors for both languages in one space.

    DIR gets source.vec and target.vec. With --threads 1, the same seed gives the same vectors.
    """
    options.update(links=links, model=model, preset=preset, min_count=min_count, keep_case=keep_case, matrix=matrix)
    options.update(dimensions=dimensions, epochs=epochs, negatives=negatives, window=window, window_rate=window_rate)
    options.update(source_text=source_text, target_text=target_text)
    options.update(source_vectors=source_vectors, target_vectors=target_vectors)
    options.update(binary=binary, contexts=contexts, save=save, load=load, force=force, resume=resume, cluster=cluster)
    vectors = syntalign.embed(source, target, output=output, **options)
    for own, folder in each_result(vectors, output, is_folder=True):
        sizes = f"{len(own.source):,}" + f" source and {len(own.target):,} target" * bool(own.target)
        log.info(f"Wrote vectors of {sizes} words to {folder}.")
