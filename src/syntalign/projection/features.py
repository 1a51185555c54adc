"""What speaks for a target part, and then for a whole run of them, as the translation of a source span.

No feature names a word or a language. What is a function word, and whether this translator puts names in brackets,
is counted in the block itself.
"""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from syntalign.data.matrices import Matrices
from syntalign.data.ragged import offsets_from, row_places
from syntalign.data.vocabulary import Vocabulary, fold
from syntalign.projection.evidence import INSIDE_TOKEN, Block, Parts
from syntalign.projection.punctuation import PARENTHESES, QUOTES, STOPS, is_punctuation
from syntalign.runtime.jit import kernel

PUNCTUATION, QUOTE, PARENTHESIS, STOP, CAPITAL, DIGIT, HIRAGANA, IDEOGRAPH, LENGTH = range(9)
COMMON, SEEN, LINKED, JOINED = range(9, 13)
_STEM = 4
# Forward, reverse, their geometric mean, that for rare source words, the same word, the same stem.
_FORWARD, _REVERSE, _AGREED, _RARE, _SAME, _ALIKE = range(6)


class SourceSpans(NamedTuple):
    """Runs of source parts, in the order of their rows in a block."""

    rows: np.ndarray
    starts: np.ndarray
    stops: np.ndarray


@lru_cache(1 << 16)
def _shape(part: str) -> tuple[float, ...]:
    name = unicodedata.name(part[:1] or " ", "")
    signs = is_punctuation(part), part in QUOTES, part in PARENTHESES, part in STOPS
    letters = part[:1].isupper(), part[:1].isdigit(), name.startswith("HIRAGANA"), name.startswith("CJK")
    return *signs, *letters, min(len(part), 12) / 12


@lru_cache(1 << 16)
def _forms(part: str) -> tuple[str, str]:
    """The word, and its start without accents."""
    letters = unicodedata.normalize("NFKD", part.casefold())
    return fold(part), "".join(letter for letter in letters if not "\u0300" <= letter <= "\u036f")[:_STEM]


class _Forms(NamedTuple):
    words: np.ndarray
    stems: np.ndarray
    offsets: np.ndarray


