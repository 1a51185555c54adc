"""The HMM: each link depends on the jump from the link before it.

    P(f, a | e) = prod_j p(a[j] | k) t(f[j] | e[a[j]])
    p(i | k) = (1 - null) ((1 - smoothing) s(i - k) / Z(k) + smoothing / I)

k is the latest link that was not to NULL, or -1 at first. s weighs each length of jump, and Z(k) sums it over the
sentence. A word comes from NULL with the fixed probability `null`.

Vogel, Ney and Tillmann (1996), "HMM-Based Word Alignment in Statistical Translation". NULL and the smoothing follow
Och and Ney (2003), "A Systematic Comparison of Various Statistical Alignment Models".
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from syntalign.alignment.shared.corpus import Corpus
from syntalign.alignment.shared.em import Inference, Stage, StageUpdate, e_step_by_pair
from syntalign.alignment.shared.grid import Grid, Shape, shape_of
from syntalign.alignment.shared.lexicon import Arrays, LexicalTable, StoredDirection, smoothed
from syntalign.alignment.shared.trellis import Trellis, backward, count_flows, forward, viterbi
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.sums import Counts

# s(d) is at `STAY + d`, for any jump within a sentence of the greatest length.
STAY = 1024
_JUMPS = 2 * STAY + 1
_ADDED_JUMPS = 1e-3


class Jumps(NamedTuple):
    weights: np.ndarray  # float32
    null: float
    smoothing: float


@dataclass(frozen=True)
class Hmm(Stage):
    name = "hmm"

    jumps: Jumps
    added_count: float = 0.002

    @classmethod
    def start(cls, previous: Stage | None, lexicon: LexicalTable, corpus: Corpus) -> "Hmm":
        # At first, a step to the next word is the likeliest jump.
        weights = 1 / (1 + np.abs(np.arange(_JUMPS) - STAY - 1))
        return cls(Jumps(weights.astype(np.float32), null=0.25, smoothing=0.3))

    @classmethod
    def restore(cls, saved: StoredDirection, seed: Stage | None) -> "Hmm":
        weights = saved.numbers("hmm.weights", _JUMPS, least=1e-20)
        return cls(Jumps(weights, saved.number("hmm.null", 1e-6, 0.99), saved.number("hmm.smoothing", 1e-6, 1)))

    def arrays(self) -> Arrays:
        return {f"hmm.{name}": np.atleast_1d(value) for name, value in self.jumps._asdict().items()}

    def infer(self, grid: Grid) -> Inference:
        return self._infer(grid, np.zeros(0))

    def e_step(self, grid: Grid) -> tuple[Inference, list[Counts]]:
        jump_counts = np.zeros(_JUMPS)
        return self._infer(grid, jump_counts), [Counts.of(jump_counts)]

    def iterate(self, lexicon: LexicalTable, corpus: Corpus) -> StageUpdate:
        words, (counts,), log_likelihood = e_step_by_pair(self.e_step, [_JUMPS], lexicon, corpus)
        return StageUpdate(self.with_jumps(counts), smoothed(words, self.added_count), log_likelihood)

    def with_jumps(self, counts: np.ndarray) -> "Hmm":
        counts = counts + _ADDED_JUMPS
        return replace(self, jumps=self.jumps._replace(weights=(counts / counts.sum()).astype(np.float32)))

    def best_links(self, grid: Grid) -> np.ndarray:
        links = np.zeros(len(grid.generated.words), np.int64)
        _best_links(grid, self.jumps, Trellis.fitting(grid), links)
        return links

    def decode(self, grid: Grid) -> tuple[np.ndarray, Inference]:
        return self.best_links(grid), self.infer(grid)

    def _infer(self, grid: Grid, jump_counts: np.ndarray) -> Inference:
        inference = Inference(grid.cells(), np.zeros(grid.pairs))
        _infer(grid, self.jumps, Trellis.fitting(grid), inference, jump_counts)
        return inference


@inlined
def _jump_to_first_word(state: int, shape: Shape) -> int:
    return STAY + 1 if state == shape.given else STAY - state


@kernel
def _fill_transitions(jumps: Jumps, shape: Shape, transitions: np.ndarray) -> None:
    uniform = np.float32((1 - jumps.null) * jumps.smoothing / shape.given)
    for state in range(shape.given + 1):
        first, row = _jump_to_first_word(state, shape), state * shape.width
        normaliser = np.float32(0)
        for i in range(shape.given):
            normaliser += jumps.weights[np.uint64(first + i)]
        scale = np.float32((1 - jumps.null) * (1 - jumps.smoothing) / normaliser)
        for i in range(shape.given):
            transitions[np.uint64(row + i)] = scale * jumps.weights[np.uint64(first + i)] + uniform
        for i in range(shape.given, shape.width):
            transitions[np.uint64(row + i)] = 0


@kernel
def _infer(grid: Grid, jumps: Jumps, trellis: Trellis, inference: Inference, jump_counts: np.ndarray) -> None:
    """Jumps are counted unless `jump_counts` is empty."""
    for pair in range(len(grid.starts) - 1):
        shape = shape_of(grid, pair)
        _fill_transitions(jumps, shape, trellis.transitions)
        inference.log_likelihoods[pair] = forward(trellis, grid.emissions, shape, jumps.null, inference.posteriors)
        backward(trellis, grid.emissions, shape, jumps.null, inference.posteriors)
        if len(jump_counts):
            count_flows(trellis, shape)
            for state in range(shape.given + 1):
                first = _jump_to_first_word(state, shape)
                for i in range(shape.given):
                    jump_counts[np.uint64(first + i)] += trellis.flows[np.uint64(state * shape.width + i)]


@kernel
def _best_links(grid: Grid, jumps: Jumps, trellis: Trellis, links: np.ndarray) -> None:
    for pair in range(len(grid.starts) - 1):
        shape = shape_of(grid, pair)
        _fill_transitions(jumps, shape, trellis.transitions)
        viterbi(trellis, grid.emissions, shape, jumps.null, links)
