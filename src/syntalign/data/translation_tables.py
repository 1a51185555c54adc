"""Counts of linked words, and pairs of phrases, as machine translation systems take them."""

from typing import NamedTuple

import numpy as np

from syntalign.data.vocabulary import Vocabulary

# Stands for the empty word, and differs from the word NULL: no word in a table has a space.
EMPTY_WORD = "NULL "


class WordTable(NamedTuple):
    """How often words are linked, by source and then target id. A word without a link pairs with the empty word."""

    words: tuple[Vocabulary, Vocabulary]
    sources: np.ndarray
    targets: np.ndarray
    counts: np.ndarray

    def probabilities(self, given_side: int) -> np.ndarray:
        given = (self.sources, self.targets)[given_side]
        shares: np.ndarray = self.counts / np.bincount(given, self.counts)[given]
        return shares


class PhraseRows(NamedTuple):
    """Pairs of phrases. Every array has a row for each pair."""

    sources: np.ndarray  # int32 word ids, filled up with the id of the mark that ends a phrase
    targets: np.ndarray
    links: np.ndarray  # int32: for each target word, bit i says that source word i is linked to it
    scores: np.ndarray  # float64: p(f|e), lex(f|e), p(e|f), lex(e|f), or no columns
    counts: np.ndarray  # int64: of the target phrase, the source phrase and the pair, or no columns
