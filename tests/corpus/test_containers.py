"""Parquet, JSON Lines, workbooks, zips, folders and several files."""

import csv
import datetime
import gzip
import io
import json
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

import syntalign
from syntalign.cli.main import app
from syntalign.corpus import archives
from syntalign.corpus.reading import ReadOptions, read
from syntalign.corpus.writing import Copies
from syntalign.data.sampling import bitext_rows
from syntalign.data.terms import Term
from syntalign.errors import InputError, SyntalignError, UsageError
from syntalign.formats.dictionary import read_dictionary, write_dictionary
from syntalign.formats.glossary import read_glossary
from tests.naive.reading import sentences
from tests.translators_files import FILES, PAIRS, pairs, saved, tmx

CASES = Path(__file__).parent / "cases"
ROWS = [(7, "The house, at last.", "Endlich das Haus."), (8, "Alone", None), (9, " A <b>green</b>\ntea", "Grüner Tee")]
RECORDS = [dict(zip(("id", "en", "de"), row, strict=True)) for row in ROWS]
NESTED = [{"id": key, "translation": {"en": en, "de": de}} for key, en, de in ROWS]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def invoke(*arguments, **options):
    return CliRunner().invoke(app, list(map(str, arguments)), **options)


def parquet(records, **types):
    table = pa.Table.from_pylist(records)
    table = table.cast(pa.schema([(field.name, types.get(field.name, field.type)) for field in table.schema]))
    pq.write_table(table, stream := io.BytesIO(), row_group_size=2)
    return stream.getvalue()


def jsonl(records, end="\n"):
    return "".join(json.dumps(record) + end for record in records)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def table(rows):
    csv.writer(stream := io.StringIO()).writerows(rows)
    return stream.getvalue()


def zipped(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def folder(files, name="corpus"):
    for within, content in files.items():
        Path(name, within).parent.mkdir(parents=True, exist_ok=True)
        saved(Path(name), content, within)
    return Path(name)


def catalogue(language, translation):
    header = f'msgid ""\nmsgstr "Language: {language}\\n"\n\n' if language else ""
    return f'{header}msgid "Open"\nmsgstr "{translation}"\n'


def divide(source, keep, kept, rejected, **options):
    origins = read(source, **options).origins
    Copies(source, None, [kept], [rejected], ReadOptions(**options).request()).write(keep, origins)


CONTAINERS = {
    "flat.parquet": lambda: parquet(RECORDS),
    "large.parquet": lambda: parquet(RECORDS, en=pa.large_string(), id=pa.string()),
    "coded.parquet": lambda: parquet(RECORDS, en=pa.dictionary(pa.int32(), pa.string())),
    "nested.parquet": lambda: parquet(NESTED),
    "packed.parquet.gz": lambda: gzip.compress(parquet(NESTED)),
    "flat.jsonl": lambda: "\ufeff\r\n" + jsonl(RECORDS, "\r\n\r\n"),
    "nested.jsonl": lambda: jsonl(NESTED).rstrip(),
    "line.json": lambda: json.dumps(RECORDS),
    "indented.json": lambda: "\ufeff" + json.dumps(NESTED, indent=2, ensure_ascii=False).replace("\n", "\r\n"),
    "array.zip": lambda: zipped({"t.json": json.dumps(NESTED), "dataset_info.json": "{}", "state.json": "{}"}),
    "viewed.parquet": lambda: parquet(RECORDS, en=pa.string_view()),
    "hive.parquet": lambda: parquet(RECORDS, en=pa.binary(), de=pa.binary()),
    "flattened.csv": lambda: table([("id", "translation.en", "translation.de"), *ROWS]),
    "book.xlsx": lambda: workbook(
        About=[["Read me"], ["Made", "today"]], Text=[["Our texts"], [], ["ID", "English", "German"], *ROWS, []]
    ),
    "table.csv": lambda: table([("id", "en", "de"), *ROWS]),
    "mac.zip": lambda: zipped({"a/t.jsonl": jsonl(NESTED), "__MACOSX/a/._t.jsonl": "\0\5", "a/README": "Hello"}),
    "shards.zip": lambda: zipped({"0.parquet": parquet(RECORDS[:2]), "1.parquet": parquet(NESTED[2:])}),
}


@pytest.mark.parametrize("name", CONTAINERS)
@pytest.mark.parametrize("keep_text", [False, True])
def test_the_same_text_gives_the_same_tokens_and_ids(name, keep_text):
    bitext = read(saved(Path(), CONTAINERS[name](), name), keep_text=keep_text)
    plain = read(["The house, at last.", "Alone", "A green tea"], [row[2] or "" for row in ROWS], tokenize=True)
    for ours, theirs in ((bitext.source, plain.source), (bitext.target, plain.target)):
        assert sentences(ours) == sentences(theirs)
        assert np.array_equal(ours.tokens.values, theirs.tokens.values)
    assert bitext.languages == ("en", "de") and bitext.files == (Path(name).absolute(),)
    expected = ["7", "8", "9"] if name in ("table.csv", "flattened.csv", "large.parquet") else [7, 8, 9]
    assert [bitext.origin(pair).id for pair in range(3)] == expected


@pytest.mark.parametrize("name", CONTAINERS)
def test_each_is_written_back(name):
    divide(saved(Path(), CONTAINERS[name](), name), [False, True, True], f"kept-{name}", f"bad-{name}")
    everything = pairs(name)
    assert (pairs(f"kept-{name}"), pairs(f"bad-{name}")) == (everything[1:], everything[:1])
    assert int(read(f"kept-{name}").origin(1).id) == 9


@pytest.mark.parametrize("name", ["nested.parquet", "nested.jsonl", "book.xlsx", "table.csv"])
def test_a_pipe_comes_in_batches_that_know_their_rows(name, monkeypatch):
    content = saved(Path(), CONTAINERS[name](), name).read_bytes()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(content))))
    monkeypatch.setattr("syntalign.corpus.reading._PAIRS_IN_A_BATCH", 2)
    first, second = ReadOptions().batches("-", None)
    assert (len(first), second.origin(0)[1:]) == (2, read(name).origin(2)[1:])


