"""Pretrained vectors, extra text, and saved models."""

from pathlib import Path

import numpy as np
import pytest

from syntalign.api.embed import embed
from syntalign.data.vectors import Vectors, unit_length
from syntalign.embedding.trained import KIND, VectorModel
from syntalign.errors import InputError, UsageError
from syntalign.runtime import model_archive
from tests.api.embedding.test_embedding import TOY, TOY_LINKS, precision

FIXTURE = Path(__file__).parents[2] / "fixtures" / "vectors-1" / "depbow"


@pytest.fixture(scope="module")
def pretrained(train):
    """Good vectors for both languages, with the target's turned out of the source's space."""
    vectors = train(model="biskip", epochs=20)
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(48, 48)))[0]
    return {
        "source_vectors": Vectors(vectors.source.words[1:], vectors.source.matrix[1:]),
        "target_vectors": Vectors([word.title() for word in vectors.target], vectors.target.matrix @ turn),
    }


def test_depbow_gives_either_matrix_or_their_sum(train):
    both = train(model="depbow", epochs=2)
    tree, window = both.model.vectors("tree"), train(model="depbow", epochs=2, matrix="window")
    assert not np.allclose(tree.source.matrix, window.source.matrix, atol=0.01)
    np.testing.assert_allclose(both.target.matrix, tree.target.matrix + window.target.matrix, atol=1e-5)


def test_pretrained_vectors_are_turned_together_and_move_at_their_own_rate(train, pretrained):
    def drift(**options):
        vectors = train(model="depbow", epochs=3, matrix="window", dimensions=None, **pretrained, **options)
        window = vectors.model.words[1][0].matrix
        assert np.linalg.norm(window[0]) > 0.3  # This word had no vector, and learns at the usual rate.
        return vectors, np.abs(window[1:] - pretrained["source_vectors"].matrix).mean()

    (frozen, none), (_, little), (_, much) = drift(window_rate=0), drift(), drift(window_rate=0.01)
    assert 0 == none < little < much / 10
    assert precision(frozen) >= 0.8


def test_the_plain_sum_adds_the_vectors_as_they_are(train, pretrained):
    plain, summed = train(model="depbiwe", epochs=2), train(model="depbiwe-wv", epochs=2, **pretrained)
    added = pretrained["target_vectors"].matrix
    np.testing.assert_allclose(summed.target.matrix, plain.target.matrix + added - added.mean(axis=0), atol=1e-5)
    assert not summed.model.words[1][0].matrix[0].any()


@pytest.mark.parametrize(
    ("vectors", "message"),
    [
        (Vectors(["the"], np.ones((1, 7))), "7 dimensions, where 48"),
        (Vectors(["何"], np.ones((1, 48))), "none of the"),
        (Vectors(["the"], np.full((1, 48), 1e30)), "scale them down"),
    ],
)
def test_pretrained_vectors_must_fit(train, vectors, message):
    with pytest.raises(InputError, match=message):
        train(model="depbow", source_vectors=vectors)


def test_extra_text_places_words_that_the_corpus_lacks(sample, train):
    sentences = map(sample.target.sentence, range(len(sample)))
    extra = [["Sprudel" if word == "Wasser" else word for word in sentence] for sentence in sentences]
    model = train(model="depbow", epochs=15, target_text=extra).model
    for matrix in ("tree", "window"):
        assert "water" in [near.word for near in model.vectors(matrix).swapped().nearest("sprudel", top=3)]


@pytest.mark.parametrize("name", ["mixed", "depbow"])
def test_training_goes_on_from_a_saved_model(train, tmp_path, name):
    first = train(model=name, epochs=10, negatives=np.int64(7))
    first.model.save(tmp_path)
    np.testing.assert_array_equal(VectorModel.load(tmp_path).vectors().source.matrix, first.source.matrix)
    from_folder, from_memory = (train(load=start, epochs=1, seed=1) for start in (tmp_path, first.model))
    np.testing.assert_array_equal(from_folder.source.matrix, from_memory.source.matrix)
    np.testing.assert_array_equal(first.model.vectors().source.matrix, first.source.matrix)
    assert not np.array_equal(from_folder.source.matrix, first.source.matrix)
    assert (from_folder.model.name, from_folder.model.chosen["negatives"]) == (name, 7)
    likeness = [
        (unit_length(later.source.matrix) * unit_length(first.source.matrix)).sum(axis=1).mean()
        for later in (from_folder, train(model=name, epochs=1, seed=1))
    ]
    least = 0.85 if name == "mixed" else 0.9  # It draws half the negatives, so its steps are noisier.
    assert likeness[0] > least > 0.5 > likeness[1]


def test_new_text_adds_words_and_leaves_the_others():
    first = embed(*TOY, links=TOY_LINKS, dimensions=5).model
    later = embed([["the", "cat"]], [["die", "Katze"]], links=TOY_LINKS[:1], load=first).model
    assert later.words[0][0].words == ["the", "cat", "house", "dog"]
    for old, new in ((first.words[0][0], later.words[0][0]), (first.contexts[0][0], later.contexts[0][0])):
        assert np.array_equal(old["dog"], new["dog"])
        assert not np.array_equal(old["the"], new["the"])


@pytest.mark.parametrize("options", [{"model": "biskip"}, {"dimensions": 9}, {"keep_case": True}])
def test_a_loaded_model_keeps_its_shape(options):
    with pytest.raises(UsageError, match="the loaded model"):
        embed("missing.en", "missing.de", load=FIXTURE, **options)


def test_the_first_format_still_loads_and_trains(train):
    mixed = VectorModel.load(FIXTURE.with_name("mixed")).vectors()
    assert mixed.source["words"] == pytest.approx([-0.508, -0.4904, 0.2415, -0.6657], abs=1e-4)
    model = VectorModel.load(FIXTURE)
    assert (model.name, model.dimensions, model.pretrained) == ("depbow", 4, [["words"], []])
    assert model.words[1][0]["words"] == pytest.approx([1, 2, 3, 4], abs=0.05)
    assert "nk_alte" in model.contexts[0][1]
    assert train(load=FIXTURE, dimensions=None, epochs=1).model.words[1][0]["words"][3] == pytest.approx(4, abs=0.05)


@pytest.mark.parametrize(
    "damage",
    [
        lambda stored: stored.arrays.update(target_contexts_1=stored.arrays["target_contexts_1"][:, :3]),
        lambda stored: stored.arrays["source_words_0"].fill(np.nan),
        lambda stored: stored.arrays["source_words_0"].fill(1e30),
        lambda stored: stored.words["source_words_1"].reverse(),
        lambda stored: stored.words["target_contexts_0"].pop(),
        lambda stored: stored.arrays.update(link_pairs=np.int32([[0, 99]]), link_counts=np.float32([1])),
        lambda stored: stored.settings.update(model="glove"),
        lambda stored: stored.settings.update(model="clc"),
        lambda stored: stored.settings["chosen"].update(negatives=10**9),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, damage):
    stored = model_archive.load(FIXTURE, {KIND: 1})
    damage(stored)
    model_archive.save(stored, tmp_path)
    with pytest.raises(InputError, match="damaged"):
        VectorModel.load(tmp_path)
