"""Why models lag in the embedding paper's table 3: the same test within a language, and on longer documents.

Each figure is a mean over both directions or languages, and over the seeds.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
from markdown_tables import print_header, print_row

import syntalign
from syntalign.api.evaluate.vectors import read_document_set
from syntalign.data.bitext import Text
from syntalign.evaluation.classification import DocumentSet, LanguageVectors, VectorsByLanguage, classification_scores

MODELS = ("biskip", "depbiwe", "klementiev")
TRAINING = {"preset": "paper", "dimensions": 64, "epochs": 5, "negatives": 10}
SENTENCES_IN_A_DOCUMENT = 10
ACROSS, WITHIN = ((0, 1), (1, 0)), ((0, 0), (1, 1))


def joined(documents):
    """As many documents, each of random sentences of its topic."""
    random, labels = np.random.default_rng(0), np.array(documents.labels)
    picks = (random.choice(np.flatnonzero(labels == label), SENTENCES_IN_A_DOCUMENT, replace=False) for label in labels)
    tokens = [[word for row in rows for word in documents.text.sentence(row)] for rows in picks]
    return DocumentSet(documents.name, Text.from_tokens(tokens), documents.labels, [None] * len(tokens))


def accuracy(vectors, sets, ways, seed):
    sides = LanguageVectors("source", vectors.source), LanguageVectors("target", vectors.target)
    scores = (
        classification_scores(
            sets[one, "train"], sets[other, "test"], VectorsByLanguage(sides[one], sides[other], unassigned=False), seed
        )
        for one, other in ways
    )
    return np.mean([each.accuracy for each in scores])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    bitext = syntalign.read(*(options.data / "mixed-en-de" / f"train.{code}.conllu.xz" for code in ("en", "de")))
    links, folder = syntalign.align(bitext), options.data / "classification" / "sib200"
    short = {
        (side, part): read_document_set(folder / f"{code}_Latn" / f"{part}.tsv")
        for (side, code), part in product(enumerate(("eng", "deu")), ("train", "test"))
    }
    tests = (short, ACROSS), (short, WITHIN), ({key: joined(own) for key, own in short.items()}, ACROSS)
    print_header("Accuracy", "Across languages", "Within a language", "Across, ten sentences joined")
    for model in MODELS:
        runs = []
        for seed in range(options.seeds):
            vectors = syntalign.embed(bitext, links=links, model=model, seed=seed, threads=1, **TRAINING)
            runs.append([accuracy(vectors, sets, ways, seed) for sets, ways in tests])
        print_row(f"`{model}`", *np.mean(runs, axis=0).tolist())


if __name__ == "__main__":
    main()
