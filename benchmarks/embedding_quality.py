"""The models of vectors on mixed-en-de.

    python benchmarks/embedding_quality.py DATA_FOLDER [--only mixed biskip]

P@1 and P@10 are for the English words of MUSE's list that have a translation, other than themselves, among the
German words seen 5 times. The other test columns are Spearman's correlation on known pairs. The dev columns, by which
settings are chosen, are P@1 on Wiktionary's and Upadhyay's dictionaries and the mean of SCWS, Rare Words and German
SimLex. A time covers all of `embed` but reading and aligning.
"""

import argparse
import sys
import time
from dataclasses import replace
from pathlib import Path
from statistics import mean
from unittest import mock

import embedding_sets as sets

from syntalign.api.embed import embed
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.embedding import trainer
from syntalign.embedding.bilingual import BilingualVectors

sys.path.append(str(Path(__file__).parents[1]))
from tests.naive.embedding import descend_pair_by_pair

# A run's model, the number of sides that keep their trees, and its preset.
RUNS = {
    "mixed": ("mixed", 2, None),
    "mixed-one-parser": ("mixed", 1, None),
    "mixed-no-trees": ("mixed", 0, None),
    "biskip": ("biskip", 2, None),
    "depbiwe": ("depbiwe", 2, None),
    "depbiwe-one-parser": ("depbiwe", 1, None),
    "depbiwe-r": ("depbiwe-r", 2, None),
    "biskip-paper": ("biskip", 2, "paper"),
    "depbiwe-paper": ("depbiwe", 2, "paper"),
}


def scores(data: Path, vectors: BilingualVectors) -> list[float]:
    return [
        *sets.precisions(sets.muse(data), vectors.source, vectors.target),
        *(sets.similarity(data, name, vectors) for name in ("SimLex", "SemEval")),
        sets.precisions(sets.dev_dictionary(data), vectors.source, vectors.target)[0],
        mean(sets.similarity(data, name, vectors) for name in ("SCWS", "RW", "German SimLex")),
    ]


def measure(name: str, data: Path, bitext: Bitext, links: Alignments, seed: int, threads: int) -> None:
    model, parsed, preset = RUNS[name]
    texts = [bitext.source, bitext.target]
    corpus = Bitext(*texts[:parsed], *(replace(text, trees=None) for text in texts[parsed:]))
    wall, cpu = time.perf_counter(), time.process_time()
    vectors = embed(corpus, links=links, model=model, preset=preset, seed=seed, threads=threads)
    times = time.perf_counter() - wall, time.process_time() - cpu
    sets.print_row(name, *scores(data, vectors), *times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--links", type=Path, help="use these links, not the default aligner's")
    parser.add_argument("--only", nargs="*", choices=RUNS, default=[name for name in RUNS if not RUNS[name][2]])
    parser.add_argument("--plain-sgd", action="store_true", help="put word2vec's own loop in the kernel's place")
    options = parser.parse_args()
    bitext, links = sets.linked_corpus(options.data, sets.CORPUS, options.links, options.threads)

    print(f"{len(bitext):,} pairs, {len(links.links):,} links, {options.threads} threads\n")
    sets.print_header("P@1", "P@10", "SimLex", "SemEval", "Dev P@1", "Dev similarity", "Seconds", "CPU seconds")
    with mock.patch.object(trainer, "descend", descend_pair_by_pair if options.plain_sgd else trainer.descend):
        embed(bitext, links=links, model="depbiwe-r", epochs=1, dimensions=8, threads=options.threads)  # Compiles.
        for name in options.only:
            measure(name, options.data, bitext, links, options.seed, options.threads)


if __name__ == "__main__":
    main()
