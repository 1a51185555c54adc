"""Expectation maximisation: what a stage of training provides, and two ways to run its E-step."""

from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from syntalign.alignment.shared.corpus import Corpus, Occurrences
from syntalign.alignment.shared.grid import (
    NULL_AS_A_WORD,
    DiagonalPrior,
    Grid,
    Sentences,
    curve_start,
    diagonal_weight,
    null_probability,
    plain,
)
from syntalign.alignment.shared.lexicon import LEAST_COUNT, Arrays, LexicalTable, StoredDirection, WordCounts
from syntalign.data.bitext import MAX_LENGTH
from syntalign.data.ragged import offsets_from
from syntalign.runtime.chunks import Chunk, split_by_cost
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.passes import results_over, sum_over
from syntalign.runtime.prefetch import prefetch
from syntalign.runtime.sums import Counts, as_table


class Inference(NamedTuple):
    posteriors: np.ndarray  # A grid's cells; each row sums to 1.
    log_likelihoods: np.ndarray  # By pair.


class StageUpdate(NamedTuple):
    """The parameters after one iteration, and the corpus's log-likelihood before it."""

    stage: "Stage"
    lexicon: LexicalTable
    log_likelihood: float


class GridModel(Protocol):
    """What it takes to align a grid, given its emissions."""

    def infer(self, grid: Grid) -> Inference: ...

    def decode(self, grid: Grid) -> tuple[np.ndarray, Inference]:
        """Each generated word's link, as int64, in the likeliest alignment; and the result of `infer`."""


class Stage(GridModel, Protocol):
    """A model's parameters other than the lexicon. They never change: an iteration returns new ones."""

    name: ClassVar[str]

    @classmethod
    def start(cls, previous: "Stage | None", lexicon: LexicalTable, corpus: Corpus) -> "Stage":
        """The first parameters, taking over from the stage before."""

    @classmethod
    def restore(cls, saved: StoredDirection, seed: "Stage | None") -> "Stage":
        """Read what `arrays` gave. Models 3 to 5 are handed the stage whose alignments they start from."""

    def arrays(self) -> Arrays: ...

    def iterate(self, lexicon: LexicalTable, corpus: Corpus) -> StageUpdate: ...

    def best_links(self, grid: Grid) -> np.ndarray:
        return self.decode(grid)[0]


# The E-step pair by pair, for any model.
#
# Each chunk of pairs returns short lists of counts, which are summed exactly. The result therefore does not depend on
# the number of threads or machines, and no thread holds a copy of the table.

# A link less likely than this is not counted.
LEAST_POSTERIOR = 1e-5

# A grid's inference, and counts for each of the model's own tables.
EStep = Callable[[Grid], tuple[Inference, list[Counts]]]


class Expectations(NamedTuple):
    words: WordCounts
    tables: list[np.ndarray]
    log_likelihood: float


def e_step_by_pair(e_step: EStep, table_sizes: Sequence[int], lexicon: LexicalTable, corpus: Corpus) -> Expectations:
    """One pass over the corpus."""
    given, generated, lexicon = corpus.given.sentences, corpus.generated.sentences, lexicon.indexed()

    def count(chunk: Chunk) -> list[Counts]:
        grid, slots = lexicon.look_up(given.part(chunk), generated.part(chunk))
        inference, own = e_step(grid)
        links = Counts.of(inference.posteriors, LEAST_POSTERIOR)
        return [Counts(slots[links.indices], links.amounts), *own, Counts.each(inference.log_likelihoods.sum())]

    sizes = [lexicon.slot_count, *table_sizes, 1]
    sums = sum_over(
        corpus.chunks, count, sizes, threads=corpus.threads, description=corpus.task, advance=corpus.advance
    )
    words, *tables, log_likelihood = map(as_table, sums, sizes)
    return Expectations(corpus.with_known(lexicon.word_counts(words)), tables, float(log_likelihood[0]))


# The E-step word by word, for Model 1 and the diagonal model.
#
# There a word's link depends on no other link, so the corpus can be visited in any order. Taking all occurrences of one
# generated word together turns its part of the lexicon into a dense array: nothing is hashed, one thread owns each
# count, and the first pass discovers which words occur together.

_CELLS_A_CHUNK = 1 << 21
_AHEAD = 4


