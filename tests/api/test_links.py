import pytest

from syntalign.api.links import convert, read_links, symmetrize, validate, write_links
from syntalign.data.bitext import Bitext
from syntalign.errors import InputError
from syntalign.linking.given import links_for, read_gold

SOURCE, TARGET = [["a", "b"], ["c"]], [["x"], ["y", "z"]]


def test_links_and_gold_survive_a_file(tmp_path):
    path = tmp_path / "links.xz"
    write_links([[(1, 0), (0, 0), (1, 0)], []], path)
    assert list(read_links(path)) == [[(0, 0), (1, 0)], []]
    (tmp_path / "gold").write_text("1-1 2p1\n")
    gold = read_gold(tmp_path / "gold", base=1)
    assert (list(gold.sure), list(gold.possible)) == ([[(0, 0)]], [[(0, 0), (1, 0)]])
    convert(gold, path, to="naacl")
    assert read_gold(path) == gold


def test_calls_take_lists():
    assert list(symmetrize([[(1, 1), (0, 0)]], [{(1, 1)}], method="intersect")) == [[(1, 1)]]
    assert validate(SOURCE, TARGET, [[(1, 0)], [(0, 1)]]) == []
    assert [fault.line for fault in validate(SOURCE, TARGET, [[(0, 1)], [(1, 0)]])] == [1, 2]


@pytest.mark.parametrize("links", [[(0, 0)], ["0-0"], [[(0, -1)]], [[(0.5, 1)]], [[(0, 1, 2)]], [[(0, 2**31)]], None])
def test_lists_of_anything_else_are_refused(links):
    with pytest.raises(InputError, match="the forward links"):
        symmetrize(links, [[]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "0-0\n0-2\n",
            r"links, line 2: link 0-2 is out of range: the source has 1 tokens and the target 2; .*same tokens",
        ),
        ("2-1\n1-2\n", r"links, line 1: .*1-based"),
        ("0-0\n", r"links for 1 pairs, and the text has 2"),
        ("source\ttarget\tlinks\na b\tx\t0-0\nc\ty z\t5-5\n", r"links, line 3: link 5-5"),
    ],
)
def test_links_for_a_text_must_fit_it(tmp_path, content, message):
    (tmp_path / "links").write_text(content)
    with pytest.raises(InputError, match=message):
        links_for(Bitext.from_tokens(SOURCE, TARGET), tmp_path / "links")
