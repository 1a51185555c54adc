"""Running syntalign and eflomal as whole processes, the way a user would."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import IO, NamedTuple

from corpora import Corpus


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # The peak resident memory of the largest process.


def measure(command: list[str | Path], threads: int, stderr: IO[str] | None = None) -> Cost:
    """Run a command of this Python's environment."""
    program = Path(sys.executable).parent / command[0]
    started = time.perf_counter()
    process = subprocess.Popen(
        [program, *command[1:]], stderr=stderr, env=os.environ | {"OMP_NUM_THREADS": str(threads)}
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command[0]} failed")
    return Cost(time.perf_counter() - started, usage.ru_maxrss / 1024)


def run_syntalign(corpus: Corpus, links: Path, threads: int, *options: str) -> Cost:
    command = ["syntalign", "align", corpus.source, corpus.target, "-q", "-o", links, "--threads", str(threads)]
    return measure([*command, *options], threads)


def run_eflomal(corpus: Corpus, forward: Path, reverse: Path, threads: int, prefix: int | None = None) -> Cost:
    """eflomal with its defaults, which lower-case the text; with `prefix`, on the words' first letters."""
    stems = ["--source-prefix", str(prefix), "--target-prefix", str(prefix)] if prefix else []
    files = ["-s", corpus.source, "-t", corpus.target, "-f", forward, "-r", reverse]
    return measure(["eflomal-align", "--overwrite", *files, *stems], threads)
