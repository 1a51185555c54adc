"""Pairs that have the same source: duplicates, and those whose targets conflict.

Hashes of the tokens show which pairs may be such. Only their text is fetched, and it too is compared by hashes.
"""

import re
from collections.abc import Iterator
from hashlib import blake2b

import numpy as np

from syntalign.corpus.rereading import WrittenPair, WrittenPairs
from syntalign.counting.tally import starts_run
from syntalign.data.bitext import Bitext
from syntalign.data.findings import Remark
from syntalign.data.vocabulary import fold, unescaped
from syntalign.runtime.mapped import block_slices, release_pages

_TOKENS_AT_ONCE = 1 << 18
# Tags, a mnemonic as Chinese and Japanese write it, spaces and punctuation.
_NOT_WORDING = re.compile(
    r"</?(?:[^<>\s]+ [^<>]*|[a-z]{1,3}/?)>|[(（][_&~]\w[)）]|[\s!-/:-@\[-`{-¿\u2000-\u206f\u3000-\u3003！-／：-？]"
)
_LONGEST_QUOTE = 80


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
        self._sources, self._targets, self._wordings = np.fromiter(
            (_hashes(written[pair]) for pair in map(int, pairs)), (np.int64, 3), len(pairs)
        ).T

    def duplicates(self) -> Iterator[Remark]:
        firsts = _first_alike(self._sources ^ self._targets)
        for row in map(int, np.flatnonzero(firsts != np.arange(len(firsts)))):
            pair, first = int(self._pairs[row]), int(self._pairs[firsts[row]])
            yield Remark("duplicate", pair, f"the same pair is at {self._place(first, pair)}", group=first)

    def conflicts(self, is_faulty: np.ndarray) -> Iterator[Remark]:
        """The usual target is the commonest sound one, or else the first. Case and punctuation make no other one."""
        sources, wordings = _first_alike(self._sources), _first_alike(self._sources ^ self._wordings)
        counts = np.bincount(wordings, minlength=len(wordings))
        order = np.lexsort((-counts, is_faulty[self._pairs] | (counts == 0), sources))
        best, usual = order[starts_run(sources[order])], np.zeros_like(sources)
        usual[sources[best]] = best
        for row in map(int, np.flatnonzero(wordings != usual[sources])):
            other = usual[sources[row]]
            pair, first, more = int(self._pairs[row]), int(self._pairs[other]), int(counts[other]) - 1
            places = self._place(first, pair) + f" and {more:,} more" * (more > 0)
            reason = f'the same source is translated as "{_shortened(self._written[first].target)}" at {places}'
            yield Remark("conflict", pair, reason, group=first)

    def _place(self, pair: int, seen_from: int) -> str:
        """As its reader would look for it: by its line, unless that does not tell it from the other."""
        (file, line, _), (own_file, own_line, _) = self._bitext.origin(pair), self._bitext.origin(seen_from)
        if file is None or (file, line) == (own_file, own_line):
            return f"id {self._bitext.file_and_id(pair)[1]}"
        return f"line {line:,}" + f" of {file}" * (file != own_file)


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
