"""The reading order of Arabic and Hebrew in a PDF, from where the letters stand.

PDFium's own order depends on the program that made the file: words may come backwards, and brackets mirrored.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby

# A character, and its number on the page.
Character = tuple[str, int]

_LETTER = re.compile("[\u05d0-\u05f2\u0620-\u064a\u066e-\u06d3\u0750-\u07a5\ufb1d-\ufdfb\ufe70-\ufefc]")
_LINE = re.compile("[^\r\n\x02]+")
# What runs from left to right, as it is met from the right: L is a letter, D a digit, and R a right-to-left letter.
_EMBEDDED = re.compile(r"[LD][^R]{0,300}L(?:D|[.,:/](?=D))*|L|%?D+(?:[.,:/]D+)*")
_OPENERS, _CLOSERS = "([{«", ")]}»"
_OPENED, _CLOSED = str.maketrans(_CLOSERS, _OPENERS), str.maketrans(_OPENERS, _CLOSERS)
_ALEFS, _LAM = "اأإآ", "ل"


def is_right_to_left(text: str) -> bool:
    count = len(_LETTER.findall(text))
    return count > 0 and 2 * count > sum(map(str.isalpha, text))


def in_reading_order(text: str, along: Callable[[int], float]) -> tuple[str, list[int], list[int]]:
    """A page's text, the number that each character had, and those numbers with each line's sorted from the right.

    `along` tells how far to the right a character stands.
    """
    if not _LETTER.search(text):
        return text, list(range(len(text))), list(range(len(text)))
    is_page, ordered, places, done = is_right_to_left(text), [], [], 0
    for line in _LINE.finditer(text):
        if _LETTER.search(line[0]) and (is_page or is_right_to_left(line[0])):
            ordered += [(text[k], k) for k in range(done, line.start())]
            ordered += (turned := list(_line([(text[k], k) for k in range(*line.span())], along)))
            places += [*range(done, line.start()), *sorted((k for _, k in turned), key=along, reverse=True)]
            done = line.end()
    ordered += [(text[k], k) for k in range(done, len(text))]
    return "".join(character for character, _ in ordered), [k for _, k in ordered], [*places, *range(done, len(text))]


def _line(line: list[Character], along: Callable[[int], float]) -> Iterator[Character]:
    words = [_glyphs(word, along) for word in _words(line)]
    words.sort(key=lambda word: -along(word[0][0][1]))
    glyphs = [glyph for word in words for glyph in (*word, [(" ", word[0][0][1])])][:-1]
    for found in _EMBEDDED.finditer("".join(_direction(glyph[0][0]) for glyph in glyphs)):
        glyphs[found.start() : found.end()] = glyphs[found.start() : found.end()][::-1]
    for word in _words([each for glyph in glyphs for each in glyph]):
        yield from _with_brackets_turned(word)
        yield " ", word[-1][1]


def _words(line: list[Character]) -> list[list[Character]]:
    return [list(word) for is_space, word in groupby(line, lambda each: each[0].isspace()) if not is_space]


def _glyphs(word: list[Character], along: Callable[[int], float]) -> list[list[Character]]:
    """From the right. The letters of a ligature stand at one place, and a vowel sign goes with the nearest."""
    signs = [each for each in word if unicodedata.combining(each[0])]
    at: defaultdict[float, list[Character]] = defaultdict(list)
    for each in word:
        if len(signs) == len(word) or not unicodedata.combining(each[0]):
            at[along(each[1])].append(each)
    for glyph in at.values():
        if len(glyph) == 2 and glyph[0][0] in _ALEFS and glyph[1][0] == _LAM:  # Only lam and alef join, in that order.
            glyph.reverse()
    for sign in signs if len(signs) < len(word) else ():
        place = along(sign[1])
        at[min((abs(other - place), other) for other in at)[1]].append(sign)
    return [at[place] for place in sorted(at, reverse=True)]


def _direction(character: str) -> str:
    kind = unicodedata.bidirectional(character)
    return {"L": "L", "R": "R", "AL": "R", "EN": "D", "AN": "D"}.get(kind, character)


def _with_brackets_turned(word: list[Character]) -> Iterator[Character]:
    """A bracket opens before a word's letters and closes after them. Among them, the first opens."""
    letters = [k for k, (character, _) in enumerate(word) if character.isalnum()]
    is_open = False
    for k, (character, number) in enumerate(word):
        if letters and character in _OPENERS + _CLOSERS:
            is_open = k < letters[0] or (k < letters[-1] and not is_open)
            character = character.translate(_OPENED if is_open else _CLOSED)
        yield character, number
