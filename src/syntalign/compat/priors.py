"""Pseudo-counts from an aligned corpus, counted as eflomal counts them."""

from collections.abc import Iterator

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.data.priors import Priors


def count_priors(bitext: Bitext, forward: Alignments, reverse: Alignments) -> Priors:
    """Count links that fit the text. Word pairs come from the forward links, and nothing is counted for NULL."""
    source, target = bitext.source, bitext.target
    linked = source.tokens.values[_tokens(source, forward, 0)], target.tokens.values[_tokens(target, forward, 1)]
    return Priors(
        lexical={(source.vocabulary[i], target.vocabulary[j]): count for i, j, count in _count_pairs(*linked)},
        forward_jumps=_jumps(source, forward, 0),
        reverse_jumps=_jumps(target, reverse, 1),
        source_fertility=_fertilities(source, forward, 0),
        target_fertility=_fertilities(target, reverse, 1),
    )


def _tokens(text: Text, links: Alignments, side: int) -> np.ndarray:
    """Where in the whole text each link's token on that side stands."""
    tokens: np.ndarray = text.tokens.offsets[links.pair_numbers()] + links.links[:, side]
    return tokens


def _count_pairs(first: np.ndarray, second: np.ndarray) -> Iterator[tuple[int, int, int]]:
    keys, counts = np.unique(first.astype(np.int64) << 32 | second, return_counts=True)
    return zip((keys >> 32).tolist(), (keys & 0xFFFFFFFF).tolist(), counts.tolist(), strict=True)


def _fertilities(text: Text, links: Alignments, side: int) -> dict[tuple[str, int], float]:
    tokens, fertilities = np.unique(_tokens(text, links, side), return_counts=True)
    counted = _count_pairs(text.tokens.values[tokens], fertilities)
    return {(text.vocabulary[word], fertility): count for word, fertility, count in counted}


def _jumps(text: Text, links: Alignments, side: int) -> dict[int, float]:
    """The steps through `text` while the other side is read in order, from before its first word to past its last.

    A word with several links is entered at the first of them in the file, and left from the last.
    """
    pairs = links.pair_numbers()
    order = np.lexsort((links.links[:, 1 - side], pairs))
    positions, generated = links.links[order, side], links.links[order, 1 - side]
    starts_pair = np.diff(pairs, prepend=-1) != 0
    starts_word = starts_pair | (np.diff(generated, prepend=-1) != 0)
    steps = positions - np.where(starts_pair, -1, np.roll(positions, 1))
    last_positions = np.full(len(links), -1)
    linked = np.diff(links.offsets) > 0
    last_positions[linked] = positions[links.offsets[1:][linked] - 1]
    jumps, counts = np.unique(np.append(steps[starts_word], text.tokens.lengths - last_positions), return_counts=True)
    return dict(zip(jumps.tolist(), counts.tolist(), strict=True))
