"""Two documents side by side, in headless Chromium."""

from dataclasses import replace

import pytest

import syntalign
from tests.document_files import docx, sample_sentences
from tests.report.test_browser import expect, pytestmark, show, tab  # noqa: F401

MARKUP = '<img src=x onerror="alert(1)"></script> 4711.'


@pytest.fixture(scope="module")
def view(tmp_path_factory):
    """The translation lacks a passage and leaves its end untranslated, and pair 71 is made doubtful."""
    english, german = sample_sentences("en")[:90], sample_sentences("de")[:90]
    left = sample_sentences("en")[200:202]
    folder = tmp_path_factory.mktemp("documents")
    (folder / "a.en.docx").write_bytes(docx([f"Here is the text {MARKUP}", *english, *left]))
    (folder / "a.de.docx").write_bytes(docx([f"Hier ist der Satz {MARKUP}", *german[:40], *german[46:], *left]))
    pairs = syntalign.sentences(folder / "a.en.docx", folder / "a.de.docx", threads=1)
    (documents,) = pairs._documents
    confidences = documents.beads.confidences.clip(0.9)
    confidences[76] = 0.3
    documents = documents._replace(beads=replace(documents.beads, confidences=confidences))
    return syntalign.view(replace(pairs, _documents=[documents]), no_map=True, threads=1)


@pytest.mark.parametrize("width", [1280, 375])
def test_doubtful_and_unpaired_places_are_marked_and_reached(show, view, width):  # noqa: F811
    page = show(view, width=width)
    source, target = page.locator("#passage-0 p").all()
    expect(source).to_contain_text(MARKUP)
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


def test_a_page_of_chosen_pairs_lacks_the_rest(view):
    assert "paragraph 50" in view.html() and "paragraph 50" not in view[:3].html()
