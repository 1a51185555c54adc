"""Tokenized text: a sentence on each line, its tokens divided by spaces and tabs."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle

import numpy as np

from syntalign.data.bitext import Text
from syntalign.data.ragged import Ragged
from syntalign.data.raw_sentences import RawSentences
from syntalign.data.stored_rows import in_lists
from syntalign.runtime.chunks import map_in_order
from syntalign.runtime.jit import kernel
from syntalign.runtime.mapped import OffsetsBuilder
from syntalign.text.interning import PADDING, Interner, padded

_SPACE, _TAB, _LF = b" \t\n"
_IS_IN_TOKEN = np.array([byte not in (_SPACE, _TAB, _LF) for byte in range(256)], np.int64)
_BLOCKS_FOR_A_WORKER = 8
_MOST_THREADS = 4  # For a side. More would only wait for the thread that feeds them, and hold memory.


class TextBuilder:
    """Makes a text from blocks of whole lines."""

    def __init__(self, keep_text: bool = False) -> None:
        self._words = Interner()
        self._offsets = OffsetsBuilder()
        self._written = RawSentences() if keep_text else None

    def add(self, block: bytes) -> None:
        self._offsets.add(_add_tokens(self._words, block))
        self._keep(block)

    def extend(self, blocks: Iterable[bytes], words: Interner, lengths: np.ndarray) -> None:
        """`add` for blocks whose words a worker has numbered on its own. Only the distinct ones are numbered anew."""
        self._words.extend(words)
        self._offsets.add(lengths)
        for block in blocks:
            self._keep(block)

    def text(self) -> Text:
        return Text(Ragged(self._words.ids(), self._offsets.array()), self._words.vocabulary(), written=self._written)

    def _keep(self, block: bytes) -> None:
        if self._written is not None:
            self._written.add_lines(block)


def read_plain(blocks: Iterable[bytes], keep_text: bool = False, threads: int = 1) -> Text:
    return read_side_by_side(zip(blocks), 1, keep_text, threads)[0]


def read_side_by_side(rows: Iterable[Sequence[bytes]], sides: int, keep_text: bool, threads: int) -> list[Text]:
    """Each row has a block of whole lines for each side."""
    builders = [TextBuilder(keep_text) for _ in range(sides)]
    if threads == 1:
        for row in rows:
            for builder, block in zip(builders, row, strict=True):
                builder.add(block)
    else:
        found = map_in_order(_read_apart, _grouped(rows, sides), min(threads, sides * _MOST_THREADS))
        for part, builder in zip(found, cycle(builders)):
            builder.extend(*part)
    return [builder.text() for builder in builders]


def _grouped(rows: Iterable[Sequence[bytes]], sides: int) -> Iterator[Sequence[bytes]]:
    """Several blocks of one side, and then those of the next."""
    for group in in_lists(rows, sides * _BLOCKS_FOR_A_WORKER):
        yield from zip(*group, strict=True)


def _read_apart(blocks: Sequence[bytes]) -> tuple[Sequence[bytes], Interner, np.ndarray]:
    words = Interner()
    return blocks, words, np.concatenate([_add_tokens(words, block) for block in blocks])


def _add_tokens(words: Interner, block: bytes) -> np.ndarray:
    """Returns each line's number of tokens."""
    data = padded(block)
    edges, lengths = np.empty(len(block) + 1, np.int64), np.empty(len(block), np.int32)
    edge_count, line_count = _find_tokens(data, edges, lengths)
    words.add(data, edges[:edge_count].reshape(-1, 2))
    return lengths[:line_count]


@kernel
def _find_tokens(data: np.ndarray, edges: np.ndarray, lengths: np.ndarray) -> tuple[int, int]:
    """Write each token's start and stop to `edges` and each line's number of tokens to `lengths`; count both."""
    edge_count = line_count = line_start = was_in_token = 0
    for at in range(len(data) - PADDING):
        # Where a token ends cannot be predicted, so every byte writes an edge, and only a real one is kept.
        in_token = _IS_IN_TOKEN[data[at]]
        edges[np.uint64(edge_count)] = at
        edge_count += in_token ^ was_in_token
        was_in_token = in_token
        if data[at] == _LF:
            lengths[line_count] = (edge_count - line_start) >> 1
            line_count += 1
            line_start = edge_count
    return edge_count, line_count
