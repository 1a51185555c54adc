"""Word pairs with a rating of their similarity.

SimLex-999, Rare Words, SCWS, WordSim-353, MEN, RG-65 and SemEval-2017 each have their own layout, and all are tables
of two words and a number. SemEval's own files keep the pairs in `data/X.data.txt` and the numbers in `keys/X.gold.txt`.
"""

import re
from collections import Counter
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from syntalign.errors import InputError
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log
from syntalign.text.delimited import SAMPLE_LINES, Row, likely_separators, rows_of
from syntalign.text.lines import display_name, read_lines

Rating = tuple[str, str, float]

_NUMBER = re.compile(r"[-+−]?(?:\d{1,30}(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d{1,2})?")
_NO_RATING = re.compile(r"|\W*\d.*|#.*|n/?a|nan|null|-?inf(?:inity)?|[-?]", re.IGNORECASE)
_WORD_TITLE = re.compile(r"(?:word|term|wort|w)([12])")
# The first of these that a header has is the column of ratings.
_RATING_TITLES = ("simlex999", "similarity", "score", "rating", "sim", "gold", "humanmean", "averagescore", "mean")
_ROWS_ABOVE_DATA = 30
# SCWS's own file: a number, each word with its part of speech, each word in its context, and the mean rating.
_SCWS_CONTEXT = 5


class _RatingColumns(NamedTuple):
    first: int
    second: int
    rating: int


def read_ratings(path: PathName, keys: PathName | None = None, encoding: str = "utf-8") -> list[Rating]:
    """`keys` holds a rating for each pair of a file that has none; SemEval's is found by its name."""
    name, lines = display_name(path), list(read_lines(path, encoding))
    separator = likely_separators(lines[:SAMPLE_LINES])[0]
    divided = [row._replace(cells=[cell.strip() for cell in row.cells]) for row in rows_of(lines, separator, name)]
    spaced = [Row(number, line.split()) for number, line in enumerate(lines, 1) if line.strip()]
    if keys is None:
        for rows in (divided, spaced):
            if columns := _usual_columns(rows):
                return _rated_rows(rows, columns, name)
        keys = _semeval_keys(Path(path))
    if keys is None:
        raise InputError("found no rows of two words and a rating; if the ratings are apart, give them as --keys", name)
    return _with_keys(divided, name, keys, encoding)


def _number(cell: str) -> float | None:
    return float(cell.replace(",", ".").replace("−", "-")) if _NUMBER.fullmatch(cell) else None


def _usual_columns(rows: list[Row]) -> _RatingColumns | None:
    """The columns that most of the first rows suggest."""
    votes = Counter(filter(None, (_suggested(row.cells) for row in rows[:SAMPLE_LINES])))
    return votes.most_common(1)[0][0] if 4 * votes.total() >= min(len(rows), SAMPLE_LINES) > 0 else None


def _suggested(cells: list[str]) -> _RatingColumns | None:
    """The first two words, and the first number after them, or else the last before them."""
    if len(cells) > 7 and "<b>" in cells[_SCWS_CONTEXT]:
        return _RatingColumns(1, 3, 7)
    numbers = [column for column, cell in enumerate(cells) if _NUMBER.fullmatch(cell)]
    words = [column for column, cell in enumerate(cells) if cell and not _NUMBER.fullmatch(cell)]
    if len(words) < 2 or not numbers:
        return None
    return _RatingColumns(words[0], words[1], next((column for column in numbers if column > words[1]), numbers[-1]))


