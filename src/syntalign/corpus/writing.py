"""The kept and the rejected pairs of a corpus, written again in the corpus's own format."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from syntalign.corpus.files import CorpusFile, at_once, is_pipe
from syntalign.corpus.reading import ReadOptions
from syntalign.corpus.registry import format_of, side_format_of
from syntalign.corpus.units import KeepFlags, Pairing
from syntalign.errors import UsageError
from syntalign.runtime.output import PathName, open_output
from syntalign.runtime.output_guard import guard_outputs
from syntalign.runtime.temporary import temporary_folder
from syntalign.text.lines import open_input


class _Spooled(os.PathLike[str]):
    """A pipe's content in a file, which messages still call by the pipe's name."""

    def __init__(self, file: Path, copied_from: PathName) -> None:
        self.file, self.copied_from = file, copied_from

    def __fspath__(self) -> str:
        return os.fspath(self.file)

    def fill(self) -> None:
        with open_input(self.copied_from) as stream, self.file.open("wb") as copy:
            shutil.copyfileobj(stream, copy)


@contextmanager
def rereadable(source: Any, target: Any = None) -> Iterator[tuple[Any, Any]]:
    """The two inputs, with any pipe replaced by a temporary file that can be read twice."""
    piped = [is_pipe(source), is_pipe(target)]
    if not any(piped) or str(source) == str(target):  # `read` explains that a pipe cannot be both sides.
        yield source, target
        return
    with temporary_folder() as folder:
        sides = [
            _Spooled(folder / name, side) if is_piped else side
            for name, side, is_piped in zip(("source", "target"), (source, target), piped, strict=True)
        ]
        at_once([side.fill for side in sides if isinstance(side, _Spooled)])
        yield sides[0], sides[1]


def copy_pairs(
    source: PathName,
    target: PathName | None,
    keep: np.ndarray | Sequence[bool],
    kept_files: Sequence[PathName | None],
    rejected_files: Sequence[PathName | None] = (),
    **options: Any,
) -> None:
    """Divide each input file: the pairs for which `keep` is false are rejected, and everything else is kept.

    The files are read again, so the `options` must be the `ReadOptions` that they were read with.
    """
    inputs = [source] if target is None else [source, target]
    if len(kept_files) != len(inputs) or len(rejected_files) not in (0, len(inputs)):
        raise UsageError(f"each input file needs an output of its own, and there are {len(inputs)}")
    request = ReadOptions(**options).request()
    with guard_outputs(inputs=inputs, files=[*kept_files, *rejected_files]), ExitStack() as opened:
        for side, path in enumerate(inputs):
            kept = opened.enter_context(open_output(kept_files[side]))
            if rejected_files:
                rejected = opened.enter_context(open_output(rejected_files[side]))
            else:
                rejected = opened.enter_context(Path(os.devnull).open("wb"))
            file = CorpusFile(path, request)
            verdicts = KeepFlags(np.asarray(keep, bool), Pairing(file.name, request.languages))
            (format_of(file) if target is None else side_format_of(file)).write_back(file, verdicts, kept, rejected)
            verdicts.check_used_up()
