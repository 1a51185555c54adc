"""The page, in headless Chromium. The tests are in one file so that they share one browser."""

import re
import shutil
from dataclasses import replace
from itertools import count

import numpy as np
import pytest

import syntalign
from syntalign.data.findings import Finding
from syntalign.data.terms import Concept, Example, Variant
from syntalign.report.findings import findings_page
from syntalign.report.terms import terms_page
from tests.document_files import docx, sample_sentences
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

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="no Chromium on PATH")

SENTENCE_MARKUP = '<img src=x onerror="alert(1)"></script> 4711.'


@pytest.fixture(scope="module")
def tab():
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM)
        yield browser.new_page()
        browser.close()


@pytest.fixture
def show(tab, tmp_path):
    """Opens a view or a page. It may raise nothing, log nothing (as a breach of its policy would) and load nothing."""
    faults, path, visits = [], tmp_path / "page.html", count()
    listeners = {
        "pageerror": lambda error: faults.append(error.stack),
        "console": lambda message: faults.append(message.text),
        "request": lambda request: request.url.startswith(path.as_uri()) or faults.append(request.url),
    }

    def opened(view, address="", width=1280):
        path.write_text(view if isinstance(view, str) else view.html(), encoding="utf-8")
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(f"{path.as_uri()}?{next(visits)}{address}")
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield opened
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def lefts(page, selector):
    return {each.text_content(): each.bounding_box()["x"] for each in page.locator(selector).all()}


def test_links_arcs_matrix_and_differences_by_keyboard(show, tmp_path):
    page = show(syntalign.view(parsed(tmp_path), links=LINKS, gold=gold_file(tmp_path), compare=INCOHESIVE))

    def counts(*selectors):
        return [page.locator(selector).count() for selector in selectors]

    assert counts(".link.agreed", ".link.extra", ".link.missing", ".arc") == [3, 1, 1, 3]
    press(page, "m")
    assert counts(".cell.agreed", ".cell.extra", ".cell.missing", ".cell.possible", ".link") == [3, 1, 1, 1, 0]
    press(page, "d")
    assert counts(".cell.agreed", ".cell.extra", ".cell.missing", ".cell.possible") == [2, 2, 1, 0]
    press(page, "d", "m", "a")
    assert counts(".link", ".link.agreed", ".arc") == [4, 0, 0]
    press(page, "j", "j", "k")
    expect(page.locator("main h2")).to_have_text("Pair 2")
    press(page, "w", "ArrowRight", "ArrowDown")
    assert page.locator(".word.lit").all_text_contents() == ["dog", "Köter"]
    expect(page.locator("#inspector strong")).to_have_text("Köter")
    press(page, "Enter")
    expect(page.locator("main h2")).to_have_text("Köter")
    page.go_back()
    expect(page.locator("main h2")).to_have_text("Pair 2")


def test_confidences(show):
    links = syntalign.Alignments(np.array([[0, 0], [1, 1]], np.int32), np.array([0, 2]), np.array([0.99, 0.42]))
    page = show(syntalign.view(SOURCE[:1], TARGET[:1], links=links))
    sure, doubtful = (float(link.get_attribute("stroke-width")) for link in page.locator(".link").all())
    assert sure > 2 * doubtful
    expect(page.locator(".percent:visible")).to_have_count(0)
    press(page, "c")
    expect(page.locator(".percent:visible")).to_have_text(["99", "42"])


def test_a_failing_pair_names_its_fault(show):
    source, target, _ = toy_corpus()
    page = show(syntalign.view([*source, ["a"]], [*target, []], no_map=True, threads=1), f"#pair/{len(source) + 1}")
    expect(page.locator(".badge")).to_have_text("A side is empty")
    expect(page.locator("[aria-selected=true]")).to_contain_text("A side is empty")
    page.fill("#search", "1")
    expect(page.locator(".badge")).to_have_count(0)


def test_lowest_scores_and_violations(show, tmp_path):
    page = show(syntalign.view(parsed(tmp_path), links=INCOHESIVE))
    page.get_by_role("button", name="Lowest scores").press("Enter")
    expect(page.locator("main h2")).to_have_text("Pair 4")
    expect(page.get_by_role("button", name="Lowest scores")).to_be_focused()
    page.get_by_role("button", name="Violations").click()
    expect(page.get_by_role("option")).to_have_count(1)
    expect(page.locator(".violations li")).to_contain_text("the old dog is broken by sleeps")
    expect(page.locator(".arc.violated")).to_have_count(1)


