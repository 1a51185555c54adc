"""Two languages' word vectors in one space."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from syntalign.data.vectors import Neighbour, Vectors
from syntalign.errors import InputError, UsageError
from syntalign.formats.word2vec import read_vectors, write_vectors
from syntalign.runtime.output import PathName, open_output, output_folder

if TYPE_CHECKING:
    from syntalign.embedding.trained import VectorModel

SOURCE_FILE, TARGET_FILE = "source.vec", "target.vec"


@dataclass(frozen=True, eq=False)
class BilingualVectors:
    """Vectors of the `source` words and of the `target` words. A word lies near its translations.

    Straight from `embed`, they also have the `model` that they come from.
    """

    source: Vectors
    target: Vectors
    model: "VectorModel | None" = field(default=None, repr=False)

    @classmethod
    def load(cls, folder: PathName) -> "BilingualVectors":
        """Read a folder's `source.vec` and `target.vec`, each in word2vec's text or binary format."""
        source, target = (read_vectors(Path(folder, name)) for name in (SOURCE_FILE, TARGET_FILE))
        if source.matrix.shape[1] != target.matrix.shape[1]:
            raise InputError(
                f"{SOURCE_FILE} has {source.matrix.shape[1]} dimensions and {TARGET_FILE} has "
                f"{target.matrix.shape[1]}; both must come from one training run",
                folder,
            )
        return cls(source, target)

    def save(self, folder: PathName, *, binary: bool = False, contexts: bool = False) -> None:
        """Write `source.vec` and `target.vec` in word2vec's format. Other files in the folder stay.

        `contexts` adds the model's context vectors, as `source-contexts.vec` and `target-contexts.vec`.
        """
        files = {SOURCE_FILE: self.source, TARGET_FILE: self.target}
        if contexts:
            if self.model is None or not self.model.contexts:
                raise UsageError("only vectors that `embed` has just trained, by any model but clc, have contexts")
            for suffix, (source, target) in zip(("contexts", "window-contexts"), self.model.contexts, strict=False):
                files |= {f"source-{suffix}.vec": source, f"target-{suffix}.vec": target}
        with output_folder(folder) as partial:
            for name, vectors in files.items():
                if len(vectors):
                    with open_output(partial / name) as stream:
                        write_vectors(vectors, stream, binary=binary)

    def nearest(self, word: str, *, top: int = 5) -> list[Neighbour]:
        """The target words nearest to a source word. `swapped().nearest(word)` looks the other way."""
        return self.target.nearest(self.source[word], top=top)

    def swapped(self) -> "BilingualVectors":
        return BilingualVectors(self.target, self.source)
