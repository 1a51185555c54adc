"""How alike two languages order their words: section 4.3 of Xu et al. (2018).

Take a link, and a neighbour of one of its words: another word of the sentence, at most `window` positions away. The
neighbour is kept if it is linked to a neighbour of the link's other word. The measure is the share that are kept.
"""

from dataclasses import dataclass

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.ragged import offsets_from
from syntalign.errors import InputError
from syntalign.runtime.chunks import split_by_cost
from syntalign.runtime.jit import kernel

WINDOW = 5

_TOKENS_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class WordOrder:
    """`kept` is the percentage of linked words' `neighbours` that are linked into the partner's window.

    Neighbours without links lower it, so it depends on the aligner. `kept_of_linked` leaves those out.
    """

    kept: float
    kept_of_linked: float
    neighbours: int
    links: int
    window: int


def word_order(bitext: Bitext, links: Alignments, window: int = WINDOW) -> WordOrder:
    total, linked, kept = count_neighbours(bitext, links, int(window))
    if not linked:
        raise InputError("no linked word has a linked neighbour, so there is no order to compare")
    return WordOrder(100 * kept / total, 100 * kept / linked, total, len(links.links), int(window))


def count_neighbours(bitext: Bitext, alignments: Alignments, window: int) -> tuple[int, ...]:
    """All, linked and kept neighbours, over both ends of all links. The links must fit the text."""
    counts = np.zeros(3, np.int64)
    for side, text in enumerate((bitext.source, bitext.target)):
        for start, stop in split_by_cost(text.tokens.lengths, _TOKENS_AT_ONCE):
            links = alignments[start:stop]
            sentences = text.tokens.offsets[start : stop + 1] - text.tokens.offsets[start]
            tokens = sentences[links.pair_numbers()] + links.links[:, side]
            partners = links.links[np.argsort(tokens, kind="stable"), 1 - side]
            _count(sentences, offsets_from(np.bincount(tokens, minlength=sentences[-1])), partners, window, counts)
    return tuple(counts.tolist())


@kernel
def _count(sentences: np.ndarray, firsts: np.ndarray, partners: np.ndarray, window: int, counts: np.ndarray) -> None:
    """Add one side's neighbours to `counts`. Token t is linked to `partners[firsts[t]:firsts[t + 1]]`."""
    total = linked = kept = 0
    for sentence in range(len(sentences) - 1):
        start, stop = sentences[sentence], sentences[sentence + 1]
        for token in range(start, stop):
            for link in range(firsts[token], firsts[token + 1]):
                for neighbour in range(max(token - window, start), min(token + window + 1, stop)):
                    if neighbour == token:
                        continue
                    total += 1
                    linked += firsts[neighbour] < firsts[neighbour + 1]
                    for other in range(firsts[neighbour], firsts[neighbour + 1]):
                        if 0 < abs(partners[other] - partners[link]) <= window:
                            kept += 1
                            break
    counts[0] += total
    counts[1] += linked
    counts[2] += kept
