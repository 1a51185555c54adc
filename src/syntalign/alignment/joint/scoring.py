"""The default aligner, applied to a bitext."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from syntalign.alignment.contract import FORWARD
from syntalign.alignment.joint.confidence import DEFAULT_THRESHOLD, confident_links
from syntalign.alignment.joint.jumps import not_counted
from syntalign.alignment.joint.passes import Decoded, Job, decode
from syntalign.alignment.joint.words import Sentences
from syntalign.alignment.joint.workspace import Parameters, new_workspace
from syntalign.data.alignments import Alignments
from syntalign.data.matrices import Matrices
from syntalign.runtime.chunks import Chunk
from syntalign.search.posteriors import links_above

_OVER_A_HALF = 0.5001  # with room for rounding


@dataclass(frozen=True, eq=False)
class JointScorer:
    parameters: Parameters
    source: Sentences
    target: Sentences

    def posteriors(self, chunk: Chunk, directions: Sequence[str]) -> list[Matrices]:
        decoded = self._decode(chunk)
        return [decoded.forward if direction == FORWARD else decoded.reverse for direction in directions]

    def symmetric_links(self, chunk: Chunk, threshold: float | None) -> Alignments:
        forward, reverse, _, known = self._decode(chunk)
        return confident_links(forward, reverse, known, DEFAULT_THRESHOLD if threshold is None else threshold)

    def best_links(self, chunk: Chunk, directions: Sequence[str]) -> list[Alignments]:
        """A generated word's posteriors sum to 1 at most, so just one of its links can pass a half."""
        return [links_above(posteriors, _OVER_A_HALF) for posteriors in self.posteriors(chunk, directions)]

    def log_likelihoods(self, chunk: Chunk, directions: Sequence[str]) -> list[np.ndarray]:
        """For each pair, the logarithm of the generated sentence's weight. The weights are not normalised."""
        forward, reverse = self._decode(chunk).log_likelihoods
        return [forward if direction == FORWARD else reverse for direction in directions]

    def job(self, chunk: Chunk) -> Job:
        work = new_workspace(*self._lengths(chunk))
        return Job(work, self.parameters, self.source, self.target, chunk.start)

    def _lengths(self, chunk: Chunk) -> tuple[np.ndarray, np.ndarray]:
        return self.source.lengths[chunk.start : chunk.stop], self.target.lengths[chunk.start : chunk.stop]

    def _decode(self, chunk: Chunk) -> Decoded:
        forward = Matrices.zeros(*self._lengths(chunk))
        reverse = forward._replace(values=np.empty_like(forward.values))
        decoded = Decoded(forward, reverse, np.zeros((2, chunk.size)), np.ones(chunk.size))
        decode(self.job(chunk), np.zeros(0, np.uint32), not_counted(), decoded)
        return decoded
