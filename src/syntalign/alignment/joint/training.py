"""Training the default aligner."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from syntalign.alignment.contract import FORWARD, REVERSE, Iteration, TrainingPlan
from syntalign.alignment.joint.chain import BACK, CURRENT, FAR, NEAR, RARE, estimate_jumps, initial_jumps, no_counts
from syntalign.alignment.joint.model import JointModel, WordLinks
from syntalign.alignment.joint.options import JointSettings
from syntalign.alignment.joint.passes import PassSettings
from syntalign.alignment.joint.scoring import JointScorer
from syntalign.alignment.joint.table import ONE_LINK, PairCounts, SoftLinks, checked_links, no_links, word_pairs
from syntalign.alignment.joint.words import WORD, EncodedText, JointVocabulary, count_words
from syntalign.data.bitext import MAX_LENGTH, Bitext
from syntalign.data.priors import Priors
from syntalign.data.ragged import check_ids, count_ids
from syntalign.data.vocabulary import fold
from syntalign.errors import InputError
from syntalign.runtime.array_stores import ArrayStore, damaged_checkpoint
from syntalign.runtime.checkpoints import checkpoint_of_version_1
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.mapped import ArrayBuilder, block_slices, release_pages
from syntalign.runtime.passes import store_between_passes, sum_over
from syntalign.runtime.progress import Advance, progress
from syntalign.runtime.sums import Counts, SparseShape, Sums, as_table, merged

# Keeps sums of counts, in fixed point, within int64.
_LARGEST_COUNT = 1e12


class PseudoCounts(NamedTuple):
    keys: np.ndarray
    counts: np.ndarray
    jumps: np.ndarray  # The forward counts, then the reverse ones.


def _prior_words(priors: Priors, side: int) -> Counter[str]:
    """The occurrences of one side's words that the priors imply.

    Lexical counts are links, and fertility counts are tokens; where both know a word, the larger sum stands.
    """
    fertility = priors.target_fertility if side else priors.source_fertility
    linked = _summed((pair[side], count) for pair, count in priors.lexical.items())
    return linked | _summed((word, count) for (word, _), count in fertility.items())


def pseudo_counts(priors: Priors, source: JointVocabulary, target: JointVocabulary) -> PseudoCounts:
    keys, counts = [], []
    for (source_word, target_word), count in priors.lexical.items():
        if source_word is not None and target_word is not None and count > 0:
            keys.append(source.words.index[fold(source_word)] << 32 | target.words.index[fold(target_word)])
            counts.append(round(min(count, _LARGEST_COUNT) * ONE_LINK))
    jumps = np.stack([no_counts()] * 2).astype(np.float64)
    for direction, prior_jumps in enumerate([priors.forward_jumps, priors.reverse_jumps]):
        for jump, count in prior_jumps.items():
            jumps[direction, CURRENT, RARE, jump + BACK if 0 <= jump + BACK < NEAR else FAR] += count
    return PseudoCounts(np.array(keys, np.int64), np.array(counts, np.int64), jumps)


def _summed(counts: Iterable[tuple[str | None, float]]) -> Counter[str]:
    sums: Counter[str] = Counter()
    for word, count in counts:
        if word is not None:
            sums[fold(word)] += math.ceil(min(count, _LARGEST_COUNT))
    return sums


_CELLS_IN_A_CHUNK = 1 << 19
# Each chunk leaves a file, so a corpus of more chunks than this gets larger ones, as far as Ctrl-C allows.
_MANY_CHUNKS, _MOST_GROWTH = 1 << 14, 8
_MOST_CHUNKS_IN_MEMORY = 256
# A sample is evenly spaced chunks: about this many, but no thinner than one in _WIDEST_SPACING.
_SAMPLE_CHUNKS = 14
_WIDEST_SPACING = 48
# A very large corpus has only a part aligned twice: at least so many chunks, and from a third to an eighth of all.
_CHUNKS_ALIGNED_TWICE = 200
_PART_SPACINGS = (8, 6, 4, 3)


class ScheduledPass(NamedTuple):
    """One pass. Frequent words and jumps need little text, so early passes and all jump counts take a sample."""

    name: str
    rule: PassSettings
    sampled: bool


_LEXICAL = PassSettings(rounds=1, tentative=True, least_count=0.03)
_AGREEMENT = PassSettings(rounds=2)
SCHEDULE = (
    *[ScheduledPass("lexical", _LEXICAL, sampled=True)] * 3,
    ScheduledPass("agreement", _AGREEMENT, sampled=True),
    *[ScheduledPass("agreement", _AGREEMENT, sampled=False)] * 2,
)


class _Pass(NamedTuple):
    name: str
    rule: PassSettings
    chunks: list[Chunk]
    rule_outside_sample: PassSettings
    once: bool = False  # No other pass takes these chunks, so their counts stay.

    @property
    def counts_jumps(self) -> bool:
        return not (self.rule.tentative or self.once)

    @property
    def cost(self) -> int:
        """Finding the emissions takes about as long as two rounds."""
        return len(self.chunks) * (2 + self.rule.rounds)


def train(bitext: Bitext, training: TrainingPlan) -> JointModel:
    """Both directions are always trained, since each learns from the other."""
    priors = training.priors or Priors()
    source, target = _vocabularies(bitext, priors)
    known = pseudo_counts(priors, source, target)
    pairs = _pair_counts([], known, source, target)
    model = JointModel(JointSettings(), source, target, pairs, np.stack([initial_jumps()] * 2), [])
    return run_schedule(model, bitext, known, training)


def _vocabularies(bitext: Bitext, priors: Priors) -> list[JointVocabulary]:
    """One side at a time, since a side's counts are the most that its words ever take."""
    sides = []
    for side, (text, lengths) in enumerate(
        zip((bitext.source, bitext.target), bitext.alignable_lengths(), strict=True)
    ):
        if not lengths.any():
            raise InputError(f"nothing to train on: no pair has from 1 to {MAX_LENGTH:,} tokens on both sides")
        counts = count_words(text, lengths)
        counts.update(_prior_words(priors, side))
        sides.append(JointVocabulary.from_counts(counts))
        del counts
    return sides


