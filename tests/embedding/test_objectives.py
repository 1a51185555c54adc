from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array

import syntalign
from syntalign.data.vocabulary import UNKNOWN
from syntalign.embedding import objectives
from syntalign.embedding.trained import VectorModel
from syntalign.errors import UsageError
from syntalign.linking.source import LinkSource

MODELS = {"bicvm": {}, "bilbowa": {}, "klementiev": {"links": "monotonic"}}
WORDS = 20
FIXTURE = Path(__file__).parents[1] / "fixtures" / "vectors-1" / "klementiev"


def finite_differences(loss, values):
    gradient = np.zeros_like(values)
    for place in np.ndindex(values.shape):
        for step in (1e-6, -1e-6):
            moved = values.copy()
            moved[place] += step
            gradient[place] += loss(moved) / (2 * step)
    return pytest.approx(gradient, abs=1e-5)


def squared(vector):
    return vector @ vector


def test_bicvms_gradient():
    sentences = np.random.default_rng(0).normal(size=(11, 3))

    def hinges(rows):
        pairs = zip(rows[:4], rows[4:8], strict=True)
        return [max(0, 2 + squared(a - b) - squared(a - noise)) for a, b in pairs for noise in rows[8:]]

    assert 0 < np.count_nonzero(hinges(sentences)) < 12
    assert objectives.hinge_gradient(sentences, 4, 2) == finite_differences(lambda rows: sum(hinges(rows)), sentences)


def test_bilbowas_gradient():
    words = np.random.default_rng(0).normal(size=(6, 3))
    source, target = [[0, 0, 1], [2]], [[3, 4], [3, 5, 5, 5]]
    bags = [csr_array(np.array([np.bincount(each, minlength=6) for each in side])) for side in (source, target)]

    def loss(rows):
        return sum(squared(rows[a].mean(axis=0) - rows[b].mean(axis=0)) for a, b in zip(source, target, strict=True))

    assert objectives.distance_gradient(objectives.mean_differences(*bags), words) == finite_differences(loss, words)


@pytest.mark.parametrize("which", range(3), ids=["inputs", "hidden", "outputs"])
def test_klementievs_gradient(which):
    random = np.random.default_rng(0)
    given = [random.normal(size=shape) for shape in ((5, 4), (5, 3), (5, 3))]

    def loss(values):
        inputs, hidden, outputs = (values if number == which else each for number, each in enumerate(given))
        scores = [outputs @ np.tanh(np.append(row, 1) @ hidden) for row in inputs]
        return sum(np.log(np.exp(row).sum()) - row[own] for own, row in enumerate(scores))

    assert objectives.softmax_gradients(*given)[which] == finite_differences(loss, given[which])


def test_a_word_shares_gradients_by_its_links():
    shares = objectives.interactions(np.array([[0, 2], [0, 3]]), np.array([3.0, 1.0]), 4).toarray()
    expected = [[4 / 8, 0, 3 / 8, 1 / 8], [0, 1, 0, 0], [3 / 7, 0, 4 / 7, 0], [1 / 3, 0, 0, 2 / 3]]
    assert shares == pytest.approx(np.array(expected))


def test_each_follower_takes_its_clipped_share_of_a_step():
    random = np.random.default_rng(0)
    shares = objectives.interactions(np.array([[0, 2], [0, 3]]), np.array([3.0, 1.0]), 4)
    matrix, gradients = (random.standard_normal(shape, np.float32) for shape in ((4, 72), (5, 67)))
    rows, expected = np.int32([0, 3, UNKNOWN, 0, 1]), matrix.copy()
    for place in np.flatnonzero(rows != UNKNOWN):
        change = 0.2 * np.outer(shares.toarray()[:, rows[place]], gradients[place])
        expected[:, :67] -= change.clip(-objectives.MAX_CHANGE, objectives.MAX_CHANGE)
    objectives.descend_shared(matrix, rows, gradients, objectives.Followers.of(shares), 0.2)
    assert matrix == pytest.approx(expected, abs=1e-6)


@pytest.fixture(scope="module")
def cipher():
    """Each word is followed by one of the next two, and translated by the word of its number."""
    walks = np.random.default_rng(0).integers(1, 3, (400, 4))
    walks[:, 0] = np.arange(len(walks))
    return [[[f"{side}{word}" for word in walk] for walk in walks.cumsum(axis=1) % WORDS] for side in "st"]


def train(corpus, name, **options):
    return syntalign.embed(*corpus, model=name, threads=1, **{"dimensions": 12, "epochs": 2, **MODELS[name], **options})


@pytest.mark.parametrize("name", MODELS)
def test_translations_meet_without_an_aligner(cipher, name, monkeypatch):
    monkeypatch.delattr(LinkSource, "alignments")
    vectors = train(cipher, name, epochs=40)
    assert [vectors.nearest(f"s{word}")[0].word for word in range(WORDS)] == [f"t{word}" for word in range(WORDS)]


@pytest.mark.parametrize("name", MODELS)
def test_a_stored_model_trains_on_as_the_original_does(cipher, name, tmp_path):
    first = train(cipher, name, save=tmp_path / "model")
    assert np.array_equal(VectorModel.load(tmp_path / "model").vectors().target.matrix, first.target.matrix)
    more = [[[f"{side}1", f"{side}2", "new"]] * 9 for side in "st"]
    kept, stored = (train(more, name, load=model, window=4) for model in (first.model, tmp_path / "model"))
    assert len(stored.source) == WORDS + 1
    assert np.array_equal(kept.source.matrix, stored.source.matrix)


def test_the_first_format_keeps_a_language_models_layers():
    model = VectorModel.load(FIXTURE)
    hidden, outputs = (target for _, target in model.layers)
    assert hidden.words == ["1:0", "1:1", "bias"]
    assert hidden["1:1"][:2] == pytest.approx([0.0339, -0.2074], abs=1e-4)
    assert outputs["y"][:2] == pytest.approx([-0.1353, -0.1356], abs=1e-4)
    more = train([[["new", "word"]] * 9, [["neues", "wort"]] * 9], "klementiev", load=FIXTURE, dimensions=None)
    assert np.array_equal(more.model.layers[1][1]["y"], outputs["y"])
    assert more.model.layers[0][1]["1:1"] == pytest.approx(hidden["1:1"], abs=0.02)


@pytest.mark.parametrize("name", MODELS)
def test_odd_text_leaves_the_vectors_finite(name):
    corpus = [["a"] * 300, [], ["b"], ["c"]] * 20, [["x"] * 300, ["y"], [], ["z"]] * 20
    vectors = train(corpus, name, epochs=10, negatives=100, dimensions=1)
    assert all(np.isfinite(side.matrix).all() for side in vectors.sides)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("bicvm", {"links": "monotonic"}, "uses no links"),
        ("klementiev", {"links": "none"}, "needs links"),
        ("bicvm", {"contexts": True}, "has no context vectors"),
    ],
)
def test_options_that_do_not_fit_are_refused(cipher, name, options, message):
    with pytest.raises(UsageError, match=message):
        train(cipher, name, **options)
