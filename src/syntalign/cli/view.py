"""`syntalign view`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import syntalign
from syntalign.cli.options import Quiet, Source, Target
from syntalign.cli.outputs import each_result
from syntalign.cli.shared_options import GIVEN_LINKS, MODEL, TEXT, TREES, with_options
from syntalign.runtime.progress import log


def _file(*flags: str, help: str, metavar: str = "FILE") -> Any:
    return typer.Option(*flags, metavar=metavar, readable=False, help=help)


@with_options(GIVEN_LINKS, MODEL, TEXT, TREES)
def view(
    source: Source,
    target: Target = None,
    output: Annotated[
        Path | None, _file("--output", "-o", help="Write a page (.html), a picture of one pair (.svg) or text (.txt).")
    ] = None,
    gold: Annotated[
        Path | None, _file("--gold", help="Show differences from these gold links of the first pairs.")
    ] = None,
    compare: Annotated[Path | None, _file("--compare", help="Show differences from a second system's links.")] = None,
    pairs: Annotated[
        str | None, typer.Option("--pairs", metavar="LIST", help="Only these pairs, from 1: 7, or 1-10,25, or 100-.")
    ] = None,
    word: Annotated[
        str | None, typer.Option("--word", metavar="WORD", help="Only pairs with this word or phrase on either side.")
    ] = None,
    lowest: Annotated[
        int | None, typer.Option("--lowest", metavar="N", min=1, help="Only the N pairs with the lowest scores.")
    ] = None,
    vectors: Annotated[
        Path | None, _file("--vectors", metavar="DIR", help="Vectors for the page's map.  [default: train some]")
    ] = None,
    no_map: Annotated[bool, typer.Option("--no-map", help="Leave out the map of vectors, and so train none.")] = False,
    sample: Annotated[
        int, typer.Option("--sample", metavar="N", min=1, help="The most pairs that the page holds.")
    ] = 5000,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Look at links: in the terminal, or as one self-contained web page.

    The page has link and matrix views, trees, search by word, the lowest-scoring pairs and a map of vectors.
    """
    options.update(gold=gold, compare=compare, pairs=pairs, word=word, lowest=lowest)
    shown = syntalign.view(
        source, target, output=output or "-", vectors=vectors, no_map=no_map, sample=sample, **options
    )
    if output is not None and str(output) != "-":
        log.info(f"Wrote {', '.join(str(file) for _, file in each_result(shown, output))}.")
