"""The weight with which each word of a pair generates each word of the other side.

A weight is the ratio t(f | e) / p(f). It is estimated twice, each estimate being the prior of the next:

    spelling:  r0 = unrelated_ratio + spelling_weight * similarity(e, f)^2 / sqrt(p(e) p(f))
    stems:     r1 = (links(stem e, stem f) / p(stem f) + stem_smoothing * r0) / (links(stem e) + stem_smoothing)
    words:     r2 = (links(e, f) / p(f) + word_smoothing * r1) / (links(e) + word_smoothing)

Both directions use the same counts. In training, the counts leave out what this very link added in the last pass.
"""

import math
import threading
from typing import NamedTuple

import numpy as np

from syntalign.alignment.joint.chain import BOUNDARY, Chain, new_chain
from syntalign.alignment.joint.options import JointSettings
from syntalign.alignment.joint.table import ONE_LINK, CountTable, look_up, prefetch_count, prefetch_counts, unpack
from syntalign.alignment.joint.words import (
    ALPHABET,
    CLASS,
    STEM,
    WORD,
    EncodedText,
    Statistics,
    letters_needed,
    mark_letters,
    may_be_alike,
    spelling_similarity,
)
from syntalign.runtime.indexing import unsigned_range
from syntalign.runtime.jit import inlined, subroutine
from syntalign.runtime.simd import LANES, aligned_zeros, broadcast, load, maximum, padded, store, transpose_block

# The boundary words that frame each sentence.
FRAME = 2

_kept = threading.local()


class Parameters(NamedTuple):
    settings: JointSettings
    table: CountTable
    source: Statistics
    target: Statistics
    forward_jumps: np.ndarray
    reverse_jumps: np.ndarray


class SentenceBuffers(NamedTuple):
    """One framed sentence, and the direction that generates it. Its matrices have a row for each of its words."""

    chain: Chain
    emissions: np.ndarray  # matrix
    mirror: np.ndarray  # matrix: something of the other side's, transposed
    # Each of these has a row for WORD and one for STEM.
    entries: np.ndarray
    rarity: np.ndarray
    trust: np.ndarray  # 1 over the entry's links and smoothing
    counts: np.ndarray  # of its pairs with one word of the other side
    # These have one value a word.
    signatures: np.ndarray
    letters_needed: np.ndarray
    own_links: np.ndarray
    spelling_term: np.ndarray  # with one word of the other side
    candidates: np.ndarray  # the positions that may have a count with that word, or be like it


class Workspace(NamedTuple):
    source: SentenceBuffers
    target: SentenceBuffers
    letter_positions: np.ndarray
    no_counts: np.ndarray


def workspace_for(length: int) -> Workspace:
    """This thread's buffers, for sentences of up to this length. Making new ones would slow down a single pair."""
    longest = padded(length + FRAME)
    work: Workspace | None = getattr(_kept, "workspace", None)
    if work is None or len(work.source.signatures) < longest:
        source, target = _new_side(longest), _new_side(longest)
        work = _kept.workspace = Workspace(
            source, target, np.zeros(ALPHABET, np.int64), np.zeros((0, 0, 0), np.float32)
        )
    return work


def _new_side(longest: int) -> SentenceBuffers:
    matrices, floats, integers = (
        aligned_zeros(2, longest**2),
        aligned_zeros(8, longest),
        np.zeros((5, longest), np.int64),
    )
    return SentenceBuffers(
        new_chain(longest),
        emissions=matrices[0],
        mirror=matrices[1],
        entries=integers[:2],
        rarity=floats[:2],
        trust=floats[2:4],
        counts=floats[4:6],
        signatures=integers[2],
        letters_needed=integers[3],
        own_links=floats[6],
        spelling_term=floats[7],
        candidates=integers[4],
    )


@subroutine
def transpose(matrix: np.ndarray, rows: int, columns: int, result: np.ndarray) -> None:
    """Transpose a matrix with padded rows. The result's padding is 0, and so the matrix's spare rows become."""
    height, width = padded(rows), padded(columns)
    clear(matrix, rows * width, height * width)
    for row in range(0, height, LANES):
        for column in range(0, width, LANES):
            transpose_block(matrix, row * width + column, width, result, column * height + row, height)


