"""A document as a row of sentences, each with its place."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from syntalign.data.raw_sentences import RawSentences
from syntalign.documents.paragraphs import BREAK, HEADING, LINE, NOTE, TEXT, TIME, Content, has_words, joined, tidy
from syntalign.sentence_alignment.beads import DocumentSentences
from syntalign.text.languages import base_of

_WINDOW = 10_000  # sentencex's time grows with the square of a text's length.
_LONG_QUOTATION = 250
_QUOTES = str.maketrans(dict.fromkeys("\"'«»‹›“”„‘’‚「」『』()（）[]", "\x1f"))
_CLOSERS = re.compile(r"""(?:\s?[»›](?!\w)|["'”“’«)\]）」』](?!\w)|[”’」』）])*\s*""")
_SHORTEST_THAI_SENTENCE = 40
# Thai and Lao end a sentence with a space, but also a clause. These words join clauses.
_THAI_SPACE = re.compile(
    "(?<=[\u0e01-\u0eff])(?<!คือ|ว่า|และ|ของ)(?<!เช่น|หรือ)(?<!สำหรับ) "
    "(?!เพื่อ|และ|หรือ|ที่)(?=[\u0e01-\u0e2e\u0e40-\u0e44\u0e81-\u0eae\u0ec0-\u0ec4])"
)
# What sentencex takes for an end, and is none: an initial or a title, and a German ordinal.
_NO_END = re.compile(r"(?:^|[\s(])(?:[A-ZÀ-ÞА-Я]|Mmes?|Mlles?|Mgr)\.$")
_ORDINAL = re.compile(r"(?:,|\b[Dd](?:e[mnrs]|ie|as)|\b[AaIi]m|\b[Vv]om|\b[Zz]u[mr]|\b[Bb]eim|eine[mnrs]?) \d{1,3}\.$")
_NOTE_REFERENCE = re.compile(r"(?<=[.!?,;:。”»])[⁰¹²³⁴-⁹]++(?:[,⁻][⁰¹²³⁴-⁹]++)*+(?![A-Za-z])")
_LONGEST_LABEL = 60
_QUOTATIVE = re.compile("[」』）][とっ、]")


@dataclass(eq=False)
class Document:
    """The sentences of a file. A place is a number of the `unit`: a line, a paragraph, a page or a time."""

    name: str
    unit: str
    language: str | None
    texts: RawSentences = field(default_factory=RawSentences)
    firsts: "array[float]" = field(default_factory=lambda: array("d"))
    lasts: "array[float]" = field(default_factory=lambda: array("d"))
    # These are empty for text that came split.
    kinds: list[str] = field(default_factory=list)
    starts_paragraph: list[bool] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)

    @classmethod
    def from_lines(cls, name: str, language: str | None, lines: RawSentences) -> "Document":
        numbers = array("d", range(1, len(lines) + 1))
        return cls(name, LINE, language, lines, numbers, numbers)

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def filled(self) -> np.ndarray:
        """The numbers of the sentences that are not blank lines."""
        return np.flatnonzero([bool(self.kinds or text[:1].isalnum() or tidy(text)) for text in self.texts])

    def evidence(self) -> DocumentSentences:
        """What the aligner sees. A blank line only tells it that a paragraph starts."""
        if len(self.filled) < len(self):
            starts = (np.diff(self.filled, prepend=-2) > 1).tolist()
            return DocumentSentences(RawSentences(self.texts[k] for k in self.filled.tolist()), starts)
        times = list(zip(self.firsts, self.lasts, strict=True)) if self.unit == TIME else None
        return DocumentSentences(self.texts, self.starts_paragraph or None, self.kinds or None, times)

    def text(self, sentences: range) -> str:
        return joined(self.texts[k] if self.kinds else tidy(self.texts[k].replace(BREAK, " ")) for k in sentences)

    def kind(self, sentence: int) -> str:
        return self.kinds[sentence] if self.kinds else TEXT

    def place(self, sentences: range) -> str:
        """Such as "page 3", "line 4-5", "intro.xhtml, paragraph 2" or "00:01:02.500-00:01:04.000"."""
        if not sentences:
            return ""
        part = self.parts[sentences[0]] if self.parts else ""
        first = self.firsts[sentences[0]]
        last = max(self.lasts[k] for k in sentences if not part or self.parts[k] == part)
        if self.unit == TIME:
            return f"{_clock(first)}-{_clock(last)}"
        return f"{part}{', ' * bool(part)}{self.unit} {first:.0f}" + f"-{last:.0f}" * (last > first)


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def split_content(content: Content, name: str, language: str | None) -> Document:
    """Notes come last: where a page puts them differs between a text and its translation."""
    document = Document(name, content.unit, language)
    for kind, pieces, part in sorted(content.paragraphs, key=lambda paragraph: paragraph.kind == NOTE):
        texts = [_NOTE_REFERENCE.sub("", piece.text) for piece in pieces]
        text, ends = "".join(texts), list(accumulate(map(len, texts)))
        cuts = [0, len(text)] if kind == HEADING else sentence_cuts(text, language)
        for start, stop in pairwise(cuts):
            sentence = text[start:stop]
            first = bisect_right(ends, stop - len(sentence.lstrip()))
            last = bisect_right(ends, start + len(sentence.rstrip()) - 1)
            document.texts.append(joined(map(str.strip, sentence.split(BREAK))))
            document.firsts.append(pieces[first].first)
            document.lasts.append(pieces[last].last)
            document.kinds.append(kind)
            document.starts_paragraph.append(start == 0)
            document.parts.append(part)
    return document


