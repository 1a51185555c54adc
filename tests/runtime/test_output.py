import gzip
import io
import zipfile
from contextlib import redirect_stdout

import numpy as np
import pytest

from syntalign.errors import InputError, OutputError
from syntalign.runtime import model_archive
from syntalign.runtime.output import open_output, output_folder


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_failure_keeps_the_old_file_and_leaves_nothing_else(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt), open_output(tmp_path / "out") as stream:
        stream.write(b"new")
        raise KeyboardInterrupt
    assert names(tmp_path) == ["out"]
    assert (tmp_path / "out").read_text() == "old"


def test_a_full_disk_is_a_clear_error(tmp_path):
    with pytest.raises(OutputError, match="No space left"), open_output(tmp_path / "out"):
        raise OSError(28, "No space left on device")
    assert names(tmp_path) == []


def test_compresses_by_name_and_makes_folders(tmp_path):
    with open_output(tmp_path / "new" / "out.gz") as stream:
        stream.write(b"text")
    assert gzip.decompress((tmp_path / "new" / "out.gz").read_bytes()) == b"text"


def test_writes_through_a_symbolic_link(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    with open_output(tmp_path / "link") as stream:
        stream.write(b"text")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_text() == "text"


def test_a_folder_gets_all_its_files_or_none_and_keeps_the_others(tmp_path):
    with pytest.raises(KeyError), output_folder(tmp_path / "out") as folder:
        (folder / "a").touch()
        raise KeyError
    assert names(tmp_path) == []
    (tmp_path / "mine").touch()
    with output_folder(tmp_path) as folder:
        (folder / "a").touch()
    assert names(tmp_path) == [".syntalign.json", "a", "mine"]


def test_a_file_in_place_of_a_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OutputError, match="is a file"), open_output(tmp_path / "file" / "out"):
        pass


@pytest.fixture
def saved(tmp_path):
    model_archive.save(
        model_archive.ModelArchive("toy", 1, {"a": 1}, {"x": np.arange(500)}, {"w": ["a b", "\n", "é"]}), tmp_path
    )
    return tmp_path


def test_a_stored_model_reads_back(saved):
    stored = model_archive.load(saved, {"toy": 1})
    assert (stored.settings, stored.words) == ({"a": 1}, {"w": ["a b", "\n", "é"]})
    assert np.array_equal(stored.array("x", np.int64, 500), np.arange(500))


@pytest.mark.parametrize(
    "damage", [lambda data: data[:2000], lambda data: data[:2000] + b"?" + data[2001:], bytes.upper]
)
def test_a_cut_or_changed_archive_is_noticed(saved, damage):
    (saved / model_archive.ARCHIVE).write_bytes(damage((saved / model_archive.ARCHIVE).read_bytes()))
    with pytest.raises(InputError, match="damaged or half-written"):
        model_archive.load(saved, {"toy": 1})


def test_pickled_arrays_are_refused(saved):
    with zipfile.ZipFile(saved / model_archive.ARCHIVE, "a") as archive, archive.open("y.npy", "w") as member:
        np.lib.format.write_array(member, np.array([{}]), allow_pickle=True)
    with pytest.raises(InputError, match="damaged"):
        model_archive.load(saved, {"toy": 1})


def test_a_missing_model(tmp_path):
    with pytest.raises(InputError, match="no such model"):
        model_archive.load(tmp_path / "absent", {})
    with pytest.raises(InputError, match="holds no model"):
        model_archive.load(tmp_path, {})


def test_standard_output_that_takes_text_only():
    with redirect_stdout(io.StringIO()) as text, open_output(None) as stream:
        stream.write("é\n".encode())
    assert text.getvalue() == "é\n"
