"""Candidate links as cells of their pairs' matrices, for the models that judge each candidate by its features."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from syntalign.alignment.joint.table import CountTable, hash_entry, home_bucket, look_up
from syntalign.alignment.joint.words import ALPHABET, Spellings, mark_letters, spelling_similarity
from syntalign.data.alignments import Alignments
from syntalign.data.matrices import Matrices
from syntalign.data.ragged import offsets_from
from syntalign.runtime.jit import kernel


class Axis(NamedTuple):
    """One language's part of each cell. The chunk's words are numbered through, leaving out pairs without a matrix."""

    positions: np.ndarray
    lengths: np.ndarray  # of its sentence
    words: np.ndarray
    size: int  # How many words the chunk has.

    def sums(self, values: np.ndarray) -> np.ndarray:
        """For each word, over its cells."""
        return np.bincount(self.words, values, self.size).astype(np.float32)

    def maxima(self, values: np.ndarray) -> np.ndarray:
        """For each word, over its cells and 0."""
        maxima = np.zeros(self.size, values.dtype)
        np.maximum.at(maxima, self.words, values)
        return maxima

    def beside(self, word_values: np.ndarray, step: int, outside: float = 0) -> np.ndarray:
        """For each cell, the value of the word that many places on."""
        inside = self.positions >= -step if step < 0 else self.positions + step < self.lengths
        return np.where(inside, word_values.take(self.words + step, mode="clip"), word_values.dtype.type(outside))


class Cells:
    """Some cells of the pairs' matrices. `places` are where they lie in the flat values, in rising order."""

    def __init__(self, rows: np.ndarray, columns: np.ndarray, places: np.ndarray) -> None:
        self.rows, self.columns, self.places = rows, columns, places
        self.offsets = offsets_from(rows * columns)
        self._around: dict[tuple[int, int], np.ndarray] = {}
        self.starts = places.searchsorted(self.offsets)  # Each pair's first cell.
        self.pairs = np.repeat(np.arange(len(rows)), np.diff(self.starts))
        positions = np.divmod((places - self.offsets[self.pairs]).astype(np.int32), columns[self.pairs])
        self.source, self.target = (
            Axis(at, lengths[self.pairs], offsets_from(lengths)[self.pairs] + at, int(lengths.sum()))
            for at, lengths in zip(positions, (rows, columns), strict=True)
        )

    @classmethod
    def every(cls, rows: np.ndarray, columns: np.ndarray) -> "Cells":
        return cls(rows, columns, np.arange((rows * columns).sum()))

    def __len__(self) -> int:
        return len(self.places)

    def where(self, kept: np.ndarray) -> "Cells":
        return Cells(self.rows, self.columns, self.places[kept])

    def spread(self, values: np.ndarray, rest: float = 0) -> Matrices:
        """Matrices with these values in the cells."""
        flat = np.full(self.offsets[-1], rest, np.float32)
        flat[self.places] = values
        return Matrices(flat, self.offsets, self.rows, self.columns)

    def holding(self, links: Alignments) -> np.ndarray:
        """Whether each cell is one of the links. Those of a pair without a matrix are ignored."""
        pairs, held = links.pair_numbers(), np.zeros(self.offsets[-1], np.bool_)
        places = self.offsets[pairs] + links.links[:, 0] * self.columns[pairs] + links.links[:, 1]
        held[places[self.rows[pairs] > 0]] = True
        return held[self.places]

    def moved(self, down: np.ndarray | int, right: np.ndarray | int) -> np.ndarray:
        """The place that lies so many source and target words from each cell, or -1 outside its matrix."""
        inside = np.ones(len(self), np.bool_)
        for axis, step in ((self.source, down), (self.target, right)):
            if isinstance(step, np.ndarray) or step:
                inside &= (axis.positions + step).astype(np.uint32) < axis.lengths.view(np.uint32)
        return np.where(inside, self.places + (down * self.target.lengths + right), -1)

    def around(self, down: int, right: int) -> np.ndarray:
        """The number of the cell at that step from each cell. Each pass asks again, so the answer is kept."""
        if (down, right) not in self._around:
            self._around[down, right] = self.numbers(self.moved(down, right))
        return self._around[down, right]

    def numbers(self, places: np.ndarray) -> np.ndarray:
        """The cell at each place, or `len(self)` if none is there."""
        found: np.ndarray = self._numbers.take(places)
        return found

    @cached_property
    def _numbers(self) -> np.ndarray:
        numbers = np.full(self.offsets[-1] + 1, len(self), np.int32)
        numbers[self.places] = np.arange(len(self))
        return numbers


def append_zero(values: np.ndarray) -> np.ndarray:
    """The values and then a 0, which answers for what `Cells.moved` and `Cells.numbers` do not find."""
    return np.append(values, values.dtype.type(0))


def link_counts(table: CountTable, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """How often each source entry is linked to its target entry in the corpus."""
    counts = np.empty(len(sources), np.float32)
    _look_up(table, sources, targets, counts)
    return counts


def spelling_similarities(source: Spellings, target: Spellings, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The share of their letters that each source word and its target word have in common, in order."""
    shares = np.empty(len(sources), np.float32)
    _compare((source, target), sources, targets, np.zeros(ALPHABET, np.int64), shares)
    return shares


@kernel
def _look_up(table: CountTable, sources: np.ndarray, targets: np.ndarray, counts: np.ndarray) -> None:
    for cell in range(len(counts)):
        bucket = home_bucket(table.rows, sources[cell], hash_entry(targets[cell]))
        counts[cell] = look_up(table, sources[cell], targets[cell], bucket)


@kernel
def _compare(
    spellings: tuple[Spellings, Spellings],
    sources: np.ndarray,
    targets: np.ndarray,
    marks: np.ndarray,
    shares: np.ndarray,
) -> None:
    source, target = spellings
    for cell in range(len(shares)):
        word = sources[cell]
        if cell == 0 or word != sources[cell - 1]:
            if cell:
                mark_letters(source, sources[cell - 1], marks)
            mark_letters(source, word, marks)
        shares[cell] = spelling_similarity(
            marks, source.offsets[word + 1] - source.offsets[word], target, targets[cell]
        )
