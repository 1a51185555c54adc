"""The text layer of a PDF. PDFium gives the characters in reading order; paragraphs are told from where they stand."""

import ctypes
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import dropwhile, groupby, pairwise
from statistics import median
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from syntalign.documents.archives import DAMAGED, LOCKED
from syntalign.documents.paragraphs import (
    CELL,
    HEADING,
    ITEM,
    NOTE,
    PAGE,
    SENTENCE_END,
    TEXT,
    Content,
    Fragment,
    Paragraph,
    has_words,
    raised,
    tidy,
)
from syntalign.documents.plain import BULLET, NUMBERING, unwrapped
from syntalign.documents.right_to_left import Glyph, has_right_to_left, in_reading_order, is_sign
from syntalign.errors import InputError
from syntalign.runtime.progress import log

# PDFium puts \x02 for a hyphen at the end of a line, and no line end after it.
_WORD = re.compile(r"[^\s\x02]+\x02?")
_SHAPES = (*range(0xFB00, 0xFDF0), *range(0xFE80, 0xFEFD))  # Ligatures, and the joined forms of Arabic letters.
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in _SHAPES} | {2: "-"}
_PAGE_NUMBER = re.compile(r"\W*(?:(?:[^\W\d]{1,6}\.? )?\d{1,4}(?: ?(?:/|[^\W\d]{1,3}) ?\d{1,4})?|[ivxl]{1,6})\W*")
_LEADER = re.compile(r"(?: ?[.·…]){4,}+\W*+(?:\d+|[ivxl]+)?$")
_DASH = re.compile("[–—] ")
_NOTE_MARK = re.compile(r"(?:\d{1,3}[.)]?|[*†‡¹²³])\s*(?=[^\W\d])")
_NOTE_REFERENCE = re.compile(r"(?:[^\W\d]{4}|[^\W\d][.,;:)”»])(\d{1,3})\W?$")
# Distances are in multiples of the type size.
_CELL_GAP, _NARROWEST_COLUMN = 2.5, 13


@dataclass
class _Line:
    """Words on one baseline, with no wide gap between them. `height` grows up the page."""

    text: str
    left: float
    right: float
    height: float
    size: float
    page: int
    first_word: float  # Its width.
    kind: str = TEXT


