"""Scoring links against gold links, after making sure that both speak of the same pairs in the same way."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from syntalign.api.evaluate.cohesion import cohesion_of, read_trees
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Text
from syntalign.data.link_file import LinkFile
from syntalign.errors import InputError, UsageError
from syntalign.evaluation.cohesion import Cohesion
from syntalign.evaluation.links import LinkComparison, LinkScores, compare_systems, error_rate, score_links
from syntalign.evaluation.misreadings import Misreading, find_misreading
from syntalign.formats import naacl
from syntalign.linking.given import Links, as_link_file, check_one_standard_input, notice_base
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log

# Links of unrelated sentences score about 90, and the weakest aligners about 70.
_AER_OF_UNRELATED_TEXT = 80


class _Options(NamedTuple):
    gold_base: int | None
    links_base: int | None
    invert_gold: bool
    encoding: str
    trees: PathName | Text | None
    tree_side: str


def evaluate_links(
    gold: Links,
    links: Links,
    *,
    gold_base: int | None = None,
    links_base: int | None = None,
    invert_gold: bool = False,
    trees: PathName | Text | None = None,
    tree_side: str = "source",
    encoding: str = "utf-8",
) -> LinkScores:
    """Precision, recall, F and alignment error rate, in percent. The gold may cover only the first pairs of the links.

    A base is a file's first position: 0 in Pharaoh files and 1 in NAACL files unless given. `invert_gold` says that
    the gold is (target, source). With one side's `trees`, the result also has the `cohesion` of the scored pairs.
    """
    options = _Options(gold_base, links_base, invert_gold, encoding, trees, tree_side)
    reference, (found,), (cohesion,) = _matched(gold, [links], options)
    return replace(score_links(reference.gold(), found), cohesion=cohesion)


def compare_links(
    gold: Links,
    first: Links,
    second: Links,
    *,
    gold_base: int | None = None,
    links_base: int | None = None,
    invert_gold: bool = False,
    trees: PathName | Text | None = None,
    tree_side: str = "source",
    encoding: str = "utf-8",
    seed: int = 0,
) -> LinkComparison:
    """Score two systems as `evaluate_links` does, with a paired bootstrap interval for their difference in AER."""
    if seed < 0:
        raise UsageError(f"the seed must be 0 or more, not {seed}")
    options = _Options(gold_base, links_base, invert_gold, encoding, trees, tree_side)
    reference, found, cohesions = _matched(gold, [first, second], options)
    result = compare_systems(reference.gold(), found[0], found[1], seed)
    return replace(
        result, first=replace(result.first, cohesion=cohesions[0]), second=replace(result.second, cohesion=cohesions[1])
    )


def _matched(
    gold: Links, systems: list[Links], options: _Options
) -> tuple[LinkFile, list[Alignments], list[Cohesion | None]]:
    """The gold, and each system's links for just its pairs, and their cohesion."""
    check_one_standard_input(gold, *systems, options.trees)
    reference = as_link_file(gold, "the gold", options.gold_base, options.encoding)
    if len(reference.links.links) == 0:
        raise InputError("there are no gold links to score against", reference.name)
    files = [as_link_file(system, "the links", options.links_base, options.encoding) for system in systems]
    reference = naacl.placed(reference.inverted() if options.invert_gold else reference, _count_hint(reference, files))
    files = [_lined_up(file, reference) for file in files]
    reference = _without_surplus_blank_lines(reference, min(map(len, files)))
    if not reference.sure.any():
        log.warning(f"{reference.name} has no sure links, so recall and F are 0.")
    if unlinked := np.count_nonzero(np.diff(reference.links.offsets) == 0):
        log.warning(f"{unlinked:,} pairs have no links in {reference.name}; any link found there counts as wrong.")
    found = [_checked(file, reference, options) for file in files]
    notice_base(reference, options.gold_base, "--gold-base")
    parsed = None if options.trees is None else read_trees(options.trees, options.tree_side, options.encoding)
    return reference, found, [cohesion_of(file, len(reference), parsed) if parsed else None for file in files]


def _count_hint(gold: LinkFile, files: list[LinkFile]) -> int | None:
    """The links' number of pairs, if it shows where numbered gold begins. Pairs past the gold's end are not scored."""
    counts = (len(file) for file in files if file.format != "naacl")
    return next((count for count in counts if count in (len(gold), gold.first_number + len(gold) - 1)), None)


def _lined_up(file: LinkFile, gold: LinkFile) -> LinkFile:
    if file.format != "naacl" or gold.format != "naacl":
        return naacl.placed(file, len(gold))
    first, last = file.first_number, file.first_number + len(file) - 1
    gold_first, gold_last = gold.first_number, gold.first_number + len(gold) - 1
    if last < gold_first or first > gold_last:
        numbers = f"its sentences are numbered {first} to {last}, and those of {gold.name} {gold_first} to {gold_last}"
        raise InputError(f"{numbers}; number them alike", file.name)
    if first < gold_first:
        log.warning(f"{file.name}: sentences before {gold_first} have no gold links and are not scored.")
    return naacl.reaching(file, gold_first, len(gold))


def _without_surplus_blank_lines(gold: LinkFile, pairs: int) -> LinkFile:
    if pairs >= len(gold) or gold.links.offsets[pairs] < gold.links.offsets[-1]:
        return gold
    log.warning(f"{gold.name}: leaving out the {len(gold) - pairs:,} empty lines past the end of the links.")
    return gold.covering(gold.first_number, pairs)


def _checked(file: LinkFile, gold: LinkFile, options: _Options) -> Alignments:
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
        _report(misreading, gold, file, options)
    elif error_rate(gold.gold(), found) > _AER_OF_UNRELATED_TEXT:
        log.warning(f"So few links agree that {gold.name} and {file.name} may be of different sentences or tokens.")
    notice_base(file, options.links_base, "--links-base")
    return found


def _report(misreading: Misreading, gold: LinkFile, file: LinkFile, options: _Options) -> None:
    """Stop where a file plainly counts from 1 and nobody has said otherwise; give notice of anything less certain."""
    position_offset, inverted, line_offset = misreading.reading
    gain = f"AER would be about {misreading.aer:.0f}, not {misreading.aer_as_read:.0f}"
    if line_offset:
        place = f"pair {line_offset + 1:,} of {file.name}" if line_offset > 0 else f"the one before {file.name} begins"
        log.warning(f"The first pair of {gold.name} seems to be {place}: {gain}. Make both start at the same pair.")
        return
    order = " (leave out --invert-gold)" if options.invert_gold else " (--invert-gold)"
    causes = [f"the gold had source and target the other way round{order}"] if inverted else []
    if position_offset:
        suspect, option, base = (
            (gold, "--gold-base", options.gold_base)
            if position_offset < 0
            else (file, "--links-base", options.links_base)
        )
        if base is None and suspect.seems_one_based():
            also = f" and {causes[0]}" if causes else ""
            raise InputError(
                f"no position is 0. If it were 1-based{also}, {gain}; pass {option} 1, or {option} 0 to insist",
                suspect.name,
            )
        causes.append(f"{suspect.name} were 1-based and the other 0-based (--gold-base, --links-base)")
    log.warning(f"{file.name}: {gain}, if {' and '.join(causes)}.")
