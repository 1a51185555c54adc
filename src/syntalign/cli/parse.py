"""`syntalign parse`."""

from pathlib import Path
from typing import Annotated

import typer

from syntalign.cli.options import Encoding, OutputFile, Quiet, Threads, Tokenize


def parse(
    text: Annotated[
        Path,
        typer.Argument(
            metavar="TEXT", readable=False, help="A sentence on each line, plain or compressed; - is standard input."
        ),
    ],
    parser: Annotated[
        str, typer.Option("--parser", metavar="MODEL", help="A spaCy model's name, such as en_core_web_sm, or folder.")
    ],
    output: OutputFile = None,
    tokenize: Tokenize = False,
    encoding: Encoding = "utf-8",
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Parse text with spaCy into CoNLL-U, one tree for each line."""
    from syntalign.recipes import parsing

    parsing.parse(text, parser=parser, output=output or "-", tokenize=tokenize, encoding=encoding, threads=threads)
