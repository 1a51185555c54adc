"""Training the syntactic models by EM."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from syntalign.alignment.classical.hmm import Hmm
from syntalign.alignment.classical.ibm1 import Ibm1
from syntalign.alignment.classical.model import ClassicalModel, TrainedDirection
from syntalign.alignment.classical.options import ScheduleEntry
from syntalign.alignment.contract import FORWARD, REVERSE, Iteration, TrainingPlan
from syntalign.alignment.registry import train_default
from syntalign.alignment.shared.corpus import Corpus, corpus_sides
from syntalign.alignment.shared.em import LEAST_POSTERIOR, Inference, uniform_lexicon
from syntalign.alignment.shared.grid import Grid, shape_of
from syntalign.alignment.shared.lexicon import LexicalTable, smoothed
from syntalign.alignment.syntactic import tree_to_string, tree_to_tree
from syntalign.alignment.syntactic.chart import usual_pruning
from syntalign.alignment.syntactic.model import ChartModel, SyntacticHmm, SyntacticParameters, opposite
from syntalign.alignment.syntactic.options import (
    HMM,
    ITG,
    TO_STRING,
    Schedule,
    SyntacticOptions,
    parse_schedule,
    tree_direction,
)
from syntalign.alignment.syntactic.parser import Grammar, Parser, sides_phrases
from syntalign.alignment.syntactic.rules import Rules
from syntalign.alignment.syntactic.tree import common_sequences, labelled_phrases, trees_of
from syntalign.alignment.syntactic.walk import Walk, walk_tables
from syntalign.data.bitext import Bitext
from syntalign.data.priors import Priors
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.jit import kernel
from syntalign.runtime.passes import sum_over
from syntalign.runtime.progress import Advance, progress
from syntalign.runtime.sums import Counts, as_table

# Added to each pair's count in the lexicon.
ADDED_COUNT = 0.001


class ChunkCounts(NamedTuple):
    """What one chunk adds to one direction's pass."""

    words: Counts
    rules: Counts
    log_likelihood: float


class DirectionTrainer:
    """One direction's lexicon and history."""

    def __init__(self, corpus: Corpus, direction: str, history: list[Iteration]) -> None:
        self.corpus, self.direction, self.history = corpus, direction, history
        self.lexicon = uniform_lexicon(corpus, listed=False)

    def train_model1(self, iterations: int, advance: Advance) -> None:
        corpus = replace(self.corpus, advance=advance)
        for _ in range(iterations):
            _, self.lexicon, log_likelihood = Ibm1().iterate(self.lexicon, corpus)
            self._record("ibm1", log_likelihood)

    def look_up(self, kept: Chunk) -> tuple[Grid, np.ndarray]:
        return self.lexicon.look_up(self.corpus.given.sentences.part(kept), self.corpus.generated.sentences.part(kept))

    def estimate(self, stage: str, slot_counts: np.ndarray, log_likelihood: float) -> None:
        counts = self.corpus.with_known(self.lexicon.word_counts(slot_counts))
        self.lexicon = smoothed(counts, ADDED_COUNT).indexed()
        self._record(stage, log_likelihood)

    def _record(self, stage: str, log_likelihood: float) -> None:
        self.history.append(
            Iteration(stage, self.direction, log_likelihood, len(self.corpus.generated.sentences.words))
        )


def make_trainers(
    bitext: Bitext, directions: Sequence[str], threads: int, priors: Priors | None = None
) -> list[DirectionTrainer]:
    sides = corpus_sides(bitext)
    history: list[Iteration] = []
    return [
        DirectionTrainer(Corpus.of(*sides, threads, priors, forward=way == FORWARD), way, history) for way in directions
    ]


def learned_by(trainers: Sequence[DirectionTrainer], rules: Rules) -> SyntacticParameters:
    corpus, forward = trainers[0].corpus, trainers[0].direction == FORWARD
    source, target = (corpus.given, corpus.generated) if forward else (corpus.generated, corpus.given)
    lexicons: dict[str, LexicalTable] = dict(sorted((trainer.direction, trainer.lexicon) for trainer in trainers))
    return SyntacticParameters(source.vocabulary, target.vocabulary, lexicons, rules, trainers[0].history)


