"""Training the syntactic models by EM, from Model 1's lexicon."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from syntalign.alignment.classical.by_pair import LEAST_POSTERIOR, Counts
from syntalign.alignment.classical.corpus import Corpus, languages
from syntalign.alignment.classical.grid import Grid
from syntalign.alignment.classical.hmm import Hmm
from syntalign.alignment.classical.ibm1 import Ibm1
from syntalign.alignment.classical.lexicon import Lexicon, smoothed
from syntalign.alignment.classical.training import uniform_lexicon
from syntalign.alignment.contract import BOTH, FORWARD, Iteration, Training
from syntalign.alignment.models import DEFAULT_MODEL, check_training, train_model
from syntalign.alignment.syntactic import tree_to_string, tree_to_tree
from syntalign.alignment.syntactic.agreement import agree
from syntalign.alignment.syntactic.grammar import Grammar
from syntalign.alignment.syntactic.model import ChartModel, Learned, SyntacticHmm, opposite
from syntalign.alignment.syntactic.options import HMM, ITG, TO_STRING, parse_schedule, tree_direction
from syntalign.alignment.syntactic.parser import Parser, sides_phrases
from syntalign.alignment.syntactic.phrases import labelled_phrases, trees_of
from syntalign.alignment.syntactic.rules import Rules
from syntalign.alignment.syntactic.sequences import common_sequences
from syntalign.alignment.syntactic.walk import Walk, walk_tables
from syntalign.data.bitext import Bitext
from syntalign.data.vocabulary import fold
from syntalign.runtime.chunks import Chunk, map_in_order, split_by_cost
from syntalign.runtime.progress import Advance, progress

# Added to each pair's count in the lexicon.
ADDED_COUNT = 0.001
HMM_ADDED_COUNT = 0.001
_ADDED_JUMPS = 1e-3
_CELLS_A_CHART_CHUNK = 1 << 15
# About how long a pass takes, in passes of Model 1.
_HMM_COST, _CHART_COST = 4, 100


class _Counted(NamedTuple):
    """What one chunk adds to one direction's pass."""

    words: Counts
    rules: Counts
    log_likelihood: float

    @classmethod
    def of(cls, slots: np.ndarray, posteriors: np.ndarray, rules: Counts, log_likelihoods: np.ndarray) -> "_Counted":
        links = Counts.of(posteriors, LEAST_POSTERIOR)
        return cls(Counts(slots[links.indices], links.amounts), rules, float(log_likelihoods.sum()))


class _Learner:
    """One direction's lexicon and history, and the counts of the pass under way."""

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

    def begin(self, rules: int) -> None:
        self.words, self.rules, self.log_likelihood = np.zeros(self.lexicon.slot_count), np.zeros(rules), 0.0

    def add(self, counted: _Counted) -> None:
        np.add.at(self.words, *counted.words)
        np.add.at(self.rules, *counted.rules)
        self.log_likelihood += counted.log_likelihood

    def end(self, stage: str, added_count: float) -> np.ndarray:
        """Estimate the lexicon anew, and return the counts of the rules."""
        self.lexicon = smoothed(self.lexicon.word_counts(self.words), added_count).indexed()
        self._record(stage, self.log_likelihood)
        return self.rules

    def _record(self, stage: str, log_likelihood: float) -> None:
        self.history.append(
            Iteration(stage, self.direction, log_likelihood, len(self.corpus.generated.sentences.words))
        )


def train(bitext: Bitext, training: Training) -> SyntacticHmm | ChartModel:
    """The seed matters only to the default aligner, where its posteriors prune."""
    check_training(training)
    return _train_hmm(bitext, training) if training.model == HMM else _train_chart(bitext, training)


def _learners(bitext: Bitext, directions: Sequence[str], threads: int) -> list[_Learner]:
    sides = languages(bitext, fold)
    history: list[Iteration] = []
    return [_Learner(Corpus(*(sides if way == FORWARD else sides[::-1]), threads), way, history) for way in directions]


def _learned(learners: Sequence[_Learner], rules: Rules) -> Learned:
    corpus, forward = learners[0].corpus, learners[0].direction == FORWARD
    source, target = (corpus.given, corpus.generated) if forward else (corpus.generated, corpus.given)
    lexicons: dict[str, Lexicon] = dict(sorted((learner.direction, learner.lexicon) for learner in learners))
    return Learned(source.vocabulary, target.vocabulary, lexicons, rules, learners[0].history)


