"""Subtitles in SRT, WebVTT or SBV, whatever the file is called. A sentence may run over several cues."""

import html
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from syntalign.documents.paragraphs import (
    CUE,
    SENTENCE_END,
    TIME,
    Content,
    Fragment,
    Paragraph,
    has_words,
    joined,
    space_between,
    tidy,
)
from syntalign.documents.plain import decoded
from syntalign.runtime.progress import log

_STAMP = r"(?:\d{1,2}:)?\d\d?:\d\d[.,]\d{1,3}"
TIMING = re.compile(rf"^ *{_STAMP}(?: *--> *|,){_STAMP}(?: .*)?\r?$", re.MULTILINE)

_LONGEST_PAUSE = 3  # Seconds, within a sentence.
_MOST_CUES = 8  # In a sentence. Past that, the cues lack punctuation.
_MARKUP = re.compile(r"<rt>[^<]*|</?[a-zA-Z\d][^<>]*>|\{\\[^{}]*\}")
_SPEAKER = re.compile(r"(?:[-–—](?!\d)|>>)\s*")
_NAME = re.compile(r"[A-ZÀ-ÞА-Я]{2,20}(?: [A-ZÀ-ÞА-Я\d]{1,20})?: (?=.*[a-zа-я])")
_BRACKETED = r"[(\[（【][^()\[\]（）【】]*[)\]）】]"
_SOUND = re.compile(rf"(?:{_BRACKETED} ?)+|[♪♫].*[♪♫]")
_OPENING_SOUND = re.compile(rf"({_BRACKETED}):? (?=[A-ZÀ-ÞА-Я¿¡])")
_ELLIPSES = ("...", "…")


class _Cue(NamedTuple):
    lines: list[str]
    start: float
    end: float


def read_subtitles(data: bytes, name: str, encoding: str) -> Content:
    cues = _in_one_language(sorted(_cues(decoded(data, name, encoding)), key=lambda cue: cue.start), name)
    is_punctuated = _MOST_CUES * sum(bool(SENTENCE_END.search(cue.lines[-1])) for cue in cues) >= len(cues)
    paragraphs: list[Paragraph] = []
    for lines, start, end in cues:
        for is_new, text in _turns(lines):
            pieces = paragraphs[-1].pieces if paragraphs else []
            if pieces and is_punctuated and not is_new and len(pieces) < _MOST_CUES and _runs_on(pieces, text, start):
                before = pieces[-1].text
                if before.endswith(_ELLIPSES) and text.startswith(_ELLIPSES):  # They only say that the cue goes on.
                    before, text = before.rstrip(".… "), text.lstrip(".… ")
                pieces[-1] = pieces[-1]._replace(text=before + space_between(before, text))
                pieces.append(Fragment(text, start, end))
            else:
                paragraphs.append(Paragraph(CUE, [Fragment(text, start, end)]))
    return Content(paragraphs, TIME)


def is_sound(sentence: str) -> bool:
    """Whether it describes a sound or gives a song's words, as only subtitles for the deaf may do."""
    return _SOUND.fullmatch(sentence) is not None


def _cues(text: str) -> Iterator[_Cue]:
    import pysubs2

    is_vtt = text.lstrip().startswith("WEBVTT")
    if is_vtt:  # pysubs2 would take comments and the names of cues for text.
        blocks = ((block, TIMING.search(block)) for block in text.split("\n\n"))
        text = "\n\n".join(block[found.start() :] for block, found in blocks if found)
    shown: list[str] = []
    for event in pysubs2.SSAFile.from_string(text, "vtt" if is_vtt else "srt", keep_html_tags=True):
        lines = [tidy(html.unescape(line)) for line in _MARKUP.sub("", event.text).split(r"\N")]
        lines = list(filter(has_words, lines))
        # Captions that roll up show their last line again, above the new one.
        new = lines[1:] if is_vtt and lines[:1] == shown[-1:] and len(lines[0] if lines else "") > 20 else lines
        shown = lines or shown
        if new:
            yield _Cue(new, event.start / 1000, event.end / 1000)


def _in_one_language(cues: list[_Cue], name: str) -> list[_Cue]:
    """Subtitles in another script often repeat the original under each cue."""

    def is_latin(line: str) -> bool:
        return all(unicodedata.name(letter, "").startswith("LATIN") for letter in line if letter.isalpha())

    own = [[line for line in cue.lines if not is_latin(line)] for cue in cues]
    if 2 * sum(0 < len(lines) < len(cue.lines) for cue, lines in zip(cues, own, strict=True)) <= len(cues):
        return cues
    log.warning(f"{name}: its cues hold two languages; leaving out the lines in Latin letters")
    return [cue._replace(lines=lines or cue.lines[:1]) for cue, lines in zip(cues, own, strict=True)]


def _turns(lines: list[str]) -> list[tuple[bool, str]]:
    """What each speaker of a cue says, and whether a dash or a name marks the speaker as new."""
    turns: list[tuple[bool, str]] = []
    for line in lines:
        dash = _SPEAKER.match(line)
        line = line[dash.end() :] if dash else line
        if (sound := _OPENING_SOUND.match(line)) and has_words(sound[1]):
            turns.append((True, sound[1]))
            line = line[sound.end() :]
        name = _NAME.match(line)
        if dash or name or not turns or is_sound(line) or is_sound(turns[-1][1]):
            turns.append((bool(dash or name), line[name.end() :] if name else line))
        else:
            turns[-1] = turns[-1][0], joined([turns[-1][1], line])
    return turns


def _runs_on(pieces: list[Fragment], text: str, start: float) -> bool:
    before = pieces[-1]
    if is_sound(before.text) or is_sound(text):
        return False
    if text.lstrip(".… ")[:1].islower():
        return start - before.last < 3 * _LONGEST_PAUSE
    return start - before.last < _LONGEST_PAUSE and not SENTENCE_END.search(before.text)
