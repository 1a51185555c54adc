"""Finding where the two sides of a corpus slip out of step, or are not parallel at all.

Long sentences have long translations. The corpus is scanned for places where the sides' lengths stop rising and falling
together, and only there are other offsets tried. Words that occur together nearby then place a slip exactly.
"""

from bisect import bisect_left
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from syntalign.data.bitext import Bitext, Text
from syntalign.data.ragged import offsets_from
from syntalign.runtime.mapped import release_pages
from syntalign.runtime.progress import log

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_OFFSET = 1000

_WINDOW = 32  # In pairs, as are most sizes here.
_SIZES = (_WINDOW, 128, 512)
_LONGEST_SKIP = 4096
_MOST_CHANGES = 1000
_NEIGHBOURS = np.ones(17, np.float32)

# Correlations of lengths: the least that fits, one that may be chance, and how far a window's may be below the usual.
_FITS, _UNRELATED, _USUAL_DROP = 0.35, 0.2, 0.4
_LEAD = 0.2  # In Fisher's z: by so much the right offset fits better than any other.
# In standard deviations of chance. Far offsets are many, so one of them fits by chance more easily.
_NEAR, _SURE_IF_NEAR, _SURE_IF_FAR, _BY_CHANCE = 3, 5.0, 6.5, 3.5
# Lengths that have nothing in common are proof only in so many distinct sentences, of so many tokens, whose lengths
# have such a spread. Those of single words say little.
_ENOUGH = np.array([(40, 4, 0.3), (200, 4, 0.15), (250, 2, 0.3), (2000, 0, 0)])
_MOST_TESTED = 20_000

_MOST_PLACED_BY_WORDS, _PLACED_WITHIN, _LEARNED_FROM, _MOST_TOKENS = 5, 20, 750, 60
_FROM_THE_START = 8  # The log odds for a slip at the first line, against one at any other.
_MOST_NAMED = 3


class Slip(NamedTuple):
    """Pairs `start` to `stop - 1`, in which source k belongs with target `k + offset`, or, for None, with none."""

    start: int
    stop: int
    offset: int | None


def notice_slips(bitext: Bitext) -> None:
    slips = find_slips(bitext)
    for slip in slips[:_MOST_NAMED]:
        file, line, _ = bitext.origin(slip.start)
        place = f"{file}, line {line:,}" if file else f"Pair {slip.start + 1:,}"
        is_whole = slip == (0, len(bitext), None)
        log.warning(f"{(file or 'The corpus') if is_whole else place}: {describe(slip, bitext)}")
    if len(slips) > _MOST_NAMED:
        log.warning(f"The sides slip in {len(slips) - _MOST_NAMED:,} more places, which `syntalign check` lists.")


def describe(slip: Slip, bitext: Bitext) -> str:
    """What is wrong from the slip's first pair on, and how to mend it."""
    if slip == (0, len(bitext), None):
        return (
            "the text is not parallel: no more pairs fit than by chance. "
            "See whether one side was sorted or shuffled alone, or is the wrong file or column."
        )
    (file, line, _), (last_file, last_line, _) = bitext.origin(slip.start), bitext.origin(slip.stop - 1)
    end = f"line {last_line:,}" + f" of {last_file}" * (last_file != file) if file else f"pair {slip.stop:,}"
    reach = f"from here to {'the end' if slip.stop == len(bitext) else end}"
    if slip.offset is None:
        return f"the text is not parallel {reach}: no more pairs fit than by chance."
    is_by_line = file is not None and bitext.origin(min(slip.start + 1, slip.stop - 1))[1] == line + 1
    distance = f"{abs(slip.offset):,} {'line' if is_by_line else 'pair'}{'s' * (abs(slip.offset) > 1)}"
    return (
        f"the sides are out of step {reach}: each translation stands {distance} too "
        f"{'late' if slip.offset > 0 else 'early'}. {remedy(bitext)}."
    )


def remedy(bitext: Bitext) -> str:
    """The command takes no table or memory."""
    first = "With each side saved as a file of lines, " * (len(bitext.files) != 2)
    return f"{first}`syntalign sentences --lines SOURCE TARGET` pairs them again"


