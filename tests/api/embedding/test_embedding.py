import logging
from dataclasses import replace

import numpy as np
import pytest

from syntalign.api.embed import embed
from syntalign.data.bitext import Bitext, Text
from syntalign.data.ragged import Ragged
from syntalign.data.vocabulary import Vocabulary
from syntalign.embedding import trainer
from syntalign.embedding.bilingual import BilingualVectors
from syntalign.embedding.settings import VectorSettings, chosen_settings, settings_for
from syntalign.errors import InputError, UsageError
from tests.naive.embedding import descend_pair_by_pair

KNOWN = dict(
    pair.split(":")
    for pair in (
        *("i:ich", "we:wir", "and:und", "not:nicht", "is:ist", "with:mit", "today:heute", "but:aber"),
        *("dog:hund", "water:wasser", "train:zug", "mother:mutter", "children:kinder", "book:buch", "door:tür"),
    )
)
TOY = [["the", "house"], ["The", "dog"]], [["das", "Haus"], ["der", "Hund"]]
TOY_LINKS = [[(0, 0), (1, 1)]] * 2


def precision(vectors):
    return np.mean([vectors.nearest(word)[0].word == translation for word, translation in KNOWN.items()])


def without_trees(text):
    return replace(text, trees=None)


@pytest.mark.parametrize("model", ["mixed", "biskip", "depbiwe", "depbiwe-r", "depbow"])
def test_a_thousand_pairs_give_sensible_neighbours(train, model):
    vectors = train(model=model, epochs=20)
    assert precision(vectors) >= 0.8
    assert vectors.swapped().nearest("Wasser")[0].word == "water"


def test_shared_negatives_learn_as_well_as_plain_sgd(train, monkeypatch):
    shared = train(model="biskip", epochs=20)
    monkeypatch.setattr(trainer, "descend", descend_pair_by_pair)
    plain = train(model="biskip", epochs=20)
    best = [[vectors.nearest(word)[0].word for word in shared.source] for vectors in (shared, plain)]
    assert np.mean(np.equal(*best)) > 0.7
    assert precision(shared) >= precision(plain) - 0.1


@pytest.mark.parametrize("model", ["biskip", "depbiwe"])
def test_thirty_negatives_on_many_threads_are_stable(train, model, monkeypatch):
    monkeypatch.setattr(trainer, "_CHUNK_TOKENS", 2048)
    vectors = train(model=model, negatives=30, window=5, epochs=10, threads=32)
    assert precision(vectors) >= 0.8
    assert np.linalg.norm(vectors.source.matrix, axis=1).max() < 30


def test_one_thread_with_a_seed_repeats(train):
    first, again, other = (train(epochs=3, seed=seed) for seed in (1, 1, 2))
    assert first.source.matrix.tobytes() == again.source.matrix.tobytes()
    assert first.target.matrix.tobytes() == again.target.matrix.tobytes()
    assert first.source.matrix.tobytes() != other.source.matrix.tobytes()


def test_the_default_model_serves_text_without_trees(sample, train):
    assert precision(train(Bitext(without_trees(sample.source), without_trees(sample.target)), epochs=20)) >= 0.8


@pytest.mark.parametrize(("model", "parsed"), [("depbiwe", "source"), ("depbiwe-r", "target")])
def test_one_parser_is_enough(sample, train, caplog, model, parsed):
    bare = {"source": "target", "target": "source"}[parsed]
    with caplog.at_level(logging.INFO, "syntalign"):
        vectors = train(replace(sample, **{bare: without_trees(getattr(sample, bare))}), model=model, epochs=20)
    assert precision(vectors) >= 0.8
    assert f"Only the {parsed} has trees" in caplog.text
    assert {"nsubj_ich", "sb_i"} & {name for side in vectors.model.contexts[0] for name in side}


def test_models_name_the_trees_that_they_lack(sample):
    with pytest.raises(InputError, match=r"none for the source or the target; .* `source_parser` or `target_parser`"):
        embed(*TOY, model="depbiwe")
    with pytest.raises(InputError, match=r'none for the target; .* with `target_parser`, or use `model="sgns"'):
        embed(sample.source, without_trees(sample.target), model="depwe")


@pytest.mark.parametrize("model", ["sgns", "depwe"])
def test_a_baseline_learns_one_language_alone(sample, model):
    text = sample.source
    tokens = text.tokens.values.copy()
    tokens[np.flatnonzero(tokens == text.vocabulary.index["is"])[::2]] = len(text.vocabulary)
    twinned = Text(Ragged(tokens, text.tokens.offsets), Vocabulary([*text.vocabulary.words, "is2"]), text.trees)
    vectors = embed(twinned, model=model, dimensions=24, epochs=20, threads=1)
    assert "is" in [near.word for near in vectors.source.nearest("is2", top=3)]
    assert len(vectors.target) == 0
    assert precision(embed(sample, model=model, dimensions=24, epochs=10, threads=1)) < 0.2


