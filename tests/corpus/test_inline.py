import pytest

from syntalign.corpus.inline import Segment, Tag, parse_segment
from syntalign.corpus.reading import read
from tests.translators_files import saved, xliff1

TEXTS = {
    'un<g id="1">believ</g>able': "unbelievable",
    '<bpt i="1">&lt;a title="<sub>tip</sub>"&gt;</bpt>Go<ept i="1">&lt;/a&gt;</ept>!': "Go!",
    "one<ph>&lt;br&gt;</ph>two (<x/>)": "one two ()",
    'a <mrk mtype="x-sdl-deleted">bad </mrk><mrk mtype="x-sdl-added">good</mrk> day': "a good day",
    'a<cp hex="0001"/><cp hex="D800"/>&#13;<!-- note -->b': "a\1\ufffd\rb",
    '<![CDATA[<a href="x.html">Go</a> on<br>now]]>': "Go on now",
    "copy &lt;file&gt; if a &lt; b &amp; c &gt; d": "copy <file> if a < b & c > d",
}


@pytest.mark.parametrize(("markup", "text"), TEXTS.items())
def test_tags_are_not_text(tmp_path, markup, text):
    body = f"<trans-unit><source>{markup}</source><target>x</target></trans-unit>"
    source = read(saved(tmp_path, xliff1(body)), keep_text=True).source
    assert source.written[0] == parse_segment(source.markup[0]).text == text


def test_tags_know_their_place_and_their_partner():
    assert parse_segment('<sc id="1"/>a <pc id="2">b<ec startRef="1"/></pc><ph id="3"/><sc id="4"/>') == Segment(
        "a b",
        (
            Tag(0, '<sc id="1"/>', "open", 2),
            Tag(2, '<pc id="2">', "open", 3),
            Tag(3, '<ec startRef="1"/>', "close", 0),
            Tag(3, "</pc>", "close", 1),
            Tag(3, '<ph id="3"/>', "alone"),
            Tag(3, '<sc id="4"/>', "alone"),
        ),
    )


def test_html_in_a_table_is_kept_as_escaped_markup(tmp_path):
    source = read(saved(tmp_path, "en,de\nA <b>big</b> one,x\n"), keep_text=True).source
    assert source.sentence(0) == ["A", "big", "one"]
    assert source.markup.is_escaped
    assert parse_segment(source.markup[0]).tags == (Tag(2, "&lt;b&gt;", "open", 1), Tag(5, "&lt;/b&gt;", "close", 0))
