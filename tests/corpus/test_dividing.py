import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import syntalign
from syntalign.corpus.dividing import divide_lines
from syntalign.errors import InputError
from tests.naive.reading import divided, sentences

SIDE = st.lists(st.sampled_from(["a", "longer-than-eight", *"é  |\t\r", "||"]), max_size=4).map("".join)


@given(st.data(), st.sampled_from(["|||", "\t"]))
def test_matches_twin(data, separator):
    line = st.just("") | st.lists(SIDE, min_size=1, max_size=3).map(separator.join)
    usual = st.tuples(SIDE, SIDE).map(f" {separator} ".join)
    lines = data.draw(st.lists(usual | line, min_size=1, max_size=3))
    block = "".join(f"{line}\n" for line in lines)
    assert divide_lines(block.encode(), separator.encode()) == divided(block, separator)


def long_file(folder, separator, odd_line):
    """Of several blocks, with the odd line in a late one."""
    pairs = [(f"the {number} | houses of the town", f"die Häuser  {number % 99} der Stadt") for number in range(24_000)]
    lines = list(map(separator.join, pairs))
    lines[9_000], pairs[9_000] = "", ("", "")
    lines[20_000], pairs[20_000] = odd_line, ("a", "b")
    (path := folder / "pairs.txt").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    return path, pairs


@pytest.mark.parametrize(("separator", "odd_line"), [(" ||| ", "a\t|||  b"), ("\t", "a\tb\t\t")])
@pytest.mark.parametrize("threads", [1, 3])
def test_long_file_has_the_sides_of_its_lines(tmp_path, separator, odd_line, threads):
    path, pairs = long_file(tmp_path, separator, odd_line)
    bitext = syntalign.read(path, keep_text=True, threads=threads)
    for text, side in zip((bitext.source, bitext.target), zip(*pairs, strict=True), strict=True):
        assert tuple(text.written) == side
        assert sentences(text) == list(map(str.split, side))


@pytest.mark.parametrize(
    ("separator", "odd_line", "cause"),
    [(" ||| ", "a||| b", "glued"), (" ||| ", "a ||| b ||| c", "2 |||"), ("\t", "a b", "no tab")],
)
def test_fault_in_a_late_block_names_its_line(tmp_path, separator, odd_line, cause):
    with pytest.raises(InputError, match=f"line 20,?001: .*{re.escape(cause)}"):
        syntalign.read(long_file(tmp_path, separator, odd_line)[0], threads=3)
