"""Two documents side by side, as the page's data. assets/documents.js reads it."""

from itertools import count
from typing import Any

from syntalign.documents.pairs import SentencePairs
from syntalign.documents.splitting import Document
from syntalign.report.pairs import visible
from syntalign.sentence_alignment.beads import CONFIDENT

MOST_ROWS = 30_000

_LONGEST_TEXT = 5000


def documents_contents(pairs: SentencePairs) -> dict[str, Any]:
    """A row has its number among the pairs (0 without a partner), its confidence in percent, and its two sides."""
    files, room, numbers = [], MOST_ROWS, count(1)
    for documents in pairs._documents:
        rows: list[list[Any]] = []
        for bead in documents.beads:
            if len(rows) == room:
                break
            sides = [_side(documents.source, bead.source), _side(documents.target, bead.target)]
            before = rows[-1][2] if rows else [None, None]
            if before[0] and sides[1] and not (before[1] or sides[0]) and before[0][0] == sides[1][0]:
                before[1] = sides[1]  # Text that was left untranslated faces its copy.
            elif any(sides):
                rows.append([next(numbers) if all(sides) else 0, int(100 * bead.confidence), sides])
        if rows:
            names = [visible(side.name, _LONGEST_TEXT) for side in (documents.source, documents.target)]
            files.append({"names": names, "rows": rows})
        room -= len(rows)
    return {"files": files, "confident": int(100 * CONFIDENT), "is_cut": not room}


def _side(document: Document, sentences: range) -> list[Any] | None:
    """Its text, its place, its kind, and whether it starts a paragraph."""
    if not (text := document.text(sentences)):
        return None
    starts = not document.starts_paragraph or document.starts_paragraph[sentences[0]]
    place = visible(document.place(sentences), _LONGEST_TEXT)
    return [visible(text, _LONGEST_TEXT), place, document.kind(sentences[0]), int(starts)]