def test_monotonic_links_need_no_aligner(sample):
    assert precision(embed(sample, model="biskip", links="monotonic", dimensions=48, epochs=20, threads=1)) >= 0.6


def test_clc_runs_with_and_without_links(sample, train):
    unlinked = embed(sample, model="clc", links="none", dimensions=48, epochs=20, threads=1)
    assert precision(train(model="clc", epochs=20)) >= 0.6
    assert precision(unlinked) >= 0.3


def test_it_aligns_by_itself(sample, train):
    vectors = embed(sample, dimensions=48, epochs=2, threads=1)
    np.testing.assert_array_equal(vectors.target.matrix, train(epochs=2).target.matrix)


def test_words_seen_five_times_are_kept_in_lower_case(sample, train):
    words = [word.lower() for number in range(len(sample)) for word in sample.source.sentence(number)]
    assert set(train(epochs=1).source) == {word for word in set(words) if words.count(word) >= 5}
    assert {"The", "the"} <= set(train(epochs=1, keep_case=True).source)


def test_a_toy_corpus_keeps_every_word_unless_a_count_is_asked_for(caplog):
    vectors = embed(*TOY, links=TOY_LINKS)
    assert (vectors.source.words, vectors.source.matrix.shape) == (["the", "house", "dog"], (3, 200))
    assert "Few words occur 5 times" in caplog.text
    with pytest.raises(InputError, match="no target word occurs 2 times; lower `min_count`"):
        embed(*TOY, links=TOY_LINKS, min_count=2)


@pytest.mark.parametrize(
    ("source", "target"),
    [([["a"]], [["b"]]), ([["a", "b"], []], [[], ["c"]]), ([["a", "b"] * 2000], [["c"]])],
)
def test_odd_corpora_give_finite_vectors(source, target, caplog):
    vectors = embed(source, target, links=[[]] * len(source), epochs=3)
    assert np.isfinite(vectors.source.matrix).all()
    assert vectors.nearest("a")[0].word in target[-1]
    assert "There are no links" in caplog.text


def test_a_side_without_words_is_an_error():
    with pytest.raises(InputError, match="the target has no words"):
        embed([["a"]], [[]])


@pytest.mark.parametrize("links", [[[(0, 0)]], [[(0, 0)], [(0, 2)]]])
def test_links_must_fit_the_corpus(links):
    with pytest.raises(InputError):
        embed(*TOY, links=links)


@pytest.mark.parametrize(
    "options",
    [
        *({"dimensions": 0}, {"epochs": 1.5}, {"window": 10**9}, {"model": "glove"}, {"preset": "x"}, {"seed": -1}),
        *({"matrix": "tree"}, {"model": "depbow", "matrix": "both"}, {"model": "depbow", "window_rate": float("nan")}),
        *({"source_text": "more.en"}, {"window_rate": 0.1}, {"target_vectors": "de.vec"}, {"model": "depbiwe-wv"}),
        *({"links": "none"}, {"model": "sgns", "links": "monotonic"}, {"links": "monotonic", "glossary": {"a": "b"}}),
    ],
)
def test_options_are_checked_before_reading(options):
    with pytest.raises(UsageError):
        embed("missing.en", "missing.de", **options)


def test_the_preset_on_a_small_corpus_gets_a_notice(caplog):
    embed(*TOY, links=TOY_LINKS, preset="paper")
    assert "the defaults learn much more" in caplog.text


def test_defaults_grow_for_small_corpora_and_a_preset_does_not():
    assert settings_for(2_000_000, {}) == VectorSettings()
    assert settings_for(10_000, {}) == VectorSettings(epochs=100, subsampling=pytest.approx(0.01))
    paper = settings_for(10_000, chosen_settings("paper", dimensions=50, epochs=None))
    assert paper == VectorSettings(dimensions=50, epochs=10, negatives=30, window=5, subsampling=1e-4, rate=0.025)


@pytest.mark.parametrize("binary", [False, True])
def test_saved_vectors_load_again(tmp_path, binary):
    vectors = embed(*TOY, links=TOY_LINKS, dimensions=5)
    vectors.save(tmp_path / "out", binary=binary)
    loaded = BilingualVectors.load(tmp_path / "out")
    assert sorted(path.name for path in (tmp_path / "out").glob("[!.]*")) == ["source.vec", "target.vec"]
    assert loaded.target.words == vectors.target.words
    np.testing.assert_allclose(loaded.target.matrix, vectors.target.matrix, atol=1e-6)