def sentence_cuts(text: str, language: str | None) -> Sequence[int]:
    """Where each sentence starts, and the length of the text. Every sentence has a letter or a digit, if any has."""
    language = base_of(language or "en")
    flat = text.replace(BREAK, " ")
    starts = {0, *_starts(flat, language)}
    for start, stop in pairwise([*sorted(starts), len(text)]):
        # sentencex keeps a quotation whole, however many sentences it has.
        if stop - start > _LONG_QUOTATION:
            bare = flat[start:stop].translate(_QUOTES).replace("\x1f", " ")
            starts.update(_after_closers(flat, start + len(bare[:cut].rstrip())) for cut in _starts(bare, language))
    breaks = {found.end() for found in re.finditer(f"{BREAK}\\s*", text)}
    spaces = {found.end() for found in _THAI_SPACE.finditer(text)} - starts - breaks
    cuts = [0]
    for cut, following in pairwise([*sorted((starts | breaks | spaces) - {0, len(text)}), len(text)]):
        before, after = text[max(cuts[-1], cut - 200) : cut].rstrip(), text[cut:following]
        if cut in spaces:
            is_end = min(len(before), len(text) - cut) >= _SHORTEST_THAI_SENTENCE
        else:
            is_end = cut in breaks or _is_end(before, after, language)
        goes_on = _starts_small(after) and not (cut in breaks and _is_label(before, after))
        if is_end and any(map(str.isalpha, before)) and has_words(after) and not goes_on:
            cuts.append(cut)
    return [*cuts, len(text)]


def _is_label(line: str, after: str) -> bool:
    """A short line above a far longer one, as a term above its definition, was not broken for lack of room."""
    return len(line) <= _LONGEST_LABEL and 2 * len(line) < len(after) and not line.endswith(",")


def _starts_small(text: str) -> bool:
    first = text.lstrip()[:1]
    return first.islower() and first.title() != first  # Georgian has only small letters.


def _after_closers(text: str, end: int) -> int:
    found = _CLOSERS.match(text, end)
    return found.end() if found else end


def _starts(text: str, language: str) -> Iterator[int]:
    import sentencex

    offset = 0
    while offset < len(text):
        found = sentencex.get_sentence_boundaries(language, text[offset : offset + _WINDOW])
        starts = [offset + each["start_index"] for each in found if each["start_index"]]
        yield from starts
        offset = starts[-1] if starts and offset + _WINDOW < len(text) else offset + _WINDOW


def _is_end(before: str, after: str, language: str) -> bool:
    if _NO_END.search(before[-8:]) or _QUOTATIVE.match(before[-1:] + after[:1]):
        return False
    return not (language == "de" and _ORDINAL.search(before))
