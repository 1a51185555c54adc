import shutil
from pathlib import Path

import numpy as np
import pytest

from syntalign import BilingualVectors, Vectors
from syntalign.api.translate import translate
from syntalign.errors import InputError, UsageError
from syntalign.runtime.output import output_folder
from syntalign.terminology.dictionary import Lookup

# A folder in the first release's formats, which every later one must read.
FOLDER = Path(__file__).parents[1] / "fixtures" / "translate-0.1"


@pytest.fixture
def copy(tmp_path):
    return Path(shutil.copytree(FOLDER, tmp_path / "out"))


def test_a_source_word():
    entries = [("house", "haus", 0.75, 6), ("house", "gebäude", 0.25, 2)]
    assert translate(FOLDER, "House", top=2) == [Lookup("House", "forward", entries, [("haus", 1), ("geschenk", 0)])]


def test_a_target_word_with_more_ranks_than_words():
    (lookup,) = translate(FOLDER, ["Haus"], top=100)
    assert lookup.direction == "reverse"
    assert lookup.translations == [("haus", "house", 0.75, 6), ("haus", "home", 0.25, 2)]
    assert [neighbour.word for neighbour in lookup.nearest] == ["house", "home", "gift", "New York"]


@pytest.mark.parametrize(
    ("direction", "expected"), [("both", ["geschenk", "poison"]), ("forward", ["geschenk"]), ("reverse", ["poison"])]
)
def test_a_word_of_both_languages(direction, expected):
    assert [lookup.translations[0].target for lookup in translate(FOLDER, "gift", direction=direction)] == expected


def test_words_that_only_one_file_has():
    dash, city = translate(FOLDER, ["-", "New York"], direction="forward")
    assert (dash.translations, dash.nearest) == ([("-", "-", 1, 1)], [])
    assert (city.translations, city.nearest[0].word) == ([], "gift")


def test_an_unknown_word_gets_close_spellings():
    assert translate(FOLDER, ["gebaude", "xyz"]) == [
        Lookup("gebaude", None, suggestions=["gebäude"]),
        Lookup("xyz", None),
    ]


def test_vectors_alone(copy):
    (copy / "dictionary.tsv").unlink()
    assert translate(copy, "house", top=1) == [Lookup("house", "forward", [], [("haus", 1)])]


def test_a_dictionary_alone_and_sorted_another_way(copy):
    header, *rows = (copy / "dictionary.tsv").read_text("utf-8").splitlines()
    (copy / "dictionary.tsv").write_text("\n".join([header, *sorted(rows)]), "utf-8")
    for path in copy.glob("*.vec"):
        path.unlink()
    assert translate(copy, "house", top=1) == [Lookup("house", "forward", [("house", "haus", 0.75, 6)])]


def test_faulty_folders(copy, tmp_path):
    for folder, message in (
        (tmp_path, "holds neither"),
        (tmp_path / "x", "no such"),
        (copy / "source.vec", "found no header"),
    ):
        with pytest.raises(InputError, match=message):
            translate(folder, "house")
    (copy / "target.vec").write_text("haus 1 2 3\n")
    with pytest.raises(InputError, match=r"source\.vec has 2 dimensions and target\.vec has 3"):
        translate(copy, "house")
    (copy / "target.vec").unlink()
    with pytest.raises(InputError, match=r"target\.vec: no such file"):
        translate(copy, "house")


@pytest.mark.parametrize("options", [{"top": 0}, {"direction": "back"}])
def test_bad_options(options):
    with pytest.raises(UsageError):
        translate(FOLDER, "house", **options)


def test_a_word_is_found_in_any_letter_case_and_its_own_wins(tmp_path):
    path = tmp_path / "terms.tsv"
    path.write_text("source\ttarget\tscore\tcount\nMay\tMai\t0.4\t4\nmay\tdarf\t0.5\t5\n")
    found = [lookup.translations for lookup in translate(path, ["May", "MAY", "mai"])]
    assert found == [[("May", "Mai", 0.4, 4)], [("may", "darf", 0.5, 5)], [("Mai", "May", 0.4, 4)]]


WORDS = [f"w{k}" for k in range(30)]
ROWS = "source\ttarget\tscore\tcount\n" + "".join(f"{word}\t{word}\t1\t5\n" for word in WORDS)


def vectors_of_run(seed):
    vectors = Vectors(WORDS, np.random.default_rng(seed).normal(size=(len(WORDS), 50)))
    return BilingualVectors(vectors, vectors)


@pytest.fixture
def runs(tmp_path):
    for seed in (0, 1):
        with output_folder(tmp_path / str(seed)) as folder:
            (folder / "dictionary.tsv").write_text(ROWS)
            vectors_of_run(seed).save(folder)
    return tmp_path / "0", tmp_path / "1"


def test_another_runs_target_vectors_are_refused_and_both_files_are_served(runs, caplog):
    shutil.copy(runs[1] / "target.vec", runs[0])
    for load in (lambda: translate(runs[0], "w1"), lambda: BilingualVectors.load(runs[0])):
        with pytest.raises(InputError, match="not from one run"):
            load()
    shutil.copy(runs[1] / "source.vec", runs[0])
    lookup = translate(runs[0], "w1")[0]
    assert (lookup.translations[0].target, lookup.nearest[0].word, caplog.text) == ("w1", "w1", "")


def test_without_a_record_the_dictionary_shows_the_mix(runs, caplog):
    shutil.copy(runs[1] / "target.vec", runs[0])
    (runs[0] / ".syntalign.json").unlink()
    translate(runs[0], "w1")
    assert "are both .vec files from one run?" in caplog.text


def test_an_older_runs_dictionary_is_not_read_beside_new_vectors(runs, caplog):
    vectors_of_run(2).save(runs[0])
    assert translate(runs[0], "w1")[0].translations == []
    assert "using only the newer vectors" in caplog.text


def test_the_folder_of_several_targets_names_their_folders(tmp_path):
    (tmp_path / "de").mkdir()
    (tmp_path / "de" / "dictionary.tsv").touch()
    with pytest.raises(InputError, match=r"one of its folders, such as \S*de$"):
        translate(tmp_path, "dog")
