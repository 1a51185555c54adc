"""What the default aligner's tables say about each cell's two words."""

import numpy as np

from syntalign.alignment.joint.spelling import ALPHABET, Spellings, likeness, mark_letters
from syntalign.alignment.joint.table import Table, look_up
from syntalign.runtime.jit import kernel


def link_counts(table: Table, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """How often each source entry is linked to its target entry in the corpus."""
    counts = np.empty(len(sources), np.float32)
    _look_up(table, sources, targets, counts)
    return counts


def likenesses(source: Spellings, target: Spellings, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The share of their letters that each source word and its target word have in common, in order."""
    shares = np.empty(len(sources), np.float32)
    _compare((source, target), sources, targets, np.zeros(ALPHABET, np.int64), shares)
    return shares


@kernel
def _look_up(table: Table, sources: np.ndarray, targets: np.ndarray, counts: np.ndarray) -> None:
    for cell in range(len(counts)):
        first = table.rows[sources[cell]]
        counts[cell] = look_up(table, first, table.rows[sources[cell] + 1] - first, targets[cell])


@kernel
def _compare(
    spellings: tuple[Spellings, Spellings],
    sources: np.ndarray,
    targets: np.ndarray,
    marks: np.ndarray,
    shares: np.ndarray,
) -> None:
    source, target = spellings
    for cell in range(len(shares)):
        word = sources[cell]
        if cell == 0 or word != sources[cell - 1]:
            if cell:
                mark_letters(source, sources[cell - 1], marks)
            mark_letters(source, word, marks)
        shares[cell] = likeness(marks, source.offsets[word + 1] - source.offsets[word], target, targets[cell])
