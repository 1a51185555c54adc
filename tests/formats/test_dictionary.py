import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

import syntalign
from syntalign.data.terms import Term
from syntalign.errors import InputError
from syntalign.formats.dictionary import read_dictionary, write_run_dictionary

ENTRIES = [("the", "die", 0.5, 12345), ("for", "für", 0.25, 3)]
CLEAN = "source\ttarget\tscore\tcount\nthe\tdie\t0.500000\t12345\nfor\tfür\t0.250000\t3\n"
CELLS = {
    "=1+1": "'=1+1",
    "-": "'-",
    "+49": "'+49",
    "@home": "'@home",
    '"': "'\"",
    "'-": "''-",
    " =a": "' =a",
    "a ": "'a ",
    "'s": "'s",
    "'": "'",
    'a"b': 'a"b',
    "New York": "New York",
    "e-mail": "e-mail",
}


def written(entries, keep_case=True):
    stream = io.BytesIO()
    terms = [Term(source, target, score, 1, 0.5, count, "A", "=B") for source, target, score, count in entries]
    write_run_dictionary(terms, stream, keep_case=keep_case)
    return stream.getvalue().decode()


def read_back(folder, text):
    (folder / "dictionary.tsv").write_bytes(text.encode())
    return list(read_dictionary(folder / "dictionary.tsv"))


def test_the_dictionary_of_run_starts_with_its_four_columns():
    assert written([("For", "FÜR", 0.25, 3)], keep_case=False).splitlines() == [
        "source\ttarget\tscore\tcount\tp(target|source)\tp(source|target)\tsource_example\ttarget_example"
        "\texample_file\texample_id",
        "for\tfür\t0.250000\t3\t1.000000\t0.500000\tA\t'=B\t\t",
    ]


def test_splitting_and_csv_readers_see_the_same_guarded_cells():
    text = written([(word, word, 1.0, 1) for word in CELLS])
    expected = [[cell, cell, "1.000000", "1", "1.000000", "0.500000", "A", "'=B", "", ""] for cell in CELLS.values()]
    assert [line.split("\t") for line in text.splitlines()[1:]] == expected
    assert list(csv.reader(io.StringIO(text), delimiter="\t"))[1:] == expected


@pytest.mark.parametrize("separator", "\t,;")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_guarded_words_survive_a_spreadsheet(tmp_path, separator, quoting):
    entries = [(word, ",;", 1.0, 1) for word in CELLS]
    again = io.StringIO()
    csv.writer(again, delimiter=separator, quoting=quoting).writerows(
        csv.reader(io.StringIO(written(entries)), delimiter="\t")
    )
    assert read_back(tmp_path, again.getvalue()) == entries


@given(st.lists(st.text("'\"=-+@ \t\n\xa0,;a", min_size=1, max_size=5), min_size=1))
def test_any_word_reads_back(tmp_path_factory, words):
    entries = [(word, word[::-1], 0.5, 2) for word in words]
    assert read_back(tmp_path_factory.getbasetemp(), written(entries)) == entries


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        "My glossary\t\t\t\n\n" + CLEAN.replace("\nfor", "\n\t\t\t\n  \nfor") + "\t\t\t\n",
        CLEAN.replace("für", " fu\u0308r "),
        "Count ;Note;SCORE;Target;Source\n12.345;common;0,5;die;the\n3,0;;25%;für;for\n",
        'source,target,score,count,\nthe,die,5E-1,"12,345.00",\nfor,für,.25,3.0,\n',
        CLEAN.replace("12345", "12\xa0345"),
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    assert read_back(tmp_path, text) == ENTRIES


def test_a_header_alone_is_an_empty_dictionary(tmp_path):
    assert read_back(tmp_path, written([])) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "found no header"),
        (CLEAN.partition("\n")[2], "found no header"),
        (CLEAN.replace("0.250000", "n/a"), "line 3: the score 'n/a'"),
        (CLEAN.replace("0.250000", "nan"), "line 3: the score 'nan'"),
        (CLEAN.replace("12345", "1.5"), "line 2: the count '1.5'"),
        (CLEAN + "\nTotal\t\t0.75\t12348\n", "line 5: a row needs a source word and a target word"),
        ("source,target,score,count\nthe,die,0,5,12\n", "line 2: the row has 5 cells, and the header 4"),
        (CLEAN + "a\tb\n", "line 4: the score ''"),
        (CLEAN.replace("the", '"'), "line 2: the row's quotes are broken"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_back(tmp_path, text)


def test_an_id_of_several_lines_leaves_a_row_on_one_line(tmp_path):
    catalogue = tmp_path / "de.po"
    catalogue.write_text('msgid "open\\n"\nmsgstr "offen\\n"\n', encoding="utf-8")
    syntalign.dictionary(catalogue, links=[[(0, 0)]], output=tmp_path / "terms.tsv")
    _, row = (tmp_path / "terms.tsv").read_text(encoding="utf-8").splitlines()
    assert row.startswith("open\toffen\t") and row.endswith("\topen\\n")
