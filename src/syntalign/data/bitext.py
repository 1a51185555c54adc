"""Sentences as word ids, and two such texts side by side."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from syntalign.data.inline_tags import InlineTags
from syntalign.data.origins import Origin, Origins
from syntalign.data.ragged import Ragged, check_ids, count_ids, same_offsets
from syntalign.data.trees import Trees
from syntalign.data.vocabulary import Vocabulary
from syntalign.errors import InputError
from syntalign.runtime.chunks import Chunk, split_long
from syntalign.runtime.mapped import ArrayBuilder, OffsetsBuilder, block_slices, take_in_blocks

# The longest sentence that is aligned, in tokens. A pair with a longer side gets no links.
MAX_LENGTH = 1024

# The optional fields of a `Text` that have a value for each sentence. Whatever takes rows of a text keeps them.
COLUMNS = ("written", "markup", "tags")

_SENTENCES_AT_ONCE = 1 << 12


@dataclass(frozen=True, eq=False)
class Text:
    """One language's sentences: int32 ids into a vocabulary of the words as they were written.

    Read with `keep_text`, it has each sentence's raw text in `written`. From TMX or XLIFF it then also has `markup`:
    each sentence with its inline tags, as a fragment of XML.
    """

    tokens: Ragged
    vocabulary: Vocabulary
    trees: Trees | None = None
    written: Sequence[str] | None = None
    markup: Sequence[str] | None = None
    language: str | None = None  # A code such as "en" or "pt-BR", where the file or its user gave one.
    tokenizer: str | None = None  # The name of the one that read raw text; None if the text came as tokens.
    was_split: bool = False  # By the tokenizer, so that the tokens with spaces between them are not the raw text.
    tags: InlineTags | None = None  # Those that were taken out of the text, if any were.

    def __post_init__(self) -> None:
        check_ids(self.tokens.values, len(self.vocabulary))
        if self.trees is not None and not same_offsets(self.trees.heads.offsets, self.tokens.offsets):
            raise ValueError("the trees do not fit the sentences")
        if any(len(column) != len(self) for column in self.columns.values()):
            raise ValueError("the raw text does not fit the sentences")

    @classmethod
    def from_tokens(cls, sentences: Iterable[Sequence[str]]) -> "Text":
        index, ids, offsets, rest = dict[str, int](), ArrayBuilder(np.int32), OffsetsBuilder(), iter(sentences)
        while part := list(islice(rest, _SENTENCES_AT_ONCE)):
            ids.add(np.fromiter((index.setdefault(token, len(index)) for token in chain.from_iterable(part)), np.int32))
            offsets.add(np.fromiter(map(len, part), np.int64))
        return cls(Ragged(ids.array(), offsets.array()), Vocabulary(list(index)))

    def __len__(self) -> int:
        return len(self.tokens)

    def __repr__(self) -> str:
        return f"<Text: {len(self):,} sentences{' with trees' if self.trees else ''}>"

    @property
    def columns(self) -> dict[str, Sequence[Any]]:
        return {name: column for name in COLUMNS if (column := getattr(self, name)) is not None}

    def sentence(self, number: int) -> list[str]:
        words = self.vocabulary.words
        return [words[token] for token in self.tokens[number].tolist()]

    def word_counts(self) -> np.ndarray:
        return self._word_counts.copy()

    @cached_property
    def _word_counts(self) -> np.ndarray:
        counts = np.zeros(len(self.vocabulary), np.int64)
        for span in block_slices(len(self.tokens.values)):
            count_ids(self.tokens.values[span], counts)
        return counts

    def identity(self) -> object:
        """What links and vectors depend on."""
        return self.tokens, self.vocabulary, self.trees

    def merged(self, form: Callable[[str], str]) -> "Text":
        """The same text with each word replaced by its form."""
        vocabulary, new_ids = self.vocabulary.merged(form)
        tokens = Ragged(take_in_blocks(new_ids, self.tokens.values), self.tokens.offsets)
        return replace(self, tokens=tokens, vocabulary=vocabulary)


@dataclass(frozen=True, eq=False)
class Bitext:
    """Sentence k of the source and sentence k of the target translate each other."""

    source: Text
    target: Text
    _: KW_ONLY
    origins: Origins | None = None
    files: tuple[Path, ...] = ()  # What it was read from, which no output may replace.

    def __post_init__(self) -> None:
        if len(self.source) != len(self.target):
            raise InputError(
                f"the source has {len(self.source):,} sentences and the target {len(self.target):,}; "
                "each sentence needs exactly one translation"
            )
        if self.origins is not None and len(self.origins) != len(self):
            raise ValueError("the origins do not fit the pairs")

    @classmethod
    def from_tokens(cls, source: Sequence[Sequence[str]], target: Sequence[Sequence[str]]) -> "Bitext":
        return cls(Text.from_tokens(source), Text.from_tokens(target))

    def __len__(self) -> int:
        return len(self.source)

    def __repr__(self) -> str:
        return f"<Bitext: {len(self):,} pairs>"

    @property
    def languages(self) -> tuple[str | None, str | None]:
        return self.source.language, self.target.language

    def swapped(self) -> "Bitext":
        return replace(self, source=self.target, target=self.source)

    def origin(self, pair: int) -> Origin:
        """A pair's `file`, its `line` or row, and its `id`, which is the line where the file gives none."""
        return (self.origins or Origins.counted(None, len(self)))[pair]

    def file_and_id(self, pair: int) -> tuple[str | None, str | int]:
        """What a result is joined to the input by. Lists in memory have no ids, and go by their positions from 0."""
        if self.origins is None or (self.origins.files == (None,) and self.origins.ids is None):
            return None, pair
        file, _, key = self.origins[pair]
        return file, key

    def pair_name(self, pair: int, before: int = 0, *, noun: str = "pair") -> str:
        """For messages: its number after so many earlier pairs, and its file and id where that does not lead to it."""
        (file, line, key), number = self.origin(pair), before + pair + 1
        has_id = self.origins is not None and self.origins.ids is not None and len(self.origins.ids[pair]) > 0
        if not has_id and (file is None or (line == number and self.origins and len(self.origins.files) == 1)):
            return f"{noun} {number:,}"
        place = filter(None, [file, f"id {key!r}" if has_id else f"line {line:,}"])
        return f"{noun} {number:,} ({', '.join(place)})"

    def identity(self) -> object:
        return {"source": self.source, "target": self.target}

    def alignable_lengths(self) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's source and target length as int32; both are 0 where a side is empty or too long to align."""
        return self._alignable_lengths

    def chunks(self, cells: int, *, per_pair: int = 0) -> list[Chunk]:
        """Runs of pairs with about so many possible links, each pair counting for `per_pair` more."""
        source, target = self.alignable_lengths()
        return split_long(len(self), lambda pairs: source[pairs] * target[pairs] + per_pair, cells)

    @cached_property
    def _alignable_lengths(self) -> tuple[np.ndarray, np.ndarray]:
        sources, targets = ArrayBuilder(np.int32), ArrayBuilder(np.int32)
        for pairs in block_slices(len(self)):
            source, target = self.source.tokens.lengths_in(pairs), self.target.tokens.lengths_in(pairs)
            alignable = (np.minimum(source, target) > 0) & (np.maximum(source, target) <= MAX_LENGTH)
            sources.add(source * alignable)
            targets.add(target * alignable)
        return sources.array(), targets.array()
