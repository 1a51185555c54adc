"""The E-step word by word, for Model 1 and the diagonal model.

There a word's link depends on no other link, so the corpus can be visited in any order. Taking all occurrences of one
generated word together turns its part of the lexicon into a dense array: nothing is hashed, one thread owns each
count, and the first pass discovers which words occur together.
"""

from typing import NamedTuple

import numpy as np

from syntalign.alignment.classical.corpus import Corpus, Occurrences
from syntalign.alignment.classical.integers import plain
from syntalign.alignment.classical.lexicon import LEAST_COUNT, Lexicon, WordCounts
from syntalign.alignment.classical.sentences import Sentences
from syntalign.alignment.classical.slant import Slant, closeness, curve_start, null_probability
from syntalign.data.bitext import MAX_LENGTH
from syntalign.data.ragged import offsets_from
from syntalign.runtime.chunks import Chunk, split_by_cost
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.passes import results_over
from syntalign.runtime.prefetch import prefetch

_CELLS_A_CHUNK = 1 << 21
_AHEAD = 4


class Totals(NamedTuple):
    """Sums over the generated words."""

    log_likelihood: float
    null_links: float
    distance: float  # Of the other links from the diagonal.


class _Text(NamedTuple):
    given: Sentences
    generated: Sentences
    occurrences: Occurrences
    slant: Slant
    origin: float  # The number that the first generated position has when distances are measured.


class _Column(NamedTuple):
    """The current generated word's dense arrays, by given id."""

    probabilities: np.ndarray
    counts: np.ndarray
    met: np.ndarray  # The given ids with a count, in order of meeting.
    scores: np.ndarray  # By position, for one occurrence.
    totals: np.ndarray  # As in `Totals`, for the whole chunk.


def expect_by_word(
    lexicon: Lexicon, corpus: Corpus, tension: float, null: float, origin: float = 1.0
) -> tuple[WordCounts, Totals]:
    """One pass over the corpus under a slanted prior."""
    given, generated, cells = corpus.given.sentences, corpus.generated.sentences, corpus.occurrences.cells
    text = _Text(given, generated, corpus.occurrences, Slant.covering(given, generated, tension, null), origin)
    table = (lexicon.starts, lexicon.given, lexicon.probabilities, lexicon.unlisted)
    ids, all_cells = len(lexicon.unlisted), cells.sum()

    def count(chunk: Chunk) -> list[np.ndarray]:
        room = np.minimum(cells[chunk.start : chunk.stop], ids).sum()
        starts, partners = np.zeros(chunk.size + 1, np.int64), np.zeros(ids, np.int64)
        found = WordCounts(starts, np.empty(room, np.uint32), np.empty(room), partners)
        met = np.empty(ids + 1, np.uint32)
        column = _Column(table[-1].copy(), np.zeros(ids), met, np.empty(MAX_LENGTH), np.zeros(3))
        _count_words(text, table, chunk.start, column, found)
        used, partnered = slice(starts[-1]), np.flatnonzero(partners).astype(np.uint32)
        listed = np.diff(starts), found.given[used].copy(), found.counts[used].copy()
        return [*listed, partnered, partners[partnered].astype(np.uint32), column.totals]

    lengths, words, counts, partners, totals = [], [], [], np.zeros(ids, np.int64), np.zeros(3)
    chunks = split_by_cost(cells, _CELLS_A_CHUNK)
    results = results_over(chunks, count, threads=corpus.threads, description=corpus.task)
    for chunk, (listed, given_words, amounts, partnered, met, sums) in zip(chunks, results, strict=True):
        lengths.append(listed)
        words.append(given_words)
        counts.append(amounts)
        partners[partnered] += met
        totals += sums
        corpus.advance(cells[chunk.start : chunk.stop].sum() / all_cells)
    starts = offsets_from(np.concatenate([*lengths, [0]]))
    counted = WordCounts(starts, np.concatenate(words), np.concatenate(counts), partners)
    return corpus.with_known(counted), Totals(*totals.tolist())


@inlined
def _fetch_ahead(text: _Text, at: int) -> None:
    """Occurrences are scattered over the corpus. Fetch where a later one's pair starts, and a nearer one's words."""
    pairs = text.occurrences.pairs
    far, near = pairs[min(at + 2 * _AHEAD, len(pairs) - 1)], pairs[min(at + _AHEAD, len(pairs) - 1)]
    prefetch(text.given.starts, far)
    prefetch(text.generated.starts, far)
    first, end = text.given.starts[near], text.given.starts[near + 1]
    for token in (first, first + end >> 1, end - 1):
        prefetch(text.given.words, token)


@inlined
def _count_occurrence(text: _Text, pair: int, j: int, column: _Column, met: int) -> int:
    """Add one occurrence's posteriors to the column, and return how many given words it has now met."""
    slant, first = text.slant, text.given.starts[pair]
    length = text.given.starts[pair + 1] - first
    generated_length = text.generated.starts[pair + 1] - text.generated.starts[pair]
    curve, at = curve_start(length), curve_start(generated_length) + j
    rising, falling = slant.rising[at], slant.falling[at]
    weights = scores = 0.0
    for i in range(length):
        weight = closeness(slant, curve + i, rising, falling)
        column.scores[i] = weight * column.probabilities[text.given.words[np.uint64(first + i)]]
        weights += weight
        scores += column.scores[i]
    null = null_probability(slant, length)
    null_score, scale = null * column.probabilities[-1], (1 - null) / weights
    likelihood = null_score + scale * scores
    scale /= likelihood
    offset, distance = 1 - (j + text.origin) * length / generated_length, 0.0
    for i in range(length):
        word, posterior = text.given.words[np.uint64(first + i)], scale * column.scores[i]
        column.met[np.uint64(met)] = word
        met += column.counts[word] == 0
        column.counts[word] += posterior
        distance += posterior * abs(i + offset)
    column.counts[-1] += null_score / likelihood
    column.totals[0] += np.log(likelihood)
    column.totals[1] += null_score / likelihood
    column.totals[2] += distance / length
    return met


@kernel
def _count_words(text: _Text, table: tuple[np.ndarray, ...], first: int, column: _Column, found: WordCounts) -> None:
    starts, given, probabilities, unlisted = table
    occurrences, used = text.occurrences, 0
    for word in range(first, first + len(found.starts) - 1):
        for entry in range(starts[word], starts[word + 1]):
            column.probabilities[given[entry]] = probabilities[entry]
        column.met[0], met = len(unlisted) - 1, plain(1)
        for at in range(occurrences.starts[word], occurrences.starts[word + 1]):
            _fetch_ahead(text, at)
            met = _count_occurrence(text, occurrences.pairs[at], occurrences.positions[at], column, met)
        for at in range(met):
            other = column.met[at]
            found.given[used], found.counts[used] = other, column.counts[other]
            used += column.counts[other] >= LEAST_COUNT
            found.partners[other] += 1
            column.counts[other] = 0
        found.starts[word - first + 1] = used
        for entry in range(starts[word], starts[word + 1]):
            column.probabilities[given[entry]] = unlisted[given[entry]]