def test_results_carry_their_rows_id_and_fit_the_cell_as_written():
    saved(Path(), "0-0\n\n0-0 2-1 3-2\n", "links")
    path, options = CASES / "verses.csv", ["--languages", "en,de", "--to", "offsets"]
    records = list(map(json.loads, invoke("convert", "links", "--source", path, *options).stdout.splitlines()))
    assert [(record["file"], record["id"]) for record in records] == [(str(path), f"v{k}") for k in (1, 2, 3)]
    cell = records[2]["source_text"]
    assert cell == "  Use the <b>new</b> report."
    assert [cell[slice(*span)] for span, _ in records[2]["offsets"]] == ["Use", "new", "report"]
    assert syntalign.link_offsets(path, languages="en,de", links="links")[2][1][0] == (13, 16)


def test_origins_and_raw_text_survive_taking_rows_swapping_and_preparing():
    path = folder({"a.tsv": "id\ten\tde\nx\tYes.\tJa.\n", "b.csv": "en,de\n\nNo.,Nein.\nOh.,Ach.\n"})
    bitext = read(path, keep_text=True)
    expected = [(str(path / "b.csv"), 4, 4), (str(path / "a.tsv"), 2, "x")]
    taken = bitext_rows(bitext.swapped(), np.array([2, 0]))
    assert (list(taken.origins), list(taken.source.written)) == (expected, ["Ach.", "Ja."])
    prepared = syntalign.prepare(taken, output="prepared")
    assert (list(prepared.origins), prepared.source.tokenizer) == (expected, bitext.source.tokenizer)


def test_lines_need_no_room_for_their_origins():
    origins = read(saved(Path(), "a ||| x\n" * 5000)).origins
    assert (len(origins.runs), origins.ids, origins[4999]) == (1, None, ("input", 5000, 5000))


def test_prepared_corpora_of_every_version_open():
    fixtures = Path(__file__).parents[1] / "fixtures"
    assert read(fixtures / "prepared-1").origin(0) == (None, 1, 1)
    bitext = read(fixtures / "prepared-2")
    assert (bitext.origin(1), bitext.source.tokenizer) == (("verses.csv", 3, "v2"), "rules-1")
    assert bitext.source.sentence(1) == ["The", "dog", "sleeps", "."]
    assert list(read(fixtures / "prepared-3").source.tags) == [["</b>", "<b>"], []]


