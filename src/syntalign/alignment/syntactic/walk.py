"""The syntactic HMM's transitions: a walk through the tree from one linked word to the next.

The walk POPs up to the lowest phrase that holds both words and STOPs there, MOVEs to a sibling, and PUSHes down to a
word. Staying on a word is a STOP at its tag. The first link PUSHes from the root, and the sentence ends by POPping
through it. As in the authors' program, POP also depends on whether the walk comes from the last child, offsets from 5
on share one weight, and each row of transitions is normalised.

DeNero and Klein (2007), "Tailoring Word Alignments to Syntactic Machine Translation".
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from syntalign.alignment.shared.em import Inference
from syntalign.alignment.shared.grid import Grid, Shape, plain, shape_of
from syntalign.alignment.shared.trellis import Trellis, backward, count_flows, forward, viterbi
from syntalign.alignment.syntactic.rules import Rules, RuleTable
from syntalign.alignment.syntactic.tree import LabelledSpans, Tree, build_tree, child, fan_out
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.indexing import unsigned_range
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.simd import LANES, broadcast, load, multiply_add, store, total

FAR = 5
STOP, POP = 0, 1
# The end of the sentence has at least this probability from any word.
LEAST_END = 1e-6


def walk_tables(labels: int) -> list[RuleTable]:
    """At first the walk tends to go on to the next word."""
    moves = [0.0 if offset == 0 else 1 / (1 + abs(offset - 1)) ** 2 for offset in range(-FAR, FAR + 1)]
    pops = RuleTable("pop", np.array([[3.0, 1], [1, 3], [1, 9]]), np.tile(np.arange(3), labels))
    pushes = [1 / (1 + index) ** 2 for index in range(FAR + 1)]
    return [pops, RuleTable.alike("move", labels, moves), RuleTable.alike("push", labels, pushes)]


class Steps(NamedTuple):
    """Weights or counts of the steps, by label."""

    pops: np.ndarray  # Row 3 * label is for any child but the last, the next for the last, the third for a word.
    moves: np.ndarray
    pushes: np.ndarray

    @classmethod
    def of(cls, rules: Rules, flat: np.ndarray) -> "Steps":
        return cls(*(rules.rows(table, flat) for table in range(3)))


@dataclass(frozen=True)
class Walk:
    """The model, bound to the given sentences' trees."""

    rules: Rules
    null: float
    smoothing: float  # The share of each transition that is spread evenly over the sentence.
    phrases: LabelledSpans

    def part(self, chunk: Chunk) -> "Walk":
        return replace(self, phrases=self.phrases.part(chunk))

    def infer(self, grid: Grid, counts: np.ndarray | None = None) -> Inference:
        return self._run(grid, counts, np.zeros(0, np.int64))

    def decode(self, grid: Grid) -> tuple[np.ndarray, Inference]:
        links = np.zeros(len(grid.generated.words), np.int64)
        return links, self._run(grid, None, links)

    def _run(self, grid: Grid, counts: np.ndarray | None, links: np.ndarray) -> Inference:
        inference, longest = Inference(grid.cells(), np.zeros(grid.pairs)), int(grid.given.lengths.max())
        (ups, downs), row = np.zeros((2, 2 * longest)), np.zeros(longest + LANES, np.float32)
        work = _WalkWorkspace(Tree.fitting(longest), Trellis.fitting(grid), ups, downs, row, self.null, self.smoothing)
        tally = Steps(*np.zeros((3, 0, 0))) if counts is None else Steps.of(self.rules, counts)
        _infer(grid, self.phrases, Steps.of(self.rules, self.rules.weights), work, inference, tally, links)
        return inference


class _WalkWorkspace(NamedTuple):
    tree: Tree
    trellis: Trellis
    ups: np.ndarray
    downs: np.ndarray
    row: np.ndarray  # float32 scratch, by word.
    null: float
    smoothing: float


@inlined
def _words(tree: Tree, node: int) -> range:
    return unsigned_range(tree.starts[node], tree.stops[node])


@inlined
def _pop_row(tree: Tree, node: int, index: int) -> int:
    return 3 * tree.labels[node] + (index == fan_out(tree, node) - 1)


@inlined
def _move_column(offset: int) -> int:
    return FAR + max(-FAR, min(offset, FAR))


@inlined
def _move_weight(steps: Steps, label: int, origin: int, goal: int, children: int) -> float:
    sharing = origin - FAR + 1 if goal <= origin - FAR else children - origin - FAR if goal >= origin + FAR else 1
    return steps.moves[label, _move_column(goal - origin)] / sharing


@inlined
def _push_weight(steps: Steps, label: int, index: int, children: int) -> float:
    return steps.pushes[label, index] if index < FAR else steps.pushes[label, FAR] / (children - FAR)


