"""A user's own terms, as priors for training."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from syntalign.alignment.contract import TrainingPlan
from syntalign.corpus.building import cell_text
from syntalign.corpus.frames import as_frame, is_missing
from syntalign.corpus.in_memory import InMemory, has_columns
from syntalign.data.bitext import Bitext
from syntalign.data.terms import Concept, Term, Variant
from syntalign.errors import InputError
from syntalign.runtime.output import PathName
from syntalign.text.columns import named_layout
from syntalign.text.delimited import Row
from syntalign.text.languages import LanguagePair
from syntalign.text.lines import display_name

if TYPE_CHECKING:
    from syntalign.formats.glossary import GlossaryEntry

# A file, (source term, target term) pairs, a mapping from one to the other, a frame, or a result of `dictionary`
# or `terms`.
Glossary = PathName | Mapping[str, str] | Iterable[tuple[str, str]] | Iterable[Term | Concept | Variant] | InMemory

_IN_MEMORY = "the glossary"


class Glosses(list["GlossaryEntry"]):
    """A glossary that has been read, since a pipe or an iterator cannot be read twice."""

    def __init__(self, entries: Iterable["GlossaryEntry"], name: str) -> None:
        super().__init__(entries)
        self.name = name


def check_exists(file: object) -> None:
    """Refuse at once a missing file that can only be read after the corpus. Anything but a name passes."""
    if isinstance(file, str | os.PathLike) and os.fspath(file) != "-" and not Path(file).exists():
        raise InputError("no such file; check the name and the folder", file)


def with_glossary_priors(
    training: TrainingPlan, glossary: Glossary | None, bitext: Bitext, *, encoding: str = "utf-8"
) -> TrainingPlan:
    """The same training, with the glossary's priors if there is one."""
    if glossary is None:
        return training
    from syntalign.terminology.glossary import glossary_priors

    glosses, name = glossary_entries(glossary, bitext.languages, encoding), glossary_name(glossary)
    return replace(training, priors=glossary_priors(glosses, bitext, name)) if glosses else training


def glossary_name(glossary: object) -> str:
    if isinstance(glossary, Glosses):
        return glossary.name
    return display_name(glossary) if isinstance(glossary, str | os.PathLike) else _IN_MEMORY


def glossary_entries(glossary: Any, languages: tuple[str | None, str | None], encoding: str) -> "list[GlossaryEntry]":
    """The text's languages choose among those that the glossary names."""
    from syntalign.formats.glossary import read_glossary

    source, target = languages
    wanted = (source, target) if source and target else None
    if isinstance(glossary, str | os.PathLike):
        return read_glossary(glossary, wanted, encoding)
    if has_columns(glossary) and not isinstance(glossary, Mapping):
        return _of_table(glossary, wanted)
    entries = glossary.items() if isinstance(glossary, Mapping) else [*glossary, *getattr(glossary, "rejected", ())]
    return [gloss for number, entry in enumerate(entries, 1) for gloss in _glosses(entry, number)]


def _of_table(table: object, languages: LanguagePair | None) -> "list[GlossaryEntry]":
    """Columns are chosen as a corpus's are, and the others mean what they do in a file."""
    from syntalign.formats.dictionary import escape_formula
    from syntalign.formats.glossary import entries_of_table

    frame = as_frame(table)
    titles = [".".join(map(str, column)) for column in frame.columns]
    layout = named_layout(titles, frame.sample(), languages, None, _IN_MEMORY)
    cells = (
        ["" if is_missing(cell) else escape_formula(cell_text(cell)) for cell in row]
        for row in frame.rows(frame.columns)
    )
    return entries_of_table(titles, [Row(*row) for row in enumerate(cells, 1)], layout[:2], _IN_MEMORY)


def _glosses(entry: object, number: int) -> "list[GlossaryEntry]":
    from syntalign.formats.glossary import GlossaryEntry

    match entry:
        case GlossaryEntry():
            return [entry]
        case Term(source, target, score):
            return [GlossaryEntry(source, target, score, "", is_from_dictionary=True)]
        case Variant(source, target, status, _, examples, notes):
            return [GlossaryEntry(source, target, 1.0, status, "", notes, next(iter(examples), None))]
        case Concept(variants, score):
            glosses = (gloss for variant in variants for gloss in _glosses(variant, number))
            return [one._replace(score=1.0 if one.status else score, concept=str(number)) for one in glosses]
        case (str(source), str(target)) if source.strip() and target.strip():
            return [GlossaryEntry(source, target)]
    raise InputError(f"entry {number} is {entry!r}; give a term and its translation, as two strings", _IN_MEMORY)
