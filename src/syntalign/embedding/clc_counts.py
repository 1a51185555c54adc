"""The co-occurrence matrices that `clc` factorises: sparse, with words as rows and contexts as columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.vocabulary import UNKNOWN
from syntalign.embedding.language import Language, Passage
from syntalign.runtime.chunks import split_by_cost

_PAIRS_AT_ONCE = 1 << 24


def cooccurrences(languages: Sequence[Language], links: Alignments | None, window: int) -> dict[tuple[int, int], Any]:
    """A matrix for each side of words and each side of contexts.

    In its own language, a word meets those of its window, each with the weight 1 / distance. In the other, it takes
    the windows of the words linked to it, or without links meets each word of the translation once.
    """
    from scipy.sparse import csr_array

    sizes = [len(language) for language in languages]
    matrices = {(a, b): csr_array((sizes[a], sizes[b]), dtype=np.float64) for a in (0, 1) for b in (0, 1)}
    lengths = [language.text.tokens.lengths for language in languages]
    window = min(window, max(1, *(side.max(initial=0) for side in lengths)))
    alignable = Bitext(*(language.text for language in languages)).alignable_lengths()[0] > 0
    random = np.random.default_rng(0)
    for chunk in split_by_cost(2 * window * np.maximum(*lengths), _PAIRS_AT_ONCE):
        passages = [language.passage(chunk, random) for language in languages]
        linked = None if links is None else _linked_positions(links[chunk.start : chunk.stop], passages)
        for side, other in ((0, 1), (1, 0)):
            words = passages[side].words
            windows = _windows(passages[side], window, sizes[side])
            matrices[side, side] += _incidence(words, np.arange(len(words)), sizes[side], len(words)) @ windows
            if linked is not None:
                guests = passages[other].words[linked[other]]
                matrices[other, side] += _incidence(guests, linked[side], sizes[other], len(words)) @ windows
        if links is None:
            usable = alignable[chunk.start : chunk.stop]
            source, target = (_bags(passage, usable, size) for passage, size in zip(passages, sizes, strict=True))
            matrices[0, 1] += source @ target.T
    if links is None:
        matrices[1, 0] = matrices[0, 1].T
    return matrices


def _linked_positions(links: Alignments, passages: Sequence[Passage]) -> list[np.ndarray]:
    pairs = links.pair_numbers()
    return [passage.offsets[pairs] + links.links[:, side] for side, passage in enumerate(passages)]


def _incidence(words: np.ndarray, places: np.ndarray, word_count: int, place_count: int) -> Any:
    """Words by places: how often each known word is listed with each place."""
    from scipy.sparse import csr_array

    known = words != UNKNOWN
    entries = (np.ones(np.count_nonzero(known)), (words[known], places[known].astype(np.int32)))
    return csr_array(entries, (word_count, place_count))


def _sentence_numbers(passage: Passage) -> np.ndarray:
    return np.repeat(np.arange(len(passage.offsets) - 1, dtype=np.int32), np.diff(passage.offsets))


def _bags(passage: Passage, usable: np.ndarray, size: int) -> Any:
    """Words by sentences."""
    sentences = _sentence_numbers(passage)
    return _incidence(np.where(usable[sentences], passage.words, UNKNOWN), sentences, size, len(usable))


def _windows(passage: Passage, window: int, size: int) -> Any:
    """Tokens by the words around them."""
    from scipy.sparse import csr_array

    def around(values: np.ndarray) -> np.ndarray:
        padded = np.pad(values, (window, window + 1), constant_values=UNKNOWN)
        return np.lib.stride_tricks.sliding_window_view(padded, 2 * window + 1)[:-1]

    sentences, words = _sentence_numbers(passage), around(passage.words)
    inside = (around(sentences) == sentences[:, None]) & (words != UNKNOWN)
    inside[:, window] = False
    weights = np.broadcast_to(1 / np.maximum(np.abs(np.arange(-window, window + 1)), 1), words.shape)
    starts = np.append(0, np.cumsum(inside.sum(axis=1))).astype(np.int32)
    return csr_array((weights[inside], words[inside], starts), (len(words), size))
