"""Time and peak memory as the corpus grows, and as threads are added. Each figure is a whole process's.

The larger corpus is hansards-all many times over, with a growing vocabulary (growth.py). It needs 1 GB of disk a copy.
"""

import argparse
import tempfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from alignment import first_links
from corpora import Corpus, write_set
from growth import add_unique_tokens, write_grown, write_repeated
from markdown_tables import print_header, print_row
from peers import Cost, measure, run_syntalign

import syntalign
from syntalign.linking.given import read_gold

STREAMED_PAIRS = (100_000, None)
PAIRS_TO_COMPILE = 10_000
UNIQUE_TOKENS = (80_000, 800_000)
# Each command, its own options, and its output.
JOBS = {
    "dictionary": ["dictionary", "dictionary.tsv"],
    "terms": ["terms", "terms.tsv"],
    "project": ["project", "projected.txt"],
    "offsets": ["align", "--format", "offsets", "offsets.jsonl"],
    "check": ["check", "findings.tsv"],
}


def first_aer(corpus: Corpus, links: Path) -> float:
    gold = read_gold(corpus.gold, base=0)
    return syntalign.evaluate_links(gold, first_links(links, len(gold.sure))).aer


def cells(cost: Cost, smaller: Cost | None) -> list[str]:
    ratio = "" if smaller is None else f"{cost.seconds / smaller.seconds:.1f}"
    return [f"{cost.seconds:,.1f} s", ratio, f"{cost.megabytes:,.0f} MB"]


def by_size(data: Path, folder: Path, copies: int, threads: int) -> None:
    real, links = write_set(data, "hansards-all", folder), folder / "links"
    bitext, grown = syntalign.read(real.source, real.target), Corpus(folder / "big.en", folder / "big.fr", real.gold)
    sides = list(zip((bitext.source, bitext.target), grown, strict=False))
    sizes = {
        real: (len(bitext), sum(len(text.vocabulary) for text, _ in sides)),
        grown: (copies * len(bitext), sum(write_grown(text, copies, path) for text, path in sides)),
    }
    print_header("Command", "Pairs", "Distinct words", "AER", "Time", "Times the smaller", "Memory")
    aligning = embedding = None
    for corpus, size in sizes.items():
        counts = [f"{count:,}" for count in size]
        cost = run_syntalign(corpus, links, threads)
        print_row("`align`", *counts, first_aer(corpus, links), *cells(cost, aligning))
        aligning = cost
        options = ["--links", links, "--epochs", "1", "--binary", "-o", folder / "vectors", "-q"]
        cost = measure(
            ["syntalign", "embed", corpus.source, corpus.target, *options, "--threads", str(threads)], threads
        )
        print_row("`embed --links FILE --epochs 1`", *counts, "", *cells(cost, embedding))
        embedding = cost


def sampled_and_streamed(data: Path, folder: Path, threads: int) -> None:
    corpus, links, model = write_set(data, "hansards-all", folder), folder / "links", folder / "model"
    print_header("Command", "Pairs", "AER", "Time", "Memory")

    def row(command: str, cost: Cost) -> None:
        with links.open("rb") as stream:
            pairs = f"{sum(1 for _ in stream):,}"
        print_row(command, pairs, first_aer(corpus, links), f"{cost.seconds:.1f} s", f"{cost.megabytes:,.0f} MB")

    row("`align --sample 100000`", run_syntalign(corpus, links, threads, "--sample", "100000", "--save", str(model)))
    for pairs in STREAMED_PAIRS:
        part = write_set(data, "hansards-all", folder, pairs=pairs)
        command = [
            "syntalign",
            "align",
            "-",
            part.target,
            "--load",
            model,
            "-q",
            "-o",
            links,
            "--threads",
            str(threads),
        ]
        with part.source.open("rb") as stream:
            row("`align - --load`, with that model", measure(command, threads, stdin=stream))


