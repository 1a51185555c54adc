"""The text to train on, when its own pairs are to be scored."""

import numpy as np

from syntalign.data.bitext import Bitext, Text
from syntalign.data.ragged import Ragged, offsets_from
from syntalign.quality.evidence import Tokens
from syntalign.runtime.chunks import split_by_cost

_TOKENS_IN_A_CHUNK = 1 << 20


def without_copies(bitext: Bitext) -> Bitext:
    """The pairs with two equal sides made empty, unless that leaves nothing to train on.

    They would teach a model that words translate as themselves, and blur which language a word belongs to.
    """
    copies = _copies(bitext)
    if not copies.any() or not bitext.alignable_lengths()[0][~copies].any():
        return bitext
    return Bitext(_emptied(bitext.source, copies), _emptied(bitext.target, copies))


def _copies(bitext: Bitext) -> np.ndarray:
    as_target = bitext.target.vocabulary.ids(bitext.source.vocabulary.words)
    lengths = bitext.source.tokens.lengths
    copies = lengths == bitext.target.tokens.lengths
    for chunk in split_by_cost(lengths, _TOKENS_IN_A_CHUNK):
        source, target = Tokens.of(bitext.source, chunk), Tokens.of(bitext.target, chunk)
        found = copies[chunk.start : chunk.stop]
        compared = found[source.pairs]
        differs = as_target[source.ids[compared]] != target.ids[found[target.pairs]]
        found[source.pairs[compared][differs]] = False
    return copies


def _emptied(text: Text, sentences: np.ndarray) -> Text:
    lengths = text.tokens.lengths
    kept = text.tokens.values[np.repeat(~sentences, lengths)]
    return Text(Ragged(kept, offsets_from(lengths * ~sentences)), text.vocabulary)
