"""`syntalign retokenize`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import syntalign
from syntalign.cli.options import OutputFile, Quiet, Source, Target
from syntalign.cli.shared_options import LINKS, TEXT, with_options

_EOS_HELP = "Drop links to the position after a sentence's last token, which Marian's output has."


def _new_tokens(side: str) -> Any:
    help = f"The {side} in the new tokens, or a SentencePiece model (*.model, *.spm) to split it with."
    return typer.Option(f"--to-{side}", metavar="FILE", readable=False, help=help)


@with_options(LINKS, TEXT)
def retokenize(
    source: Source,
    target: Target = None,
    to_source: Annotated[Path | None, _new_tokens("source")] = None,
    to_target: Annotated[Path | None, _new_tokens("target")] = None,
    output: OutputFile = None,
    drop_eos: Annotated[bool, typer.Option("--drop-eos", help=_EOS_HELP)] = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Move links onto another tokenization of the same text, such as SentencePiece's or BPE's."""
    syntalign.retokenize(
        source, target, to_source=to_source, to_target=to_target, output=output or "-", drop_eos=drop_eos, **options
    )
