"""Pairs that have the same source: duplicates, and those whose targets conflict.

Hashes of the tokens show which pairs may be such. Only their text is fetched, and it too is compared by hashes.
"""

import re
from collections.abc import Iterator
from hashlib import blake2b

import numpy as np

from syntalign.corpus.rereading import WrittenPair, WrittenPairs
from syntalign.data.bitext import Bitext
from syntalign.data.findings import Remark
from syntalign.data.tally import starts_run
from syntalign.data.vocabulary import fold, unescaped
from syntalign.runtime.mapped import ArrayBuilder, block_slices, mapped_zeros, release_pages

_TOKENS_AT_ONCE, _ROWS_AT_ONCE = 1 << 18, 1 << 19
# Tags, a mnemonic as Chinese and Japanese write it, spaces and punctuation.
_NOT_WORDING = re.compile(
    r"</?(?:[^<>\s]+ [^<>]*|[a-z]{1,3}/?)>|[(（][_&~]\w[)）]|[\s!-/:-@\[-`{-¿\u2000-\u206f\u3000-\u3003！-／：-？]"
)
_LONGEST_QUOTE, _LONGEST_ID = 80, 48


def with_repeated_source(bitext: Bitext) -> np.ndarray:
    """Whether each pair has both sides, and the same source tokens as another."""
    tokens, hashes = bitext.source.tokens, np.zeros(len(bitext), np.uint64)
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
    ordered = np.sort(hashes)
    repeated = np.unique(ordered[~starts_run(ordered) & (ordered != 0)])
    found = np.zeros(len(bitext), bool)
    for span in block_slices(len(bitext) if len(repeated) else 0):
        found[span] = repeated.take(repeated.searchsorted(hashes[span]), mode="clip") == hashes[span]
    return found


class Repeats:
    """Of the `pairs` that `with_repeated_source` found. A unit's context is part of its source."""

    def __init__(self, bitext: Bitext, pairs: np.ndarray, written: WrittenPairs) -> None:
        self._bitext, self._pairs, self._written = bitext, pairs, written
        hashes = ArrayBuilder(np.int64, 3)
        for span in block_slices(len(pairs)):
            own = (_hashes(written[pair]) for pair in map(int, pairs[span]))
            hashes.add(np.fromiter(own, (np.int64, 3), span.stop - span.start))
        self._hashes = hashes.array()

    def duplicates(self) -> Iterator[Remark]:
        firsts = mapped_zeros(len(self._pairs), np.int64)
        for rows, sources, targets, _ in self._shares():
            firsts[rows] = self._pairs[rows[_first_alike(sources ^ targets)]]
        for span in block_slices(len(firsts)):
            for row in map(int, span.start + np.flatnonzero(firsts[span] != self._pairs[span])):
                pair, first = int(self._pairs[row]), int(firsts[row])
                yield Remark("duplicate", pair, f"the same pair is at {self._place(first, pair)}", group=first)

    def conflicts(self, is_faulty: np.ndarray) -> Iterator[Remark]:
        """The usual target is the commonest sound one, or else the first. Case and punctuation make no other one."""
        others = mapped_zeros(len(self._pairs), np.int64, 2)  # The usual target's first pair, and its count.
        for rows, sources, _, wordings in self._shares():
            sources, wordings = _first_alike(sources), _first_alike(sources ^ wordings)
            counts = np.bincount(wordings, minlength=len(rows))
            order = np.lexsort((-counts, is_faulty[self._pairs[rows]], counts == 0, sources))
            best, usual = order[starts_run(sources[order])], np.zeros_like(sources)
            usual[sources[best]] = best
            usual = usual[sources]
            others[rows] = np.column_stack([self._pairs[rows[usual]], counts[usual] * (wordings != usual)])
        for span in block_slices(len(others)):
            for row in map(int, span.start + np.flatnonzero(others[span, 1])):
                pair, (first, count) = int(self._pairs[row]), others[row].tolist()
                places = self._place(first, pair) + f" and {count - 1:,} more" * (count > 1)
                reason = f'the same source is translated as "{_shortened(self._written[first].target)}" at {places}'
                yield Remark("conflict", pair, reason, group=first)

    def _shares(self) -> Iterator[tuple[np.ndarray, ...]]:
        """Some rows at a time, with their three hashes. Those of one source come together."""
        count = -(-len(self._pairs) // _ROWS_AT_ONCE)
        for share in range(count):
            found = []
            for span in block_slices(len(self._pairs)):
                rows = span.start + np.flatnonzero(self._hashes[span, 0] % count == share)
                found.append(np.column_stack([rows, self._hashes[rows]]))
            yield tuple(np.concatenate(found).T)

    def _place(self, pair: int, seen_from: int) -> str:
        """As its reader would look for it. A line alone may be any sheet's, or hold all of an XML file."""
        (file, line, _), (own_file, own_line, _) = self._bitext.origin(pair), self._bitext.origin(seen_from)
        key = str(self._bitext.file_and_id(pair)[1])
        if file is None or (file, line) == (own_file, own_line):
            return f"{'row' if file is None else 'id'} {key}"
        # A catalogue's id is its source.
        is_telling = key != str(line) and not key.endswith(self._written[pair].source) and len(key) <= _LONGEST_ID
        return f"id {key}, " * is_telling + f"line {line:,}" + f" of {file}" * (file != own_file)


def _hashes(pair: WrittenPair) -> tuple[int, ...]:
    source, target = " ".join(pair.source.split()), " ".join(pair.target.split())
    texts = f"s{pair.context}\0{source}", "\0".join(["t", target, *pair.all_forms]), _wording(target)
    digests = (blake2b(text.encode(errors="replace"), digest_size=8).digest() for text in texts)
    return tuple(int.from_bytes(digest, signed=True) for digest in digests)


def _wording(target: str) -> str:
    return "w" + fold(_NOT_WORDING.sub("", unescaped(target)))


def _first_alike(keys: np.ndarray) -> np.ndarray:
    """For each key, the place of the first that is equal to it."""
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    return firsts[groups]


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "..."
