"""A user's own terms, as priors for training."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace

from syntalign.alignment.contract import Training
from syntalign.data.bitext import Bitext
from syntalign.data.priors import Priors
from syntalign.formats.lines import read_lines
from syntalign.runtime.output import PathName

# A file, or (source term, target term) pairs, or a mapping from one to the other.
Glossary = PathName | Mapping[str, str] | Iterable[tuple[str, str]]


def read_glossary(path: PathName, *, encoding: str = "utf-8") -> list[tuple[str, str]]:
    """A glossary's (source term, target term) pairs."""
    rows = (line.split("\t") for line in read_lines(path, encoding))
    return [(row[0], row[1]) for row in rows if len(row) > 1]


def glossary_priors(glossary: Glossary | None, bitext: Bitext, *, encoding: str = "utf-8") -> Priors | None:
    """What `Training.priors` takes; None without a glossary."""
    if glossary is None:
        return None
    if isinstance(glossary, str | os.PathLike):
        glossary = read_glossary(glossary, encoding=encoding)
    return Priors(lexical=dict.fromkeys(glossary.items() if isinstance(glossary, Mapping) else glossary, 5.0))


def guided(training: Training, glossary: Glossary | None, bitext: Bitext, *, encoding: str = "utf-8") -> Training:
    """The same training, with the glossary's priors if there is one."""
    if glossary is None:
        return training
    return replace(training, priors=glossary_priors(glossary, bitext, encoding=encoding))
