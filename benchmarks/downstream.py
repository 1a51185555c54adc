"""Does a lower AER help downstream? One English-French corpus is aligned in several ways, and each set of links then
gives a dictionary, word vectors and projected part-of-speech tags.

The corpus is PUD's 1,000 pairs, Hansards' test pairs and --pairs of its training pairs. P@1 is for the words of MUSE's
list that occur five times, with a listed translation that does too.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import projection
from corpora import write_set
from dictionary_quality import precision_at_1, words_seen
from embedding_sets import precisions
from markdown_tables import print_header, print_row

import syntalign
from syntalign.evaluation.induction import in_vocabulary_gold
from syntalign.formats.word_pairs import read_word_pairs

SYSTEMS = (
    {"model": "ibm1", "direction": "forward"},
    {"model": "ibm1", "symmetrize": "intersect"},
    {"model": "diagonal"},
    {"model": "diagonal", "symmetrize": "intersect"},
    {"model": "hmm"},
    {"model": "hmm", "symmetrize": "intersect"},
    {"threshold": 0.9},
    {},
)
VECTORS = {"dimensions": 100, "epochs": 5}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--pairs", type=int, default=50_000)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    english, french = (options.data / "treebanks" / f"pud.{code}.conllu.xz" for code in ("en", "fr"))
    pud, threads = syntalign.read(english, french), options.threads
    with tempfile.TemporaryDirectory() as folder:
        corpus = write_set(options.data, "hansards-100k", Path(folder), pairs=options.pairs)
        hansards, gold = syntalign.read(corpus.source, corpus.target), options.data / "hansards-en-fr" / "test.gold"
    sides = [
        [[word.replace(" ", "_") for word in text.sentence(number)] for text in texts for number in range(len(text))]
        for texts in ((pud.source, hansards.source), (pud.target, hansards.target))
    ]
    bitext, scored = syntalign.read(*sides), slice(len(pud), len(pud) + len(syntalign.read_links(gold)))
    muse = read_word_pairs(options.data / "dictionaries" / "muse" / "en-fr.0-5000.txt")
    asked = in_vocabulary_gold(muse, words_seen(bitext.source, 5), words_seen(bitext.target, 5))
    print_header("Links", "AER", "Recall", "Dictionary P@1", "Vectors P@1", "Tags right")
    aligners, rows = {}, []
    for system in SYSTEMS:
        decoding = dict(system)
        model = decoding.pop("model", "joint")
        if model not in aligners:
            aligners[model] = syntalign.train(bitext, model=model, threads=threads)
        links = aligners[model].align(bitext, threads=threads, **decoding)
        scores = syntalign.evaluate_links(gold, links[scored])
        dictionary = syntalign.dictionary(bitext, links=links, max_length=1)
        vectors = syntalign.embed(bitext, links=links, threads=threads, **VECTORS)
        uses = precision_at_1(dictionary.translations, asked), precisions(muse, vectors.source, vectors.target)[0]
        rows.append([scores.aer, scores.recall, *uses, projection.measure(english, pud, links)[0]])
        flags = " ".join(f"--{name} {value}" for name, value in system.items())
        print_row(f"`{flags}`" if flags else "The default", *map(float, rows[-1]))
    print_row("Correlation with AER", "", "", *(f"{value:.2f}" for value in np.corrcoef(np.transpose(rows))[0, 2:]))


if __name__ == "__main__":
    main()
