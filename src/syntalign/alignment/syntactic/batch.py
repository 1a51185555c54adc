"""What every chart model does before and after it builds the forest of one piece."""

from typing import NamedTuple

import numpy as np

from syntalign.alignment.classical.grid import Grid, shape_of
from syntalign.alignment.classical.integers import plain
from syntalign.alignment.syntactic.forest import (
    LONGEST,
    NULL_WORD,
    ZERO,
    Forest,
    clear,
    emission,
    fill_outside,
    is_full,
    mark_best,
)
from syntalign.alignment.syntactic.pruning import POSTERIOR, TIC_TAC_TOE, Evidence, Piece, Pruning, summarise
from syntalign.alignment.syntactic.rules import Table
from syntalign.runtime.jit import kernel

PARSED, UNPARSED, TOO_BIG = range(3)
# Every chart model's first table says whether a given word is translated or dropped.
TRANSLATE, DROP = 0, 1


def word_table(words: int) -> Table:
    return Table.alike("words", words + 1, [4, 1])


class Batch(NamedTuple):
    grid: Grid
    guide: np.ndarray  # A grid's cells: rough link probabilities.
    pruning: Pruning
    pieces: np.ndarray  # int64 rows: the pair, and the start and stop of its given and generated words.


class Results(NamedTuple):
    outcomes: np.ndarray  # By piece.
    posteriors: np.ndarray  # A grid's cells.
    log_likelihoods: np.ndarray  # By pair.
    counts: np.ndarray  # By rule.
    links: np.ndarray  # By generated word; empty if the best links are not wanted.


class Chart(NamedTuple):
    """One thread's room."""

    forest: Forest
    evidence: Evidence
    word_rules: np.ndarray  # Each given word's row in the first table, as the index of its first rule.
    scales: np.ndarray  # What each generated word's emissions were divided by.

    @classmethod
    def empty(cls, weights: np.ndarray) -> "Chart":
        return cls(Forest.empty(weights), Evidence.empty(), np.zeros(LONGEST, np.int64), np.zeros(LONGEST))


@kernel
def begin(batch: Batch, number: int, chart: Chart) -> Piece:
    """Empty the forest, and fill its leaves and the evidence for pruning."""
    row, pruning, emissions, scores = batch.pieces[number], batch.pruning, batch.grid.emissions, chart.evidence.scores
    piece = Piece(row[0], row[1], row[2] - row[1], row[3], row[4] - row[3], pruning.method, pruning.beam)
    shape, inside = shape_of(batch.grid, piece.pair), chart.forest.inside
    clear(chart.forest, piece.generated)
    for i in range(piece.given):
        chart.word_rules[i] = 1 + 2 * plain(batch.grid.given.words[shape.first_given + piece.given_start + i])
    for j in range(piece.generated):
        cells = shape.first_cell + (piece.generated_start + j) * shape.width
        first, null = cells + piece.given_start, np.float64(emissions[cells + shape.given])
        scale = null
        for i in range(piece.given):
            possible = batch.guide[first + i] >= pruning.least_link
            inside[emission(i, j)] = emissions[first + i] if possible else 0.0
            scale = max(scale, inside[emission(i, j)])
            if pruning.method == POSTERIOR:
                scores[i, j] = batch.guide[first + i]
            elif pruning.method == TIC_TAC_TOE:
                scores[i, j] = np.log(emissions[first + i])
        for i in range(piece.given):
            inside[emission(i, j)] /= scale
        inside[emission(plain(NULL_WORD), j)] = null / scale
        chart.scales[j], scores[NULL_WORD, j] = scale, np.log(null)
    summarise(chart.evidence, piece)
    return piece


@kernel
def finish(grid: Grid, piece: Piece, forest: Forest, scales: np.ndarray, goal: int, results: Results) -> int:
    """Add the piece's results, and return its outcome."""
    if is_full(forest) or goal == ZERO:
        return TOO_BIG if is_full(forest) else UNPARSED
    shape = shape_of(grid, piece.pair)
    fill_outside(forest, goal, results.counts)
    results.log_likelihoods[piece.pair] += np.log(forest.inside[goal])
    for j in range(piece.generated):
        results.log_likelihoods[piece.pair] += np.log(scales[j])
        cells = shape.first_cell + (piece.generated_start + j) * shape.width
        for i in range(piece.given + 1):
            leaf = emission(i if i < piece.given else NULL_WORD, j)
            column = piece.given_start + i if i < piece.given else shape.given
            results.posteriors[cells + column] = forest.inside[leaf] * forest.outside[leaf]
    if len(results.links):
        mark_best(forest, goal)
        for j in range(piece.generated):
            link = shape.given
            for i in range(piece.given):
                link = piece.given_start + i if forest.outside[emission(i, j)] > 0 else link
            results.links[shape.first_generated + piece.generated_start + j] = link
    return PARSED
