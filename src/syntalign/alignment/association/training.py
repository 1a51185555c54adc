"""Training is counting."""

import numpy as np

from syntalign.alignment.association.model import AssociationModel, Cooccurrences, count
from syntalign.alignment.association.options import AssociationOptions
from syntalign.alignment.contract import TrainingPlan
from syntalign.alignment.registry import train_default
from syntalign.alignment.shared.corpus import corpus_sides
from syntalign.alignment.shared.lexicon import KnownPairs, known_pairs
from syntalign.data.bitext import Bitext


def train(bitext: Bitext, training: TrainingPlan) -> AssociationModel:
    source, target = corpus_sides(bitext)
    pruning_model = train_default(bitext, training) if AssociationOptions.of(training).prune == "posterior" else None
    counts, events = count(source, target, training.model == "phi2", training.threads)
    if known := known_pairs(training.priors, source.vocabulary, target.vocabulary, forward=True):
        counts, events = _with_known(counts, events, known)
    return AssociationModel(training.model, source.vocabulary, target.vocabulary, events, counts, pruning_model)


def _with_known(counts: Cooccurrences, events: int, known: KnownPairs) -> tuple[Cooccurrences, int]:
    """Each whole pseudo-count is one more event, which holds the two words and no other."""
    from scipy.sparse import csr_array

    shape = len(counts.source), len(counts.target)
    added = csr_array((np.rint(known.counts).astype(np.int64), (known.given, known.generated)), shape)
    together = csr_array((counts.together, counts.partners, counts.starts), shape) + added
    together.sort_indices()
    alone = counts.source + added.sum(axis=1), counts.target + added.sum(axis=0)
    table = together.indptr.astype(np.int64), together.indices.astype(np.int32), together.data.astype(np.float32)
    return Cooccurrences(*alone, *table), events + int(added.sum())
