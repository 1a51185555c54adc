"""Running a chart model over pairs of any length and shape.

A pair whose pruned chart holds no derivation is tried again with a wider beam. One that still has none, or is too big
for a chart, is split in two, as often as it takes. A piece with one word on a side cannot be split: if that fails too,
it gets its likeliest link by the *rough* posteriors, if that is over a half; with cloning, all such links.

The rough posteriors are the default aligner's where those prune. Otherwise they come from the model's own lexicon with
a preference for the diagonal.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from syntalign.alignment.contract import FORWARD, REVERSE, TREE_SIDES, Model
from syntalign.alignment.shared.em import Inference
from syntalign.alignment.shared.grid import Grid, diagonal_priors, independent_posteriors, shape_of
from syntalign.alignment.syntactic import itg, tree_to_string, tree_to_tree
from syntalign.alignment.syntactic.chart import (
    LONGEST,
    NONE,
    PARSED,
    TIC_TAC_TOE,
    UNPARSED,
    Chart,
    ChartBatch,
    ParseResults,
    Pruning,
    word_table,
)
from syntalign.alignment.syntactic.options import ITG, TO_STRING, TO_TREE
from syntalign.alignment.syntactic.rules import Rules
from syntalign.alignment.syntactic.tree import LabelledSpans, Syntax, labelled_phrases, trees_of
from syntalign.data.bitext import Bitext
from syntalign.data.ragged import offsets_from
from syntalign.data.vocabulary import Vocabulary
from syntalign.runtime.chunks import Chunk, PerThread
from syntalign.runtime.jit import kernel
from syntalign.runtime.pair_notices import note_pairs


@dataclass(frozen=True, eq=False)
class Grammar:
    name: str
    direction: str
    pruning: Pruning
    insertion: float | None
    labels: Vocabulary
    keys: np.ndarray  # The common sequences of child labels.
    pruning_model: Model | None  # The default aligner, if its posteriors prune.

    @property
    def cloning(self) -> bool:
        return self.name.endswith("-clone")

    def initial_rules(self, given_words: int) -> Rules:
        if self.name == ITG:
            tables = itg.tables()
        elif self.name in TO_STRING:
            tables = tree_to_string.tables(len(self.labels) + 1, self.keys, self.insertion)
        else:
            tables = tree_to_tree.tables(self.keys)
        return Rules.initial([word_table(given_words), *tables])


# Cutting a pair that no chart holds into two smaller ones.

# The pair's number, and the start and stop of its given and of its generated words.
Bounds = tuple[int, int, int, int, int]

# Among equally good cuts, prefer the one nearest the diagonal.
_DIAGONAL_PULL = 1e-3


def split(bounds: Bounds, rough: np.ndarray) -> list[Bounds]:
    """Cut after the confident link that the fewest others cross; the halves may change places.

    `rough` has the pair's link probabilities by generated and given word. Each side needs two words at least. The
    longer side is cut within its middle half, so that a few cuts are enough for any pair.
    """
    pair, s, t, u, v = bounds
    links = rough[u:v, s:t].T.astype(np.float64)
    given, generated = links.shape
    sums = links.cumsum(axis=0).cumsum(axis=1)
    corner, rows, columns = sums[:-1, :-1], sums[:-1, -1:], sums[-1:, :-1]
    crossing = rows + columns - 2 * corner
    along, across = np.ogrid[1:given, 1:generated]
    along, across = along / given, across / generated
    straight = crossing - links[:-1, :-1] + _DIAGONAL_PULL * abs(along - across)
    inverted = sums[-1, -1] - crossing - links[:-1, 1:] + _DIAGONAL_PULL * (1 + abs(along + across - 1))
    off_centre = abs((along if given >= generated else across) - 0.5) > 0.25
    costs = np.where(off_centre, np.inf, np.stack([straight, inverted]))
    inverts, i, j = (int(index) for index in np.unravel_index(costs.argmin(), costs.shape))
    first, second = (u, u + j + 1), (u + j + 1, v)
    first, second = (second, first) if inverts else (first, second)
    return [(pair, s, s + i + 1, *first), (pair, s + i + 1, t, *second)]


_WAS_SPLIT = "were split at confident links, being too long or too bushy for one chart, or without a derivation"
_FELL_BACK = "had no derivation for some words, which got their likeliest links instead"
_WIDENING = 2.5
_TENSION, _NULL = 2.0, 0.08
# Larger pieces, in given times generated words, would only fill the forest before they were split.
_LARGEST = {(ITG, NONE): 18 * 18, (ITG, TIC_TAC_TOE): 45 * 45, **{(name, NONE): 40 * 40 for name in TO_STRING}}
_WORKSPACES: dict[str, Any] = {
    ITG: itg.ItgWorkspace,
    **dict.fromkeys(TO_STRING, tree_to_string.ToStringWorkspace),
    **dict.fromkeys(TO_TREE, tree_to_tree.ToTreeWorkspace),
}


def sides_phrases(
    name: str, direction: str, bitext: Bitext, labels: Vocabulary | None
) -> tuple[LabelledSpans, LabelledSpans, Vocabulary]:
    """The given and the generated side's phrases, where the model needs them, and the given side's labels."""
    if name == ITG:
        return LabelledSpans.none(), LabelledSpans.none(), Vocabulary([])
    given_side, generated_side = TREE_SIDES if direction == FORWARD else TREE_SIDES[::-1]
    kept, generated = bitext.alignable_lengths()[0] > 0, LabelledSpans.none()
    given, labels = labelled_phrases(trees_of(bitext, given_side, name), kept, labels, flat=name in TO_STRING)
    if name in TO_TREE:
        generated = labelled_phrases(trees_of(bitext, generated_side, name), kept, Vocabulary([]))[0]
    return given, generated, labels


class Parser:
    """A grammar bound to a bitext. It notes which pairs were split, and which fell back on rough posteriors."""

    def __init__(self, grammar: Grammar, bitext: Bitext) -> None:
        self.grammar = grammar
        self._given, self._generated, _ = sides_phrases(grammar.name, grammar.direction, bitext, grammar.labels)
        kept = bitext.alignable_lengths()[0] > 0
        self._kept_before, self._pair_numbers = offsets_from(kept), np.flatnonzero(kept)
        self._pruning_scorer = None if grammar.pruning_model is None else grammar.pruning_model.scorer(bitext)
        self._charts = PerThread(lambda: Chart.empty(np.ones(0, np.float32)))
        self._workspaces: PerThread[Any] = PerThread(_WORKSPACES[grammar.name].empty)

    def kept(self, chunk: Chunk) -> Chunk:
        """The chunk's place among the alignable pairs."""
        return Chunk(int(self._kept_before[chunk.start]), int(self._kept_before[chunk.stop]))

    def parse(self, rules: Rules, chunk: Chunk, grid: Grid, *, best: bool) -> ParseResults:
        """The results for the chunk's alignable pairs, which the grid holds."""
        links = np.zeros(len(grid.generated.words) if best else 0, np.int64)
        results = ParseResults(
            np.zeros(0, np.int64), grid.cells(), np.zeros(grid.pairs), np.zeros(len(rules.weights)), links
        )
        rough, usual, kept = self._rough_posteriors(chunk, grid), self.grammar.pruning, self.kept(chunk)
        numbers = self._pair_numbers[kept.start : kept.stop]
        prunings = [usual] if usual.method == NONE else [usual, Pruning(usual.method, usual.beam * _WIDENING, 0.0)]
        largest = _LARGEST.get((self.grammar.name, usual.method), LONGEST * LONGEST)
        pieces = np.zeros((grid.pairs, 5), np.int64)
        pieces[:, 0], pieces[:, 2], pieces[:, 4] = np.arange(grid.pairs), grid.given.lengths, grid.generated.lengths
        while len(pieces):
            given, generated = pieces[:, 2] - pieces[:, 1], pieces[:, 4] - pieces[:, 3]
            fits = (np.maximum(given, generated) <= LONGEST) & (given * generated <= largest)
            failed, waiting = [pieces[~fits]], pieces[fits]
            for pruning in prunings:
                outcomes = self._run(rules, kept, ChartBatch(grid, rough, pruning, waiting), results)
                failed.append(waiting[(outcomes != PARSED) & (outcomes != UNPARSED)])
                waiting = waiting[outcomes == UNPARSED]
            halves: list[Bounds] = []
            for pair, s, t, u, v in np.concatenate([*failed, waiting]).tolist():
                if min(t - s, v - u) > 1:
                    note_pairs(_WAS_SPLIT, numbers[pair : pair + 1])
                    halves += split((pair, s, t, u, v), _matrix(grid, rough, pair))
                else:
                    note_pairs(_FELL_BACK, numbers[pair : pair + 1])
                    _link_roughly(grid, rough, (pair, s, t, u, v), results, self.grammar.cloning)
            pieces = np.array(halves, np.int64)
        return results

    def _run(self, rules: Rules, kept: Chunk, batch: ChartBatch, results: ParseResults) -> np.ndarray:
        name, chart = self.grammar.name, self._charts.get()
        chart = chart._replace(forest=chart.forest._replace(weights=rules.weights))
        results = results._replace(outcomes=np.zeros(len(batch.pieces), np.int64))
        if name == ITG:
            itg.parse(batch, chart, self._workspaces.get(), rules.starts, results)
        else:
            phrases = self._given.part(kept), self._generated.part(kept)
            syntax = Syntax(*phrases, self.grammar.keys, rules.starts, self.grammar.cloning)
            parse = tree_to_string.parse if name in TO_STRING else tree_to_tree.parse
            parse(batch, chart, self._workspaces.get(), syntax, results)
        return results.outcomes

    def _rough_posteriors(self, chunk: Chunk, grid: Grid) -> np.ndarray:
        if self._pruning_scorer is None:
            return independent_posteriors(grid, diagonal_priors(grid, _TENSION, _NULL))[0]
        forward, reverse = self._pruning_scorer.posteriors(chunk, (FORWARD, REVERSE))
        rough = grid.cells()
        _fill_rough(grid, (forward.values + reverse.values) / np.float32(2), self.grammar.direction == REVERSE, rough)
        return rough


