"""Links together with their words: of one pair, and of a whole corpus."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, overload

import numpy as np

from syntalign.corpus.in_memory import is_in_memory
from syntalign.corpus.inline import Markup, segment_of
from syntalign.corpus.reading import Corpus, ReadOptions, is_streamed
from syntalign.data.alignments import Alignments, Link
from syntalign.data.bitext import Bitext, Text
from syntalign.data.frames import frame_of_columns, frame_of_records
from syntalign.errors import SyntalignError
from syntalign.report.pairs import ShownPair, lone_pair
from syntalign.report.views import Drawn
from syntalign.runtime.progress import log
from syntalign.text.spans import Span, sentence_spans, written_sentence


class WordLink(NamedTuple):
    """A link with its two words.

    Attributes:
        source_word: The word.
        target_word: The word that it is linked to.
        confidence: From 0 to 1.
        source_position: The word's place among its sentence's words, from 0.
        target_position: The same for the target.
        source_start: `source_text[source_start:source_end]` is the word as it is written.
        source_end: See `source_start`.
        target_start: The same for the target.
        target_end: See `target_start`.
    """

    source_word: str
    target_word: str
    confidence: float
    source_position: int
    target_position: int
    source_start: int
    source_end: int
    target_start: int
    target_end: int


@dataclass(frozen=True, repr=False)
class AlignedPair(Drawn, Sequence[WordLink]):
    """A sentence, its translation and their links: a sequence of `WordLink`. It prints, and Jupyter draws it.

    Its words are the tokens, but where those are less than words, as Chinese characters are, they are joined.

    Attributes:
        source_text: The sentence, as it was given.
        target_text: Its translation, likewise.
        source_words: The sentence's words, linked or not.
        target_words: The same for the target.
        source_offsets: Each word's (start, end) in `source_text`, counted in characters as a slice does.
        target_offsets: The same for the target.
        links: Each link's (source position, target position) among the words.
        confidences: A number from 0 to 1 for each link.
    """

    source_text: str
    target_text: str
    source_words: list[str]
    target_words: list[str]
    source_offsets: list[Span]
    target_offsets: list[Span]
    links: list[Link]
    confidences: list[float]

    def __len__(self) -> int:
        return len(self.links)

    @overload
    def __getitem__(self, index: int) -> WordLink: ...
    @overload
    def __getitem__(self, index: slice) -> list[WordLink]: ...
    def __getitem__(self, index: int | slice) -> WordLink | list[WordLink]:
        if isinstance(index, slice):
            return list(self)[index]
        (i, j), confidence = self.links[index], self.confidences[index]
        spans = *self.source_offsets[i], *self.target_offsets[j]
        return WordLink(self.source_words[i], self.target_words[j], confidence, i, j, *spans)

    def __iter__(self) -> Iterator[WordLink]:
        return map(self.__getitem__, range(len(self)))

    def to_frame(self, library: str | None = None) -> Any:
        """A row for each link, with the fields of `WordLink`.

        `library` is "pandas", "polars" or "pyarrow"; by default the first of them that is installed.
        """
        return frame_of_records(list(self), WordLink, library)

    @property
    def _pair(self) -> ShownPair:
        return lone_pair(self.source_words, self.target_words, self.links, self.confidences)


class LinksOfWords:
    """A corpus and its links in whole words, as the viewer and the dictionary have them."""

    def __init__(self, bitext: Bitext, links: Alignments) -> None:
        from syntalign.text.whole_words import links_of_words, whole_words

        self.tokens = bitext.source, bitext.target
        self.words = whole_words(bitext.source, links, 0), whole_words(bitext.target, links, 1)
        self.links = links_of_words(links, *self.words)

    def pair(self, number: int) -> AlignedPair:
        (source, source_spans), (target, target_spans) = self.as_given(0, number), self.as_given(1, number)
        source_words, target_words = (words.text.sentence(number) for words in self.words)
        found = self.links[number]
        confidences = self.links.confidences(number) or [1.0] * len(found)
        return AlignedPair(source, target, source_words, target_words, source_spans, target_spans, found, confidences)

    def as_given(self, side: int, number: int) -> tuple[str, list[Span]]:
        """A sentence and its words' spans."""
        (sentence, spans), words = _as_given(self.tokens[side], number), self.words[side]
        if words.word_of is None:
            return sentence, spans
        joined: dict[int, Span] = {}
        for word, span in zip(
            words.word_of[slice(*words.token_offsets[number : number + 2])].tolist(), spans, strict=True
        ):
            joined[word] = joined.get(word, span)[0], span[1]
        return sentence, list(joined.values())


