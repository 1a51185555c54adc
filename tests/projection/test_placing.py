import random
from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy.special import logsumexp

import syntalign
from syntalign.linking.source import LinkSource
from syntalign.projection import placing
from syntalign.projection.candidates import IMPOSSIBLE, best_runs
from syntalign.projection.evidence import Evidence
from syntalign.projection.features import SourceSpans, SpanFeatures
from syntalign.projection.placing import Mark, Placer
from syntalign.text.tokenizing import tokenize


def projected(source, target, links):
    pairs = [tuple(map(int, link.split("-"))) for link in links.split()]
    return syntalign.project([source], [target], format="tags", links=[pairs], tokenize=True)[0]


def places(sources, targets, links, marks, **options):
    bitext = syntalign.read(sources, targets, tokenize=True, keep_text=True)
    return list(Placer(bitext, LinkSource(links=links)).places(marks, **options))


@pytest.mark.parametrize(
    ("source", "target", "links", "expected"),
    [
        ("Buy the <b>red</b> car.", "Achetez la voiture rouge.", "0-0 1-1 3-2 4-4", "Achetez la voiture <b>rouge</b>."),
        ("If <b>done</b>, go", "Wenn fertig, geh", "0-0 1-1 1-2 3-3", "Wenn <b>fertig</b>, geh"),
        ("<b>Note:</b> it runs", "Hinweis: es läuft", "0-0 2-2 3-3", "<b>Hinweis:</b> es läuft"),
        ('Click <b>"Save"</b> now', "Jetzt „Speichern“ klicken", "0-4 2-2 4-0", "Jetzt <b>„Speichern“</b> klicken"),
        ("Click <b>Save</b>", "[保存] をクリック", "0-5 1-1", "[<b>保存</b>] をクリック"),
        ("the <b>server</b> failed", "服务器失败", "1-1 2-3", "<b>服务器</b>失败"),
        ("the <b>Linux</b> kernel", "der Linux-Kernel", "0-0 1-1 2-1", "der <b>Linux</b>-Kernel"),
        ("a <b>+</b> b <i>,</i> c", "A + B, C", "0-0 1-1 2-2 3-3 4-4", "A <b>+</b> B<i>,</i> C"),
        (
            "Go on. <b>It opens the file.</b> Stop.",
            "Weiter. Dann macht es die Datei auf. Halt.",
            "0-0 2-1 3-4 4-3 5-5 6-6 7-8 8-9 9-10",
            "Weiter. <b>Dann macht es die Datei auf.</b> Halt.",
        ),
    ],
)
def test_edges_follow_the_sources(source, target, links, expected):
    assert projected(source, target, links) == expected


@pytest.mark.parametrize(
    ("source", "target", "links", "expected"),
    [
        ("Deleted <x/> files.", "Es wurden Dateien gelöscht.", "0-3 1-2 2-4", "Es wurden <x/> Dateien gelöscht."),
        ("Field <x/> unknown.", "Feld  ist unbekannt.", "0-0 1-2 2-3", "Feld <x/> ist unbekannt."),
        ("Open file <x/>.", "Ouvre le fichier.", "0-0 1-2 2-3", "Ouvre le fichier <x/>."),
        ("Found <x/> <y/> files", "Habe Dateien", "0-0 1-1", "Habe <x/> <y/> Dateien"),
        ("<x/> files", "Dateien", "0-0", "<x/> Dateien"),
        ("found <x/> files", "找到文件", "0-0 0-1 1-2 1-3", "找到<x/>文件"),
        ('Open "%s" now', "Jetzt „“ öffnen", "0-3 4-0", "Jetzt „%s“ öffnen"),
        ('Open "%s"', "Ouvrir « »", "0-0", "Ouvrir « %s »"),
        ("%s: no file", ": keine Datei", "1-0 2-1 3-2", "%s: keine Datei"),
        ("File <b>%s</b> is new", "Datei ist neu", "0-0 2-1 3-2", "Datei <b>%s</b> ist neu"),
        (
            "Cannot open file %s in directory {dir}.",
            "Datei im Verzeichnis kann nicht geöffnet werden.",
            "0-3 0-4 1-5 2-0 4-1 5-2 7-7",
            "Datei %s im Verzeichnis {dir} kann nicht geöffnet werden.",
        ),
        ("file {a} of {b}", "Datei {a} von", "0-0 1-1 2-2", "Datei {a} von {b}"),
        ("file %s", "Datei %s", "0-0 1-1", "Datei %s"),
    ],
)
def test_standalone_tags_and_placeholders(source, target, links, expected):
    assert projected(source, target, links) == expected


@pytest.mark.parametrize(("source", "target"), [("file {name}", "Datei {Name}"), ("%s of %s", "von %s")])
def test_no_placeholder_is_added_that_could_take_the_wrong_argument(source, target, caplog):
    assert projected(source, target, "") == target
    assert "Placeholders are not added" in caplog.text


@pytest.mark.parametrize(("first", "second"), [("%d", "%s"), ("%r", "%d"), ("{}", "{:d}")])
def test_lines_have_no_known_format_and_so_keep_the_order_of_arguments(first, second, caplog):
    assert projected(f"line {first}, file {second}", "Datei, Zeile", "0-2 2-1 3-0") == f"Datei {first}, Zeile {second}"
    assert "keep the source's order" in caplog.text and "sentence 1" in caplog.text


@pytest.mark.parametrize("word", ["<file>", "<Datei>"])
def test_an_argument_in_angle_brackets_stays_text(word):
    found = projected("Read <file> and <b>write</b>", f"{word} lesen und schreiben", "0-3 1-0 2-1 3-2 4-4 5-5")
    assert found == f"&lt;{word[1:-1]}&gt; lesen und <b>schreiben</b>"


