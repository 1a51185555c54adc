"""`syntalign view`."""

import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from syntalign.cli.linking import GlossaryFile, LinksFile, Load
from syntalign.cli.options import Quiet, Seed, Source, Target, Threads
from syntalign.cli.reading import Reading, with_reading
from syntalign.errors import UsageError

_PRINTED_PAIRS = 20
_SPAN = re.compile(r"(\d{1,18})(?:(-)(\d{0,18}))?")


def _file(*flags: str, help: str, metavar: str = "FILE") -> Any:
    return typer.Option(*flags, metavar=metavar, readable=False, help=help)


@with_reading
def view(
    source: Source,
    target: Target = None,
    output: Annotated[
        Path | None, _file("--output", "-o", help="Write a page (.html), a picture of one pair (.svg) or text (.txt).")
    ] = None,
    links: LinksFile = None,
    load: Load = None,
    glossary: GlossaryFile = None,
    gold: Annotated[
        Path | None, _file("--gold", help="Show differences from these gold links of the first pairs.")
    ] = None,
    compare: Annotated[Path | None, _file("--compare", help="Show differences from a second system's links.")] = None,
    pairs: Annotated[
        str | None, typer.Option("--pairs", metavar="LIST", help="Only these pairs, from 1: 7, or 1-10,25, or 100-.")
    ] = None,
    word: Annotated[
        str | None, typer.Option("--word", metavar="WORD", help="Only pairs with this word or phrase on either side.")
    ] = None,
    lowest: Annotated[
        int | None, typer.Option("--lowest", metavar="N", min=1, help="Only the N pairs with the lowest scores.")
    ] = None,
    vectors: Annotated[
        Path | None, _file("--vectors", metavar="DIR", help="Vectors for the page's map.  [default: train some]")
    ] = None,
    no_map: Annotated[bool, typer.Option("--no-map", help="Leave out the map of vectors, and so train none.")] = False,
    sample: Annotated[
        int, typer.Option("--sample", metavar="N", min=1, help="The most pairs that the page holds.")
    ] = 5000,
    *,
    reading: Reading,
    threads: Threads = None,
    seed: Seed = 0,
    quiet: Quiet = False,
) -> None:
    """Look at links: in the terminal, or as one self-contained web page.

    The page has link and matrix views, trees, search by word, the lowest-scoring pairs and a map of vectors.
    """
    from syntalign.api.view import Viewing, title_of
    from syntalign.linking.source import LinkSource
    from syntalign.report.corpus import PairSelection
    from syntalign.runtime.progress import log

    if no_map and vectors is not None:
        raise UsageError("--vectors are for the map, and --no-map leaves it out; give one of the two")
    output = None if str(output) == "-" else output
    choice = PairSelection(None if pairs is None else _spans(pairs), word, lowest)
    linking = LinkSource(
        links=links, load=load, glossary=glossary, seed=seed, threads=threads, encoding=reading.encoding
    )
    viewing = Viewing(linking, choice, gold=gold, compare=compare, vectors=False if no_map else vectors, sample=sample)
    viewing.check(output, source, target, *reading.files)
    result = viewing.of(reading.read(source, target, threads=threads), title_of(source, target), output)
    if not result:
        log.warning("There is no pair to show.")
    if output is not None:
        result.save(output)
        log.info(f"Wrote {output}.")
    elif pairs is None and lowest is None and len(result) > _PRINTED_PAIRS:
        result[:_PRINTED_PAIRS].show()
        log.info(f"These are the first {_PRINTED_PAIRS}. --pairs 1- prints all, and -o page.html makes a page.")
    else:
        result.show()


def _spans(listed: str) -> list[range]:
    spans = []
    for part in re.sub(r"\s*[-–]\s*", "-", listed).replace(",", " ").split() or [""]:
        match = _SPAN.fullmatch(part)
        span = match and range(int(match[1]) - 1, int(match[3] or sys.maxsize) if match[2] else int(match[1]))
        if not span or span.start < 0:
            raise UsageError(f"--pairs takes numbers from 1 and rising ranges, as in 1-10,25; {part!r} is neither")
        spans.append(span)
    return spans
