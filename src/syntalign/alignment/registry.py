"""Every family of aligners, and the one way from a user's options to a trained or loaded model.

A family is a row in `FAMILIES` and a package with `options`, `training.train` and `model.restore`. Its code is
imported only when it is used.
"""

import os
from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from numbers import Integral
from types import ModuleType
from typing import Any, NamedTuple, TypeVar

from syntalign.alignment.contract import DIRECTIONS, FamilyOptions, Model, TrainingPlan
from syntalign.alignment.searching import SearchOptions
from syntalign.data.bitext import Bitext
from syntalign.data.sampling import sampled
from syntalign.errors import UsageError, check_choice
from syntalign.runtime.checkpoints import checkpoint_depends_on, checkpoint_depends_on_large
from syntalign.runtime.model_archive import ModelArchive
from syntalign.runtime.output import PathName

DEFAULT_MODEL = "joint"
DISCRIMINATIVE = "discriminative"
ENCODER = "encoder"
ASSOCIATIONS = ("phi2", "dice", "phi2-sentences")
_CLASSICAL = ("ibm1", "ibm2", "diagonal", "hmm", "ibm3", "ibm4", "ibm5")
_CHART_MODELS = ("itg", "tree-to-string", "tree-to-string-clone", "tree-to-tree", "tree-to-tree-clone")


class Family(NamedTuple):
    package: str  # Also the kind of its stored models.
    options: str  # The name of its `FamilyOptions`.
    version: int  # The newest stored format that this release reads.
    models: tuple[str, ...]
    # How the directions are joined unless the user says otherwise; None if there is a `SymmetricScorer`.
    symmetrize: str | None = None
    undirected: bool = False  # The scores are the same in both directions.
    one_way: tuple[str, ...] = ()  # The models that cannot be trained in both directions at once.

    @property
    def options_class(self) -> type[FamilyOptions]:
        found: type[FamilyOptions] = getattr(self.module("options"), self.options)
        return found

    def module(self, name: str) -> ModuleType:
        return import_module(f"syntalign.alignment.{self.package}.{name}")


FAMILIES = {
    family.package: family
    for family in (
        Family("joint", "JointOptions", 1, (DEFAULT_MODEL,)),
        Family("classical", "ClassicalOptions", 1, _CLASSICAL, "grow-diag-final-and"),
        Family(
            "syntactic",
            "SyntacticOptions",
            1,
            ("syntactic-hmm", *_CHART_MODELS),
            "soft-union-competitive",
            one_way=_CHART_MODELS,
        ),
        Family("association", "AssociationOptions", 1, ASSOCIATIONS, "soft-union", undirected=True),
        Family("discriminative", "DiscriminativeOptions", 2, (DISCRIMINATIVE,), undirected=True),
        Family("encoder", "EncoderOptions", 2, (ENCODER,)),
    )
}
MODELS = {model: family for family in FAMILIES.values() for model in family.models}

# These also say how to decode, so they still mean something to a trained model.
_FOR_DECODING = ("direction", "search", "prune", "tree_side")
_NEEDS_GOLD = "{flag} is for the discriminative model, which needs --gold"
_FOR_DISCRIMINATIVE = "{flag} is for the discriminative model, and the {model} model cannot use it"
_REFUSALS = {
    "schedule": "the {model} model has a fixed schedule; name the model that yours ends in with --model",
    "insertion_probability": "only tree-to-string and tree-to-string-clone have an insertion probability to fix",
    "encoder": "the {model} model cannot use an encoder; leave out --model, or --encoder",
    "prune": "--prune is for charts, and the {model} model fills none here; leave it out, or add --search itg",
    "tree_side": "--tree-side would do nothing to the {model} model here; leave it out, or add --search d-itg",
    "glossary": "nothing that the {model} model learns here can use a glossary; leave out --glossary",
    **dict.fromkeys(("features", "learner"), _NEEDS_GOLD),
    **dict.fromkeys(("gold", "preset", "vectors"), _FOR_DISCRIMINATIVE),
}


def plan_training(
    model: str | None,
    options: Mapping[str, Any],
    *,
    threads: int = 1,
    seed: int = 0,
    sample: int | None = None,
    saved: bool = True,
) -> TrainingPlan:
    """Check a user's options before the corpus is read, and refuse any that neither training nor decoding would use.

    The options have the names that `syntalign.align` gives them, and None means not given. Of `gold` and `glossary`
    only the presence counts. `saved` says whether the model may later be used with another search.
    """
    given = {name: value for name, value in options.items() if value is not None}
    if "encoder" in given:
        given["encoder"] = encoder_name(given["encoder"])
    implied = DISCRIMINATIVE if "gold" in given or "preset" in given else DEFAULT_MODEL
    model = _scoring_model(given.pop("scores", None), model)
    model = implied if model is None else model
    check_choice("model", model, MODELS)
    check_choice("direction", given.get("direction", DIRECTIONS[0]), DIRECTIONS)
    if not isinstance(seed, Integral) or seed < 0:
        raise UsageError(f"the seed must be a whole number from 0, not {seed}")
    if sample is not None and (not isinstance(sample, Integral) or sample < 1):
        raise UsageError(f"the sample must be a whole number of pairs from 1, not {sample}")
    searching = SearchOptions(given.get("search"), given.get("prune"), tree_side=given.get("tree_side"))
    kind = MODELS[model].options_class
    completed = kind.completed(given, saved=saved)
    planned = {name: value for name, value in completed.items() if name not in ("gold", "glossary")}
    training = TrainingPlan(model, planned, threads, seed, sample)
    used = {"direction", "search", *searching.used(), *kind.of(training).used(saved=saved)}
    for name in [*given, *["sample"] * (sample is not None)]:
        if name not in used:
            refusal = _REFUSALS.get(name, "the {model} model cannot use {flag}; leave it out")
            raise UsageError(refusal.format(model=model, flag=flag(name)))
    return training


