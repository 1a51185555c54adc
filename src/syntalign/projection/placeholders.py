"""Placeholders that a translation lacks, such as `%s` and `{name}`, and how they stay right in another order."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from syntalign.data.bitext import Bitext, Text
from syntalign.data.ragged import offsets_from
from syntalign.runtime.mapped import mapped_zeros, release_pages
from syntalign.runtime.progress import log
from syntalign.text.placeholders import ICU_START, MENU_KEY, NUMBERED, PLACEHOLDER, is_placeholder, twins
from syntalign.text.spans import Span, sentence_spans, written_sentence

_ANY = re.compile(f"(?x) {PLACEHOLDER} | {NUMBERED}")
# These take the next argument, and so their order is their meaning.
_PRINTF = re.compile(r"%[-+#0'I\d.*]*(?:hh|ll|[hlLqjzt]|I64)?(?:[A-Za-ln-z@]|<PRI\w+>)")  # But for glibc's %m.
_FIELD = re.compile(r"\{(?:[!:].*)?\}")
# The commonest of them, which cannot be mistaken for the escapes of a URL.
ARGUMENT = re.compile(r"%(?:\.\d+)?(?:ll?|z)?[sdiufr@](?![\dA-Fa-f])|\{\}")
# gettext's formats in which they may be given numbers. Python's % operator, Lua and Go have no `%1$s`.
_NUMBERED_PRINTF = frozenset("awk boost c gcc-internal java-printf objc perl php ruby tcl".split())  # noqa: SIM905
_NUMBERED_FIELDS = frozenset(["c++", "python-brace", "rust"])
_DATE = re.compile(r"%-?[HIl][:.]%M|%[Yy]\W%m|%[bB] %-?[de]|%-?[de]\W%[bBm]")
OUT_OF_PLACE = (
    "Placeholders without numbers keep the source's order, which the program needs; "
    "the translation wants another, so reword it"
)
_UNSURE = "Placeholders are not added to translations whose own ones leave open which are lacking"
_MOST_NAMED = 10
_TOKENS_AT_ONCE = 1 << 20


def has_placeholder(text: str) -> bool:
    return _ANY.search(text) is not None


class _NotedPairs:
    """Counts the pairs that a notice is about, and keeps the first few."""

    def __init__(self, what: str) -> None:
        self._what, self._count, self._first = what, 0, list[int]()

    def add(self, pair: int) -> None:
        self._count += 1
        self._first += [pair] * (self._count <= _MOST_NAMED)

    def report(self, bitext: Bitext) -> None:
        if self._count:
            named = "; ".join(bitext.pair_name(pair, noun="sentence") for pair in self._first)
            log.warning(f"{self._what}: {self._count:,}. Check {named}{'; and more' * (self._count > _MOST_NAMED)}.")


class LackingPlaceholders:
    def __init__(self, bitext: Bitext) -> None:
        self._bitext, self._texts = bitext, (bitext.source, bitext.target)
        self._marks = [np.array(list(map(_is_code, text.vocabulary.words)), bool) for text in self._texts]
        self._has_any, tokens = mapped_zeros(len(bitext), bool), bitext.source.tokens
        for first, stop in tokens.chunks(_TOKENS_AT_ONCE) if self._marks[0].any() else ():
            offsets = tokens.offsets[first : stop + 1]
            counts = offsets_from(self._marks[0][tokens.values[offsets[0] : offsets[-1]]])
            self._has_any[first:stop] = np.diff(counts[offsets - offsets[0]]) > 0
            release_pages()
        self._unsure, self.out_of_place = _NotedPairs(_UNSURE), _NotedPairs(OUT_OF_PLACE)

    def of(self, pair: int) -> list[Span]:
        """Their spans in the source. There are none where adding them could give the program a wrong argument."""
        if not self._has_any[pair]:
            return []
        ours = _found(self._texts[0], self._marks[0], pair)
        theirs = list(_found(self._texts[1], self._marks[1], pair).values())
        matched, places = twins(list(ours.values()), theirs), list(ours)
        kept = {places[own] for own, _ in matched}
        lacking = [place for place in ours if place not in kept]
        # A branch of an ICU message may do without its number; and "%%" may have become a word.
        if all(ours[place] == "%%" for place in lacking) or any(
            re.match(f"(?x){ICU_START}", own) for own in ours.values()
        ):
            return []
        if theirs and _DATE.search(written_sentence(self._texts[0], pair)):  # A 24-hour clock has no "%p".
            return []
        is_ordered = any(_in_turn(ours[place]) for place in lacking) and any(_in_turn(ours[place]) for place in kept)
        if len(matched) < len(theirs) or is_ordered:
            self._unsure.add(pair)
            return []
        spans = sentence_spans(self._texts[0], pair)
        return [spans[place] for place in lacking if has_placeholder(ours[place])]

    def report(self) -> None:
        self._unsure.report(self._bitext)
        self.out_of_place.report(self._bitext)


def in_working_order(placeholders: Sequence[tuple[int, str]], formats: Collection[str]) -> tuple[list[str], bool]:
    """How to write placeholders that had these ranks in the source, and whether any had to leave its place.

    `%d` before `%s` becomes `%2$d` and `%1$s` if the message has gettext `formats`, and they all allow it.
    """
    written, have_moved = [text for _, text in placeholders], False
    for pattern, first, form, allowing in ((_PRINTF, 1, "{}$", _NUMBERED_PRINTF), (_FIELD, 0, "{}", _NUMBERED_FIELDS)):
        rows = [row for row, text in enumerate(written) if pattern.fullmatch(text)]
        as_given = sorted(rows, key=placeholders.__getitem__)
        if rows == as_given:
            continue
        # A width may be an argument too.
        is_plain = not any("*" in written[row] or "{" in written[row][1:] for row in rows)
        can_be_numbered = is_plain and bool(formats) and allowing.issuperset(formats)
        have_moved |= not can_be_numbered
        for number, (row, own) in enumerate(zip(rows, as_given, strict=True), first):
            text = placeholders[own][1]
            if can_be_numbered:
                written[own] = text[0] + form.format(number) + text[1:]
            else:
                written[row] = text
    return written, have_moved


def _is_code(word: str) -> bool:
    return is_placeholder(word) and not re.fullmatch(MENU_KEY, word)


def _in_turn(placeholder: str) -> bool:
    return bool(_PRINTF.fullmatch(placeholder) or _FIELD.fullmatch(placeholder))


def _found(text: Text, marks: np.ndarray, pair: int) -> dict[int, str]:
    tokens = text.tokens[pair]
    return {place: text.vocabulary[tokens[place]] for place in np.flatnonzero(marks[tokens]).tolist()}
