"""Relative frequencies of links, counted as Moses counts them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from syntalign.counting.phrase_pairs import AlignedChunk, aligned_chunks
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.tally import Tally, pair_keys, split_keys, sum_by_key
from syntalign.data.vocabulary import Vocabulary

# A side's new vocabulary, which holds the empty word, and the id there of each of the text's words.
Renaming = tuple[Vocabulary, np.ndarray]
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


def count_words(bitext: Bitext, alignments: Alignments, renamings: Sequence[Renaming]) -> WordTable:
    """A pair that has no links because it is too long, or has an empty side, says nothing about NULL."""
    counted = (bitext.alignable_lengths()[0] > 0) | (np.diff(alignments.offsets) > 0)
    source_null, target_null = (np.array(words.index[EMPTY_WORD]) for words, _ in renamings)

    def links() -> Iterator[Tally]:
        for chunk in aligned_chunks(bitext, alignments):
            sources, targets = chunk_words(bitext, chunk, renamings)
            source, target = chunk.sides
            alone = [(side.fertility == 0) & counted[chunk.pairs.start + side.sentences] for side in chunk.sides]
            linked = pair_keys(sources[source.ends], targets[target.ends])
            keys = np.concatenate(
                [linked, pair_keys(sources[alone[0]], target_null), pair_keys(source_null, targets[alone[1]])]
            )
            yield keys, np.ones_like(keys)

    keys, counts = sum_by_key(links(), (np.add,))
    return WordTable((renamings[0][0], renamings[1][0]), *split_keys(keys), counts)


def chunk_words(bitext: Bitext, chunk: AlignedChunk, renamings: Sequence[Renaming]) -> list[np.ndarray]:
    sides = zip((bitext.source, bitext.target), chunk.sides, renamings, strict=True)
    return [ids[text.tokens.values[side.span]] for text, side, (_, ids) in sides]


class LexicalWeights:
    """Each token's factor in a phrase's lexical weight: its mean probability given its linked words, or given NULL.

    A consistent pair of phrases holds all the links of its words, so the factor is the same in every phrase.
    """

    def __init__(self, table: WordTable) -> None:
        self._keys = pair_keys(table.sources, table.targets)
        self._probabilities = table.probabilities(given_side=1), table.probabilities(given_side=0)
        self._nulls = [np.array(words.index[EMPTY_WORD]) for words in table.words]

    def factors(self, chunk: AlignedChunk, words: Sequence[np.ndarray]) -> list[np.ndarray]:
        links = self._rows(words[0][chunk.source.ends], words[1][chunk.target.ends])
        alone = self._rows(words[0], self._nulls[1]), self._rows(self._nulls[0], words[1])
        return [
            np.where(
                side.fertility > 0,
                np.bincount(side.ends, probabilities[links], len(side)) / np.maximum(side.fertility, 1),
                probabilities[rows],
            )
            for side, probabilities, rows in zip(chunk.sides, self._probabilities, alone, strict=True)
        ]

    def _rows(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._keys[:-1], pair_keys(sources, targets))
