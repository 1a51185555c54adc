"""Every alignment model by name. A model's code is imported only when it is used."""

from collections.abc import Callable
from importlib import import_module
from numbers import Integral
from typing import NamedTuple

from syntalign.alignment.classical.schedule import USUAL, parse_schedule
from syntalign.alignment.contract import DIRECTIONS, PRUNINGS, TREE_SIDES, Model, Training
from syntalign.alignment.syntactic import options as syntactic
from syntalign.data.bitext import Bitext
from syntalign.errors import UsageError, check_choice
from syntalign.runtime import store
from syntalign.runtime.output import PathName

DEFAULT_MODEL = "joint"
# Scores to search, and no models of alignment.
ASSOCIATIONS = ("phi2", "dice", "phi2-sentences")


class Family(NamedTuple):
    """Models that share a package, with `training.train` and `model.restore`, and a stored format."""

    package: str
    version: int  # The newest format that this release reads.
    parse_schedule: Callable[[str, str], object] | None = None


class Entry(NamedTuple):
    kind: str
    # How its directions are joined unless the user says otherwise; None if it has a `SymmetricScorer`.
    symmetrize: str | None


FAMILIES = {
    "association": Family("syntalign.alignment.association", 1),
    "joint": Family("syntalign.alignment.joint", 1),
    "classical": Family("syntalign.alignment.classical", 1, parse_schedule),
    "syntactic": Family("syntalign.alignment.syntactic", 1, syntactic.parse_schedule),
}
MODELS = {
    "joint": Entry("joint", None),
    **dict.fromkeys(USUAL, Entry("classical", "grow-diag-final-and")),
    **dict.fromkeys(syntactic.MODELS, Entry("syntactic", "soft-union-competitive")),
    **dict.fromkeys(ASSOCIATIONS, Entry("association", "soft-union")),
}


def check_training(training: Training) -> None:
    """Refuse bad options before the corpus is read."""
    check_choice("model", training.model, MODELS)
    check_choice("direction", training.direction, DIRECTIONS)
    check_choice("tree side", training.tree_side, TREE_SIDES)
    check_choice("way to prune", training.prune, PRUNINGS)
    syntactic.check_tree_options(training)
    if not isinstance(training.seed, Integral) or training.seed < 0:
        raise UsageError(f"the seed must be a whole number from 0, not {training.seed}")
    if training.schedule is not None:
        parse = FAMILIES[MODELS[training.model].kind].parse_schedule
        if parse is None:
            raise UsageError(
                f"the {training.model} model has a fixed schedule; name the model that yours ends in with --model"
            )
        parse(training.model, training.schedule)


def train_model(bitext: Bitext, training: Training) -> Model:
    model: Model = import_module(f"{FAMILIES[MODELS[training.model].kind].package}.training").train(bitext, training)
    return model


def load_model(folder: PathName) -> Model:
    stored = store.load(folder, {kind: family.version for kind, family in FAMILIES.items()})
    try:
        return restore_model(stored)
    except (KeyError, OverflowError, TypeError, ValueError) as error:
        raise store.damaged(folder, error) from error


def restore_model(stored: store.Stored) -> Model:
    model: Model = import_module(f"{FAMILIES[stored.kind].package}.model").restore(stored)
    return model
