"""How alike an encoder finds the words of each pair: from words to subword pieces, to vectors, to their cosines."""

import html
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import accumulate, chain, compress, groupby, pairwise, starmap
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from syntalign.alignment.encoder.chosen import CHOSEN, EXTRA, converted_folder
from syntalign.alignment.encoder.fetching import broken_library, encoder_folder, unusable
from syntalign.data.bitext import MAX_LENGTH, Bitext
from syntalign.data.matrices import Matrices
from syntalign.data.ragged import offsets_from
from syntalign.runtime.chunks import Chunk, split_long
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log

# Of a longer word, such as a URL, the encoder reads the start.
MOST_PIECES = 24
_MOST_LETTERS = 100
_KEPT_WORDS = 1 << 16
_MOST_PADDING = 0.12  # of any window in a batch
# Enough sentences to fill batches with little padding, and only a few seconds for Ctrl-C to wait.
_WORDS_IN_A_CHUNK = 2500
_WORDS_IN_A_GPU_CHUNK = 25_000
_MOST_KEPT_WORDS = 5_000_000  # Their similarities take about 300 MB.
_SHORTEST_VECTOR = 1e-3

# Chinese, Japanese, Thai, Lao, Khmer and Burmese have no spaces, and no language has one before a full stop.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uff00-\uffef"
_NO_SPACE_BEFORE = re.compile(f"[{_UNSPACED}.,;:?!)']|-$")
_NO_SPACE_AFTER = re.compile(f"[{_UNSPACED}(']$|^-$")


class Backend(Protocol):
    """An encoder's tokenizer and layers, in the library that runs them. Its every failure is a `SyntalignError`."""

    tokenizer: Any  # A `tokenizers.Tokenizer`.
    unknown_piece: int
    longest_row: int  # in pieces, with those that open and close a sentence
    pieces_in_a_batch: int
    pads: bool  # Whether a batch may hold rows of different lengths.
    device: str  # "cpu", or a kind of GPU

    def states(self, batches: Sequence[Sequence[list[int]]]) -> list[np.ndarray]:
        """For each batch of rows of pieces, the longest first, a float32 array of (rows, pieces, dimensions).

        Threads may call this at once, and each uses one core, or two for a lone pair.
        """


class Words(NamedTuple):
    """One sentence as the encoder sees it, with a row for each word."""

    centred: np.ndarray  # See `_pooled`.
    states: np.ndarray  # The mean of its pieces.
    pieces: np.ndarray  # How many it has.
    unknown: np.ndarray  # Whether the first of them is the unknown piece.


# The source and the target of each pair that can be aligned.
EncodedPairs = Sequence[tuple[Words, Words] | None]

_kept: dict[tuple[int, int], dict[tuple[str, Chunk], Matrices]] = {}


def _identity(bitext: Bitext) -> tuple[int, int]:
    """Aligning copies a bitext, but not its tokens."""
    return id(bitext.source.tokens), id(bitext.target.tokens)


@contextmanager
def keeping_similarities(bitext: Bitext) -> Iterator[None]:
    """Within this block, pairs that are aligned and then scored are encoded once."""
    _kept[_identity(bitext)] = {}
    try:
        yield
    finally:
        _kept.pop(_identity(bitext), None)


