"""Text files as people save them: any declared encoding, compressed or not, from a file or a pipe."""

import codecs
import lzma
import os
import re
import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from io import BufferedReader, TextIOWrapper
from itertools import chain
from pathlib import Path
from typing import IO, cast

from xopen import xopen

from syntalign.errors import InputError, SyntalignError, UsageError
from syntalign.runtime.output import PathName

MAX_LINE_BYTES = 16 << 20
ONE_ENCODING = "--encoding applies to every input; if they differ, save them all as UTF-8"

_BLOCK_BYTES = 1 << 18
_UTF8_BOM = codecs.BOM_UTF8
_RETURNS = re.compile(rb"(?<!\r)\r+\n")
_UTF16_REMEDY = "this looks like UTF-16 text; pass --encoding utf-16, or save the file as UTF-8"
PARQUET_START = re.compile(rb"PAR1\x15")
_NOT_TEXT = {
    PARQUET_START.pattern: "a Parquet file, which can only be a whole corpus",
    rb"PK(?:\x03\x04|\x05\x06)": "a zip archive or an office document; unpack it, or export its text",
    rb"%PDF-\d\.\d[\r\n]": "a PDF document; pair its sentences with those of its translation by `syntalign sentences`",
    rb"\xd0\xcf\x11\xe0": "an old (.xls, .doc) or locked Office file; save it as .xlsx or .docx with no password",
    rb"\xde\x12\x04\x95|\x95\x04\x12\xde": "a compiled gettext catalogue (.mo); turn it into PO with `msgunfmt`",
    rb"SQLite format 3\0": "an SQLite database, as Trados's .sdltm memories are; export it as TMX or CSV",
    rb"ARROW1\0|\xff{4}..\0\0": "an Arrow or Feather file; save it as Parquet",
    rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar(?:\0|  \0)": "a 7z, RAR or tar archive; unpack it, and give the folder",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a.{0,20}\0": "a picture",
    rb"\x80[\x02-\x05][\x95}\](c]|\x93NUMPY": "a Python pickle or a NumPy array; save its text as Parquet or CSV",
}


class _WindowsBlock(bytes):
    """Lines that have lost the CR before their LF."""

    with_returns: bytes


def display_name(path: PathName) -> str:
    """What messages call a file."""
    name = getattr(path, "copied_from", path)
    return "standard input" if os.fspath(name) == "-" else os.fspath(name)


def read_lines(path: PathName, encoding: str = "utf-8") -> Iterator[str]:
    """Yield a file's lines without their line ends. `-` is standard input."""
    return lines_in(read_blocks(path, encoding))


def lines_in(blocks: Iterable[bytes], *, keep_returns: bool = False) -> Iterator[str]:
    """`keep_returns` leaves the CR of a CRLF, which inside a quoted cell is part of the text."""
    for block in blocks:
        content = block.with_returns if keep_returns and isinstance(block, _WindowsBlock) else block
        yield from content.decode().split("\n")[:-1]


def lines_as_written(path: PathName, encoding: str) -> Iterator[str]:
    """The lines that `read_lines` finds, each with its LF or CRLF. One that had neither gets LF."""
    sample = next(read_pieces(path), b"").decode(encoding, "ignore")
    ends_at_returns = "\n" not in sample and "\r" in sample[:-1]
    with open_input(path) as stream, TextIOWrapper(stream, encoding, newline=None if ends_at_returns else "\n") as text:
        for marked in text:
            if line := marked.removeprefix("\ufeff"):
                yield line if line[-1] == "\n" else f"{line}\n"


def read_blocks(path: PathName, encoding: str = "utf-8") -> Generator[bytes, None, None]:
    """Yield a file as blocks of whole lines: valid UTF-8 with no byte order mark, each line ending in one LF.

    Lines end at LF or CRLF. They end at CR only in a file that has no LF.
    """
    check_encoding(encoding)
    yield from blocks_in(read_pieces(path), encoding, display_name(path))


def read_pieces(path: PathName, *, eager: bool = False) -> Generator[bytes, None, None]:
    """Yield a file's bytes, decompressed: a fixed number at a time or, if `eager`, as many as a pipe has ready."""
    with open_input(path) as stream:
        take = cast(BufferedReader, stream).read1 if eager else stream.read
        yield from iter(lambda: take(_BLOCK_BYTES), b"")


def blocks_in(pieces: Iterator[bytes], encoding: str, name: str) -> Iterator[bytes]:
    """`read_blocks` for a file that is already open."""
    first = next(pieces, b"")
    yield from map(_without_marks, _whole_lines(chain([first], pieces), stated_encoding(first, encoding), name))


def stated_encoding(start: bytes, encoding: str) -> str:
    """UTF-16's byte order mark, with which Excel's "Unicode text" starts, cannot be UTF-8 and outranks that default."""
    is_marked = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return "utf-16" if is_marked and codecs.lookup(encoding).name == "utf-8" else encoding