def _run_pass(
    count: Callable[[Chunk], list[_Counted]], chunks: list[Chunk], learners: list[_Learner], advance: Advance
) -> None:
    """Counts are added in the corpus's order, so the number of threads changes nothing."""
    for chunk, counted in zip(chunks, map_in_order(count, chunks, learners[0].corpus.threads), strict=True):
        for learner, own in zip(learners, counted, strict=True):
            learner.add(own)
        advance(chunk.size / chunks[-1].stop)


def _train_hmm(bitext: Bitext, training: Training) -> SyntacticHmm:
    """Both directions are always trained, since each learns from the other."""
    schedule, walked = parse_schedule(HMM, training.schedule), tree_direction(training.tree_side)
    trees = trees_of(bitext, training.tree_side, HMM)
    learners = walker, jumper = _learners(bitext, (walked, opposite(walked)), training.threads)
    phrases, labels = labelled_phrases(trees, bitext.alignable_lengths()[0] > 0, None)
    rules, plain = Rules.initial(walk_tables(len(labels) + 1)), Hmm.start(None, jumper.lexicon, jumper.corpus)

    def count(chunk: Chunk) -> list[_Counted]:
        (grid, slots), (other_grid, other_slots) = walker.look_up(chunk), jumper.look_up(chunk)
        steps = np.zeros(len(rules.weights))
        inference = Walk(rules, phrases.part(chunk)).infer(grid, steps)
        other, (jumps,) = plain.expect(other_grid)
        agree(grid, inference.posteriors, other_grid, other.posteriors)
        return [
            _Counted.of(slots, inference.posteriors, Counts.of(steps), inference.log_likelihoods),
            _Counted.of(other_slots, other.posteriors, jumps, other.log_likelihoods),
        ]

    with progress(f"Training {HMM}", 2 * (schedule.ibm1 + _HMM_COST * schedule.own)) as advance:
        for learner in learners:
            learner.train_model1(schedule.ibm1, advance)
        for _ in range(schedule.own):
            walker.begin(len(rules.weights))
            jumper.begin(len(plain.jumps.weights))
            _run_pass(count, walker.corpus.chunks, learners, lambda share: advance(2 * _HMM_COST * share))
            rules = rules.estimated(walker.end(HMM, HMM_ADDED_COUNT))
            jumps = jumper.end("hmm", HMM_ADDED_COUNT) + _ADDED_JUMPS
            plain = replace(plain, jumps=plain.jumps._replace(weights=(jumps / jumps.sum()).astype(np.float32)))
    return SyntacticHmm(training.tree_side, labels, plain, _learned(learners, rules))


def _train_chart(bitext: Bitext, training: Training) -> ChartModel:
    name, schedule = training.model, parse_schedule(training.model, training.schedule)
    direction = tree_direction(training.tree_side) if training.direction == BOTH else training.direction
    phrases, _, labels = sides_phrases(name, direction, bitext, None)
    learners = _learners(bitext, (direction,), training.threads)
    learner, given, keys = learners[0], learners[0].corpus.given, np.zeros(0, np.int64)
    if name != ITG:
        module = tree_to_string if name in TO_STRING else tree_to_tree
        merging = module is tree_to_tree
        keys = common_sequences(phrases, given.sentences.lengths, module.MOST_CHILDREN, merging, module.MOST_SEQUENCES)
    guiding = Training(DEFAULT_MODEL, threads=training.threads, seed=training.seed)
    guide = train_model(bitext, guiding) if training.prune == "posterior" else None
    grammar = Grammar(name, direction, training.prune, training.insertion, labels, keys, guide)
    parser, rules = Parser(grammar, bitext), grammar.initial_rules(len(given.vocabulary))
    costs = np.multiply(*bitext.alignable_lengths())
    chunks = [chunk for chunk in split_by_cost(costs, _CELLS_A_CHART_CHUNK) if parser.kept(chunk).size]

    def count(chunk: Chunk) -> list[_Counted]:
        grid, slots = learner.look_up(parser.kept(chunk))
        results = parser.parse(rules, chunk, grid, best=False)
        return [_Counted.of(slots, results.posteriors, Counts.of(results.counts), results.log_likelihoods)]

    with progress(f"Training {name}", schedule.ibm1 + _CHART_COST * schedule.own) as advance:
        learner.train_model1(schedule.ibm1, advance)
        for _ in range(schedule.own):
            learner.begin(len(rules.weights))
            _run_pass(count, chunks, learners, lambda share: advance(_CHART_COST * share))
            rules = rules.estimated(learner.end(name, ADDED_COUNT))
    return ChartModel(grammar, _learned(learners, rules))
