"""Results that would hide or replace others, and options or names that would mean nothing."""

import json
from pathlib import Path

import pytest

import syntalign
from tests.cli.test_slips import invoke, notices
from tests.toy_corpus import toy_corpus, write_lines

FAST = "--threads 1"


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, sentences in zip(("en", "de"), toy_corpus(40, 15), strict=False):
        write_lines(Path(name), sentences)
    assert invoke(f"align en de --save m -o links {FAST}").exit_code == 0


def test_given_links_supersede_an_earlier_runs_model():
    assert invoke(f"run en de -o o {FAST}").exit_code == 0
    assert "Removed" in invoke(f"run en de --links links -o o {FAST}").stderr
    assert "holds no model" in invoke("align en de --load o").stderr


@pytest.mark.parametrize("folder", ["o", "o/model"])
def test_a_model_that_is_not_the_runs_stays_with_a_notice(folder):
    syntalign.load("m").save(folder)
    assert "model.zip stays" in invoke(f"run en de --links links -o o {FAST}").stderr
    assert Path(folder, "model.zip").exists()


def test_an_aligner_and_a_vector_model_keep_apart():
    assert invoke(f"run en de -o o {FAST}").exit_code == 0
    assert invoke(f"embed en de -o o --save o --epochs 1 {FAST}").exit_code == 0
    assert invoke("align en de --load o").stdout == Path("links").read_text()
    assert "would be lost" in invoke("align en de --save o").stderr
    with pytest.raises(syntalign.OutputError, match="word vectors"):
        syntalign.load("m").save("o")
    assert invoke(f"align en de --save o --force {FAST}").exit_code == 0


def test_results_never_replace_their_corpus():
    Path("en.txt").write_bytes(before := Path("en").read_bytes())
    options = {"load": "m", "threads": 1}
    for write in (
        syntalign.dictionary("en.txt", "de", **options).save,
        syntalign.view("en.txt", "de", **options).save,
        lambda path: syntalign.write_links(syntalign.align("en.txt", "de", **options), path),
    ):
        with pytest.raises(syntalign.OutputError, match="also an input"):
            write("en.txt")
    assert Path("en.txt").read_bytes() == before


@pytest.mark.parametrize("command", ["align en de --load m", "convert links --source en --target de"])
def test_a_name_chooses_json_lines(command):
    assert invoke(f"{command} -o y.jsonl").exit_code == 0
    assert [json.loads(line)["id"] for line in Path("y.jsonl").read_text().splitlines()] == list(range(1, 41))


@pytest.mark.parametrize(
    "command", ["align en de --format pharaoh", "convert links --to naacl", "symmetrize links links"]
)
def test_a_format_may_not_contradict_the_name(command):
    result = invoke(f"{command} -o y.jsonl")
    assert (result.exit_code, "its name promises" in result.stderr, Path("y.jsonl").exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("options", "is_idle"),
    [("", True), ("--search d-itg", False), ("--search d-itg --tree-side target --target-trees de.trees", True)],
)
def test_trees_that_nothing_uses(options, is_idle):
    for name in ("en", "de"):
        lines = (" ".join(f"(NN {word})" for word in line.split()) for line in Path(name).read_text().splitlines())
        Path(f"{name}.trees").write_text("".join(f"(NP {line})\n" for line in lines))
    result = invoke(f"align en de --load m --source-trees en.trees {options} {FAST}")
    assert result.exit_code == 0
    assert [line.split()[0] for line in notices(result) if "changes nothing" in line] == ["--source-trees"] * is_idle


def test_every_linked_word_of_a_run_can_be_looked_up():
    pairs = [("winter season", "Winterzeit", [(0, 0), (1, 0)])] * 4 + [("house", "Haus", [(0, 0)])] * 40
    pairs += [("house", "Gebäude", [(0, 0)])]
    source, target = ([pair[side].split() for pair in pairs] for side in (0, 1))
    links = [pair[2] for pair in pairs]
    listed = syntalign.dictionary(source, target, links=links)
    assert [term[:2] for term in listed] == [("house", "Haus"), ("winter season", "Winterzeit")]
    syntalign.run(source, target, links=links, output="o", threads=1)
    found = syntalign.translate("o", ["season", "gebäude", "house"])
    assert [lookup.translations[0].target for lookup in found] == ["winterzeit", "house", "haus"]


def test_notices_about_tokenizing_are_true():
    Path("raw.tsv").write_text("en\tde\nThe dog, asleep.\tDer Hund, schlafend.\n")
    Path("raw.en").write_text("The dog, asleep.\n")
    Path("raw.de").write_text("Der Hund, schlafend.\n")
    assert invoke("align raw.tsv --save raw").exit_code == invoke("prepare raw.tsv -o prepared").exit_code == 0
    for arguments, expected in {
        "raw.en raw.de": "tokenized as the model's was",
        "raw.en raw.de --tokenize": None,
        "raw.tsv": None,
        "raw.tsv --no-tokenize": "--no-tokenize changes nothing",
        "prepared": None,
        "prepared --tokenize": "--tokenize changes nothing",
        "prepared --no-tokenize": "--no-tokenize changes nothing",
        "prepared --encoding cp1252": "--encoding does not apply",
    }.items():
        result = invoke(f"align {arguments} --load raw")
        assert result.exit_code == 0
        assert [str(expected) in line for line in notices(result) if "--" in line] == [True] * bool(expected), (
            arguments,
            result.stderr,
        )
    assert syntalign.align("raw.tsv", load="raw", tokenize=False).pair(0).source_words[2] == ","
