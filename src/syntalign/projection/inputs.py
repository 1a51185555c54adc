"""What every kind of projection is given, and provides."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Protocol

from syntalign.corpus.conllu import read_conllu
from syntalign.corpus.files import CONLLU, open_corpus
from syntalign.corpus.plain import read_plain
from syntalign.corpus.reading import Sentences, read_text
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.data.written import Written
from syntalign.errors import InputError
from syntalign.runtime.output import PathName
from syntalign.text import tokenizing
from syntalign.text.lines import display_name, lines_in
from syntalign.text.notices import notice_in_raw, notice_in_tokenized

Translation = Sentences | Sequence[str]

_LINES_IN_A_BLOCK = 2000


class Given(NamedTuple):
    name: str
    format: str
    lines: list[str]  # The source's.
    target: Translation | None
    both_sides: PathName | None  # A file to read in place of the two.
    languages: str | Sequence[str] | None
    tokenize: bool
    encoding: str

    def text(self, sentences: Iterable[str]) -> Text:
        """Raw sentences, split as those of a file are."""
        written = Written(sentences)
        text = read_plain(_blocks(written))
        return replace(tokenizing.split_words(text, tokenizing.tokenize) if self.tokenize else text, written=written)

    def read_target(self) -> tuple[Text, list[str]]:
        """The translation, and its lines if it is a CoNLL-U file. It may be a pipe, and so is read once."""
        given: Any = self.target
        if isinstance(given, list | tuple) and all(isinstance(line, str) for line in given):
            return self.text(given), []
        if not isinstance(given, str | os.PathLike):
            return read_text(given, tokenize=self.tokenize), []
        name, kind, _, blocks = open_corpus(given, self.encoding, lambda size: None)
        if kind == CONLLU:
            lines = list(lines_in(blocks))
            return conllu_text(lines, name), lines
        if kind:
            raise InputError(f"a {kind} file holds both languages; give it alone, to project its inline tags", name)
        text = self.text(lines_in(blocks))
        (notice_in_raw if self.tokenize else notice_in_tokenized)(text, name)
        return text, []

    def beside(self, source: Text, target: Text | None = None) -> Bitext:
        """The source and its translation. Blank lines at the end of either are dropped where the other has ended."""
        target = self.read_target()[0] if target is None else target
        count = min(len(source), len(target))
        if not count or any(text.tokens.offsets[count] != text.tokens.offsets[-1] for text in (source, target)):
            name = display_name(self.target) if isinstance(self.target, str | os.PathLike) else "the target"
            raise InputError(
                f"{self.name} has {len(source):,} sentences and {name} has {len(target):,}; "
                "each sentence needs exactly one translation, on a line of its own. "
                f"The source was read with --format {self.format}"
            )
        return Bitext(_first(source, count), _first(target, count))


class Projection(Protocol):
    is_raw: ClassVar[bool]  # Whether the format holds text that has not been tokenized.
    bitext: Bitext

    def __init__(self, given: Given) -> None: ...

    def results(self, links: Alignments) -> Iterator[str]: ...


def conllu_text(lines: list[str], name: str) -> Text:
    return read_conllu(_blocks(lines), name)


def _blocks(lines: Sequence[str]) -> Iterator[bytes]:
    for start in range(0, len(lines), _LINES_IN_A_BLOCK):
        yield "".join(line.replace("\n", " ") + "\n" for line in lines[start : start + _LINES_IN_A_BLOCK]).encode()


def _first(text: Text, count: int) -> Text:
    if len(text) == count:
        return text
    tokens = replace(text.tokens, offsets=text.tokens.offsets[: count + 1])
    trees = text.trees and replace(text.trees, heads=replace(text.trees.heads, offsets=tokens.offsets))
    return replace(text, tokens=tokens, trees=trees, written=text.written and text.written[:count])
