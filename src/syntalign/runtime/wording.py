"""Messages are written for the command line. A caller in Python gets arguments in place of their flags."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import ParamSpec, TypeVar

from syntalign.errors import SyntalignError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_names_flags = ContextVar("names_flags", default=False)

_SWITCHES = {name: f"{name}=True" for name in ("tokenize", "force", "update", "resume", "flush")}
_SWITCHES["no_tokenize"] = "tokenize=False"
_WORDS = "small|large|sgns|depbow|joint|d-itg|itg|accurate|posterior|both|forward|reverse|source|target|jsonl|utf-16"
_FLAG = re.compile(
    rf"""`[^`]*` | (?<!\w)'[^']*' | syntalign[a-z ]+--[a-z-]+    # Commands, and quotations of the user's text.
    | (?<![^\s(]) (?: --(?P<name>[a-z][a-z-]+) | -o ) (?![\w/=-]|\.\w)
      (?: \ (?P<value> [\w-]+(?:[,.][\w-]+)+ | (?:{_WORDS})\b(?!\ (?:word|sentence|language)) ) )?""",
    re.VERBOSE,
)


def as_arguments(message: str) -> str:
    return _FLAG.sub(_as_argument, message)


def _as_argument(found: re.Match[str]) -> str:
    if not found[0].startswith("-"):
        return found[0]
    name, value = (found["name"] or "output").replace("-", "_"), found["value"]
    if name in _SWITCHES:
        return f"`{_SWITCHES[name]}`" + (f" {value}" if value else "")
    return f'`{name}="{value}"`' if value else f"`{name}`"


@contextmanager
def naming_flags() -> Iterator[None]:
    """For the command line, whose errors stay as they are written."""
    token = _names_flags.set(True)
    try:
        yield
    finally:
        _names_flags.reset(token)


def naming_arguments(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For a public function, whose errors then speak of arguments."""

    @wraps(function)
    def reworded(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        try:
            return function(*arguments, **keywords)
        except SyntalignError as error:
            if len(error.args) == 1 and not _names_flags.get():
                error.args = (as_arguments(str(error)),)
            raise

    return reworded
