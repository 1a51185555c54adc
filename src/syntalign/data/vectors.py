"""One language's word vectors."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from syntalign.data.ragged import offsets_from
from syntalign.data.spelling import UnknownWordError, close_spellings, known_form
from syntalign.data.vocabulary import UNKNOWN, Vocabulary, fold
from syntalign.errors import UsageError

_NGRAM_SIZES = (4, 5, 6)
_LETTERS = 40  # A longer token is no word, and only its start is looked at.
_COLUMNS_AT_ONCE = 32


class Neighbour(NamedTuple):
    word: str
    cosine: float


class Vectors:
    """Row k of the float32 `matrix` is the vector of `words[k]`.

    `vectors[word]` and `word in vectors` try the word as written, then in lower case.
    """

    def __init__(self, words: Sequence[str], matrix: np.ndarray) -> None:
        self.words = list(words)
        self.matrix = np.ascontiguousarray(matrix, np.float32)
        self._rows = {word: row for row, word in enumerate(self.words)}
        if self.matrix.ndim != 2 or len(self.matrix) != len(self.words):
            raise ValueError("the matrix needs one row for each word")
        if not np.isfinite(self.matrix).all():
            raise ValueError("vectors must be finite")

    def identity(self) -> object:
        return self.words, self.matrix

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: str) -> bool:
        return known_form(word, self._rows) is not None

    def __getitem__(self, word: str) -> np.ndarray:
        return self.matrix[self.row(word)]

    def __repr__(self) -> str:
        return f"<Vectors: {len(self):,} words, {self.matrix.shape[1]} dimensions>"

    def row(self, word: str) -> int:
        """The word's row in `matrix`. For an unknown word, a KeyError that suggests close spellings."""
        form = known_form(word, self._rows)
        if form is None:
            raise UnknownWordError(word, close_spellings(word, self.words))
        return self._rows[form]

    def estimate(self, word: str) -> np.ndarray:
        """The word's vector; for an unknown word, one made from the known words that share its runs of letters."""
        if word in self:
            return self[word]
        vector = self._ngrams.of(fold(word))
        if vector is None:
            raise UnknownWordError(word, close_spellings(word, self.words))
        return vector

    def nearest(self, query: str | np.ndarray, *, top: int = 5) -> list[Neighbour]:
        """Up to `top` words by falling cosine with a vector, or with a word, which is itself left out."""
        if top < 1:
            raise UsageError(f"top must be 1 or more, not {top}")
        own_row = self.row(query) if isinstance(query, str) else None
        vector = np.asarray(query, np.float32) if own_row is None else self.matrix[own_row]
        if vector.shape != self.matrix.shape[1:]:
            raise UsageError(f"the query must be a word or a vector of {self.matrix.shape[1]} numbers")
        cosines = self._unit_rows @ unit_length(vector)
        best = [row for row in np.argsort(-cosines, kind="stable")[: top + 1].tolist() if row != own_row]
        return [Neighbour(self.words[row], float(cosines[row])) for row in best[:top]]

    @cached_property
    def _ngrams(self) -> "Ngrams":
        return Ngrams([fold(word) for word in self.words], self._unit_rows)

    @cached_property
    def _unit_rows(self) -> np.ndarray:
        return unit_length(self.matrix)


def unit_length(vectors: np.ndarray) -> np.ndarray:
    """A vector, or each row of a matrix, scaled to length 1. Zero stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def ngrams(word: str) -> list[str]:
    marked = f"<{word[:_LETTERS]}>"
    return [marked[start : start + size] for size in _NGRAM_SIZES for start in range(len(marked) - size + 1)]


class Ngrams:
    """What a word's spelling says of its vector. `directions` has a unit row for each of the words.

    An n-gram's vector is the mean direction of the words that hold it, and a word's is the mean of its n-grams'.
    fastText learns such vectors in training, at several times the cost; these are computed afterwards.
    """

    def __init__(self, words: Sequence[str], directions: np.ndarray) -> None:
        from scipy.sparse import csr_array

        lengths: list[int] = []

        def every_ngram() -> Iterable[str]:
            for word in words:
                lengths.append(len(found := ngrams(word)))
                yield from found

        self._ngrams, ids = Vocabulary.encode(every_ngram())
        shape = len(words), len(self._ngrams)
        self._held = csr_array((np.ones(len(ids), np.float32), ids, offsets_from(lengths)), shape=shape)
        self._holders = self._held.T.tocsr()
        self._holders.data /= np.repeat(self._holders.sum(axis=1), np.diff(self._holders.indptr))
        self._lengths, self._directions = np.maximum(lengths, 1).astype(np.float32), directions

    def of_all(self) -> np.ndarray:
        """A row for each of the words. A few columns are done at a time, since n-grams far outnumber words."""
        result = np.empty_like(self._directions)
        for start in range(0, result.shape[1], _COLUMNS_AT_ONCE):
            columns = slice(start, start + _COLUMNS_AT_ONCE)
            result[:, columns] = self._held @ (self._holders @ self._directions[:, columns]) / self._lengths[:, None]
        return result

    def of(self, word: str) -> np.ndarray | None:
        """The vector of any word, or None if it shares no n-gram with these."""
        ids = self._ngrams.ids(ngrams(word))
        ids = ids[ids != UNKNOWN]
        return (self._holders[ids] @ self._directions).mean(axis=0) if len(ids) else None
