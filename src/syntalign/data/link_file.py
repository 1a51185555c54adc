"""Links as a file gives them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from syntalign.data.alignments import Alignments, Gold
from syntalign.data.bitext import Bitext
from syntalign.data.link_sets import distinct_order, take_links
from syntalign.errors import InputError

# Positions are int32, and may still be moved to base 1.
LARGEST_POSITION = 2**31 - 2
_PAIRS_THAT_SHOW_THE_BASE = 3

# What a reader calls for a bad line; it reads on if the call returns.
OnFault = Callable[[InputError], None]


def raise_fault(error: InputError) -> None:
    raise error


@dataclass(frozen=True, eq=False)
class LinkFile:
    """Links from 0, sorted and distinct once `normalized`, with whatever else their file says."""

    name: str
    links: Alignments
    sure: np.ndarray  # For each link; the others are only possible.
    format: str = "pharaoh"
    base: int = 0  # What the file calls a sentence's first position.
    lines: np.ndarray | None = None  # Each link's line, unless pair k is on line k + 1.
    first_number: int = 1  # What the file calls its first pair.
    text: Bitext | None = None

    def __len__(self) -> int:
        return len(self.links)

    @classmethod
    def all_sure(cls, name: str, links: Alignments) -> "LinkFile":
        return cls(name, links, np.ones(len(links.links), bool))

    def gold(self) -> Gold:
        return Gold(self.only_sure().links, self.links)

    def only_sure(self) -> "LinkFile":
        return self if self.sure.all() else self._picked(np.flatnonzero(self.sure))

    def normalized(self) -> "LinkFile":
        """Sort the links and drop repeats. A link given as both sure and possible is sure."""
        file = self if self.sure.all() else self._picked(np.lexsort((~self.sure, self.links.pair_numbers())))
        order = distinct_order(file.links)
        return file if order is None else file._picked(order)

    def inverted(self) -> "LinkFile":
        links = Alignments(self.links.links[:, ::-1], self.links.offsets, self.links.scores)
        return replace(self, links=links, text=None if self.text is None else self.text.swapped()).normalized()

    def covering(self, first_number: int, pairs: int) -> "LinkFile":
        """The links of so many pairs from that number on; pairs that the file does not reach get none."""
        wanted = np.arange(pairs + 1) + (first_number - self.first_number)
        offsets = self.links.offsets[wanted.clip(0, len(self))]
        kept = self._picked(np.arange(offsets[0], offsets[-1]))
        links = Alignments(kept.links.links, offsets - offsets[0], kept.links.scores)
        return replace(kept, links=links, first_number=first_number, text=None)

    def seems_one_based(self) -> bool:
        """Whether links that were read from 0 never use it, although there are enough of them to expect that."""
        linked_pairs = np.count_nonzero(np.diff(self.links.offsets))
        enough = linked_pairs >= _PAIRS_THAT_SHOW_THE_BASE
        return bool(self.format == "pharaoh" and self.base == 0 and enough and self.links.links.min() > 0)

    def line_of(self, link: int) -> int:
        if self.lines is not None:
            return int(self.lines[link])
        return int(np.searchsorted(self.links.offsets, link, side="right"))

    def _picked(self, numbers: np.ndarray) -> "LinkFile":
        lines = None if self.lines is None else self.lines[numbers]
        return replace(self, links=take_links(self.links, numbers), sure=self.sure[numbers], lines=lines)
