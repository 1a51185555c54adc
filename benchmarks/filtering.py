"""How well `syntalign score` finds damaged pairs, beside eflomal's scores. Both train on the noisy corpus itself.

eflomal gets its best case: for each kind of noise, the best of its forward score, its reverse score, their mean and
the worse of the two.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from corpora import SETS
from noise import CLEAN, KINDS, Noisy, damage, read_slice, roc_auc
from peers import measure

import syntalign
from syntalign.api.filtering import DEFAULT_THRESHOLD

LENGTHS = ((1, 5), (6, 10), (11, 20), (21, 40), (41, 1024))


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--sets", nargs="+", default=["hansards-all", "en-de"], choices=SETS)
    parser.add_argument("--pairs", type=int, nargs="+", default=[100_000], help="take each set's first training pairs")
    parser.add_argument("--separately", action="store_true", help="damage a whole tenth by each kind, in turn")
    parser.add_argument("--varied", action="store_true", help="cut 30 to 70%% of a side anywhere, not its second half")
    parser.add_argument("--eflomal", action="store_true", help="run eflomal too")
    parser.add_argument("--by-length", action="store_true", help="show the scores of clean pairs of each length")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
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