def run_pass(
    count: Callable[[Chunk], list[ChunkCounts]],
    chunks: list[Chunk],
    trainers: list[DirectionTrainer],
    stages: list[tuple[str, int]],
    advance: Advance,
) -> list[np.ndarray]:
    """Estimate the lexicons anew, and return the counts of each one's rules. `stages` has their name and number."""

    def work(chunk: Chunk) -> list[Counts]:
        return [counts for one in count(chunk) for counts in (one.words, one.rules, Counts.each(one.log_likelihood))]

    sizes = [
        size for one, (_, rules) in zip(trainers, stages, strict=True) for size in (one.lexicon.slot_count, rules, 1)
    ]
    threads, description = trainers[0].corpus.threads, f"a training pass of {stages[0][0]}"
    sums = sum_over(chunks, work, sizes, threads=threads, description=description, advance=advance)
    tables = list(map(as_table, sums, sizes))
    for trainer, (stage, _), words, likelihood in zip(trainers, stages, tables[::3], tables[2::3], strict=True):
        trainer.estimate(stage, words, float(likelihood[0]))
    return tables[1::3]


# Training two HMMs to agree: both lexicons count a link by the product of its two posteriors.
#
# Liang, Taskar and Klein (2006), "Alignment by Agreement".

NULL = 0.2
# The share of each transition that is spread evenly over the sentence.
SMOOTHING = 0.3
# A link with a smaller product is not counted.
LEAST_AGREEMENT = 1e-4
# About how long a pass takes, in passes of Model 1.
_PASS_COST = 4


class _DirectionCells(NamedTuple):
    """One direction's view of a chunk."""

    grid: Grid
    slots: np.ndarray
    posteriors: np.ndarray
    listed: np.ndarray  # For the slots of the agreed links.


class _JumpTransitions:
    """A plain HMM's transitions, as they are learned."""

    name = "hmm"

    def __init__(self, trainer: DirectionTrainer) -> None:
        hmm = Hmm.start(None, trainer.lexicon, trainer.corpus)
        self.hmm = replace(hmm, jumps=hmm.jumps._replace(null=NULL, smoothing=SMOOTHING))
        self.size = len(hmm.jumps.weights)

    def e_step(self, chunk: Chunk, grid: Grid) -> tuple[Inference, Counts]:
        inference, (jumps,) = self.hmm.e_step(grid)
        return inference, jumps

    def estimate(self, counts: np.ndarray) -> None:
        self.hmm = self.hmm.with_jumps(counts)


class _WalkTransitions:
    """The syntactic HMM's."""

    name = HMM

    def __init__(self, walk: Walk) -> None:
        self.walk, self.size = walk, len(walk.rules.weights)

    def e_step(self, chunk: Chunk, grid: Grid) -> tuple[Inference, Counts]:
        counts = np.zeros(self.size)
        return self.walk.part(chunk).infer(grid, counts), Counts.of(counts)

    def estimate(self, counts: np.ndarray) -> None:
        self.walk = replace(self.walk, rules=self.walk.rules.estimated(counts))


def train_syntactic_hmm(bitext: Bitext, training: TrainingPlan) -> SyntacticHmm:
    """Both directions are always trained, since each learns from the other."""
    options = SyntacticOptions.of(training)
    walked, trees = tree_direction(options.tree_side), trees_of(bitext, options.tree_side, HMM)
    trainers = make_trainers(bitext, (walked, opposite(walked)), training.threads, training.priors)
    phrases, labels = labelled_phrases(trees, bitext.alignable_lengths()[0] > 0, None)
    walking = _WalkTransitions(Walk(Rules.initial(walk_tables(len(labels) + 1)), NULL, SMOOTHING, phrases))
    jumping = _JumpTransitions(trainers[1])
    _train(trainers, [walking, jumping], parse_schedule(HMM, options.schedule))
    return SyntacticHmm(options.tree_side, labels, jumping.hmm, learned_by(trainers, walking.walk.rules))


def train_basic_hmm(bitext: Bitext, threads: int) -> ClassicalModel:
    """The syntactic HMM's baseline: the same training, with no tree in either direction."""
    trainers, schedule = make_trainers(bitext, (FORWARD, REVERSE), threads), parse_schedule(HMM, None)
    transitions = [_JumpTransitions(trainer) for trainer in trainers]
    _train(trainers, transitions, schedule)
    learned = {
        one.direction: TrainedDirection(own.hmm, one.lexicon) for one, own in zip(trainers, transitions, strict=True)
    }
    vocabularies = (trainer.corpus.given.vocabulary for trainer in trainers)
    entries = [ScheduleEntry("ibm1", schedule.ibm1), ScheduleEntry("hmm", schedule.own)]
    return ClassicalModel(entries, next(vocabularies), next(vocabularies), learned, trainers[0].history)


