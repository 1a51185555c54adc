"""Training the default aligner."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from syntalign.alignment.contract import FORWARD, REVERSE, Iteration, Training
from syntalign.alignment.joint.jumps import estimate_jumps, initial_jumps
from syntalign.alignment.joint.model import JointModel
from syntalign.alignment.joint.passes import Found, Pass
from syntalign.alignment.joint.priors import PseudoCounts, pseudo_counts, with_prior_words
from syntalign.alignment.joint.scoring import JointScorer
from syntalign.alignment.joint.settings import Settings
from syntalign.alignment.joint.soft_links import no_links, word_pairs
from syntalign.alignment.joint.words import Language, Sentences, count_words
from syntalign.data.bitext import MAX_LENGTH, Bitext
from syntalign.data.priors import Priors
from syntalign.errors import InputError
from syntalign.runtime.chunks import Chunk, map_in_order, split_by_cost
from syntalign.runtime.progress import Advance, progress

_CELLS_IN_A_CHUNK = 1 << 19
# A sample is evenly spaced chunks: about this many, but no thinner than one in _WIDEST_SPACING.
_SAMPLE_CHUNKS = 14
_WIDEST_SPACING = 48


class Stage(NamedTuple):
    """One pass. Frequent words and jumps need little text, so early passes and all jump counts take a sample."""

    name: str
    rule: Pass
    sampled: bool


_LEXICAL = Pass(rounds=1, tentative=True, least_count=0.03)
_AGREEMENT = Pass(rounds=2)
SCHEDULE = (
    *[Stage("lexical", _LEXICAL, sampled=True)] * 3,
    Stage("agreement", _AGREEMENT, sampled=True),
    *[Stage("agreement", _AGREEMENT, sampled=False)] * 2,
)


def train(bitext: Bitext, training: Training, priors: Priors | None = None) -> JointModel:
    """Both directions are always trained, since each learns from the other."""
    source_lengths, target_lengths = bitext.alignable_lengths()
    if not source_lengths.any():
        raise InputError(f"nothing to train on: no pair has from 1 to {MAX_LENGTH:,} tokens on both sides")
    priors = priors or training.priors or Priors()
    counts = count_words(bitext.source, source_lengths), count_words(bitext.target, target_lengths)
    source, target = map(Language.from_counts, with_prior_words(*counts, priors))
    known = pseudo_counts(priors, source, target)
    sentences = source.sentences(bitext.source, source_lengths), target.sentences(bitext.target, target_lengths)
    trainer = _Trainer(*sentences, known, training)
    model = JointModel(Settings(), source, target, known.counter().pairs(), np.stack([initial_jumps()] * 2), [])
    # Compiles now, so that the estimate of the time left leaves that out.
    JointScorer(model.parameters, *sentences).expect(Chunk(0, 1), _LEXICAL, no_links(1), count_jumps=False)
    with progress("Training", sum(len(trainer.chunks(stage)) * _cost(stage) for stage in SCHEDULE)) as advance:
        for stage in SCHEDULE:
            model = trainer.iterate(model, stage, advance)
    return model


def _cost(stage: Stage) -> int:
    """Finding the emissions takes about as long as a round."""
    return 1 + stage.rule.rounds


class _Trainer:
    """Keeps each chunk's soft links from one pass to the next."""

    def __init__(self, source: Sentences, target: Sentences, known: PseudoCounts, training: Training) -> None:
        self.source, self.target = source, target
        self.known = known
        self.training = training
        cells = source.lengths * target.lengths
        self.links = {chunk: no_links(chunk.size) for chunk in split_by_cost(cells, _CELLS_IN_A_CHUNK)}
        spacing = min(max(len(self.links) // _SAMPLE_CHUNKS, 1), _WIDEST_SPACING)
        self.sample = set(list(self.links)[::spacing])
        self.counts_are_complete = False

    def chunks(self, stage: Stage) -> list[Chunk]:
        return sorted(self.sample if stage.sampled else self.links)

    def iterate(self, model: JointModel, stage: Stage, advance: Advance) -> JointModel:
        # Tentative or sampled counts do not tell how often a word goes unlinked.
        settings = model.settings if self.counts_are_complete else model.settings._replace(null_power=0.0)
        scorer = JointScorer(replace(model, settings=settings).parameters, self.source, self.target)
        rule = stage.rule._replace(seed=int(self.training.seed) % 2**32 + len(model.history))
        counter, jumps = self.known.counter(expected=len(model.pairs.counts)), self.known.jumps.copy()
        log_likelihoods, words = np.zeros(2), np.zeros(2, np.int64)
        chunks = self.chunks(stage)
        results = map_in_order(partial(self._expect, scorer, rule), chunks, self.training.threads)
        for chunk, (found, pairs) in zip(chunks, results, strict=True):
            self.links[chunk] = found.links
            counter.add(*pairs)
            if found.jumps.size:
                jumps += found.jumps
            log_likelihoods += found.log_likelihoods.sum(axis=1)
            words += [side.lengths[chunk.start : chunk.stop].sum() for side in (self.target, self.source)]
            advance(_cost(stage))
        self.counts_are_complete = len(chunks) == len(self.links) and not rule.tentative
        if not rule.tentative:
            model = replace(model, jumps=np.stack([estimate_jumps(counts, model.settings) for counts in jumps]))
        passes = zip((FORWARD, REVERSE), log_likelihoods.tolist(), words.tolist(), strict=True)
        return replace(
            model, pairs=counter.pairs(), history=model.history + [Iteration(stage.name, *row) for row in passes]
        )

    def _expect(self, scorer: JointScorer, rule: Pass, chunk: Chunk) -> tuple[Found, np.ndarray]:
        """The chunk's results, and the word pairs and counts of its links."""
        found = scorer.expect(chunk, rule, self.links[chunk], count_jumps=chunk in self.sample and not rule.tentative)
        pairs = np.empty((2, len(found.links.packed)), np.int64)
        word_pairs(found.links, self.source, self.target, chunk.start, pairs)
        return found, pairs
