"""Link posteriors of one pair in both directions, over several rounds.

An HMM knows neither how many words already link to a position nor what the other direction found. So each round after
the first runs forward-backward again, with every emission multiplied by

- support: the other direction's posterior for the link, or for a link next to it, as within a phrase;
- fertility: a factor that falls with the expected number of the position's other links.

A quick round multiplies the posteriors by the same factors instead, so a word's change does not move its neighbours.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from syntalign.alignment.joint.chain import Chain, clear, forward_backward, log_product, weigh_jumps, with_weights
from syntalign.alignment.joint.emissions import (
    NO_EVIDENCE,
    EmissionFactors,
    Parameters,
    describe_words,
    fetch_ahead,
    find_candidates,
    find_counts,
    reweight_emissions,
    smooth,
)
from syntalign.alignment.joint.likeness import compare_spellings
from syntalign.alignment.joint.options import JointSettings
from syntalign.alignment.joint.table import SoftLinks, hash_entry, pack
from syntalign.alignment.joint.words import EncodedText
from syntalign.alignment.joint.workspace import FRAME, SentenceBuffers, Workspace, cell_buffers, transpose
from syntalign.runtime.jit import inlined, kernel, subroutine
from syntalign.runtime.simd import (
    LANES,
    at_least,
    broadcast,
    element,
    load,
    lowest_one,
    minimum,
    multiply_add,
    padded,
    put,
    square_root,
    store,
    total,
)


@subroutine
def _reweigh(
    floats: np.ndarray, side: SentenceBuffers, steps: int, width: int, settings: JointSettings, quick: bool
) -> None:
    posteriors, other = side.chain.posteriors, side.mirror
    values = posteriors if quick else side.emissions
    one, least, lent = broadcast(1), broadcast(settings.least_support), broadcast(settings.neighbour_support)
    scale, crowding = broadcast(1 / settings.even_support), broadcast(settings.crowding)
    for lane in range(0, width, LANES):
        fertility = broadcast(0)
        for step in range(1, steps - 1):
            fertility += load(floats, posteriors + step * width + lane)
        for step in range(1, steps - 1):
            cell = step * width + lane
            beside = load(floats, other + cell - width) + load(floats, other + cell + width)
            support = square_root((multiply_add(beside, lent, load(floats, other + cell)) + least) * scale)
            crowd = multiply_add(minimum(fertility - load(floats, posteriors + cell), one), crowding, one)
            store(floats, side.chain.weights + cell, load(floats, values + cell) * support / crowd)
        last = (steps - 1) * width + lane  # The closing boundary keeps its weight.
        store(floats, side.chain.weights + last, load(floats, side.emissions + last))


@subroutine
def _renormalize(floats: np.ndarray, chain: Chain, steps: int, width: int) -> None:
    """The weights become the posteriors. Each step keeps its weight of having no link."""
    for step in range(1, steps - 1):
        row, gain = step * width, broadcast(0)
        for cell in range(row, row + width, LANES):
            gain += load(floats, chain.weights + cell) - load(floats, chain.posteriors + cell)
        scale = broadcast(np.float32(1) / (np.float32(1) + total(gain)))
        for cell in range(row, row + width, LANES):
            store(floats, chain.posteriors + cell, load(floats, chain.weights + cell) * scale)


# The loop over a chunk of pairs, for a training pass or for decoding.


class ChunkInput(NamedTuple):
    """The chunk's pairs are numbered from `start`."""

    work: Workspace
    marks: tuple[np.ndarray, np.ndarray]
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
    quick: bool = False  # The second of two rounds is quick. It counts no jumps.
    spelling: bool = True


class ChunkResults(NamedTuple):
    """Where a chunk's results go. An empty array is a result that is not wanted."""

    links: SoftLinks  # with room for a link in each of the chunk's cells
    means: np.ndarray  # if wanted, links are chosen by the mean of their posteriors, which is this
    jumps: np.ndarray  # expected counts, by direction
    posteriors: np.ndarray  # by direction; the pairs' matrices end to end, and LANES spare values
    log_likelihoods: np.ndarray  # by direction and pair
    known: np.ndarray  # each pair's share of words that the model knows


