"""Arguments and options that several commands share."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from syntalign.cli.outputs import folder_name
from syntalign.runtime.progress import log, showing_progress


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
        help="Lines of text, CoNLL-U, or a document such as docx or PDF; - is standard input. "
        "Given alone, it holds both sides: TMX, XLIFF, PO, CSV, xlsx, Parquet, JSON Lines, lines divided by ||| or a "
        "tab, or a folder or zip of such files.",
    ),
]
Target = Annotated[
    Path | None,
    typer.Argument(metavar="TARGET", readable=False, help="The translation of SOURCE: line by line, or as a document."),
]
# What `with_options` shows in the place of `Target`.
TargetOrMore = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="TARGET",
        readable=False,
        help="The translation of SOURCE, sentence by sentence; or more files that hold both sides.",
    ),
]
Tokenize = Annotated[bool, typer.Option("--tokenize", help="The text is raw: split punctuation from words.")]
Encoding = Annotated[str, typer.Option("--encoding", metavar="NAME", help="The encoding of the input text.")]
Threads = Annotated[int | None, typer.Option("--threads", metavar="N", min=1, help="Cores to use.  [default: all]")]
Seed = Annotated[int, typer.Option("--seed", metavar="N", min=0, max=2**32 - 1, help="Seed of the random choices.")]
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
Resume = Annotated[bool, typer.Option("--resume", help="Go on from the checkpoint of an interrupted run with this -o.")]
Cluster = Annotated[
    str | None,
    typer.Option("--cluster", metavar="ADDRESS", help="Work on the Dask cluster of this scheduler; local starts one."),
]
Sample = Annotated[
    int | None, typer.Option("--sample", metavar="N", min=1, help="Train on N random pairs, and align all pairs.")
]
