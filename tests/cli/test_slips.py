"""Slips on the command line that would cost a file, or give wrong results without a word."""

import os
import pty
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from syntalign.cli.main import app


def invoke(command):
    return CliRunner().invoke(app, shlex.split(command))


def notices(result):
    """These corpora are tiny, which has a notice and a test of its own."""
    return [line for line in result.stderr.splitlines() if "too few" not in line]


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("en").write_text("the café\nthe door\n", encoding="utf-8")
    Path("de").write_text("das Café\ndie Tür\n", encoding="utf-8")
    assert invoke("align en de --save out/model -o links").exit_code == 0


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("parse en --parser en_core_web_sm -o en", "also an input"),
        ("convert links --source en --target de -o de", "also an input"),
        ("compat eflomal-align -s en -t de -F en", "also an input"),
        ("compat eflomal-align -s en -t de -r de --overwrite", "also an input"),
        ("compat eflomal-makepriors -s en -t de -f links -r links -p links", "also an input"),
        ("align en de --load out/model -o out/model/model.zip", "also an input"),
        ("align en de --load out -o out/model/model.zip", "also an input"),
        ("align en de --save new -o new", "two results"),
        ("align en de --save new -o new/model.zip", "two results"),
        ("compat eflomal-align -s en -t de -f new -r ./new", "two results"),
        ("align en de --save -", "standard output"),
        ("run en de -o -", "standard output"),
        ("embed en de -o -", "standard output"),
        ("symmetrize links links --method soft-union", "align --symmetrize soft-union"),
    ],
)
def test_refused_with_every_file_as_it_was(command, message):
    before = contents()
    result = invoke(command)
    assert result.exit_code in (1, 2)
    assert message in result.stderr
    assert contents() == before


def test_several_results_may_be_thrown_away():
    assert invoke("compat eflomal-align -s en -t de -f /dev/null -r /dev/null").exit_code == 0


def test_closed_standard_streams_are_no_obstacle():
    command = f"{shlex.quote(sys.executable)} -m syntalign align en de --load out -o again <&- >&- 2>&-"
    subprocess.run(["sh", "-c", command], check=True)
    assert Path("again").read_text() == Path("links").read_text()


def test_a_loaded_model_notices_exchanged_languages():
    Path("en").write_text("the door\nthe old house\n")
    Path("de").write_text("die Tuer\ndas alte Haus\n")
    assert invoke("align en de --save out/model").exit_code == 0
    assert "exchange the two" in invoke("align de en --load out").stderr
    assert invoke("align en de --load out").stderr == ""


def test_no_bar_is_drawn_into_links_on_a_terminal():
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "syntalign", "align", "en", "de", "--load", "out"]
    subprocess.run(command, stdout=terminal, stderr=terminal, env=os.environ | {"TERM": "xterm"}, check=True)
    shown = os.read(screen, 1 << 16).decode()
    os.close(screen)
    os.close(terminal)
    assert "Aligning" not in shown
    assert shown.replace("\r", "").endswith(Path("links").read_text())


def test_two_files_in_different_encodings():
    Path("latin").write_text("das Café\ndie Tür\n", encoding="latin-1")
    assert "en looks like UTF-8" in invoke("align en latin --encoding latin-1").stderr
    assert not notices(invoke("align latin latin --encoding latin-1"))
    assert not notices(invoke("align en de --encoding utf-8-sig"))
    Path("wide").write_text("das Café\ndie Tür\n", encoding="utf-16")
    assert "applies to every input" in invoke("align en wide --encoding utf-16").stderr
    assert not notices(invoke("align wide wide --encoding utf-16"))


@pytest.mark.parametrize(
    ("text", "notice"),
    [
        ("<s snum=0001> the café </s>\n<s snum=0002> the door </s>\n", "tags count as tokens"),
        ("(NP (DT the) (NN café))\n(NP (DT the) (NN door))\n", "--source-trees"),
        ("( (NP (DT the) (NN café)))\n( (NP (DT the) (NN door)))\n", "--source-trees"),
        ("<s> the café </s>\n( A ) the door\n", None),
        ("(A) the café\n(B) the door\n", None),
    ],
)
def test_markup_in_place_of_text_gets_a_notice(text, notice):
    Path("marked").write_text(text, encoding="utf-8")
    result = invoke("align marked de")
    assert result.exit_code == 0
    assert notice in result.stderr if notice else not notices(result)
