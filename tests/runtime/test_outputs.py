"""The guard, on plain files. `tests/test_guarded_commands.py` has it in every command."""

import os
import pty
import shutil
import stat
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from syntalign.errors import OutputError, UsageError
from syntalign.runtime import model_archive
from syntalign.runtime.manifest import MANIFEST, newest, written_together
from syntalign.runtime.output import open_output, output_folder
from syntalign.runtime.output_guard import check_suffix, guard_outputs
from syntalign.runtime.temporary import temporary_folder

# The manifest of version 1, for a file that holds "old".
FIRST_MANIFEST = """{"format": "syntalign folder", "version": 1, "files": {"a": {"size": 3, "run": 1, "origin": null,
"sha256": "cba06b5736faf67e54b07b561eae94395e774c517a7d910a54369e1263ccfbd4"}}}"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, text="new"):
    with open_output(path) as stream:
        stream.write(text.encode())


def fill(folder, text="new", names=("a", "b"), *, inputs=(), force=False, **options):
    with guard_outputs(inputs=inputs, folders={folder: names}, force=force), output_folder(folder, **options) as staged:
        for name in names:
            write(staged / name, text)


def contents(folder="."):
    return {str(path): path.is_file() and path.read_text() for path in Path(folder).rglob("*")}


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


@pytest.mark.parametrize("output", ["in/text", "in/../in/text", "soft", "hard", "through/text"])
@pytest.mark.parametrize("given", ["in/text", "soft", "in", SimpleNamespace(files=[None, Path("hard")])])
def test_an_input_is_refused_under_any_name(given, output):
    write("in/text", "old")
    Path("soft").symlink_to("in/text")
    Path("hard").hardlink_to("in/text")
    Path("through").symlink_to("in")
    for outputs in ({"files": [output]}, {"folders": {".": [output]}}):
        with pytest.raises(OutputError, match="also an input"), guard_outputs(inputs=[given], force=True, **outputs):
            pytest.fail("the work started")
    with pytest.raises(OutputError, match="also an input"), guard_outputs(inputs=[given]):
        write(output)


def test_standard_input_is_an_input():
    write("text", "old")
    program = "from syntalign.runtime.output_guard import *\nwith guard_outputs(inputs=['-'], files=['text']): pass"
    with Path("text").open() as text:
        assert (
            b"also an input" in subprocess.run([sys.executable, "-c", program], stdin=text, capture_output=True).stderr
        )


def test_other_results_may_lie_beside_a_model_that_is_read():
    fill("out", names=["model/model.zip", "links.txt"])
    with guard_outputs(inputs=["out", None, "", [["tokens"]], "x" * 5000], files=["out/links.txt", "-", None]):
        write("out/links.txt")
    with pytest.raises(OutputError, match="also an input"), guard_outputs(inputs=["out"]):
        write("out/model/model.zip")


@pytest.mark.parametrize("files", [["x", "./x"], ["out/a"], ["out"], ["x", "x/y"]])
def test_outputs_that_would_replace_each_other(files):
    with pytest.raises(UsageError, match="two results"), guard_outputs(files=files, folders={"out": ["a"]}):
        pass
    with guard_outputs(files=[os.devnull, os.devnull]):
        write(os.devnull)


def test_a_folder_goes_through_while_untouched_wherever_it_is():
    fill("out", "old")
    shutil.copytree("out", "copy", copy_function=shutil.copyfile)
    Path("out").rename("moved")
    Path("moved/notes").write_text("mine")
    fill("copy")
    fill("moved")
    fill("fresh")
    assert Path("moved/a").read_text() == "new" and Path("moved/notes").read_text() == "mine"
    assert len({Path(folder, MANIFEST).read_bytes() for folder in ("copy", "moved", "fresh")}) == 1


@pytest.mark.parametrize(
    ("path", "text", "said"),
    [("b", "odd", "b was changed"), ("c", "", "c is already there"), (MANIFEST, "[", "a is already there")],
)
def test_a_foreign_or_edited_file_needs_force(path, text, said):
    fill("out", "old")
    Path("out", path).write_text(text)
    with pytest.raises(OutputError, match=f"{said}.*--force"), guard_outputs(folders={"out": "abc"}):
        pytest.fail("the work started")
    with guard_outputs(force=True):
        fill("out", names="abc")
    fill("out", names="abc")


@pytest.mark.parametrize("name", ["a", "c"])
def test_a_file_that_comes_during_the_work_survives(name):
    fill("out", "old")
    with pytest.raises(OutputError, match="--force"), guard_outputs(folders={"out": "abc"}):
        fill("out", names="abc")
        Path("out", name).write_text("odd")
    assert Path("out", name).read_text() == "odd" and Path("out/b").read_text() == "old"


def test_the_first_version_of_the_manifest():
    write("out/a", "old")
    write(f"out/{MANIFEST}", FIRST_MANIFEST)
    fill("out")


def test_a_model_needs_no_manifest_and_an_inner_folder_may_be_an_output():
    model_archive.save(model_archive.ModelArchive("toy", 1), "out/model")
    Path("out/model", MANIFEST).unlink(missing_ok=True)
    for text in "12":
        fill("out", text, ["model/model.zip"])
        fill("out/model", text * 2, ["model.zip"])


def test_outputs_appear_at_the_end_or_never():
    with guard_outputs(files=["x"]):
        write("x")
        fill("out")
        assert not Path("x").exists() and not Path("out/a").exists()
    before = contents()
    with pytest.raises(KeyError), guard_outputs():
        write("x", "odd")
        fill("deep/down")
        raise KeyError
    assert contents() == before and before["x"] == before["out/a"] == "new"


@pytest.mark.parametrize("failing", range(5))
@pytest.mark.parametrize("hard_links", [True, False])
def test_a_failed_rename_is_undone(failing, hard_links, monkeypatch):
    write("x", "old")
    fill("out", "old", "az")
    before, rename, calls = contents(), Path.replace, iter(range(99))

    def full(*paths):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "replace", lambda *paths: (full if next(calls) == failing else rename)(*paths))
    if not hard_links:
        monkeypatch.setattr(Path, "hardlink_to", full)
    with pytest.raises(OutputError, match="No space"), guard_outputs():
        write("x")
        fill("out", names=["a", "new/b"], supersedes="z")
    assert contents() == before


KILLED = """
import os, pathlib, sys
from syntalign.runtime.output import open_output
from syntalign.runtime.output_guard import guard_outputs
from syntalign.runtime.temporary import temporary_folder
rename, calls = pathlib.Path.replace, iter(range(9))
pathlib.Path.replace = lambda *paths: os._exit(9) if next(calls) == int(sys.argv[1]) else rename(*paths)
with temporary_folder(pathlib.Path("one")), guard_outputs():
    for name in ("one/x", "one/fresh", "two/y"):
        with open_output(name) as stream:
            stream.write(b"new")
