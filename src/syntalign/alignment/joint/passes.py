"""Link posteriors of one pair in both directions, over several rounds.

An HMM knows neither how many words already link to a position nor what the other direction found. So each round after
the first runs forward-backward again, with every emission multiplied by

- support: the other direction's posterior for the link, or for a link next to it, as within a phrase;
- fertility: a factor that falls with the expected number of the position's other links.
"""

import math
from typing import NamedTuple

import numpy as np

from syntalign.alignment.joint.chain import forward_backward, log_product, log_weight
from syntalign.alignment.joint.emissions import (
    FRAME,
    NO_EVIDENCE,
    EmissionFactors,
    Parameters,
    SentenceBuffers,
    Workspace,
    fill_emissions,
    reweight_emissions,
    transpose,
)
from syntalign.alignment.joint.options import JointSettings
from syntalign.alignment.joint.table import SoftLinks, hash_entry, pack
from syntalign.alignment.joint.words import WORD, EncodedText
from syntalign.runtime.jit import inlined, kernel, subroutine
from syntalign.runtime.simd import LANES, broadcast, load, minimum, multiply_add, padded, square_root, store, total


@subroutine
def infer(work: Workspace, parameters: Parameters, rows: int, columns: int, rounds: int, counts: np.ndarray) -> None:
    """From the emissions of a framed pair, fill each side's posteriors, and its mirror with the other side's.

    The last round's expected jumps are added to `counts`: the forward direction's, then the reverse one's.
    """
    source, target = work.source, work.target
    for cell in range(0, padded(rows) * padded(columns), LANES):
        store(source.chain.weights, cell, load(source.emissions, cell))
        store(target.chain.weights, cell, load(target.emissions, cell))
    for remaining in range(rounds - 1, -1, -1):
        forward_counts, reverse_counts = (work.no_counts, work.no_counts) if remaining else (counts[0], counts[1])
        forward_backward(target.chain, columns, rows, parameters.forward_jumps, forward_counts)
        forward_backward(source.chain, rows, columns, parameters.reverse_jumps, reverse_counts)
        transpose(target.chain.posteriors, columns, rows, source.mirror)
        if remaining:
            transpose(source.chain.posteriors, rows, columns, target.mirror)
            _reweigh(target, columns, padded(rows), parameters.settings)
            _reweigh(source, rows, padded(columns), parameters.settings)


@inlined
def _reweigh(side: SentenceBuffers, steps: int, width: int, settings: JointSettings) -> None:
    posteriors, other = side.chain.posteriors, side.mirror
    one, least, lent = broadcast(1), broadcast(settings.least_support), broadcast(settings.neighbour_support)
    scale = broadcast(1 / settings.even_support)
    for lane in range(0, width, LANES):
        fertility = broadcast(0)
        for step in range(1, steps - 1):
            fertility += load(posteriors, step * width + lane)
        for step in range(1, steps - 1):
            cell = step * width + lane
            support = multiply_add(load(other, cell - width) + load(other, cell + width), lent, load(other, cell))
            crowding = multiply_add(minimum(fertility - load(posteriors, cell), one), broadcast(settings.crowding), one)
            store(
                side.chain.weights, cell, load(side.emissions, cell) * square_root((support + least) * scale) / crowding
            )


# The loop over a chunk of pairs, for a training pass or for decoding.


class ChunkInput(NamedTuple):
    """The chunk's pairs are numbered from `start`."""

    work: Workspace
    parameters: Parameters
    source: EncodedText
    target: EncodedText
    start: int
    evidence: EmissionFactors = NO_EVIDENCE  # for decoding only


class PassSettings(NamedTuple):
    rounds: int
    # A tentative pass counts a link by the geometric mean of its posteriors instead of by their product, and keeps a
    # fair sample of the links below `least_count` instead of none.
    tentative: bool = False
    least_count: float = 0.01
    seed: int = 0


