"""Arguments and options that several commands share."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from syntalign.cli.outputs import folder_name
from syntalign.runtime.progress import log, showing_progress

_PARSER_HELP = "Parse the {} with this spaCy model (a name or a folder)."
_TREES_HELP = "A tree for each {} sentence, in Penn brackets or CoNLL-U."


def _silence(context: typer.Context, quiet: bool) -> bool:
    if quiet:
        log.setLevel(logging.ERROR)
        context.with_resource(showing_progress(False))
    return quiet


Source = Annotated[
    Path,
    typer.Argument(
        metavar="SOURCE",
        readable=False,
        help="Tokenized text or CoNLL-U, plain or compressed; - is standard input. "
        "Given alone, it holds both sides: TMX, XLIFF, PO, CSV, or lines divided by ||| or a tab.",
    ),
]
Target = Annotated[
    Path | None,
    typer.Argument(metavar="TARGET", readable=False, help="The translation of SOURCE, sentence by sentence."),
]
Languages = Annotated[
    str | None,
    typer.Option(
        "--languages",
        metavar="XX,YY",
        help="The source and target language, as in en,de. Picks them from a TMX or XLIFF file, or a table's columns.",
    ),
]
Tokenize = Annotated[bool, typer.Option("--tokenize", help="The text is raw: split punctuation from words.")]
Encoding = Annotated[str, typer.Option("--encoding", metavar="NAME", help="The encoding of the input text.")]
SourceParser = Annotated[
    str | None, typer.Option("--source-parser", metavar="MODEL", help=_PARSER_HELP.format("source"))
]
TargetParser = Annotated[
    str | None, typer.Option("--target-parser", metavar="MODEL", help=_PARSER_HELP.format("target"))
]
SourceTrees = Annotated[
    Path | None, typer.Option("--source-trees", metavar="FILE", readable=False, help=_TREES_HELP.format("source"))
]
TargetTrees = Annotated[
    Path | None, typer.Option("--target-trees", metavar="FILE", readable=False, help=_TREES_HELP.format("target"))
]
Threads = Annotated[int | None, typer.Option("--threads", metavar="N", min=1, help="Cores to use.  [default: all]")]
Seed = Annotated[int, typer.Option("--seed", metavar="N", min=0, max=2**32 - 1, help="Seed of the random choices.")]
Threshold = Annotated[
    float | None,
    typer.Option(
        "--threshold",
        metavar="P",
        help="Keep links with a confidence above this: lower finds more, higher errs less.  [default: the model's]",
    ),
]
Preset = Annotated[
    str | None, typer.Option("--preset", metavar="NAME", help="paper: train vectors as Xu et al. (2018) did.")
]
MinCount = Annotated[
    int | None, typer.Option("--min-count", metavar="N", help="Words seen less often get no vector.  [default: 5]")
]
KeepCase = Annotated[bool, typer.Option("--keep-case", help="Do not put words in lower case.")]
Binary = Annotated[bool, typer.Option("--binary", help="Write vectors in word2vec's binary format, not its text.")]
OutputFile = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", readable=False, help="Write to this file, not to standard output."),
]
OutputFolder = Annotated[
    Path,
    typer.Option(
        "--output", "-o", metavar="DIR", readable=False, callback=folder_name, help="The folder for the results."
    ),
]
# Declaring `quiet: Quiet = False` is enough; the command need not look at it.
Quiet = Annotated[bool, typer.Option("--quiet", "-q", callback=_silence, help="Print no progress and no notices.")]
