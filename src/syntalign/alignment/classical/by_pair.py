"""The E-step pair by pair, for any model.

Each chunk of pairs returns short lists of counts, which are summed exactly. The result therefore does not depend on
the number of threads or machines, and no thread holds a copy of the table.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from syntalign.alignment.classical.corpus import Corpus
from syntalign.alignment.classical.grid import Grid
from syntalign.alignment.classical.lexicon import Lexicon, WordCounts
from syntalign.alignment.classical.stage import Inference
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.passes import sum_over
from syntalign.runtime.sums import Counts, as_table

# A link less likely than this is not counted.
LEAST_POSTERIOR = 1e-5

# A grid's inference, and counts for each of the model's own tables.
Expect = Callable[[Grid], tuple[Inference, list[Counts]]]


class Expectations(NamedTuple):
    words: WordCounts
    tables: list[np.ndarray]
    log_likelihood: float


def expect_by_pair(expect: Expect, table_sizes: Sequence[int], lexicon: Lexicon, corpus: Corpus) -> Expectations:
    """One pass over the corpus."""
    given, generated, lexicon = corpus.given.sentences, corpus.generated.sentences, lexicon.indexed()

    def count(chunk: Chunk) -> list[Counts]:
        grid, slots = lexicon.look_up(given.part(chunk), generated.part(chunk))
        inference, own = expect(grid)
        links = Counts.of(inference.posteriors, LEAST_POSTERIOR)
        return [Counts(slots[links.indices], links.amounts), *own, Counts.each(inference.log_likelihoods.sum())]

    sizes = [lexicon.slot_count, *table_sizes, 1]
    sums = sum_over(
        corpus.chunks, count, sizes, threads=corpus.threads, description=corpus.task, advance=corpus.advance
    )
    words, *tables, log_likelihood = map(as_table, sums, sizes)
    return Expectations(corpus.with_known(lexicon.word_counts(words)), tables, float(log_likelihood[0]))
