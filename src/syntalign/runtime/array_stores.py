"""Places that keep lists of arrays by name: memory, or a folder that other processes and later runs can read."""

import os
import shutil
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from io import BufferedWriter, FileIO
from pathlib import Path
from typing import Any

import numpy as np

from syntalign.errors import InputError
from syntalign.runtime.mapped import SPAN, release_pages
from syntalign.runtime.temporary import private_file, writing_temporary

Arrays = Sequence[np.ndarray]


class MemoryArrayStore:
    """With a `folder`, it saves there as well, and finds what an earlier run left."""

    def __init__(self, folder: "FolderArrayStore | None" = None) -> None:
        self._folder = folder
        self._kept: dict[str, Arrays] = {}
        self._parts: dict[str, MemoryArrayStore] = {}

    def part(self, name: str) -> "MemoryArrayStore":
        return self._parts.setdefault(name, MemoryArrayStore(self._folder and self._folder.part(name)))

    def save(self, name: str, arrays: Arrays) -> None:
        if self._folder:
            self._folder.save(name, arrays)
        self._kept[name] = arrays

    def load(self, name: str) -> Arrays | None:
        return self._folder.load(name) if self._folder and name not in self._kept else self._kept.get(name)

    def clear(self) -> None:
        if self._folder:
            self._folder.clear()
        self._kept.clear()


class _ReleasingWriter(BufferedWriter):
    """NumPy writes a long array piece by piece. Of a mapped one, the pieces before need not stay in memory."""

    def write(self, data: Any, /) -> int:
        if len(data) > SPAN:
            release_pages(now=True)
        return super().write(data)


@dataclass(frozen=True)
class FolderArrayStore:
    """Each name is a NumPy archive, which appears whole and carries checksums."""

    folder: Path

    def part(self, name: str) -> "FolderArrayStore":
        """A store of its own beside this one."""
        return FolderArrayStore(self.folder.with_name(f"{self.folder.name}-{name}"))

    def save(self, name: str, arrays: Arrays) -> None:
        partial = self.folder / f"{os.urandom(8).hex()}.partial"
        with writing_temporary(self.folder.parent):
            self.folder.mkdir(0o700, exist_ok=True)
            try:
                with _ReleasingWriter(FileIO(partial, "w", opener=private_file)) as file:
                    np.savez(file, *arrays)
                partial.replace(self.folder / f"{name}.npz")
            except BaseException:
                with suppress(OSError):
                    partial.unlink()
                raise

    def load(self, name: str) -> Arrays | None:
        try:
            with (self.folder / f"{name}.npz").open("rb") as file, np.load(file, allow_pickle=False) as archive:
                return list(archive.values())
        except FileNotFoundError:
            return None
        except (zipfile.BadZipFile, EOFError, KeyError, OSError, RuntimeError, TypeError, ValueError) as error:
            raise damaged_checkpoint(self.folder.parent, error) from error

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


ArrayStore = MemoryArrayStore | FolderArrayStore


def damaged_checkpoint(folder: Path | None, cause: object) -> InputError:
    return InputError(f"the checkpoint is damaged ({cause}); leave out --resume to start afresh", folder)
