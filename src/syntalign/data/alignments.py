"""Word links for each pair of a corpus."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple, overload

import numpy as np

from syntalign.data.ragged import check_offsets, offsets_from, row_places
from syntalign.runtime.chunks import Chunk, split_long
from syntalign.runtime.mapped import ArrayBuilder, OffsetsBuilder, block_slices

Link = tuple[int, int]


class Alignments:
    """One list of links for each sentence pair. A link is (source position, target position), from 0.

    `alignments[k]` is pair k's links, `alignments[a:b]` the alignments of those pairs, and `confidences(k)` a number
    from 0 to 1 for each link of pair k.
    """

    def __init__(self, links: np.ndarray, offsets: np.ndarray, scores: np.ndarray | None = None) -> None:
        """Wrap flat arrays: int32 links of shape (n, 2), int64 offsets by pair, and a float32 confidence a link."""
        check_offsets(offsets, len(links))
        if (
            links.dtype != np.int32
            or links.shape[1:] != (2,)
            or any(links[span].min() < 0 for span in block_slices(len(links)))
        ):
            raise ValueError("links must be pairs of int32 positions, from 0")
        if scores is not None and scores.shape != (len(links),):
            raise ValueError("each link needs one confidence")
        self.links = np.ascontiguousarray(links)
        self.offsets = offsets
        self.scores = scores

    @classmethod
    def from_lists(cls, pairs: Iterable[Iterable[Link]]) -> "Alignments":
        rows = [sorted(set(map(tuple, links))) for links in pairs]
        flat = np.array([link for row in rows for link in row], np.int32)
        return cls(flat if flat.size else flat.reshape(0, 2), offsets_from([len(row) for row in rows]))

    @classmethod
    def concatenate(cls, parts: Iterable["Alignments"]) -> "Alignments":
        """The parts' pairs in order. A large result lies in a temporary file."""
        rest = iter(parts)
        first = list(islice(rest, 2))
        if len(first) <= 1:
            return first[0] if first else cls.from_lists([])
        links, offsets, scores, scored = ArrayBuilder(np.int32, 2), OffsetsBuilder(), ArrayBuilder(np.float32), True
        for part in chain(first, rest):
            links.add(part.links)
            offsets.add(np.diff(part.offsets))
            if part.scores is None:
                scored = False
            else:
                scores.add(part.scores)
        return cls(links.array(), offsets.array(), scores.array() if scored else None)

    def identity(self) -> object:
        return self.links, self.offsets, self.scores

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, pair: int) -> list[Link]: ...
    @overload
    def __getitem__(self, pair: slice) -> "Alignments": ...
    def __getitem__(self, pair: int | slice) -> "list[Link] | Alignments":
        if not isinstance(pair, slice):
            return [(source, target) for source, target in self.links[self._span(pair)].tolist()]
        return self._taken(*row_places(self.offsets, np.arange(*pair.indices(len(self)))))

    def __iter__(self) -> Iterator[list[Link]]:
        return (self[pair] for pair in range(len(self)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Alignments):
            return NotImplemented
        return np.array_equal(self.offsets, other.offsets) and np.array_equal(self.links, other.links)

    def __repr__(self) -> str:
        return f"<Alignments: {len(self):,} pairs, {len(self.links):,} links>"

    def confidences(self, pair: int) -> list[float] | None:
        """One number for each link of `self[pair]`, or None if these links came without any."""
        return None if self.scores is None else self.scores[self._span(pair)].tolist()

    def inverted(self) -> "Alignments":
        """The same links with source and target exchanged."""
        return Alignments(self.links[:, ::-1], self.offsets, self.scores).sorted()

    def sorted(self) -> "Alignments":
        """Each pair's links in order of source position, then target position."""
        keys = (self.links[:, 1], self.links[:, 0], self.pair_numbers())
        size = 1 + int(self.links.max(initial=0))
        if len(self) * size * size >= 2**63:
            return self._taken(np.lexsort(keys), self.offsets)
        # One key sorts several times faster than three.
        return self._taken(np.argsort((keys[2] * size + keys[1]) * size + keys[0], kind="stable"), self.offsets)

    def chunks(self, links: int) -> list[Chunk]:
        """Runs of pairs with about so many links, a pair itself counting as one."""
        return split_long(len(self), lambda pairs: self.offsets[1:][pairs] - self.offsets[pairs] + 1, links)

    def pair_numbers(self) -> np.ndarray:
        """The pair that each link belongs to."""
        return np.repeat(np.arange(len(self)), np.diff(self.offsets))

    def _span(self, pair: int) -> slice:
        pair = range(len(self))[pair]
        return slice(self.offsets[pair], self.offsets[pair + 1])

    def _taken(self, picked: np.ndarray, offsets: np.ndarray) -> "Alignments":
        return Alignments(
            self.links.take(picked, axis=0), offsets, None if self.scores is None else self.scores[picked]
        )


class Gold(NamedTuple):
    """Reference links. `possible` includes the sure ones."""

    sure: Alignments
    possible: Alignments

    def part(self, start: int, stop: int | None = None) -> "Gold":
        return Gold(self.sure[start:stop], self.possible[start:stop])
