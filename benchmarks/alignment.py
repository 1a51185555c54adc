"""The default aligner beside eflomal: AER, recall, time and memory of the whole process.

eflomal gets its best case: on each set, the lowest AER of its runs (whole words, 4-letter prefixes) and of four ways
to symmetrize. Its time is that of its default run.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path
from statistics import median, median_low

from corpora import Corpus, write_set
from markdown_tables import print_header, print_row
from peers import Cost, run_eflomal, run_syntalign

import syntalign
from syntalign.data.alignments import Gold
from syntalign.evaluation.links import LinkScores, score_links
from syntalign.linking.given import read_gold

WHOLE = ["hansards-10k", "hansards-100k", "en-cs", "en-ja", "en-ro", "en-sv"]
# NAME:1000 is a set's first 1,000 pairs. en-de and en-es have dev links only, which helped to tune the model.
SMALL = [f"{name}:1000" for name in ("hansards-10k", "en-cs", "en-ja", "en-sv", "en-de", "en-es")]
DEV_ONLY = ("en-de", "en-es")
HEURISTICS = ("intersect", "grow-diag", "grow-diag-final-and")
THRESHOLDS = (0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 0.9)


def first_links(path: Path, pairs: int) -> syntalign.Alignments:
    head = path.with_suffix(".head")
    with path.open("rb") as stream:
        head.write_bytes(b"".join(next(stream) for _ in range(pairs)))
    return syntalign.read_links(head, base=0)


def best_joined(gold: Gold, *directions: Path) -> LinkScores:
    forward, reverse = (first_links(path, len(gold.sure)) for path in directions)
    candidates = [forward, *(syntalign.symmetrize(forward, reverse, method=method) for method in HEURISTICS)]
    return min((score_links(gold, links) for links in candidates), key=lambda scores: scores.aer)


def eflomal(corpus: Corpus, scratch: Path, threads: int, prefix: int | None) -> tuple[LinkScores, Cost]:
    paths = scratch / "forward", scratch / "reverse"
    cost = run_eflomal(corpus, *paths, threads, prefix)
    return best_joined(read_gold(corpus.gold, base=0), *paths), cost


def compare(name: str, corpus: Corpus, scratch: Path, arguments: argparse.Namespace) -> str:
    gold = read_gold(corpus.gold, base=0)
    cost = run_syntalign(corpus, scratch / "links", arguments.threads)
    ours = score_links(gold, first_links(scratch / "links", len(gold.sure)))
    cells = [name, f"{ours.aer:.1f}", f"{ours.recall:.1f}", f"{cost.seconds:.1f} s", f"{cost.megabytes:,.0f} MB"]
    if not arguments.no_peer:
        best, peer_cost = eflomal(corpus, scratch, arguments.threads, None)
        if not arguments.no_prefixes:
            best = min(best, eflomal(corpus, scratch, arguments.threads, 4)[0], key=lambda scores: scores.aer)
        cells += [f"{best.aer:.1f}", f"{best.recall:.1f}", f"{peer_cost.seconds:.1f} s"]
        cells += [f"{peer_cost.megabytes:,.0f} MB", f"{peer_cost.seconds / cost.seconds:.1f}"]
    return f"| {' | '.join(cells)} |"


def describe_model(name: str, corpus: Corpus, threads: int) -> None:
    """What the threshold trades, and how long one pair takes."""
    bitext, gold = syntalign.read(corpus.source, corpus.target), read_gold(corpus.gold, base=0)
    aligner = syntalign.train(bitext, threads=threads)
    source, target = ([text.sentence(n) for n in range(len(gold.sure))] for text in (bitext.source, bitext.target))
    print_header(f"`--threshold` on {name}", "Precision", "Recall", "AER")
    for threshold in THRESHOLDS:
        scores = score_links(gold, aligner.align(source, target, threshold=threshold))
        print_row(str(threshold), scores.precision, scores.recall, scores.aer)
    times = []
    for pair in zip(source, target, strict=True):
        started = time.perf_counter()
        aligner.align_pair(*pair)
        times.append(1000 * (time.perf_counter() - started))
    print_header("One new pair", "Median", "99th percentile")
    print_row("`align_pair`", f"{median(times):.2f} ms", f"{sorted(times)[len(times) * 99 // 100]:.2f} ms")


def time_starts(data: Path, scratch: Path, threads: int) -> None:
    """Whole processes that align one pair. Short ones vary much, so they are given as the median of several."""
    pair, links, model = write_set(data, "en-ro", scratch, pairs=1), scratch / "links", str(scratch / "model")
    os.environ["SYNTALIGN_CACHE"] = str(scratch / "cache")
    # An installed package has its bytecode.
    os.environ["PYTHONPYCACHEPREFIX"] = str(scratch / "bytecode")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    run_syntalign(write_set(data, "hansards-10k", scratch), links, threads, "--save", model)
    print_header("One pair, whole process", "Time", "Memory")
    for label, options in [("Trained", ()), ("Loaded model of 10,000 pairs", ("--load", model))]:
        seconds, megabytes = median_low(run_syntalign(pair, links, threads, *options) for _ in range(9))
        print_row(label, f"{seconds:.2f} s", f"{megabytes:.0f} MB")
    os.environ["SYNTALIGN_CACHE"] = str(scratch / "empty")
    seconds, megabytes = run_syntalign(pair, links, threads)
    print_row("First run, with compiling", f"{seconds:.1f} s", f"{megabytes:.0f} MB")


def time_serial_share(name: str, corpus: Corpus, scratch: Path, threads: int) -> None:
    """More workers cannot share what the main thread does. This leaves out the time for which they hold the GIL."""
    started = time.thread_time(), time.process_time()
    syntalign.align(corpus.source, corpus.target, output=scratch / "links", threads=threads)
    main_thread, in_all = time.thread_time() - started[0], time.process_time() - started[1]
    pairs = corpus.source.read_bytes().count(b"\n")
    print_header("Processor time for each pair", "Main thread", "All threads")
    print_row(name, f"{1e6 * main_thread / pairs:.1f} µs", f"{1e6 * in_all / pairs:.1f} µs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--sets", nargs="+", default=WHOLE + SMALL)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--no-peer", action="store_true", help="do not run eflomal")
    parser.add_argument("--no-prefixes", action="store_true", help="run eflomal on whole words only")
    parser.add_argument("--thresholds", action="store_true", help="show the threshold's effect and one pair's time")
    parser.add_argument("--start", action="store_true", help="show a whole process's time for one pair")
    parser.add_argument("--serial", action="store_true", help="show the work that threads do not share")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if arguments.start:
            return time_starts(arguments.data, scratch, arguments.threads)
        warm_up = write_set(arguments.data, "en-ro", scratch)
        run_syntalign(warm_up, scratch / "links", arguments.threads)  # Fills the cache of compiled code.
        if not (arguments.thresholds or arguments.serial):
            measures = "Recall", "Time", "Memory"
            peer = () if arguments.no_peer else ("eflomal AER", *measures, "Times faster")
            print_header("Set", "AER", *measures, *peer)
        for label in arguments.sets:
            name, _, pairs = label.partition(":")
            scored = "dev" if name in DEV_ONLY else "test"
            corpus = write_set(arguments.data, name, scratch, scored, int(pairs) if pairs else None)
            if arguments.thresholds:
                describe_model(label, corpus, arguments.threads)
            elif arguments.serial:
                time_serial_share(label, corpus, scratch, arguments.threads)
            else:
                print(compare(label, corpus, scratch, arguments), flush=True)


if __name__ == "__main__":
    main()
