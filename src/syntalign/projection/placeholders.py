"""Placeholders that a translation lacks, such as `%s` and `{name}`, and how they stay right in another order."""

import re
from collections.abc import Sequence

import numpy as np

from syntalign.data.bitext import Bitext, Text
from syntalign.data.ragged import offsets_from
from syntalign.runtime.progress import log
from syntalign.text.placeholders import ICU_START, MENU_KEY, NUMBERED, PLACEHOLDER, is_placeholder, twins
from syntalign.text.spans import Span, sentence_spans

_ANY = re.compile(f"(?x) {PLACEHOLDER} | {NUMBERED}")
# These take the next argument, and so their order is their meaning.
_PRINTF = re.compile(r"%(?!\d+\$)[-+#0'I\d.*]*(?:hh|ll|[hlLqjzt])?(?:[diouxXeEfgGcsp@]|<PRI\w+>)")
_FIELD = re.compile(r"\{(?:[!:].*)?\}")
_MOST_NAMED = 10
_TOKENS_AT_ONCE = 1 << 20


def has_placeholder(text: str) -> bool:
    return _ANY.search(text) is not None


class LackingPlaceholders:
    def __init__(self, bitext: Bitext) -> None:
        self._bitext, self._texts = bitext, (bitext.source, bitext.target)
        self._marks = [np.array(list(map(_is_code, text.vocabulary.words)), bool) for text in self._texts]
        self._has_any, tokens = np.zeros(len(bitext), bool), bitext.source.tokens
        for first, stop in tokens.chunks(_TOKENS_AT_ONCE) if self._marks[0].any() else ():
            offsets = tokens.offsets[first : stop + 1]
            counts = offsets_from(self._marks[0][tokens.values[offsets[0] : offsets[-1]]])
            self._has_any[first:stop] = np.diff(counts[offsets - offsets[0]]) > 0
        self._unsure: list[int] = []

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
        is_ordered = any(_in_turn(ours[place]) for place in lacking) and any(_in_turn(ours[place]) for place in kept)
        if len(matched) < len(theirs) or is_ordered:
            self._unsure.append(pair)
            return []
        spans = sentence_spans(self._texts[0], pair)
        return [spans[place] for place in lacking if has_placeholder(ours[place])]

    def report(self) -> None:
        if self._unsure:
            named = "; ".join(self._bitext.pair_name(pair, noun="sentence") for pair in self._unsure[:_MOST_NAMED])
            log.warning(
                "Placeholders are not added to translations whose own ones leave open which are lacking: "
                f"{len(self._unsure):,}. Check {named}{'; and more' * (len(self._unsure) > _MOST_NAMED)}."
            )


def in_new_order(placeholders: Sequence[tuple[int, str]]) -> list[str]:
    """How to write placeholders that had these ranks in the source: `%d` before `%s` may become `%2$d` and `%1$s`."""
    written = [text for _, text in placeholders]
    for pattern, first, form in ((_PRINTF, 1, "{}$"), (_FIELD, 0, "{}")):
        rows = [row for row, text in enumerate(written) if pattern.fullmatch(text)]
        as_given = sorted(rows, key=placeholders.__getitem__)
        if rows == as_given:
            continue
        can_be_numbered = not any("*" in written[row] for row in rows)  # A width may be an argument too.
        for number, (row, own) in enumerate(zip(rows, as_given, strict=True), first):
            text = placeholders[own][1]
            if can_be_numbered:
                written[own] = text[0] + form.format(number) + text[1:]
            else:
                written[row] = text
    return written


def _is_code(word: str) -> bool:
    return is_placeholder(word) and not re.fullmatch(MENU_KEY, word)


def _in_turn(placeholder: str) -> bool:
    return bool(_PRINTF.fullmatch(placeholder) or _FIELD.fullmatch(placeholder))


def _found(text: Text, marks: np.ndarray, pair: int) -> dict[int, str]:
    tokens = text.tokens[pair]
    return {place: text.vocabulary[tokens[place]] for place in np.flatnonzero(marks[tokens]).tolist()}
