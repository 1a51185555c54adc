"""Word classes induced from one language's text, for Models 4 and 5.

The exchange algorithm (Kneser and Ney 1993) moves each word in turn to the class under which a class bigram model
gives the text the highest likelihood. With N for counts and g(N) = N log N, that likelihood is, up to a constant,
the sum of g(N(c, d)) over pairs of classes, less twice the sum of g(N(c)).
"""

from typing import NamedTuple

import numpy as np

from syntalign.alignment.shared.grid import Sentences, plain
from syntalign.data.ragged import Ragged
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.mapped import release_pages

CLASSES = 50
# The class of unknown words, and of those seen too seldom to place.
RARE = CLASSES - 1
_BOUNDARY = CLASSES
_LEAST_COUNT = 3
_SWEEPS = 4
_WORDS_A_CALL = 4096
_TOKENS_A_BLOCK = 1 << 22
_TABULATED = 1 << 16


class _AdjacentWords(NamedTuple):
    """The words on one side of each word, with counts, as compressed sparse rows."""

    starts: np.ndarray
    words: np.ndarray
    counts: np.ndarray


class _Clustering(NamedTuple):
    classes: np.ndarray  # By word.
    bigrams: np.ndarray  # By first and second class.
    sizes: np.ndarray  # Tokens by class.
    tabulated: np.ndarray  # g(N) for small N.
    before: np.ndarray  # Scratch: the current word's left neighbours by class,
    after: np.ndarray  # its right neighbours,
    gains: np.ndarray  # and what joining each class would gain.


def induce_classes(sentences: Sentences, words: int) -> np.ndarray:
    """The class of each word and, last, of the unknown word. Ids must be in order of falling frequency."""
    placed = int(np.count_nonzero(sentences.word_counts(words) >= _LEAST_COUNT))
    right, left = _count_bigrams(sentences, placed)
    classes = np.concatenate([np.arange(placed) % RARE, [RARE, _BOUNDARY]])
    bigrams = np.zeros((CLASSES + 1, CLASSES + 1), np.int64)
    np.add.at(bigrams, (np.repeat(classes, np.diff(right.starts)), classes[right.words]), right.counts)
    small = np.arange(_TABULATED)
    tabulated = small * np.log(np.maximum(small, 1))
    before, after = np.zeros((2, CLASSES + 1), np.int64)
    clustering = _Clustering(classes, bigrams, bigrams.sum(axis=1), tabulated, before, after, np.zeros(RARE))
    for _ in range(_SWEEPS):
        for start in range(0, placed, _WORDS_A_CALL):
            _exchange(clustering, left, right, start, min(start + _WORDS_A_CALL, placed))
    return np.concatenate([classes[:placed], np.full(words + 1 - placed, RARE)]).astype(np.uint32)


def _count_bigrams(sentences: Sentences, placed: int) -> tuple[_AdjacentWords, _AdjacentWords]:
    """Right and left neighbours. Id `placed` stands for every rare word, and the next for a sentence's edge."""
    from scipy.sparse import csr_array

    shape = (placed + 2, placed + 2)
    matrix = csr_array(shape, dtype=np.int64)
    for chunk in Ragged(*sentences).chunks(_TOKENS_A_BLOCK):
        words, starts = sentences.part(chunk)
        block = np.insert(np.minimum(words, placed), starts, placed + 1)
        matrix += csr_array((np.ones(len(block) - 1, np.int64), (block[:-1], block[1:])), shape=shape)
        release_pages()
    right, left = (
        _AdjacentWords(side.indptr.astype(np.int64), side.indices.astype(np.int64), side.data)
        for side in (matrix, matrix.T.tocsr())
    )
    return right, left


@inlined
def _growth(tabulated: np.ndarray, count: int, added: int) -> float:
    """g(count + added) - g(count)."""
    grown = count + added
    if grown < _TABULATED:
        return tabulated[np.uint64(grown)] - tabulated[np.uint64(count)]
    return grown * np.log(grown) - count * np.log(max(count, 1))


@inlined
def _gather(neighbours: _AdjacentWords, classes: np.ndarray, word: int, by_class: np.ndarray) -> tuple[int, int]:
    """Count the word's other neighbours by class. Return how often it follows itself, and how often it occurs."""
    repeats = occurrences = 0
    for other in range(CLASSES + 1):
        by_class[other] = 0
    for at in range(neighbours.starts[word], neighbours.starts[word + 1]):
        occurrences += neighbours.counts[at]
        if neighbours.words[at] == word:
            repeats += neighbours.counts[at]
        else:
            by_class[classes[neighbours.words[at]]] += neighbours.counts[at]
    return repeats, occurrences


@inlined
def _shift(clustering: _Clustering, home: int, repeats: int, occurrences: int, sign: int) -> None:
    """Add the current word's counts to a class, or take them out."""
    for other in range(CLASSES + 1):
        clustering.bigrams[home, other] += sign * clustering.after[other]
        clustering.bigrams[other, home] += sign * clustering.before[other]
    clustering.bigrams[home, home] += sign * repeats
    clustering.sizes[home] += sign * occurrences


@kernel
def _exchange(clustering: _Clustering, left: _AdjacentWords, right: _AdjacentWords, start: int, stop: int) -> None:
    classes, bigrams, sizes, tabulated, before, after, gains = clustering
    for word in range(start, stop):
        _gather(left, classes, word, before)
        repeats, occurrences = _gather(right, classes, word, after)
        best = classes[word]
        _shift(clustering, best, repeats, occurrences, plain(-1))
        for home in range(RARE):
            within = _growth(tabulated, bigrams[home, home], before[home] + after[home] + repeats)
            gains[home] = within - 2 * _growth(tabulated, sizes[home], occurrences)
        for other in range(CLASSES + 1):
            for home in range(RARE if before[other] + after[other] else 0):
                if home != other:
                    gains[home] += _growth(tabulated, bigrams[home, other], after[other])
                    gains[home] += _growth(tabulated, bigrams[other, home], before[other])
        for home in range(RARE):
            if gains[home] > gains[best]:
                best = home
        classes[word] = best
        _shift(clustering, best, repeats, occurrences, plain(1))
