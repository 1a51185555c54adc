"""The page, in headless Chromium."""

import shutil

import numpy as np
import pytest

import syntalign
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


@pytest.fixture(scope="module")
def tab():
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM)
        yield browser.new_page()
        browser.close()


@pytest.fixture
def show(tab, tmp_path):
    """Opens a view. The page may raise nothing, log nothing (as a breach of its policy would) and load nothing."""
    faults, path = [], tmp_path / "page.html"
    listeners = {
        "pageerror": lambda error: faults.append(error.stack),
        "console": lambda message: faults.append(message.text),
        "request": lambda request: request.url.startswith(path.as_uri()) or faults.append(request.url),
    }

    def opened(view, address="", width=1280):
        view.save(path)
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(path.as_uri() + address)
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
    page.fill("#search", "zebra")
    expect(page.locator("#count")).to_have_text("Nothing on this page")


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
    expect(page.locator("main")).to_contain_text("no such pair or word")
    for number in (1, 2, 3):
        press(page, "j", "w", "ArrowDown", "t", "m", "m")
        expect(page.locator("main h2")).to_have_text(f"Pair {number}")


def test_a_pair_shows_its_file_and_id_and_is_found_by_it(show, tmp_path):
    page = show(view_with_ids(tmp_path), "#pair/2")
    expect(page.locator(".origin")).to_have_text("memory.csv, id <b>7\\x1b")
    page.locator("#search").fill("menu.open")
    expect(page.locator("#list .name")).to_have_text(["1 · memory.csv, id menu.open"])
