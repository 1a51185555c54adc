"""The one way in: from files or values in memory to a `Bitext`, whole or in batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

from syntalign.corpus import documents
from syntalign.corpus.building import joined
from syntalign.corpus.collection import are_files, read_files
from syntalign.corpus.files import Batch, Request, Side, is_path, is_pipe, known_size
from syntalign.corpus.in_memory import InMemory, check_not_sentences, is_in_memory, read_in_memory
from syntalign.corpus.prepared import is_prepared, read_prepared
from syntalign.corpus.sides import Sentences, read_side, read_sides
from syntalign.corpus.token_lists import are_strings, read_token_lists
from syntalign.corpus.tokenizing import tokenized
from syntalign.corpus.tree_files import attach_trees, read_tree_file
from syntalign.data.bitext import Bitext, Text
from syntalign.data.raw_sentences import RawSentences
from syntalign.documents.pairs import SentencePairs
from syntalign.errors import InputError, UsageError
from syntalign.runtime.chunks import thread_count
from syntalign.runtime.inputs import input_paths
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log, progress
from syntalign.runtime.wording import naming_arguments
from syntalign.text.columns import column_pair
from syntalign.text.languages import ModelLanguages, as_code, language_pair, pick_pair
from syntalign.text.lines import check_encoding, display_name

Corpus: TypeAlias = Sentences | Sequence[PathName] | InMemory | SentencePairs | Bitext

_SIDES = ("source", "target")
_PAIRS_IN_A_BATCH = 1 << 15


class Source(NamedTuple):
    """A way in which a corpus is given. Both functions get the `source` and the `target`, which may be None."""

    accepts: Callable[[Any, Any], bool]
    read: Callable[[Any, Any, Request], Iterable[Batch]]


def _read_again(source: Bitext | PathName, target: object, request: Request) -> Iterator[Batch]:
    """A corpus that knows its languages follows `--languages`, as its own file did."""
    if target is not None:
        raise UsageError(f"{source} is a prepared corpus, and holds both sides; give it alone")
    if request.columns:
        raise UsageError("--columns picks from a table, and this corpus is read already; leave it out")
    bitext = source if isinstance(source, Bitext) else read_prepared(source)
    if request.languages and None not in (known := bitext.languages):
        if (chosen := pick_pair(request.languages, known)) is None:
            kind = "corpus" if bitext is source else "prepared corpus"
            raise InputError(f"the {kind} is {known[0]} and {known[1]}; leave out --languages, or prepare another")
        bitext = bitext if chosen == (0, 1) else bitext.swapped()
    sides = read_side(bitext.source, request, "the source"), read_side(bitext.target, request, "the target")
    yield Batch(*sides, bitext.origins)


# The first that accepts is taken.
SOURCES = (
    Source(lambda source, target: is_prepared(source) or (isinstance(source, Bitext) and target is None), _read_again),
    Source(documents.accepts, documents.read),
    Source(are_files, read_files),
    Source(is_in_memory, read_in_memory),
    Source(lambda source, target: True, read_sides),
)


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How the user wants a corpus read: the arguments of `read`. A `tokenize` of None leaves that to a loaded model."""

    languages: str | Sequence[str] | None = None
    columns: str | Sequence[str | int] | None = None
    tokenize: bool | None = None
    encoding: str = "utf-8"
    source_parser: PathName | None = None
    target_parser: PathName | None = None
    source_trees: PathName | None = None
    target_trees: PathName | None = None
    threads: int | None = None
    drafts: bool = False  # No option, but the job's choice.
    # No options, but what a loaded model says.
    tokenizer: str | None = None
    model_languages: tuple[str | None, str | None] = (None, None)
    model_chose_tokenize: bool = False

    @property
    def files(self) -> list[PathName | None]:
        """The inputs that the options name."""
        return [self.source_trees, self.target_trees]

    def request(self, *, keep_text: bool = False) -> Request:
        check_encoding(self.encoding)
        first, second = self.model_languages
        preferred = ModelLanguages(first, second) if first and second else None
        return Request(
            languages=language_pair(self.languages) or preferred,
            columns=column_pair(self.columns),
            encoding=self.encoding,
            tokenize=bool(self.tokenize),
            keep_text=keep_text,
            drafts=self.drafts,
            threads=thread_count(self.threads),
        )

    def read(self, source: Corpus, target: Corpus | None = None, *, keep_text: bool = False) -> Bitext:
        request, parsers = self.request(keep_text=keep_text), self._parsers()
        with progress("Reading", _total_size(source, target)) as advance:
            batches = list(_batches(source, target, replace(request, on_block=advance)))
        has_words = any(len(side.text.tokens.values) for batch in batches for side in batch[:2])
        if not batches or (is_path(source) and not has_words):
            raise _empty(source)
        if is_path(source) and is_prepared(source):
            self._notice_prepared(batches[0], display_name(source))
        bitext = self._bitext(joined(batches), parsers, keep_text)
        return replace(bitext, files=tuple(path.absolute() for path in input_paths([source, target, self])))

    def batches(
        self, source: Corpus, target: Corpus | None, *, one_by_one: bool = False, keep_text: bool = False
    ) -> Iterator[Bitext]:
        """What `read` gives, in pieces if it comes through a pipe. `one_by_one` yields each pair as it arrives."""
        if one_by_one and any(self.files):
            raise UsageError("--flush cannot follow a file of trees; give that side as CoNLL-U, or use a parser")
        if any(self.files) or not (one_by_one or is_streamed(source, target)):
            yield self.read(source, target, keep_text=keep_text)
            return
        request = replace(self.request(keep_text=keep_text), size=1 if one_by_one else _PAIRS_IN_A_BATCH)
        parsers, number = self._parsers(), -1
        for number, batch in enumerate(_batches(source, target, request)):
            # What looks wrong with the text is said of the first batch alone.
            yield self._bitext(batch, parsers, keep_text, notices=number == 0)
        if number < 0 and not one_by_one:
            raise _empty(source)

    def read_text(self, sentences: Sentences, *, keep_text: bool = False, position: int = 0) -> Text:
        """Read one language. With `languages` or `columns`, that is the first of the two in a file that holds both."""
        if self.languages is not None or self.columns is not None:
            return self.read(sentences, keep_text=keep_text).source
        with progress("Reading", _total_size(sentences)) as advance:
            side = read_side(sentences, replace(self.request(keep_text=keep_text), on_block=advance))
        if is_path(sentences) and not len(side.text):
            raise InputError("the file has no sentences", side.name)
        return self.tokenized(side, position)

    def tokenized(self, side: Side, position: int, *, notices: bool = True) -> Text:
        """The source (0) or the target (1) in tokens. Its language is its file's, or the user's, or a model's."""
        given = as_code(names[position]) if (names := language_pair(self.languages)) else None
        if not side.text.language and (language := given or self.model_languages[position]):
            side = side._replace(text=replace(side.text, language=language))
        side = side._replace(tokenizer=self.tokenizer)
        return tokenized(side, bool(self.tokenize), notices=notices, threads=thread_count(self.threads))

    def _notice_prepared(self, batch: Batch, name: str) -> None:
        if self.encoding != "utf-8":
            log.warning(f"--encoding does not apply to {name}, since a prepared corpus is read already.")
        is_idle = not (batch.source.is_plain or batch.target.is_plain) if self.tokenize else batch.source.text.tokenizer
        if self.tokenize is not None and is_idle:
            log.warning(f"--{'no-' * (not self.tokenize)}tokenize changes nothing here, since {name} has its tokens.")

    def _notice_tokenizing(self, batch: Batch, texts: list[Text]) -> None:
        if not self.model_chose_tokenize:
            if self.tokenize is False and batch.source.is_raw:
                log.info("--no-tokenize changes nothing here, since translators' files and tables are always raw text.")
        elif any(text.was_split and not side.is_raw for side, text in zip(batch[:2], texts, strict=True)):
            log.info("The text is tokenized as the model's was. If its lines hold tokens already, pass --no-tokenize.")

    def _parsers(self) -> list[Any]:
        """Found before any text is read, so that a wrong name is refused at once."""
        names = self.source_parser, self.target_parser
        for side, parser, trees in zip(_SIDES, names, self.files, strict=True):
            if parser is not None and trees is not None:
                raise UsageError(f"the {side} has both a parser and a file of trees; give one of the two")
        if names == (None, None):
            return [None, None]
        from syntalign.text.spacy_model import find_model

        return [None if name is None else find_model(name) for name in names]

    def _bitext(self, batch: Batch, parsers: list[Any], keep_text: bool, notices: bool = True) -> Bitext:
        texts = [self.tokenized(side, position, notices=notices) for position, side in enumerate(batch[:2])]
        if notices:
            self._notice_tokenizing(batch, texts)
        for position, (side, trees) in enumerate(zip(_SIDES, self.files, strict=True)):
            if keep_text:
                texts[position] = _with_written(texts[position])
            if trees is not None:
                texts[position] = attach_trees(texts[position], read_tree_file(trees, self.encoding), side)
        for position, parser in enumerate(parsers):
            if parser is not None:
                from syntalign.text.parsing import with_trees

                task = f"Parsing the {_SIDES[position]}"
                texts[position] = with_trees(texts[position], parser, thread_count(self.threads), task)
        return Bitext(texts[0], texts[1], origins=batch.origins)


