"""What a program reads in a software string: placeholders, and the frame of an ICU message."""

import re
from collections.abc import Sequence

import numpy as np

from syntalign.data.vocabulary import INVISIBLE, Vocabulary

_LATIN = "[A-Za-zÀ-ɏ]"
_LENGTH = "(?:hh|ll|[hlLqjzt]|I64)"
# A flag needs a width, or a conversion that is usual with it, since "5 %-os" and "5 %-Hürde" are prose.
_PRINTF = rf"""
    % (?: \d{{1,2}}\$ | \([\w .-]{{1,64}}\) )?
    (?: [-+\#0'I]{{0,4}} (?:\d{{1,3}}|\*(?:\d\$)?) | [-+\#'_^](?=[sdefuxXHIlmzj.]) )?
    (?: \.(?:\d{{1,3}}|\*(?:\d\$)?|(?=[fs])) )?
    (?: <PRI\w{{1,12}}> | @ | (?:{_LENGTH}[diouxXfegsc] | [EO]?[A-Za-z]) (?![a-zß-ɏ])
      | (?: (?<!\d) | (?<=[0.]\d) ) (?:{_LENGTH}[dux] | [sdufxc]) )      # A unit may follow: %ds, but not %10da.
"""
_BRACES = r"""
      \{\{\{? [^{}]{1,80} \}\}\}?
    | \{% [^{}]{1,80} %\}
    | [$%\#]\{ [^{}]{1,80} \}
    | \{ \ ? [-$]?[\w.\[\]-]{0,64} (?:![rsa])?
      (?: ,\ ?-?\d+ | ,\ ?(?:number|date|time|spellout|ordinal|duration) (?:,[^{}]{1,40})? )?
      (?: :(?:[^{}]|\{\w*\}){0,40} )? \ ? \}
"""
# For a verbose pattern. After a number, a percent sign means percent.
PLACEHOLDER = rf"""(?:
      (?: (?<!\d) | (?<=%\d) | (?<=\b0)(?=%\#?\d*o\b) )
      (?: %[A-Z_]{{2,64}}% | %[a-z_]{{3,64}}%(?![\w(]) | %\d{{1,2}}![\w.*]{{1,6}}! | %L\d\d? | {_PRINTF} )
    | %%
    | {_BRACES}
    | (?<!\w) \$ (?: \(\w{{1,64}}\) | {_LATIN}\w{{1,63}}\$ | (?:[a-z_]\w{{2}}|[A-Z_]{{4}})\w{{0,60}} )
)"""
# Qt's %1 and %2. Turkish writes percentages so, and `is_numbered_argument` tells the two apart.
NUMBERED = r"(?: (?<!\d) | (?<=%\d) ) %[1-9]\d? (?![.,]?\d)"
# Chinese, Japanese and Korean menus name their key after the text, as in 開く(_O).
MENU_KEY = r"[(（][_&~][A-Za-z0-9][)）]"

_BRANCH = r"\s* (?:=\d+|[\w-]+) \s* \{"
ICU_START = rf"\{{ \s* \w+ \s* , \s* (?:plural|selectordinal|select) \s* , (?:\s*offset:\s*\d+)? {_BRANCH}"
ICU_NEXT_OR_END = rf"\}} (?: {_BRANCH} | \s* \}} )"

_MAY_HOLD_ONE = re.compile("[%{}$(（]")
_CODE = rf"(?x) {ICU_START} | ^{ICU_NEXT_OR_END}$ | {PLACEHOLDER} | {NUMBERED} | {MENU_KEY}"
_POSITION = re.compile(r"(?<=^%)(\d+)\$")
_INVISIBLE = re.compile(rf"[\s{INVISIBLE}]")


def is_numbered_argument(token: str, sentence: str) -> bool:
    """Arguments are numbered from 1, and percentages are not."""
    before = {1, int(token[1:]) - 1} if len(token) == 2 else {int(token[1:]) - 1}
    return any(re.search(rf"%L?{number}(?![.,]?\d)", sentence) for number in before)


def without_placeholders(token: str) -> str:
    return re.sub(_CODE, "", token) if _MAY_HOLD_ONE.search(token) else token


def is_placeholder(token: str) -> bool:
    return bool(_MAY_HOLD_ONE.search(token) and re.fullmatch(_CODE, _INVISIBLE.sub("", token)))


def placeholders_in(vocabulary: Vocabulary) -> np.ndarray:
    """`is_placeholder` of each word. A model of release 0.1.0 knows none."""
    found = vocabulary.holding(_MAY_HOLD_ONE) & (not vocabulary.literal)
    found[found] = [is_placeholder(vocabulary[word]) for word in np.flatnonzero(found).tolist()]
    return found


def twins(source: Sequence[str], target: Sequence[str]) -> list[tuple[int, int]]:
    """Which of two sentences' placeholders stand for the same argument: the second `%s` is `%2$s`."""
    ours, theirs = _by_argument(source), _by_argument(target)
    return [pair for name, places in ours.items() for pair in zip(places, theirs.get(name, ()), strict=False)]


def _by_argument(placeholders: Sequence[str]) -> dict[str, list[int]]:
    """The places of each placeholder, spelled without its position, in the order of the arguments."""
    written = [_INVISIBLE.sub("", token) for token in placeholders]
    positions = [int(found[1]) if (found := _POSITION.search(token)) else 0 for token in written]
    places: dict[str, list[int]] = {}
    for place in sorted(range(len(written)), key=positions.__getitem__):
        places.setdefault(_POSITION.sub("", written[place]), []).append(place)
    return places
