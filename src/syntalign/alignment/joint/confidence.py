"""The default aligner's own symmetric links, and their confidences.

A link's score is the mean of its two posteriors. That is too sure of itself, since the directions have heard each
other, so its odds are tempered; the two constants make it about the share of such links that are right in the dev sets.
"""

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.link_sets import picked
from syntalign.data.matrices import Matrices
from syntalign.search.posteriors import links_above

DEFAULT_THRESHOLD = 0.45

_TEMPER = 0.45
_ODDS_FACTOR = 0.85
# A pair with a smaller share of known words than this rests on spelling and position. Its links stay, but their
# confidences sink towards the default threshold, keeping at least _LEAST_TRUST of their lead over it.
_ENOUGH_KNOWN = 0.5
_LEAST_TRUST = 0.05
_TINY = 1e-6  # float32 posteriors are no more exact than this.


def confident_links(forward: Matrices, reverse: Matrices, known: np.ndarray, threshold: float) -> Alignments:
    """The links with a confidence above the threshold. `known` is each pair's share of words that the model knows."""
    least_odds = (threshold / max(1 - threshold, _TINY) / _ODDS_FACTOR) ** (1 / _TEMPER)
    means = forward._replace(values=(forward.values + reverse.values) * np.float32(0.5))
    links = links_above(means, least_odds / (1 + least_odds))
    assert links.scores is not None
    odds = _ODDS_FACTOR * (links.scores / np.maximum(1 - links.scores, _TINY)) ** _TEMPER
    scores = odds / (1 + odds)
    if known.min() < _ENOUGH_KNOWN:
        trust = np.clip(known / _ENOUGH_KNOWN, _LEAST_TRUST, 1).astype(np.float32)[links.pair_numbers()]
        scores -= (1 - trust) * np.maximum(scores - DEFAULT_THRESHOLD, 0)
    return picked(Alignments(links.links, links.offsets, scores), np.flatnonzero(scores > threshold))
