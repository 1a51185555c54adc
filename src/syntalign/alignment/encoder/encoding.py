"""How alike an encoder finds the words of each pair: from words to subword pieces, to vectors, to their cosines."""

import html
import os
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, groupby
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from syntalign.alignment.encoder.fetching import broken_library, encoder_folder, unusable
from syntalign.data.bitext import Bitext
from syntalign.data.matrices import Matrices
from syntalign.data.ragged import offsets_from
from syntalign.runtime.chunks import Chunk, split_long
from syntalign.runtime.output import PathName

# Of a longer word, such as a URL, the encoder reads the start.
MOST_PIECES = 24
_MOST_LETTERS = 100
_KEPT_WORDS = 1 << 16
_MOST_PADDING = 0.12  # of any window in a batch
# Enough sentences to fill batches with little padding, and only a few seconds for Ctrl-C to wait.
_WORDS_IN_A_CHUNK = 2500
_WORDS_IN_A_GPU_CHUNK = 25_000
_SHORTEST_VECTOR = 1e-3


class Backend(Protocol):
    """An encoder's tokenizer and layers, in the library that runs them. Its every failure is a `SyntalignError`."""

    tokenizer: Any  # A `tokenizers.Tokenizer`.
    unknown_piece: int
    longest_row: int  # in pieces, with those that open and close a sentence
    pieces_in_a_batch: int
    device: str  # "cpu", or a kind of GPU

    def states(self, batches: Sequence[Sequence[list[int]]]) -> list[np.ndarray]:
        """For each batch of rows of pieces, the longest first, a float32 array of (rows, pieces, dimensions).

        Threads may call this at once, and each uses one core.
        """


class Encoder:
    """A pretrained encoder, by its name on the Hugging Face hub or by its folder.

    Raises:
        InputError: There is no such encoder, or it cannot be used.
        SyntalignError: The extra `neural` is missing or broken, or the GPU fails.
    """

    def __init__(self, name_or_folder: PathName) -> None:
        self.name = absolute_name(name_or_folder)
        folder = encoder_folder(self.name)
        try:
            from syntalign.alignment.encoder.pytorch import PyTorchBackend
        except Exception as error:  # Compiled libraries that do not fit each other fail in many ways.
            raise broken_library(error) from error
        self._backend: Backend = PyTorchBackend(folder, self.name)
        self._splitter = _WordSplitter(self._backend, self.name)
        self._width = self._backend.longest_row - len(self._splitter.opening + self._splitter.closing)
        if self._width < 1:
            raise unusable(self.name, "it has no room for a word")
        self._word_vectors([("a",)])  # So that an encoder that cannot run fails before any training.

    def __reduce__(self) -> tuple[object, tuple[str]]:
        """A cluster's worker loads the encoder for itself, once."""
        return open_encoder, (self.name,)

    def chunks(self, bitext: Bitext) -> list[Chunk]:
        """The pairs in runs of the right size for this encoder's device."""
        return encoding_chunks(bitext, _WORDS_IN_A_CHUNK if self._backend.device == "cpu" else _WORDS_IN_A_GPU_CHUNK)

    def similarities(self, bitext: Bitext, chunk: Chunk) -> Matrices:
        """The cosine of every two words of each pair. Threads may call this at once, and each uses one core."""
        texts = [[tuple(text.sentence(pair)) for pair in range(*chunk)] for text in (bitext.source, bitext.target)]
        result = Matrices.zeros(*Bitext.from_tokens(*texts).alignable_lengths())
        pairs = np.flatnonzero(result.rows).tolist()
        sides = [[text[pair] for pair in pairs] for text in texts]
        vectors = self._word_vectors(list(dict.fromkeys(chain(*sides))))
        for pair, first, second in zip(pairs, *sides, strict=True):
            # Without BLAS, which would start threads of its own beside ours.
            np.einsum("sd,td->st", vectors[first], vectors[second], out=result.matrix(pair))
        return result

    def count_pieces(self, word: str) -> int:
        """Into how many pieces it splits a word. One that it cannot spell counts as a piece for each byte."""
        pieces = self._splitter.pieces(word)
        if pieces[-1] == self._backend.unknown_piece:
            return len(word.encode(errors="replace"))
        return len(pieces) - pieces.count(self._backend.tokenizer.token_to_id("▁"))  # SentencePiece's bare space

    def _word_vectors(self, sentences: list[tuple[str, ...]]) -> dict[tuple[str, ...], np.ndarray]:
        split = [[self._splitter.pieces(word) for word in sentence] for sentence in sentences]
        pieces = self._piece_vectors([list(chain(*words)) for words in split])
        if not all(np.isfinite(vectors).all() for vectors in pieces):
            raise unusable(self.name, "its weights give no numbers")
        return {
            sentence: _pooled(vectors, offsets_from([len(word) for word in words]))
            for sentence, words, vectors in zip(sentences, split, pieces, strict=True)
        }

    def _piece_vectors(self, sentences: list[list[int]]) -> list[np.ndarray]:
        opening, closing = self._splitter.opening, self._splitter.closing
        needed = [window for at, pieces in enumerate(sentences) for window in windows(at, len(pieces), self._width)]
        batched = list(batches(needed, self._backend.pieces_in_a_batch))
        rows = [
            [[*opening, *sentences[sentence][read.start : read.stop], *closing] for sentence, read, _ in batch]
            for batch in batched
        ]
        found = {}
        for window, states in zip(chain(*batched), chain(*self._backend.states(rows)), strict=True):
            first = len(opening) + window.kept.start - window.read.start
            found[window] = states[first : first + len(window.kept)]
        return [np.concatenate([found[window] for window in own]) for _, own in groupby(needed, attrgetter("sentence"))]


