"""Projecting labelled spans: of tokens, as BIO labels, or of characters."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import ClassVar

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Text
from syntalign.projection.bio import Labelled, read_bio, write_bio
from syntalign.projection.inputs import Given
from syntalign.projection.placing import Placer
from syntalign.projection.span_files import read_annotated, write_annotated
from syntalign.runtime.progress import log
from syntalign.text.spans import Span, sentence_spans, tokens_within, written_sentence


class BioProjection:
    is_raw: ClassVar[bool] = False

    def __init__(self, given: Given) -> None:
        self._given = given
        self.bitext = given.beside(Text.from_tokens([sentence.tokens for sentence in self._sentences()]))

    def results(self, links: Alignments) -> Iterator[str]:
        losses = _Losses()
        for pair, sentence in enumerate(self._sentences()):
            tokens = self.bitext.target.sentence(pair)
            runs = losses.noted(pair, Placer(links[pair], len(tokens)).runs(sentence.spans))
            names = [name for name, run in zip(sentence.names, runs, strict=True) if run]
            yield write_bio(Labelled(tokens, [run for run in runs if run], names))
        losses.report()
        if empty := int((self.bitext.target.tokens.lengths == 0).sum()):
            log.warning(f"Empty translations are a blank line each, which most readers of BIO files skip: {empty:,}.")

    def _sentences(self) -> Iterator[Labelled]:
        return read_bio(self._given.lines, self._given.name)


class SpanProjection:
    is_raw: ClassVar[bool] = True

    def __init__(self, given: Given) -> None:
        self._given = given
        self.bitext = given.beside(given.text(source.text for source in read_annotated(given.lines, given.name)))

    def results(self, links: Alignments) -> Iterator[str]:
        losses, sources = _Losses(), read_annotated(self._given.lines, self._given.name)
        for pair, source in zip(range(len(self.bitext)), sources, strict=False):
            words, tokens = sentence_spans(self.bitext.source, pair), sentence_spans(self.bitext.target, pair)
            placer = Placer(links[pair], len(tokens))
            moved: dict[str, Sequence[Span | None]] = {}
            for key, spans in source.spans.items():
                inner = [tokens_within(words, span) for span in spans]
                overlap = any(first[1] > second[0] for first, second in pairwise(sorted(spans)))
                runs = [placer.runs([span])[0] for span in inner] if overlap else placer.runs(inner)
                moved[key] = [
                    (tokens[run[0]][0], tokens[run[-1]][1]) if run else None for run in losses.noted(pair, runs)
                ]
            yield write_annotated(source, written_sentence(self.bitext.target, pair), moved)
        losses.report()


class _Losses:
    """Counts the spans that find no place."""

    def __init__(self) -> None:
        self._spans = self._lost = self._first = 0

    def noted(self, pair: int, runs: list[range | None]) -> list[range | None]:
        self._spans += len(runs)
        self._lost += runs.count(None)
        if self._lost and not self._first:
            self._first = pair + 1
        return runs

    def report(self) -> None:
        if self._lost:
            log.warning(
                f"Spans with no words left in the translation are left out: {self._lost:,} of {self._spans:,}; "
                f"the first is in sentence {self._first:,}."
            )
