"""Adding a batch of pairs to a trained default aligner, without the text that it learned from.

The batch gets the passes of ordinary training, with the model's counts as pseudo-counts. Those never shrink, so nothing
is forgotten, and a pair weighs the same whichever batch brought it. As in training, the first passes use the initial
jumps: starting from the model's own would sharpen them a little with every update.
"""

from dataclasses import replace

import numpy as np

from syntalign.alignment.contract import TrainingPlan
from syntalign.alignment.joint.chain import BACK, BOUNDARY, CLASSES, CURRENT, FAR, PREVIOUS, initial_jumps
from syntalign.alignment.joint.model import JointModel, WordLinks
from syntalign.alignment.joint.options import JointSettings
from syntalign.alignment.joint.table import PairCounts
from syntalign.alignment.joint.training import SCHEDULE, PseudoCounts, run_schedule, sampled_share
from syntalign.alignment.joint.words import JointVocabulary, count_words
from syntalign.data.bitext import Bitext, Text
from syntalign.data.tally import pair_keys
from syntalign.data.vocabulary import Vocabulary

STAGE = "update"

# A model does not know how many sentences it saw. This guess only weighs their last jumps against a batch's.
_TOKENS_IN_A_SENTENCE = 20
# A rare word's link is often a guess, which only its next occurrence can mend, and a small batch seldom holds that.
# So between rare stems, this share of the counts is the first pass's, which keeps every candidate.
_TENTATIVE_SHARE = 0.5
_MOST_RARE_OCCURRENCES = 20
_LARGE_BATCH = 20_000  # in source tokens; the share falls to 0 there


def update(model: JointModel, bitext: Bitext, training: TrainingPlan) -> JointModel:
    """A new model, whose history is that of the training and of this update."""
    source_lengths, target_lengths = bitext.alignable_lengths()
    if not source_lengths.any():
        return model
    source = _GrownSide(model.source, model.word_links.source, bitext.source, source_lengths)
    target = _GrownSide(model.target, model.word_links.target, bitext.target, target_lengths)
    pairs = PairCounts(source.ids.take(model.pairs.sources), target.ids.take(model.pairs.targets), model.pairs.counts)
    # The passes get only the counts that the batch can look up, so that their time does not follow the model's size.
    is_needed = source.in_batch.take(pairs.sources) & target.in_batch.take(pairs.targets)
    needed, others = _chosen(pairs, is_needed), _chosen(pairs, ~is_needed)

    settings = model.settings
    start = JointModel(settings, source.vocabulary, target.vocabulary, needed, np.stack([initial_jumps()] * 2), [])
    jumps = np.stack([target.jump_counts(model.jumps[0], settings), source.jump_counts(model.jumps[1], settings)])
    known = PseudoCounts(_keys(needed), needed.counts, jumps * sampled_share(bitext))
    other_links = WordLinks(source.links - start.word_links.source, target.links - start.word_links.target)
    learned = run_schedule(start, bitext, known, training, other_links)
    pairs = learned.pairs
    if (share := _TENTATIVE_SHARE * (1 - source_lengths.sum() / _LARGE_BATCH)) > 0:
        tentative = run_schedule(start, bitext, known, training, other_links, SCHEDULE[:1]).pairs
        pairs = _blended(pairs, tentative, share, source.is_rare, target.is_rare)

    history = [one for one in model.history if one.stage != STAGE]
    history += [one._replace(stage=STAGE) for one in learned.history]
    return replace(learned, pairs=_joined(others, pairs), history=history)


class _GrownSide:
    """One language of the model, with the batch's words. Arrays go by the new ids, but for `ids`, which gives them."""

    def __init__(self, old: JointVocabulary, links: np.ndarray, text: Text, lengths: np.ndarray) -> None:
        self._old, counts = old, count_words(_in_forms_of(old, text), lengths)
        self.vocabulary, self.ids = old.grown(counts)
        self.links = np.zeros(len(self.vocabulary.words))
        self.links[self.ids] = links
        stems = self.vocabulary.stem_entries
        batch_stems = np.zeros(self.vocabulary.size, bool)
        batch_stems[stems[self.vocabulary.words.ids(+counts)]] = True
        # Both of these speak of a word's stem.
        self.in_batch = batch_stems[stems]
        self.is_rare = np.bincount(stems, self.vocabulary.occurrences)[stems] <= _MOST_RARE_OCCURRENCES

    def jump_counts(self, table: np.ndarray, settings: JointSettings) -> np.ndarray:
        """The counts behind the table that generates this side. A word that changes its class takes its share along."""
        moves = self.vocabulary.classes[self.ids] * CLASSES + self._old.classes
        moved = np.bincount(moves, self.links[self.ids], CLASSES**2).reshape(CLASSES, CLASSES)
        moved[BOUNDARY, BOUNDARY] = self._old.occurrences.sum() / _TOKENS_IN_A_SENTENCE
        sizes = moved.sum(axis=0)
        shares = np.divide(moved, sizes, out=np.zeros_like(moved), where=sizes > 0)
        counts: np.ndarray = np.einsum("no,foc->fnc", shares, counts_behind(table, sizes, settings))
        return counts


def _in_forms_of(old: JointVocabulary, text: Text) -> Text:
    """A word that the model reads as one of its own, such as `f_older` as `folder`, must not become a new one."""
    known, own = text.vocabulary.forms_among(old.words.index), text.vocabulary.forms(is_raw=text.tokenizer is not None)
    forms = [form if form in old.words else other for form, other in zip(known, own, strict=True)]
    return replace(text, vocabulary=Vocabulary(forms, literal=True))


def counts_behind(table: np.ndarray, sizes: np.ndarray, settings: JointSettings) -> np.ndarray:
    """The inverse of `estimate_jumps`, given each class's number of jumps. A model stores no counts of jumps."""
    shares, totals = table.astype(np.float64), sizes[:, None] + settings.jump_smoothing
    shares[CURRENT, :, BACK] /= settings.stay_bonus
    shares[CURRENT, :, FAR] *= settings.far_positions
    usual = (shares[CURRENT] * totals).sum(axis=0) + 1
    usual /= usual.sum()
    shares[PREVIOUS] *= usual
    shares /= shares.sum(axis=2, keepdims=True)
    counts: np.ndarray = np.maximum(shares * totals - settings.jump_smoothing * usual, 0)
    return counts


def _blended(
    first: PairCounts, second: PairCounts, share: float, sources: np.ndarray, targets: np.ndarray
) -> PairCounts:
    """`first`, moved by this share towards `second` where both words are marked."""
    marked = sources[first.sources] & targets[first.targets]
    ours, theirs = _chosen(first, marked), _chosen(second, sources[second.sources] & targets[second.targets])
    keys, places = np.unique(_keys(_joined(ours, theirs)), return_inverse=True)
    counts = np.bincount(places, np.append((1 - share) * ours.counts, share * theirs.counts), len(keys))
    blend = PairCounts((keys >> 32).astype(np.int32), keys.astype(np.int32), np.rint(counts).astype(np.int64))
    return _joined(_chosen(first, ~marked), _chosen(blend, blend.counts > 0))


def _keys(pairs: PairCounts) -> np.ndarray:
    return pair_keys(pairs.sources, pairs.targets)


def _chosen(pairs: PairCounts, mask: np.ndarray) -> PairCounts:
    return PairCounts(*(column[mask] for column in pairs))


def _joined(first: PairCounts, second: PairCounts) -> PairCounts:
    return PairCounts(*map(np.append, first, second))