def _train(
    trainers: list[DirectionTrainer], transitions: Sequence[_WalkTransitions | _JumpTransitions], schedule: Schedule
) -> None:
    def count(chunk: Chunk) -> list[ChunkCounts]:
        sides, counted = [], []
        for trainer, own in zip(trainers, transitions, strict=True):
            grid, slots = trainer.look_up(chunk)
            inference, counts = own.e_step(chunk, grid)
            sides.append(_DirectionCells(grid, slots, inference.posteriors, np.empty_like(slots)))
            counted.append((counts, float(inference.log_likelihoods.sum())))
        amounts = np.empty(len(slots))
        used = _agree(sides[0], sides[1], amounts)
        return [ChunkCounts(_counts(side, amounts[:used]), *rest) for side, rest in zip(sides, counted, strict=True)]

    with progress(f"Training {transitions[0].name}", 2 * (schedule.ibm1 + _PASS_COST * schedule.own)) as advance:
        for trainer in trainers:
            trainer.train_model1(schedule.ibm1, advance)
        for _ in range(schedule.own):
            chunks, stages = trainers[0].corpus.chunks, [(own.name, own.size) for own in transitions]
            rules = run_pass(count, chunks, trainers, stages, lambda share: advance(2 * _PASS_COST * share))
            for own, counts in zip(transitions, rules, strict=True):
                own.estimate(counts)


@kernel
def _agree(one: _DirectionCells, other: _DirectionCells, amounts: np.ndarray) -> int:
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


def _counts(side: _DirectionCells, amounts: np.ndarray) -> Counts:
    """The agreed links' counts, and NULL's, which each direction keeps to itself."""
    given, generated = side.grid.given.lengths, side.grid.generated.lengths
    widths = np.repeat(np.diff(side.grid.starts) // generated, generated)
    nulls = np.cumsum(widths) - widths + np.repeat(given, generated)
    slots = np.concatenate([side.listed[: len(amounts)], side.slots[nulls]])
    return Counts(slots, np.concatenate([amounts, side.posteriors[nulls]]))


_CELLS_A_CHUNK = 1 << 16
# About how long a pass takes, in passes of Model 1.
_CHART_COST = 100


def train(bitext: Bitext, training: TrainingPlan) -> SyntacticHmm | ChartModel:
    """The seed matters only to the default aligner, where its posteriors prune."""
    return train_syntactic_hmm(bitext, training) if training.model == HMM else _train_chart(bitext, training)


def _train_chart(bitext: Bitext, training: TrainingPlan) -> ChartModel:
    options = SyntacticOptions.of(training)
    name, direction, schedule = options.model, options.chart_direction, parse_schedule(options.model, options.schedule)
    phrases, _, labels = sides_phrases(name, direction, bitext, None)
    trainers = make_trainers(bitext, (direction,), training.threads, training.priors)
    trainer, given, keys = trainers[0], trainers[0].corpus.given, np.zeros(0, np.int64)
    if name != ITG:
        module = tree_to_string if name in TO_STRING else tree_to_tree
        merging = module is tree_to_tree
        keys = common_sequences(phrases, given.sentences.lengths, module.MOST_CHILDREN, merging, module.MOST_SEQUENCES)
    pruning_model = train_default(bitext, training) if options.prune == "posterior" else None
    pruning = usual_pruning(name, options.prune)
    grammar = Grammar(name, direction, pruning, options.insertion_probability, labels, keys, pruning_model)
    parser, rules = Parser(grammar, bitext), grammar.initial_rules(len(given.vocabulary))
    chunks = [chunk for chunk in bitext.chunks(_CELLS_A_CHUNK) if parser.kept(chunk).size]

    def count(chunk: Chunk) -> list[ChunkCounts]:
        grid, slots = trainer.look_up(parser.kept(chunk))
        results = parser.parse(rules, chunk, grid, best=False)
        links = Counts.of(results.posteriors, LEAST_POSTERIOR)
        words = Counts(slots[links.indices], links.amounts)
        return [ChunkCounts(words, Counts.of(results.counts), float(results.log_likelihoods.sum()))]

    with progress(f"Training {name}", schedule.ibm1 + _CHART_COST * schedule.own) as advance:
        trainer.train_model1(schedule.ibm1, advance)
        for _ in range(schedule.own):
            stages = [(name, len(rules.weights))]
            (counts,) = run_pass(count, chunks, trainers, stages, lambda share: advance(_CHART_COST * share))
            rules = rules.estimated(counts)
    return ChartModel(grammar, learned_by(trainers, rules))