def run_schedule(
    model: JointModel,
    bitext: Bitext,
    known: PseudoCounts,
    training: TrainingPlan,
    other_links: WordLinks | None = None,
    schedule: Sequence[ScheduledPass] = SCHEDULE,
) -> JointModel:
    """All passes, starting from this model. `other_links` are those of an earlier text that `known` leaves out."""
    source_lengths, target_lengths = bitext.alignable_lengths()
    source = model.source.sentences(bitext.source, source_lengths)
    target = model.target.sentences(bitext.target, target_lengths)
    for words in (bitext.source.vocabulary, bitext.target.vocabulary, model.source.words, model.target.words):
        words.pack()  # The passes need the room, and no strings.
    # Compiles now, so that the estimate of the time left leaves that out.
    first = JointScorer(model.parameters_with(None), source, target)
    first.e_step(Chunk(0, 1), _LEXICAL, no_links(1), count_jumps=False)
    del first
    chunks = _chunks(bitext)
    passes = _passes(schedule, chunks, is_update=other_links is not None)
    trainer = _Trainer(source, target, chunks, known, training, other_links, passes)
    large = len(chunks) > _MOST_CHUNKS_IN_MEMORY
    with store_between_passes(large) as store, progress("Training", sum(each.cost for each in passes)) as advance:
        for number in range(len(passes)):
            model = trainer.iterate(model, number, store, advance)
    return model


