"""Finished work, kept in a folder so that a long run goes on where it stopped.

A file's name ends in a digest of all that its content depends on, the release included. Runs with other settings
thus share a folder, and what they have in common, without meeting each other's results.
"""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Generic, NamedTuple, TypeVar
from zipfile import BadZipFile

import numpy as np

from syntalign import __version__
from syntalign.corpus.conllu import write_conllu
from syntalign.corpus.reading import read_text
from syntalign.data.alignments import Alignments
from syntalign.errors import InputError
from syntalign.formats.word2vec import read_vectors, write_vectors
from syntalign.runtime.output import open_output

Work = TypeVar("Work")


@dataclass(frozen=True)
class FileFormat(Generic[Work]):
    suffix: str
    write: Callable[[Work, IO[bytes]], object]
    read: Callable[[Path], Work]


def _write_links(links: Alignments, stream: IO[bytes]) -> None:
    arrays: dict[str, Any] = {name: array for name, array in vars(links).items() if array is not None}
    np.savez(stream, **arrays)


def _read_links(path: Path) -> Alignments:
    with np.load(path) as arrays:
        return Alignments(arrays["links"], arrays["offsets"], arrays.get("scores"))


def _read_numbers(path: Path) -> dict[str, float]:
    return {name: float(value) for name, value in dict(json.loads(path.read_bytes())).items()}


NUMBERS = FileFormat(".json", lambda numbers, stream: stream.write(json.dumps(numbers).encode()), _read_numbers)
LINKS = FileFormat(".npz", _write_links, _read_links)
TREES = FileFormat(".conllu", write_conllu, read_text)
VECTORS = FileFormat(".vec", lambda vectors, stream: write_vectors(vectors, stream, binary=True), read_vectors)


class ResultCache(NamedTuple):
    """Without a folder, it keeps nothing. A file that is there is replaced only if it is damaged, and by `force`."""

    folder: Path | None
    force: bool = False

    def get(self, kind: FileFormat[Work], name: str, conditions: object, make: Callable[[], Work]) -> Work:
        """The kept work, or else new work, which is then kept."""
        work = self.find(kind, name, conditions)
        if work is None:
            self.put(kind, name, conditions, work := make())
        return work

    def find(self, kind: FileFormat[Work], name: str, conditions: object) -> Work | None:
        if not (path := self._path(kind, name, conditions)) or not path.is_file():
            return None
        try:
            return kind.read(path)
        except (ValueError, TypeError, KeyError, EOFError, BadZipFile):
            if not self.force:
                raise InputError("this file is damaged; delete it or pass --force, to make it again", path) from None
            return None

    def put(self, kind: FileFormat[Work], name: str, conditions: object, work: Work) -> None:
        if (path := self._path(kind, name, conditions)) and self.find(kind, name, conditions) is None:
            with open_output(path) as stream:
                kind.write(work, stream)

    def _path(self, kind: FileFormat[Work], name: str, conditions: object) -> Path | None:
        digest = hashlib.sha256(json.dumps([__version__, conditions], sort_keys=True).encode()).hexdigest()[:12]
        return self.folder and self.folder / f"{name}.{digest}{kind.suffix}"