class _Side:
    """The arrays have an entry for each part."""

    def __init__(self, parts: Parts, forms: np.ndarray, linked: np.ndarray) -> None:
        ids, self.parts, self.offsets = parts.text.tokens.values, parts, parts.text.tokens.offsets
        self.words, self.stems = forms[ids].T.copy()
        self.forms = _Forms(self.words, self.stems, np.array(self.offsets))
        self.counts = counts = np.bincount(self.words)[self.words]
        self.traits = np.column_stack(
            [
                np.array(list(map(_shape, parts.text.vocabulary.words)), np.float32)[ids],
                (counts - 1) / (counts + len(ids) / 200 + 4),
                (counts - 1) / (counts + 3),
                (np.bincount(self.words, linked)[self.words] - linked + 0.7) / counts,
                parts.gaps == INSIDE_TOKEN,
            ]
        ).astype(np.float32)
        self._sums = np.vstack([np.zeros(4), np.cumsum(self.traits[:, [PUNCTUATION, QUOTE, PARENTHESIS, COMMON]], 0)])
        self._letters = offsets_from(parts.ends - parts.starts)

    def at(self, places: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The traits of these parts. Beyond its sentence, a part is a stop of no length."""
        traits = self.traits[places.clip(0, len(self.traits) - 1)]
        edge = np.isin(np.arange(traits.shape[1]), (PUNCTUATION, STOP))
        traits[(places < self.offsets[rows]) | (places >= self.offsets[rows + 1])] = edge
        return traits

    def letters(self, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        return np.log(self._letters[stops] - self._letters[starts] + 1, dtype=np.float32)

    def inner(self, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """How many marks of punctuation, quotes, parentheses and common words each run has."""
        counts: np.ndarray = self._sums[stops] - self._sums[starts]
        return counts

    def enclosed(self, starts: np.ndarray, stops: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Whether each run is all that stands in quotes, and the same for parentheses."""
        kinds = slice(QUOTE, PARENTHESIS + 1)
        is_open = (self.inner(self.offsets[rows], starts)[:, kinds] % 2) * (self.inner(starts, stops)[:, kinds] == 0)
        # Punctuation at a run's end is none of it.
        after = self.at(stops, rows)
        closes = np.maximum(after, self.at(stops + 1, rows) * after[:, [PUNCTUATION]])
        found: np.ndarray = is_open * self.at(starts - 1, rows)[:, kinds] * closes[:, kinds]
        return found

    def keys(self, forms: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """A number for each run, which is the same for runs of the same forms in any order."""
        mixed = (forms.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        sums = np.append(np.uint64(0), np.cumsum((mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)))
        keys: np.ndarray = sums[stops] - sums[starts]
        return keys


class SpanFeatures:
    """A *cell* is a source span with one part of its translated sentence. Each span's cells lie together."""

    def __init__(self, block: Block, spans: SourceSpans) -> None:
        sides = block.source, block.target
        words = [word for side in sides for word in side.text.vocabulary.words]
        forms = Vocabulary.encode(form for word in words for form in _forms(word))[1].reshape(-1, 2)
        linked = [np.zeros(len(side.starts), np.float32) for side in sides]
        for row, links in enumerate(block.links):
            if links.size:
                linked[0][block.source.of(row)], linked[1][block.target.of(row)] = links[1].sum(1), links[0].sum(0)
        shapes = np.array([own.shape[1:] for own in block.links], np.int32).T.copy()
        values = np.concatenate([own.ravel() for own in block.links])
        matrices = Matrices(values, offsets_from(2 * shapes[0] * shapes[1]), shapes[0], shapes[1])
        own_forms = np.split(forms, [len(block.source.text.vocabulary)])
        self.source, self.target = source, target = tuple(map(_Side, sides, own_forms, linked))
        self.rows, self.kind = spans.rows, block.kind
        self.starts, self.stops = (source.offsets[spans.rows] + edge for edge in (spans.starts, spans.stops))
        self.parts, self.offsets = row_places(target.offsets, spans.rows)  # Each cell's part; each span's cells.
        self.spans = np.repeat(np.arange(len(spans.rows)), np.diff(self.offsets))  # Each cell's span.

        self._phrases = np.unique(source.keys(source.words, self.starts, self.stops), return_inverse=True)[1]
        self._others = np.bincount(self._phrases)[self._phrases] - 1
        sums = np.zeros((3, len(self.parts), 6), np.float32)
        _sum_links(matrices, spans, source.forms, target.forms, 1 - source.traits[:, COMMON], sums)
        self._inside, self._outside, self._near = sums[0], sums[1], np.minimum(sums[2, :, :5], 1.5)
        self._reached = np.vstack([np.zeros(6), np.cumsum(self._inside, axis=0, dtype=np.float64)])
        self._totals = self._reached[self.offsets[1:]] - self._reached[self.offsets[:-1]]
        self._of_spans = self._span_features(block.kind)

    def _span_features(self, kind: int) -> np.ndarray:
        source, starts, stops, rows = self.source, self.starts, self.stops, self.rows
        sizes, edges = stops - starts, [CAPITAL, COMMON, LINKED, SEEN, LENGTH]
        around = [PUNCTUATION, STOP, CAPITAL, COMMON]
        columns = [
            np.tile(np.arange(3) == kind, (len(rows), 1)),
            1 / sizes,
            np.log(sizes) / 3,
            np.minimum(self._totals[:, :_RARE] / sizes[:, None], 2),
            np.maximum.reduceat(self._inside[:, _AGREED], self.offsets[:-1]),
            source.at(starts, rows)[:, edges],
            source.at(stops - 1, rows)[:, edges],
            source.at(starts - 1, rows)[:, around],
            source.at(stops, rows)[:, around],
            source.enclosed(starts, stops, rows),
            self._others / (self._others + 2),
        ]
        return np.column_stack(columns).astype(np.float32)

    def of_cells(self) -> tuple[np.ndarray, np.ndarray]:
        """The features of each cell, and those of each span, which all of its cells share."""
        spans, parts, inside, rows = self.spans, self.parts, self._inside, self.rows[self.spans]
        both = self._reached[:, _FORWARD] + self._reached[:, _REVERSE]
        before, after = both[:-1] - both[self.offsets[spans]], both[self.offsets[spans + 1]] - both[1:]
        place = (parts - self.target.offsets[rows] + 0.5) / np.diff(self.offsets)[spans]
        middle = ((self.starts + self.stops) / 2 - self.source.offsets[self.rows]) / np.diff(self.source.offsets)[
            self.rows
        ]
        columns = [
            np.minimum(inside, 1.5),
            np.minimum(self._outside, 1.5),
            np.log(inside[:, :_RARE].clip(1e-4, 1)) / 9 + 1,
            self._near,
            np.minimum(before, 4) / 4,
            np.minimum(after, 4) / 4,
            np.abs(place - middle[spans]),
            self.target.traits[parts],
            self.target.inner(self.target.offsets[rows], parts)[:, QUOTE] % 2,
            *self._elsewhere(),
        ]
        return np.column_stack([column.astype(np.float32, copy=False) for column in columns]), self._of_spans

    def _elsewhere(self) -> list[np.ndarray]:
        """In the other spans of the same words: how often the translation has this stem, and has it linked to them."""
        stems = self.target.stems[self.parts].astype(np.int64)
        size = stems.max() + 1
        keys, own = np.unique(self.spans * size + stems, return_inverse=True)
        linked = np.zeros(len(keys), np.float32)
        np.maximum.at(linked, own, self._inside[:, :_AGREED].mean(axis=1).clip(max=1))
        groups = np.unique(self._phrases[keys // size] * size + keys % size, return_inverse=True)[1]
        others = self._others[keys // size]
        met, tied = np.bincount(groups)[groups] - 1, np.bincount(groups, linked)[groups] - linked
        return [share[own] for share in (met / (others + 0.5), (others - met) / (others + 0.5), tied / (others + 0.5))]

    def of_runs(self, spans: np.ndarray, firsts: np.ndarray, lasts: np.ndarray, chances: np.ndarray) -> np.ndarray:
        """The features of runs between these cells, which the cells alone have given these probabilities."""
        source, target, rows = self.source, self.target, self.rows[spans]
        starts, stops, own = self.parts[firsts], self.parts[lasts] + 1, (self.starts[spans], self.stops[spans])
        whole = [side.letters(side.offsets[rows], side.offsets[rows + 1]) for side in (source, target)]
        ratio = target.letters(starts, stops) - source.letters(*own) - (whole[1] - whole[0])
        held, sizes = self._reached[lasts + 1] - self._reached[firsts], (stops - starts)[:, None]
        foreign = np.append(0, np.cumsum(self._outside[:, _AGREED], dtype=np.float64))
        inner, source_inner = target.inner(starts, stops), source.inner(*own)
        # What the same words got elsewhere.
        keys = target.keys(target.stems, starts, stops) + self._phrases[spans].astype(np.uint64)
        same = np.unique(keys, return_inverse=True)[1]
        edges, around = [CAPITAL, COMMON, LINKED, HIRAGANA, JOINED], [PUNCTUATION, STOP, CAPITAL, COMMON, JOINED]
        columns = [
            np.log(chances.clip(1e-5)) / 5,
            chances,
            ratio,
            np.abs(ratio),
            np.log(sizes[:, 0] / (own[1] - own[0])),
            1 / sizes,
            target.keys(target.words, starts, stops) == source.keys(source.words, *own),
            np.minimum(held / sizes, 1.5),
            np.minimum(self._totals[spans] - held, 2)[:, :_SAME] / 2,
            np.minimum(foreign[lasts + 1] - foreign[firsts], 2) / 2,
            (inner - source_inner).clip(-2, 2) / 2,
            (inner - source_inner)[:, QUOTE : PARENTHESIS + 1] % 2,
            target.enclosed(starts, stops, rows),
            target.at(starts, rows)[:, edges],
            target.at(stops - 1, rows)[:, edges],
            target.at(starts - 1, rows)[:, around],
            target.at(stops, rows)[:, around],
            _of_other_spans(same, spans, chances) / (self._others[spans] + 0.5),
            *(self._habit(places, rows, chances) for places in (starts - 1, starts, stops - 1, stops)),
            self._of_spans[spans],
        ]
        return np.column_stack([column.astype(np.float32, copy=False) for column in columns])

    def linked_words(self, firsts: np.ndarray, lasts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How many parts of each run, punctuation aside, are linked into its span, and how many out of it."""
        is_word = 1 - self.target.traits[self.parts, PUNCTUATION]
        own, foreign = (
            np.append(0, np.cumsum(is_word * sums[:, _FORWARD], dtype=np.float64))
            for sums in (self._inside, self._outside)
        )
        return own[lasts + 1] - own[firsts], foreign[lasts + 1] - foreign[firsts]

    def _habit(self, places: np.ndarray, rows: np.ndarray, chances: np.ndarray) -> np.ndarray:
        """How often the word at this place stands so to a span in the other sentences."""
        target = self.target
        is_inside = (places >= target.offsets[rows]) & (places < target.offsets[rows + 1])
        places = places.clip(0, len(target.words) - 1)
        found = _of_other_spans(target.words[places], rows, chances * is_inside)
        return np.sqrt(is_inside * found.clip(0) / (target.counts[places] + 1)).clip(max=1)


def _of_other_spans(groups: np.ndarray, owners: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """For each amount, the sum of its group, without those of its own owner."""
    own = np.unique(groups.astype(np.int64) * (owners.max() + 1) + owners, return_inverse=True)[1]
    others: np.ndarray = np.bincount(groups, amounts)[groups] - np.bincount(own, amounts)[own]
    return others


@kernel
def _sum_links(
    links: Matrices, spans: SourceSpans, ours: _Forms, theirs: _Forms, rarity: np.ndarray, sums: np.ndarray
) -> None:
    """For each cell: its part's links into the span, those out of it, and those to the words around the span's edges.

    Each pair's matrix has its forward rows, and then its reverse ones.
    """
    cell = 0
    for span in range(len(spans.rows)):
        row, start, stop = spans.rows[span], spans.starts[span], spans.stops[span]
        size, columns = links.rows[row], links.columns[row]
        for i in range(size):
            kind, source = 0 if start <= i < stop else 1, ours.offsets[row] + i
            for j in range(columns):
                at, target, own = links.offsets[row] + i * columns + j, theirs.offsets[row] + j, cell + j
                forward, reverse = links.values[at], links.values[at + size * columns]
                agreed, mean = np.sqrt(forward * reverse), (forward + reverse) / 2
                sums[kind, own, _FORWARD] += forward
                sums[kind, own, _REVERSE] += reverse
                sums[kind, own, _AGREED] += agreed
                sums[kind, own, _RARE] += agreed * rarity[source]
                sums[kind, own, _SAME] += ours.words[source] == theirs.words[target]
                sums[kind, own, _ALIKE] += ours.stems[source] == theirs.stems[target]
                sums[2, own, 0] += mean * (i == start - 1)
                sums[2, own, 1] += mean * (i == start)
                sums[2, own, 2] += mean * (i == stop - 1)
                sums[2, own, 3] += mean * (i == stop)
                sums[2, own, 4] += mean * (i < start)
        cell += columns
