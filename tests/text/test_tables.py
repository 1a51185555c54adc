import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntalign.corpus.reading import read
from syntalign.errors import InputError
from syntalign.text.delimited import Row, read_rows, rows_of
from tests.translators_files import PAIRS, pairs, saved

ROWS = [*PAIRS, ("Two\nlines", "Zwei\n\nZeilen")]


def table(rows, separator=",", **options):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, **options).writerows(rows)
    return stream.getvalue()


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "rows",
    [
        [("en", "de"), *ROWS],
        [("Texts, checked; final", ""), (), ("Exported:", "1 May"), ("English", "German"), *ROWS],
        [
            ("ID", "No.", "de", "Source", "source_id", "Target", "Comment"),
            *((1, 2, "", a, 3, x, "a, b") for a, x in ROWS),
        ],
        [("id", "source", "en", "de"), *((7, "Europarl", *pair) for pair in ROWS)],
        [("", "en", "de", ""), ("", "", "", ""), *(("", *pair, "") for pair in ROWS), ()],
        [("en", "de"), *ROWS[:2], ("en", "de"), *ROWS[2:]],
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, rows, separator):
    assert pairs(saved(tmp_path, table(rows, separator))) == ROWS
    assert pairs(saved(tmp_path, table(rows, separator, quoting=csv.QUOTE_ALL).encode("utf-16"))) == ROWS
    assert pairs(saved(tmp_path, f"sep={separator}\r\n{table(rows, separator)}".encode("utf-8-sig"))) == ROWS


@pytest.mark.parametrize(
    ("header", "languages"),
    [
        ("EN-us,de_DE", ("en-US", "de-DE")),
        ("eng,deu", ("en", "de")),
        (" English (United States) , German (de-CH)", ("en-US", "de-CH")),
        ("Englisch,Deutsch", ("en", "de")),
        ("日本語,Français", ("ja", "fr")),
        ("text_en,de_text", ("en", "de")),
        ("Source text (en),Target [de]", ("en", "de")),
        ("English,Translation", ("en", None)),
        ("src,tgt", (None, None)),
        ("src_text,tgt_text", (None, None)),
        ("sourceString,targetString", (None, None)),
        ("sentence1\tsentence2", (None, None)),
        ("Text A,Text B", (None, None)),
        ("text_a\ttext_b", (None, None)),
        ("input,output", (None, None)),
        ("english,non_english", ("en", None)),
        ("en,id", ("en", "id")),
    ],
)
def test_names_of_columns(tmp_path, header, languages):
    separator = "\t" if "\t" in header else ","
    bitext = read(saved(tmp_path, f"{header}\nA house.{separator}Ein Haus.\n"))
    assert (len(bitext), bitext.source.sentence(0), bitext.languages) == (1, ["A", "house", "."], languages)


def test_numbered_titles_are_a_header_only_at_the_top(tmp_path):
    path = saved(tmp_path, "My corpus\nlang1\tlang2\ttext1\ttext2\nen\tde\tyes\tja\n")
    assert pairs(path) == pairs(path, columns="3,4") == [("yes", "ja")]
    assert len(read(saved(tmp_path, "Text 1\tTexte 1\ninput\toutput\n"))) == 2


@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r\r\n"])
def test_a_cell_keeps_its_own_line_ends(tmp_path, separator, end):
    rows = [("One\r\ntwo\nthree", "Eins\r\n\r\nzwei"), ("a", "x")]
    path = saved(tmp_path, table([("en", "de"), *rows], separator, lineterminator=end).encode())
    assert pairs(path) == rows
    assert read(path).source.sentence(0) == read(path, keep_text=True).source.sentence(0) == ["One", "two", "three"]


def test_languages_choose_columns(tmp_path):
    path = saved(tmp_path, "id,Suomi,English,fr,Remark\n1,talo,house,maison,ok\n")
    assert pairs(path, languages="fr,fi") == [("maison", "talo")]
    assert pairs(path, languages="remark,English") == [("ok", "house")]
    with pytest.raises(InputError, match=r"line 1: .*English, fr; choose two of them with `languages`"):
        read(saved(tmp_path, "de,English,fr\nHaus,house,maison\n"))
    assert pairs(saved(tmp_path, "target,source\nx,a\n"), languages="en,de") == [("a", "x")]


def test_quotes_in_a_script_s_tab_separated_file_are_text(tmp_path):
    rows = [('"Well, I', '"Nun, ich'), ("came", "kam"), ('home."', 'heim."'), ('"Yes"', 'Ein "Ja"')]
    assert pairs(saved(tmp_path, "".join(f"{a}\t{x}\n" for a, x in [("en", "de"), *rows]))) == rows
    late = [("a", "x")] * 300 + [('"Well, I', "Nun, ich"), ('came."', "kam.")]
    assert pairs(saved(tmp_path, "".join(f"{a}\t{x}\n" for a, x in [("en", "de"), *late]))) == late


def test_a_list_of_short_words_has_no_header(tmp_path):
    words = [("no", "nein"), ("it", "es"), ("", ""), ("German", "Deutsch"), ("en,de", "x")]
    assert pairs(saved(tmp_path, "".join(f"{a}\t{x}\n" for a, x in words))) == words


def test_two_columns_need_no_header_in_a_csv_file(tmp_path, caplog):
    assert pairs(saved(tmp_path, table(ROWS, ";"), "a.csv")) == ROWS
    assert "no header" in caplog.text
    assert pairs(saved(tmp_path, "a , b , c\tx , y\n", "tabs.csv")) == [("a , b , c", "x , y")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("en,de\na,x\nyes, now,ja\n", "line 3: the row has 3 cells"),
        ('en,de\n"a\nb",x\n"open,y\nc,z\n', "line 4: the row's quotes are broken"),
        ("1,a,x\n2,b,y\n", "line 1: the table has 3 columns and no header"),
        ("one\ntwo; three\nfour\n", "one language"),
    ],
)
def test_faults_are_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path, content, "a.csv"))


def test_rows_know_their_lines(tmp_path):
    path = saved(tmp_path, 'sep=|\nTitle\n\n"a\nb"|0,5\n|\nc|1\n')
    assert list(read_rows(path)) == [Row(2, ["Title"]), Row(4, ["a\nb", "0,5"]), Row(7, ["c", "1"])]


@given(
    st.lists(st.lists(st.text('ab",;\n', min_size=1).map("x{}".format), min_size=2, max_size=3)),
    st.sampled_from(",;\t"),
)
def test_whatever_csv_writes_is_read_back(rows, separator):
    lines = table(rows, separator, lineterminator="\n").split("\n")
    assert [row.cells for row in rows_of(lines, separator, "name")] == rows
