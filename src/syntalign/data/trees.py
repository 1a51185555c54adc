"""Dependency trees, one for each sentence of a text."""

from dataclasses import dataclass

import numpy as np

from syntalign.data.constituents import Constituents
from syntalign.data.ragged import Ragged, check_ids
from syntalign.data.vocabulary import Vocabulary
from syntalign.runtime.mapped import SPAN, release_pages

ROOT = -1


@dataclass(frozen=True, eq=False)
class Trees:
    """For each token: its head's 0-based position in the sentence (or ROOT), its relation to it, and its tag.

    All three are int32 and in the tokens' order. A sentence may have several roots. Readers reject cycles.
    Trees that were read from Penn brackets keep them in `constituents`.
    """

    heads: Ragged
    relations: np.ndarray
    relation_names: Vocabulary
    tags: np.ndarray
    tag_names: Vocabulary
    constituents: Constituents | None = None

    def __post_init__(self) -> None:
        if not len(self.heads.values) == len(self.relations) == len(self.tags):
            raise ValueError("each token needs one head, one relation and one tag")
        for start, stop in self.heads.chunks(SPAN):
            offsets = self.heads.offsets[start : stop + 1]
            heads, lengths = self.heads.values[offsets[0] : offsets[-1]], np.diff(offsets)
            if (heads < ROOT).any() or (heads >= np.repeat(lengths, lengths)).any():
                raise ValueError("a head lies outside its sentence")
            release_pages()
        check_ids(self.relations, len(self.relation_names))
        check_ids(self.tags, len(self.tag_names))
        if self.constituents is not None:
            self.constituents.check(self.heads.lengths)

    def check_shapes(self) -> None:
        """Raise ValueError for a cycle or for crossing phrases, which only trees that no reader made can have."""
        for start, stop in self.heads.chunks(SPAN):
            offsets = self.heads.offsets[start : stop + 1]
            heads, lengths = self.heads.values[offsets[0] : offsets[-1]], np.diff(offsets)
            # The extra last place stands for ROOT, and leads to itself.
            above = np.append(
                np.where(heads == ROOT, ROOT, heads + np.repeat(offsets[:-1] - offsets[0], lengths)), ROOT
            )
            for _ in range(int(lengths.max()).bit_length()):
                above = above[above]
            if (above != ROOT).any():
                raise ValueError("some heads form a cycle")
            release_pages()
        if self.constituents is not None:
            self.constituents.check_nesting()
