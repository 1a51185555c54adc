"""`syntalign translate`."""

import json
from collections.abc import Iterable
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from syntalign.cli.options import Quiet
from syntalign.runtime.terminal import escape_unsafe

if TYPE_CHECKING:
    from syntalign.terminology.dictionary import Lookup

_DIRECTION_HELP = "forward takes the words as source words, reverse as target words; both tries each."
_FOLDER_HELP = "A folder that run or embed wrote, or the TSV or CSV file that dictionary wrote."
_HEADINGS = {"forward": "source to target", "reverse": "target to source"}


def translate(
    folder: Annotated[Path, typer.Argument(metavar="DIR", readable=False, help=_FOLDER_HELP)],
    words: Annotated[list[str], typer.Argument(metavar="WORD...", help="Words of either language.")],
    direction: Annotated[str, typer.Option("--direction", metavar="NAME", help=_DIRECTION_HELP)] = "both",
    top: Annotated[int, typer.Option("--top", metavar="N", min=1, help="The most words in each list.")] = 5,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object for each answer.")] = False,
    encoding: Annotated[str, typer.Option("--encoding", metavar="NAME", help="The dictionary's encoding.")] = "utf-8",
    quiet: Quiet = False,
) -> None:
    """Look up words' best translations and nearest words.

    Both are of the other language. An unknown word gets close spellings on standard error, and the exit status is 1.
    """
    from syntalign.api import translate as translating
    from syntalign.data.spelling import NOT_LISTED, UnknownWordError

    lookups = translating.translate(folder, words, direction=direction, top=top, encoding=encoding)
    if as_json:
        print(*map(_as_json, lookups), sep="\n")
    else:
        print_lookups(lookups)
    unknown = [lookup for lookup in lookups if lookup.direction is None]
    for lookup in unknown:
        typer.echo(f"Error: {UnknownWordError(lookup.word, lookup.suggestions, NOT_LISTED)}", err=True)
    if unknown:
        raise typer.Exit(1)


def print_lookups(lookups: "Iterable[Lookup]") -> None:
    """Print a small table for each known word."""
    tables = [
        f"{escape_unsafe(lookup.word, lines=False)} ({_HEADINGS[lookup.direction]})\n{_table(lookup)}"
        for lookup in lookups
        if lookup.direction
    ]
    if tables:
        print("\n\n".join(tables))


def _table(lookup: "Lookup") -> str:
    blocks = []
    if entries := lookup.translations:
        rows = [(entry.target, f"{entry.score:.2f}", f"{entry.count:,}") for entry in entries]
        blocks.append(_lined_up([("translation", "score", "count"), *rows]))
    if lookup.nearest:
        blocks.append(_lined_up([("nearest", "cosine"), *((word, f"{cosine:.2f}") for word, cosine in lookup.nearest)]))
    lines = zip_longest(*blocks, fillvalue=" " * len(blocks[0][0]))
    return "\n".join(("  " + "     ".join(line)).rstrip() for line in lines)


def _lined_up(rows: list[tuple[str, ...]]) -> list[str]:
    """Rows of a word and numbers, as lines of equal width on a terminal."""
    from rich.cells import cell_len, set_cell_size

    words = [escape_unsafe(row[0], lines=False) for row in rows]
    word_width = max(map(cell_len, words))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)][1:]
    return [
        "  ".join([set_cell_size(word, word_width), *map(str.rjust, row[1:], widths)])
        for word, row in zip(words, rows, strict=True)
    ]


def _as_json(lookup: "Lookup") -> str:
    answer = {
        "word": lookup.word,
        "direction": lookup.direction,
        "translations": [{"word": e.target, "score": round(e.score, 6), "count": e.count} for e in lookup.translations],
        "nearest": [{"word": word, "cosine": round(cosine, 6)} for word, cosine in lookup.nearest],
        "suggestions": lookup.suggestions,
    }
    text = json.dumps(answer, ensure_ascii=False)
    return text if text == escape_unsafe(text) else json.dumps(answer)  # JSON's own escapes keep a terminal safe.
