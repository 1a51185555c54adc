"""Training is counting."""

from syntalign.alignment.association.counts import count
from syntalign.alignment.association.model import AssociationModel
from syntalign.alignment.classical.corpus import languages
from syntalign.alignment.contract import Training
from syntalign.alignment.models import DEFAULT_MODEL, train_model
from syntalign.data.bitext import Bitext
from syntalign.data.vocabulary import fold


def train(bitext: Bitext, training: Training) -> AssociationModel:
    source, target = languages(bitext, fold)
    guide = None
    if training.prune == "posterior":
        guide = train_model(bitext, Training(DEFAULT_MODEL, threads=training.threads, seed=training.seed))
    counts, events = count(source, target, training.model == "phi2", training.threads)
    return AssociationModel(training.model, source.vocabulary, target.vocabulary, events, counts, guide)
