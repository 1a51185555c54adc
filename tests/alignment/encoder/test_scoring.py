"""The scorers, on made-up similarities. These tests need no PyTorch."""

import json
from pathlib import Path

import numpy as np
import pytest

import syntalign
from syntalign.alignment.contract import FORWARD, REVERSE, TrainingPlan
from syntalign.alignment.encoder import model as encoder_model
from syntalign.alignment.encoder.scoring import AssistedScorer, EncoderScorer
from syntalign.alignment.joint.emissions import EmissionFactors
from syntalign.alignment.joint.training import train
from syntalign.alignment.joint.words import CLASS, WORD
from syntalign.data.bitext import Bitext
from syntalign.data.matrices import Matrices
from syntalign.errors import InputError
from syntalign.runtime import model_archive
from syntalign.runtime.chunks import Chunk
from tests.naive import joint as naive
from tests.toy_corpus import toy_corpus

FIXTURE = Path(__file__).parents[2] / "fixtures" / "encoder"
SOURCE, TARGET, TRUTH = toy_corpus()
BOTH = [FORWARD, REVERSE]


@pytest.fixture(scope="module")
def joint():
    return train(Bitext.from_tokens(SOURCE, TARGET), TrainingPlan("joint"))


def similarities_of(bitext, links, alike=0.6):
    """Noise, and `alike` for these links."""
    matrices = Matrices.zeros(*bitext.alignable_lengths())
    matrices.values[:] = np.random.default_rng(0).uniform(-0.1, 0.1, len(matrices.values))
    for pair, linked in enumerate(links):
        for link in linked:
            matrices.matrix(pair)[link] = alike
    return lambda chunk: matrices


def test_evidence_against_enumeration(joint):
    source, target = [SOURCE[0][:2], [], SOURCE[1][:3]], [TARGET[0][:3], ["x"], [*TARGET[1][:3], "x"]]
    scorer = joint.scorer(Bitext.from_tokens(source, target))
    factors = np.exp(np.random.default_rng(0).normal(0, 2, (2, 6 + 12))).astype(np.float32)

    found = scorer.posteriors_given(Chunk(0, 3), EmissionFactors(factors, 0.5))

    def enumerated(weights, sentences, statistics, jumps):
        entries = sentences.entries[sentences.tokens[sentences.offsets[2] :]]
        return naive.enumerate_chain(weights, statistics.null[entries[:, WORD]], entries[:, CLASS], jumps)[1]

    emissions = np.sqrt(naive.emissions(joint, source[2], target[2])) * factors[:, 6:].reshape(2, 3, 4)
    weights = emissions[0].T, emissions[1]
    for _ in range(joint.settings.rounds):
        forward = enumerated(weights[0], scorer.target, joint.parameters.target, joint.jumps[0])
        reverse = enumerated(weights[1], scorer.source, joint.parameters.source, joint.jumps[1])
        weights = (
            naive.reweighed(emissions[0].T, forward, reverse.T, joint.settings),
            naive.reweighed(emissions[1], reverse, forward.T, joint.settings),
        )
    np.testing.assert_allclose(found[0].matrix(2), forward.T, atol=1e-4)
    np.testing.assert_allclose(found[1].matrix(2), reverse, atol=1e-4)


def test_evidence_of_the_wrong_size_is_refused(joint):
    with pytest.raises(ValueError, match="does not fit"):
        joint.scorer(Bitext.from_tokens(SOURCE, TARGET)).posteriors_given(
            Chunk(0, 2), EmissionFactors(np.ones((2, 3)), 1.0)
        )


def test_the_encoder_links_words_that_the_corpus_lacks(joint):
    bitext, links = Bitext.from_tokens([list("abcde")], [list("vwxyz")]), [[(0, 3), (1, 4), (2, 0), (3, 2), (4, 1)]]
    plain, similarities = joint.scorer(bitext), similarities_of(bitext, links)
    assert list(plain.symmetric_links(Chunk(0, 1), None)) != links
    for scorer in (EncoderScorer(similarities), AssistedScorer(plain, similarities)):
        assert list(scorer.symmetric_links(Chunk(0, 1), None)) == links
        assert [list(found) for found in scorer.best_links(Chunk(0, 1), BOTH)] == [links, links]
    # Even a half-trusted encoder knows more about these words than the corpus does.
    doubtful = AssistedScorer(plain, similarities_of(bitext, links, alike=0.27)).symmetric_links(Chunk(0, 1), None)
    assert set() < set(doubtful[0]) <= set(links[0])


