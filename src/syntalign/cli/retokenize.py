"""`syntalign retokenize`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from syntalign.cli.linking import LinksFile, Load
from syntalign.cli.options import OutputFile, Quiet, Seed, Source, Target, Threads
from syntalign.cli.outputs import printing
from syntalign.cli.reading import Reading, with_text_reading

_EOS_HELP = "Drop links to the position after a sentence's last token, which Marian's output has."


def _new_tokens(side: str) -> Any:
    help = f"The {side} in the new tokens, or a SentencePiece model (*.model, *.spm) to split it with."
    return typer.Option(f"--to-{side}", metavar="FILE", readable=False, help=help)


@with_text_reading
def retokenize(
    source: Source,
    target: Target = None,
    to_source: Annotated[Path | None, _new_tokens("source")] = None,
    to_target: Annotated[Path | None, _new_tokens("target")] = None,
    output: OutputFile = None,
    links: LinksFile = None,
    load: Load = None,
    drop_eos: Annotated[bool, typer.Option("--drop-eos", help=_EOS_HELP)] = False,
    *,
    reading: Reading,
    threads: Threads = None,
    seed: Seed = 0,
    quiet: Quiet = False,
) -> None:
    """Move links onto another tokenization of the same text, such as SentencePiece's or BPE's."""
    from syntalign.api.retokenize import Retokenizing
    from syntalign.formats.pharaoh import write_links
    from syntalign.linking.given import check_one_standard_input
    from syntalign.linking.source import LinkSource
    from syntalign.runtime.output import check_file_writable, check_not_an_input, open_output

    linking = LinkSource(links=links, load=load, seed=seed, threads=threads, encoding=reading.encoding)
    check_one_standard_input(source, target, links, to_source, to_target)
    check_not_an_input(output, source, target, to_source, to_target, *linking.files)
    check_file_writable(output)
    job = Retokenizing(linking, to_source, to_target, drop_eos)
    bitext = reading.read(source, target, threads=threads, keep_text=job.needs_text(target))
    with printing(output), open_output(output) as stream:
        for moved in job.chunks(bitext):
            write_links(moved, stream)
