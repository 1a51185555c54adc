"""Texts of any length. Each is aligned once however often it repeats, and a long one a sentence at a time."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from hashlib import blake2b
from itertools import pairwise
from math import prod

import numpy as np

from syntalign.data.bitext import Bitext
from syntalign.data.raw_sentences import RawSentences
from syntalign.documents.splitting import sentence_cuts
from syntalign.linking.source import LinkSource
from syntalign.projection.placing import Mark, Place, Placer
from syntalign.runtime.progress import progress
from syntalign.sentence_alignment.aligning import align_documents
from syntalign.sentence_alignment.beads import Beads, DocumentSentences
from syntalign.text.spans import Span, sentence_spans

# In characters. A shorter text is aligned whole, and an unsure cut is made only to keep a piece from getting too long.
_SHORT, _LONG = 200, 1200
_SURE = 0.9
_TEXTS_THAT_LEARN_TOGETHER = 1000

# Where a piece starts in the text and in its translation.
_Cut = tuple[int, int]


class Passages:
    """Add every record, call `place`, and then ask for each record's places."""

    def __init__(self, *, as_given: bool) -> None:
        """With `as_given`, each record is one pair, since links or trees were made for that."""
        self._as_given = as_given
        self._texts = RawSentences(), RawSentences()
        self._numbers: dict[bytes, int] = {}
        self._of_record, self._first_mark = array("q"), array("q", [0])
        self._marks = array("q"), array("q"), array("q")  # Starts, ends and layers.
        self._first_piece, self._starts = array("q", [0]), (array("q"), array("q"))

    def add(self, source: str, target: str, marks: Sequence[Mark]) -> None:
        number = len(self._texts[0])
        if not self._as_given:
            digest = blake2b(f"{len(source)} {source}{target}".encode(), digest_size=16).digest()
            number = self._numbers.setdefault(digest, number)
        if number == len(self._texts[0]):
            self._texts[0].append(source)
            self._texts[1].append(target)
        self._of_record.append(number)
        self._first_mark.append(self._first_mark[-1] + len(marks))
        for mark in marks:
            for column, value in zip(self._marks, (mark.start, mark.end, hash(mark.layer)), strict=True):
                column.append(value)

    def place(
        self,
        read: Callable[[RawSentences, RawSentences], Bitext],
        linking: LinkSource,
        languages: Sequence[str | None],
        *,
        whole_tokens: bool,
    ) -> None:
        """`read` tokenizes the pieces."""
        self._numbers.clear()
        pieces = RawSentences(), RawSentences()
        for number, cuts in enumerate(self._cuts(languages, linking.threads)):
            self._first_piece.append(self._first_piece[-1] + len(cuts))
            for side, starts in enumerate(zip(*cuts, strict=True)):
                text = self._texts[side][number]
                self._starts[side].extend(starts)
                for start, end in pairwise([*starts, len(text)]):
                    pieces[side].append(text[start:end])
        self._bitext = read(*pieces)
        parts, self._first_part = array("q"), array("q", [0])
        for record, number in enumerate(self._of_record):
            for mark in range(self._first_mark[record], self._first_mark[record + 1]):
                parts.extend(value for part in self._parts(number, mark) for value in part)
                self._first_part.append(len(parts) // 4)
        distinct, of_part = np.unique(np.array(parts, np.int64).reshape(-1, 4), axis=0, return_inverse=True)
        self._of_part, self._places = of_part.ravel(), np.zeros((len(distinct), 4))
        edges = distinct[:, 0].searchsorted(np.arange(len(self._bitext) + 1))
        marks = (
            [Mark(row[1], row[2], layer=row[3]) for row in distinct[slice(*own)].tolist()] for own in pairwise(edges)
        )
        placer = Placer(self._bitext, linking)
        with progress("Projecting", len(self._bitext)) as advance:
            for piece, places in enumerate(placer.places(marks, whole_tokens=whole_tokens)):
                for row, place in enumerate(places, edges[piece]):
                    shift = self._starts[1][piece]
                    self._places[row] = place.start + shift, place.end + shift, place.confidence, place.is_lost
                advance(1)

    def places(self, record: int) -> Callable[[Mark], Place]:
        """A mark over several sentences reaches from the first place of its parts to the last."""
        found = {}
        for mark in range(self._first_mark[record], self._first_mark[record + 1]):
            parts = self._places[self._of_part[self._first_part[mark] : self._first_part[mark + 1]]].tolist()
            starts, ends, confidences, lost = zip(*([part for part in parts if not part[3]] or parts[:1]), strict=True)
            place = Place(int(min(starts)), int(max(ends)), prod(confidences) * len(starts) / len(parts), all(lost))
            found[tuple(column[mark] for column in self._marks)] = place
        return lambda mark: found[mark.start, mark.end, hash(mark.layer)]

    def tokens(self, record: int) -> list[Span]:
        """Those of its translation."""
        number, shifts = self._of_record[record], self._starts[1]
        return [
            (start + shifts[piece], end + shifts[piece])
            for piece in range(self._first_piece[number], self._first_piece[number + 1])
            for start, end in sentence_spans(self._bitext.target, piece)
        ]

    def _parts(self, number: int, mark: int) -> Iterator[tuple[int, int, int, int]]:
        """A piece that the mark touches, its start and end there, and its layer."""
        (start, end, layer), starts = (column[mark] for column in self._marks), self._starts[0]
        own = self._first_piece[number], self._first_piece[number + 1]
        first = bisect_right(starts, start, *own) - 1
        stop = max(bisect_left(starts, end, *own), first + 1)
        for piece in range(first, stop):
            last = end if piece + 1 == stop else starts[piece + 1]
            yield piece, max(start - starts[piece], 0), last - starts[piece], layer

    def _cuts(self, languages: Sequence[str | None], threads: int | None) -> Iterator[list[_Cut]]:
        count = len(self._texts[0])
        rounds = -(-count // _TEXTS_THAT_LEARN_TOGETHER)
        for first, stop in pairwise(count * each // rounds for each in range(rounds + 1)):
            found: dict[int, list[Sequence[int]]] = {}
            documents = []
            for number in () if self._as_given else range(first, stop):
                texts = [side[number] for side in self._texts]
                if len(texts[0]) > _SHORT and texts[1].strip():
                    cuts = [sentence_cuts(*each) for each in zip(texts, languages, strict=True)]
                    if min(map(len, cuts)) > 2:
                        found[number] = cuts
                        documents.append((_sentences(texts[0], cuts[0]), _sentences(texts[1], cuts[1])))
            beads = dict(zip(found, align_documents(documents, threads=threads), strict=True))
            for number in range(first, stop):
                yield _shared_cuts(*found[number], beads=beads[number]) if number in found else [(0, 0)]


def _sentences(text: str, cuts: Sequence[int]) -> DocumentSentences:
    return DocumentSentences([" ".join(text[start:end].split()) for start, end in pairwise(cuts)])


def _shared_cuts(source: Sequence[int], target: Sequence[int], *, beads: Beads) -> list[_Cut]:
    """Of each side's own cuts, those at which both can be cut. A sentence with no partner joins its neighbours."""
    if beads.parallel:
        corners, is_paired = beads.corners.tolist(), [bool(bead.source and bead.target) for bead in beads]
        chances = [
            (source[i], target[j], max(beads.confidences[k - 1 : k + 1]) * (is_paired[k - 1] and is_paired[k]))
            for k, (i, j) in enumerate(corners[1:-1], 1)
        ]
    else:  # The user has said that they are, so lengths decide.
        nearest = (
            min(target[1:-1], key=lambda each: abs(each / target[-1] - cut / source[-1])) for cut in source[1:-1]
        )
        chances = [(cut, other, 0.0) for cut, other in zip(source[1:-1], nearest, strict=True)]
    cuts, chances = [(0, 0)], [each for each in chances if 0 < each[0] < source[-1] and 0 < each[1] < target[-1]]
    waiting: list[tuple[int, int, float]] = []
    for start, other, chance in [*chances, (source[-1], target[-1], 1.0)]:
        while waiting and start - cuts[-1][0] > _LONG:
            cuts.append(max(reversed(waiting), key=lambda each: each[2])[:2])
            waiting = [each for each in waiting if each[0] > cuts[-1][0] and each[1] > cuts[-1][1]]
        if start > cuts[-1][0] and other > cuts[-1][1]:
            cuts, waiting = (
                ([*cuts, (start, other)], []) if chance >= _SURE else (cuts, [*waiting, (start, other, chance)])
            )
    return cuts[:-1]