class Encoder:
    """A pretrained encoder: "small", "large", a name on the Hugging Face hub, or a folder.

    Raises:
        InputError: There is no such encoder, or it cannot be used.
        SyntalignError: The extra that runs it is missing or broken, or its download or the GPU fails.
    """

    def __init__(self, name_or_folder: PathName) -> None:
        self.name = absolute_name(name_or_folder)
        self._backend = _int8_backend(self.name) if self.name in CHOSEN else _pytorch_backend(self.name)
        self._splitter = _WordSplitter(self._backend, self.name)
        self._width = self._backend.longest_row - len(self._splitter.opening + self._splitter.closing)
        if self._width < 1:
            raise unusable(self.name, "it has no room for a word")
        self._words([("a",)])  # So that an encoder that cannot run fails before any training.

    def __reduce__(self) -> tuple[object, tuple[str]]:
        """A cluster's worker loads the encoder for itself, once."""
        return open_encoder, (self.name,)

    def chunks(self, bitext: Bitext) -> list[Chunk]:
        """The pairs in runs of the right size for this encoder's device."""
        return encoding_chunks(bitext, self._words_in_a_chunk)

    @property
    def _words_in_a_chunk(self) -> int:
        return _WORDS_IN_A_CHUNK if self._backend.device == "cpu" else _WORDS_IN_A_GPU_CHUNK

    def similarities(self, bitext: Bitext, chunk: Chunk) -> Matrices:
        """The cosine of every two words of each pair. Threads may call this at once, and each uses one core."""
        kept = _kept.get(_identity(bitext), {}).get((self.name, chunk))
        return self.encode(bitext, chunk)[1] if kept is None else kept

    def encode(self, bitext: Bitext, chunk: Chunk) -> tuple[EncodedPairs, Matrices]:
        """The chunk's `words` and `similarities`."""
        pairs = self.words(bitext, chunk)
        similarities, kept = cosines(pairs), _kept.get(_identity(bitext))
        if kept is not None and len(kept) < _MOST_KEPT_WORDS // self._words_in_a_chunk:
            kept[self.name, chunk] = similarities
        return pairs, similarities

    def words(self, bitext: Bitext, chunk: Chunk) -> EncodedPairs:
        texts = [[tuple(text.sentence(pair)) for pair in range(*chunk)] for text in (bitext.source, bitext.target)]
        alignable = [all(0 < len(side) <= MAX_LENGTH for side in pair) for pair in zip(*texts, strict=True)]
        found = self._words(list(dict.fromkeys(chain(*(compress(text, alignable) for text in texts)))))
        return [
            (found[source], found[target]) if wanted else None
            for source, target, wanted in zip(*texts, alignable, strict=True)
        ]

    def count_pieces(self, word: str) -> int:
        """Into how many pieces it splits a word. One that it cannot spell counts as a piece for each byte."""
        pieces = self._splitter.pieces(word)
        if pieces[-1] == self._backend.unknown_piece:
            return len(word.encode(errors="replace"))
        return len(pieces) - pieces.count(self._backend.tokenizer.token_to_id("▁"))  # SentencePiece's bare space

    def _words(self, sentences: list[tuple[str, ...]]) -> dict[tuple[str, ...], Words]:
        split = [self._splitter.split(sentence) for sentence in sentences]
        vectors = self._piece_vectors([pieces for pieces, _ in split])
        if not all(np.isfinite(own).all() for own in vectors):
            raise unusable(self.name, "its weights give no numbers")
        return {
            sentence: _pooled(own, places, np.equal(pieces, self._backend.unknown_piece))
            for sentence, (pieces, places), own in zip(sentences, split, vectors, strict=True)
        }

    def _piece_vectors(self, sentences: list[list[int]]) -> list[np.ndarray]:
        opening, closing = self._splitter.opening, self._splitter.closing
        needed = [window for at, pieces in enumerate(sentences) for window in windows(at, len(pieces), self._width)]
        batched = list(batches(needed, self._backend.pieces_in_a_batch, padded=self._backend.pads))
        rows = [
            [[*opening, *sentences[sentence][read.start : read.stop], *closing] for sentence, read, _ in batch]
            for batch in batched
        ]
        found = {}
        for window, states in zip(chain(*batched), chain(*self._backend.states(rows)), strict=True):
            first = len(opening) + window.kept.start - window.read.start
            found[window] = states[first : first + len(window.kept)]
        return [np.concatenate([found[window] for window in own]) for _, own in groupby(needed, attrgetter("sentence"))]


def _int8_backend(name: str) -> Backend:
    if Path(name, "config.json").is_file():
        log.warning(f"Using syntalign's own {name} encoder. For the folder of that name here, write ./{name}.")
    folder = converted_folder(name)
    try:
        from syntalign.alignment.encoder.int8 import Int8Backend
    except Exception as error:
        raise broken_library(error, EXTRA) from error
    return Int8Backend(folder, name)


def _pytorch_backend(name: str) -> Backend:
    folder = encoder_folder(name)
    try:
        from syntalign.alignment.encoder.pytorch import PyTorchBackend
    except Exception as error:  # Compiled libraries that do not fit each other fail in many ways.
        raise broken_library(error) from error
    return PyTorchBackend(folder, name)


class _WordSplitter:
    """Splits a sentence so that every word has a piece."""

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
        # SentencePiece tells a piece after a space from any other, so its encoders need the text as it was written.
        self._joins = name in CHOSEN and self._tokenizer.token_to_id("▁") is not None
        self._split_run = lru_cache(_KEPT_WORDS)(self._pieces_of_run)

    def split(self, sentence: Sequence[str]) -> tuple[list[int], list[range]]:
        """Its pieces, and the places among them of each word's. Words without a space between them may share one."""
        pieces: list[int] = []
        places = []
        for run in _unspaced_runs(sentence) if self._joins else ((word,) for word in sentence):
            own, spans = self._split_run(run)
            places += [range(len(pieces) + span.start, len(pieces) + span.stop) for span in spans]
            pieces += own
        return pieces, places

    def _pieces_of_run(self, run: tuple[str, ...]) -> tuple[list[int], list[range]]:
        if len(run) > 1:
            texts = [_readable(word) for word in run]
            encoded = self._encoded("".join(texts), framed=False)
            starts, stops = np.array(encoded.offsets, int).reshape(-1, 2).T
            ends = offsets_from([len(text) for text in texts])
            bare_space = int(encoded.tokens[:1] == ["▁"])  # It has the first letter's offsets.
            firsts = np.maximum(stops.searchsorted(ends[:-1], "right"), bare_space)
            spans = list(map(range, firsts.tolist(), starts.searchsorted(ends[1:]).tolist()))
            if all(0 < len(span) <= MOST_PIECES for span in spans):
                return encoded.ids, spans
        words = [self.pieces(word) for word in run]
        return list(chain(*words)), list(starmap(range, pairwise(accumulate(map(len, words), initial=0))))

    def _pieces(self, word: str) -> list[int]:
        return self._encoded(_readable(word), framed=False).ids[:MOST_PIECES] or [self._unknown]

    def _encoded(self, text: str, *, framed: bool) -> Any:
        try:
            return self._tokenizer.encode(text, add_special_tokens=framed)
        except Exception as error:  # `tokenizers` raises nothing narrower.
            raise unusable(self._name, "its tokenizer cannot split words", error) from error


