"""Frames, datasets, dicts and strings give what a file gives."""

import csv
import pickle
import subprocess
import sys
from collections import namedtuple

import numpy as np
import pytest

import syntalign
from tests.toy_corpus import toy_corpus

pd, pl, pa, datasets = map(pytest.importorskip, ("pandas", "polars", "pyarrow", "datasets"))

EN, DE = ([f" {' '.join(words)}, ok?" for words in side[:120]] for side in toy_corpus()[:2])
EN[1], DE[2], DE[3], EN[4] = None, "", None, EN[4].replace(" ", "\t\n")
IDS = [f"s{number}" for number in range(len(EN))]
COLUMNS = {"note": ["a remark"] * len(EN), "de": DE, "id": IDS, "en": EN}
ROWS = [dict(zip(COLUMNS, row, strict=True)) for row in zip(*COLUMNS.values(), strict=True)]
NESTED = [{"id": row["id"], "translation": {"de": row["de"], "en": row["en"]}} for row in ROWS]

TABLES = {
    "pandas": lambda: pd.DataFrame(COLUMNS),
    "pandas objects": lambda: pd.DataFrame(COLUMNS, dtype=object).fillna(np.nan),
    "pandas NA": lambda: pd.DataFrame(COLUMNS, dtype="string"),
    "pandas index": lambda: pd.DataFrame(COLUMNS, dtype="category").set_index("id"),
    "pandas nested": lambda: pd.DataFrame(NESTED),
    "polars": lambda: pl.DataFrame(COLUMNS),
    "polars lazy": lambda: pl.DataFrame(NESTED).lazy(),
    "arrow": lambda: pa.table(COLUMNS),
    "arrow batch": lambda: pa.RecordBatch.from_pylist(NESTED),
    "arrow stream": lambda: pa.table(COLUMNS).to_reader(50),
    "dataset": lambda: datasets.Dataset.from_dict(COLUMNS).with_format("pandas"),
    "dataset nested": lambda: datasets.Dataset.from_list(NESTED[::-1]).select(range(len(EN))[::-1]),
    "dataset iterable": lambda: datasets.Dataset.from_list(NESTED).to_iterable_dataset(),
    "dataset generated": lambda: datasets.Dataset.from_list(NESTED).to_iterable_dataset().map(dict),
    "dict": lambda: COLUMNS,
    "dicts": lambda: [{name: cell for name, cell in row.items() if cell is not None} for row in ROWS],
    "generator": lambda: iter(NESTED),
    "named tuples": lambda: [namedtuple("Row", COLUMNS)(**row) for row in ROWS],
}
UNNAMED = {
    "pairs": lambda: [zip(EN, DE, strict=True)],
    "lists as pairs": lambda: [[list(pair) for pair in zip(EN, DE, strict=True)]],
    "array": lambda: [np.array([EN, DE], object).T],
    "pandas": lambda: [pd.DataFrame(zip(EN, DE, strict=True))],
    "lists": lambda: [EN, tuple(DE)],
    "series": lambda: [pd.Series(EN), pl.Series(DE)],
    "arrow": lambda: [pa.array(EN), pa.chunked_array([DE])],
    "dataset": lambda: [datasets.Dataset.from_dict(COLUMNS)[name] for name in ("en", "de")],
}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "pairs.csv"
    with path.open("w", newline="") as stream:
        csv.writer(stream).writerows([COLUMNS, *(row.values() for row in ROWS)])
    return path


@pytest.fixture(scope="module")
def aligner(file):
    return syntalign.train(file, languages="en,de", threads=1)


def check_frame(frame, key_of):
    assert len(frame) > 300
    for row in frame.itertuples():
        assert row.id == key_of(row.pair)
        assert EN[row.pair][row.source_start : row.source_end] == row.source_word
        assert DE[row.pair][row.target_start : row.target_end] == row.target_word


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_gives_its_files_links_under_its_ids(kind, file, aligner):
    links = aligner.align(TABLES[kind](), threads=1)
    assert links == aligner.align(file, threads=1) and links.ids == IDS
    check_frame(links.to_frame(), IDS.__getitem__)


@pytest.mark.parametrize("kind", UNNAMED)
def test_pairs_and_two_lists_do_too(kind, file, aligner):
    links = aligner.align(*UNNAMED[kind](), threads=1)
    assert links == aligner.align(file, threads=1)
    check_frame(links.to_frame(), int)


