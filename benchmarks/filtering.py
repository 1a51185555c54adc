"""How many damaged pairs `syntalign filter` drops, and how many untouched ones it keeps, under default settings.

Each corpus is damaged, and then judged by a model of itself. None of this text was used to fit the score, and the
catalogues are in other languages than those that were. No weight was fitted on the kinds of noise that have a star.
Untouched text has bad pairs of its own, which count as sound here: `--reports dropped` shows some of them.
"""

import argparse
import logging
import random
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from markdown_tables import print_header, print_row
from noise import (
    FITTED,
    UNFITTED,
    UNTOUCHED,
    Corpus,
    Noisy,
    damage,
    encoding_each_pair_once,
    prose,
    rearranged,
    strings,
)

import syntalign
from syntalign.data.findings import LEAST_SOUND_SCORE
from syntalign.quality.scoring import judge_pairs
from syntalign.quality.verdicts import Fault

# A corpus, its first pair, how many it has, and the corpus and first pair of its foreign text.
PROSE = [
    ("hansards-fr", 0, 100_000, "europarl-es", 12_000),
    ("mixed-de", 0, 100_000, "europarl-fr", 0),
    ("europarl-es", 12_000, 14_000, "europarl-fr", 0),
    ("czenali-cs", 5_000, 5_000, "mixed-de", 0),
    ("tico-zh", 0, 3_000, "kftt-ja", 20_000),
    ("salesforce-de", 0, 2_000, "europarl-sv", 0),
]
# A language of the catalogues, about how many entries they have, and the language of its foreign text.
STRINGS = [("de", 40_000, "nl"), ("fr", 40_000, "it"), ("uk", 40_000, "ru"), ("pt", 20_000, "es"), ("ko", 30_000, "ja")]
KINDS = FITTED + UNFITTED
SHARE, LEAST_PLANTED = 0.01, 20  # Of each kind, all in one corpus.
FEWEST_SHOWN = 10


def corpora(arguments: argparse.Namespace, size: int) -> Iterator[Corpus]:
    """Those that have so many pairs, or nearly."""
    for name, start, most, *foreign in PROSE:
        if most >= size / 2.5 and any(part in name for part in arguments.only):
            yield prose(arguments.data, name, start, min(size, most), *foreign)
    for language, most, foreign in STRINGS:
        if most >= size / 2.5 and any(part in f"strings-{language}" for part in arguments.only):
            yield strings(arguments.catalogues, language, size, foreign)


def kept(noisy: Noisy, arguments: argparse.Namespace, encoder: str | None = None) -> np.ndarray:
    return syntalign.filter_pairs(noisy.read(), encoder=encoder, threads=arguments.threads)


def percent(values: np.ndarray) -> float | str:
    return 100 * float(values.mean()) if len(values) >= FEWEST_SHOWN else ""


def report_kinds(arguments: argparse.Namespace) -> None:
    titles = [kind.capitalize() + "\\*" * (kind in UNFITTED) for kind in KINDS]
    print_header("Corpus (foreign text)", "Pairs", "Untouched kept", "Of 1 or 2 words", *titles)
    for size in arguments.pairs:
        for corpus in corpora(arguments, size):
            share = max(arguments.share, LEAST_PLANTED / len(corpus.pairs))
            noisy = damage(corpus, dict.fromkeys(KINDS, share), arguments.seed)
            found, untouched = kept(noisy, arguments), noisy.kinds == UNTOUCHED
            is_short = np.array([len(source.split()) <= 2 for source, _ in noisy.pairs])
            cells = [found[untouched], found[untouched & is_short], *(~found[noisy.kinds == kind] for kind in KINDS)]
            print_row(corpus.name, f"{len(found):,}", *map(percent, cells))


def report_shares(arguments: argparse.Namespace) -> None:
    """Each cell has the damaged pairs that are dropped and, in brackets, the untouched ones that are kept."""
    trials = [(share, False) for share in (0.3, 0.6, 0.9, 1)] + [(0.5, True), (1, True)]
    print_header(
        "Corpus", "Pairs", *(f"{share:.0%} {'out of step' if slip else 'unrelated'}" for share, slip in trials)
    )
    for size in arguments.pairs:
        for corpus in corpora(arguments, size):
            cells = []
            for share, slip in trials:
                noisy = rearranged(corpus, share, slip=slip, seed=arguments.seed)
                found, untouched = kept(noisy, arguments), noisy.kinds == UNTOUCHED
                cells.append(f"{percent(~found[np.isin(noisy.kinds, KINDS)]):.1f}")
                cells[-1] += f" ({percent(found[untouched]):.1f})" if share < 1 else ""
            print_row(corpus.name.split()[0], f"{len(corpus.pairs):,}", *cells)


