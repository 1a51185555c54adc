"""`syntalign reproduce`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from syntalign.cli.options import Quiet, Seed, Threads

_FIGURE_HELP = "2, 3, 4, 6a, 7a, 7b or perplexities; repeat it for more.  [default: all]"
_PAIRS_HELP = "Train on no more pairs than this, for a quick look.  [default: as in each paper]"
_PARSER_HELP = "The spaCy model for English text that comes without trees."


def reproduce(
    data: Annotated[Path, typer.Argument(metavar="DATA", readable=False, help="The folder that holds the corpora.")],
    figures: Annotated[list[str] | None, typer.Option("--figure", metavar="NAME", help=_FIGURE_HELP)] = None,
    pairs: Annotated[int | None, typer.Option("--pairs", metavar="N", min=1, help=_PAIRS_HELP)] = None,
    parser: Annotated[str, typer.Option("--parser", metavar="MODEL", help=_PARSER_HELP)] = "en_core_web_sm",
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each table.")] = False,
    threads: Threads = None,
    seed: Seed = 0,
    quiet: Quiet = False,
) -> None:
    """Regenerate published tables, with our numbers beside theirs.

    They are those of Hanneman (2008), "Towards Syntactically Constrained Statistical Word Alignment".
    """
    from syntalign.recipes.reproduce import reproduce

    for table in reproduce(data, figures=figures, pairs=pairs, parser=parser, seed=seed, threads=threads):
        print(json.dumps(asdict(table)) if as_json else f"{table}\n", flush=True)
