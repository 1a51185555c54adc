"""The term for spelling in the emissions of a pair, found for a source word and a group of target words at once."""

import math
from typing import Any

import numpy as np
from llvmlite import ir

from syntalign.alignment.joint.options import JointSettings
from syntalign.alignment.joint.words import (
    ALPHABET,
    SHORTEST_INEXACT,
    Spellings,
    mark_letters,
    may_be_alike,
    spelling_similarity,
)
from syntalign.alignment.joint.workspace import Workspace, cell_buffers
from syntalign.runtime.jit import cgutils, inlined, intrinsic, subroutine, types
from syntalign.runtime.simd import address, element, lowest_one, put, repeated

# `marks` has a column for each word of a group, and a row for each letter, with a bit for each of its positions in the
# word. Then come the rows that are named here.
_GROUP, _MOST_LETTERS = 32, 16
_NEEDED, _NEEDED_BY_SHORT, _COMMON = (row * _GROUP for row in range(ALPHABET, ALPHABET + 3))
_UNITS = 128  # of a common letter, in what a word needs
_NEVER, _ALWAYS = 8000, -4000


def new_marks() -> tuple[np.ndarray, np.ndarray]:
    """For a group of words, and for one that is too long for that."""
    return np.zeros(_COMMON + _GROUP, np.int16), np.zeros(ALPHABET, np.int64)


@intrinsic
def _alike_in_group(typing: Any, marks: Any, needed: Any, letters: Any, start: Any, stop: Any, own_need: Any) -> Any:
    """`spelling_similarity`'s recurrence in each lane. It fills _COMMON, and sets a bit where that is enough."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        group = ir.VectorType(ir.IntType(16), _GROUP)

        def row(index: Any) -> Any:
            return address(context, builder, signature, (arguments[0], index), _GROUP)

        state, (start, stop, own_need) = cgutils.alloca_once_value(builder, group(-1)), arguments[3:]
        with cgutils.for_range_slice(builder, start, stop, start.type(1)) as (position, _):
            at = address(context, builder, types.none(letters, types.intp), (arguments[2], position), 1)
            letter = builder.mul(builder.zext(builder.load(at), start.type), start.type(_GROUP))
            unmatched = builder.load(state)
            matches = builder.and_(unmatched, builder.load(row(letter), align=2, typ=group))
            builder.store(builder.or_(builder.add(unmatched, matches), builder.sub(unmatched, matches)), state)
        count = cgutils.get_or_insert_function(builder.module, ir.FunctionType(group, [group]), "llvm.ctpop.v32i16")
        common = builder.call(count, [builder.not_(builder.load(state))])
        builder.store(common, row(start.type(_COMMON)), align=2)
        need = builder.add(builder.load(row(arguments[1]), align=2, typ=group), repeated(builder, own_need, _GROUP))
        enough = builder.icmp_signed(">", builder.mul(common, group(_UNITS)), need)
        return builder.zext(builder.bitcast(enough, ir.IntType(_GROUP)), start.type)

    return types.int64(marks, types.intp, letters, types.intp, types.intp, types.int16), generate


@inlined
def _need(length: int, least: float) -> int:
    """A word's part of the common letters that make two words alike, rounded down. A short word must be equal."""
    return _UNITS // 2 * length - 1 if length < SHORTEST_INEXACT or least >= 1 else int(_UNITS // 2 * least * length)


@subroutine
def compare_spellings(
    work: Workspace,
    source: Spellings,
    target: Spellings,
    rows: int,
    columns: int,
    settings: JointSettings,
    marks: np.ndarray,
    long_marks: np.ndarray,
) -> None:
    """Sets the terms of the words that are alike, and leaves the others."""
    floats, integers, cells, least = work.floats, work.integers, cell_buffers(work, columns), settings.least_likeness
    for first in range(1, columns - 1, _GROUP):
        size = columns - 1 - first if columns - 1 - first < _GROUP else _GROUP
        tokens = work.target.tokens + first
        lowest, highest = _mark_group(marks, integers, tokens, size, target.letters, target.offsets, least)
        for row in range(1, rows - 1):
            token = element(integers, work.source.tokens + row)
            start, stop = element(source.offsets, token), element(source.offsets, token + 1)
            needed = _NEEDED_BY_SHORT if stop - start < SHORTEST_INEXACT else _NEEDED
            lanes = _alike_in_group(marks, needed, source.letters, start, stop, _need(stop - start, least))
            lanes &= (1 << size) - 1
            while lanes:
                lane = lowest_one(lanes)
                lanes &= lanes - 1
                other = element(integers, tokens + lane)
                length = element(target.offsets, other + 1) - element(target.offsets, other)
                share = 2 * element(marks, _COMMON + lane) / (length + stop - start)
                if length > _MOST_LETTERS:
                    share = _compare_long(source, token, target, other, long_marks)
                if share > least and may_be_alike(
                    element(source.signatures, token), element(target.signatures, other), least
                ):
                    excess = (share - least) / (1 - least)
                    rarity = element(floats, work.source.word_rarity + row)
                    rarity = math.sqrt(rarity * element(floats, work.target.word_rarity + first + lane))
                    term = settings.spelling_weight * excess * excess * rarity
                    put(floats, cells.spelling_terms + row * cells.width + first + lane, term)
        for at in range(lowest * _GROUP, (highest + 1) * _GROUP):
            put(marks, at, 0)


@inlined
def _mark_group(
    marks: np.ndarray,
    integers: np.ndarray,
    tokens: int,
    size: int,
    letters: np.ndarray,
    offsets: np.ndarray,
    least: float,
) -> tuple[int, int]:
    """Returns the lowest and the highest letter."""
    lowest, highest = ALPHABET, 0
    for lane in range(size):
        token = element(integers, tokens + lane)
        start = element(offsets, token)
        length = element(offsets, token + 1) - start
        need, is_short = _need(length, least), length < SHORTEST_INEXACT
        put(marks, _NEEDED + lane, _NEVER if is_short else _ALWAYS if length > _MOST_LETTERS else need)
        put(marks, _NEEDED_BY_SHORT + lane, need if is_short else _NEVER)
        position = 0
        while (position < length) & (position < _MOST_LETTERS):
            letter = element(letters, start + position)
            put(marks, letter * _GROUP + lane, element(marks, letter * _GROUP + lane) | 1 << position)
            lowest, highest = letter if letter < lowest else lowest, letter if letter > highest else highest
            position += 1
    return lowest, highest


@subroutine
def _compare_long(source: Spellings, token: int, target: Spellings, other: int, marks: np.ndarray) -> float:
    mark_letters(source, token, marks)
    share = spelling_similarity(marks, source.offsets[token + 1] - source.offsets[token], target, other)
    mark_letters(source, token, marks)
    return share
