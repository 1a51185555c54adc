"""`syntalign convert`"""

from pathlib import Path
from typing import Annotated

import typer

from syntalign.cli.link_options import Base, base_option, links_argument
from syntalign.cli.options import OutputFile, Quiet
from syntalign.cli.reading import Reading, with_text_reading
from syntalign.errors import UsageError

_TEXT_HELP = "The links' {} text, which giza, jsonl and offsets output need unless LINKS holds it."


@with_text_reading
def convert(
    links: Annotated[Path, links_argument("LINKS", "Pharaoh, NAACL, GIZA++ or JSON Lines links; - is standard input.")],
    to: Annotated[
        str, typer.Option("--to", metavar="FORMAT", help="pharaoh, naacl, giza, jsonl or offsets.")
    ] = "pharaoh",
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
    *,
    reading: Reading,
    quiet: Quiet = False,
) -> None:
    """Write links in another format, base or order."""
    from syntalign.api import links as api
    from syntalign.runtime.output import check_not_an_input

    if source is None and target is not None:
        raise UsageError("--target needs --source")
    api.check_one_standard_input(links, source, target)
    check_not_an_input(output, source, target)
    api.convert(
        links,
        output,
        to=to,
        base=base,
        output_base=output_base,
        invert=invert,
        sure_only=sure_only,
        possible_mark=possible_mark,
        source=None if source is None else reading.read(source, target, keep_text=to == "offsets"),
        encoding=reading.encoding,
    )
