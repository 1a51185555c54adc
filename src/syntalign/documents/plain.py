"""Plain text, with a paragraph on each line or hard-wrapped; and how wrapped lines join again, in a PDF too."""

import codecs
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from syntalign.documents.paragraphs import (
    BULLETS,
    HEADING,
    ITEM,
    LINE,
    SENTENCE_END,
    TEXT,
    Content,
    Fragment,
    Paragraph,
    has_words,
    space_between,
    tidy,
)
from syntalign.errors import InputError
from syntalign.text.lines import blocks_in, stated_encoding

BULLET = re.compile(rf"[{BULLETS}]\s*|[-*+]\s+|§\s+(?=\D)")
NUMBERING = re.compile(r"(?:\(?(?:\d{1,2}|[a-z]|[ivx]{1,4})\)|\d{1,2}\.|\d{1,2}(?:\.\d{1,2})+\.?)(?:\s|$)")

_WIDEST_WRAP = 135
_FEW_WORDS = 1000
_HYPHENS = "-‐"
_WORD = re.compile(r"[^\W\d_]+(?:[-‐][^\W\d_]+)*")
_LAST_WORD = re.compile(r"(?<![^\W\d_])[^\W\d_]+(?=[-‐]$)")
_BROKEN_ADDRESS = re.compile(r"(?:https?:|www\.)(?:\S*[-/.=_])?$")
# After these, a hyphen stands for half a compound: "pre- and post-war".
_CONJUNCTIONS = {"and", "or", "und", "oder", "bzw", "sowie", "och", "eller", "og", "és"}
# Thai, Lao, Burmese and Khmer have spaces only between phrases, and a line may end after any word.
_PHRASED = re.compile("[\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff]+")
_RULE = re.compile(r"([-=~*_])\1{2,}")
_PAGE_NUMBER = re.compile(r"\W*\d{1,4}\W*")


def decoded(data: bytes, name: str, encoding: str) -> str:
    """One encoding is given for both documents, so a file's own byte order mark outranks it."""
    if data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and data[2:4] != b"\0\0":
        encoding = "utf-8"
    if "\0\0" in data[:1024].decode(stated_encoding(data, encoding), "replace"):
        raise InputError("this is not text; give docx, odt, HTML, EPUB, Markdown, PDF, subtitles or plain text", name)
    return b"".join(blocks_in((data[k : k + (1 << 18)] for k in range(0, len(data), 1 << 18)), encoding, name)).decode()


def read_plain(data: bytes, name: str, encoding: str) -> Content:
    lines = _without_page_ends(list(enumerate(decoded(data, name, encoding).split("\n"), 1)))
    width = _wrapping_width([line for _, line in lines])
    filled = [line for _, line in lines if line.strip()]
    is_punctuated = 10 * sum(bool(SENTENCE_END.search(line[-9:])) for line in filled) >= len(filled)
    paragraphs: list[Paragraph] = []
    before = ""
    for number, line in lines:
        text = tidy(line)
        bullet = BULLET.match(text)
        if before and len(text) < 4 and SENTENCE_END.match(text):
            paragraphs[-1].pieces.append(Fragment(text, number, number))
        elif not has_words(text):
            if before and _RULE.fullmatch(text) and len(paragraphs[-1].pieces) == 1:
                paragraphs[-1] = paragraphs[-1]._replace(kind=HEADING)
            line = ""
        elif before and not bullet and (width or is_punctuated) and _runs_on(before, line, width):
            paragraphs[-1].pieces.append(Fragment(text, number, number))
        else:
            piece = Fragment(text[bullet.end() :] if bullet else text, number, number)
            paragraphs.append(Paragraph(ITEM if bullet else TEXT, [piece]))
        before = line
    return Content(unwrapped(paragraphs), LINE)


def _without_page_ends(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """Drop the page number and the blank lines before each form feed."""
    kept: list[tuple[int, str]] = []
    for number, line in lines:
        while line.startswith("\f") and kept and (not kept[-1][1] or _PAGE_NUMBER.fullmatch(kept[-1][1][-200:])):
            kept.pop()
        if line.strip() or "\f" not in line:
            kept.append((number, line.lstrip("\f").rstrip().expandtabs()))
    return kept


def _columns(line: str) -> int:
    return len(line) if line.isascii() else sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in line)