def _rated_rows(rows: list[Row], usual: _RatingColumns, name: str) -> list[Rating]:
    first = next(index for index, row in enumerate(rows) if _rating(row.cells, usual))
    above = rows[:first] if first <= _ROWS_ABOVE_DATA else []
    header = next((row for row in reversed(above) if len(row.cells) > 2 and any(map(_is_title, row.cells))), None)
    columns = _named_columns(header, rows[first], usual, name) if header else usual
    titles = list(takewhile(lambda row: row != header and (header or not _is_faulty(row.cells, columns)), above))
    if any(not row.cells[0].startswith("#") for row in titles):
        log.warning(f"{name}: skipping what stands above line {rows[len(titles)].line}, as a title")
    ratings = []
    for line, cells in rows[len(titles) :]:
        # An unquoted decimal comma would cut the rating short.
        if header and columns.rating == len(header.cells) - 1 == len(cells) - 2 and cells[-1].isdecimal():
            raise InputError("the row has more cells than the header; write ratings with a decimal point", name, line)
        if rating := _rating(cells, columns):
            ratings.append(rating)
        elif not (cells[0].startswith("#") or (header and cells == header.cells) or _is_rule(cells)):
            where = f"in columns {columns.first + 1}, {columns.second + 1} and {columns.rating + 1}"
            raise InputError(
                f"expected two words and a rating such as 7.5 {where}; mend or delete this row", name, line
            )
    return ratings


def _rating(cells: list[str], columns: _RatingColumns) -> Rating | None:
    if len(cells) <= max(columns):
        return None
    first, second, rating = cells[columns.first], cells[columns.second], _number(cells[columns.rating])
    return (first, second, rating) if first and second and rating is not None else None


def _is_rule(cells: list[str]) -> bool:
    return not "".join(cells).strip("-= ")


def _is_faulty(cells: list[str], columns: _RatingColumns) -> bool:
    """Whether a row without a rating is a pair that has lost it, and no title."""
    if len(cells) <= max(columns) or not (cells[columns.first] and cells[columns.second]):
        return False
    return bool(_NO_RATING.fullmatch(cells[columns.rating]))


def _title(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.lower())


def _is_title(cell: str) -> bool:
    return _title(cell) in _RATING_TITLES or bool(_WORD_TITLE.fullmatch(_title(cell)))


def _named_columns(header: Row, first: Row, usual: _RatingColumns, name: str) -> _RatingColumns:
    titles = list(map(_title, header.cells))
    words = {found[1]: column for column, title in enumerate(titles) if (found := _WORD_TITLE.fullmatch(title))}
    rating = next((titles.index(title) for title in _RATING_TITLES if title in titles), None)
    if len(words) == 1:
        raise InputError("the header names only one of word1 and word2", name, header.line)
    if rating is None and words:
        numeric = [title for title, cell in zip(header.cells, first.cells, strict=False) if _NUMBER.fullmatch(cell)]
        if len(numeric := [title for title in numeric if _title(title) not in ("", "id", "index")]) > 1:
            raise InputError(f"any of {', '.join(numeric)} may be the rating; name its column score", name, header.line)
    return _RatingColumns(
        words.get("1", usual.first), words.get("2", usual.second), usual.rating if rating is None else rating
    )


def _semeval_keys(pairs: Path) -> Path | None:
    if ".data." not in pairs.name:
        return None
    keys = pairs.name.replace(".data.", ".gold.")
    return next(filter(Path.is_file, (pairs.resolve().parent.parent / "keys" / keys, pairs.with_name(keys))), None)


def _with_keys(rows: list[Row], name: str, keys: PathName, encoding: str) -> list[Rating]:
    pairs, ratings = [], []
    for line, cells in rows:
        words = cells[0].split() if len(cells) == 1 else [cell for cell in cells if cell]
        if len(words) != 2:
            raise InputError("beside a file of keys, each row must hold two words, divided by a tab", name, line)
        pairs.append(words)
    for line, text in enumerate(read_lines(keys, encoding), 1):
        if text := text.strip(' \t;,"'):
            if (rating := _number(text)) is None:
                raise InputError("expected one rating, such as 2.5, on each line", display_name(keys), line)
            ratings.append(rating)
    if len(pairs) != len(ratings):
        problem = f"there are {len(ratings):,} ratings for the {len(pairs):,} pairs of {name}; each pair needs one"
        raise InputError(problem, display_name(keys))
    return [(first, second, rating) for (first, second), rating in zip(pairs, ratings, strict=True)]
