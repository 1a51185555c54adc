"""Every peer and our main settings on one set: AER, time and memory of the whole process, and their plot.

A peer with two directions gets its best of four ways to join them. Aligners with an encoder take only the scored
pairs, since the rest would teach SimAlign nothing; ours then loads the default model that was trained on the whole set.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from alignment import best_joined, first_links
from corpora import SETS, write_set
from markdown_tables import print_header, print_row
from peer_programs import MULTILINGUAL_BERT, PEERS
from peers import Cost, measure, run_eflomal, run_syntalign

from syntalign.evaluation.links import LinkScores, score_links
from syntalign.linking.given import read_gold

OURS = ("", "--preset accurate", "--model diagonal --symmetrize intersect", "--model ibm4 --symmetrize intersect")


class Run(NamedTuple):
    name: str
    pairs: int
    scores: LinkScores
    cost: Cost


def runs(data: Path, name: str, folder: Path, threads: int) -> Iterator[Run]:
    corpus, links, both = write_set(data, name, folder), folder / "links", (folder / "forward", folder / "reverse")
    gold, pairs = read_gold(corpus.gold, base=0), corpus.source.read_bytes().count(b"\n")
    scored, tiny = (write_set(data, name, folder, pairs=count) for count in (len(gold.sure), 20))

    def ours(title: str, count: int, cost: Cost) -> Run:
        return Run(title.strip(), count, score_links(gold, first_links(links, len(gold.sure))), cost)

    for options in OURS:
        run_syntalign(tiny, links, threads, *options.split())  # Compiles.
        saving = () if options else ("--save", str(folder / "model"))
        cost = run_syntalign(corpus, links, threads, *options.split(), *saving)
        yield ours(f"syntalign {options.removesuffix(' --symmetrize intersect')}", pairs, cost)
    encoder = "--load", str(folder / "model"), "--encoder", MULTILINGUAL_BERT
    yield ours("syntalign --encoder", len(gold.sure), run_syntalign(scored, links, threads, *encoder))
    for title, prefix in (("eflomal", None), ("eflomal, 4-letter prefixes", 4)):
        cost = run_eflomal(corpus, *both, threads, prefix)
        yield Run(title, pairs, best_joined(gold, *both), cost)
    for peer in PEERS:
        text, count = (scored, len(gold.sure)) if peer == "SimAlign" else (corpus, pairs)
        cost = measure(["python", Path(__file__).with_name("peer_programs.py"), peer, *text[:2], *both], threads)
        yield Run(peer, count, best_joined(gold, *both), cost)


def plot(found: list[Run], title: str, path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 4.4), layout="constrained")
    axes = figure.subplots()
    for run in found:
        is_ours = run.name.startswith("syntalign")
        point, colour = (run.pairs / run.cost.seconds, run.scores.aer), "#1f5fbf" if is_ours else "#666666"
        axes.plot(*point, "o" if is_ours else "s", color=colour)
        label = run.name.removeprefix("syntalign ").removeprefix("--model ")
        shift = (0, -14 if run.name == "syntalign" else 7)  # The default lies close beside the preset.
        axes.annotate(label, point, xytext=shift, textcoords="offset points", ha="center", color=colour, size=9)
    axes.set(xscale="log", xlabel="Pairs a second, whole process", ylabel="AER, % (lower is better)", title=title)
    axes.set_ylim(max(run.scores.aer for run in found) * 1.08, 0)
    axes.margins(x=0.12)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.grid(color="#e5e5e5")
    axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}):
        figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--set", choices=SETS, default="hansards-10k")
    parser.add_argument("--plot", type=Path, help="draw accuracy against speed here (needs matplotlib)")
    parser.add_argument("--threads", type=int, default=2)
    options, found = parser.parse_args(), []
    print_header("Aligner", "Pairs", "AER", "Recall", "Time", "Pairs a second", "Memory")
    with tempfile.TemporaryDirectory() as folder:
        for run in runs(options.data, options.set, Path(folder), options.threads):
            name, pairs, scores, (seconds, megabytes) = run
            speed = f"{seconds:.1f} s", f"{pairs / seconds:,.0f}", f"{megabytes:,.0f} MB"
            print_row(
                f"`{name}`" if name.startswith("syntalign") else name, f"{pairs:,}", scores.aer, scores.recall, *speed
            )
            found.append(run)
    if options.plot:
        plot(found, f"Accuracy against speed on {options.set}; syntalign in blue", options.plot)


if __name__ == "__main__":
    main()
