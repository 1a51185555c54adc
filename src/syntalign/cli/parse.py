"""`syntalign parse`."""

from pathlib import Path
from typing import Annotated

import typer

import syntalign
from syntalign.cli.options import Cluster, Encoding, OutputFile, Quiet, Resume, Threads, Tokenize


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
    languages: Annotated[
        str | None,
        typer.Option(
            "--languages", metavar="XX,YY", help="TEXT holds both these languages, as TMX does: parse the first."
        ),
    ] = None,
    columns: Annotated[
        str | None,
        typer.Option("--columns", metavar="A,B", help="TEXT is a table with these columns: parse the first."),
    ] = None,
    tokenize: Tokenize = False,
    encoding: Encoding = "utf-8",
    resume: Resume = False,
    cluster: Cluster = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Parse text with spaCy into CoNLL-U, one tree for each line."""
    syntalign.parse(
        text,
        parser=parser,
        output=output or "-",
        languages=languages,
        columns=columns,
        tokenize=tokenize,
        encoding=encoding,
        resume=resume,
        cluster=cluster,
        threads=threads,
    )
