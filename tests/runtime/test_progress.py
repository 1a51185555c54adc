import io
import logging
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import syntalign
from syntalign.runtime import progress as module
from syntalign.runtime.progress import log, progress, showing_progress


def test_a_log_gets_an_estimate_and_a_library_call_stays_silent(monkeypatch, capsys):
    monkeypatch.setattr(module.time, "monotonic", iter([0, 5, 60]).__next__)
    with progress("Silent", 4) as advance:
        advance(1)
    with showing_progress(), progress("Training", 8) as advance:
        advance(1)
        advance(1)
    monkeypatch.undo()
    assert capsys.readouterr().err == "Training: 25%, about 0:03:00 left\n"


class Terminal(io.StringIO):
    def isatty(self):
        return True


def drawn_by(work, monkeypatch, wait=0):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(module, "_SECONDS_BEFORE_A_BAR", wait)
    monkeypatch.setattr(module, "_SECONDS_BETWEEN_UPDATES", 0)
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    work()
    return terminal.getvalue()


def task():
    with progress("Training [red]", 4) as advance:
        advance(1)


def test_a_long_call_draws_a_bar_in_a_terminal_and_a_quick_one_does_not(monkeypatch):
    assert "Training [red]" in drawn_by(task, monkeypatch)
    assert drawn_by(task, monkeypatch, wait=600) == ""


def test_a_bar_does_not_wait_for_a_long_first_step(monkeypatch):
    def work():
        with progress("Training", 4):
            deadline = time.monotonic() + 60
            while "Training" not in terminal_text() and time.monotonic() < deadline:
                time.sleep(0.01)

    def terminal_text():
        return getattr(sys.stderr, "rich_proxied_file", sys.stderr).getvalue()

    assert "Training" in drawn_by(work, monkeypatch)


def test_bars_can_be_turned_off_and_other_threads_draw_none(monkeypatch):
    with ThreadPoolExecutor(1) as pool:
        assert drawn_by(lambda: pool.submit(task).result(), monkeypatch) == ""
    monkeypatch.setattr(module, "_wanted", True)
    syntalign.show_progress(False)
    assert drawn_by(task, monkeypatch) == ""
    syntalign.show_progress()
    assert drawn_by(task, monkeypatch)


@pytest.mark.parametrize(
    ("notice", "shown"),
    [
        ("as in 'a--b\x1b'; pass --tokenize", "as in 'a--b\\x1b'; pass `tokenize=True`"),
        ("--min-count does nothing; see `cut --help`", "`min_count` does nothing; see `cut --help`"),
        ("Add --encoder small, or not", 'Add `encoder="small"`, or not'),
    ],
)
def test_a_program_without_logging_gets_notices_in_its_own_terms(notice, shown, monkeypatch, capsys):
    monkeypatch.setattr(logging.root, "handlers", [])
    log.warning(notice)
    monkeypatch.undo()
    assert capsys.readouterr().err == f"syntalign: {shown}\n"


def test_a_program_with_logging_gets_each_notice_once(caplog, capsys):
    log.warning("pass --tokenize")
    assert (caplog.messages, capsys.readouterr().err) == (["pass --tokenize"], "")
