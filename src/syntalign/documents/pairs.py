"""The sentences of documents, paired."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np

from syntalign.data.frames import frame_of_records
from syntalign.runtime.output import PathName
from syntalign.sentence_alignment.beads import Bead, Beads
from syntalign.text.languages import base_of

if TYPE_CHECKING:
    from syntalign.documents.splitting import Document

_SHOWN_PAIRS = 10


@dataclass(frozen=True, slots=True)
class SentencePair:
    """Text and its translation, each one sentence or several. A sentence without a partner has an empty other side.

    `confidence` is the chance that just these sentences belong together. A place reads like "page 3" or "line 4-5".
    """

    source: str
    target: str
    confidence: float
    source_file: str
    source_place: str
    target_file: str
    target_place: str

    def __iter__(self) -> Iterator[str]:
        """So that `for source, target in pairs` works."""
        return iter((self.source, self.target))


class AlignedDocuments(NamedTuple):
    path: str  # Of the source, as the user named it.
    source: "Document"
    target: "Document"
    beads: Beads

    def pair(self, bead: Bead) -> SentencePair:
        source, target = self.source, self.target
        return SentencePair(
            source.text(bead.source),
            target.text(bead.target),
            round(bead.confidence, 3),
            source.name,
            source.place(bead.source),
            target.name,
            target.place(bead.target),
        )

    def bead(self, number: int) -> Bead:
        (i, j), (next_i, next_j) = self.beads.corners[number : number + 2].tolist()
        return Bead(range(i, next_i), range(j, next_j), float(self.beads.confidences[number]))

    def filled(self) -> np.ndarray:
        """For each bead, how many sentences of each side it has. Blank lines are none."""
        sides = zip((self.source, self.target), self.beads.corners.T, strict=True)
        return np.stack([np.diff(np.searchsorted(side.filled, corners)) for side, corners in sides], axis=1)


@dataclass(frozen=True, eq=False, repr=False)
class SentencePairs(Sequence[SentencePair]):
    """What `sentences` found: a `SentencePair` for each sentence that has a partner. It serves as a corpus anywhere.

    `unmatched_files` are the files of two folders that have no partner.
    """

    _documents: Sequence[AlignedDocuments]
    unmatched_files: Sequence[PathName] = ()
    files: Sequence[PathName] = ()  # All that were read.

    @property
    def languages(self) -> tuple[str | None, str | None]:
        """Of the source and the target; None where that is unknown, or differs among the files."""
        return shared_languages([(each.source, each.target) for each in self._documents])

    @property
    def unpaired(self) -> list[SentencePair]:
        """The sentences without a partner, each with an empty other side."""
        found = ((each, np.flatnonzero(np.count_nonzero(each.filled(), axis=1) == 1)) for each in self._documents)
        return [each.pair(each.bead(number)) for each, numbers in found for number in numbers.tolist()]

    @cached_property
    def confidences(self) -> np.ndarray:
        """One for each pair."""
        return np.concatenate([each.beads.confidences[each.filled().all(axis=1)] for each in self._documents])

    def everything(self) -> Iterator[SentencePair]:
        """The pairs and the sentences without a partner, in the documents' order."""
        pairs = (each.pair(bead) for each in self._documents for bead in each.beads)
        return (pair for pair in pairs if pair.source or pair.target)

    def to_frame(self, library: str | None = None) -> Any:
        """A row for each pair. `library` is "pandas", "polars" or "pyarrow"; by default the first that is installed."""
        return frame_of_records(list(map(astuple, self)), SentencePair, library)

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[SentencePair]:
        return (pair for pair in self.everything() if pair.source and pair.target)

    @overload
    def __getitem__(self, index: int) -> SentencePair: ...
    @overload
    def __getitem__(self, index: slice) -> list[SentencePair]: ...
    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[number] for number in range(len(self))[index]]
        document, bead = self._rows[range(len(self))[index]].tolist()
        return self._documents[document].pair(self._documents[document].bead(bead))

    def __repr__(self) -> str:
        return f"<SentencePairs: {len(self):,} pair{'s' * (len(self) != 1)}>"

    def __str__(self) -> str:
        shown = [f"{pair.confidence:.2f}  {pair.source}\n      {pair.target}" for pair in islice(self, _SHOWN_PAIRS)]
        return "\n".join([repr(self), *shown, *["..."] * (len(self) > _SHOWN_PAIRS)])

    @cached_property
    def _rows(self) -> np.ndarray:
        """The document and the bead of each pair."""
        beads = [np.flatnonzero(each.filled().all(axis=1)) for each in self._documents]
        return np.stack([np.repeat(np.arange(len(beads)), list(map(len, beads))), np.concatenate(beads)], axis=1)


def shared_languages(documents: Sequence[tuple["Document", "Document"]]) -> tuple[str | None, str | None]:
    """Of several varieties, it is what they share."""

    def shared(side: int) -> str | None:
        codes = {pair[side].language for pair in documents}
        codes = codes if len(codes) == 1 else {code and base_of(code) for code in codes}
        return codes.pop() if len(codes) == 1 else None

    return shared(0), shared(1)
