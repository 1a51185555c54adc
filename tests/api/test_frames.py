"""Frames and their columns, with nulls and odd labels, wherever a call takes text."""

import json

import pandas as pd
import polars as pl
import pytest

import syntalign
from tests.api.test_glossary import ambiguous
from tests.linking.test_results import PAIRS

LIBRARIES = pytest.mark.parametrize("library", [pd, pl])
TAGGED = {"en": ["The <b>dog</b> sleeps.", None, "The king eats."], "de": ["Der Hund schläft.", "Der Mann", None]}


@pytest.fixture(scope="module")
def aligner():
    return syntalign.train(PAIRS, languages="en,de", threads=1)


@LIBRARIES
@pytest.mark.parametrize("column", [lambda cells: cells, list, iter])
def test_project_takes_columns_with_nulls(aligner, library, column):
    frame = library.DataFrame(TAGGED)
    found = syntalign.project(column(frame["en"]), column(frame["de"]), load=aligner)
    assert found == syntalign.project(frame, load=aligner) == ["Der <b>Hund</b> schläft.", "Der Mann", ""]


def test_project_names_rows_as_align_does_and_refuses_series_out_of_step(aligner, tmp_path):
    frame, output = pd.DataFrame(TAGGED, index=[7, 5, 6]), tmp_path / "out.jsonl"
    for sides in ((frame.en, frame.de), TAGGED.values()):
        syntalign.project(*sides, load=aligner, output=output)
        assert [json.loads(row)["id"] for row in output.read_text().splitlines()] == aligner.align(*sides).ids
    with pytest.raises(syntalign.InputError, match="out of step"):
        syntalign.project(frame.en, frame.de.sort_index(), load=aligner)


@LIBRARIES
@pytest.mark.parametrize("ids", [[2, None, 1], ["2", None, "1"]])
def test_a_null_id_does_not_become_another_rows(aligner, library, ids):
    links = aligner.align(library.DataFrame({"id": ids, "en": ["dog", "king", "man"], "de": ["Hund", "König", "Mann"]}))
    assert links.ids == links.to_frame("polars")["id"].to_list() == ids
    assert links.to_frame("pandas")["id"].isna().tolist() == [False, True, False]


@LIBRARIES
def test_a_frame_is_a_glossary(library, caplog):
    def first_links(glossary):
        return syntalign.align(*ambiguous(), languages="en,de", glossary=glossary, threads=1)[0]

    terms = {"note": ["a", "b", "c"], "de": ["zzz", "vvv", None], "en": ["one", "two", "three"]}
    assert first_links(library.DataFrame(terms)) == [(0, 1), (1, 0)] != first_links(None)
    assert "translation is missing: 1" in caplog.text
    found = syntalign.dictionary([("one", "zzz"), ("two", "vvv")] * 50, links=[[(0, 0)]] * 100)
    assert first_links(found.to_frame(library.__name__)) == first_links(found) == [(0, 1), (1, 0)]


@pytest.mark.parametrize("null", [None, float("nan"), pd.NA])
def test_a_null_in_one_pair_is_an_empty_sentence(aligner, null, caplog):
    pair = aligner.align_pair("The dog", null)
    assert (pair.source_words, pair.target_text, pair.links) == (["The", "dog"], "", [])
    assert aligner.align_pair(null, null).source_words == aligner.align_pair(null, ["Hund"]) == []
    assert not caplog.text
