"""Checks of a job with several results."""

from os import PathLike
from pathlib import Path

from syntalign.errors import UsageError


def check_distinct(*outputs: str | PathLike[str] | None) -> None:
    """Refuse outputs of which one would replace another. Devices, such as /dev/null, may repeat."""
    seen = set()
    for output in outputs:
        if output is None or str(output) == "-" or Path(output).is_char_device():
            continue
        if (place := Path(output).resolve()) in seen:
            raise UsageError(f"two results would be written to {output}; give each its own name")
        seen.add(place)
