"""Groups of options that many commands share. They have the names and defaults of those in `api/options.py`."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from syntalign.cli.options import Target, TargetOrMore

Command = Callable[..., None]
# Each option's name in Python, with its annotation for Typer and its default.
Group = dict[str, tuple[Any, Any]]


def option(kind: Any, flag: str, metavar: str, help: str, default: Any = None, **more: Any) -> tuple[Any, Any]:
    return Annotated[kind, typer.Option(flag, metavar=metavar, help=help, readable=False, **more)], default


def _trees(side: str) -> Group:
    parser_help = f"Parse the {side} with this spaCy model (a name or a folder)."
    trees_help = f"A tree for each {side} sentence, in Penn brackets or CoNLL-U."
    return {
        f"{side}_parser": option(str | None, f"--{side}-parser", "MODEL", parser_help),
        f"{side}_trees": option(Path | None, f"--{side}-trees", "FILE", trees_help),
    }


TEXT: Group = {
    "languages": option(
        str | None,
        "--languages",
        "XX,YY",
        "The source and target language, as in en,de. Picks them from a TMX or XLIFF file, or a table's columns. "
        "en,de,fr does the work for each target.",
    ),
    "columns": option(
        str | None, "--columns", "A,B", "A table's source and target column, by title or by number, as in 2,4."
    ),
    "tokenize": option(
        bool | None,
        "--tokenize/--no-tokenize",
        "",
        "The lines are raw text: split punctuation from words.  [default: only if a loaded model's were]",
        show_default=False,
    ),
    "encoding": option(str, "--encoding", "NAME", "The encoding of the input text.", "utf-8"),
    "threads": option(int | None, "--threads", "N", "Cores to use.  [default: all]", min=1),
}
TREES = _trees("source") | _trees("target")
TRAIN: Group = {
    "encoder": option(
        str | None,
        "--encoder",
        "NAME_OR_FOLDER",
        "Let a multilingual encoder assist the aligner: small or large (downloaded once), or any name or folder.",
    ),
    "glossary": option(
        Path | None,
        "--glossary",
        "FILE",
        "Terms and their translations to guide training: TSV, CSV, xlsx, TBX or MUSE.",
    ),
    "seed": option(int, "--seed", "N", "Seed of the random choices.", 0, min=0, max=2**32 - 1),
}
MODEL = {"load": option(Path | None, "--load", "DIR", "Use this stored model, and do not train.")} | TRAIN
GOLD: Group = {"gold": option(Path | None, "--gold", "FILE", "Learn from the right links of the corpus's first pairs.")}
THRESHOLD: Group = {
    "threshold": option(
        float | None,
        "--threshold",
        "P",
        "Keep links with a confidence above this: lower finds more, higher errs less.  [default: the model's]",
    )
}
GIVEN_LINKS = {"links": option(Path | None, "--links", "FILE", "Use these links, and do not align.")} | THRESHOLD
LINKS = GIVEN_LINKS | GOLD | MODEL


def _taking_several_files(command: Command) -> Command:
    """Three files or more reach the command as a list, in `source`."""

    @wraps(command)
    def run(source: Path, target: list[Path] | None, **options: Any) -> None:
        files = [source, *(target or ())]
        first, second = (files, None) if len(files) > 2 else [*files, None][:2]
        command(source=first, target=second, **options)

    return run


def with_options(*groups: Group) -> Callable[[Command], Command]:
    """Show Typer these options in the place of the command's `**options`."""

    def decorate(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        if any(parameter.annotation == Target for parameter in own):
            own = [each.replace(annotation=TargetOrMore) if each.annotation == Target else each for each in own]
            command = _taking_several_files(command)
        shared = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
            for group in groups
            for name, (annotation, default) in group.items()
        ]
        command.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *shared)}
        return command

    return decorate
