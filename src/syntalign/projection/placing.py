"""Where the marked stretches and points of sentences lie in their translations.

`candidates` offers runs of target words for each span. Here a sentence's runs are chosen together, so that what was
nested stays nested and what was apart stays apart. Then each takes the punctuation that its source had at its edges.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import groupby, islice
from math import log as logarithm
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from syntalign.data.bitext import Bitext, Text
from syntalign.linking.source import LinkSource
from syntalign.projection.candidates import RankingWeights, candidates, fitted
from syntalign.projection.evidence import INSIDE_TOKEN, INSIDE_WORD, Block, Evidence, Sentence
from syntalign.projection.features import SourceSpans, SpanFeatures
from syntalign.projection.points import Point, place_points
from syntalign.projection.punctuation import Run, is_sentences, sentences_around, with_signs
from syntalign.runtime.progress import log
from syntalign.text.spans import sentence_spans, tokens_within, written_sentence

_PAIRS_IN_A_BLOCK = 4000
_CELLS_IN_A_BLOCK = 1 << 17  # A mark and a target token.
_LINKS_IN_A_BLOCK = 1 << 22
_BEAM, _MOST_MARKS_IN_A_BEAM = 8, 50
# Factors of a probability. One is for a run that must be cut short to fit. The others are for leaving a span without
# words: a tag or an answer is wanted in any case, but a wrong label does more harm than none.
_CUT, _LOST, _LOST_LABEL = 0.05, 0.2, 2.0
_LEAST_FOR_A_SIGN = 0.2
_NEAR = 4  # How many words a span of whole sentences may add at an edge.
_UNLIKELY, _LEAST = 1e-4, 1e-9
_MOST_NAMED = 10


class Mark(NamedTuple):
    """A stretch of the source sentence in characters or, if it is empty, a point such as a standalone tag."""

    start: int
    end: int
    parent: int | None = None  # The index of an earlier mark, inside whose place this one stays.
    layer: Hashable = None  # Marks of one parent and layer that do not overlap get places that do not.
    is_copied: bool = False  # The translation lacks this stretch, and needs a point at which to insert it.


class Place(NamedTuple):
    """Where a mark lies in the translation, in characters."""

    start: int
    end: int
    confidence: float  # That a translator would have chosen just these words, or this point.
    is_lost: bool = False  # It had words and found none, and so is a point.
    before: str = ""  # The spaces that the translation lacks around whatever is inserted at a point.
    after: str = ""


class Placer:
    """Places marks in the translations of a bitext. Any training is done on creation."""

    def __init__(self, bitext: Bitext, linking: LinkSource) -> None:
        self.bitext, self._evidence = bitext, Evidence(bitext, linking)

    def places(self, marks: Iterable[Sequence[Mark]], *, whole_tokens: bool = False) -> Iterator[list[Place]]:
        """A place for each mark of each pair in turn. `marks` is read some thousands of pairs ahead.

        With `whole_tokens` no place begins or ends inside a token, as labels of tokens need.
        """
        for batch in self._batches(marks):
            found = {pair: self._without_links(pair, own) for pair, own in batch.items()}
            if pairs := [pair for pair, places in found.items() if places is None]:
                block, own = self._evidence.block(np.array(pairs)), [batch[pair] for pair in pairs]
                found.update(zip(pairs, places_in(block, own, fitted(), whole_tokens=whole_tokens), strict=True))
            yield from (places or [] for places in found.values())

    def _batches(self, marks: Iterable[Sequence[Mark]]) -> Iterator[dict[int, Sequence[Mark]]]:
        batch: dict[int, Sequence[Mark]] = {}
        cells = links = 0
        sides = self.bitext.source.tokens, self.bitext.target.tokens
        for pair, own in zip(range(len(self.bitext)), marks, strict=False):
            batch[pair] = own
            if own:
                source, target = (side.offsets.item(pair + 1) - side.offsets.item(pair) for side in sides)
                cells, links = cells + len(own) * target, links + source * target
            if len(batch) == _PAIRS_IN_A_BLOCK or cells > _CELLS_IN_A_BLOCK or links > _LINKS_IN_A_BLOCK:
                yield batch
                batch, cells, links = {}, 0, 0
        yield batch

    def _without_links(self, pair: int, marks: Sequence[Mark]) -> list[Place] | None:
        """A pair needs no aligning if its marks are nested around the whole sentence, as many are."""
        if not marks:
            return []
        source = written_sentence(self.bitext.source, pair)
        start, end = len(source) - len(source.lstrip()), len(source.rstrip())
        if any(mark.is_copied or not mark.start <= start < end <= mark.end for mark in marks):
            return None
        target = written_sentence(self.bitext.target, pair)
        start, end = len(target) - len(target.lstrip()), len(target.rstrip())
        return [Place(start, end, 1.0)] * len(marks) if start < end else None


def places_in(
    block: Block, marks: Sequence[Sequence[Mark]], weights: RankingWeights, *, whole_tokens: bool
) -> list[list[Place]]:
    """The places of the marks of each of a block's pairs."""
    closed = INSIDE_TOKEN if whole_tokens else INSIDE_WORD
    pairs = list(map(_Pair, marks, block.source.sentences(), block.target.sentences(closed), block.links))
    spans = [(row, *core) for row, pair in enumerate(pairs) for core in pair.options]
    cells = np.cumsum([len(pairs[row].target.words) for row, _, _ in spans]) // (2 * _CELLS_IN_A_BLOCK)
    for _, numbers in groupby(range(len(spans)), cells.__getitem__):  # One pair may have more cells than a block.
        wanted = [spans[number] for number in numbers]
        found = candidates(
            SpanFeatures(block, SourceSpans(*np.array(wanted).T.copy())), weights, whole_tokens=whole_tokens
        )
        is_likely = found.chances > _UNLIKELY * found.chances.max(axis=1, keepdims=True)
        runs = zip(found.starts[is_likely].tolist(), found.stops[is_likely].tolist(), strict=True)
        options, lost = (
            zip(found.chances[is_likely].tolist(), runs, strict=True),
            _LOST_LABEL if whole_tokens else _LOST,
        )
        for (row, start, stop), count, none in zip(
            wanted, is_likely.sum(axis=1), found.untranslated.tolist(), strict=True
        ):
            pairs[row].offer((start, stop), islice(options, count), none * lost)
    return [pair.places() for pair in pairs]


