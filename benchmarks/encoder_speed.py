"""Time and memory with the encoders `small` and `large`, beside SimAlign with the same encoders and threads.

Each process aligns the Hansards test pairs and what follows them, from its start to its end; ours trains on them too.
SimAlign gets its quickest method, argmax, and the layer that we use. It needs `pip install simalign`.
"""

import argparse
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from corpora import write_set
from peers import measure, run_syntalign

import syntalign
from syntalign.alignment.encoder.chosen import CHOSEN
from syntalign.data.alignments import Gold
from syntalign.linking.given import read_gold

PAIRS = {"small": 4000, "large": 1000}
TEST_PAIRS = 447
ONE_PAIR = "Yesterday my sister bought a red car.", "Ma sœur a acheté une voiture rouge hier."
SIMALIGN = """
import sys, simalign
model, layer, source, target, output = sys.argv[1:]
aligner = simalign.SentenceAligner(model, matching_methods="a", layer=int(layer))
with open(output, "w") as links:
    for pair in zip(open(source, encoding="utf-8"), open(target, encoding="utf-8")):
        print(*(f"{i}-{j}" for i, j in aligner.get_word_aligns(*map(str.split, pair))["inter"]), file=links)
"""


def print_row(title, pairs, cost, gold, links):
    found = read_gold(links, base=0).sure[:TEST_PAIRS]
    aer = syntalign.evaluate_links(Gold(gold.sure[:TEST_PAIRS], gold.possible[:TEST_PAIRS]), found).aer
    print(f"| {title} | {pairs:,} | {aer:.1f} | {pairs / cost.seconds:.1f} | {cost.megabytes:,.0f} |", flush=True)


def whole_processes(data, name, threads, folder):
    links = folder / "links.txt"
    for pairs in (PAIRS[name], TEST_PAIRS):
        corpus = write_set(data, "hansards-10k", folder, pairs=pairs)
        gold = read_gold(corpus.gold, base=0)
        print_row(f"syntalign, {name}", pairs, run_syntalign(corpus, links, threads, "--encoder", name), gold, links)
        links.unlink()
    if find_spec("simalign"):
        chosen = CHOSEN[name]
        peer = [chosen.repository, str((chosen.sublayers + 1) // 2), corpus.source, corpus.target, links]
        print_row(
            f"SimAlign, {name}", TEST_PAIRS, measure([sys.executable, "-c", SIMALIGN, *peer], threads), gold, links
        )
        links.unlink()


def one_pair(data, name, threads, folder):
    program = f"import syntalign; syntalign.align_pair(*{ONE_PAIR!r}, encoder={name!r})"
    cold = sorted(measure([sys.executable, "-c", program], threads) for _ in range(3))[1]
    corpus = write_set(data, "hansards-10k", folder, pairs=100)
    aligner, seconds = syntalign.load(encoder=name), []
    for pair in zip(*(path.read_text("utf-8").splitlines() for path in corpus[:2]), strict=True):
        started = time.perf_counter()
        aligner.align_pair(*pair)
        seconds.append(time.perf_counter() - started)
    median, slow = 1000 * np.percentile(seconds, (50, 90))
    print(f"| {name} | {cold.seconds:.1f} | {cold.megabytes:,.0f} | {median:.0f} | {slow:.0f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--encoders", nargs="+", choices=CHOSEN, default=list(CHOSEN))
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    for name in arguments.encoders:  # Downloads, converts and compiles, if that is still to do.
        syntalign.align([ONE_PAIR[0].split()], [ONE_PAIR[1].split()], encoder=name)
    tables = {
        one_pair: "| One pair | Cold, s | Memory, MB | Warm, median ms | Warm, 90th percentile |",
        whole_processes: "| Aligner | Pairs | AER | Pairs a second | Memory, MB |",
    }
    with tempfile.TemporaryDirectory() as folder:
        for rows, header in tables.items():
            print(f"\n{header}\n|---|--:|--:|--:|--:|")
            for name in arguments.encoders:
                rows(arguments.data, name, arguments.threads, Path(folder))


if __name__ == "__main__":
    main()
