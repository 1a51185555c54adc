"""Training is counting."""

import numpy as np

from syntalign.alignment.association.counts import Counts, count
from syntalign.alignment.association.model import AssociationModel
from syntalign.alignment.association.options import Options
from syntalign.alignment.classical.corpus import languages
from syntalign.alignment.classical.known import KnownPairs, known_pairs
from syntalign.alignment.contract import Training
from syntalign.alignment.registry import train_default
from syntalign.data.bitext import Bitext
from syntalign.data.vocabulary import fold


def train(bitext: Bitext, training: Training) -> AssociationModel:
    source, target = languages(bitext, fold)
    guide = train_default(bitext, training) if Options.of(training).prune == "posterior" else None
    counts, events = count(source, target, training.model == "phi2", training.threads)
    if known := known_pairs(training.priors, source.vocabulary, target.vocabulary, forward=True):
        counts, events = _with_known(counts, events, known)
    return AssociationModel(training.model, source.vocabulary, target.vocabulary, events, counts, guide)


def _with_known(counts: Counts, events: int, known: KnownPairs) -> tuple[Counts, int]:
    """Each whole pseudo-count is one more event, which holds the two words and no other."""
    from scipy.sparse import csr_array

    shape = len(counts.source), len(counts.target)
    added = csr_array((np.rint(known.counts).astype(np.int64), (known.given, known.generated)), shape)
    together = csr_array((counts.together, counts.partners, counts.starts), shape) + added
    together.sort_indices()
    alone = counts.source + added.sum(axis=1), counts.target + added.sum(axis=0)
    table = together.indptr.astype(np.int64), together.indices.astype(np.int32), together.data.astype(np.float32)
    return Counts(*alone, *table), events + int(added.sum())
