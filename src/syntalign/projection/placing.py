"""Where a run of source tokens lies in the translation.

A span goes to the one run of target tokens that holds most of its links and fewest of other words' links. Spans that
may not overlap choose in turn, the best supported first.
"""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from syntalign.data.alignments import Link
from syntalign.data.bitext import Bitext, Text
from syntalign.linking.source import LinkSource
from syntalign.runtime.progress import log
from syntalign.text.spans import Span, sentence_spans, surface_tokens, tokens_within, written_sentence
from syntalign.text.whole_words import word_spans

_MOST_NAMED = 10

# What a target token adds to a run, by where its links go.
_INSIDE = 10
_INSIDE_AND_OUTSIDE = 5
_OUTSIDE = -6
_UNLINKED = -2


class Mark(NamedTuple):
    """A stretch of the source sentence in characters or, if it is empty, a point such as a standalone tag."""

    start: int
    end: int
    parent: int | None = None  # The index of an earlier mark, inside whose place this one stays.
    layer: Hashable = None  # Marks of one parent and layer that do not overlap get places that do not.


class Place(NamedTuple):
    """Where a mark lies in the translation, in characters."""

    start: int
    end: int
    confidence: float
    is_lost: bool = False  # It had words and found none, and so is a point.


class Placer:
    """Places marks in the translations of a bitext. Any training is done on creation."""

    def __init__(self, bitext: Bitext, linking: LinkSource) -> None:
        self.bitext, self._links = bitext, linking.alignments(bitext)

    def places(self, marks: Iterable[Sequence[Mark]], *, whole_tokens: bool = False) -> Iterator[list[Place]]:
        """A place for each mark of each pair in turn. `marks` is read some thousands of pairs ahead.

        With `whole_tokens` no place begins or ends inside a token, as labels of tokens need.
        """
        for pair, own in zip(range(len(self.bitext)), marks, strict=False):
            yield self._of_pair(pair, own) if own else []

    def _of_pair(self, pair: int, marks: Sequence[Mark]) -> list[Place]:
        source = sentence_spans(self.bitext.source, pair)
        runner, target = _Runs.over_surface(self._links[pair], word_spans(self.bitext.target, pair))
        words = {n: tokens_within(source, mark[:2]) for n, mark in enumerate(marks)} | {None: range(len(source))}
        runs: dict[int | None, range] = {None: range(len(target))}
        places = {None: Place(0, len(written_sentence(self.bitext.target, pair)), 1.0)}
        families: dict[tuple[int | None, Hashable], list[int]] = {}
        for number, mark in enumerate(marks):
            families.setdefault((mark.parent, mark.layer), []).append(number)
        for (parent, _), members in families.items():
            inner, outer, run, span = [words[n] for n in members], words[parent], runs[parent], places[parent]
            if any(first[1] > second[0] for first, second in pairwise(sorted(marks[n][:2] for n in members))):
                found = [runner.runs([one], run)[0] for one in inner]
            elif outer and outer in inner:
                found = [run if number == inner.index(outer) else None for number in range(len(inner))]
            else:
                found = runner.runs(inner, run)
            for number, own in zip(members, found, strict=True):
                runs[number], position, mark = own or range(0), words[number].start, marks[number]
                if own:
                    places[number] = Place(target[own[0]][0], target[own[-1]][1], runner.support(words[number], own))
                    continue
                point = span.start if position <= outer.start or not run else span.end
                if run and outer.start < position < outer.stop:
                    follows = mark.start <= source[position - 1][1] and mark.end < source[position][0]
                    place = runner.boundary(position, outer, run, follows=follows)
                    for other in found:
                        if other and other.start < place < other.stop:
                            place = other.stop if follows else other.start
                    is_after = place == run.stop or (follows and place > run.start)
                    point = target[place - 1][1] if is_after else target[place][0]
                places[number] = Place(point, point, 0.0, bool(words[number]))
        return [places[number] for number in range(len(marks))]


def token_marks(source: Text, pair: int, runs: Sequence[range]) -> list[Mark]:
    tokens = sentence_spans(source, pair) if runs else []
    return [Mark(tokens[run[0]][0], tokens[run[-1]][1]) for run in runs]


def placed_tokens(target: Text, pair: int, places: Sequence[Place]) -> list[range]:
    """The tokens of each place; none for a lost one."""
    tokens = sentence_spans(target, pair) if places else []
    return [tokens_within(tokens, (place.start, place.end)) for place in places]


class Losses:
    """The marks that found no words, to be named in one notice."""

    def __init__(self, what: str) -> None:
        """`what` begins the notice, and says what became of them."""
        self._what, self._marks, self._lost = what, 0, 0
        self._named: list[str] = []

    def add(self, places: Sequence[Place], describe: Callable[[int], str]) -> None:
        """`describe` names the mark of this index, and where it is."""
        lost = [number for number, place in enumerate(places) if place.is_lost]
        self._marks += len(places)
        self._lost += len(lost)
        self._named += map(describe, lost[: _MOST_NAMED - len(self._named)])

    def report(self) -> None:
        if self._lost:
            more = f"; and {self._lost - len(self._named):,} more" * (self._lost > len(self._named))
            log.warning(f"{self._what}: {self._lost:,} of {self._marks:,}. {'; '.join(self._named)}{more}.")


class _Runs:
    """One pair's links."""

    def __init__(self, links: Iterable[Link], target_length: int) -> None:
        self._sources: list[list[int]] = [[] for _ in range(target_length)]
        self._targets: dict[int, list[int]] = {}
        for source, target in sorted(links):
            self._sources[target].append(source)
            self._targets.setdefault(source, []).append(target)
        self._linked = list(self._targets)

    @classmethod
    def over_surface(cls, links: Iterable[Link], words: Sequence[Span]) -> tuple["_Runs", list[Span]]:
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

    def support(self, span: range, run: range) -> float:
        """The run's gain, as a share of the most that it could have."""
        return max(sum(self._gain(span, target) for target in run), 0) / (_INSIDE * len(run))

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