def report_memories(arguments: argparse.Namespace) -> None:
    """200 short pairs, cut into small memories. Each cell has the figure without an encoder, and then with it."""
    kinds = "unrelated", "truncated"
    print_header("Corpus", "Pairs in a memory", "Untouched kept", *map(str.capitalize, kinds))
    for corpus in corpora(arguments, 2_000):
        pairs = [pair for pair in corpus.pairs[::4] if len(pair[0].split()) <= 25][:200]
        noisy = damage(Corpus("", pairs, []), dict.fromkeys(kinds, 0.12), arguments.seed)
        for size in (5, 20, 200):
            parts = [Noisy(*(each[at : at + size] for each in noisy)) for at in range(0, len(pairs), size)]
            encoders = [None, arguments.encoder] if arguments.encoder else [None]
            found = np.array([np.concatenate([kept(part, arguments, name) for part in parts]) for name in encoders])
            cells = [found[:, noisy.kinds == UNTOUCHED], *(~found[:, noisy.kinds == kind] for kind in kinds)]
            print_row(
                corpus.name.split()[0], size, *(" → ".join(f"{row.mean():.0%}" for row in cell) for cell in cells)
            )


def report_dropped(arguments: argparse.Namespace) -> None:
    """A sample of the pairs that untouched text loses."""
    for corpus in corpora(arguments, arguments.pairs[0]):
        verdicts = judge_pairs(
            damage(corpus, {}).read(),
            lambda text: syntalign.train(text, threads=arguments.threads)._model,
            trains=True,
            threads=arguments.threads,
        )
        rows = np.flatnonzero(verdicts.scores < LEAST_SOUND_SCORE).tolist()
        print(f"\n{corpus.name.split()[0]}: {len(rows):,} of {len(corpus.pairs):,} dropped")
        for row in sorted(random.Random(arguments.seed).sample(rows, min(len(rows), 10))):
            print(f"{verdicts.scores[row]:.2f}", Fault(verdicts.faults[row]).name.lower(), *corpus.pairs[row], sep="\t")


def report_speed(arguments: argparse.Namespace) -> None:
    """CPU time within one process, from reading the text on."""
    print_header("Corpus", "Pairs", "align (s)", "score (s)", "Ratio")
    for size in arguments.pairs:
        for corpus in corpora(arguments, size):
            seconds = []
            for pairs in (corpus.pairs[:100], corpus.pairs):  # The first loads the kernels.
                for job in (syntalign.align, syntalign.score):
                    start = time.process_time()
                    job(Noisy(pairs, np.zeros(0)).read(), threads=arguments.threads)
                    seconds.append(time.process_time() - start)
            print_row(corpus.name.split()[0], f"{len(pairs):,}", *seconds[2:], f"{seconds[3] / seconds[2]:.2f}")


REPORTS = {
    "kinds": report_kinds,
    "shares": report_shares,
    "memories": report_memories,
    "dropped": report_dropped,
    "speed": report_speed,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("catalogues", type=Path, help="a folder with a folder of PO files for each language")
    parser.add_argument("--reports", nargs="+", default=["kinds"], choices=REPORTS)
    parser.add_argument("--pairs", type=int, nargs="+", default=[1_000, 10_000], help="the sizes of the corpora")
    parser.add_argument("--only", nargs="+", default=[""], help="take the corpora with one of these in their names")
    parser.add_argument("--share", type=float, default=SHARE, help="of each kind of noise, for the report on kinds")
    parser.add_argument("--encoder", help="a name or folder, for the report on memories")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)  # Many of the corpora are meant to be too small, or not parallel.
    with encoding_each_pair_once():
        for name in arguments.reports:
            REPORTS[name](arguments)


if __name__ == "__main__":
    main()
