import gzip
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from syntalign.compat import atools

FORWARD, REVERSE = "1-1 0-0 3-2\n\n0-0\n", "0-1 1-1 3-3\n\n0-0"
COMMAND = [sys.executable, "-m", "syntalign", "compat", "atools"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("-c convert -i a", "0-0 1-1 3-2\n\n0-0\n"),
        ("-cinvert -ia", "0-0 1-1 2-3\n\n0-0\n"),
        ("--command=intersect --input_1 a --input_2 b", "1-1\n\n0-0\n"),
        ("--comm union -i a -j b", "0-0 0-1 1-1 3-2 3-3\n\n0-0\n"),
        ("-i a -j b -c grow-diag", "0-0 1-1\n\n0-0\n"),
        ("-i a -j b -c grow-diag-final", "0-0 1-1 3-2 3-3\n\n0-0\n"),
        ("-i a -j b -c grow-diag-final-and", "0-0 1-1 3-2\n\n0-0\n"),
        ("-i b -j a -c grow-diag-final-and", "0-0 1-1 3-3\n\n0-0\n"),
    ],
)
@pytest.mark.parametrize("read_bytes", [3, 1000])
def test_commands(run, monkeypatch, arguments, expected, read_bytes):
    monkeypatch.setattr(atools, "_READ_BYTES", read_bytes)
    assert run(f"compat atools {arguments}", a=FORWARD, b=REVERSE).stdout == expected


def test_fmeasure_and_display(run):
    result = run("compat atools -c fmeasure -i a -j b", a="0-0 1-1 2-2\n", b="0-0 1-2\n")
    assert result.stdout == "P: 0.333333\nR: 0.5\nF: 0.4\n"
    assert run("compat atools -c display -i b").stdout == " 012\n0*..0\n1..*1\n 012\n\n0-0 1-2\n"


def test_takes_scores_text_compression_and_an_output_file(run):
    a, b = gzip.compress(b"\xef\xbb\xbf0-0 1-1 ||| -4.2\r\n"), b"\xe9 b ||| x y ||| 1-1\n"
    assert run("compat atools -c intersect -i a -j b -o out", a=a, b=b).stdout == ""
    assert Path("out").read_text() == "1-1\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Usage"),
        ("-x", "Usage"),
        ("-c grow -i a", "unknown command"),
        ("-c union -i a", "give -j"),
        ("-c invert -i a -j a", "leave out -j"),
        ("-c invert -i missing", "missing: no such file"),
        ("-c union -i a -j short", "mismatched number of lines: short ends after 1"),
        ("-c union -i - -j -", "mismatched number of lines"),
        ("-c convert -i bad", "bad, line 2: '1:1' is not a link"),
        ("-c fmeasure -i blank -j short", "at least one link"),
        ("-c display -i huge", "too large"),
    ],
)
def test_every_failure_exits_with_1(run, arguments, message):
    files = {"a": FORWARD, "short": "0-0\n", "bad": "0-0\n1:1\n", "blank": "\n", "huge": "999999999-999999999\n"}
    result = run(f"compat atools {arguments}", stdin=FORWARD, **files)
    assert result.exit_code == 1
    assert message in result.stderr


def test_answers_each_pair_of_lines_before_the_next_is_sent():
    arguments = [*COMMAND, "-i", "-", "-j", "-", "-c", "grow-diag-final-and"]
    with (
        subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process,
        ThreadPoolExecutor(1) as reader,
    ):
        try:
            for lines, answer in [(b"\n\n", b"\n"), (b"0-0 1-1\n0-1 1-1\n", b"0-0 1-1\n")]:
                process.stdin.write(lines)
                assert reader.submit(process.stdout.readline).result(timeout=120) == answer
        finally:
            process.stdin.close()
    assert process.returncode == 0


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_one_writer_may_open_both_named_pipes_before_it_writes(run):
    def write():
        with Path("a").open("w") as first, Path("b").open("w") as second:
            first.write("0-0\n")
            second.write("1-1\n")

    os.mkfifo("a")
    os.mkfifo("b")
    with ThreadPoolExecutor(1) as writer:
        writer.submit(write)
        assert run("compat atools -c union -i a -j b").stdout == "0-0 1-1\n"


def test_no_file_is_lost_to_the_output_flag(run):
    assert "is also an input" in run("compat atools -c invert -i a -o a", a="0-1\n").stderr
    result = run("compat atools -c fmeasure -i a -j a -o a stray")
    assert (result.stdout, Path("a").read_text()) == ("P: 1\nR: 1\nF: 1\n", "0-1\n")
    assert "-o has no effect" in result.stderr and "no flag: stray" in result.stderr
