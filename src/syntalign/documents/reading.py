"""Which format a document has, told by its content where that can be, and the reader of each."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from syntalign.documents.archives import DAMAGED, LOCKED, Archive
from syntalign.documents.paragraphs import Content
from syntalign.documents.plain import read_plain
from syntalign.documents.subtitles import TIMING, read_subtitles
from syntalign.errors import InputError, missing_extra
from syntalign.runtime.output import COMPRESSED, PathName
from syntalign.text.lines import display_name, open_input, stated_encoding

MAX_FILE_BYTES = 1 << 30

# From a file's bytes, its name and the encoding of its text.
Reader = Callable[[bytes, str, str], Content]

_ARCHIVE_SUFFIXES = (".docx", ".docm", ".dotx", ".odt", ".ott", ".epub")
_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx")
SUFFIXES = {*_ARCHIVE_SUFFIXES, *_HTML_SUFFIXES, *_MARKDOWN_SUFFIXES, ".pdf", ".srt", ".vtt", ".sbv", ".doc", ".rtf"}

_PAIRED_SUFFIXES = (".tmx", ".xlf", ".xliff", ".sdlxliff", ".po", ".json", ".jsonl")

_XML = re.compile(rb"\W{0,9}<\?xml\s")
_SNIFFED_BYTES = 1 << 16
_PAGE = re.compile(r"(?:\s++|<\?xml[^>]*+>|<!--(?>.*?-->))*+<(?:!doctype\s+html|html[\s>])", re.I | re.S)
_BLOCK_TAG = re.compile(r"<(?:body|p|div|h[1-6]|table|ul|ol|br)[\s/>]", re.I)
_CUE_NUMBER = re.compile(r"\s*+(?:\d++\s++)?")


def read_content(path: PathName, encoding: str) -> Content:
    name = display_name(path)
    with open_input(path) as stream:
        data = b"".join(_limited(iter(lambda: stream.read(1 << 20), b""), name))
    kind = _format_of(name, data[:_SNIFFED_BYTES], encoding)
    if kind is None and (suffix_of(name) in _PAIRED_SUFFIXES or _XML.match(data)):
        remedy = "a memory is paired already, and other commands take it as it is; save other text as HTML or docx"
        raise InputError(f"this is markup or data, and no document; {remedy}", name)
    return _READERS[kind or "plain"](data, name, encoding)


def is_document(path: object, encoding: str = "utf-8") -> bool:
    """Whether this is a file that is surely not lines of text. Plain text never counts, and nor does a pipe."""
    if not isinstance(path, str | os.PathLike) or not os.path.isfile(path):  # noqa: PTH113 - It never raises.
        return False
    if os.fspath(path).startswith("/dev/fd/") or os.fspath(path) == "/dev/stdin":  # Reading may use it up.
        return False
    with open_input(path) as stream:
        start = stream.read(_SNIFFED_BYTES)
    kind, suffix = _format_of(display_name(path), start, encoding), suffix_of(display_name(path))
    if kind == "markdown":  # Without a blank line or a heading, corpus.md may well be Moldovan.
        return re.search(rb"\n\r?\n.|^#+ ", start.replace(b"\0", b"")) is not None
    if kind in ("archive", "old"):  # Workbooks and zipped corpora start alike.
        return suffix in SUFFIXES
    return kind is not None


def suffix_of(name: PathName) -> str:
    path = Path(os.fspath(name).lower())
    return (path.with_suffix("") if path.suffix in COMPRESSED else path).suffix


def require(module: str, what: str) -> None:
    try:
        import_module(module)
    except ImportError:
        raise missing_extra(f"{what} needs {module}", "documents") from None


def _limited(pieces: Iterator[bytes], name: str) -> Iterator[bytes]:
    size = 0
    for piece in pieces:
        if (size := size + len(piece)) > MAX_FILE_BYTES:
            raise InputError(f"the file is larger than the limit of {MAX_FILE_BYTES >> 30} GiB; divide it", name)
        yield piece


def _format_of(name: str, start: bytes, encoding: str) -> str | None:
    suffix = suffix_of(name)
    if start.startswith((b"\xd0\xcf\x11\xe0", b"{\\rtf")):
        return "old"
    if start.startswith(b"%PDF-") or (suffix == ".pdf" and b"%PDF-" in start[:1024]):
        return "pdf"
    if start.startswith(b"PK\x03\x04"):
        return "archive"
    text = ""
    with suppress(UnicodeError):
        text = start.decode(stated_encoding(start, encoding), "replace").lstrip("\ufeff")
    timing = TIMING.search(text.replace("\r", "\n"))
    if text.startswith("WEBVTT") or (timing and (suffix in SUFFIXES - {*_HTML_SUFFIXES, *_MARKDOWN_SUFFIXES})):
        return "subtitles"
    if timing and _CUE_NUMBER.fullmatch(text, 0, timing.start()):
        return "subtitles"
    if suffix in (*_ARCHIVE_SUFFIXES, ".pdf"):
        return "damaged"
    if _PAGE.match(text) or (suffix in _HTML_SUFFIXES and _BLOCK_TAG.search(text)):
        return "html"
    return "markdown" if suffix in _MARKDOWN_SUFFIXES else None


def _read_archive(data: bytes, name: str, encoding: str) -> Content:
    from syntalign.documents.office import read_docx, read_odt
    from syntalign.documents.web import read_epub

    archive = Archive(data, name)
    # Each has a member that only its kind of archive has.
    readers = {"[Content_Types].xml": read_docx, "META-INF/container.xml": read_epub, "META-INF/manifest.xml": read_odt}
    for member, read in readers.items():
        if member in archive:
            return read(archive)
    raise InputError("this archive is no docx, odt or EPUB; unpack it, and give its documents or their folder", name)


def _read_pdf(data: bytes, name: str, encoding: str) -> Content:
    require("pypdfium2", "reading a PDF")
    from syntalign.documents.pdf import read_pdf

    return read_pdf(data, name)


def _read_html(data: bytes, name: str, encoding: str) -> Content:
    from syntalign.documents.web import read_html

    return read_html(data, name, encoding)


def _read_markdown(data: bytes, name: str, encoding: str) -> Content:
    require("mdit_py_plugins", "reading Markdown")
    from syntalign.documents.web import read_markdown

    return read_markdown(data, name, encoding)


def _read_subtitles(data: bytes, name: str, encoding: str) -> Content:
    require("pysubs2", "reading subtitles")
    return read_subtitles(data, name, encoding)


def _refuse_old(data: bytes, name: str, encoding: str) -> Content:
    """Word wraps a locked docx in the container of its old format."""
    if "EncryptedPackage".encode("utf-16-le") in data:
        raise InputError(LOCKED, name)
    raise InputError("Word's old .doc format and RTF are not read; open the file and save it as .docx", name)


def _refuse_damaged(data: bytes, name: str, encoding: str) -> Content:
    raise InputError(f"this is no {suffix_of(name)} file, or {DAMAGED}", name)


# Every corpus is tested for being a document, so the readers that are slow to import wait until one is.
_READERS: dict[str, Reader] = {
    "archive": _read_archive,
    "pdf": _read_pdf,
    "html": _read_html,
    "markdown": _read_markdown,
    "subtitles": _read_subtitles,
    "plain": read_plain,
    "old": _refuse_old,
    "damaged": _refuse_damaged,
}
