"""Links from the encoder `small` or `large`, with or without a corpus.

How far to believe the encoder and how far the corpus differs from word to word. A network, one for each encoder, weighs
the two. It was fitted once, on gold links in seven languages, by `benchmarks/encoder_fitting.py`.
"""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np
from scipy.special import expit

from syntalign.alignment.cells import Cells
from syntalign.alignment.contract import FORWARD
from syntalign.alignment.encoder.encoding import Encoder
from syntalign.alignment.encoder.features import Axes, LinkFeatures
from syntalign.alignment.encoder.network import Network
from syntalign.alignment.joint.model import JointModel
from syntalign.alignment.joint.scoring import DEFAULT_THRESHOLD
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.matrices import Matrices
from syntalign.runtime.chunks import Chunk, PerThread
from syntalign.search.posteriors import links_above

_USUAL_PRECISION = 0.6
_MOST_RAISED, _BOLDNESS = 3, 0.8


@cache
def fitted(encoder: str) -> tuple[Axes, Network]:
    with files(__package__).joinpath(f"{encoder}.npz").open("rb") as file, np.load(file) as stored:
        arrays = {name: values.astype(np.float32) for name, values in stored.items()}
    return Axes(*(arrays[name] for name in Axes._fields)), Network(*(arrays[name] for name in Network._fields))


class Rescorer:
    """The network gives each link one probability, which stands for both directions' posteriors."""

    def __init__(self, encoder: Encoder, joint: JointModel | None, bitext: Bitext) -> None:
        axes, self._network = fitted(encoder.name)
        self._encoder, self._bitext, self._features = encoder, bitext, LinkFeatures(joint, bitext, axes)
        self._last = PerThread[dict[Chunk, tuple[Matrices, Matrices]]](dict)

    def chunks(self) -> list[Chunk]:
        return self._encoder.chunks(self._bitext)

    def similarities(self, chunk: Chunk) -> Matrices:
        return self._scored(chunk)[0]

    def posteriors(self, chunk: Chunk, directions: Sequence[str]) -> list[Matrices]:
        return [self._scored(chunk)[1] for _ in directions]

    def best_links(self, chunk: Chunk, directions: Sequence[str]) -> list[Alignments]:
        """Each generated word's likeliest link, if that is likely enough."""
        cells, values = _confidences(self._scored(chunk)[1])
        order, found = np.argsort(-values, kind="stable"), []
        for direction in directions:
            words = (cells.target if direction == FORWARD else cells.source).words
            best = np.zeros_like(values)
            firsts = order[np.unique(words[order], return_index=True)[1]]
            best[firsts] = values[firsts]
            found.append(links_above(cells.spread(best), DEFAULT_THRESHOLD))
        return found

    def symmetric_links(self, chunk: Chunk, threshold: float | None) -> Alignments:
        cells, values = _confidences(self._scored(chunk)[1])
        return links_above(cells.spread(values), DEFAULT_THRESHOLD if threshold is None else threshold)

    def _scored(self, chunk: Chunk) -> tuple[Matrices, Matrices]:
        """The similarities and the probabilities. A thread that asks several things about one chunk encodes it once."""
        last = self._last.get()
        if chunk not in last:
            last.clear()
            pairs, similarities = self._encoder.encode(self._bitext, chunk)
            probabilities = similarities  # Empty, if no pair can be aligned.
            if any(pairs):
                candidates = self._features(chunk, pairs, similarities)
                probabilities = candidates.cells.spread(expit(self._network.log_odds(candidates)))
            last[chunk] = similarities, probabilities
        return last[chunk]


def _confidences(probabilities: Matrices) -> tuple[Cells, np.ndarray]:
    """A link lowers AER if its probability is above (1 - AER) / 2, so a hard pair needs a lower threshold.

    Such a pair, as in a language that neither the encoder nor the corpus knows, gets higher odds instead.
    """
    cells = Cells(probabilities.rows, probabilities.columns, np.flatnonzero(probabilities.values))
    values, pairs = probabilities.values[cells.places].astype(np.float64), cells.pairs
    precision = np.bincount(pairs, values**2)[pairs] / np.bincount(pairs, values)[pairs]
    raised = values * np.clip(_USUAL_PRECISION / precision, 1, _MOST_RAISED) ** _BOLDNESS
    return cells, raised / (raised + 1 - values)
