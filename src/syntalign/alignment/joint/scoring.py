"""The default aligner, applied to a bitext."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from syntalign.alignment.contract import FORWARD, REVERSE
from syntalign.alignment.joint.passes import Job, decode
from syntalign.alignment.joint.soft_links import no_links
from syntalign.alignment.joint.words import Sentences
from syntalign.alignment.joint.workspace import Parameters, new_workspace
from syntalign.data.alignments import Alignments
from syntalign.data.matrices import Matrices
from syntalign.runtime.chunks import Chunk
from syntalign.search.posteriors import links_above

_ORDER = {FORWARD: 0, REVERSE: 1}


class _Decoded(NamedTuple):
    posteriors: tuple[Matrices, Matrices]
    log_likelihoods: np.ndarray


@dataclass(frozen=True, eq=False)
class JointScorer:
    parameters: Parameters
    source: Sentences
    target: Sentences

    def posteriors(self, chunk: Chunk, directions: Sequence[str]) -> list[Matrices]:
        posteriors = self._decode(chunk).posteriors
        return [posteriors[_ORDER[direction]] for direction in directions]

    def best_links(self, chunk: Chunk, directions: Sequence[str]) -> list[Alignments]:
        """A generated word's posteriors sum to 1 at most, so just one of its links can pass a half."""
        return [links_above(posteriors, 0.5001) for posteriors in self.posteriors(chunk, directions)]

    def log_likelihoods(self, chunk: Chunk, directions: Sequence[str]) -> list[np.ndarray]:
        """For each pair, the logarithm of the generated sentence's weight. The weights are not normalised."""
        log_likelihoods = self._decode(chunk).log_likelihoods
        return [log_likelihoods[_ORDER[direction]] for direction in directions]

    def job(self, chunk: Chunk) -> Job:
        work = new_workspace(*self._lengths(chunk))
        return Job(work, self.parameters, self.source, self.target, chunk.start)

    def _lengths(self, chunk: Chunk) -> tuple[np.ndarray, np.ndarray]:
        return self.source.lengths[chunk.start : chunk.stop], self.target.lengths[chunk.start : chunk.stop]

    def _decode(self, chunk: Chunk) -> _Decoded:
        forward = Matrices.zeros(*self._lengths(chunk))
        decoded = _Decoded((forward, forward._replace(values=np.empty_like(forward.values))), np.zeros((2, chunk.size)))
        no_jumps = np.zeros((2, 0, 0, 0), np.float32)
        decode(self.job(chunk), no_links(0), no_jumps, *decoded.posteriors, decoded.log_likelihoods)
        return decoded