class _WordSplitter:
    """Splits each word by itself, so that every piece belongs to one word and every word has a piece."""

    def __init__(self, backend: Backend, name: str) -> None:
        self._tokenizer, self._unknown, self._name = backend.tokenizer, backend.unknown_piece, name
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True  # A "[SEP]" in the text is text.
        framed = self._encoded("a", framed=True)
        inside = [place for place, special in enumerate(framed.special_tokens_mask) if not special]
        if not inside:
            raise unusable(name, "its tokenizer cannot split words")
        self.opening: list[int] = framed.ids[: inside[0]]
        self.closing: list[int] = framed.ids[inside[-1] + 1 :]
        self.pieces = lru_cache(_KEPT_WORDS)(self._pieces)

    def _pieces(self, word: str) -> list[int]:
        # Moses' tokenizer writes &apos; for an apostrophe. A lone surrogate would stop the tokenizer.
        text = html.unescape(word[:_MOST_LETTERS]).encode(errors="replace").decode()
        return self._encoded(text, framed=False).ids[:MOST_PIECES] or [self._unknown]

    def _encoded(self, text: str, *, framed: bool) -> Any:
        try:
            return self._tokenizer.encode(text, add_special_tokens=framed)
        except Exception as error:  # `tokenizers` raises nothing narrower.
            raise unusable(self._name, "its tokenizer cannot split words", error) from error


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


def _pooled(pieces: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """A unit vector for each word: the sum of its pieces, less what all pieces of the sentence have in common.

    The common part is mostly the language and the topic. A sentence of one word has nothing else, and gets zeros.
    """
    words = np.add.reduceat(pieces - pieces.mean(axis=0), offsets[:-1])
    lengths = np.linalg.norm(words, axis=1, keepdims=True)
    return np.divide(words, lengths, out=np.zeros_like(words), where=lengths > _SHORTEST_VECTOR)


def encoding_chunks(bitext: Bitext, words: int = _WORDS_IN_A_CHUNK) -> list[Chunk]:
    """The pairs in runs of about this many words."""
    source, target = bitext.alignable_lengths()
    return split_long(len(bitext), lambda pairs: source[pairs] + target[pairs] + 1, words)


def absolute_name(name_or_folder: PathName) -> str:
    """What still names the encoder from another working folder."""
    name = os.path.expanduser(name_or_folder)  # noqa: PTH111 (a Path would rewrite the hub's names on Windows)
    return str(Path(name).absolute()) if name and os.path.exists(name) else name  # noqa: PTH110 (never raises)


def open_encoder(name_or_folder: PathName) -> Encoder:
    """An `Encoder`, which is loaded only if it is not the one that was opened last."""
    return _last_opened(absolute_name(name_or_folder))


_last_opened = lru_cache(maxsize=1)(Encoder)
