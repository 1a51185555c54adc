"""Zip archives, which workbooks are too, and other files that must be read from their end."""

import os
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from syntalign.corpus.files import CorpusFile
from syntalign.errors import InputError
from syntalign.runtime.output import PathName
from syntalign.runtime.temporary import temporary_place, writing_temporary

MAX_UNPACKED_BYTES = 256 << 30
# Text packs to about a third, and the wordiest XML to a fiftieth. Small archives may pack as they like.
MAX_RATIO, _SMALL_BYTES = 200, 64 << 20

ZIP_STARTS = (b"PK\3\4", b"PK\5\6")
_UTF8_NAME = 1 << 11

# A member that tells what an archive is.
_MARKS = {
    "xl/workbook.xml": "an Excel workbook",
    "xl/workbook.bin": "a binary Excel workbook (.xlsb); save it as .xlsx or CSV",
    "word/document.xml": "a Word document; pair its sentences with those of its translation by `syntalign sentences`",
    "ppt/presentation.xml": "a PowerPoint presentation; export its text",
    "META-INF/container.xml": "an EPUB book; pair its sentences with those of its translation by `syntalign sentences`",
    "META-INF/manifest.xml": "an OpenDocument file; save a table as .xlsx, or give texts to `syntalign sentences`",
    "Index/Document.iwa": "a file of Apple's Numbers or Pages; export it as .xlsx or CSV",
}


class Member(os.PathLike[str]):
    """A file in an archive, which `open_input` reads without unpacking it to disk."""

    def __init__(self, archive: zipfile.ZipFile, entry: zipfile.ZipInfo, name: str) -> None:
        self._archive, self._entry, self._name = archive, entry, name

    def __fspath__(self) -> str:
        return self._name

    def open(self, mode: str) -> IO[bytes]:
        return self._archive.open(self._entry)


def open_archive(file: Any, name: str, size: int, limit: int = MAX_UNPACKED_BYTES) -> zipfile.ZipFile:
    """`size` is the packed one. `zipfile` never gives more of a member than the archive declares."""
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise InputError("this zip archive or workbook is damaged or cut short; get it again", name) from None
    entries = archive.infolist()
    unpacked = sum(entry.file_size for entry in entries)
    if unpacked > min(limit, max(_SMALL_BYTES, MAX_RATIO * size)):
        limits = f"{limit >> 30} GiB, and {MAX_RATIO} times its packed size"
        raise InputError(f"it unpacks to {unpacked >> 20:,} MiB, and the limit is {limits}; unpack or divide it", name)
    if any(entry.flag_bits & 1 for entry in entries):
        raise InputError("the archive is locked with a password; unpack it, and give the folder", name)
    # With other methods, `zipfile` would unpack without bounds.
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
        raise InputError("the archive is packed by another method than Deflate; unpack it, and give the folder", name)
    return archive


def document_kind(archive: zipfile.ZipFile) -> str | None:
    """What the archive is, if it is one document and no collection of files."""
    names = set(archive.namelist())
    return next((kind for mark, kind in _MARKS.items() if mark in names), None)


def zipped_files(path: PathName, name: str) -> dict[str, PathName] | None:
    """The files of a zip by their paths within it, which cannot lead out of it. None for any other file."""
    try:
        with Path(path).open("rb") as stream:
            if stream.read(4) not in ZIP_STARTS:
                return None
    except OSError:
        return None  # Reading will say why.
    archive, files = open_archive(os.fspath(path), name, Path(path).stat().st_size), dict[str, PathName]()
    if document_kind(archive):
        return None
    for entry in archive.infolist():
        steps = _member_name(entry).replace("\\", "/").split("/")
        within = "/".join(step.replace(":", "_") for step in steps if step not in ("", ".", ".."))
        if within in files:
            raise InputError(f"the archive holds {within} twice; pack it again", name)
        if steps[-1] and within:
            files[within] = Member(archive, entry, f"{name}/{within}")
    return files


def _member_name(entry: zipfile.ZipInfo) -> str:
    """macOS and Linux write UTF-8 without the flag that says so, and `zipfile` then assumes DOS's code page."""
    with suppress(UnicodeError):
        return entry.filename if entry.flag_bits & _UTF8_NAME else entry.filename.encode("cp437").decode()
    return entry.filename


@contextmanager
def seekable(file: CorpusFile) -> Iterator[IO[bytes]]:
    """The file itself or, of one that is piped, zipped or compressed, a temporary copy."""
    if not isinstance(file.path, Member) and str(file.path) != "-" and Path(file.path).is_file():
        with Path(file.path).open("rb") as stream:
            if stream.read(4) == file.start[:4]:
                yield stream
                return
    with tempfile.TemporaryFile(dir=temporary_place()) as copy:
        for piece in file.pieces():
            with writing_temporary(temporary_place()):
                copy.write(piece)
        copy.flush()
        yield copy