def _passes(schedule: Sequence[ScheduledPass], chunks: list[Chunk], is_update: bool) -> list[_Pass]:
    """Chunks outside the sample count no jumps, so only their last pass needs spelling and a (quick) second round.

    On a very large corpus, running counts take the place of two full passes (Neal and Hinton 1998). A part is aligned
    first, and again at the end. Between, each portion of the rest learns from all before it.
    """
    sample = _sample(chunks)
    passes = [_Pass(name, rule, sample if sampled else chunks, rule) for name, rule, sampled in schedule]
    if is_update or checkpoint_of_version_1():
        return passes
    *early, first, last = passes
    first = first._replace(rule_outside_sample=first.rule._replace(rounds=1, spelling=False))
    last = last._replace(rule_outside_sample=last.rule._replace(quick=True))
    spacing = next((each for each in _PART_SPACINGS if len(chunks) >= each * _CHUNKS_ALIGNED_TWICE), None)
    if spacing is None:
        return [*early, first, last]
    part = {*chunks[::spacing], *sample}
    rest = [chunk for chunk in chunks if chunk not in part]
    portions = [last._replace(chunks=each, once=True) for each in (rest[::3], sorted(rest[1::3] + rest[2::3]))]
    return [*early, first._replace(chunks=sorted(part)), *portions, last._replace(chunks=sorted(part))]


