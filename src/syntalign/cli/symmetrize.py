"""`syntalign symmetrize`"""

from pathlib import Path
from typing import Annotated

import typer

from syntalign.cli.link_options import Base, links_argument
from syntalign.cli.options import Encoding, OutputFile, Quiet

_METHODS = (
    "intersect, union, grow-diag, grow-diag-final or grow-diag-final-and, as in atools; "
    "moses-grow-diag, moses-grow-diag-final or moses-grow-diag-final-and, as in Moses."
)


def symmetrize(
    forward: Annotated[Path, links_argument("FORWARD", "Links with at most one for each target word.")],
    reverse: Annotated[Path, links_argument("REVERSE", "The other direction's links, also written source-target.")],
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
    from syntalign.api import links
    from syntalign.formats.pharaoh import write_links
    from syntalign.runtime.output import check_file_writable, open_output

    check_file_writable(output)
    both = links.symmetrize(
        forward, reverse, method=method, base=base, invert_reverse=invert_reverse, encoding=encoding
    )
    with open_output(output) as stream:
        write_links(both, stream)
