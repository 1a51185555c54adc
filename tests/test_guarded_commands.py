"""The output guard in every command. A new command, or a new option for a file, fails here until it is listed."""

import shutil
import stat
from pathlib import Path
from typing import NamedTuple

import pytest
import typer
from typer.testing import CliRunner

from syntalign.api.run import read_sample
from syntalign.cli.main import app
from syntalign.data.sampling import sampled
from syntalign.runtime.manifest import MANIFEST
from syntalign.runtime.renames import STAGING_PREFIX


class Job(NamedTuple):
    """A command writes `outputs`, given `arguments`. Inputs lie in in/, and outputs with a / in an output folder."""

    arguments: str
    outputs: str
    faster: str = ""  # More arguments for runs that do the work.


TEXT, LINKS, MODEL, BRIEF = "in/en in/de", "--links in/links", "--load in/model", "--epochs 1 --dimensions 4"
SIDES = "--source in/en --target in/de"
WRITERS = {
    "run": Job(f"{TEXT} -o out", "out/dictionary.tsv out/links.txt out/report.html out/source.vec out/model/model.zip"),
    "demo": Job("-o out", "out/dictionary.tsv out/report.html"),
    "sentences": Job(f"{TEXT} --lines --languages en,de -o x --unpaired y", "x y"),
    "align": Job(f"{TEXT} -o x --save out", "x out/model.zip"),
    "view": Job(f"{TEXT} -o x.txt", "x.txt", LINKS),
    "parse": Job("in/en --parser en_core_web_sm -o x", "x"),
    "prepare": Job(f"{TEXT} -o out", "out/corpus.json out/source.tokens out/target.words.json"),
    "embed": Job(f"{TEXT} -o out --save kept", "out/source.vec out/target.vec kept/model.zip", f"{LINKS} {BRIEF}"),
    "dictionary": Job(f"{TEXT} -o x.tsv", "x.tsv", LINKS),
    "terms": Job(f"{TEXT} -o x.tsv", "x.tsv", LINKS),
    "tables": Job(f"{TEXT} -o out", "out/lex.f2e out/lex.t2s out/phrase-table", LINKS),
    "score": Job(f"{TEXT} -o x", "x", MODEL),
    "check": Job(f"{TEXT} -o x", "x", f"{MODEL} --kinds all,-inconsistent-term"),
    "filter": Job(f"{TEXT} -o x -o y --rejected v --rejected w", "x y v w", MODEL),
    "project": Job("in/tagged in/de -o x", "x", MODEL),
    "retokenize": Job(f"{TEXT} --to-source in/units.en --to-target in/units.de -o x", "x", LINKS),
    "symmetrize": Job("in/links in/reverse -o x", "x"),
    "convert": Job(f"in/links --to jsonl {SIDES} -o x", "x"),
    "evaluate induction": Job(
        f"in/en.tab in/vectors --target-wordnet in/de.tab {SIDES} --min-count 1 --save-dictionary x",
        "x",
    ),
    "compat fast_align": Job("-i in/pairs -p x", "x"),
    "compat atools": Job("-c union -i in/links -j in/reverse -o x", "x"),
    "compat eflomal-align": Job("-s in/en -t in/de -p in/priors --overwrite -f x -r y -F v -R w", "x y v w"),
    "compat eflomal-makepriors": Job("-i in/pairs -f in/links -r in/reverse -p x", "x"),
}
READERS = {
    *("weights", "translate", "validate", "compat force_align.py"),
    *(f"evaluate {what}" for what in ("links", "similarity", "classification", "word-order")),
    "reproduce",  # Its --keep is a cache, whose names are digests and which it only ever adds to.
}
OUTPUT_OPTIONS = {"--output", "--save", "--rejected", "--save-dictionary", "--unpaired"}
# For each option that names an input: a value, the file that is read, and any arguments that must come with it.
INPUT_OPTIONS = {
    **dict.fromkeys(("--links", "--gold", "--compare"), ("in/reverse", "in/reverse")),
    **dict.fromkeys(("--source-trees", "--target-trees"), ("in/trees", "in/trees")),
    **dict.fromkeys(("--source-text", "--target-text"), ("in/units.en", "in/units.en", "--model", "depbow")),
    **dict.fromkeys(("--source-vectors", "--target-vectors"), ("in/one.vec", "in/one.vec", "--model", "depbow")),
    "--glossary": ("in/glossary.tsv", "in/glossary.tsv"),
    "--load": ("in/model", "in/model/model.zip"),
    "embed --load": ("in/vectors", "in/vectors/model.zip"),
    "--vectors": ("in/vectors", "in/vectors/target.vec"),
    "align --vectors": ("in/vectors", "in/vectors/target.vec", "--gold", "in/links"),
}
TAKE_A_PREPARED_CORPUS = ["run", "align", "view", "prepare", "embed", "dictionary", "terms", "tables", "score"]


