"""Phrase pairs and their scores (Koehn, Och and Marcu 2003), in bounded memory.

Each occurrence becomes a row of bytes. The rows are sorted by target phrase, which gives that phrase's count and each
pair's commonest links, and then by source phrase. Ids are big-endian, so rows sort as their words' ids do.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from syntalign.counting.phrase_pairs import AlignedChunk, PhrasePairs, aligned_chunks, phrase_pairs
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.tally import totals
from syntalign.runtime.progress import progress
from syntalign.translation_tables.word_table import LexicalWeights, PhraseRows, Renaming, WordTable, chunk_words

MAX_PHRASE_LENGTH = 20

_ROWS_AT_ONCE = 1 << 15
# A sentence with few links has many phrase pairs: for each token, up to a quarter of the longest length cubed.
_MOST_PAIRS_IN_A_CHUNK = 1 << 21
_WEIGHT_BYTES = 16
# Two sorts are under way at once, and each holds a few copies of a run.
_RUNS_IN_MEMORY = 6
COUNT_BYTES = 8

_LEAST_ROWS_READ = 64


@dataclass(frozen=True, eq=False)
class PhraseSource:
    """An aligned corpus. `ends` are the ids, in each side's new vocabulary, of the mark that ends a phrase."""

    bitext: Bitext
    alignments: Alignments
    renamings: Sequence[Renaming]
    ends: tuple[int, int]
    max_length: int

    def occurrences(self) -> Iterator[PhraseRows]:
        """Every phrase pair wherever it stands, without scores, in the order of the text."""
        for chunk, words in self._chunks("Extracting phrases"):
            source, target = phrase_pairs(chunk, self.max_length)
            order = np.argsort(source.starts, kind="stable")
            for _, rows in self._rows(chunk, words, (source.taken(order), target.taken(order))):
                yield rows

    def scored(self, table: WordTable, memory: int, folder: Path) -> Iterator[PhraseRows]:
        """Each distinct pair, in order of source and then target ids. The sorts spill into `folder`."""
        phrase, run_bytes = self._phrase_bytes, memory // _RUNS_IN_MEMORY
        with TemporaryFile(dir=folder) as first, TemporaryFile(dir=folder) as second:
            by_target = sorted_groups(self._packed(LexicalWeights(table)), phrase, run_bytes, first)
            by_source = sorted_groups(map(self._source_first, by_target), phrase, run_bytes, second)
            for block in by_source:
                counts = counts_of(block)
                source_counts = totals(np.cumsum(begins_group(block, phrase)), counts).astype(np.int64)
                for start in range(0, len(block), _ROWS_AT_ONCE):
                    part = slice(start, start + _ROWS_AT_ONCE)
                    yield self._unpacked(block[part], source_counts[part])

    @cached_property
    def _id_bytes(self) -> int:
        return -(-max(len(words) for words, _ in self.renamings).bit_length() // 8)

    @property
    def _phrase_bytes(self) -> int:
        return self.max_length * self._id_bytes

    def _chunks(self, task: str) -> Iterator[tuple[AlignedChunk, list[np.ndarray]]]:
        tokens = min(8 * _MOST_PAIRS_IN_A_CHUNK // self.max_length**3, 1 << 17)
        with progress(task, len(self.bitext)) as advance:
            for chunk in aligned_chunks(self.bitext, self.alignments, tokens):
                if len(chunk.source.ends):
                    yield chunk, chunk_words(self.bitext, chunk, self.renamings)
                advance(chunk.pairs.size)

    def _rows(
        self, chunk: AlignedChunk, words: list[np.ndarray], pairs: PhrasePairs
    ) -> Iterator[tuple[PhrasePairs, PhraseRows]]:
        # Each target token's links, as bits counted from the first source token among them.
        first = np.full(len(chunk.target), len(chunk.source), np.int32)
        np.minimum.at(first, chunk.target.ends, chunk.source.ends.astype(np.int32))
        bits = np.zeros(len(chunk.target), np.int32)
        distances = np.minimum(chunk.source.ends - first[chunk.target.ends], self.max_length).astype(np.int32)
        np.bitwise_or.at(bits, chunk.target.ends, 1 << distances)
        width = self.max_length
        for start in range(0, len(pairs[0].starts), _ROWS_AT_ONCE):
            source, target = (phrases.taken(slice(start, start + _ROWS_AT_ONCE)) for phrases in pairs)
            shifts = np.clip(target.padded_rows(first, width, 0) - source.starts[:, None].astype(np.int32), 0, width)
            ids = source.padded_rows(words[0], width, self.ends[0]), target.padded_rows(words[1], width, self.ends[1])
            nothing = np.zeros((len(shifts), 0), np.int64)
            links = target.padded_rows(bits, width, 0) << shifts
            yield (source, target), PhraseRows(*ids, links, nothing.astype(np.float64), nothing)

    def _packed(self, weights: LexicalWeights) -> Iterator[np.ndarray]:
        """Rows of target, source, links, the two lexical weights, and a count of 1."""
        for chunk, words in self._chunks("Counting phrases"):
            factors = weights.factors(chunk, words)
            for pairs, rows in self._rows(chunk, words, phrase_pairs(chunk, self.max_length)):
                products = [
                    one.padded_rows(own, self.max_length, 1).prod(1) for one, own in zip(pairs, factors, strict=True)
                ]
                fields = [_big_endian(ids, self._id_bytes) for ids in (rows.targets, rows.sources)]
                fields.append(_big_endian(rows.links, -(-self.max_length // 8)))
                fields += [as_bytes(np.stack(products, axis=1)), as_bytes(np.ones((len(rows.links), 1), np.int64))]
                yield np.concatenate(fields, axis=1)

    def _source_first(self, block: np.ndarray) -> np.ndarray:
        """For each pair: source, target, its commonest links and their weights, the target's count and its own."""
        phrase, counts = self._phrase_bytes, counts_of(block)
        starts = np.flatnonzero(begins_group(block, 2 * phrase))
        best = block.take(np.maximum.reduceat(counts * len(block) + np.arange(len(block)), starts) % len(block), axis=0)
        counts = np.add.reduceat(counts, starts)
        target_counts = totals(np.cumsum(begins_group(best, phrase)), counts).astype(np.int64)
        both = as_bytes(np.stack([target_counts, counts], axis=1))
        return np.concatenate([best[:, phrase : 2 * phrase], best[:, :phrase], best[:, 2 * phrase : -8], both], axis=1)

    def _unpacked(self, block: np.ndarray, source_counts: np.ndarray) -> PhraseRows:
        cuts = self._phrase_bytes, 2 * self._phrase_bytes, -16 - _WEIGHT_BYTES, -16
        *fields, weights, counts = map(np.ascontiguousarray, np.split(block, cuts, axis=1))
        sources, targets, links = (_numbers(field, self.max_length) for field in fields)
        (of_source, of_target), (target_counts, counts) = weights.view(np.float64).T, counts.view(np.int64).T
        scores = np.stack([counts / target_counts, of_source, counts / source_counts, of_target], axis=1)
        return PhraseRows(sources, targets, links, scores, np.stack([target_counts, source_counts, counts], axis=1))


def _big_endian(numbers: np.ndarray, size: int) -> np.ndarray:
    """Rows of int32 as rows of `size` bytes for each."""
    packed = np.empty((*numbers.shape, size), np.uint8)
    for byte in range(size):
        packed[:, :, byte] = numbers >> 8 * (size - 1 - byte)
    return packed.reshape(len(numbers), -1)


def _numbers(rows: np.ndarray, columns: int) -> np.ndarray:
    numbers = np.zeros((len(rows), columns), np.int32)
    for byte in np.moveaxis(rows.reshape(len(rows), columns, -1), 2, 0):
        numbers = numbers << 8 | byte
    return numbers


def as_bytes(columns: np.ndarray) -> np.ndarray:
    """A matrix's rows as rows of uint8."""
    return np.ascontiguousarray(columns).view(np.uint8)


def counts_of(rows: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(rows[:, -COUNT_BYTES:]).view(np.int64).ravel()


def begins_group(rows: np.ndarray, width: int) -> np.ndarray:
    """Whether each row differs from the one before it in its first `width` bytes."""
    keys, begins = _strings(rows[:, :width]), np.ones(len(rows), bool)
    begins[1:] = keys[1:] != keys[:-1]
    return begins


def sorted_groups(parts: Iterable[np.ndarray], group: int, run_bytes: int, spill: IO[bytes]) -> Iterator[np.ndarray]:
    """Sort rows of uint8 that end in an int64 count, and add up those that differ in nothing else.

    Runs of `run_bytes` are sorted and written to the empty file `spill`, and then merged. Rows that share their first
    `group` bytes come in the same block.
    """
    runs: list[_SortedRun] = []
    waiting, size = [], 0
    for part in parts:
        waiting.append(part)
        size += part.nbytes
        if size >= run_bytes:
            runs.append(_SortedRun(_combined(waiting), spill))
            size = 0
    if size and not runs:
        yield _combined(waiting)
        return
    if size:
        runs.append(_SortedRun(_combined(waiting), spill))
    unfinished: list[np.ndarray] = []
    for block in _merged(runs, run_bytes):
        last = np.flatnonzero(begins_group(block, group))[-1]
        if last or (unfinished and unfinished[-1][-1, :group].tobytes() != block[0, :group].tobytes()):
            yield np.concatenate([*unfinished, block[:last]])
            unfinished = []
        unfinished.append(block[last:].copy())
    if unfinished:
        yield np.concatenate(unfinished)


class _SortedRun:
    """Distinct sorted rows in a file, of which the next few are in memory."""

    def __init__(self, rows: np.ndarray, file: IO[bytes]) -> None:
        self._file, self._position = file, file.tell()
        self.unread, self.width = rows.shape
        self.ahead = np.zeros((0, self.width), np.uint8)
        file.write(rows.data)

    def read_up_to(self, rows: int) -> None:
        if count := min(rows - len(self.ahead), self.unread):
            self._file.seek(self._position)
            fresh = np.frombuffer(self._file.read(count * self.width), np.uint8).reshape(count, self.width)
            self.ahead = np.concatenate([self.ahead, fresh])
            self._position, self.unread = self._position + fresh.nbytes, self.unread - count

    def take_through(self, last: bytes) -> np.ndarray:
        cut = np.searchsorted(_strings(self.ahead), last, side="right")
        taken, self.ahead = self.ahead[:cut], self.ahead[cut:]
        return taken


def _merged(runs: list[_SortedRun], memory: int) -> Iterator[np.ndarray]:
    """Each step takes from all runs whatever comes before any row that is still unread."""
    while runs := [run for run in runs if run.unread or len(run.ahead)]:
        width = runs[0].width
        for run in runs:
            run.read_up_to(max(memory // (2 * width * len(runs)), _LEAST_ROWS_READ))
        last = min((run.ahead[-1, :-COUNT_BYTES].tobytes() for run in runs if run.unread), default=b"")
        yield _combined([run.take_through(last.ljust(width, b"\xff")) for run in runs], in_runs=True)


def _combined(parts: list[np.ndarray], in_runs: bool = False) -> np.ndarray:
    """Empties `parts`, so that their memory is free for sorting."""
    rows = np.concatenate(parts)
    parts.clear()
    _strings(rows).sort(kind="stable" if in_runs else None)  # The stable sort merges what is already in order.
    starts = np.flatnonzero(begins_group(rows, rows.shape[1] - COUNT_BYTES))
    distinct = rows.take(starts, axis=0)
    distinct[:, -COUNT_BYTES:] = as_bytes(np.add.reduceat(counts_of(rows), starts)[:, None])
    return distinct


def _strings(rows: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(rows).view(f"S{rows.shape[1]}").ravel()