def find_slips(bitext: Bitext) -> list[Slip]:
    """In the corpus's order. One of fewer than about 50 pairs may be missed."""
    if len(bitext) < _WINDOW:
        return []
    lengths, count = _Lengths(bitext), len(bitext)
    slips: list[Slip] = []
    offset: int | None = 0
    start = checked = at = 0  # Where the present offset began, where it last held, and where to look next.
    skip = _WINDOW
    while len(slips) < _MOST_CHANGES:
        misfit = at if offset is None or at == 0 else lengths.next_misfit(at, offset)
        if misfit >= count:
            break
        if misfit > at + _WINDOW:
            skip = _WINDOW
        at, (new, size) = misfit, lengths.best_offset(misfit, offset)
        if new == offset:
            checked, at, skip = at, at + skip, min(2 * skip, _LONGEST_SKIP)
            continue
        span = max(start, checked - _SIZES[-1]), min(at + size + abs((new or 0) - (offset or 0)), count)
        stop, resumed = _change(lengths, *span, offset, new, by_words=len(slips) < 2 * _MOST_PLACED_BY_WORDS)
        # Sentences that have lost their translations belong to the slip, at either end of it.
        stop = resumed if new == 0 else stop
        slips.append(Slip(start, stop, offset))
        start, offset, skip = stop, new, _WINDOW
        checked = at = max(at + _WINDOW, resumed)
    else:
        count = min(at, count)
    slips.append(Slip(start, count, offset))
    found = [slip for slip in slips if slip.offset != 0 and slip.start < slip.stop]
    found = [slip for slip in found if slip.offset is not None or lengths.are_unrelated(slip.start, slip.stop)]
    return _joined(found) if 2 * sum(stop - start for start, stop, offset in found if offset is None) > count else found


def _joined(slips: list[Slip]) -> list[Slip]:
    """For text that is mostly not parallel. There an offset fits only by some rhythm of long and short sentences."""
    joined: list[Slip] = []
    for start, stop, _ in slips:
        first = joined.pop().start if joined and joined[-1].stop == start else start
        joined.append(Slip(first, stop, None))
    return joined


