"""One direction's side of EM: its lexicon, which starts as Model 1's, and its counts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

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
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.passes import sum_over
from syntalign.runtime.progress import Advance
from syntalign.runtime.sums import Counts, as_table

# Added to each pair's count in the lexicon.
ADDED_COUNT = 0.001


class Counted(NamedTuple):
    """What one chunk adds to one direction's pass."""

    words: Counts
    rules: Counts
    log_likelihood: float


class Learner:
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
    count: Callable[[Chunk], list[Counted]],
    chunks: list[Chunk],
    learners: list[Learner],
    stages: list[tuple[str, int]],
    advance: Advance,
) -> list[np.ndarray]:
    """Estimate each learner's lexicon anew, and return the counts of its rules. `stages` has their name and number."""

    def work(chunk: Chunk) -> list[Counts]:
        return [counts for one in count(chunk) for counts in (one.words, one.rules, Counts.each(one.log_likelihood))]

    sizes = [
        size for one, (_, rules) in zip(learners, stages, strict=True) for size in (one.lexicon.slot_count, rules, 1)
    ]
    threads, description = learners[0].corpus.threads, f"a training pass of {stages[0][0]}"
    sums = sum_over(chunks, work, sizes, threads=threads, description=description, advance=advance)
    tables = list(map(as_table, sums, sizes))
    for learner, (stage, _), words, likelihood in zip(learners, stages, tables[::3], tables[2::3], strict=True):
        learner.estimate(stage, words, float(likelihood[0]))
    return tables[1::3]
