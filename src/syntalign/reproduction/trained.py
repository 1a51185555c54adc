"""The survey's figures on trained models. English has the tree, and Japanese stands in for Korean and Chinese.

Charts are pruned by tic-tac-toe, so nothing here sees the default aligner's answers.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from syntalign.alignment.contract import FORWARD, Model, Training
from syntalign.alignment.decoding import Decoding, decode
from syntalign.alignment.registry import train_model
from syntalign.data.alignments import Alignments, Gold
from syntalign.data.bitext import Bitext
from syntalign.evaluation.cohesion import measure_cohesion
from syntalign.evaluation.links import score_links
from syntalign.reproduction.corpora import Run, hansards, japanese, leading
from syntalign.reproduction.table import Table, Value

_LONGEST = 25
# DeNero and Klein scored the test pairs after these.
_HELD_BACK = 100
_FIGURE_2_PAIRS, _FIGURE_3_PAIRS, _FIGURE_4_FRENCH_PAIRS, _FIGURE_4_PAIRS = 100_000, 4_982, 20_000, 18_773
_PERPLEXITY_PAIRS, _PERPLEXITY_LONGEST = 2_121, 14
_FRENCH = ["French P", "French R", "French AER", "Published (French)"]
_JAPANESE = ["Japanese P", "Japanese R", "Japanese AER", "Published (Chinese)"]


class _Row(NamedTuple):
    title: str
    model: str
    published: float | None  # For Korean or Chinese.
    published_french: float | None = None
    insertion: float | None = None
    schedule: str | None = None


_FIGURE_3 = [
    _Row("IBM Model 1", "ibm1", 37),
    _Row("IBM Model 2", "ibm2", 35),
    _Row("IBM Model 3", "ibm3", 43),
    _Row("Tree-to-string", "tree-to-string", 42),
    _Row("Tree-to-string, cloning", "tree-to-string-clone", 36),
    _Row("Tree-to-string, cloning, insertion fixed", "tree-to-string-clone", 32, insertion=0.5),
    _Row("Tree-to-tree", "tree-to-tree", None),
    _Row("Tree-to-tree, cloning", "tree-to-tree-clone", None),
]
_FIGURE_4 = [
    _Row("IBM Model 1", "ibm1", 52, 34),
    _Row("IBM Model 4", "ibm4", 47, 17),
    _Row("ITG", "itg", 40, 16),
    _Row("Tree-to-string", "tree-to-string", 50),
    _Row("Tree-to-string, cloning", "tree-to-string-clone", 48, 15),
]
_PERPLEXITIES = [
    _Row("IBM Model 1", "ibm1", 24.01, schedule="ibm1:20"),
    _Row("Tree-to-string", "tree-to-string", 15.79, schedule="ibm1:1,tree-to-string:20"),
    _Row("IBM Model 5", "ibm5", 9.84, schedule="ibm1:5,hmm:5,ibm3:5,ibm4:1,ibm5:5"),
]


def figure_2(run: Run) -> Table:
    from syntalign.alignment.syntactic.training import train_basic_hmm

    french, eastern = hansards(run, _FIGURE_2_PAIRS), _short_japanese(run)
    published = {"Basic HMM": (6.5, 19.8), "Syntactic HMM": (6.4, 20.5), "IBM Model 4, intersected": (8.6, 29.7)}
    rows: list[list[Value]] = [[title] for title in published]
    # The paper joins the directions in one way for French, and in another for Chinese.
    for side, ((bitext, gold), union) in enumerate([(french, "soft-union"), (eastern, "hard-union")]):
        first, test = 0 if side else _HELD_BACK, leading(bitext, len(gold.sure))
        for row, name in zip(rows, ("hmm", "syntactic-hmm", "ibm4"), strict=True):
            training = Training(name, threads=run.threads)
            model = train_basic_hmm(bitext, run.threads) if name == "hmm" else train_model(bitext, training)
            links = _links(run, model, test, "intersect" if name == "ibm4" else f"{union}-competitive")
            scores = score_links(Gold(gold.sure[first:], gold.possible[first:]), links[first:])
            assert test.source.trees is not None
            violations = measure_cohesion(links, test.source.trees).violations
            row += [scores.precision, scores.recall, scores.aer, published[str(row[0])][side], violations]
    columns = ["Model", *_FRENCH, "French violations", *_JAPANESE, "Japanese violations"]
    return Table("figure-2", "the syntactic HMM", columns, rows, [_sizes(french[0], eastern[0])])


def figure_3(run: Run) -> Table:
    """There are no Japanese trees, so tree-to-tree is measured on French alone."""
    french, (bitext, gold) = hansards(run, _FIGURE_3_PAIRS, _LONGEST), _short_japanese(run)
    eastern = leading(bitext, max(_FIGURE_3_PAIRS, len(gold.sure))), gold
    rows: list[list[Value]] = []
    for row in _FIGURE_3:
        ours = None if row.model.startswith("tree-to-tree") else _measured(run, row, *eastern)[-1]
        rows.append([row.title, ours, row.published, _measured(run, row, *french)[-1]])
    columns = ["Model", "Japanese AER", "Published (Korean)", "French AER"]
    return Table("figure-3", "tree-to-string and cloning", columns, rows, [_sizes(french[0], eastern[0])])


def figure_4(run: Run) -> Table:
    french, eastern = hansards(run, _FIGURE_4_FRENCH_PAIRS, _LONGEST), _short_japanese(run)
    rows: list[list[Value]] = [
        [row.title, *_measured(run, row, *french), row.published_french, *_measured(run, row, *eastern), row.published]
        for row in _FIGURE_4
    ]
    columns = ["Model", *_FRENCH, *_JAPANESE]
    return Table("figure-4", "the ITG against tree-to-string", columns, rows, [_sizes(french[0], eastern[0])])


def perplexities(run: Run) -> Table:
    pairs = min(_PERPLEXITY_PAIRS, run.pairs or _PERPLEXITY_PAIRS)
    corpora = [hansards(run, pairs, _PERPLEXITY_LONGEST)[0], _short_japanese(run)[0]]
    french, eastern = (leading(bitext, pairs, _PERPLEXITY_LONGEST) for bitext in corpora)
    rows: list[list[Value]] = []
    for row in _PERPLEXITIES:
        last = [_trained(run, row, bitext).history[-1] for bitext in (eastern, french)]
        ours, on_french = (math.exp(-iteration.log_likelihood / iteration.words) for iteration in last)
        rows.append([row.title, ours, row.published, on_french])
    columns = ["Model", "Japanese", "Published (Japanese)", "French"]
    return Table("perplexities", "training perplexity for each word", columns, rows, [_sizes(french, eastern)])


@lru_cache(maxsize=1)
def _short_japanese(run: Run) -> tuple[Bitext, Gold]:
    """The pairs of up to 25 words a side, test pairs included, as in Zhang and Gildea's Chinese experiment."""
    bitext, gold = japanese(run, _FIGURE_4_PAIRS, _LONGEST)
    lengths = np.maximum(bitext.source.tokens.lengths, bitext.target.tokens.lengths)
    short = np.flatnonzero(lengths[: len(gold.sure)] <= _LONGEST).tolist()
    sure, possible = (Alignments.from_lists([links[pair] for pair in short]) for links in gold)
    return leading(bitext, len(bitext), _LONGEST), Gold(sure, possible)


def _trained(run: Run, row: _Row, bitext: Bitext) -> Model:
    options = {"schedule": row.schedule, "direction": FORWARD, "prune": "tic-tac-toe"}
    return train_model(bitext, Training(row.model, {**options, "insertion_probability": row.insertion}, run.threads))


def _measured(run: Run, row: _Row, bitext: Bitext, gold: Gold) -> tuple[float, float, float]:
    scores = score_links(gold, _links(run, _trained(run, row, bitext), leading(bitext, len(gold.sure))))
    return scores.precision, scores.recall, scores.aer


def _links(run: Run, model: Model, test: Bitext, symmetrize: str | None = None) -> Alignments:
    decoding = Decoding(symmetrize=symmetrize, confidences=False)
    return Alignments.concatenate([links for _, links in decode(model, test, decoding, run.threads)])


def _sizes(french: Bitext, eastern: Bitext) -> str:
    return f"Trained on {len(french):,} French and {len(eastern):,} Japanese pairs."
