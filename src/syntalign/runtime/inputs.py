"""Which files a job reads, however they are named."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

# What is read from a folder of ours, by the file that marks its kind. Users keep other results in such folders too.
_READ_FROM = {
    "corpus.json": ("corpus.json", "source.*", "target.*"),
    "model.zip": ("model.zip",),
    "model/model.zip": ("model/model.zip",),
    "source.vec": ("source.vec", "target.vec"),
    "dictionary.tsv": ("dictionary.tsv",),
}


class Inputs:
    """Files are known by device and inode, which sees through links and other spellings."""

    def __init__(self) -> None:
        self.paths: list[Path] = []

    def add(self, values: Iterable[object]) -> None:
        self.paths += [path.absolute() for path in input_paths(values)]

    def __contains__(self, file: Path) -> bool:
        wanted = _identity(file)
        return wanted is not None and any(_identity(each) == wanted for each in self._files())

    def names(self, file: Path) -> bool:
        """Whether the file was given by itself, and not just as part of a folder."""
        wanted = _identity(file)
        return wanted is not None and wanted in map(_identity, self.paths)

    def _files(self) -> Iterator[Path | int]:
        yield 0  # Standard input may be redirected from a file.
        for path in self.paths:
            if not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises for a name that is too long.
                yield path
            else:
                yield from _read_from(path)


def input_paths(values: Iterable[object]) -> Iterator[Path]:
    """Paths count, and so do those in a list of files, and in a value's attribute `files`."""
    for value in values:
        files = getattr(value, "files", None)
        if isinstance(value, list | tuple) and any(map(os.path.lexists, paths_among(value[:1]))):
            files = value
        yield from paths_among([value, *(files if isinstance(files, list | tuple | set) else ())])


def paths_among(values: Iterable[object]) -> list[Path]:
    return [Path(value) for value in values if isinstance(value, str | os.PathLike) and str(value) not in ("", "-")]


def _read_from(folder: Path) -> Iterator[Path]:
    """Of a folder that is not ours, such as an encoder or a set of documents, any file may be read."""
    patterns = [pattern for mark, read in _READ_FROM.items() if os.path.lexists(folder / mark) for pattern in read]
    for pattern in patterns or ["**/*"]:
        yield from folder.glob(pattern)


def _identity(file: Path | int) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        if stat.S_ISREG((status := os.stat(file)).st_mode):  # noqa: PTH116
            return status.st_dev, status.st_ino
    return None
