"""What `check` has to say about a pair."""

from typing import NamedTuple

# Characters of a text: the first, and the one after the last.
Span = tuple[int, int]

# The kinds of finding, the gravest first, each with its heading.
KINDS = {
    "empty": "A side is empty",
    "unrelated": "Not a translation",
    "language": "Wrong language",
    "untranslated": "Left untranslated",
    "truncated": "Part is missing",
    "number": "Numbers differ",
    "placeholder": "Placeholders differ",
    "tag": "Tags differ",
    "negation": "Negation lost or added",
    "forbidden-term": "Forbidden term",
    "missing-term": "Required term missing",
    "inconsistent-term": "Term translated inconsistently",
    "conflict": "One source, different targets",
    "duplicate": "Duplicate",
}


class Finding(NamedTuple):
    """One fault of one pair. A pair may have several."""

    kind: str  # A key of `KINDS`.
    pair: int  # Counted from 0, as the rows of `score` are.
    file: str | None  # None for text from memory.
    id: str | int  # What the file calls the unit, or else its line.
    source: str  # As written.
    target: str
    source_spans: tuple[Span, ...]  # The words at fault, in order. There are none if the whole side is.
    target_spans: tuple[Span, ...]
    reason: str

    @property
    def source_words(self) -> list[str]:
        return [self.source[start:stop] for start, stop in self.source_spans]

    @property
    def target_words(self) -> list[str]:
        return [self.target[start:stop] for start, stop in self.target_spans]
