"""The survey's figures on search spaces, which are from Cherry and Lin (2006). No chart here is pruned."""

import numpy as np

from syntalign.api.align import train
from syntalign.data.alignments import Alignments, Gold
from syntalign.data.bitext import Bitext
from syntalign.data.link_sets import shared_link_mask
from syntalign.data.matrices import Matrices
from syntalign.evaluation.cohesion import measure_cohesion
from syntalign.evaluation.links import score_links
from syntalign.reproduction.corpora import Setup, hansards, leading
from syntalign.reproduction.table import ResultTable, Value
from syntalign.search.phrases import phrases_of
from syntalign.search.spaces import Search, search_links

_TRAINING_PAIRS = 50_000
# The first gold pairs trained the supervised models that figure 6a leads up to.
_HELD_BACK = 100

_PUBLISHED_6A = {"matching": (72.3, 84.5, 23.1), "itg": (76.4, 86.0, 20.0), "d-itg": (83.0, 87.3, 15.3)}
_PUBLISHED_7A = {"matching": 19.2, "itg": 17.4, "dependency": 13.4, "d-itg": 13.3, "hd-itg": 13.2}
_PUBLISHED_7B = {"matching": 162, "itg": 165, "dependency": 260, "d-itg": 232, "hd-itg": 258}


def figure_6a(setup: Setup) -> ResultTable:
    bitext, gold = hansards(setup, _TRAINING_PAIRS)
    by_token, by_sentence = (
        _searched(setup, bitext, gold, model, list(_PUBLISHED_6A)) for model in ("phi2", "phi2-sentences")
    )
    scored = gold.part(_HELD_BACK)
    rows: list[list[Value]] = []
    for name, published in _PUBLISHED_6A.items():
        ours, other = (score_links(scored, links[name][_HELD_BACK:]) for links in (by_token, by_sentence))
        rows.append([name, ours.precision, ours.recall, ours.aer, other.aer, *published])
    columns = ["Search", "Precision", "Recall", "AER", "AER, phi2-sentences"]
    columns += [f"Published {measure}" for measure in ("P", "R", "AER")]
    note = f"Counts from {len(bitext):,} Hansards pairs; scored on the last {len(scored.sure):,} test pairs."
    return ResultTable("figure-6a", "phi2 scores under ITG and dependency constraints", columns, rows, [note])


def figure_7a(setup: Setup) -> ResultTable:
    bitext, gold = hansards(setup, _TRAINING_PAIRS)
    names = ["greedy", "beam", *_PUBLISHED_7A]
    by_token, by_sentence = (_searched(setup, bitext, gold, model, names) for model in ("phi2", "phi2-sentences"))
    assert bitext.source.trees is not None
    rows: list[list[Value]] = []
    for name in names:
        errors = [score_links(gold, links[name]).aer for links in (by_token, by_sentence)]
        cohesion = measure_cohesion(by_token[name], bitext.source.trees)
        rows.append([name, *errors, _PUBLISHED_7A.get(name), cohesion.violations, cohesion.extractable_multiword])
    columns = ["Search", "AER", "AER, phi2-sentences", "Published AER", "Violations", "Extractable multiword subtrees"]
    note = f"Counts from {len(bitext):,} Hansards pairs; scored on the {len(gold.sure):,} test pairs."
    return ResultTable("figure-7a", "phi2 scores in each search space", columns, rows, [note])


def figure_7b(setup: Setup) -> ResultTable:
    """A sure gold link scores 1, and any other -1."""
    bitext, gold = hansards(setup, 0)
    test, sure = leading(bitext, len(gold.sure)), gold.sure
    assert test.source.trees is not None
    scores, pairs = Matrices.zeros(*test.alignable_lengths()), sure.pair_numbers()
    scores.values[:] = -1
    scores.values[scores.offsets[pairs] + sure.links[:, 0] * scores.columns[pairs] + sure.links[:, 1]] = 1
    phrases = phrases_of(test.source.trees, 0, len(test))
    rows: list[list[Value]] = []
    for name in (*_PUBLISHED_7B, "block-itg", "block-d-itg"):
        missed = int(np.count_nonzero(~shared_link_mask(sure, search_links(scores, Search(name), phrases).links)))
        rows.append([name, missed, _PUBLISHED_7B.get(name)])
    note = f"Of {len(sure.links):,} sure links in the {len(test):,} Hansards test pairs."
    return ResultTable(
        "figure-7b", "gold links that each space cannot reach", ["Search", "Missed", "Published"], rows, [note]
    )


def _searched(setup: Setup, bitext: Bitext, gold: Gold, model: str, searches: list[str]) -> dict[str, Alignments]:
    """The test pairs' links under each search."""
    aligner, test = train(bitext, model=model, prune="none", threads=setup.threads), leading(bitext, len(gold.sure))
    return {name: aligner.align(test, search=name, prune="none", threads=setup.threads) for name in searches}
