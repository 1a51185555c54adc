"""Where a command's results go."""

import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated

import typer

from syntalign.errors import UsageError
from syntalign.runtime.output_names import check_distinct as check_distinct
from syntalign.runtime.progress import showing_progress

Force = Annotated[
    bool, typer.Option("--force", help="Replace files in the folder that syntalign did not write, or that were edited.")
]


def folder_name(path: Path | None) -> Path | None:
    """The callback of an option that names a folder to write."""
    if str(path) == "-":
        raise UsageError("a folder cannot go to standard output; give it a name")
    return path


def printing(output: Path | None) -> AbstractContextManager[None]:
    """Hide progress while results go to the terminal, where a bar would be drawn into their lines."""
    on_screen = (output is None or str(output) == "-") and sys.stdout.isatty()
    return showing_progress(False) if on_screen else nullcontext()
