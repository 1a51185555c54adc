"""A dictionary from word links: how often each two words were linked."""

import numpy as np
from scipy import sparse

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.lexicon import Lexicon
from syntalign.data.spelling import word_form
from syntalign.data.vocabulary import Vocabulary
from syntalign.runtime.chunks import split_by_cost

# An entry with less than this share of both its words' links is an alignment error, or too rare to matter.
MIN_SHARE = 0.01

_LINKS_AT_ONCE = 1 << 20


def build_lexicon(bitext: Bitext, alignments: Alignments, *, keep_case: bool = False) -> Lexicon:
    """The dictionary of links that fit the text. Often linked words come first, each with its best entry first."""
    source_words, target_words, table = _count_links(bitext, alignments, keep_case)
    sources, targets, counts = table.row, table.col, table.data
    source_totals, target_totals = np.bincount(sources, counts)[sources], np.bincount(targets, counts)[targets]
    kept = np.flatnonzero(
        (counts >= MIN_SHARE * np.minimum(source_totals, target_totals))
        | _is_most_frequent(sources, counts)
        | _is_most_frequent(targets, counts)
    )
    order = kept[np.lexsort((-target_totals[kept], -counts[kept], sources[kept], -source_totals[kept]))]
    scores = np.round(counts[order] / source_totals[order], 6)
    return Lexicon(source_words, target_words, sources[order], targets[order], scores, counts[order])


def _count_links(
    bitext: Bitext, alignments: Alignments, keep_case: bool
) -> tuple[Vocabulary, Vocabulary, sparse.coo_array]:
    texts = (bitext.source, bitext.target)
    vocabularies, form_ids = zip(*(text.vocabulary.merged(word_form(keep_case)) for text in texts), strict=True)
    shape = tuple(max(len(vocabulary), 1) for vocabulary in vocabularies)
    table = sparse.csr_array(shape, dtype=np.int64)
    link_counts = np.diff(alignments.offsets)
    for start, stop in split_by_cost(link_counts, _LINKS_AT_ONCE):
        links = alignments.links[alignments.offsets[start] : alignments.offsets[stop]]
        ends = []
        for side, text in enumerate(texts):
            positions = np.repeat(text.tokens.offsets[start:stop], link_counts[start:stop]) + links[:, side]
            ends.append(form_ids[side].take(text.tokens.values.take(positions)))
        pairs, counts = np.unique(ends[0].astype(np.int64) * shape[1] + ends[1], return_counts=True)
        table += sparse.csr_array((counts, np.divmod(pairs, shape[1])), shape)
    return vocabularies[0], vocabularies[1], table.tocoo()


def _is_most_frequent(words: np.ndarray, counts: np.ndarray) -> np.ndarray:
    most = np.zeros(words.max(initial=0) + 1, np.int64)
    np.maximum.at(most, words, counts)
    return counts == most[words]
