"""Words as an encoder's subword pieces, and pieces as windows and batches that fit it."""

import html
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

# Of a longer word, such as a URL, the encoder reads the start.
MOST_PIECES = 24
_MOST_LETTERS = 100
_MOST_PADDING = 0.12  # of any window in a batch
_KEPT_WORDS = 1 << 16


class Splitter:
    """Splits each word by itself, so that every piece belongs to one word and every word has a piece."""

    def __init__(self, tokenizer: Any) -> None:
        self._backend = tokenizer.backend_tokenizer
        self._backend.no_truncation()
        self._backend.no_padding()
        self._backend.encode_special_tokens = True  # A "[SEP]" in the text is text.
        self._unknown = tokenizer.unk_token_id or 0
        self.padding: int = tokenizer.pad_token_id or 0
        framed = self._backend.encode("a")
        inside = [place for place, special in enumerate(framed.special_tokens_mask) if not special]
        self.opening: list[int] = framed.ids[: inside[0]]
        self.closing: list[int] = framed.ids[inside[-1] + 1 :]
        self.pieces = lru_cache(_KEPT_WORDS)(self._pieces)

    def _pieces(self, word: str) -> list[int]:
        # Moses' tokenizer writes &apos; for an apostrophe. A lone surrogate would stop the tokenizer.
        text = html.unescape(word[:_MOST_LETTERS]).encode(errors="replace").decode()
        return self._backend.encode(text, add_special_tokens=False).ids[:MOST_PIECES] or [self._unknown]


class Window(NamedTuple):
    """The pieces of a sentence that are encoded together, and those of them that take their vectors from here."""

    sentence: int
    read: range
    kept: range


def windows(sentence: int, length: int, width: int) -> Iterator[Window]:
    """Cover a sentence. Each piece is kept once, with a quarter of a window, or all there is, on either side."""
    margin, done = width // 4, 0
    while done < length:
        start = max(min(done - margin, length - width), 0)
        stop = min(start + width, length)
        kept = range(done, stop if stop == length else stop - margin)
        yield Window(sentence, range(start, stop), kept)
        done = kept.stop


def batches(all_windows: Sequence[Window], room: int) -> Iterator[list[Window]]:
    """Windows of about the same length, with about `room` pieces in all, and the longest first."""
    batch: list[Window] = []
    for window in sorted(all_windows, key=lambda window: -len(window.read)):
        if batch:
            width = len(batch[0].read)
            if (len(batch) + 1) * width > room or len(window.read) + 1 < width * (1 - _MOST_PADDING):
                yield batch
                batch = []
        batch.append(window)
    if batch:
        yield batch
