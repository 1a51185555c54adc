"""Which row of a table is its header, and which two columns hold the source and the target."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

from syntalign.errors import InputError, UsageError
from syntalign.runtime.progress import log
from syntalign.text.languages import LanguagePair, NoPairsError, as_code, base_of, language_code, pick_pair

ROWS_ABOVE_HEADER = 20
# The column in which `filter` says what is wrong with a pair.
NOTE_TITLE = "syntalign_finding"

# Two titles, or numbers from 1.
ColumnPair = tuple[str | int, str | int]
# The first rows of a table, each a line number and its cells.
Sample = Sequence[tuple[int, Sequence[str]]]

_SOURCE, _NEITHER, _TARGET = range(3)
_ROLES = dict.fromkeys(["source", "src", "original", "msgid", "quelltext", "ausgangstext"], _SOURCE) | dict.fromkeys(
    ["target", "tgt", "trg", "translation", "translated", "msgstr", "zieltext", "übersetzung"], _TARGET
)
_ROLE_OR_FILLER = re.compile(
    rf"(?<![^\W_])({'|'.join(_ROLES)}|(?:text|sentence|segment|string|term|word|phrase)s?)(?![^\W_])", re.IGNORECASE
)
_CAMEL_HUMP = re.compile("(?<=[a-z]{3})(?=Text$|Sentence$|Segment$|String$)")
_LANGUAGE_NAME = re.compile(r"[^\s.,!?()\[\]]+(?: [^\s.,!?()\[\]]+)?(?: ?[(\[][^()\[\]]+[)\]])?")
_LONGEST_TITLE = 60
# Indonesian, Norwegian and South Ndebele, but far more often the title of a column of numbers.
_NUMBERING = ("id", "no", "nr")
# The titles of a column of ids, from the surest down.
_ID_TITLES = (
    "id",
    "(?:segment|seg|sentence|sent|string|message|pair|row|line|unit|verse|tu|uu|gu|u|s)[ _-]?(?:id|key|no|number)",
    "key|identifier|verse|vref|ref|idx|index|no|nr|number|#|__index_level_0__",
)
# Titles of a source and a target that name no language, without case, spaces or underscores; from the surest down.
_TITLE_PAIRS = (
    *(
        (stem + first, stem + second)
        for stem in ("sentence", "sent", "text", "segment", "string", "side", "language", "lang", "column", "col", "l")
        for first, second in ("01", "12", "ab")
    ),
    *((f"input{end}", f"{other}{end}") for end in ("", "s", "text") for other in ("output", "target")),
    *((role, other) for role in ("source", "src") for other in ("reference", "ref", "hypothesis", "hyp", "mt")),
    *(("text", other) for other in ("translation", "translatedtext")),
    ("english", "nonenglish"),
)
_ADDRESS = re.compile(r"\s*(?:\w+://|www\.)\S*\s*")


class Header(NamedTuple):
    index: int  # type: ignore[assignment]  # Of the row, among those given.
    source: int
    target: int
    languages: tuple[str | None, str | None]


class Layout(NamedTuple):
    """Where a table's pairs are. Columns count from 0. Without a header, `titles` is the first row."""

    source: int
    target: int
    id: int | None
    languages: tuple[str | None, str | None]
    titles: Sequence[str]
    header_line: int = 0

    def pair_in(self, line: int, cells: Sequence[Any]) -> tuple[int, Any, Any, Any] | None:
        """A row's line, source, target and id. None for a title, or for the header, which joined tables repeat."""
        source, target, key, _, titles, header_line = self
        if len(cells) < len(titles):
            cells = [*cells, *[None] * (len(titles) - len(cells))]
        if line <= header_line or (cells[source] == titles[source] and cells[target] == titles[target] and header_line):
            return None
        return line, cells[source], cells[target], None if key is None else cells[key]

    def notice(self, name: str) -> None:
        if self.header_line:
            source, target = (self.titles[column].strip() for column in (self.source, self.target))
            log.info(
                f"{name}: reading the columns {source!r} and {target!r}, under the header on line {self.header_line}"
            )
        else:
            log.warning(
                f"{name}: no header is known, so the first row is a pair; if it is one, give its titles to --columns"
            )


