"""`syntalign score` and `syntalign filter`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import syntalign
from syntalign.cli.options import OutputFile, Quiet, Source, Target
from syntalign.cli.outputs import Force
from syntalign.cli.shared_options import MODEL, TEXT, with_options

_FORMAT_HELP = (
    "plain (a number a line); or jsonl, tsv or csv, with each pair's file and id.  "
    "[default: plain; jsonl for an output that is named so]"
)
_OUTPUT_HELP = "Where the kept pairs go: once for each input file, or a folder or .zip for several.  [default: stdout]"
_REJECTED_HELP = "Write the other pairs too, in the same way."
_THRESHOLD_HELP = "Keep the pairs that score at least this."


def _files(*flags: str, help: str) -> Any:
    return typer.Option(*flags, metavar="FILE", readable=False, help=help)


@with_options(MODEL, TEXT)
def score(
    source: Source,
    target: Target = None,
    output: OutputFile = None,
    format: Annotated[str | None, typer.Option("--format", metavar="NAME", help=_FORMAT_HELP)] = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Score each pair from 0 (not a translation) to 1, a line for each."""
    syntalign.score(source, target, output=output or "-", format=format, **options)


@with_options(MODEL, TEXT)
def filter_pairs(
    source: Source,
    target: Target = None,
    output: Annotated[list[Path] | None, _files("--output", "-o", help=_OUTPUT_HELP)] = None,
    rejected: Annotated[list[Path] | None, _files("--rejected", help=_REJECTED_HELP)] = None,
    threshold: Annotated[float, typer.Option("--threshold", metavar="X", help=_THRESHOLD_HELP)] = 0.5,
    force: Force = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Keep the pairs that are translations, unchanged and in the input's format."""
    syntalign.filter_pairs(
        source, target, output=output, rejected=rejected, threshold=threshold, force=force, **options
    )
