import json
import random
import re
import unicodedata
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pytest

import syntalign
from syntalign.data.bitext import MAX_LENGTH
from syntalign.data.findings import Finding
from syntalign.quality.scoring import score_pairs
from syntalign.report.findings import findings_page
from syntalign.report.units import marked_text
from tests.report.corpus import (
    AWKWARD,
    INCOHESIVE,
    LINKS,
    MARKUP,
    SOURCE,
    TARGET,
    awkward_view,
    gold_file,
    parsed,
    view_with_ids,
)
from tests.toy_corpus import toy_corpus

SVG = "{http://www.w3.org/2000/svg}"


def data_of(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page, re.DOTALL)[1])


def numbers(**options):
    return [pair.number for pair in syntalign.view(SOURCE, TARGET, links=LINKS, **options)]


def test_text_says_everything_without_colour(tmp_path):
    view = syntalign.view(parsed(tmp_path), links=INCOHESIVE, gold=gold_file(tmp_path), compare=LINKS)
    assert [" ".join(line.split()) for line in str(view[0]).splitlines()] == [
        "Pair 1 score 0.75 source.conllu, line 1",
        "source the old dog sleeps",
        "target der alte Hund schläft",
        "links 0-0 the = der 2-2 dog = Hund 3-1 sleeps = alte",
        "gold + 3-1 sleeps = alte - 3-2 sleeps = Hund",
        "compare + 3-1 sleeps = alte - 1-1 old = alte - 3-3 sleeps = schläft",
        "cohesion [the old dog] is broken by sleeps",
    ]
    assert "gold" not in str(view[1])


