import json
import os
import subprocess
import sys

import pytest
from gensim.models import KeyedVectors
from typer.testing import CliRunner

import syntalign
from syntalign.cli.main import app
from tests.toy_corpus import toy_corpus, write_lines

SOURCE, TARGET, TRUTH = toy_corpus()


def invoke(*arguments, **options):
    return CliRunner().invoke(app, list(map(str, arguments)), **options)


def pharaoh(alignments):
    return "".join(" ".join(f"{i}-{j}" for i, j in links) + "\n" for links in alignments)


@pytest.fixture
def files(tmp_path):
    return write_lines(tmp_path / "source", SOURCE), write_lines(tmp_path / "target", TARGET)


@pytest.fixture(scope="module")
def links():
    return syntalign.align(SOURCE, TARGET)


def test_two_files_one_file_and_stdin_give_the_same_links(files, links):
    joined = "".join(f"{' '.join(s)} ||| {' '.join(t)}\r\n" for s, t in zip(SOURCE, TARGET, strict=True))
    assert invoke("align", *files).stdout == pharaoh(links)
    assert invoke("align", "-", input="\ufeff" + joined).stdout == pharaoh(links)


def test_jsonl_has_tokens_links_and_confidences(files, links, monkeypatch):
    monkeypatch.setattr("syntalign.alignment.decoding._CELLS_IN_A_CHUNK", 500)
    records = [json.loads(line) for line in invoke("align", *files, "--format", "jsonl").stdout.splitlines()]
    assert [(record["source"], record["target"]) for record in records] == list(zip(SOURCE, TARGET, strict=True))
    assert list(map(tuple, records[-1]["links"])) == links[-1]
    assert records[-1]["confidence"] == pytest.approx(links.confidences(-1), abs=1e-4)


@pytest.mark.parametrize("options", [[], ["--model", "hmm", "--symmetrize", "intersect"]])
def test_save_then_load(files, tmp_path, options):
    first = invoke("align", *files, "--save", tmp_path / "model", "--verbose", *options)
    assert "log-likelihood" in first.stderr
    assert invoke("align", *files, "--load", tmp_path / "model", "-o", tmp_path / "links", *options).exit_code == 0
    assert (tmp_path / "links").read_text() == first.stdout


def test_a_heuristic_gets_confidences_and_obeys_a_threshold():
    aligner = syntalign.train(SOURCE[:30], TARGET[:30], model="ibm1")
    union = aligner.align(SOURCE, TARGET, symmetrize="union")
    sure = aligner.align(SOURCE, TARGET, symmetrize="union", threshold=0.5)
    assert 0 < len(sure.links) < len(union.links)
    assert sure.links.tolist() == union.links[union.scores > 0.5].tolist()


def test_a_one_way_model_says_what_it_lacks():
    aligner = syntalign.train(SOURCE, TARGET, model="ibm1", direction="reverse")
    assert aligner.align_pair(SOURCE[0], TARGET[0]) == TRUTH[0]
    with pytest.raises(syntalign.UsageError, match="only the reverse direction"):
        aligner.align(SOURCE, TARGET, symmetrize="intersect")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "ibm9"], "unknown model"),
        (["--format", "xml"], "unknown format"),
        (["--threshold", "nan"], "between 0 and 1"),
        (["--schedule", "ibm1:5"], "fixed schedule"),
        (["--direction", "forward", "--symmetrize", "union"], "both directions"),
        (["--scores", "phi2", "--symmetrize", "union"], "no directions"),
        (["--model", "itg", "--symmetrize", "union"], "itg aligns in one direction"),
        (["--model", "tree-to-string", "--direction", "both"], "tree-to-string aligns in one direction"),
    ],
)
def test_bad_options_are_refused_before_reading(options, message):
    result = invoke("align", "absent.en", "absent.de", *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_the_output_may_not_replace_an_input(files):
    result = invoke("align", *files, "-o", files[1])
    assert result.exit_code == 1
    assert "also an input" in result.stderr


def test_the_same_output_in_the_c_locale(tmp_path):
    (tmp_path / "pairs").write_text("Größe ||| größe\n", encoding="utf-8")
    command = [sys.executable, "-m", "syntalign", "align", tmp_path / "pairs", "--format", "jsonl"]
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    record = json.loads(subprocess.run(command, env=environment, capture_output=True, check=True).stdout)
    assert (record["source"], record["links"]) == (["Größe"], [[0, 0]])


def test_run_writes_everything_and_its_model_loads(files, links, tmp_path):
    folder = tmp_path / "out"
    assert invoke("run", *files, "-o", folder).exit_code == 0
    written = sorted(path.name for path in folder.glob("[!.]*"))
    assert written == ["dictionary.tsv", "links.txt", "model", "report.html", "source.vec", "target.vec"]
    assert (folder / "links.txt").read_text() == pharaoh(links) == invoke("align", *files, "--load", folder).stdout
    source, target = SOURCE[0][0], TARGET[0][TRUTH[0][0][1]]
    assert f"\n{source}\t{target}\t" in (folder / "dictionary.tsv").read_text()
    vectors = [KeyedVectors.load_word2vec_format(folder / name) for name in ("source.vec", "target.vec")]
    assert vectors[1].similar_by_vector(vectors[0][source], topn=1)[0][0] == target


def test_run_takes_files_of_trees(files, tmp_path):
    trees = write_lines(tmp_path / "trees", [["(S", *(f"(NN {word})" for word in words), ")"] for words in SOURCE])
    assert "Only the source has trees" in invoke("run", *files, "--source-trees", trees, "-o", tmp_path).stderr


def test_a_failed_run_writes_nothing(files, tmp_path):
    result = invoke("run", *files, "-o", tmp_path / "out", "--min-count", 10**6)
    assert result.exit_code == 1
    assert not (tmp_path / "out").exists()


def test_the_demo_learns_its_sample(tmp_path):
    result = invoke("demo", "-o", tmp_path)
    assert "dog=Hund" in result.stdout
    best = [lookup.translations[0].target for lookup in syntalign.translate(tmp_path, ["house", "water", "Zug"])]
    assert best == ["haus", "wasser", "train"]
