import json
from pathlib import Path

import pytest

TEXT = "the house ||| das Haus da\n||| \nNULL ({ ||| })\n"
LINKS = "0-0 1-1\n\n1-0\n"
A3 = """\
# Sentence pair (1) source length 2 target length 3 alignment score : 1
das Haus da 
NULL ({ 3 }) the ({ 1 }) house ({ 2 }) 
# Sentence pair (2) source length 0 target length 0 alignment score : 1

NULL ({ }) 
# Sentence pair (3) source length 2 target length 1 alignment score : 1
}) 
NULL ({ }) NULL ({ }) ({ ({ 1 }) 
"""  # noqa: W291


def test_giza_is_written_and_read(run):
    assert run("convert links --to giza --source text", links=LINKS, text=TEXT).stdout == A3
    assert run("convert a3", a3=A3).stdout == LINKS
    assert run("convert a3 --to giza").stdout == A3


def test_mgiza_parts_may_be_joined_in_any_order(run):
    lines = A3.splitlines(keepends=True)
    assert run("convert a3 --to giza", a3="".join(lines[6:] + lines[:6])).stdout == A3
    assert "skips 1 pair numbers" in run("convert a3", a3="".join(lines[6:] + lines[:3])).stderr


def test_inverting_exchanges_the_text_too(run):
    written = run("convert a3 --to jsonl --invert", a3=A3).stdout
    assert json.loads(written.splitlines()[2]) == {"source": ["})"], "target": ["NULL", "({"], "links": [[0, 1]]}
    assert run("convert - --to giza --invert", stdin=written).stdout == A3


def test_confidences_follow_their_links(run):
    record = '{"source": ["a", "b"], "target": ["x"], "links": [[1, 0], [0, 0]], "confidence": [0.25, 1]}\n'
    naacl = run("convert - --to naacl", stdin=record).stdout
    assert naacl == "1 1 1 S 1.0000\n1 2 1 S 0.2500\n"
    written = run("convert - --to jsonl --source text", stdin=naacl, text="a b\tx\u2028y\n").stdout
    assert [json.loads(line)["confidence"] for line in written.splitlines()] == [[1, 0.25]]


@pytest.mark.parametrize("links", ["0-0 1?2\n\n3-1\n", "\n0?0\n\n\n", "\n" * 500 + "0-0\n"])
def test_naacl_keeps_every_pair(run, links):
    assert run("convert -", stdin=run("convert - --to naacl", stdin=links).stdout).stdout == links


def test_bases_marks_and_sure_links(run):
    assert run("convert links --base 1 --to naacl", links="2p3 1-1\n").stdout == "1 1 1 S\n1 2 3 P\n"
    assert run("convert links --base 1 --invert").stdout == "0-0 2?1\n"
    assert run("convert links --base 1 --output-base 1 --sure-only").stdout == "1-1\n"
    assert "--base 1" in run("convert links", links="1-1\n" * 3).stderr


@pytest.mark.parametrize("content", [LINKS, "1 1 1\n1 2 2 s\n3\t2\t1\n", A3])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_files_as_windows_saves_them(run, content, encoding):
    saved = content.replace("Haus", "Häuser").rstrip("\n").replace("\n", "\r\n").encode(encoding)
    assert run(f"convert links --encoding {encoding.removesuffix('-sig')}", links=saved).stdout == LINKS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1 1 1\n1 2 x\n", "links, line 2: expected a sentence number"),
        ("1 1 1\n1 2 99999999999\n", "line 2: a position is above the limit"),
        ("1 1 1\n99999999999 1 1\n", "run from 1 to 99999999999"),
        (A3.replace("({ 2 })", "({ 4 })"), "line 3: position 4 lies outside the 3 words"),
        (A3.replace("({ 2 })", "({ 2"), "line 3: expected NULL"),
        (A3.replace("(3)", "(1)"), "line 7: pair 1 comes twice"),
        (A3 + "more\n", "line 10: expected '# Sentence pair"),
        (A3.rsplit("\n", 2)[0], "line 7: the file ends within this pair"),
        (A3.replace("Haus", "Häuser").encode("latin-1"), "--encoding"),
        ('{"links": []}\n{"links": [[0, 1]\n', "line 2: not JSON"),
        ('{"links": [[0, -1]]}\n', "line 1: positions must lie between 0"),
        ('{"links": [[0, 1.5]]}\n', 'line 1: each object needs "links"'),
        ('{"links": [[0, 1]], "confidence": []}\n', "a number from 0 to 1 for each link"),
    ],
)
def test_a_damaged_file_is_named_with_its_line_and_leaves_no_output(run, content, message):
    result = run("convert links -o out", links=content)
    assert (result.exit_code, Path("out").exists()) == (1, False)
    assert message in result.stderr


@pytest.mark.parametrize(
    "options",
    ["--to giza", "--to xml", "--to naacl --output-base 0", "--possible-mark x", "--target links", "--base 2"],
)
def test_bad_usage(run, options):
    assert run(f"convert links {options}", links=LINKS).exit_code == 2


def test_links_must_fit_the_text_that_is_written_with_them(run):
    result = run("convert links --to giza --source text", links="0-0\n\n0-1\n", text=TEXT)
    assert result.exit_code == 1
    assert "links, line 3: link 0-1 is out of range" in result.stderr


def test_a_real_giza_file_comes_back_as_it_was_but_for_its_scores(run, samples):
    path = samples / "giza" / "en-fr.A3.final"
    written = run(f"convert {path} --to giza").stdout
    assert [line.split(" : ")[0] for line in written.splitlines()] == [
        line.split(" : ")[0] for line in path.read_text().splitlines()
    ]


def test_a_title_or_gap_in_a_table_is_a_pair_with_a_notice(run):
    result = run("convert table", table='a\tx\t"0-0"\nPart two\t\t\n\nb\ty\t0-0\n')
    assert result.stdout == "0-0\n\n\n0-0\n"
    assert "table, line 2 counts as a pair without links" in result.stderr
