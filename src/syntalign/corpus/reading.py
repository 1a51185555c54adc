"""From files or lists to a `Bitext`."""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple, TypeAlias

from syntalign.corpus.files import OnBlock, Side, is_pipe, known_size, read_both_sides, read_side
from syntalign.corpus.prepared import is_prepared, read_prepared
from syntalign.corpus.token_lists import read_token_lists
from syntalign.corpus.tokenizing import tokenized
from syntalign.corpus.tree_files import attach_trees, read_tree_file
from syntalign.data.bitext import Bitext, Text
from syntalign.data.ragged import Ragged
from syntalign.data.raw_sentences import RawSentences
from syntalign.errors import InputError, UsageError
from syntalign.runtime.chunks import thread_count
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log, progress
from syntalign.text.languages import LanguagePair, as_code, language_pair, pick_pair
from syntalign.text.lines import check_encoding, display_name

# One language: a file, token lists, or a text that is already read.
Sentences: TypeAlias = PathName | Sequence[Sequence[str]] | Text
Corpus: TypeAlias = Sentences | Bitext


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How the user wants a corpus read: the arguments of `read`. A `tokenize` of None leaves that to a loaded model."""

    languages: str | Sequence[str] | None = None
    tokenize: bool | None = None
    encoding: str = "utf-8"
    source_parser: PathName | None = None
    target_parser: PathName | None = None
    source_trees: PathName | None = None
    target_trees: PathName | None = None
    threads: int | None = None

    @property
    def files(self) -> list[PathName | None]:
        """The inputs that the options name."""
        return [self.source_trees, self.target_trees]

    def read(self, source: Corpus, target: Corpus | None = None, *, keep_text: bool = False) -> Bitext:
        return read(source, target, keep_text=keep_text, **asdict(replace(self, tokenize=bool(self.tokenize))))


class _Options(NamedTuple):
    tokenize: bool
    encoding: str
    keep_text: bool = False
    languages: LanguagePair | None = None


def read(
    source: Corpus,
    target: Corpus | None = None,
    *,
    languages: str | Sequence[str] | None = None,
    tokenize: bool = False,
    encoding: str = "utf-8",
    source_parser: PathName | None = None,
    target_parser: PathName | None = None,
    source_trees: PathName | None = None,
    target_trees: PathName | None = None,
    keep_text: bool = False,
    threads: int | None = None,
) -> Bitext:
    """Read a parallel corpus once, for any number of later calls.

    Args:
        source: A file of tokenized text or CoNLL-U (plain or compressed; "-" is standard input), or a list of token
            lists. Without `target`, a file with both sides: TMX, XLIFF, PO, CSV or TSV with named columns, or
            lines divided by `|||` or a tab; or a folder that `prepare` made.
        target: The translation of `source`, sentence by sentence.
        languages: The source and the target language, as "en,de" or ("en", "de"). They pick the pair from a
            TMX or XLIFF file, and the columns of a table.
        tokenize: The text is raw: split punctuation from words. Lists may then hold a string for each sentence.
            Translators' files and tables with a header are always raw.
        encoding: The encoding of the files.
        source_parser: The name or folder of a spaCy model that gives each source sentence a tree.
        target_parser: The same for the target.
        source_trees: A file of Penn brackets or CoNLL-U with a tree for each source sentence, over the same words.
        target_trees: The same for the target.
        keep_text: Keep each sentence's raw text, as `bitext.source.written` and `bitext.target.written`.
        threads: How many cores to use; all by default. The result does not depend on it.

    Raises:
        InputError: The corpus cannot be read, is empty, or has sides of unequal length.
    """
    check_encoding(encoding)
    options = _Options(tokenize, encoding, keep_text, language_pair(languages))
    threads = thread_count(threads)
    for side, parser, trees in (("source", source_parser, source_trees), ("target", target_parser, target_trees)):
        if parser is not None and trees is not None:
            raise UsageError(f"the {side} has both a parser and a file of trees; give one of the two")
    if source_parser is None and target_parser is None:
        bitext = _read_bitext(source, target, options, threads)
        return _with_tree_files(bitext, source_trees, target_trees, encoding)

    from syntalign.text.parsing import with_trees
    from syntalign.text.spacy_model import find_model

    source_model, target_model = (None if name is None else find_model(name) for name in (source_parser, target_parser))
    bitext = _read_bitext(source, target, options, threads)
    bitext = _with_tree_files(bitext, source_trees, target_trees, encoding)
    return Bitext(
        with_trees(bitext.source, source_model, threads, "Parsing the source") if source_model else bitext.source,
        with_trees(bitext.target, target_model, threads, "Parsing the target") if target_model else bitext.target,
    )


def as_bitext(source: Corpus, target: Corpus | None = None) -> Bitext:
    """`read` with its defaults; quick for a `Bitext` or a single pair. Lists may be empty, unlike files."""
    if isinstance(source, Bitext) and target is None:
        return source
    if isinstance(source, list) and isinstance(target, list):
        return Bitext(read_token_lists(source, "the source"), read_token_lists(target, "the target"))
    return read(source, target)


def read_text(
    sentences: Sentences,
    *,
    tokenize: bool = False,
    encoding: str = "utf-8",
    languages: str | Sequence[str] | None = None,
) -> Text:
    """Read one language. With `languages`, that is the first of the two in a file that holds both."""
    if languages is not None:
        return read(sentences, languages=languages, tokenize=tokenize, encoding=encoding).source
    with progress("Reading", _total_size(sentences)) as advance:
        side = _read_one(sentences, "the text", _Options(tokenize, encoding), advance)
    if _is_path(sentences) and not len(side.text):
        raise InputError("the file has no sentences", side.name)
    return tokenized(side, tokenize)


def _with_tree_files(bitext: Bitext, source: PathName | None, target: PathName | None, encoding: str) -> Bitext:
    for side, path in (("source", source), ("target", target)):
        if path is not None:
            bitext = replace(
                bitext, **{side: attach_trees(getattr(bitext, side), read_tree_file(path, encoding), side)}
            )
    return bitext


def _read_bitext(source: Corpus, target: Corpus | None, options: _Options, threads: int) -> Bitext:
    if isinstance(source, str | os.PathLike) and is_prepared(source):
        if target is not None:
            raise UsageError(f"{source} is a prepared corpus, and holds both sides; give it alone")
        source = _in_order(read_prepared(source), options.languages)
    if isinstance(source, Bitext) and target is None:
        return _read_bitext(source.source, source.target, options, threads)
    if isinstance(source, Bitext) or isinstance(target, Bitext):
        raise UsageError("a Bitext holds both sides; pass it alone")
    with progress("Reading", _total_size(source, target)) as advance:
        if target is not None:
            sides = _of_equal_length(*_read_two(source, target, options, threads, advance))
        elif isinstance(source, str | os.PathLike):
            sides = read_both_sides(source, options.encoding, advance, options.keep_text, options.languages)
        else:
            raise UsageError("the target is missing; pass one list of token lists for each language")
    if _is_path(source) and not any(len(side.text.tokens.values) for side in sides):
        raise InputError("the corpus is empty; it needs at least one pair of sentences", display_name(source))  # type: ignore[arg-type]
    texts = [tokenized(side, options.tokenize) for side in sides]
    if options.keep_text:
        texts = [_with_written(text) for text in texts]
    if options.languages:
        texts = [
            replace(text, language=as_code(name) or text.language)
            for text, name in zip(texts, options.languages, strict=True)
        ]
    return Bitext(*texts)


def _in_order(prepared: Bitext, languages: LanguagePair | None) -> Bitext:
    """A prepared corpus that knows its languages follows `--languages`, as its own file did."""
    known = prepared.languages
    if languages is None or None in known:
        return prepared
    chosen = pick_pair(languages, known)
    if chosen is None:
        raise InputError(f"the prepared corpus is {known[0]} and {known[1]}; leave out --languages, or prepare another")
    return prepared if chosen == (0, 1) else prepared.swapped()


def _with_written(text: Text) -> Text:
    """Text that came as tokens stands for its raw text."""
    if text.written is not None or text.was_split:
        return text
    return replace(text, written=RawSentences(" ".join(text.sentence(number)) for number in range(len(text))))


def check_two_pipes(source: PathName, target: PathName) -> None:
    if is_pipe(source) and str(source) == str(target):
        raise UsageError(f"{display_name(source)} can be read only once; for a ||| or tab-separated file, name it once")


def _read_two(
    source: Sentences, target: Sentences, options: _Options, threads: int, advance: OnBlock
) -> tuple[Side, Side]:
    pipes = [side for side in (source, target) if isinstance(side, str | os.PathLike) and is_pipe(side)]
    if len(pipes) == 2:
        check_two_pipes(*pipes)
    abandoned = threading.Event()

    def on_block(size: int) -> None:
        if abandoned.is_set():
            raise CancelledError
        advance(size)

    def read_one(sentences: Sentences, name: str) -> Side:
        return _read_one(sentences, name, options, on_block)

    # One program may feed both pipes, and would wait for ever if they were read in turn.
    at_once = len(pipes) == 2 or (threads > 1 and _is_path(source) and _is_path(target) and not pipes)
    if not at_once:
        return read_one(source, "the source"), read_one(target, "the target")
    pool = ThreadPoolExecutor(1, thread_name_prefix="syntalign")
    try:
        later = pool.submit(copy_context().run, read_one, target, "the target")
        return read_one(source, "the source"), later.result()
    finally:
        abandoned.set()
        pool.shutdown(wait=False)


def _read_one(sentences: Sentences, name: str, options: _Options, on_block: OnBlock) -> Side:
    if isinstance(sentences, Text):
        return Side(sentences, name, is_plain=options.tokenize and sentences.trees is None)
    if isinstance(sentences, str | os.PathLike):
        return read_side(sentences, options.encoding, on_block, options.keep_text)
    text = read_token_lists(sentences, name, raw=options.tokenize, keep_text=options.keep_text)
    return Side(text, name, is_plain=options.tokenize)


def _of_equal_length(source: Side, target: Side) -> tuple[Side, Side]:
    """Only blank lines at the end of a file may be left over."""
    if len(source.text) == len(target.text):
        return source, target
    shorter, longer = sorted((source, target), key=lambda side: len(side.text))
    count, tokens = len(shorter.text), longer.text.tokens
    if not (count and longer.is_plain and tokens.offsets[count] == tokens.offsets[-1]):
        raise InputError(
            f"{source.name} has {_size(source)} and {target.name} has {_size(target)}; "
            "each sentence needs exactly one translation, in the same place"
        )
    log.warning(f"{longer.name}: ignoring the blank lines after line {count:,}, where {shorter.name} ends")
    kept, written = Ragged(tokens.values, tokens.offsets[: count + 1]), longer.text.written
    cut = longer._replace(text=replace(longer.text, tokens=kept, written=written and written[:count]))
    return (cut, target) if longer is source else (source, cut)


def _size(side: Side) -> str:
    return f"{len(side.text):,} {'line' if side.is_plain else 'sentence'}{'' if len(side.text) == 1 else 's'}"


def _is_path(corpus: object) -> bool:
    return isinstance(corpus, str | os.PathLike)


def _total_size(*corpora: object) -> int | None:
    sizes = [known_size(corpus) for corpus in corpora if isinstance(corpus, str | os.PathLike)]
    return None if None in sizes else sum(filter(None, sizes))
