"""Running syntalign and eflomal as whole processes, the way a user would."""

import os
import subprocess
import sys
from pathlib import Path
from typing import IO, NamedTuple

from corpora import Corpus


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # The peak resident memory of the largest process.


# A child's peak memory starts at its parent's, so a fresh, small Python stands between us and the command.
_WATCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def measure(
    command: list[str | Path], threads: int, stderr: IO[bytes] | None = None, stdin: IO[bytes] | None = None
) -> Cost:
    """Run a command of this Python's environment."""
    watched = [sys.executable, "-c", _WATCHER, Path(sys.executable).parent / command[0], *command[1:]]
    environment = os.environ | {"OMP_NUM_THREADS": str(threads)}
    finished = subprocess.run(watched, env=environment, check=True, stdout=subprocess.PIPE, stderr=stderr, stdin=stdin)
    return Cost(*map(float, finished.stdout.split()))


def run_syntalign(corpus: Corpus, links: Path, threads: int, *options: str) -> Cost:
    command = ["syntalign", "align", corpus.source, corpus.target, "-q", "-o", links, "--threads", str(threads)]
    return measure([*command, *options], threads)


def run_eflomal(corpus: Corpus, forward: Path, reverse: Path, threads: int, prefix: int | None = None) -> Cost:
    """eflomal with its defaults, which lower-case the text; with `prefix`, on the words' first letters."""
    stems = ["--source-prefix", str(prefix), "--target-prefix", str(prefix)] if prefix else []
    files = ["-s", corpus.source, "-t", corpus.target, "-f", forward, "-r", reverse]
    return measure(["eflomal-align", "--overwrite", *files, *stems], threads)
