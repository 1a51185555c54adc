from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import syntalign
from syntalign.alignment.association import model as association
from syntalign.alignment.contract import FORWARD, TrainingPlan
from syntalign.alignment.registry import ASSOCIATIONS, restore_model, train_model
from syntalign.data.bitext import Bitext
from syntalign.runtime.chunks import Chunk


def corpus():
    generator = np.random.default_rng(0)
    return [
        [[f"w{word}" for word in generator.zipf(1.5, size) % 40] for size in generator.integers(1, 7, 60)] for _ in "ef"
    ]


def naive_score(name, source, target, e, f):
    pairs = list(zip(source, target, strict=True))
    events = [([x], [y]) for pair in pairs for x, y in product(*pair)] if name == "phi2" else pairs
    table = Counter((e in first, f in second) for first, second in events)
    a, b, c, d = table[True, True], table[True, False], table[False, True], table[False, False]
    if name == "dice":
        return 2 * a / (2 * a + b + c or 1)
    return (a * d - b * c) ** 2 / ((a + b) * (a + c) * (b + d) * (c + d) or 1)


@pytest.mark.parametrize("name", ASSOCIATIONS)
def test_scores_follow_the_formulas(monkeypatch, name):
    monkeypatch.setattr(association, "_WORD_PAIRS_IN_A_CHUNK", 50)
    source, target = corpus()
    model = train_model(Bitext.from_tokens([*source, ["w1"]], [*target, []]), TrainingPlan(name, {"prune": "none"}, 2))
    es, fs = [f"w{word}" for word in range(1, 12)] + ["new"], [f"w{word}" for word in range(1, 15)]
    scorer = model.scorer(Bitext.from_tokens([[], [e.upper() for e in es]], [fs, fs]))
    expected = [
        [naive_score(name, source, target, e, f) - 1e-5 * abs(i / len(es) - j / len(fs)) for j, f in enumerate(fs, 1)]
        for i, e in enumerate(es, 1)
    ]
    np.testing.assert_allclose(scorer.posteriors(Chunk(0, 2), [FORWARD])[0].matrix(1), expected, 1e-6, 1e-12)


def test_a_word_in_every_pair_scores_nothing():
    assert (
        list(syntalign.align([["a", "b"], ["a", "c"]], [["x", "y"], ["x", "z"]], scores="phi2-sentences"))
        == [[(1, 1)]] * 2
    )


@pytest.mark.parametrize(("array", "value"), [("partners", 99), ("starts", -1), ("source", 0), ("together", np.nan)])
def test_a_damaged_model_is_refused(array, value):
    stored = train_model(Bitext.from_tokens(*corpus()), TrainingPlan("phi2", {"prune": "none"})).stored()
    stored.arrays[array][1] = value
    with pytest.raises(ValueError):
        restore_model(stored)


def test_the_first_stored_format_still_opens():
    aligner = syntalign.load(Path(__file__).parents[1] / "fixtures" / "association-1")
    assert aligner.align_pair(["red", "house"], ["maison", "rouge"]) == [(0, 1), (1, 0)]