class _Column(NamedTuple):
    role: int
    position: int
    language: str | None


def column_pair(columns: str | Sequence[str | int] | None) -> ColumnPair | None:
    """The two columns that a user gave."""
    if columns is None:
        return None
    names = [str(name).strip() for name in (columns.split(",") if isinstance(columns, str) else columns)]
    chosen = [int(name) if name.isdecimal() and len(name) < 9 else name for name in names]
    if len(chosen) != 2 or not all(chosen) or chosen[0] == chosen[1]:
        raise UsageError(f"--columns needs two titles, or two numbers from 1 as in 2,4, and not {columns!r}")
    return chosen[0], chosen[1]


def header_layout(rows: Sample, languages: LanguagePair | None, columns: ColumnPair | None, name: str) -> Layout | None:
    """The layout of a table that has a header, perhaps under a title."""
    if columns is None:
        if (header := find_header(rows, languages, name)) is None:
            return _layout_by_title_pair(rows)
        line, titles = rows[header.index]
        layout = _layout(titles, (header.source, header.target), line)._replace(languages=header.languages)
        _check_no_ids(layout, [cells for _, cells in rows[header.index + 1 :]], name)
        return layout
    by_number = all(isinstance(column, int) for column in columns)
    for line, titles in rows[: ROWS_ABOVE_HEADER + 1]:
        if (positions := _positions(titles, columns)) is None:
            continue
        known = {column.position for column in _columns(_stripped(titles), languages)}
        known.update(_title_pair(titles) or ())
        if not by_number or known >= set(positions) or _id_column(titles, positions) is not None:
            return _layout(titles, positions, line)
        if all(titles[position].strip() for position in positions):
            break  # The first full row is no header.
    return None


def layout_without_header(rows: Sample, columns: ColumnPair | None, name: str) -> Layout:
    line, widest = max(rows, key=lambda row: len(row[1])) if columns else rows[0]
    filled = [position for position, cell in enumerate(widest) if cell.strip()]
    if columns is None and len(filled) <= 2 <= len(widest):
        source, target = filled if len(filled) == 2 else (0, 1)
        return Layout(source, target, None, (None, None), widest[: target + 1])
    if columns and (positions := _positions([""] * len(widest), columns)):
        return Layout(*positions, None, (None, None), widest)
    found = f"the table has {len(widest)} column{'s' * (len(widest) != 1)}"
    found += " and no header that we know" if columns is None else ", and not {} and {}".format(*columns)
    raise InputError(f"{found}; {likely_columns([cells for _, cells in rows])}", name, line)


def named_layout(
    titles: Sequence[str],
    rows: Sequence[Sequence[Any]],
    languages: LanguagePair | None,
    columns: ColumnPair | None,
    name: str,
) -> Layout:
    """For data whose columns surely have titles, such as Parquet or a data frame. `rows` are the first few.

    The fields of a nested column are titled as in "translation.en".
    """
    short = [title.removeprefix("translation.") for title in titles]
    cells = [[cell if isinstance(cell, str) else "" for cell in row] for row in rows]
    if columns is None and (layout := header_layout([(0, short)], languages, None, name)):
        _check_no_ids(layout, rows, name)
        return layout
    key = _id_column(short, ())
    with_text = [k for k in range(len(titles)) if k != key and titles[k] != NOTE_TITLE and any(row[k] for row in cells)]
    if columns is None and len(with_text) == 2:
        log.info(f"{name}: reading the columns {titles[with_text[0]]!r} and {titles[with_text[1]]!r}")
        return _layout(short, (with_text[0], with_text[1]))
    if columns and (positions := _positions(titles, columns) or _positions(short, columns)):
        return _layout(short, positions)
    lack = "" if columns is None else ", and not {} and {}".format(*columns)
    raise InputError(f"the columns are {', '.join(titles[:50])}{lack}; {likely_columns(cells, titles)}", name)


