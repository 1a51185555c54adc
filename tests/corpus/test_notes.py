"""The notes that `filter` writes beside marked and rejected pairs, and the text that `check` fetches again."""

import json
import zipfile

import numpy as np
import pytest

from syntalign.corpus.reading import ReadOptions, read
from syntalign.corpus.rereading import WrittenPairs
from syntalign.corpus.writing import Copies
from syntalign.errors import InputError, UsageError
from tests.translators_files import FILES, PAIRS, pairs, saved, tmx, xliff1, xliff2

NOTE = 'number: <b> & "10"; 90, =1'
RECORDS = [{"a": source, "b": target} for source, target in PAIRS]
ALL = FILES | {
    "bare.tsv": "".join(f"{source}\t{target}\r\n" for source, target in PAIRS),
    "bare.csv": "".join('"{}";{}\n'.format(source.replace('"', '""'), target) for source, target in PAIRS),
    "rows.jsonl": "".join(json.dumps(record) + "\n" for record in RECORDS),
    "objects.json": json.dumps(RECORDS, indent=2),
    "arrays.json": json.dumps(PAIRS),
    "rows.parquet": None,
    "titled.xlsx": None,
    "bare.xlsx": None,
}


def written(folder, name):
    if ALL[name] is not None:
        return saved(folder, ALL[name], name)
    if name.endswith("parquet"):
        table = pytest.importorskip("pyarrow").Table.from_pylist(RECORDS)
        pytest.importorskip("pyarrow.parquet").write_table(table, folder / name)
    else:
        book = pytest.importorskip("openpyxl").Workbook()
        for row in [("en", "de")] * (name == "titled.xlsx") + PAIRS:
            book.active.append(row)
        book.active.auto_filter.ref = "A1:B4"
        book.save(folder / name)
    return folder / name


def copied(path, name, doubtful, note=NOTE, *, marks=True, **options):
    """The marked copy, or else the rejected one. Pairs are doubtful by the start of their source."""
    is_bad = np.array([source.startswith(doubtful) for source, _ in pairs(path, **options)])
    kept, rejected = (path.with_name(each + path.suffix) for each in (name, f"{name}-rejected"))
    copies = Copies(path, None, [kept], [] if marks else [rejected], ReadOptions(**options).request())
    copies.write(~is_bad | marks, None, lambda pair: note * int(is_bad[pair]), marks=marks)
    return kept if marks else rejected


def content(path):
    if path.suffix == ".parquet":
        return str(pytest.importorskip("pyarrow.parquet").read_table(path).to_pylist())
    if path.suffix == ".xlsx":
        return str(list(pytest.importorskip("openpyxl").load_workbook(path).active.values))
    return path.read_bytes().decode()


@pytest.mark.parametrize("name", ALL)
def test_marking_twice_is_marking_once(tmp_path, name):
    once = copied(written(tmp_path, name), "once", "Say")
    assert content(once).count("number: ") == 1
    has_states = once.suffix in (".po", ".xlf", ".sdlxliff")
    assert pairs(once) == (PAIRS[::2] if has_states else PAIRS)
    assert content(copied(once, "twice", "Say")) == content(once)
    again = content(copied(once, "other", "Green", "tag: other"))
    assert (again.count("number: "), again.count("tag: other")) == (has_states, 1)


@pytest.mark.parametrize("name", ALL)
def test_a_rejected_pair_has_its_reason_where_there_is_room(tmp_path, name):
    rejected = copied(written(tmp_path, name), "kept", "Say", marks=False)
    assert pairs(rejected) == PAIRS[1:2]
    assert content(rejected).count("number: ") == (not name.startswith(("bare", "arrays")))
    assert "syntalign" not in content(rejected.with_stem("kept"))


