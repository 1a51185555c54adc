"""Notices and progress.

Notices go to the `syntalign` logger. A task that lasts gets a bar in a terminal or a notebook. Inside
`showing_progress`, which the command line enters, a log file gets a line now and then too.
"""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from datetime import timedelta
from typing import Any

from syntalign.runtime.terminal import escape_unsafe
from syntalign.runtime.wording import as_arguments

log = logging.getLogger("syntalign")

Advance = Callable[[float], None]

# These classes keep a notebook from reading the text between two dollar signs as a formula.
NO_FORMULAS = "tex2jax_ignore mathjax_ignore"

_SECONDS_BEFORE_A_BAR = 0.5
_SECONDS_BETWEEN_UPDATES = 0.2
_SECONDS_BETWEEN_LINES = 10.0
_shown: ContextVar[bool | None] = ContextVar("progress_shown", default=None)  # None: if somebody is watching.
_wanted = True


def show_progress(shown: bool = True) -> None:
    """Turn progress bars off or on for all later calls. They only ever appear in a terminal or a notebook."""
    global _wanted
    _wanted = shown


@contextmanager
def showing_progress(shown: bool = True) -> Iterator[None]:
    token = _shown.set(shown)
    try:
        yield
    finally:
        _shown.reset(token)


def printing(output: object) -> AbstractContextManager[None]:
    """Hide progress while results go to the terminal, where a bar would be drawn into their lines."""
    return showing_progress(False) if str(output) == "-" and sys.stdout.isatty() else nullcontext()


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Advance]:
    """Yield a function to call with each amount of work done. A task opened within another one stays silent."""
    kind = _kind_of_task()
    if kind is None:
        yield lambda amount: None
        return
    with showing_progress(False), kind(escape_unsafe(description, lines=False), total) as task:
        yield task.advance


def _kind_of_task() -> "type[_Task] | None":
    shown = _shown.get()
    if shown is False or (shown is None and not (_wanted and _is_main())):
        return None
    if _in_notebook():
        return _NotebookBar
    if sys.stderr is not None and sys.stderr.isatty():
        return _TerminalBar
    return _LogLines if shown else None


def _is_main() -> bool:
    """The bars of several threads or processes would be drawn over each other."""
    processes = sys.modules.get("multiprocessing")
    return threading.current_thread() is threading.main_thread() and not (processes and processes.parent_process())


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _for_notebook(text: str, *, attributes: str = "", before: str = "") -> dict[str, str]:
    from html import escape  # Not for --help, which imports this module.

    return {"text/html": f'<div class="{NO_FORMULAS}"{attributes}>{before}{escape(text)}</div>', "text/plain": text}


class _Task:
    def __init__(self, description: str, total: float | None) -> None:
        self.description = description
        self.total = total
        self.done = 0.0
        self.started = self.drawn = time.monotonic()

    def __enter__(self) -> "_Task":
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def advance(self, amount: float) -> None:
        raise NotImplementedError

    def state(self, now: float) -> str:
        if not self.done:
            return "starting"
        if not self.total:
            return f"{self.done:,.0f} so far"
        share = min(self.done / self.total, 1.0)
        return f"{share:.0%}, about {timedelta(seconds=round((now - self.started) * (1 - share) / share))} left"


class _LogLines(_Task):
    def advance(self, amount: float) -> None:
        self.done += amount
        now = time.monotonic()
        if now - self.drawn >= _SECONDS_BETWEEN_LINES and self.done:
            self.drawn = now
            print(f"{self.description}: {self.state(now)}", file=sys.stderr, flush=True)


class _Bar(_Task):
    """It appears once its task has lasted a while, and leaves nothing behind."""

    def __enter__(self) -> "_Bar":
        self._lock, self._is_over = threading.Lock(), False
        # The first step may be long, as when kernels compile. A task of unknown size may be waiting for typed lines.
        self._timer = threading.Timer(_SECONDS_BEFORE_A_BAR, self._update)
        if self.total:
            self._timer.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._timer.cancel()
        with self._lock:
            self._is_over = True
            self.erase()

    def advance(self, amount: float) -> None:
        self.done += amount
        now = time.monotonic()
        if now - self.started >= _SECONDS_BEFORE_A_BAR and now - self.drawn >= _SECONDS_BETWEEN_UPDATES:
            self._update()

    def _update(self) -> None:
        with self._lock:
            if not self._is_over:
                self.drawn = time.monotonic()
                self.draw()

    def draw(self) -> None:
        raise NotImplementedError

    def erase(self) -> None:
        raise NotImplementedError


class _TerminalBar(_Bar):
    _bars: Any = None

    def draw(self) -> None:
        if self._bars is None:
            from rich import markup
            from rich.console import Console
            from rich.progress import Progress

            self._bars = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._task = self._bars.add_task(markup.escape(self.description), total=self.total, completed=self.done)
            self._bars.start()
        self._bars.update(self._task, completed=self.done)

    def erase(self) -> None:
        if self._bars is not None:
            self._bars.stop()


class _NotebookBar(_Bar):
    """Plain HTML, since a notebook need not have widgets."""

    _handle: Any = None

    def draw(self) -> None:
        from IPython.display import display

        text = f"{self.description}: {self.state(self.drawn)}"
        value = f' value="{self.done}" max="{self.total}"' if self.total and self.done else ""
        shown = _for_notebook(text, before=f"<progress{value}></progress> ")
        if self._handle is None:
            self._handle = display(shown, raw=True, display_id=True)
        else:
            self._handle.update(shown, raw=True)

    def erase(self) -> None:
        if self._handle is not None:
            self._handle.update({"text/html": "", "text/plain": ""}, raw=True)


class _PythonNotices(logging.Handler):
    """Stands in for `logging.lastResort` in a program that has set up no logging, and speaks of arguments."""

    def emit(self, record: logging.LogRecord) -> None:
        if len(log.handlers) > 1 or (log.propagate and logging.root.handlers):
            return
        try:
            text = "syntalign: " + as_arguments(escape_unsafe(record.getMessage()))
            if _in_notebook():  # There, standard error looks like a failure.
                from IPython.display import display

                style = "border-left:3px solid #b08400;padding:2px 10px;white-space:pre-wrap"
                display(_for_notebook(text, attributes=f' style="{style}"'), raw=True)
            elif sys.stderr is not None:
                print(text, file=sys.stderr, flush=True)
        except Exception:
            self.handleError(record)


log.addHandler(_PythonNotices(logging.WARNING))
