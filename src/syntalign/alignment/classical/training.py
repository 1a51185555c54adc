"""Training a classical model: each direction runs through the schedule on its own."""

from dataclasses import replace

from syntalign.alignment.classical.model import STAGES, ClassicalModel, TrainedDirection
from syntalign.alignment.classical.options import WITH_FERTILITY, ClassicalOptions, ScheduleEntry, parse_schedule
from syntalign.alignment.contract import BOTH, FORWARD, REVERSE, Iteration, TrainingPlan
from syntalign.alignment.shared.corpus import Corpus, corpus_sides
from syntalign.alignment.shared.em import uniform_lexicon
from syntalign.data.bitext import Bitext
from syntalign.runtime.progress import Advance, progress

# About how long a pass of each model takes, for the estimate of the time left.
_PASS_COSTS = {"ibm1": 1, "diagonal": 1, "ibm2": 3, "hmm": 5, "ibm3": 5, "ibm4": 7, "ibm5": 10}
# These visit the corpus word by word, and find the word pairs themselves.
_BY_WORD = ("ibm1", "diagonal")
# The others multiply many probabilities in float32.
_LEAST_BY_PAIR = 1e-12


def train(bitext: Bitext, training: TrainingPlan) -> ClassicalModel:
    """Nothing here is random, so the seed has no effect."""
    options = ClassicalOptions.of(training)
    schedule = parse_schedule(options.model, options.schedule)
    source, target = corpus_sides(bitext)
    directions = (FORWARD, REVERSE) if options.direction == BOTH else (options.direction,)
    cost = sum(_PASS_COSTS[entry.model] * (entry.iterations + (entry.model in WITH_FERTILITY)) for entry in schedule)
    learned: dict[str, TrainedDirection] = {}
    history: list[Iteration] = []
    with progress(f"Training {training.model}", cost * len(directions)) as advance:
        for direction in directions:
            corpus = Corpus.of(source, target, training.threads, training.priors, forward=direction == FORWARD)
            learned[direction], passes = _follow(schedule, corpus, advance)
            words = len(corpus.generated.sentences.words)
            history += [Iteration(stage, direction, log_likelihood, words) for stage, log_likelihood in passes]
    return ClassicalModel(schedule, source.vocabulary, target.vocabulary, learned, history)


def _follow(
    schedule: list[ScheduleEntry], corpus: Corpus, advance: Advance
) -> tuple[TrainedDirection, list[tuple[str, float]]]:
    """The trained direction, and each iteration's model and log-likelihood."""
    lexicon = uniform_lexicon(corpus, listed=schedule[0].model not in _BY_WORD)
    stage, passes = None, []
    corpus = replace(corpus, advance=lambda share: advance(share * _PASS_COSTS[model]))
    for model, iterations in schedule:
        if model not in _BY_WORD:
            lexicon = lexicon.floored(_LEAST_BY_PAIR)
        stage = STAGES[model].start(stage, lexicon, corpus)
        for _ in range(iterations):
            stage, lexicon, log_likelihood = stage.iterate(lexicon, corpus)
            passes.append((model, log_likelihood))
    assert stage is not None
    return TrainedDirection(stage, lexicon.indexed()), passes
