from importlib.resources import files
from pathlib import Path

import pytest
from gensim.models import FastText, KeyedVectors
from typer.testing import CliRunner

from syntalign.cli.main import app

ENGLISH, GERMAN = (files("syntalign") / "sample" / f"sample.{language}.conllu" for language in ("en", "de"))


def embed(*arguments):
    return CliRunner().invoke(app, ["embed", "-o", "out", "--epochs", "1", *map(str, arguments)])


def written():
    return sorted(path.name for path in Path("out").glob("[!.]*"))


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("en").write_text("the house\nthe dog\n" * 5)
    Path("de").write_text("das Haus\nder Hund\n" * 5)


def test_depbow_starts_from_fasttext_and_writes_both_kinds_of_context():
    FastText([["the", "house"]], vector_size=6, min_count=1, bucket=10).wv.save_word2vec_format("en.vec")
    Path("more").write_text("Ein Zebra, ein Zebra!\n" * 3)
    options = ["--source-vectors", "en.vec", "--target-text", "more", "--tokenize", "--matrix", "window", "--contexts"]
    result = embed(ENGLISH, GERMAN, "--model", "depbow", "--links", "monotonic", *options)
    assert result.exit_code == 0, result.stderr
    assert written() == [
        f"{side}{kind}.vec" for side in ("source", "target") for kind in ("-contexts", "-window-contexts", "")
    ]
    assert KeyedVectors.load_word2vec_format("out/target.vec")["zebra"].shape == (6,)
    assert "nsubj_i" in KeyedVectors.load_word2vec_format("out/source-contexts.vec")


def test_a_saved_model_trains_on():
    assert embed("en", "de", "--links", "monotonic", "--dimensions", 6, "--save", "model").exit_code == 0
    Path("en").write_text("the cat\n" * 10)
    assert embed("en", "de", "--links", "monotonic", "--load", "model", "--save", "model").exit_code == 0
    assert Path("out/source.vec").read_text().startswith("4 6\n")


@pytest.mark.parametrize(
    "arguments",
    [["en", "--model", "sgns"], [ENGLISH, "--model", "depwe"], [ENGLISH, "--model", "sgns", "--contexts"]],
)
def test_a_baseline_takes_one_language(arguments):
    assert embed(*arguments).exit_code == 0
    assert written() == ["source-contexts.vec"] * ("--contexts" in arguments) + ["source.vec"]


@pytest.mark.parametrize("separator", [" ||| ", "\t"])
def test_a_baseline_tells_a_file_of_pairs_from_one_language(separator):
    Path("both").write_text(f"a b{separator}x y\n")
    assert embed("both", "--model", "sgns").exit_code == 0
    assert KeyedVectors.load_word2vec_format("out/target.vec").index_to_key == ["x", "y"]


def test_a_glossary_reaches_the_aligner():
    Path("en").write_text("x y\n" * 10)
    Path("de").write_text("p q\n" * 10)
    results = []
    for terms in ("x\tp\ny\tq\n", "x\tq\ny\tp\n"):
        Path("terms.tsv").write_text(terms)
        assert embed("en", "de", "--glossary", "terms.tsv", "--threads", 1).exit_code == 0
        results.append(Path("out/source.vec").read_text())
    assert results[0] != results[1]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["broken", "--model", "sgns"], 1, "broken, line 3"),
        (["en", "--model", "sgns", "--target-trees", "de"], 2, "there is no TARGET"),
        (["en", "de", "--model", "clc", "--save", "model"], 2, "clc keeps only"),
        (["en", "de", "--load", "missing"], 1, "no such model folder"),
        (["en", "de", "--model", "depbow", "--source-vectors", "missing.vec"], 1, "missing.vec: no such file"),
        (["en", "de", "--save", "en"], 1, "is a file"),
    ],
)
def test_faults_are_named_and_nothing_is_written(arguments, status, message):
    Path("broken").write_text("a b ||| x y\na ||| x\nc\n")
    result = embed(*arguments)
    assert (result.exit_code, Path("out").exists()) == (status, False)
    assert message in result.stderr
