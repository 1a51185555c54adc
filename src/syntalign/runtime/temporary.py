"""Temporary folders: private, removed when their block ends, and removed by the next run if this one is killed.

Each holds a locked file. The system frees the lock when a process dies, so a dead run's folder can be told apart.
"""

import os
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from syntalign.errors import OutputError

_PREFIX = "syntalign-temporary-"
LOCK = "lock"

_place: ContextVar[Path | None] = ContextVar("temporary_place", default=None)


@contextmanager
def temporary_folder(place: Path | None = None) -> Iterator[Path]:
    """An empty folder in `place`; by default beside the checkpoints, if any are kept, or else in TMPDIR."""
    place = place or temporary_place()
    remove_abandoned(place)
    with writing_temporary(place):
        locked = LockedFolder(place, _PREFIX)
    try:
        yield locked.new_folder()
    finally:
        locked.remove()


@contextmanager
def temporary_files_in(folder: Path) -> Iterator[None]:
    """Put temporary files in this folder, since the system's may be small or lie in memory."""
    token = _place.set(folder)
    try:
        yield
    finally:
        _place.reset(token)


def temporary_place() -> Path:
    return _place.get() or Path(tempfile.gettempdir())


@contextmanager
def writing_temporary(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = "set TMPDIR to a folder with room" if folder == Path(tempfile.gettempdir()) else "make room there"
        raise OutputError(f"cannot write temporary files in {folder}: {error.strerror or error}; {remedy}") from error


def private_file(path: str, flags: int) -> int:
    """An `opener` that makes a file for this user alone."""
    return os.open(path, flags, 0o600)


class LockedFolder:
    """A new folder that only this user can enter, and that no other run removes while this one lives."""

    def __init__(self, place: Path, prefix: str) -> None:
        self._held = ExitStack()
        self._entries = 0
        while True:
            self.path = place / f"{prefix}{os.urandom(8).hex()}"
            self.path.mkdir(0o700)
            try:
                self._held.enter_context(locked_inside(self.path))
            except (BlockingIOError, FileNotFoundError):
                continue  # Another run took it for abandoned, in the instant before it was locked.
            except OSError:
                pass  # Where there are no locks, nobody can take it for abandoned either.
            return

    def new_name(self, suffix: str = "") -> Path:
        self._entries += 1
        return self.path / f"{self._entries}{suffix}"

    def new_folder(self) -> Path:
        with writing_temporary(self.path.parent):
            (folder := self.new_name()).mkdir(0o700)
        return folder

    def release(self) -> None:
        """Leave the folder for the next run to find."""
        self._held.close()

    def remove(self) -> None:
        self.release()
        shutil.rmtree(self.path, ignore_errors=True)


def remove_abandoned(place: Path, prefix: str = _PREFIX, first: Callable[[Path], None] | None = None) -> None:
    """Remove the folders that this user's dead runs left in `place`. One for which `first` fails stays."""
    ours = re.compile(re.escape(prefix) + "[0-9a-f]{16}")
    with suppress(OSError):
        for folder in [place / name for name in os.listdir(place) if ours.fullmatch(name)]:  # noqa: PTH208
            with suppress(OSError):
                status = folder.lstat()
                if stat.S_ISDIR(status.st_mode) and (os.name != "posix" or status.st_uid == os.geteuid()):
                    with locked_inside(folder):
                        if first:
                            first(folder)
                        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def locked_inside(folder: Path) -> Iterator[None]:
    """Raises BlockingIOError if another run holds the lock. filelock is too slow to import for every output."""
    if sys.platform == "win32":
        raise OSError("no locks")
    import fcntl

    with open(folder / LOCK, "ab", opener=private_file) as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        (folder / LOCK).stat()  # Its last holder may have removed it.
        yield
