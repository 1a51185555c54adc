"""Each linked word's share of its source word's links, with doubtful links discounted."""

import numpy as np

from syntalign.counting.linked_words import count_links
from syntalign.counting.tally import totals
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.lexicon import Lexicon
from syntalign.data.spelling import word_form


def build_lexicon(bitext: Bitext, alignments: Alignments, *, keep_case: bool = False) -> Lexicon:
    source, target = (text.merged(word_form(keep_case)) for text in (bitext.source, bitext.target))
    sources, targets, counts, weights, _ = count_links(Bitext(source, target), alignments).without_strays()
    links = totals(sources, counts)
    scores = np.round(weights / links, 6)
    order = np.lexsort((-totals(targets, counts), -counts, -scores, sources, -links))
    return Lexicon(source.vocabulary, target.vocabulary, sources[order], targets[order], scores[order], counts[order])
