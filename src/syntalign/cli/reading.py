"""The options of every command that reads a corpus, declared once."""

import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

from syntalign.cli.options import Encoding, Languages, SourceParser, SourceTrees, TargetParser, TargetTrees, Tokenize

if TYPE_CHECKING:
    from syntalign.data.bitext import Bitext

_TREE_OPTIONS = ("source_parser", "target_parser", "source_trees", "target_trees")


@dataclass(frozen=True)
class Reading:
    """How the user wants the corpus read. Each field is an option, and an argument of `syntalign.read`."""

    languages: Languages = None
    tokenize: Tokenize = False
    encoding: Encoding = "utf-8"
    source_parser: SourceParser = None
    target_parser: TargetParser = None
    source_trees: SourceTrees = None
    target_trees: TargetTrees = None

    @property
    def files(self) -> tuple[Path | None, ...]:
        """The input files that the options name."""
        return self.source_trees, self.target_trees

    def read(self, source: Any, target: Any = None, *, threads: int | None = None, keep_text: bool = False) -> "Bitext":
        from syntalign.corpus.reading import read

        return read(source, target, threads=threads, keep_text=keep_text, **asdict(self))


def with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """Put the reading options in the place of the command's keyword-only parameter `reading: Reading`."""
    return _spliced(command, without=())


def with_text_reading(command: Callable[..., None]) -> Callable[..., None]:
    """`with_reading` for a command that has no use for trees."""
    return _spliced(command, without=_TREE_OPTIONS)


def _spliced(command: Callable[..., None], without: tuple[str, ...]) -> Callable[..., None]:
    options = {name: option for name, option in inspect.signature(Reading).parameters.items() if name not in without}
    parameters = [
        spliced.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, parameter in inspect.signature(command).parameters.items()
        for spliced in (options.values() if name == "reading" else [parameter])
    ]

    @wraps(command)
    def run(**arguments: Any) -> None:
        reading = Reading(**{name: arguments.pop(name) for name in options})
        command(reading=reading, **arguments)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
