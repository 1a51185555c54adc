import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from syntalign.data.alignments import Alignments
from syntalign.errors import InputError
from syntalign.formats import pharaoh
from tests.naive import links as naive

positions = st.integers(0, 120) | st.integers(0, 2**31 - 3)
corpora = st.lists(st.sets(st.tuples(positions, positions), max_size=5).map(sorted), max_size=6)


def read(text, base=0):
    return pharaoh.read_pharaoh([text.encode()], "a.txt", base)


@given(corpora, st.sampled_from([0, 1]))
def test_writes_what_the_twin_writes_and_reads_it_back(pairs, base):
    stream = io.BytesIO()
    pharaoh.write_links(Alignments.from_lists(pairs), stream, base=base)
    assert stream.getvalue().decode() == naive.pharaoh_text(pairs, base)
    assert list(pharaoh.read_pharaoh(stream.getvalue().splitlines(keepends=True), "a.txt", base).links) == pairs


@pytest.mark.parametrize("threads", [1, 3])
def test_writes_in_several_batches(monkeypatch, threads):
    monkeypatch.setattr(pharaoh, "_LINKS_AT_A_TIME", 5)
    pairs = [[(k, j) for j in range(k % 7)] for k in range(40)]
    stream = io.BytesIO()
    pharaoh.write_link_batches(map(Alignments.from_lists, (pairs[:25], pairs[25:])), stream, threads=threads)
    assert stream.getvalue().decode() == naive.pharaoh_text(pairs)


@settings(max_examples=400)
@given(st.lists(st.sampled_from(["1-2", "1?2", "3p0", "10-4", "-P", "-s", " ", " ", " ", "-", "7", "x"]), max_size=7))
def test_accepts_and_reads_what_the_twin_does(pieces):
    line = "".join(pieces)
    faults = []
    sure, possible = pharaoh.read_pharaoh([f"{line}\n5-5\n".encode()], "a.txt", 0, faults.append).gold()
    assert (None if faults else (sure[0], possible[0])) == naive.parse_pharaoh_line(line)
    assert sure[1] == [(5, 5)]


@pytest.mark.parametrize(
    "text",
    [
        "1-2 0-0 0-0\n\n",
        "  0-0\t1-2  \r\n \r\n",
        "0-0 1-2 ||| -12.5\n ||| -inf\n",
        "a b ||| x y z ||| 0-0 1-2 ||| -1.5e-07\n1-2 ||| 3-4 |||  ||| 0\n",
        "a b ||| x y z ||| 0-0 1-2\nc ||| d |||\n",
        "a b\tx ||| z\t0-0 1-2\t\t\n1999-2000\t1999-2000\t\n",
        "source\ttarget\tlinks\na b\tx y z\t0-0-S 1-2-S\nc\td\t",
    ],
)
def test_finds_the_links_among_other_fields(text):
    assert list(read(text).links) == [[(0, 0), (1, 2)], []]


@pytest.mark.parametrize(
    ("text", "base", "message"),
    [
        ("0-0\n1-1 2-\n", 0, "a.txt, line 2: '2-' is not a link"),
        ("0-0\n-1-1\n", 0, "line 2: '-1-1' is not a link"),
        ("the house ||| das Haus\n", 0, "line 1: 'das' is not a link"),
        ("1-1\n\n2-0\n", 1, "line 3: the link 2-0 has a position 0"),
        ("0-18446744073709551617\n", 0, "line 1: .* above the limit"),
    ],
)
def test_names_the_line_and_the_cause(text, base, message):
    with pytest.raises(InputError, match=message):
        read(text, base)


@pytest.mark.parametrize(("mark", "expected"), [("?", "2?3"), ("p", "2p3"), ("-P", "2-3-P")])
def test_writes_each_mark_for_possible_links(mark, expected):
    stream = io.BytesIO()
    pharaoh.write_marked_links(read("1?2 0?0 0-0\n\n"), stream, base=1, mark=mark)
    assert stream.getvalue().decode() == f"1-1 {expected}\n\n"
