"""A dictionary from word links.

An entry's score is its share of the source word's links, discounted for the two usual kinds of false entry:

- A link within a group, as from `rainy` and `season` to `Regenzeit`, joins only part of a translation. It is
  divided by the square of the number of links at each of its ends.
- A word such as `nicht` collects stray links from everywhere. The score is multiplied by s / (s + `SMALL_SHARE`),
  where s is the entry's smaller share of its two words' links.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.lexicon import Lexicon
from syntalign.data.spelling import word_form
from syntalign.runtime.chunks import split_by_cost

SMALL_SHARE = 0.01

_LINKS_AT_ONCE = 1 << 19


class _Tally(NamedTuple):
    """For each pair of words, coded in one number: its links, and the same with groups discounted."""

    pairs: np.ndarray
    counts: np.ndarray
    weights: np.ndarray


def build_lexicon(bitext: Bitext, alignments: Alignments, *, keep_case: bool = False) -> Lexicon:
    """The dictionary of links that fit the text. Often linked words come first, each with its best entry first.

    An entry with a small share of both its words' links is left out, unless one of them has none with more.
    """
    source_words, source_ids = bitext.source.vocabulary.merged(word_form(keep_case))
    target_words, target_ids = bitext.target.vocabulary.merged(word_form(keep_case))
    tally = _merged(_link_tallies(bitext, alignments, (source_ids.astype(np.int64) << 32, target_ids)))
    sources, targets = (tally.pairs >> 32).astype(np.int32), tally.pairs.astype(np.int32)
    counts = tally.counts.astype(np.int64)

    shares = [counts / _totals(words, counts) for words in (sources, targets)]
    kept = (np.maximum(*shares) >= SMALL_SHARE) | _is_largest(sources, counts) | _is_largest(targets, counts)
    smaller = np.minimum(*shares)
    weights = tally.weights * smaller / (smaller + SMALL_SHARE)
    sources, targets, counts, weights = sources[kept], targets[kept], counts[kept], weights[kept]

    totals = _totals(sources, counts)
    scores = np.round(weights / totals, 6)
    order = np.lexsort((-_totals(targets, counts), -counts, -scores, sources, -totals))
    return Lexicon(source_words, target_words, sources[order], targets[order], scores[order], counts[order])


def _link_tallies(bitext: Bitext, alignments: Alignments, codes: Sequence[np.ndarray]) -> Iterator[_Tally]:
    """Each link as a tally of one, a chunk at a time. A pair's code is the sum of its words' codes."""
    link_counts = np.diff(alignments.offsets)
    for start, stop in split_by_cost(link_counts, _LINKS_AT_ONCE):
        links = alignments.links[alignments.offsets[start] : alignments.offsets[stop]]
        pairs, weights = np.zeros(len(links), np.int64), np.ones(len(links))
        for side, text in enumerate((bitext.source, bitext.target)):
            starts = text.tokens.offsets[start:stop]
            positions = np.repeat(starts - starts[0], link_counts[start:stop]) + links[:, side]
            pairs += codes[side].take(text.tokens.values[starts[0] :].take(positions))
            weights /= np.bincount(positions).take(positions) ** 2
        yield _Tally(pairs, np.ones(len(links)), weights)


def _merged(tallies: Iterator[_Tally]) -> _Tally:
    """Parts wait until they outgrow the sum so far, which keeps time near linear and memory near the result's."""
    parts = [_Tally(np.zeros(0, np.int64), np.zeros(0), np.zeros(0))]
    for tally in tallies:
        parts.append(_summed([tally]))
        if sum(len(part.pairs) for part in parts[1:]) > len(parts[0].pairs):
            parts = [_summed(parts)]
    return _summed(parts)


def _summed(parts: list[_Tally]) -> _Tally:
    pairs, counts, weights = map(np.concatenate, zip(*parts, strict=True))
    distinct, places = np.unique(pairs, return_inverse=True)
    return _Tally(distinct, np.bincount(places, counts), np.bincount(places, weights))


def _totals(words: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """For each entry, the links of its word."""
    return np.bincount(words, counts)[words]


def _is_largest(words: np.ndarray, counts: np.ndarray) -> np.ndarray:
    largest = np.zeros(words.max(initial=0) + 1, np.int64)
    np.maximum.at(largest, words, counts)
    return counts == largest[words]