def _chunks(bitext: Bitext) -> list[Chunk]:
    chunks = bitext.chunks(_CELLS_IN_A_CHUNK)
    growth = min(len(chunks) // _MANY_CHUNKS + 1, _MOST_GROWTH)
    return chunks if growth == 1 else bitext.chunks(growth * _CELLS_IN_A_CHUNK)


def _sample(chunks: list[Chunk]) -> list[Chunk]:
    return chunks[:: min(max(len(chunks) // _SAMPLE_CHUNKS, 1), _WIDEST_SPACING)]


def sampled_share(bitext: Bitext) -> float:
    """The share of the text whose jumps are counted."""
    chunks = _chunks(bitext)
    return len(_sample(chunks)) / len(chunks)


@dataclass(frozen=True)
class _EStep:
    """One pass's work. Each chunk leaves its soft links in an array store, where the next pass finds them."""

    scorer: JointScorer
    rule: PassSettings
    rule_outside_sample: PassSettings
    earlier: ArrayStore
    later: ArrayStore | None
    visited: frozenset[int]  # The starts of the chunks that the last pass took,
    sample: frozenset[int]  # and of the sample's.
    counts_jumps: bool

    def __call__(self, chunk: Chunk) -> list[Counts]:
        """The counts of word pairs, of jumps, and of each direction's log-likelihood and generated words."""
        source, target = self.scorer.source, self.scorer.target
        sampled = chunk.start in self.sample
        rule = self.rule if sampled else self.rule_outside_sample
        found = self.scorer.e_step(chunk, rule, self._own_links(chunk), count_jumps=sampled and self.counts_jumps)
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
            raise damaged_checkpoint(None, f"the links of pair {chunk.start + 1:,} are missing or wrong") from error


@dataclass
class _Trainer:
    source: EncodedText
    target: EncodedText
    chunks: list[Chunk]
    known: PseudoCounts
    training: TrainingPlan
    other_links: WordLinks | None
    passes: Sequence[_Pass]
    # The counts of the latest pass that a later one replaces, and of those that stay.
    latest: list[Counts] = field(default_factory=list)
    lasting: list[Counts] = field(default_factory=list)

    def iterate(self, model: JointModel, number: int, store: ArrayStore, advance: Advance) -> JointModel:
        stage = self.passes[number]
        earlier = store.part(str(sum(not each.once for each in self.passes[:number])))
        pairs, jumps, totals = sum_over(
            stage.chunks,
            self._e_step(model, number, store, earlier),  # Unnamed, so that its table goes when the chunks are done.
            [SparseShape(len(model.pairs.counts)), self.known.jumps.size, 4],
            threads=self.training.threads,
            description=f"training pass {number + 1} of {len(self.passes)}",
            advance=lambda share: advance(share * stage.cost),
        )
        if stage.once:
            self.lasting.append(pairs)
        else:
            self.latest = [pairs]
            earlier.clear()
        if stage.counts_jumps:
            counts = as_table(jumps, self.known.jumps.size).reshape(self.known.jumps.shape) + self.known.jumps
            model = replace(model, jumps=np.stack([estimate_jumps(one, model.settings) for one in counts]))
        passes = zip((FORWARD, REVERSE), *as_table(totals, 4).reshape(2, 2).tolist(), strict=True)
        history = [Iteration(stage.name, way, likelihood, int(words)) for way, likelihood, words in passes]
        counted = _pair_counts(self.latest + self.lasting, self.known, model.source, model.target)
        return replace(model, pairs=counted, history=model.history + history)

    def _e_step(self, model: JointModel, number: int, store: ArrayStore, earlier: ArrayStore) -> _EStep:
        stage, before = self.passes[number], self.passes[:number]
        rule = stage.rule._replace(seed=int(self.training.seed) % 2**32 + len(model.history))
        replaced = [each for each in before if not each.once]
        visited = replaced[-1].chunks if replaced else []
        counted = visited + [chunk for each in before if each.once for chunk in each.chunks]
        if stage.once:
            parameters = model.parameters_with(self.other_links, self._occurrences(model, counted), leaves_out=True)
        else:
            # Tentative or sampled counts do not tell how often a word goes unlinked.
            complete = len(counted) == len(self.chunks) and not replaced[-1].rule.tentative
            settings = model.settings if complete else model.settings._replace(null_power=0.0)
            parameters = replace(model, settings=settings).parameters_with(self.other_links, leaves_out=True)
        return _EStep(
            JointScorer(parameters, self.source, self.target),
            rule,
            stage.rule_outside_sample,
            earlier=earlier,
            later=None if stage.once or number + 1 == len(self.passes) else store.part(str(number + 1)),
            visited=frozenset(chunk.start for chunk in visited),
            sample=frozenset(chunk.start for chunk in _sample(self.chunks)),
            counts_jumps=stage.counts_jumps,
        )

    def _occurrences(self, model: JointModel, chunks: list[Chunk]) -> list[np.ndarray]:
        """How often each side's words occur in the chunks' aligned pairs."""

        def count(text: EncodedText, words: int) -> np.ndarray:
            counts = np.zeros(len(text.entries), np.int64)
            for chunk in chunks:
                offsets, lengths = text.offsets[chunk.start : chunk.stop + 1], text.lengths[chunk.start : chunk.stop]
                tokens = text.tokens[offsets[0] : offsets[-1]]
                count_ids(tokens if lengths.all() else tokens[np.repeat(lengths > 0, np.diff(offsets))], counts)
                release_pages()
            return np.bincount(text.entries[:, WORD], counts, words)[:words]

        return [count(self.source, len(model.source.words)), count(self.target, len(model.target.words))]


def _pair_counts(
    parts: Sequence[Counts], known: PseudoCounts, source: JointVocabulary, target: JointVocabulary
) -> PairCounts:
    if len(known.keys):
        sums = Sums([SparseShape(len(known.keys))])
        sums.add([Counts(known.keys, known.counts)])
        parts = [*parts, *sums.part()]
    found = parts[0] if len(parts) == 1 else merged(parts)
    sources, targets = ArrayBuilder(np.int32), ArrayBuilder(np.int32)
    for span in block_slices(len(found.indices)):
        sources.add(found.indices[span] >> 32)
        targets.add(found.indices[span])
    pairs = PairCounts(sources.array(), targets.array(), found.amounts)
    try:
        check_ids(pairs.sources, len(source.words))
        check_ids(pairs.targets, len(target.words))
    except ValueError as error:
        raise damaged_checkpoint(None, "it counts words that the corpus lacks") from error
    return pairs
