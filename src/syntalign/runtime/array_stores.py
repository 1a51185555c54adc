"""Places that keep lists of arrays by name: memory, or a folder that other processes and later runs can read."""

import os
import shutil
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from syntalign.errors import InputError
from syntalign.runtime.mapped import release_pages
from syntalign.runtime.temporary import private_file, writing_temporary

Arrays = Sequence[np.ndarray]

_VALUES_TO_A_WRITE = 1 << 18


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


def _write_archive(file: IO[bytes], arrays: Arrays) -> None:
    """As `np.savez`, which would hold 16 MB of a long array three times over."""
    with zipfile.ZipFile(file, "w") as archive:
        for number, array in enumerate(map(np.asarray, arrays)):
            with archive.open(f"arr_{number}.npy", "w", force_zip64=True) as member:
                header = {**np.lib.format.header_data_from_array_1_0(array), "fortran_order": False}
                np.lib.format.write_array_header_1_0(member, header)
                flat = array.reshape(-1)
                for start in range(0, len(flat), _VALUES_TO_A_WRITE):
                    member.write(flat[start : start + _VALUES_TO_A_WRITE].tobytes())
                    release_pages()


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
                with open(partial, "wb", opener=private_file) as file:
                    _write_archive(file, arrays)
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
