"""AER of the default aligner, of an encoder alone, and of the two together; and how often confident links are right."""

import argparse
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
from corpora import write_set

import syntalign
from syntalign.alignment.contract import SymmetricScorer, TrainingPlan
from syntalign.alignment.encoder.encoding import Encoder
from syntalign.alignment.encoder.fetching import USUAL_ENCODER
from syntalign.alignment.encoder.scoring import AssistedScorer, EncoderScorer
from syntalign.alignment.joint.training import train
from syntalign.data.alignments import Alignments, Gold
from syntalign.data.bitext import Bitext
from syntalign.evaluation.links import score_links
from syntalign.linking.given import read_gold
from syntalign.runtime.chunks import Chunk, map_in_order

SETS = ["hansards-10k", "hansards-100k", "en-cs", "en-ja", "en-ro", "en-sv", "en-de", "en-es"]
DEV_ONLY = ("en-de", "en-es")
LEAST_CONFIDENCE = 0.1


def links_of(scorer: SymmetricScorer, chunks: list[Chunk], threads: int, threshold: float | None = None) -> Alignments:
    work = partial(scorer.symmetric_links, threshold=threshold)
    return Alignments.concatenate(list(map_in_order(work, chunks, threads)))


def are_right(links: Alignments, gold: Gold) -> list[bool]:
    allowed = [set(pair) for pair in gold.possible]
    return [link in allowed[pair] for pair in range(len(links)) for link in links[pair]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--encoder", default=USUAL_ENCODER)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--pairs", type=int, help="score only this many of each set's gold pairs")
    arguments = parser.parse_args()
    encoder, threads = Encoder(arguments.encoder), arguments.threads
    confidences, right = [], []
    print("| Set | Default | Encoder alone | Both | Recall of both |\n|---|--:|--:|--:|--:|")
    for name in arguments.sets:
        with tempfile.TemporaryDirectory() as folder:
            write = partial(write_set, arguments.data, name, Path(folder), "dev" if name in DEV_ONLY else "test")
            whole = write()
            bitext, gold = syntalign.read(whole.source, whole.target), read_gold(write(arguments.pairs).gold, base=0)
        texts = ([text.sentence(n) for n in range(len(gold.sure))] for text in (bitext.source, bitext.target))
        scored = Bitext.from_tokens(*texts)
        plain = train(bitext, TrainingPlan("joint", threads=threads)).scorer(scored)
        similarities, chunks = cache(partial(encoder.similarities, scored)), encoder.chunks(scored)
        both = AssistedScorer(plain, similarities)
        scores = [score_links(gold, links_of(s, chunks, threads)) for s in (plain, EncoderScorer(similarities), both)]
        print(f"| {name} | {' | '.join(f'{s.aer:.1f}' for s in scores)} | {scores[-1].recall:.1f} |", flush=True)
        if name != "hansards-10k":  # hansards-100k has the same pairs.
            links = links_of(both, chunks, threads, LEAST_CONFIDENCE)
            confidences += links.scores.tolist()
            right += are_right(links, gold)
    print("\n| Mean confidence | Links | Share that is right |\n|--:|--:|--:|")
    given, right = np.array(confidences), np.array(right)
    for tenth in np.unique(tenths := (given * 10).astype(int)):
        chosen = tenths == tenth
        print(f"| {given[chosen].mean():.2f} | {chosen.sum():,} | {right[chosen].mean():.2f} |")


if __name__ == "__main__":
    main()