class PassTotals(NamedTuple):
    """Sums over the generated words."""

    log_likelihood: float
    null_links: float
    distance: float  # Of the other links from the diagonal.


class _PassInput(NamedTuple):
    given: Sentences
    generated: Sentences
    occurrences: Occurrences
    prior: DiagonalPrior
    origin: float  # The number that the first generated position has when distances are measured.


class _WordBuffers(NamedTuple):
    """The current generated word's dense arrays, by given id."""

    probabilities: np.ndarray
    counts: np.ndarray
    met: np.ndarray  # The given ids with a count, in order of meeting.
    scores: np.ndarray  # By position, for one occurrence.
    totals: np.ndarray  # As in `PassTotals`, for the whole chunk.


def e_step_by_word(
    lexicon: LexicalTable, corpus: Corpus, tension: float, null: float, origin: float = 1.0
) -> tuple[WordCounts, PassTotals]:
    """One pass over the corpus under a diagonal prior."""
    given, generated, cells = corpus.given.sentences, corpus.generated.sentences, corpus.occurrences.cells
    text = _PassInput(
        given, generated, corpus.occurrences, DiagonalPrior.covering(given, generated, tension, null), origin
    )
    table = (lexicon.starts, lexicon.given, lexicon.probabilities, lexicon.unlisted)
    ids, all_cells = len(lexicon.unlisted), cells.sum()

    def count(chunk: Chunk) -> list[np.ndarray]:
        capacity = np.minimum(cells[chunk.start : chunk.stop], ids).sum()
        starts, partners = np.zeros(chunk.size + 1, np.int64), np.zeros(ids, np.int64)
        found = WordCounts(starts, np.empty(capacity, np.uint32), np.empty(capacity), partners)
        met = np.empty(ids + 1, np.uint32)
        column = _WordBuffers(table[-1].copy(), np.zeros(ids), met, np.empty(MAX_LENGTH), np.zeros(3))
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
    return corpus.with_known(counted), PassTotals(*totals.tolist())


@inlined
def _fetch_ahead(text: _PassInput, at: int) -> None:
    """Occurrences are scattered over the corpus. Fetch where a later one's pair starts, and a nearer one's words."""
    pairs = text.occurrences.pairs
    far, near = pairs[min(at + 2 * _AHEAD, len(pairs) - 1)], pairs[min(at + _AHEAD, len(pairs) - 1)]
    prefetch(text.given.starts, far)
    prefetch(text.generated.starts, far)
    first, end = text.given.starts[near], text.given.starts[near + 1]
    for token in (first, first + end >> 1, end - 1):
        prefetch(text.given.words, token)


@inlined
def _count_occurrence(text: _PassInput, pair: int, j: int, column: _WordBuffers, met: int) -> int:
    """Add one occurrence's posteriors to the column, and return how many given words it has now met."""
    prior, first = text.prior, text.given.starts[pair]
    length = text.given.starts[pair + 1] - first
    generated_length = text.generated.starts[pair + 1] - text.generated.starts[pair]
    curve, at = curve_start(length), curve_start(generated_length) + j
    rising, falling = prior.rising[at], prior.falling[at]
    weights = scores = 0.0
    for i in range(length):
        weight = diagonal_weight(prior, curve + i, rising, falling)
        column.scores[i] = weight * column.probabilities[text.given.words[np.uint64(first + i)]]
        weights += weight
        scores += column.scores[i]
    null = null_probability(prior, length)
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
def _count_words(
    text: _PassInput, table: tuple[np.ndarray, ...], first: int, column: _WordBuffers, found: WordCounts
) -> None:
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


def uniform_lexicon(corpus: Corpus, listed: bool) -> LexicalTable:
    """Every translation is as likely. If `listed`, each pair of words that occur together has an entry."""
    words = len(corpus.generated.vocabulary)
    lexicon = LexicalTable.constant(len(corpus.given.vocabulary), words, 1 / words)
    if not listed:
        return lexicon
    counts = e_step_by_word(lexicon, corpus, 0.0, NULL_AS_A_WORD)[0]
    return LexicalTable(
        counts.starts, counts.given, np.full(len(counts.given), 1 / words, np.float32), lexicon.unlisted
    )
