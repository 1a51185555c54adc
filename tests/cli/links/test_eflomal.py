import io
import random
from pathlib import Path

import pytest

from syntalign.api.links import read_links
from syntalign.compat.eflomal import WORST_SCORE, read_corpus
from syntalign.data.priors import Priors
from syntalign.errors import InputError
from syntalign.formats.priors import read_priors
from tests.naive import links as naive


def text_of(sentences):
    return "".join(" ".join(sentence) + "\n" for sentence in sentences)


@pytest.fixture
def aligned():
    """Random pairs with unsorted, many-to-many links, and the files that hold them."""
    generator, pairs = random.Random(0), []
    for _ in range(60):
        words = [generator.choices(["a", "A", "é", "b|||", "<NULL>"], k=generator.randint(0, 6)) for _ in range(2)]
        cells = [(i, j) for i in range(len(words[0])) for j in range(len(words[1]))]
        pairs.append((*words, *(generator.sample(cells, min(len(cells), generator.randint(0, 7))) for _ in range(2))))
    source, target, forward, reverse = zip(*pairs, strict=True)
    files = [text_of(source), text_of(target), naive.pharaoh_text(forward), naive.pharaoh_text(reverse)]
    return pairs, dict(zip("stfr", files, strict=True))


def test_makepriors_counts_what_the_naive_twin_counts(run, aligned):
    pairs, files = aligned
    lexical, forward_jumps, reverse_jumps, source_fertility, target_fertility = naive.priors(pairs)
    tables = {"LEX": lexical, "FERF": source_fertility, "FERR": target_fertility}
    expected = [f"{kind}\t{a}\t{b}\t{n}" for kind, table in tables.items() for (a, b), n in sorted(table.items())]
    for kind, table in {"HMMF": forward_jumps, "HMMR": reverse_jumps}.items():
        expected += [f"{kind}\t{jump}\t{n}" for jump, n in sorted(table.items())]
    assert run("compat eflomal-makepriors -s s -t t -f f -r r", **files).stdout.splitlines() == expected


def test_makepriors_writes_what_eflomal_writes(run, aligned):
    eflomal = pytest.importorskip("eflomal")
    _, files = aligned
    expected = io.StringIO()
    eflomal.write_priors(expected, *eflomal.calculate_priors(*(text.splitlines() for text in files.values())))
    run("compat eflomal-makepriors --source s --targ t --forward f --rev=r -vp priors", **files)
    assert Path("priors").read_bytes().decode() == expected.getvalue()


@pytest.mark.parametrize(("links", "message"), [("0-1\n", "f, line 1: link 0-1"), ("0-0\n\n", "links for 2 pairs")])
def test_makepriors_refuses_links_that_do_not_fit(run, links, message):
    result = run("compat eflomal-makepriors -i i -f f -r f", i="a ||| x\n", f=links)
    assert result.exit_code == 1
    assert message in result.stderr


def test_priors_are_read_in_lower_case_and_added_up(tmp_path):
    path = tmp_path / "priors"
    lines = [
        "LEX\tThe\tDas\t1",
        "LEX\tthe\tdas\t2.5",
        "",
        "LEX\t<NULL>\t<null>\t1e+06",
        "FERF\tA\t2\t3",
        "FERR\tx\t0\t1",
    ]
    path.write_bytes("\r\n".join([*lines, "HMMF\t-3\t4", "HMMR\t1\t5"]).encode("utf-8-sig"))
    lexical = {("the", "das"): 3.5, (None, "<null>"): 1e6}
    assert read_priors(path) == Priors(lexical, {-3: 4}, {1: 5}, {("a", 2): 3}, {("x", 0): 1})


@pytest.mark.parametrize(
    "line", ["LEX", "LEX\ta\t1", "LEX\ta\tb\tnan", "LEX\ta\tb\t-1", "HMMF\tx\t1", "FERF\ta\t-1\t1", "WORD\ta\tb\t1"]
)
def test_a_bad_prior_is_named_with_its_line(tmp_path, line):
    (tmp_path / "priors").write_text(f"HMMF\t1\t1\n{line}\n")
    with pytest.raises(InputError, match="priors, line 2"):
        read_priors(tmp_path / "priors")