@kernel
def sweep(job: ChunkInput, rule: PassSettings, own: SoftLinks, found: ChunkResults) -> None:
    """`own` holds the links to leave out of the counts. Training and decoding share this kernel, to compile once."""
    work, (marks, long_marks), parameters, source_text, target_text, start, evidence = job
    floats, integers, source, target = work
    settings, table, jumps, (packed, offsets) = parameters.settings, parameters.table, parameters.jumps, found.links
    zero: Any = np.intp(0)  # A literal would have the subroutines compiled twice.
    cell = size = zero
    for number in range(len(found.known)):
        pair = start + number
        rows, columns = element(source_text.lengths, pair) + FRAME, element(target_text.lengths, pair) + FRAME
        put(offsets, number + 1, size)
        if rows == FRAME:
            continue
        common = (
            describe_words(floats, integers, source, source_text, pair, parameters.source, table.common.shape[0]),
            describe_words(floats, integers, target, target_text, pair, parameters.target, table.common.shape[1]),
        )
        own_links = own.packed[element(own.offsets, number) : element(own.offsets, number + 1)]
        candidates = find_candidates(work, table, rows, columns, common)
        clear(floats, cell_buffers(work, columns).spelling_terms, rows * padded(columns))
        if rule.spelling:
            compare_spellings(
                work, source_text.spellings, target_text.spellings, rows, columns, settings, marks, long_marks
            )
        find_counts(work, table, rows, columns, common, candidates, own_links)
        smooth(work, rows, columns, settings)
        if evidence.factors.size:
            reweight_emissions(work, evidence, rows, columns, cell)

        weigh_jumps(floats, target.chain, columns, jumps[0])
        weigh_jumps(floats, source.chain, rows, jumps[1])
        fetch_ahead(source_text, pair, parameters.source, table.rows)
        fetch_ahead(target_text, pair, parameters.target, table.rows[:0])
        chains = with_weights(target.chain, target.emissions), with_weights(source.chain, source.emissions)
        for remaining in range(rule.rounds - 1, -1, -1):
            counts = found.jumps[: 0 if remaining else 2]
            if rule.quick and not remaining:
                _renormalize(floats, target.chain, columns, padded(rows))
                _renormalize(floats, source.chain, rows, padded(columns))
            else:
                forward_backward(floats, chains, (columns, rows), counts)
            transpose(floats, target.chain.posteriors, columns, rows, source.mirror)
            if remaining:
                transpose(floats, source.chain.posteriors, rows, columns, target.mirror)
                _reweigh(floats, target, columns, padded(rows), settings, rule.quick)
                _reweigh(floats, source, rows, padded(columns), settings, rule.quick)
                chains = target.chain, source.chain

        if found.log_likelihoods.size:
            put(found.log_likelihoods, number, _log_likelihood(floats, target, columns))
            put(found.log_likelihoods, len(found.known) + number, _log_likelihood(floats, source, rows))
        known = _count_known(integers, source.words, rows, len(parameters.source.values) - 1)
        known += _count_known(integers, target.words, columns, len(parameters.target.values) - 1)
        put(found.known, number, known / (rows + columns - 2 * FRAME))
        if found.posteriors.size:
            cell = _copy_posteriors(floats, source, rows, columns, found.posteriors, cell)
        elif rule.tentative:
            size = _sample_links(work, rows, columns, rule, packed, size)
        else:
            size = _agree(floats, source, rows, columns, rule.least_count, packed, found.means, size)
        put(offsets, number + 1, size)


@subroutine
def _agree(
    floats: np.ndarray,
    side: SentenceBuffers,
    rows: int,
    columns: int,
    least: float,
    packed: np.ndarray,
    means: np.ndarray,
    size: int,
) -> int:
    """Add the links that both directions support to the first `size`, and return their new number."""
    forward, reverse, width = side.mirror, side.chain.posteriors, padded(columns)
    stop, half = (rows - 1) * width, np.float32(0.5)
    for start in range(width, stop, 64):  # Few cells pass, so a branch serves many.
        cells = 0
        for cell in range(start, start + 64 if start + 64 < stop else stop, LANES):
            one, other = load(floats, forward + cell), load(floats, reverse + cell)
            # Boundaries and padding have posteriors of 0.
            cells |= (
                at_least((one + other) * broadcast(half) if means.size else one * other, broadcast(least))
                << cell - start
            )
        while cells:
            cell = start + lowest_one(cells)
            cells &= cells - 1
            row = cell // width
            first, second = element(floats, forward + cell), element(floats, reverse + cell)
            put(packed, size, pack(row - 1, cell - row * width - 1, first * second))
            if means.size:
                put(means, size, (first + second) * half)
            size += 1
    return size


@subroutine
def _sample_links(work: Workspace, rows: int, columns: int, rule: PassSettings, packed: np.ndarray, size: int) -> int:
    """The same for a tentative pass."""
    floats, integers, side, _ = work
    forward, reverse, width = side.mirror, side.chain.posteriors, padded(columns)
    least = np.float32(rule.least_count)
    # Systematic sampling, from a start that depends on the pair's words and not on its place in the corpus.
    draw = rule.seed
    for row in range(1, rows - 1):
        draw = hash_entry(draw + element(integers, side.words + row))
    carried = np.float32(draw / 2**32) * least
    for row in range(1, rows - 1):
        for column in range(1, columns - 1):
            cell = row * width + column
            count = math.sqrt(element(floats, forward + cell) * element(floats, reverse + cell))
            if count < least:
                carried += count
                if carried < least:
                    continue
                count, carried = float(least), carried - least
            put(packed, size, pack(row - 1, column - 1, count))
            size += 1
    return size


@inlined
def _log_likelihood(floats: np.ndarray, side: SentenceBuffers, steps: int) -> float:
    """Emissions are ratios to the words' plain frequencies, which come back in here."""
    scales, rarity = side.chain.scales, side.word_rarity
    return -log_product(floats, scales, scales + steps) - log_product(floats, rarity + 1, rarity + steps - 1)


@subroutine
def _copy_posteriors(
    floats: np.ndarray, side: SentenceBuffers, rows: int, columns: int, posteriors: np.ndarray, start: int
) -> int:
    """Write both directions' posteriors without frame and padding, and return where they end."""
    for row in range(1, rows - 1):
        first = row * padded(columns) + 1
        # Whole vectors: what passes the row's end is written over by the next row, or lands in the spare room.
        for lane in range(0, columns - FRAME, LANES):
            store(posteriors, start + lane, load(floats, side.mirror + first + lane))
            store(posteriors, posteriors.shape[1] + start + lane, load(floats, side.chain.posteriors + first + lane))
        start += columns - FRAME
    return start


@inlined
def _count_known(integers: np.ndarray, words: int, steps: int, unknown: int) -> int:
    known = 0
    for step in range(1, steps - 1):
        known += element(integers, words + step) != unknown
    return known
