"""Every option of `align` either makes a difference or is refused."""

import json

import pytest

from syntalign.alignment.decoding import DecodingOptions
from syntalign.alignment.registry import MODELS, check_loaded, plan_training, refuse_training_options, train_model
from syntalign.alignment.searching import SearchOptions
from syntalign.data.bitext import Bitext
from syntalign.errors import UsageError
from syntalign.runtime.fingerprint import fingerprint

TO_STRING = {"tree-to-string", "tree-to-string-clone"}
CHARTS = {"itg", "tree-to-tree", "tree-to-tree-clone", *TO_STRING}
ASSOCIATIONS = {"phi2", "dice", "phi2-sentences"}
UNDIRECTED = {"discriminative", *ASSOCIATIONS}
ALL = set(MODELS)
REQUIRED = {"discriminative": {"gold": "gold.txt"}, "encoder": {"encoder": "name"}}


def decoding_of(**given):
    searching = SearchOptions(*map(given.get, ("search", "prune", "cohesion_penalty", "tree_side")))
    return DecodingOptions(*map(given.get, ("direction", "symmetrize", "threshold")), searching=searching)


def plan(model, *, saved=False, sample=None, seed=0, **given):
    decoding = decoding_of(**given)
    options = {name: given[name] for name in given.keys() - {"symmetrize", "threshold", "cohesion_penalty"}}
    training = plan_training(model, REQUIRED.get(model, {}) | options, seed=seed, sample=sample, saved=saved)
    decoding.check_for(training.model)
    return training


def accepts(model, given):
    try:
        plan(model, **given)
    except UsageError:
        return False
    return True