def refuse_training_options(options: Mapping[str, Any], sample: int | None) -> None:
    """Refuse the arguments of `plan_training` that mean nothing to a trained model. `Decoding` checks its own."""
    for name, value in {**options, "sample": sample}.items():
        if value is not None and name not in (*_FOR_DECODING, "scores", "encoder"):
            raise UsageError(f"{flag(name)} is for training, and with --load nothing is trained; leave one out")


def check_loaded(loaded: Model, model: str | None, scores: str | None) -> None:
    """Refuse a name of a model, or of scores, that the loaded model does not answer to."""
    if model not in (None, loaded.name):
        raise UsageError(f"--load names a trained {loaded.name} model; leave out --model, or --load")
    _scoring_model(scores, loaded.name)


def flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def _scoring_model(scores: str | None, model: str | None) -> str | None:
    """The model that gives these scores; None leaves it open."""
    if scores is None:
        return model
    check_choice("kind of scores", scores, (*ASSOCIATIONS, ENCODER, "posterior"))
    if scores == "posterior" and model not in ASSOCIATIONS:
        return model
    if model not in (None, scores):
        raise UsageError(f"a {model} model gives no {scores} scores; leave out --scores, or the model")
    return scores


def train_model(bitext: Bitext, training: TrainingPlan) -> Model:
    checkpoint_depends_on_large("corpus", bitext)
    checkpoint_depends_on("way to train", training)
    if training.sample is not None:
        gold_pairs = 0 if training.gold is None else len(training.gold.sure)
        bitext = sampled(bitext, training.sample, training.seed, first=gold_pairs)
        training = replace(training, sample=None)
    model: Model = MODELS[training.model].module("training").train(bitext, training)
    if training.model == DEFAULT_MODEL and "encoder" in training.options:
        return with_encoder(model, training.options["encoder"])
    return model


def train_default(bitext: Bitext, training: TrainingPlan) -> Model:
    """The default aligner, as an aid to another model's training."""
    return train_model(bitext, TrainingPlan(DEFAULT_MODEL, {}, training.threads, training.seed, priors=training.priors))


def encoder_name(encoder: PathName) -> str:
    """A path stays a folder, even one that is called "small"."""
    return encoder if isinstance(encoder, str) else os.path.join(os.curdir, encoder)  # noqa: PTH118


def with_encoder(model: Model, encoder: PathName) -> Model:
    """The trained model, assisted by this encoder in place of any that it has."""
    family = FAMILIES[DISCRIMINATIVE if model.name == DISCRIMINATIVE else ENCODER]
    assisted: Model = family.module("model").with_encoder(model, encoder_name(encoder))
    return assisted


def restore_model(stored: ModelArchive) -> Model:
    model: Model = FAMILIES[stored.kind].module("model").restore(stored)
    return model


# Storing one model inside another: an aligner that prunes the other's charts, or gives it features.

INNER = "guide"  # The name under which it is stored, unless there are several.

Value = TypeVar("Value")


def store_inside(stored: ModelArchive, model: Model | None, name: str = INNER) -> ModelArchive:
    if model is not None:
        inner = model.stored()
        stored.settings[name] = {"kind": inner.kind, "version": inner.version, "settings": inner.settings}
        stored.arrays.update(prefixed(name, inner.arrays))
        stored.words.update(prefixed(name, inner.words))
    return stored


def restore_inside(stored: ModelArchive, name: str = INNER) -> Model:
    header = stored.settings[name]
    if header["version"] > FAMILIES[header["kind"]].version:
        raise ValueError("a newer syntalign saved the aligner inside it")
    arrays, words = _within(name, stored.arrays), _within(name, stored.words)
    return restore_model(ModelArchive(header["kind"], header["version"], header["settings"], arrays, words))


def prefixed(prefix: str, named: Mapping[str, Value]) -> dict[str, Value]:
    return {f"{prefix}.{name}": value for name, value in named.items()}


def _within(prefix: str, named: Mapping[str, Value]) -> dict[str, Value]:
    return {name.removeprefix(f"{prefix}."): value for name, value in named.items() if name.startswith(f"{prefix}.")}
