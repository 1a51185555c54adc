"""The benchmark sets: a set is its test sentences, then its dev sentences, then training text."""

import lzma
from itertools import islice
from pathlib import Path
from typing import NamedTuple


class Recipe(NamedTuple):
    folder: str
    language: str
    training_pairs: int | None = None  # None takes them all.


SETS = {
    "hansards-10k": Recipe("hansards-en-fr", "fr", 10_000),
    "hansards-100k": Recipe("hansards-en-fr", "fr", 100_000),
    "hansards-all": Recipe("hansards-en-fr", "fr"),
    "en-cs": Recipe("czenali-en-cs", "cs"),
    "en-ja": Recipe("kftt-en-ja", "ja"),
    "en-ro": Recipe("wpt-en-ro", "ro"),
    "en-sv": Recipe("europarl-en-sv", "sv"),
    "en-de": Recipe("mixed-en-de", "de"),
    "en-es": Recipe("europarl-en-es", "es"),
}


class Corpus(NamedTuple):
    source: Path
    target: Path
    gold: Path  # The links of the corpus's first lines.


def write_set(data: Path, name: str, into: Path, scored: str = "test", pairs: int | None = None) -> Corpus:
    """Write a set as plain files, with the `scored` part ("test" or "dev") first, cut to `pairs` lines in all."""
    recipe = SETS[name]
    folder = data / recipe.folder
    parts = [scored, "dev" if scored == "test" else "test"]
    stem = f"{name}-{scored}-{pairs or 'whole'}"
    corpus = Corpus(into / f"{stem}.en", into / f"{stem}.{recipe.language}", into / f"{stem}.gold")
    for path in (corpus.source, corpus.target):
        lines = [line for part in parts for line in _lines(folder / f"{part}{path.suffix}")]
        lines += _lines(folder / f"train{path.suffix}.xz", recipe.training_pairs)
        path.write_bytes(b"".join(lines[:pairs]))
    corpus.gold.write_bytes(b"".join(_lines(folder / f"{scored}.gold", pairs)))
    return corpus


def _lines(path: Path, limit: int | None = None) -> list[bytes]:
    """A file's first lines; a set may lack a part."""
    if not path.exists():
        return []
    with lzma.open(path) if path.suffix == ".xz" else path.open("rb") as stream:
        return list(islice(stream, limit))
