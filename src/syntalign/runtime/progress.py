"""Notices and progress.

Notices go to the `syntalign` logger. Progress is drawn on stderr inside `showing_progress`, which the command line
enters; a Python caller sees none.
"""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from datetime import timedelta

from syntalign.runtime.terminal import escape_unsafe

log = logging.getLogger("syntalign")

Advance = Callable[[float], None]

_SECONDS_BEFORE_A_BAR = 0.5
_SECONDS_BETWEEN_LINES = 10.0
_shown: ContextVar[bool] = ContextVar("progress_shown", default=False)


@contextmanager
def showing_progress(shown: bool = True) -> Iterator[None]:
    token = _shown.set(shown)
    try:
        yield
    finally:
        _shown.reset(token)


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Advance]:
    """Yield a function to call with each amount of work done. A task opened within another one stays silent."""
    if not _shown.get():
        yield lambda amount: None
        return
    description = escape_unsafe(description, lines=False)
    with showing_progress(False):
        if sys.stderr.isatty():
            with _bar(description, total) as advance:
                yield advance
        else:
            yield _LogLines(description, total).advance


@contextmanager
def _bar(description: str, total: float | None) -> Iterator[Advance]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    bars = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task, started = bars.add_task(escape(description), total=total), time.monotonic()

    def advance(amount: float) -> None:
        bars.advance(task, amount)
        if not bars.live.is_started and time.monotonic() - started > _SECONDS_BEFORE_A_BAR:
            bars.start()

    try:
        yield advance
    finally:
        if bars.live.is_started:
            bars.stop()


class _LogLines:
    """Progress for a log file: a plain line now and then."""

    def __init__(self, description: str, total: float | None) -> None:
        self.description = description
        self.total = total
        self.done = 0.0
        self.started = self.printed = time.monotonic()

    def advance(self, amount: float) -> None:
        self.done += amount
        now = time.monotonic()
        if now - self.printed < _SECONDS_BETWEEN_LINES or not self.done:
            return
        self.printed = now
        if self.total:
            share = min(self.done / self.total, 1.0)
            left = timedelta(seconds=round((now - self.started) * (1 - share) / share))
            state = f"{share:.0%}, about {left} left"
        else:
            state = f"{self.done:,.0f} so far"
        print(f"{self.description}: {state}", file=sys.stderr, flush=True)


def printing(output: object) -> AbstractContextManager[None]:
    """Hide progress while results go to the terminal, where a bar would be drawn into their lines."""
    return showing_progress(False) if str(output) == "-" and sys.stdout.isatty() else nullcontext()
