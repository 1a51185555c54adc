"""The discriminative model, through the public calls."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import syntalign
from syntalign.alignment.discriminative import groups, margin, model, training
from syntalign.data.alignments import Alignments, Gold
from syntalign.runtime import model_archive
from tests.alignment.discriminative.toy import particles
from tests.alignment.syntactic.toy import clauses
from tests.tiny_encoder import tiny_encoder
from tests.toy_corpus import toy_corpus

FIXTURES = Path(__file__).parents[2] / "fixtures" / "discriminative"
SOURCE, TARGET, LINKS = particles()
LEARNERS = [{}, {"search": "matching", "features": "cherry-lin,dice"}]


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(margin, "_STEPS", 150)
    monkeypatch.setattr(margin, "_CHART_STEPS", 30)
    monkeypatch.setattr(groups, "GROUPS", dict(groups.GROUPS))


def error(links, truth=LINKS):
    return syntalign.evaluate_links(truth[60:], links[60:]).aer


def trained(**options):
    return syntalign.train(SOURCE, TARGET, **({"gold": LINKS[:60], "threads": 1} | options))


@pytest.mark.parametrize("learner", ["network", "margin"])
def test_gold_teaches_what_the_text_cannot(learner):
    assert error(trained(learner=learner).align(SOURCE, TARGET)) < 1.5 < 4 < error(syntalign.align(SOURCE, TARGET))


@pytest.mark.parametrize("pairs", [1, 3, 10])
def test_little_gold_does_no_harm_to_the_preset_that_it_starts_from(pairs):
    preset = syntalign.align(SOURCE, TARGET, preset="accurate")
    assert error(trained(gold=LINKS[:pairs]).align(SOURCE, TARGET)) < error(preset) + 0.5


@pytest.mark.parametrize("features", ["taskar", "cherry-lin", "phi2,position"])
def test_the_papers_features_need_no_default_aligner(features, monkeypatch):
    monkeypatch.setattr("syntalign.alignment.joint.training.train", None)
    source, target, truth = toy_corpus()
    assert error(syntalign.align(source, target, gold=truth[:60], features=features, search="matching"), truth) < 2


@pytest.mark.parametrize(
    ("search", "tree_side"),
    [(search, None) for search in ("threshold", "matching", "itg")]
    + [(search, side) for search in ("d-itg", "soft-d-itg") for side in ("source", "target")],
)
def test_each_search_is_trained_and_kept(search, tree_side):
    bitext, truth = clauses(80)
    options = {"features": "taskar", "learner": "margin", "search": search, "tree_side": tree_side}
    aligner = syntalign.train(bitext, gold=[truth] * 20, **options)
    assert list(aligner.align(bitext)) == [truth] * 80
    assert ("inversion" in aligner.weights) == search.endswith("itg")
    assert ("invalid span" in aligner.weights) == (search == "soft-d-itg")


def test_printed_weights_give_the_scores():
    aligner = trained(features="position", learner="margin")
    weights, links = aligner.weights, aligner.align([["a", "b"]], [["c"]], threshold=0)
    score = (
        weights["bias"]
        + 0.5 * weights["position: distance"]
        + 0.25 * weights["position: square"]
        + 0.5**0.5 * weights["position: root"]
    )
    assert aligner._model.decision.calibration.score(links.confidences(0)[0]) == pytest.approx(score, abs=1e-3)


def test_possible_links_cost_nothing_either_way():
    sure = [[(i, j) for i, j in links if TARGET[pair][j] != "wa"] for pair, links in enumerate(LINKS)]
    gold = Gold(Alignments.from_lists(sure), Alignments.from_lists(LINKS))
    links = trained(gold=Gold(gold.sure[:60], gold.possible[:60])).align(SOURCE, TARGET)
    assert syntalign.evaluate_links(gold, links).aer < 1


def test_pairs_without_gold_links_teach_nothing():
    gaps = [links if pair % 3 == 0 else [] for pair, links in enumerate(LINKS[:60])]
    assert error(trained(gold=gaps).align(SOURCE, TARGET)) < 2


@pytest.mark.parametrize("options", LEARNERS)
def test_links_depend_on_the_pair_alone(options, tmp_path, monkeypatch):
    source, target = [*SOURCE, [], ["new"]], [*TARGET, ["x"], ["neu"]]
    aligner = trained(**options)
    links = aligner.align(source, target)
    trained(threads=3, **options).save(tmp_path)
    monkeypatch.setattr(model, "_CELLS_IN_A_CHUNK", 999)
    again = syntalign.load(tmp_path).align(source, target, threads=3)
    assert again == links and np.array_equal(again.scores, links.scores)
    assert [aligner.align_pair(source[pair], target[pair]) for pair in (7, -2, -1)] == [links[7], [], links[-1]]
    assert syntalign.load(tmp_path).weights == aligner.weights


@pytest.mark.parametrize("learner", ["network", "margin"])
def test_a_threshold_is_on_the_confidence(learner):
    aligner = trained(features="position", learner=learner)
    loose, strict = (aligner.align(SOURCE, TARGET, threshold=threshold) for threshold in (0.1, 0.3))
    assert len(loose.links) > len(strict.links) and loose.scores.min() > 0.1 and (strict.scores > 0.3).all()


@pytest.mark.parametrize("name", ["network", "margin"])
def test_the_first_format_still_aligns_as_it_did(name):
    expected = json.loads((FIXTURES / "expected.json").read_text())
    links = syntalign.load(FIXTURES / f"{name}-v1.zip").align(expected["source"], expected["target"])
    assert links.links.tolist() == expected[name]["links"]
    assert links.scores == pytest.approx(expected[name]["confidences"], abs=1e-3)


@pytest.mark.parametrize("name", ["network", "margin"])
def test_a_model_with_a_short_array_is_refused(name, tmp_path):
    stored = model_archive.load(FIXTURES / f"{name}-v1.zip", {"discriminative": 1})
    own = [key for key in stored.arrays if key.startswith(("stack", "base", "linear", "decision", "link_"))]
    for key in own:
        model_archive.save(replace(stored, arrays=stored.arrays | {key: stored.arrays[key][..., :-1]}), tmp_path)
        with pytest.raises(syntalign.InputError, match="damaged"):
            syntalign.load(tmp_path)
    assert len(own) > 4


def test_a_users_group_is_learned_and_must_be_registered_again(tmp_path):
    truth = {(tuple(source), tuple(target)): links for source, target, links in zip(SOURCE, TARGET, LINKS, strict=True)}

    def oracle(source, target):
        matrix = np.zeros((len(source), len(target)))
        matrix[tuple(np.transpose(truth[tuple(source), tuple(target)]))] = 1
        return {"right": matrix, "long": len(source)}

    syntalign.register_features("oracle", oracle)
    aligner = trained(features=["position", "oracle"], learner="margin")
    assert max(aligner.weights, key=aligner.weights.get) == "oracle: right"
    aligner.save(tmp_path)
    assert error(syntalign.load(tmp_path).align(SOURCE, TARGET)) == 0
    del groups.GROUPS["oracle"]
    with pytest.raises(syntalign.UsageError, match="register_features"):
        syntalign.load(tmp_path).align(SOURCE, TARGET)


@pytest.mark.parametrize("result", [None, {}, {"x": [[1, 2]] * 99}, {"x": float("nan")}, {"x": "word"}])
def test_a_users_group_is_checked(result):
    syntalign.register_features("mine", lambda source, target: result)
    with pytest.raises(syntalign.UsageError, match="mine must return"):
        trained(features="mine")


@pytest.mark.parametrize("name", ["dice", "default", "a,b", ""])
def test_a_users_group_needs_a_name_of_its_own(name):
    with pytest.raises(syntalign.UsageError, match="cannot name"):
        syntalign.register_features(name, lambda source, target: {"x": 1})


def test_trees_are_used_if_there_are_any_and_then_needed():
    bitext, truth = clauses(80)
    aligner = syntalign.train(bitext, gold=[truth] * 20)
    assert "pass 1 both-trees: link of heads" in aligner.weights
    assert list(aligner.align(bitext)) == [truth] * 80
    with pytest.raises(syntalign.InputError, match="source's trees"):
        aligner.align_pair(["a"], ["b"])


def test_vectors_are_a_feature_and_are_stored(tmp_path):
    source, target, truth = toy_corpus()
    pairs = sorted({(s[i], t[j]) for s, t, links in zip(source, target, truth, strict=True) for i, j in links})
    vectors = syntalign.BilingualVectors(*(syntalign.Vectors(words, np.eye(60)) for words in zip(*pairs, strict=True)))
    syntalign.train(source, target, gold=truth[:60], features="position", vectors=vectors).save(tmp_path)
    assert error(syntalign.load(tmp_path).align(source, target), truth) == 0


def test_an_encoder_is_a_feature_and_can_move(tmp_path):
    tiny_encoder(tmp_path / "first", sorted({word for sentence in SOURCE + TARGET for word in sentence}))
    aligner = trained(encoder=tmp_path / "first")
    assert "pass 1 encoder: cosine" in aligner.weights
    aligner.save(tmp_path / "model")
    links = aligner.align(SOURCE[:100], TARGET[:100])
    assert error(links, LINKS[:100]) < 2
    (tmp_path / "first").rename(tmp_path / "second")
    assert syntalign.load(tmp_path / "model", encoder=tmp_path / "second").align(SOURCE[:100], TARGET[:100]) == links


def test_the_preset_needs_no_gold():
    source, target, truth = toy_corpus()
    assert error(syntalign.align(source, target, preset="accurate"), truth) < 1


def test_gold_beyond_the_limit_is_left_out(monkeypatch, caplog):
    monkeypatch.setattr(training, "MOST_GOLD_CELLS", 1500)
    assert error(trained().align(SOURCE, TARGET)) < 2
    assert "Learning from the first" in caplog.text


def test_the_preset_and_gold_both_beat_the_default_on_romanian(shared_data):
    folder = shared_data / "wpt-en-ro"
    source, target = (
        [
            line.split()
            for part in ("dev", "test")
            for line in (folder / f"{part}.{side}").read_text("utf-8").splitlines()
        ]
        for side in ("en", "ro")
    )
    usual, preset, learned = (
        syntalign.evaluate_links(folder / "test.gold", syntalign.align(source, target, **options)[200:]).aer
        for options in ({}, {"preset": "accurate"}, {"gold": folder / "dev.gold"})
    )
    assert learned + 1 < preset < usual - 0.5