_Option = tuple[float, Run | tuple[()]]  # A probability and a run, which is empty for a lost mark.
_ROOT = -1


class _Choices(NamedTuple):
    score: float
    made: dict[int, _Option]
    taken: dict[Hashable, int]  # For each family, a bit for each target part that one of its marks has.


class _Pair:
    """A mark's *core* is its source parts without the punctuation at their edges. The whole sentence is `_ROOT`."""

    def __init__(self, marks: Sequence[Mark], source: Sentence, target: Sentence, links: np.ndarray) -> None:
        self.marks, self.source, self.target, self.links = marks, source, target, links
        self.order, self.families = _nested(marks)
        self.parts = {number: source.within(mark.start, mark.end) for number, mark in enumerate(marks)}
        self.copied = {part for own, mark in enumerate(marks) if mark.is_copied for part in range(*self.parts[own])}
        self.parts[_ROOT] = 0, len(source.words)
        self.cores = {number: source.trimmed(*parts, self.copied) for number, parts in self.parts.items()}
        cores = (self.cores[own] for own in self.order if self.cores[own] != self.cores[self.families[own][0]])
        self.options: dict[Run, list[_Option]] = {core: [] for core in cores if core and links.size}

    def offer(self, core: Run, runs: Iterable[tuple[float, Run]], untranslated: float) -> None:
        """Whole sentences translate as whole sentences, whichever of their first and last words have links."""
        chances: dict[Run | tuple[()], float] = {(): untranslated}
        are_sentences = core[1] - core[0] >= _NEAR and is_sentences(core, self.source.words)
        for chance, run in runs:
            own = self.target.trimmed(*sentences_around(run, self.target.words, _NEAR)) if are_sentences else run
            chances[own] = chances.get(own, 0) + chance
        self.options[core] = sorted(zip(chances.values(), chances, strict=True), reverse=True)

    def places(self) -> list[Place]:
        made, target = self._chosen(), self.target
        runs: dict[int, Run | tuple[()]] = {_ROOT: (0, len(target.words))}
        places = {_ROOT: Place(0, len(target.written), 1.0)}
        members: dict[tuple[int, Hashable], list[int]] = {}
        for number in self.order:
            members.setdefault(self.families[number], []).append(number)
        for (parent, _), family in members.items():
            room = runs[parent]
            taken = sum(_bits(made[number][1]) for number in family)
            for number in family:
                chance, runs[number] = made[number] if room else (0.0, ())
                if room:
                    chance, runs[number] = self._completed(number, chance, runs[number], room, taken)
                if run := runs[number]:
                    taken |= _bits(run)
                    places[number] = Place(target.starts[run[0]], target.ends[run[1] - 1], chance)
            if points := [number for number in family if not runs[number]]:
                places |= self._points(points, parent, places[parent], room, [runs[number] for number in family])
        return [places[number] for number in range(len(self.marks))]

    def _chosen(self) -> dict[int, _Option]:
        """The likeliest runs of all cores that go together. Mostly each core's own best will do."""
        root = self.target.trimmed(0, len(self.target.words))
        for width in (1, _BEAM if len(self.marks) <= _MOST_MARKS_IN_A_BEAM else 1):
            beam, is_best = [_Choices(0.0, {_ROOT: (1.0, root)}, {})], True
            for number in self.order:
                family, steps = self.families[number], list[tuple[float, _Option, _Choices]]()
                for choices in beam:
                    for factor, option in self._fitting(number, choices, width):
                        steps.append((choices.score + logarithm(factor + _LEAST), option, choices))
                beam = []
                for score, option, (_, made, taken) in sorted(steps, key=itemgetter(0), reverse=True)[:width]:
                    made, taken = (made, taken) if width == 1 else (dict(made), dict(taken))
                    made[number], taken[family] = option, taken.get(family, 0) | _bits(option[1])
                    beam.append(_Choices(score, made, taken))
                options = self.options.get(self.cores[number])  # type: ignore[arg-type]
                is_best &= not options or beam[0].made[number] == options[0]
            if is_best:
                break
        return beam[0].made

    def _fitting(self, number: int, choices: _Choices, width: int) -> Iterator[tuple[float, _Option]]:
        """The mark's options that go with the choices so far, each with what it does to their probability."""
        family, core = self.families[number], self.cores[number]
        outer = choices.made[family[0]]
        free = _bits(outer[1]) & ~choices.taken.get(family, 0)
        if core and core == self.cores[family[0]] and free == _bits(outer[1]):
            yield 1.0, outer
            return
        if not core or core not in self.options:
            yield 1.0, (0.0, ())
            return
        for chance, run in self.options[core]:
            if not _bits(run) & ~free:
                yield chance, (chance, run)
                if width == 1:
                    return
            elif run and (rest := self._cut(run, free)):
                yield chance * _CUT, (chance * _CUT, rest)

    def _cut(self, run: Run, free: int) -> Run | tuple[()]:
        """The first stretch of the run that is free."""
        left = _bits(run) & free
        start = (left & -left).bit_length() - 1
        return self.target.trimmed(start, (left + (left & -left) & ~left).bit_length() - 1) if left else ()

    def _completed(self, number: int, chance: float, run: Run | tuple[()], room: Run, taken: int) -> _Option:
        """The run with its punctuation; or, for a mark that has nothing else, the same sign in the translation."""
        parts, core, target = self.parts[number], self.cores[number], self.target
        if parts[0] == parts[1] or self.copied.issuperset(range(*parts)) or (core and not run):
            return 0.0, ()
        if parts == self.parts[self.families[number][0]] and room[0] < room[1] and not taken & ~_bits(run):
            return chance if run else 1.0, room
        free = _bits(room) & ~taken
        if core and run:
            words = self.source.words
            before = [words[part] for part in range(core[0] - 1, parts[0] - 1, -1) if part not in self.copied]
            after = [words[part] for part in range(core[1], parts[1]) if part not in self.copied]
            return chance, with_signs(run, before, after, target.words, lambda part: target.is_alone(part, free))
        signs = [part for part in range(*room) if target.is_sign[part] and target.is_alone(part, free)]
        if not self.links.size or not signs:
            return 0.0, ()
        chances = self.links[:, parts[0] : parts[1], signs].max(axis=1).mean(axis=0)
        chances = np.maximum(chances, [0.5 * (target.words[part] == self.source.words[parts[0]]) for part in signs])
        best = signs[int(chances.argmax())]
        if chances.max() < _LEAST_FOR_A_SIGN:
            return 0.0, ()
        after = self.source.words[parts[0] + 1 : parts[1]]
        run = with_signs((best, best + 1), [], after, target.words, lambda part: target.is_alone(part, free))
        return float(chances.max()), run

    def _points(
        self, numbers: list[int], parent: int, outer: Place, room: Run | tuple[()], runs: list[Run | tuple[()]]
    ) -> dict[int, Place]:
        lost = [not self.copied.issuperset(range(*self.parts[number])) for number in numbers]
        points = [
            Point(*self.marks[number][:2], is_text=self.parts[number][0] < self.parts[number][1] and not is_lost)
            for number, is_lost in zip(numbers, lost, strict=True)
        ]
        edges = (0, len(self.source.written)) if parent == _ROOT else self.marks[parent][:2]
        inner = {gap for run in runs if run for gap in range(run[0] + 1, run[1])}
        gaps = [gap for gap in range(room[0], room[1] + 1) if gap not in inner] if room else []
        found = place_points(points, edges, outer[:2], gaps, self.source, self.target, self.links, self.copied)
        return {
            number: Place(at, at, 0.0, True) if is_lost else Place(at, at, chance, False, *spaces)
            for number, is_lost, (at, chance, spaces) in zip(numbers, lost, found, strict=True)
        }