def likely_columns(rows: Sequence[Sequence[str]], titles: Sequence[str] = ()) -> str:
    """Advice that names the two columns with most text. Addresses and cells that repeat count for little."""
    texts = [{row[k] for row in rows if k < len(row)} for k in range(max(map(len, rows), default=0))]
    sizes = [
        sum(sum(map(str.isalpha, cell)) for cell in cells if not (_ADDRESS.fullmatch(cell) or _is_key(cell)))
        for cells in texts
    ]
    best = sorted(sorted(range(len(sizes)), key=lambda k: -sizes[k])[:2])
    if len(best) < 2 or not all(sizes[k] for k in best):
        return "a corpus needs two columns of text, which --columns picks by title or number"
    shown = [titles[k] if titles and titles[k].isidentifier() else str(k + 1) for k in best]
    return f"the sentences seem to be in columns {shown[0]} and {shown[1]}, so try --columns {shown[0]},{shown[1]}"


def _check_no_ids(layout: Layout, rows: Sequence[Sequence[Any]], name: str) -> None:
    """In a table of two columns, only its cells tell whether "id" is Indonesian."""
    for column in layout[:2]:
        if layout.titles[column].strip().lower() not in _NUMBERING:
            continue
        cells = [str(cell) for row in rows for cell in row[column : column + 1] if isinstance(cell, str | int)]
        if any(cells) and all(map(_is_key, filter(None, cells))):
            remedy = "a corpus needs a column for each language, as a dataset's flatten() gives"
            raise InputError(f"the column {layout.titles[column]!r} holds ids and no sentences; {remedy}", name)


def _layout_by_title_pair(rows: Sample) -> Layout | None:
    """Only a row that is wider than all above it can be such a header."""
    # pandas numbers the columns that have no titles, and leaves the title of its index empty.
    if len(rows) > 1 and (first := list(rows[0][1])) in (["0", "1"], ["", "0", "1"]):
        has_words = any(character.isalpha() for _, cells in rows for cell in cells for character in cell)
        return _layout(first, (len(first) - 2, len(first) - 1), rows[0][0]) if has_words else None
    widest = 1
    for line, titles in rows[: ROWS_ABOVE_HEADER + 1]:
        width = sum(map(bool, _stripped(titles)))
        if width > widest and (positions := _title_pair(titles)):
            return _layout(titles, positions, line)
        widest = max(widest, width)
    return None


def _title_pair(titles: Sequence[str]) -> tuple[int, int] | None:
    bare = [re.sub(r"[\s_-]", "", title.lower()) for title in titles]
    return next(((bare.index(a), bare.index(b)) for a, b in _TITLE_PAIRS if a in bare and b in bare), None)


def _is_key(cell: str) -> bool:
    return cell.isascii() and " " not in cell and any(character in "0123456789_/" for character in cell)


def _stripped(cells: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in cells]


def _positions(titles: Sequence[str], columns: ColumnPair) -> tuple[int, int] | None:
    folded = [title.casefold() for title in _stripped(titles)]
    source, target = (
        column - 1 if isinstance(column, int) else [*folded, column.casefold()].index(column.casefold())
        for column in columns
    )
    return (source, target) if source != target and max(source, target) < len(titles) else None


def _layout(titles: Sequence[str], positions: tuple[int, int], header_line: int = 0) -> Layout:
    named = {column.position: column.language for column in _columns(_stripped(titles), None)}
    languages = named.get(positions[0]), named.get(positions[1])
    return Layout(*positions, _id_column(titles, positions), languages, titles, header_line)


def _id_column(titles: Sequence[str], sides: Sequence[int]) -> int | None:
    others = [(position, title.strip(" .").lower()) for position, title in enumerate(titles) if position not in sides]
    return next(
        (position for pattern in _ID_TITLES for position, title in others if re.fullmatch(pattern, title)), None
    )


def find_header(
    rows: Iterable[tuple[int, Sequence[str]]], languages: LanguagePair | None = None, name: str | None = None
) -> Header | None:
    """Look through the first rows, each a line number and its cells, for one that names two languages or roles.

    Raises:
        InputError: There is a header, but it leaves the choice of columns open or lacks the `languages`.
    """
    widest_above = 0
    for index, (line, cells) in enumerate(islice(rows, ROWS_ABOVE_HEADER + 1)):
        titles = _stripped(cells)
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
                lack = f"no columns are named {' and '.join(languages)}; there are {named}"
                raise NoPairsError(lack, name, line, languages)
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
            title = _CAMEL_HUMP.sub(" ", title.removeprefix("translation."))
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
