"""Training the default aligner."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from syntalign.alignment.contract import FORWARD, REVERSE, Iteration, Training
from syntalign.alignment.joint.jumps import estimate_jumps, initial_jumps, no_counts
from syntalign.alignment.joint.model import JointModel
from syntalign.alignment.joint.passes import Pass, expect, word_pairs
from syntalign.alignment.joint.priors import PseudoCounts, pseudo_counts, with_prior_words
from syntalign.alignment.joint.scoring import JointScorer
from syntalign.alignment.joint.settings import Settings
from syntalign.alignment.joint.soft_links import SoftLinks, no_links
from syntalign.alignment.joint.table import PairCounter
from syntalign.alignment.joint.words import Language, count_words
from syntalign.data.bitext import MAX_LENGTH, Bitext
from syntalign.data.priors import Priors
from syntalign.errors import InputError
from syntalign.runtime.chunks import Chunk, map_in_order, split_by_cost
from syntalign.runtime.progress import Advance, progress

_CELLS_IN_A_CHUNK = 1 << 19


class Stage(NamedTuple):
    name: str
    rounds: int
    tentative: bool
    learns_jumps: bool
    least_count: float
    spelling: float = 1.0


SCHEDULE = [
    Stage("lexical", 1, True, False, 0.03, 0.01),
    Stage("lexical", 1, True, False, 0.03),
    *[Stage("agreement", 2, False, True, 0.01)] * 4,
]
TUNE = {"settings": Settings(), "jumps": (0.3, 0.1), "jumps2": (0.3, 0.02)}


class _Expected(NamedTuple):
    """What one chunk adds to a pass."""

    links: SoftLinks
    keys: np.ndarray
    counts: np.ndarray
    jumps: np.ndarray
    log_likelihoods: np.ndarray


def train(bitext: Bitext, training: Training, priors: Priors | None = None) -> JointModel:
    """Both directions are always trained, since each learns from the other."""
    source_lengths, target_lengths = bitext.alignable_lengths()
    if not source_lengths.any():
        raise InputError(f"nothing to train on: no pair has from 1 to {MAX_LENGTH:,} tokens on both sides")
    priors = priors or Priors()
    counts = count_words(bitext.source, source_lengths), count_words(bitext.target, target_lengths)
    source, target = map(Language.from_counts, with_prior_words(*counts, priors))
    known = pseudo_counts(priors, source, target)
    jumps = np.stack([initial_jumps(*TUNE["jumps"])] * 2)
    model = JointModel(TUNE["settings"], source, target, known.counter().pairs(), jumps, [])
    trainer = _Trainer(model.scorer(bitext), known, training)
    with progress("Training", trainer.cells.sum() * sum(stage.rounds + 1 for stage in SCHEDULE)) as advance:
        for number, stage in enumerate(SCHEDULE):
            if stage.learns_jumps and not SCHEDULE[number - 1].learns_jumps:
                model = replace(model, jumps=np.stack([initial_jumps(*TUNE["jumps2"])] * 2))
            model = trainer.iterate(model, stage, advance)
    return model


class _Trainer:
    """Keeps each chunk's soft links from one pass to the next."""

    def __init__(self, scorer: JointScorer, known: PseudoCounts, training: Training) -> None:
        self.source, self.target = scorer.source, scorer.target
        self.known = known
        self.training = training
        self.cells = self.source.lengths * self.target.lengths
        self.links = {chunk: no_links(chunk.size) for chunk in split_by_cost(self.cells, _CELLS_IN_A_CHUNK)}

    def iterate(self, model: JointModel, stage: Stage, advance: Advance) -> JointModel:
        settings = model.settings._replace(spelling_weight=model.settings.spelling_weight * stage.spelling)
        scorer = JointScorer(model.parameters._replace(settings=settings), self.source, self.target)
        rule = Pass(stage.rounds, stage.tentative, stage.least_count, self.training.seed % 2**32 + len(model.history))
        counter = self.known.counter()
        jumps, log_likelihoods = self.known.jumps.copy(), np.zeros(2)
        chunks = list(self.links)
        results = map_in_order(lambda chunk: self._expect(scorer, rule, stage, chunk), chunks, self.training.threads)
        for chunk, expected in zip(chunks, results, strict=True):
            self.links[chunk] = expected.links
            counter.add(expected.keys, expected.counts)
            if stage.learns_jumps:
                jumps += expected.jumps
            log_likelihoods += expected.log_likelihoods
            advance(self.cells[chunk.start : chunk.stop].sum() * (stage.rounds + 1))
        history = [
            *model.history,
            Iteration(stage.name, FORWARD, float(log_likelihoods[0]), int(self.target.lengths.sum())),
            Iteration(stage.name, REVERSE, float(log_likelihoods[1]), int(self.source.lengths.sum())),
        ]
        if stage.learns_jumps:
            model = replace(model, jumps=np.stack([estimate_jumps(counts, model.settings) for counts in jumps]))
        return replace(model, pairs=counter.pairs(), history=history)

    def _expect(self, scorer: JointScorer, rule: Pass, stage: Stage, chunk: Chunk) -> _Expected:
        job = scorer.job(chunk)
        room = np.empty(self.cells[chunk.start : chunk.stop].sum(), np.uint32)
        offsets, log_likelihoods = np.zeros(chunk.size + 1, np.int64), np.zeros(2)
        jumps = np.stack([no_counts()] * 2) if stage.learns_jumps else np.zeros((2, 0, 0, 0), np.float32)
        expect(job, rule, self.links[chunk], SoftLinks(room, offsets), jumps, log_likelihoods)
        links = SoftLinks(room[: offsets[-1]].copy(), offsets)
        keys, counts = np.empty((2, len(links.packed)), np.int64)
        word_pairs(job, links, keys, counts)
        return _Expected(links, keys, counts, jumps, log_likelihoods)
