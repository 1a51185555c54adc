"""Where a command's results go."""

import sys
from contextlib import AbstractContextManager, nullcontext
from os import PathLike
from pathlib import Path

from syntalign.errors import UsageError
from syntalign.runtime.progress import showing_progress


def folder_name(path: Path | None) -> Path | None:
    """The callback of an option that names a folder to write."""
    if str(path) == "-":
        raise UsageError("a folder cannot go to standard output; give it a name")
    return path


def printing(output: Path | None) -> AbstractContextManager[None]:
    """Hide progress while results go to the terminal, where a bar would be drawn into their lines."""
    on_screen = (output is None or str(output) == "-") and sys.stdout.isatty()
    return showing_progress(False) if on_screen else nullcontext()


def check_distinct(*outputs: str | PathLike[str] | None) -> None:
    """Refuse outputs of which one would replace another. Devices, such as /dev/null, may repeat."""
    seen = set()
    for output in outputs:
        if output is None or str(output) == "-" or Path(output).is_char_device():
            continue
        if (place := Path(output).resolve()) in seen:
            raise UsageError(f"two results would be written to {output}; give each its own name")
        seen.add(place)