class AlignedCorpus(Alignments):
    """`Alignments` that also know their text. The pairs are in the input's order, and no row of a table is left out."""

    def __init__(self, links: Alignments, bitext: Bitext, reread: Callable[[], Bitext] | None = None) -> None:
        """`reread` gives the corpus with its raw text, which few callers need and a large one has no room for."""
        self.links, self.offsets, self.scores = links.links, links.offsets, links.scores
        self._bitext, self._reread = bitext, reread

    def __repr__(self) -> str:
        return f"<AlignedCorpus: {len(self):,} pairs, {len(self.links):,} links>"

    @property
    def files(self) -> tuple[Path, ...]:
        """What the corpus was read from. Writing these links never replaces any of them."""
        return self._bitext.files

    @property
    def ids(self) -> list[str | int | None]:
        """Each pair's id. Without one, its line in a file, its label in pandas, or its position from 0.

        A frame's null id is None, since any number in its place might be another row's id.
        """
        return [self._file_and_id(pair)[1] for pair in range(len(self))]

    def _file_and_id(self, pair: int) -> tuple[str | None, str | int | None]:
        (file, key), origins = self._bitext.file_and_id(pair), self._bitext.origins
        is_null = file is None and origins is not None and origins.ids is not None and not len(origins.ids[pair])
        return file, None if is_null else key

    def pair(self, number: int) -> AlignedPair:
        """The pair at this position, with its words and offsets."""
        return self._in_words.pair(range(len(self))[number])

    def to_frame(self, library: str | None = None) -> Any:
        """A row for each link: its pair's `id` and position (`pair`), any `file`, and the fields of `WordLink`.

        `library` is "pandas", "polars" or "pyarrow"; by default the first of them that is installed.
        """
        in_words = self._in_words
        links, pairs = in_words.links, in_words.links.pair_numbers()
        origins = [self._file_and_id(pair) for pair in range(len(self))]
        columns: dict[str, Any] = {"id": _id_column([key for _, key in origins], pairs), "pair": pairs}
        if any(file for file, _ in origins):
            columns["file"] = _picked([file for file, _ in origins], pairs)
        found: dict[str, Any] = {
            "confidence": np.full(len(pairs), np.nan) if links.scores is None else links.scores.astype(float)
        }
        for side, name in enumerate(("source", "target")):
            text = in_words.words[side].text
            found[f"{name}_position"] = positions = links.links[:, side].astype(np.int64)
            words = text.tokens.values[text.tokens.offsets[pairs] + positions]
            found[f"{name}_word"] = _picked(text.vocabulary.words, words)
            if _lacks_text(text):
                log.warning(f"The {name} has no offsets, since its raw text is gone; use `read(..., keep_text=True)`.")
                continue
            spans = np.empty((len(pairs), 2), np.int64)
            for pair in np.flatnonzero(np.diff(links.offsets)).tolist():
                own = slice(links.offsets[pair], links.offsets[pair + 1])
                spans[own] = np.array(in_words.as_given(side, pair)[1])[positions[own]]
            found[f"{name}_start"], found[f"{name}_end"] = spans.T.copy()
        return frame_of_columns(columns | {name: found[name] for name in WordLink._fields if name in found}, library)

    @cached_property
    def _in_words(self) -> LinksOfWords:
        reread, self._reread, old = self._reread, None, self._bitext
        if reread is not None and any(text.tokenizer and text.written is None for text in (old.source, old.target)):
            with suppress(SyntalignError, OSError):  # The files may have gone or changed since.
                if _same_words((new := reread()).source, old.source) and _same_words(new.target, old.target):
                    self._bitext = new
        return LinksOfWords(self._bitext, self[:])


def rereading(reading: ReadOptions, source: Corpus, target: Corpus | None) -> Callable[[], Bitext] | None:
    """A way to the raw text of files, unless they can be read only once."""
    if is_in_memory(source, target) or isinstance(source, Bitext) or is_streamed(source, target):
        return None
    return partial(replace(reading, source_parser=None, target_parser=None).read, source, target, keep_text=True)


def _as_given(text: Text, number: int) -> tuple[str, list[Span]]:
    """A sentence and its tokens' spans. A table's cell gets back the HTML tags that were taken out of it."""
    sentence, spans = written_sentence(text, number), sentence_spans(text, number)
    if isinstance(text.markup, Markup) and text.markup.is_escaped and "&lt;" in text.markup[number]:
        sentence, places = _with_tags(text.markup[number])
        spans = [(places[start], places[end - 1] + 1 if end > start else places[start]) for start, end in spans]
    return sentence, spans


def _with_tags(markup: str) -> tuple[str, list[int]]:
    """The string that was escaped, and the place in it of each character of its text, and of that text's end."""
    cell = _unescaped(markup)
    text, tags = segment_of(cell)
    skipped = [0] * (len(text) + 1)
    for tag in tags:
        skipped[tag.offset] += len(_unescaped(tag.xml))
    places, place = [], 0
    for character, skip in zip(text, skipped, strict=False):
        places.append(place := place + skip)
        place += cell[place] == character  # Or else it is a space that stands for a tag.
    return cell, [*places, place]


def _unescaped(markup: str) -> str:
    return html.unescape(re.sub(r'<cp hex="(\w+)"/>', lambda found: chr(int(found[1], 16)), markup))


def _lacks_text(text: Text) -> bool:
    return text.written is None and text.was_split


def _same_words(first: Text, second: Text) -> bool:
    return first.vocabulary.words == second.vocabulary.words and all(
        np.array_equal(getattr(first.tokens, part), getattr(second.tokens, part)) for part in ("offsets", "values")
    )


def _id_column(ids: list[str | int | None], pairs: np.ndarray) -> np.ndarray | list[Any]:
    """Ids stay numbers if all of them are."""
    if not all(key is None or (isinstance(key, int) and abs(key) < 1 << 63) for key in ids):
        return _picked([None if key is None else str(key) for key in ids], pairs)
    return _picked(ids, pairs) if None in ids else np.array(ids, np.int64)[pairs]


def _picked(values: Sequence[Any], places: np.ndarray) -> list[Any]:
    return list(map(values.__getitem__, places.tolist()))
