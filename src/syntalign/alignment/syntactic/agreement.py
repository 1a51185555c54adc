"""Training two HMMs to agree: both lexicons count a link by the product of its two posteriors.

Liang, Taskar and Klein (2006), "Alignment by Agreement".
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from syntalign.alignment.classical.grid import Grid, shape_of
from syntalign.alignment.classical.hmm import Hmm
from syntalign.alignment.classical.model import ClassicalModel
from syntalign.alignment.classical.options import Leg
from syntalign.alignment.classical.scoring import Direction
from syntalign.alignment.classical.stage import Inference
from syntalign.alignment.contract import FORWARD, REVERSE, Training
from syntalign.alignment.syntactic.learner import Counted, Learner, learned_by, make_learners, run_pass
from syntalign.alignment.syntactic.model import SyntacticHmm, opposite
from syntalign.alignment.syntactic.options import HMM, Options, Schedule, parse_schedule, tree_direction
from syntalign.alignment.syntactic.phrases import labelled_phrases, trees_of
from syntalign.alignment.syntactic.rules import Rules
from syntalign.alignment.syntactic.walk import Walk, walk_tables
from syntalign.data.bitext import Bitext
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.jit import kernel
from syntalign.runtime.progress import progress
from syntalign.runtime.sums import Counts

NULL = 0.2
# The share of each transition that is spread evenly over the sentence.
SMOOTHING = 0.3
# A link with a smaller product is not counted.
LEAST_AGREEMENT = 1e-4
_ADDED_JUMPS = 1e-3
# About how long a pass takes, in passes of Model 1.
_PASS_COST = 4


class _Side(NamedTuple):
    """One direction's view of a chunk."""

    grid: Grid
    slots: np.ndarray
    posteriors: np.ndarray
    listed: np.ndarray  # Room for the slots of the agreed links.


class _Jumping:
    """A plain HMM's transitions, as they are learned."""

    name = "hmm"

    def __init__(self, learner: Learner) -> None:
        hmm = Hmm.start(None, learner.lexicon, learner.corpus)
        self.hmm = replace(hmm, jumps=hmm.jumps._replace(null=NULL, smoothing=SMOOTHING))
        self.size = len(hmm.jumps.weights)

    def expect(self, chunk: Chunk, grid: Grid) -> tuple[Inference, Counts]:
        inference, (jumps,) = self.hmm.expect(grid)
        return inference, jumps

    def estimate(self, counts: np.ndarray) -> None:
        weights = (counts + _ADDED_JUMPS) / (counts + _ADDED_JUMPS).sum()
        self.hmm = replace(self.hmm, jumps=self.hmm.jumps._replace(weights=weights.astype(np.float32)))


class _Walking:
    """The syntactic HMM's."""

    name = HMM

    def __init__(self, walk: Walk) -> None:
        self.walk, self.size = walk, len(walk.rules.weights)

    def expect(self, chunk: Chunk, grid: Grid) -> tuple[Inference, Counts]:
        counts = np.zeros(self.size)
        return self.walk.part(chunk).infer(grid, counts), Counts.of(counts)

    def estimate(self, counts: np.ndarray) -> None:
        self.walk = replace(self.walk, rules=self.walk.rules.estimated(counts))


def train_syntactic_hmm(bitext: Bitext, training: Training) -> SyntacticHmm:
    """Both directions are always trained, since each learns from the other."""
    options = Options.of(training)
    walked, trees = tree_direction(options.tree_side), trees_of(bitext, options.tree_side, HMM)
    learners = make_learners(bitext, (walked, opposite(walked)), training.threads, training.priors)
    phrases, labels = labelled_phrases(trees, bitext.alignable_lengths()[0] > 0, None)
    walking = _Walking(Walk(Rules.initial(walk_tables(len(labels) + 1)), NULL, SMOOTHING, phrases))
    jumping = _Jumping(learners[1])
    _train(learners, [walking, jumping], parse_schedule(HMM, options.schedule))
    return SyntacticHmm(options.tree_side, labels, jumping.hmm, learned_by(learners, walking.walk.rules))


def train_basic_hmm(bitext: Bitext, threads: int) -> ClassicalModel:
    """The syntactic HMM's baseline: the same training, with no tree in either direction."""
    learners, schedule = make_learners(bitext, (FORWARD, REVERSE), threads), parse_schedule(HMM, None)
    transitions = [_Jumping(learner) for learner in learners]
    _train(learners, transitions, schedule)
    learned = {one.direction: Direction(own.hmm, one.lexicon) for one, own in zip(learners, transitions, strict=True)}
    vocabularies = (learner.corpus.given.vocabulary for learner in learners)
    legs = [Leg("ibm1", schedule.ibm1), Leg("hmm", schedule.own)]
    return ClassicalModel(legs, next(vocabularies), next(vocabularies), learned, learners[0].history)


def _train(learners: list[Learner], transitions: Sequence[_Walking | _Jumping], schedule: Schedule) -> None:
    def count(chunk: Chunk) -> list[Counted]:
        sides, counted = [], []
        for learner, own in zip(learners, transitions, strict=True):
            grid, slots = learner.look_up(chunk)
            inference, counts = own.expect(chunk, grid)
            sides.append(_Side(grid, slots, inference.posteriors, np.empty_like(slots)))
            counted.append((counts, float(inference.log_likelihoods.sum())))
        amounts = np.empty(len(slots))
        used = _agree(sides[0], sides[1], amounts)
        return [Counted(_counts(side, amounts[:used]), *rest) for side, rest in zip(sides, counted, strict=True)]

    with progress(f"Training {transitions[0].name}", 2 * (schedule.ibm1 + _PASS_COST * schedule.own)) as advance:
        for learner in learners:
            learner.train_model1(schedule.ibm1, advance)
        for _ in range(schedule.own):
            chunks, stages = learners[0].corpus.chunks, [(own.name, own.size) for own in transitions]
            rules = run_pass(count, chunks, learners, stages, lambda share: advance(2 * _PASS_COST * share))
            for own, counts in zip(transitions, rules, strict=True):
                own.estimate(counts)


@kernel
def _agree(one: _Side, other: _Side, amounts: np.ndarray) -> int:
    """List the two slots of each link and the product of its posteriors, and return how many links there are."""
    used = 0
    for pair in range(len(one.grid.starts) - 1):
        shape, mirror = shape_of(one.grid, pair), shape_of(other.grid, pair)
        for j in range(shape.generated):
            for i in range(shape.given):
                cell = np.uint64(shape.first_cell + j * shape.width + i)
                if one.posteriors[cell] > LEAST_AGREEMENT:
                    mirrored = np.uint64(mirror.first_cell + i * mirror.width + j)
                    one.listed[used], other.listed[used] = one.slots[cell], other.slots[mirrored]
                    amounts[used] = np.float64(one.posteriors[cell]) * other.posteriors[mirrored]
                    used += amounts[used] > LEAST_AGREEMENT
    return used


def _counts(side: _Side, amounts: np.ndarray) -> Counts:
    """The agreed links' counts, and NULL's, which each direction keeps to itself."""
    given, generated = side.grid.given.lengths, side.grid.generated.lengths
    widths = np.repeat(np.diff(side.grid.starts) // generated, generated)
    nulls = np.cumsum(widths) - widths + np.repeat(given, generated)
    slots = np.concatenate([side.listed[: len(amounts)], side.slots[nulls]])
    return Counts(slots, np.concatenate([amounts, side.posteriors[nulls]]))
