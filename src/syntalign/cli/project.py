"""`syntalign project`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import syntalign
from syntalign.cli.options import OutputFile, Quiet
from syntalign.cli.shared_options import LINKS, TEXT, with_options

_SOURCE_HELP = (
    "Lines with inline tags, tokens with BIO labels, CoNLL-U, or a dataset with answers, spans or ner_tags (JSON or "
    "Parquet). Given alone, XLIFF, TMX or PO, or a folder of them, which is copied with the tags that its targets lack."
)
_TARGET_HELP = "The translation, without annotation: a sentence a line, CoNLL-U, or the dataset in translation."
_FORMAT_HELP = "The format of SOURCE and of the output: tags, bio, spans or conllu.  [default: by SOURCE's structure]"
_LABELS_HELP = "The names of the class numbers in ner_tags, as in O,B-PER,I-PER, if the dataset does not hold them."


@with_options(LINKS, TEXT)
def project(
    source: Annotated[Path, typer.Argument(metavar="SOURCE", readable=False, help=_SOURCE_HELP)],
    target: Annotated[Path | None, typer.Argument(metavar="TARGET", readable=False, help=_TARGET_HELP)] = None,
    output: OutputFile = None,
    format: Annotated[str | None, typer.Option("--format", metavar="NAME", help=_FORMAT_HELP)] = None,
    labels: Annotated[str | None, typer.Option("--labels", metavar="NAMES", help=_LABELS_HELP)] = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Carry inline tags, labels, spans, answers or CoNLL-U annotation from sentences to their translations."""
    syntalign.project(source, target, output=output or "-", format=format, labels=labels, **options)
