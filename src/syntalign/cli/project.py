"""`syntalign project`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import syntalign
from syntalign.cli.options import OutputFile, Quiet
from syntalign.cli.shared_options import LINKS, TEXT, with_options

_SOURCE_HELP = (
    "Lines with inline tags, tokens with BIO labels, JSON Lines with character spans, or CoNLL-U. "
    "Given alone, a file with both sides and inline tags, such as TMX or XLIFF."
)
_TARGET_HELP = "The translation, without annotation: a sentence a line, or CoNLL-U."
_FORMAT_HELP = "The format of SOURCE and of the output: tags, bio, spans or conllu.  [default: by SOURCE's structure]"


@with_options(LINKS, TEXT)
def project(
    source: Annotated[Path, typer.Argument(metavar="SOURCE", readable=False, help=_SOURCE_HELP)],
    target: Annotated[Path | None, typer.Argument(metavar="TARGET", readable=False, help=_TARGET_HELP)] = None,
    output: OutputFile = None,
    format: Annotated[str | None, typer.Option("--format", metavar="NAME", help=_FORMAT_HELP)] = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Carry inline tags, BIO labels, character spans or CoNLL-U annotation from sentences to their translations."""
    syntalign.project(source, target, output=output or "-", format=format, **options)