@pytest.mark.parametrize(("name", "columns"), [("tatoeba.tsv", "2,4"), ("bicleaner.tsv", "3,4")])
def test_an_error_names_the_likely_columns(name, columns):
    with pytest.raises(InputError, match=f'try `columns="{columns}"'):
        read(CASES / name)
    assert pairs(CASES / name, columns=columns)[0] == ("The bread is fresh.", "Das Brot ist frisch.")
    with pytest.raises(InputError, match=f"4 columns, and not 2 and 9; .*{columns}"):
        read(CASES / name, columns=(2, 9))


@pytest.mark.parametrize("columns", ["Answer,question", "3,2"])
@pytest.mark.parametrize("make", [parquet, jsonl, table, lambda rows: workbook(Sheet=rows)])
def test_columns_go_by_title_or_number(make, columns):
    rows = [("id", "question", "answer", "url"), (1, "Is it so?", "It is so.", "https://example.org/a")]
    path = saved(Path(), make([dict(zip(*rows, strict=True))] if make in (parquet, jsonl) else rows), "t.csv")
    assert pairs(path, columns=columns) == [("It is so.", "Is it so?")]
    with pytest.raises(InputError, match="try `columns="):
        read(path)


@pytest.mark.parametrize("columns", ["2", "0,1", "2,2", "a,"])
def test_columns_are_two(columns):
    with pytest.raises(UsageError, match="`columns` needs"):
        read(CASES / "tatoeba.tsv", columns=columns)


def test_files_that_were_refused_as_bad_utf8():
    assert len(read(CASES / "memory.tmx.zip")) == 1
    assert len(read(CASES / "one.parquet")) and read_glossary(CASES / "glossary.xlsx")


def test_an_opus_zip_is_read_and_filtered():
    files = {"B.de-en.de": "ja\nnein\n", "B.de-en.en": "yes\nno\n", "B.de-en.xml": "<cesAlign/>", "LICENSE": "Free"}
    path = saved(Path(), zipped(files), "de-en.txt.zip")
    assert (pairs(path)[0], read(path).languages) == (("ja", "yes"), ("de", "en"))
    divide(path, [False, True], "kept.zip", "bad", languages="en,de")
    assert zipfile.ZipFile("kept.zip").namelist() == ["B.de-en.en", "B.de-en.de", "LICENSE"]
    assert (pairs("kept.zip", languages="en,de"), pairs("bad")) == ([("no", "nein")], [("ja", "yes")])


def test_a_locale_tree_is_read_in_one_language():
    files = {
        "de/LC_MESSAGES/a.po": catalogue("de", "Öffnen"),
        "de/LC_MESSAGES/b.po": catalogue(None, "Auf"),
        "de_CH/LC_MESSAGES/a.po": catalogue("de_CH", "Uf"),
        "en_GB/LC_MESSAGES/a.po": catalogue("en_GB", "Open up"),
        "fr/LC_MESSAGES/a.po": catalogue(None, "Ouvrir"),
        "a.pot": catalogue(None, ""),
        "stats.csv": "a,b\n",
        "README.md": "Hello",
    }
    path = folder(files)
    assert pairs(path, languages="en,de") == [("Open", "Öffnen"), ("Open", "Auf")]
    assert pairs(path, languages="fr,en") == [("Ouvrir", "Open")]
    for languages in (None, "de,fr"):
        with pytest.raises(InputError, match='languages="en,'):
            read(path, languages=languages)
    divide(path, [True, False], "kept", "bad", languages="en,de")
    assert (pairs("kept", languages="en,de"), pairs("bad")) == ([("Open", "Öffnen")], [("Open", "Auf")])
    assert Path("kept/fr/LC_MESSAGES/a.po").read_text() == files["fr/LC_MESSAGES/a.po"]


