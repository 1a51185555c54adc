"""Making sure that two sets of links speak of the same pairs in the same way: by base, order and first line."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from syntalign.data.alignments import Alignments, Gold
from syntalign.data.link_file import LinkFile
from syntalign.data.link_sets import take_links
from syntalign.errors import InputError
from syntalign.evaluation.links import error_rate
from syntalign.formats import naacl
from syntalign.runtime.progress import log

# Points of AER that mending a mismatch must gain to be worth a word.
_CLEAR_GAIN = 10
_PAIRS_LOOKED_AT = 2000
# Links of unrelated sentences score about 90, and the weakest aligners about 70.
_AER_OF_UNRELATED_TEXT = 80


class Mismatch(NamedTuple):
    """How the links may differ from the gold in their conventions."""

    position_offset: int = 0  # 1 if they count from 1 and the gold from 0; -1 the other way round.
    inverted: bool = False
    line_offset: int = 0  # The pair of the links that belongs to the gold's first.


class Misreading(NamedTuple):
    mismatch: Mismatch
    aer: float
    aer_as_read: float


class Conventions(NamedTuple):
    """What the user has said about the files."""

    gold_base: int | None
    links_base: int | None
    invert_gold: bool


def match_to_gold(gold: LinkFile, files: list[LinkFile], stated: Conventions) -> tuple[LinkFile, list[LinkFile]]:
    """The gold and each system's links, starting at the same pair. The links may go on past the gold."""
    if len(gold.links.links) == 0:
        raise InputError("there are no gold links to score against", gold.name)
    gold = naacl.resolve_numbering(gold.inverted() if stated.invert_gold else gold, _count_hint(gold, files))
    files = [_lined_up(file, gold) for file in files]
    gold = _without_surplus_blank_lines(gold, min(map(len, files)))
    if not gold.sure.any():
        log.warning(f"{gold.name} has no sure links, so recall and F are 0.")
    if unlinked := np.count_nonzero(np.diff(gold.links.offsets) == 0):
        log.warning(f"{unlinked:,} pairs have no links in {gold.name}; any link found there counts as wrong.")
    for file in files:
        _check(file, gold, stated)
    return gold, files


def find_misreading(gold: LinkFile, links: LinkFile) -> Misreading | None:
    """The mismatch without which the links would agree far better with the gold, if there is one."""
    sample = gold.covering(gold.first_number, min(len(gold), _PAIRS_LOOKED_AT)).gold()
    rates = {mismatch: _rate(sample, links, mismatch) for mismatch in _mismatches(len(links) - len(gold))}
    best = min(rates, key=rates.__getitem__)
    return Misreading(best, rates[best], rates[Mismatch()]) if rates[best] <= rates[Mismatch()] - _CLEAR_GAIN else None


def _mismatches(extra_pairs: int) -> Iterator[Mismatch]:
    for inverted in (False, True):
        for position_offset in (0, -1, 1):
            yield Mismatch(position_offset, inverted)
    for line_offset in (1, -1, max(extra_pairs, 0)):
        yield Mismatch(line_offset=line_offset)


def _rate(gold: Gold, links: LinkFile, mismatch: Mismatch) -> float:
    found = links.covering(links.first_number + mismatch.line_offset, len(gold.sure)).links
    found = take_links(found, np.flatnonzero(found.links.min(axis=1) >= mismatch.position_offset))
    moved = found.links - np.int32(mismatch.position_offset)
    return error_rate(gold, Alignments(moved[:, ::-1] if mismatch.inverted else moved, found.offsets))


def _count_hint(gold: LinkFile, files: list[LinkFile]) -> int | None:
    """The links' number of pairs, if it shows where numbered gold begins. Pairs past the gold's end are not scored."""
    counts = (len(file) for file in files if file.format != "naacl")
    return next((count for count in counts if count in (len(gold), gold.first_number + len(gold) - 1)), None)


def _lined_up(file: LinkFile, gold: LinkFile) -> LinkFile:
    if file.format != "naacl" or gold.format != "naacl":
        return naacl.resolve_numbering(file, len(gold))
    first, last = file.first_number, file.first_number + len(file) - 1
    gold_first, gold_last = gold.first_number, gold.first_number + len(gold) - 1
    if last < gold_first or first > gold_last:
        numbers = f"its sentences are numbered {first} to {last}, and those of {gold.name} {gold_first} to {gold_last}"
        raise InputError(f"{numbers}; number them alike", file.name)
    if first < gold_first:
        log.warning(f"{file.name}: sentences before {gold_first} have no gold links and are not scored.")
    return naacl.extended(file, gold_first, len(gold))


def _without_surplus_blank_lines(gold: LinkFile, pairs: int) -> LinkFile:
    if pairs >= len(gold) or gold.links.offsets[pairs] < gold.links.offsets[-1]:
        return gold
    log.warning(f"{gold.name}: leaving out the {len(gold) - pairs:,} empty lines past the end of the links.")
    return gold.covering(gold.first_number, pairs)


def _check(file: LinkFile, gold: LinkFile, stated: Conventions) -> None:
    if len(file) < len(gold):
        raise InputError(
            f"there are links for {len(file):,} pairs, and {gold.name} has {len(gold):,}; "
            "each gold pair needs its line, an empty one if it has no links",
            file.name,
        )
    if len(file) > len(gold):
        log.warning(
            f"{gold.name} has {len(gold):,} pairs and {file.name} {len(file):,}; scoring the first {len(gold):,}."
        )
    found = file.links[: len(gold)]
    if len(found.links) == 0:
        log.warning(f"{file.name} has no links for the gold's pairs.")
    elif misreading := find_misreading(gold, file):
        _report(misreading, gold, file, stated)
    elif error_rate(gold.gold(), found) > _AER_OF_UNRELATED_TEXT:
        log.warning(f"So few links agree that {gold.name} and {file.name} may be of different sentences or tokens.")


def _report(misreading: Misreading, gold: LinkFile, file: LinkFile, stated: Conventions) -> None:
    """Stop where a file plainly counts from 1 and nobody has said otherwise; give notice of anything less certain."""
    position_offset, inverted, line_offset = misreading.mismatch
    gain = f"AER would be about {misreading.aer:.0f}, not {misreading.aer_as_read:.0f}"
    if line_offset:
        place = f"pair {line_offset + 1:,} of {file.name}" if line_offset > 0 else f"the one before {file.name} begins"
        log.warning(f"The first pair of {gold.name} seems to be {place}: {gain}. Make both start at the same pair.")
        return
    order = " (leave out --invert-gold)" if stated.invert_gold else " (--invert-gold)"
    causes = [f"the gold had source and target the other way round{order}"] if inverted else []
    if position_offset:
        suspect, option, base = (
            (gold, "--gold-base", stated.gold_base)
            if position_offset < 0
            else (file, "--links-base", stated.links_base)
        )
        if base is None and suspect.seems_one_based():
            also = f" and {causes[0]}" if causes else ""
            raise InputError(
                f"no position is 0. If it were 1-based{also}, {gain}; pass {option} 1, or {option} 0 to insist",
                suspect.name,
            )
        causes.append(f"{suspect.name} were 1-based and the other 0-based (--gold-base, --links-base)")
    log.warning(f"{file.name}: {gain}, if {' and '.join(causes)}.")
