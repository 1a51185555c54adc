"""Training the default aligner."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from syntalign.alignment.contract import FORWARD, REVERSE, Iteration, Training
from syntalign.alignment.joint.jumps import estimate_jumps, initial_jumps
from syntalign.alignment.joint.model import JointModel
from syntalign.alignment.joint.passes import Pass
from syntalign.alignment.joint.priors import PseudoCounts, pseudo_counts, with_prior_words
from syntalign.alignment.joint.scoring import JointScorer
from syntalign.alignment.joint.settings import Settings
from syntalign.alignment.joint.soft_links import SoftLinks, checked_links, no_links, word_pairs
from syntalign.alignment.joint.table import PairCounts
from syntalign.alignment.joint.words import Language, Sentences, count_words
from syntalign.data.bitext import MAX_LENGTH, Bitext
from syntalign.data.priors import Priors
from syntalign.data.ragged import check_ids
from syntalign.errors import InputError
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.passes import shelf_between_passes, sum_over
from syntalign.runtime.progress import Advance, progress
from syntalign.runtime.shelves import Shelf, damaged
from syntalign.runtime.sums import Counts, Keyed, Sums, as_table

_CELLS_IN_A_CHUNK = 1 << 19
# Each chunk leaves a file, so a corpus of more chunks than this gets larger ones, as far as Ctrl-C allows.
_MANY_CHUNKS, _MOST_GROWTH = 1 << 14, 8
_MOST_CHUNKS_IN_MEMORY = 256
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
    counts = count_words(bitext.source, source_lengths), count_words(bitext.target, target_lengths)
    if not counts[0].total():
        raise InputError(f"nothing to train on: no pair has from 1 to {MAX_LENGTH:,} tokens on both sides")
    priors = priors or training.priors or Priors()
    source, target = map(Language.from_counts, with_prior_words(*counts, priors))
    known = pseudo_counts(priors, source, target)
    sentences = source.sentences(bitext.source, source_lengths), target.sentences(bitext.target, target_lengths)
    pairs = _pair_counts(Counts(known.keys[:0], known.counts[:0]), known, source, target)
    model = JointModel(Settings(), source, target, pairs, np.stack([initial_jumps()] * 2), [])
    # Compiles now, so that the estimate of the time left leaves that out.
    JointScorer(model.parameters, *sentences).expect(Chunk(0, 1), _LEXICAL, no_links(1), count_jumps=False)
    trainer = _Trainer(*sentences, _chunks(bitext), known, training)
    cost = sum(len(trainer.chunks_of(stage)) * _cost(stage) for stage in SCHEDULE)
    large = len(trainer.chunks) > _MOST_CHUNKS_IN_MEMORY
    with shelf_between_passes(large) as shelf, progress("Training", cost) as advance:
        for number in range(len(SCHEDULE)):
            model = trainer.iterate(model, number, shelf, advance)
    return model


def _chunks(bitext: Bitext) -> list[Chunk]:
    chunks = bitext.chunks(_CELLS_IN_A_CHUNK)
    growth = min(len(chunks) // _MANY_CHUNKS + 1, _MOST_GROWTH)
    return chunks if growth == 1 else bitext.chunks(growth * _CELLS_IN_A_CHUNK)


def _cost(stage: Stage) -> int:
    """Finding the emissions takes about as long as a round."""
    return 1 + stage.rule.rounds


@dataclass(frozen=True)
class _Expectation:
    """One pass's work. Each chunk leaves its soft links on a shelf, where the next pass finds them."""

    scorer: JointScorer
    rule: Pass
    earlier: Shelf
    later: Shelf | None
    visited: frozenset[int]  # The starts of the chunks that the last pass took,
    jumping: frozenset[int]  # and of those that count jumps.

    def __call__(self, chunk: Chunk) -> list[Counts]:
        """The counts of word pairs, of jumps, and of each direction's log-likelihood and generated words."""
        source, target = self.scorer.source, self.scorer.target
        found = self.scorer.expect(chunk, self.rule, self._own_links(chunk), count_jumps=chunk.start in self.jumping)
        if self.later is not None:
            self.later.save(str(chunk.start), found.links)
        pairs = np.empty((2, len(found.links.packed)), np.int64)
        word_pairs(found.links, source, target, chunk.start, pairs)
        words = (side.lengths[chunk.start : chunk.stop].sum() for side in (target, source))
        return [Counts(*pairs), Counts.of(found.jumps.ravel()), Counts.each(*found.log_likelihoods.sum(axis=1), *words)]

    def _own_links(self, chunk: Chunk) -> SoftLinks:
        if chunk.start not in self.visited:
            return no_links(chunk.size)
        lengths = (side.lengths[chunk.start : chunk.stop] for side in (self.scorer.source, self.scorer.target))
        try:
            return checked_links(self.earlier.load(str(chunk.start)) or [], *lengths)
        except ValueError as error:
            raise damaged(None, f"the links of pair {chunk.start + 1:,} are missing or wrong") from error


