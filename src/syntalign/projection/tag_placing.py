"""A sentence's inline tags, placed in its translation. Each element stays within the element that held it."""

from collections.abc import Sequence
from dataclasses import replace

from syntalign.data.alignments import Link
from syntalign.projection.markup import Element
from syntalign.projection.placing import Placer
from syntalign.text.spans import Span, tokens_within


def project_elements(
    root: Element, source: Sequence[Span], target: Sequence[Span], links: Sequence[Link], length: int
) -> Element:
    """The same elements over a translation of this many characters. `source` and `target` are the tokens' spans."""
    projection = _Projection(source, target, Placer(links, len(target)))
    return projection.filled(root, range(len(source)), range(len(target)), (0, length))


class _Projection:
    def __init__(self, source: Sequence[Span], target: Sequence[Span], placer: Placer) -> None:
        self.source, self.target, self.placer = source, target, placer

    def filled(self, element: Element, words: range, run: range, span: Span) -> Element:
        """The element over this span of the translation: `run` is its tokens there, and `words` those in the source."""
        inner = [tokens_within(self.source, (child.start, child.end)) for child in element.children]
        runs = self._runs(inner, words, run)
        children = []
        for child, child_words, child_run in zip(element.children, inner, runs, strict=True):
            if child_run:
                edges = self.target[child_run[0]][0], self.target[child_run[-1]][1]
                children.append(self.filled(child, child_words, child_run, edges))
            else:
                point = self._point(child, child_words.start, words, run, runs, span)
                children.append(self.filled(child, child_words, range(0), (point, point)))
        children.sort(key=lambda child: (child.start, child.end))
        return replace(element, start=span[0], end=span[1], children=children)

    def _runs(self, inner: list[range], words: range, run: range) -> list[range | None]:
        """An element around all of its parent's words keeps them all, whatever the links."""
        if words and words in inner:
            return [run if number == inner.index(words) else None for number in range(len(inner))]
        return self.placer.runs(inner, run) if inner else []

    def _point(
        self, child: Element, position: int, words: range, run: range, taken: list[range | None], span: Span
    ) -> int:
        """The offset of an element that gets no words. One at its parent's edge stays there."""
        if position <= words.start or not run:
            return span[0]
        if position >= words.stop:
            return span[1]
        follows = child.start <= self.source[position - 1][1] and child.end < self.source[position][0]
        place = self.placer.boundary(position, words, run, follows=follows)
        for other in taken:
            if other and other.start < place < other.stop:
                place = other.stop if follows else other.start
        is_after = place == run.stop or (follows and place > run.start)
        return self.target[place - 1][1] if is_after else self.target[place][0]
