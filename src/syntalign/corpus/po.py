"""gettext's PO catalogues, an entry at a time."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from syntalign.corpus.units import FUZZY, Unit
from syntalign.errors import InputError
from syntalign.text.lines import MAX_LINE_BYTES

_KEYWORD_LINE = re.compile(r'(msgctxt|msgid|msgid_plural|msgstr|msgstr\[\d\])?\s*("(?:[^"\\]|\\.)*+")')
_CHARSET = re.compile(rb'^"Content-Type:[^"\n]*charset=([\w.:-]+)', re.MULTILINE | re.IGNORECASE)


class Entry(NamedTuple):
    lines: range  # With the comments and blank lines above it, counted from 1.
    units: list[Unit]  # None in the header, and two where there is a plural.


class _Text(str):
    """polib would also end lines at form feeds and at Unicode's separators, which a message may hold."""

    def splitlines(self, keepends: bool = False) -> list[str]:  # type: ignore[override]
        return self.split("\n")


def declared_encoding(start: bytes) -> str:
    found = _CHARSET.search(start)
    # A template says CHARSET, and a byte order mark outranks what the header says.
    return found[1].decode() if found and found[1] != b"CHARSET" and not start.startswith(b"\xef\xbb\xbf") else "utf-8"


def read_entries(lines: Iterable[str], name: str) -> Iterator[Entry]:
    import polib

    languages: tuple[str | None, str | None] = None, None
    for span, start, is_fuzzy, text in _divided(lines, name):
        try:
            catalogue: Any = polib.pofile(_Text(text), encoding="utf-8")
        except (OSError, ValueError):
            raise InputError("a PO entry is msgctxt (if any), msgid and msgstr, in that order", name, start) from None
        if not catalogue:
            languages = catalogue.metadata.get("X-Source-Language") or None, catalogue.metadata.get("Language") or None
        pairs = [pair for entry in catalogue for pair in _pairs(entry)]
        yield Entry(span, [Unit(pair, languages, start, FUZZY if is_fuzzy else None) for pair in pairs])


def _pairs(entry: Any) -> list[tuple[str, str]]:
    forms = entry.msgstr_plural
    singular = entry.msgid, forms.get(0, entry.msgstr)
    return [singular, (entry.msgid_plural, forms[1])] if 1 in forms else [singular]


def _divided(lines: Iterable[str], name: str) -> Iterator[tuple[range, int, bool, str]]:
    """Each entry's lines, its first that is no comment, whether it is fuzzy, and its text without comments."""
    kept: list[str] = []
    first = start = number = 1
    size, is_fuzzy, has_translation = 0, False, False
    for number, line in enumerate(map(str.strip, lines), 1):
        if has_translation and not line.startswith(('"', "msgstr")):
            yield range(first, number), start, is_fuzzy, "\n".join(kept)
            kept, first, size, is_fuzzy, has_translation = [], number, 0, False, False
        if line.startswith("#,"):
            is_fuzzy |= "fuzzy" in map(str.strip, line[2:].split(","))
        elif line.startswith("#~"):  # The flags above were an obsolete entry's.
            is_fuzzy = False
        elif line and not line.startswith("#"):
            if not (found := _KEYWORD_LINE.fullmatch(line)):
                raise InputError('a PO line is a comment, or msgid or msgstr and a "quoted text"', name, number)
            start = start if kept else number
            kept.append(f"{found[1] or ''} {found[2]}")
            has_translation |= line.startswith("msgstr")
            if (size := size + len(line)) > MAX_LINE_BYTES:
                raise InputError(f"the entry is longer than {MAX_LINE_BYTES >> 20} MiB", name, start)
    if kept:
        yield range(first, number + 1), start, is_fuzzy, "\n".join(kept)
