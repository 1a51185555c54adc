"""The default aligner, applied to a bitext."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from syntalign.alignment.contract import FORWARD
from syntalign.alignment.joint.confidence import DEFAULT_THRESHOLD, confident_links
from syntalign.alignment.joint.evidence import NO_EVIDENCE, Evidence
from syntalign.alignment.joint.jumps import no_counts
from syntalign.alignment.joint.passes import Found, Job, Pass, sweep
from syntalign.alignment.joint.soft_links import SoftLinks, no_links
from syntalign.alignment.joint.words import Sentences
from syntalign.alignment.joint.workspace import Parameters, workspace_for
from syntalign.data.alignments import Alignments
from syntalign.data.matrices import Matrices
from syntalign.data.ragged import offsets_from
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.simd import LANES
from syntalign.search.posteriors import links_above

_OVER_A_HALF = 0.5001  # with room for rounding


@dataclass(frozen=True, eq=False)
class JointScorer:
    parameters: Parameters
    source: Sentences
    target: Sentences

    def posteriors(self, chunk: Chunk, directions: Sequence[str]) -> list[Matrices]:
        forward, reverse, _ = self._decode(chunk)
        return [forward if direction == FORWARD else reverse for direction in directions]

    def symmetric_links(self, chunk: Chunk, threshold: float | None) -> Alignments:
        forward, reverse, found = self._decode(chunk)
        return confident_links(forward, reverse, found.known, DEFAULT_THRESHOLD if threshold is None else threshold)

    def best_links(self, chunk: Chunk, directions: Sequence[str]) -> list[Alignments]:
        """A generated word's posteriors sum to 1 at most, so just one of its links can pass a half."""
        return [links_above(posteriors, _OVER_A_HALF) for posteriors in self.posteriors(chunk, directions)]

    def posteriors_given(self, chunk: Chunk, evidence: Evidence) -> tuple[Matrices, Matrices]:
        """The forward and the reverse posteriors, with another model's evidence weighed in."""
        rows, columns = self._lengths(chunk)
        if evidence.factors.shape != (2, (rows * columns).sum()):
            raise ValueError("the evidence does not fit the pairs")
        return self._decode(chunk, evidence)[:2]

    def log_likelihoods(self, chunk: Chunk, directions: Sequence[str]) -> list[np.ndarray]:
        """For each pair, the logarithm of the generated sentence's weight. The weights are not normalised."""
        forward, reverse = self._decode(chunk)[2].log_likelihoods
        return [forward if direction == FORWARD else reverse for direction in directions]

    def expect(self, chunk: Chunk, rule: Pass, own: SoftLinks, *, count_jumps: bool) -> Found:
        """A training pass over the chunk, with its `own` links of the last pass left out of the counts."""
        rows, columns = self._lengths(chunk)
        found = _room(chunk.size, links=int((rows * columns).sum()) + 1)
        if count_jumps:
            found = found._replace(jumps=np.stack([no_counts()] * 2))
        sweep(self.job(chunk), rule, own, found)
        packed, offsets = found.links
        return found._replace(links=SoftLinks(packed[: offsets[-1]].copy(), offsets))

    def job(self, chunk: Chunk) -> Job:
        rows, columns = self._lengths(chunk)
        work = workspace_for(int(np.maximum(rows, columns).max()))
        return Job(work, self.parameters, self.source, self.target, chunk.start)

    def _lengths(self, chunk: Chunk) -> tuple[np.ndarray, np.ndarray]:
        return self.source.lengths[chunk.start : chunk.stop], self.target.lengths[chunk.start : chunk.stop]

    def _decode(self, chunk: Chunk, evidence: Evidence = NO_EVIDENCE) -> tuple[Matrices, Matrices, Found]:
        rows, columns = self._lengths(chunk)
        offsets = offsets_from(rows * columns)
        found = _room(chunk.size, cells=offsets[-1] + LANES)
        job = self.job(chunk)._replace(evidence=evidence)
        sweep(job, Pass(self.parameters.settings.rounds), no_links(chunk.size), found)
        forward, reverse = found.posteriors[:, :-LANES]
        return Matrices(forward, offsets, rows, columns), Matrices(reverse, offsets, rows, columns), found


def _room(pairs: int, *, links: int = 0, cells: int = 0) -> Found:
    return Found(
        links=SoftLinks(np.empty(links, np.uint32), np.zeros(pairs + 1, np.int64)),
        jumps=np.zeros((2, 0, 0, 0), np.float32),
        posteriors=np.empty((2, cells), np.float32),
        log_likelihoods=np.zeros((2, pairs)),
        known=np.ones(pairs),
    )
