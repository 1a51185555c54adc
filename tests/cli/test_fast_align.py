import gzip
import math
import os
import subprocess
import sys
from collections import Counter, defaultdict

import numpy as np
import pytest
from pytest import approx
from scipy.special import digamma
from typer.testing import CliRunner

from syntalign.cli.main import app
from tests.alignment.classical.toy import cipher
from tests.naive.classical import slanted

SOURCE, TARGET = cipher(120)
LINES = [f"{' '.join(source)} ||| {' '.join(target)}" for source, target in zip(SOURCE, TARGET, strict=True)]
CORPUS = "".join(f"{line}\n" for line in LINES)


def fast_align(flags, text=CORPUS, status=0):
    result = CliRunner().invoke(app, ["compat", "fast_align", "-i", "-", *flags.split()], input=text)
    assert result.exit_code == status, result.stderr
    return result


def last_field(log, words):
    return [line for line in log.splitlines() if words in line][-1].split()[-1]


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def obvious(sources, targets, priors, alpha, iterations):
    """Each pair's links (given, generated) and score after plain or variational EM."""
    t = defaultdict(lambda: 1e-9)
    ratio = np.mean([len(f) / len(e) for e, f in zip(sources, targets, strict=True)])
    for _ in range(iterations):
        counts, totals, results = Counter(), Counter(), []
        for e, f in zip(sources, targets, strict=True):
            mean = 0.05 + ratio * len(e)
            links, score = [], len(f) * math.log(mean) - mean - math.lgamma(len(f) + 1)
            for j, word in enumerate(f):
                scores = priors(len(e), len(f), j) * [t[given, word] for given in [*e, None]]
                score += math.log(scores.sum())
                links += [(scores.argmax(), j)] if scores[:-1].max() > scores[-1] else []
                for given, share in zip([*e, None], scores / scores.sum(), strict=True):
                    counts[given, word] += share
            results.append((links, score))
        for (given, _), count in counts.items():
            totals[given] += count + alpha
        for (given, word), count in counts.items():
            total = totals[given] or 1
            t[given, word] = math.exp(digamma(count + alpha) - digamma(total)) if alpha else count / total
    return results


@pytest.mark.parametrize(
    ("flags", "priors", "alpha"),
    [
        ("", lambda n, m, j: np.full(n + 1, 1 / (n + 1)), 0),
        ("-N -o", lambda n, m, j: np.append(np.full(n, 1 / n), 0), 0),
        ("-dv", lambda n, m, j: slanted(4, 0.08, n, m, j), 0.01),
        ("-vr -T 2 -q0.3 -a 0.1", lambda n, m, j: slanted(2, 0.3, n, m, j), 0.1),
        ("-dN", lambda n, m, j: 0.92 * slanted(4, 0, n, m, j), 0),
    ],
)
def test_links_and_scores_match_an_obvious_implementation(flags, priors, alpha):
    reverse = "r" in flags
    expected = obvious(*((TARGET, SOURCE) if reverse else (SOURCE, TARGET)), priors, alpha, 3)
    lines = fast_align(f"{flags} -s -I 3").stdout.splitlines()
    for line, (links, score) in zip(lines, expected, strict=True):
        assert line.split(" ||| ")[0] == " ".join(f"{j}-{i}" if reverse else f"{i}-{j}" for i, j in links)
        assert float(line.split(" ||| ")[1]) == approx(score, rel=1e-3)
    assert fast_align(f"{flags} -I 3").stdout.splitlines() == [line.split(" ||| ")[0] for line in lines]


def test_the_log_has_fast_aligns_own_figures():
    # From the fast_align code inside systran-align 3.5.0, on this corpus.
    forward, reverse = fast_align("-dov").stderr, fast_align("-dovr").stderr
    for log, figures in ((forward, [1.11769, 1.37699, 4.34541]), (reverse, [0.922113, 1.80486, 3.87002])):
        found = [float(last_field(log, words)) for words in ("expected target length", "final tension", "perplexity")]
        assert found == approx(figures, rel=1e-3)


