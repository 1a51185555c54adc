"""Entries of a dictionary of words and multiword terms."""

from typing import NamedTuple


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
