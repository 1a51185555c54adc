"""The default aligner, applied to a bitext."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from syntalign.alignment.contract import FORWARD
from syntalign.alignment.joint.chain import no_counts
from syntalign.alignment.joint.emissions import NO_EVIDENCE, EmissionFactors, Parameters
from syntalign.alignment.joint.likeness import new_marks
from syntalign.alignment.joint.passes import ChunkInput, ChunkResults, PassSettings, sweep
from syntalign.alignment.joint.table import SoftLinks, no_links, unpack
from syntalign.alignment.joint.words import EncodedText
from syntalign.alignment.joint.workspace import workspace_for
from syntalign.data.alignments import Alignments
from syntalign.data.link_sets import take_links
from syntalign.data.matrices import Matrices
from syntalign.data.ragged import offsets_from
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.simd import LANES
from syntalign.search.posteriors import links_above

# The default aligner's own symmetric links, and their confidences.
#
# A link's score is the mean of its two posteriors. That is too sure of itself, since the directions have heard each
# other, so its odds are tempered; the two constants make it about the share of such links that are right in the dev
# sets.

DEFAULT_THRESHOLD = 0.45

_TEMPER = 0.45
_ODDS_FACTOR = 0.85
# A pair with a smaller share of known words than this rests on spelling and position. Its links stay, but their
# confidences sink towards the default threshold, keeping at least _LEAST_TRUST of their lead over it.
_ENOUGH_KNOWN = 0.5
_LEAST_TRUST = 0.05
_TINY = 1e-6  # float32 posteriors are no more exact than this.


def _least_mean(threshold: float) -> float:
    """The lowest mean of two posteriors that can give a confidence above the threshold."""
    odds = (threshold / max(1 - threshold, _TINY) / _ODDS_FACTOR) ** (1 / _TEMPER)
    return float(np.nextafter(np.float32(odds / (1 + odds)), np.float32(2)))


def _confident(links: Alignments, known: np.ndarray, threshold: float) -> Alignments:
    """The links with a confidence above the threshold. `known` is each pair's share of words that the model knows."""
    assert links.scores is not None
    odds = _ODDS_FACTOR * (links.scores / np.maximum(1 - links.scores, _TINY)) ** _TEMPER
    scores = odds / (1 + odds)
    if known.min() < _ENOUGH_KNOWN:
        trust = np.clip(known / _ENOUGH_KNOWN, _LEAST_TRUST, 1).astype(np.float32)[links.pair_numbers()]
        scores -= (1 - trust) * np.maximum(scores - DEFAULT_THRESHOLD, 0)
    return take_links(Alignments(links.links, links.offsets, scores), np.flatnonzero(scores > threshold))


_OVER_A_HALF = 0.5001  # with room for rounding


@dataclass(frozen=True, eq=False)
class JointScorer:
    parameters: Parameters
    source: EncodedText
    target: EncodedText

    def posteriors(self, chunk: Chunk, directions: Sequence[str]) -> list[Matrices]:
        forward, reverse, _ = self._decode(chunk)
        return [forward if direction == FORWARD else reverse for direction in directions]

    def symmetric_links(self, chunk: Chunk, threshold: float | None) -> Alignments:
        threshold = DEFAULT_THRESHOLD if threshold is None else threshold
        rows, columns = self._lengths(chunk)
        cells = int((rows * columns).sum())
        found = _empty_results(chunk.size, links=cells, means=cells, likelihoods=False)
        rule = PassSettings(self.parameters.settings.rounds, least_count=_least_mean(threshold))
        sweep(self.job(chunk), rule, no_links(chunk.size), found)
        packed, offsets = found.links
        links = np.empty((offsets[-1], 2), np.int32)
        links[:, 0], links[:, 1], _ = unpack(packed[: len(links)])
        # Rounding can leave a mean just over 1.
        return _confident(Alignments(links, offsets, np.minimum(found.means[: len(links)], 1)), found.known, threshold)

    def best_links(self, chunk: Chunk, directions: Sequence[str]) -> list[Alignments]:
        """A generated word's posteriors sum to 1 at most, so just one of its links can pass a half."""
        return [links_above(posteriors, _OVER_A_HALF) for posteriors in self.posteriors(chunk, directions)]

    def posteriors_given(self, chunk: Chunk, evidence: EmissionFactors) -> tuple[Matrices, Matrices]:
        """The forward and the reverse posteriors, with another model's evidence weighed in."""
        rows, columns = self._lengths(chunk)
        if evidence.factors.shape != (2, (rows * columns).sum()):
            raise ValueError("the evidence does not fit the pairs")
        return self._decode(chunk, evidence)[:2]

    def log_likelihoods(self, chunk: Chunk, directions: Sequence[str]) -> list[np.ndarray]:
        """For each pair, the logarithm of the generated sentence's weight. The weights are not normalised."""
        forward, reverse = self._decode(chunk)[2].log_likelihoods
        return [forward if direction == FORWARD else reverse for direction in directions]

    def e_step(self, chunk: Chunk, rule: PassSettings, own: SoftLinks, *, count_jumps: bool) -> ChunkResults:
        """A training pass over the chunk, with its `own` links of the last pass left out of the counts."""
        rows, columns = self._lengths(chunk)
        found = _empty_results(chunk.size, links=int((rows * columns).sum()))
        if count_jumps:
            found = found._replace(jumps=np.stack([no_counts()] * 2))
        sweep(self.job(chunk), rule, own, found)
        packed, offsets = found.links
        return found._replace(links=SoftLinks(packed[: offsets[-1]].copy(), offsets))

    def job(self, chunk: Chunk) -> ChunkInput:
        rows, columns = self._lengths(chunk)
        work = workspace_for(int(np.maximum(rows, columns).max()))
        return ChunkInput(work, new_marks(), self.parameters, self.source, self.target, chunk.start)

    def _lengths(self, chunk: Chunk) -> tuple[np.ndarray, np.ndarray]:
        return self.source.lengths[chunk.start : chunk.stop], self.target.lengths[chunk.start : chunk.stop]

    def _decode(self, chunk: Chunk, evidence: EmissionFactors = NO_EVIDENCE) -> tuple[Matrices, Matrices, ChunkResults]:
        rows, columns = self._lengths(chunk)
        offsets = offsets_from(rows * columns)
        found = _empty_results(chunk.size, cells=offsets[-1] + LANES)
        job = self.job(chunk)._replace(evidence=evidence)
        sweep(job, PassSettings(self.parameters.settings.rounds), no_links(chunk.size), found)
        forward, reverse = found.posteriors[:, :-LANES]
        return Matrices(forward, offsets, rows, columns), Matrices(reverse, offsets, rows, columns), found


def _empty_results(
    pairs: int, *, links: int = 0, means: int = 0, cells: int = 0, likelihoods: bool = True
) -> ChunkResults:
    return ChunkResults(
        links=SoftLinks(np.empty(links, np.uint32), np.zeros(pairs + 1, np.int64)),
        means=np.empty(means, np.float32),
        jumps=np.zeros((2, 0, 0, 0), np.float32),
        posteriors=np.empty((2, cells), np.float32),
        log_likelihoods=np.zeros((2, pairs * likelihoods)),
        known=np.ones(pairs),
    )
