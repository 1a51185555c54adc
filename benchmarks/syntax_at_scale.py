"""Does syntax still help as the corpus grows? Each model with English trees beside its twin without, on Hansards.

The data folder has trees for the first 100,000 training pairs. The rest is parsed with spaCy's en_core_web_sm, as those
were; that takes half an hour of one core, so --trees keeps the result.
"""

import argparse
import lzma
import tempfile
from pathlib import Path

import numpy as np
from corpora import SETS, write_set
from markdown_tables import print_header, print_row

import syntalign
from syntalign.alignment.syntactic.training import train_basic_hmm
from syntalign.data.sampling import bitext_rows

NAMES = ("hansards-10k", "hansards-100k", "hansards-all")
PARSED_PAIRS = 100_000


def english_trees(hansards: Path, rest: Path, path: Path, threads: int) -> Path:
    if not rest.exists():
        with lzma.open(hansards / "train.en.xz") as training:
            path.write_bytes(b"".join(training.readlines()[PARSED_PAIRS:]))
        syntalign.parse(path, parser="en_core_web_sm", output=rest, threads=threads)
    parts = [(hansards / f"{part}.en.conllu").read_bytes() for part in ("test", "dev")]
    parts.append(lzma.decompress((hansards / "train-100k.en.conllu.xz").read_bytes()))
    path.write_bytes(b"".join([*parts, rest.read_bytes()]))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--trees", type=Path, help="a CoNLL-U file for the trees of the rest; made if it is missing")
    parser.add_argument("--sets", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    hansards, threads = options.data / SETS[NAMES[0]].folder, options.threads
    with tempfile.TemporaryDirectory() as folder:
        rest = options.trees or Path(folder, "rest.conllu")
        trees = english_trees(hansards, rest, Path(folder, "english"), threads)
        whole = syntalign.read(trees, write_set(options.data, NAMES[-1], Path(folder)).target)
    gold, test = hansards / "test.gold", syntalign.read(hansards / "test.en.conllu", hansards / "test.fr")
    held_out = len(test) + len(syntalign.read_links(hansards / "dev.gold"))
    print_header("Set", "With trees", "AER without", "AER with", "95% interval of the change", "Violations", labels=2)
    for name in options.sets:
        size = SETS[name].training_pairs
        bitext = whole if size is None else bitext_rows(whole, np.arange(held_out + size))
        joint = syntalign.train(bitext, threads=threads)
        twins = {
            "`syntactic-hmm`": (
                syntalign.Aligner(train_basic_hmm(bitext, threads)).align(test, symmetrize="soft-union-competitive"),
                syntalign.train(bitext, model="syntactic-hmm", threads=threads).align(test),
            ),
            "`d-itg`, beside `itg`": (joint.align(test, search="itg"), joint.align(test, search="d-itg")),
            "`d-itg`, beside no search": (joint.align(test), joint.align(test, search="d-itg")),
        }
        for title, (without, using) in twins.items():
            found = syntalign.compare_links(gold, without, using, trees=test.source)
            violations = f"{found.first.cohesion.violations} to {found.second.cohesion.violations}"
            print_row(
                name, title, found.first.aer, found.second.aer, "{:+.1f} to {:+.1f}".format(*found.interval), violations
            )


if __name__ == "__main__":
    main()
