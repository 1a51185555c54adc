"""The page of `check`. assets/findings.js reads its data."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import Any

from syntalign.data.findings import KINDS, Finding
from syntalign.report.page import fact, page_html, plain_sides
from syntalign.report.pairs import file_names, visible
from syntalign.report.units import marked_text, unit_of

MOST_OF_A_KIND = 20_000

_LONGEST_REASON = 1000
# A reason may end by naming another file, whose folders are nobody's business who is sent the page.
_OTHER_FILE = re.compile(r"(\bline [\d,]+ of )([^\"]+)$")


def findings_page(
    findings: Iterable[Finding], *, title: str, pairs: int, languages: Sequence[str | None] = (None, None)
) -> str:
    """So many `pairs` were checked. Past the first of each kind, findings are only counted."""
    counts: Counter[str] = Counter()
    held, flagged = [], bytearray(pairs)
    for finding in findings:
        counts[finding.kind] += 1
        flagged[finding.pair] = 1
        if counts[finding.kind] <= MOST_OF_A_KIND:
            held.append(finding)
    total, names = counts.total(), file_names(finding.file for finding in held)
    notes = ["This page holds every finding."]
    if len(held) < total:
        notes = [
            f"This page holds {len(held):,} of the {total:,} findings.",
            f"They are the first {MOST_OF_A_KIND:,} of each kind. A table, such as -o findings.csv, has them all.",
        ]
    contents = {
        "facts": [fact(pairs, "pair"), (f"{flagged.count(1):,}", "with findings"), fact(total, "finding")],
        "notes": notes,
        "sides": plain_sides(languages),
        "kinds": [[kind, heading, counts[kind]] for kind, heading in KINDS.items() if counts[kind]],
        "findings": [_record(finding, names) for finding in held],
    }
    return page_html(title, contents)


def _record(finding: Finding, names: dict[str, str]) -> list[Any]:
    texts = [marked_text(finding.source, finding.source_spans), marked_text(finding.target, finding.target_spans)]
    reason = _OTHER_FILE.sub(lambda match: match[1] + names.get(match[2], PurePath(match[2]).name), finding.reason)
    return [finding.kind, *unit_of(finding, names, finding.line), visible(reason, _LONGEST_REASON), texts]