HEADER = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n\n'
SIDES = "<source>A &quot;b&quot;</source>\n <target{}>C</target>"


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "a.po",
            HEADER + '#: a.c\r\n#, c-format\r\nmsgid "A"\r\nmsgstr "B"',
            HEADER + '# syntalign: why\r\n#: a.c\r\n#, fuzzy, c-format\r\nmsgid "A"\r\nmsgstr "B"',
        ),
        (
            "a.po",
            HEADER
            + '# syntalign: old\n#| msgid "Z"\nmsgid "A"\nmsgstr "B"\n\n# syntalign: old\nmsgid "X"\nmsgstr "Y"\n',
            HEADER + '# syntalign: why\n#, fuzzy\n#| msgid "Z"\nmsgid "A"\nmsgstr "B"\n\nmsgid "X"\nmsgstr "Y"\n',
        ),
        (
            "a.xlf",
            xliff1(f"<trans-unit id='1' approved='yes'>{SIDES.format(' state=' + repr('final'))}</trans-unit>"),
            xliff1(
                f"<trans-unit id='1' approved='no'>{SIDES.format(' state=' + repr('needs-review-translation'))}"
                '\n <note from="syntalign">why</note></trans-unit>'
            ),
        ),
        (
            "a.xlf",
            xliff2(
                f'<unit id="1"><originalData><data id="d"/></originalData><segment>{SIDES.format("")}</segment></unit>'
                '<unit id="2"><notes><note category="syntalign">old</note></notes>'
                "<segment><source>X</source><target>Y</target></segment></unit>"
            ),
            xliff2(
                '<unit id="1"><notes><note category="syntalign">why</note></notes>'
                '<originalData><data id="d"/></originalData>'
                f'<segment state="initial" subState="syntalign:needs-review">{SIDES.format("")}</segment></unit>'
                '<unit id="2"><segment><source>X</source><target>Y</target></segment></unit>'
            ),
        ),
        (
            "a.tmx",
            tmx({"en": "A", "de": "B"}),
            tmx({"en": "A", "de": "B"}).replace("<tu>", '<tu><prop type="x-syntalign">why</prop>'),
        ),
        ("a.csv", 'en,de,x\r\n"A",B\r\nX,Y,\r\n', 'en,de,x,syntalign_finding\r\n"A",B,,why\r\nX,Y,,\r\n'),
        ("a.csv", "en,de,syntalign_finding,x\nA,B,,1\nX,Y,old,2\n", "en,de,syntalign_finding,x\nA,B,why,1\nX,Y,,2\n"),
        ("a.jsonl", '{"en":"A", "de":"\\u00e4"}\n', '{"en":"A", "de":"\\u00e4", "syntalign_finding": "why"}\n'),
    ],
)
def test_a_mark_changes_nothing_else(tmp_path, name, before, after):
    assert content(copied(saved(tmp_path, before, name), "marked", "A", "why")) == after


def test_each_language_of_a_unit_keeps_its_own_mark(tmp_path):
    path = saved(tmp_path, tmx({"en": "A", "de": "B", "fr": "C"}), "a.tmx")
    both = copied(copied(path, "de", "A", "why", languages="en,de"), "fr", "X", languages="en,fr")
    assert content(both) == content(path).replace('"de">', '"de"><prop type="x-syntalign">why</prop>')


def test_marking_a_workbook_changes_only_its_sheet(tmp_path):
    path = written(tmp_path, "titled.xlsx")
    with zipfile.ZipFile(path) as before, zipfile.ZipFile(marked := copied(path, "marked", "Say", "=1")) as after:
        assert [name for name in before.namelist() if before.read(name) != after.read(name)] == [
            "xl/worksheets/sheet1.xml"
        ]
    cell = pytest.importorskip("openpyxl").load_workbook(marked).active["C3"]
    assert (cell.value, cell.data_type, cell.parent.auto_filter.ref) == ("=1", "s", "A1:C4")


def test_plain_lines_have_no_place_for_a_mark(tmp_path):
    with pytest.raises(UsageError, match="no place for a mark"):
        Copies(saved(tmp_path, "a ||| b\n"), None, [], [], ReadOptions().request()).check_can_mark()


@pytest.mark.parametrize("name", ALL)
def test_pairs_are_fetched_again(tmp_path, name):
    path = written(tmp_path, name)
    found = WrittenPairs(path, None, ReadOptions().request(), read(path), np.array([False, True, False]))
    assert found[1][:2] == PAIRS[1]


def test_fetched_pairs_have_their_tags_and_the_direction_of_the_corpus(tmp_path):
    saved(tmp_path, tmx({"en": 'a <ph x="1"/> &amp; b', "de": "c &amp; d"}), "a.tmx")
    second = saved(tmp_path, tmx({"de": "Tee", "en": "tea"}, header='srclang="de"'), "b.tmx")
    arguments = tmp_path, None, ReadOptions().request(), read(tmp_path), np.ones(2, bool)
    found = WrittenPairs(*arguments)
    assert [found[0][:2], found[1][:2]] == [('a <ph x="1"/> &amp; b', "c & d"), ("tea", "Tee")]
    second.write_text(tmx())
    with pytest.raises(InputError, match="has changed"):
        WrittenPairs(*arguments)