def test_search_gives_translations_with_examples_and_neighbours(show):
    source = syntalign.Vectors(["dog", "house"], np.array([[1, 0], [0, 1]]))
    target = syntalign.Vectors(["haus", "hund", "köter"], np.array([[0, 1], [1, 0], [0.8, 0.6]]))
    page = show(syntalign.view(SOURCE, TARGET, links=LINKS, vectors=syntalign.BilingualVectors(source, target)))
    press(page, "/", "D", "o")
    expect(page.locator(".translations h3 a")).to_have_text(["Hund", "Köter"])
    expect(page.locator(".example mark")).to_have_text(["dog", "Hund", "dog", "Köter"])
    expect(page.locator(".neighbour text:not(.cosine)")).to_have_text(["dog", "house", "Hund", "Köter", "Haus"])
    expect(page.locator(".cosine")).to_have_text([".00", "1.00", ".80", ".00"])
    page.locator(".example").last.click()
    expect(page.locator("main h2")).to_have_text("Pair 2")
    for query, found in (("koter", "Köter"), ("3", "Pair 3"), ("good morn", "Pair 4")):
        page.fill("#search", query)
        expect(page.locator("main h2")).to_have_text(found)
    page.fill("#search", "")
    page.locator("#search").press_sequentially("dox")
    expect(page.locator("#count")).to_have_text("Nothing on this page")
    expect(page.locator("main")).to_have_text("Nothing on this page matches “dox”.")


def test_corpus_text_stays_text(show):
    page = show(awkward_view())
    assert page.locator(".token").all_text_contents()[: len(MARKUP)] == MARKUP
    press(page, "m")
    for word in AWKWARD[:11]:
        page.locator(".token").nth(AWKWARD.index(word)).dispatch_event("click")
        page.locator("#inspector a").dispatch_event("click")
        expect(page.locator("main h2")).to_have_text(word)
        page.go_back()
    assert page.evaluate("[window.hit, document.images.length, document.scripts.length]") == [None, 0, 2]


def test_right_to_left(show):
    view = syntalign.view([["the", "old", "dog"]], [["الكلب", "العجوز", "!"]], links=[[(0, 0), (1, 1), (2, 0)]])
    page = show(view)
    expect(page.get_by_role("button", name="Columns")).to_have_attribute("aria-pressed", "true")
    press(page, "t")
    for x in (lefts(page, ".token"), lefts(page, ".word")):
        assert x["the"] < x["old"] < x["dog"]
        assert x["الكلب"] > x["العجوز"] > x["!"]
    press(page, "w", "ArrowDown", "ArrowLeft")
    expect(page.locator("#inspector strong")).to_have_text("العجوز")


def test_a_long_list_on_a_narrow_screen(show):
    source, target, links = toy_corpus(pairs=3000)
    page = show(syntalign.view(source, target, links=links, vectors=False), "#pair/2999", width=360)
    expect(page.locator("[aria-selected=true]")).to_contain_text(" ".join(source[2998]))
    assert page.get_by_role("option").count() < 30
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_empty_sentences_and_unknown_addresses(show):
    page = show(syntalign.view([[], ["a"], []], [["b"], [], []], links=[[], [], []]), "#source/%")
    expect(page.locator("main")).to_contain_text("nothing at that address")
    for number in (1, 2, 3):
        press(page, "j", "w", "ArrowDown", "t", "m", "m")
        expect(page.locator("main h2")).to_have_text(f"Pair {number}")


def test_a_pair_shows_its_file_and_id_and_is_found_by_it(show, tmp_path):
    page = show(view_with_ids(tmp_path), "#pair/2")
    expect(page.locator(".origin")).to_have_text("memory.csv, id <b>7\\x1b")
    page.locator("#search").fill("menu.open")
    expect(page.locator("#list .name")).to_have_text(["1 · memory.csv, id menu.open"])


