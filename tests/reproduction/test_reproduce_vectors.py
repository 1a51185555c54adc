"""The embedding paper's tables, on a data folder of a toy language."""

import json
import shutil
from statistics import fmean, stdev

import pytest
from typer.testing import CliRunner

import syntalign
from syntalign.cli.main import app
from syntalign.reproduction import vector_data, vector_runs
from syntalign.reproduction.vector_data import ENGLISH_RATINGS, LANGUAGES
from tests.toy_corpus import toy_corpus

SETTINGS = {"dimensions": 16, "epochs": 2, "negatives": 2, "threads": 1}


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(line + "\n" for line in lines), encoding="utf-8")


def chains(sentences):
    for sentence in sentences:
        yield from (f"{k}\t{word}\t_\tX\t_\t_\t{k - 1}\tdep\t_\t_" for k, word in enumerate(sentence, 1))
        yield ""


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    source, target, links = toy_corpus(pairs=200, words=20)
    entries = sorted({(source[pair][i], target[pair][j]) for pair in range(200) for i, j in links[pair]})
    for name in ENGLISH_RATINGS.values():
        write(folder / "similarity" / name, (f"{entries[0][0]}\t{word}\t{k}" for k, (word, _) in enumerate(entries)))
    for language, sources in LANGUAGES.items():
        ratings = (f"{entries[0][0]}\t{word}\t{k}" for k, (_, word) in enumerate(entries))
        write(folder / "similarity" / sources.cross_lingual_ratings, ratings)
        write(folder / f"dictionaries/muse/en-{language}.0-5000.txt", map(" ".join, entries))
        for side, (code, long_code, text) in enumerate((("en", "eng", source), (language, sources.long_code, target))):
            write(folder / sources.corpus / f"train.{code}.conllu", chains(text))
            for corpus in filter(None, (sources.corpus, sources.more_text)):
                write(folder / corpus / f"train.{code}", map(" ".join, text))
            lemmas = (f"{k:08}-n\tlemma\t{entry[side]}" for k, entry in enumerate(entries))
            write(folder / f"dictionaries/omw/wn-wikt-{long_code}.tab", lemmas)
            for part in ("train", "test"):
                documents = (f"{'ab'[k < 5]}\t{entry[side]}" for k, entry in enumerate(entries))
                write(folder / f"classification/sib200/{long_code}_Latn/{part}.tsv", documents)
    return folder


@pytest.fixture
def trained(data, monkeypatch):
    """The calls of `embed`. The parser is one that reads the trees beside the text."""
    calls = []

    def embed(corpus, **options):
        calls.append((options["model"], options["seed"]))
        return syntalign.embed(corpus, **options)

    def parse(text, **_):
        calls.append(("parse", 0))
        return vector_data.read_text(data / "europarl-en-es/train.en.conllu")

    monkeypatch.setattr(vector_runs, "embed", embed)
    monkeypatch.setattr(vector_runs, "find_model", lambda parser: None)
    monkeypatch.setattr(vector_data, "parse", parse)
    return calls


def test_each_model_is_trained_once_for_all_tables_and_a_later_run_goes_on(data, trained, tmp_path):
    def tables(**options):
        found = syntalign.reproduce(data, tables=[2, 3, 4, 5], keep=tmp_path, **SETTINGS, **options)
        return {table.name: table for table in found}

    first = tables(seeds=1)
    assert sum(model == "depbiwe-r" for model, _ in trained) == 3
    assert sum(model == "depbow" for model, _ in trained) == 1
    once = len(trained)
    trained.clear()
    both = tables(seeds=2)
    assert (len(trained), {seed for _, seed in trained}) == (once - 3, {1})  # No parsing or pretraining.
    trained.clear()
    second = tables(seeds=1, seed=1)
    assert not trained

    for name, table in both.items():
        assert all(len(row) == len(table.columns) for row in table.rows)
        values = [each[name].rows[-1][1] for each in (first, second)]
        assert (table.rows[-1][1], table.spreads[-1][1]) == pytest.approx((fmean(values), stdev(values)))
        assert "seeds 0 to 1" in table.notes[-1]
        assert "dimensions 16 (paper 200)" in table.notes[-1]
    assert both["table-2"].spreads[0][1] > 0
    assert " ±" in str(both["table-2"])
    assert both["table-2"].rows[0][7:] == [None] * 7
    assert both["table-3"].rows[:2] == [["Translation", 100, 68.1, 100, 67.4], ["Majority class", 75, 46.8, 75, 46.8]]
    rows = {row[0]: row for row in both["table-4"].rows}
    assert [rows[f"en-{language} improvement"][-1] for language in LANGUAGES] == [3.58, 2.5, 2.06]
    assert rows["en-es improvement"][1] == pytest.approx(rows["en-es DepBiWE+R"][1] - rows["en-es BiSkip (UA)"][1])


def test_other_settings_or_data_do_not_meet_kept_scores(data, trained, tmp_path):
    copy = shutil.copytree(data, tmp_path / "data")

    def trainings(**changes):
        trained.clear()
        next(syntalign.reproduce(copy, tables=4, language="fr", seeds=1, keep=tmp_path / "kept", **SETTINGS | changes))
        return len(trained)

    assert [trainings(), trainings(), trainings(epochs=1), trainings(pairs=150)] == [2, 0, 2, 2]
    write(copy / "similarity/rw.txt", ["a\tb\t1"])
    assert trainings() == 2
    for file in tmp_path.glob("kept/*biskip*"):
        file.write_text("[")
    with pytest.raises(syntalign.InputError, match="damaged; delete it"):
        trainings()
    assert [trainings(force=True), trainings()] == [1, 0]


def test_the_command(data, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(app, ["reproduce", *map(str, arguments)])

    table = json.loads(run(data, "--table", 3, "--seeds", 1, "--epochs", 1, "--dimensions", 8, "--json").stdout)
    assert (table["name"], table["columns"]) == ("table-3", ["Model", "en→de", "Paper", "de→en", "Paper"])
    assert "choose from table-2" in run(data, "--table", 6).stderr
    assert "unknown language" in run(data, "--table", 2, "--language", "sv").stderr
    assert "is missing" in run(tmp_path, "--table", 2).stderr
