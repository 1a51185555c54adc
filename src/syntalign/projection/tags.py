"""Projecting inline tags."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from syntalign.corpus.inline import parse_segment
from syntalign.corpus.reading import read
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.errors import InputError
from syntalign.projection.inputs import Given
from syntalign.projection.markup import Element, element_tree, read_markup, unescaped, write_markup
from syntalign.projection.tag_placing import project_elements
from syntalign.runtime.progress import log
from syntalign.text.spans import sentence_spans, written_sentence


class TagProjection:
    is_raw: ClassVar[bool] = True

    def __init__(self, given: Given) -> None:
        self._name = given.name
        self._trees: dict[int, Element] = {}  # Of the sentences that have tags.
        if given.both_sides is None:
            self.bitext = given.beside(given.text(self._parse(given.lines, is_segment=False)))
            return
        both = read(
            given.both_sides,
            languages=given.languages,
            tokenize=given.tokenize,
            encoding=given.encoding,
            keep_text=True,
        )
        if both.source.markup is None:
            both = Bitext(given.text(self._parse(both.source.written or (), is_segment=False)), both.target)
        else:
            self._parse(both.source.markup, is_segment=True)
        self.bitext = both

    def results(self, links: Alignments) -> Iterator[str]:
        source, target = self.bitext.source, self.bitext.target
        for pair in range(len(self.bitext)):
            text = written_sentence(target, pair)
            root = Element(0, len(text))
            if pair in self._trees:
                spans = sentence_spans(source, pair), sentence_spans(target, pair)
                root = project_elements(self._trees[pair], *spans, links[pair], len(text))
            yield write_markup(root, text)

    def _parse(self, sentences: Sequence[str], *, is_segment: bool) -> list[str]:
        """Keep the sentences' elements, and return their text."""
        texts, mended = [], []
        for pair, sentence in enumerate(sentences):
            try:
                segment = parse_segment(sentence) if is_segment else read_markup(sentence)
                if segment.tags:
                    is_escaped = getattr(sentences, "is_escaped", False)
                    self._trees[pair], is_mended = element_tree(unescaped(segment) if is_escaped else segment)
                    mended += [pair] * is_mended
            except InputError as error:
                raise InputError(f"sentence {pair + 1:,}: {error}", self._name) from None
            texts.append(segment.text)
        if mended:
            log.warning(
                f"{self._name}: tags that are not well-formed XML are mended in the output. "
                f"Sentences with such tags: {len(mended):,}, of which the first is sentence {mended[0] + 1:,}."
            )
        if not self._trees:
            log.warning(f"{self._name} has no inline tags. If it has other annotation, name its --format.")
        return texts
