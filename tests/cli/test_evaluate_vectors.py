import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import syntalign
from syntalign.cli.main import app

ENGLISH = syntalign.Vectors(["dog", "cat", "bank", "hotel", "new_york"], [[9, 0], [8, 3], [0, 9], [-9, 1], [-5, -5]])
GERMAN = syntalign.Vectors(["Hund", "Katze", "Geld", "hotel"], [[9, 2], [6, 6], [-1, 9], [-9, 0]])
FILES = {
    "english": "dog\tcat\t9\nDog\tbank\t3\ndog\tNew York\t5\ndog\tcow\t6\n",
    "across": "dog\thund\t9\ndog\tGELD\t2\ncat\tKatze\t8\n",
    "muse": "dog hund\ndog köter\ncat katze\nbank geld\nhotel hotel\ncow kuh\n",
    "eng.tab": "00000001-n\tlemma\tDog\n00000001-n\tlemma\tcat\n00000002-n\tlemma\tbank\n00000002-n\tlemma\ta b\n",
    "deu.tab": "00000001-n\tdeu:lemma\tHund\n00000002-n\tdeu:lemma\tGeld\n00000003-n\tdeu:lemma\tKatze\n",
    "train": "pets\tThe dog.\npets\tA cat!\nmoney\tA bank, a bank\n",
    "test": "label,text\nPets,Der Hund.\nmoney,Geld!\nmoney,Geld?\nmoney,Hund\n",
    "en": "dog cat bank\ndog Bank\n",
    "de": "Hund Katze Geld\nGeld Hund\n",
    "links": "0-0 1-1 2-2\n0-1\n",
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    syntalign.BilingualVectors(ENGLISH, GERMAN).save("out")
    for name, text in FILES.items():
        Path(name).write_text(text, encoding="utf-8")


def run(command, status=0):
    result = CliRunner().invoke(app, ["evaluate", *shlex.split(command)], catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def scores(command, *names):
    found = json.loads(run(f"{command} --json").stdout)
    return [found[name] for name in names]


def test_similarity_in_one_language_and_across_two():
    expected = "Spearman      50.00\nCoverage      75.00\nPairs: 3 of 4, source with source vectors\n"
    assert run("similarity english out/source.vec").stdout == run("similarity english out").stdout == expected
    for vectors in ("out", "out/source.vec out/target.vec"):
        assert scores(f"similarity across {vectors}", "spearman", "sides") == [pytest.approx(100), ["source", "target"]]
    assert scores("similarity english out --max-words 3", "covered") == [2]


def test_induction():
    names = ("precision_at_1", "precision_at_10", "mrr", "covered", "words", "identical")
    assert scores("induction muse out", *names) == pytest.approx([200 / 3, 100, 250 / 3, 3, 5, 1])
    assert scores("induction muse out --keep-identical", *names) == pytest.approx([75, 100, 87.5, 4, 5, 0])
    assert scores("induction muse out --reverse", "sides", "words") == [["target", "source"], 6]
    assert "by csls among 4 words" in run("induction muse out --retrieval csls").stdout
    assert "swapped" in run("induction muse out/target.vec out/source.vec", 1).stderr


def test_a_table_of_three_languages_needs_two_named():
    Path("three").write_text("French,German,English\nchien,Hund,dog\n")
    assert "--languages" in run("induction three out", 1).stderr
    assert scores("induction three out --languages en,de", "precision_at_1", "sides") == [100, ["source", "target"]]


def test_the_gold_dictionary_is_built_from_wordnets():
    assert syntalign.wordnet_dictionary("eng.tab", "deu.tab") == [("bank", "geld"), ("cat", "hund"), ("dog", "hund")]
    result = run(
        "induction eng.tab out --target-wordnet deu.tab --source en --target de --min-count 2 --save-dictionary d"
    )
    assert "2 pairs for 2 words, seen at least 2 times" in result.stderr
    assert Path("d").read_text() == "bank geld\ndog hund\n"
    assert run("induction d out").stdout == result.stdout


def test_the_cut_off_grows_with_the_corpus():
    source = [["dog"] * 3 + ["cat"] * 2 + ["the"] * 150_000]
    assert syntalign.wordnet_dictionary("eng.tab", "deu.tab", source, [["Hund"]]) == [("dog", "hund")]


def test_classification_crosses_languages():
    names = ("accuracy", "majority", "test_coverage", "sides")
    assert scores("classification train test out", *names) == [75, 25, 50, ["source", "target"]]
    assert scores("classification test train out", "sides") == [["target", "source"]]
    assert scores("classification test test out --no-tokenize", "test_coverage") == [20]


def test_klementievs_layout_uses_its_idf_and_meets_mldocs_labels():
    for label, text in (("C", "dog bank bank"), ("M", "bank dog cat")):
        Path("EN100", label).mkdir(parents=True)
        Path("EN100", label, "1.xml.txt").write_text(text)
    Path("idf.en").write_text("dog 1 1.0\nbank 1 2.0\n")
    Path("mldoc").write_text("CCAT\tb'Geld.'\nMCAT\tb'Hund.'\n")
    assert scores("classification EN100 mldoc out --train-idf idf.en", "accuracy", "train_coverage") == [100, 500 / 6]


def test_word_order():
    expected = "Kept          80.00\nOf linked    100.00\nNeighbours: 10 within 1 words of 4 links\n"
    assert run("word-order en de --links links --window 1").stdout == expected
    words = [list("abcd")]
    assert (
        syntalign.evaluate_word_order(words, words, links=[[(0, 0), (1, 2), (2, 1), (3, 3)]], window=1).kept == 100 / 3
    )


def test_the_calls_take_everything_in_memory():
    both = syntalign.BilingualVectors(ENGLISH, GERMAN)
    assert syntalign.evaluate_similarity([("hund", "katze", 2), ("hund", "geld", 1)], both).sides == (
        "target",
        "target",
    )
    assert syntalign.evaluate_induction([("Hund", "dog"), ("Geld", "bank")], both).sides == ("target", "source")
    train, test = [(0, "dog"), (1, "bank")], [(1, "Geld"), (0, "Hund")]
    assert syntalign.evaluate_classification(train, test, ENGLISH, GERMAN).accuracy == 100
    with pytest.raises(syntalign.InputError, match="share a space"):
        syntalign.evaluate_induction("muse", ENGLISH, syntalign.Vectors(["a"], np.ones((1, 3))))


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("similarity out english", 2, "give the ratings first"),
        ("similarity across out/source.vec", 1, "only 0 of 3 pairs"),
        ("similarity english out out/target.vec", 2, "one folder"),
        ("similarity english missing", 1, "missing: no such file"),
        ("induction muse out/source.vec", 2, "two languages' vectors"),
        ("induction muse out --retrieval nn", 2, "choose from cosine, csls"),
        ("induction muse out --min-count 3", 2, "go with --target-wordnet"),
        ("induction eng.tab out --target-wordnet deu.tab --min-count 3", 2, "--source and --target"),
        ("induction eng.tab out --target-wordnet deu.tab --save-dictionary out/source.vec", 1, "also an input"),
        ("classification train test out/source.vec", 1, "test: no word has a vector"),
        ("classification train english out", 1, "no label is one of"),
        ("word-order en de --links links --window 0", 2, "window must be"),
        ("word-order en en --links muse", 1, "muse, line 1"),
    ],
)
def test_faults_are_named(command, status, message):
    result = run(command, status)
    assert message in result.stderr
    assert not result.stdout
