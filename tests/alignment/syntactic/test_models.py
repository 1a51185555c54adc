"""The syntactic models as users meet them."""

import json
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import syntalign
from syntalign.alignment.contract import TrainingPlan
from syntalign.alignment.registry import train_model
from syntalign.alignment.syntactic import chart, training
from syntalign.alignment.syntactic.options import MODELS
from syntalign.cli.main import app
from syntalign.data.bitext import Bitext, Text
from syntalign.errors import InputError, UsageError
from syntalign.runtime import model_archive
from syntalign.runtime.chunks import Chunk
from tests.alignment.syntactic.toy import clauses, parsed, random_heads

FIXTURES = Path(__file__).parents[2] / "fixtures" / "syntactic"
CHARTS = MODELS[1:]


def copied(lengths, heads=random_heads, seed=0):
    """Sentences that are translated word for word."""
    rng = random.Random(seed)
    sources = [[f"{rng.choice('ab')}{rng.randrange(60)}" for _ in range(length)] for length in lengths]
    trees = [heads(length, rng) for length in lengths]
    return Bitext(parsed(sources, trees), parsed([[f"{word}é" for word in words] for words in sources], trees))


@pytest.mark.parametrize(
    ("model", "prune"),
    [("syntactic-hmm", None), *((model, prune) for model in CHARTS for prune in ("posterior", "tic-tac-toe", "none"))],
)
def test_each_model_learns_a_reordering(model, prune):
    bitext, truth = clauses(150)
    assert list(syntalign.align(bitext, model=model, prune=prune, threads=1)) == [truth] * 150


@pytest.mark.parametrize("model", MODELS)
def test_the_targets_tree_gives_the_mirror_image(model):
    bitext = copied([3, 5, 8, 4] * 20)
    prune = "tic-tac-toe" if model in CHARTS else None
    forward = syntalign.align(bitext, model=model, prune=prune)
    mirrored = syntalign.align(bitext.swapped(), model=model, prune=prune, tree_side="target")
    assert mirrored.inverted() == forward


@pytest.mark.parametrize("model", CHARTS)
def test_em_raises_the_likelihood(model):
    history = syntalign.train(clauses(80)[0], model=model, prune="none", schedule=f"ibm1:1,{model}:3").history
    assert [iteration.stage for iteration in history] == ["ibm1", model, model, model]
    assert history[1].log_likelihood < history[2].log_likelihood < history[3].log_likelihood < 0


@pytest.mark.parametrize("model", MODELS)
def test_threads_and_storage_change_nothing(model, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "_CELLS_A_CHUNK", 500)
    monkeypatch.setattr("syntalign.alignment.shared.corpus.CELLS_A_CHUNK", 500)
    bitext = copied([4, 9, 0, 1, 12] * 20)
    for threads in (1, 3):
        aligner = syntalign.train(bitext, model=model, threads=threads)
        aligner.save(tmp_path / str(threads))
    assert (tmp_path / "1" / model_archive.ARCHIVE).read_bytes() == (
        tmp_path / "3" / model_archive.ARCHIVE
    ).read_bytes()
    unseen = copied([7, 0, 11, 2], seed=1)
    before, after = aligner.align(unseen), syntalign.load(tmp_path / "1").align(unseen)
    assert before == after
    assert before.scores.tobytes() == after.scores.tobytes()
    assert len(before.links) > 10
    assert 0 < before.scores.min() <= before.scores.max() <= 1


@pytest.mark.parametrize("model", [*MODELS, "itg-guided"])
def test_a_model_from_the_first_release_still_aligns(model):
    expected = json.loads((FIXTURES / "expected.json").read_text())[model]
    links = syntalign.load(FIXTURES / f"{model}-v1.zip").align(clauses(4, seed=1)[0])
    assert [[list(link) for link in pair] for pair in links] == expected["links"]
    assert links.scores.tolist() == pytest.approx(expected["confidences"], abs=1e-3)


@pytest.mark.parametrize(
    "damage",
    [
        lambda stored: stored.arrays.update(sequences=np.array([1 << 50])),
        lambda stored: stored.arrays.update({"forward.rules.reorder": np.ones((1, 24), np.float32)}),
        lambda stored: stored.arrays["forward.rules.insert"].fill(0),
        lambda stored: stored.words["labels"].pop(),
        lambda stored: stored.settings.update(model="hmm"),
        lambda stored: stored.settings.update(direction="both"),
        lambda stored: stored.settings.update(pruning=[7, 1, 0]),
        lambda stored: stored.settings.update(pruning=[0, 1, 0]),
    ],
)
def test_a_damaged_model_is_refused(damage, tmp_path):
    stored = model_archive.load(FIXTURES / "tree-to-string-v1.zip", {"syntactic": 1})
    damage(stored)
    model_archive.save(stored, tmp_path)
    with pytest.raises(InputError, match="damaged"):
        syntalign.load(tmp_path)


