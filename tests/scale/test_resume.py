"""Checkpoints, with interruptions at chosen moments."""

import json
import logging
import shutil
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import syntalign
from syntalign.alignment.joint.scoring import JointScorer
from syntalign.cli.main import app
from syntalign.errors import InputError, OutputError
from syntalign.runtime.array_stores import FolderArrayStore
from syntalign.runtime.checkpoints import CheckpointStep
from tests.scale.corpus import corpus, outcome, write_corpus
from tests.toy_corpus import toy_corpus

FIXTURE = Path(__file__).parents[1] / "fixtures" / "checkpoint-1"
ALIGNED_TWICE = "syntalign.alignment.joint.training._CHUNKS_ALIGNED_TWICE"


@contextmanager
def stopping(after):
    """A block that saves at every chance, and gets Ctrl-C after so many saves."""
    save, saves = CheckpointStep.save, []

    def counted(*arguments):
        save(*arguments)
        saves.append(1)
        if len(saves) == after:
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(CheckpointStep, "save", counted)
        patch.setattr(CheckpointStep, "due", lambda step: step.kept)
        yield


@contextmanager
def interrupted(folder, *, after, resume=False):
    with stopping(after), pytest.raises(KeyboardInterrupt), syntalign.checkpoints(folder, resume=resume):
        yield


@pytest.mark.parametrize(
    ("model", "stops"),
    [
        ("joint", [1, 30, 45, 40]),
        ("ibm5", [3, 25, 60]),
        ("syntactic-hmm", [12, 10]),
        ("tree-to-string-clone", [120, 45]),
    ],
)
def test_a_run_that_is_stopped_again_and_again_ends_like_an_unbroken_one(model, stops, small_chunks, tmp_path, caplog):
    bitext, folder = corpus(), tmp_path / "checkpoint"
    for saves in stops:
        with interrupted(folder, after=saves, resume=True):
            outcome(bitext, model)
    caplog.clear()
    with caplog.at_level(logging.INFO, "syntalign"), syntalign.checkpoints(folder, resume=True):
        resumed = outcome(bitext, model)
    assert resumed == outcome(bitext, model)
    assert caplog.text.count("resuming from") == 1
    assert not folder.exists()


