"""Passages that were left untranslated. They align perfectly, but must teach the table nothing."""

import numpy as np

from syntalign.runtime.jit import kernel
from syntalign.sentence_alignment.words import DocumentWords

_FEWEST_WORDS = 3  # A shorter run of equal text is more likely a name.
_FEWEST_WORDS_IF_CHANGED = 8
_SHARED = 0.85
_BEADS_AT_ONCE = 1 << 16


def find_copies(source: DocumentWords, target: DocumentWords, spans: np.ndarray) -> np.ndarray:
    """Which of these successive beads have the same words on both sides, or nearly."""
    checksums, words = (
        [np.diff(sums[spans[:, k::2]])[:, 0] for k, sums in enumerate(pair)]
        for pair in ((source.checksums, target.checksums), (source.words, target.words))
    )
    shared = np.zeros(len(spans))
    _share_stems(
        source.stems,
        source.offsets,
        target.stems,
        target.offsets,
        spans,
        np.zeros(len(source.counts), np.int32),
        shared,
    )
    equal = (checksums[0] == checksums[1]) | ((shared >= _SHARED) & (np.minimum(*words) >= _FEWEST_WORDS_IF_CHANGED))
    runs = np.cumsum(~equal)
    return np.asarray(equal & (np.bincount(runs, words[0] * equal)[runs] >= _FEWEST_WORDS))


def without_copies(side: DocumentWords, spans: np.ndarray) -> DocumentWords:
    """With hardly any count for the stems of these runs of sentences, which may be in the other language."""
    counts = side.counts.copy()
    for first in range(0, len(spans), _BEADS_AT_ONCE):
        counts -= 0.98 * np.bincount(side.tokens_of(spans[first : first + _BEADS_AT_ONCE])[0], minlength=len(counts))
    return side._replace(counts=counts)


@kernel
def _share_stems(
    source: np.ndarray,
    source_offsets: np.ndarray,
    target: np.ndarray,
    target_offsets: np.ndarray,
    spans: np.ndarray,
    unmatched: np.ndarray,
    shared: np.ndarray,
) -> None:
    """The share of each bead's longer side whose stems are on the other side too."""
    for bead in range(len(spans)):
        one = source[source_offsets[spans[bead, 0]] : source_offsets[spans[bead, 2]]]
        other = target[target_offsets[spans[bead, 1]] : target_offsets[spans[bead, 3]]]
        for stem in one:
            unmatched[stem] += 1
        for stem in other:
            if unmatched[stem] > 0:
                unmatched[stem] -= 1
                shared[bead] += 1 / max(len(one), len(other))
        for stem in one:
            unmatched[stem] = 0