def _readable(word: str) -> str:
    """Moses' tokenizer writes &apos; for an apostrophe. A lone surrogate would stop the tokenizer."""
    return html.unescape(word[:_MOST_LETTERS]).encode(errors="replace").decode()


@lru_cache(_KEPT_WORDS)
def _spaces_around(word: str) -> tuple[bool, bool]:
    text = _readable(word)
    return not _NO_SPACE_BEFORE.match(text), not _NO_SPACE_AFTER.search(text)


def _unspaced_runs(sentence: Sequence[str]) -> Iterator[tuple[str, ...]]:
    start, spaces = 0, list(map(_spaces_around, sentence))
    for place in range(1, len(sentence) + 1):
        if place == len(sentence) or (spaces[place - 1][1] and spaces[place][0]):
            yield tuple(sentence[start:place])
            start = place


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


def batches(all_windows: Sequence[Window], room: int, *, padded: bool = True) -> Iterator[list[Window]]:
    """Windows of about the same length, with about `room` pieces in all, and the longest first."""
    batch: list[Window] = []
    for window in sorted(all_windows, key=lambda window: -len(window.read)):
        if batch:
            width = len(batch[0].read)
            shortest = width * (1 - _MOST_PADDING) - 1 if padded else width
            if (len(batch) + 1) * width > room or len(window.read) < shortest:
                yield batch
                batch = []
        batch.append(window)
    if batch:
        yield batch


def _pooled(pieces: np.ndarray, places: list[range], unknown: np.ndarray) -> Words:
    """`centred` is a unit vector: the sum of the word's pieces, less what all pieces of the sentence have in common.

    The common part is mostly the language and the topic. A sentence of one word has nothing else, and gets zeros.
    """
    owned, counts = np.fromiter(chain(*places), np.intp), np.fromiter(map(len, places), np.intp)
    firsts, common = counts.cumsum() - counts, pieces.mean(axis=0)
    words = np.add.reduceat((pieces - common)[owned], firsts)
    lengths = np.linalg.norm(words, axis=1, keepdims=True)
    centred = np.divide(words, lengths, out=np.zeros_like(words), where=lengths > _SHORTEST_VECTOR)
    return Words(centred, words / counts[:, None].astype(np.float32) + common, counts, unknown[owned[firsts]])


def cosines(pairs: EncodedPairs) -> Matrices:
    """Of the words' centred vectors."""
    rows, columns = (np.array([len(pair[side].pieces) if pair else 0 for pair in pairs], np.int32) for side in (0, 1))
    result = Matrices.zeros(rows, columns)
    for number, pair in enumerate(pairs):
        if pair:
            # Without BLAS, which would start threads of its own beside ours.
            np.einsum("sd,td->st", pair[0].centred, pair[1].centred, out=result.matrix(number))
    return result


def encoding_chunks(bitext: Bitext, words: int = _WORDS_IN_A_CHUNK) -> list[Chunk]:
    """The pairs in runs of about this many words."""
    source, target = bitext.alignable_lengths()
    return split_long(len(bitext), lambda pairs: source[pairs] + target[pairs] + 1, words)


def absolute_name(name_or_folder: PathName) -> str:
    """What still names the encoder from another working folder.

    The strings "small" and "large" are always the chosen encoders; "./small", or a `Path`, is a folder.
    """
    if isinstance(name_or_folder, str) and name_or_folder in CHOSEN:
        return name_or_folder
    name = os.path.expanduser(name_or_folder)  # noqa: PTH111 (a Path would rewrite the hub's names on Windows)
    return str(Path(name).absolute()) if name in CHOSEN or os.path.exists(name) else name  # noqa: PTH110 (never raises)


def open_encoder(name_or_folder: PathName) -> Encoder:
    """An `Encoder`, which is loaded only if it is not the one that was opened last."""
    return _last_opened(absolute_name(name_or_folder))


_last_opened = lru_cache(maxsize=1)(Encoder)