class _Lengths:
    """Logarithms of the sentences' lengths, and 0 for one that is empty or lies outside the corpus."""

    def __init__(self, bitext: Bitext) -> None:
        self.texts, self._count = (bitext.source, bitext.target), len(bitext)
        self._screened_offset, self._misfits = 0, [-1]  # Of the last block: a place before it, its misfits, its end.

    @cached_property
    def _letters(self) -> list[np.ndarray]:
        return [np.fromiter(map(len, text.vocabulary.words), np.int32, len(text.vocabulary)) for text in self.texts]

    def of(self, side: int, start: int, stop: int, *, in_letters: bool = True) -> np.ndarray:
        found, tokens = np.zeros(stop - start, np.float32), self.texts[side].tokens
        if (first := max(start, 0)) < (last := min(stop, self._count)):
            ends = tokens.offsets[first : last + 1]
            if in_letters:
                ends = offsets_from(self._letters[side][tokens.values[ends[0] : ends[-1]]])[ends - ends[0]]
            found[first - start : last - start] = np.diff(ends)
        return np.log1p(found)

    def swings(self, side: int, start: int, stop: int, *, in_letters: bool = True) -> np.ndarray:
        """How each differs from its neighbours. Sorting, or a change of genre, then makes no lengths agree."""
        margin = len(_NEIGHBOURS) // 2
        found = self.of(side, start - margin, stop + margin, in_letters=in_letters)
        sums, counts = (np.convolve(each, _NEIGHBOURS, "valid") for each in (found, np.sign(found)))
        own = found[margin:-margin]
        swings = (own - sums / np.maximum(counts, 1)) * np.sign(own)
        return np.asarray(np.clip(swings, -1, 1) * (np.abs(swings) > 1e-4))  # So that no one sentence decides.

    def next_misfit(self, start: int, offset: int) -> int:
        """The first window in which the numbers of tokens do not fit, or else the next that is due for a look."""
        if start >= self._count:
            return start
        if offset != self._screened_offset or not self._misfits[0] <= start <= self._misfits[-1]:
            stop = start + min(_LONGEST_SKIP, -((start - self._count) // _WINDOW) * _WINDOW)
            source = self.swings(0, start, stop, in_letters=False).reshape(-1, _WINDOW)
            target = self.swings(1, start + offset, stop + offset, in_letters=False).reshape(-1, _WINDOW)
            norms = np.sqrt((source * source).sum(axis=1) * (target * target).sum(axis=1))
            fits = (source * target).sum(axis=1) / np.maximum(norms, 1e-3)
            is_misfit = fits <= max(_FITS, np.sort(fits)[len(fits) // 2] - _USUAL_DROP)
            self._screened_offset = offset
            self._misfits = [start - 1, *(start + _WINDOW * np.flatnonzero(is_misfit)).tolist(), stop]
            release_pages()
        return self._misfits[bisect_left(self._misfits, start, 1)]

    def best_offset(self, start: int, present: int | None) -> tuple[int | None, int]:
        """The offset of the pairs from here on, which is the present one in any doubt; and how many pairs show that."""
        centre = present or 0
        for size in _SIZES:
            stop = min(start + size, self._count)
            first = max(min(start, stop - _WINDOW), 0)
            reach = MAX_OFFSET if size == _SIZES[-1] else _WINDOW
            offsets, source = np.arange(centre - reach, centre + reach + 1), self.swings(0, first, stop)
            fits = _correlations(source, self.swings(1, first + offsets[0], stop + offsets[-1]))
            # The other offsets are the control: where long and short sentences take turns, many fit a little.
            second, best = np.argsort(fits, kind="stable")[-2:].tolist()
            lead = np.diff(np.arctanh(fits[[second, best]].clip(-0.99, 0.99)))[0]
            if best == reach and present is not None and fits[best] > _FITS and lead > _LEAD:
                return present, size
            is_near = abs(offsets[best] - centre) <= _NEAR or offsets[best] == 0
            is_sure = _sureness(fits[best], source) > (_SURE_IF_NEAR if is_near else _SURE_IF_FAR)
            if is_sure and fits[best] > _FITS and lead > _LEAD:
                return int(offsets[best]), size
        is_lost = (fits[reach] < _UNRELATED or best != reach or lead < _LEAD / 4) and (
            stop - first == size or first == 0
        )
        return None if is_lost else present, size

    def are_unrelated(self, start: int, stop: int) -> bool:
        """Whether these pairs fit no better than by chance, and are enough to tell."""
        size = _SIZES[-1]
        step = max((stop - start) // (_MOST_TESTED // size), size)
        spans = [(first, min(first + size, stop)) for first in range(start, stop, step)]
        source, target = (np.concatenate([self.swings(side, *span) for span in spans]) for side in (0, 1))
        source, target = source * (target != 0), target * (source != 0)
        pairs = np.concatenate([np.arange(*span) for span in spans])[source != 0]
        distinct = len({self.texts[0].tokens[pair].tobytes() for pair in pairs[: _MOST_TESTED // 5].tolist()})
        if distinct < _ENOUGH[int(stop - start < self._count), 0]:  # A part was picked for its bad fit, and needs more.
            return False
        tokens = min(np.median(text.tokens.offsets[pairs + 1] - text.tokens.offsets[pairs]) for text in self.texts)
        if not ((distinct, tokens, min(side[side != 0].std() for side in (source, target))) >= _ENOUGH).all(1).any():
            return False
        fits = _correlations(source, np.pad(target, _WINDOW))
        fit, control = fits[_WINDOW], np.delete(fits, _WINDOW).max()
        return bool((fit < _FITS and _sureness(fit, source) < _BY_CHANCE) or fit < 1.1 * control)


def _correlations(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """For each place of the source along the longer target."""
    squares = np.concatenate([[0], np.cumsum(target * target, dtype=float)])
    # A few sources may face no target, as at the corpus's ends, and not count.
    own = np.maximum(np.correlate(np.sign(target) ** 2, source * source), 0.8 * (source @ source))
    norms = np.sqrt((squares[len(source) :] - squares[: len(squares) - len(source)]).clip(0) * own)
    return np.asarray(np.correlate(target, source) / np.maximum(norms, 1e-3))


def _sureness(fit: float, source: np.ndarray) -> float:
    """Fisher's z. Sentences as long as their neighbours count for less."""
    squares = source.astype(float) ** 2
    count = min(2.5 * squares.sum() ** 2 / max(squares @ squares, 1e-9), np.count_nonzero(source))
    return float(np.arctanh(np.clip(fit, -0.99, 0.99)) * np.sqrt(max(count - 3, 0)))


def _change(
    lengths: _Lengths, start: int, stop: int, old: int | None, new: int | None, *, by_words: bool
) -> tuple[int, int]:
    """Between these pairs, the first source that has not the old offset, and the first that has the new one."""
    gap = 0 if old is None or new is None else max(old - new, 0)
    before, after = (_length_odds(lengths, start, stop, offset) for offset in (old, new))
    before[0] -= _FROM_THE_START * (start == 0)
    place = _best_place(before, after, gap)
    if by_words:
        first, last = max(place - _PLACED_WITHIN, 0), min(place + gap + _PLACED_WITHIN, stop - start)
        words = _WordOdds(lengths.texts, start + first, start + last, old, new)
        place = first + _best_place(before[first:last] + words.odds(old), after[first:last] + words.odds(new), gap)
    return start + place, min(start + place + gap, stop)


def _best_place(before: np.ndarray, after: np.ndarray, gap: int) -> int:
    earlier, later = np.append(0, np.cumsum(before)), np.append(np.cumsum(after[::-1])[::-1], np.zeros(gap + 1))
    return int((earlier + later[gap:]).argmax())


def _length_odds(lengths: _Lengths, start: int, stop: int, offset: int | None) -> np.ndarray:
    """For each source, the log odds that the target at this offset is its translation, and not just any sentence."""
    if offset is None:
        return np.zeros(stop - start)
    source, target = lengths.of(0, start, stop), lengths.of(1, start + offset, stop + offset)
    if not (is_whole := source * target > 0).any():
        return np.zeros(stop - start)
    errors = target - source - (target - source)[is_whole].mean()
    # Short sentences vary more. Both densities are Laplace's.
    scale, spread = 0.08 + 0.5 * np.exp(-source / 2), max(float(target[is_whole].std()), 0.2)
    odds = np.log(spread / scale) - np.abs(errors) / scale + np.abs(target - target[is_whole].mean()) / spread
    return np.asarray(np.logaddexp(odds.clip(None, 3), -3) * is_whole - 2 * ((source > 0) != (target > 0)))


class _WordOdds:
    """The same odds for a few pairs around a change, by which words occur together before and after those."""

    def __init__(self, texts: tuple[Text, Text], start: int, stop: int, old: int | None, new: int | None) -> None:
        self._texts, self._sources = texts, np.arange(start, stop)
        parts = [(start - _LEARNED_FROM, start, old), (stop, stop + _LEARNED_FROM, new)]
        sources = np.concatenate([np.arange(first, last) for first, last, offset in parts if offset is not None])
        targets = np.concatenate(
            [np.arange(first, last) + offset for first, last, offset in parts if offset is not None]
        )
        source, target = self._words(0, sources), self._words(1, targets)
        together = (source.T @ target).tocoo()
        counts = source.sum(axis=0)[together.row] * target.sum(axis=0)[together.col]
        # The square of the cosine, less what one meeting or chance would give.
        together.data = (together.data - 1 - counts / len(sources)).clip(0) ** 2 / counts
        self._together = together.tocsr()
        known = [offset for offset in (old, new) if offset is not None]
        self._likeness = {offset: self._alike(offset) for offset in known}
        control, best = self._alike(max(known) + 2), np.max(list(self._likeness.values()), axis=0)
        best = best if len(known) == 2 else np.sort(best)[len(best) // 2 :]
        self._middle = (best.mean() + control.mean()) / 2
        self._weight = max(best.mean() - control.mean(), 0) / ((best.var() + control.var()) / 2 + 1e-4)

    def odds(self, offset: int | None) -> np.ndarray:
        if offset is None:
            return np.zeros(len(self._sources))
        return np.asarray((self._weight * (self._likeness[offset] - self._middle)).clip(-6, 6))

    def _alike(self, offset: int) -> np.ndarray:
        found, (source, target) = np.zeros(len(self._sources)), self._texts
        for row, pair in enumerate(self._sources.tolist()):
            if 0 <= pair + offset < len(target):
                ours, theirs = source.tokens[pair][:_MOST_TOKENS], target.tokens[pair + offset][:_MOST_TOKENS]
                table = self._together[ours][:, theirs].toarray()
                starts = [
                    [text.vocabulary[word][:5] for word in ids] for text, ids in ((source, ours), (target, theirs))
                ]
                table[np.equal.outer(*(np.array(each, str) for each in starts)) & (table == 0)] = 0.5
                if table.size:
                    found[row] = np.sqrt((table.max(axis=0).sum() + table.max(axis=1).sum()) / sum(table.shape))
        return found

    def _words(self, side: int, sentences: np.ndarray) -> "csr_array":
        """A row for each sentence, with 1 for each of its words."""
        from scipy.sparse import csr_array

        text = self._texts[side]
        rows = [
            np.unique(text.tokens[number][:_MOST_TOKENS]) if 0 <= number < len(text) else np.zeros(0, np.int32)
            for number in sentences.tolist()
        ]
        ids = np.concatenate(rows)
        return csr_array(
            (np.ones(len(ids)), ids, offsets_from(list(map(len, rows)))), (len(rows), len(text.vocabulary))
        )
