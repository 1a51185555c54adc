"""What the sentence aligner takes and gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

CONFIDENT = 0.5  # Above this confidence, a bead is more likely right than wrong.


@dataclass(frozen=True, eq=False)
class DocumentSentences:
    """A document's sentences as they are written. Each kind of evidence has one value for each sentence, or is None."""

    texts: Sequence[str]
    starts_paragraph: Sequence[bool] | None = None  # A heading, cell, list item or cue is a paragraph too.
    kinds: Sequence[str] | None = None  # Such as "heading", "cell" or "item"; they are only compared for equality.
    times: Sequence[tuple[float, float]] | None = None  # Start and end, in seconds.

    def __post_init__(self) -> None:
        for evidence in (self.starts_paragraph, self.kinds, self.times):
            if evidence is not None and len(evidence) != len(self.texts):
                raise ValueError("the evidence does not fit the sentences")

    def __len__(self) -> int:
        return len(self.texts)


class Bead(NamedTuple):
    """Sentences that translate each other, or one sentence without a partner, and the chance that this is exact."""

    source: range
    target: range
    confidence: float


@dataclass(frozen=True, eq=False)
class Beads:
    """The alignment of two documents. Every sentence of both is in exactly one bead, and beads never cross."""

    corners: np.ndarray  # Bead k runs from row k to row k + 1, each a (source, target) number of sentences.
    confidences: np.ndarray
    parallel: bool  # If not, no sentence has a partner.

    def __len__(self) -> int:
        return len(self.confidences)

    def __iter__(self) -> Iterator[Bead]:
        sources, targets = self.corners.T.tolist()
        for k, confidence in enumerate(self.confidences.tolist()):
            yield Bead(range(sources[k], sources[k + 1]), range(targets[k], targets[k + 1]), confidence)
