"""Checkpoints: a run's finished work, kept so that the same run can skip it after an interruption.

A run is a fixed sequence of *steps*, such as passes over the corpus. Each step keeps its results in a store of its own.
A resumed run goes through the same code again and finds them there, so no model needs to know how to pause, and the
result is that of an unbroken run. On the way it compares the *facts* that the work depended on: input and settings.
"""

import json
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from weakref import WeakKeyDictionary

from syntalign.errors import InputError, OutputError, UsageError
from syntalign.runtime.array_stores import Arrays, FolderArrayStore, damaged_checkpoint
from syntalign.runtime.fingerprint import fingerprint
from syntalign.runtime.output import PathName, check_folder_writable
from syntalign.runtime.progress import log
from syntalign.runtime.temporary import LOCK, private_file, temporary_files_in, writing_temporary

VERSION = 2

_FORMAT = "syntalign checkpoint"
_LOG, _STEPS, _TEMPORARY = "checkpoint.jsonl", "steps", "scratch"
# Unfinished work is saved after this share of the run's time so far, within these bounds in seconds; but saving takes
# no more than about _MOST_OVERHEAD of the time.
_SHARE_AT_RISK, _SOONEST, _LATEST = 0.05, 1.0, 120.0
_MOST_OVERHEAD = 0.02
_PRIVATE = 0o700  # A checkpoint holds as much of the corpus as an output does, and that may be private.

_current: ContextVar["Checkpoint | None"] = ContextVar("checkpoint", default=None)


class Checkpoint:
    """One run's folder. Its log has a header, then a line for each fact and for each save."""

    def __init__(self, folder: Path, resume: bool) -> None:
        self.folder = folder
        self.version = VERSION
        self.started = time.monotonic()
        self.digests: WeakKeyDictionary[object, str] = WeakKeyDictionary()
        self._facts: list[str] = []
        self._facts_met = self._steps_met = 0
        self.place: str | None = None  # Where the latest save was made.
        self._announced = False
        # An interrupted run's checkpoint stays until this one has work to keep, so that a slip does not cost it.
        self.spares_older = False
        self._unwritten: list[dict[str, object]] = []
        if resume:
            self._read_log()
        self.resumed = self.place is not None
        if not self.resumed:
            self._start_afresh(resume)
        shutil.rmtree(folder / _TEMPORARY, ignore_errors=True)
        with writing_temporary(folder):
            for name in (_STEPS, _TEMPORARY):
                (folder / name).mkdir(_PRIVATE, exist_ok=True)

    def expect(self, what: str, digest: str) -> None:
        if self._facts_met == len(self._facts):
            self._facts.append(digest)
            self._append({"fact": what, "digest": digest})
        elif self._facts[self._facts_met] != digest:
            raise InputError(
                f"the {what} changed since this checkpoint was made; "
                "repeat that run's command to go on with it, or leave out --resume to start afresh",
                self.folder,
            )
        self._facts_met += 1

    def store(self) -> FolderArrayStore:
        """The next step's."""
        if self.spares_older:
            log.info("Starting afresh over an interrupted run; --resume would have gone on with it.")
            self._begin_log()
        self._steps_met += 1
        return FolderArrayStore(self.folder / _STEPS / str(self._steps_met))

    def reached(self, place: str) -> None:
        self.place = place
        self._announced = True
        self._append({"saved": place})

    def announce(self) -> None:
        """Called when stored work is first used, by when the input is known to be the same."""
        if not self._announced:
            log.info(f"Found a checkpoint; resuming from {self.place}.")
        self._announced = True

    def forget_the_rest(self) -> None:
        """Drop the steps and facts that this run has not met, where an older release did other work in their place."""
        del self._facts[self._facts_met :]
        for step in (self.folder / _STEPS).glob("[0-9]*"):
            if int(step.name.partition("-")[0]) > self._steps_met:
                shutil.rmtree(step)
        self.version = self.version if self._steps_met else VERSION
        (self.folder / _LOG).unlink()
        self._append({"format": _FORMAT, "version": self.version})
        for digest in self._facts:
            self._append({"digest": digest})
        if self.place is not None:
            self._append({"saved": self.place})

    def remove(self) -> None:
        (self.folder / _LOG).unlink(missing_ok=True)
        shutil.rmtree(self.folder / _STEPS, ignore_errors=True)

    def _read_log(self) -> None:
        path = self.folder / _LOG
        text = path.read_bytes() if path.exists() else b""
        whole = text[: text.rfind(b"\n") + 1]  # A kill or a full disk may have cut the last line short.
        if not whole:
            return
        try:
            header, *entries = map(json.loads, whole.splitlines())
            self.version = header["version"]
            newer = self.version > VERSION
            self._facts = [] if newer else [entry["digest"] for entry in entries if "digest" in entry]
            self.place = next((str(entry["saved"]) for entry in reversed(entries) if "saved" in entry), None)
        except (KeyError, RecursionError, TypeError, ValueError) as error:
            raise damaged_checkpoint(self.folder, error) from error
        if newer:
            raise InputError("a newer syntalign made this checkpoint; upgrade, or leave out --resume", self.folder)
        with writing_temporary(self.folder), path.open("r+b") as file:
            file.truncate(len(whole))

    def _start_afresh(self, resume: bool) -> None:
        if resume:
            log.info("There is no checkpoint; starting afresh.")
        self._facts, self.version = [], VERSION
        self.spares_older = not resume and (self.folder / _LOG).exists() and any((self.folder / _STEPS).glob("*"))
        if not self.spares_older:
            self._begin_log()

    def _begin_log(self) -> None:
        self.spares_older = False
        self.remove()
        with writing_temporary(self.folder):
            (self.folder / _STEPS).mkdir(_PRIVATE, exist_ok=True)
        for entry in ({"format": _FORMAT, "version": VERSION}, *self._unwritten):
            self._append(entry)

    def _append(self, entry: dict[str, object]) -> None:
        if self.spares_older:
            self._unwritten.append(entry)
            return
        with writing_temporary(self.folder), open(self.folder / _LOG, "ab", opener=private_file) as file:
            file.write(json.dumps(entry).encode() + b"\n")