def test_several_files_are_one_corpus_in_the_first_ones_direction():
    names = ["memory.tmx", "messages.po", "back.tmx"]
    folder(FILES | {"back.tmx": tmx({"de": "Ja", "en": "Yes"}, header='srclang="de"')}, ".")
    assert pairs(names) == [*PAIRS, *PAIRS, ("Yes", "Ja")]
    assert len(read("table.csv", "table.tsv")) == len(read("second.xlf", "messages.po")) == 6
    records = map(json.loads, invoke("align", *names, "--format", "jsonl", "--threads", 1).stdout.splitlines())
    assert [record["file"] for record in records][::3] == names
    command = ["filter", *names, "-o", "kept", "--threshold", 0, "--threads", 1]
    assert invoke(*command).exit_code == 0 and len(read("kept")) == 7
    Path("kept/back.tmx").write_text("edited")
    assert invoke(*command).exit_code and Path("kept/back.tmx").read_text() == "edited"
    with pytest.raises(SyntalignError, match=r"messages\.po"):
        syntalign.score(names, output="messages.po")


@pytest.mark.parametrize(("output", "is_fine"), [("kept.tmx", True), ("kept.csv", False), ("kept.jsonl", False)])
def test_a_copy_is_named_for_the_format_that_was_read(output, is_fine):
    result = invoke("filter", saved(Path(), FILES["memory.tmx"], "memory.xml"), "-o", output, "--threads", 1)
    assert (result.exit_code == 0, Path(output).exists()) == (is_fine, is_fine)


def test_a_models_languages_prefer_their_variety_and_take_another():
    reading = ReadOptions(model_languages=("en-GB", "de"))
    both = saved(Path(), tmx({"en-US": "color", "en-GB": "colour", "de": "Farbe"}))
    assert sentences(reading.read(both).source) == [["colour"]]
    assert reading.read(saved(Path(), "de,en-US,fr\nFarbe,color,couleur\n")).languages == ("en-US", "de")
    with pytest.raises(InputError, match="The model is for en-GB and de"):
        reading.read(saved(Path(), parquet([{"en": "a", "fr": "b"}])))


def test_a_filtered_workbook_keeps_its_sheets_types_and_formulas():
    day = datetime.datetime(2020, 5, 1)
    rows = [["Title"], ["en", "de", "day", "size"], ["No", "Ja", day, "=LEN(A3)"], [1999, 2.5, day, "=LEN(A4)"]]
    path = saved(Path(), workbook(A=rows, Notes=[["x"]], B=[["de", "en"], ["Tee", "Tea"]]), "in.xlsx")
    assert pairs(path) == [("No", "Ja"), ("1999", "2.5"), ("Tea", "Tee")]
    assert [origin.id for origin in read(path).origins] == ["A!3", "A!4", "B!2"]
    divide(path, [False, True, True], "kept.xlsx", "bad.xlsx")
    kept, bad = openpyxl.load_workbook("kept.xlsx"), openpyxl.load_workbook("bad.xlsx")
    assert (kept.sheetnames, bad.sheetnames) == (["A", "Notes", "B"], ["A", "B"])
    assert list(kept["A"].values)[2:] == [(1999, 2.5, day, "=LEN(A3)")]
    assert list(bad["A"].values) == [tuple(rows[1]), ("No", "Ja", day, "=LEN(A2)")]


def test_a_dictionary_as_a_workbook_keeps_its_text():
    words = ["=1+1", "007", "#N/A", "a\x0bb"]
    with Path("terms.xlsx").open("wb") as stream:
        write_dictionary([Term(word, "x", 0.5, 0.5, 0.5, 2, "", "") for word in words], "xlsx", [], stream)
    assert {cell.data_type for cell in openpyxl.load_workbook("terms.xlsx").active["A"]} == {"s"}
    assert [(row.source, row.count) for row in read_dictionary("terms.xlsx")] == [(word, 2) for word in words]
    assert read_glossary("terms.xlsx")[1][:3] == ("007", "x", 0.5)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"%PDF-1.7\n\xe2\xe3", "a PDF document"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", r"\.xls"),
        (b"\xde\x12\x04\x95\0\0\0\0", "msgunfmt"),
        (b"\x01\x02\xfe\x03", "a binary file"),
        (zipped({"word/document.xml": ""}), "a Word document"),
        (zipped({"xl/workbook.xml": ""}), "the workbook cannot be read"),
        (zipped({"a.c": "", "b.c": ""}), "found no corpus"),
        (zipped({"a.po": "x" * 99})[:-30], "cut short"),
        (parquet(RECORDS)[:-9], "Parquet file cannot be read"),
        (parquet([{"en": ["a"], "de": "x"}]), "line 1: a cell holds a list"),
        (jsonl(RECORDS) + "{", "line 4: this is not JSON"),
        ('{"en": "\\ud800", "de": "x"}', "line 1: .*half of a character"),
        ('[\n{"en": "a", "de": "x"},\n{"en": "a" "de": "x"}]', "line 3: this is not JSON"),
        ('[{"en": "a", "de": "x"}', "this is not JSON"),
        ('[{"en": "a", "de": "x"}]\n[{"en": "b"}]', "more follows the array"),
        ('[{"en": "a", "de": "x"}, 1]', "needs to be an object"),
        ('{"en":{"0":"a","1":"b"},"de":{"0":"x","1":"y"}}', "not a list of pairs"),
        (table([("id", "translation"), (1, NESTED[0]["translation"])]), "'id' holds ids"),
        (parquet([{"id": 1, "en": "a"}]), "'id' holds ids"),
    ],
    ids=range(19),
)
def test_what_cannot_be_read_is_named(content, message):
    with pytest.raises(InputError, match=message):
        read(saved(Path(), content))


