"""A user's terms and their translations: a table or workbook, header or not; TBX, or MUSE's two words a line."""

import re
from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple

from syntalign.corpus import workbook
from syntalign.corpus.bilingual import xml_encoding
from syntalign.corpus.files import CorpusFile, Request
from syntalign.data.terms import (
    ACCEPTED,
    DECISIONS,
    FORBIDDEN,
    FORBIDDEN_SOURCE,
    REJECTED,
    Example,
    Notes,
    turned_status,
)
from syntalign.errors import InputError
from syntalign.formats.dictionary import COLUMNS as DICTIONARY_COLUMNS
from syntalign.formats.dictionary import parsed_score, unescape_formula
from syntalign.formats.tbx import STATUS, Synonym, TermEntry, gravest, pair_status, read_tbx, status_in
from syntalign.formats.termbase import COLUMNS, REJECTED_COLUMNS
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
    target: str  # Empty where a source term is rejected with any translation.
    score: float = 1.0  # Below 1 only for what syntalign proposed, and nobody has decided on.
    status: str = ACCEPTED  # One of `DECISIONS`; or else empty, or whatever was typed.
    concept: str = ""  # The same for synonyms, if the file groups them.
    notes: Notes = ()
    example: Example | None = None
    is_from_dictionary: bool = False  # And so not from a list that somebody keeps.

    @property
    def is_translation(self) -> bool:
        return self.status not in (REJECTED, FORBIDDEN, FORBIDDEN_SOURCE)

    def turned(self) -> "GlossaryEntry":
        status, example = turned_status(self.status), self.example and self.example.turned()
        return self._replace(source=self.target, target=self.source, status=status, example=example)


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


def _from_concepts(concepts: list[TermEntry], languages: LanguagePair | None, name: str) -> list[GlossaryEntry]:
    """Private codes, which `dictionary` writes when it knows no languages, fit any."""
    spellings = dict.fromkeys(code for concept in concepts for code in concept.terms)
    codes = list(dict.fromkeys(as_code(code) or code.lower() for code in spellings))
    bases = list(dict.fromkeys(code if code.startswith("x-") else base_of(code) for code in codes))
    both = next(((names[0], names[1]) for names in (bases, codes) if len(names) == 2), None)
    wanted = languages or both
    if languages and both and any(private := [not code or code.startswith("x-") for code in both]):
        order = pick_pair(languages, [None if hidden else code for code, hidden in zip(both, private, strict=True)])
        wanted = (both[order[0]], both[order[1]]) if order else None
    glosses, fits = [], False
    for number, concept in enumerate(concepts, 1):
        terms = list(concept.terms.values())
        if wanted and (sides := pick_variants(wanted, list(concept.terms))):
            fits = True
            sources, targets = (_tidied([term for k in side for term in terms[k]], name) for side in sides)
            for source, target in product(sources, targets):
                status = pair_status(source.status, target.status, len(sources), len(targets))
                entry = _of_synonyms(source, target, status, concept.score)
                glosses.append(entry._replace(concept=str(number), is_from_dictionary=concept.is_from_dictionary))
    if codes and not fits:
        lack = f"not {' and '.join(languages)}" if languages else "and two are needed; choose with --languages"
        raise InputError(f"the terms are in {', '.join(codes)}, {lack}", name)
    return glosses


def _of_synonyms(source: Synonym, target: Synonym, status: str, score: float | None) -> GlossaryEntry:
    """The two contexts of a TBX entry are an example only if they come from one unit."""
    notes = tuple(dict.fromkeys([*target.notes, *source.notes]))
    if score is None:
        return GlossaryEntry(source.text, target.text, status=status or ACCEPTED, notes=notes)
    if not status:  # A word that is no decision has no place in TBX but a note.
        status, notes = dict(notes).get("status", ""), tuple(note for note in notes if note[0] != "status")
    file, _, key = target.context[1].partition("#")
    is_pair = source.context[0] and target.context[0] and source.context[1] == target.context[1]
    example = Example(source.context[0], target.context[0], file, key) if is_pair else None
    return GlossaryEntry(
        source.text, target.text, 1.0 if status in DECISIONS else score, status, notes=notes, example=example
    )


def _from_sheets(sheets: list[list[Row]], languages: LanguagePair | None, name: str) -> list[GlossaryEntry]:
    """Every sheet with a header for the languages, or for those of the first one; or else the first with any terms."""
    glosses, lacking = list[GlossaryEntry](), []
    for rows in sheets:
        try:
            if header := find_header(rows, languages, name):
                own, sheet = _from_rows(rows, True, languages, name), f"{len(glosses)}:" if glosses else ""
                glosses += (entry._replace(concept=entry.concept and sheet + entry.concept) for entry in own)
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
    header = None
    # In MUSE's format, "it es" is an entry, and names no columns in the wrong languages.
    with nullcontext() if is_table else suppress(InputError):
        header = find_header(rows, languages, name)
    if header:
        titles = rows[header.index].cells
        rows = [row for row in rows[header.index + 1 :] if row.cells != titles]
        return entries_of_table(titles, rows, [header.source, header.target], name)
    # Neither numbers nor empty cells are terms.
    with_words = {place for row in rows for place, cell in enumerate(row.cells) if any(map(str.isalpha, cell))}
    columns = [place for place in sorted(with_words) if _mostly_words(rows, place)][:2]
    if len(columns) < 2:
        return []
    if _TITLES.issuperset(_cell(rows[0], column).strip().lower() for column in columns):
        return entries_of_table(rows[0].cells, rows[1:], columns, name)
    titles = ["status" * _has_only_decisions(rows, place) for place in range(max(len(row.cells) for row in rows))]
    return entries_of_table(titles, rows, columns, name)


