import pytest

import syntalign
from syntalign.corpus.inline import Segment, Tag, parse_segment
from syntalign.corpus.reading import read
from tests.translators_files import saved, tmx, xliff1, xliff2

TEXTS = {
    'un<g id="1">believ</g>able': "unbelievable",
    '<bpt i="1">&lt;a title="<sub>tip</sub>"&gt;</bpt>Go<ept i="1">&lt;/a&gt;</ept>!': "Go!",
    "one<ph>&lt;br&gt;</ph>two (<x/>)": "one two ()",
    'a <mrk mtype="x-sdl-deleted">bad </mrk><mrk mtype="x-sdl-added">good</mrk> day': "a good day",
    'a<cp hex="0001"/><cp hex="D800"/>&#13;<!-- note -->b': "a\1\ufffd\rb",
    '<![CDATA[<a href="x.html">Go</a> on<br>now]]>': "Go on now",
    "copy &lt;file&gt; if a &lt; b &amp; c &gt; d": "copy <file> if a < b & c > d",
    "see &lt;file name=x&gt; or &lt;a href=x&gt;this": "see <file name=x> or this",
    "first<ut>&lt;br></ut>second<ut>{\\par}</ut>third<ut>\\tab </ut>last": "first second third last",
    '(one)<x ctype="lb" equiv-text=""/>"two"<it pos="open">&lt;w:tab/></it>%s': '(one) "two" %s',
    '<g ctype="x-html-td">Name</g><g ctype="x-html-td">Age</g>': "Name Age",
    '<bpt id="1">&lt;li></bpt>one<ept id="1"/>two<bx id="2" ctype="x-html-p"/>three<ex id="2"/>x': "one two three x",
    "un<ph>&lt;b></ph>believ<ph>&lt;/b></ph>ab<ut>{\\i </ut>l<ut>}</ut>e": "unbelievable",
    'Donau<x equiv-text=""/>dampf<ph>&amp;shy;</ph>schiff&lt;wbr/&gt;fahr<x ctype="x-b"/>t': "Donaudampfschifffahrt",
    "one<ph>{0}</ph>two<ph>&lt;name></ph>हिन्दी<x/>में<ut>&amp;nbsp;</ut>x": "one two हिन्दी में x",
    "don<ph>&amp;apos;</ph>t caf<ph>&amp;eacute;</ph> na<ut>&amp;#xEF;</ut>ve": "don't café naïve",
    r"caf<ph>\'e9</ph>s l<ut>\rquote </ut>an <ph>{\f1\'e9}</ph>t<ph>\u233?</ph> <ph>\u00e0</ph>": "cafés l’an été à",
    r"l<ph>\u8217</ph>an d<ph>\u2019</ph>or": "l’an d’or",
    'Tom<x equiv-text="&amp;"/>Jerry, R<ph>&amp;amp;</ph>D, Sa<ph>&amp;</ph>ve': "Tom&Jerry, R&D, Save",
    r'a<ph>&amp;notes;</ph>b<x equiv-text="*"/>c<ph>\'81</ph>d<ph>\ud83d</ph>e<ph>\ud83d\ude00</ph>': "a b c d e😀",
}


@pytest.mark.parametrize(("markup", "text"), TEXTS.items())
def test_tags_are_not_text(tmp_path, markup, text):
    body = f"<trans-unit><source>{markup}</source><target>x</target></trans-unit>"
    source = read(saved(tmp_path, xliff1(body)), keep_text=True).source
    assert source.written[0] == parse_segment(source.markup[0]).text == text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ('caf<ph id="1" dataRef="e"/>s d<ph id="2" equiv="’"/>or', "cafés d’or"),
        ('a<pc id="1" dataRefStart="li" dataRefEnd="end">b</pc>c', "a b c"),
        ('a<pc id="1" dataRefStart="b">b</pc>c<ph id="2" dataRef="b"/>d', "abcd"),
        ('a)<ph id="1" type="fmt" subType="xlf:lb"/>b<sc id="2" dataRef="li"/>c', "a) b c"),
        ('a<pc id="1" xmlns:fs="urn:oasis:names:tc:xliff:fs:2.0" fs:fs="td">b</pc>c', "a b c"),
    ],
)
def test_xliff_2_describes_its_codes_elsewhere(tmp_path, markup, text):
    data = '<data id="li">&lt;li></data><data id="end">&lt;/li></data><data id="b">&lt;b></data>'
    data += '<data id="e">&amp;eacute;</data>'
    segment = f"<segment><source>{markup}</source><target>x</target></segment>"
    path = saved(tmp_path, xliff2(f'<unit id="1"><originalData>{data}</originalData>{segment}</unit>'))
    source = read(path, keep_text=True).source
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


def test_the_bytes_of_rtf_are_in_their_languages_code_page(tmp_path):
    bitext = read(saved(tmp_path, tmx({"fr": r"th<ph>\'e9</ph>", "ru": r"ч<ph>\'e0\'e9</ph>"})), keep_text=True)
    assert (bitext.source.written[0], bitext.target.written[0]) == ("thé", "чай")
    assert parse_segment(bitext.target.markup[0]) == Segment("чай")


def test_a_code_for_a_character_is_not_projected(tmp_path):
    path = saved(tmp_path, tmx({"en": "<hi>caf<ph>&amp;eacute;</ph></hi> now", "de": "Kaffee jetzt"}))
    assert list(syntalign.project(path, links=[[(0, 0), (1, 1)]])) == ["<hi>Kaffee</hi> jetzt"]
