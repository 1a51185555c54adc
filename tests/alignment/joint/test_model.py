import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import syntalign
from syntalign.alignment.contract import TrainingPlan
from syntalign.alignment.joint import training
from syntalign.data.bitext import MAX_LENGTH, Bitext
from syntalign.data.priors import Priors
from syntalign.runtime import model_archive
from tests.toy_corpus import toy_corpus

FIXTURE = Path(__file__).parents[2] / "fixtures" / "joint"
SOURCE, TARGET, TRUTH = toy_corpus()


@pytest.fixture(scope="module")
def aligner():
    return syntalign.train(SOURCE, TARGET)


@pytest.fixture
def many_chunks(monkeypatch):
    """Enough chunks for threads to matter, and for the early passes to take a sample."""
    monkeypatch.setattr(training, "_CELLS_IN_A_CHUNK", 300)


def same(first, second):
    return first == second and np.array_equal(first.scores, second.scores)


def test_learns_a_toy_language(aligner):
    assert syntalign.evaluate_links(TRUTH, aligner.align(SOURCE, TARGET)).aer < 1


def test_the_same_bytes_for_any_number_of_threads(many_chunks, tmp_path):
    for threads in (1, 3):
        syntalign.train(SOURCE, TARGET, threads=threads).save(tmp_path / str(threads))
    assert (tmp_path / "1" / model_archive.ARCHIVE).read_bytes() == (
        tmp_path / "3" / model_archive.ARCHIVE
    ).read_bytes()


def test_sampled_passes_still_learn(many_chunks):
    aligner = syntalign.train(SOURCE, TARGET)
    assert aligner.history[0].words < aligner.history[-2].words == sum(map(len, TARGET))
    assert syntalign.evaluate_links(TRUTH, aligner.align(SOURCE, TARGET)).aer < 1


def test_the_same_links_after_save_and_load(aligner, tmp_path):
    aligner.save(tmp_path)
    loaded = syntalign.load(tmp_path)
    assert same(loaded.align(SOURCE, TARGET), syntalign.align(SOURCE, TARGET))
    assert loaded.history == aligner.history


def test_a_pair_does_not_depend_on_its_batch(aligner):
    source, target = [["x"] * 70, *SOURCE[:40]], [["y"] * 33, *TARGET[:40]]
    batch = aligner.align(source, target, threshold=0.1)
    for pair in range(len(source)):
        assert same(aligner.align([source[pair]], [target[pair]], threshold=0.1), batch[pair : pair + 1])


def test_unalignable_pairs_leave_the_rest_as_without_them(many_chunks, caplog):
    source = [[], *SOURCE[:100], SOURCE[0], ["long"] * (MAX_LENGTH + 1), *SOURCE[100:]]
    target = [TARGET[0], *TARGET[:100], [], TARGET[1], *TARGET[100:]]
    links, without = syntalign.align(source, target), syntalign.align(SOURCE, TARGET)
    assert list(links) == [[], *without[:100], [], [], *without[100:]]
    assert np.array_equal(links.scores, without.scores)
    assert re.search(r"2 of \d+ pairs have an empty side", caplog.text)
    assert "1 of 303 pairs have more than 1,024 tokens" in caplog.text


def test_the_longest_sentences_and_the_most_uneven_pairs(aligner):
    source, target, truth = [], [], set()
    for pair in range(len(SOURCE)):
        truth |= {(i + len(source), j + len(source)) for i, j in TRUTH[pair]}
        source, target = source + SOURCE[pair], target + TARGET[pair]
    source, target = source[:MAX_LENGTH], target[:MAX_LENGTH]
    links = syntalign.align([*SOURCE, source, source, source[:1]], [*TARGET, target, target[:1], target])
    assert len(set(links[-3]) & truth) > 1000
    assert np.isfinite(links.scores).all()


def test_unknown_words_link_by_spelling_and_position_with_low_confidence(aligner):
    links = aligner.align([["1848", "Constantinople"], ["1", "2"]], [["Konstantinopel", "1848"], ["3", "4"]])
    assert list(links) == [[(0, 1), (1, 0)], [(0, 0), (1, 1)]]
    assert links.scores.max() < 0.5 < np.median(aligner.align(SOURCE, TARGET).scores)


