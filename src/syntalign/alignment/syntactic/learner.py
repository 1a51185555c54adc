"""One direction's side of EM: its lexicon, which starts as Model 1's, and its counts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from syntalign.alignment.classical.by_pair import Counts
from syntalign.alignment.classical.corpus import Corpus, languages
from syntalign.alignment.classical.grid import Grid
from syntalign.alignment.classical.ibm1 import Ibm1
from syntalign.alignment.classical.lexicon import Lexicon, smoothed
from syntalign.alignment.classical.training import uniform_lexicon
from syntalign.alignment.contract import FORWARD, Iteration
from syntalign.alignment.syntactic.model import Learned
from syntalign.alignment.syntactic.rules import Rules
from syntalign.data.bitext import Bitext
from syntalign.data.priors import Priors
from syntalign.data.vocabulary import fold
from syntalign.runtime.chunks import Chunk, map_in_order
from syntalign.runtime.progress import Advance

# Added to each pair's count in the lexicon.
ADDED_COUNT = 0.001


class Counted(NamedTuple):
    """What one chunk adds to one direction's pass."""

    words: Counts
    rules: Counts
    log_likelihood: float


class Learner:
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

    def add(self, counted: Counted) -> None:
        np.add.at(self.words, *counted.words)
        np.add.at(self.rules, *counted.rules)
        self.log_likelihood += counted.log_likelihood

    def end(self, stage: str) -> np.ndarray:
        """Estimate the lexicon anew, and return the counts of the rules."""
        counts = self.corpus.with_known(self.lexicon.word_counts(self.words))
        self.lexicon = smoothed(counts, ADDED_COUNT).indexed()
        self._record(stage, self.log_likelihood)
        return self.rules

    def _record(self, stage: str, log_likelihood: float) -> None:
        self.history.append(
            Iteration(stage, self.direction, log_likelihood, len(self.corpus.generated.sentences.words))
        )


def make_learners(
    bitext: Bitext, directions: Sequence[str], threads: int, priors: Priors | None = None
) -> list[Learner]:
    sides = languages(bitext, fold)
    history: list[Iteration] = []
    return [Learner(Corpus.of(*sides, threads, priors, forward=way == FORWARD), way, history) for way in directions]


def learned_by(learners: Sequence[Learner], rules: Rules) -> Learned:
    corpus, forward = learners[0].corpus, learners[0].direction == FORWARD
    source, target = (corpus.given, corpus.generated) if forward else (corpus.generated, corpus.given)
    lexicons: dict[str, Lexicon] = dict(sorted((learner.direction, learner.lexicon) for learner in learners))
    return Learned(source.vocabulary, target.vocabulary, lexicons, rules, learners[0].history)


def run_pass(
    count: Callable[[Chunk], list[Counted]], chunks: list[Chunk], learners: list[Learner], advance: Advance
) -> None:
    """Counts are added in the corpus's order, so the number of threads changes nothing."""
    for chunk, counted in zip(chunks, map_in_order(count, chunks, learners[0].corpus.threads), strict=True):
        for learner, own in zip(learners, counted, strict=True):
            learner.add(own)
        advance(chunk.size / chunks[-1].stop)
