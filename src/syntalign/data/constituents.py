"""Phrase-structure brackets, one set for each sentence of a text."""

from dataclasses import dataclass

import numpy as np

from syntalign.data.ragged import Ragged, check_ids
from syntalign.data.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Constituents:
    """Each row of `spans` is a phrase's first position, the position after its last, and its label, as int32.

    A sentence's phrases nest, and each comes after those inside it. Single words are not listed.
    """

    spans: Ragged
    label_names: Vocabulary

    def check(self, lengths: np.ndarray) -> None:
        """Raise ValueError unless these fit sentences of the given lengths."""
        spans = self.spans.values
        if len(self.spans) != len(lengths) or spans.dtype != np.int32 or spans.shape[1:] != (3,):
            raise ValueError("each sentence needs its own int32 rows of start, stop and label")
        starts, stops, labels = spans.T
        if (starts < 0).any() or (starts >= stops).any() or (stops > np.repeat(lengths, self.spans.lengths)).any():
            raise ValueError("a phrase lies outside its sentence")
        check_ids(labels, len(self.label_names))

    def check_nesting(self) -> None:
        for sentence in range(len(self.spans)):
            outermost: list[tuple[int, int]] = []
            for start, stop, _ in self.spans[sentence].tolist():
                while outermost and start <= outermost[-1][0] and outermost[-1][1] <= stop:
                    outermost.pop()
                if outermost and outermost[-1][1] > start:
                    raise ValueError("phrases cross, or are out of order")
                outermost.append((start, stop))
