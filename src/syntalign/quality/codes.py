"""Placeholders that one side of a pair has and the other lacks, and the tags among a sentence's tokens."""

import html
import re
from collections import Counter
from collections.abc import Hashable

from syntalign.corpus.inline import tag_names
from syntalign.data.vocabulary import INVISIBLE
from syntalign.text.placeholders import ICU_START, NUMBERED, PLACEHOLDER, is_numbered_argument

_PLACEHOLDER = re.compile(rf"(?x) (?P<icu>{ICU_START}) | {PLACEHOLDER} | (?P<numbered>{NUMBERED})")
_PRINTF = re.compile(
    r"%(?:(?P<position>\d+)\$|\((?P<name>.*)\))?[-+#0'I_^]*?(?P<size>(?:[\d.]|\*(?:\d\$)?)*)"
    r"(?P<type><PRI\w+>|@|(?:hh|ll|I64|[hlLqjztEO])?[A-Za-z])"
)
_FIELD = re.compile(r"[$%#]?\{+ ?([^{}:!,]*?) ?(?:[:!,].*)?\}+")
# Only strftime has these, and each language writes its dates with fields of its own choice.
_DATE_FIELD = re.compile(r"%[-_^0]?[EO]?[aAbBDeFHIklMrRTyYZ](?![A-Za-z])")
_COUNT = re.compile(r"(?i)[diun>]$|count|num|^\W*[n\d]?\W*$")
_SPACE = re.compile(rf"[\s{INVISIBLE}]")
# A tag in plain text, whose parts a tokenizer may have set apart.
_SPACED_TAG = re.compile(
    r"""< ?/? ?[\w:.-]++(?: ?[\w:. -]+?= ?(?:"[^"<>]*+"|'[^'<>]*+'|[“„«»‘][^=<>]*[”“«»’]))*+ ?/? ?>"""
)
_QUOTES = str.maketrans(dict.fromkeys("“”„«»‘’", '"'))
# The flag for a language's own digits, and a width before a length, at which the tokenizer splits a placeholder.
_SPLIT = re.compile(r"%(?: I(?=[diu])|I \. (?=\d)| (?=\d+l[dux]\b))")
_SPACE_IN_TAG = re.compile(r"""(?<=[</="']) | (?=[/>="'])""")


def without_tags(sentence: str) -> tuple[str, list[str]]:
    """A sentence's tokens, with spaces between them, less the tags among them; and those tags' names."""
    if "<" not in sentence and "&lt;" not in sentence:
        return sentence, []
    sentence = html.unescape(sentence)
    names = tag_names(" ".join(_SPACE_IN_TAG.sub("", tag.translate(_QUOTES)) for tag in _SPACED_TAG.findall(sentence)))
    return _SPACED_TAG.sub(" ", sentence) if names else sentence, names


def without_placeholders(sentence: str) -> str:
    if "%" not in sentence and "{" not in sentence and "$" not in sentence:
        return sentence
    return _PLACEHOLDER.sub(lambda found: " " if _is_meant(found) else found[0], _rejoined(sentence))


def unmatched_placeholders(source: str, target: str) -> tuple[list[str], list[str]]:
    """Those that take another argument than the other side's, or take it as another type."""
    if _DATE_FIELD.search(source) and _DATE_FIELD.search(target) and "%s" not in source:
        return [], []
    ours, theirs = (_arguments(_rejoined(side)) for side in (source, target))
    lost, added = ([one[key] for key in one if key not in other] for one, other in ((ours, theirs), (theirs, ours)))
    if not (lost or added):
        return [], []
    # Where one is missing, all later ones take the wrong argument, but only that one needs mending.
    written = Counter(ours.values()), Counter(theirs.values())
    surplus = written[0] - written[1], written[1] - written[0]
    if not any(surplus):
        return lost, added
    blamed = [list((Counter(side) & more).elements()) for side, more in zip((lost, added), surplus, strict=True)]
    lost, added = blamed if any(blamed) else (lost, added)
    lost = [each for each in lost if not _is_percentage(each, target)]
    return lost, [each for each in added if not _is_percentage(each, source)]


def may_be_count(placeholder: str, sentence: str) -> bool:
    """By its type or its name; or, for a string, by the word after it, as in "%s bytes"."""
    return bool(_COUNT.search(placeholder) or re.match(rf"{re.escape(placeholder)} \w+$", sentence))


def is_last(placeholder: str, sentence: str) -> bool:
    """Only the last argument can be left out without harm to the others."""
    return [*_arguments(_rejoined(sentence)).values()][-1:] == [placeholder]


def _rejoined(sentence: str) -> str:
    return _SPLIT.sub(lambda found: "%." if "." in found[0] else "%", sentence)


def _is_percentage(placeholder: str, other: str) -> bool:
    """Turkish writes 1% as %1."""
    return placeholder[1:].isdecimal() and bool(re.search(rf"(?<![%\d]){placeholder[1:]}\b", other))


def _is_meant(found: re.Match[str]) -> bool:
    return not found["numbered"] or is_numbered_argument(found[0], found.string)


def _arguments(sentence: str) -> dict[Hashable, str]:
    """Each placeholder as written, by the argument that it takes and that one's type."""
    arguments: dict[Hashable, str] = {}
    taken = 0
    for found in filter(_is_meant, _PLACEHOLDER.finditer(sentence)):
        key: Hashable
        written = found[0]
        plain = _SPACE.sub("", written)
        if plain in ("%%", "{...}"):
            continue
        if found["icu"]:
            key = plain[1:].partition(",")[0]
        elif printf := _PRINTF.fullmatch(plain):
            name = printf["name"] or int(printf["position"] or 0)
            if printf["type"] == "m":  # The system's last error takes no argument.
                name = 0
            elif not name:
                name = taken = taken + 1 + printf["size"].count("*")
            key = name, re.sub("i$", "d", printf["type"])
        elif field := _FIELD.fullmatch(plain):
            key = field[1] or str((taken := taken + 1) - 1)
        else:
            key = plain.replace("%L", "%").lstrip("$")
        arguments[key] = written
    return arguments
