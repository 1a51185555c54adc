"""Training a classical model: each direction runs through the schedule on its own."""

from dataclasses import replace

import numpy as np

from syntalign.alignment.classical.by_word import expect_by_word
from syntalign.alignment.classical.corpus import Corpus, languages
from syntalign.alignment.classical.lexicon import Lexicon
from syntalign.alignment.classical.model import STAGES, ClassicalModel
from syntalign.alignment.classical.options import FERTILE, Leg, Options, parse_schedule
from syntalign.alignment.classical.scoring import Direction
from syntalign.alignment.classical.slant import NULL_AS_A_WORD
from syntalign.alignment.contract import BOTH, FORWARD, REVERSE, Iteration, Training
from syntalign.data.bitext import Bitext
from syntalign.data.vocabulary import fold
from syntalign.runtime.progress import Advance, progress

# About how long a pass of each model takes, for the estimate of the time left.
_PASS_COSTS = {"ibm1": 1, "diagonal": 1, "ibm2": 3, "hmm": 5, "ibm3": 5, "ibm4": 7, "ibm5": 10}
# These visit the corpus word by word, and find the word pairs themselves.
_BY_WORD = ("ibm1", "diagonal")
# The others multiply many probabilities in float32.
_LEAST_BY_PAIR = 1e-12


def train(bitext: Bitext, training: Training) -> ClassicalModel:
    """Nothing here is random, so the seed has no effect."""
    options = Options.of(training)
    schedule = parse_schedule(options.model, options.schedule)
    source, target = languages(bitext, fold)
    directions = (FORWARD, REVERSE) if options.direction == BOTH else (options.direction,)
    cost = sum(_PASS_COSTS[leg.model] * (leg.iterations + (leg.model in FERTILE)) for leg in schedule)
    learned: dict[str, Direction] = {}
    history: list[Iteration] = []
    with progress(f"Training {training.model}", cost * len(directions)) as advance:
        for direction in directions:
            corpus = Corpus.of(source, target, training.threads, training.priors, forward=direction == FORWARD)
            learned[direction], passes = _follow(schedule, corpus, advance)
            words = len(corpus.generated.sentences.words)
            history += [Iteration(stage, direction, log_likelihood, words) for stage, log_likelihood in passes]
    return ClassicalModel(schedule, source.vocabulary, target.vocabulary, learned, history)


def _follow(schedule: list[Leg], corpus: Corpus, advance: Advance) -> tuple[Direction, list[tuple[str, float]]]:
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
    return Direction(stage, lexicon.indexed()), passes


def uniform_lexicon(corpus: Corpus, listed: bool) -> Lexicon:
    """Every translation is as likely. If `listed`, each pair of words that occur together has an entry."""
    words = len(corpus.generated.vocabulary)
    lexicon = Lexicon.constant(len(corpus.given.vocabulary), words, 1 / words)
    if not listed:
        return lexicon
    counts = expect_by_word(lexicon, corpus, 0.0, NULL_AS_A_WORD)[0]
    return Lexicon(counts.starts, counts.given, np.full(len(counts.given), 1 / words, np.float32), lexicon.unlisted)
