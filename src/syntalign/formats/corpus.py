"""Corpus files of any kind that we read: one side's sentences, or both sides' in one file."""

import stat
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from syntalign.data.bitext import Bitext, Text
from syntalign.errors import InputError
from syntalign.formats.conllu import is_conllu, read_conllu
from syntalign.formats.lines import ONE_ENCODING, display_name, read_blocks
from syntalign.formats.pairs import read_pairs
from syntalign.formats.plain import read_plain
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log

# Called with the size of each block that is read. It may raise, to stop the reading.
OnBlock = Callable[[int], None]

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


class Side(NamedTuple):
    """One language's sentences, as they were given."""

    text: Text
    name: str
    is_plain: bool  # Lines that were split at spaces, where CoNLL-U or a list states each token.


def read_side(path: PathName, encoding: str, on_block: OnBlock, keep_text: bool = False) -> Side:
    name, has_trees, blocks = _open(path, encoding, on_block)
    return Side(read_conllu(blocks, name) if has_trees else read_plain(blocks, keep_text), name, not has_trees)


def read_both_sides(path: PathName, encoding: str, on_block: OnBlock, keep_text: bool = False) -> Bitext:
    name, has_trees, blocks = _open(path, encoding, on_block)
    if has_trees:
        raise InputError("a CoNLL-U file holds one language; give its translation as a second file", name)
    return read_pairs(blocks, name, keep_text)


def is_pipe(path: PathName) -> bool:
    try:
        return str(path) == "-" or stat.S_ISFIFO(Path(path).stat().st_mode)
    except OSError:
        return False


def known_size(path: PathName) -> int | None:
    """How many bytes reading will give, for an estimate of the time."""
    try:
        return None if is_pipe(path) or Path(path).suffix in _COMPRESSED else Path(path).stat().st_size
    except OSError:
        return None


def _open(path: PathName, encoding: str, on_block: OnBlock) -> tuple[str, bool, Iterator[bytes]]:
    """A file's name, whether it is CoNLL-U, and its blocks."""

    def reported() -> Iterator[bytes]:
        only_ascii = True
        for block in read_blocks(path, encoding):
            if only_ascii and not block.isascii():
                only_ascii = False
                _notice_misread_utf8(block.decode(), encoding, name)
            on_block(len(block))
            yield block

    name, blocks = display_name(path), reported()
    first = next(blocks, b"")
    return name, is_conllu(name, first), chain([first] if first else [], blocks)


def _notice_misread_utf8(text: str, encoding: str, name: str) -> None:
    """Latin-1 takes any bytes, so a UTF-8 file beside a Latin-1 one would be garbled without an error."""
    try:
        raw = text.encode(encoding)
        if not raw.isascii() and raw.decode().lstrip("\ufeff") != text.lstrip("\ufeff"):
            log.warning(f"{name} looks like UTF-8, and is read as {encoding}. {ONE_ENCODING}")
    except UnicodeError:
        pass
