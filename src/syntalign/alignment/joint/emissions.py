"""The weight with which each word of a pair generates each word of the other side.

A weight is the ratio t(f | e) / p(f). It is estimated twice, each estimate being the prior of the next:

    spelling:  r0 = unrelated_ratio + spelling_weight * similarity(e, f)^2 / sqrt(p(e) p(f))
    stems:     r1 = (links(stem e, stem f) / p(stem f) + stem_smoothing * r0) / (links(stem e) + stem_smoothing)
    words:     r2 = (links(e, f) / p(f) + word_smoothing * r1) / (links(e) + word_smoothing)

Both directions use the same counts. In training, the counts leave out what this very link added in the last pass.
"""

from typing import NamedTuple

import numpy as np

from syntalign.alignment.joint.chain import BOUNDARY, COLUMNS, clear
from syntalign.alignment.joint.options import JointSettings
from syntalign.alignment.joint.table import (
    ONE_LINK,
    CountTable,
    hash_entry,
    home_bucket,
    look_up,
    may_have_count,
    prefetch_bucket,
    unpack,
)
from syntalign.alignment.joint.words import (
    CLASS,
    LINKS,
    NULL,
    RARITY,
    STEM,
    WORD,
    EncodedText,
    Statistics,
)
from syntalign.alignment.joint.workspace import FRAME, SentenceBuffers, Workspace, cell_buffers, transpose
from syntalign.runtime.jit import inlined, subroutine
from syntalign.runtime.prefetch import prefetch, prefetch_for_later
from syntalign.runtime.simd import (
    LANES,
    broadcast,
    element,
    load,
    maximum,
    multiply_add,
    padded,
    put,
    store,
)


class Parameters(NamedTuple):
    settings: JointSettings
    table: CountTable
    source: Statistics
    target: Statistics
    jumps: np.ndarray  # The forward table, then the reverse one.


# `passes.sweep` takes these steps in order, and compares spellings while the counts are on their way from memory.


@subroutine
def describe_words(
    floats: np.ndarray,
    integers: np.ndarray,
    side: SentenceBuffers,
    text: EncodedText,
    pair: int,
    statistics: Statistics,
    common_words: int,
) -> int:
    """Fill in the words' values, and return how many are among the `common_words`.

    The trusts hold the entries' links until `smooth` has the pair's own.
    """
    chain, entries, first, length = side.chain, text.entries, element(text.offsets, pair), element(text.lengths, pair)
    for start in (side.own_links, side.word_trust, side.stem_trust):
        clear(floats, start, length + FRAME)
    common = 0
    for position in range(1, length + 1):
        token = element(text.tokens, first + position - 1)
        word, stem = element(entries, 3 * token + WORD), element(entries, 3 * token + STEM)
        put(integers, side.tokens + position, token)
        put(integers, side.words + position, word)
        put(integers, side.stems + position, stem)
        place = common if word < common_words else length - position + common
        put(integers, side.order + place, position)
        put(integers, side.hashes + place, hash_entry(stem))
        common += word < common_words
        put(floats, side.word_rarity + position, element(statistics.values, 3 * word + RARITY))
        put(floats, side.stem_rarity + position, element(statistics.values, 3 * stem + RARITY))
        put(floats, side.word_trust + position, element(statistics.values, 3 * word + LINKS))
        put(floats, side.stem_trust + position, element(statistics.values, 3 * stem + LINKS))
        put(floats, chain.nulls + position, element(statistics.values, 3 * word + NULL))
        put(floats, chain.classes + position, element(entries, 3 * token + CLASS) * COLUMNS)
    put(floats, chain.classes, BOUNDARY * COLUMNS)
    put(floats, chain.classes + length + 1, BOUNDARY * COLUMNS)
    put(floats, chain.nulls + length + 1, 0)
    return common


