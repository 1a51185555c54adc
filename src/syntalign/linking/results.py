"""Links together with their words: of one pair, and of a whole corpus."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, overload

from syntalign.data.alignments import Alignments, Link
from syntalign.data.bitext import Bitext
from syntalign.data.frames import frame_of_records
from syntalign.report.pairs import ShownPair, lone_pair
from syntalign.report.views import Drawn
from syntalign.text.spans import Span, sentence_spans, written_sentence


class WordLink(NamedTuple):
    """A link with its two words.

    Attributes:
        source_word: The token.
        target_word: The token that it is linked to.
        confidence: From 0 to 1.
        source_position: The token's place among its sentence's tokens, from 0.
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

    Attributes:
        source_text: The sentence, as it was given.
        target_text: Its translation, likewise.
        source_words: The sentence's tokens, linked or not.
        target_words: The same for the target.
        source_offsets: Each token's (start, end) in `source_text`, counted in characters as a slice does.
        target_offsets: The same for the target.
        links: Each link's (source position, target position) among the tokens.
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


def aligned_pair(bitext: Bitext, links: Alignments, number: int) -> AlignedPair:
    source, target = bitext.source, bitext.target
    return AlignedPair(
        written_sentence(source, number),
        written_sentence(target, number),
        source.sentence(number),
        target.sentence(number),
        sentence_spans(source, number),
        sentence_spans(target, number),
        links[number],
        links.confidences(number) or [],
    )