"""


@pytest.mark.parametrize(("done", "role"), [(0, "files"), (2, "files"), (1, "inputs")])
def test_the_next_run_undoes_a_killed_one(done, role):
    write("one/x", "old")
    write("two/y", "old")
    before = contents()
    assert subprocess.run([sys.executable, "-c", KILLED, str(done)]).returncode == 9
    assert Path("one/x").read_text() == ("new" if done else "old")
    with guard_outputs(**{role: ["two/y"]}):
        assert Path("one/x").read_text() == "old"
    with guard_outputs(files=["one/x"]):
        assert contents() == before


def test_a_live_run_s_files_and_the_user_s_stay():
    Path("syntalign-temporary-notes").mkdir()
    with temporary_folder(Path()) as scratch, open_output("x") as stream:
        write("y")
        stream.write(b"new")
        assert scratch.is_dir()
    assert contents() == {"x": "new", "y": "new", "syntalign-temporary-notes": False}


def test_modes_are_kept_and_partial_files_are_no_more_open():
    write("x")
    fill("out")
    Path("plain").touch()
    assert mode("x") == mode("out/a") == mode("plain")
    for path in ("x", "out/a", "out/b"):
        Path(path).chmod(0o600)
    with guard_outputs():
        write("x", "secret")
        fill("out", "secret")
        partials = [path for path, text in contents().items() if text == "secret"]
        assert [mode(path) for path in partials] == [0o600] * 3
        assert {mode(path) & 0o777 for path in Path().rglob(".partial-*")} == {0o700}
    assert mode("x") == mode("out/a") == 0o600


def test_only_our_untouched_unread_files_of_another_origin_are_superseded():
    fill("out", "old", ["a", "edited", "read", "stale"], origin="1")
    fill("out", "old", ["same"], origin="2")
    write("out/edited")
    write("out/foreign")
    names = ["a", "edited", "foreign", "read", "same", "stale"]
    fill("out", names="a", inputs=["out/read"], supersedes=names, origin="2")
    assert sorted(path.name for path in Path("out").iterdir()) == [MANIFEST, *names[:-1]]


def test_readers_can_tell_runs_apart():
    fill("out", "old", ["a", "b", "links", "terms"])
    write("out/terms")
    assert written_together("out", ["a", "b", "terms", "absent"], editable=["terms"])
    fill("out", inputs=["out/links"])
    assert written_together("out", ["a", "b", "terms"], editable=["terms"])
    fill("out", inputs=["out"], names="c")
    assert not written_together("out", "ac")
    os.utime("out/c", (0, 0))
    assert newest("out", "cab") == "c" and newest("out", "xy") is None
    write("out/b", "odd")
    assert not written_together("out", "ab") and newest("out", "cb") == "b"
    Path("out", MANIFEST).unlink()
    assert written_together("out", "abc")


def test_a_terminal_gets_control_characters_spelled_out():
    text = "a\x1b[2J\tb\u009b\u202eé\n".encode()
    screen, terminal = pty.openpty()
    with open_output(os.ttyname(terminal)) as stream:
        for at in range(len(text)):
            stream.write(text[at : at + 1])
    assert os.read(screen, 99).decode() == "a\\x1b[2J\tb\\x9b\\u202eé\r\n"
    os.close(screen)
    os.close(terminal)
    write("file", text.decode())
    assert Path("file").read_bytes() == text


def test_names_that_promise_a_format():
    for name in ("a.tmx", "A.TMX.gz", "a.xliff", "a.b.html", "kept.po"):
        with pytest.raises(UsageError, match="would get links"):
            check_suffix(name, "links", [".csv", "corpus.en", None])
    for name in (None, "-", "links.txt", "out.align", "out.json", "a.tmx.links", "po", "kept.po", "a.XLIFF", "a.csv"):
        check_suffix(name, "links", [".csv", "in.xlf.gz", Path("corpus.po")])