def entries_of_table(titles: Sequence[str], rows: list[Row], columns: Sequence[int], name: str) -> list[GlossaryEntry]:
    """`columns` are the source's and the target's.

    A row without a status is accepted, unless syntalign proposed it or other rows are marked as accepted.
    """
    places = {"_".join(title.lower().split()): place for place, title in enumerate(titles) if place not in columns}
    # A column that is titled "forbidden" may list terms, which stay among the notes.
    statuses = {
        place: title
        for title, place in places.items()
        if STATUS.search(title)
        and ("forbidden" not in title or any(status_in(title, _cell(row, place)) for row in rows))
    }
    has_scores = {"score", "count"} <= places.keys()
    ours = {*COLUMNS, *DICTIONARY_COLUMNS} - (set() if has_scores else {"score", "count"}) | {*REJECTED_COLUMNS}
    taken = {*columns, *statuses, *(place for title, place in places.items() if title in ours)}
    decisions = [gravest(status_in(title, _cell(row, place)) for place, title in statuses.items()) for row in rows]
    is_under_review = not has_scores and (ACCEPTED in decisions or "source_example" in places)
    glosses, incomplete, unclear = list[GlossaryEntry](), [], []
    for row, status in zip(rows, decisions, strict=True):
        cells = list(map(unescape_formula, row.cells))
        named = {title: cells[place] for title, place in places.items() if place < len(cells) and cells[place]}
        terms = [cells[place] if place < len(cells) else "" for place in columns]
        if not any(terms):
            terms = [named.get(title, "") for title in REJECTED_COLUMNS]
            status = status or REJECTED * any(terms)
        score, typed = named.get("score") if has_scores and all(terms) and not status else None, named.get("status", "")
        if typed and not status:
            unclear.append((row.line, status := typed))
        try:
            entry = GlossaryEntry(
                "", "", parsed_score(score or "1"), status or ACCEPTED * (not score and not is_under_review)
            )
        except ValueError as error:
            raise InputError(f"{error}; mend or delete this row", name, row.line) from None
        example = [named.get(title, "") for title in ("source_example", "target_example", "example_file", "example_id")]
        entry = entry._replace(
            concept=named.get("concept", ""),
            notes=tuple((_title(titles, k), cell) for k, cell in enumerate(cells) if cell and k not in taken),
            example=Example(*example) if any(example[:2]) else None,  # type: ignore[arg-type]
            is_from_dictionary=DICTIONARY_COLUMNS[3] in places and not entry.status,
        )
        sides = [_tidied([Synonym(text, status) for text in _SYNONYM_DIVIDER.split(cell)], name) for cell in terms]
        if not all(sides) or not any(terms):
            incomplete.append(row.line)
        pairs = product(*sides) if any(terms) else ()
        glosses += (entry._replace(source=source.text, target=target.text) for source, target in pairs)
    if incomplete and glosses:
        count = f"{len(incomplete):,}, from line {incomplete[0]}"
        log.warning(f"{name}: skipping the rows where a term or its translation is missing: {count}")
    if unclear:
        line, typed = unclear[0]
        log.warning(
            f"{name}, line {line}: the status {typed!r} is not accepted, rejected or forbidden, so it decides nothing"
            + f"; {len(unclear):,} rows have such a status" * (len(unclear) > 1)
        )
    return glosses


def _title(titles: Sequence[str], place: int) -> str:
    return (titles[place].strip() if place < len(titles) else "") or f"column {place + 1}"


def _has_only_decisions(rows: list[Row], column: int) -> bool:
    cells = {_cell(row, column).strip().lower() for row in rows} - {""}
    return bool(cells) and cells <= set(DECISIONS)


def _mostly_words(rows: list[Row], column: int) -> bool:
    cells = [cell for row in rows if len(row.cells) > 1 and (cell := _cell(row, column).strip())]
    return 2 * sum(any(map(str.isalpha, cell)) for cell in cells) > len(cells)


def _cell(row: Row, column: int) -> str:
    return row.cells[column] if column < len(row.cells) else ""


def _tidied(terms: Iterable[Synonym], name: str) -> list[Synonym]:
    tidy = [term._replace(text=" ".join(term.text.split())) for term in terms]
    if len(tidy) > MAX_SYNONYMS:
        raise InputError(f"an entry has more than {MAX_SYNONYMS} synonyms; is this a glossary?", name)
    return [term for term in tidy if term.text or term.status == REJECTED]
