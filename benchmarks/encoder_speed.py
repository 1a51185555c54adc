"""Pairs a second with an encoder, beside SimAlign with the same encoder and threads.

Both align the Hansards test pairs, after loading the encoder. SimAlign gets its quickest method, argmax. Our default
aligner is trained beforehand, as with --load. Needs `pip install simalign`.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import simalign
import torch
from corpora import write_set

import syntalign
from syntalign.alignment.encoder.fetching import USUAL_ENCODER, encoder_folder
from syntalign.alignment.encoder.pytorch import best_device
from syntalign.evaluation.links import score_links
from syntalign.linking.given import read_gold

Sentences = list[list[str]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--encoder", default=USUAL_ENCODER)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--pairs", type=int, help="align only this many of the 447 pairs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        corpus = write_set(arguments.data, "hansards-10k", Path(folder))
        bitext = syntalign.read(corpus.source, corpus.target)
        gold = read_gold(write_set(arguments.data, "hansards-10k", Path(folder), pairs=arguments.pairs).gold, base=0)
    source, target = ([text.sentence(n) for n in range(len(gold.sure))] for text in (bitext.source, bitext.target))

    torch.set_num_threads(arguments.threads)
    ours = syntalign.train(bitext, encoder=arguments.encoder, threads=arguments.threads)
    peer = simalign.SentenceAligner(str(encoder_folder(arguments.encoder)), matching_methods="a", device=best_device())

    def with_peer(source: Sentences, target: Sentences) -> syntalign.Alignments:
        links = [peer.get_word_aligns(*pair)["inter"] for pair in zip(source, target, strict=True)]
        return syntalign.Alignments.from_lists(links)

    aligners: dict[str, Callable[[Sentences, Sentences], syntalign.Alignments]] = {
        "syntalign": lambda source, target: ours.align(source, target, threads=arguments.threads),
        "SimAlign": with_peer,
    }
    print("| Aligner | AER | Pairs a second | Processor seconds |\n|---|--:|--:|--:|")
    for name, align in aligners.items():
        align(source[:3], target[:3])  # Brings the weights into memory.
        started, used = time.perf_counter(), time.process_time()
        links = align(source, target)
        speed, used = len(source) / (time.perf_counter() - started), time.process_time() - used
        print(f"| {name} | {score_links(gold, links).aer:.1f} | {speed:.1f} | {used:.1f} |", flush=True)


if __name__ == "__main__":
    main()
