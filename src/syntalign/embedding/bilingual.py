"""Two languages' word vectors in one space."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from syntalign.data.vectors import Neighbour, Vectors
from syntalign.errors import InputError, UsageError
from syntalign.formats.word2vec import read_vectors, write_vectors
from syntalign.runtime.manifest import MANIFEST, written_together
from syntalign.runtime.output import PathName, open_output, output_folder
from syntalign.runtime.output_guard import guard_outputs

if TYPE_CHECKING:
    from syntalign.embedding.trained import VectorModel

SOURCE_FILE, TARGET_FILE = "source.vec", "target.vec"
# The words' files, then the contexts' of each space.
VECTOR_FILES = [f"{side}{part}.vec" for part in ("", "-contexts", "-window-contexts") for side in ("source", "target")]


@dataclass(frozen=True, eq=False)
class BilingualVectors:
    """Vectors of the `source` words and of the `target` words. A word lies near its translations.

    Straight from `embed`, they also have the `model` that they come from.
    """

    source: Vectors
    target: Vectors
    model: "VectorModel | None" = field(default=None, repr=False)

    @property
    def sides(self) -> tuple[Vectors, Vectors]:
        return self.source, self.target

    @classmethod
    def load(cls, folder: PathName) -> "BilingualVectors":
        """Read a folder's `source.vec` and `target.vec`, each in word2vec's text or binary format."""
        check_one_run(folder)
        source, target = (read_vectors(Path(folder, name)) for name in (SOURCE_FILE, TARGET_FILE))
        if source.matrix.shape[1] != target.matrix.shape[1]:
            raise InputError(
                f"{SOURCE_FILE} has {source.matrix.shape[1]} dimensions and {TARGET_FILE} has "
                f"{target.matrix.shape[1]}; both must come from one training run",
                folder,
            )
        return cls(source, target)

    def save(self, folder: PathName, *, binary: bool = False, contexts: bool = False, force: bool = False) -> None:
        """Write `source.vec` and `target.vec` in word2vec's format. An earlier run's vectors go; other files stay.

        `contexts` adds the model's context vectors, as `source-contexts.vec` and `target-contexts.vec`. `force`
        replaces files of those names that syntalign did not write, or that were changed since.
        """
        sides = list(self.sides)
        if contexts:
            if self.model is None or not self.model.contexts:
                raise UsageError("only vectors that `embed` has just trained, by a skip-gram model, have contexts")
            sides += (side for pair in self.model.contexts for side in pair)
        files = {name: vectors for name, vectors in zip(VECTOR_FILES, sides, strict=False) if len(vectors)}
        with guard_outputs(folders={folder: files}, force=force), output_folder(folder, supersedes=VECTOR_FILES) as new:
            for name, vectors in files.items():
                with open_output(new / name) as stream:
                    write_vectors(vectors, stream, binary=binary)

    def nearest(self, word: str, *, top: int = 5) -> list[Neighbour]:
        """The target words nearest to a source word. `swapped().nearest(word)` looks the other way."""
        return self.target.nearest(self.source[word], top=top)

    def swapped(self) -> "BilingualVectors":
        return BilingualVectors(self.target, self.source)


def as_vectors(given: PathName | BilingualVectors) -> BilingualVectors:
    return given if isinstance(given, BilingualVectors) else BilingualVectors.load(given)


def vector_files(given: object) -> list[Path]:
    """What `as_vectors` reads."""
    return [Path(given, name) for name in (SOURCE_FILE, TARGET_FILE)] if isinstance(given, str | os.PathLike) else []


def check_one_run(folder: PathName) -> None:
    """Refuse a folder in which only one side's vectors were replaced: each run has a space of its own."""
    if not written_together(folder, [SOURCE_FILE, TARGET_FILE]):
        raise InputError(
            f"{SOURCE_FILE} and {TARGET_FILE} are not from one run, so their vectors cannot be compared; copy both "
            f"from the same run, or delete {MANIFEST} here if you only edited one",
            folder,
        )
