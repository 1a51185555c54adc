"""Relative frequencies of links, counted as Moses counts them."""

from collections.abc import Iterator, Sequence

import numpy as np

from syntalign.counting.stretches import Stretch, stretches
from syntalign.counting.tally import Tally, pair_keys, split_keys, tallied
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.translation_tables import EMPTY_WORD, WordTable
from syntalign.data.vocabulary import Vocabulary

# A side's new vocabulary, which holds the empty word, and the id there of each of the text's words.
Renaming = tuple[Vocabulary, np.ndarray]


def count_words(bitext: Bitext, alignments: Alignments, renamings: Sequence[Renaming]) -> WordTable:
    """A pair that has no links because it is too long, or has an empty side, says nothing about NULL."""
    counted = (bitext.alignable_lengths()[0] > 0) | (np.diff(alignments.offsets) > 0)
    source_null, target_null = (np.array(words.index[EMPTY_WORD]) for words, _ in renamings)

    def links() -> Iterator[Tally]:
        for stretch in stretches(bitext, alignments):
            sources, targets = stretch_words(bitext, stretch, renamings)
            source, target = stretch.halves
            alone = [(half.fertility == 0) & counted[stretch.pairs.start + half.sentences] for half in stretch.halves]
            linked = pair_keys(sources[source.ends], targets[target.ends])
            keys = np.concatenate(
                [linked, pair_keys(sources[alone[0]], target_null), pair_keys(source_null, targets[alone[1]])]
            )
            yield keys, np.ones_like(keys)

    keys, counts = tallied(links(), (np.add,))
    return WordTable((renamings[0][0], renamings[1][0]), *split_keys(keys), counts)


def stretch_words(bitext: Bitext, stretch: Stretch, renamings: Sequence[Renaming]) -> list[np.ndarray]:
    sides = zip((bitext.source, bitext.target), stretch.halves, renamings, strict=True)
    return [ids[text.tokens.values[half.span]] for text, half, (_, ids) in sides]


class LexicalWeights:
    """Each token's factor in a phrase's lexical weight: its mean probability given its linked words, or given NULL.

    A consistent pair of phrases holds all the links of its words, so the factor is the same in every phrase.
    """

    def __init__(self, table: WordTable) -> None:
        self._keys = pair_keys(table.sources, table.targets)
        self._probabilities = table.probabilities(given_side=1), table.probabilities(given_side=0)
        self._nulls = [np.array(words.index[EMPTY_WORD]) for words in table.words]

    def factors(self, stretch: Stretch, words: Sequence[np.ndarray]) -> list[np.ndarray]:
        links = self._rows(words[0][stretch.source.ends], words[1][stretch.target.ends])
        alone = self._rows(words[0], self._nulls[1]), self._rows(self._nulls[0], words[1])
        return [
            np.where(
                half.fertility > 0,
                np.bincount(half.ends, probabilities[links], len(half)) / np.maximum(half.fertility, 1),
                probabilities[rows],
            )
            for half, probabilities, rows in zip(stretch.halves, self._probabilities, alone, strict=True)
        ]

    def _rows(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._keys[:-1], pair_keys(sources, targets))
