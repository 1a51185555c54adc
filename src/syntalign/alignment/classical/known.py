"""Word pairs that are known before training, as counts that every E-step adds to its own."""

from typing import NamedTuple

import numpy as np

from syntalign.alignment.classical.lexicon import WordCounts
from syntalign.data.priors import Priors
from syntalign.data.ragged import offsets_from
from syntalign.data.vocabulary import UNKNOWN, Vocabulary, fold


class KnownPairs(NamedTuple):
    """Distinct pairs, in order of generated and then given word."""

    given: np.ndarray  # int64 ids, like the next
    generated: np.ndarray
    counts: np.ndarray

    def added_to(self, found: WordCounts) -> WordCounts:
        lengths = np.diff(found.starts)
        keys = np.repeat(np.arange(len(lengths)) << 32, lengths) | found.given
        own_keys = self.generated << 32 | self.given
        places = np.searchsorted(own_keys[:-1], keys)
        matched = np.flatnonzero(own_keys[places] == keys)
        counts = found.counts.copy()
        counts[matched] += self.counts[places[matched]]
        new = np.setdiff1d(np.arange(len(own_keys)), places[matched])
        at = found.starts[self.generated[new]]
        return WordCounts(
            offsets_from(lengths + np.bincount(self.generated[new], minlength=len(lengths))),
            np.insert(found.given, at, self.given[new]),
            np.insert(counts, at, self.counts[new]),
            found.partners + np.bincount(self.given[new], minlength=len(found.partners)),
        )


def known_pairs(priors: Priors | None, given: Vocabulary, generated: Vocabulary, *, forward: bool) -> KnownPairs | None:
    """The priors' word pairs that both vocabularies hold, if any. `forward` says that the source is the given side."""
    lexical = priors.lexical if priors else {}
    rows = [(fold(first), fold(second), count) for (first, second), count in lexical.items() if first and second]
    sources, targets, counts = zip(*rows, strict=True) if rows else ((), (), ())
    ids = given.ids(sources if forward else targets), generated.ids(targets if forward else sources)
    kept = (ids[0] != UNKNOWN) & (ids[1] != UNKNOWN) & (np.array(counts) > 0)
    if not kept.any():
        return None
    keys, places = np.unique(ids[1][kept].astype(np.int64) << 32 | ids[0][kept], return_inverse=True)
    return KnownPairs(keys & 0xFFFFFFFF, keys >> 32, np.bincount(places, np.array(counts)[kept]))
