"""Where to search: sentences that plainly belong together, and a band around them."""

import math
from collections.abc import Iterator

import numpy as np

from syntalign.data.ragged import offsets_from
from syntalign.runtime.jit import inlined, kernel
from syntalign.sentence_alignment.lattice import Band
from syntalign.sentence_alignment.words import DocumentWords

_NEAREST = 24  # Occurrences of a stem that are tried, around the expected place.
_COMMONEST = 0.05  # A stem in a larger share of the sentences says too little.
_HEAVIEST = 4.0
_JUMP = 13.0  # The price of an anchor that follows no other closely, so that a few chance matches make no chain.
_LOOKBACK = 60
_PIECE_CORNERS = 150_000
_MOST_PIECE_CORNERS = 2_000_000


class Index:
    """The target sentences that hold each stem."""

    def __init__(self, target: DocumentWords) -> None:
        counts = np.zeros(len(target.counts), np.int64)
        _list_sentences(target.stems, target.offsets, np.full(len(counts), -1), counts, np.zeros(0, np.int32))
        self.offsets = offsets_from(counts)
        self.sentences = np.zeros(self.offsets[-1], np.int32)
        _list_sentences(
            target.stems, target.offsets, np.full(len(counts), -1), self.offsets[:-1].copy(), self.sentences
        )

    def anchors(self, source: DocumentWords, translations: np.ndarray, guide: np.ndarray) -> np.ndarray:
        """A rising chain of corners between the ends of the guide, which is a path or a guess at one."""
        (top, left), (bottom, right) = guide[0], guide[-1]
        expected = np.interp(np.arange(top, bottom), *guide.T).astype(np.int64)
        partners, weights = np.zeros(bottom - top, np.int64), np.zeros(bottom - top)
        votes = np.zeros(right - left)
        voted = np.zeros(right - left, np.int64)
        _match(
            source.stems,
            source.offsets[top : bottom + 1],
            translations,
            self.offsets,
            self.sentences,
            left,
            expected,
            votes,
            voted,
            partners,
            weights,
        )
        rows = np.flatnonzero(weights > 0.5)
        rows = rows[_heaviest_chain(rows, partners[rows], weights[rows], (right - left) / (bottom - top))]
        return np.vstack([guide[0], np.stack([rows + top, partners[rows] + left], axis=1), guide[-1]])


def _heaviest_chain(rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, slope: float) -> np.ndarray:
    previous, chain = np.zeros((2, len(rows)), np.int64)
    tree = np.full(columns.max(initial=0) + 2, -1)
    return chain[_chain(rows, columns, weights, slope, tree, np.zeros(len(rows)), previous, chain) :]


