"""The survey's figures on trained models. English has the tree, and Japanese stands in for Korean and Chinese.

Charts are pruned by tic-tac-toe, so nothing here sees the default aligner's answers.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from syntalign.alignment.contract import FORWARD, Model, TrainingPlan
from syntalign.alignment.decoding import DecodingOptions, decode
from syntalign.alignment.registry import train_model
from syntalign.alignment.syntactic.training import train_basic_hmm
from syntalign.data.alignments import Alignments, Gold
from syntalign.data.bitext import Bitext
from syntalign.evaluation.cohesion import measure_cohesion
from syntalign.evaluation.links import score_links
from syntalign.reproduction.corpora import Setup, hansards, japanese_corpus, leading
from syntalign.reproduction.table import ResultTable, Value

_LONGEST = 25
# DeNero and Klein scored the test pairs after these.
_HELD_BACK = 100
_FIGURE_2_PAIRS, _FIGURE_3_PAIRS, _FIGURE_4_FRENCH_PAIRS, _FIGURE_4_PAIRS = 100_000, 4_982, 20_000, 18_773
_PERPLEXITY_PAIRS, _PERPLEXITY_LONGEST = 2_121, 14
_FRENCH = ["French P", "French R", "French AER", "Published (French)"]
_JAPANESE = ["Japanese P", "Japanese R", "Japanese AER", "Published (Chinese)"]


class _PublishedModel(NamedTuple):
    title: str
    model: str
    published: float | None  # For Korean or Chinese.
    published_french: float | None = None
    insertion: float | None = None
    schedule: str | None = None


_FIGURE_3 = [
    _PublishedModel("IBM Model 1", "ibm1", 37),
    _PublishedModel("IBM Model 2", "ibm2", 35),
    _PublishedModel("IBM Model 3", "ibm3", 43),
    _PublishedModel("Tree-to-string", "tree-to-string", 42),
    _PublishedModel("Tree-to-string, cloning", "tree-to-string-clone", 36),
    _PublishedModel("Tree-to-string, cloning, insertion fixed", "tree-to-string-clone", 32, insertion=0.5),
    _PublishedModel("Tree-to-tree", "tree-to-tree", None),
    _PublishedModel("Tree-to-tree, cloning", "tree-to-tree-clone", None),
]
_FIGURE_4 = [
    _PublishedModel("IBM Model 1", "ibm1", 52, 34),
    _PublishedModel("IBM Model 4", "ibm4", 47, 17),
    _PublishedModel("ITG", "itg", 40, 16),
    _PublishedModel("Tree-to-string", "tree-to-string", 50),
    _PublishedModel("Tree-to-string, cloning", "tree-to-string-clone", 48, 15),
]
_PERPLEXITIES = [
    _PublishedModel("IBM Model 1", "ibm1", 24.01, schedule="ibm1:20"),
    _PublishedModel("Tree-to-string", "tree-to-string", 15.79, schedule="ibm1:1,tree-to-string:20"),
    _PublishedModel("IBM Model 5", "ibm5", 9.84, schedule="ibm1:5,hmm:5,ibm3:5,ibm4:1,ibm5:5"),
]


def figure_2(setup: Setup) -> ResultTable:
    french, japanese = hansards(setup, _FIGURE_2_PAIRS), _short_japanese(setup)
    published = {"Basic HMM": (6.5, 19.8), "Syntactic HMM": (6.4, 20.5), "IBM Model 4, intersected": (8.6, 29.7)}
    rows: list[list[Value]] = [[title] for title in published]
    # The paper joins the directions in one way for French, and in another for Chinese.
    for side, ((bitext, gold), union) in enumerate([(french, "soft-union"), (japanese, "hard-union")]):
        first, test = 0 if side else _HELD_BACK, leading(bitext, len(gold.sure))
        for row, name in zip(rows, ("hmm", "syntactic-hmm", "ibm4"), strict=True):
            training = TrainingPlan(name, threads=setup.threads)
            model = train_basic_hmm(bitext, setup.threads) if name == "hmm" else train_model(bitext, training)
            links = _links(setup, model, test, "intersect" if name == "ibm4" else f"{union}-competitive")
            scores = score_links(gold.part(first), links[first:])
            assert test.source.trees is not None
            violations = measure_cohesion(links, test.source.trees).violations
            row += [scores.precision, scores.recall, scores.aer, published[str(row[0])][side], violations]
    columns = ["Model", *_FRENCH, "French violations", *_JAPANESE, "Japanese violations"]
    return ResultTable("figure-2", "the syntactic HMM", columns, rows, [_sizes(french[0], japanese[0])])


def figure_3(setup: Setup) -> ResultTable:
    """There are no Japanese trees, so tree-to-tree is measured on French alone."""
    french, (bitext, gold) = hansards(setup, _FIGURE_3_PAIRS, _LONGEST), _short_japanese(setup)
    japanese = leading(bitext, max(_FIGURE_3_PAIRS, len(gold.sure))), gold
    rows: list[list[Value]] = []
    for row in _FIGURE_3:
        ours = None if row.model.startswith("tree-to-tree") else _measured(setup, row, *japanese)[-1]
        rows.append([row.title, ours, row.published, _measured(setup, row, *french)[-1]])
    columns = ["Model", "Japanese AER", "Published (Korean)", "French AER"]
    return ResultTable("figure-3", "tree-to-string and cloning", columns, rows, [_sizes(french[0], japanese[0])])


def figure_4(setup: Setup) -> ResultTable:
    french, japanese = hansards(setup, _FIGURE_4_FRENCH_PAIRS, _LONGEST), _short_japanese(setup)
    rows: list[list[Value]] = [
        [
            row.title,
            *_measured(setup, row, *french),
            row.published_french,
            *_measured(setup, row, *japanese),
            row.published,
        ]
        for row in _FIGURE_4
    ]
    columns = ["Model", *_FRENCH, *_JAPANESE]
    return ResultTable("figure-4", "the ITG against tree-to-string", columns, rows, [_sizes(french[0], japanese[0])])


def perplexities(setup: Setup) -> ResultTable:
    pairs = min(_PERPLEXITY_PAIRS, setup.pairs or _PERPLEXITY_PAIRS)
    corpora = [hansards(setup, pairs, _PERPLEXITY_LONGEST)[0], _short_japanese(setup)[0]]
    french, japanese = (leading(bitext, pairs, _PERPLEXITY_LONGEST) for bitext in corpora)
    rows: list[list[Value]] = []
    for row in _PERPLEXITIES:
        last = [_trained(setup, row, bitext).history[-1] for bitext in (japanese, french)]
        ours, on_french = (math.exp(-iteration.log_likelihood / iteration.words) for iteration in last)
        rows.append([row.title, ours, row.published, on_french])
    columns = ["Model", "Japanese", "Published (Japanese)", "French"]
    return ResultTable("perplexities", "training perplexity for each word", columns, rows, [_sizes(french, japanese)])


@lru_cache(maxsize=1)
def _short_japanese(setup: Setup) -> tuple[Bitext, Gold]:
    """The pairs of up to 25 words a side, test pairs included, as in Zhang and Gildea's Chinese experiment."""
    bitext, gold = japanese_corpus(setup, _FIGURE_4_PAIRS, _LONGEST)
    lengths = np.maximum(bitext.source.tokens.lengths, bitext.target.tokens.lengths)
    short = np.flatnonzero(lengths[: len(gold.sure)] <= _LONGEST).tolist()
    sure, possible = (Alignments.from_lists([links[pair] for pair in short]) for links in gold)
    return leading(bitext, len(bitext), _LONGEST), Gold(sure, possible)


def _trained(setup: Setup, row: _PublishedModel, bitext: Bitext) -> Model:
    options = {"schedule": row.schedule, "direction": FORWARD, "prune": "tic-tac-toe"}
    return train_model(
        bitext, TrainingPlan(row.model, {**options, "insertion_probability": row.insertion}, setup.threads)
    )


def _measured(setup: Setup, row: _PublishedModel, bitext: Bitext, gold: Gold) -> tuple[float, float, float]:
    scores = score_links(gold, _links(setup, _trained(setup, row, bitext), leading(bitext, len(gold.sure))))
    return scores.precision, scores.recall, scores.aer


def _links(setup: Setup, model: Model, test: Bitext, symmetrize: str | None = None) -> Alignments:
    decoding = DecodingOptions(symmetrize=symmetrize, confidences=False)
    return Alignments.concatenate([links for _, links in decode(model, test, decoding, setup.threads)])


def _sizes(french: Bitext, japanese: Bitext) -> str:
    return f"Trained on {len(french):,} French and {len(japanese):,} Japanese pairs."
