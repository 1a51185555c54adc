"""The discriminative model's accuracy, speed and calibration.

    python benchmarks/supervised.py DATA [--encoder NAME]   # what to run, given what you have
    python benchmarks/supervised.py DATA --sets en-cs en-ja # by the amount of gold, with calibration

Hansards learns from its first 100 test pairs and is scored on the other 347. Another set learns from its dev pairs
and is scored on its test pairs.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from corpora import SETS, write_set

import syntalign
from syntalign.data.bitext import Bitext
from syntalign.data.link_sets import shared_link_mask
from syntalign.linking.given import read_gold
from syntalign.reproduction.corpora import Setup, hansards, leading

HANSARDS_GOLD = 100
TIMED_PAIRS = 20_000
GOLD_SIZES = (10, 30, 100)
BIN_EDGES = np.array([0.1, 0.3, 0.5, 0.7, 0.85, 0.95, 1.0])


def what_to_run(data, encoder, threads):
    trees, gold = hansards(Setup(data, None, threads, ""), 100_000)
    text = Bitext(*(replace(side, trees=None) for side in (trees.source, trees.target)))
    first = {"gold": gold.part(0, HANSARDS_GOLD)}
    rows = [
        ("Text only", text, {}, {}),
        ("Text only, `--preset accurate`", text, {"preset": "accurate"}, {}),
        ("Trees, `--search soft-d-itg`", trees, {}, {"search": "soft-d-itg"}),
        ("100 gold pairs", text, first, {}),
        ("100 gold pairs and trees", trees, first, {}),
    ]
    if encoder:
        rows += [
            ("An encoder", text, {"encoder": encoder}, {}),
            ("100 gold pairs and an encoder", text, first | {"encoder": encoder}, {}),
            ("100 gold pairs, trees and an encoder", trees, first | {"encoder": encoder}, {}),
        ]
    syntalign.align(leading(trees, 500), **first, search="soft-d-itg", learner="network")  # Compiles.
    print("| You have | AER | Training, s | Pairs a second |\n|---|--:|--:|--:|")
    for title, bitext, training, aligning in rows:
        timed = leading(bitext, len(gold.sure) if "encoder" in training else TIMED_PAIRS)
        started = time.perf_counter()
        aligner = syntalign.train(bitext, threads=threads, **training)
        trained = time.perf_counter()
        links = aligner.align(timed, threads=threads, **aligning)
        speed = len(timed) / (time.perf_counter() - trained)
        aer = syntalign.evaluate_links(gold.part(HANSARDS_GOLD), links[HANSARDS_GOLD : len(gold.sure)]).aer
        print(f"| {title} | {aer:.2f} | {trained - started:.1f} | {speed:,.0f} |", flush=True)


def by_gold(data, name, threads):
    with tempfile.TemporaryDirectory() as folder:
        test = write_set(data, name, Path(folder))
        dev = test if name.startswith("hansards") else write_set(data, name, Path(folder), "dev")
        corpus, gold, scored_gold = syntalign.read(dev.source, dev.target), read_gold(dev.gold), read_gold(test.gold)
        scored = leading(syntalign.read(test.source, test.target), len(scored_gold.sure))
    skipped = HANSARDS_GOLD if dev is test else 0
    most, scored_gold = skipped or len(gold.sure), scored_gold.part(skipped)
    sizes = [*(size for size in GOLD_SIZES if size < most), most]
    ways = {"default": {}, "preset": {"preset": "accurate"}} | {f"{n} gold": {"gold": gold.part(0, n)} for n in sizes}
    curves = {}
    for title, options in ways.items():
        aligner = syntalign.train(corpus, threads=threads, **options)
        scores = syntalign.evaluate_links(scored_gold, aligner.align(scored, threads=threads)[skipped:])
        links = aligner.align(scored, threshold=float(BIN_EDGES[0]), threads=threads)[skipped:]
        right, bins = shared_link_mask(links, scored_gold.possible), BIN_EDGES[1:-1].searchsorted(links.scores)
        curves[title] = [(links.scores[bins == n].mean(), right[bins == n].mean()) for n in np.unique(bins)]
        curve = [f"{confidence:.2f}: {share:.2f}" for confidence, share in curves[title]]
        print(f"| {name} | {title} | {scores.aer:.2f} | {scores.recall:.1f} | {' | '.join(curve)} |", flush=True)
    return {title: curves[title] for title in ("default", "preset", f"{most} gold")}


def plot(curves_by_set, path):
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(3 * len(curves_by_set), 3.2), layout="constrained")
    panels = figure.subplots(1, len(curves_by_set), sharey=True, squeeze=False)[0]
    for panel, (name, curves) in zip(panels, curves_by_set.items(), strict=True):
        panel.plot([0, 1], [0, 1], ":", color="grey")
        for (title, curve), marker in zip(curves.items(), "s^o", strict=True):
            panel.plot(*zip(*curve, strict=True), marker=marker, markersize=4, label=title)
        panel.set(title=name, xlabel="Confidence", xlim=(0, 1), ylim=(0, 1))
        panel.legend(loc="lower right", frameon=False)
    panels[0].set_ylabel("Share of links that are right")
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS)
    parser.add_argument("--encoder", help="add the rows that need this encoder")
    parser.add_argument("--plot", type=Path, help="with --sets, draw the calibration curves here (needs matplotlib)")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    if not options.sets:
        what_to_run(options.data, options.encoder, options.threads)
        return
    print("| Set | Model | AER | Recall | Mean confidence: share right, in each bin |")
    curves = {name: by_gold(options.data, name, options.threads) for name in options.sets}
    if options.plot:
        plot(curves, options.plot)


if __name__ == "__main__":
    main()