def read_pdf(data: bytes, name: str) -> Content:
    pages, pictures, unknown = [], [], 0
    try:
        with closing(pdfium.PdfDocument(data)) as document:
            for number, page in enumerate(document, 1):
                with closing(page):
                    text = page.get_textpage()
                    codes = [raw.FPDFText_GetUnicode(text, index) for index in range(text.count_chars())]
                    # One that stands alone is a bullet.
                    unknown += sum(code == 0 and after > 32 for code, after in pairwise(codes))
                    pages.append(_rejoined(_lines(text, codes, number)))
                    images = page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])
                    if sum(len(line.text) for line in pages[-1]) < 30 and next(images, None) is not None:
                        pictures.append(number)
    except pdfium.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise InputError(LOCKED if is_locked else DAMAGED, name) from None
    if not any(pages) or len(pictures) == len(pages):
        raise InputError("the PDF has no text layer, so it may be a scan; run OCR on it first, as with ocrmypdf", name)
    if pictures:
        listed = ", ".join(map(str, pictures[:10])) + ", ..." * (len(pictures) > 10)
        log.warning(f"{name}: these pages are pictures, and any text in them needs OCR: {listed}")
    if unknown:
        log.warning(f"{name}: its fonts do not say what {unknown:,} of its characters are, so those are left out")
    sizes: Counter[float] = Counter()
    for line in (line for lines in pages for line in lines):
        sizes[line.size] += len(line.text)
    body = sizes.most_common(1)[0][0]
    steps = [(a.height - b.height) / body for lines in pages for a, b in pairwise(lines) if a.size == b.size == body]
    steps = sorted(step for step in steps if 0.8 < step < 2.6)
    leading = steps[len(steps) // 4] if steps else 1.2
    pages = _without_running_heads(pages, body, leading)
    return Content(unwrapped(_paragraphs(pages, body, leading)), PAGE)


def _lines(page: Any, codes: list[int], number: int) -> list[_Line]:
    characters = "".join(chr(code) if 0 < code < 0x110000 else " " for code in codes)
    glyphs: list[Glyph] = []
    if has_right_to_left(characters):
        glyphs = list(in_reading_order([_glyph(page, k, each) for k, each in enumerate(characters)]))
        characters = "".join(glyph.text for glyph in glyphs)

    def position(k: int) -> tuple[float, float, float]:
        return (glyphs[k].left, glyphs[k].height, glyphs[k].size) if glyphs else _position(page, k)

    lines: list[_Line] = []
    for found in _WORD.finditer(characters):
        start, end = found.span()
        (first, height, size), (last, _, _) = position(start), position(end - 1)
        left, right = min(first, last), max(first, last) + size / 2
        word = found[0]
        mark = _NOTE_REFERENCE.search(word, max(len(word) - 9, 0))
        if mark and position(start + mark.start(1))[1] > height + size / 5:
            word = word[: mark.start(1)] + word[mark.end(1) :]
        elif any(map(str.isdecimal, word[-3:])):
            are_up = (position(index)[1] > height + size / 5 for index in range(start, end))
            word = "".join(raised(each) if is_up else each for each, is_up in zip(word, are_up, strict=True))
        word = tidy(word.translate(_LIGATURES).encode("utf-16", "surrogatepass").decode("utf-16", "ignore"))
        word += "-" * found[0].endswith("\xad")
        if not word or all(map(unicodedata.combining, word)):
            continue
        line = lines[-1] if lines else None
        if line is None or abs(line.height - height) > 0.6 * max(size, line.size):
            lines.append(_Line(word, left, right, height, size, number, right - left))
        elif max(left - line.right, line.left - right) > _CELL_GAP * size and not _is_label(line.text):
            line.kind = CELL
            lines.append(_Line(word, left, right, height, size, number, right - left, CELL))
        elif not (word.isdecimal() and height > line.height + size / 4):  # That would refer to a note.
            if len(word) > len(line.text) or (size > line.size and word.isalpha()):
                line.height, line.size = height, size
            line.text, line.left, line.right = f"{line.text} {word}", min(line.left, left), max(line.right, right)
    return lines


def _rejoined(lines: list[_Line]) -> list[_Line]:
    """In a narrow justified column, the words of a line may stand as far apart as cells, but evenly and flush."""
    rows = [list(row) for _, row in groupby(lines, lambda line: round(line.height))]
    extents = {(round(row[0].left), round(row[0].right)) for row in rows if len(row) == 1}
    for k, row in enumerate(rows):
        first, last = row[0], row[-1]
        gaps = [(after.left - before.right) / first.size for before, after in pairwise(row)]
        is_even = gaps and max(gaps) - min(gaps) < 1
        are_words = is_even and (max(gaps) < _CELL_GAP + 1 or all(" " not in line.text for line in row))
        if are_words and any(abs(left - first.left) + abs(right - last.right) < first.size for left, right in extents):
            rows[k] = [replace(first, text=" ".join(line.text for line in row), right=last.right, kind=TEXT)]
    return [line for row in rows for line in row]


def _position(page: Any, index: int) -> tuple[float, float, float]:
    """How far along its line a character stands, how high, and its size; also on a page that is turned."""
    x, y, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
    raw.FPDFText_GetCharOrigin(page, index, x, y)
    raw.FPDFText_GetMatrix(page, index, matrix)
    angle = math.atan2(matrix.b, matrix.a)
    cosine, sine = math.cos(angle), math.sin(angle)
    size = abs(raw.FPDFText_GetFontSize(page, index) * (matrix.d * cosine - matrix.c * sine))
    return x.value * cosine + y.value * sine, y.value * cosine - x.value * sine, max(round(size, 1), 1)


def _glyph(page: Any, index: int, character: str) -> Glyph:
    """A sign has no width of its own, so its ink tells where it is."""
    along, height, size = _position(page, index)
    left, bottom, right, top = page.get_charbox(index, loose=not is_sign(character))
    raw.FPDFText_GetMatrix(page, index, matrix := raw.FS_MATRIX())
    angle = math.atan2(matrix.b, matrix.a)
    edges = [x * math.cos(angle) + y * math.sin(angle) for x in (left, right) for y in (bottom, top)]
    return Glyph(character, min(edges) if is_sign(character) else along, max(edges), height, size)


def _is_label(text: str) -> bool:
    return len(text) == 1 or bool(NUMBERING.fullmatch(text))


def _without_running_heads(pages: list[list[_Line]], body: float, leading: float) -> list[list[_Line]]:
    """Drop the outermost rows that are page numbers, recur at one height, or stand where such rows usually do."""
    at_height: defaultdict[int, list[tuple[str, list[_Line]]]] = defaultdict(list)
    dropped: list[_Line] = []
    for lines in pages:
        ordered = sorted(lines, key=lambda line: line.height)
        rows = [list(row) for _, row in groupby(ordered, lambda line: round(line.height))]
        for edge in (rows, rows[::-1]):
            gaps = [abs(a[0].height - b[0].height) > 1.4 * leading * body for a, b in pairwise(edge[:4])]
            for row in edge[: max((k + 1 for k in range(len(gaps[:2])) if gaps[k]), default=len(rows) == 1)]:
                text = " ".join(line.text for line in sorted(row, key=lambda line: line.left))
                if row is edge[0] and row[0].size < 1.15 * body and _is_page_number(text, edge is rows):
                    dropped += row
                height = round(row[0].height)
                height = next((near for near in range(height - 2, height + 3) if near in at_height), height)
                at_height[height].append((re.sub(r"[\W\d]|\b[ivx]+\b", "", text)[:20], row))
    for found in at_height.values():
        texts = Counter(text for text, _ in found)
        recurring = sum(count for count in texts.values() if count > 1)
        is_margin = recurring > 2 and 2 * recurring >= len(found)
        for text, row in found:
            is_on_most = texts[text] > 1 and 2 * texts[text] > len(pages) and not row[0].text[-1].isdigit()
            is_recurring = texts[text] > 1 and 4 * recurring >= len(pages)
            if len(pages) > 1 and (is_on_most or (row[0].size < 1.15 * body and (is_recurring or is_margin))):
                dropped += row
    gone = set(map(id, dropped))
    return [[line for line in lines if id(line) not in gone] for lines in pages]


def _is_page_number(text: str, is_at_foot: bool) -> bool:
    """At the top of a page, "Article 5" is a heading."""
    return bool(_PAGE_NUMBER.fullmatch(text)) and (is_at_foot or not re.fullmatch(r"[^\W\d]+\.? \d+", text))


def _paragraphs(pages: list[list[_Line]], body: float, leading: float) -> list[Paragraph]:
    """Footnotes are set apart, since a paragraph may run on past them to the next page."""
    for page in pages:
        lowest = min((line.height for line in page if line.size > 0.93 * body), default=-math.inf)
        below = (line for line in page if line.height < lowest)
        for line in dropwhile(lambda line: not _NOTE_MARK.match(line.text), below):
            line.kind = NOTE
        if any(_LEADER.search(line.text) for line in page):  # A table of contents, where chapters may lack the dots.
            page[:] = [line for line in page if line.kind != CELL or not line.text.isdecimal()]
    lines = [line for page in pages for line in page]
    text, notes = ([line for line in lines if (line.kind == NOTE) == is_note] for is_note in (False, True))
    return [*_grouped(text, body, leading), *_grouped(notes, body, leading)]


def _grouped(lines: list[_Line], body: float, leading: float) -> Iterator[Paragraph]:
    paragraphs: list[Paragraph] = []
    # A dash opens a speech, unless the lines under it hang.
    shifts = [b.left - a.left for a, b in pairwise(lines) if _DASH.match(a.text) and b.text[0].islower()]
    has_dashed_lists = bool(shifts) and median(shifts) > body / 2
    for k, line in enumerate(lines):
        mark = (_NOTE_MARK if line.kind == NOTE else BULLET).match(line.text)
        mark = mark or (_DASH.match(line.text) if has_dashed_lists else None)
        text = _LEADER.sub("", line.text[mark.end() if mark else 0 :]).strip()
        if not text:
            continue
        piece = Fragment(text, line.page, line.page)
        if paragraphs and not mark and _runs_on(lines[k - 1], line, lines[max(k - 8, 0) : k + 8], leading):
            paragraphs[-1].pieces.append(piece)
        else:
            kind = HEADING if line.size > 1.08 * body else ITEM if mark and line.kind != NOTE else line.kind
            paragraphs.append(Paragraph(kind, [piece]))
    return (each for each in paragraphs if any(has_words(piece.text) for piece in each.pieces))


def _runs_on(before: _Line, line: _Line, around: list[_Line], leading: float) -> bool:
    size, step = max(before.size, line.size), before.height - line.height
    is_next_column = before.page != line.page or step < -size
    is_finished = before.text.endswith((":", ";")) or SENTENCE_END.search(before.text[-9:])
    if abs(before.size - line.size) > 0.08 * size or _LEADER.search(before.text):
        return False
    if not is_next_column and not 0.5 * size < step < 1.2 * max(leading, 1.2) * size:
        return False
    if NUMBERING.match(line.text) and (is_finished or not line.text[0].isdigit()):
        return False
    goes_on = not is_finished and line.text[0].islower()
    if CELL in (before.kind, line.kind):
        return goes_on and abs(line.left - before.left) < size
    if is_finished and not is_next_column and line.left > before.left + size:
        return False
    column = [each for each in around if each.page == before.page and abs(each.left - before.left) < 5 * size]
    margin = max(median(sorted(each.right for each in column)[-3:]), before.left + _NARROWEST_COLUMN * size)
    first_word = line.first_word if line.text[0] < "\u2e80" else size  # Chinese and Japanese break anywhere.
    # A line is full if the next word would not have fitted. The less it looks like an end, the more may be left.
    slack = 0.5 if goes_on else 0.02 if is_finished else 0.12
    return before.right + first_word + slack * (margin - before.left) > margin or before.text.endswith("-")
