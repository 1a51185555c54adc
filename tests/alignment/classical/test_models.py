"""What every classical model promises."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import syntalign
from syntalign.alignment.classical.model import KIND, VERSION, restore
from syntalign.alignment.classical.options import USUAL, parse_schedule
from syntalign.alignment.classical.training import train
from syntalign.alignment.contract import FORWARD, REVERSE, TrainingPlan
from syntalign.alignment.shared import corpus, em
from syntalign.data.bitext import MAX_LENGTH, Bitext
from syntalign.errors import InputError
from syntalign.runtime import model_archive
from syntalign.runtime.chunks import Chunk
from tests.alignment.classical.toy import cipher

FIXTURES = Path(__file__).parents[2] / "fixtures" / "classical"
SOURCE, TARGET = cipher(300)
each_model = pytest.mark.parametrize("name", USUAL)


@cache
def trained(name):
    return train(Bitext.from_tokens(SOURCE, TARGET), TrainingPlan(name))


def links(model, source, target):
    scorer = model.scorer(Bitext.from_tokens(source, target))
    return scorer.best_links(Chunk(0, len(source)), model.directions)


def posteriors(model, source, target):
    return model.scorer(Bitext.from_tokens(source, target)).posteriors(Chunk(0, len(source)), model.directions)


def contents(model):
    stored = model.stored()
    return stored.settings, stored.words, {name: array.tobytes() for name, array in stored.arrays.items()}


@each_model
def test_learns_a_cipher_in_both_directions(name):
    truth = {
        (pair, i, target.index("t" + word[1:]))
        for pair, (source, target) in enumerate(zip(SOURCE, TARGET, strict=True))
        for i, word in enumerate(source)
    }
    for alignments in links(trained(name), SOURCE, TARGET):
        found = {(pair, *link) for pair, row in enumerate(alignments) for link in row}
        assert len(found & truth) > 0.95 * len(truth)
        assert len(found) < 1.08 * len(truth)
        assert alignments == alignments.sorted()


@each_model
def test_confidences_are_the_posteriors(name):
    model = trained(name)
    for axis, (best, matrices) in enumerate(
        zip(*(run(model, SOURCE, TARGET) for run in (links, posteriors)), strict=True)
    ):
        for pair in range(20):
            assert best.confidences(pair) == [matrices.matrix(pair)[link] for link in best[pair]]
            assert matrices.matrix(pair).sum(axis=axis).max() < 1.0001


@each_model
def test_history_has_every_iteration(name):
    history = trained(name).history
    stages = [leg.model for leg in parse_schedule(name) for _ in range(leg.iterations)]
    assert [step[:2] for step in history] == [(stage, way) for way in (FORWARD, REVERSE) for stage in stages]
    assert (history[0].words, history[-1].words) == (sum(map(len, TARGET)), sum(map(len, SOURCE)))
    assert history[0].log_likelihood < history[len(stages) - 1].log_likelihood < 0


def test_reverse_is_forward_on_the_exchanged_corpus():
    reverse = train(Bitext.from_tokens(SOURCE, TARGET), TrainingPlan("hmm", {"direction": REVERSE}))
    forward = train(Bitext.from_tokens(TARGET, SOURCE), TrainingPlan("hmm", {"direction": FORWARD}))
    assert (reverse.directions, forward.directions) == ((REVERSE,), (FORWARD,))
    assert links(reverse, SOURCE, TARGET)[0] == links(forward, TARGET, SOURCE)[0].inverted()
    assert links(reverse, SOURCE, TARGET)[0] == links(trained("hmm"), SOURCE, TARGET)[1]


@pytest.mark.parametrize("name", ["diagonal", "ibm2", "ibm3", "ibm5"])
def test_any_number_of_threads_gives_the_same_bytes(name, monkeypatch):
    monkeypatch.setattr(corpus, "CELLS_A_CHUNK", 2000)
    monkeypatch.setattr(em, "_CELLS_A_CHUNK", 1000)
    one, three = (train(Bitext.from_tokens(SOURCE, TARGET), TrainingPlan(name, threads=threads)) for threads in (1, 3))
    assert contents(one) == contents(three)


@each_model
def test_unalignable_pairs_leave_the_rest_as_without_them(name):
    source = [[], ["s29", "lonely"], ["s1"] * (MAX_LENGTH + 1), *SOURCE, []]
    target = [["t7", "unique"], [], ["t2"], *TARGET, []]
    model = train(Bitext.from_tokens(source, target), TrainingPlan(name))
    assert contents(model) == contents(trained(name))
    for padded, plain in zip(links(model, source, target), links(model, SOURCE, TARGET), strict=True):
        assert list(padded) == [[], [], [], *plain, []]
    assert np.array_equal(posteriors(model, source, target)[1].values, posteriors(model, SOURCE, TARGET)[1].values)
    assert [list(found) for found in links(model, source[:3], target[:3])] == [[[], [], []]] * 2
    assert len(links(model, [], [])[0]) == len(posteriors(model, source[:3], target[:3])[0].values) == 0


def test_a_corpus_without_an_alignable_pair_is_an_error():
    with pytest.raises(InputError, match="nothing to train on"):
        train(Bitext.from_tokens([[], ["a"]], [["x"], []]), TrainingPlan("ibm1"))


@each_model
def test_one_word_is_enough_to_train(name):
    model = train(Bitext.from_tokens([["a"]], [["x"]]), TrainingPlan(name))
    assert all(np.isfinite(step.log_likelihood) for step in model.history)
    assert contents(restore(model.stored())) == contents(model)


@each_model
def test_a_pairs_result_does_not_depend_on_its_batch(name):
    source, target = [["s1", "new"] * 100, *SOURCE[:9]], [["t1", "new"] * 70, *TARGET[:9]]
    scorer = trained(name).scorer(Bitext.from_tokens(source, target))
    together = scorer.posteriors(Chunk(0, 10), [REVERSE])[0]
    for pair in (0, 4, 9):
        alone = posteriors(trained(name), [source[pair]], [target[pair]])[1]
        assert np.array_equal(alone.matrix(0), together.matrix(pair))
    assert scorer.best_links(Chunk(4, 7), [FORWARD])[0] == links(trained(name), source[4:7], target[4:7])[0]
    for start, stop in ((4, 7), (5, 7)):
        alone = posteriors(trained(name), source[start:stop], target[start:stop])[0]
        assert np.array_equal(scorer.posteriors(Chunk(start, stop), [FORWARD])[0].values, alone.values)


@each_model
def test_unknown_words_link_by_spelling_with_low_confidence(name):
    for found in links(trained(name), [["Oslo", "1984", "S3"]], [["1984", "oslo", "T3"]]):
        assert found[0] == [(0, 1), (1, 0), (2, 2)]
        assert max(found.confidences(0)[:2]) < 0.61 < found.confidences(0)[2]
    for found in links(trained(name), [["p", "q", "r"]], [["u", "v", "w"]]):
        assert max(found.confidences(0), default=0) < 0.61
    for matrices in posteriors(trained(name), [["p"]], [["u"]]):
        assert 0 < matrices.values[0] < 0.61


@pytest.mark.parametrize("name", ["diagonal", "ibm2", "hmm", "ibm3", "ibm5"])
def test_the_longest_sentences_and_extreme_ratios(name):
    numbers = [k % 30 for k in range(MAX_LENGTH)]
    long_source, long_target = [f"s{k}" for k in numbers], [f"t{k}" for k in numbers]
    source = [long_source, ["s1"], long_source, ["new", "newer"], *SOURCE]
    target = [long_target, long_target, ["t1"], ["odd"] * MAX_LENGTH, *TARGET]
    schedule = ",".join(f"{leg.model}:1" for leg in parse_schedule(name))
    model = train(Bitext.from_tokens(source, target), TrainingPlan(name, {"schedule": schedule, "direction": FORWARD}))
    assert all(np.isfinite(step.log_likelihood) for step in model.history)
    (found,) = trained(name).scorer(Bitext.from_tokens(source, target)).best_links(Chunk(0, 4), [FORWARD])
    assert np.isfinite(found.scores).all()
    assert sum(numbers[i] == numbers[j] for i, j in found[0]) > 0.9 * MAX_LENGTH


@each_model
def test_saving_and_loading_changes_nothing(name, tmp_path):
    model_archive.save(trained(name).stored(), tmp_path)
    loaded = restore(model_archive.load(tmp_path, {KIND: VERSION}))
    assert (loaded.name, loaded.history) == (name, trained(name).history)
    assert contents(loaded) == contents(trained(name))
    for before, after in zip(*(posteriors(model, SOURCE, TARGET) for model in (trained(name), loaded)), strict=True):
        assert np.array_equal(before.values, after.values)


@each_model
def test_a_model_of_version_1_still_gives_its_links(name):
    expected = json.loads((FIXTURES / "expected.json").read_text())
    model = restore(model_archive.load(FIXTURES / f"{name}-v1.zip", {KIND: VERSION}))
    (found,) = links(model, expected["source"], expected["target"])
    assert found.links.tolist() == expected[name]["links"]
    assert found.scores == pytest.approx(expected[name]["confidences"], abs=2e-3)


@pytest.mark.parametrize("name", ["diagonal", "ibm2", "ibm3", "ibm5"])
def test_every_damaged_array_is_refused(name):
    stored = trained(name).stored()
    for key, array in stored.arrays.items():
        others = {other: value for other, value in stored.arrays.items() if other != key}
        negative = np.full(array.shape, -1).astype(array.dtype)
        for arrays in (others, *(others | {key: bad} for bad in (array[:-1], negative, array.astype(np.int8)))):
            with pytest.raises((KeyError, ValueError)):
                restore(replace(stored, arrays=arrays))


@pytest.mark.parametrize("key", ["model", "schedule", "directions", "history"])
def test_damaged_settings_are_refused(key, tmp_path):
    stored = trained("hmm").stored()
    for value in (None, 3, "x", [[]]):
        model_archive.save(replace(stored, settings=stored.settings | {key: value}), tmp_path)
        with pytest.raises(InputError, match="damaged"):
            syntalign.load(tmp_path)