def diagonal_view(sentences, **options):
    """Each sentence faces numbers, and is linked to them in order."""
    source = [sentence.split() for sentence in sentences]
    target = [[f"n{k}" for k in range(len(words))] for words in source]
    links = [[(k, k) for k in range(len(words))] for words in source]
    return syntalign.view(source, target, links=links, vectors=False, **options)


def is_uncovered(locator):
    """Whether the middle of the element is on the screen, with nothing over it."""
    return locator.evaluate("""element => {
        const box = element.getBoundingClientRect();
        const top = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
        return element.contains(top) || top === element.ownerSVGElement;
    }""")


def test_search_ignores_spelling_and_keeps_words_apart(show):
    sentences = [
        "j’ai faim",
        "oui j ’ ai soif",
        "die Straße für Poeten",
        "COVID-19 , covid - 19",
        "the room is a part",
        "a hero is apart",
        "東京 都 に 行く",
        "I do n't know İstanbul fuer c++",
        "किताब",
    ]
    page = show(diagonal_view(sentences))
    expected = {
        "j'ai": ["j’ai", "j ’ ai"],
        "strasse": ["Straße"],
        "fuer": ["für", "fuer"],
        "für": ["für", "fuer"],
        "covid 19": ["COVID-19 covid - 19"],
        "covid19": ["COVID-19 covid - 19"],
        "hero": ["hero"],
        "a part": ["a part"],
        "he room": [],
        "oeten": ["Poeten"],
        "東京都": ["東京 都"],
        "don’t": ["do n't"],
        "istanbul": ["İstanbul"],
        "c++": ["c++"],
        "कताब": [],
        "(\\[": [],
    }
    found = page.evaluate(
        """queries => queries.map(query => {
            const box = document.getElementById("search");
            box.value = query;
            box.dispatchEvent(new Event("input"));
            const rows = [...document.querySelectorAll("[role=option]:has(.name)")];
            return rows.map(row => [...row.querySelectorAll("mark")].map(mark => mark.textContent).join(" "));
        })""",
        list(expected),
    )
    assert dict(zip(expected, found, strict=True)) == expected


@pytest.fixture(scope="module")
def long_page():
    """Pair 1 is 90 words long and has `red fox` near its end. 40 short pairs have `fox` too."""
    long = " ".join([*(f"w{k}" for k in range(80)), "red fox", *(f"w{k}" for k in range(8))])
    return diagonal_view([long, *(f"the fox v{k}" for k in range(40))]).html()


SCROLLED = "scrollY + document.getElementById('main').scrollTop"


@pytest.mark.parametrize("width", [1280, 375])
def test_back_returns_to_the_word_as_it_was(show, long_page, width):
    page = show(long_page, width=width)
    page.fill("#search", "fox")
    page.locator(".more:visible").click()
    example = page.locator(".example").nth(20)
    example.scroll_into_view_if_needed()
    scrolled = page.evaluate(SCROLLED)
    assert scrolled > 400
    for leave in (example.click, lambda: page.locator("#row-2").dispatch_event("click"), lambda: press(page, *"jj")):
        leave()
        expect(page.locator("main h2")).to_contain_text("Pair")
        assert is_uncovered(page.locator("main .token").first) or is_uncovered(page.locator(".word.found"))
        page.go_back()
        expect(page.locator("main h2")).to_have_text("fox")
        assert (page.locator(".example").count(), page.evaluate(SCROLLED)) == (23, scrolled)
    assert page.input_value("#search") == "fox"


@pytest.mark.parametrize("width", [1280, 375])
def test_what_was_looked_up_is_marked_and_in_view_with_the_labels_of_a_long_matrix(show, long_page, width):
    page = show(long_page, "#source/red", width=width)
    page.locator(".example").click()
    expect(page.locator(".token.found")).to_have_text(["red", "n80"])
    assert is_uncovered(page.locator(".word.found").first)
    page.fill("#search", "red fox")
    page.locator("#row-0").click()
    expect(page.locator(".token.found")).to_have_text(["red", "fox"])
    assert is_uncovered(page.locator(".word.found").first)
    press(page, "m")
    for selector in (".rows .label", ".columns .label", ".cell"):
        assert is_uncovered(page.locator(selector).nth(80)) and not is_uncovered(page.locator(selector).first)


