"""A user's terms and their translations: a table or workbook, header or not; TBX, or MUSE's two words a line."""

import re
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple

from syntalign.corpus import workbook
from syntalign.corpus.bilingual import xml_encoding
from syntalign.corpus.files import CorpusFile, Request
from syntalign.errors import InputError
from syntalign.formats.dictionary import parsed_score, unescape_formula
from syntalign.formats.tbx import STATUS, Concept, Synonym, forbids, read_tbx
from syntalign.formats.word_pairs import MAX_SYNONYMS
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log
from syntalign.text.delimited import SAMPLE_LINES, Row, find_header, likely_separators, rows_of
from syntalign.text.languages import LanguagePair, NoPairsError, as_code, base_of, pick_pair, pick_variants
from syntalign.text.lines import display_name, lines_in, open_input

_XML = re.compile(r"\s*<(\?xml|!DOCTYPE|martif|tbx)\b")
_COMMENT = re.compile(r"#(\s|$)")
_TYPED_DIVIDER = re.compile(r"\s*(?:\|\|\||\t|=>?|->|→)\s*|\s+[-–—]\s+|\s*:\s+|\s{2,}")
_SYNONYM_DIVIDER = re.compile(r"(?<=\w)\s*(?:;\s+|\|\s*)(?=\w)")
_TITLES = {"term", "word", "source", "translation", "target", "equivalent"}


class GlossaryEntry(NamedTuple):
    source: str
    target: str
    score: float = 1.0  # Below 1 only in a dictionary that syntalign wrote.
    # A deprecated or superseded term is listed so that it is avoided.
    source_is_forbidden: bool = False
    target_is_forbidden: bool = False

    @property
    def is_translation(self) -> bool:
        return not (self.source_is_forbidden or self.target_is_forbidden)

    def turned(self) -> "GlossaryEntry":
        return GlossaryEntry(self.target, self.source, self.score, self.target_is_forbidden, self.source_is_forbidden)


def read_glossary(
    path: PathName, languages: LanguagePair | None = None, encoding: str = "utf-8"
) -> list[GlossaryEntry]:
    """`languages` choose among those that the file names."""
    name = display_name(path)
    if {".tbx", ".xml"} & set(Path(name.lower()).suffixes):
        with open_input(path) as stream:
            glosses = _from_concepts(read_tbx(stream.read(), name, xml_encoding(encoding)), languages, name)
    elif workbook.matches(file := CorpusFile(path, Request(encoding=encoding))):
        glosses = _from_sheets(workbook.sheet_rows(file), languages, name)
    elif _XML.match("".join((lines := list(lines_in(file.blocks())))[:3])):
        glosses = _from_concepts(read_tbx("\n".join(lines).strip().encode(), name, "utf-8"), languages, name)
    else:
        glosses = _from_rows(*_rows(lines, name), languages, name)
    if not glosses:
        raise InputError("found no terms; give each term a row, with a tab or a comma before its translation", name)
    return glosses


def _from_concepts(concepts: list[Concept], languages: LanguagePair | None, name: str) -> list[GlossaryEntry]:
    """Private codes, which `dictionary` writes when it knows no languages, fit any."""
    spellings = dict.fromkeys(code for concept in concepts for code in concept)
    codes = list(dict.fromkeys(as_code(code) or code.lower() for code in spellings))
    bases = list(dict.fromkeys(code if code.startswith("x-") else base_of(code) for code in codes))
    both = next(((names[0], names[1]) for names in (bases, codes) if len(names) == 2), None)
    wanted = languages or both
    if languages and both and any(private := [not code or code.startswith("x-") for code in both]):
        order = pick_pair(languages, [None if hidden else code for code, hidden in zip(both, private, strict=True)])
        wanted = (both[order[0]], both[order[1]]) if order else None
    glosses, fits = [], False
    for concept in concepts:
        terms = list(concept.values())
        if wanted and (sides := pick_variants(wanted, list(concept))):
            fits = True
            glosses += _all_pairs(*([term for k in side for term in terms[k]] for side in sides), name=name)
    if codes and not fits:
        lack = f"not {' and '.join(languages)}" if languages else "and two are needed; choose with --languages"
        raise InputError(f"the terms are in {', '.join(codes)}, {lack}", name)
    return glosses


