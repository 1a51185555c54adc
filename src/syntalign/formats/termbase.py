"""A termbase's files: a table with a row for each variant as TSV, CSV or xlsx, or TBX-Basic.

A rejected pair must be remembered, but whatever imports the table must not take it for a term. Such pairs therefore
come last, in two columns of their own. Cells are guarded as the dictionary's are.
"""

from collections.abc import Sequence
from typing import IO

from syntalign.corpus import workbook
from syntalign.data.terms import Concept, Example, Variant
from syntalign.formats.dictionary import ID_ESCAPES, tab_cell, tbx_languages, write_csv
from syntalign.formats.tbx import write_tbx_basic

FORMATS = ("tsv", "csv", "xlsx", "tbx", "html")
COLUMNS = (
    *("source", "target", "status", "concept", "score", "count"),
    *("source_example", "target_example", "example_file", "example_id"),
)
REJECTED_COLUMNS = ("rejected_term", "rejected_equivalent")

_WIDTHS = (30, 30, 12, 9, 9, 8, 60, 60, 20, 12)
_OTHER_WIDTH = 30

Cell = str | int | float | None


def termbase_table(concepts: Sequence[Concept], rejected: Sequence[Variant]) -> tuple[list[str], list[list[Cell]]]:
    """The titles and the rows. Each title of the user's notes has a column."""
    variants = [*(variant for concept in concepts for variant in concept.variants), *rejected]
    noted = list(dict.fromkeys(title for variant in variants for title, _ in variant.notes))

    def notes(variant: Variant) -> list[str]:
        return ["; ".join(text for own, text in variant.notes if own == title) for title in noted]

    rows: list[list[Cell]] = []
    for number, concept in enumerate(concepts, 1):
        for variant in concept.variants:
            example = next(iter(variant.examples), Example("", ""))
            rows.append([*variant[:3], number, concept.score, variant.count, *example[:4], *notes(variant)])
            rows[-1] += ["", ""] if rejected else []
    rows += (["", "", one.status, None, None, None, "", "", "", "", *notes(one), *one[:2]] for one in rejected)
    # A note's title must not be taken for one of ours when the table is read again.
    noted = [f"{title} note" if title.lower() in COLUMNS else title for title in noted]
    return [*COLUMNS, *noted, *(REJECTED_COLUMNS if rejected else ())], rows


def write_termbase(
    concepts: Sequence[Concept],
    rejected: Sequence[Variant],
    form: str,
    languages: Sequence[str | None],
    stream: IO[bytes],
) -> None:
    if form == "tbx":
        return write_tbx_basic(concepts, rejected, tbx_languages(languages), stream)
    titles, rows = termbase_table(concepts, rejected)
    if form == "xlsx":
        widths = [*_WIDTHS, *[_OTHER_WIDTH] * (len(titles) - len(_WIDTHS))]
        cells = ([None if cell == "" else cell for cell in row] for row in rows)
        return workbook.write_sheet("Terms", [titles, *cells], widths, stream)
    if form == "csv":
        return write_csv(titles, rows, stream)
    lines: list[Sequence[Cell]] = [titles, *rows]
    for row in lines:
        texts = ["" if cell is None else str(cell) for cell in row]
        texts[len(COLUMNS) - 1] = texts[len(COLUMNS) - 1].translate(ID_ESCAPES)
        stream.write(("\t".join(map(tab_cell, texts)) + "\n").encode())
