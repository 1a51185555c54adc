"""One call on two raw strings."""

import pickle
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import syntalign
from tests.report.corpus import AWKWARD

NOUNS = {"dog": "Hund", "bird": "Vogel", "man": "Mann", "king": "König"}
VERBS = {"sleeps": "schläft", "sings": "singt", "runs": "rennt", "eats": "isst"}
PAIRS = [(f"The {a} {b}.", f"Der {x} {y}.") for a, x in NOUNS.items() for b, y in VERBS.items()] * 3


@pytest.fixture(scope="module")
def aligner():
    return syntalign.train(*map(list, zip(*PAIRS, strict=True)), tokenize=True, languages="en,de", threads=1)


def test_two_strings_give_words_offsets_links_and_confidences(aligner):
    pair = aligner.align_pair("  The\tdog\r\nsleeps.", "Der Hund schläft.")
    assert (pair.source_words, pair.target_words) == (["The", "dog", "sleeps", "."], ["Der", "Hund", "schläft", "."])
    assert pair.source_offsets == [(2, 5), (6, 9), (11, 17), (17, 18)]
    assert pair.links == aligner.align_pair(pair.source_words, pair.target_words) == [(k, k) for k in range(4)]
    assert pair.confidences == aligner.align([pair.source_words], [pair.target_words]).confidences(0)
    assert pair[2] == ("sleeps", "schläft", pair.confidences[2], 2, 2, 11, 17, 9, 16)
    assert pair[1:] == list(pair)[1:] and pickle.loads(pickle.dumps(pair)) == pair
    assert "1-1   dog = Hund" in str(pair) and "Pair" not in str(pair)
    assert not aligner.align_pair("The dog", "Der Hund", threshold=1)


PIECES = ["dog", "e\u0301", "\u0301", "👩\u200d👩\u200d👧", "🇩🇪", "𝒳", "İ", "ß", "猫", "%s", "{a b}", ".", "'s"]
BLANKS = " \t\n\r\xa0\x0c\x1c\x85\u2028\u200b\0"
STRINGS = st.lists(st.sampled_from([*PIECES, *BLANKS]), max_size=12).map("".join)


@given(STRINGS, STRINGS)
def test_offsets_point_into_the_very_strings(aligner, source, target):
    pair = aligner.align_pair(source, target)
    assert (pair.source_text, pair.target_text) == (source, target)
    for text, words, spans in (
        (source, pair.source_words, pair.source_offsets),
        (target, pair.target_words, pair.target_offsets),
    ):
        assert [text[start:end] for start, end in spans] == words
        edges = [edge for span in spans for edge in span]
        assert edges == sorted(edges)
        assert "".join(words).count("dog") == text.count("dog")
    assert aligner.align([source], [target], threads=1).pair(0) == pair
    ElementTree.fromstring(pair.svg())


def test_text_stays_text_in_every_display(aligner):
    pair = aligner.align_pair(" ".join(AWKWARD), "<script>alert(1)</script>")
    tags = {each.tag.rpartition("}")[2] for each in ElementTree.fromstring(pair._repr_html_()).iter()}
    assert tags <= {"div", "svg", "title", "rect", "path", "text"}
    assert repr(pair).replace("\n", "").isprintable()


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_a_pair_turns_into_a_frame(aligner, library):
    pytest.importorskip(library)
    import narwhals as nw

    pair = aligner.align_pair(*PAIRS[0])
    frame = pair.to_frame(library)
    assert type(frame).__module__.startswith(library)
    assert nw.from_native(frame).rows() == list(pair)
    assert nw.from_native(aligner.align_pair("", "").to_frame(library)).schema == nw.from_native(frame).schema


def test_the_call_without_an_aligner(aligner, tmp_path):
    aligner.save(tmp_path)
    expected = aligner.align_pair(*PAIRS[0])
    assert syntalign.align_pair(*PAIRS[0], load=tmp_path) == syntalign.align_pair(*PAIRS[0], load=aligner) == expected


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda aligner: syntalign.align_pair("a", "b"), "encoder="),
        (lambda aligner: syntalign.load(), "encoder="),
        (lambda aligner: aligner.align_pair("a", ["b"]), "two strings or two lists of tokens, not str and list"),
        (lambda aligner: aligner.align_pair("a \ud800", "b"), "valid text"),
        (lambda aligner: aligner.align_pair("a", "b", languages="en,fr"), "target language is de"),
    ],
)
def test_mistakes_are_explained(aligner, call, message):
    with pytest.raises(syntalign.SyntalignError, match=message):
        call(aligner)


def test_characters_are_joined_into_words():
    nouns, verbs = (
        {"teacher": "老师", "student": "学生", "doctor": "医生"},
        {"works": "工作", "rests": "休息", "sings": "唱歌"},
    )
    pairs = [(f"{a} {b}", f"{x}{y}") for a, x in nouns.items() for b, y in verbs.items()] * 5
    chinese = syntalign.train(pairs, languages="en,zh", threads=1)
    pair = chinese.align_pair("student rests", " 学生休息")
    assert (pair.target_words, pair.target_offsets) == (["学生", "休息"], [(1, 3), (3, 5)])
    assert [link[:2] for link in pair] == [("student", "学生"), ("rests", "休息")]
    links = chinese.align([("student rests", " 学生休息")], threads=1)
    assert links.pair(0) == pair and max(j for _, j in links[0]) > 1
    pytest.importorskip("polars")
    assert links.to_frame("polars").drop("id", "pair").rows() == list(pair)
