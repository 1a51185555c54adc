"""What a corpus format works with: the user's request, an open file, and the batches of pairs that it yields."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypeGuard

from syntalign.data.bitext import Text
from syntalign.data.origins import Origins
from syntalign.runtime.output import COMPRESSED, PathName
from syntalign.runtime.output_guard import format_suffix
from syntalign.runtime.progress import log
from syntalign.text.columns import ColumnPair
from syntalign.text.languages import LanguagePair
from syntalign.text.lines import ONE_ENCODING, blocks_in, display_name, read_pieces, stated_encoding

_HEAD_BYTES = 1 << 16


@dataclass(frozen=True, kw_only=True)
class Request:
    """What a reader is asked for."""

    languages: LanguagePair | None = None
    columns: ColumnPair | None = None
    encoding: str = "utf-8"
    tokenize: bool = False
    keep_text: bool = False
    drafts: bool = False  # Also fuzzy and machine-made translations, and every form of a plural.
    threads: int = 1
    size: int | None = None  # Of a batch, in pairs. None asks for all at once, and 1 for each pair as it arrives.
    on_block: Callable[[int], None] = lambda size: None  # Gets the size of what was read, and may raise to stop.


class Side(NamedTuple):
    """One language's sentences, as they were given."""

    text: Text
    name: str
    is_plain: bool  # Lines that were split at spaces, where CoNLL-U or a list states each token.
    is_raw: bool = False  # From a translator's file, so never tokenized.
    tokenizer: str | None = None  # The name of the one that a loaded model needs. None is the default.


class Batch(NamedTuple):
    """Pairs that are not tokenized yet. A side's text has a language only if its file names one."""

    source: Side
    target: Side
    origins: Origins | None = None

    @classmethod
    def of_file(cls, name: str, source: Text, target: Text, origins: Origins, *, is_raw: bool) -> "Batch":
        sides = Side(source, f"{name} (source)", True, is_raw), Side(target, f"{name} (target)", True, is_raw)
        return cls(*sides, origins)


class CorpusFile:
    """A file of which only the start has been read. It may be a pipe, so take either `pieces` or `blocks`, once."""

    def __init__(self, path: PathName, request: Request, *, eager: bool = False, language: str | None = None) -> None:
        self.path, self.request, self.name = path, request, display_name(path)
        self.suffix = format_suffix(self.name)
        self.language = language  # What its place in a folder says, as in locale/de/app.po.
        self._rest = read_pieces(path, eager=eager or request.size == 1)
        self.start = next(self._rest, b"")
        self.encoding = stated_encoding(self.start, request.encoding)

    @cached_property
    def head(self) -> str:
        """The start as text, however wrong the encoding is."""
        try:
            return self.start[:_HEAD_BYTES].decode(self.encoding, "replace").lstrip("\ufeff")
        except UnicodeError:
            return ""

    @cached_property
    def first_block(self) -> bytes:
        return next(self._blocks, b"")

    def pieces(self) -> Iterator[bytes]:
        return _counted(chain([self.start], self._rest), self.request.on_block)

    def blocks(self) -> Iterator[bytes]:
        """Whole lines in UTF-8."""
        return chain([self.first_block] if self.first_block else [], self._blocks)

    @cached_property
    def _blocks(self) -> Iterator[bytes]:
        # It must not refer to `self`: with a cycle, a pipe would stay open after its reader is gone.
        return _checked(blocks_in(self.pieces(), self.encoding, self.name), self.encoding, self.name)


def is_path(given: object) -> TypeGuard[PathName]:
    return isinstance(given, str | os.PathLike)


def title_of(*corpora: object, otherwise: str = "Word alignments") -> str:
    """The names of the corpus's files. Their folders are nobody's business who is sent the page."""
    return " and ".join(Path(name).name for name in corpora if is_path(name) and name != "-") or otherwise


def is_pipe(path: object) -> bool:
    try:
        return is_path(path) and (str(path) == "-" or stat.S_ISFIFO(Path(path).stat().st_mode))
    except (OSError, ValueError):
        return False


def known_size(path: PathName) -> int | None:
    """How many bytes reading will give, for an estimate of the time."""
    try:
        is_known = Path(path).is_file() and Path(path).suffix not in (*COMPRESSED, ".zip", ".xlsx")
        return Path(path).stat().st_size if is_known else None
    except (OSError, ValueError):
        return None


def _counted(pieces: Iterator[bytes], on_block: Callable[[int], None]) -> Iterator[bytes]:
    for piece in pieces:
        on_block(len(piece))
        yield piece


def _checked(blocks: Iterator[bytes], encoding: str, name: str) -> Iterator[bytes]:
    """Latin-1 takes any bytes, so a UTF-8 file beside a Latin-1 one would be garbled without an error."""
    only_ascii = True
    for block in blocks:
        if only_ascii and not block.isascii():
            only_ascii, text = False, block.decode()
            with suppress(UnicodeError):
                raw = text.encode(encoding)
                if not raw.isascii() and raw.decode().lstrip("\ufeff") != text.lstrip("\ufeff"):
                    log.warning(f"{name} looks like UTF-8, and is read as {encoding}. {ONE_ENCODING}")
        yield block
