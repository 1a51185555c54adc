"""From parallel text to a termbase."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack, overload

import numpy as np

from syntalign.api.options import LinkOptions, TextOptions, TreeOptions, link_source, shared_options
from syntalign.api.targets import file_for, for_each_target
from syntalign.corpus.files import is_path, title_of
from syntalign.corpus.prepared import is_prepared
from syntalign.corpus.reading import Corpus
from syntalign.data.bitext import Bitext
from syntalign.data.frames import frame_of_columns
from syntalign.data.terms import ACCEPTED, REJECTED, Concept, Variant
from syntalign.errors import UsageError
from syntalign.formats.dictionary import format_for
from syntalign.formats.termbase import FORMATS, termbase_table, write_termbase
from syntalign.linking.glossary import check_exists, glossary_entries, glossary_name
from syntalign.runtime.output import PathName, open_output
from syntalign.runtime.output_guard import guard_outputs
from syntalign.runtime.progress import log
from syntalign.runtime.wording import naming_arguments
from syntalign.terminology.dictionary import MAX_TERM_LENGTH
from syntalign.terminology.glossary import facing
from syntalign.terminology.termbase import extract_concepts
from syntalign.text.lemmas import language_of

_NUMBERS = {"concept": np.int64, "score": np.float64, "count": np.int64}


class _Options(LinkOptions, TextOptions, TreeOptions):
    pass


class Termbase(Sequence[Concept]):
    """What `terms` found: concepts, the likeliest terms first.

    Attributes:
        rejected: What the glossary rejected. Files keep it apart from the terms, so that it stays rejected.
        languages: The two languages' codes, as they were given or recognised.
    """

    def __init__(
        self,
        concepts: list[Concept],
        rejected: list[Variant],
        languages: Sequence[str | None],
        files: Sequence[PathName] = (),
        title: str = "Terms",
    ) -> None:
        """`files` are those of the corpus and the glossary, which `save` never replaces."""
        self._concepts, self.rejected, self.languages = concepts, rejected, tuple(languages)
        self._files, self._title = files, title

    def __len__(self) -> int:
        return len(self._concepts)

    @overload
    def __getitem__(self, index: int) -> Concept: ...
    @overload
    def __getitem__(self, index: slice) -> list[Concept]: ...
    def __getitem__(self, index: int | slice) -> Concept | list[Concept]:
        return self._concepts[index]

    def __repr__(self) -> str:
        return f"<Termbase: {len(self):,} concepts>"

    @naming_arguments
    def save(self, path: PathName | None = None, *, format: str | None = None) -> None:
        """Write "tsv", "csv", "xlsx", "tbx" or "html" to a file or standard output. The default goes by the suffix."""
        form = _format_for(path, format)
        with guard_outputs(inputs=self._files, files=[path]), open_output(path) as stream:
            if form == "html":
                from syntalign.report.terms import terms_page

                stream.write(terms_page(self._concepts, title=self._title, languages=self.languages).encode())
            else:
                write_termbase(self._concepts, self.rejected, form, self.languages, stream)

    def to_frame(self, library: str | None = None) -> Any:
        """The rows of the table. `library` is "pandas", "polars" or "pyarrow"; by default the first one installed."""
        titles, rows = termbase_table(self._concepts, self.rejected)
        columns: dict[str, np.ndarray | list[Any]] = {}
        for place, title in enumerate(titles):
            cells = [row[place] for row in rows]
            kind = _NUMBERS.get(title) or (np.int64 if cells and all(type(cell) is int for cell in cells) else None)
            columns[title] = np.array([cell or 0 for cell in cells], kind) if kind else list(map(str, cells))
        return frame_of_columns(columns, library)


@for_each_target(output=file_for)
@shared_options
def terms(
    source: Corpus,
    target: Corpus | None = None,
    *,
    output: PathName | None = None,
    format: str | None = None,
    best: int = 500,
    max_length: int = 5,
    **options: Unpack[_Options],
) -> Termbase:
    """Find a corpus's terms, in citation forms and with their synonyms, the likeliest first.

    A `glossary` binds, also with `links` or `load`: what it accepts or forbids comes out as written, with its notes,
    and what it rejects stays out. Plain files are taken for raw text, unless links, trees or a model say otherwise.

    Args:
        source: A file, a list of token lists, or what `read` returned. With `keep_text`, examples are as written.
        target: The translation of `source`, unless that holds both sides.
        output: A file to write as well; "-" is standard output.
        format: "tsv", "csv", "xlsx", "tbx" or "html". By default the suffix tells.
        best: How many concepts to propose. Those that the glossary has decided on come in addition.
        max_length: The most words in a term.
    """
    form, glossary = _format_for(output, format), options.get("glossary")
    if output is None and format is not None:
        raise UsageError("a format is for the output; give `output` too, or pass the format to the result's `save`")
    if best < 1 or not 1 <= max_length <= MAX_TERM_LENGTH:
        raise UsageError(f"--best must be 1 or more, and --max-length from 1 to {MAX_TERM_LENGTH}")
    fix_tokens = any(
        options.get(name) is not None for name in ("links", "load", "gold", "source_trees", "target_trees")
    )
    if options.get("tokenize") is None and not fix_tokens and is_path(source) and not is_prepared(source):
        options["tokenize"] = True
    check_exists(glossary)
    linking, listed = (
        link_source({**options, "glossary": None}),
        [glossary] if isinstance(glossary, str | os.PathLike) else [],
    )
    with guard_outputs(inputs=[source, target, linking, *listed], files=[output]):
        bitext = linking.read(source, target, keep_text=not isinstance(source, Bitext))
        languages, glosses = (language_of(bitext.source), language_of(bitext.target)), []
        if glossary is not None:
            glosses = glossary_entries(glossary, bitext.languages, linking.reading.encoding)
            glosses = facing(glosses, bitext, glossary_name(glossary))
        # What was only proposed must not vouch for itself.
        guides = [gloss for gloss in glosses if gloss.status == ACCEPTED or gloss.is_from_dictionary]
        if guides and linking.trains:
            linking = replace(linking, glossary=guides)  # type: ignore[arg-type]
        glosses = [gloss for gloss in glosses if not gloss.is_from_dictionary]
        concepts = extract_concepts(bitext, linking.alignments(bitext), languages, glosses, best, max_length)
        rejected = [
            Variant(one.source, one.target, REJECTED, notes=one.notes) for one in glosses if one.status == REJECTED
        ]
        title = title_of(source, target, otherwise="Terms")
        found = Termbase(concepts, list(dict.fromkeys(rejected)), languages, [*bitext.files, *listed], title)
        if not found:
            log.warning("No noun phrase is translated in the same way twice, so the termbase is empty.")
        if output is not None:
            found.save(output, format=form)
    return found


def _format_for(path: PathName | None, named: str | None) -> str:
    return format_for(path, named, FORMATS, "a termbase")