@dataclass(frozen=True)
class ChunkParser:
    """A parser and its rules, for the grid of one chunk."""

    parser: Parser
    rules: Rules
    chunk: Chunk

    def infer(self, grid: Grid) -> Inference:
        results = self.parser.parse(self.rules, self.chunk, grid, best=False)
        return Inference(results.posteriors, results.log_likelihoods)

    def decode(self, grid: Grid) -> tuple[np.ndarray, Inference]:
        results = self.parser.parse(self.rules, self.chunk, grid, best=True)
        return results.links, Inference(results.posteriors, results.log_likelihoods)


def _matrix(grid: Grid, cells: np.ndarray, pair: int) -> np.ndarray:
    """One pair's cells, by generated and given word."""
    rows = grid.generated.starts[pair + 1] - grid.generated.starts[pair]
    return cells[grid.starts[pair] : grid.starts[pair + 1]].reshape(rows, -1)


def _link_roughly(grid: Grid, rough: np.ndarray, bounds: Bounds, results: ParseResults, cloning: bool) -> None:
    """These words count towards the likelihood as in Model 1."""
    pair, s, t, u, v = bounds
    null = grid.given.starts[pair + 1] - grid.given.starts[pair]
    shares, posteriors = _matrix(grid, rough, pair)[u:v, s:t], _matrix(grid, results.posteriors, pair)[u:v]
    shares = shares / np.maximum(shares.sum(axis=1, keepdims=True), 1)
    posteriors[:, s:t], posteriors[:, null] = shares, np.maximum(1 - shares.sum(axis=1), 0)
    emissions = _matrix(grid, grid.emissions, pair)[u:v, [*range(s, t), null]]
    results.log_likelihoods[pair] += np.log(emissions.mean(axis=1, dtype=np.float64)).sum()
    if len(results.links):
        first, best = grid.generated.starts[pair], shares.max(axis=1)
        # Only a clone can give the piece's one given word a second link.
        linked = (best > 0.5) & (cloning | (np.arange(v - u) == best.argmax()))
        results.links[first + u : first + v] = np.where(linked, s + shares.argmax(axis=1), null)


@kernel
def _fill_rough(grid: Grid, values: np.ndarray, reverse: bool, rough: np.ndarray) -> None:
    start = 0
    for pair in range(len(grid.starts) - 1):
        shape = shape_of(grid, pair)
        given_step, generated_step = (1, shape.given) if reverse else (shape.generated, 1)
        for j in range(shape.generated):
            for i in range(shape.given):
                rough[shape.first_cell + j * shape.width + i] = values[start + i * given_step + j * generated_step]
        start += shape.given * shape.generated
