"""Training the syntactic models by EM."""

import numpy as np

from syntalign.alignment.classical.by_pair import LEAST_POSTERIOR
from syntalign.alignment.contract import Training
from syntalign.alignment.registry import train_default
from syntalign.alignment.syntactic import tree_to_string, tree_to_tree
from syntalign.alignment.syntactic.agreement import train_syntactic_hmm
from syntalign.alignment.syntactic.grammar import Grammar
from syntalign.alignment.syntactic.learner import Counted, learned_by, make_learners, run_pass
from syntalign.alignment.syntactic.model import ChartModel, SyntacticHmm
from syntalign.alignment.syntactic.options import HMM, ITG, TO_STRING, Options, parse_schedule
from syntalign.alignment.syntactic.parser import Parser, sides_phrases
from syntalign.alignment.syntactic.pruning import usual_pruning
from syntalign.alignment.syntactic.sequences import common_sequences
from syntalign.data.bitext import Bitext
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.progress import progress
from syntalign.runtime.sums import Counts

_CELLS_A_CHUNK = 1 << 16
# About how long a pass takes, in passes of Model 1.
_CHART_COST = 100


def train(bitext: Bitext, training: Training) -> SyntacticHmm | ChartModel:
    """The seed matters only to the default aligner, where its posteriors prune."""
    return train_syntactic_hmm(bitext, training) if training.model == HMM else _train_chart(bitext, training)


def _train_chart(bitext: Bitext, training: Training) -> ChartModel:
    options = Options.of(training)
    name, direction, schedule = options.model, options.chart_direction, parse_schedule(options.model, options.schedule)
    phrases, _, labels = sides_phrases(name, direction, bitext, None)
    learners = make_learners(bitext, (direction,), training.threads, training.priors)
    learner, given, keys = learners[0], learners[0].corpus.given, np.zeros(0, np.int64)
    if name != ITG:
        module = tree_to_string if name in TO_STRING else tree_to_tree
        merging = module is tree_to_tree
        keys = common_sequences(phrases, given.sentences.lengths, module.MOST_CHILDREN, merging, module.MOST_SEQUENCES)
    guide = train_default(bitext, training) if options.prune == "posterior" else None
    pruning = usual_pruning(name, options.prune)
    grammar = Grammar(name, direction, pruning, options.insertion_probability, labels, keys, guide)
    parser, rules = Parser(grammar, bitext), grammar.initial_rules(len(given.vocabulary))
    chunks = [chunk for chunk in bitext.chunks(_CELLS_A_CHUNK) if parser.kept(chunk).size]

    def count(chunk: Chunk) -> list[Counted]:
        grid, slots = learner.look_up(parser.kept(chunk))
        results = parser.parse(rules, chunk, grid, best=False)
        links = Counts.of(results.posteriors, LEAST_POSTERIOR)
        words = Counts(slots[links.indices], links.amounts)
        return [Counted(words, Counts.of(results.counts), float(results.log_likelihoods.sum()))]

    with progress(f"Training {name}", schedule.ibm1 + _CHART_COST * schedule.own) as advance:
        learner.train_model1(schedule.ibm1, advance)
        for _ in range(schedule.own):
            stages = [(name, len(rules.weights))]
            (counts,) = run_pass(count, chunks, learners, stages, lambda share: advance(_CHART_COST * share))
            rules = rules.estimated(counts)
    return ChartModel(grammar, learned_by(learners, rules))