def test_only_our_own_colours_reach_the_terminal(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.delenv("NO_COLOR", raising=False)
    awkward_view().show()
    plain, colours = re.subn(r"\x1b\[[\d;]*m", "", capsys.readouterr().out)
    assert colours > len(AWKWARD)
    assert {c for c in plain if unicodedata.category(c).startswith("C")} == {"\n"}
    assert all(shown in plain for shown in (r"\x1b[2J", r"\x9b1m", r"\u202eabc", "[bold]"))


def test_links_that_share_words_share_a_colour():
    links = [[(0, 0), (1, 1), (2, 0), (2, 2), (3, 2)], [], [], []]
    (pair, *_) = data_of(syntalign.view(SOURCE, TARGET, links=links).html())["pairs"]
    assert [colour for _, _, colour in pair["links"]] == [0, 1, 0, 0, 0]


def test_choosing_pairs():
    assert numbers() == [0, 1, 2, 3]
    assert numbers(pairs=2) == [2]
    assert numbers(pairs=[3, 0, 3]) == [3, 0]
    assert numbers(pairs=range(2, 100)) == [2, 3]
    assert numbers(word="THE") == [0, 2]
    assert numbers(word="old dog") == numbers(word="Schläft") == [0]
    assert numbers(lowest=2) == [3, 2]
    assert numbers(word="the", lowest=1) == [2]
    for outside in (4, -1):
        with pytest.raises(syntalign.UsageError, match="outside the corpus"):
            numbers(pairs=outside)
    with pytest.raises(syntalign.UnknownWordError, match="did you mean 'house'"):
        numbers(word="huose")


def test_a_phrase_is_found_wherever_whole_tokens_of_one_sentence_spell_it():
    chance = random.Random(0)
    text = [chance.choices(["京", "都", "京都", "都京"], k=chance.randint(0, 4)) for _ in range(300)]
    for word in ("京京", "都京都", "京京都都"):
        runs = [{"".join(words[a:b]) for a in range(5) for b in range(5)} for words in text]
        found = syntalign.view(text, [["x"]] * 300, links=[[]] * 300, word=word)
        assert [pair.number for pair in found] == [k for k in range(300) if word in runs[k]]


def test_a_pair_is_a_picture(tmp_path):
    view = syntalign.view(parsed(tmp_path), links=LINKS, gold=gold_file(tmp_path))
    view[0].save(tmp_path / "pair.svg")
    assert (tmp_path / "pair.svg").read_text(encoding="utf-8") == view[0]._repr_svg_()
    paths = list(ElementTree.parse(tmp_path / "pair.svg").iter(f"{SVG}path"))
    assert Counter(path.get("class") for path in paths) == {"link": 5, "arc": 3}
    assert sum("stroke-dasharray" in path.attrib for path in paths) == 1
    assert view._repr_html_().count("<svg") == 4
    with pytest.raises(syntalign.UsageError, match="holds one pair"):
        view.save(tmp_path / "all.svg")


def test_a_picture_keeps_markup_as_text():
    picture = ElementTree.fromstring(awkward_view()[0].svg())
    assert {element.tag.removeprefix(SVG) for element in picture.iter()} == {"svg", "title", "rect", "text", "path"}
    assert [text.text for text in picture.iter(f"{SVG}text")][: len(MARKUP)] == MARKUP


def test_a_right_to_left_sentence_starts_at_the_right():
    view = syntalign.view([["good", "morning"]], [["בוקר", "טוב"]], links=[[(0, 1), (1, 0)]])
    x = {text.text: float(text.get("x")) for text in ElementTree.fromstring(view[0].svg()).iter(f"{SVG}text")}
    assert x["good"] < x["morning"]
    assert x["בוקר"] > x["טוב"]


def test_no_text_can_leave_the_data_of_the_page():
    page = awkward_view().html()
    assert (page.count("<script"), page.count("</script"), page.count("<!--"), page.count("<img")) == (2, 2, 0, 0)
    assert data_of(page)["pairs"][0]["sides"][0]["words"][: len(MARKUP)] == MARKUP


def test_word_counts_are_those_of_the_links():
    source, target, links = toy_corpus()
    links = [[*pair, (0, 1)] for pair in links]
    expected = Counter((s[i], t[j]) for s, t, pair in zip(source, target, links, strict=True) for i, j in set(pair))
    entries = data_of(syntalign.view(source, target, links=links, vectors=False).html())["sides"][0]["entries"]
    assert len(entries) == 60
    for word, occurrences, total, translations in entries:
        counts = sorted((count for (each, _), count in expected.items() if each == word), reverse=True)
        assert (occurrences, total) == (sum(words.count(word) for words in source), sum(counts))
        assert [count for _, count in translations] == counts[:6]
        assert all(expected[word, other] == count for other, count in translations)


def test_a_sampled_page_has_the_worst_pairs_and_an_example_of_each_translation_and_says_so():
    source, target, links = toy_corpus(pairs=1000, words=200)
    links[777] = []
    other = [*links[:555], [(0, 0)], *links[556:]]
    data = data_of(syntalign.view(source, target, links=links, compare=other, vectors=False, sample=120).html())
    held = [pair["number"] - 1 for pair in data["pairs"]]
    assert len(held) == 120
    assert {0, 555, 777} <= set(held)
    assert len({word for number in held for word in source[number]}) == 200
    assert data["notes"][0] == "This page holds 120 of the 1,000 pairs."
    assert sum(map(int, re.findall(r"\d+", data["notes"][1]))) == 120


def test_of_a_large_corpus_only_a_sample_and_the_wanted_pairs_are_aligned(monkeypatch, caplog, tmp_path):
    source, target, links = toy_corpus()
    aligner = syntalign.train(source, target)
    scores = score_pairs(aligner._model, syntalign.read(source, target), 1)
    monkeypatch.setattr("syntalign.report.corpus.MOST_ALIGNED_PAIRS", 50)
    monkeypatch.setattr("syntalign.report.corpus._FIRST_PAIRS", 5)
    options = {"load": aligner, "pairs": [299, 123], "compare": links, "vectors": False}
    view = syntalign.view(source, target, output=tmp_path / "page.html", **options)
    assert str(syntalign.view(source, target, **options)) == str(view)
    assert [(pair.number, pair.links) for pair in view] == [(299, links[299]), (123, links[123])]
    assert [pair.score for pair in view] == pytest.approx(scores[[299, 123]], abs=0.02)
    assert str(view).count("no differences") == 2
    assert "sample of 50 of the 300" in caplog.text
    assert "Only a sample of 50 pairs was scored." in data_of(view.html())["notes"]


def test_empty_and_overlong_sentences(tmp_path):
    long = ["w"] * (MAX_LENGTH + 2)
    view = syntalign.view([[], long, ["x" * 9999]], [["a"], ["b"], []], links=[[], [(0, 0), (MAX_LENGTH + 1, 0)], []])
    assert view[1].links == [(0, 0)]
    assert "and 2 more words" in str(view[1])
    assert len(str(view[2])) < 200
    assert all(ElementTree.fromstring(pair.svg()) is not None for pair in view)
    assert len(data_of(view.html())["pairs"]) == 3
    assert data_of(view[:0].html())["pairs"] == []


def test_the_map_has_trained_vectors_or_those_given(tmp_path):
    source, target, links = toy_corpus()
    trained = data_of(syntalign.view(source, target, links=links, threads=1).html())["sides"]
    assert [len(side["vectors"]["forms"]) for side in trained] == [60, 60]
    given = syntalign.Vectors([source[0][0].upper(), "absent"], np.array([[0.5, -1.0], [1.0, 0.0]]))
    syntalign.BilingualVectors(given, given).save(tmp_path)
    sides = data_of(syntalign.view(source, target, links=links, vectors=tmp_path).html())["sides"]
    assert sides[0]["vectors"] == {"forms": [source[0][0]], "dimensions": 2, "bytes": "QIE="}  # 64 and -127
    assert sides[1]["vectors"]["forms"] == []


def test_every_display_names_a_pairs_file_and_id(tmp_path):
    view = view_with_ids(tmp_path)
    for pair, origin in zip(view, ["memory.csv, id menu.open", "memory.csv, id <b>7\\x1b"], strict=True):
        assert str(pair).splitlines()[0].endswith(origin)
        assert ElementTree.fromstring(pair.svg()).find("*[@class='origin']").text.endswith(origin)
    assert tmp_path.name not in view.html() + view[0].svg() + str(view)
    assert "source.conllu, line 2" in str(syntalign.view(parsed(tmp_path), links=LINKS)[1])
    assert 'class="origin"' not in syntalign.view(SOURCE, TARGET, links=LINKS)[0].svg()


def test_a_page_of_findings_holds_the_first_of_each_kind_and_counts_the_rest(monkeypatch):
    monkeypatch.setattr("syntalign.report.findings.MOST_OF_A_KIND", 2)
    kinds = ["duplicate"] * 5 + ["tag"]
    findings = (Finding(kind, k, None, k + 1, "a", "b", (), (), "why", k + 1) for k, kind in enumerate(kinds))
    data = data_of(findings_page(findings, title="memory", pairs=9))
    assert [(kind, count) for kind, _, count in data["kinds"]] == [("tag", 1), ("duplicate", 5)]
    assert [finding[2] for finding in data["findings"]] == ["line 1", "line 2", "line 6"]
    assert data["notes"][0] == "This page holds 3 of the 6 findings."


def test_marks_may_overlap_and_a_long_text_is_cut_around_the_first():
    assert marked_text("a b c d", [(4, 7), (0, 1), (4, 5)]) == [0, "", "a", " b ", "c", "", " d", ""]
    _, before, mark, after = marked_text("x" * 9000 + "10" + "y" * 9000, [(9000, 9002), (17000, 17001)])
    assert (before, mark, after) == ("…" + "x" * 500, "10", "y" * 1498 + "…")


def test_a_page_of_findings_names_no_folder_and_repeats_no_source_as_an_id(tmp_path):
    (tmp_path / "po").mkdir()
    for name, target in (("a", "Datei"), ("b", "Akte")):
        (tmp_path / "po" / f"{name}.po").write_text(f'msgctxt "menu"\nmsgid "File\\n"\nmsgstr "{target}"\n')
    syntalign.check(tmp_path / "po", output=tmp_path / "page.html", kinds="conflict", threads=1)
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    *_, (_, file, place, reason, _) = data_of(page)["findings"]
    assert (file, place) == ("b.po", "line 1, id menu")
    assert reason.endswith(" of a.po") and tmp_path.name not in page