@subroutine
def fetch_ahead(text: EncodedText, pair: int, statistics: Statistics, rows: np.ndarray) -> None:
    """Ask for what the next pair's words need, and for the entries of the pair after that."""
    entries, last = text.entries, len(text.lengths)
    middle, stop = element(text.offsets, min(pair + 2, last)), element(text.offsets, min(pair + 3, last))
    for place in range(middle, stop):
        token = element(text.tokens, place)
        prefetch_for_later(entries, 3 * token)
        prefetch_for_later(text.spellings.offsets, token)
    for place in range(element(text.offsets, pair + 1), middle):
        token = element(text.tokens, place)
        word, stem = element(entries, 3 * token + WORD), element(entries, 3 * token + STEM)
        prefetch_for_later(text.spellings.letters, element(text.spellings.offsets, token))
        prefetch_for_later(statistics.values, 3 * word)
        prefetch_for_later(statistics.values, 3 * stem)
        if rows.size:
            prefetch_for_later(rows, word)
            prefetch_for_later(rows, stem)


@subroutine
def find_candidates(work: Workspace, table: CountTable, rows: int, columns: int, common: tuple[int, int]) -> int:
    """List the cells that may have a count, start to fetch their buckets, and return their number.

    Two words have a count only if their stems have one, and most pairs of stems have none. Cells of two `common` words
    need no buckets.
    """
    _, integers, source, target = work
    cells, found = cell_buffers(work, columns), 0
    for row in range(1, rows - 1):
        prefetch(table.filters, element(table.rows, element(integers, source.stems + row)))
    for place in range(rows - FRAME):
        row = element(integers, source.order + place)
        stem = element(integers, source.stems + row)
        first = element(table.rows, stem)
        buckets = element(table.rows, stem + 1) - first
        for other in range(common[1] if place < common[0] else 0, columns - FRAME):
            put(integers, cells.candidates + found, row << 16 | element(integers, target.order + other))
            found += may_have_count(table.filters, first, buckets, element(integers, target.hashes + other))
    for candidate in range(found):
        row, column = _row_and_column(element(integers, cells.candidates + candidate))
        hashed = hash_entry(element(integers, target.stems + column))
        by_stem = home_bucket(table.rows, element(integers, source.stems + row), hashed)
        hashed = hash_entry(element(integers, target.words + column))
        by_word = home_bucket(table.rows, element(integers, source.words + row), hashed)
        put(integers, cells.stem_buckets + candidate, by_stem)
        put(integers, cells.word_buckets + candidate, by_word)
        prefetch_bucket(table.keys, by_stem)
        prefetch_bucket(table.keys, by_word)
    return found


@inlined
def _row_and_column(candidate: int) -> tuple[int, int]:
    return candidate >> 16, candidate & 0xFFFF


@subroutine
def find_counts(
    work: Workspace,
    table: CountTable,
    rows: int,
    columns: int,
    common: tuple[int, int],
    found: int,
    own_links: np.ndarray,
) -> None:
    """`own_links` are the pair's packed soft links, which are left out."""
    floats, integers, source, target = work
    cells = cell_buffers(work, columns)
    clear(floats, cells.word_counts, rows * cells.width)
    clear(floats, cells.stem_counts, rows * cells.width)
    for place in range(common[0]):
        row = element(integers, source.order + place)
        first = element(integers, source.words + row) * table.common.shape[1]
        for other in range(common[1]):
            column = element(integers, target.order + other)
            cell, counts = row * cells.width + column, 2 * (first + element(integers, target.words + column))
            put(floats, cells.word_counts + cell, element(table.common, counts))
            put(floats, cells.stem_counts + cell, element(table.common, counts + 1))
    for candidate in range(found):
        row, column = _row_and_column(element(integers, cells.candidates + candidate))
        cell, bucket = row * cells.width + column, element(integers, cells.stem_buckets + candidate)
        entry, other = element(integers, source.stems + row), element(integers, target.stems + column)
        put(floats, cells.stem_counts + cell, look_up(table, entry, other, bucket))
        bucket = element(integers, cells.word_buckets + candidate)
        entry, other = element(integers, source.words + row), element(integers, target.words + column)
        put(floats, cells.word_counts + cell, look_up(table, entry, other, bucket))
    for link in range(len(own_links)):
        row, column, units = unpack(own_links[link])
        count, cell = np.float32(units / ONE_LINK), (row + 1) * cells.width + column + 1
        put(floats, cells.stem_counts + cell, element(floats, cells.stem_counts + cell) - count)
        put(floats, cells.word_counts + cell, element(floats, cells.word_counts + cell) - count)
        put(floats, source.own_links + row + 1, element(floats, source.own_links + row + 1) + count)
        put(floats, target.own_links + column + 1, element(floats, target.own_links + column + 1) + count)


