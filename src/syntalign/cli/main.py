"""The list of commands, and the frame that each runs in.

Command modules import the library inside their functions, so that `--help` loads neither NumPy nor Numba.
"""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from syntalign import __version__
from syntalign.cli import compat, evaluate
from syntalign.cli.align import align, weights
from syntalign.cli.dictionary import dictionary, terms
from syntalign.cli.embed import embed
from syntalign.cli.filtering import check, filter_pairs, score
from syntalign.cli.links import convert, symmetrize, validate
from syntalign.cli.parse import parse
from syntalign.cli.prepare import prepare
from syntalign.cli.project import project
from syntalign.cli.reproduce import reproduce
from syntalign.cli.retokenize import retokenize
from syntalign.cli.run import demo, run
from syntalign.cli.sentences import sentences
from syntalign.cli.tables import tables
from syntalign.cli.translate import translate
from syntalign.cli.view import view
from syntalign.errors import SyntalignError, UsageError
from syntalign.runtime.progress import log, showing_progress
from syntalign.runtime.terminal import escape_unsafe
from syntalign.runtime.wording import naming_flags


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


app = typer.Typer(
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


@app.callback()
def _describe(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Word alignments, bilingual word vectors and dictionaries from parallel text."""


def run_command_line() -> None:
    # Typer builds the options of every command that it has, which would take a fifth of a short run.
    named = [each for each in app.registered_commands if [each.name or each.callback.__name__] == sys.argv[1:2]]  # type: ignore[union-attr]
    if named:
        app.registered_commands, app.registered_groups = named, []
    app(prog_name="syntalign")


# Commands, in the order that --help lists them.
app.command()(run)
app.command()(sentences)
app.command()(align)
app.command()(weights)
app.command()(view)
app.command()(parse)
app.command()(prepare)
app.command()(embed)
app.command()(dictionary)
app.command()(terms)
app.command()(translate)
app.command()(tables)
app.command()(score)
app.command()(check)
app.command("filter")(filter_pairs)
app.command()(project)
app.command()(retokenize)
app.command()(symmetrize)
app.command()(convert)
app.command()(validate)
app.command()(demo)
app.command()(reproduce)
app.add_typer(evaluate.app, name="evaluate")
app.add_typer(compat.app, name="compat")