def _bits(run: Run | tuple[()]) -> int:
    return (1 << run[1]) - (1 << run[0]) if run else 0


def _nested(marks: Sequence[Mark]) -> tuple[list[int], dict[int, tuple[int, Hashable]]]:
    """The marks with parents first, and each one's family: its parent and its layer.

    A mark inside another of its family becomes that one's child, and one that crosses another has a layer to itself.
    """
    families: dict[int, tuple[int, Hashable]] = {}
    opened: dict[Hashable, list[int]] = {}
    for number in sorted(range(len(marks)), key=lambda own: (marks[own].start, -marks[own].end)):
        start, end, parent, layer, _ = marks[number]
        around = opened.setdefault((parent, layer), [])
        while around and marks[around[-1]].end <= start:
            around.pop()
        families[number] = (_ROOT if parent is None else parent), layer
        if around and end > marks[around[-1]].end:
            families[number] = families[number][0], (layer, number)
        elif around and end > marks[around[-1]].start:
            families[number] = around[-1], (layer,)
            around.append(number)
        elif start < end:
            around.append(number)
    children: dict[int, list[int]] = {}
    for number in range(len(marks)):
        children.setdefault(families[number][0], []).append(number)
    order = list(children.get(_ROOT, ()))
    for number in order:
        order += children.get(number, ())
    return order, families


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
