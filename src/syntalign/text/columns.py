"""Which row of a table is its header, and which two columns hold the source and the target."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from syntalign.errors import InputError
from syntalign.text.languages import LanguagePair, as_code, base_of, language_code, pick_pair

ROWS_ABOVE_HEADER = 20

_SOURCE, _NEITHER, _TARGET = range(3)
_ROLES = dict.fromkeys(["source", "src", "original", "msgid", "quelltext", "ausgangstext"], _SOURCE) | dict.fromkeys(
    ["target", "tgt", "trg", "translation", "translated", "msgstr", "zieltext", "übersetzung"], _TARGET
)
_ROLE_OR_FILLER = re.compile(
    rf"(?<![^\W_])({'|'.join(_ROLES)}|(?:text|sentence|segment|string|term|word|phrase)s?)(?![^\W_])", re.IGNORECASE
)
_LANGUAGE_NAME = re.compile(r"[^\s.,!?()\[\]]+(?: [^\s.,!?()\[\]]+)?(?: ?[(\[][^()\[\]]+[)\]])?")
_LONGEST_TITLE = 60
# Indonesian, Norwegian and South Ndebele, but far more often the title of a column of numbers.
_NUMBERING = ("id", "no", "nr")


class Header(NamedTuple):
    index: int  # type: ignore[assignment]  # Of the row, among those given.
    source: int
    target: int
    languages: tuple[str | None, str | None]


class _Column(NamedTuple):
    role: int
    position: int
    language: str | None


def find_header(
    rows: Iterable[tuple[int, Sequence[str]]], languages: LanguagePair | None = None, name: str | None = None
) -> Header | None:
    """Look through the first rows, each a line number and its cells, for one that names two languages or roles.

    Raises:
        InputError: There is a header, but it leaves the choice of columns open or lacks the `languages`.
    """
    widest_above = 0
    for index, (line, cells) in enumerate(islice(rows, ROWS_ABOVE_HEADER + 1)):
        titles = [cell.strip() for cell in cells]
        width = sum(map(bool, titles))
        if languages and (positions := _titled(titles, languages)):
            return Header(index, *positions, (as_code(languages[0]), as_code(languages[1])))
        columns = _columns(titles, languages) if width > 1 else []
        # Further down a list of words, "it" and "es" are an entry.
        is_entry = width <= widest_above and all(len(titles[column.position]) <= 3 for column in columns)
        if len({(column.role, column.language) for column in columns}) > 1 and not is_entry:
            if chosen := _choose(columns, languages):
                source, target = chosen
                return Header(index, source.position, target.position, (source.language, target.language))
            named = ", ".join(titles[column.position] for column in columns)
            if languages:
                raise InputError(f"no columns are named {' and '.join(languages)}; there are {named}", name, line)
            raise InputError(f"the table has the columns {named}; choose two of them with --languages", name, line)
        widest_above = max(widest_above, width)
    return None


def _titled(titles: list[str], names: LanguagePair) -> tuple[int, int] | None:
    """The columns whose titles are the very names that the user gave."""
    folded, (source, target) = [title.casefold() for title in titles], map(str.casefold, names)
    return (folded.index(source), folded.index(target)) if folded.count(source) == folded.count(target) == 1 else None


def _columns(titles: list[str], languages: LanguagePair | None) -> list[_Column]:
    """The columns whose title is a role, a language or both, as in "Source text (en-US)"."""
    asked = [base_of(code) for code in map(as_code, languages or ()) if code]
    parts = []
    for position, title in enumerate(titles):
        if 0 < len(title) <= _LONGEST_TITLE:
            roles = {_ROLES[word] for word in _ROLE_OR_FILLER.findall(title.lower()) if word in _ROLES}
            rest = _ROLE_OR_FILLER.sub("", title).strip(" _-:*#\n")
            rest = rest[1:-1] if rest[:1] in "([" and rest[-1:] in ")]" else rest
            if _LANGUAGE_NAME.fullmatch(rest) or (roles and not rest):
                parts.append((max(roles, default=_NEITHER), position, rest))
    if len(parts) < 2:  # Spares loading the names of languages.
        return []
    has_room_for_numbers = sum(map(bool, titles)) > 2
    columns = []
    for role, position, rest in parts:
        language = language_code(rest, asked) if rest else None
        is_number = has_room_for_numbers and rest.lower() in _NUMBERING and language not in asked
        if (language or not rest) and not is_number:
            columns.append(_Column(role, position, language))
    return columns


def _choose(columns: list[_Column], languages: LanguagePair | None) -> tuple[_Column, _Column] | None:
    columns = sorted(columns)
    named = [column for column in columns if column.language]
    with_roles = [column for column in columns if column.role != _NEITHER]
    if [column.role for column in with_roles] != [_SOURCE, _TARGET]:
        with_roles = []
    if languages is None:
        options = [chosen for chosen in (with_roles, named, columns) if len(chosen) == 2]
        return (options[0][0], options[0][1]) if options else None
    for candidates in (named, with_roles, columns):
        if found := pick_pair(languages, [column.language for column in candidates]):
            source, target = candidates[found[0]], candidates[found[1]]
            # Beside two languages, "source" may tell where a row came from, and is surely no translation.
            if target.language or target.role == _TARGET or len(named) < 2:
                return source, target
    return None