def _from_sheets(sheets: list[list[Row]], languages: LanguagePair | None, name: str) -> list[GlossaryEntry]:
    """Every sheet with a header for the languages, or for those of the first one; or else the first with any terms."""
    glosses, lacking = [], []
    for rows in sheets:
        try:
            if header := find_header(rows, languages, name):
                glosses += _from_rows(rows, True, languages, name)
                source, target = header.languages
                languages = languages or ((source, target) if source and target else None)
        except NoPairsError as error:
            lacking.append(error)
    if lacking and not glosses:
        raise lacking[0]
    return glosses or next(filter(None, (_from_rows(rows, True, languages, name) for rows in sheets)), [])


def _rows(lines: list[str], name: str) -> tuple[list[Row], bool]:
    """The rows, and whether they come from a table rather than from lines that were typed."""
    lines = ["" if _COMMENT.match(line) and not re.search("[\t,;]", line) else line for line in lines]
    separator, filled = likely_separators(lines[:SAMPLE_LINES])[0], [line for line in lines if line.strip()]
    if 2 * sum(separator in line for line in filled) >= len(filled):
        return list(rows_of(lines, separator, name)), True
    rows: list[Row] = []
    for number, line in enumerate(lines, 1):
        cells = line.split() if len(line.split()) == 2 else _TYPED_DIVIDER.split(line.strip())
        if len(cells) == 1 and " " in cells[0] and rows and len(rows[-1].cells) > 1:
            raise InputError("cannot tell the term from its translation; put a tab between them", name, number)
        if line.strip():
            rows.append(Row(number, cells))
    return rows, False


def _from_rows(rows: list[Row], is_table: bool, languages: LanguagePair | None, name: str) -> list[GlossaryEntry]:
    header = score_column = None
    statuses: dict[int, str] = {}
    # In MUSE's format, "it es" is an entry, and names no columns in the wrong languages.
    with nullcontext() if is_table else suppress(InputError):
        header = find_header(rows, languages, name)
    if header:
        titles, columns = rows[header.index].cells, [header.source, header.target]
        rows = [row for row in rows[header.index + 1 :] if row.cells != titles]
        names = [title.strip().lower() for title in titles]
        score_column = names.index("score") if {"score", "count"} <= set(names) else None
        statuses = {column: title for column, title in enumerate(names) if STATUS.search(title)}
    else:
        # Neither numbers nor empty cells are terms.
        with_words = {place for row in rows for place, cell in enumerate(row.cells) if any(map(str.isalpha, cell))}
        columns = [place for place in sorted(with_words) if _mostly_words(rows, place)][:2]
        if len(columns) < 2:
            return []
        rows = rows[_TITLES.issuperset(_cell(rows[0], column).strip().lower() for column in columns) :]
    glosses, incomplete = [], []
    for row in rows:
        is_forbidden = any(forbids(title, _cell(row, column)) for column, title in statuses.items())
        source, target = (
            [Synonym(text, forbidden) for text in _SYNONYM_DIVIDER.split(unescape_formula(_cell(row, column)))]
            for column, forbidden in zip(columns, (False, is_forbidden), strict=True)
        )
        try:
            score = parsed_score(_cell(row, score_column).strip() or "1") if score_column is not None else 1.0
        except ValueError as error:
            raise InputError(f"{error}; mend or delete this row", name, row.line) from None
        if not (pairs := _all_pairs(source, target, name=name, score=score)):
            incomplete.append(row.line)
        glosses += pairs
    if incomplete and glosses:
        where = (
            f"line {incomplete[0]}" if len(incomplete) == 1 else f"{len(incomplete):,} rows from line {incomplete[0]}"
        )
        log.warning(f"{name}: skipping {where}, where a term or its translation is missing")
    return glosses


def _mostly_words(rows: list[Row], column: int) -> bool:
    cells = [cell for row in rows if len(row.cells) > 1 and (cell := _cell(row, column).strip())]
    return 2 * sum(any(map(str.isalpha, cell)) for cell in cells) > len(cells)


def _cell(row: Row, column: int) -> str:
    return row.cells[column] if column < len(row.cells) else ""


def _all_pairs(*sides: Iterable[Synonym], name: str, score: float = 1.0) -> list[GlossaryEntry]:
    sources, targets = ([(" ".join(text.split()), flag) for text, flag in terms if text.strip()] for terms in sides)
    if max(len(sources), len(targets)) > MAX_SYNONYMS:
        raise InputError(f"an entry has more than {MAX_SYNONYMS} synonyms; is this a glossary?", name)
    return [
        GlossaryEntry(source[0], target[0], score, source[1], target[1]) for source, target in product(sources, targets)
    ]