def test_an_archive_is_bounded_and_its_names_stay_inside(monkeypatch):
    divide(saved(Path(), zipped({"../../a.po": catalogue("de", "Auf")})), [True], "kept", "bad")
    assert Path("kept/a.po").exists()
    monkeypatch.setattr(archives, "_SMALL_BYTES", 1000)
    for name in ("a.tsv", "xl/workbook.xml"):
        with pytest.raises(InputError, match="200 times its packed size"):
            read(saved(Path(), zipped({name: "a\tx\n" * 100_000})))


@pytest.mark.parametrize("size", [17, 1 << 18])
def test_a_json_array_is_read_in_pieces_and_copied_as_written(size, monkeypatch):
    monkeypatch.setattr("syntalign.text.lines._BLOCK_BYTES", size)
    items = ['\n  ["a], [b", "Tür"]', '\n  [\n"c",  "ü\\u00fc"]', ' ["d", "z"]']
    path = saved(Path(), f"[{' ,'.join(items)}\n]\n", "a.json")
    assert pairs(path) == [("a], [b", "Tür"), ("c", "üü"), ("d", "z")]
    assert [origin[1:] for origin in read(path).origins] == [(2, 1), (3, 2), (4, 3)]
    divide(path, [True] * 3, "kept.json", "bad.json")
    assert (Path("kept.json").read_text(), Path("bad.json").read_text()) == (f"[{','.join(items)}\n]\n", "[]\n")


@pytest.mark.parametrize("name", ["id", None])
def test_ids_that_pandas_stores_as_a_range_are_read_and_copied(name):
    pd = pytest.importorskip("pandas")
    pd.DataFrame(RECORDS, pd.RangeIndex(10, 16, 2, name=name), ["en", "de"]).to_parquet("a.parquet")
    assert [origin.id for origin in read("a.parquet").origins] == [10, 12, 14]
    divide("a.parquet", [True, False, True], "kept.parquet", "bad.parquet")
    index = pd.read_parquet("kept.parquet").index
    assert (index.name, list(index)) == (name, [10, 14])


@pytest.mark.parametrize("header", ["0,1\n", ",0,1\n7,"])
def test_the_numbers_that_pandas_gives_to_columns_are_a_header(header):
    assert pairs(saved(Path(), f"{header}Yes,Ja\n", "a.csv")) == [("Yes", "Ja")]


def test_a_folder_of_parquet_files_may_be_named_like_one():
    path = folder({"part=0/a.parquet": parquet(RECORDS), "_SUCCESS": ""}, "data.parquet")
    divide(path, [True, False, True], "kept.parquet", "bad.parquet")
    assert pq.read_table("kept.parquet")["id"].to_pylist() == [7, 9]


@pytest.mark.parametrize(
    "names", [("My text_EN.TXT", "My text_de-DE.TXT"), ("English.txt", "German.txt"), ("a.src", "a.tgt")]
)
def test_sides_are_found_by_the_names_that_people_give_them(names):
    path = saved(Path(), zipped(dict(zip(names, ["Yes\r\n", "Ja\r\n"], strict=True))), "a.zip")
    assert pairs(path, languages="en,de") == [("Yes", "Ja")]


