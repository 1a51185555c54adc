"""The E-step pair by pair, for any model.

Each chunk of pairs returns short lists of counts, and they are added in the corpus's order into one float64 table.
The result therefore does not depend on the number of threads, and no thread holds a copy of the table.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from syntalign.alignment.classical.corpus import Corpus
from syntalign.alignment.classical.grid import Grid
from syntalign.alignment.classical.lexicon import Lexicon, WordCounts
from syntalign.alignment.classical.stage import Inference
from syntalign.runtime.chunks import Chunk, map_in_order
from syntalign.runtime.jit import kernel

# A link less likely than this is not counted.
LEAST_POSTERIOR = 1e-5


class Counts(NamedTuple):
    """Amounts to add to a flat table. An index may repeat."""

    indices: np.ndarray  # int64
    amounts: np.ndarray  # float64

    @classmethod
    def of(cls, table: np.ndarray, least: float = 0.0) -> "Counts":
        indices = np.flatnonzero(table > least)
        return cls(indices, table[indices].astype(np.float64, copy=False))


# A grid's inference, and counts for each of the model's own tables.
Expect = Callable[[Grid], tuple[Inference, list[Counts]]]


class Expectations(NamedTuple):
    words: WordCounts
    tables: list[np.ndarray]
    log_likelihood: float


def expect_by_pair(expect: Expect, table_sizes: Sequence[int], lexicon: Lexicon, corpus: Corpus) -> Expectations:
    """One pass over the corpus."""

    def count(chunk: Chunk) -> tuple[Chunk, float, list[Counts]]:
        grid, slots = lexicon.look_up(corpus.given.sentences.part(chunk), corpus.generated.sentences.part(chunk))
        inference, own = expect(grid)
        links = Counts.of(inference.posteriors, LEAST_POSTERIOR)
        return chunk, float(inference.log_likelihoods.sum()), [Counts(slots[links.indices], links.amounts), *own]

    tables = [np.zeros(size) for size in (lexicon.slot_count, *table_sizes)]
    log_likelihood = 0.0
    for chunk, likelihood, lists in map_in_order(count, corpus.chunks, corpus.threads):
        log_likelihood += likelihood
        for table, counts in zip(tables, lists, strict=True):
            _add(table, counts.indices, counts.amounts)
        corpus.advance(chunk.size / corpus.chunks[-1].stop)
    return Expectations(corpus.with_known(lexicon.word_counts(tables[0])), tables[1:], log_likelihood)


@kernel
def _add(table: np.ndarray, indices: np.ndarray, amounts: np.ndarray) -> None:
    for at in range(len(indices)):
        table[indices[at]] += amounts[at]
