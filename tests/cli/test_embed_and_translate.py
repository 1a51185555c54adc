import json
from pathlib import Path

import pytest
from gensim.models import KeyedVectors
from typer.testing import CliRunner

from syntalign.cli.main import app

FOLDER = Path(__file__).parents[1] / "fixtures" / "translate-0.1"


def run(*arguments, **options):
    return CliRunner().invoke(app, list(map(str, arguments)), **options)


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("en").write_text("the house\nthe dog\n" * 5)
    Path("de").write_text("das Haus\nder Hund\n" * 5)
    Path("links").write_text("0-0 1-1\n" * 10)


@pytest.mark.parametrize("binary", [[], ["--binary"]])
def test_embed_writes_what_gensim_and_translate_read(corpus, binary):
    result = run("embed", "en", "de", "-o", "out", "--links", "links", "--dimensions", 12, "--keep-case", *binary)
    assert (result.exit_code, result.stdout) == (0, "")
    target = KeyedVectors.load_word2vec_format("out/target.vec", binary=bool(binary))
    assert (target.index_to_key, target.vector_size) == (["das", "Haus", "der", "Hund"], 12)
    assert run("translate", "out", "Haus").stdout.startswith("Haus (target to source)\n  nearest  cosine\n")


def test_embed_takes_one_file_from_standard_input(corpus):
    result = run("embed", "-", "-o", "out", "-q", input="a b ||| x y\n")
    assert (result.exit_code, result.stderr) == (0, "")
    assert Path("out/source.vec").read_text().startswith("2 200\n")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--links", "far"], 1, "far, line 3"),
        (["--links", "short"], 1, "short"),
        (["--links", "missing"], 1, "missing: no such file"),
        (["--model", "depbiwe"], 1, "--source-parser or --target-parser"),
        (["--min-count", 99], 1, "lower --min-count"),
        (["--model", "glove"], 2, "choose from mixed, biskip, depbiwe"),
        (["--dimensions", 0], 2, "dimensions must be"),
        (["-o", "en"], 1, "is a file"),
    ],
)
def test_embed_names_the_fault_and_writes_nothing(corpus, arguments, status, message):
    Path("far").write_text("0-0\n" * 2 + "0-5\n" + "0-0\n" * 7)
    Path("short").write_text("0-0\n" * 9)
    result = run("embed", "en", "de", "-o", "out", *arguments)
    assert result.exit_code == status
    assert message in result.stderr
    assert not Path("out").exists()


def test_translate_prints_both_lists_side_by_side():
    assert run("translate", FOLDER, "house").stdout.splitlines() == [
        "house (source to target)",
        "  translation  score  count     nearest   cosine",
        "  haus          0.75      6     haus        1.00",
        "  gebäude       0.25      2     geschenk    0.00",
        "                                gift       -0.60",
    ]


def test_an_unknown_word_fails_after_the_others_are_answered():
    result = run("translate", FOLDER, "hause", "poison")
    assert result.exit_code == 1
    assert result.stdout.startswith("poison (source to target)")
    assert "'hause' has no dictionary entry and no vector" in result.stderr
    assert "; did you mean 'haus' or 'house'?" in result.stderr


def test_translate_as_json():
    assert json.loads(run("translate", FOLDER, "geschenk", "--top", 1, "--json").stdout) == {
        "word": "geschenk",
        "direction": "reverse",
        "translations": [{"word": "gift", "score": 1.0, "count": 3}],
        "nearest": [{"word": "gift", "cosine": 1.0}],
        "suggestions": [],
    }


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_dictionary_that_a_spreadsheet_saved_in_another_encoding(tmp_path, encoding):
    (tmp_path / "dictionary.tsv").write_text((FOLDER / "dictionary.tsv").read_text("utf-8"), encoding)
    unaided = run("translate", tmp_path, "house")
    assert "gebäude" in unaided.stdout if encoding == "utf-16" else "--encoding" in unaided.stderr
    assert "gebäude" in run("translate", tmp_path, "house", "--encoding", encoding).stdout


def test_control_characters_do_not_reach_the_terminal(tmp_path):
    (tmp_path / "dictionary.tsv").write_text("source\ttarget\tscore\tcount\nred\t\x1b[31mrot\t1\t1\n")
    assert "\\x1b[31mrot" in run("translate", tmp_path, "red").stdout


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_no_answer_turns_or_commands_the_terminal(tmp_path, options):
    (tmp_path / "dictionary.tsv").write_text("source\ttarget\tscore\tcount\nred\t\x9b1m\u202erot\t1\t1\n", "utf-8")
    printed = run("translate", tmp_path, "red", *options).stdout
    assert printed.isascii()
    assert "1m\\u202erot" in printed
