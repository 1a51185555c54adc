"""Writing files and folders that appear whole or not at all. Inside `guard_outputs`, they appear at its end."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import IO, cast

from xopen import xopen

from syntalign.errors import OutputError
from syntalign.runtime.terminal import TerminalStream
from syntalign.runtime.transaction import Output, explaining, keep_mode, transaction

PathName = str | os.PathLike[str]

COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


@contextmanager
def open_output(path: PathName | None) -> Iterator[IO[bytes]]:
    """Open a binary stream whose content takes the file's name only when the block ends without an error.

    None and `-` are stdout. A name that ends in .gz, .bz2, .xz or .zst is compressed. Missing folders are made.
    A terminal gets control characters spelled out.
    """
    if path is None or str(path) == "-":
        with explaining("standard output"), _standard_output() as stream:
            yield stream
        return
    if _is_stream(Path(path)):
        with explaining(path), Path(path).open("ab") as direct, _fit_to_show(direct) as stream:
            yield stream
        return
    check_file_writable(path)
    final, suffix = real_path(path), Path(path).suffix
    with transaction(shared=False) as job:
        later = job.stands_for(final)
        output = job.announced.get(final) or Output(Path(path), final)
        with explaining(later or path):
            if later:
                final.parent.mkdir(parents=True, exist_ok=True)
                partial = final
            else:
                job.check(output)
                partial = job.staging(final.parent).new_name(suffix if suffix in COMPRESSED else "")
            try:
                with xopen(partial, "wb", threads=0) as stream:
                    keep_mode(later or final, partial)
                    yield stream
            except BaseException:
                partial.unlink(missing_ok=True)
                raise
        if not later:
            job.add({partial: replace(output, final=final)})


@contextmanager
def output_folder(path: PathName, *, supersedes: Iterable[str] = (), origin: str | None = None) -> Iterator[Path]:
    """Yield an empty folder whose files move into `path`, and into its manifest, if the block ends without an error.

    They replace files of the same name; inside `guard_outputs`, only our own untouched ones.

    Args:
        path: The folder. Missing ones are made.
        supersedes: Files that must not stay beside the new ones. They are removed if an earlier run wrote them and
            they are untouched and no input. Anything else in `path` stays.
        origin: A digest of what the files are made from. Earlier files of the same origin are not superseded.
    """
    check_folder_writable(path)
    with transaction() as job:
        later = job.stands_for(real_path(path))
        shown = later or Path(path)
        final, protected = real_path(shown), job.guarded and not job.forced

        def named(name: str) -> Output:
            return Output(shown / name, final / name, final, name, protected, origin)

        job.superseded += map(named, supersedes)
        with explaining(shown):
            if later:
                Path(path).mkdir(parents=True, exist_ok=True)
                yield Path(path)
                return
            staged = job.staging(final).new_folder()
            job.stand_ins[staged] = shown
            yield staged
            files = sorted(file for file in staged.rglob("*") if file.is_file())
        job.add({file: named(file.relative_to(staged).as_posix()) for file in files})


def real_path(path: PathName) -> Path:
    """Unlike `Path.resolve`, this does not raise at a loop of links."""
    return Path(os.path.realpath(path))


def is_file_name(path: PathName | None) -> bool:
    """Whether an output gets a name when it is whole, unlike standard output, a pipe or a device."""
    return path is not None and str(path) != "-" and not _is_stream(Path(path))


def check_file_writable(path: PathName | None) -> None:
    """Raise now, before long work, what writing the file would raise after it."""
    if path is None or not is_file_name(path):
        return
    if Path(path).is_dir():
        raise OutputError(f"{path} is a folder; give the name of a file")
    check_folder_writable(real_path(path).parent)


def check_folder_writable(path: PathName) -> None:
    """Raise now, before long work, what writing into the folder would raise after it."""
    absolute = Path(path).absolute()
    nearest = next(folder for folder in (absolute, *absolute.parents) if folder.exists())
    if not nearest.is_dir():
        raise OutputError(f"{nearest} is a file, and a folder is needed there; choose another name")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise OutputError(f"no permission to write in {nearest}; choose another place")


@contextmanager
def _standard_output() -> Iterator[IO[bytes]]:
    sys.stdout.flush()
    if hasattr(sys.stdout, "buffer"):
        with _fit_to_show(sys.stdout.buffer) as stream:
            yield stream
        sys.stdout.buffer.flush()
    else:  # A notebook's stdout takes text only.
        collected = io.BytesIO()
        yield collected
        sys.stdout.write(collected.getvalue().decode())


def _fit_to_show(stream: IO[bytes]) -> AbstractContextManager[IO[bytes]]:
    return cast(IO[bytes], TerminalStream(stream)) if stream.isatty() else nullcontext(stream)


def _is_stream(path: Path) -> bool:
    """A pipe, a device or an open descriptor, none of which a rename may replace."""
    if path.absolute().parent in (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd")):
        return path.exists() and not path.is_dir()
    return path.exists() and not path.is_file() and not path.is_dir()
