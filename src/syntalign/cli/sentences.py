"""`syntalign sentences`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import syntalign
from syntalign.cli.options import Quiet
from syntalign.cli.outputs import Force
from syntalign.cli.shared_options import TEXT, TRAIN, Group, option, with_options

_SOURCE_HELP = "A docx, odt, HTML, EPUB, Markdown, PDF, subtitle or plain text file, or a folder of such."
_TARGET_HELP = "Its translation. Files in folders are paired by name; a folder given alone holds both languages."
_OUTPUT_HELP = (
    "A .tmx, .xlf, .tsv, .xlsx or .jsonl file; twice, for two files of lines; or a folder for the beads of folders.  "
    "[default: TSV on standard output]"
)

_OPTIONS: Group = {
    "format": option(str | None, "--format", "NAME", "tmx, xliff, tsv, xlsx, jsonl, lines, or beads: [0, 1]:[0]."),
    "unpaired": option(Path | None, "--unpaired", "FILE", "Write the sentences without a partner to this table."),
    "threshold": option(
        float | None, "--threshold", "P", "Leave sentences unpaired below this confidence.  [default: 0.01]"
    ),
    "lines": option(bool, "--lines", "", "The files are plain text with one sentence on each line.", False),
    "languages": option(str | None, "--languages", "XX,YY", "As in en,de.  [default: by the files' names or words]"),
    "encoding": TEXT["encoding"],
    "load": option(Path | None, "--load", "DIR", "Let this stored model's translations help."),
    "glossary": TRAIN["glossary"],
    "encoder": TRAIN["encoder"],
    "threads": TEXT["threads"],
}


@with_options(_OPTIONS)
def sentences(
    source: Annotated[Path, typer.Argument(metavar="SOURCE", readable=False, help=_SOURCE_HELP)],
    target: Annotated[Path | None, typer.Argument(metavar="TARGET", readable=False, help=_TARGET_HELP)] = None,
    output: Annotated[
        list[Path] | None, typer.Option("--output", "-o", metavar="FILE", readable=False, help=_OUTPUT_HELP)
    ] = None,
    force: Force = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Pair the sentences of a document and its translation.

    Each pair has a confidence, and its place in both documents.
    """
    syntalign.sentences(source, target, output=output or "-", force=force, **options)
