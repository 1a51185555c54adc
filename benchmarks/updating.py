"""Adding pairs to a trained default aligner: its errors on the new and the old text, and its time.

    python benchmarks/updating.py DATA [--scored dev] [--batches 1250 50] [--only accuracy|speed]

A model learns 4,000 pairs and then takes 1,250 more. In one run the batch starts with the scored sentences, and in
another the old text does. Times are CPU seconds on one thread.
"""

import argparse
import copy
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from corpora import SETS, write_set
from markdown_tables import print_header, print_row

import syntalign

OLD, NEW = 4000, 1250
Pairs = list[tuple[list[str], list[str]]]


def read_pairs(data: Path, name: str, scored: str, into: Path) -> tuple[Pairs, Pairs, Path]:
    """The scored pairs, the training pairs, and the gold."""
    corpus = write_set(data, name, into, scored, pairs=120_000)
    sides = ([line.decode().split() for line in path.read_bytes().splitlines()] for path in corpus[:2])
    pairs, folder = list(zip(*sides, strict=True)), data / SETS[name].folder
    sizes = {part: len((folder / f"{part}.en").read_bytes().splitlines()) for part in ("test", "dev")}
    return pairs[: sizes[scored]], pairs[sum(sizes.values()) :], corpus.gold


def sides(pairs: Pairs) -> tuple[list[list[str]], list[list[str]]]:
    return [source for source, _ in pairs], [target for _, target in pairs]


def updated(aligner: syntalign.Aligner, pairs: Pairs, batch: int) -> syntalign.Aligner:
    aligner = copy.copy(aligner)
    for start in range(0, len(pairs), batch):
        # CzEnAli has a pair with its sides exchanged, which is refused when it comes alone.
        aligner.update(*sides(pairs[start : start + batch]), force=True, threads=1)
    return aligner


def accuracy(data: Path, names: list[str], part: str, batches: list[int], into: Path) -> None:
    print_header("AER", "Scored text", "Loaded", *(f"Batches of {size:,}" for size in batches), "All", labels=2)
    for name in names:
        scored, rest, gold = read_pairs(data, name, part, into)
        for role, old, new in (
            ("new", rest[:OLD], (scored + rest[OLD:])[:NEW]),
            ("old", (scored + rest[NEW:])[:OLD], rest[:NEW]),
        ):
            loaded, whole = (syntalign.train(*sides(pairs), threads=1) for pairs in (old, old + new))
            aligners = loaded, *(updated(loaded, new, size) for size in batches), whole
            found = (aligner.align(*sides(scored), threads=1) for aligner in aligners)
            print_row(name, role, *(syntalign.evaluate_links(gold, links).aer for links in found))


def speed(data: Path, into: Path) -> None:
    pairs, batches = read_pairs(data, "hansards-all", "test", into)[1], (10, 1000, 10_000)
    print_header("Model's pairs", "Training", "Loading", *(f"Adding {size:,}" for size in batches), labels=0)
    updated(syntalign.train(*sides(pairs[:10])), pairs[:10], 10)  # Loads the kernels.
    for size in (10_000, 100_000):
        times = [time.process_time()]
        aligner = syntalign.train(*sides(pairs[:size]), threads=1)
        aligner.save(into / "model")
        times.append(time.process_time())
        aligner = syntalign.load(into / "model")
        times.append(time.process_time())
        for batch in batches:
            updated(aligner, pairs[-batch:], batch)
            times.append(time.process_time())
        print_row(f"{size:,}", *(f"{stop - start:.2f}" for start, stop in pairwise(times)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=["en-cs", "en-ja", "hansards-10k"])
    parser.add_argument("--scored", choices=("test", "dev"), default="test")
    parser.add_argument("--batches", nargs="+", type=int, default=[NEW, 50, 1])
    parser.add_argument("--only", choices=("accuracy", "speed"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.only != "speed":
            accuracy(arguments.data, arguments.sets, arguments.scored, arguments.batches, Path(folder))
        if arguments.only != "accuracy":
            speed(arguments.data, Path(folder))


if __name__ == "__main__":
    main()
