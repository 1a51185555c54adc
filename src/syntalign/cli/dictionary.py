"""`syntalign dictionary` and `syntalign terms`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import syntalign
from syntalign.cli.options import OutputFile, Quiet, Source, Target
from syntalign.cli.outputs import each_result
from syntalign.cli.shared_options import LINKS, TEXT, TREES, with_options
from syntalign.runtime.progress import log

_FORMAT_HELP = "tsv, csv, xlsx, tbx or muse.  [default: the output's suffix, or tsv]"
_TERMS_FORMAT_HELP = "tsv, csv, xlsx, tbx or html.  [default: the output's suffix, or tsv]"
_VECTORS_HELP = "A folder of embed or run, whose vectors help to rank rare words' translations."


def _number(flag: str, text: str) -> Any:
    return typer.Option(flag, metavar="N", help=text)


@with_options(LINKS, TEXT, TREES)
def dictionary(
    source: Source,
    target: Target = None,
    *,
    output: OutputFile = None,
    format: Annotated[str | None, typer.Option("--format", metavar="NAME", help=_FORMAT_HELP)] = None,
    min_count: Annotated[int, _number("--min-count", "Leave out pairs that were aligned less often.")] = 1,
    min_length: Annotated[int, _number("--min-length", "2 lists multiword terms only.")] = 1,
    max_length: Annotated[int, _number("--max-length", "The most words in a term.")] = 5,
    top: Annotated[int | None, _number("--top", "The most translations of a term.  [default: all likely ones]")] = None,
    vectors: Annotated[
        Path | None, typer.Option("--vectors", metavar="DIR", readable=False, help=_VECTORS_HELP)
    ] = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """List words and multiword terms with their translations.

    Each entry has both directions' probabilities, a count and an example. With trees, terms are noun phrases.
    """
    options.update(min_count=min_count, min_length=min_length, max_length=max_length, top=top, vectors=vectors)
    terms = syntalign.dictionary(source, target, output=output or "-", format=format, **options)
    if output is not None and str(output) != "-":
        for own, file in each_result(terms, output):
            log.info(f"Wrote {len(own):,} entries to {file}.")


@with_options(LINKS, TEXT, TREES)
def terms(
    source: Source,
    target: Target = None,
    *,
    output: OutputFile = None,
    format: Annotated[str | None, typer.Option("--format", metavar="NAME", help=_TERMS_FORMAT_HELP)] = None,
    best: Annotated[int, _number("--best", "How many concepts to propose, besides those of the glossary.")] = 500,
    max_length: Annotated[int, _number("--max-length", "The most words in a term.")] = 5,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Build a termbase: the text's terms in citation forms, with their synonyms and examples.

    Type accepted, rejected or forbidden in the status column, and give the file back as --glossary. What it accepts or
    forbids then comes out as written, and what it rejects stays out.
    """
    options.update(best=best, max_length=max_length)
    found = syntalign.terms(source, target, output=output or "-", format=format, **options)
    if output is not None and str(output) != "-":
        for own, file in each_result(found, output):
            log.info(f"Wrote {len(own):,} concepts to {file}.")