@pytest.mark.parametrize(
    ("given", "models"),
    [
        ({}, ALL),
        ({"threshold": 0.3}, ALL),
        ({"search": "matching"}, ALL),
        ({"direction": "forward"}, ALL - UNDIRECTED),
        ({"direction": "both"}, ALL - CHARTS),
        ({"symmetrize": "union"}, ALL - CHARTS - UNDIRECTED),
        ({"symmetrize": "union", "search": "itg"}, set()),
        ({"prune": "none"}, CHARTS),
        ({"prune": "none", "search": "dependency"}, CHARTS),
        ({"prune": "none", "saved": True}, CHARTS | ASSOCIATIONS),
        ({"prune": "none", "search": "itg"}, ALL),
        ({"tree_side": "target"}, CHARTS | {"syntactic-hmm"}),
        ({"tree_side": "source", "search": "itg"}, CHARTS | {"syntactic-hmm"}),
        ({"tree_side": "target", "direction": "forward"}, {"syntactic-hmm"}),
        ({"tree_side": "target", "search": "d-itg"}, ALL),
        ({"cohesion_penalty": 0.1}, set()),
        ({"cohesion_penalty": 0.1, "search": "itg"}, set()),
        ({"cohesion_penalty": 0.1, "search": "dependency"}, ALL),
        ({"insertion_probability": 0.5}, TO_STRING),
        ({"schedule": "ibm1:2,hmm:2"}, {"hmm"}),
        ({"schedule": "ibm1:2,itg:2"}, {"itg"}),
        ({"gold": "gold.txt"}, {"discriminative"}),
        ({"gold": None, "preset": "accurate"}, {"discriminative"}),
        ({"gold": None, "preset": "accurate", "learner": "margin"}, set()),
        ({"features": "taskar"}, {"discriminative"}),
        ({"learner": "margin"}, {"discriminative"}),
        ({"vectors": "folder"}, {"discriminative"}),
        ({"encoder": "name"}, {"joint", "discriminative", "encoder"}),
        ({"glossary": "terms.tsv"}, ALL - {"encoder"}),
        ({"glossary": "terms.tsv", "features": "taskar"}, set()),
        ({"glossary": "terms.tsv", "features": "taskar-ibm4"}, {"discriminative"}),
        ({"sample": 10}, ALL - {"encoder"}),
        ({"scores": "dice"}, {"dice"}),
        ({"scores": "posterior"}, ALL - ASSOCIATIONS),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else "",
)
def test_only_the_models_that_use_an_option_accept_it(given, models):
    assert {model for model in MODELS if accepts(model, given)} == models


@pytest.mark.parametrize(
    ("given", "model"),
    [
        ({}, "joint"),
        ({"gold": "gold.txt"}, "discriminative"),
        ({"preset": "accurate"}, "discriminative"),
        ({"scores": "phi2"}, "phi2"),
    ],
)
def test_options_imply_their_model(given, model):
    assert plan(None, **given).model == model


def test_a_trained_model_refuses_what_it_cannot_use():
    counts = train_model(Bitext.from_tokens([["a"]], [["x"]]), plan("dice", prune="none", saved=True))
    refuse_training_options({"scores": "dice", "search": "itg", "gold": None}, None)
    check_loaded(counts, "dice", "dice")
    for model, given in [("hmm", {}), (None, {"scores": "phi2"}), (None, {"schedule": "ibm1:1"})]:
        with pytest.raises(UsageError, match="leave"):
            refuse_training_options(given, None)
            check_loaded(counts, model, given.get("scores"))
    for given in [{"prune": "none"}, {"prune": "tic-tac-toe", "search": "itg"}]:
        decoding_of(**given).settled(counts)
    for given in [{"prune": "posterior"}, {"tree_side": "source"}, {"tree_side": "target", "search": "itg"}]:
        with pytest.raises(UsageError, match="would do nothing"):
            decoding_of(**given).settled(counts)


SEARCHED = {"search": "d-itg", "prune": "none", "cohesion_penalty": 0.2, "tree_side": "target", "threshold": 0.4}


@pytest.mark.parametrize(
    ("stored", "now", "kept"),
    [
        (SEARCHED, {}, SEARCHED),
        (SEARCHED, {"cohesion_penalty": 0, "threshold": 0}, SEARCHED),
        (SEARCHED, {"search": "itg"}, {"prune": "none", "threshold": 0.4}),
        (SEARCHED, {"symmetrize": "union"}, {"threshold": 0.4}),
        ({"symmetrize": "union"}, {"threshold": 0.1}, {"symmetrize": "union"}),
        ({"symmetrize": "union"}, {"search": "itg"}, {}),
        ({"symmetrize": "union"}, {"direction": "reverse"}, {}),
        ({"direction": "reverse"}, {"symmetrize": "union"}, {}),
        ({"prune": "none", "tree_side": "target"}, {"search": "d-itg"}, {"tree_side": "target"}),
    ],
)
def test_new_choices_go_over_stored_ones(stored, now, kept):
    restored = DecodingOptions.from_settings(json.loads(json.dumps(decoding_of(**stored).as_settings())))
    assert decoding_of(**now).over(restored) == decoding_of(**kept | now)


@pytest.mark.parametrize(
    "settings", [[], {"search": "x"}, {"search": 1}, {"threshold": "1"}, {"threshold": 2}, {"x": 1}, {"prune": None}]
)
def test_damaged_choices_are_refused(settings):
    with pytest.raises((TypeError, ValueError)):
        DecodingOptions.from_settings(settings)


@pytest.mark.parametrize(
    ("model", "given", "recorded"),
    [
        ("joint", {"search": "d-itg", "tree_side": "source", "seed": 3}, {"search": "d-itg", "seed": 3}),
        ("phi2", {}, {"prune": "none"}),
        ("tree-to-string", {"insertion_probability": 0.5, "prune": "posterior"}, {"insertion": 0.5}),
        ("discriminative", {"features": ["Dice,words"]}, {"features": ("dice", "words")}),
    ],
)
def test_a_training_has_the_fingerprint_that_checkpoints_of_version_1_hold(model, given, recorded):
    assert fingerprint(plan(model, **given)) == fingerprint({"model": model, **recorded})
