"""Checks of the names that a job's results are given."""

from os import PathLike
from pathlib import Path

from syntalign.errors import UsageError
from syntalign.runtime.progress import log

_STRUCTURED = {".tmx", ".xlf", ".sdlxliff", ".mqxliff", ".po", ".csv", ".xlsx"}


def check_distinct(*outputs: str | PathLike[str] | None) -> None:
    """Refuse outputs of which one would replace another. Devices, such as /dev/null, may repeat."""
    seen = set()
    for output in outputs:
        if output is None or str(output) == "-" or Path(output).is_char_device():
            continue
        if (place := Path(output).resolve()) in seen:
            raise UsageError(f"two results would be written to {output}; give each its own name")
        seen.add(place)


def notice_misleading_suffix(output: str | PathLike[str] | None, content: str, *copied: str | PathLike[str]) -> None:
    """Say so if the output's name promises a format that none of the `copied` files' names has."""

    def named(file: str | PathLike[str]) -> set[str]:
        return _STRUCTURED.intersection(Path(str(file).lower().replace(".xliff", ".xlf")).suffixes)

    if output is not None and (promised := named(output).difference(*map(named, copied))):
        log.warning(f"{output} gets {content}; the name {min(promised)} does not convert them.")
