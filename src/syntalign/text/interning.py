"""Words in blocks of UTF-8 bytes, turned into ids without a Python object for each token."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from syntalign.data.vocabulary import Vocabulary
from syntalign.runtime.jit import inlined, intrinsic, kernel, types
from syntalign.runtime.mapped import ArrayBuilder

# Bytes are read up to sixteen at a time, so every buffer ends with this many spare ones.
PADDING = 16

_LF = ord("\n")
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HASHED = np.uint64(1 << 63)
_LONGEST_KEY = 15
_FIRST_MASKS = np.array([256 ** min(length, 8) - 1 for length in range(_LONGEST_KEY + 1)], np.uint64)
_SECOND_MASKS = np.array([256 ** max(length - 8, 0) - 1 for length in range(_LONGEST_KEY + 1)], np.uint64)


class _Table(NamedTuple):
    """An open-addressed hash table that is at most half full."""

    slots: np.ndarray  # uint64 rows: a key's two halves, and an id. All zero in a free slot.
    spellings: np.ndarray  # The words in the order of their ids, each followed by LF.
    starts: np.ndarray  # Where each word starts in `spellings`, and where the next new one will.


class Interner:
    """Numbers words in the order of their first appearance, and collects the ids of all that it is given."""

    def __init__(self) -> None:
        self._table = _empty_table(1 << 12, 1 << 15)
        self._size = 0
        self._ids = ArrayBuilder(np.int32)

    def add(self, data: np.ndarray, spans: np.ndarray) -> None:
        """Take the words at `spans`, int64 rows of (start, stop), in the `padded` bytes. None is empty or has an LF."""
        self._ids.add(self._numbered(data, spans))

    def extend(self, other: "Interner") -> None:
        """Take all that the other was given. Only its distinct words are looked up."""
        self._ids.add(self._numbered(*other._words()).take(other.ids()))

    def ids(self) -> np.ndarray:
        """Every id so far, as int32. Nothing can be added afterwards."""
        return self._ids.array()

    def vocabulary(self) -> Vocabulary:
        spellings = self._table.spellings[: self._table.starts[self._size]]
        return Vocabulary(str(spellings.data, "utf-8").split("\n")[:-1])

    def _numbered(self, data: np.ndarray, spans: np.ndarray) -> np.ndarray:
        ids = np.empty(len(spans), np.int32)
        done = 0
        while True:
            taken, self._size = _intern(data, spans[done:], self._table, self._size, ids[done:])
            done += taken
            if done == len(spans):
                return ids
            self._grow(int(spans[done, 1] - spans[done, 0]))

    def _words(self) -> tuple[np.ndarray, np.ndarray]:
        starts = self._table.starts[: self._size + 1]
        return self._table.spellings, np.stack([starts[:-1], starts[1:] - 1], axis=1)

    def _grow(self, next_length: int) -> None:
        old, size, words = self._table, self._size, self._words()
        slot_count = len(old.slots) * (2 if size == len(old.starts) - 1 else 1)
        self._table = _empty_table(slot_count, 3 * int(old.starts[size]) + next_length + 1 + PADDING)
        _intern(*words, self._table, 0, np.empty(size, np.int32))


def padded(block: bytes) -> np.ndarray:
    """The bytes as kernels take them."""
    data = np.empty(len(block) + PADDING, np.uint8)
    data[:-PADDING] = np.frombuffer(block, np.uint8)
    data[-PADDING:] = 0
    return data


def _empty_table(slot_count: int, spelling_bytes: int) -> _Table:
    slots = np.zeros((slot_count, 3), np.uint64)
    return _Table(slots, np.zeros(spelling_bytes, np.uint8), np.zeros(slot_count // 2 + 1, np.int64))


@intrinsic
def eight_bytes(typing_context: Any, data: Any, start: Any) -> Any:
    """`data[start:start + 8]` as one little-endian uint64, in one load."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        address = builder.bitcast(builder.gep(array.data, [arguments[1]]), ir.IntType(64).as_pointer())
        return builder.load(address, align=1)

    return types.uint64(data, types.int64), generate


@inlined
def _key(data: np.ndarray, start: int, length: int) -> tuple[Any, Any]:
    """A short word's key is its bytes and its length, found without a branch. A long one's is a hash and a mark."""
    if length <= _LONGEST_KEY:
        first = eight_bytes(data, start) & _FIRST_MASKS[np.uint64(length)]
        second = eight_bytes(data, start + 8) & _SECOND_MASKS[np.uint64(length)]
        return first, second | np.uint64(length << 56)
    mixed = eight_bytes(data, start + length - 8)
    at = 0
    while at < length - 8:
        mixed = mixed * _MULTIPLIER
        mixed ^= (mixed >> np.uint64(29)) ^ eight_bytes(data, start + at)
        at += 8
    return mixed, _HASHED | np.uint64(length)


@inlined
def _is_spelled(data: np.ndarray, start: int, length: int, spellings: np.ndarray, known: int) -> bool:
    """Whether a long word is the equally long one that starts at `known`."""
    difference = eight_bytes(data, start + length - 8) ^ eight_bytes(spellings, known + length - 8)
    at = 0
    while at < length - 8:
        difference |= eight_bytes(data, start + at) ^ eight_bytes(spellings, known + at)
        at += 8
    return difference == 0


@kernel
def _intern(data: np.ndarray, spans: np.ndarray, table: _Table, size: int, ids: np.ndarray) -> tuple[int, int]:
    """Fill `ids` until they are done or the table is full. Return how many are done, and the table's new size."""
    slots, spellings, starts = table
    last_slot = np.uint64(len(slots) - 1)
    for token in range(len(spans)):
        start = spans[token, 0]
        length = spans[token, 1] - start
        first, second = _key(data, start, length)
        mixed = first * _MULTIPLIER ^ second
        slot = ((mixed ^ (mixed >> np.uint64(32))) * _MULTIPLIER >> np.uint64(32)) & last_slot
        while slots[slot, 1] != 0:
            is_same_key = (slots[slot, 0] == first) & (slots[slot, 1] == second)
            if is_same_key and (
                length <= _LONGEST_KEY or _is_spelled(data, start, length, spellings, starts[slots[slot, 2]])
            ):
                break
            slot = (slot + np.uint64(1)) & last_slot
        if slots[slot, 1] == 0:
            free = starts[size]
            if size + 1 == len(starts) or free + length + 1 + PADDING > len(spellings):
                return token, size
            for at in range(length):
                spellings[free + at] = data[start + at]
            spellings[free + length] = _LF
            slots[slot, 0] = first
            slots[slot, 1] = second
            slots[slot, 2] = size
            size += 1
            starts[size] = free + length + 1
        ids[token] = slots[slot, 2]
    return len(spans), size
