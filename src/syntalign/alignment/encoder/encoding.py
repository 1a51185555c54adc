"""How alike an encoder finds the words of each pair."""

import os
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np

from syntalign.alignment.encoder.fetching import USUAL_ENCODER, encoder_folder, first_line
from syntalign.data.bitext import Bitext
from syntalign.data.matrices import Matrices
from syntalign.data.ragged import offsets_from
from syntalign.errors import InputError
from syntalign.runtime.chunks import Chunk, split_long
from syntalign.runtime.output import PathName

# Enough sentences to fill batches with little padding, and only a few seconds for Ctrl-C to wait.
_WORDS_IN_A_CHUNK = 2500
_WORDS_IN_A_GPU_CHUNK = 25_000
_SHORTEST_VECTOR = 1e-3


class Encoder:
    """A pretrained encoder, by its name on the Hugging Face hub or by its folder.

    Raises:
        InputError: There is no such encoder, or it cannot be used.
        SyntalignError: The extra `neural` is not installed.
    """

    def __init__(self, name_or_folder: PathName) -> None:
        self.name = lasting_name(name_or_folder)
        folder = encoder_folder(self.name)
        from syntalign.alignment.encoder.network import Network

        try:
            self._network = Network(folder)
        except Exception as error:  # A damaged or foreign model fails in many ways.
            raise InputError(
                f"this encoder cannot be used ({first_line(error)}); "
                f"get it again, or choose one such as {USUAL_ENCODER}",
                self.name,
            ) from error

    def __reduce__(self) -> tuple[object, tuple[str]]:
        """A cluster's worker loads the encoder for itself, once."""
        return open_encoder, (self.name,)

    def chunks(self, bitext: Bitext) -> list[Chunk]:
        """The pairs in runs of the right size for this encoder's device."""
        return encoding_chunks(bitext, _WORDS_IN_A_CHUNK if self._network.device == "cpu" else _WORDS_IN_A_GPU_CHUNK)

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

    def _word_vectors(self, sentences: list[tuple[str, ...]]) -> dict[tuple[str, ...], np.ndarray]:
        split = [[self._network.splitter.pieces(word) for word in sentence] for sentence in sentences]
        pieces = self._network.vectors([list(chain(*words)) for words in split])
        if not all(np.isfinite(vectors).all() for vectors in pieces):
            raise InputError("this encoder's weights give no numbers; get it again", self.name)
        return {
            sentence: _pooled(vectors, offsets_from([len(word) for word in words]))
            for sentence, words, vectors in zip(sentences, split, pieces, strict=True)
        }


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


def lasting_name(name_or_folder: PathName) -> str:
    """What still names the encoder from another working folder."""
    name = os.path.expanduser(name_or_folder)  # noqa: PTH111 (a Path would rewrite the hub's names on Windows)
    return str(Path(name).absolute()) if name and Path(name).exists() else name


def open_encoder(name_or_folder: PathName) -> Encoder:
    """An `Encoder`, which is loaded only if it is not the one that was opened last."""
    return _last_opened(lasting_name(name_or_folder))


_last_opened = lru_cache(maxsize=1)(Encoder)