@inlined
def clear(values: np.ndarray, start: int, stop: int) -> None:
    for index in range(start, stop, LANES):
        store(values, index, broadcast(0))


@subroutine
def fill_emissions(
    work: Workspace, parameters: Parameters, source: EncodedText, target: EncodedText, pair: int, own_links: np.ndarray
) -> None:
    """Fill both sides' emissions, NULL weights and jump classes. `own_links` are the pair's packed soft links."""
    rows, columns = source.lengths[pair] + FRAME, target.lengths[pair] + FRAME
    width = padded(columns)
    own = work.source.chain.weights
    _spread_own_links(work, own_links, rows, columns, own)
    _describe_words(work.source, source, pair, parameters.source, parameters.settings)
    _describe_words(work.target, target, pair, parameters.target, parameters.settings)
    reverse, forward = work.source.emissions, work.source.mirror
    for row in range(1, rows - 1):
        _look_up_row(work, parameters.table, row, columns)
        _compare_spellings(work, source, target, pair, row, parameters.settings)
        _smooth_row(work, row, width, own, parameters.settings)
    _frame(reverse, rows, columns)
    _frame(forward, rows, columns)
    transpose(forward, rows, columns, work.target.emissions)


@inlined
def _spread_own_links(work: Workspace, own_links: np.ndarray, rows: int, columns: int, own: np.ndarray) -> None:
    width = padded(columns)
    clear(own, 0, rows * width)
    clear(work.source.own_links, 0, rows)
    clear(work.target.own_links, 0, columns)
    for link in range(len(own_links)):
        source, target, units = unpack(own_links[link])
        count = np.float32(units / ONE_LINK)
        own[(source + 1) * width + target + 1] = count
        work.source.own_links[source + 1] += count
        work.target.own_links[target + 1] += count


@subroutine
def _describe_words(
    side: SentenceBuffers, text: EncodedText, pair: int, statistics: Statistics, settings: JointSettings
) -> None:
    length = text.lengths[pair]
    for level in range(2):  # Boundaries and padding emit nothing.
        row = level * side.trust.shape[1]
        clear(side.trust, row, row + length + FRAME)
        clear(side.counts, row, row + length + FRAME)
        side.entries[level, length + 1] = 0  # Look-ups fetch one word ahead.
    for position in range(1, length + 1):
        token = text.tokens[text.offsets[pair] + position - 1]
        for level in range(2):
            entry = text.entries[token, level]
            smoothing = settings.word_smoothing if level == WORD else settings.stem_smoothing
            side.entries[level, position] = entry
            side.rarity[level, position] = statistics.rarity[entry]
            side.trust[level, position] = 1 / (max(statistics.links[entry] - side.own_links[position], 0) + smoothing)
        side.signatures[position] = text.spellings.signatures[token]
        side.letters_needed[position] = letters_needed(text.spellings, token, settings.least_likeness)
        side.chain.nulls[position] = statistics.null[text.entries[token, WORD]]
        side.chain.classes[position] = text.entries[token, CLASS]
    side.chain.classes[0] = side.chain.classes[length + 1] = BOUNDARY
    side.chain.nulls[length + 1] = 0


@inlined
def _look_up_row(work: Workspace, table: CountTable, row: int, columns: int) -> None:
    """Two words have a count only if their stems have one, and five in six pairs of stems have none."""
    others, hits = work.target, 0
    _fetch_row(others, table, work.source.entries[STEM, row + 1], columns)
    stem, word = work.source.entries[STEM, row], work.source.entries[WORD, row]
    first, buckets = table.rows[stem], table.rows[stem + 1] - table.rows[stem]
    for column in unsigned_range(1, columns - 1):
        count = others.counts[STEM, column] = look_up(table, first, buckets, others.entries[STEM, column])
        others.counts[WORD, column] = 0
        others.candidates[np.uintp(hits)] = column
        hits += count > 0
    first, buckets = table.rows[word], table.rows[word + 1] - table.rows[word]
    for hit in unsigned_range(0, hits):
        place = np.uintp(others.candidates[hit])
        others.counts[WORD, place] = look_up(table, first, buckets, others.entries[WORD, place])


