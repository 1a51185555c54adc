"""How many sentence pairs hold each word, and each source word with each target word.

Counting by token, each source token with each target token of its pair is one event, where otherwise each pair is.
"""

from typing import NamedTuple

import numpy as np

from syntalign.alignment.classical.corpus import Language
from syntalign.data.ragged import check_ids, check_offsets, offsets_from
from syntalign.runtime.chunks import Chunk, map_in_order, split_by_cost
from syntalign.runtime.progress import progress
from syntalign.runtime.store import Stored

_WORD_PAIRS_IN_A_CHUNK = 1 << 22


class Counts(NamedTuple):
    """Source word e occurs with the rising `partners[starts[e]:starts[e + 1]]`, as often as `together` says."""

    source: np.ndarray  # int64, like the next two
    target: np.ndarray
    starts: np.ndarray
    partners: np.ndarray  # int32
    together: np.ndarray  # float32


def count(source: Language, target: Language, by_token: bool, threads: int) -> tuple[Counts, int]:
    """The counts, and the number of events."""
    from scipy.sparse import csr_array

    def presence(language: Language) -> csr_array:
        words, starts = language.sentences
        shape = len(starts) - 1, len(language.vocabulary)
        matrix = csr_array((np.ones(len(words), np.int64), words.astype(np.int32), starts.copy()), shape)
        matrix.sum_duplicates()
        if not by_token:
            matrix.data[:] = 1
        return matrix

    def rows(chunk: Chunk) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        product = pairs_by_word[chunk.start : chunk.stop] @ words_by_pair
        product.sort_indices()
        return np.diff(product.indptr), product.indices.astype(np.int32), product.data.astype(np.float32)

    pairs_by_word, words_by_pair = presence(source).T.tocsr(), presence(target)
    costs = pairs_by_word @ np.diff(words_by_pair.indptr).astype(np.int64)
    chunks, parts = split_by_cost(costs, _WORD_PAIRS_IN_A_CHUNK), []
    with progress("Counting word pairs", len(chunks)) as advance:
        for part in map_in_order(rows, chunks, threads):
            parts.append(part)
            advance(1)
    lengths, partners, together = map(np.concatenate, zip(*parts, strict=True))
    rows_of, columns_of = source.sentences.lengths, target.sentences.lengths
    if not by_token:
        rows_of = columns_of = np.ones_like(rows_of)
    alone = pairs_by_word @ columns_of, words_by_pair.T @ rows_of
    return Counts(*alone, offsets_from(lengths), partners, together), int(rows_of @ columns_of)


def restore_counts(stored: Stored, source_words: int, target_words: int, events: int) -> Counts:
    partners = stored.array("partners", np.int32, None)
    counts = Counts(
        stored.array("source", np.int64, source_words),
        stored.array("target", np.int64, target_words),
        stored.array("starts", np.int64, source_words + 1),
        partners,
        stored.array("together", np.float32, len(partners)),
    )
    check_offsets(counts.starts, len(partners))
    check_ids(partners, target_words)
    for numbers in (counts.source, counts.target, counts.together):
        check_ids(numbers, 2 * events, lowest=1)  # Roomy, since float32 may round up.
    return counts
