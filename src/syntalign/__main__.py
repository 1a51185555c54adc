"""The `syntalign` process. Nothing slow is imported before `main` runs, so that Ctrl-C is quiet from the start."""

import gc
import io
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

_SECONDS_BEFORE_REPEATING = 0.02


def main() -> None:
    stopping = _Stopping()
    try:
        stopping.listen()
        _set_up()
        from syntalign.cli.main import run_command_line

        run_command_line()
    except KeyboardInterrupt:
        stopping.number = stopping.number or signal.SIGINT
    finally:
        # Whatever has become of the interruption: an extension that is being imported turns it into an ImportError.
        if stopping.number:
            # All is cleaned up, and Python would now wait for threads that may be compiling or reading a pipe.
            with suppress(OSError):
                sys.stderr.flush()
            os._exit(128 + stopping.number)
        gc.freeze()


class _Stopping:
    """Makes SIGINT and SIGTERM unwind the program, so that no partial output stays behind."""

    number = 0

    def listen(self) -> None:
        sys.unraisablehook = self._repeat
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._stop)

    def _stop(self, number: int, frame: object) -> NoReturn:
        self.number = number
        sys.excepthook = lambda *error: None  # Extensions print what interrupts their import.
        raise KeyboardInterrupt

    def _repeat(self, unraisable: "sys.UnraisableHookArgs") -> None:
        """An interruption that falls into a destructor or one of the compiler's callbacks would be printed and lost."""
        if not self.number:
            sys.__unraisablehook__(unraisable)
        elif issubclass(unraisable.exc_type, KeyboardInterrupt):
            import threading

            threading.Timer(_SECONDS_BEFORE_REPEATING, os.kill, (os.getpid(), self.number)).start()


def _set_up() -> None:
    from syntalign.runtime import allocator

    allocator.owns_process = True
    # We run our own threads; BLAS would start one more on each core at import, and they would spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # Closed, as by 2>&- or a service manager.
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115
    for stream, errors in ((sys.stdout, "surrogateescape"), (sys.stderr, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=errors)
    # Importing and compiling make very many objects. Searching them for cycles, again and again and once more at exit,
    # would be a third of a short run.
    gc.set_threshold(200_000)


if __name__ == "__main__":
    main()
