import gzip
from pathlib import Path

import numpy as np
import pytest

import syntalign
from syntalign.data.findings import LEAST_SOUND_SCORE
from tests.toy_corpus import toy_corpus


@pytest.fixture(scope="module")
def lines():
    """Pair 3 is a copy, pair 5 has an empty side, and pair 7 is too long."""
    source, target = (["  ".join(words) + "." for words in side] for side in toy_corpus()[:2])
    target[2], target[4], source[6] = source[2], "", "a " * 1025
    return source, target


def joined(lines):
    return "".join(f"{line}\n" for line in lines)


def test_score_prints_a_line_for_each_pair(run, lines):
    result = run("score s t --tokenize", s=joined(lines[0]), t=joined(lines[1]))
    scores = list(map(float, result.stdout.splitlines()))
    assert scores == syntalign.score("s", "t", tokenize=True).tolist()
    assert [pair for pair, score in enumerate(scores) if score < LEAST_SOUND_SCORE] == [2, 4, 6]
    assert len(scores) == 300 and "the first is pair 5" in result.stderr
    run("align s t --tokenize --save model")
    assert np.allclose(list(map(float, run("score s t --tokenize --load model").stdout.split())), scores, atol=0.05)


def test_filter_divides_two_files(run, lines):
    result = run(
        "filter s t --tokenize -o s1 -o t1.gz --rejected s0 --rejected t0", s=joined(lines[0]), t=joined(lines[1])
    )
    assert "Kept 298 of 300" in result.stderr
    kept = [joined(line for pair, line in enumerate(side) if pair not in (2, 4)) for side in lines]
    assert [Path("s1").read_text(), gzip.decompress(Path("t1.gz").read_bytes()).decode()] == kept
    assert [Path(name).read_text() for name in ("s0", "t0")] == [joined(side[2:5:2]) for side in lines]


def test_filter_works_in_a_pipe_and_on_a_table(run, lines):
    rows = [f"{source}\t{target}" for source, target in zip(*lines, strict=True)]
    kept = [row for pair, row in enumerate(rows) if pair not in (2, 4)]
    assert run("filter - --tokenize", stdin=joined(rows)).stdout == joined(kept)
    assert run("filter - --threshold 0", stdin=joined(rows)).stdout == joined(rows)
    assert run("filter m.tsv", **{"m.tsv": joined(["en\tde", *rows])}).stdout == joined(["en\tde", *kept])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "give -o twice"),
        ("-o a", "give -o twice"),
        ("-o a -o b --rejected c", "give --rejected twice"),
        ("-o a -o a", "two results"),
        ("-o - -o -", "only one result"),
        ("-o s -o b", "also an input"),
        ("-o a -o b --threshold 2", "between 0 and 1"),
    ],
)
def test_filter_refuses_before_it_reads(run, options, message):
    result = run(f"filter s t {options}", s=b"\xff", t="")
    assert result.exit_code and message in result.stderr


def test_other_models_cannot_score():
    fixture = Path(__file__).parents[2] / "fixtures" / "association-1"
    with pytest.raises(syntalign.UsageError, match="cannot score"):
        syntalign.score([["a"]], [["b"]], load=fixture)