def test_the_corpus_decides_where_the_encoder_cannot(joint):
    bitext, chunk = Bitext.from_tokens(SOURCE, TARGET), Chunk(0, len(SOURCE))
    rivals = [[*links, (0, links[1][1]), (1, links[0][1])] for links in TRUTH]
    similarities = similarities_of(bitext, rivals)
    assert list(EncoderScorer(similarities).symmetric_links(chunk, None)) != TRUTH
    assert list(AssistedScorer(joint.scorer(bitext), similarities).symmetric_links(chunk, None)) == TRUTH


def test_an_encoder_that_does_not_know_the_language_changes_nothing(joint):
    bitext, chunk = Bitext.from_tokens(SOURCE, TARGET), Chunk(0, len(SOURCE))
    plain = joint.scorer(bitext)
    assisted = AssistedScorer(plain, similarities_of(bitext, [[(0, 2), (2, 0)]] * len(SOURCE), alike=0.13))
    for ours, theirs in zip(assisted.posteriors(chunk, BOTH), plain.posteriors(chunk, BOTH), strict=True):
        np.testing.assert_array_equal(ours.values, theirs.values)


@pytest.mark.parametrize("alike", [0.3, 1.0])
def test_a_generated_word_has_one_link_in_all(joint, alike):
    bitext = Bitext.from_tokens([*SOURCE[:5], SOURCE[0] * 80], [*TARGET[:5], TARGET[0] * 80])
    similarities = similarities_of(bitext, [*TRUTH[:5], [(n, n) for n in range(len(SOURCE[0]) * 80)]], alike)
    for scorer in (EncoderScorer(similarities), AssistedScorer(joint.scorer(bitext), similarities)):
        forward, reverse = scorer.posteriors(Chunk(0, 6), BOTH)
        for pair in range(6):
            sums = np.concatenate([forward.matrix(pair).sum(axis=0), reverse.matrix(pair).sum(axis=1)])
            assert 0.5 < sums.min() <= sums.max() < 1.001


def test_a_single_word_is_linked():
    zeros = Matrices.zeros(np.array([1, 1], np.int32), np.array([1, 2], np.int32))
    assert list(EncoderScorer(lambda chunk: zeros).symmetric_links(Chunk(0, 2), None)) == [[(0, 0)], [(0, 0), (0, 1)]]


def test_version_1_still_aligns_as_it_did(monkeypatch):
    expected = json.loads((FIXTURE / "expected.json").read_text("utf-8"))

    class Recorded:
        def similarities(self, bitext, chunk):
            return Matrices.zeros(*bitext.alignable_lengths())._replace(values=np.float32(expected["similarities"]))

        def chunks(self, bitext):
            return [Chunk(0, len(bitext))]

    monkeypatch.setattr(encoder_model, "open_encoder", {expected["encoder"]: Recorded()}.get)
    bitext = Bitext.from_tokens([expected["source"]], [expected["target"]])
    for name in ("assisted", "alone"):
        links = syntalign.load(FIXTURE / f"{name}-v1.zip")._model.scorer(bitext).symmetric_links(Chunk(0, 1), None)
        assert [list(link) for link in links[0]] == expected[name]["links"]
        assert links.confidences(0) == pytest.approx(expected[name]["confidences"], abs=1e-3)


@pytest.mark.parametrize(
    "damage",
    [
        lambda settings: settings.update(encoder=None),
        lambda settings: settings["constants"].pop("slope"),
        lambda settings: settings["constants"].update(slope=1e9),
        lambda settings: settings["constants"].update(floor=float("nan")),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, damage):
    stored = syntalign.load(FIXTURE / "assisted-v1.zip")._model.stored()
    damage(stored.settings)
    model_archive.save(stored, tmp_path)
    with pytest.raises(InputError, match="damaged"):
        syntalign.load(tmp_path)