def corridor(corners: np.ndarray, margin: int, widest: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's first and last column. A path between two corners may stray the further from the line that joins them,
    the longer the stretch is, and the more its two sides differ.
    """
    rows, columns = corners.T
    each = np.arange(rows[0], rows[-1] + 1)
    above, below = np.maximum(each - margin, rows[0]), np.minimum(each + margin, rows[-1])
    before = np.maximum(np.searchsorted(rows, above, side="left") - 1, 0)
    after = np.minimum(np.searchsorted(rows, below, side="right"), len(rows) - 1)
    down, across = np.diff(rows), np.diff(columns)
    reach = np.minimum(10 + down // 8 + abs(across - down), widest)
    starts = np.interp(above - 0.5, rows, columns, left=columns[0]).astype(np.int64) - reach[before]
    lasts = np.interp(below + 0.5, rows, columns, right=columns[-1]).astype(np.int64) + 1 + reach[after - 1]
    return np.maximum(starts, columns[before]), np.minimum(lasts, columns[after])


def pieces(starts: np.ndarray, lasts: np.ndarray, anchors: np.ndarray) -> Iterator[Band]:
    """The band, cut so that memory stays bounded and threads can share it: at anchors, if there are any near."""
    first, sizes = int(anchors[0, 0]), offsets_from(lasts - starts + 1)
    # Between two neighbours on its diagonal, an anchor is almost surely the corner of a bead.
    steps = (np.diff(anchors, axis=0) == 1).all(axis=1)
    sure = anchors[1:-1][steps[1:] & steps[:-1]]
    top, left = 0, int(starts[0])
    while top < len(starts) - 1:
        soonest, latest = np.searchsorted(sizes, sizes[top + 1] + np.array([_PIECE_CORNERS, _MOST_PIECE_CORNERS]))
        at = np.searchsorted(sure[:, 0], first + soonest)
        if at < len(sure) and sure[at, 0] - first <= latest:
            bottom, right = sure[at, 0] - first, sure[at, 1]
        elif latest < len(starts) - 1:
            bottom, right = latest, (starts[latest] + lasts[latest]) // 2
        else:
            bottom, right = len(starts) - 1, lasts[-1]
        right = max(right, left)
        rows = slice(top, bottom + 1)
        yield Band.of(first + top, starts[rows].clip(left, right), lasts[rows].clip(left, right) + 1)
        top, left = int(bottom), int(right)


@kernel
def _list_sentences(
    stems: np.ndarray, offsets: np.ndarray, latest: np.ndarray, places: np.ndarray, sentences: np.ndarray
) -> None:
    """Write each sentence at the next place of each of its stems. With no room for sentences, only count."""
    for sentence in range(len(offsets) - 1):
        for stem in stems[offsets[sentence] : offsets[sentence + 1]]:
            if latest[stem] != sentence:
                latest[stem] = sentence
                if len(sentences):
                    sentences[places[stem]] = sentence
                places[stem] += 1


@inlined
def _count_below(values: np.ndarray, low: int, high: int, value: int) -> int:
    while low < high:
        middle = (low + high) // 2
        if values[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _match(
    stems: np.ndarray,
    offsets: np.ndarray,
    translations: np.ndarray,
    index_offsets: np.ndarray,
    index: np.ndarray,
    left: int,
    expected: np.ndarray,
    votes: np.ndarray,
    voted: np.ndarray,
    partners: np.ndarray,
    weights: np.ndarray,
) -> None:
    """For each source sentence, the target sentence that shares the most rare stems, and its lead over the next."""
    for row in range(len(expected)):
        count = 0
        for stem in stems[offsets[row] : offsets[row + 1]]:
            partner = translations[stem]
            if partner < 0:
                continue
            low = _count_below(index, index_offsets[partner], index_offsets[partner + 1], left)
            high = _count_below(index, low, index_offsets[partner + 1], left + len(votes))
            if high == low or high - low > max(_COMMONEST * len(votes), 2):
                continue
            rarity = math.log((len(votes) + 1) / (high - low))
            start = max(min(_count_below(index, low, high, expected[row]) - _NEAREST // 2, high - _NEAREST), low)
            for sentence in index[start : min(start + _NEAREST, high)]:
                if votes[sentence - left] == 0:
                    voted[count] = sentence - left
                    count += 1
                votes[sentence - left] += rarity
        best, second = 0.0, 0.0
        for column in voted[:count]:
            if votes[column] > best:
                best, second, partners[row] = votes[column], best, column
            else:
                second = max(second, votes[column])
            votes[column] = 0
        weights[row] = min((best - second) / 2, _HEAVIEST)


@kernel
def _chain(
    rows: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    slope: float,
    tree: np.ndarray,
    totals: np.ndarray,
    previous: np.ndarray,
    chain: np.ndarray,
) -> int:
    """The heaviest rising chain, less a price for each change of diagonal.

    It fills `chain` from the result on. `tree` is a Fenwick tree of the best chain that ends before each column.
    """
    last = -1
    for k in range(len(rows)):
        best, previous[k], node = 0.0, -1, columns[k]
        while node > 0:
            if tree[node] >= 0 and totals[tree[node]] > best:
                best, previous[k] = totals[tree[node]], tree[node]
            node -= node & -node
        best -= _JUMP
        for near in range(k - 1, max(k - _LOOKBACK, 0) - 1, -1):
            if columns[near] < columns[k] and totals[near] > best:
                down, across = rows[k] - rows[near], columns[k] - columns[near]
                drift = min(abs(across - down), abs(across - slope * down))
                total = totals[near] - 0.4 * math.log(down) - drift / math.sqrt(down)
                if total > best:
                    best, previous[k] = total, near
        totals[k], node = best + weights[k], columns[k] + 1
        while node < len(tree):
            if tree[node] < 0 or totals[k] > totals[tree[node]]:
                tree[node] = k
            node += node & -node
        if totals[k] > (totals[last] if last >= 0 else 0):
            last = k
    first = len(chain)
    while last >= 0:
        first -= 1
        chain[first], last = last, previous[last]
    return first
