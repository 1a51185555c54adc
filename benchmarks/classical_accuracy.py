"""AER of the classical models and of `compat fast_align -dov`: python benchmarks/classical_accuracy.py DATA"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from corpora import SETS, Corpus, write_set

import syntalign
from syntalign.alignment.classical.options import USUAL
from syntalign.data.alignments import Alignments

METHODS = ("intersect", "grow-diag-final-and")


def write_joined(corpus: Corpus, path: Path) -> Path:
    """The corpus as fast_align reads it, in lower case."""
    sides = (side.read_bytes().decode().lower().split("\n")[:-1] for side in (corpus.source, corpus.target))
    path.write_bytes("".join(f"{source} ||| {target}\n" for source, target in zip(*sides, strict=True)).encode())
    return path


def fast_align(joined: Path, flags: str) -> Alignments:
    links = joined.with_suffix(".links")
    command = [sys.executable, "-m", "syntalign", "compat", "fast_align", "-i", str(joined), flags]
    links.write_bytes(subprocess.run(command, check=True, capture_output=True).stdout)
    return syntalign.read_links(links)


def print_row(name: str, gold: Path, forward: Alignments, reverse: Alignments) -> None:
    pairs = gold.read_bytes().count(b"\n")
    forward, reverse = forward[:pairs], reverse[:pairs]
    systems = [forward, reverse, *(syntalign.symmetrize(forward, reverse, method=method) for method in METHODS)]
    scores = [syntalign.evaluate_links(gold, links) for links in systems]
    print(f"| {name} |", " | ".join(f"{score.aer:.1f} ({score.recall:.0f})" for score in scores), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", choices=SETS, default="hansards-10k")
    parser.add_argument("--scored", choices=("test", "dev"), default="test")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        corpus = write_set(options.data, options.set, Path(folder), options.scored)
        bitext = syntalign.read(corpus.source, corpus.target)
        print(f"| AER (recall) on {options.set} | forward | reverse | {' | '.join(METHODS)} |\n{'|---' * 5}|")
        for model in USUAL:
            aligner = syntalign.train(bitext, model=model, threads=options.threads)
            links = (aligner.align(bitext, direction=way, threads=options.threads) for way in ("forward", "reverse"))
            print_row(f"`{model}`", corpus.gold, *links)
        joined = write_joined(corpus, Path(folder, "joined.txt"))
        print_row("`compat fast_align -dov`", corpus.gold, fast_align(joined, "-dov"), fast_align(joined, "-dovr"))


if __name__ == "__main__":
    main()