def _wrapping_width(lines: list[str]) -> int | None:
    """In wrapped text, the long lines are about equally long, and most of them stop in the middle of a sentence."""
    followed = [(_columns(line), line) for line, after in pairwise(lines) if has_words(line) and after]
    if not followed:
        return None
    width = sorted(columns for columns, _ in followed)[len(followed) * 9 // 10]
    full = [line for columns, line in followed if columns >= 0.8 * width]
    unfinished = sum(not SENTENCE_END.search(line[-9:]) for line in full)
    has_sentences = any(SENTENCE_END.search(line[-9:]) for line in lines)
    if 2 * sum(bool(_PHRASED.search(line)) for line in full) > len(full):  # Thai has no full stop.
        has_sentences = has_sentences or 3 * len(full) >= 2 * len(followed)
    is_wrapped = 25 <= width <= _WIDEST_WRAP and 3 * len(full) >= len(followed) and 2 * unfinished >= len(full)
    return width if is_wrapped and has_sentences else None


def _runs_on(before: str, line: str, width: int | None) -> bool:
    text = line.lstrip()
    is_finished = before.endswith((":", ";")) or SENTENCE_END.search(before[-9:])
    if is_finished and NUMBERING.match(text):
        return False
    if _LAST_WORD.search(before[-100:]) or (not is_finished and text[0].islower() and not NUMBERING.match(text)):
        return True
    if width is None or (is_finished and len(line) - len(text) > len(before) - len(before.lstrip())):
        return False
    first_word = text.split()[0] if space_between(before, text) else text[0]
    return _columns(before) + _columns(first_word) + 1 >= 0.9 * width


def unwrapped(paragraphs: list[Paragraph]) -> list[Paragraph]:
    """Each piece is a line. Give it its space, or mend the word that it breaks."""
    is_broken = any(piece.text[-1] in _HYPHENS for each in paragraphs for piece in each.pieces[:-1])
    words = Counter(word for each in paragraphs if is_broken for word in _whole_words(each.pieces))
    breaks = (_halves(a.text, b.text) for each in paragraphs for a, b in pairwise(each.pieces))
    # A long text that divides words has some of them whole elsewhere.
    divides_words = words.total() < _FEW_WORDS or any(words["".join(halves)] for halves in breaks if halves)
    full = _full_length_of_phrased(paragraphs)
    for _, pieces, _ in paragraphs:
        for k, (piece, after) in enumerate(pairwise(pieces)):
            if len(piece.text) < full or not _PHRASED.fullmatch(piece.text[-1] + after.text[0]):
                pieces[k] = piece._replace(text=_line_before(piece.text, after.text, words, divides_words))
    return paragraphs


def _full_length_of_phrased(paragraphs: list[Paragraph]) -> float:
    """From what length a line ends within a phrase. Lines that were broken only at spaces are ragged."""
    lengths = sorted(
        len(piece.text) for each in paragraphs for piece in each.pieces[:-1] if _PHRASED.match(piece.text[-1])
    )
    full = 0.75 * lengths[len(lengths) * 9 // 10] if lengths else math.inf
    return full if lengths and lengths[len(lengths) // 5] >= full else math.inf


def _whole_words(lines: list[Fragment]) -> Iterable[str]:
    is_rest = False
    for line in lines:
        words, is_broken = _WORD.findall(line.text), line.text[-1] in _HYPHENS
        yield from words[is_rest : len(words) - is_broken]
        is_rest = is_broken


def _halves(line: str, after: str) -> tuple[str, str] | None:
    start = _LAST_WORD.search(line[-100:]) if line[-1] in _HYPHENS else None
    return (start[0], rest[0]) if start and (rest := _WORD.match(after)) else None


def _line_before(line: str, after: str, words: Counter[str], divides_words: bool) -> str:
    """A hyphen stays if the document has the word with one elsewhere, or has only its two halves."""
    rest_of_address = r"\S*/" if after[0].isupper() else r"\S*[/.)]\S|\S*\)"
    if _BROKEN_ADDRESS.search(line[-200:]) and re.match(rest_of_address, after):
        return line
    if line[-1] not in _HYPHENS or not line[-2:-1].isalnum():
        return line + space_between(line, after)
    start, rest = _halves(line, after) or ("", "")
    if not start or (rest[0].isupper() and not start.isupper()):
        return line

    def count(word: str) -> int:
        return sum(words[form] for form in {word, word.lower(), word.capitalize()})

    closed, hyphenated = count(start + rest), count(start + line[-1] + rest)
    if closed or hyphenated:
        return line[:-1] if closed >= hyphenated else line
    if rest in _CONJUNCTIONS:
        return line + " "
    is_compound = len(start) > 2 and len(rest) > 2 and count(start) and words[rest]
    return line if is_compound or not divides_words or (start.isupper() and not rest.isupper()) else line[:-1]
