"""The errors that a user can mend."""

from collections.abc import Collection
from os import PathLike


class SyntalignError(Exception):
    """Base of every error that syntalign raises on purpose. Its message names the cause and the remedy."""


class InputError(SyntalignError, ValueError):
    """A file or value that cannot be used. The command line exits with status 1."""

    def __init__(self, message: str, file: str | PathLike[str] | None = None, line: int | None = None) -> None:
        self.file = file
        self.line = line
        place = ", ".join(filter(None, [str(file or ""), f"line {line}" if line else ""]))
        super().__init__(f"{place}: {message}" if place else message)


class OutputError(SyntalignError):
    """A result that cannot be written where it was asked for. The command line exits with status 1."""


class UsageError(SyntalignError, ValueError):
    """Options that are out of range or do not go together. The command line exits with status 2."""


def check_choice(what: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise UsageError(f"unknown {what} {value!r}; choose from {', '.join(choices)}")


def missing_extra(what: str, extra: str) -> SyntalignError:
    """The command names a folder: we are not on PyPI, where our name could fetch a stranger's package."""
    return SyntalignError(f"{what}; install it with `pip install '.[{extra}]'` in syntalign's source folder")
