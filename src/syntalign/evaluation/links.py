"""Links scored against gold links, as in Och and Ney (2003).

With found links A, sure links S, and possible links P that include S, all summed over the corpus:

    precision = |A & P| / |A|     recall = |A & S| / |S|     AER = 1 - (|A & S| + |A & P|) / (|A| + |S|)
"""

import hashlib
from dataclasses import dataclass

import numpy as np

from syntalign import __version__
from syntalign.data.alignments import Alignments, Gold
from syntalign.data.link_sets import shared_link_mask
from syntalign.evaluation.cohesion import Cohesion

RESAMPLES = 2000
_LEVEL = 95


@dataclass(frozen=True)
class LinkScores:
    """How well links match the gold ones. Precision, recall, F and AER are in percent."""

    precision: float
    recall: float
    f: float
    aer: float
    pairs: int
    links: int
    sure: int
    possible: int  # Gold links, the sure ones included.
    signature: str  # Scores with the same signature can be compared.
    cohesion: Cohesion | None = None  # Of the same pairs, if trees were given.


@dataclass(frozen=True)
class LinkComparison:
    """Two systems on the same gold links. `difference` is the second's AER less the first's, so below 0 it wins."""

    first: LinkScores
    second: LinkScores
    difference: float
    interval: tuple[float, float]  # 95% of the differences over resampled pairs lie here.
    p_value: float  # Two-sided.
    signature: str


def score_links(gold: Gold, found: Alignments) -> LinkScores:
    """Score sorted, distinct links on as many pairs as the gold has."""
    totals = _counts(gold, found).sum(axis=0)
    links, sure, sure_found, possible_found = totals.tolist()
    precision, recall = 100 * possible_found / max(links, 1), 100 * sure_found / max(sure, 1)
    f = 2 * precision * recall / (precision + recall) if precision else 0.0
    possible = len(gold.possible.links)
    return LinkScores(precision, recall, f, float(_aer(totals)), len(found), links, sure, possible, _signature(gold))


def error_rate(gold: Gold, found: Alignments) -> float:
    return float(_aer(_counts(gold, found).sum(axis=0)))


def compare_systems(gold: Gold, first: Alignments, second: Alignments, seed: int) -> LinkComparison:
    """The paired bootstrap: both systems are scored on each sample of the pairs, drawn with replacement."""
    counts = np.hstack([_counts(gold, first), _counts(gold, second)]).astype(float)
    generator, pairs = np.random.default_rng(seed), len(counts)
    samples = [np.bincount(generator.integers(pairs, size=pairs), minlength=pairs) @ counts for _ in range(RESAMPLES)]
    first_totals, second_totals = np.hsplit(np.array(samples), 2)
    differences = _aer(second_totals) - _aer(first_totals)
    low, high = np.percentile(differences, [(100 - _LEVEL) / 2, (100 + _LEVEL) / 2]).tolist()
    rarer_side = int(min((differences <= 0).sum(), (differences >= 0).sum()))
    scores = score_links(gold, first), score_links(gold, second)
    return LinkComparison(
        *scores,
        difference=scores[1].aer - scores[0].aer,
        interval=(low, high),
        p_value=min(1.0, 2 * (rarer_side + 1) / (RESAMPLES + 1)),
        signature=f"{scores[0].signature}|bootstrap:{RESAMPLES}|seed:{seed}",
    )


def _counts(gold: Gold, found: Alignments) -> np.ndarray:
    """For each pair: |A|, |S|, |A & S| and |A & P|."""
    pairs = found.pair_numbers()
    hits = [np.bincount(pairs[shared_link_mask(found, reference)], minlength=len(found)) for reference in gold]
    return np.column_stack([np.diff(found.offsets), np.diff(gold.sure.offsets), *hits])


def _aer(totals: np.ndarray) -> np.ndarray:
    links, sure, sure_found, possible_found = totals.T
    rate: np.ndarray = 100 - 100 * (sure_found + possible_found) / np.maximum(links + sure, 1)
    return rate


def _signature(gold: Gold) -> str:
    """The digest is of the links as read: a wrong base or order changes it, and another format does not."""
    digest = hashlib.sha256()
    for reference in gold:
        digest.update(reference.offsets.astype("<i8").tobytes() + reference.links.astype("<i4").tobytes())
    return f"gold:{digest.hexdigest()[:8]}|pairs:{len(gold.sure)}|null:no|scale:percent|version:{__version__}"
