"""`syntalign project`."""

from pathlib import Path
from typing import Annotated

import typer

from syntalign.cli.linking import GlossaryFile, LinksFile, Load
from syntalign.cli.options import OutputFile, Quiet, Seed, Threads
from syntalign.cli.outputs import printing
from syntalign.cli.reading import Reading, with_text_reading

_SOURCE_HELP = (
    "Lines with inline tags, tokens with BIO labels, JSON Lines with character spans, or CoNLL-U. "
    "Given alone, a file with both sides and inline tags, such as TMX or XLIFF."
)
_TARGET_HELP = "The translation, without annotation: a sentence a line, or CoNLL-U."
_FORMAT_HELP = "The format of SOURCE and of the output: tags, bio, spans or conllu.  [default: by SOURCE's content]"


@with_text_reading
def project(
    source: Annotated[Path, typer.Argument(metavar="SOURCE", readable=False, help=_SOURCE_HELP)],
    target: Annotated[Path | None, typer.Argument(metavar="TARGET", readable=False, help=_TARGET_HELP)] = None,
    output: OutputFile = None,
    form: Annotated[str | None, typer.Option("--format", metavar="NAME", help=_FORMAT_HELP)] = None,
    links: LinksFile = None,
    load: Load = None,
    glossary: GlossaryFile = None,
    *,
    reading: Reading,
    threads: Threads = None,
    seed: Seed = 0,
    quiet: Quiet = False,
) -> None:
    """Carry inline tags, BIO labels, character spans or CoNLL-U annotation from sentences to their translations."""
    from syntalign.api.project import project
    from syntalign.runtime.output_names import notice_misleading_suffix

    notice_misleading_suffix(output, "the annotated translations alone, as lines")
    with printing(output):
        project(
            source,
            target,
            output=output or "-",
            format=form,
            links=links,
            load=load,
            glossary=glossary,
            seed=seed,
            threads=threads,
            encoding=reading.encoding,
            languages=reading.languages,
            tokenize=reading.tokenize,
        )
