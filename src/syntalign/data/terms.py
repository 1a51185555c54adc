"""Entries of a dictionary of words and multiword terms, and the concepts of a termbase."""

from typing import NamedTuple

ACCEPTED, REJECTED, FORBIDDEN = "accepted", "rejected", "forbidden"
# It is the source term that must not be used, as when a termbase deprecates it.
FORBIDDEN_SOURCE = "forbidden source"
DECISIONS = (ACCEPTED, REJECTED, FORBIDDEN, FORBIDDEN_SOURCE)

# The title and the text of each thing that a user wrote beside an entry.
Notes = tuple[tuple[str, str], ...]


def turned_status(status: str) -> str:
    """For the same pair with its languages the other way round."""
    return {FORBIDDEN: FORBIDDEN_SOURCE, FORBIDDEN_SOURCE: FORBIDDEN}.get(status, status)


class Term(NamedTuple):
    """A word or multiword term and one of its translations.

    Attributes:
        source: The term, in its usual letter case.
        target: The translation, likewise.
        score: From 0 to 1; it ranks a term's translations.
        forward: The probability of the target given the source.
        reverse: The probability of the source given the target.
        count: How often the two were aligned.
        source_example: A sentence that holds the term.
        target_example: Its translation.
        example_file: The file that the example is from; empty for text in memory.
        example_id: The example's id there, or else its line or row.
    """

    source: str
    target: str
    score: float
    forward: float
    reverse: float
    count: int  # type: ignore[assignment]
    source_example: str
    target_example: str
    example_file: str = ""
    example_id: str | int = ""


class DictionaryRow(NamedTuple):
    """The part of a `Term` that every dictionary file has."""

    source: str
    target: str
    score: float
    count: int  # type: ignore[assignment]


class Example(NamedTuple):
    """A pair of sentences that holds a term and its translation. Spans are (start, stop) in characters."""

    source: str
    target: str
    file: str = ""
    id: str | int = ""
    source_span: tuple[int, int] | None = None
    target_span: tuple[int, int] | None = None

    def turned(self) -> "Example":
        return Example(self.target, self.source, self.file, self.id, self.target_span, self.source_span)


class Variant(NamedTuple):
    """One way to name a concept in both languages.

    Attributes:
        source: The term in its citation form, or as a glossary writes it.
        target: Its translation, likewise.
        status: "accepted", "forbidden" or "rejected"; or empty, if nobody has decided.
        count: How often the two translate each other, in any inflection.
        examples: Up to three, the plainest first. A glossary's entry that the text lacks has none.
        notes: The title and the text of whatever else a glossary says of it.
    """

    source: str
    target: str
    status: str = ""
    count: int = 0  # type: ignore[assignment]
    examples: tuple[Example, ...] = ()
    notes: Notes = ()

    def turned(self) -> "Variant":
        examples = tuple(example.turned() for example in self.examples)
        return Variant(self.target, self.source, turned_status(self.status), self.count, examples, self.notes)


class Concept(NamedTuple):
    """An entry of a termbase.

    Attributes:
        variants: The usual term and translation, and then their synonyms.
        score: From 0 to 1: how much this is a term of the text, and how sure its translation is.
    """

    variants: tuple[Variant, ...]
    score: float

    @property
    def source(self) -> str:
        return self.variants[0].source

    @property
    def target(self) -> str:
        return self.variants[0].target