def check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except (LookupError, UnicodeError):
        raise UsageError(f"unknown encoding {encoding!r}; usual ones are utf-8, utf-16, cp1252 and latin-1") from None


@contextmanager
def open_input(path: PathName) -> Iterator[IO[bytes]]:
    """Open a file, a pipe or `-` for reading bytes, decompressed. Failures inside the block become InputError."""
    name, file = display_name(path), path if hasattr(path, "open") else Path(path)  # It may lie in an archive.
    try:
        with ExitStack() as opened:
            raw = sys.stdin.buffer if os.fspath(path) == "-" else opened.enter_context(file.open("rb"))
            stream = xopen(raw, "rb", threads=0)
            yield stream if stream is raw else opened.enter_context(stream)
    except FileNotFoundError:
        raise InputError("no such file; check the name and the folder", name) from None
    except IsADirectoryError:
        raise InputError("this is a folder; give the name of a file", name) from None
    except (BrokenPipeError, SyntalignError):  # Only a write within the block can break a pipe.
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"cannot be read: {error.strerror}", name) from None
        if _is_decompression_error(error):
            raise InputError(f"cannot be decompressed ({error}); it is damaged, cut short or misnamed", name) from None
        raise


def _is_decompression_error(error: Exception) -> bool:
    # Which library decompresses is xopen's choice, and each has an error class of its own.
    known = isinstance(error, OSError | EOFError | lzma.LZMAError)
    return known or type(error).__name__ in ("error", "BadZipFile", "IsalError", "ZstdError")


def _binary_kind(start: bytes) -> str | None:
    return next((kind for mark, kind in _NOT_TEXT.items() if re.match(mark, start, re.DOTALL)), None)


def _as_utf8(pieces: Iterable[bytes], encoding: str, name: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    is_utf8 = codecs.lookup(encoding).name == "utf-8"
    for number, piece in enumerate(pieces):
        if number == 0 and (kind := _binary_kind(piece)):
            raise InputError(f"this is not text, but {kind}", name)
        text = decoder.decode(piece)
        if number == 0 and text.count("\0", 0, 8) > 1:
            raise InputError(f"{_UTF16_REMEDY} (without a byte order mark, say utf-16-le or utf-16-be)", name, 1)
        yield piece if is_utf8 else text.encode()
    yield decoder.decode(b"", final=True).encode()


def _whole_lines(pieces: Iterable[bytes], encoding: str, name: str) -> Iterator[bytes]:
    rest, line_end, line = b"", b"", 1
    try:
        for piece in _as_utf8(pieces, encoding, name):
            rest += piece
            if not line_end and (b"\n" in rest or b"\r" in rest[:-1]):
                line_end = b"\n" if b"\n" in rest else b"\r"
            if line_end == b"\r":
                rest = rest.replace(b"\r", b"\n")
            cut = rest.rfind(b"\n") + 1
            if (rest.find(b"\n") if cut else len(rest)) > MAX_LINE_BYTES:
                limit = f"{MAX_LINE_BYTES >> 20} MiB"
                raise InputError(f"the line is longer than {limit}; put each sentence on its own line", name, line)
            if cut:
                line += rest.count(b"\n")
                yield rest[:cut]
                rest = rest[cut:]
    except UnicodeError as error:
        found = f"the text is not {encoding}"
        if isinstance(error, UnicodeDecodeError):
            before = error.object[: error.start].decode(error.encoding, "ignore")
            line += before.count("\n") or before.count("\r")
            found = f"byte 0x{error.object[error.start]:02X} is not valid {encoding}"
        remedy = "give the file's encoding with --encoding (such as cp1252 or latin-1), or save it as UTF-8"
        if codecs.lookup(encoding).name != "utf-8":
            remedy = f"give the file's own encoding, but {ONE_ENCODING}"
        elif isinstance(error, UnicodeDecodeError) and re.search(rb"[\0-\x08]", error.object[:4096]):
            remedy = "this is a binary file of a kind that we do not read, or else UTF-16 that needs --encoding"
        raise InputError(f"{found}; {remedy}", name, line) from None
    if rest.removeprefix(_UTF8_BOM):
        yield rest + b"\n"


def _without_marks(block: bytes) -> bytes:
    """Drop CR before LF, and a byte order mark at the start of any line, where joined files leave it."""
    if _UTF8_BOM[:1] in block:
        block = block.removeprefix(_UTF8_BOM).replace(b"\n" + _UTF8_BOM, b"\n")
    if b"\r" not in block:
        return block
    plain = block.replace(b"\r\n", b"\n")
    lines = _WindowsBlock(_RETURNS.sub(b"\n", plain) if b"\r" in plain else plain)
    lines.with_returns = block
    return lines