def test_tokens_and_lines_end_where_eflomal_ends_them(tmp_path):
    (tmp_path / "joint").write_bytes("a\xa0b\tc ||| x\u2028y\rd ||| \r\n\n||| e ||| z\n".encode())
    bitext = read_corpus(tmp_path / "joint", "", "")
    assert [bitext.source.sentence(k) for k in range(4)] == [["a", "b", "c"], ["d"], [], ["|||", "e"]]
    assert [bitext.target.sentence(k) for k in range(4)] == [["x", "y"], [], [], ["z"]]


@pytest.fixture
def corpus():
    """Word n translates as word n, and pairs differ in length. The last three are unrelated, empty and too long."""
    generator = random.Random(0)
    sentences = [generator.sample(range(30), generator.randint(3, 8)) for _ in range(300)]
    source = [[chr(0x3B1 + n % 10) * (1 + n // 10) for n in sentence] for sentence in sentences]
    target = [[chr(0x4E00 + n) for n in sentence] + ["。"] for sentence in sentences]
    return {"s": text_of([*source, source[0], [], ["α"] * 1025]), "t": text_of([*target, *target[1:4]])}


def test_align_writes_each_direction_and_its_scores(run, corpus):
    result = run("compat eflomal-align -s s -t t -f f -r r -F F -R R -m3 --n-sam 2 -1 4 --source-prefix 4", **corpus)
    assert (result.exit_code, result.stdout) == (0, "")
    assert "2 pairs have a side that is empty or over" in result.stderr
    for name, side in (("f", 1), ("r", 0)):
        lines = [line.split() for line in Path(name).read_text().splitlines()]
        generated = [[int(link.split("-")[side]) for link in line] for line in lines]
        assert all(positions == sorted(set(positions)) for positions in generated)
        assert all({"0-0", "1-1", "2-2"} <= set(line) for line in lines[:300])
        assert lines[301:] == [[], []]
    for name in "FR":
        scores = [float(line) for line in Path(name).read_text().splitlines()]
        assert max(scores[:300]) < scores[300] < scores[301] == scores[302] == WORST_SCORE


def test_priors_decide_what_the_text_cannot(run):
    priors = "LEX\tCat\tchien\t100\nLEX\tdog\tchat\t100\n"
    run("compat eflomal-align -i i -f f -r r -p p", i="cat dog ||| chat chien\n", p=priors)
    assert list(read_links("f")) == list(read_links("r")) == [[(0, 1), (1, 0)]]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("-s s -f out", 1, "with -s and -t or with -i"),
        ("-s s -t missing -f out", 1, "missing: no such file"),
        ("-s s -t one -f out", 1, "s has 2 lines and one has 1"),
        ("-i s -f out", 1, "s, line 2: expected one ||| with a space on each side, found 2"),
        ("-i one -f s", 1, "s exists; pass --overwrite"),
        ("-i one -f out -p s", 1, "s, line 1"),
        ("-i empty -f out", 1, "no pair"),
        ("-i one -m three", 2, "invalid int value"),
        ("-i one --source- 4", 2, "ambiguous"),
    ],
)
def test_align_fails_with_the_status_of_eflomal(run, arguments, status, message):
    result = run(f"compat eflomal-align {arguments}", s="a ||| x\na ||| b ||| c\n", one="a ||| x\n", empty="")
    assert (result.exit_code, Path("out").exists()) == (status, False)
    assert message in result.stderr


def test_align_overwrites_on_request(run):
    assert run("compat eflomal-align -i i -f f --over", i="a ||| a\n" * 5, f="old").exit_code == 0
    assert Path("f").read_text() == "0-0\n" * 5


def test_flags_without_effect_get_a_notice(run):
    notices = run("compat eflomal-align -i i -s i -f f -m 3 --null-prior 0 --debug", i="a ||| a\n" * 5).stderr
    assert [line.split()[0] for line in notices.splitlines() if "no effect" in line] == [
        "-s",
        "--debug",
        "-m/--model",
        "--null-prior",
    ]
