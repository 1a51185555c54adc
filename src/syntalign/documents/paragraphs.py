"""What the reader of each format gives: paragraphs, and where their text stands."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

TEXT, HEADING, ITEM, CELL, NOTE, CUE = "text", "heading", "item", "cell", "note", "cue"
# What a format's places count. Times are in seconds.
PARAGRAPH, LINE, PAGE, TIME = "paragraph", "line", "page", "time"

# Stands for a line break that the author typed.
BREAK = "\u2028"
SENTENCE_END = re.compile(r"""[.!?…。！？؟۔।॥։።။។][\s"'»«”“’›)\]）」』]*$""")

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u2060\ud800-\udfff\ufeff\ufffc\ufffe\uffff]")
_SPACES = re.compile(f"[^\\S\xa0\u202f{BREAK}]+")
_RAISED = str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")
# Symbol fonts keep their bullets among the private characters.
BULLETS = "•◦▪■□●○‣⁃∙·▶►➢✓\ue000-\uf8ff"
_TYPED_BULLET = re.compile(rf"\s*+(?:[{BULLETS}]|[-–*+o]\t)")
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "IDEOGRAPHIC", "FULLWIDTH", "LEFT CORNER", "RIGHT CORNER")


class Fragment(NamedTuple):
    """Text of one line, page or cue, with the space that follows it, and the places where it starts and ends."""

    text: str
    first: float
    last: float


class Paragraph(NamedTuple):
    kind: str
    pieces: list[Fragment]
    part: str = ""  # The file of a book, in which places are counted anew.


class Content(NamedTuple):
    paragraphs: list[Paragraph]
    unit: str
    language: str | None = None  # What the file says of itself, which a template may have left there.


def tidy(text: str) -> str:
    """Without control characters and soft hyphens, and with single spaces. No-break spaces stay."""
    return _SPACES.sub(" ", _INVISIBLE.sub("", text)).strip()


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def raised(text: str) -> str:
    """A superscript number stays one, or 10⁶ would read 106. Letters, as in "1st", are as good on the line."""
    return text if any(map(str.isalpha, text)) else text.translate(_RAISED)


def numbered(texts: Iterable[tuple[str, str]], part: str = "") -> list[Paragraph]:
    """Paragraphs from their kinds and texts, counted from 1. Empty ones and mere ornaments do not count."""
    paragraphs: list[Paragraph] = []
    for kind, text in texts:
        if bullet := _TYPED_BULLET.match(text):
            kind, text = ITEM if kind == TEXT else kind, text[bullet.end() :]
        if has_words(text):
            number = len(paragraphs) + 1
            paragraphs.append(Paragraph(kind, [Fragment(tidy(text), number, number)], part))
    return paragraphs


def space_between(before: str, after: str) -> str:
    """What joins two lines or sentences: nothing in Chinese and Japanese."""
    edges = before[-1:] + after[:1]
    if edges.isascii():
        return " "
    names = [unicodedata.name(character, "") for character in edges]
    is_unspaced = [name.startswith(_UNSPACED_SCRIPTS) for name in names]
    has_letters = any(edge.isalnum() and not unspaced for edge, unspaced in zip(edges, is_unspaced, strict=True))
    return "" if before.endswith(tuple("。，、！？")) or (any(is_unspaced) and not has_letters) else " "


def joined(texts: Iterable[str]) -> str:
    result = ""
    for text in filter(None, texts):
        result += space_between(result, text) + text if result else text
    return result
