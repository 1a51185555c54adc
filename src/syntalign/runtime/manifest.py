"""An output folder's manifest: the list of the files that we wrote there.

It is JSON: a format, a version, and `files`, oldest first. Each has its size, its SHA-256, the number of the run that
wrote it and perhaps a digest of what it was made from. It holds no times or absolute paths, so a folder can be copied.
"""

import hashlib
import json
import os
import time
from collections.abc import Collection, Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

MANIFEST = ".syntalign.json"
VERSION = 1

_FORMAT = "syntalign folder"
_LONGEST_HEADER = 1 << 24
# A file's times move in ticks, of up to two seconds; until one has passed, an edit may not show in them.
_TICK_NS = 2 * 10**9


class ManifestEntry(NamedTuple):
    size: int
    sha256: str
    run: int
    origin: str | None = None

    @classmethod
    def of(cls, file: Path, run: int, origin: str | None) -> "ManifestEntry":
        return cls(file.stat().st_size, _digest(file), run, origin)

    def describes(self, file: Path) -> bool:
        try:
            return file.is_file() and file.stat().st_size == self.size and _digest(file) == self.sha256
        except OSError:
            return False


def written_together(folder: str | os.PathLike[str], names: Iterable[str], *, editable: Collection[str] = ()) -> bool:
    """False if the folder's manifest shows that these files are not all from one run. Missing files do not count.

    A file that was changed since is from no run, unless it is `editable`, as a dictionary is. A run that read a file
    of an earlier one in the same folder counts as that run.
    """
    entries, runs = read_manifest(Path(folder)), set()
    present = [name for name in names if Path(folder, name).exists()]
    for name in present if len(present) > 1 else ():
        entry = entries.get(name)
        if name not in editable:
            runs.add(entry.run if entry and entry.describes(Path(folder, name)) else None)
        elif entry:
            runs.add(entry.run)
    return len(runs) <= 1


def newest(folder: str | os.PathLike[str], names: Iterable[str]) -> str | None:
    """Which of these files was written last, by the manifest or else by their times. None if there is none of them."""
    present = [name for name in names if Path(folder, name).is_file()]
    if len(present) < 2:
        return next(iter(present), None)
    entries = read_manifest(Path(folder))
    if all(name in entries and entries[name].describes(Path(folder, name)) for name in present):
        return max(present, key=list(entries).index)
    return max(present, key=lambda name: Path(folder, name).stat().st_mtime_ns)


def why_not_ours(folder: Path, name: str) -> str | None:
    """What speaks against replacing this file, to follow its name; None if it is absent or just as we wrote it."""
    file = folder / name
    if not os.path.lexists(file):
        return None
    # `run` writes model/model.zip, and that inner folder may be an output in its own right.
    places = {folder, *file.parents[:2]}
    entries = [entry for place in places if (entry := read_manifest(place).get(file.relative_to(place).as_posix()))]
    if entries:
        return None if any(entry.describes(file) for entry in entries) else "was changed since syntalign wrote it"
    return None if model_kind(file) else "is already there, and this folder has no record that syntalign wrote it"


def read_manifest(folder: Path) -> dict[str, ManifestEntry]:
    """A manifest that is missing, damaged or from a later release vouches for nothing."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] != _FORMAT or manifest["version"] > VERSION:
            return {}
        entries = {name: ManifestEntry(**fields) for name, fields in manifest["files"].items()}
        return {name: entry for name, entry in entries.items() if isinstance(entry.run, int)}
    except (AttributeError, KeyError, OSError, RecursionError, TypeError, ValueError):
        return {}


def encode_manifest(entries: dict[str, ManifestEntry]) -> bytes:
    """Runs are numbered afresh, so that a rerun leaves the same bytes."""
    runs = list(dict.fromkeys(entry.run for entry in entries.values()))
    files = {name: entry._replace(run=runs.index(entry.run) + 1)._asdict() for name, entry in entries.items()}
    return json.dumps({"format": _FORMAT, "version": VERSION, "files": files}, indent=1).encode() + b"\n"


def model_kind(file: Path) -> str | None:
    """The kind of a stored model, which says by itself that it is ours. None for any other file."""
    import zipfile

    if not file.is_file():
        return None
    try:
        with zipfile.ZipFile(file) as archive, archive.open("header.json") as member:
            header = json.loads(member.read(_LONGEST_HEADER))
            return str(header["kind"]) if header["format"] == "syntalign" else None
    except Exception:  # However it fails to be read, it is not ours.
        return None


def _digest(file: Path) -> str:
    status = file.stat()
    if time.time_ns() - status.st_ctime_ns < _TICK_NS:
        return _read_digest.__wrapped__(file, ())
    return _read_digest(file, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=64)
def _read_digest(file: Path, state: tuple[int, ...]) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
