"""Reading a corpus from pipes a batch at a time, for a model that is already trained."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import cast

from syntalign.corpus.files import PeekedFile, Side, both_sides_of, check_one_side, is_pipe, open_corpus
from syntalign.corpus.reading import Corpus, ReadOptions, check_two_pipes
from syntalign.corpus.table import find_table
from syntalign.corpus.tokenizing import tokenized
from syntalign.corpus.unbounded import batches_of_one, batches_of_two
from syntalign.data.bitext import Bitext
from syntalign.errors import InputError, UsageError
from syntalign.runtime.output import PathName
from syntalign.text.languages import language_pair
from syntalign.text.lines import check_encoding, display_name

_PAIRS_IN_A_BATCH = 1 << 15


def read_batches(
    source: Corpus, target: Corpus | None, reading: ReadOptions, *, one_by_one: bool = False, keep_text: bool = False
) -> Iterator[Bitext]:
    """What `read` gives, in pieces if it comes through a pipe. `one_by_one` yields each pair as soon as it arrives."""
    if one_by_one and any(reading.files):
        raise UsageError("--flush cannot follow a file of trees; give that side as CoNLL-U, or use a parser")
    are_files = isinstance(source, str | os.PathLike) and isinstance(target, str | os.PathLike | None)
    if not are_files or any(reading.files) or not (one_by_one or is_streamed(source, target)):
        yield reading.read(source, target, keep_text=keep_text)
        return
    check_encoding(reading.encoding)
    size, number = 1 if one_by_one else _PAIRS_IN_A_BATCH, -1
    files = cast(tuple[PathName, PathName | None], (source, target))
    for number, sides in enumerate(_sides(*files, size, reading.encoding, keep_text, reading.languages)):
        # What looks wrong with the text is said of the first batch alone.
        batch = Bitext(*(tokenized(side, bool(reading.tokenize), notices=number == 0) for side in sides))
        yield replace(reading, tokenize=False).read(batch, keep_text=keep_text)
    if number < 0 and not one_by_one:
        raise InputError("the corpus is empty; it needs at least one pair of sentences", display_name(files[0]))


def is_streamed(*sides: object) -> bool:
    return any(isinstance(side, str | os.PathLike) and is_pipe(side) for side in sides)


def _sides(
    source: PathName,
    target: PathName | None,
    size: int,
    encoding: str,
    keep_text: bool,
    languages: str | Sequence[str] | None,
) -> Iterator[tuple[Side, Side]]:
    if target is not None:
        check_two_pipes(source, target)
        first, second = _open_both(source, target, encoding)
        for batch in batches_of_two(first, second, size, keep_text):
            yield Side(batch.source, first.name, not first.format), Side(batch.target, second.name, not second.format)
        return
    opened = open_corpus(source, encoding, _ignore, eager=size == 1)
    if opened.format is None:
        table, blocks = find_table(opened.blocks, opened.name, language_pair(languages))
        opened = opened._replace(blocks=blocks)
        if table is None:
            for batch in batches_of_one(blocks, opened.name, size, keep_text):
                yield (
                    Side(batch.source, f"{opened.name} (source)", True),
                    Side(batch.target, f"{opened.name} (target)", True),
                )
            return
    if size == 1:
        raise InputError("--flush needs lines with ||| or a tab and no header, or two files", opened.name)
    yield both_sides_of(opened, encoding, keep_text, language_pair(languages))


def _open_both(source: PathName, target: PathName, encoding: str) -> tuple[PeekedFile, PeekedFile]:
    """At once, since the program that feeds two named pipes may open and fill them in either order."""
    pool = ThreadPoolExecutor(1, thread_name_prefix="syntalign")
    try:
        later = pool.submit(open_corpus, target, encoding, _ignore, eager=True)
        return check_one_side(open_corpus(source, encoding, _ignore, eager=True)), check_one_side(later.result())
    finally:
        pool.shutdown(wait=False)


def _ignore(size: int) -> None:
    """A stream has no size to show progress against."""
