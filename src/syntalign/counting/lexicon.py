"""A dictionary from word links.

An entry's score is its share of the source word's links, discounted for the two usual kinds of false entry:

- A link within a group, as from `rainy` and `season` to `Regenzeit`, joins only part of a translation. It is
  divided by the square of the number of links at each of its ends.
- A word such as `nicht` collects stray links from everywhere. The score is multiplied by s / (s + `SMALL_SHARE`),
  where s is the entry's smaller share of its two words' links.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from syntalign.counting.stretches import stretches
from syntalign.counting.tally import Tally, pair_keys, split_keys, tallied, totals
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.lexicon import Lexicon
from syntalign.data.spelling import word_form

SMALL_SHARE = 0.01


def build_lexicon(bitext: Bitext, alignments: Alignments, *, keep_case: bool = False) -> Lexicon:
    """The dictionary of links that fit the text. Often linked words come first, each with its best entry first.

    An entry with a small share of both its words' links is left out, unless one of them has none with more.
    """
    source_words, source_ids = bitext.source.vocabulary.merged(word_form(keep_case))
    target_words, target_ids = bitext.target.vocabulary.merged(word_form(keep_case))
    pairs, counts, weights = tallied(_links(bitext, alignments, (source_ids, target_ids)), (np.add, np.add))
    sources, targets = (words.astype(np.int32) for words in split_keys(pairs))

    shares = [counts / totals(words, counts) for words in (sources, targets)]
    kept = (np.maximum(*shares) >= SMALL_SHARE) | _is_largest(sources, counts) | _is_largest(targets, counts)
    smaller = np.minimum(*shares)
    weights = weights * smaller / (smaller + SMALL_SHARE)
    sources, targets, counts, weights = sources[kept], targets[kept], counts[kept], weights[kept]

    links = totals(sources, counts)
    scores = np.round(weights / links, 6)
    order = np.lexsort((-totals(targets, counts), -counts, -scores, sources, -links))
    return Lexicon(source_words, target_words, sources[order], targets[order], scores[order], counts[order])


def _links(bitext: Bitext, alignments: Alignments, ids: Sequence[np.ndarray]) -> Iterator[Tally]:
    """Each link's two words, its count and its weight."""
    for stretch in stretches(bitext, alignments):
        sides = zip((bitext.source, bitext.target), stretch.halves, ids, strict=True)
        keys = pair_keys(*(own[text.tokens.values[half.span][half.ends]] for text, half, own in sides))
        yield keys, np.ones_like(keys), stretch.link_weights()


def _is_largest(words: np.ndarray, counts: np.ndarray) -> np.ndarray:
    largest = np.zeros(words.max(initial=0) + 1, np.int64)
    np.maximum.at(largest, words, counts)
    return counts == largest[words]
