"""`syntalign symmetrize`, `convert` and `validate`"""

from pathlib import Path
from typing import Annotated, Any

import typer

import syntalign
from syntalign.cli.options import Encoding, OutputFile, Quiet
from syntalign.cli.outputs import each_result
from syntalign.cli.shared_options import TEXT, with_options
from syntalign.errors import InputError, UsageError

_METHODS = (
    "intersect, union, grow-diag, grow-diag-final or grow-diag-final-and, as in atools; "
    "moses-grow-diag, moses-grow-diag-final or moses-grow-diag-final-and, as in Moses."
)
_TO_HELP = "pharaoh, naacl, giza, jsonl or offsets.  [default: pharaoh; jsonl for an output that is named so]"
_TEXT_HELP = "The links' {} text, which giza, jsonl and offsets output need unless LINKS holds it."


def file_argument(name: str, help: str) -> Any:
    return typer.Argument(metavar=name, readable=False, help=help)


def base_option(flag: str, of: str) -> Any:
    help = f"The first position in {of}.  [default: 0; 1 in NAACL and GIZA++ files]"
    return typer.Option(flag, metavar="0|1", min=0, max=1, help=help)


Base = Annotated[int | None, base_option("--base", "the links given")]


def symmetrize(
    forward: Annotated[Path, file_argument("FORWARD", "Links with at most one for each target word.")],
    reverse: Annotated[Path, file_argument("REVERSE", "The other direction's links, also written source-target.")],
    method: Annotated[
        str, typer.Option("--method", "--symmetrize", "-m", metavar="NAME", help=_METHODS)
    ] = "grow-diag-final-and",
    output: OutputFile = None,
    invert_reverse: Annotated[bool, typer.Option("--invert-reverse", help="REVERSE is written target-source.")] = False,
    base: Base = None,
    encoding: Encoding = "utf-8",
    quiet: Quiet = False,
) -> None:
    """Combine the links of two directions."""
    syntalign.symmetrize(
        forward,
        reverse,
        method=method,
        output=output or "-",
        base=base,
        invert_reverse=invert_reverse,
        encoding=encoding,
    )


@with_options(TEXT)
def convert(
    links: Annotated[Path, file_argument("LINKS", "Pharaoh, NAACL, GIZA++ or JSON Lines links; - is standard input.")],
    to: Annotated[str | None, typer.Option("--to", metavar="FORMAT", help=_TO_HELP)] = None,
    output: OutputFile = None,
    invert: Annotated[bool, typer.Option("--invert", help="Exchange source and target.")] = False,
    base: Base = None,
    output_base: Annotated[int | None, base_option("--output-base", "the output")] = None,
    sure_only: Annotated[bool, typer.Option("--sure-only", help="Leave out links that are only possible.")] = False,
    possible_mark: Annotated[
        str, typer.Option("--possible-mark", metavar="?|p|-P", help="Write possible links as 1?2, 1p2 or 1-2-P.")
    ] = "?",
    source: Annotated[
        Path | None, typer.Option("--source", metavar="FILE", readable=False, help=_TEXT_HELP.format("source"))
    ] = None,
    target: Annotated[
        Path | None, typer.Option("--target", metavar="FILE", readable=False, help=_TEXT_HELP.format("target"))
    ] = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Write links in another format, base or order."""
    options |= {"to": to, "base": base, "output_base": output_base, "invert": invert, "sure_only": sure_only}
    syntalign.convert(links, output, possible_mark=possible_mark, source=source, target=target, **options)


@with_options(TEXT)
def validate(
    files: Annotated[
        list[Path], file_argument("SOURCE [TARGET] LINKS", "The text, as for `syntalign align`, and then its links.")
    ],
    base: Base = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Check that links fit their text.

    Names each line that is missing, unreadable or has a link out of range, and exits with status 1 if there is one.
    """
    from syntalign.text.lines import display_name

    if len(files) < 2:
        raise UsageError("give SOURCE TARGET LINKS, or one file with both sides and then LINKS")
    *text, links = files
    sides: Any = (text, None) if len(text) > 2 else [*text, None][:2]
    found = each_result(syntalign.validate(sides[0], sides[1], links, base=base, **options), links)
    for faults, file in found:
        print(*faults or [f"{display_name(file)}: the links of all pairs fit the text"], sep="\n")
    if count := sum(len(faults) for faults, _ in found):
        names = ", ".join(display_name(file) for faults, file in found if faults)
        raise InputError(f"found {count:,} {'fault' if count == 1 else 'faults'}", names)
