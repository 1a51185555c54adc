"""Arguments and options of the commands that read links."""

from typing import Annotated, Any

import typer


def links_argument(name: str, help: str) -> Any:
    return typer.Argument(metavar=name, readable=False, help=help)


def base_option(flag: str, of: str) -> Any:
    help = f"The first position in {of}.  [default: 0; 1 in NAACL and GIZA++ files]"
    return typer.Option(flag, metavar="0|1", min=0, max=1, help=help)


Base = Annotated[int | None, base_option("--base", "the links given")]
