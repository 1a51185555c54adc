"""How well `syntalign score` finds damaged pairs, beside eflomal's scores. Both train on the noisy corpus itself.

eflomal gets its best case: for each kind of noise, the best of its forward score, its reverse score, their mean and
the worse of the two.

With --encoder, it compares scores with and without that encoder instead, on small memories of held-out text.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from corpora import SETS
from noise import CLEAN, KINDS, Noisy, damage, encoding_each_pair_once, read_slice, roc_auc, short_pairs
from peers import measure

import syntalign
from syntalign.api.filtering import DEFAULT_THRESHOLD
from syntalign.quality.scoring import without_copies

LENGTHS = ((1, 5), (6, 10), (11, 20), (21, 40), (41, 1024))
# Folder, part, language, first pair and most short pairs. The weights with an encoder were fitted on none of these.
HELD_OUT = [
    ("wpt-en-ro", "test", "ro", 0, 200),
    ("europarl-en-sv", "test", "sv", 0, 200),
    ("europarl-en-es", "train", "es", 20_000, 200),
    ("kftt-en-ja", "test", "ja", 0, 200),
]


def eflomal_scores(noisy: Noisy, threads: int) -> list[np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        source, target, forward, reverse = (Path(folder, name) for name in "stFR")
        for path, sentences in ((source, noisy.source), (target, noisy.target)):
            path.write_text("".join(" ".join(sentence) + "\n" for sentence in sentences), encoding="utf-8")
        measure(["eflomal-align", "-s", source, "-t", target, "-F", forward, "-R", reverse], threads)
        # Its scores are costs, and an empty sentence has none.
        first, second = (np.nan_to_num(-np.loadtxt(path), nan=-np.inf) for path in (forward, reverse))
    return [first, second, first / 2 + second / 2, np.minimum(first, second)]


def report(label: str, noisy: Noisy, kinds: tuple[str, ...], arguments: argparse.Namespace) -> None:
    scores = syntalign.score(noisy.source, noisy.target, threads=arguments.threads)
    peers = eflomal_scores(noisy, arguments.threads) if arguments.eflomal else []
    clean, kept = noisy.kinds == CLEAN, scores >= DEFAULT_THRESHOLD
    for kind in kinds:
        bad = noisy.kinds == kind
        peer = f"{max(roc_auc(peer[clean], peer[bad]) for peer in peers):.3f}" if peers else ""
        ours = f"{roc_auc(scores[clean], scores[bad]):.3f}"
        print(f"| {label} | {kind} | {ours} | {peer} | {1 - kept[bad].mean():.1%} | {kept[clean].mean():.1%} |")
    if arguments.by_length:
        lengths = np.array([len(sentence) for sentence in noisy.source])
        for least, most in LENGTHS:
            if (chosen := clean & (least <= lengths) & (lengths <= most)).any():
                median, share = np.median(scores[chosen]), kept[chosen].mean()
                print(f"{label}, clean pairs of {least} to {most} words: median {median:.3f}, {share:.1%} kept")


def compare_with_encoder(label: str, noisy: Noisy, size: int, encoder: str, threads: int) -> None:
    """Cut the pairs into memories of about this size, and score each by a model of its own."""
    scores: dict[str | None, list[float]] = {None: [], encoder: []}
    for source, target, _ in noisy.pieces(size):
        for name, found in scores.items():
            aligner = syntalign.train(without_copies(syntalign.read(source, target)), encoder=name, threads=threads)
            found.extend(syntalign.score(source, target, load=aligner, threads=threads))
    both, clean = np.array(list(scores.values())), noisy.kinds == CLEAN
    kept = both >= DEFAULT_THRESHOLD
    cells = [[f"{share:.0%}" for share in kept[:, clean].mean(axis=1)]]
    for bad in (noisy.kinds == kind for kind in KINDS[:2]):
        cells.append([f"{roc_auc(own[clean], own[bad]):.3f}" for own in both])
        cells.append([f"{1 - share:.0%}" for share in kept[:, bad].mean(axis=1)])
    print(f"| {label} | {min(size, len(clean)):,} | " + " | ".join(map(" → ".join, cells)) + " |", flush=True)


def report_encoder(arguments: argparse.Namespace) -> None:
    print("| Text | Pairs in a memory | Clean kept | Shuffled: AUC | Removed | Truncated: AUC | Removed |")
    print("|---" * 7 + "|")
    with encoding_each_pair_once():
        for folder, *rest in HELD_OUT:
            noisy = damage(*short_pairs(arguments.data / folder, *rest), KINDS[:2], share=0.3, seed=7, varied=True)
            for size in (20, 200):
                compare_with_encoder(folder, noisy, size, arguments.encoder, arguments.threads)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--sets", nargs="+", default=["hansards-all", "en-de"], choices=SETS)
    parser.add_argument("--pairs", type=int, nargs="+", default=[100_000], help="take each set's first training pairs")
    parser.add_argument("--separately", action="store_true", help="damage a whole tenth by each kind, in turn")
    parser.add_argument("--varied", action="store_true", help="cut 30 to 70%% of a side anywhere, not its second half")
    parser.add_argument("--eflomal", action="store_true", help="run eflomal too")
    parser.add_argument("--by-length", action="store_true", help="show the scores of clean pairs of each length")
    parser.add_argument("--encoder", help="a name or folder")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    if arguments.encoder:
        report_encoder(arguments)
        return
    print("| Corpus | Noise | ROC AUC | eflomal's | Noise removed | Clean pairs kept |\n" + "|---" * 6 + "|")
    for name in arguments.sets:
        folder, language = arguments.data / SETS[name].folder, SETS[name].language
        for pairs in arguments.pairs:
            sides = [read_slice(folder / f"train.{code}.xz", 0, pairs) for code in ("en", language)]
            for kinds in [(kind,) for kind in KINDS] if arguments.separately else [KINDS]:
                noisy = damage(*sides, kinds, seed=arguments.seed, varied=arguments.varied)
                report(f"{name}, {len(noisy.kinds):,}", noisy, kinds, arguments)


if __name__ == "__main__":
    main()