def commands(group, *words):
    for word, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, *words, word)
        else:
            yield " ".join([*words, word]), command


COMMANDS = dict(commands(typer.main.get_command(app)))
FOLDER_WRITERS = [name for name, job in WRITERS.items() if "/" in job.outputs]


def file_options(name):
    options = (each for each in COMMANDS[name].params if each.param_type_name == "option")
    return [max(each.opts, key=len) for each in options if each.metavar in ("FILE", "DIR")]


def invoke(name, *arguments):
    threads = ["--threads", "1"] * any("--threads" in each.opts for each in COMMANDS[name].params)
    return CliRunner().invoke(app, [*f"{name} {' '.join(arguments)}".split(), *threads], catch_exceptions=False)


def work(name, *arguments):
    if name == "parse":
        pytest.importorskip("en_core_web_sm")
    return invoke(name, WRITERS[name].arguments, WRITERS[name].faster, *arguments)


def everything():
    return {str(path): path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def put(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    bitext = sampled(read_sample(), 30, seed=0)
    english, german = (
        [" ".join(text.sentence(n)) for n in range(len(text))] for text in (bitext.source, bitext.target)
    )
    files = {
        **dict.fromkeys(("en", "units.en"), english),
        **dict.fromkeys(("de", "units.de"), german),
        **dict.fromkeys(("links", "reverse"), ["0-0"] * len(english)),
        "tagged": [f"<b>{line}</b>" for line in english],
        "pairs": [f"{left} ||| {right}" for left, right in zip(english, german, strict=True)],
        "trees": ["(S (N word))"],
        "glossary.tsv": ["house\tHaus"],
        "priors": ["LEX\tthe\tdie\t1"],
        "one.vec": ["1 2", "the 1 0"],
        "en.tab": ["00000001-n\teng:lemma\tthe"],
        "de.tab": ["00000001-n\tdeu:lemma\tdie"],
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("inputs"))
        for name, lines in files.items():
            put(f"in/{name}", "\n".join(lines) + "\n")
        assert invoke("align", TEXT, "--save in/model").exit_code == 0
        assert invoke("embed", TEXT, LINKS, BRIEF, "--min-count 1 -o in/vectors --save in/vectors").exit_code == 0
        assert invoke("prepare", TEXT, "-o in/prepared").exit_code == 0
        return Path("in").absolute()


@pytest.fixture
def here(inputs, tmp_path, monkeypatch):
    shutil.copytree(inputs, tmp_path / "in")
    monkeypatch.chdir(tmp_path)


def test_every_command_is_listed():
    assert sorted([*WRITERS, *READERS]) == sorted(COMMANDS)
    assert [name for name in READERS if OUTPUT_OPTIONS.intersection(file_options(name))] == []
    for name, job in WRITERS.items():
        given = job.arguments.replace("-o ", "--output ").split()
        assert set(file_options(name)) <= {*given, *INPUT_OPTIONS}, name


def readings():
    """Each command with each of its inputs: the arguments, and the file that they have it read."""
    for name, job in WRITERS.items():
        words = job.arguments.split()
        for word in (word for word in words if word.startswith("in/")):
            file = f"{word}/source.vec" if word == "in/vectors" else word
            yield pytest.param(name, job.arguments, file, id=f"{name} {word}")
        for option in (option for option in file_options(name) if option in INPUT_OPTIONS and option not in words):
            value, file, *more = INPUT_OPTIONS.get(f"{name} {option}", INPUT_OPTIONS[option])
            yield pytest.param(name, " ".join([job.arguments, option, value, *more]), file, id=f"{name} {option}")
        if name in TAKE_A_PREPARED_CORPUS:
            arguments = job.arguments.replace(TEXT, "in/prepared")
            yield pytest.param(name, arguments, "in/prepared/source.tokens", id=f"{name} prepared")


@pytest.mark.parametrize(("name", "arguments", "file"), list(readings()))
def test_no_output_replaces_an_input(name, arguments, file, here):
    unsaved = {"align": "--load", "run": "--links"}.get(name) in arguments.split()  # Then no model is trained.
    arguments = arguments.replace("--save out", "") if unsaved else arguments
    for output in map(Path, WRITERS[name].outputs.split()):
        if output.name == "model.zip" and unsaved:
            continue
        output.parent.mkdir(parents=True, exist_ok=True)
        output.hardlink_to(file)
        before = everything()
        result = invoke(name, arguments, "--force" * (name in FOLDER_WRITERS and "out" in arguments.split()))
        assert result.exit_code != 0 and f"{output} is also an input" in result.stderr
        assert everything() == before
        output.unlink()


@pytest.mark.parametrize("name", FOLDER_WRITERS)
def test_a_foreign_file_is_refused_before_the_work_starts(name, here, monkeypatch):
    """The text is unreadable, so a command that has started its work has something else to say."""
    Path("in/en").write_bytes(b"\xff")
    monkeypatch.setattr("syntalign.api.run._SAMPLE", TEXT.split())
    for output in (output for output in WRITERS[name].outputs.split() if "/" in output):
        put(output, "mine")
        before, result = everything(), work(name)
        assert result.exit_code == 1 and output in result.stderr and "--force" in result.stderr
        assert everything() == before
        Path(output).unlink()


@pytest.mark.parametrize("name", WRITERS)
def test_a_rerun_keeps_modes_and_clears_leftovers_and_a_failed_one_changes_nothing(name, here, monkeypatch):
    outputs = WRITERS[name].outputs.split()
    for output in outputs:
        put(output, "old")
        Path(output).chmod(0o600)
        put(Path(Path(output).parts[0] if "/" in output else "", f"{STAGING_PREFIX}{'0' * 16}", "1"), "killed")
    result = work(name, "--force" * (name in FOLDER_WRITERS))
    assert result.exit_code == 0, result.stderr
    for output in map(Path, outputs):
        assert output.read_bytes() != b"old" and stat.S_IMODE(output.stat().st_mode) == 0o600
    assert {path.name for path in Path().rglob(".*")} <= {MANIFEST}

    # The rerun gets as far as its last rename, since the folder is ours and untouched.
    rename = Path.replace
    for failing in {outputs[0], outputs[-1]}:
        for output in (output for output in outputs if "/" not in output):
            put(output, "old")

        def full(path, to, failing=failing):
            if Path(to) == Path(failing).resolve():
                raise OSError(28, "No space left on device")
            return rename(path, to)

        files = [Path(output).stat().st_ino for output in outputs]
        monkeypatch.setattr(Path, "replace", full)
        assert "No space left" in work(name).stderr
        assert [Path(output).stat().st_ino for output in outputs] == files
        assert not list(Path().rglob(f"{STAGING_PREFIX}*"))

    for edited in [output for output in outputs if "/" in output][:1]:
        put(edited, "edited")
        assert f"{edited} was changed" in work(name).stderr and Path(edited).read_text() == "edited"