def test_files_with_both_sides_are_no_sides_by_their_names():
    assert len(read(folder({"a_de.txt": "Yes\tJa\n", "a_fr.txt": "Yes\tOui\n"}))) == 2


def test_a_filtered_workbook_keeps_its_look_links_and_rules():
    book = openpyxl.load_workbook(io.BytesIO(workbook(A=[["en", "de"], *PAIRS], Notes=[["x"]])))
    sheet, red = book["A"], openpyxl.styles.Font(color="FFFF0000")
    sheet["A4"].font, sheet["B4"].hyperlink, sheet["B2"].hyperlink = (
        red,
        "https://example.org/4",
        "https://example.org/2",
    )
    sheet.column_dimensions["B"].width = book["Notes"].column_dimensions["A"].width = 55
    sheet.conditional_formatting.add("A3:A4", openpyxl.formatting.rule.FormulaRule(["$B3=1"], font=red))
    for cells in ("B2", "B4:B1048576"):
        sheet.add_data_validation(openpyxl.worksheet.datavalidation.DataValidation("list", '"a,b"', sqref=cells))
    book.save("in.xlsx")
    divide("in.xlsx", [False, True, True], "kept.xlsx", "bad.xlsx")
    sheet, notes = openpyxl.load_workbook("kept.xlsx")
    assert (sheet["A3"].font.color.rgb, notes["A1"].value) == ("FFFF0000", "x")
    assert [cell.hyperlink and cell.hyperlink.target for cell in sheet["B"]] == [None, None, "https://example.org/4"]
    assert sheet.column_dimensions["B"].width == notes.column_dimensions["A"].width == 55
    assert [(str(each.sqref), each.rules[0].formula) for each in sheet.conditional_formatting] == [("A2:A3", ["$B2=1"])]
    assert [str(check.sqref) for check in sheet.data_validations.dataValidation] == ["B3:B1048576"]


def test_a_workbook_with_macros_keeps_them_and_its_suffix():
    path = saved(Path(), workbook(A=[["en", "de"], *PAIRS]), "in.xlsm")
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("xl/vbaProject.bin", "code")
    divide(path, [False, True, True], "kept.xlsm", "bad.xlsm")
    assert zipfile.ZipFile("kept.xlsm").read("xl/vbaProject.bin") == b"code"
    with pytest.raises(UsageError, match="promises"):
        divide(path, [True] * 3, "kept.xlsx", "bad.xlsx")


UNEVEN = [("a b", "x y"), ("alone", ""), ("", "allein"), ("a " * 1025, "x"), ("a " * 1025, "")]
LAYOUTS = {
    "a.txt": lambda: "".join(f"{a} ||| {x}\n" for a, x in UNEVEN),
    "bare.tsv": lambda: "".join(f"{a}\t{x}\n" for a, x in UNEVEN),
    "a.tsv": lambda: "".join(f"{a}\t{x}\n" for a, x in [("en", "de"), *UNEVEN]),
    "a.csv": lambda: table(UNEVEN),
    "a.xlsx": lambda: workbook(A=[("en", "de"), *UNEVEN]),
    "a.jsonl": lambda: jsonl({"en": a or None, "de": x} for a, x in UNEVEN),
    "a.json": lambda: json.dumps(UNEVEN),
    "a.parquet": lambda: parquet([{"en": a or None, "de": x} for a, x in UNEVEN]),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_an_empty_side_is_rejected_and_a_pair_too_long_to_judge_is_kept(name, caplog):
    path = saved(Path(), LAYOUTS[name](), name)
    keep = syntalign.filter_pairs(path, output=f"kept-{name}", threshold=1e-6, threads=1)
    assert keep.tolist() == [True, False, False, True, False] and len(read(f"kept-{name}")) == 2
    assert "kept without being judged: 1, of which the first is pair 4" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_a_members_name_needs_no_flag_for_its_encoding(encoding):
    name = "Über.tsv".encode(encoding)
    content = zipped({"x" * len(name): "Yes\tJa\n"}).replace(b"x" * len(name), name)
    assert read(saved(Path(), content, "a.zip")).origin(0).file == "a.zip/Über.tsv"