def test_training_on_a_frame_equals_training_on_its_file(file):
    expected = syntalign.align(file, languages="en,de", threads=1)
    frame = pd.DataFrame(COLUMNS)
    for options in ({"languages": "en,de"}, {"columns": ["en", "de"]}, {"columns": (4, 2)}):
        assert syntalign.align(frame, threads=1, **options) == expected
    assert [len(expected[row]) for row in (1, 2, 3)] == [0, 0, 0]
    assert syntalign.align(EN, DE, threads=1).pair(-1) == expected.pair(len(EN) - 1)
    found = pickle.loads(pickle.dumps(expected)).to_frame()
    check_frame(found, IDS.__getitem__)
    assert set(found.file) == {str(file)}


def test_offsets_of_a_file_that_has_changed_are_left_out(aligner, file, tmp_path, caplog):
    (copy := tmp_path / "copy.csv").write_bytes(file.read_bytes())
    links = aligner.align(copy)
    copy.write_text("en,de\na,b\n")
    assert "source_start" not in links.to_frame() and "no offsets" in caplog.text


def test_offsets_fit_cells_with_tags(aligner):
    cell = '<a href="x&amp;y">one</a><br>t<b>wo</b> \x01&lt; <i>end</i>'
    pair = aligner.align({"en": [cell], "de": ["x"]}).pair(0)
    found = [cell[start:end] for start, end in pair.source_offsets]
    assert pair.source_text == cell and (found[:2], found[-1]) == (["one", "t<b>wo"], "end")


def test_ids_keep_their_type_and_numbers_are_text():
    frame = pd.DataFrame({"en": ["a", 42], "de": ["b", pd.NaT]}, index=[7, 3])
    for bitext in (syntalign.read(frame), syntalign.read(frame.en, frame.de)):
        assert [bitext.origin(pair).id for pair in (0, 1)] == [7, 3]
        assert (bitext.source.sentence(1), bitext.target.sentence(1)) == (["42"], [])


def test_token_lists_keep_their_meaning():
    bitext = syntalign.read([["the", "dog."], ["a", "cat"]], [["der", "Hund."], ["eine", "Katze"]])
    assert (bitext.source.sentence(0), bitext.target.sentence(0)) == (["the", "dog."], ["der", "Hund."])
    assert syntalign.read({"dog": "Hund."}.items()).target.sentence(0) == ["Hund", "."]


def test_other_calls_take_a_frame(aligner, file, tmp_path, capsys):
    frame, options = pd.DataFrame(COLUMNS), {"load": aligner, "threads": 1}
    keep = syntalign.filter_pairs(frame, **options)
    assert keep.tolist() == (syntalign.score(file, **options) >= 0.5).tolist()
    assert 0 < len(frame[keep]) < len(frame) and not capsys.readouterr().out
    terms = syntalign.dictionary(frame, **options)
    assert terms.to_frame("polars").rows() == [
        term._replace(example_file="") for term in syntalign.dictionary(file, **options)
    ]
    assert syntalign.link_offsets(frame, **options) == syntalign.link_offsets(file, **options)
    assert syntalign.project(frame, **options) == syntalign.project(file, **options)
    assert syntalign.prepare(frame, languages="en,de", output=tmp_path / "prepared").origin(5).id == "s5"


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        (["The dog sleeps.", "Der Hund schläft."], "align_pair"),
        (["dog", "Hund"], "align_pair"),
        (["long " * 2000, "and/or\0"], "align_pair"),
        ([{"en": "a", "de": "b"}], "align_pair"),
        ([[["the", "dog"], ["a", "cat"]]], "the target is missing"),
        ([["A dog.", "A cat."]], "the target is missing"),
        ([[("a", "b"), ("a", "b", "c")]], r"row 1 \(from 0\) has 3 values"),
        ([[("a", "b", "c")]], "columns="),
        ([{"en": ["a"], "de": []}], "differ in length"),
        ([{"en": ["a", ["b"]], "de": ["a", "b"]}], r"row 1 \(from 0\): a cell holds a list"),
        ([{"a": ["x"], "b": ["y"], "c": ["z"]}], "the columns are a, b, c"),
        ([pd.DataFrame({"en": [], "de": []})], "empty"),
        ([[]], "empty"),
        ([pd.DataFrame([["a", "b"]], columns=["en", "en"])], "one name"),
        ([pd.DataFrame(COLUMNS), DE], "whole table"),
        ([pd.Series(["a", "b"]), pd.Series(["b", "a"], [1, 0])], "different indexes"),
        ([datasets.DatasetDict(train=datasets.Dataset.from_dict(COLUMNS))], "splits train"),
    ],
)
def test_mistakes_are_explained(corpus, message):
    with pytest.raises(syntalign.SyntalignError, match=message):
        syntalign.align(*corpus)


def test_no_library_of_frames_is_imported_unasked():
    script = (
        "import sys, syntalign; syntalign.align; syntalign.read({'en': ['a'], 'de': ['b']}); "
        "print(*{'pandas', 'polars', 'pyarrow', 'datasets', 'narwhals', 'IPython'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"
