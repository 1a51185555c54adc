"""A real Dask scheduler and two worker processes, on loopback."""

import errno
import logging
import os
import subprocess
import sys
import time

import numpy as np
import pytest
from typer.testing import CliRunner

import syntalign
from syntalign.cli.main import app
from syntalign.errors import SyntalignError
from syntalign.runtime import mapped
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.passes import results_over
from syntalign.runtime.sums import Sums
from tests.scale.corpus import SCHEDULES, corpus, outcome, write_corpus
from tests.toy_corpus import toy_corpus

distributed = pytest.importorskip("distributed")


class Dask:
    def __init__(self, folder):
        self.folder, self.workers = folder, []
        quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        self.options = [*quiet, "--scheduler-file", folder / "scheduler.json"]
        self.scheduler = self.start("scheduler", "--port", "0")
        self.client = distributed.Client(scheduler_file=folder / "scheduler.json", set_as_default=False)
        self.address = self.client.scheduler.address

    def start(self, *command):
        return subprocess.Popen(
            [sys.executable, "-m", "dask", *command, *self.options],
            cwd=self.folder,
            env=os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self.folder)},
            stderr=subprocess.DEVNULL,
        )

    def with_two_workers(self):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < 2:
            self.workers.append(self.start("worker", "--no-nanny", "--nthreads", "1", "--memory-limit", "0"))
        self.client.wait_for_workers(2, timeout=120)
        return self

    def stop(self):
        self.client.close()
        for process in [*self.workers, self.scheduler]:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    dask = Dask(tmp_path_factory.mktemp("dask"))
    yield dask
    dask.stop()


@pytest.fixture
def dask(running):
    return running.with_two_workers()


@pytest.mark.parametrize(
    ("model", "decoding"),
    [
        ("joint", {}),
        ("joint", {"search": "d-itg"}),
        ("phi2", {"search": "beam"}),
        *((name, {}) for name in SCHEDULES),
    ],
)
def test_a_cluster_gives_the_same_bits(model, decoding, dask, small_chunks, tmp_path):
    bitext = corpus()
    expected = outcome(bitext, model, **decoding)
    with syntalign.cluster(dask.address, folder=tmp_path):
        assert outcome(bitext, model, **decoding) == expected
    assert list(tmp_path.iterdir()) == []


def test_learned_weights_give_the_same_links(dask, tmp_path):
    expected = syntalign.align(corpus(), preset="accurate")
    with syntalign.cluster(dask.address, folder=tmp_path):
        assert syntalign.align(corpus(), preset="accurate") == expected


def test_the_workers_find_the_same_faults(dask, monkeypatch):
    source, target, _ = toy_corpus()
    source[5], target[5] = [*source[5], "17"], [*target[5], "93"]
    expected = list(syntalign.check(source, target))
    monkeypatch.setattr("syntalign.quality.scoring.PairScorer.__call__", None)  # So only another process can score.
    assert list(syntalign.check(source, target, cluster=dask.address)) == expected
    assert ("number", 5) in [finding[:2] for finding in expected]


def test_the_work_is_done_by_both_workers_and_read_once_by_each(dask, tmp_path):
    loads = []  # Each process gets a copy of its own whenever it reads the work.

    def work(chunk):
        loads.append(chunk)
        time.sleep(0.02)
        return [np.array([os.getpid(), len(loads)])]

    with syntalign.cluster(dask.address, folder=tmp_path):
        rows = [row for (row,) in results_over([Chunk(n, n + 1) for n in range(40)], work, threads=1, description="")]
    assert {pid for pid, _ in rows} == {worker.pid for worker in dask.workers}
    assert sum(calls == 1 for _, calls in rows) == 2


def test_counts_come_back_summed(dask, small_chunks, tmp_path, monkeypatch):
    added, add = [], Sums.add
    monkeypatch.setattr(Sums, "add", lambda *given: added.append(1) or add(*given))
    with syntalign.cluster(dask.address, folder=tmp_path):
        passes = len(syntalign.train(corpus()).history) // 2
    assert len(added) == passes


