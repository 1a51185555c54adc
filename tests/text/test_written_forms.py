"""Placeholders, mnemonics, marks, letter case and unspaced scripts, from raw text to what users read."""

import pytest

import syntalign
from syntalign.data.vocabulary import Vocabulary
from syntalign.text.placeholders import twins
from syntalign.text.segmenting import segmented
from syntalign.text.spelling import case_folding
from syntalign.text.whole_words import in_whole_words


def raw(*pairs):
    return syntalign.read(*map(list, zip(*pairs, strict=True)), tokenize=True, keep_text=True)


def entries(bitext, links=None):
    links = links or [[(k, k) for k in range(len(bitext.source.sentence(pair)))] for pair in range(len(bitext))]
    return {(term.source, term.target): term.count for term in syntalign.dictionary(bitext, links=links, max_length=1)}


def test_placeholders_are_no_terms():
    plural = "{{n, plural, one {{# {}}} other {{{}}}}}"
    bitext = raw(
        ("%lu bytes {error}", "%lu Byte {error}"), (plural.format("loaf", "loaves"), plural.format("Brot", "Brote"))
    )
    assert set(entries(bitext)) == {("bytes", "Byte"), ("loaf", "Brot"), ("loaves", "Brote")}


def test_mnemonics_leave_words_and_identifiers_whole():
    menus = [("folder", "Ordner"), ("f_older", "Or_dner"), ("fol&der", "~Ordner"), ("Pre_ferences", "Ein_stellungen")]
    names = ["file_name", "filename", "AT&T", "_exit", "PATH_MAX"]
    expected = {("folder", "Ordner"): 3, ("Preferences", "Einstellungen"): 1} | {(name, name): 1 for name in names}
    assert entries(raw(*menus, *zip(names, names, strict=True))) == expected


def test_entities_and_direction_marks_in_tokenized_text():
    bitext = syntalign.read([["&quot;", "caf&eacute;"], ["café"]], [["&quot;", "\u200fקפה"], ["קפה"]])
    assert entries(bitext) == {("café", "קפה"): 2}


def test_turkish_case_in_dictionaries_and_vectors():
    bitext = syntalign.read([["Good", "Warm"], ["good", "warm"]], [["İyi", "Ilık"], ["iyi", "ılık"]])
    links = [[(0, 0), (1, 1)]] * 2
    assert entries(bitext) == {("good", "iyi"): 2, ("warm", "ılık"): 2}
    vectors = syntalign.embed(bitext, links=links, min_count=1, threads=1).target
    assert set(vectors.words) == {"iyi", "ılık"}
    assert "İYİ" in vectors
    assert "Ilık" in vectors
    turned = syntalign.dictionary(bitext.swapped(), links=links)
    assert [turned.translations(word)[0].target for word in ("İYİ", "ILIK")] == ["good", "warm"]


@pytest.mark.parametrize(("language", "folded"), [("tr", "ırak"), ("az-Latn", "ırak"), ("de", "irak"), (None, "irak")])
def test_a_named_language_decides_how_case_folds(language, folded):
    assert case_folding(["Irak"], language)("Irak") == folded


def test_a_model_knows_other_spellings_by_their_plain_word():
    words = ["Ilık", "ılık", "İyi", "iyi", "f_older", "folder", "\u200fIn", "In", "học_sinh", "&apos;s"]
    forms = ["ılık", "ılık", "iyi", "iyi", "folder", "folder", "in", "in", "học_sinh", "&apos;s"]
    assert Vocabulary(words).forms(is_raw=True) == Vocabulary(words).forms_among(set(forms)) == forms
    assert Vocabulary(words, literal=True).forms_among(set(forms)) == [word.lower() for word in words]


def test_underscores_in_a_users_own_tokens_are_meant():
    assert Vocabulary(["så_som", "såsom", "İyi", "iyi"]).forms(is_raw=False) == ["så_som", "såsom", "iyi", "iyi"]


def test_twins_go_by_argument():
    assert sorted(twins(["%s", "%d", "%s", "{a}"], ["{a}", "%3$s", "%1$s", "%2$d"])) == [(0, 2), (1, 3), (2, 1), (3, 0)]


def test_links_of_characters_give_whole_words():
    bitext = raw(("descriptor failed", "記述子が失敗しました"), ("server", "服务器"))
    links = [[(0, 1), (1, 9)], [(0, 0), (0, 1)]]
    assert set(entries(bitext, links)) == {("descriptor", "記述子"), ("failed", "失敗"), ("server", "服务器")}
    assert "服务器" in syntalign.embed(bitext, links=links, min_count=1, threads=1).target.words


def test_a_users_own_tokens_are_not_joined():
    bitext = syntalign.read([["server"]], [["服", "务", "器"]])
    assert entries(bitext, [[(0, 0)]]) == {("server", "服"): 1}


def test_tibetan_syllables_that_translate_one_word_are_one():
    bitext = raw(("new school", "སློབ་གྲྭ་གསར་པ།"))
    words, links = in_whole_words(bitext, syntalign.Alignments.from_lists([[(0, 4), (1, 0), (1, 2)]]))
    assert words.target.sentence(0) == ["སློབ་གྲྭ", "་", "གསར་པ", "།"]
    assert links[0] == [(0, 2), (1, 0)]


def test_reordered_placeholders_link_to_their_twins():
    bitext = raw(*[("copy %s to %s", "kopiere %s nach %s")] * 5, ("copy %s to %s", "kopiere %2$s von %1$s"))
    links = syntalign.align(bitext, threads=1)
    assert [link for link in links[5] if link[0] in (1, 3) or link[1] in (1, 3)] == [(1, 3), (3, 1)]


def test_the_viewer_shows_whole_words():
    assert "server = 服务器" in str(syntalign.view(raw(("server", "服务器")), links=[[(0, 1)]]))


@pytest.mark.parametrize(
    ("pair", "links"),
    [(("cannot open the file", "ไม่สามารถเปิดแฟ้มข้อมูลได้"), [(0, 0)]), (("%s open", "%s offen"), [(2, 2)])],
)
def test_links_of_the_released_tokens_are_refused(pair, links):
    with pytest.raises(syntalign.InputError, match=r"Release 0\.1\.0 .* align the text again"):
        syntalign.dictionary(raw(*[pair] * 5), links=[links] * 5)


def test_a_word_that_lacks_its_last_letter_is_no_entry_beside_the_whole_word():
    cut = [("end", "終わる")] * 3 + [("end", "終わ"), ("stop", "終わ"), ("any", "ใด")] + [("any", "ใดๆ")] * 2
    found = entries(raw(*(cut * 2), ("end.", "終わる。")), [[(0, 0)]] * 17)
    assert {("end", "終わる"), ("stop", "終わ"), ("any", "ใด")} <= found.keys() and ("end", "終わ") not in found
    own = syntalign.read([["end"]] * 5, [["終わる"]] * 3 + [["終わ"]] * 2)
    assert ("end", "終わ") in entries(own)


@pytest.mark.parametrize("words", ["見つからない 場合", "が 見つからず", "東京 から ない"])
def test_a_japanese_verb_keeps_its_negation(words):
    assert segmented(words.replace(" ", "")) == words.split()