@inlined
def _fetch_row(others: SentenceBuffers, table: CountTable, stem: int, columns: int) -> None:
    first, buckets = table.rows[stem], table.rows[stem + 1] - table.rows[stem]
    if buckets < columns:
        prefetch_counts(table, first, buckets)
    else:
        for column in unsigned_range(1, columns - 1):
            prefetch_count(table, first, buckets, others.entries[STEM, column])


@inlined
def _compare_spellings(
    work: Workspace, source: EncodedText, target: EncodedText, pair: int, row: int, settings: JointSettings
) -> None:
    """Fill `work.target.spelling_term` for one source word."""
    others = work.target
    clear(others.spelling_term, 0, target.lengths[pair] + FRAME)
    signature, needed = work.source.signatures[row], work.source.letters_needed[row]
    found = 0
    for column in unsigned_range(1, target.lengths[pair] + 1):
        others.candidates[np.uintp(found)] = column
        found += may_be_alike(signature, others.signatures[column], needed + others.letters_needed[column])
    if not found:
        return
    token = source.tokens[source.offsets[pair] + row - 1]
    length = source.spellings.offsets[token + 1] - source.spellings.offsets[token]
    mark_letters(source.spellings, token, work.letter_positions)
    for candidate in range(found):
        position = others.candidates[candidate]
        other = target.tokens[target.offsets[pair] + position - 1]
        share = spelling_similarity(work.letter_positions, length, target.spellings, other)
        excess = max(share - settings.least_likeness, 0) / (1 - settings.least_likeness)
        rarity = math.sqrt(work.source.rarity[WORD, row] * others.rarity[WORD, position])
        others.spelling_term[position] = settings.spelling_weight * excess * excess * rarity
    mark_letters(source.spellings, token, work.letter_positions)


@inlined
def _smooth_row(work: Workspace, row: int, width: int, own: np.ndarray, settings: JointSettings) -> None:
    """Write one source word's reverse emissions, and its forward ones to the mirror."""
    source, target = work.source, work.target
    for column in range(0, width, LANES):
        forward = reverse = load(target.spelling_term, column) + broadcast(settings.unrelated_ratio)
        for level in range(STEM, WORD - 1, -1):
            smoothing = broadcast(settings.word_smoothing if level == WORD else settings.stem_smoothing)
            at = level * target.counts.shape[1] + column
            count = maximum(load(target.counts, at) - load(own, row * width + column), broadcast(0))
            forward = (count * load(target.rarity, at) + smoothing * forward) * broadcast(source.trust[level, row])
            reverse = (count * broadcast(source.rarity[level, row]) + smoothing * reverse) * load(target.trust, at)
        store(source.mirror, row * width + column, forward)
        store(source.emissions, row * width + column, reverse)


@inlined
def _frame(emissions: np.ndarray, rows: int, columns: int) -> None:
    """Let the boundary words link to each other only."""
    width = padded(columns)
    clear(emissions, 0, width)
    clear(emissions, (rows - 1) * width, rows * width)
    for row in range(1, rows - 1):
        emissions[row * width] = emissions[row * width + columns - 1] = 0
    emissions[(rows - 1) * width + columns - 1] = 1


# What another model says about each link, weighed into the emissions before inference.


class EmissionFactors(NamedTuple):
    """An emission e becomes `e ** power * factor`."""

    factors: np.ndarray  # float32, by direction; a chunk's matrices end to end, or nothing
    power: float


NO_EVIDENCE = EmissionFactors(np.zeros((2, 0), np.float32), 1.0)


@inlined
def reweight_emissions(work: Workspace, evidence: EmissionFactors, rows: int, columns: int, cell: int) -> None:
    """Change the emissions of a framed pair whose factors start at `cell`."""
    forward, reverse, power = work.target.emissions, work.source.emissions, np.float32(evidence.power)
    for row in range(1, rows - 1):
        for column in range(1, columns - 1):
            by_target, by_source = column * padded(rows) + row, row * padded(columns) + column
            forward[by_target] = forward[by_target] ** power * evidence.factors[0, cell]
            reverse[by_source] = reverse[by_source] ** power * evidence.factors[1, cell]
            cell += 1