class CheckpointStep:
    """What one step has stored. Outside `checkpoints`, it finds nothing and is never due."""

    def __init__(self, description: str) -> None:
        self._description = description
        self._checkpoint = _current.get()
        self._store = self._checkpoint and self._checkpoint.store()
        self._saved, self._took = time.monotonic(), 0.0
        self._came_due: float | None = None

    @property
    def kept(self) -> bool:
        return self._checkpoint is not None

    def load(self, name: str) -> Arrays | None:
        arrays = self._store.load(name) if self._store else None
        if self._checkpoint and arrays is not None:
            self._checkpoint.announce()
        return arrays

    def save(self, name: str, arrays: Arrays, share: float) -> None:
        """`share` is how much of the step is done with this."""
        if self._checkpoint and self._store:
            started, self._came_due = self._came_due or time.monotonic(), None
            self._store.save(name, arrays)
            self._checkpoint.reached(f"{int(100 * share)}% of {self._description}")
            self._saved = time.monotonic()
            self._took = self._saved - started

    def due(self) -> bool:
        """Whether to save now. Gathering what is saved counts as part of saving."""
        if self._checkpoint is None:
            return False
        now = time.monotonic()
        interval = min(max((now - self._checkpoint.started) * _SHARE_AT_RISK, _SOONEST), _LATEST)
        if now - self._saved <= max(interval, self._took / _MOST_OVERHEAD):
            return False
        self._came_due = now
        return True

    def damaged(self, cause: str) -> InputError:
        assert self._checkpoint is not None
        return damaged_checkpoint(self._checkpoint.folder, cause)


def checkpoint_depends_on(what: str, value: object) -> None:
    """State something that the coming steps depend on. A resumed run stops here if it differs."""
    if checkpoint := _current.get():
        checkpoint.expect(what, fingerprint(value))


def checkpoint_depends_on_large(what: str, whole: object, content: Callable[[], object] | None = None) -> None:
    """`checkpoint_depends_on` for something large that never changes: it is read once, however often it comes."""
    if checkpoint := _current.get():
        if whole not in checkpoint.digests:
            checkpoint.digests[whole] = fingerprint(content() if content else whole)
        checkpoint.expect(what, checkpoint.digests[whole])


def checkpoint_of_version_1() -> Checkpoint | None:
    """The checkpoint, if it is that old. Work that has changed since must then be done as before, or be forgotten.

    The default aligner took two whole passes over any corpus, pairs had another score, and vectors started shorter.
    """
    checkpoint = _current.get()
    return checkpoint if checkpoint and checkpoint.version == 1 else None


def current_checkpoint() -> Checkpoint | None:
    return _current.get()


@contextmanager
def checkpoints(folder: PathName, *, resume: bool = False) -> Iterator[None]:
    """Keep the progress of the parsing, training and aligning inside this block, in a folder of its own.

    After an interruption, run the same calls with `resume=True`: they skip what was done, and give the links of an
    unbroken run. The folder is removed when the block ends without an error.

    Raises:
        InputError: The input or the settings are not those of the checkpoint, or it is damaged.
        OutputError: Another run is using the folder, or it holds other files.
    """
    if _current.get() is not None:
        raise UsageError("checkpoints are already being kept; use one `checkpoints` block around all the work")
    folder = Path(folder).absolute()
    with _owned(folder):
        checkpoint = Checkpoint(folder, resume)
        token = _current.set(checkpoint)
        try:
            with temporary_files_in(folder / _TEMPORARY):
                yield
            checkpoint.place, checkpoint.spares_older = None, False
        except (InputError, UsageError):
            if not checkpoint.resumed:  # The same run would only fail in the same way.
                checkpoint.place = None
            raise
        except BaseException:
            if checkpoint.place is not None:
                log.info(f"Stopped at {checkpoint.place}; --resume goes on from the checkpoint in {folder}.")
            raise
        finally:
            _current.reset(token)
            shutil.rmtree(folder / _TEMPORARY, ignore_errors=True)
            if checkpoint.place is None and not checkpoint.spares_older:
                checkpoint.remove()


@contextmanager
def _owned(folder: Path) -> Iterator[None]:
    """Hold the folder's lock, which the system frees when a process dies. Folders that end up empty are removed."""
    from filelock import FileLock, Timeout  # Slow to import, and a job that prints keeps no checkpoints.

    check_folder_writable(folder)
    made = [folder, *(parent for parent in folder.parents if not parent.exists())]
    with writing_temporary(folder):
        folder.mkdir(_PRIVATE, parents=True, exist_ok=True)
    if {entry.name for entry in folder.iterdir() if not entry.name.startswith(".")} - {_LOG, LOCK, _STEPS, _TEMPORARY}:
        raise OutputError(f"{folder} holds other files; give checkpoints a folder of their own")
    lock = FileLock(folder / LOCK, mode=0o600)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise OutputError(
            f"another run is writing the same output, and holds {folder}; wait for it, or choose another output"
        ) from None
    try:
        yield
    finally:
        finished = not (folder / _LOG).exists()
        if finished:
            with suppress(OSError):  # Before the release, so that no other run can have locked this very file.
                (folder / LOCK).unlink()
        lock.release()
        for empty in made if finished else []:
            with suppress(OSError):
                empty.rmdir()