@dataclass(frozen=True)
class _Trainer:
    source: Sentences
    target: Sentences
    chunks: list[Chunk]
    known: PseudoCounts
    training: Training

    @property
    def sample(self) -> list[Chunk]:
        return self.chunks[:: min(max(len(self.chunks) // _SAMPLE_CHUNKS, 1), _WIDEST_SPACING)]

    def chunks_of(self, stage: Stage) -> list[Chunk]:
        return self.sample if stage.sampled else self.chunks

    def iterate(self, model: JointModel, number: int, shelf: Shelf, advance: Advance) -> JointModel:
        stage, chunks = SCHEDULE[number], self.chunks_of(SCHEDULE[number])
        work, cost = self._expectation(model, number, shelf), len(chunks) * _cost(stage)
        pairs, jumps, totals = sum_over(
            chunks,
            work,
            [Keyed(len(model.pairs.counts)), self.known.jumps.size, 4],
            threads=self.training.threads,
            description=f"training pass {number + 1} of {len(SCHEDULE)}",
            advance=lambda share: advance(share * cost),
        )
        work.earlier.clear()
        if not stage.rule.tentative:
            counts = as_table(jumps, self.known.jumps.size).reshape(self.known.jumps.shape) + self.known.jumps
            model = replace(model, jumps=np.stack([estimate_jumps(one, model.settings) for one in counts]))
        passes = zip((FORWARD, REVERSE), *as_table(totals, 4).reshape(2, 2).tolist(), strict=True)
        history = [Iteration(stage.name, way, likelihood, int(words)) for way, likelihood, words in passes]
        counted = _pair_counts(pairs, self.known, model.source, model.target)
        return replace(model, pairs=counted, history=model.history + history)

    def _expectation(self, model: JointModel, number: int, shelf: Shelf) -> _Expectation:
        rule = SCHEDULE[number].rule._replace(seed=int(self.training.seed) % 2**32 + len(model.history))
        visited = self.chunks_of(SCHEDULE[number - 1]) if number else []
        # Tentative or sampled counts do not tell how often a word goes unlinked.
        complete = len(visited) == len(self.chunks) and not SCHEDULE[number - 1].rule.tentative
        settings = model.settings if complete else model.settings._replace(null_power=0.0)
        return _Expectation(
            JointScorer(replace(model, settings=settings).parameters, self.source, self.target),
            rule,
            earlier=shelf.part(str(number)),
            later=shelf.part(str(number + 1)) if number + 1 < len(SCHEDULE) else None,
            visited=frozenset(chunk.start for chunk in visited),
            jumping=frozenset(() if rule.tentative else (chunk.start for chunk in self.sample)),
        )


def _pair_counts(found: Counts, known: PseudoCounts, source: Language, target: Language) -> PairCounts:
    if len(known.keys):
        sums = Sums([Keyed(len(found.indices) + len(known.keys))])
        sums.add([found])
        sums.add([Counts(known.keys, known.counts)])
        (found,) = sums.part()
    pairs = PairCounts((found.indices >> 32).astype(np.int32), found.indices.astype(np.int32), found.amounts)
    try:
        check_ids(pairs.sources, len(source.words))
        check_ids(pairs.targets, len(target.words))
    except ValueError as error:
        raise damaged(None, "it counts words that the corpus lacks") from error
    return pairs
