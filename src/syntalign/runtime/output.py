"""Outputs that appear whole or not at all."""

import hashlib
import io
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from xopen import xopen

from syntalign.errors import OutputError

PathName = str | os.PathLike[str]


@contextmanager
def open_output(path: PathName | None) -> Iterator[IO[bytes]]:
    """Open a binary stream whose content takes the file's name only when the block ends without an error.

    None and `-` are stdout. A name that ends in .gz, .bz2, .xz or .zst is compressed. Missing folders are made.
    """
    if path is None or str(path) == "-":
        with _explaining("standard output"), _standard_output() as stream:
            yield stream
        return
    check_file_writable(path)
    with _explaining(path):
        if _is_stream(Path(path)):
            with Path(path).open("ab") as direct:
                yield direct
            return
        final = Path(path).resolve()
        final.parent.mkdir(parents=True, exist_ok=True)
        partial = final.with_name(_partial_name(final.name) + Path(path).suffix)
        try:
            with xopen(partial, "wb", threads=0) as stream:
                yield stream
            if final.exists():
                shutil.copymode(final, partial)
            partial.replace(final)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def output_folder(path: PathName) -> Iterator[Path]:
    """Yield an empty folder whose entries move into `path` when the block ends without an error.

    They replace entries of the same name; anything else in `path` stays.
    """
    check_folder_writable(path)
    final = Path(path)
    existed = final.exists()
    partial = final / _partial_name("")
    with _explaining(path):
        try:
            partial.mkdir(parents=True)
            yield partial
            _move_entries(partial, final)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
            if not existed:
                with suppress(OSError):  # Empty only after a failure.
                    final.rmdir()


def remove_partials(path: PathName) -> None:
    """Remove what killed runs left of this file or folder. The caller must be the only one who writes it."""
    final = Path(path).resolve()
    for partial in final.parent.glob(f"{_partial_prefix(final.name)}*"):
        partial.unlink(missing_ok=True)
    for partial in final.glob(f"{_partial_prefix('')}*"):
        shutil.rmtree(partial, ignore_errors=True)


def is_file_name(path: PathName | None) -> bool:
    """Whether an output gets a name when it is whole, unlike standard output, a pipe or a device."""
    return path is not None and str(path) != "-" and not _is_stream(Path(path))


def check_file_writable(path: PathName | None) -> None:
    """Raise now, before long work, what writing the file would raise after it."""
    if path is None or not is_file_name(path):
        return
    if Path(path).is_dir():
        raise OutputError(f"{path} is a folder; give the name of a file")
    check_folder_writable(Path(path).resolve().parent)


def check_folder_writable(path: PathName) -> None:
    """Raise now, before long work, what writing into the folder would raise after it."""
    absolute = Path(path).absolute()
    nearest = next(folder for folder in (absolute, *absolute.parents) if folder.exists())
    if not nearest.is_dir():
        raise OutputError(f"{nearest} is a file, and a folder is needed there; choose another name")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise OutputError(f"no permission to write in {nearest}; choose another place")


def check_not_an_input(output: PathName | None, *inputs: PathName | None) -> None:
    """Refuse an output that would replace the text it is made from."""
    if output is None or not Path(output).is_file():
        return
    for name in inputs:
        if name is not None and Path(name).is_file() and Path(name).samefile(output):
            raise OutputError(f"{output} is also an input, and would be lost; choose another name for the output")


@contextmanager
def _standard_output() -> Iterator[IO[bytes]]:
    sys.stdout.flush()
    if hasattr(sys.stdout, "buffer"):
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:  # A notebook's stdout takes text only.
        collected = io.BytesIO()
        yield collected
        sys.stdout.write(collected.getvalue().decode())


def _is_stream(path: Path) -> bool:
    """A pipe, a device or an open descriptor, none of which a rename may replace."""
    if path.absolute().parent in (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd")):
        return path.exists() and not path.is_dir()
    return path.exists() and not path.is_file() and not path.is_dir()


def _move_entries(partial: Path, final: Path) -> None:
    entries = sorted(partial.iterdir())
    for entry in entries:
        if (final / entry.name).is_dir() and not entry.is_dir():
            raise OutputError(f"{final / entry.name} is a folder, and a file of that name is to be written; move it")
    for entry in entries:
        if entry.is_dir() and (final / entry.name).is_dir():
            _move_entries(entry, final / entry.name)
        else:
            entry.replace(final / entry.name)


def _partial_name(final: str) -> str:
    return _partial_prefix(final) + secrets.token_hex(4)


def _partial_prefix(final: str) -> str:
    """A digest, since the final name may be as long as a name can be."""
    return f".partial-{hashlib.sha256(os.fsencode(final)).hexdigest()[:8]}-"


@contextmanager
def _explaining(path: PathName) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from error
