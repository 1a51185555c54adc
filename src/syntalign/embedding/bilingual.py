"""Two languages' word vectors in one space."""

from dataclasses import dataclass
from pathlib import Path

from syntalign.data.vectors import Neighbour, Vectors
from syntalign.errors import InputError
from syntalign.formats.word2vec import read_vectors, write_vectors
from syntalign.runtime.output import PathName, open_output, output_folder

SOURCE_FILE, TARGET_FILE = "source.vec", "target.vec"


@dataclass(frozen=True, eq=False)
class BilingualVectors:
    """Vectors of the `source` words and of the `target` words. A word lies near its translations."""

    source: Vectors
    target: Vectors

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

    def save(self, folder: PathName, *, binary: bool = False) -> None:
        """Write `source.vec` and `target.vec` in word2vec's format. Other files in the folder stay."""
        with output_folder(folder) as partial:
            for name, vectors in ((SOURCE_FILE, self.source), (TARGET_FILE, self.target)):
                with open_output(partial / name) as stream:
                    write_vectors(vectors, stream, binary=binary)

    def nearest(self, word: str, *, top: int = 5) -> list[Neighbour]:
        """The target words nearest to a source word. `swapped().nearest(word)` looks the other way."""
        return self.target.nearest(self.source[word], top=top)

    def swapped(self) -> "BilingualVectors":
        return BilingualVectors(self.target, self.source)
