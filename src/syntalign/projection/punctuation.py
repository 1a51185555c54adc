"""Punctuation at the edges of spans. A translation's span has there what the source's has, and no more."""

import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import takewhile

Run = tuple[int, int]  # The first of a sentence's parts, and the one after the last.

QUOTES = '"“”„‟«»‹›「」『』[]［］【】《》〈〉'
PARENTHESES = "()（）"
STOPS = ".!?:。！？：।؟…"
SINGLE_QUOTES = "'‘’‚`"  # They are apostrophes too, and so need not come in pairs.
ENCLOSING = QUOTES + SINGLE_QUOTES + PARENTHESES

_KINDS = QUOTES + SINGLE_QUOTES, PARENTHESES, ":：", STOPS, ",;、，；،"


@lru_cache(1 << 16)
def is_punctuation(part: str) -> bool:
    """A sign that is read as a word is none."""
    return all(unicodedata.category(sign)[0] == "P" and sign not in "%‰％&§@" for sign in part)


def with_signs(
    run: Run, before: Sequence[str], after: Sequence[str], words: Sequence[str], is_free: Callable[[int], bool]
) -> Run:
    """The run of these words with such signs as the source has `before` and `after` it, from the inside outward.

    It also gets the other half of a bracket that it opens or closes.
    """

    def takes(part: int, sign: str) -> bool:
        return is_free(part) and is_punctuation(words[part]) and kind_of(words[part]) == kind_of(sign)

    start, stop = run
    for sign in before:
        start -= takes(start - 1, sign)
    for sign in after:
        stop += takes(stop, sign)
    for kind in (PARENTHESES, QUOTES) if stop - start > 1 else ():
        if sum(word in kind for word in words[start:stop]) % 2:
            if sum(word in kind for word in words[:start]) % 2:
                start -= takes(start - 1, kind[0])
            else:
                stop += takes(stop, kind[0])
    return start, stop


def is_sentences(run: Run, words: Sequence[str]) -> bool:
    """Whether the run begins a sentence and ends one."""
    before, after = takewhile(is_punctuation, reversed(words[: run[0]])), takewhile(is_punctuation, words[run[1] :])
    return (not run[0] or any(sign in STOPS for sign in before)) and any(sign in STOPS for sign in after)


def sentences_around(run: Run, words: Sequence[str], reach: int) -> Run:
    """The run with each edge moved out to that of its sentence, if at most `reach` words lie between."""

    def is_edge(part: int) -> bool:
        return not 0 <= part < len(words) or words[part] in STOPS

    start = next((run[0] - step for step in range(reach + 1) if is_edge(run[0] - step - 1)), run[0])
    return start, next((run[1] + step for step in range(reach + 1) if is_edge(run[1] + step)), run[1])


def kind_of(sign: str) -> int:
    """Languages differ in the signs that they write for each kind."""
    return next((number for number, kind in enumerate(_KINDS) if sign[:1] in kind), len(_KINDS))


def opens(text: str, place: int) -> bool:
    """Whether a quote or a bracket stands here that encloses what follows it. Languages differ in which one does."""
    sign, before = text[place], text[max(place - 1, 0) : place]
    if (category := unicodedata.category(sign)) in ("Ps", "Pe"):
        return category == "Ps"
    if sign in SINGLE_QUOTES:
        return not before.strip() or before in "([:" or unicodedata.east_asian_width(before) in "WF"
    return sign in QUOTES and sum(map(text[:place].count, QUOTES)) % 2 == 0
