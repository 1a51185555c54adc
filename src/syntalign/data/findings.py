"""What `check` has to say about a pair."""

from collections.abc import Iterable
from typing import NamedTuple

from syntalign.errors import check_choice

# Characters of a text: the first, and the one after the last.
Span = tuple[int, int]

LEAST_SOUND_SCORE = 0.5  # By default, a pair that scores less has a finding.

# The kinds of finding, the gravest first, each with its heading.
KINDS = {
    "out-of-step": "Out of step, or not parallel",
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


def kinds_named(names: str | Iterable[str]) -> set[str]:
    """From a list, or from "number,tag". "all" stands for every kind, and "all,-duplicate" for the others."""
    listed, kinds = names.replace(",", " ").split() if isinstance(names, str) else list(names), set[str]()
    for name in (each.lower().replace("_", "-") for each in listed or [""]):
        check_choice("kind of finding", bare := name.removeprefix("-"), ["all", *KINDS])
        named = set(KINDS) if bare == "all" else {bare}
        kinds = kinds | named if bare == name else (kinds or set(KINDS)) - named
    return kinds


# The words at fault, each as a run of tokens: the first, and the one after the last.
TokenRuns = tuple[tuple[int, int], ...]


class Remark(NamedTuple):
    """What one check says of a pair, before the pair's text is fetched. Remarks of a `group` are listed together."""

    kind: str
    pair: int
    reason: str
    source: TokenRuns = ()
    target: TokenRuns = ()
    group: int = 0


class Finding(NamedTuple):
    """One fault of one pair. A pair may have several."""

    kind: str  # A key of `KINDS`.
    pair: int  # Counted from 0, as the rows of `score` are, but that XLIFF's drafts count too.
    file: str | None  # None for text from memory.
    id: str | int  # What the file calls the unit, or else its line.
    source: str  # As written.
    target: str
    source_spans: tuple[Span, ...]  # The words at fault, in order. There are none if the whole side is.
    target_spans: tuple[Span, ...]
    reason: str
    line: int = 0  # Or the row, counted from 1.

    @property
    def source_words(self) -> list[str]:
        return [self.source[start:stop] for start, stop in self.source_spans]

    @property
    def target_words(self) -> list[str]:
        return [self.target[start:stop] for start, stop in self.target_spans]
