"""The phrase regulariser: equation 5 of Xu et al. (2018).

A phrase is a word and its head, and its vector is the sum of theirs. Where the words of two phrases are linked and
their heads are too, the pair costs `weight` times the squared distance between the phrases.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.trees import ROOT, Trees
from syntalign.embedding.contexts import Passage
from syntalign.embedding.streams import linked_positions
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.jit import kernel
from syntalign.runtime.simd import LANES, broadcast, load, store


@dataclass(frozen=True)
class PhraseRegulariser:
    trees: Sequence[Trees]
    links: Alignments
    weight: float

    def rows(self, chunk: Chunk, passages: Sequence[Passage], first_rows: Sequence[int]) -> np.ndarray:
        """For each linked pair of phrases whose words were kept: the source word and head, then the target's."""
        ends = linked_positions(self.links, chunk, passages)
        heads = [_heads(*side) for side in zip(self.trees, passages, ends, strict=True)]
        stride = len(passages[1].words)
        aligned = (heads[0] >= 0) & (heads[1] >= 0)
        aligned &= np.isin(heads[0] * stride + heads[1], ends[0] * stride + ends[1], kind="sort")
        columns = [(side, places[aligned]) for side in (0, 1) for places in (ends[side], heads[side])]
        kept = np.all([passages[side].kept.take(places) for side, places in columns], axis=0)
        return np.column_stack([passages[side].words.take(places[kept]) + first_rows[side] for side, places in columns])


def _heads(trees: Trees, passage: Passage, positions: np.ndarray) -> np.ndarray:
    """The positions' heads in the passage, or ROOT."""
    heads = trees.heads.values[passage.first_token : passage.first_token + len(passage.words)].take(positions)
    starts = np.repeat(passage.offsets[:-1], np.diff(passage.offsets)).take(positions)
    return np.where(heads == ROOT, ROOT, starts + heads)


@kernel
def draw_together(words: np.ndarray, phrases: np.ndarray, scale: float) -> None:
    """One gradient step for each row of `PhraseRegulariser.rows`. `scale` is the rate times the weight."""
    width = words.shape[1]
    for number in range(len(phrases)):
        word, head = phrases[number, 0] * width, phrases[number, 1] * width
        other_word, other_head = phrases[number, 2] * width, phrases[number, 3] * width
        for at in range(0, width, LANES):
            source = load(words, word + at) + load(words, head + at)
            target = load(words, other_word + at) + load(words, other_head + at)
            step = broadcast(2 * scale) * (target - source)
            store(words, word + at, load(words, word + at) + step)
            store(words, head + at, load(words, head + at) + step)
            store(words, other_word + at, load(words, other_word + at) - step)
            store(words, other_head + at, load(words, other_head + at) - step)
