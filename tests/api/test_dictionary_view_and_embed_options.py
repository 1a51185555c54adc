"""The options that `dictionary`, `view`, `embed` and `run` share with every job, and what their commands add."""

import inspect
import logging

import numpy as np
import pytest
import typer

import syntalign
from syntalign.cli.main import app
from syntalign.errors import InputError, SyntalignError, UsageError
from tests.toy_corpus import toy_corpus, write_lines

SOURCE, TARGET, LINKS = toy_corpus(200)
QUICK = {"dimensions": 8, "epochs": 1, "threads": 1}


@pytest.fixture(scope="module")
def aligner():
    return syntalign.train(SOURCE, TARGET, threads=1)


@pytest.mark.parametrize("name", ["dictionary", "translate", "view", "embed"])
def test_a_command_and_its_function_take_the_same_options(name):
    flags = {each.name for each in typer.main.get_command(app).commands[name].params} - {"quiet", "as_json"}
    assert flags == set(inspect.signature(getattr(syntalign, name)).parameters)


@pytest.mark.parametrize("keep_case", [False, True])
def test_run_writes_the_entries_of_dictionary(tmp_path, aligner, keep_case):
    target = [[word.title() for word in words] for words in TARGET]
    syntalign.run(SOURCE, target, output=tmp_path, load=aligner, keep_case=keep_case, threads=1)
    rows = [line.split("\t")[:4] for line in (tmp_path / "dictionary.tsv").read_text().splitlines()]
    terms, spelled = syntalign.dictionary(SOURCE, target, load=aligner, threads=1), str if keep_case else str.lower
    assert terms[0].target.istitle()
    assert rows[0] == ["source", "target", "score", "count"]
    assert rows[1:] == [[term.source, spelled(term.target), f"{term.score:.6f}", str(term.count)] for term in terms]


def test_a_threshold_reaches_the_dictionary_and_the_view(aligner):
    def link_counts(threshold):
        options = {"load": aligner, "threshold": threshold, "threads": 1}
        terms = syntalign.dictionary(SOURCE, TARGET, max_length=1, **options)
        pairs = syntalign.view(SOURCE, TARGET, pairs="1-50", **options)
        return np.array([sum(term.count for term in terms), sum(len(pair.links) for pair in pairs)])

    assert (link_counts(0.999) < link_counts(0.1)).all()


def test_embed_takes_its_links_from_a_stored_aligner(tmp_path, aligner):
    aligner.save(tmp_path / "model")
    expected = syntalign.embed(SOURCE, TARGET, links=aligner.align(SOURCE, TARGET, threshold=0.99), **QUICK)
    for load in (aligner, tmp_path / "model", tmp_path):
        vectors = syntalign.embed(SOURCE, TARGET, load=load, threshold=0.99, **QUICK)
        assert np.array_equal(vectors.source.matrix, expected.source.matrix)


def test_a_stored_vector_model_knows_its_languages_and_tokenization(tmp_path):
    texts = [[[*words[:-1], words[-1] + "!"] for words in side] for side in (SOURCE, TARGET)]
    files = [write_lines(tmp_path / name, text) for name, text in zip("ab", texts, strict=True)]
    options = {"links": "monotonic", **QUICK}
    first = syntalign.embed(*files, tokenize=True, languages="en,de", save=tmp_path / "m", **options)
    assert syntalign.embed(*files, load=tmp_path / "m", **options).source.words == first.source.words
    assert len(syntalign.embed(*files, load=tmp_path / "m", tokenize=False, **options).source) > len(first.source)
    with pytest.raises(InputError, match="target language is de, and this text's is fr"):
        syntalign.embed(*files, load=tmp_path / "m", languages="en,fr", **options)


def test_embed_replaces_a_users_vectors_only_by_force(tmp_path):
    (tmp_path / "source.vec").write_text("mine")
    options = {"links": LINKS, "output": tmp_path, "save": tmp_path, **QUICK}
    with pytest.raises(SyntalignError, match="force=True"):
        syntalign.embed(SOURCE, TARGET, **options)
    assert (tmp_path / "source.vec").read_text() == "mine"
    syntalign.embed(SOURCE, TARGET, force=True, contexts=True, **options)
    syntalign.embed(SOURCE, TARGET, load=tmp_path, **options)
    assert sorted(path.name for path in tmp_path.glob("[!.]*")) == ["model.zip", "source.vec", "target.vec"]


def test_a_dictionary_is_not_written_under_another_formats_name(tmp_path):
    with pytest.raises(UsageError, match="tmx promises"):
        syntalign.dictionary(SOURCE, TARGET, links=LINKS, output=tmp_path / "terms.tmx")


def test_options_without_effect_are_named(tmp_path, caplog):
    caplog.set_level(logging.WARNING)
    syntalign.view(SOURCE, TARGET, links=LINKS, pairs=0, no_map=True, output=tmp_path / "a.txt")
    syntalign.dictionary(SOURCE, TARGET, links=LINKS, max_length=3, output=tmp_path / "a.muse")
    syntalign.embed(SOURCE, TARGET, links=LINKS, model="clc", negatives=3, **QUICK)
    assert [message.split()[0] for message in caplog.messages] == ["--no-map", "--max-length", "--negatives"]
