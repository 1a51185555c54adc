"""The files that a corpus is in."""

from collections.abc import Iterator
from typing import Any

from syntalign.corpus.files import Batch, CorpusFile, Request, is_path
from syntalign.corpus.registry import format_of
from syntalign.errors import InputError


def are_files(source: object, target: object) -> bool:
    return is_path(source) and target is None


def read_files(source: Any, target: Any, request: Request) -> Iterator[Batch]:
    kind = format_of(file := CorpusFile(source, request))
    if request.size == 1 and not kind.can_flush:
        raise InputError("--flush needs lines with ||| or a tab and no header, JSON Lines, or two files", file.name)
    return kind.read(file)