@kernel
def _fill_walks(work: _WalkWorkspace, nodes: int, steps: Steps, shape: Shape) -> None:
    """Fill the transitions with the walks' probabilities, and `ups` with that of ending from each word."""
    tree, transitions, ups, downs = work.tree, work.trellis.transitions, work.ups, work.downs
    width = np.uintp(shape.width)
    for cell in range(0, (shape.given + 1) * shape.width, LANES):
        store(transitions, cell, broadcast(0))
    for word in range(shape.given):
        transitions[word * shape.width + word] = steps.pops[3 * tree.labels[word] + 2, STOP]
        ups[word], downs[word] = steps.pops[3 * tree.labels[word] + 2, POP], 1.0
    for node in range(shape.given, nodes):
        label, children, pushes = tree.labels[node], fan_out(tree, node), 0.0
        for origin in range(children):
            moves, left = 0.0, child(tree, node, origin)
            pushes += _push_weight(steps, label, origin, children)
            for goal in range(children):
                moves += _move_weight(steps, label, origin, goal, children) if goal != origin else 0.0
            scale = steps.pops[_pop_row(tree, node, origin), STOP] / moves
            for goal in range(children):
                if goal != origin:
                    weight = scale * _move_weight(steps, label, origin, goal, children)
                    for i in _words(tree, child(tree, node, goal)):
                        down = weight * downs[i]
                        for k in _words(tree, left):
                            transitions[k * width + i] = ups[k] * down
        for index in range(children):
            below, pop = child(tree, node, index), steps.pops[_pop_row(tree, node, index), POP]
            push = _push_weight(steps, label, index, children) / pushes
            for word in _words(tree, below):
                ups[word] *= pop
                downs[word] *= push
    for word in range(shape.given):
        transitions[shape.given * shape.width + word] = downs[word]


@kernel
def _finish_transitions(work: _WalkWorkspace, shape: Shape) -> None:
    """Normalise, smooth, and fold the ending in: along any path, the ratios end(i) / end(k) leave end(last link)."""
    transitions, ends, width = work.trellis.transitions, work.row, shape.width
    for word in range(width):
        ends[word] = max(work.ups[word], LEAST_END) if word < shape.given else 0.0
    for state in range(shape.given + 1):
        row, sums = state * width, broadcast(0)
        for i in range(0, width, LANES):
            sums += load(transitions, row + i)
        kept = (1 - work.null) / (ends[state] if state < shape.given else 1.0)
        scale = broadcast(kept * (1 - work.smoothing) / total(sums))
        even = broadcast(kept * work.smoothing / shape.given)
        for i in range(0, width, LANES):
            store(transitions, row + i, multiply_add(scale, load(transitions, row + i), even) * load(ends, i))


@kernel
def _count_steps(work: _WalkWorkspace, nodes: int, shape: Shape, counts: Steps) -> None:
    """Credit each transition's flow to every step of its walk."""
    tree, flows, leaving, entering = work.tree, work.trellis.flows, work.ups, work.downs
    width = np.uintp(shape.width)
    for k in range(shape.given):
        counts.pops[3 * tree.labels[k] + 2, STOP] += flows[k * shape.width + k]
        flows[k * shape.width + k] = 0
    for i in range(0, shape.width, LANES):
        sums = broadcast(0)
        for state in range(shape.given + 1):
            sums += load(flows, state * shape.width + i)
        store(work.row, i, sums)
    for k in range(shape.given):
        sums = broadcast(0)
        for i in range(0, shape.width, LANES):
            sums += load(flows, k * shape.width + i)
        leaving[k], entering[k] = total(sums) + work.trellis.states[shape.generated * shape.width + k], work.row[k]
        counts.pops[3 * tree.labels[k] + 2, POP] += leaving[k]
    for node in range(shape.given, nodes):
        label, children = tree.labels[node], fan_out(tree, node)
        leaving[node] = entering[node] = 0.0
        for origin in range(children):
            left, moved = child(tree, node, origin), 0.0
            for goal in range(children):
                if goal != origin:
                    entered, flow = child(tree, node, goal), 0.0
                    for k in _words(tree, left):
                        for i in _words(tree, entered):
                            flow += flows[k * width + i]
                    counts.moves[label, _move_column(goal - origin)] += flow
                    entering[entered] -= flow
                    moved += flow
            popped = max(leaving[left] - moved, 0.0)
            counts.pops[_pop_row(tree, node, origin), STOP] += moved
            counts.pops[_pop_row(tree, node, origin), POP] += popped
            leaving[node] += popped
        for index in range(children):
            pushed = max(entering[child(tree, node, index)], 0.0)
            counts.pushes[label, min(index, FAR)] += pushed
            entering[node] += pushed


@kernel
def _infer(
    grid: Grid,
    phrases: LabelledSpans,
    steps: Steps,
    work: _WalkWorkspace,
    inference: Inference,
    counts: Steps,
    links: np.ndarray,
) -> None:
    """Steps are counted, and the best links found, unless `counts` or `links` is empty."""
    null = work.null
    for pair in range(len(grid.starts) - 1):
        shape = shape_of(grid, pair)
        nodes = build_tree(phrases, pair, plain(0), shape.given, shape.given, work.tree)
        _fill_walks(work, nodes, steps, shape)
        _finish_transitions(work, shape)
        inference.log_likelihoods[pair] = forward(work.trellis, grid.emissions, shape, null, inference.posteriors)
        backward(work.trellis, grid.emissions, shape, null, inference.posteriors)
        if len(counts.pops):
            count_flows(work.trellis, shape)
            _count_steps(work, nodes, shape, counts)
        if len(links):
            viterbi(work.trellis, grid.emissions, shape, null, links)
