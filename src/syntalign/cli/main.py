"""The list of commands, and the frame that each runs in.

Command modules import the library inside their functions, so that `--help` loads neither NumPy nor Numba.
"""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from syntalign import __version__
from syntalign.errors import SyntalignError, UsageError
from syntalign.runtime.progress import log, showing_progress
from syntalign.runtime.terminal import escape_unsafe
from syntalign.runtime.wording import naming_flags

# Each command's module and function, or its Typer if it has subcommands, in the order that --help lists them.
_COMMANDS = {
    "run": ("run", "run"),
    "sentences": ("sentences", "sentences"),
    "align": ("align", "align"),
    "weights": ("align", "weights"),
    "view": ("view", "view"),
    "parse": ("parse", "parse"),
    "prepare": ("prepare", "prepare"),
    "embed": ("embed", "embed"),
    "dictionary": ("dictionary", "dictionary"),
    "terms": ("dictionary", "terms"),
    "translate": ("translate", "translate"),
    "tables": ("tables", "tables"),
    "score": ("filtering", "score"),
    "check": ("filtering", "check"),
    "filter": ("filtering", "filter_pairs"),
    "project": ("project", "project"),
    "retokenize": ("retokenize", "retokenize"),
    "symmetrize": ("links", "symmetrize"),
    "convert": ("links", "convert"),
    "validate": ("links", "validate"),
    "demo": ("run", "demo"),
    "reproduce": ("reproduce", "reproduce"),
    "evaluate": ("evaluate", "app"),
    "compat": ("compat", "app"),
}


class _Stderr(logging.Handler):
    """Looks up stderr at each notice, since a progress bar replaces it while it is drawn."""

    def emit(self, record: logging.LogRecord) -> None:
        print(escape_unsafe(record.getMessage()), file=sys.stderr, flush=True)


@contextmanager
def _showing_notices() -> Iterator[None]:
    handler, level, propagate = _Stderr(), log.level, log.propagate
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = propagate


class _Commands(TyperGroup):
    """Runs each command with notices and progress on stderr, and turns its errors into one message."""

    def invoke(self, context: Any) -> None:
        try:
            with _showing_notices(), showing_progress(), naming_flags():
                super().invoke(context)
            sys.stdout.flush()
        except BrokenPipeError:
            raise  # Typer ends quietly.
        except (SyntalignError, OSError) as error:
            typer.echo(escape_unsafe(f"Error: {error}"), err=True)
            raise typer.Exit(2 if isinstance(error, UsageError) else 1) from None
        except MemoryError:
            typer.echo("Error: out of memory; use a smaller corpus or a larger machine", err=True)
            raise typer.Exit(1) from None
        except Exception as error:
            # Typer's own errors quote arguments, which a wildcard may have filled with any file's name.
            if isinstance(message := getattr(error, "message", None), str):
                vars(error)["message"] = escape_unsafe(message)
            raise


_app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"syntalign {__version__}")
        raise typer.Exit


@_app.callback()
def _describe(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Word alignments, bilingual word vectors and dictionaries from parallel text."""


@cache
def _add_command(name: str) -> None:
    module, attribute = _COMMANDS[name]
    command = getattr(import_module(f"syntalign.cli.{module}"), attribute)
    if isinstance(command, typer.Typer):
        _app.add_typer(command, name=name)
    else:
        _app.command(name)(command)


def _app_with(names: Iterable[str]) -> typer.Typer:
    for name in names:
        _add_command(name)
    return _app


def run_command_line() -> None:
    # Importing all commands and building their options would take a fifth of a short run.
    _app_with(_COMMANDS.keys() & sys.argv[1:2] or _COMMANDS)(prog_name="syntalign")


def __getattr__(name: str) -> typer.Typer:
    """`app` has all the commands."""
    if name != "app":
        raise AttributeError(name)
    return _app_with(_COMMANDS)
