"""A user's own terms, as priors for training."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from syntalign.alignment.contract import TrainingPlan
from syntalign.data.bitext import Bitext
from syntalign.data.terms import Term
from syntalign.errors import InputError
from syntalign.runtime.output import PathName

if TYPE_CHECKING:
    from syntalign.formats.glossary import GlossaryEntry

# A file, (source term, target term) pairs, a mapping from one to the other, or what `dictionary` returned.
Glossary = PathName | Mapping[str, str] | Iterable[tuple[str, str]] | Iterable[Term]

_IN_MEMORY = "the glossary"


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
    from syntalign.formats.glossary import read_glossary
    from syntalign.terminology.glossary import glossary_priors
    from syntalign.text.lines import display_name

    if isinstance(glossary, str | os.PathLike):
        source, target = bitext.languages
        glosses = read_glossary(glossary, (source, target) if source and target else None, encoding)
        name = display_name(glossary)
    else:
        entries = glossary.items() if isinstance(glossary, Mapping) else glossary
        glosses, name = [_gloss(entry, number) for number, entry in enumerate(entries, 1)], _IN_MEMORY
    return replace(training, priors=glossary_priors(glosses, bitext, name)) if glosses else training


def _gloss(entry: object, number: int) -> "GlossaryEntry":
    from syntalign.formats.glossary import GlossaryEntry

    match entry:
        case Term(source, target, score):
            return GlossaryEntry(source, target, score)
        case (str(source), str(target)) if source.strip() and target.strip():
            return GlossaryEntry(source, target)
    raise InputError(f"entry {number} is {entry!r}; give a term and its translation, as two strings", _IN_MEMORY)
