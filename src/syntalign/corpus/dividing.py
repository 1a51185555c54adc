"""A block of ordinary lines with two sides each, divided without a Python object for each line."""

import numpy as np

from syntalign.runtime.indexing import unsigned_range
from syntalign.runtime.jit import inlined, kernel
from syntalign.text.interning import PADDING, eight_bytes, padded

_SPACE, _TAB, _LF = b" \t\n"
_ONES, _HIGH_BITS = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)


def divide_lines(block: bytes, separator: bytes) -> tuple[bytes, bytes, int] | None:
    """The left sides and the right ones as blocks of lines, and how many lines there are.

    The separator is a tab, or bars, which take the spaces around them along. The result is None unless each line is
    empty or has the separator once, and no bars touch a word.
    """
    left, right = np.empty((2, len(block)), np.uint8)
    lines, left_size, right_size = _divide(padded(block), separator[0], len(separator), left, right)
    return (left[:left_size].tobytes(), right[:right_size].tobytes(), lines) if lines else None


@inlined
def _next_of(data: np.ndarray, at: int, mark: int) -> int:
    """The place of the next mark or LF. Eight bytes without either are passed in one step."""
    while True:
        eight = eight_bytes(data, at)
        marks, ends = eight ^ _ONES * np.uint64(mark), eight ^ _ONES * np.uint64(_LF)
        if ((marks - _ONES) & ~marks | (ends - _ONES) & ~ends) & _HIGH_BITS:  # One of the two has a zero byte.
            break
        at += 8
    while data[at] != mark and data[at] != _LF:
        at += 1
    return at


@inlined
def _is_blank(byte: int) -> bool:
    return (byte == _SPACE) | (byte == _TAB)


@inlined
def _add_line(data: np.ndarray, start: int, stop: int, side: np.ndarray, size: int) -> int:
    for at in unsigned_range(0, stop - start):
        side[np.uint64(size) + at] = data[np.uint64(start) + at]
    side[size + stop - start] = _LF
    return size + stop - start + 1


@kernel
def _divide(data: np.ndarray, mark: int, width: int, left: np.ndarray, right: np.ndarray) -> tuple[int, int, int]:
    """The separator is `width` marks. Return the number of lines, or 0 if one is unusual, and the sides' sizes."""
    start = lines = left_size = right_size = 0
    while start < len(data) - PADDING:
        before = after = start  # Where the left side stops and the right one starts.
        end = _next_of(data, start, mark)
        while data[end] != _LF:
            first = end
            while data[end] == mark:
                end += 1
            if end - first >= width:
                if end - first > width or after > start:
                    return 0, 0, 0
                before, after = first, end
            end = _next_of(data, end, mark)
        if after == start and end > start:
            return 0, 0, 0
        if mark != _TAB:
            if (before > start and not _is_blank(data[before - 1])) or (after < end and not _is_blank(data[after])):
                return 0, 0, 0
            while before > start and _is_blank(data[before - 1]):
                before -= 1
            while _is_blank(data[after]):
                after += 1
        left_size = _add_line(data, start, before, left, left_size)
        right_size = _add_line(data, after, end, right, right_size)
        start, lines = end + 1, lines + 1
    return lines, left_size, right_size
