"""The likeliest runs of target parts for each source span, and their probabilities.

One small network reads the translation part by part, and scores each part as a run's first, its last, and any of it.
A second weighs the best runs as wholes, against the span's having no translation and its having another one. Both
were fitted once, for all languages and aligners, by `benchmarks/span_fitting.py`.
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from syntalign.alignment.encoder.network import product
from syntalign.projection.evidence import INSIDE_TOKEN, INSIDE_WORD, LINKS
from syntalign.projection.features import PUNCTUATION, SpanFeatures

RUNS = 8
IMPOSSIBLE = -1e4

_EDGES = 5  # Runs are made of so many of the likeliest first cells, and last ones.
# The networks know links that err. Links that a user gives or asks for are believed more, by this much for each word.
_BELIEF, _FOREIGN = 2.0, 0.6


class RankingWeights(NamedTuple):
    """Each array has the matrices of several fits, whose scores are averaged. A matrix's last row is its bias."""

    cells: np.ndarray
    spans: np.ndarray
    rounds: np.ndarray
    edges: np.ndarray
    runs: np.ndarray
    verdicts: np.ndarray


class CandidateRuns(NamedTuple):
    """A row for each span and a column for each of its runs, in positions of its sentence's parts."""

    starts: np.ndarray
    stops: np.ndarray
    chances: np.ndarray  # 0 where a short sentence has no more runs.
    untranslated: np.ndarray  # The probability that the span has no place at all.


@cache
def fitted() -> RankingWeights:
    with files(__package__).joinpath("weights.npz").open("rb") as file, np.load(file) as stored:
        return RankingWeights(*(stored[name].astype(np.float32) for name in RankingWeights._fields))


def candidates(features: SpanFeatures, weights: RankingWeights, *, whole_tokens: bool) -> CandidateRuns:
    scores = cell_scores(features, weights) + barriers(features, whole_tokens=whole_tokens)
    firsts, lasts, chances = best_runs(scores, features.offsets)
    runs = run_features(features, firsts, lasts, chances)
    fits = zip(weights.runs, weights.verdicts, strict=True)
    verdicts = np.mean([_layer(_layer(runs, first).clip(0), last) for first, last in fits], axis=0).reshape(-1, RUNS, 3)
    odds = np.where(chances > 0, np.log(chances.clip(1e-30)) + verdicts[:, :, 0], IMPOSSIBLE)
    if features.kind == LINKS:
        own, foreign = features.linked_words(firsts, lasts)
        odds += np.where((own == 0) & (foreign > 0), IMPOSSIBLE, _BELIEF * (own - _FOREIGN * foreign))
    odds = np.hstack([odds, verdicts[:, 0, 1:]])
    final = np.exp(odds - np.logaddexp.reduce(odds, axis=1, keepdims=True))
    origins = features.offsets[:-1, None]
    return CandidateRuns(firsts - origins, lasts + 1 - origins, final[:, :RUNS], final[:, RUNS])


def run_features(features: SpanFeatures, firsts: np.ndarray, lasts: np.ndarray, chances: np.ndarray) -> np.ndarray:
    return features.of_runs(np.arange(len(firsts)).repeat(RUNS), firsts.ravel(), lasts.ravel(), chances.ravel())


def cell_scores(features: SpanFeatures, weights: RankingWeights) -> np.ndarray:
    """Three for each cell: as a run's first, its last, and any of it."""
    cells, spans = features.of_cells()
    around = np.arange(len(cells))[:, None] + (-1, 0, 1)
    around[features.offsets[:-1], 0] = around[features.offsets[1:] - 1, 2] = len(cells)  # A row of zeros.
    table, scores = np.zeros((len(cells) + 1, weights.cells.shape[2]), np.float32), []
    for first, shared, rounds, last in zip(weights.cells, weights.spans, weights.rounds, weights.edges, strict=True):
        table[:-1] = (_layer(cells, first) + _layer(spans, shared)[features.spans]).clip(0)
        for matrix in rounds:
            table[:-1] += _layer(table, matrix, around).clip(0)
        scores.append(_layer(table[:-1], last))
    mean: np.ndarray = np.mean(scores, axis=0)
    return mean


def barriers(features: SpanFeatures, *, whole_tokens: bool) -> np.ndarray:
    """What to add to the cells' scores, so that no run begins or ends with punctuation or inside a word."""
    target = features.target
    is_closed = target.parts.gaps >= (INSIDE_TOKEN if whole_tokens else INSIDE_WORD)
    is_sign = target.traits[:, PUNCTUATION] > 0
    barred = np.column_stack([is_sign | is_closed, is_sign | np.append(is_closed[1:], False), np.zeros_like(is_sign)])
    return barred[features.parts] * np.float32(IMPOSSIBLE)


def best_runs(scores: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first and last cells of each span's best runs, and their probabilities among all of its runs."""
    lengths = np.diff(offsets)
    (firsts, lasts), chances = np.zeros((2, len(lengths), RUNS), np.int64), np.zeros((len(lengths), RUNS))
    for length in np.unique(lengths).tolist():
        spans = np.flatnonzero(lengths == length)
        own = np.full((len(spans), max(length, _EDGES), 3), (IMPOSSIBLE, IMPOSSIBLE, 0))
        own[:, :length] = scores[offsets[spans, None] + np.arange(length)]
        # A run's score is the opening of its first cell plus the closing of its last.
        reached = own[:, :, 2].cumsum(axis=1)
        opening, closing = own[:, :, 0] - reached + own[:, :, 2], own[:, :, 1] + reached
        as_first = opening + np.logaddexp.accumulate(closing[:, ::-1], axis=1)[:, ::-1]
        as_last = closing + np.logaddexp.accumulate(opening, axis=1)
        first, last = (np.argsort(-edge, axis=1, kind="stable")[:, :_EDGES] for edge in (as_first, as_last))
        first, last, each = first.repeat(_EDGES, axis=1), np.tile(last, _EDGES), np.arange(len(spans))[:, None]
        totals = np.where(first <= last, opening[each, first] + closing[each, last], IMPOSSIBLE)
        best = np.argsort(-totals, axis=1, kind="stable")[:, :RUNS]
        totals, first, last = totals[each, best], first[each, best], last[each, best]
        is_run = totals > IMPOSSIBLE / 2
        firsts[spans], lasts[spans] = first * is_run + offsets[spans, None], last * is_run + offsets[spans, None]
        chances[spans] = is_run * np.exp(np.minimum(totals - np.logaddexp.reduce(as_last, axis=1, keepdims=True), 0))
    return firsts, lasts, chances


def _layer(table: np.ndarray, weights: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
    result: np.ndarray = product(table, weights[:-1], rows) + weights[-1]
    return result
