"""The loops over a chunk of pairs: a training pass, and the posteriors for decoding."""

import math
from typing import NamedTuple

import numpy as np

from syntalign.alignment.joint.chain import log_weight
from syntalign.alignment.joint.emissions import fill_emissions
from syntalign.alignment.joint.inference import infer
from syntalign.alignment.joint.soft_links import SoftLinks, pack, unpack
from syntalign.alignment.joint.table import pair_key, scatter
from syntalign.alignment.joint.words import WORD, Sentences
from syntalign.alignment.joint.workspace import FRAME, Parameters, Side, Workspace
from syntalign.data.matrices import Matrices
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.simd import LANES, load, padded, total


class Job(NamedTuple):
    """What every loop needs. The chunk's pairs are numbered from `start`."""

    work: Workspace
    parameters: Parameters
    source: Sentences
    target: Sentences
    start: int


class Pass(NamedTuple):
    rounds: int
    # A tentative pass counts a link by the geometric mean of its posteriors instead of by their product, and keeps a
    # fair sample of the links below `least_count` instead of none.
    tentative: bool
    least_count: float
    seed: int = 0


class Decoded(NamedTuple):
    """The results for a chunk's pairs."""

    forward: Matrices
    reverse: Matrices
    log_likelihoods: np.ndarray  # by direction and pair
    known: np.ndarray  # each pair's share of words that the model knows


@kernel
def expect(job: Job, rule: Pass, old: SoftLinks, new: SoftLinks, jumps: np.ndarray, likelihoods: np.ndarray) -> None:
    """Fill `new` with the chunk's soft links, and add up its expected jumps and log-likelihoods by direction.

    `new` needs room for one link more than the chunk has cells.
    """
    for number in range(len(old.offsets) - 1):
        pair = job.start + number
        rows, columns = job.source.lengths[pair] + FRAME, job.target.lengths[pair] + FRAME
        size = new.offsets[number]
        if rows > FRAME:
            own_links = old.packed[old.offsets[number] : old.offsets[number + 1]]
            fill_emissions(job.work, job.parameters, job.source, job.target, pair, own_links)
            infer(job.work, job.parameters, rows, columns, rule.rounds, jumps)
            if rule.tentative:
                size += _guess(job.work, rows, columns, rule, new.packed[size:])
            else:
                size += _agree(job.work, rows, columns, rule, new.packed[size:])
            likelihoods[0] += _log_likelihood(job.work.target, columns)
            likelihoods[1] += _log_likelihood(job.work.source, rows)
        new.offsets[number + 1] = size


@inlined
def _agree(work: Workspace, rows: int, columns: int, rule: Pass, packed: np.ndarray) -> int:
    """Write the links that both directions support, and return their number."""
    forward, reverse, width = work.source.mirror, work.source.chain.posteriors, padded(columns)
    least, size = np.float32(rule.least_count), 0
    for row in range(1, rows - 1):
        for start in range(0, width, LANES):
            if total(load(forward, row * width + start) * load(reverse, row * width + start)) < least:
                continue
            for column in range(start, start + LANES):  # Boundaries and padding have posteriors of 0.
                count = forward[np.uintp(row * width + column)] * reverse[np.uintp(row * width + column)]
                packed[np.uintp(size)] = pack(row - 1, column - 1, count)
                size += count >= least
    return size


@inlined
def _guess(work: Workspace, rows: int, columns: int, rule: Pass, packed: np.ndarray) -> int:
    """Write a tentative pass's links, and return their number."""
    forward, reverse, width = work.source.mirror, work.source.chain.posteriors, padded(columns)
    least, size = np.float32(rule.least_count), 0
    # Systematic sampling, from a start that depends on the pair's words and not on its place in the corpus.
    draw = rule.seed
    for column in range(1, columns - 1):
        draw = scatter(draw + work.target.entries[WORD, column])
    carried = np.float32(draw / 2**32) * least
    for row in range(1, rows - 1):
        for column in range(1, columns - 1):
            count = math.sqrt(forward[np.uintp(row * width + column)] * reverse[np.uintp(row * width + column)])
            if count < least:
                carried += count
                if carried < least:
                    continue
                count, carried = float(least), carried - least
            packed[size] = pack(row - 1, column - 1, count)
            size += 1
    return size


@inlined
def _log_likelihood(side: Side, steps: int) -> float:
    """Emissions are ratios to the words' plain frequencies, which come back in here."""
    result = log_weight(side.chain, steps)
    for step in range(1, steps - 1):
        result -= math.log(side.rarity[WORD, step])
    return result


@kernel
def word_pairs(job: Job, links: SoftLinks, keys: np.ndarray, counts: np.ndarray) -> None:
    """Each soft link's word pair and count."""
    source, target = job.source, job.target
    for number in range(len(links.offsets) - 1):
        source_start, target_start = source.offsets[job.start + number], target.offsets[job.start + number]
        for link in range(links.offsets[number], links.offsets[number + 1]):
            row, column, counts[link] = unpack(links.packed[link])
            source_word = source.entries[source.tokens[source_start + row], WORD]
            keys[link] = pair_key(source_word, target.entries[target.tokens[target_start + column], WORD])


@kernel
def decode(job: Job, no_own_links: np.ndarray, no_jumps: np.ndarray, decoded: Decoded) -> None:
    forward, reverse, likelihoods, known = decoded
    for number in range(len(forward.rows)):
        rows, columns = forward.rows[number] + FRAME, forward.columns[number] + FRAME
        if rows == FRAME:
            continue
        fill_emissions(job.work, job.parameters, job.source, job.target, job.start + number, no_own_links)
        infer(job.work, job.parameters, rows, columns, job.parameters.settings.rounds, no_jumps)
        likelihoods[0, number] = _log_likelihood(job.work.target, columns)
        likelihoods[1, number] = _log_likelihood(job.work.source, rows)
        known[number] = _known_share(job, rows, columns)
        for row in range(1, rows - 1):
            start = forward.offsets[number] + (row - 1) * (columns - FRAME) - 1
            for column in range(1, columns - 1):
                cell = np.uintp(row * padded(columns) + column)
                forward.values[np.uintp(start + column)] = job.work.source.mirror[cell]
                reverse.values[np.uintp(start + column)] = job.work.source.chain.posteriors[cell]


@inlined
def _known_share(job: Job, rows: int, columns: int) -> float:
    known = 0
    for row in range(1, rows - 1):
        known += job.work.source.entries[WORD, row] != len(job.parameters.source.links) - 1
    for column in range(1, columns - 1):
        known += job.work.target.entries[WORD, column] != len(job.parameters.target.links) - 1
    return known / (rows + columns - 2 * FRAME)
