"""The kernels, features and counts, against their twins."""

import numpy as np
import pytest
from scipy.special import expit

from syntalign.alignment.cells import Cells, link_counts, spelling_similarities
from syntalign.alignment.contract import TrainingPlan
from syntalign.alignment.discriminative import network
from syntalign.alignment.discriminative.columns import Columns, FeatureRows, Labels
from syntalign.alignment.discriminative.feature_inputs import BoundEvidence, ChunkView
from syntalign.alignment.discriminative.gold_cells import Calibration
from syntalign.alignment.discriminative.groups import features_of_links, features_of_words
from syntalign.alignment.discriminative.margin import bracket_counts
from syntalign.alignment.discriminative.training import gather
from syntalign.alignment.joint.table import ONE_LINK
from syntalign.alignment.joint.words import spell, spellings_of
from syntalign.data.bitext import Bitext
from syntalign.data.matrices import Matrices
from syntalign.runtime.chunks import Chunk
from syntalign.search.phrases import phrases_from_heads
from syntalign.search.spaces import Search, search_links
from tests.alignment.syntactic.toy import clauses
from tests.naive import discriminative as naive
from tests.naive.joint import common_subsequence
from tests.naive.spaces import derivation_cost
from tests.toy_corpus import toy_corpus


def viewed(bitext, groups, pairs):
    return ChunkView(BoundEvidence(gather(bitext, TrainingPlan("discriminative"), groups), bitext), Chunk(0, pairs))


@pytest.fixture
def small():
    random = np.random.default_rng(0)
    labels = np.column_stack([random.integers(0, 3, 9), random.integers(3, 5, 9)]).astype(np.int32)
    networks = random.normal(0, 0.3, (2, network.size(7, 5), network.HIDDEN)).astype(np.float32)
    return networks, FeatureRows(random.normal(size=(9, 7)).astype(np.float32), labels)


def test_networks_predict_as_their_twin(small):
    networks, inputs = small
    expected = [np.mean([naive.change(one, *cell) for one in networks]) for cell in zip(*inputs, strict=True)]
    assert network.log_odds_corrections(networks, inputs) == pytest.approx(expected, abs=1e-5)


def test_a_pass_descends_as_its_twin(small):
    (trained, _), inputs = small
    starts, targets, stakes = np.linspace(-1, 1, 9), np.arange(9) % 2, np.linspace(0.1, 1, 9)
    lessons = network.TrainingSet(inputs, *(values.astype(np.float32) for values in (starts, targets, stakes)))
    pace, order, expected = network.LearningRates(0.05, 0.2, 0.1, 0.3), np.array([3, 0, 8, 3, 5]), trained.astype(float)
    for step, cell in enumerate(order):
        share = 0.9 - 0.5 * step / len(order)
        expected = naive.step(expected, *inputs.where(cell), starts[cell], targets[cell], stakes[cell], pace, share)
    network._descend(trained, lessons, order, pace, (0.9, 0.5), np.zeros(network.HIDDEN, np.float32))
    assert trained == pytest.approx(expected, abs=1e-5)


def test_slopes_are_those_of_the_predictions(small):
    networks, inputs = small
    nudged = [inputs._replace(numbers=inputs.numbers + 1e-3 * nudge) for nudge in np.eye(7, dtype=np.float32)]
    rises = [
        (network.log_odds_corrections(networks, each) - network.log_odds_corrections(networks, inputs)).mean() / 1e-3
        for each in nudged
    ]
    assert network.input_gradients(networks, inputs, np.ones(9)) == pytest.approx(rises, abs=0.02)


def test_spelling_similarity_is_the_longest_common_subsequence():
    words = ["nation", "national", "station", "onion", "xyz"]
    spellings, (sources, targets) = spellings_of(list(map(spell, words))), np.indices((5, 5), np.int32).reshape(2, -1)
    expected = [2 * common_subsequence(a, b) / len(a + b) for a in words for b in words]
    assert spelling_similarities(spellings, spellings, sources, targets) == pytest.approx(expected)


def test_link_counts_are_the_default_aligners():
    model = gather(Bitext.from_tokens(*toy_corpus()[:2]), TrainingPlan("discriminative"), ["stems"]).models["joint"]
    expected = np.zeros((60, 60))
    expected[model.pairs.sources, model.pairs.targets] = model.pairs.counts / ONE_LINK
    counts = link_counts(model.parameters.table, *np.indices((60, 60), np.int32).reshape(2, -1))
    assert counts == pytest.approx(expected.ravel(), rel=1e-5)


