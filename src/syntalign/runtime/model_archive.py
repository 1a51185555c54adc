"""Stored models: a folder with one zip archive of versioned JSON and plain arrays. Loading runs no code.

One file can be replaced in one rename, and the archive's checksums reveal damage.
"""

import json
import lzma
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from syntalign.errors import InputError, OutputError
from syntalign.runtime.manifest import model_kind
from syntalign.runtime.output import PathName, open_output, output_folder
from syntalign.runtime.output_guard import guard_outputs

ARCHIVE = "model.zip"
_HEADER = "header.json"
_FORMAT = "syntalign"
# What zipfile, its decompressors, json and NumPy raise for bytes that they cannot read.
_UNREADABLE = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, TokenError, SyntaxError),
    *(KeyError, OverflowError, RuntimeError, TypeError, ValueError),
)
_MOST_EXPANSION = 100  # We write no compression, and a model that someone has packed again shrinks far less.
_VECTORS = "vectors"  # The one kind that is no aligner.


@dataclass(frozen=True)
class ModelArchive:
    """What a model keeps. `kind` names its layout, and `version` counts changes to that layout."""

    kind: str
    version: int
    settings: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    words: dict[str, list[str]] = field(default_factory=dict)
    profile: dict[str, Any] | None = None  # What the model is for. It is alike for all kinds, and has its own version.

    def array(self, name: str, dtype: type, *shape: int | None) -> np.ndarray:
        """The named array, checked for what kernels take on trust. None in `shape` allows any length."""
        array = self.arrays[name]
        fits = array.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, array.shape, strict=True))
        if array.dtype != dtype or not fits or not np.isfinite(array).all():
            raise ValueError(f"array {name!r} has the wrong type, shape or values")
        return np.ascontiguousarray(array)


def holds_vectors(file: Path) -> bool | None:
    """Whether a stored model is one of word vectors, or else an aligner. None if it is neither."""
    return None if (kind := model_kind(file)) is None else kind == _VECTORS


@contextmanager
def guard_model(folder: PathName | None, *, vectors: bool, force: bool) -> Iterator[None]:
    """Guard a folder for a model. Both sorts go under one name, and neither is a rerun of the other."""
    with guard_outputs(folders={folder: [ARCHIVE]}, force=force):
        if folder is not None and not force and holds_vectors(file := Path(folder, ARCHIVE)) == (not vectors):
            held = "an aligner" if vectors else "a model of word vectors"
            raise OutputError(f"{file} is {held}, and would be lost; choose another folder, or give --force")
        yield


def save(stored: ModelArchive, folder: PathName) -> None:
    header = {"format": _FORMAT, "kind": stored.kind, "version": stored.version, "settings": stored.settings}
    if stored.profile is not None:
        header["profile"] = stored.profile
    with (
        output_folder(folder) as staged,
        open_output(staged / ARCHIVE) as stream,
        zipfile.ZipFile(stream, "w") as archive,
    ):
        # A ZipInfo carries a fixed date, so the same model gives the same bytes.
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header, indent=1))
        for name, words in stored.words.items():
            archive.writestr(zipfile.ZipInfo(f"{name}.json"), json.dumps(words))
        for name, array in stored.arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def load(folder: PathName, versions: dict[str, int]) -> ModelArchive:
    """Read a stored model. `versions` gives the newest version that this release knows of each kind."""
    if not Path(folder).exists():
        raise InputError("no such model folder; make one with --save", folder)
    path = Path(folder, ARCHIVE) if Path(folder).is_dir() else Path(folder)
    if not path.exists():
        raise InputError(f"this folder holds no model ({ARCHIVE} is missing); give the folder that --save made", folder)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_EXPANSION * path.stat().st_size:
                raise ValueError(f"it would unpack to over {_MOST_EXPANSION} times its size")
            header = json.loads(archive.read(_HEADER))
            if header["format"] != _FORMAT:
                raise ValueError("it is not a syntalign model")
            if header["kind"] not in versions and _VECTORS in (header["kind"], *versions):
                held, wanted = ("vectors", "links") if header["kind"] == _VECTORS else ("links", "vectors")
                raise InputError(f"this is a model of word {held}, and one of word {wanted} is needed here", folder)
            if header["version"] > versions.get(header["kind"], 0):
                raise InputError(
                    f"a newer syntalign saved this model ({header['kind']} format {header['version']}); "
                    "upgrade syntalign to load it",
                    folder,
                )
            stored = ModelArchive(header["kind"], header["version"], header["settings"], profile=header.get("profile"))
            for name in archive.namelist():
                _read_member(archive, name, stored)
            return stored
    except InputError:
        raise
    except _UNREADABLE as error:
        raise damaged_model(folder, error) from error


def damaged_model(folder: PathName, cause: Exception) -> InputError:
    return InputError(f"the model is damaged or half-written ({cause}); copy or train it again", folder)


def _read_member(archive: zipfile.ZipFile, name: str, stored: ModelArchive) -> None:
    stem, _, suffix = name.rpartition(".")
    if suffix == "npy":
        with archive.open(name) as member:
            np.lib.format.read_magic(member)
            shape, _, dtype = np.lib.format.read_array_header_1_0(member)
            if math.prod(shape) * dtype.itemsize > archive.getinfo(name).file_size:
                raise ValueError(f"{name} is shorter than its shape")
            member.seek(0)
            stored.arrays[stem] = np.lib.format.read_array(member, allow_pickle=False)
    elif name != _HEADER:
        words = json.loads(archive.read(name))
        if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
            raise ValueError(f"{name} is not a list of words")
        stored.words[stem] = words
