"""The real encoder `small`, and its rescorer. Those that need the encoder skip where it cannot be fetched."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import syntalign
from syntalign.alignment.cells import Cells
from syntalign.alignment.encoder import encoding
from syntalign.alignment.encoder.chosen import CHOSEN
from syntalign.alignment.encoder.network import STEPS, NetworkInputs
from syntalign.alignment.encoder.rescoring import _confidences, fitted
from syntalign.api.run import read_sample
from syntalign.errors import SyntalignError

FIXTURE = Path(__file__).parents[2] / "fixtures" / "encoder"


@pytest.fixture(scope="module")
def small():
    try:
        return syntalign.load(encoder="small")
    except SyntalignError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def sample():
    bitext = read_sample()
    return [[text.sentence(pair) for pair in range(40)] for text in (bitext.source, bitext.target)]


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        (
            "Yesterday my sister bought a red car .",
            "Ma sœur a acheté une voiture rouge hier .",
            "Yesterday-hier my-Ma sister-sœur bought-acheté a-une red-rouge car-voiture",
        ),
        ("The cat drinks water .", "猫 は 水 を 飲む 。", "cat-猫 drinks-飲む water-水"),
        ("dishwasher", "Geschirrspüler", "dishwasher-Geschirrspüler"),
    ],
)
def test_one_pair_without_a_corpus(small, source, target, expected):
    source, target = source.split(), target.split()
    found = {f"{source[i]}-{target[j]}" for i, j in small.align_pair(source, target)}
    assert found >= set(expected.split()) and len(found) <= max(len(source), len(target))


def test_raw_strings_without_pytorch_or_the_hub(small):
    program = """
import sys, syntalign
assert (1, 2) in syntalign.align_pair("A red car.", "Une voiture rouge.", encoder="small").links
sys.exit(str({"torch", "transformers", "huggingface_hub"} & set(sys.modules) or "") or 0)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_links_depend_on_neither_threads_nor_other_pairs_nor_the_order_of_the_sides(small, sample, monkeypatch):
    monkeypatch.setattr(encoding, "_WORDS_IN_A_CHUNK", 200)
    odd = [[], ["\u200b", ".", "z" * 500, "日本"], ["x"]]
    source, target = sample[0] + odd, sample[1] + odd[::-1]
    aligner = syntalign.train(source, target, encoder="small")
    together = aligner.align(source, target, threads=3)
    alone = [aligner.align([first], [second], threads=1) for first, second in zip(source, target, strict=True)]
    assert [links[0] for links in alone] == list(together)
    np.testing.assert_array_equal(np.concatenate([links.scores for links in alone]), together.scores)
    assert small.align(*sample) == small.align(*sample[::-1]).inverted()


def test_a_direction_gives_each_word_one_link_at_most(small, sample):
    both = small.align(*sample)
    for direction, side in (("forward", 1), ("reverse", 0)):
        for own, every in zip(small.align(*sample, direction=direction), both, strict=True):
            assert set(own) <= set(every)
            assert sorted(link[side] for link in own) == sorted({link[side] for link in every})


def test_gold_links_teach_their_own_habits(small, sample):
    def without_marks(links):
        return [[(i, j) for i, j in own if words[i].isalnum()] for own, words in zip(links, sample[0], strict=True)]

    wanted = without_marks(small.align(*sample))
    found = syntalign.align(*sample, encoder="small", gold=syntalign.Alignments.from_lists(wanted[:30]))
    assert list(found) == without_marks(found)
    assert sum(len(set(own) ^ set(right)) for own, right in zip(found, wanted, strict=True)) < 20


def test_only_a_hard_pair_gets_higher_odds():
    lengths = np.array([1, 1], np.int32), np.array([2, 2], np.int32)
    probabilities = Cells.every(*lengths).spread(np.array([0.99, 0.4, 0.4, 0.2]))
    easy, hard = _confidences(probabilities)[1].reshape(2, 2)
    assert easy == pytest.approx([0.99, 0.4]) and hard[0] > 0.45 > hard[1] > 0.2


def test_view_encodes_each_pair_once(small, sample, monkeypatch):
    sentences, words = [], encoding.Encoder._words
    monkeypatch.setattr(encoding.Encoder, "_words", lambda self, own: sentences.extend(own) or words(self, own))
    syntalign.view(*sample, encoder="small")
    assert sentences.count(tuple(sample[0][0])) == 1


def test_version_2_still_aligns_as_it_did(small):
    """Processors round int8 differently, hence the tolerance."""
    expected = json.loads((FIXTURE / "expected-v2.json").read_text("utf-8"))
    for name, confidences in expected["confidences"].items():
        links = syntalign.load(FIXTURE.parent / name).align([expected["source"]], [expected["target"]], threshold=0.05)
        found = {f"{i}-{j}": score for (i, j), score in zip(links[0], links.confidences(0), strict=True)}
        assert all(abs(found.get(link, 0) - confidences.get(link, 0)) < 0.1 for link in found | confidences)


@pytest.mark.parametrize("name", CHOSEN)
def test_the_network_against_a_slow_twin(name):
    network, chance = fitted(name)[1], np.random.default_rng(0)
    cells = Cells.every(np.array([3, 0, 5], np.int32), np.array([4, 0, 2], np.int32))
    cells = cells.where(chance.random(len(cells)) < 0.7)
    features = chance.random((len(cells), len(network.first) - 1), np.float32)
    both, sides = features[:, :-80], (features[:, -80:-40], features[:, -40:])

    def read(features, places):
        hidden = dict(zip(places, np.maximum(features @ network.first[:-1] + network.first[-1], 0), strict=True))
        for weights in network.rounds:
            before = dict(hidden)
            for pair, i, j in places:
                heard = [before[pair, i, j]]
                heard.append(np.max([own for (p, row, _), own in before.items() if (p, row) == (pair, i)], axis=0))
                heard.append(np.max([own for (p, _, at), own in before.items() if (p, at) == (pair, j)], axis=0))
                heard += [before.get((pair, i + down, j + right), 0 * heard[0]) for down, right in STEPS]
                hidden[pair, i, j] = heard[0] + np.maximum(np.concatenate(heard) @ weights[:-1] + weights[-1], 0)
        return np.array(list(hidden.values())) @ network.last[:-1] + network.last[-1]

    places = list(zip(cells.pairs, cells.source.positions, cells.target.positions, strict=True))
    exchanged = read(np.hstack([both, *sides[::-1]]), [(pair, j, i) for pair, i, j in places])
    found = network.log_odds(
        NetworkInputs(cells, both, sides, np.column_stack([cells.around(*step) for step in STEPS]))
    )
    np.testing.assert_allclose(found, (read(features, places) + exchanged) / 2, atol=1e-3)
