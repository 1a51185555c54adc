"""The reading order of Arabic and Hebrew in a PDF, from where the letters stand.

What PDFium gives depends on the program that made the file: words may come backwards, brackets mirrored, and spaces
on the wrong side of them.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple


class Glyph(NamedTuple):
    text: str
    left: float
    right: float
    height: float
    size: float


_LETTER = re.compile("[\u05d0-\u05f2\u0620-\u064a\u066e-\u06d3\u0750-\u07a5\ufb1d-\ufdfb\ufe70-\ufefc]")
# What runs from left to right, as it is met from the right: L is a letter, D a digit, and R a right-to-left letter.
_EMBEDDED = re.compile(r"[LD][^R]{0,300}L(?:D|[.,:/](?=D))*|L|%?D+(?:[.,:/]D+)*")
_QUOTED = re.compile("R(?:[^LD]{0,300}R)?")  # The same for right-to-left words in other text.
_OPENERS, _CLOSERS = "([{«", ")]}»"
_OPENED, _CLOSED = str.maketrans(_CLOSERS, _OPENERS), str.maketrans(_OPENERS, _CLOSERS)
_BRACKET = re.compile(rf"(\(\)|\)\()|[{re.escape(_OPENERS + _CLOSERS)}]")
_ALEFS, _LAM = "اأإآ", "ل"
_SPACE = 0.15  # Of the type size.


def has_right_to_left(text: str) -> bool:
    return _LETTER.search(text) is not None


def is_right_to_left(text: str) -> bool:
    return 2 * len(_LETTER.findall(text)) > sum(map(str.isalpha, text))


def is_sign(character: str) -> bool:
    """Such as a vowel, which stands above or below its letter."""
    return unicodedata.category(character) == "Mn"


def in_reading_order(characters: list[Glyph]) -> Iterator[Glyph]:
    """A page's characters, with spaces. A page that is read from the right is mirrored, to look like any other."""
    is_page = is_right_to_left("".join(each.text for each in characters))
    lines = list(map(_glyphs, _lines(characters)))
    for k in range(1, len(lines)):  # Vowel signs can make PDFium take close lines in the wrong order.
        before, line = lines[k - 1 : k + 1]
        overlaps = line[0].left < before[-1].right and before[0].left < line[-1].right
        if overlaps and 0 < line[0].height - before[0].height < 1.5 * line[0].size:
            lines[k - 1 : k + 1] = line, before
    for glyphs in lines:
        text = "".join(glyph.text for glyph in glyphs)
        if is_right_to_left(text) or (is_page and (has_right_to_left(text) or text[0] in ".,:;!?")):
            glyphs = _from_the_right(glyphs)
        else:
            glyphs = _with_runs_reversed(glyphs, _QUOTED)
        # Latin words among Arabic ones must not seem to leap back and forth.
        lefts = sorted(-glyph.right if is_page else glyph.left for glyph in glyphs)
        for glyph, left in zip(glyphs, lefts, strict=True):
            yield from (glyph._replace(text=character, left=left) for character in glyph.text)
        yield glyphs[-1]._replace(text="\n")


def _lines(characters: Iterable[Glyph]) -> Iterator[list[Glyph]]:
    line: list[Glyph] = []
    for each in characters:
        if each.text.isspace():
            line += [each._replace(text=" ")] * bool(line and each.right > each.left)  # PDFium's own have no width.
            continue
        if line and not is_sign(each.text) and abs(each.height - line[0].height) > 0.8 * max(each.size, line[0].size):
            yield line
            line = []
        line.append(each)
    if line:
        yield line


def _glyphs(line: list[Glyph]) -> list[Glyph]:
    """From the left. The letters of a ligature stand at one place, and a sign goes with the letter under it."""
    letters = sorted((each for each in line if not is_sign(each.text) and each.text != " "), key=lambda each: each.left)
    if not letters:
        return line
    glyphs = []
    for _, group in groupby(letters, lambda each: each.left):
        parts = list(group)
        text = "".join(each.text for each in parts)
        is_turned = text[0] in _ALEFS and text[1:] == _LAM  # Only lam and alef join, in that order.
        glyphs.append(parts[0]._replace(text=text[::-1] if is_turned else text, right=max(x.right for x in parts)))
    lefts = [glyph.left for glyph in glyphs]
    for sign in (each for each in line if is_sign(each.text)):
        k = max(bisect_right(lefts, (sign.left + sign.right) / 2) - 1, 0)
        glyphs[k] = glyphs[k]._replace(text=glyphs[k].text + sign.text)
    # A letter with a sign may claim only the sign's width, so there it takes a drawn space to make one.
    drawn = {bisect_right(lefts, (each.left + each.right) / 2) for each in line if each.text == " "}
    spaced = glyphs[:1]
    for k, (before, glyph) in enumerate(pairwise(glyphs), 1):
        least = 1 if drawn and is_sign(before.text[-1]) else _SPACE
        if k in drawn or glyph.left - before.right > least * glyph.size:
            spaced.append(glyph._replace(text=" ", left=before.right, right=glyph.left))
        spaced.append(glyph)
    return spaced


def _from_the_right(glyphs: list[Glyph]) -> list[Glyph]:
    words = groupby(_with_runs_reversed(glyphs[::-1], _EMBEDDED), lambda glyph: glyph.text == " ")
    return [glyph for _, word in words for glyph in _with_brackets_turned(list(word))]


def _with_runs_reversed(glyphs: list[Glyph], run: re.Pattern[str]) -> list[Glyph]:
    kinds = {"L": "L", "R": "R", "AL": "R", "EN": "D", "AN": "D"}
    directions = "".join(kinds.get(unicodedata.bidirectional(glyph.text[0]), glyph.text[0]) for glyph in glyphs)
    for found in run.finditer(directions):
        glyphs[found.start() : found.end()] = glyphs[found.start() : found.end()][::-1]
    return glyphs


def _with_brackets_turned(word: list[Glyph]) -> list[Glyph]:
    """A bracket opens before a word's letters and closes after them. Among them, the first opens."""
    text = "".join(glyph.text[0] for glyph in word)
    letters, is_open = [k for k, character in enumerate(text) if character.isalnum()], False
    for found in _BRACKET.finditer(text) if letters else ():
        is_open = found.start() < letters[0] or (found.start() < letters[-1] and not is_open)
        for k, bracket in enumerate("()" if found[1] else found[0].translate(_OPENED if is_open else _CLOSED)):
            glyph = word[found.start() + k]
            word[found.start() + k] = glyph._replace(text=bracket + glyph.text[1:])
    return word
