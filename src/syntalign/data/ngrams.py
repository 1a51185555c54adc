"""What a word's spelling says of its vector.

An n-gram's vector is the mean direction of the words that hold it, and a word's is the mean of its n-grams'. fastText
learns such vectors during training, at several times the cost; these are computed afterwards, from any vectors.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from syntalign.data.ragged import offsets_from
from syntalign.data.vocabulary import UNKNOWN, Vocabulary

_SIZES = (4, 5, 6)
_LETTERS = 40  # A longer token is no word, and only its start is looked at.
_COLUMNS_AT_ONCE = 32


def ngrams(word: str) -> list[str]:
    marked = f"<{word[:_LETTERS]}>"
    return [marked[start : start + size] for size in _SIZES for start in range(len(marked) - size + 1)]


class Ngrams:
    """Which of some words hold which n-grams. `directions` has a unit row for each of those words."""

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
