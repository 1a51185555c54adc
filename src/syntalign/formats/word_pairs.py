"""Test dictionaries, and the wordnets that one can be built from.

A line of MUSE's is a word and a translation. A line of Upadhyay's is a set of synonyms, a tab, and their translations.
A line of the Open Multilingual Wordnet is a synset, a type such as `deu:lemma`, and a value, divided by tabs.
"""

import re
from collections.abc import Iterable
from itertools import product
from typing import IO

from syntalign.errors import InputError
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log
from syntalign.text.delimited import Row, find_header, read_rows
from syntalign.text.languages import LanguagePair
from syntalign.text.lines import display_name

WordPair = tuple[str, str]

MAX_SYNONYMS = 100

_SYNSET = re.compile(r"\d{8}-[nvars]")
_ROWS_OF_A_TITLE = 6


def read_word_pairs(path: PathName, encoding: str = "utf-8", languages: LanguagePair | None = None) -> list[WordPair]:
    """Each word of a row's first cell, with each word of its second. A header may name other columns."""
    name, rows = display_name(path), list(read_rows(path, encoding))
    if any(_SYNSET.fullmatch(row.cells[0]) for row in rows[:_ROWS_OF_A_TITLE]):
        raise InputError("this is one language's wordnet; give the other language's with --target-wordnet", name)
    rows, columns = _entries([_with_cells(row) for row in rows], languages, name)
    pairs: list[WordPair] = []
    lists = 0
    for line, cells in rows:
        sources, targets = (_words(cells[column]) if column < len(cells) else [] for column in columns)
        if not (sources and targets):
            if cells[0].startswith("#"):
                continue
            problem = "expected a word and its translation, or two lists of synonyms divided by a tab"
            raise InputError(f"{problem}; mend or delete this row", name, line)
        if max(len(sources), len(targets)) > MAX_SYNONYMS:
            raise InputError(f"a cell has more than {MAX_SYNONYMS} words; is this a dictionary?", name, line)
        lists += len(sources) + len(targets) > 2
        pairs += product(sources, targets)
    if not pairs:
        raise InputError("the dictionary is empty", name)
    if lists:
        log.info(f"{name}: {lists:,} rows have several words in a cell, which are read as synonyms.")
    return pairs


def write_word_pairs(pairs: Iterable[WordPair], stream: IO[bytes]) -> None:
    """As MUSE does. No word may hold white space."""
    stream.write("".join(f"{word} {translation}\n" for word, translation in pairs).encode())


def read_wordnet(path: PathName, encoding: str = "utf-8") -> dict[str, list[str]]:
    """Each synset's lemmas. Definitions and examples are left out."""
    name = display_name(path)
    synsets: dict[str, list[str]] = {}
    for line, cells in read_rows(path, encoding):
        synset, kind, lemma = (cell.strip() for cell in [*cells, "", ""][:3])
        is_lemma = kind.lower().rpartition(":")[2] == "lemma"
        if _SYNSET.fullmatch(synset := synset.lower()) and kind:
            if is_lemma and lemma:  # Wiktionary's English file has an empty one.
                # Some wordnets mark satellite adjectives with s, and others with a.
                synsets.setdefault(synset.replace("s", "a"), []).append(lemma)
        elif not synset.startswith("#") and (synsets or line > _ROWS_OF_A_TITLE):
            raise InputError("expected a wordnet's row, such as 02084071-n, deu:lemma and Hund", name, line)
    if not synsets:
        raise InputError("found no lemmas; expected a .tab file of the Open Multilingual Wordnet", name)
    return synsets


def _words(cell: str) -> list[str]:
    """A no-break space within a word divides nothing, as in files of vectors."""
    return re.findall(r"[^ \t\r\n]+", cell.strip())


def _with_cells(row: Row) -> Row:
    """A row of one cell holds an entry if that is two words, and maybe a score."""
    if any(cell.strip() for cell in row.cells[1:]):
        return row
    words = _words(row.cells[0]) if len(row.cells) == 1 else []
    is_entry = len(words) == 2 or (len(words) == 3 and _is_number(words[2]))
    return Row(row.line, words if is_entry and words[0] != "#" else row.cells[:1])


def _is_number(cell: str) -> bool:
    return re.sub(r"[-.,\s]", "", cell).isdecimal()


def _entries(rows: list[Row], languages: LanguagePair | None, name: str) -> tuple[list[Row], tuple[int, int]]:
    """The rows below any title and header, and the columns of the two languages."""
    if header := find_header(rows[:_ROWS_OF_A_TITLE], languages, name):
        below = [row for row in rows[header.index + 1 :] if row.cells != rows[header.index].cells]
        return below, (header.source, header.target)
    if languages:
        log.warning(f"--languages has no effect on {name}, which has no header; its first column is the source.")
    if titles := next((index for index, row in enumerate(rows[:_ROWS_OF_A_TITLE]) if len(row.cells) > 1), 0):
        log.warning(f"{name}: skipping what stands above line {rows[titles].line}, as a title")
        rows = rows[titles:]
    is_numbered = all(len(cells) > 2 and (_is_number(cells[0]) or not cells[0].strip()) for _, cells in rows)
    return rows, (1, 2) if is_numbered else (0, 1)
