"""Real processes that are killed, interrupted or short of disk."""

import resource
import signal
import subprocess
import sys
import time

import pytest
from typer.testing import CliRunner

from syntalign.cli.main import app
from tests.scale.corpus import write_corpus


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("corpus"), copies=30)


@pytest.fixture(scope="module")
def unbroken(files):
    return invoke("align", *files).stdout_bytes


def started(files, output, saves):
    """A process that is held still, just after its checkpoint's log has so many saves."""
    command = [sys.executable, "-m", "syntalign", "align", *files, "-o", output, "--threads", "1"]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    log = output.with_name(f".{output.name}.checkpoint") / "checkpoint.jsonl"
    while not log.exists() or log.read_text().count('"saved"') < saves:
        assert process.poll() is None
        time.sleep(0.002)
    process.send_signal(signal.SIGSTOP)
    return process


@pytest.mark.parametrize(("how", "saves", "status"), [(signal.SIGKILL, 6, -9), (signal.SIGINT, 2, 130)])
def test_a_stopped_run_leaves_no_output_and_resumes(how, saves, status, files, unbroken, tmp_path):
    output = tmp_path / "links.txt"
    with started(files, output, saves) as process:
        second = invoke("align", *files, "-o", output, "--resume")
        process.send_signal(how)
        process.send_signal(signal.SIGCONT)
        said = process.stderr.read()
    assert second.exit_code == 1 and "another run" in second.stderr
    assert process.returncode == status and "Traceback" not in said and not output.exists()
    assert ("--resume" in said) == (how == signal.SIGINT)

    assert "way to decode changed" in invoke("align", *files, "-o", output, "--resume", "--threshold", "0.9").stderr
    resumed = invoke("align", *files, "-o", output, "--resume")
    assert "resuming from" in resumed.stderr and output.read_bytes() == unbroken
    assert list(tmp_path.iterdir()) == [output]


def test_a_full_disk_is_a_clear_error_and_the_run_resumes(files, unbroken, tmp_path):
    output, usual = tmp_path / "links.txt", resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(unbroken) // 2, usual[1]))
    try:
        failed = invoke("align", *files, "-o", output)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert failed.exit_code == 1 and "cannot write" in failed.stderr and not output.exists()
    assert invoke("align", *files, "-o", output, "--resume").exit_code == 0
    assert output.read_bytes() == unbroken and list(tmp_path.iterdir()) == [output]


def test_resume_starts_afresh_without_a_checkpoint_and_needs_an_output(tmp_path):
    small = write_corpus(tmp_path)
    result = invoke("align", *small, "-o", tmp_path / "links", "--resume")
    assert "afresh" in result.stderr and "resuming" not in result.stderr
    assert (tmp_path / "links").read_bytes() == invoke("align", *small).stdout_bytes
    assert invoke("align", *small, "--resume").exit_code == 2


def test_bad_input_leaves_no_folder_behind(tmp_path):
    assert invoke("align", tmp_path / "missing", "-o", tmp_path / "new" / "deeper" / "links").exit_code == 1
    assert list(tmp_path.iterdir()) == []


def test_a_mistyped_command_leaves_the_checkpoint_and_a_sound_one_replaces_it(files, unbroken, tmp_path):
    output = tmp_path / "links.txt"
    for options, said in ((["--resume"], "resuming"), ([], "afresh over an interrupted run")):
        with started(files, output, 2) as process:
            process.kill()
        assert "no such file" in invoke("align", tmp_path / "missing", files[1], "-o", output).stderr
        assert said in invoke("align", *files, "-o", output, *options).stderr
        assert output.read_bytes() == unbroken
        assert list(tmp_path.iterdir()) == [output]
