"""Alignments as sets of links."""

import numpy as np

from syntalign.data.alignments import Alignments


def link_keys(*several: Alignments) -> list[np.ndarray]:
    """An int64 for each link that compares as its (pair, source, target) does, across all the alignments given."""
    size = 1 + max(int(alignments.links.max(initial=0)) for alignments in several)
    if max(map(len, several)) * size * size < 2**63:
        return [(each.pair_numbers() * size + each.links[:, 0]) * size + each.links[:, 1] for each in several]
    triples = np.concatenate([np.column_stack([each.pair_numbers(), each.links]) for each in several])
    ranks = np.unique(triples, axis=0, return_inverse=True)[1].ravel()
    return np.split(ranks, np.cumsum([len(each.links) for each in several])[:-1])


def distinct_order(alignments: Alignments) -> np.ndarray | None:
    """The numbers of the links in sorted order, keeping the first of equal ones; None if they stand so already."""
    (keys,) = link_keys(alignments)
    return None if (keys[1:] > keys[:-1]).all() else np.unique(keys, return_index=True)[1]


def normalized(alignments: Alignments) -> Alignments:
    """The same links, sorted, each once."""
    order = distinct_order(alignments)
    return alignments if order is None else take_links(alignments, order)


def take_links(alignments: Alignments, numbers: np.ndarray) -> Alignments:
    """The links with these numbers, which must come pair by pair."""
    # Within a pair the numbers may be in any order: each still lies on the right side of every offset.
    offsets = np.searchsorted(numbers, alignments.offsets).astype(np.int64, copy=False)
    scores = None if alignments.scores is None else alignments.scores[numbers]
    return Alignments(alignments.links.take(numbers, axis=0), offsets, scores)


def shared_link_mask(alignments: Alignments, other: Alignments) -> np.ndarray:
    """For each link, whether the same pair of `other` has it too."""
    keys, other_keys = link_keys(alignments, other)
    return np.isin(keys, other_keys)


def extents(alignments: Alignments) -> np.ndarray:
    """For each pair, the fewest source and target tokens that its links need."""
    needed = np.zeros((len(alignments), 2), np.int64)
    linked = np.flatnonzero(np.diff(alignments.offsets))
    needed[linked] = np.maximum.reduceat(alignments.links, alignments.offsets[linked]).astype(np.int64) + 1
    return needed
