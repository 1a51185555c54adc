"""`syntalign reproduce`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

import syntalign
from syntalign.cli.options import Quiet, Seed, Threads
from syntalign.cli.outputs import folder_name

_FIGURE_HELP = "Of the survey, such as 2, 7a or perplexities; repeat it for more."
_TABLE_HELP = "Of the embedding paper: 2, 3, 4 or 5; repeat it for more."
_LANGUAGE_HELP = "de, fr or es: make the tables for English and this language alone."
_SEEDS_HELP = "Train each model of vectors so many times, from --seed upward."
_KEEP_HELP = "Keep the tables' scores, links and trees in this folder, and go on from what is there."
_PAIRS_HELP = "Train on no more pairs than this, for a quick look.  [default: as in each paper]"
_PARSER_HELP = "The spaCy model for English text that comes without trees."


def _setting(name: str, paper: int) -> Any:
    return typer.Option(f"--{name}", metavar="N", help=f"For every model of vectors.  [default: the paper's {paper}]")


def reproduce(
    data: Annotated[Path, typer.Argument(metavar="DATA", readable=False, help="The folder that holds the corpora.")],
    figures: Annotated[list[str] | None, typer.Option("--figure", metavar="NAME", help=_FIGURE_HELP)] = None,
    tables: Annotated[list[str] | None, typer.Option("--table", metavar="N", help=_TABLE_HELP)] = None,
    language: Annotated[str | None, typer.Option("--language", metavar="CODE", help=_LANGUAGE_HELP)] = None,
    pairs: Annotated[int | None, typer.Option("--pairs", metavar="N", min=1, help=_PAIRS_HELP)] = None,
    seeds: Annotated[int, typer.Option("--seeds", metavar="N", min=1, max=1000, help=_SEEDS_HELP)] = 3,
    dimensions: Annotated[int | None, _setting("dimensions", 200)] = None,
    epochs: Annotated[int | None, _setting("epochs", 10)] = None,
    negatives: Annotated[int | None, _setting("negatives", 30)] = None,
    keep: Annotated[
        Path | None, typer.Option("--keep", metavar="DIR", readable=False, callback=folder_name, help=_KEEP_HELP)
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="With --keep: make damaged files there again.")] = False,
    parser: Annotated[str, typer.Option("--parser", metavar="MODEL", help=_PARSER_HELP)] = "en_core_web_sm",
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each table.")] = False,
    threads: Threads = None,
    seed: Seed = 0,
    quiet: Quiet = False,
) -> None:
    """Regenerate published tables, with our numbers beside theirs.

    They are the figures of Hanneman (2008), "Towards Syntactically Constrained Statistical Word Alignment", and
    tables 2 to 5 of Xu et al. (2018), on bilingual vectors. With neither --figure nor --table, all are made.
    """
    options: dict[str, Any] = {"language": language, "pairs": pairs, "parser": parser, "keep": keep, "force": force}
    options |= {"seeds": seeds, "seed": seed, "dimensions": dimensions, "epochs": epochs, "negatives": negatives}
    for table in syntalign.reproduce(data, figures=figures, tables=tables, threads=threads, **options):
        print(json.dumps(asdict(table)) if as_json else f"{table}\n", flush=True)
