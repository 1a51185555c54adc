"""`diagonal` beside systran-align, and `ibm4` beside sil-thot: python benchmarks/classical_speed.py DATA

Needs `pip install systran-align sil-thot`. Our time is the whole process, which also aligns the corpus and writes the
links; a peer's is its training alone. `diagonal` runs in both directions and `ibm4` in one, as each peer does.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from multiprocessing.synchronize import Event
from pathlib import Path
from statistics import median

from classical_accuracy import write_joined
from corpora import SETS, write_set
from peer_programs import thot_model

import syntalign

Peer = Callable[[Path, Event], None]


def systran_align(joined: Path, ready: Event) -> None:
    from systran_align import generate_alignment_probabilities

    ready.set()
    tables = (str(joined.with_suffix(suffix)) for suffix in (".forward", ".reverse"))
    flags = {"favor_diagonal": True, "optimize_tension": True, "variational_bayes": True}
    generate_alignment_probabilities(str(joined), *tables, **flags)


def sil_thot(joined: Path, ready: Event) -> None:
    pairs = [[side.split() for side in line.split(" ||| ")] for line in joined.read_bytes().decode().split("\n")[:-1]]
    thot_model(*zip(*pairs, strict=True), ready.set)


RACES: dict[str, tuple[str, Peer, str]] = {
    "diagonal": ("systran-align", systran_align, "both"),
    "ibm4": ("sil-thot", sil_thot, "forward"),
}


def time_peer(peer: Peer, joined: Path, limit: float | None) -> tuple[float, bool]:
    """The seconds that the peer trained for, and whether it finished within the limit."""
    context = multiprocessing.get_context("spawn")
    ready = context.Event()
    process = context.Process(target=peer, args=(joined, ready), daemon=True)
    process.start()
    while process.is_alive() and not ready.wait(1):
        pass
    started = time.perf_counter()
    process.join(limit)
    seconds, finished = time.perf_counter() - started, not process.is_alive()
    if finished and process.exitcode:
        sys.exit("the peer failed")
    process.kill()
    return seconds, finished


def time_ours(joined: Path, flags: list[str]) -> float:
    command = [sys.executable, "-m", "syntalign", "align", str(joined), "--quiet", *flags]
    started = time.perf_counter()
    subprocess.run([*command, "-o", str(joined.with_suffix(".links"))], check=True)
    return time.perf_counter() - started


def one_pair_milliseconds(small: Path, model: str) -> float:
    """The median time to align one pair in a live process, in both directions."""
    bitext, seconds = syntalign.read(small), []
    aligner = syntalign.train(bitext, model=model)
    for pair in range(len(bitext)):
        source, target = bitext.source.sentence(pair), bitext.target.sentence(pair)
        started = time.perf_counter()
        aligner.align_pair(source, target)
        seconds.append(time.perf_counter() - started)
    return 1000 * median(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", choices=SETS, default="hansards-100k")
    parser.add_argument("--pairs", type=int, help="use only the set's first pairs")
    parser.add_argument("--only", choices=RACES)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--stop-at", type=float, metavar="RATIO", help="stop a peer after this many times our time")
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = str(options.threads)
    print(f"| {options.set}, {options.threads} threads | syntalign | peer | ratio | one pair |\n{'|---' * 5}|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        joined = write_joined(write_set(options.data, options.set, folder, pairs=options.pairs), folder / "joined.txt")
        small = write_joined(write_set(options.data, options.set, folder, pairs=1000), folder / "small.txt")
        for model in [options.only] if options.only else RACES:
            peer_name, peer, direction = RACES[model]
            flags = ["--model", model, "--direction", direction, "--threads", str(options.threads)]
            time_ours(small, flags)  # Compiles, if need be.
            ours = time_ours(joined, flags)
            theirs, finished = time_peer(peer, joined, options.stop_at and options.stop_at * ours)
            over = "" if finished else "over "
            cells = [f"{ours:.1f} s", f"{peer_name}: {over}{theirs:.1f} s", f"{over}{theirs / ours:.1f}"]
            print(f"| `{model}` | {' | '.join(cells)} | {one_pair_milliseconds(small, model):.2f} ms |", flush=True)


if __name__ == "__main__":
    main()
