"""The D-ITG search's time, and what each search gains: python benchmarks/search_speed.py DATA

The time is the whole process's on hansards-100k, with reading the trees and training the default aligner.
"""

import argparse
import lzma
import re
import tempfile
from pathlib import Path

from corpora import write_set
from markdown_tables import print_header, print_row
from peers import measure, run_syntalign

import syntalign

SET = "hansards-100k"
SEARCHES: list[dict] = [
    {},
    *({"search": name} for name in ("matching", "itg", "dependency", "d-itg", "hd-itg", "block-itg", "block-d-itg")),
    {"search": "d-itg", "prune": "none"},
    {"search": "block-d-itg", "cohesion_penalty": 0.1},
]


def write_trees(hansards: Path, path: Path) -> Path:
    with lzma.open(hansards / "train-100k.en.conllu.xz") as training:
        held_out = [(hansards / f"{part}.en.conllu").read_bytes() for part in ("test", "dev")]
        path.write_bytes(b"".join([*held_out, training.read()]))
    return path


def report(data: Path, folder: Path, threads: int) -> None:
    hansards, corpus = data / "hansards-en-fr", write_set(data, SET, folder)
    test = hansards / "test.en.conllu", hansards / "test.fr"
    links, notices = folder / "d-itg.links", folder / "d-itg.notices"
    options = ["--scores", "posterior", "--search", "d-itg"]
    run_syntalign(corpus._replace(source=test[0], target=test[1]), links, threads, *options)  # Compiles, if need be.
    trees = write_trees(hansards, folder / "trees.conllu")
    files = [trees, corpus.target, "-o", links]
    with notices.open("w") as stream:
        ours = measure(["syntalign", "align", *files, *options, "--threads", str(threads)], threads, stream)
    counted = re.search(r"([\d,]+) of [\d,]+ pairs fell back", notices.read_text())
    print_header("Options", "Time", "Pairs that fell back")
    print_row(f"`{' '.join(options)}`", f"{ours.seconds:.1f} s", counted[1] if counted else "0")

    print_header("Options", "AER", "Cohesion violations", "Extractable subtrees of several words")
    # Trained anew, since a saved model would keep its search.
    aligner, bitext = syntalign.train(trees, corpus.target, threads=threads), syntalign.read(*test)
    for search in SEARCHES:
        scores = syntalign.evaluate_links(corpus.gold, aligner.align(bitext, **search), trees=bitext.source)
        flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in search.items())
        counts = f"{scores.cohesion.violations:,} | {scores.cohesion.extractable_multiword:,}"
        print(f"| {f'`{flags}`' if flags else 'no search'} | {scores.aer:.2f} | {counts} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        report(options.data, Path(folder), options.threads)


if __name__ == "__main__":
    main()
