"""Searches, cohesion and `reproduce`, from the command line."""

import json
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

import syntalign
from syntalign.cli.main import app
from syntalign.search.spaces import SPACES

SAMPLE = Path(syntalign.__file__).parent / "sample"
PAIRS = 120


def run(command, status=0, stdin=None):
    result = CliRunner().invoke(app, shlex.split(command), input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def links_of(options):
    return [
        sorted(tuple(map(int, link.split("-"))) for link in line.split()) for line in run(options).stdout.splitlines()
    ]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Part of the sample as CoNLL-U (en, de) and as text, with a stored model of each kind."""
    folder = tmp_path_factory.mktemp("search")
    for language in ("en", "de"):
        trees = (SAMPLE / f"sample.{language}.conllu").read_text("utf-8").split("\n\n")[:PAIRS]
        (folder / language).write_text("\n\n".join(trees) + "\n\n", "utf-8")
    bitext = syntalign.read(folder / "en", folder / "de")
    for language, text in (("en", bitext.source), ("de", bitext.target)):
        lines = (" ".join(text.sentence(number)) + "\n" for number in range(PAIRS))
        (folder / f"{language}.txt").write_text("".join(lines), "utf-8")
    for model in ("joint", "phi2", "dice"):
        syntalign.train(bitext, model=model).save(folder / model)
    return folder


@pytest.fixture(autouse=True)
def _inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


@pytest.mark.parametrize("model", ["joint", "phi2", "dice"])
@pytest.mark.parametrize("search", SPACES)
def test_any_scores_work_with_any_search(model, search):
    links = links_of(f"align en de --load {model} --search {search}")
    assert len(links) == PAIRS and sum(map(len, links)) > 3 * PAIRS
    one_to_one = all(len(set(side)) == len(side) for pair in links for side in zip(*pair, strict=True))
    assert one_to_one != search.startswith("block")
    assert (syntalign.evaluate_cohesion(links, "en").violations == 0) == SPACES[search].needs_tree


@pytest.mark.parametrize("scores", ["phi2", "posterior"])
def test_links_do_not_depend_on_threads_storing_or_the_interface(monkeypatch, scores):
    monkeypatch.setattr("syntalign.alignment.decoding._CELLS_IN_A_SEARCHED_CHUNK", 500)
    options = f"--scores {scores} --search d-itg"
    links = links_of(f"align en de {options} --threads 1 --save stored")
    assert links == links_of(f"align en.txt de.txt --source-trees en {options} --threads 3")
    assert links == links_of(f"align en de {options} --load stored")
    assert links == list(syntalign.align("en", "de", scores=scores, search="d-itg"))


def test_the_target_tree_can_be_followed():
    links = links_of("align en.txt de --load phi2 --search d-itg --tree-side target --prune none")
    assert syntalign.evaluate_cohesion(links, "de", tree_side="target").violations == 0
    assert syntalign.evaluate_cohesion(links, "en").violations > 0


def test_a_higher_penalty_leaves_fewer_violations():
    found = (
        links_of(f"align en de --load dice --search d-itg --prune tic-tac-toe --cohesion-penalty {each}")
        for each in (0, 0.05, 99)
    )
    free, soft, hard = (syntalign.evaluate_cohesion(links, "en").violations for links in found)
    assert free > soft > hard == 0


def test_only_the_default_pruning_consults_the_default_aligner():
    run("align en de --scores phi2 --prune none --save unguided")
    unguided = links_of("align en de --load unguided --search itg")
    assert unguided == links_of("align en de --load phi2 --search itg --prune tic-tac-toe")
    assert unguided != links_of("align en de --load phi2 --search itg")
    assert "trained without" in run("align en de --load unguided --search itg --prune posterior", 2).stderr


def test_a_threshold_bounds_the_confidences():
    lines = run("align en de --load dice --search itg --threshold 0.6 --format jsonl").stdout.splitlines()
    confidences = [value for line in lines for value in json.loads(line)["confidence"]]
    assert min(confidences) >= 0.6 and max(confidences) <= 1


def test_a_long_pair_is_aligned_and_counted():
    for language in ("en", "de"):
        words = Path(f"{language}.txt").read_text("utf-8").split()
        Path(f"long.{language}").write_text(f"\n{' '.join(words[:200])}\n", "utf-8")
    result = run("align long.en long.de --load joint --search itg")
    assert [len(line.split()) > 50 for line in result.stdout.splitlines()] == [False, True]
    assert "1 of 2 pairs fell back" in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("en de --search best", "unknown search"),
        ("en de --scores tfidf", "unknown kind of scores"),
        ("en de --search itg --prune some", "unknown way to prune"),
        ("en de --search itg --cohesion-penalty 1", "follows a tree"),
        ("en de --search d-itg --cohesion-penalty -1", "0 or more"),
        ("en de --search itg --symmetrize union", "joins the two directions"),
        ("en de --scores phi2 --model hmm", "gives no phi2 scores"),
        ("en de --scores posterior --load dice", "gives no posterior scores"),
        ("en de --scores dice --direction forward", "no directions"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, message):
    assert message in run(f"align {options}", 2).stderr


def test_missing_trees_are_bad_input_for_a_search_as_for_a_model():
    assert "--tree-side target" in run("align en.txt de --search d-itg", 1).stderr
    assert "needs a tree" in run("align en.txt de --model tree-to-string", 1).stderr


def test_evaluate_counts_cohesion_with_or_without_gold():
    Path("tree").write_text("(S (NP (DT the) (NNS jobs)) (VP (VBP are) (RB there)))\n")
    Path("gold").write_text("0-0 1-1 2-2 3-3\n")
    Path("stray").write_text("0-3 1-0 2-1 3-2\n")
    alone = json.loads(run("evaluate links - --trees tree --json", stdin="0-3 1-0 2-1 3-2\n").stdout)["cohesion"]
    assert (alone["violations"], alone["extractable"]) == (1, 3)
    assert json.loads(run("evaluate links gold stray --trees tree --json").stdout)["cohesion"] == alone
    assert "Cohesion violations 0 1" in " ".join(run("evaluate links gold gold stray --trees tree").stdout.split())
    assert "needs 5 source words" in run("evaluate links - --trees tree", 1, stdin="4-0\n").stderr
    assert "en.txt" in run("evaluate links gold --trees en.txt", 1).stderr
    assert "GOLD and LINKS" in run("evaluate links gold", 2).stderr


def test_reproduce_reads_a_data_folder():
    data = Path("data", "hansards-en-fr")
    data.mkdir(parents=True)
    assert "test.en.conllu is missing" in run("reproduce data --figure 7a", 1).stderr
    for part in ("test", "dev", "train-100k"):
        for language, name in (("en", "en"), ("fr", "de")):
            (data / f"{part}.{language}.conllu").write_bytes(Path(name).read_bytes())
    run(f"align en de --load joint --search d-itg -o {data / 'test.gold'}")
    tables = run("reproduce data --figure 6a --figure figure-7a --figure 7B --pairs 30 --json").stdout.splitlines()
    first, second, third = map(json.loads, tables)
    assert "270 Hansards pairs" in first["notes"][0]
    errors, missed = ({row[0]: row[1] for row in table["rows"]} for table in (second, third))
    assert errors["d-itg"] < errors["matching"]
    assert missed["matching"] == missed["d-itg"] == 0
    assert "| d-itg " in run("reproduce data --figure 7b").stdout
    assert "unknown figure" in run("reproduce data --figure 9", 2).stderr