def test_long_and_bundled_flags_and_any_thread_count_agree(monkeypatch):
    expected = fast_align("-d -o -v -r -I 4").stdout
    monkeypatch.setenv("OMP_NUM_THREADS", "3,1")
    assert fast_align("-vdorI4 -b 10").stdout == expected
    assert fast_align("--favor_diagonal --optimize_tension --variational --reverse --iterations=4").stdout == expected


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b" ||| ", b"\t"),
        lambda text: text.replace(b" ||| ", b"\t|||\t"),
        lambda text: text.replace(b" ", b"   ").rstrip(),
        lambda text: text.replace(b"s", b"\xe9\xa0\x85"),
        gzip.compress,
    ],
)
def test_a_file_saved_another_way_gives_the_same_links(saved):
    assert fast_align("-dv", saved(CORPUS.encode())).stdout == fast_align("-dv").stdout


def test_bad_lines_get_no_links_and_change_nothing_else():
    result = fast_align("-dovs", f"\ns1 |||\n||| t1\ns1 t1\n{'s1 ' * 1025}||| t1\n{CORPUS}")
    assert result.stdout == " ||| -inf\n" * 5 + fast_align("-dovs").stdout
    assert "No links for 5 of the pairs, first in line 1" in result.stderr


def test_a_second_separator_is_a_word():
    result = fast_align("-N", "a ||| x ||| y\n")
    assert result.stdout == "0-0 0-1 0-2\n"
    assert "second |||" in result.stderr


def test_the_table_keeps_case_and_bytes_and_obeys_the_beam(tmp_path):
    fast_align("-p table -t -1000", b"Haus haus ||| caf\xe9\nHaus <eps> ||| b\n")
    rows = [line.split(b"\t") for line in (tmp_path / "table").read_bytes().splitlines()]
    assert [row[0] for row in rows] == [b"<eps>", b"<eps>", b"Haus", b"Haus", b"haus"]
    assert rows[-1][1:] == [b"caf\xe9", b"0"]
    assert sum(math.exp(float(row[2])) for row in rows) == approx(3, abs=1e-4)
    fast_align("-p table -t -1")
    given = [line.split("\t")[0] for line in (tmp_path / "table").read_text().splitlines()]
    assert sorted(given) == sorted({"<eps>", *(word for sentence in SOURCE for word in sentence)})


@pytest.mark.parametrize("direction", ["", "-r"])
def test_forced_alignment_repeats_the_training_run(direction):
    trained = fast_align(f"-dovs {direction} -p table.gz -t -1e6")
    tension, ratio = (last_field(trained.stderr, words) for words in ("final tension", "expected target length"))
    forced = fast_align(f"-d -T {tension} -m {ratio} -f table.gz {direction}")
    for line, old, new in zip(LINES, trained.stdout.splitlines(), forced.stdout.splitlines(), strict=True):
        assert new.rpartition(" ||| ")[0] == f"{line} ||| {old.split(' ||| ')[0]}".rstrip()
        assert float(new.split()[-1]) == approx(float(old.split()[-1]), abs=1e-3)
    assert "TOTAL LOG PROB -" in forced.stderr


def test_forced_alignment_gives_unseen_pairs_their_fixed_probability(tmp_path):
    (tmp_path / "table").write_text("<eps> x -3\r\na\tx\t-1\n\n")
    lines = fast_align("-f table", "a  b ||| x\nb ||| y\n||| y").stdout.splitlines()
    poisson = math.log(2.05) - 2.05, math.log(1.05) - 1.05
    assert lines == [
        f"a b ||| x ||| 0-0 ||| {poisson[0] + math.log((math.exp(-3) + math.exp(-1)) / 3):g}",
        f"b ||| y ||| ||| {poisson[1] + math.log(1e-9):g}",
        "||| y ||| ||| -inf",
    ]


def test_forced_alignment_answers_each_line_of_a_pipe_at_once():
    fast_align("-dv -p table")
    command = [sys.executable, "-m", "syntalign", "compat", "fast_align", "-i", "-", "-d", "-f", "table"]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, env=environment) as child:
        for line, links in ((b"s1 ||| t1\n", b"0-0"), (b"s1 s2 ||| t2 t1\n", b"1-0 0-1")):
            child.stdin.write(line)
            assert child.stdout.readline().split(b"|||")[2].strip() == links
    assert child.returncode == 0


