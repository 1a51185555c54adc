"""`syntalign tables`."""

from typing import Annotated, Any

import typer

import syntalign
from syntalign.cli.options import OutputFolder, Quiet, Source, Target
from syntalign.cli.outputs import Force, each_result
from syntalign.cli.shared_options import LINKS, TEXT, with_options
from syntalign.runtime.progress import log

_KINDS_HELP = (
    "Any of lex (lex.f2e, lex.e2f), shortlist (Marian's lex.s2t, lex.t2s), extract (extract, extract.inv) "
    "and phrase-table."
)
_TOP_HELP = "The most translations of a word in a shortlist.  [default: 100]"
_LENGTH_HELP = "The most words in a phrase.  [default: 7]"
_MEMORY_HELP = "Memory for sorting the phrase table; the rest goes to disk.  [default: 512]"


@with_options(LINKS, TEXT)
def tables(
    source: Source,
    target: Target = None,
    *,
    output: OutputFolder,
    kinds: Annotated[str, typer.Option("--kinds", metavar="LIST", help=_KINDS_HELP)] = "lex,shortlist,phrase-table",
    max_length: Annotated[int | None, typer.Option("--max-length", metavar="N", help=_LENGTH_HELP)] = None,
    top: Annotated[int | None, typer.Option("--top", metavar="N", help=_TOP_HELP)] = None,
    memory: Annotated[int | None, typer.Option("--memory", metavar="MB", help=_MEMORY_HELP)] = None,
    force: Force = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Write lexical and phrase tables for Moses, and shortlists for Marian."""
    paths = syntalign.tables(
        source,
        target,
        output=output,
        kinds=kinds,
        max_length=max_length,
        top=top,
        memory=memory,
        force=force,
        **options,
    )
    for own, folder in each_result(paths, output, is_folder=True):
        log.info(f"Wrote {', '.join(path.name for path in own)} in {folder}.")
