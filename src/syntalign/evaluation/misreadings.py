"""Signs that two sets of links describe the same sentences in different ways."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from syntalign.data.alignments import Alignments, Gold
from syntalign.data.link_file import LinkFile
from syntalign.data.link_sets import picked
from syntalign.evaluation.links import error_rate

# Points of AER that another reading must gain to be worth a word.
_CLEAR_GAIN = 10
_PAIRS_LOOKED_AT = 2000


class Reading(NamedTuple):
    """What may be true of the links, compared with the gold."""

    position_offset: int = 0  # 1 if they count from 1 and the gold from 0; -1 the other way round.
    inverted: bool = False
    line_offset: int = 0  # The pair of the links that belongs to the gold's first.


class Misreading(NamedTuple):
    reading: Reading
    aer: float
    aer_as_read: float


def find_misreading(gold: LinkFile, links: LinkFile) -> Misreading | None:
    """The reading under which the links agree far better with the gold, if there is one."""
    sample = gold.covering(gold.first_number, min(len(gold), _PAIRS_LOOKED_AT)).gold()
    rates = {reading: _rate(sample, links, reading) for reading in _readings(len(links) - len(gold))}
    best = min(rates, key=rates.__getitem__)
    return Misreading(best, rates[best], rates[Reading()]) if rates[best] <= rates[Reading()] - _CLEAR_GAIN else None


def _readings(extra_pairs: int) -> Iterator[Reading]:
    for inverted in (False, True):
        for position_offset in (0, -1, 1):
            yield Reading(position_offset, inverted)
    for line_offset in (1, -1, max(extra_pairs, 0)):
        yield Reading(line_offset=line_offset)


def _rate(gold: Gold, links: LinkFile, reading: Reading) -> float:
    found = links.covering(links.first_number + reading.line_offset, len(gold.sure)).links
    found = picked(found, np.flatnonzero(found.links.min(axis=1) >= reading.position_offset))
    moved = found.links - np.int32(reading.position_offset)
    return error_rate(gold, Alignments(moved[:, ::-1] if reading.inverted else moved, found.offsets))
