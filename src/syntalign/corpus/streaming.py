"""Reading a corpus from pipes a batch at a time, for a model that is already trained."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from syntalign.corpus.bilingual import find_table
from syntalign.corpus.files import Opened, Side, both_sides_of, check_one_side, is_pipe, open_corpus
from syntalign.corpus.reading import check_two_pipes, read, tokenized
from syntalign.corpus.streams import batches_of_one, batches_of_two
from syntalign.data.bitext import Bitext
from syntalign.errors import InputError, UsageError
from syntalign.runtime.output import PathName
from syntalign.text.languages import language_pair
from syntalign.text.lines import check_encoding, display_name

_PAIRS_IN_A_BATCH = 1 << 15


def read_batches(
    source: PathName,
    target: PathName | None,
    *,
    one_by_one: bool,
    languages: str | Sequence[str] | None = None,
    tokenize: bool = False,
    encoding: str = "utf-8",
    source_parser: PathName | None = None,
    target_parser: PathName | None = None,
    source_trees: PathName | None = None,
    target_trees: PathName | None = None,
    keep_text: bool = False,
    threads: int | None = None,
) -> Iterator[Bitext]:
    """What `read` gives, in pieces if it comes through a pipe. `one_by_one` yields each pair as soon as it arrives."""

    def finished(first: PathName | Bitext, second: PathName | None = None, *, raw: bool = False) -> Bitext:
        return read(
            first,
            second,
            languages=languages,
            tokenize=raw,
            encoding=encoding,
            source_parser=source_parser,
            target_parser=target_parser,
            source_trees=source_trees,
            target_trees=target_trees,
            keep_text=keep_text,
            threads=threads,
        )

    has_tree_files = source_trees is not None or target_trees is not None
    if one_by_one and has_tree_files:
        raise UsageError("--flush cannot follow a file of trees; give that side as CoNLL-U, or use a parser")
    if has_tree_files or not (one_by_one or is_pipe(source) or (target is not None and is_pipe(target))):
        yield finished(source, target, raw=tokenize)
        return
    check_encoding(encoding)
    size, number = 1 if one_by_one else _PAIRS_IN_A_BATCH, -1
    for number, sides in enumerate(_sides(source, target, size, encoding, keep_text, languages)):
        # What looks wrong with the text is said of the first batch alone.
        yield finished(Bitext(*(tokenized(side, tokenize, notices=number == 0) for side in sides)))
    if number < 0 and not one_by_one:
        raise InputError("the corpus is empty; it needs at least one pair of sentences", display_name(source))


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


def _open_both(source: PathName, target: PathName, encoding: str) -> tuple[Opened, Opened]:
    """At once, since the program that feeds two named pipes may open and fill them in either order."""
    pool = ThreadPoolExecutor(1, thread_name_prefix="syntalign")
    try:
        later = pool.submit(open_corpus, target, encoding, _ignore, eager=True)
        return check_one_side(open_corpus(source, encoding, _ignore, eager=True)), check_one_side(later.result())
    finally:
        pool.shutdown(wait=False)


def _ignore(size: int) -> None:
    """A stream has no size to show progress against."""
