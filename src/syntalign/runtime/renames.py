"""Several renames that happen together or not at all, even if the process is killed among them.

New files wait in staging folders beside their places. Before the first rename, each of those folders gets a journal of
all the renames, and a replaced file stays in one until the last is done. A failure is undone at once, and a kill by the
next run that reads or writes in any of the places.
"""

import json
import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from syntalign.runtime.progress import log
from syntalign.runtime.temporary import remove_abandoned

STAGING_PREFIX = ".partial-syntalign-"
JOURNAL = "journal.json"

_VERSION = 1


class Rename(NamedTuple):
    new: str | None  # None removes the final file.
    final: str
    backup: str
    state: list[int] | None  # Of the new file, by which it is known under its final name.

    @classmethod
    def of(cls, new: Path | None, final: Path, backup: Path) -> "Rename":
        return cls(str(new) if new else None, str(final), str(backup), _state(new) if new else None)


def rename_together(renames: Sequence[Rename], stagings: Collection[Path]) -> None:
    """The last rename must bring a new file. If a failure cannot be undone, the journals stay for the next run."""
    if len(renames) == 1 and renames[0].new:
        Path(renames[0].new).replace(renames[0].final)
        return
    journal = {
        "version": _VERSION,
        "stagings": {str(path): path.stat().st_ino for path in stagings},
        "renames": renames,
    }
    try:
        for staging in stagings:
            (staging / JOURNAL).write_text(json.dumps(journal), encoding="ascii")
        for new, final, backup, _ in renames:
            if os.path.lexists(final):
                _back_up(Path(final), Path(backup), stays=new is not None)
            if new:
                Path(new).replace(final)
    except BaseException:
        with suppress(OSError):
            _undo(renames)
            _remove_journals(stagings)
        raise
    _remove_journals(stagings)


def clear_leftovers(place: Path) -> None:
    """Undo what killed runs left half done in this folder, and remove their files."""
    remove_abandoned(place, STAGING_PREFIX, _recover)
    remove_abandoned(place)


def _recover(staging: Path) -> None:
    try:
        journal = json.loads((staging / JOURNAL).read_bytes())
        # A journal that came with a copied folder speaks of other files than these, and is not obeyed.
        if journal["version"] != _VERSION or journal["stagings"][str(staging)] != staging.stat().st_ino:
            return
        renames = [Rename(*fields) for fields in journal["renames"]]
    except (FileNotFoundError, KeyError, RecursionError, TypeError, ValueError):
        return  # No rename comes before the journals are whole.
    if any(rename.new and os.path.lexists(rename.new) for rename in renames):
        _undo(renames)
        log.warning(f"A run was killed while it put its results in {staging.parent}; the earlier files are back.")
    _remove_journals(list(map(Path, journal["stagings"])))


def _back_up(final: Path, backup: Path, stays: bool) -> None:
    if stays and not final.is_symlink():
        with suppress(OSError):  # Where hard links work, the name is never without a file.
            backup.hardlink_to(final)
            return
    final.replace(backup)


def _undo(renames: Sequence[Rename]) -> None:
    """A file that has been changed since its rename is left alone."""
    for _, final, backup, state in reversed(renames):
        found = _state(Path(final))
        if os.path.lexists(backup) and found in (None, state):
            Path(backup).replace(final)
        elif found is not None and found == state:
            Path(final).unlink()


def _remove_journals(stagings: Collection[Path]) -> None:
    for staging in stagings:
        (staging / JOURNAL).unlink(missing_ok=True)


def _state(file: Path) -> list[int] | None:
    if not os.path.lexists(file):
        return None
    status = file.lstat()
    return [status.st_ino, status.st_size, status.st_mtime_ns]
