"""Corpus text made fit to show."""

import re
import unicodedata
from collections.abc import Iterable

LONGEST_WORD = 60

# Control characters, line separators, the characters that turn the direction of the text after them, and what XML
# forbids. The joiners and direction marks that ordinary Persian or Hebrew text has are harmless, and stay.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def visible(word: str, longest: int = LONGEST_WORD) -> str:
    """The word with unsafe characters spelled out as Python would, and cut if it is very long."""
    if not word.isprintable():
        word = _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], word)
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