def test_the_legend_stays_and_the_link_can_be_reached(show, tmp_path):
    page = show(syntalign.view(SOURCE, TARGET, links=LINKS, gold=gold_file(tmp_path)))
    keys, link = page.locator(".legend .key"), page.get_by_role("link", name="Translations and examples")
    press(page, "m")
    assert keys.all_text_contents() == ["3 right", "1 wrong", "1 missed", "1 optional in the gold, not found"]
    press(page, "m")
    page.locator(".token", has_text="dog").hover()
    expect(link).to_have_attribute("href", "#source/dog")
    assert keys.all_text_contents() == ["3 right", "1 wrong", "1 missed"]
    box = page.locator(".word", has_text="schläft").bounding_box()
    page.locator(".word", has_text="schläft").evaluate("""word => {
        for (const name of ["pointerenter", "pointermove", "pointerleave"]) word.dispatchEvent(new Event(name));
    }""")
    page.mouse.move(box["x"], box["y"] + box["height"] + 9)
    page.wait_for_timeout(250)  # Longer than the pointer must rest on a word.
    link.click()
    expect(page.locator("main h2")).to_have_text("dog")


def test_the_address_keeps_the_view_and_the_title_names_the_pair(show):
    page = show(syntalign.view(SOURCE, TARGET, links=LINKS, compare=INCOHESIVE))
    page.locator("#toggle-Matrix").click()
    page.get_by_role("button", name="Lowest scores").click()
    press(page, "j", "d")
    expect(page).to_have_url(re.compile(re.escape("#pair/3?list=lowest-scores&matrix=1&reference=-1") + "$"))
    page.reload()
    expect(page.locator("[aria-pressed=true]")).to_have_text(["Lowest scores", "Matrix"])
    expect(page).to_have_title(re.compile("^Pair 3 · Word alignments"))


def test_findings_by_kind_and_file_with_their_words_marked(show):
    findings = [
        Finding("number", 0, "/a/b/x.po", "menu.open", "😀 10 of 12", "😀 90 von 12", ((2, 4),), ((2, 4),), "no", 31),
        Finding("tag", 0, "/a/b/x.po", "menu.open", MARKUP[0], "\x1b" + MARKUP[2], ((0, 9),), (), MARKUP[2], 31),
        Finding("empty", 1, "/a/c/y.po", 7, "%s die St_raße", "", (), (), "no target"),
        *(Finding("duplicate", k, "/a/c/y.po", k + 10, "%s ok", "%s حسنا جدا", (), (), "again") for k in range(2, 900)),
    ]
    page = show(findings_page(findings, title="memory", pairs=1000), width=375)
    expect(page.locator("#facts li")).to_have_text(["1,000 pairs", "900 with findings", "901 findings"])
    groups = ["All findings901", "A side is empty1", "Numbers differ1", "Tags differ1", "Duplicate898"]
    assert page.get_by_role("option").all_text_contents() == groups
    assert page.locator(".finding mark").all_text_contents() == ["10", "90", "</script>"]
    assert page.locator(".texts p").all_text_contents()[4:6] == [MARKUP[0], "\\x1b" + MARKUP[2]]
    assert page.locator(".texts p").last.get_attribute("dir") == "rtl"
    assert page.evaluate("[window.hit, document.images.length, document.documentElement.scrollWidth]") == [None, 0, 375]
    press(page, *"jjjj")
    expect(page.locator(".finding")).to_have_count(100)
    page.get_by_role("button", name="798 more findings").click()
    expect(page.locator(".finding")).to_have_count(600)
    page.fill("#search", "strasse")
    expect(page.get_by_role("option")).to_have_text(["All findings1", "A side is empty1"])
    expect(page.locator("mark.found")).to_have_text(["St_raße"])
    page.fill("#search", "a/b/x.po:31")
    expect(page.locator(".finding")).to_have_count(2)
    page.fill("#search", "x.po")
    page.get_by_role("link", name="b/x.po, line 31, id menu.open").first.click()
    expect(page.locator(".finding")).to_have_count(2)
    page.fill("#search", "")
    page.get_by_role("button", name="By file").click()
    page.reload()
    expect(page.get_by_role("option")).to_have_text(["c/y.po899", "b/x.po2"])
    expect(page.locator("main h2")).to_have_text("c/y.po")
    expect(show(findings_page([], title="memory", pairs=9)).locator("main")).to_have_text("No findings.")


