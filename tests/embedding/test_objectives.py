import numpy as np
import pytest
from scipy.sparse import csr_array

import syntalign
from syntalign.embedding import objectives
from syntalign.embedding.trained import VectorModel
from syntalign.errors import UsageError
from syntalign.linking.source import LinkSource

MODELS = {"bicvm": {}, "bilbowa": {}, "klementiev": {"links": "monotonic"}}
WORDS = 20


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
