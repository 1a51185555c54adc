"""`align --load` on pipes."""

import gzip
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from typer.testing import CliRunner

import syntalign
from syntalign.cli.main import app
from syntalign.corpus.reading import ReadOptions
from tests.scale.corpus import write_corpus

SAMPLE = Path(syntalign.__file__).parent / "sample"


def invoke(*arguments, **options):
    return CliRunner().invoke(app, list(map(str, arguments)), **options)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("corpus"))


@pytest.fixture(scope="module")
def model(files):
    syntalign.train(*files).save(files[0].parent / "model")
    return files[0].parent / "model"


@pytest.fixture(scope="module")
def joined(files):
    sides = (path.read_text().splitlines() for path in files)
    return [f"{source} ||| {target}\n" for source, target in zip(*sides, strict=True)]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr("syntalign.corpus.reading._PAIRS_IN_A_BATCH", 300)


@pytest.mark.parametrize("options", [[], ["--format", "offsets", "--tokenize"], ["--flush"]])
def test_a_stream_gets_the_links_of_its_files(options, files, model, joined):
    expected = invoke("align", *files, "--load", model, *(option for option in options if option != "--flush")).stdout
    saved = "\ufeff" + "".join(joined).replace("\n", "\r\n").removesuffix("\r\n")
    assert invoke("align", "-", "--load", model, *options, input=saved).stdout == expected.replace(
        str(files[0]), "standard input"
    )
    piped = invoke("align", files[0], "-", "--load", model, *options, input=gzip.compress(files[1].read_bytes()))
    assert piped.stdout == expected


def test_trees_come_through_a_stream(model):
    english, german = SAMPLE / "sample.en.conllu", SAMPLE / "sample.de.conllu"
    options = ["--load", model, "--search", "d-itg"]
    streamed = invoke("align", "-", german, *options, input=b"# a title\n\n\n" + english.read_bytes().rstrip())
    assert streamed.stdout == invoke("align", english, german, *options).stdout != ""


def test_notices_and_errors_count_from_the_streams_start(model, joined, files):
    result = invoke("align", "-", "--load", model, input="".join([*joined[:700], "\n", *joined[:400], " ||| ja\n"]))
    assert result.stdout.count("\n") == 1102
    assert result.stderr == "2 of 1,102 pairs have an empty side, and so no links; the first is pair 701.\n"
    assert "line 701" in invoke("align", "-", "--load", model, input="".join([*joined[:700], "one side\n"])).stderr
    broken = (SAMPLE / "sample.en.conllu").read_text().splitlines(keepends=True)
    line = max(number for number, text in enumerate(broken, 1) if text.startswith("1\t"))
    broken[line - 1] = "1\tfew\n"
    assert f"line {line}:" in invoke("align", "-", files[1], "--load", model, input="".join(broken)).stderr


def test_sides_of_unequal_length_leave_no_output(model, files, tmp_path):
    result = invoke("align", files[0], "-", "--load", model, "-o", tmp_path / "out", input="ja\n" * 700)
    assert "standard input ends after 700 sentences" in result.stderr and list(tmp_path.iterdir()) == []
    padded = invoke("align", files[0], "-", "--load", model, input=files[1].read_text() + "\n\n")
    assert padded.stdout == invoke("align", *files, "--load", model).stdout


def test_a_table_with_a_header_is_read_whole_and_cannot_be_flushed(model):
    table = "en\tde\nThe house.\tDas Haus.\n"
    assert invoke("align", "-", "--load", model, input=table).stdout == "0-0 1-1 2-2\n"
    assert "--flush needs" in invoke("align", "-", "--load", model, "--flush", input=table).stderr


def test_flush_needs_a_model_and_a_stream_to_write(model, files, tmp_path):
    assert invoke("align", *files, "--flush").exit_code == 2
    assert invoke("align", *files, "--flush", "--load", model, "-o", tmp_path / "out").exit_code == 2


def test_batches_come_while_one_program_still_feeds_two_pipes(tmp_path):
    pipes = [tmp_path / "source", tmp_path / "target"]
    for pipe in pipes:
        os.mkfifo(pipe)

    def feed_for_ever():
        with pytest.raises(BrokenPipeError), pipes[1].open("w") as second, pipes[0].open("w") as first:
            while True:
                first.write("a few more words here\n")
                second.write("ja\n")

    feeder = threading.Thread(target=feed_for_ever)
    feeder.start()
    batches = ReadOptions().batches(*pipes)
    assert [len(next(batches)) for _ in range(100)] == [300] * 100
    batches.close()
    feeder.join()


def test_flush_answers_each_line_before_the_next_is_sent(model, files, joined):
    expected = invoke("align", *files, "--load", model).stdout.splitlines(keepends=True)
    command = [sys.executable, "-m", "syntalign", "align", "-", "--load", model, "--flush"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:
        for line, links in zip(["\n", *joined[:3]], ["\n", *expected[:3]], strict=True):
            process.stdin.write(line)
            process.stdin.flush()
            assert process.stdout.readline() == links
    assert process.returncode == 0