@pytest.mark.parametrize("model", ["mixed", "depbow", "bicvm", "klementiev"])
def test_vectors_resume_in_the_middle_of_an_epoch(model, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("syntalign.embedding.trainer._CHUNK_TOKENS", 500)
    monkeypatch.setattr("syntalign.embedding.trainer._STEPS_AT_ONCE", 2)
    links = "none" if model == "bicvm" else "monotonic"
    train = partial(syntalign.embed, corpus(), links=links, model=model, dimensions=16, epochs=3, threads=1)
    with interrupted(tmp_path / "c", after=5):
        train()
    for changes in ({"window": 1}, {"seed": 1}, {"model": "bilbowa" if model == "bicvm" else "biskip"}):
        with pytest.raises(InputError, match="changed"), syntalign.checkpoints(tmp_path / "c", resume=True):
            train(**changes)
    with caplog.at_level(logging.INFO, "syntalign"), syntalign.checkpoints(tmp_path / "c", resume=True):
        resumed = train()
    assert "% of training vectors" in caplog.text
    assert resumed.target.matrix.tobytes() == train().target.matrix.tobytes()


@pytest.mark.parametrize(
    ("command", "options", "results"),
    [
        ("run", ["--sample", "800"], ["links.txt", "source.vec", "dictionary.tsv"]),
        ("embed", ["--epochs", "2"], ["target.vec"]),
        ("align", ["--preset", "accurate"], [""]),
        ("parse", ["--parser", "en_core_web_sm"], [""]),
    ],
)
def test_each_long_command_resumes(command, options, results, tmp_path, monkeypatch):
    files = write_corpus(tmp_path)
    if command == "parse":
        pytest.importorskip("en_core_web_sm")
        files = files[:1]

    def invoke(output, *more):
        arguments = [command, *files, *options, "--threads", "1", "-o", tmp_path / output, *more]
        return CliRunner().invoke(app, list(map(str, arguments)))

    with stopping(after=2):
        assert invoke("broken").exit_code == 130
    assert not any((tmp_path / "broken" / name).is_file() for name in results)
    assert "resuming from" in invoke("broken", "--resume").stderr
    assert invoke("whole").exit_code == 0
    for name in results:
        assert (tmp_path / "broken" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()
    assert {path.name for path in tmp_path.rglob(".*")} <= {".syntalign.json"}


def test_finished_work_is_not_done_again(small_chunks, tmp_path, monkeypatch):
    bitext, calls, decode = corpus(), [], JointScorer.symmetric_links
    aligner = syntalign.train(bitext)
    monkeypatch.setattr(JointScorer, "symmetric_links", lambda *given: calls.append(given[1]) or decode(*given))
    expected = aligner.align(bitext, threads=1)
    chunks, calls[:] = calls[:], []
    with interrupted(tmp_path / "c", after=3):
        aligner.align(bitext, threads=1)
    with syntalign.checkpoints(tmp_path / "c", resume=True):
        assert aligner.align(bitext, threads=1) == expected
    assert calls == chunks and len(chunks) > 3


@pytest.mark.parametrize(
    ("changes", "named"),
    [({"seed": 1}, "way to train"), ({"model": "hmm"}, "way to train"), ({"glossary": {"a": "b"}}, "way to train")],
)
def test_changed_settings_are_refused_and_the_checkpoint_stays(changes, named, tmp_path):
    bitext, folder = corpus(), tmp_path / "c"
    with interrupted(folder, after=2):
        syntalign.align(bitext)
    with pytest.raises(InputError, match=f"the {named} changed"), syntalign.checkpoints(folder, resume=True):
        syntalign.align(bitext, **changes)
    assert any((folder / "steps").iterdir())


def test_one_changed_word_is_noticed_and_other_threads_are_no_change(tmp_path):
    source, target, _ = toy_corpus()
    with interrupted(tmp_path / "c", after=2):
        syntalign.align(source, target, threads=1)
    with pytest.raises(InputError, match="the corpus changed"), syntalign.checkpoints(tmp_path / "c", resume=True):
        syntalign.align([*source[:-1], [*source[-1][:-1], source[0][0]]], target)
    with syntalign.checkpoints(tmp_path / "c", resume=True):
        assert syntalign.align(source, target, threads=2) == syntalign.align(source, target)


def test_another_model_is_noticed(small_chunks, tmp_path):
    bitext = corpus()
    one, other = syntalign.train(bitext), syntalign.train(bitext, seed=1)
    with interrupted(tmp_path / "c", after=1):
        one.align(bitext)
    with pytest.raises(InputError, match="the model changed"), syntalign.checkpoints(tmp_path / "c", resume=True):
        other.align(bitext)


def test_without_resume_an_old_checkpoint_is_not_used(tmp_path):
    bitext = corpus()
    with interrupted(tmp_path / "c", after=3):
        syntalign.align(bitext, seed=5)
    with syntalign.checkpoints(tmp_path / "c"):
        found = outcome(bitext)
    assert found == outcome(bitext)


def test_a_log_that_was_cut_in_a_line_still_resumes(tmp_path):
    bitext = corpus()
    with interrupted(tmp_path / "c", after=3):
        outcome(bitext)
    with (tmp_path / "c" / "checkpoint.jsonl").open("a") as log:
        log.write('{"saved": "10')
    with interrupted(tmp_path / "c", after=1, resume=True):
        outcome(bitext)
    with syntalign.checkpoints(tmp_path / "c", resume=True):
        found = outcome(bitext)
    assert found == outcome(bitext)


def cut_short(file):
    file.write_bytes(file.read_bytes()[:-40])


def with_huge_numbers(file):
    store = FolderArrayStore(file.parent)
    first, second, *rest = store.load(file.stem)
    store.save(
        file.stem, [np.full_like(first, 2**32 - 1), second, *rest] if not rest else [first, second + 2**50, *rest]
    )


@pytest.mark.parametrize("damage", [cut_short, with_huge_numbers])
@pytest.mark.parametrize("name", ["sum.npz", "0.npz"])
def test_a_damaged_checkpoint_is_a_clear_error(damage, name, tmp_path):
    bitext = corpus()
    with interrupted(tmp_path / "c", after=2):
        syntalign.train(bitext)
    for file in (tmp_path / "c").rglob(name):
        damage(file)
    with pytest.raises(InputError, match=r"damaged.*resume"), syntalign.checkpoints(tmp_path / "c", resume=True):
        syntalign.train(bitext)


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(OutputError, match="holds other files"), syntalign.checkpoints(tmp_path):
        pass
    assert [entry.name for entry in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize(("version", "place"), [(1, "pass 4 of 6"), (2, "pass 6 of 8")])
def test_a_checkpoint_of_each_version_resumes(version, place, tmp_path, monkeypatch, caplog):
    if version == 2:
        monkeypatch.setattr("syntalign.alignment.joint.training._CELLS_IN_A_CHUNK", 8)
        monkeypatch.setattr("syntalign.alignment.joint.training._SAMPLE_CHUNKS", 2)
        monkeypatch.setattr(ALIGNED_TWICE, 4)
    source, target, _ = toy_corpus(40, 12)
    shutil.copytree(FIXTURE.with_name(f"checkpoint-{version}"), tmp_path / "c")
    with caplog.at_level(logging.INFO, "syntalign"), syntalign.checkpoints(tmp_path / "c", resume=True):
        resumed = list(syntalign.align(source, target))
    assert resumed == list(syntalign.align(source, target))
    assert f"resuming from 100% of training {place}" in caplog.text


def test_vectors_resume_from_a_checkpoint_of_version_1(tmp_path, caplog):
    source, target, _ = toy_corpus(60, 12)
    shutil.copytree(FIXTURE.with_name("checkpoint-1-vectors"), tmp_path / "c")
    with caplog.at_level(logging.INFO, "syntalign"), syntalign.checkpoints(tmp_path / "c", resume=True):
        vectors = syntalign.embed(source, target, links="monotonic", dimensions=8, epochs=2, threads=1)
    assert "resuming from 50% of training vectors" in caplog.text
    assert np.isfinite(vectors.target.matrix).all()


def test_scoring_starts_anew_from_a_checkpoint_of_version_1(tmp_path):
    source, target, _ = toy_corpus(60, 12)
    shutil.copytree(FIXTURE, tmp_path / "c")
    with interrupted(tmp_path / "c", after=2, resume=True):
        syntalign.score(source, target)
    with syntalign.checkpoints(tmp_path / "c", resume=True):
        resumed = syntalign.score(source, target)
    assert resumed.tolist() == syntalign.score(source, target).tolist()


def test_a_very_large_corpus_keeps_the_passes_of_its_checkpoint(small_chunks, tmp_path, monkeypatch):
    monkeypatch.setattr("syntalign.alignment.joint.training._SAMPLE_CHUNKS", 2)
    bitext = corpus(60)
    with monkeypatch.context() as released:
        released.setattr("syntalign.runtime.checkpoints.VERSION", 1)
        with interrupted(tmp_path / "old", after=14):
            outcome(bitext)
        with syntalign.checkpoints(tmp_path / "unbroken"):
            two_full_passes = outcome(bitext)
    monkeypatch.setattr(ALIGNED_TWICE, 3)
    running_counts = outcome(bitext)
    assert len(running_counts[0]) > len(two_full_passes[0])
    with syntalign.checkpoints(tmp_path / "old", resume=True):
        assert outcome(bitext) == two_full_passes
    for saves in (10, 4, 4):
        with interrupted(tmp_path / "new", after=saves, resume=True):
            outcome(bitext)
    with syntalign.checkpoints(tmp_path / "new", resume=True):
        assert outcome(bitext) == running_counts


def test_running_counts_hold_each_pair_once(small_chunks, monkeypatch):
    source, target, truth = toy_corpus(600, 12)
    links = syntalign.train(source, target)._model.pairs.counts.sum()
    monkeypatch.setattr(ALIGNED_TWICE, 5)
    aligner = syntalign.train(source, target)
    assert len(aligner.history) == 2 * 8
    assert aligner._model.pairs.counts.sum() == pytest.approx(links, rel=0.03)
    assert list(aligner.align(source, target)) == truth


def test_a_newer_checkpoint_is_refused(tmp_path):
    shutil.copytree(FIXTURE, tmp_path / "c")
    (tmp_path / "c" / "checkpoint.jsonl").write_text(json.dumps({"version": 99}) + "\n")
    with pytest.raises(InputError, match="newer syntalign"), syntalign.checkpoints(tmp_path / "c", resume=True):
        pass
