"""A corpus that comes as two sides: each a file, token lists, or a text that is already read."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import Any, TypeAlias

from syntalign.corpus.files import Batch, CorpusFile, Request, Side, is_path, is_pipe
from syntalign.corpus.pairs import Records, in_batches
from syntalign.corpus.registry import LINES, side_format_of
from syntalign.corpus.token_lists import read_sentences
from syntalign.data.bitext import Bitext, Text
from syntalign.data.origins import Origins
from syntalign.data.sampling import first_sentences
from syntalign.errors import InputError, UsageError
from syntalign.runtime.chunks import at_once
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log
from syntalign.text.lines import display_name

Sentences: TypeAlias = PathName | Sequence[Sequence[str]] | Text

_ONE_TRANSLATION = (
    "each sentence needs exactly one translation, in the same place; `syntalign sentences --lines` finds the pairs"
)


def read_side(sentences: Sentences, request: Request, name: str = "the text") -> Side:
    if isinstance(sentences, Text):
        return Side(sentences, name, request.tokenize and sentences.trees is None and sentences.tokenizer is None)
    if not is_path(sentences):
        return read_sentences(sentences, name, request)
    kind = side_format_of(file := CorpusFile(sentences, request))
    return Side(kind.read(file.blocks(), file.name, request, 1), file.name, kind is LINES)


def read_sides(source: Any, target: Any, request: Request) -> Iterator[Batch]:
    if isinstance(source, Bitext) or isinstance(target, Bitext):
        raise UsageError("a Bitext holds both sides; pass it alone")
    if target is None:
        raise UsageError("the target is missing; pass one list of token lists for each language")
    if request.columns:
        raise UsageError("--columns picks the two sides from one table, and here each side is given on its own")
    if is_pipe(source) and str(source) == str(target):
        raise UsageError(f"{display_name(source)} can be read only once; for a ||| or tab-separated file, name it once")
    if request.size and is_path(source) and is_path(target):
        yield from _in_step(source, target, request, request.size)
    else:
        sides = _of_equal_length(*_read_whole(source, target, request))
        yield Batch(*sides, Origins.counted(sides[0].name if is_path(source) else None, len(sides[0].text)))


def _read_whole(source: Sentences, target: Sentences, request: Request) -> list[Side]:
    abandoned = threading.Event()

    def on_block(size: int) -> None:
        if abandoned.is_set():
            raise CancelledError
        request.on_block(size)

    # Each side gets half of the threads.
    watched = replace(request, on_block=on_block, threads=max(request.threads // 2, 1))
    pipes = is_pipe(source) + is_pipe(target)
    calls = [partial(read_side, source, watched, "the source"), partial(read_side, target, watched, "the target")]
    try:
        # One program may feed two pipes, in either order, and would wait for ever if they were read in turn.
        if pipes == 2 or (request.threads > 1 and is_path(source) and is_path(target) and not pipes):
            return at_once(calls)
        return [call() for call in calls]
    finally:
        abandoned.set()


def _of_equal_length(source: Side, target: Side) -> tuple[Side, Side]:
    """Only blank lines at the end of a file may be left over."""
    if len(source.text) == len(target.text):
        return source, target
    shorter, longer = sorted((source, target), key=lambda side: len(side.text))
    count, tokens = len(shorter.text), longer.text.tokens
    if not (count and longer.is_plain and tokens.offsets[count] == tokens.offsets[-1]):
        raise InputError(f"{source.name} has {_size(source)} and {target.name} has {_size(target)}; {_ONE_TRANSLATION}")
    _notice_surplus(longer.name, shorter.name, count)
    cut = longer._replace(text=first_sentences(longer.text, count))
    return (cut, target) if longer is source else (source, cut)


def _size(side: Side) -> str:
    return f"{len(side.text):,} {'line' if side.is_plain else 'sentence'}{'' if len(side.text) == 1 else 's'}"


def _notice_surplus(longer: str, shorter: str, count: int) -> None:
    log.warning(f"{longer}: ignoring the blank lines after line {count:,}, where {shorter} ends")


def _in_step(source: PathName, target: PathName, request: Request, size: int) -> Iterator[Batch]:
    """For files that may have no end. Each batch has a vocabulary of its own."""
    files = at_once([partial(CorpusFile, path, request, eager=True) for path in (source, target)])
    kinds, lines, first = list(map(side_format_of, files)), [1, 1], 1

    def sentences(side: int) -> Iterator[bytes]:
        own = (line + b"\n" for block in files[side].blocks() for line in block.split(b"\n")[:-1])
        return iter(kinds[side].sentences(own, files[side].name))

    def read(side: int, content: bytes) -> Side:
        name, line, lines[side] = files[side].name, lines[side], lines[side] + content.count(b"\n")
        return Side(kinds[side].read([content], name, replace(request, threads=1), line), name, kinds[side] is LINES)

    for left, right in in_batches(_paired(sentences(0), sentences(1), files[0].name, files[1].name), size):
        sides = read(0, left), read(1, right)
        yield Batch(*sides, Origins.counted(files[0].name, len(sides[0].text), first))
        first += len(sides[0].text)


def _paired(sources: Iterator[bytes], targets: Iterator[bytes], *names: str) -> Iterator[Records]:
    count, shorter, longer = 0, "", ""
    for first, second in zip_longest(sources, targets):
        if first is not None and second is not None:
            count += 1
            yield first, second
            continue
        shorter, longer = names if first is None else names[::-1]
        if not count or (first or second or b"").strip():
            raise InputError(f"{shorter} ends after {count:,} sentences and {longer} goes on; {_ONE_TRANSLATION}")
    if longer:
        _notice_surplus(longer, shorter, count)