@naming_arguments
def read(
    source: Corpus,
    target: Corpus | None = None,
    *,
    languages: str | Sequence[str] | None = None,
    columns: str | Sequence[str | int] | None = None,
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
            lists. Without `target`, a file with both sides: TMX, XLIFF, PO, a table (CSV, TSV, xlsx, Parquet or JSON
            Lines), or lines divided by `|||` or a tab; a folder, zip or list of such files; or what `prepare` made.
        target: The translation of `source`, sentence by sentence. Two documents, or two folders of them, are
            paired as by `sentences` first.
        languages: The source and the target language, as "en,de" or ("en", "de"). They pick the pair from a
            TMX or XLIFF file, and the columns of a table.
        columns: A table's source and target column, by title or by number from 1, as "2,4" or (2, 4).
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
    return ReadOptions(
        languages=languages,
        columns=columns,
        tokenize=tokenize or None,
        encoding=encoding,
        source_parser=source_parser,
        target_parser=target_parser,
        source_trees=source_trees,
        target_trees=target_trees,
        threads=threads,
    ).read(source, target, keep_text=keep_text)


def as_bitext(source: Corpus, target: Corpus | None = None) -> Bitext:
    """`read` with its defaults; quick for a `Bitext` or a single pair. Lists may be empty, unlike files."""
    if isinstance(source, Bitext) and target is None:
        return source
    if isinstance(source, list) and isinstance(target, list) and not (are_strings(source) or are_strings(target)):
        return Bitext(read_token_lists(source, "the source"), read_token_lists(target, "the target"))
    return read(source, target)


def read_text(
    sentences: Sentences,
    *,
    tokenize: bool = False,
    encoding: str = "utf-8",
    languages: str | Sequence[str] | None = None,
) -> Text:
    return ReadOptions(languages=languages, tokenize=tokenize or None, encoding=encoding).read_text(sentences)


def is_streamed(*sides: object) -> bool:
    return any(map(is_pipe, sides))


def _batches(source: Corpus, target: Corpus | None, request: Request) -> Iterable[Batch]:
    check_not_sentences(source, target)
    return next(row for row in SOURCES if row.accepts(source, target)).read(source, target, request)


def _empty(source: object) -> InputError:
    name = display_name(source) if is_path(source) else None
    return InputError("the corpus is empty; it needs at least one pair of sentences", name)


def _with_written(text: Text) -> Text:
    """Text that came as tokens stands for its raw text."""
    if text.written is not None or text.was_split:
        return text
    return replace(text, written=RawSentences(" ".join(text.sentence(number)) for number in range(len(text))))


def _total_size(*corpora: object) -> int | None:
    sizes = [known_size(corpus) for corpus in corpora if is_path(corpus)]
    return None if None in sizes else sum(filter(None, sizes)) or None
