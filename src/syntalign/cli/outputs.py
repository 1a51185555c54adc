"""Where a command's results go."""

from pathlib import Path
from typing import Annotated

import typer

from syntalign.errors import UsageError

Force = Annotated[
    bool, typer.Option("--force", help="Replace files in the folder that syntalign did not write, or that were edited.")
]


def folder_name(path: Path | None) -> Path | None:
    """The callback of an option that names a folder to write."""
    if str(path) == "-":
        raise UsageError("a folder cannot go to standard output; give it a name")
    return path
