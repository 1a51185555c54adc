import os
import signal
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from syntalign import __version__
from syntalign.cli.main import app
from syntalign.cli.options import Quiet
from syntalign.errors import InputError, OutputError, UsageError
from syntalign.runtime import progress


def run_as_command(action, *arguments):
    """Run a function in the frame that every command gets."""
    frame = typer.Typer(cls=app.info.cls)
    frame.callback()(lambda: None)

    @frame.command()
    def act(quiet: Quiet = False):
        action()

    return CliRunner().invoke(frame, ["act", *arguments], catch_exceptions=False)


def start(body, **environment):
    """Start the real entry point with one more command."""
    program = (
        "import sys, time\nfrom syntalign.cli.main import app\nfrom syntalign.__main__ import main\n"
        f"@app.command()\ndef act():\n    {body}\nsys.argv[1:] = ['act']\nmain()"
    )
    return subprocess.Popen(
        [sys.executable, "-c", program],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | environment,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job inherits it ignored.
    )


def test_version():
    assert CliRunner().invoke(app, ["--version"]).stdout == f"syntalign {__version__}\n"


def test_help_loads_no_heavy_library():
    program = "import sys; from syntalign.cli.main import app; "
    program += "print({'numpy', 'numba', 'scipy', 'spacy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (InputError("bad", "file", 3), 1, "Error: file, line 3: bad\n"),
        (OutputError("full"), 1, "Error: full\n"),
        (OSError(28, "No space left"), 1, "Error: [Errno 28] No space left\n"),
        (InputError("\x1b[2J\tb", "\r"), 1, "Error: \\r: \\x1b[2J\tb\n"),
        (UsageError("both"), 2, "Error: both\n"),
        (MemoryError(), 1, "Error: out of memory; use a smaller corpus or a larger machine\n"),
    ],
)
def test_errors_become_one_line_and_a_status_even_when_quiet(error, status, message):
    def fail():
        raise error

    result = run_as_command(fail, "--quiet")
    assert (result.exit_code, result.stdout, result.stderr) == (status, "", message)


def test_notices_and_progress_go_to_stderr_unless_quiet(monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0)

    def work():
        progress.log.info("a notice")
        with progress.progress("Working", 2) as advance:
            advance(1)

    assert run_as_command(work, "--quiet").output == ""
    result = run_as_command(work)
    assert result.stdout == ""
    assert result.stderr.startswith("a notice\nWorking: 50%")


def test_output_is_utf8_in_any_locale():
    process = start(r"print('\u5bb6')", LC_ALL="C", PYTHONCOERCECLOCALE="0", PYTHONUTF8="0")
    assert process.communicate() == ("家\n".encode(), b"")


def test_closed_pipe_is_quiet():
    with start("while True: print('a line')") as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_interruption_is_quiet(number):
    process = start("print(flush=True); time.sleep(60)")
    process.stdout.readline()
    process.send_signal(number)
    assert (process.communicate()[1], process.returncode) == (b"", 128 + number)


INTERRUPTED_IMPORT = """
import signal, sys, time
class Dying:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)
class Finder:
    def find_spec(self, name, *rest):
        if name == "typer":
            try:
                {}
            except KeyboardInterrupt:
                raise ImportError from None
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Finder())
from syntalign.__main__ import main
main()
"""


@pytest.mark.parametrize("how", ["signal.raise_signal(signal.SIGINT)", "Dying(); time.sleep(60)"])
def test_interruption_during_imports_is_quiet(how):
    finished = subprocess.run([sys.executable, "-c", INTERRUPTED_IMPORT.format(how)], capture_output=True)
    assert (finished.stderr, finished.returncode) == (b"", 130)


def test_notices_and_usage_errors_spell_out_control_characters():
    assert run_as_command(lambda: progress.log.info("a\x1b]0;b\x07")).stderr == "a\\x1b]0;b\\x07\n"
    assert "\\x07" in run_as_command(print, "extra\x07").stderr
