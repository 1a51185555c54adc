"""What a model knows of one language's words: how common they are, and which words of the other they translate."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from syntalign.alignment.joint.model import JointModel
from syntalign.alignment.joint.table import ONE_LINK
from syntalign.data.vocabulary import Vocabulary


class Translations:
    """The words of one side of a model, and their links to those of the other."""

    def __init__(self, words: Vocabulary, occurrences: np.ndarray, links: csr_array) -> None:
        self.words, self.occurrences, self.links = words, occurrences, links

    @classmethod
    def of_both_sides(cls, model: JointModel) -> tuple["Translations", "Translations"]:
        sources, targets, counts = model.pairs
        # One link may be that of the very pair that is being judged.
        kept = counts > ONE_LINK
        shape = len(model.source.words), len(model.target.words)
        links = csr_array((counts[kept] / ONE_LINK - 1, (sources[kept], targets[kept])), shape)
        return (
            cls(model.source.words, model.source.occurrences, links),
            cls(model.target.words, model.target.occurrences, links.T.tocsr()),
        )

    def share(self, words: Sequence[str]) -> np.ndarray:
        """How much of the training text each word makes up."""
        return np.append(self.occurrences, 0)[self.words.ids(words)] / self.occurrences.sum()
