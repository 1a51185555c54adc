"""Corpus text made fit to show."""

import unicodedata
from collections.abc import Iterable

from syntalign.runtime.terminal import spelled_out

LONGEST_WORD = 60


def visible(word: str, longest: int = LONGEST_WORD) -> str:
    """The word with unsafe characters spelled out as Python would, and cut if it is very long."""
    if not word.isprintable():
        word = spelled_out(word, lines=False)
    return word if len(word) <= longest else word[: longest - 1] + "…"


def is_right_to_left(words: Iterable[str]) -> bool:
    """Whether most of the words that have a direction run from the right."""
    balance = 0
    for word in words:
        first = next((kind for kind in map(unicodedata.bidirectional, word) if kind in ("L", "R", "AL")), None)
        balance += 0 if first is None else -1 if first == "L" else 1
    return balance > 0


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
