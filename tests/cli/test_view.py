import re

import pytest
from typer.testing import CliRunner

import syntalign
from syntalign.cli.main import app
from tests.toy_corpus import toy_corpus, write_lines

SOURCE, TARGET, LINKS = toy_corpus(pairs=40, words=20)


@pytest.fixture
def view(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = write_lines(tmp_path / "source.txt", SOURCE), write_lines(tmp_path / "target.txt", TARGET)
    syntalign.write_links(LINKS, "links.txt")
    return lambda *options: CliRunner().invoke(app, ["view", *files, *options])


def shown(result):
    return [int(number) for number in re.findall(r"^Pair (\d+)", result.stdout, re.MULTILINE)]


def test_the_first_pairs_are_printed_unless_others_are_chosen(view):
    result = view()
    assert shown(result) == list(range(1, 21))
    assert "the first 20" in result.stderr
    assert "\x1b" not in result.stdout
    assert shown(view("--links", "links.txt", "--pairs", "7, 2 - 3,39-")) == [7, 2, 3, 39, 40]
    assert len(shown(view("--links", "links.txt", "--lowest", "25"))) == 25


def test_the_name_of_the_output_chooses_its_form(view, tmp_path):
    for name, start in (("a.HTML", "<!doctype html>"), ("a.svg", "<svg"), ("a.txt", "Pair 2")):
        result = view("--links", "links.txt", "--pairs", "2", "-o", name)
        assert (result.exit_code, result.stdout) == (0, "")
        assert (tmp_path / name).read_text(encoding="utf-8").startswith(start)
    page = (tmp_path / "a.HTML").read_text(encoding="utf-8")
    assert "<title>source.txt and target.txt" in page
    assert str(tmp_path) not in page


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--pairs", "0"], 2, "numbers from 1"),
        (["--pairs", "5-3"], 2, "rising ranges"),
        (["--pairs", "first"], 2, "'first' is neither"),
        (["--pairs", "41"], 2, "which has 40"),
        (["-o", "page.pdf"], 2, ".html, .svg or .txt"),
        (["-o", "all.svg"], 2, "--pairs 1"),
        (["--vectors", "out", "--no-map"], 2, "one of the two"),
        (["--gold", "links.txt", "-o", "links.txt"], 1, "also an input"),
        (["--gold", "absent.txt"], 1, "absent.txt"),
        (["--word", "zebra"], 1, "not in the vocabulary"),
    ],
)
def test_refusals(view, options, status, message):
    result = view(*options)
    assert (result.exit_code, result.stdout) == (status, "")
    assert message in result.stderr


def test_gold_that_counts_from_one_is_refused_with_the_remedy(view):
    syntalign.convert(LINKS[:5], "gold.txt", output_base=1)
    result = view("--gold", "gold.txt")
    assert result.exit_code == 1
    assert "convert --base 1" in result.stderr


def test_run_writes_the_report_and_heeds_a_glossary(tmp_path):
    files = write_lines(tmp_path / "en", [["one", "two"]] * 5), write_lines(tmp_path / "de", [["aaa", "bbb"]] * 5)
    (tmp_path / "terms.tsv").write_text("one\tbbb\ntwo\taaa\n")
    command = ["run", *files, "-o", str(tmp_path / "out"), "--glossary", str(tmp_path / "terms.tsv")]
    assert "report.html" in CliRunner().invoke(app, command).stderr
    assert (tmp_path / "out" / "links.txt").read_text() == "0-1 1-0\n" * 5
    assert '"links":[[0,1,0],[1,0,1]]' in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
