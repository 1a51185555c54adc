"""Where a run of source tokens lies in the translation.

A span goes to the one run of target tokens that holds most of its links and fewest of other words' links. Spans that
may not overlap choose in turn, the best supported first.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from syntalign.data.alignments import Link
from syntalign.data.bitext import Bitext
from syntalign.runtime.progress import log
from syntalign.text.spans import Span, surface_tokens

# What a target token adds to a run, by where its links go.
_INSIDE = 10
_INSIDE_AND_OUTSIDE = 5
_OUTSIDE = -6
_UNLINKED = -2


class Placer:
    """One pair's links."""

    def __init__(self, links: Iterable[Link], target_length: int) -> None:
        self._sources: list[list[int]] = [[] for _ in range(target_length)]
        self._targets: dict[int, list[int]] = {}
        for source, target in sorted(links):
            self._sources[target].append(source)
            self._targets.setdefault(source, []).append(target)
        self._linked = list(self._targets)

    @classmethod
    def over_surface(cls, links: Iterable[Link], words: Sequence[Span]) -> tuple["Placer", list[Span]]:
        """A placer over the translation's tokens as written, and their spans: "zum" cannot be cut into "zu dem"."""
        spans, members = surface_tokens(words)
        token_of = [token for token, positions in enumerate(members) for _ in positions]
        return cls({(source, token_of[target]) for source, target in links}, len(spans)), spans

    def runs(self, spans: Sequence[range], within: range | None = None) -> list[range | None]:
        """Runs of target tokens that do not overlap, one for each span, or None where nothing is left for it."""
        free = set(range(len(self._sources)) if within is None else within)
        runs: list[range | None] = [None] * len(spans)
        first_choices = [self._best(span, free) for span in spans]
        for number in sorted(range(len(spans)), key=lambda number: -first_choices[number][0]):
            run = first_choices[number][1]
            runs[number] = run if run is None or free.issuperset(run) else self._best(spans[number], free)[1]
            free.difference_update(runs[number] or ())
        for number, (span, run) in enumerate(zip(spans, runs, strict=True)):
            runs[number] = self._widened(span, run, free) if run else self._guessed(span, free)
            free.difference_update(runs[number] or ())
        return runs

    def boundary(self, position: int, source: range, target: range, *, follows: bool) -> int:
        """The place between target tokens for one before the source token `position`; all within the two ranges.

        It stays after the word before it if it `follows`, and else before the word after it.
        """
        before, after = self._neighbours(range(position, position))
        places = [
            None if before is None or before not in source else self._targets[before][-1] + 1,
            None if after is None or after not in source else self._targets[after][0],
        ]
        for place in places if follows else reversed(places):
            if place is not None and target.start <= place <= target.stop:
                return place
        return target.start + round((position - source.start) * len(target) / max(len(source), 1))

    def _best(self, span: range, free: set[int]) -> tuple[int, range | None]:
        """The free run of highest gain, and that gain."""
        linked = self._linked_in(span)
        reached = [target for source in linked for target in self._targets[source]]
        best: tuple[int, range | None] = 0, None
        gain = start = 0
        for target in range(min(reached), max(reached) + 1) if reached else ():
            if gain <= 0:
                gain, start = 0, target
            gain = gain + self._gain(span, target) if target in free else 0
            if gain > best[0]:
                best = gain, range(start, target + 1)
        return best

    def _gain(self, span: range, target: int) -> int:
        inside = [source in span for source in self._sources[target]]
        if not any(inside):
            return _OUTSIDE if inside else _UNLINKED
        return _INSIDE if all(inside) else _INSIDE_AND_OUTSIDE

    def _widened(self, span: range, run: range, free: set[int]) -> range:
        """Unlinked words at the edge of a span take as many unlinked ones at that edge of its run."""
        linked = self._linked_in(span)
        left = self._spare(range(run.start - 1, -1, -1)[: linked[0] - span.start], free)
        right = self._spare(range(run.stop, len(self._sources))[: span.stop - 1 - linked[-1]], free)
        return range(run.start - left, run.stop + right)

    def _guessed(self, span: range, free: set[int]) -> range | None:
        """A span without links takes the unlinked words next to a neighbour's translation."""
        before, after = self._neighbours(span)
        if before is not None:
            start = self._targets[before][-1] + 1
            if size := self._spare(range(start, len(self._sources))[: len(span)], free):
                return range(start, start + size)
        if after is not None:
            stop = self._targets[after][0]
            if size := self._spare(range(stop - 1, -1, -1)[: len(span)], free):
                return range(stop - size, stop)
        return None

    def _spare(self, targets: range, free: set[int]) -> int:
        """How many of these tokens, from the first on, are free and unlinked."""
        taken = (count for count, target in enumerate(targets) if target not in free or self._sources[target])
        return next(taken, len(targets))

    def _linked_in(self, span: range) -> list[int]:
        return self._linked[bisect_left(self._linked, span.start) : bisect_left(self._linked, span.stop)]

    def _neighbours(self, span: range) -> tuple[int | None, int | None]:
        """The nearest linked source token on each side."""
        before, after = bisect_left(self._linked, span.start), bisect_left(self._linked, span.stop)
        return self._linked[before - 1] if before else None, self._linked[after] if after < len(self._linked) else None


class LostSpans:
    """Counts the spans that find no place."""

    def __init__(self, bitext: Bitext) -> None:
        self._bitext = bitext
        self._spans = self._lost = self._first = 0

    def count(self, pair: int, runs: list[range | None]) -> None:
        self._spans += len(runs)
        self._lost += runs.count(None)
        if self._lost and not self._first:
            self._first = pair + 1

    def report(self) -> None:
        if self._lost:
            log.warning(
                f"Spans with no words left in the translation are left out: {self._lost:,} of {self._spans:,}; "
                f"the first is in {self._bitext.pair_name(self._first - 1, noun='sentence')}."
            )
