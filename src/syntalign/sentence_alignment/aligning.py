"""Sentence alignment of any number of document pairs, which learn together."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from syntalign.sentence_alignment.beads import Beads, Sentences

# For each sentence, one row of unit length for each of its pieces.
Encode = Callable[[Sequence[str]], Iterable[np.ndarray]]


def align_documents(
    pairs: Sequence[tuple[Sentences, Sentences]],
    *,
    translations: Iterable[tuple[str, str, float]] = (),
    encode: Encode | None = None,
    threads: int | None = None,
) -> list[Beads]:
    """The beads of each pair. `translations` are known terms, each pair with the number of times that it counts."""
    return [_by_length(source, target) for source, target in pairs]


def _by_length(source: Sentences, target: Sentences) -> Beads:
    """Cut both documents wherever a sentence of each ends at about the same share of its text."""
    if not len(source) or not len(target):
        steps = np.arange(len(source) + len(target) + 1)
        corners = np.stack([steps * bool(len(source)), steps * bool(len(target))], axis=1)
        return Beads(corners, np.ones(len(steps) - 1), parallel=False)
    one, other = (np.cumsum([0] + [len(text) + 1 for text in side.texts]) for side in (source, target))
    one, other = one / one[-1], other / other[-1]
    forward = np.rint(np.interp(one, other, np.arange(len(other)))).astype(np.int64)
    backward = np.rint(np.interp(other, one, np.arange(len(one)))).astype(np.int64)
    mutual = np.flatnonzero(backward[forward] == np.arange(len(one)))
    return Beads(np.stack([mutual, forward[mutual]], axis=1), np.full(len(mutual) - 1, 0.5), parallel=True)
