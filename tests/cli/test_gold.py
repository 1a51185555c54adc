"""`align --gold`, its companions, and `weights`."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import syntalign
from syntalign.cli.main import app
from tests.alignment.discriminative.toy import particles
from tests.toy_corpus import write_lines

SOURCE, TARGET, LINKS = particles(150)
GOLD = "".join(" ".join(f"{i}-{j}" for i, j in links) + "\n" for links in LINKS[:40])


def run(command, status=0):
    result = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


@pytest.fixture(autouse=True)
def _corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "s", SOURCE)
    write_lines(tmp_path / "t", TARGET)
    Path("gold").write_text(GOLD)


def test_gold_implies_the_model_which_is_saved_and_prints_its_weights():
    first = run("align s t --gold gold --save model")
    assert "by cross-validation" in first.stderr and len(first.stdout.splitlines()) == 150
    assert run("align s t --model discriminative --gold gold --search threshold").stdout == first.stdout
    assert run("align s t --load model").stdout == first.stdout
    printed = dict(line.split("\t") for line in run("weights model").stdout.splitlines())
    assert {name: float(weight) for name, weight in printed.items()} == pytest.approx(
        syntalign.load("model").weights, rel=1e-5
    )


def test_a_saved_model_keeps_its_search_and_takes_another():
    first = run("align s t --gold gold --search matching --features dice --features 'Position, spelling' --save model")
    assert "does not keep" not in first.stderr
    assert run("align s t --load model").stdout == first.stdout
    assert run("align s t --load model --search threshold").stdout.count("-") > first.stdout.count("-")


@pytest.mark.parametrize("options", ["--gold gold", "--gold gold --vectors vectors", "--preset accurate"])
def test_a_file_gets_the_links_that_are_printed(options):
    words = [sorted({word for sentence in side for word in sentence}) for side in (SOURCE, TARGET)]
    syntalign.BilingualVectors(*(syntalign.Vectors(own, np.eye(len(own), 8)) for own in words)).save("vectors")
    run(f"align s t {options} -o links")
    assert Path("links").read_text() == run(f"align s t {options}").stdout


def test_gold_as_people_save_it():
    Path("saved").write_bytes(b"\xef\xbb\xbf" + (GOLD + "\n" * 200).replace("\n", "\r\n").encode())
    syntalign.convert("gold", "naacl", to="naacl")
    assert len({run(f"align s t --gold {name}").stdout for name in ("gold", "saved", "naacl")}) == 1


def test_offsets_carry_confidences():
    record = json.loads(run("align s t --preset accurate --format offsets").stdout.splitlines()[0])
    assert len(record["confidence"]) == len(record["links"]) == len(record["offsets"]) > 0


def test_a_glossary_decides_what_the_text_leaves_open():
    Path("pair").write_text("aaa bbb ||| xxx yyy\n")
    Path("terms.tsv").write_text("aaa\tyyy\nbbb\txxx\n")
    assert run("align pair --glossary terms.tsv").stdout == "0-1 1-0\n" != run("align pair").stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--model discriminative", "--gold FILE"),
        ("--gold gold --preset accurate", "one of two"),
        ("--gold gold --model hmm", "--gold is for the discriminative"),
        ("--features dice", "needs --gold"),
        ("--gold gold --features dise", "unknown feature group 'dise'"),
        ("--gold gold --features vectors", "need --vectors"),
        ("--gold gold --learner forest", "unknown learner"),
        ("--gold gold --direction forward", "no directions"),
        ("--gold gold --symmetrize union", "no directions"),
        ("--gold gold --load model", "--gold is for training"),
        ("--preset fast", "unknown preset"),
        ("--preset accurate --encoder folder", "leave out --encoder"),
        ("--model hmm --encoder folder", "cannot use an encoder"),
        ("--model encoder", "name the encoder"),
    ],
)
def test_options_that_do_not_go_together(options, message):
    assert message in run(f"align s t {options}", 2).stderr


@pytest.mark.parametrize(
    ("gold", "options", "message"),
    [
        ("", "", "no sure links"),
        ("0?0\n", "", "no sure links"),
        ("0-0\n0-99\n", "", "line 2"),
        ("0-0\n" * 151, "", "the corpus has 150"),
        ("".join(" ".join(f"{i + 1}-{j + 1}" for i, j in links) + "\n" for links in LINKS[:9]), "", "1-based"),
        (GOLD, "-o gold", "also an input"),
        (GOLD, "--search soft-d-itg", "source's trees"),
        (GOLD, "--features default,target-tree", "target's trees"),
    ],
)
def test_gold_that_cannot_be_used(gold, options, message):
    Path("gold").write_text(gold)
    assert message in run(f"align s t --gold gold {options}", 1).stderr


def test_other_models_have_no_weights():
    run("align s t --save model")
    assert "no feature weights" in run("weights model", 2).stderr
