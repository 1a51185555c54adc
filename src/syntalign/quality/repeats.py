"""Pairs that have the same source: duplicates, and those whose targets conflict.

Hashes of the tokens show which pairs may be such. Only their text is fetched, and it too is compared by hashes.
"""

import re
from collections.abc import Iterator

import numpy as np

from syntalign.corpus.rereading import WrittenPair, WrittenPairs
from syntalign.data.bitext import Bitext
from syntalign.data.findings import Remark
from syntalign.data.vocabulary import fold, unescaped
from syntalign.quality.sorting import among_equals
from syntalign.runtime.mapped import ArrayBuilder, block_slices, joined_blocks, mapped_zeros, release_pages, rows_where

_TOKENS_AT_ONCE, _ROWS_AT_ONCE = 1 << 18, 1 << 14
_BITS, _MOST = 31, (1 << 31) - 1  # Of a pair's number, and of a count.
# Tags, a mnemonic as Chinese and Japanese write it, spaces and punctuation.
_NOT_WORDING = re.compile(
    r"</?(?:[^<>\s]+ [^<>]*|[a-z]{1,3}/?)>|[(（][_&~]\w[)）]|[\s!-/:-@\[-`{-¿\u2000-\u206f\u3000-\u3003！-／：-？]"
)
_LONGEST_QUOTE, _LONGEST_ID = 80, 48


def with_repeated_source(bitext: Bitext) -> np.ndarray:
    """Whether each pair has both sides, and the same source tokens as another."""
    tokens, hashes = bitext.source.tokens, mapped_zeros(len(bitext), np.uint64)
    for chunk in tokens.chunks(_TOKENS_AT_ONCE):
        offsets = tokens.offsets[chunk.start : chunk.stop + 1]
        ids, offsets = tokens.values[offsets[0] : offsets[-1]], offsets - offsets[0]
        mixed = (np.arange(len(ids)) - np.repeat(offsets[:-1], np.diff(offsets)) << 32 | ids + 1).astype(np.uint64)
        for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # SplitMix64's
            mixed *= np.uint64(factor)
            mixed ^= mixed >> np.uint64(29)
        sums = np.diff(np.append(np.uint64(0), np.cumsum(mixed))[offsets])
        hashes[slice(*chunk)] = sums * (bitext.target.tokens.lengths_in(slice(*chunk)) > 0)
        release_pages()
    _, times = among_equals(hashes)
    return joined_blocks(len(bitext), bool, lambda span: (times[span] > 1) & (hashes[span] != 0))


class Repeats:
    """Of the pairs that `with_repeated_source` found. A unit's context is part of its source."""

    def __init__(self, bitext: Bitext, is_repeated: np.ndarray, written: WrittenPairs) -> None:
        self._bitext, self._is_repeated, self._written = bitext, is_repeated, written
        self._pairs = rows_where(len(bitext), is_repeated.__getitem__)
        columns = [ArrayBuilder(np.int64) for _ in range(3)]
        for span in block_slices(len(self._pairs), _ROWS_AT_ONCE):
            sources, *targets = np.array(list(map(_hashes, written.take(self._pairs[span]))), np.int64).T
            for column, hashes in zip(columns, [sources, *(sources ^ targets)], strict=True):
                column.add(hashes)
        self._sources, self._with_targets, self._with_wordings = (column.array() for column in columns)

    def duplicates(self) -> Iterator[Remark]:
        firsts, _ = among_equals(self._with_targets, self._pairs.__getitem__)
        for span in block_slices(len(firsts), _ROWS_AT_ONCE):
            is_later = firsts[span] != self._pairs[span]
            for pair, first in zip(self._pairs[span][is_later].tolist(), firsts[span][is_later].tolist(), strict=True):
                yield Remark("duplicate", pair, f"the same pair is at {self._place(first, pair)}", (), (), first)

    def conflicts(self, is_faulty: np.ndarray) -> Iterator[Remark]:
        """The usual target is the commonest sound one, or else the first. Case and punctuation make no other one."""
        firsts, counts = among_equals(self._with_wordings, self._pairs.__getitem__)
        are_faulty = joined_blocks(len(is_faulty), bool, lambda span: is_faulty[span][self._is_repeated[span]])

        def rank(span: slice) -> np.ndarray:
            """The first pair of each wording stands for it."""
            ranks = (are_faulty[span].astype(np.int64) << _BITS | _MOST - counts[span]) << _BITS | firsts[span]
            return np.where(firsts[span] == self._pairs[span], ranks, np.iinfo(np.int64).max)

        usual, _ = among_equals(self._sources, joined_blocks(len(firsts), np.int64, rank).__getitem__)
        for span in block_slices(len(usual), _ROWS_AT_ONCE):
            rows = np.column_stack([self._pairs[span], usual[span] & _MOST, ~usual[span] >> _BITS & _MOST])
            rows = rows[rows[:, 1] != firsts[span]]
            for (pair, first, count), other in zip(rows.tolist(), self._written.take(rows[:, 1]), strict=True):
                places = self._place(first, pair) + f" and {count - 1:,} more" * (count > 1)
                reason = f'the same source is translated as "{_shortened(other.target)}" at {places}'
                yield Remark("conflict", pair, reason, (), (), first)

    def _place(self, pair: int, seen_from: int) -> str:
        """As its reader would look for it. A line alone may be any sheet's, or hold all of an XML file."""
        release_pages()
        (file, line, _), (own_file, own_line, _) = self._bitext.origin(pair), self._bitext.origin(seen_from)
        key = str(self._bitext.file_and_id(pair)[1])
        if file is None or (file, line) == (own_file, own_line):
            return f"{'row' if file is None else 'id'} {key}"
        # A catalogue's id is its source.
        is_telling = key != str(line) and not key.endswith(self._written[pair].source) and len(key) <= _LONGEST_ID
        return f"id {key}, " * is_telling + f"line {line:,}" + f" of {file}" * (file != own_file)


def _hashes(pair: WrittenPair) -> tuple[int, ...]:
    """Python's differ from run to run, but only their equality counts."""
    source, target = " ".join(pair.source.split()), " ".join(pair.target.split())
    return hash(f"s{pair.context}\0{source}"), hash("\0".join(["t", target, *pair.all_forms])), hash(_wording(target))


def _wording(target: str) -> str:
    return "w" + fold(_NOT_WORDING.sub("", unescaped(target)))


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "..."