def test_terms_with_their_variants_and_examples(show):
    example = Example("two command lines", "zwei Befehlszeilen", "/a/git.po", 12, (4, 17), (5, 18))
    variants = (
        Variant("command line", "Befehlszeile", "accepted", 3, (example,), (("note", MARKUP[2]),)),
        Variant("command line", "Kommandozeile", "forbidden", 1),
    )
    concepts = [Concept(variants, 0.9), Concept((Variant("line", "Zeile", count=9),), 0.5)]
    page = show(terms_page(concepts, title="git.po", languages=("en", "de")), width=375)
    expect(page.locator(".variant h3")).to_contain_text(["Befehlszeileaccepted75% · 3 times", "Kommandozeileforbidden"])
    expect(page.locator(".use mark")).to_have_text(["command lines", "Befehlszeilen"])
    expect(page.locator(".use > small, .note")).to_have_text([f"note: {MARKUP[2]}", "git.po, unit 12"])
    assert page.evaluate("[window.hit, document.images.length, document.documentElement.scrollWidth]") == [None, 0, 375]
    page.fill("#search", "zeile")
    expect(page.locator("#list b")).to_have_text(["line", "command line"])
    page.get_by_role("button", name="Forbidden").click()
    expect(page.locator("#list s")).to_have_text(["Kommandozeile"])
    expect(page).to_have_url(re.compile(re.escape("#term/1?list=forbidden&q=zeile") + "$"))


@pytest.fixture(scope="module")
def documents_view(tmp_path_factory):
    """The translation lacks a passage and leaves its end untranslated, and pair 71 is made doubtful."""
    english, german = sample_sentences("en")[:90], sample_sentences("de")[:90]
    left = sample_sentences("en")[200:202]
    folder = tmp_path_factory.mktemp("documents")
    (folder / "a.en.docx").write_bytes(docx([f"Here is the text {SENTENCE_MARKUP}", *english, *left]))
    (folder / "a.de.docx").write_bytes(
        docx([f"Hier ist der Satz {SENTENCE_MARKUP}", *german[:40], *german[46:], *left])
    )
    pairs = syntalign.sentences(folder / "a.en.docx", folder / "a.de.docx", threads=1)
    (documents,) = pairs._documents
    confidences = documents.beads.confidences.clip(0.9)
    confidences[76] = 0.3
    documents = documents._replace(beads=replace(documents.beads, confidences=confidences))
    return syntalign.view(replace(pairs, _documents=[documents]), no_map=True, threads=1)


@pytest.mark.parametrize("width", [1280, 375])
def test_doubtful_and_unpaired_places_are_marked_and_reached(show, documents_view, width):
    page = show(documents_view, width=width)
    source, target = page.locator("#passage-0 p").all()
    expect(source).to_contain_text(SENTENCE_MARKUP)
    assert source.bounding_box()["y"] == target.bounding_box()["y"] and target.bounding_box()["x"] > width / 2 - 1
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert [page.locator(f".passage.{mark}").count() for mark in ("unpaired", "doubtful")] == [8, 1]
    expect(page.locator("#count")).to_have_text("3 doubtful or unpaired places")
    for label in ("No partner", "Doubtful, 30%", "Untranslated"):
        page.get_by_role("button", name="Next").click()
        expect(page.locator(".passage[aria-current]")).to_contain_text(label)
        expect(page.locator(".passage[aria-current]")).to_be_in_viewport()
    expect(page.get_by_role("button", name="Next")).to_be_disabled()
    page.get_by_role("button", name="Previous").click()
    page.locator(".passage[aria-current] a").click()
    expect(page.locator("main h2")).to_have_text("Pair 71")
    page.get_by_role("link", name="Show in the documents").click()
    expect(page.locator("#passage-76[aria-current]")).to_be_in_viewport()


def test_a_page_of_chosen_pairs_lacks_the_rest(documents_view):
    assert "paragraph 50" in documents_view.html() and "paragraph 50" not in documents_view[:3].html()
