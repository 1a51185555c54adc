"""Every alignment model by name. A model's code is imported only when it is used."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from numbers import Integral
from typing import NamedTuple

from syntalign.alignment.classical.schedule import USUAL, parse_schedule
from syntalign.alignment.contract import DIRECTIONS, PRUNINGS, TREE_SIDES, Model, Training
from syntalign.alignment.discriminative import options as discriminative
from syntalign.alignment.syntactic import options as syntactic
from syntalign.data.bitext import Bitext
from syntalign.data.sampling import sampled
from syntalign.errors import UsageError, check_choice
from syntalign.runtime import store
from syntalign.runtime.checkpoints import expect, expect_whole
from syntalign.runtime.output import PathName

DEFAULT_MODEL = "joint"
# Scores to search, and no models of alignment.
ASSOCIATIONS = ("phi2", "dice", "phi2-sentences")
ENCODER = "encoder"


class Family(NamedTuple):
    """Models that share a package, with `training.train` and `model.restore`, and a stored format."""

    package: str
    version: int  # The newest format that this release reads.
    parse_schedule: Callable[[str, str], object] | None = None


class Entry(NamedTuple):
    kind: str
    # How its directions are joined unless the user says otherwise; None if it has a `SymmetricScorer`.
    symmetrize: str | None
    one_way: bool = False  # It cannot be trained in both directions at once.
    undirected: bool = False  # Its scores are the same in both directions.


FAMILIES = {
    "association": Family("syntalign.alignment.association", 1),
    "joint": Family("syntalign.alignment.joint", 1),
    "classical": Family("syntalign.alignment.classical", 1, parse_schedule),
    "syntactic": Family("syntalign.alignment.syntactic", 1, syntactic.parse_schedule),
    "discriminative": Family("syntalign.alignment.discriminative", 1),
    "encoder": Family("syntalign.alignment.encoder", 1),
}
_CHART_MODELS = (syntactic.ITG, *syntactic.TO_STRING, *syntactic.TO_TREE)
MODELS = {
    "joint": Entry("joint", None),
    **dict.fromkeys(USUAL, Entry("classical", "grow-diag-final-and")),
    **{name: Entry("syntactic", "soft-union-competitive", name in _CHART_MODELS) for name in syntactic.MODELS},
    **dict.fromkeys(ASSOCIATIONS, Entry("association", "soft-union", undirected=True)),
    discriminative.MODEL: Entry("discriminative", None, undirected=True),
    ENCODER: Entry("encoder", None),
}


def check_training(training: Training) -> None:
    """Refuse bad options before the corpus is read."""
    check_choice("model", training.model, MODELS)
    check_choice("direction", training.direction, DIRECTIONS)
    check_choice("tree side", training.tree_side, TREE_SIDES)
    check_choice("way to prune", training.prune, PRUNINGS)
    syntactic.check_tree_options(training)
    discriminative.check_options(training)
    if training.model == ENCODER and training.encoder is None:
        raise UsageError("name the encoder with --encoder, as in --encoder google-bert/bert-base-multilingual-cased")
    if training.encoder is not None and training.model not in (DEFAULT_MODEL, discriminative.MODEL, ENCODER):
        raise UsageError(f"the {training.model} model cannot use an encoder; leave out --model, or --encoder")
    if not isinstance(training.seed, Integral) or training.seed < 0:
        raise UsageError(f"the seed must be a whole number from 0, not {training.seed}")
    if training.sample is not None and (not isinstance(training.sample, Integral) or training.sample < 1):
        raise UsageError(f"the sample must be a whole number of pairs from 1, not {training.sample}")
    if training.schedule is not None:
        parse = FAMILIES[MODELS[training.model].kind].parse_schedule
        if parse is None:
            raise UsageError(
                f"the {training.model} model has a fixed schedule; name the model that yours ends in with --model"
            )
        parse(training.model, training.schedule)


def train_model(bitext: Bitext, training: Training) -> Model:
    expect_whole("corpus", bitext)
    expect("way to train", replace(training, threads=1))
    if training.sample is not None:
        gold_pairs = 0 if training.gold is None else len(training.gold.sure)
        bitext = sampled(bitext, training.sample, training.seed, first=gold_pairs)
        training = replace(training, sample=None)
    model: Model = import_module(f"{FAMILIES[MODELS[training.model].kind].package}.training").train(bitext, training)
    if training.model == DEFAULT_MODEL and training.encoder is not None:
        return with_encoder(model, training.encoder)
    return model


def with_encoder(model: Model, encoder: str) -> Model:
    """The trained model, assisted by this encoder in place of any that it has."""
    kind = "discriminative" if model.name == discriminative.MODEL else "encoder"
    assisted: Model = import_module(f"{FAMILIES[kind].package}.model").with_encoder(model, encoder)
    return assisted


def load_model(folder: PathName) -> Model:
    stored = store.load(folder, {kind: family.version for kind, family in FAMILIES.items()})
    try:
        return restore_model(stored)
    except (KeyError, OverflowError, TypeError, ValueError) as error:
        raise store.damaged(folder, error) from error


def restore_model(stored: store.Stored) -> Model:
    model: Model = import_module(f"{FAMILIES[stored.kind].package}.model").restore(stored)
    return model
