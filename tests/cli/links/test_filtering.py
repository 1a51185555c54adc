import gzip
import random
from pathlib import Path

import numpy as np
import pytest

import syntalign
from syntalign.api.filtering import DEFAULT_THRESHOLD
from syntalign.cli.filtering import filter_pairs
from syntalign.quality.evidence import ChunkTokens, max_run_sums
from tests.toy_corpus import toy_corpus

SAMPLE = Path(syntalign.__file__).parent / "sample"


@pytest.fixture(scope="module")
def sample():
    bitext = syntalign.read(SAMPLE / "sample.en.conllu", SAMPLE / "sample.de.conllu")
    return [[text.sentence(number) for number in range(len(text))] for text in (bitext.source, bitext.target)]


@pytest.fixture(scope="module")
def aligner(sample):
    return syntalign.train(*sample)


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("kind", ["shuffled", "truncated", "copied"])
def test_noise_in_the_training_text_scores_low(sample, kind, side):
    sides = [list(sentences) for sentences in sample]
    bad = random.Random(0).sample(range(len(sides[0])), len(sides[0]) // 10)
    for pair, other in zip(bad, bad[1:] + bad[:1], strict=True):
        own = sample[side][pair]
        sides[side][pair] = {
            "shuffled": sample[side][other],
            "truncated": own[: len(own) // 2],
            "copied": sample[1 - side][pair],
        }[kind]
    scores = syntalign.score(*sides)
    clean = np.delete(scores, bad)
    assert (clean[:, None] > scores[bad]).mean() > 0.98
    assert (clean >= DEFAULT_THRESHOLD).mean() > 0.97 and (scores[bad] < DEFAULT_THRESHOLD).mean() > 0.75


def test_a_model_that_learned_from_copies_still_finds_them(sample):
    source, target = sample[0], sample[0][:200] + sample[1][200:]
    scores = syntalign.score(source, target, load=syntalign.train(source, target))
    assert (scores[:200] < DEFAULT_THRESHOLD).mean() > 0.95


@pytest.mark.parametrize(
    ("source", "target", "kept"),
    [
        ("Zbigniew Brzezinski", "Zbigniew Brzezinski", True),
        ("Bank of America", "Bank of America", True),
        ("1999 / 12 .", "1999 / 12 .", True),
        ("The house is old .", "Das Haus ist alt .", True),
        ("The house is old .", "The house is old .", False),
        ("The house is old .", "the house is old", False),
        ("qwxz vbnm plkj hgfd", "zxcq mnbq lkjq dfgq", False),
        ("The house is old .", "", False),
    ],
)
def test_names_pass_and_copies_do_not(aligner, source, target, kept):
    assert (syntalign.score([source.split()], [target.split()], load=aligner)[0] >= DEFAULT_THRESHOLD) == kept


def test_a_score_depends_on_the_model_and_the_pair_alone(sample, aligner):
    scores = syntalign.score(*sample, load=aligner, threads=1)
    assert 0 <= scores.min() < scores.max() <= 1
    for pair in (0, 500):
        assert syntalign.score([sample[0][pair]], [sample[1][pair]], load=aligner)[0] == scores[pair]


def test_gaps_against_every_stretch():
    chance, lengths = np.random.default_rng(0), np.array([0, 5, 1, 0, 9, 3, 0])
    weights, offsets = chance.uniform(-1, 1, lengths.sum()), np.append(0, lengths.cumsum())
    longest, last_gaps = max_run_sums(ChunkTokens(weights, np.repeat(np.arange(7), lengths), offsets), weights)
    for gap, last_gap, own in zip(longest, last_gaps, np.split(weights, offsets[1:-1]), strict=True):
        edges = range(len(own) + 1)
        assert gap == pytest.approx(max(own[start:stop].sum() for start in edges for stop in edges), abs=0.01)
        assert last_gap == pytest.approx(max(own[start:].sum() for start in edges), abs=0.01)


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
    assert [pair for pair, score in enumerate(scores) if score < DEFAULT_THRESHOLD] == [2, 4, 6]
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


def test_the_command_has_the_librarys_threshold():
    assert filter_pairs.__signature__.parameters["threshold"].default == DEFAULT_THRESHOLD
