"""The vectors and the dictionary on mixed-en-de, beside plain sequential SGD on the same streams.

    python benchmarks/embedding_quality.py DATA_FOLDER

P@1 and P@10 are for the English words of MUSE's list that have a translation, other than themselves, among the
German words seen 5 times. SimLex (English) and SemEval (English-German) are Spearman's correlation on known pairs.
"""

import argparse
import sys
import time
from collections.abc import Mapping, Set
from pathlib import Path
from unittest import mock

import embedding_sets as sets

from syntalign.data.lexicon import Lexicon
from syntalign.embedding import trainer
from syntalign.embedding.language import Language
from syntalign.embedding.settings import Settings
from syntalign.evaluation.induction import answerable, score_induction
from syntalign.evaluation.similarity import score_similarity
from syntalign.extract.dictionary import build_lexicon
from syntalign.recipes.aligning import align
from syntalign.recipes.embedding import embed
from syntalign.recipes.links import links_for
from syntalign.recipes.reading import read

sys.path.append(str(Path(__file__).parents[1]))
from tests.naive.embedding import descend_pair_by_pair

# A run's model, preset and kernel.
RUNS = {
    "biskip": ("biskip", None, trainer.descend),
    "depbiwe": ("depbiwe", None, trainer.descend),
    "biskip-paper": ("biskip", "paper", trainer.descend),
    "depbiwe-paper": ("depbiwe", "paper", trainer.descend),
    "biskip-plain-sgd": ("biskip", None, descend_pair_by_pair),
    "depbiwe-plain-sgd": ("depbiwe", None, descend_pair_by_pair),
}


def precision(lexicon: Lexicon, gold: Mapping[str, Set[str]], top: int) -> float:
    found = [any(entry.target in right for entry in lexicon.translations(word)[:top]) for word, right in gold.items()]
    return 100 * sum(found) / len(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--links", type=Path, help="use these links, not the default aligner's")
    parser.add_argument("--only", nargs="*", choices=RUNS, default=list(RUNS))
    options = parser.parse_args()
    data, threads = options.data, options.threads
    bitext = read(*(data / sets.CORPUS / f"train.{language}.conllu.xz" for language in ("en", "de")), threads=threads)
    links = links_for(bitext, options.links) if options.links else align(bitext, threads=threads)
    frequent = [Language(text, Settings()).vocabulary.index for text in (bitext.source, bitext.target)]
    gold = answerable(sets.muse(data), *frequent)

    print(f"{len(bitext):,} pairs, {len(links.links):,} links, {len(gold):,} test words, {threads} threads\n")
    print("| | P@1 | P@10 | SimLex | SemEval | Seconds | CPU seconds |\n" + "|---" * 7 + "|")
    wall, cpu = time.perf_counter(), time.process_time()
    lexicon = build_lexicon(bitext, links)
    times = f"{time.perf_counter() - wall:.1f} | {time.process_time() - cpu:.1f}"
    print(f"| dictionary | {precision(lexicon, gold, 1):.1f} | {precision(lexicon, gold, 10):.1f} | | | {times} |")
    for name in options.only:
        model, preset, kernel = RUNS[name]
        with mock.patch.object(trainer, "descend", kernel):
            embed(bitext, links=links, model=model, epochs=1, dimensions=8, threads=threads)  # Compiles.
            wall, cpu = time.perf_counter(), time.process_time()
            vectors = embed(bitext, links=links, model=model, preset=preset, seed=options.seed, threads=threads)
            times = f"{time.perf_counter() - wall:.1f} | {time.process_time() - cpu:.1f}"
        induction = score_induction(gold, vectors.source, vectors.target)
        scores = [
            induction.precision_at_1,
            induction.precision_at_10,
            score_similarity(sets.simlex(data), vectors.source, vectors.source).spearman,
            score_similarity(sets.semeval(data), vectors.source, vectors.target).spearman,
        ]
        print(f"| {name} | {' | '.join(f'{100 * score:.1f}' for score in scores)} | {times} |", flush=True)


if __name__ == "__main__":
    main()