def test_mapped_and_prepared_corpora_reach_the_workers(dask, tmp_path, monkeypatch):
    files = write_corpus(tmp_path, copies=3)
    expected = syntalign.align(*files)
    monkeypatch.setattr(mapped, "LARGE", 1000)
    with syntalign.cluster(dask.address, folder=tmp_path):
        assert syntalign.align(*files) == expected
        assert syntalign.align(syntalign.prepare(*files, output=tmp_path / "prepared")) == expected


def test_remarks_come_back_from_the_workers(dask, tmp_path, caplog):
    with caplog.at_level(logging.WARNING, "syntalign"), syntalign.cluster(dask.address, folder=tmp_path):
        syntalign.align([["a"], [], ["a", "b"]], [["x"], ["y"], ["x", "y"]])
    assert "1 of 3 pairs have an empty side, and so no links; the first is pair 2" in caplog.text


def test_parsing_gives_the_same_trees(dask, tmp_path):
    pytest.importorskip("en_core_web_sm")
    text = tmp_path / "text"
    text.write_text("".join(write_corpus(tmp_path)[0].read_text().splitlines(keepends=True)[:300]))
    command = ["parse", str(text), "--parser", "en_core_web_sm", "--threads", "1"]
    assert CliRunner().invoke(app, [*command, "--cluster", dask.address, "-o", str(tmp_path / "out")]).exit_code == 0
    assert (tmp_path / "out").read_bytes() == CliRunner().invoke(app, command).stdout_bytes


def test_a_folder_that_workers_cannot_see_is_named(dask, tmp_path, monkeypatch):
    from syntalign.runtime.pickled_work import WorkFiles

    dump = WorkFiles.dump
    monkeypatch.setattr(WorkFiles, "dump", lambda *given: dump(*given)._replace(path=str(tmp_path / "not-mounted")))
    monkeypatch.setattr(WorkFiles, "discard", lambda *given: None)
    with pytest.raises(SyntalignError, match=r"not-mounted.*every worker"), syntalign.cluster(dask.address):
        syntalign.align(corpus())


@pytest.mark.parametrize(("number", "said"), [(errno.ENOSPC, "worker's disk is full"), (errno.EIO, "worker failed")])
def test_a_worker_s_own_trouble_is_not_blamed_on_the_scheduler(number, said, dask):
    def work(chunk):
        raise OSError(number, os.strerror(number))

    with pytest.raises(SyntalignError, match=said), syntalign.cluster(dask.address):
        list(results_over([Chunk(0, 1)], work, threads=1, description=""))


def test_a_worker_that_is_killed_in_the_middle_of_a_pass_changes_nothing(dask, small_chunks, tmp_path, monkeypatch):
    from syntalign.runtime.dask_workers import DaskWorkers

    bitext, wait, waits = corpus(1000), DaskWorkers._next, []

    def kill_while_tasks_are_out(workers, waiting):
        waits.append(1)
        if len(waits) == 5:
            while not all(dask.client.processing().values()):
                assert not waiting[0][1].done()
            dask.workers[0].kill()
        return wait(workers, waiting)

    expected = outcome(bitext)
    monkeypatch.setattr(DaskWorkers, "_next", kill_while_tasks_are_out)
    with syntalign.cluster(dask.address, folder=tmp_path):
        assert outcome(bitext) == expected
    assert dask.workers[0].wait() == -9


def test_a_local_cluster_from_the_command_line(tmp_path):
    files = write_corpus(tmp_path)
    expected = CliRunner().invoke(app, ["align", *map(str, files)]).stdout_bytes
    command = [sys.executable, "-m", "syntalign", "align", *files, "--cluster", "local", "--threads", "2", "-q"]
    finished = subprocess.run(command, capture_output=True, check=True)
    assert (finished.stdout, finished.stderr) == (expected, b"")
