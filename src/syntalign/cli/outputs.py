"""Where a command's results go."""

from pathlib import Path
from typing import Annotated, Any

import typer

from syntalign.errors import UsageError

Force = Annotated[
    bool, typer.Option("--force", help="Replace files in the folder that syntalign did not write, or that were edited.")
]


def each_result(result: Any, name: Path, *, is_folder: bool = False) -> list[tuple[Any, Path]]:
    """A function's result with the name of its file or folder; or, of several target languages, each one's."""
    from syntalign.api.targets import file_for, folder_for

    if not isinstance(result, dict):
        return [(result, name)]
    return [(own, (folder_for if is_folder else file_for)(name, language)) for language, own in result.items()]


def folder_name(path: Path | None) -> Path | None:
    """The callback of an option that names a folder to write."""
    if str(path) == "-":
        raise UsageError("a folder cannot go to standard output; give it a name")
    return path