class ChunkResults(NamedTuple):
    """Where a chunk's results go. An empty array is a result that is not wanted."""

    links: SoftLinks  # with room for one link more than the chunk has cells
    jumps: np.ndarray  # expected counts, by direction
    posteriors: np.ndarray  # by direction; the pairs' matrices end to end, and LANES spare values
    log_likelihoods: np.ndarray  # by direction and pair
    known: np.ndarray  # each pair's share of words that the model knows


@kernel
def sweep(job: ChunkInput, rule: PassSettings, own: SoftLinks, found: ChunkResults) -> None:
    """`own` holds the links to leave out of the counts. Training and decoding share this kernel, to compile once."""
    work, links = job.work, found.links
    cell = 0
    for number in range(len(found.known)):
        pair = job.start + number
        rows, columns = job.source.lengths[pair] + FRAME, job.target.lengths[pair] + FRAME
        size = links.offsets[number + 1] = links.offsets[number]
        if rows == FRAME:
            continue
        own_links = own.packed[own.offsets[number] : own.offsets[number + 1]]
        fill_emissions(work, job.parameters, job.source, job.target, pair, own_links)
        if job.evidence.factors.size:
            reweight_emissions(work, job.evidence, rows, columns, cell)
        infer(work, job.parameters, rows, columns, rule.rounds, found.jumps)
        found.log_likelihoods[0, number] = _log_likelihood(work.target, columns)
        found.log_likelihoods[1, number] = _log_likelihood(work.source, rows)
        if found.posteriors.size:
            cell = _copy_posteriors(work.source, rows, columns, found.posteriors, cell)
            known = _count_known(work.source, rows, len(job.parameters.source.links) - 1)
            known += _count_known(work.target, columns, len(job.parameters.target.links) - 1)
            found.known[number] = known / (rows + columns - 2 * FRAME)
        elif rule.tentative:
            links.offsets[number + 1] += _sample_links(work.source, rows, columns, rule, links.packed[size:])
        else:
            links.offsets[number + 1] += _agree(work.source, rows, columns, rule, links.packed[size:])


@inlined
def _agree(side: SentenceBuffers, rows: int, columns: int, rule: PassSettings, packed: np.ndarray) -> int:
    """Write the links that both directions support, and return their number."""
    forward, reverse, width = side.mirror, side.chain.posteriors, padded(columns)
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
def _sample_links(side: SentenceBuffers, rows: int, columns: int, rule: PassSettings, packed: np.ndarray) -> int:
    """Write a tentative pass's links, and return their number."""
    forward, reverse, width = side.mirror, side.chain.posteriors, padded(columns)
    least, size = np.float32(rule.least_count), 0
    # Systematic sampling, from a start that depends on the pair's words and not on its place in the corpus.
    draw = rule.seed
    for row in range(1, rows - 1):
        draw = hash_entry(draw + side.entries[WORD, row])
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
def _log_likelihood(side: SentenceBuffers, steps: int) -> float:
    """Emissions are ratios to the words' plain frequencies, which come back in here."""
    return log_weight(side.chain, steps) - log_product(side.rarity[WORD], 1, steps - 1)


@inlined
def _copy_posteriors(side: SentenceBuffers, rows: int, columns: int, posteriors: np.ndarray, start: int) -> int:
    """Write both directions' posteriors without frame and padding, and return where they end."""
    for row in range(1, rows - 1):
        first = row * padded(columns) + 1
        # Whole vectors: what passes the row's end is written over by the next row, or lands in the spare room.
        for lane in range(0, columns - FRAME, LANES):
            store(posteriors, start + lane, load(side.mirror, first + lane))
            store(posteriors, posteriors.shape[1] + start + lane, load(side.chain.posteriors, first + lane))
        start += columns - FRAME
    return start


@inlined
def _count_known(side: SentenceBuffers, steps: int, unknown: int) -> int:
    known = 0
    for step in range(1, steps - 1):
        known += side.entries[WORD, step] != unknown
    return known