def test_features_of_links_read_the_right_cells():
    bitext, random = clauses(6)[0], np.random.default_rng(1)
    view = viewed(bitext, ["position"], 6)
    cells = view.cells.where(random.random(len(view.cells)) < 0.7)
    links = random.random(len(cells)).astype(np.float32)
    features = features_of_links(["neighbours", "source-tree", "target-tree", "both-trees"], view, cells, links)
    for cell, (pair, i, j) in enumerate(zip(cells.pairs, cells.source.positions, cells.target.positions, strict=True)):
        matrix = cells.spread(links).matrix(pair)
        framed, heads, others = np.pad(matrix, 2), bitext.source.trees.heads[pair], bitext.target.trees.heads[pair]
        expected = {
            "neighbours: link at -1,+1": framed[i + 1, j + 3],
            "neighbours: link at +2,+0": framed[i + 4, j + 2],
            "neighbours: source word's best link": matrix[i].max(),
            "neighbours: target word's other links": min(matrix[:, j].sum() - matrix[i, j], 3),
            "neighbours: next target word's best link": framed[:, j + 3].max(),
            "source-tree: head's link": matrix[heads[i], j] if heads[i] >= 0 else 0,
            "target-tree: dependents' links": matrix[i, others == j].sum(),
            "both-trees: link of heads": matrix[heads[i], others[j]] if min(heads[i], others[j]) >= 0 else 0,
            "both-trees: links of dependents": matrix[heads == i][:, others == j].sum(),
        }
        assert {name: features[name][cell] for name in expected} == pytest.approx(expected, abs=1e-5)


def test_taskars_features_of_a_pair():
    source, target = [["the", "president", "color"], ["the", "."]], [["le", "président", "colour"], ["le", "."]]
    groups = ["dice", "dice-rivals", "position", "spelling", "common-words"]
    features = features_of_words(groups, viewed(Bitext.from_tokens(source, target), groups, 1))
    pairs = features.pop("common-words: pair")
    first = {name: np.reshape(values, (3, 3)) for name, values in features.items()}
    assert first["dice: score"][0] == pytest.approx([1, 2 / 3, 2 / 3], abs=1e-4)
    assert first["dice: of the next words"][:, 1] == pytest.approx([1, 1, 0], abs=1e-4)
    assert first["dice-rivals: share of target word's best"][:, 1] == pytest.approx([2 / 3, 1, 1], abs=1e-4)
    assert first["position: distance"][0] == pytest.approx([0, 1 / 3, 2 / 3])
    assert not first["spelling: same"].any()
    assert np.argwhere(first["spelling: same without accents"]).tolist() == [[1, 1]]
    assert np.argwhere(first["spelling: same without vowels"]).tolist() == [[1, 1], [2, 2]]
    assert np.argwhere(first["spelling: both short"]).tolist() == [[0, 0]]
    assert pairs.names[pairs.ids[1]] == "the président"


def test_a_pair_without_a_matrix_has_no_cells():
    cells = Cells.every(np.array([2, 0, 1], np.int32), np.array([1, 0, 2], np.int32))
    assert (cells.pairs.tolist(), cells.source.words.tolist()) == ([0, 0, 2, 2], [0, 1, 2, 2])
    assert cells.moved(1, 0).tolist() == [1, -1, -1, -1]


def test_columns_standardize_and_know_the_labels_of_several_pairs():
    values, ids = np.random.default_rng(4).normal(3, 2, (2, 150)), np.arange(150) // 148
    columns = Columns.fit({"a": values[0], "b": values[1], "word": Labels(ids, ["usual", "rare"])}, np.arange(150))
    expected = ((values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)).T
    values[1, 70], expected[70, 1] = 1e6, 12
    numbers, labels = columns.inputs({"b": values[1], "a": values[0], "word": Labels(1 - ids, ["rare", "usual"])}, 150)
    assert numbers == pytest.approx(expected, abs=1e-5)
    assert [columns.rows[row] for row in labels[[0, -1], 0]] == ["word=usual", "word"]


def test_labels_pair_up():
    paired = Labels(np.array([1, 0, 1]), ["a", "b"]).paired(Labels(np.array([0, 2, 0]), ["x", "y", "z"]))
    assert [paired.names[number] for number in paired.ids] == ["b x", "a z", "b x"]


def test_inversions_and_invalid_spans_are_those_of_the_best_bracketing():
    heads = np.array([1, 2, -1, 5, 5, 2], np.int32)
    phrases, random, seen = phrases_from_heads(heads, np.array([0, 6])), np.random.default_rng(2), set()
    penalties = {"inversion_penalty": 0.07, "cohesion_penalty": 0.05}
    for _ in range(40):
        scores = Matrices.zeros(*np.full((2, 1), 6, np.int32))
        scores.values[:] = random.normal(size=36)
        found = search_links(scores, Search("soft-d-itg", **penalties), phrases)
        inversions, invalid = bracket_counts(found, scores.values, penalties)
        assert invalid == derivation_cost(found.links[0], heads.tolist(), invalid=1)
        assert inversions == derivation_cost(found.links[0], heads.tolist(), invalid=0, inversion=1)
        seen.add(invalid)
    assert len(seen) > 2


def test_calibration_recovers_the_true_chances():
    random = np.random.default_rng(3)
    scores = random.normal(0, 4, 20_000).astype(np.float32)
    calibration = Calibration.fit(scores, random.random(len(scores)) < expit(0.4 * scores + 1))
    assert calibration == pytest.approx((0.4, 1), abs=0.05)
    assert calibration.confidences(np.array(calibration.score(0.9))) == pytest.approx(0.9)
