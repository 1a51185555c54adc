"""AER of the default aligner, of an encoder alone, and of the two together; and how often confident links are right.

With --sizes, the gold pairs are cut into corpora of so many pairs, and each is aligned by a model of its own.
With --cipher, the target's letters are exchanged, as a stand-in for a language that the encoder does not know.
"""

import argparse
import codecs
import logging
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
from corpora import write_set

import syntalign
from syntalign.alignment.encoder.encoding import Encoder
from syntalign.data.alignments import Alignments, Gold
from syntalign.evaluation.links import score_links
from syntalign.linking.given import read_gold

SETS = ["hansards-10k", "hansards-100k", "en-cs", "en-ja", "en-ro", "en-sv"]
DEV_ONLY = ("en-de", "en-es")
LEAST_CONFIDENCE = 0.1


def encoding_each_sentence_once():
    known, encode = {}, Encoder._words

    def remembered(encoder, sentences):
        known.update(encode(encoder, [sentence for sentence in sentences if sentence not in known]))
        return known

    return patch.object(Encoder, "_words", remembered)


def enciphered(word):
    """ROT13, and Yi for the letters of other scripts."""
    letters = (chr(0xA000 + ord(one) % 1163) if one.isalpha() and one > "\u024f" else one for one in word)
    return codecs.encode("".join(letters), "rot13")


def read_set(name, arguments):
    with tempfile.TemporaryDirectory() as folder:
        corpus = write_set(arguments.data, name, Path(folder), "dev" if name in DEV_ONLY else "test")
        source, target = ([line.decode().split() for line in path.read_bytes().splitlines()] for path in corpus[:2])
        gold = read_gold(corpus.gold, base=0)
    if arguments.cipher:
        target = [list(map(enciphered, sentence)) for sentence in target]
    return source, target, Gold(gold.sure[: arguments.pairs], gold.possible[: arguments.pairs])


def links_by_size(source, target, scored, size, arguments):
    """The default aligner's links of the first pairs, those with the encoder's help, and its doubtful ones too."""
    found, threads = [], arguments.threads
    for start in range(0, scored, size):
        corpus = source[start : start + size], target[start : start + size]
        pairs = [side[: scored - start] for side in corpus]
        plain = syntalign.train(*corpus, threads=threads)
        both = syntalign.train(*corpus, encoder=arguments.encoder, threads=threads)
        ways = (plain, None), (both, None), (both, LEAST_CONFIDENCE)
        found.append([aligner.align(*pairs, threshold=threshold, threads=threads) for aligner, threshold in ways])
    return [Alignments.concatenate(parts) for parts in zip(*found, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--encoder", default="small")
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--sizes", nargs="+", type=int, default=[])
    parser.add_argument("--cipher", action="store_true")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--pairs", type=int, help="score only this many of each set's gold pairs")
    arguments = parser.parse_args()
    logging.getLogger("syntalign").setLevel(logging.ERROR)
    confidences, right = [], []
    print("| Set | Pairs in the corpus | Default | Encoder alone | Both | Recall of both |\n|---|--:|--:|--:|--:|--:|")
    for name in arguments.sets:
        source, target, gold = read_set(name, arguments)
        scored = len(gold.sure)
        with encoding_each_sentence_once():
            alone = syntalign.load(encoder=arguments.encoder)
            alone = alone.align(source[:scored], target[:scored], threads=arguments.threads)
            for size in [*(size for size in arguments.sizes if size < len(source)), len(source)]:
                plain, both, every = links_by_size(source, target, scored, size, arguments)
                scores = [score_links(gold, links) for links in (plain, alone, both)]
                errors = " | ".join(f"{score.aer:.1f}" for score in scores)
                print(f"| {name} | {size:,} | {errors} | {scores[-1].recall:.1f} |", flush=True)
        if name != "hansards-100k":  # hansards-10k has the same pairs.
            confidences += every.scores.tolist()
            right += [
                link in allowed for own, allowed in zip(every, map(set, gold.possible), strict=True) for link in own
            ]
    print("\n| Mean confidence | Links | Share that is right |\n|--:|--:|--:|")
    given, right = np.array(confidences), np.array(right)
    for tenth in np.unique(tenths := np.minimum(given * 10, 9).astype(int)):
        chosen = tenths == tenth
        print(f"| {given[chosen].mean():.2f} | {chosen.sum():,} | {right[chosen].mean():.2f} |")


if __name__ == "__main__":
    main()
