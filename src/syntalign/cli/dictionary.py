"""`syntalign dictionary`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from syntalign.cli.linking import GlossaryFile, LinksFile, Load
from syntalign.cli.options import OutputFile, Quiet, Seed, Source, Target, Threads
from syntalign.cli.reading import Reading, with_reading

_FORMAT_HELP = "tsv, csv (for spreadsheets), tbx or muse.  [default: the output's suffix, or tsv]"
_VECTORS_HELP = "A folder of embed or run, whose vectors help to rank rare words' translations."


def _number(flag: str, text: str) -> Any:
    return typer.Option(flag, metavar="N", help=text)


@with_reading
def dictionary(
    source: Source,
    target: Target = None,
    *,
    output: OutputFile = None,
    form: Annotated[str | None, typer.Option("--format", metavar="NAME", help=_FORMAT_HELP)] = None,
    min_count: Annotated[int, _number("--min-count", "Leave out pairs that were aligned less often.")] = 1,
    min_length: Annotated[int, _number("--min-length", "2 lists multiword terms only.")] = 1,
    max_length: Annotated[int, _number("--max-length", "The most words in a term.")] = 5,
    top: Annotated[int | None, _number("--top", "The most translations of a term.  [default: all likely ones]")] = None,
    vectors: Annotated[
        Path | None, typer.Option("--vectors", metavar="DIR", readable=False, help=_VECTORS_HELP)
    ] = None,
    links: LinksFile = None,
    load: Load = None,
    glossary: GlossaryFile = None,
    reading: Reading,
    threads: Threads = None,
    seed: Seed = 0,
    quiet: Quiet = False,
) -> None:
    """List words and multiword terms with their translations.

    Each entry has both directions' probabilities, a count and an example. With trees, terms are noun phrases.
    """
    from dataclasses import replace

    from syntalign.api.dictionary import build_dictionary, opened_vectors
    from syntalign.errors import UsageError
    from syntalign.formats.dictionary import format_for
    from syntalign.linking.source import LinkSource
    from syntalign.runtime.output import check_file_writable, check_not_an_input, is_file_name
    from syntalign.runtime.progress import log
    from syntalign.terminology.dictionary import Limits

    form, limits = format_for(output, form), Limits(min_count, min_length, max_length, top)
    if form == "muse":
        if min_length > 1:
            raise UsageError("the muse format holds single words only; leave out --min-length or choose another")
        limits = replace(limits, max_length=1)
    linking = LinkSource(
        links=links, load=load, glossary=glossary, seed=seed, threads=threads, encoding=reading.encoding
    )
    check_not_an_input(output, source, target, *reading.files, *linking.files)
    check_file_writable(output)
    spaces = opened_vectors(vectors)
    bitext = reading.read(source, target, threads=threads, keep_text=form != "muse")
    terms = build_dictionary(bitext, linking, limits, spaces)
    terms.save(output, format=form)
    if is_file_name(output):
        log.info(f"Wrote {len(terms):,} entries to {output}.")