@pytest.mark.parametrize("heads", [lambda n, _: [-1] + [0] * (n - 1), lambda n, _: [*range(1, n), -1]])
@pytest.mark.parametrize("model", MODELS)
def test_a_long_flat_or_deep_pair_is_aligned_and_counted(model, heads, caplog):
    aligner = syntalign.train(copied([6] * 200, heads), model=model)
    links = aligner.align(copied([3, 200], heads, seed=1))[1]
    assert len(set(links) & {(i, i) for i in range(200)}) > 180
    assert ("1 of 2 pairs were split at confident links" in caplog.text) == (model in CHARTS)


@pytest.mark.parametrize("model", CHARTS)
def test_a_full_forest_splits_the_pair(model, monkeypatch, caplog):
    aligner = syntalign.train(copied([6] * 200), model=model, prune="none")
    monkeypatch.setattr(chart, "MOST_EDGES", 1500)
    assert aligner.align(copied([12], seed=1))[0] == [(i, i) for i in range(12)]
    assert "split at confident links" in caplog.text


@pytest.mark.parametrize(("model", "links"), [("tree-to-string", 1), ("tree-to-string-clone", 2)])
def test_words_that_no_derivation_reaches_fall_back(model, links, caplog):
    aligner = syntalign.train(clauses(150)[0], model=model, prune="none")
    pair = Bitext(parsed([["v1"]], [[-1]]), Text.from_tokens([["né222", "dé000", "vé111", "vé111"]]))
    found = aligner.align(pair)[0]
    assert len(found) == links
    assert set(found) <= {(0, 2), (0, 3)}
    assert "1 of 1 pairs had no derivation" in caplog.text


@pytest.mark.parametrize("model", CHARTS)
def test_each_generated_word_has_one_link_at_most(model):
    bitext = Bitext(copied([5, 9] * 30).source, copied([8, 4] * 30, seed=1).target)
    scorer = train_model(bitext, TrainingPlan(model, {"prune": "tic-tac-toe"})).scorer(bitext)
    matrices = scorer.posteriors(Chunk(0, 60), ["forward"])[0]
    for pair, links in enumerate(scorer.best_links(Chunk(0, 60), ["forward"])[0]):
        assert matrices.matrix(pair).sum(axis=0).max() <= 1 + 1e-5
        assert len({j for _, j in links}) == len(links)
        assert "clone" in model or len({i for i, _ in links}) == len(links)


def test_the_insertion_probability_can_be_fixed():
    rules = train_model(
        clauses(40)[0], TrainingPlan("tree-to-string", {"prune": "none", "insertion_probability": 0.5})
    ).learned.rules
    assert (rules.arrays()["rules.insert"] == [0.5, 0.25, 0.25]).all()


@pytest.mark.parametrize(
    ("model", "bare", "tree_side"),
    [
        ("syntactic-hmm", "source", "source"),
        ("tree-to-string", "target", "target"),
        ("tree-to-tree", "target", "source"),
    ],
)
def test_a_missing_tree_is_an_error(model, bare, tree_side):
    bitext = clauses(5)[0]
    without = replace(bitext, **{bare: replace(getattr(bitext, bare), trees=None)})
    with pytest.raises(InputError, match=f"needs a tree for each {bare} sentence.*`{bare}_trees`"):
        syntalign.train(without, model=model, tree_side=tree_side)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "itg", "insertion_probability": 0.5}, "only tree-to-string"),
        ({"model": "tree-to-string", "insertion_probability": 1.0}, "from 0.001 to 0.999"),
        ({"model": "tree-to-string", "direction": "reverse"}, 'tree_side="target"'),
        ({"model": "itg", "schedule": "ibm1:5,hmm:5"}, "like ibm1:5,itg:4"),
        ({"model": "itg", "schedule": "ibm1:5,itg:0"}, "from 1 to"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(UsageError, match=message):
        syntalign.train(clauses(2)[0], **options)


@pytest.mark.parametrize("model", ["syntactic-hmm", "tree-to-string-clone"])
def test_the_command_takes_penn_trees(model, tmp_path):
    bitext, _ = clauses(150)
    sentences = {side: [getattr(bitext, side).sentence(k) for k in range(150)] for side in ("source", "target")}
    for side, rows in sentences.items():
        (tmp_path / side).write_text("".join(" ".join(words) + "\n" for words in rows))
    tree = "(S (NP (JJ {}) (NN {}))\n   (VP (VBZ {}) (NP (DT {}) (NN {}))))\n"
    (tmp_path / "trees").write_text("".join(tree.format(*words) for words in sentences["source"]))
    files = [str(tmp_path / name) for name in ("source", "target", "trees")]
    result = CliRunner().invoke(app, ["align", *files[:2], "--model", model, "--source-trees", files[2]])
    assert result.stdout == "0-1 1-0 2-2 3-3 4-4\n" * 150


def test_trees_from_another_parser_get_a_notice(caplog):
    bitext = clauses(20)[0]
    aligner = syntalign.train(bitext, model="syntactic-hmm")
    aligner.align(bitext)
    assert "new to the model" not in caplog.text
    aligner.align(Bitext(parsed([["a1", "n1"]], [[1, -1]], ["JJ", "NN"]), Text.from_tokens([["né111"]])))
    assert "new to the model" in caplog.text
