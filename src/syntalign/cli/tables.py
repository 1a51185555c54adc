"""`syntalign tables`."""

from typing import Annotated

import typer

from syntalign.cli.linking import GlossaryFile, LinksFile, Load
from syntalign.cli.options import OutputFolder, Quiet, Seed, Source, Target, Threads
from syntalign.cli.reading import Reading, with_text_reading

_KINDS_HELP = (
    "Any of lex (lex.f2e, lex.e2f), shortlist (Marian's lex.s2t, lex.t2s), extract (extract, extract.inv) "
    "and phrase-table."
)
_TOP_HELP = "The most translations of a word in a shortlist."
_MEMORY_HELP = "Memory for sorting phrases; the rest goes to disk."


@with_text_reading
def tables(
    source: Source,
    target: Target = None,
    *,
    output: OutputFolder,
    kinds: Annotated[str, typer.Option("--kinds", metavar="LIST", help=_KINDS_HELP)] = "lex,shortlist,phrase-table",
    max_length: Annotated[int, typer.Option("--max-length", metavar="N", help="The most words in a phrase.")] = 7,
    top: Annotated[int, typer.Option("--top", metavar="N", help=_TOP_HELP)] = 100,
    memory: Annotated[int, typer.Option("--memory", metavar="MB", help=_MEMORY_HELP)] = 512,
    links: LinksFile = None,
    load: Load = None,
    glossary: GlossaryFile = None,
    reading: Reading,
    threads: Threads = None,
    seed: Seed = 0,
    quiet: Quiet = False,
) -> None:
    """Write lexical and phrase tables for Moses, and shortlists for Marian."""
    from syntalign.api.tables import Tables, named_kinds
    from syntalign.linking.source import LinkSource
    from syntalign.runtime.progress import log

    job = Tables(output, named_kinds(kinds), max_length, top, memory)
    linking = LinkSource(
        links=links, load=load, glossary=glossary, seed=seed, threads=threads, encoding=reading.encoding
    )
    job.check_output(source, target, *linking.files)
    bitext = reading.read(source, target, threads=threads)
    paths = job.write(bitext, linking.alignments(bitext))
    log.info(f"Wrote {', '.join(path.name for path in paths)} in {output}.")