def test_letter_case_does_not_matter_and_no_token_is_special(aligner):
    assert aligner.align_pair([word.upper() for word in SOURCE[0]], TARGET[0]) == TRUTH[0]
    special = dict(zip(SOURCE[0], ["NULL", "<eps>", "</s>"], strict=False))
    source = [[special.get(word, word) for word in sentence] for sentence in SOURCE]
    assert syntalign.align(source, TARGET)[0] == TRUTH[0]


def test_a_threshold_keeps_exactly_the_links_above_it(aligner):
    source, target = SOURCE[:50], [sentence[::-1] + TARGET[99][:2] for sentence in TARGET[:50]]
    generous = aligner.align(source, target, threshold=0.05)
    sizes = []
    for threshold in (0.2, 0.45, 0.9):
        links = aligner.align(source, target, threshold=threshold)
        assert np.array_equal(links.links, generous.links[generous.scores > threshold])
        sizes.append(len(links.links))
    assert sizes[0] > sizes[1] > sizes[2] > 0
    assert len(aligner.align(source, target, threshold=1).links) == 0


@pytest.mark.parametrize(("direction", "generated"), [("forward", 1), ("reverse", 0)])
def test_one_direction_gives_a_generated_word_one_link_at_most(aligner, direction, generated):
    sides = [SOURCE[0] + SOURCE[0][-1:], TARGET[0] + TARGET[0][-1:] * 2]
    positions = [link[generated] for link in aligner.align(sides[:1], sides[1:], direction=direction)[0]]
    assert len(SOURCE[0]) <= len(positions) == len(set(positions))


def test_a_corpus_of_one_pair():
    assert list(syntalign.align([["a", "b"]], [["x", "y"]])) == [[(0, 0), (1, 1)]]


def test_nothing_to_train_on():
    with pytest.raises(syntalign.InputError, match="nothing to train on"):
        syntalign.train([["a"], []], [[], ["x"]])


def test_priors_overrule_word_order():
    bitext = Bitext.from_tokens([["aa", "bb"]], [["xx", "yy"]])
    priors = Priors(lexical={("AA", "yy"): 50, ("bb", "xx"): 50, ("cc", "zz"): 900, (None, "xx"): 1})
    model = training.train(bitext, TrainingPlan("joint", priors=priors))
    assert list(syntalign.Aligner(model).align(bitext)) == [[(0, 1), (1, 0)]]


def test_format_1_still_opens():
    expected = json.loads((FIXTURE / "expected.json").read_text(encoding="utf-8"))
    links = syntalign.load(FIXTURE / "v1").align(expected["source"], expected["target"])
    assert list(links) == [list(map(tuple, pair)) for pair in expected["links"]]
    np.testing.assert_allclose(links.scores, expected["confidences"], atol=0.01)


@pytest.mark.parametrize(
    "damage",
    [
        lambda stored: stored.arrays.update(sources=stored.arrays["sources"] + 10**6),
        lambda stored: stored.arrays.update(targets=stored.arrays["targets"][1:]),
        lambda stored: stored.arrays.update(jumps=stored.arrays["jumps"][:, :, :5]),
        lambda stored: stored.arrays.update(counts=-stored.arrays["counts"]),
        lambda stored: stored.arrays.pop("source_occurrences"),
        lambda stored: stored.words["target"].pop(),
        lambda stored: stored.settings["constants"].update(rounds=0),
        lambda stored: stored.settings["constants"].update(crowding=None),
        lambda stored: stored.settings.update(history=[1]),
    ],
)
def test_a_damaged_model_is_refused(damage, tmp_path):
    stored = model_archive.load(FIXTURE / "v1", {"joint": 1})
    damage(stored)
    model_archive.save(stored, tmp_path)
    with pytest.raises(syntalign.InputError, match="damaged"):
        syntalign.load(tmp_path)


def test_a_newer_model_is_refused(tmp_path):
    model_archive.save(replace(model_archive.load(FIXTURE / "v1", {"joint": 1}), version=99), tmp_path)
    with pytest.raises(syntalign.InputError, match="upgrade syntalign"):
        syntalign.load(tmp_path)


def test_beats_eflomal_on_a_small_real_corpus(shared_data):
    folder = shared_data / "europarl-en-sv"
    sides = [
        [line.split() for part in ("test", "dev") for line in (folder / f"{part}.{language}").open(encoding="utf-8")]
        for language in ("en", "sv")
    ]
    assert syntalign.evaluate_links(folder / "test.gold", syntalign.align(*sides)).aer < 15