def test_an_element_that_other_lines_close_is_no_argument():
    links = [[(0, 1), (1, 0)]] * 2
    found = syntalign.project(["<ui>a</ui> b", "a <ui>b"], ["B A"] * 2, links=links)
    assert found == ["B <ui>A</ui>", "<ui>B</ui> A"]


def test_given_links_serve_a_pair_that_is_too_long_to_align():
    links = " ".join(f"{part}-{part}" for part in range(1101))
    assert projected("a " * 1100 + "<b>red</b>", "x " * 1100 + "rot", links).endswith("x <b>rot</b>")


def test_an_emptied_tag_is_named(caplog):
    assert projected("the <b>red</b> car", "la voiture", "0-0 2-1") == "la <b></b>voiture"
    assert "left empty: 1 of 1. 'red' in sentence 1." in caplog.text


def test_a_guess_has_less_confidence_than_a_link():
    links = [[(0, 0), (1, 1), (2, 2)], [(0, 0), (2, 2)]]
    (sure,), (guessed,) = places(["one two three"] * 2, ["eins zwei drei"] * 2, links, [[Mark(4, 7)]] * 2)
    assert sure[:2] == guessed[:2] == (5, 9)
    assert 0 < guessed.confidence < sure.confidence <= 1 and sure.confidence > 0.9


def test_labels_keep_tokens_whole():
    found = places(["the Linux kernel"], ["der Linux-Kernel"], [[(1, 1), (2, 1)]], [[Mark(4, 9)]], whole_tokens=True)
    assert found[0][0][:2] == (4, 16)


def test_nested_spans_stay_nested_and_others_apart(monkeypatch):
    monkeypatch.setattr(placing, "_PAIRS_IN_A_BLOCK", 70)
    chance, words = random.Random(0), ["a", "bb", "Cc", ",", ".", "(", ")", "d-e", "日本語"]
    sides = [[" ".join(chance.choices(words, k=chance.randint(1, 8))) for _ in range(300)] for _ in range(2)]
    links = [
        [(i, j) for i in range(len(tokenize(source))) for j in range(len(tokenize(target))) if chance.random() < 0.2]
        for source, target in zip(*sides, strict=True)
    ]
    marks = []
    for source in sides[0]:
        edges = sorted(chance.choices(range(len(source) + 1), k=6))
        marks.append([Mark(edges[a], edges[b]) for a, b in ((0, 3), (1, 2), (2, 3), (4, 5))] * (chance.random() < 0.9))
    placed = 0
    for own, found, target in zip(marks, places(*sides, links, marks), sides[1], strict=True):
        assert all(0 <= place.start <= place.end <= len(target) and 0 <= place.confidence <= 1 for place in found)
        kept = [(mark, place) for mark, place in zip(own, found, strict=True) if place.start < place.end]
        placed += len(kept)
        for (one, its), (other, others) in combinations(kept, 2):
            if one.end <= other.start:
                assert its.end <= others.start or others.end <= its.start
            else:
                assert its.start <= others.start and others.end <= its.end
    assert placed > 300


def test_link_sums_against_numpy():
    chance = np.random.default_rng(0)
    bitext = syntalign.read(["a bbbbx c d", "e f"], ["bbbby a g", "f f h i"], tokenize=True, keep_text=True)
    block = Evidence(bitext, LinkSource(links=[[], []])).block(np.arange(2))
    block = block._replace(links=[chance.random(own.shape, np.float32) / 4 for own in block.links])
    spans = [(0, 0, 2), (0, 2, 3), (1, 1, 2)]
    features = SpanFeatures(block, SourceSpans(*np.array(spans).T.copy()))
    for (row, start, stop), cells in zip(spans, np.split(features.of_cells()[0], features.offsets[1:-1]), strict=True):
        forward, reverse = block.links[row]
        words = [text.sentence(row) for text in (bitext.source, bitext.target)]
        same, alike = ([[one[:size] == other[:size] for other in words[1]] for one in words[0]] for size in (None, 4))
        kinds, mean = np.array([forward, reverse, np.sqrt(forward * reverse), same, alike]), (forward + reverse) / 2
        inside = kinds[:, start:stop].sum(axis=1)
        assert np.allclose(cells[:, [0, 1, 2, 4, 5]].T, inside, atol=1e-6)
        assert np.allclose(cells[:, [6, 7, 8, 10, 11]].T, kinds.sum(axis=1) - inside, atol=1e-6)
        near = [*np.pad(mean, ((1, 1), (0, 0)))[[start, start + 1, stop, stop + 1]], mean[:start].sum(axis=0)]
        assert np.allclose(cells[:, 15:20].T, near, atol=1e-6)


def test_best_runs_against_enumeration():
    chance = np.random.default_rng(0)
    offsets = np.cumsum([0, *chance.integers(1, 12, 60)])
    scores = chance.normal(0, 3, (offsets[-1], 3))
    scores[:, :2] += IMPOSSIBLE * (chance.random((len(scores), 2)) < 0.2)
    for (start, stop), firsts, lasts, chances in zip(pairwise(offsets), *best_runs(scores, offsets), strict=True):
        runs = {
            (first, last): scores[first, 0] + scores[last, 1] + scores[first : last + 1, 2].sum()
            for first in range(start, stop)
            for last in range(first, stop)
        }
        total, best = logsumexp(list(runs.values())), max(runs.values())
        if best < IMPOSSIBLE / 2:
            assert not chances.any()
            continue
        assert runs[firsts[0], lasts[0]] == best
        for first, last, probability in zip(firsts, lasts, chances, strict=True):
            assert probability == 0 or probability == pytest.approx(np.exp(runs[first, last] - total))