@inlined
def _to_trust(floats: np.ndarray, links: int, own_links: int, length: int, smoothing: float) -> None:
    """Boundaries and padding keep a trust of 0, and so emit nothing."""
    for position in range(1, length - 1):
        others = element(floats, links + position) - element(floats, own_links + position)
        put(floats, links + position, 1 / ((others if others > 0 else np.float32(0)) + smoothing))


@subroutine
def smooth(work: Workspace, rows: int, columns: int, settings: JointSettings) -> None:
    """From the counts and the spelling terms to both sides' emissions."""
    floats, _, source, target = work
    cells, zero = cell_buffers(work, columns), broadcast(0)
    for side, length in ((source, rows), (target, columns)):
        _to_trust(floats, side.word_trust, side.own_links, length, settings.word_smoothing)
        _to_trust(floats, side.stem_trust, side.own_links, length, settings.stem_smoothing)
    unrelated, width = broadcast(settings.unrelated_ratio), cells.width
    by_stem, by_word = broadcast(settings.stem_smoothing), broadcast(settings.word_smoothing)
    for row in range(1, rows - 1):
        stem_trust = broadcast(element(floats, source.stem_trust + row))
        word_trust = broadcast(element(floats, source.word_trust + row))
        stem_rarity = broadcast(element(floats, source.stem_rarity + row))
        word_rarity = broadcast(element(floats, source.word_rarity + row))
        for column in range(0, width, LANES):
            cell = row * width + column
            prior = by_stem * (load(floats, cells.spelling_terms + cell) + unrelated)
            count = maximum(load(floats, cells.stem_counts + cell), zero)
            forward = multiply_add(count, load(floats, target.stem_rarity + column), prior) * stem_trust
            reverse = multiply_add(count, stem_rarity, prior) * load(floats, target.stem_trust + column)
            count = maximum(load(floats, cells.word_counts + cell), zero)
            forward = multiply_add(by_word, forward, count * load(floats, target.word_rarity + column))
            reverse = multiply_add(by_word, reverse, count * word_rarity)
            store(floats, source.mirror + cell, forward * word_trust)
            store(floats, source.emissions + cell, reverse * load(floats, target.word_trust + column))
    for matrix in (source.emissions, source.mirror):  # The boundary words link to each other only.
        clear(floats, matrix, width)
        clear(floats, matrix + (rows - 1) * width, width)
        for row in range(1, rows - 1):
            put(floats, matrix + row * width, 0)
            put(floats, matrix + row * width + columns - 1, 0)
        put(floats, matrix + (rows - 1) * width + columns - 1, 1)
    transpose(floats, source.mirror, rows, columns, target.emissions)


# What another model says about each link, weighed into the emissions before inference.


class EmissionFactors(NamedTuple):
    """An emission e becomes `e ** power * factor`."""

    factors: np.ndarray  # float32, by direction; a chunk's matrices end to end, or nothing
    power: float


NO_EVIDENCE = EmissionFactors(np.zeros((2, 0), np.float32), 1.0)


@subroutine
def reweight_emissions(work: Workspace, evidence: EmissionFactors, rows: int, columns: int, cell: int) -> None:
    """Change the emissions of a framed pair whose factors start at `cell`."""
    floats, factors, power = work.floats, evidence.factors, np.float32(evidence.power)
    for row in range(1, rows - 1):
        for column in range(1, columns - 1):
            forward = work.target.emissions + column * padded(rows) + row
            reverse = work.source.emissions + row * padded(columns) + column
            put(floats, forward, element(floats, forward) ** power * element(factors, cell))
            put(floats, reverse, element(floats, reverse) ** power * element(factors, factors.shape[1] + cell))
            cell += 1