@pytest.mark.parametrize(
    ("flags", "text", "message"),
    [
        ("-c table", CORPUS, "-c not recognized"),
        ("-I five", CORPUS, "-I needs a whole number"),
        ("-I 0", CORPUS, "-I must be 1 or more"),
        ("-T nan", CORPUS, "-T needs a number"),
        ("-T 500", CORPUS, "-T must be from 0 to 70"),
        ("-q 1", CORPUS, "-q must be"),
        ("-v -a 0", CORPUS, "--alpha must be > 0"),
        ("-p .", CORPUS, "is a folder"),
        ("-i corpus -p corpus", "", "corpus"),
        ("-i absent", "", "absent: no such file"),
        ("-f absent", CORPUS, "absent: no such file"),
        ("-f corpus", CORPUS, "corpus, line 2: a row needs two words"),
        ("", "", "nothing to train on"),
        ("", "\na b||| x y\n", "line 2: the ||| separator is glued"),
        ("", "a b\n", "line 1: no line has a target"),
    ],
)
def test_mistakes_are_explained(flags, text, message, tmp_path):
    (tmp_path / "corpus").write_text("a\tx\t-1\na ||| x\n")
    result = fast_align(flags, text, status=1)
    assert message in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize(
    ("flags", "notices"),
    [
        ("-dov -q 0.1 -a 0.1 -p table -t -2", []),
        (
            "-b 9 -q 0.1 -m 2",
            ["-b has no effect here.", "-m has no effect without -f.", "-q has no effect without -d."],
        ),
        ("-do -I 2", ["-o has no effect with fewer than 3 iterations."]),
        ("-f old -m 2 -p table", ["-p has no effect with -f."]),
    ],
)
def test_flags_without_effect_get_a_notice(flags, notices, tmp_path):
    (tmp_path / "old").write_text("a\tx\t-1\n")
    assert [line for line in fast_align(flags).stderr.splitlines() if "no effect" in line] == notices


@pytest.fixture
def force_align(tmp_path):
    """The command, with both directions' tables and logs."""
    for name, flag in (("forward", ""), ("reverse", "-r")):
        (tmp_path / f"{name}.log").write_text(fast_align(f"-dov {flag} -p {name}.table").stderr)
    return ["compat", "force_align.py", "forward.table", "forward.log", "reverse.table", "reverse.log"]


@pytest.mark.parametrize("heuristic", [[], ["intersect"], ["union"]])
def test_force_align_is_both_forced_directions_and_atools(force_align, heuristic, tmp_path):
    text = (
        CORPUS
        + "\nunseen ||| \n"
        + "".join(f"{' '.join(a)} ||| {' '.join(b)}\n" for a, b in zip(SOURCE, TARGET[1:], strict=False))
    )
    for name, flag in (("forward", ""), ("reverse", "-r")):
        tension = last_field((tmp_path / f"{name}.log").read_text(), "final tension")
        (tmp_path / name).write_text(fast_align(f"-d -T {tension} -f {name}.table {flag}", text).stdout)
    atools = ["compat", "atools", "-i", "forward", "-j", "reverse", "-c", *(heuristic or ["grow-diag-final-and"])]
    links = CliRunner().invoke(app, force_align + heuristic, input=text).stdout
    assert links == CliRunner().invoke(app, atools).stdout
    assert links.count("\n") == text.count("\n")


def test_force_align_answers_each_line_at_once(force_align):
    command = [sys.executable, "-m", "syntalign", *force_align]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, env=environment) as child:
        for line, links in ((b"s1 ||| t1\n", b"0-0\n"), (b"\n", b"\n"), (b"s1 s2 ||| t2 t1\r\n", b"0-1 1-0\n")):
            child.stdin.write(line)
            assert child.stdout.readline() == links
    assert child.returncode == 0


def test_force_align_explains_mistakes(force_align):
    for arguments, status, message in (
        (force_align[:-1], 2, "Usage: syntalign compat force_align.py"),
        ([*force_align, "gdfa"], 2, "unknown heuristic"),
        ([*force_align[:-2], "reverse.log", "reverse.table"], 1, "reverse.table: found no final tension"),
    ):
        result = CliRunner().invoke(app, arguments, input=CORPUS)
        assert (result.exit_code, result.stdout) == (status, "") and message in result.stderr
