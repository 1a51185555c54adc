"""The default model's last step: each word's vector is blended with three other estimates of it.

1. Its context vector is added, as in GloVe.
2. The vector that its character n-grams give is added to its direction.
3. The mean direction of its translations is added to that one's. Words with a translation in common draw together.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from syntalign.counting.linked_words import count_links
from syntalign.counting.tally import totals
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.vectors import Ngrams, Vectors, unit_length
from syntalign.data.vocabulary import UNKNOWN, Vocabulary


class LinkCounts(NamedTuple):
    """Source word `pairs[k, 0]` was linked to target word `pairs[k, 1]` so often, with doubtful links discounted."""

    pairs: np.ndarray = np.zeros((0, 2), np.int32)
    counts: np.ndarray = np.zeros(0, np.float32)

    @classmethod
    def of(cls, bitext: Bitext, links: Alignments, words: Sequence[list[str]]) -> "LinkCounts":
        """The links between these source and target words, by their numbers. Their confidences play no part."""
        linked = count_links(bitext, Alignments(links.links, links.offsets)).without_strays()
        # The rounding and the order decide the vectors' last bits, which a seed must keep from release to release.
        of_source, of_target = (totals(side, linked.counts) for side in (linked.sources, linked.targets))
        shares = np.round(linked.weights / of_source, 6)
        order = np.lexsort((-of_target, -linked.counts, -shares, linked.sources, -of_source))
        every = cls(np.column_stack(linked[:2])[order], (shares * of_source)[order].astype(np.float32))
        return every.renumbered([bitext.source.vocabulary.words, bitext.target.vocabulary.words], words)

    def renumbered(self, old: Sequence[list[str]], new: Sequence[list[str]]) -> "LinkCounts":
        pairs = np.column_stack([Vocabulary(new[side]).ids(old[side])[self.pairs[:, side]] for side in (0, 1)])
        known = (pairs != UNKNOWN).all(axis=1)
        return LinkCounts(pairs[known], self.counts[known])

    def plus(self, other: "LinkCounts") -> "LinkCounts":
        pairs, places = np.unique(np.concatenate([self.pairs, other.pairs]), axis=0, return_inverse=True)
        counts = np.bincount(places.ravel(), np.concatenate([self.counts, other.counts]))
        return LinkCounts(pairs, counts.astype(np.float32))


def centred_sum(spaces: Sequence[Vectors]) -> Vectors:
    """Negative sampling pushes all of a language's words one way, and the languages not quite the same way."""
    matrix = sum(space.matrix for space in spaces[1:]) + spaces[0].matrix
    if len(matrix) > 1:
        matrix -= matrix.mean(axis=0, dtype="float64")
    return Vectors(spaces[0].words, matrix)


def with_spelling(vectors: Vectors) -> Vectors:
    directions = unit_length(vectors.matrix)
    directions += Ngrams(vectors.words, directions).of_all()
    return Vectors(vectors.words, directions)


def with_translations(sides: Sequence[Vectors], links: LinkCounts) -> list[Vectors]:
    """A translation weighs as its count squared, so that the usual one stays the nearest. The rows have length 1."""
    from scipy.sparse import csr_array

    directions, blended = [unit_length(side.matrix) for side in sides], []
    for side, other in ((0, 1), (1, 0)):
        rows, weights = links.pairs[:, side], links.counts.astype(np.float64) ** 2 + 1e-12
        shares = (weights / np.bincount(rows, weights)[rows]).astype(np.float32)
        means = csr_array((shares, (rows, links.pairs[:, other])), shape=(len(sides[side]), len(sides[other])))
        blended.append(Vectors(sides[side].words, unit_length(directions[side] + means @ directions[other])))
    return blended
