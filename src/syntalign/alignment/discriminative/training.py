"""Training: gather evidence from the whole corpus, then learn from the gold pairs how to weigh it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from syntalign.alignment.association.model import AssociationModel
from syntalign.alignment.contract import Model, TrainingPlan
from syntalign.alignment.decoding import DecodingOptions, decode
from syntalign.alignment.discriminative import margin, stacking
from syntalign.alignment.discriminative.feature_inputs import (
    DICE,
    IBM4,
    JOINT,
    LINK_PROBABILITIES,
    PHI2,
    BoundEvidence,
    ChunkView,
    CorpusEvidence,
    LinkProbabilities,
)
from syntalign.alignment.discriminative.gold_cells import GoldCells
from syntalign.alignment.discriminative.groups import NEUTRAL, PAPER_SHARED, check_text, chosen_groups, needs
from syntalign.alignment.discriminative.model import DiscriminativeModel
from syntalign.alignment.discriminative.options import MARGIN, NETWORK, DiscriminativeOptions
from syntalign.alignment.discriminative.stacking import Preset
from syntalign.alignment.encoder.chosen import CHOSEN
from syntalign.alignment.joint.words import JointVocabulary, count_words
from syntalign.alignment.registry import train_model
from syntalign.data.alignments import Gold
from syntalign.data.bitext import MAX_LENGTH, Bitext
from syntalign.data.ragged import offsets_from
from syntalign.data.vocabulary import Vocabulary
from syntalign.errors import InputError
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.progress import log
from syntalign.search.spaces import THRESHOLD

# The gold's features are held in memory. This is some 10,000 ordinary pairs, and accuracy levels off long before.
MOST_GOLD_CELLS = 6_000_000
_DISCOUNT = 0.4  # of each word pair's links, so that one lucky link proves little
_AER_OF_OTHER_TEXT = 75


def train(bitext: Bitext, training: TrainingPlan) -> DiscriminativeModel:
    options = DiscriminativeOptions.of(training)
    if options.preset is not None:
        stack, decision, weights = Preset.shipped()
        evidence = gather(bitext, training, NEUTRAL)
        return DiscriminativeModel(evidence, list(NEUTRAL), stack, decision, options.searching, weights)
    groups = chosen_groups(options.features, options.supplied, bitext)
    check_text(groups, bitext)
    options.searching.trees(bitext)
    _usable_gold(bitext, training)
    return learn(bitext, training, groups, gather(bitext, training, groups))


def gather(bitext: Bitext, training: TrainingPlan, groups: Sequence[str]) -> CorpusEvidence:
    """What the groups need."""
    needed, options = needs(groups), DiscriminativeOptions.of(training)
    models = {name: _helper(bitext, training, name) for name in (JOINT, DICE, PHI2, IBM4) if name in needed}
    source, target = (
        JointVocabulary.from_counts(count_words(text, lengths)).words
        for text, lengths in zip((bitext.source, bitext.target), bitext.alignable_lengths(), strict=True)
    )
    evidence = CorpusEvidence(source, target, models, None, options.vectors)
    if options.encoder is not None:
        from syntalign.alignment.encoder.encoding import absolute_name

        evidence = replace(evidence, encoder=absolute_name(options.encoder))
    if LINK_PROBABILITIES in needed:
        evidence = replace(evidence, link_probabilities=_link_probabilities(bitext, training, source, target))
    return evidence


def learn(
    bitext: Bitext, training: TrainingPlan, groups: Sequence[str], evidence: CorpusEvidence
) -> DiscriminativeModel:
    options = DiscriminativeOptions.of(training)
    gold, searching = _usable_gold(bitext, training), options.searching
    if len(gold.sure) < len(cast(Gold, training.gold).sure):
        log.warning(f"Learning from the first {len(gold.sure):,} gold pairs; more would only take memory.")
    examples = GoldCells.of(ChunkView(BoundEvidence(evidence, bitext), Chunk(0, len(gold.sure))), gold)
    if not examples.sure.any():
        raise InputError("no gold link is anywhere near a likely one; the gold must be of the corpus's first lines")
    if (usual := examples.unsupervised_error()) is not None and usual > _AER_OF_OTHER_TEXT:
        log.warning("So few of the gold links are likely ones that they may not be of the corpus's first lines.")
    usual_learner = NETWORK if searching.search == THRESHOLD and JOINT in needs(groups) else MARGIN
    if (options.learner or usual_learner) == MARGIN:
        linear, decision = margin.fit(examples, groups, searching, training.seed)
        return DiscriminativeModel(evidence, list(groups), linear, decision, searching, linear.named(searching))
    # The preset corrects the default aligner's errors, and a rescorer has already done that.
    base = Preset.shipped().stack if set(NEUTRAL) <= set(groups) and evidence.encoder not in CHOSEN else None
    stack, decision, weights, error = stacking.fit(
        [examples], groups, base=base, seed=training.seed, threads=training.threads
    )
    without = "" if usual is None else f", against {usual:.1f} without gold"
    log.info(f"AER on the gold pairs, by cross-validation: {error:.1f}{without}.")
    return DiscriminativeModel(evidence, list(groups), stack, decision, searching, weights)


def _helper(bitext: Bitext, training: TrainingPlan, name: str) -> Model:
    priors = training.priors if name in (JOINT, IBM4) else None
    return train_model(bitext, TrainingPlan(name, {"prune": "none"}, training.threads, training.seed, priors=priors))


def _usable_gold(bitext: Bitext, training: TrainingPlan) -> Gold:
    assert training.gold is not None
    sure, possible = training.gold
    rows, columns = (lengths[: len(sure)] for lengths in bitext.alignable_lengths())
    pairs = int(offsets_from(rows * columns)[1:].searchsorted(MOST_GOLD_CELLS, "right"))
    if not (np.diff(sure.offsets) * rows)[:pairs].any():
        raise InputError(
            f"nothing to learn from: no gold pair has a sure link and at most {MAX_LENGTH:,} tokens a side"
        )
    return Gold(sure[:pairs], possible[:pairs])


def _link_probabilities(
    bitext: Bitext, training: TrainingPlan, source: Vocabulary, target: Vocabulary
) -> LinkProbabilities:
    """As in Cherry and Lin (2006): align the corpus by a matching that was trained on phi2, and count its links."""
    from scipy.sparse import csr_array

    phi2 = cast(AssociationModel, _helper(bitext, training, PHI2))
    evidence = CorpusEvidence(source, target, {PHI2: phi2})
    matching = replace(training, options={**training.options, "search": "matching", "learner": MARGIN})
    model = learn(bitext, matching, ("phi2", *PAPER_SHARED), evidence)
    bound, found = BoundEvidence(evidence, bitext), []
    for chunk, links in decode(model, bitext, DecodingOptions(), training.threads):
        pairs = chunk.start + links.pair_numbers()
        sources, targets = (
            side.ranks[side.text.tokens.values[side.text.tokens.offsets[pairs] + positions]]
            for side, positions in zip((bound.source, bound.target), links.links.T, strict=True)
        )
        found.append(LinkProbabilities.key(sources, targets))
    keys, links_of_keys = np.unique(np.concatenate(found), return_counts=True)
    if not len(keys):
        return LinkProbabilities(keys, np.empty(0, np.float32))
    counts = phi2.counts
    table = csr_array((counts.together, counts.partners, counts.starts), (len(phi2.source), len(phi2.target)))
    together = table[phi2.source.ids(source.words)[keys >> 32], phi2.target.ids(target.words)[keys & 0xFFFFFFFF]]
    return LinkProbabilities(keys, ((links_of_keys - _DISCOUNT) / together).astype(np.float32))
