"""Dependency trees, one for each sentence of a text."""

from dataclasses import dataclass

import numpy as np

from syntalign.data.constituents import Constituents
from syntalign.data.ragged import Ragged, check_ids
from syntalign.data.vocabulary import Vocabulary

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
        heads, lengths = self.heads.values, self.heads.lengths
        if not len(heads) == len(self.relations) == len(self.tags):
            raise ValueError("each token needs one head, one relation and one tag")
        if (heads < ROOT).any() or (heads >= np.repeat(lengths.astype(np.int32), lengths)).any():
            raise ValueError("a head lies outside its sentence")
        check_ids(self.relations, len(self.relation_names))
        check_ids(self.tags, len(self.tag_names))
        if self.constituents is not None:
            self.constituents.check(lengths)
