"""How often each two words are linked: the one count behind the dictionary, the page's words and the vectors."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from syntalign.counting.phrase_pairs import aligned_chunks
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.tally import Tally, pair_keys, split_keys, sum_by_key, totals

_CONFIDENCE_POWER = 3
_SMALL_SHARE = 0.01


class LinkedWords(NamedTuple):
    """A row for each two words, in order of source and then target id."""

    sources: np.ndarray
    targets: np.ndarray
    counts: np.ndarray
    weights: np.ndarray  # The counts, with doubtful links and those inside groups discounted.
    examples: np.ndarray  # The least rank of the sentence pairs that have the link.

    def taken(self, rows: np.ndarray) -> "LinkedWords":
        return LinkedWords(*(column[rows] for column in self))

    def without_strays(self) -> "LinkedWords":
        """A word such as `nicht` collects stray links from everywhere, so a small share of a word's links weighs less.

        A row with a small share of both its words' links is left out, unless one of them has none with more.
        """
        shares = [self.counts / totals(words, self.counts) for words in (self.sources, self.targets)]
        kept, smaller = np.maximum(*shares) >= _SMALL_SHARE, np.minimum(*shares)
        for words in (self.sources, self.targets):
            largest = np.zeros(words.max(initial=0) + 1, np.int64)
            np.maximum.at(largest, words, self.counts)
            kept |= self.counts == largest[words]
        return self._replace(weights=self.weights * smaller / (smaller + _SMALL_SHARE)).taken(kept)


def count_links(
    bitext: Bitext, alignments: Alignments, ranks: np.ndarray | None = None, skipped: np.ndarray | None = None
) -> LinkedWords:
    """Count links that fit the text, by its own word ids.

    `ranks` orders the sentence pairs as examples, by default as they stand. `skipped` marks source tokens to leave out.
    """

    def parts() -> Iterator[Tally]:
        for chunk in aligned_chunks(bitext, alignments):
            source, target = chunk.sides
            keys = pair_keys(
                bitext.source.tokens.values[source.span][source.ends],
                bitext.target.tokens.values[target.span][target.ends],
            )
            # A link within a group, as from `rainy` and `season` to `Regenzeit`, joins only part of a translation.
            weights = 1 / (source.fertility[source.ends] * target.fertility[target.ends]) ** 2
            if alignments.scores is not None:
                weights *= alignments.scores[slice(*alignments.offsets[list(chunk.pairs)])] ** _CONFIDENCE_POWER
            pairs = chunk.pairs.start + source.sentences[source.ends]
            columns = keys, np.ones_like(keys), weights, pairs if ranks is None else ranks[pairs]
            counted = slice(None) if skipped is None else ~skipped[source.span][source.ends]
            yield tuple(column[counted] for column in columns)

    keys, *columns = sum_by_key(parts(), (np.add, np.add, np.minimum))
    return LinkedWords(*split_keys(keys), *columns)
