"""A job's outputs, from when they are announced until they all get their names."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from syntalign.errors import OutputError, UsageError
from syntalign.runtime.inputs import Inputs
from syntalign.runtime.manifest import MANIFEST, ManifestEntry, encode_manifest, read_manifest, why_not_ours
from syntalign.runtime.progress import log
from syntalign.runtime.renames import JOURNAL, STAGING_PREFIX, Rename, clear_leftovers, rename_together
from syntalign.runtime.temporary import LockedFolder

current: ContextVar["Transaction | None"] = ContextVar("transaction", default=None)


@dataclass(frozen=True)
class Output:
    """A file to write. One that belongs to an output `folder` goes into that folder's manifest, under `name`."""

    shown: Path  # As the user spelled it.
    final: Path
    folder: Path | None = None
    name: str = ""
    protected: bool = False  # Whether it may replace only an untouched file of ours.
    origin: str | None = None


class Transaction:
    def __init__(self) -> None:
        self.inputs = Inputs()
        self.guarded = self.forced = False
        self.announced: dict[Path, Output] = {}  # By their real paths.
        self.written: dict[Path, Output] = {}  # By the files that hold them for now.
        self.superseded: list[Output] = []  # Earlier runs' files, which go if they are ours and untouched.
        self.stand_ins: dict[Path, Path] = {}  # The staged folders, each with the one that it stands for.
        self._stagings: dict[Path, LockedFolder] = {}
        self._visited: set[Path] = set()
        self._missing: set[Path] = set()

    def visit(self, place: Path) -> None:
        """Clear a folder of killed runs' leftovers. If it is not there yet, a failure will not leave it behind."""
        if place not in self._visited:
            self._visited.add(place)
            self._missing.update(folder for folder in (place, *place.parents) if not folder.exists())
            clear_leftovers(place)

    def staging(self, place: Path) -> LockedFolder:
        if place not in self._stagings:
            self.visit(place)
            place.mkdir(parents=True, exist_ok=True)
            self._stagings[place] = LockedFolder(place, STAGING_PREFIX)
        return self._stagings[place]

    def stands_for(self, path: Path) -> Path | None:
        """Where a path inside a staged folder will be."""
        inside = (
            final / path.relative_to(staged) for staged, final in self.stand_ins.items() if path.is_relative_to(staged)
        )
        return next(inside, None)

    def check(self, *outputs: Output) -> None:
        for output in outputs:
            if output.final in self.inputs:
                raise OutputError(
                    f"{output.shown} is also an input, and would be lost; choose another name for the output"
                )
            if output.final.is_dir():
                raise OutputError(f"{output.shown} is a folder, and a file of that name is to be written; move it")
        refused = [
            (output.shown, why)
            for output in outputs
            if output.protected and output.folder and (why := why_not_ours(output.folder, output.name))
        ]
        if refused:
            (first, why), *others = refused
            more = f" (also in the way: {', '.join(str(shown) for shown, _ in others)})" if others else ""
            raise OutputError(f"{first} {why}{more}; move it, choose another folder, or give --force to replace it")

    def add(self, written: dict[Path, Output]) -> None:
        taken = {output.final for output in self.written.values()}
        for output in written.values():
            if output.final in taken:
                raise UsageError(f"two results would be written to {output.shown}; give each its own name")
        self.check(*written.values())
        self.written |= written

    def commit(self) -> None:
        if not self.written:
            return
        self.check(*self.written.values())
        removed = self._stale()
        changes = [*((None, output) for output in removed), *self.written.items(), *self._manifests(removed)]
        renames = []
        for new, output in changes:
            with explaining(output.shown):
                self.visit(output.final.parent)
                output.final.parent.mkdir(parents=True, exist_ok=True)
                if new:
                    keep_mode(output.final, new)
                staging = next((each for each in self._stagings.values() if new and each.path in new.parents), None)
                backup = (staging or self.staging(output.final.parent)).new_name()
                renames.append(Rename.of(new, output.final, backup))
        with explaining(", ".join(str(output.shown) for output in self.written.values())):
            rename_together(renames, [staging.path for staging in self._stagings.values()])
        self._missing.clear()
        if removed:
            log.info(f"Removed what an earlier run had left: {', '.join(str(output.shown) for output in removed)}.")

    def close(self) -> None:
        for staging in self._stagings.values():
            if (staging.path / JOURNAL).exists():  # It holds replaced files that could not be put back.
                staging.release()
            else:
                staging.remove()
        for folder in sorted(self._missing, reverse=True):
            with suppress(OSError):
                folder.rmdir()

    def _stale(self) -> list[Output]:
        stale, replaced = {}, {output.final for output in self.written.values()}
        for output in self.superseded:
            entry = read_manifest(output.folder).get(output.name) if output.folder else None
            if entry is None or output.final in replaced or output.final in self.inputs:
                continue
            if (output.origin is None or output.origin != entry.origin) and entry.describes(output.final):
                stale[output.final] = output
        return list(stale.values())

    def _manifests(self, removed: list[Output]) -> Iterator[tuple[Path, Output]]:
        """Each output folder's new manifest, staged."""
        for folder in dict.fromkeys(output.folder for output in self.written.values() if output.folder):
            mine = {output.name: (new, output) for new, output in self.written.items() if output.folder == folder}
            gone = {*mine, *(output.name for output in removed if output.folder == folder)}
            entries = {
                name: entry
                for name, entry in read_manifest(folder).items()
                if name not in gone and os.path.lexists(folder / name)
            }
            continued = [entry.run for name, entry in entries.items() if self.inputs.names(folder / name)]
            run = continued[-1] if continued else max((entry.run for entry in entries.values()), default=0) + 1
            with explaining(folder):
                entries |= {
                    name: ManifestEntry.of(new, run, output.origin) for name, (new, output) in sorted(mine.items())
                }
                (staged := self.staging(folder).new_name()).write_bytes(encode_manifest(entries))
            yield staged, Output(folder / MANIFEST, folder / MANIFEST)


@contextmanager
def transaction(*, shared: bool = True) -> Iterator[Transaction]:
    """The enclosing transaction, or else one that commits when the block ends. Inner blocks join a `shared` one."""
    if outer := current.get():
        before = dict(outer.written), list(outer.superseded)
        try:
            yield outer
        except BaseException:
            outer.written, outer.superseded = before
            raise
        return
    own = Transaction()
    token = current.set(own) if shared else None
    try:
        yield own
        own.commit()
    finally:
        if token:
            current.reset(token)
        own.close()


def keep_mode(old: Path, new: Path) -> None:
    """Give a file the permissions of the one that it will replace, and as far as allowed its group and owner."""
    if not old.is_file():
        return
    was, now = old.stat(), new.stat()
    if was.st_gid != now.st_gid:
        with suppress(OSError):
            os.chown(new, -1, was.st_gid)
    if was.st_uid != now.st_uid:
        with suppress(OSError):
            os.chown(new, was.st_uid, -1)
    if was.st_mode != now.st_mode:
        new.chmod(stat.S_IMODE(was.st_mode))


@contextmanager
def explaining(what: object) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"cannot write {what}: {error.strerror or error}") from error