def by_job(data: Path, folder: Path, threads: int, pairs: int, tokens: int | None, jobs: list[str]) -> None:
    """With a model of 100,000 pairs, on a tenth of these pairs and on all."""
    model, small = folder / "model", write_set(data, "hansards-100k", folder)
    run_syntalign(small, folder / "links", threads, "--save", str(model))
    real = write_set(data, "hansards-all", folder)

    @cache
    def repeated(side: Path, count: int, tagged: bool) -> Path:
        path = folder / f"job-{count}-{tagged}{side.suffix}"
        write_repeated(side, path, count, tokens, tagged=tagged)
        return path

    def run(job: str, count: int) -> Cost:
        command, *more, output = JOBS[job]
        sides = repeated(real.source, count, command == "project"), repeated(real.target, count, False)
        options = [*more, "--load", model, "-q", "-o", folder / output, "--threads", str(threads)]
        cost = measure(["syntalign", command, *sides, *options], threads)
        (folder / output).unlink()
        return cost

    for job in jobs:
        run(job, PAIRS_TO_COMPILE)
    costs = {f"{count:,} pairs": [run(job, count) for job in jobs] for count in (pairs // 10, pairs)}
    for title, figure in (("Memory, MB", "megabytes"), ("Seconds", "seconds")):
        print_header(title, *(f"`{' '.join(JOBS[job][:-1])}`" for job in jobs))
        for size, own in costs.items():
            print_row(size, *(f"{getattr(cost, figure):,.0f}" for cost in own))


def by_unique_tokens(data: Path, folder: Path, threads: int) -> None:
    print_header("Text", "Pairs", "Unique tokens", "Time", "Times the smaller", "Memory")
    for name, among_words, per_line in (("Among real words", True, 10), ("Nothing else", False, 20)):
        smaller = None
        for unique in UNIQUE_TOKENS:
            pairs = unique // (2 * per_line)
            corpus = write_set(data, "hansards-100k", folder, pairs=pairs)
            for seed, path in enumerate((corpus.source, corpus.target)):
                add_unique_tokens(path, per_line, seed, among_words=among_words)
            cost = run_syntalign(corpus, folder / "links", threads)
            print_row(name, f"{pairs:,}", f"{unique:,}", *cells(cost, smaller))
            smaller = cost


def by_threads(data: Path, folder: Path, threads: int) -> None:
    """Each time is the best of its set's rounds."""
    counts = [*(1 << power for power in range((threads - 1).bit_length())), threads]
    ways = {f"`--threads {count}`": (count,) for count in counts}
    if find_spec("distributed"):
        ways[f"`--cluster local --threads {threads}`"] = (threads, "--cluster", "local")
    print_header("Set", "Options", "Time", "Times one thread", labels=2)
    for name, rounds in (("hansards-100k", 3), ("hansards-all", 1)):
        corpus, links = write_set(data, name, folder), folder / "links"
        times = [[run_syntalign(corpus, links, *way).seconds for way in ways.values()] for _ in range(rounds)]
        best = list(map(min, zip(*times, strict=True)))
        for options, seconds in zip(ways, best, strict=True):
            print_row(name, options, f"{seconds:.1f} s", f"{best[0] / seconds:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("table", choices=("size", "stream", "threads", "jobs", "unique"))
    parser.add_argument("--copies", type=int, default=10)
    parser.add_argument("--pairs", type=int, default=1_000_000, help="for jobs: the larger corpus's size")
    parser.add_argument("--tokens", type=int, help="for jobs: cut each sentence to so many tokens")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small = write_set(options.data, "en-ro", folder)
        command = "run" if options.table == "size" else "align"
        measure(["syntalign", command, small.source, small.target, "-q", "-o", folder / "out"], 1)  # Compiles.
        if options.table == "size":
            by_size(options.data, folder, options.copies, options.threads)
        elif options.table == "jobs":
            by_job(options.data, folder, options.threads, options.pairs, options.tokens, options.jobs)
        elif options.table == "unique":
            by_unique_tokens(options.data, folder, options.threads)
        else:
            (by_threads if options.table == "threads" else sampled_and_streamed)(options.data, folder, options.threads)


if __name__ == "__main__":
    main()
