"""Numbers that one side of a pair has and the other lacks, however each language writes them.

Nothing says whether `1,500` or `10.30` is a fraction, so a run of digits has several readings. It is matched if the
other side has any of them.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import NamedTuple

from icu4py.messageformat import MessageFormat

Value = Decimal | str

_DIGITS = re.compile(r"\d+")
_MOST_DIGITS = 18  # Longer runs are codes, and are compared as they stand.
_MOST_GROUPS = 7
MOST_RUNS = 200  # Sentences with more runs of digits are tables, and would take quadratic time.
_GROUPING = re.compile(r" ?[,.'’٬，] ?|[ \xa0\u202f\u2009]")
_POINT = re.compile(r" ?[,.٫·，．] ?")
# Thousands, millions and so on. A billion is not the same everywhere, so any of them may stand for any other.
_SCALE = re.compile(
    r"[ +-]*(?:m[iíı]l|b[iíı]l|tr[iíı]l|mio|mrd|mia|ml[dnr]|md|thous|t[aui]+s[eiíęą]|tys|tuha|tūkst|duiz|ezer"
    r"|м[иі]л|мл[нр]|т[ыи]с|хил|трил|εκατ|δισ|χιλ|ملي|میل|[أآا]ل|هزار|מיל|אל[פף]|हज|मिलि|अरब|ล้าน|พัน"
    r"|(?:[kmb]|bn|bin|mii|juta|ribu|triệu|tỷ|nghìn|ngàn)\b)"
)
_SCALES = {_SCALE: (3, 6, 9, 12), re.compile(" ?(?:lakh|लाख|แสน)"): (5,), re.compile(" ?(?:crore|करोड़)"): (7,)}
_CLOCK = re.compile(r" ?(?:[:.h] ?\d\d|(?:h|u|uhr|uur|heures?|horas?|ore|hod\w*|час\w*)\b|[時时点點시])")
_YEAR_OF_ERA, _BUDDHIST_ERA = re.compile(" ?年"), 543
_YEAR = re.compile(r"\d{4}")
_PERCENT = re.compile(r"(?<=\d) ?(?:p ?\.|pour|por|per) ?100\b")
_BEFORE_CLOCK = re.compile(r"\b(?:kl|klo|klockan|godz|godzinie|alle|las|às|um|saat)\W*$")

_HAN_DIGITS = {
    **dict(zip("〇一二三四五六七八九", range(10), strict=True)),
    **{"零": 0, "两": 2, "兩": 2, "壱": 1, "弐": 2},
}
_HAN_UNITS = {"十": 1, "百": 2, "千": 3, "万": 4, "萬": 4, "亿": 8, "億": 8, "兆": 12}
_HANGUL_UNITS = {"십": 1, "백": 2, "천": 3, "만": 4, "억": 8, "조": 12}
_UNITS = _HAN_UNITS | _HANGUL_UNITS
_HAN = "".join([*_HAN_DIGITS, *_HAN_UNITS])
_NUMERAL_PART = re.compile(rf"\d+(?:,\d{{3}})*(?:\.\d+)?|[{_HAN}{''.join(_HANGUL_UNITS)}]")
_NUMERAL = re.compile(
    rf"(?:(?:\d+(?:,\d{{3}})*(?:\.\d+)?|[{_HAN}]|(?<=[\d십백천])[{''.join(_HANGUL_UNITS)}]) ?(?:[多余] ?)?)+"
)
_HAS_UNIT = re.compile(f"[{_HAN}{''.join(_HANGUL_UNITS)}]")
_ROMAN = re.compile(r"\b(?=[ivx])(x{0,3})(ix|iv|v?i{0,3})(?:e|ème)?\b")
_ROMAN_UNITS = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]

# ICU falls back on the first for a language that lacks one.
_RULE_SETS = ("numbering", "cardinal", "cardinal-masculine", "cardinal-feminine", "cardinal-neuter", "cardinal-native")
_ORDINALS = ("ordinal", "ordinal-masculine", "ordinal-feminine")
_NOT_LETTERS = re.compile(r"[\s\xad\u200b-]")
_WORD = re.compile(r"[^\s\d,.;:!?()\"'’-]+")


class _Reading(NamedTuple):
    value: Value
    runs: range  # The runs of digits that it is made of.
    is_likely: bool = True  # Two unlikely readings do not match: 2.5 is not 5.2.


def unmatched_numbers(source: "Numbers", target: "Numbers") -> tuple[list[str], list[str]]:
    """The numbers at fault on each side, as they are written."""
    sides = source, target
    left = _left_over(source, target)
    # Those that the other side has in no form, in digits or in words.
    lacked = [
        [run for run in runs if not other.has_any(own.values_of(run))]
        for own, other, runs in zip(sides, sides[::-1], left, strict=True)
    ]
    if all(left) and any(lacked):
        return source.written(lacked[0] or left[0]), target.written(lacked[1] or left[1])
    in_digits = source.written(lacked[0]), target.written(lacked[1])
    faults = in_digits[0] or source.words_not_in(target), in_digits[1] or target.words_not_in(source)
    # Chinese and Japanese have numerals in many ordinary words.
    if all(faults) and (any(lacked) or not (source.has_numerals or target.has_numerals)):
        return faults
    return source.written(filter(source.is_quantity, lacked[0])), target.written(filter(target.is_quantity, lacked[1]))


def _left_over(source: "Numbers", target: "Numbers") -> tuple[list[int], list[int]]:
    """The runs of digits that remain when equal readings are paired, the likeliest and longest first."""
    theirs = defaultdict[Value, list[_Reading]](list)
    for reading in target.readings:
        theirs[reading.value] += [reading] if reading.runs else []
    left = set(range(len(source.runs))), set(range(len(target.runs)))
    for likely in (2, 1):
        for one in source.readings:
            for other in theirs.get(one.value, ()) if one.runs and left[0].issuperset(one.runs) else ():
                # The 4 of 4.2 may be a 4 of the other side, but not its 4.0.
                fits = one.is_likely + other.is_likely == likely and (likely == 2 or len(one.runs) == len(other.runs))
                if fits and left[1].issuperset(other.runs):
                    left[0].difference_update(one.runs)
                    left[1].difference_update(other.runs)
                    break
    return sorted(left[0]), sorted(left[1])


class Numbers:
    """Those of one sentence, which is in lower case."""

    def __init__(self, sentence: str, words: "NumberWords") -> None:
        self.sentence, self._words = (sentence := _PERCENT.sub("%", sentence)), words
        self.has_numerals = words.language in ("ja", "ko", "zh", "yue")
        self.runs = list(_DIGITS.finditer(sentence))
        self.readings = sorted([*self._in_digits(), *self._in_numerals()], key=lambda reading: -len(reading.runs))

    def values_of(self, run: int) -> list[Value]:
        """What a run may stand for, alone or with its neighbours. Nothing, if it is the minutes of a full hour."""
        if self.runs[run][0] == "00" and self._gap(run).strip() in (":", ".", "h"):
            return []
        values = [reading.value for reading in self.readings if run in reading.runs and reading.is_likely]
        return values or [self.runs[run][0]]

    def has_any(self, values: list[Value]) -> bool:
        if not values or any(reading.value in values for reading in self.readings if reading.is_likely):
            return True
        return any(self._words.are_in(value, self.sentence) for value in values)

    def words_not_in(self, other: "Numbers") -> list[str]:
        found = ((word, self._words.values.get(word)) for word in _WORD.findall(self.sentence))
        return [word for word, value in found if value and not other.has_any([Decimal(value)])]

    def is_quantity(self, run: int) -> bool:
        """Whether it is neither part of a name or a word, as in R2 and 16進, nor a 1, which may go without saying."""
        found = self.runs[run]
        if self.has_numerals and self.sentence[found.end() :].lstrip()[:1].isalpha():
            return False
        return self._written(run) != "1" and not self.sentence[: found.start()][-1:].isalpha()

    def written(self, runs: Iterable[int]) -> list[str]:
        return list(dict.fromkeys(map(self._written, runs)))

    def _written(self, run: int) -> str:
        """The whole number that a run of digits is part of."""
        runs = self._joined(run, lambda run: self._gap(run) in (",", ".", ":", "'") or self._is_spaced_group(run))
        return self.sentence[self.runs[runs[0]].start() : self.runs[runs[-1]].end()]

    def _joined(self, run: int, continues: Callable[[int], bool]) -> range:
        first = last = run
        while run - first < _MOST_GROUPS and continues(first):
            first -= 1
        while last - run < _MOST_GROUPS and continues(last + 1):
            last += 1
        return range(first, last + 1)

    def _gap(self, run: int) -> str:
        """What stands between a run and the one before it."""
        return self.sentence[self.runs[run - 1].end() : self.runs[run].start()] if 0 < run < len(self.runs) else "?"

    def _is_attached(self, run: int) -> bool:
        return self._gap(run) in (",", ".")

    def _is_group(self, run: int) -> bool:
        """Whether a run may be a group of thousands that continues the one before it. India writes 1,00,000."""
        if not _GROUPING.fullmatch(gap := self._gap(run)) or len(self.runs[run - 1][0]) > 3:
            return False
        size = len(self.runs[run][0])
        return size == 3 or (size == 2 and gap == self._gap(run + 1) == "," and len(self.runs[run + 1][0]) > 1)

    def _is_spaced_group(self, run: int) -> bool:
        return self._gap(run).isspace() and self._is_group(run)

    def _in_digits(self) -> Iterator[_Reading]:
        for first, found in enumerate(self.runs):
            if len(whole := found[0]) > _MOST_DIGITS:
                yield _Reading(whole, range(first, first + 1))
                continue
            parts = self._joined(first, self._is_attached)
            is_alone = len(parts) == 1 or (len(parts) > 2 and not self._is_group(parts[1]))  # As in a date.
            yield from self._scaled(whole, range(first, first + 1), is_alone)
            yield from self._as_time(first)
            for last in range(first + 1, min(first + _MOST_GROUPS, len(self.runs))) if first == parts[0] else ():
                runs, digits, is_end = range(first, last + 1), self.runs[last][0], not self._is_attached(last + 1)
                if is_end and _POINT.fullmatch(self._gap(last)) and len(digits) <= _MOST_DIGITS:
                    yield from self._scaled(f"{whole}.{digits}", runs, True)
                if not self._is_group(last):
                    break
                whole += digits
                if is_end:
                    yield from self._scaled(whole, runs, True)

    def _scaled(self, number: str, runs: range, is_likely: bool) -> Iterator[_Reading]:
        value = Decimal(number)
        yield _Reading(value, runs, is_likely)
        end = self.runs[runs[-1]].end()
        for scale, powers in _SCALES.items() if is_likely else ():
            if scale.match(self.sentence, end):
                yield from (_Reading(value.scaleb(power), runs) for power in powers)

    def _as_time(self, run: int) -> Iterator[_Reading]:
        """15:00 may be 3 o'clock, 1999 may be '99 or 平成11年, and the 1800s are the 19th century."""
        found, runs = self.runs[run], range(run, run + 1)
        value, before = int(found[0]), self.sentence[max(found.start() - 12, 0) : found.start()]
        if (value == 0 or 12 < value <= 24) and (
            _CLOCK.match(self.sentence, found.end()) or _BEFORE_CLOCK.search(before)
        ):
            yield _Reading(Decimal(abs(value - 12)), runs)
            if self._gap(run + 1) in (".", ",") and len(minutes := self.runs[run + 1][0]) == 2:
                yield _Reading(Decimal(f"{abs(value - 12)}.{minutes}"), range(run, run + 2))
        if value < 100 and _YEAR_OF_ERA.match(self.sentence, found.end()) and not _YEAR.search(self.sentence):
            yield _Reading("a year", runs)
        if 2400 <= value < 2700:
            yield _Reading(Decimal(value - _BUDDHIST_ERA), runs, False)
        if len(found[0]) == 4 and 1000 <= value < 2100:
            yield _Reading("a year", runs, False)
            yield _Reading(Decimal(value % 100), runs, False)
            if value % 100 == 0:
                yield _Reading(Decimal(value // 100 + 1), runs, False)

    def _in_numerals(self) -> Iterator[_Reading]:
        """Chinese, Japanese and Korean: 三十五, 二〇一九, 1億2000万."""
        if not _HAS_UNIT.search(self.sentence):
            return
        first = 0
        for numeral in _NUMERAL.finditer(self.sentence):
            runs = range(first, first := first + len(_DIGITS.findall(numeral[0])))
            parts = _NUMERAL_PART.findall(numeral[0])
            if _HAS_UNIT.search(numeral[0]) and len(numeral[0]) <= 2 * _MOST_DIGITS:
                yield _Reading(_value_of(parts), runs)


def _value_of(parts: list[str]) -> Decimal:
    total = section = number = Decimal(0)
    for part in parts:
        if part not in _UNITS:
            number = 10 * number + _HAN_DIGITS[part] if part in _HAN_DIGITS else Decimal(part.replace(",", ""))
        elif _UNITS[part] < 4:
            section, number = section + (number or Decimal(1)).scaleb(_UNITS[part]), Decimal(0)
        else:
            unit = Decimal(1).scaleb(_UNITS[part])
            below = total % unit if total >= unit else total  # 万亿 multiplies what came before.
            total += ((below + section + number) or 1) * unit - below
            section = number = Decimal(0)
    return total + section + number


class NumberWords:
    """How one language spells numbers and months, by ICU's rules."""

    def __init__(self, language: str | None) -> None:
        self.language = language

    def are_in(self, value: Value, sentence: str) -> bool:
        """Whether a sentence in lower case may say this number in words."""
        if isinstance(value, str) or value != int(value) or value >= 10**15:
            return False
        number = int(value)
        if any(10 * len(tens) + _ROMAN_UNITS.index(units) == number > 0 for tens, units in _ROMAN.findall(sentence)):
            return True
        starts, spellings = _spellings(number, self.language)
        letters = _NOT_LETTERS.sub("", sentence)
        return any(each in letters for each in spellings) or any(
            word.startswith(starts) and len(word) < 12 for word in _WORD.findall(sentence)
        )

    def name_a_plural_form(self, sentence: str) -> bool:
        """Whether a sentence may need no count, as "one file" does. Arabic and Hebrew also have a form for two."""
        return self.are_in(Decimal(1), sentence) or (
            self.language in ("ar", "he") and self.are_in(Decimal(2), sentence)
        )

    @cached_property
    def values(self) -> dict[str, int]:
        """Words that are a number by themselves. One is an article as often."""
        numbers = [*range(2, 21), *range(30, 100, 10)]
        return {word: number for number in numbers for word in _spelled(number, self.language, _RULE_SETS[:1])}


@lru_cache(1 << 12)
def _spellings(number: int, language: str | None) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """How short words for a number start, and longer ones without their endings, which may stand in a compound."""
    words = _spelled(number, language, _RULE_SETS + _ORDINALS)
    if language and 1 <= number <= 12:
        months = _format(language, "{n,date,MMMM|MMM|LLLL}").format({"n": date(2000, number, 15)})
        words |= {month.rstrip(".") for month in months.lower().split("|")}
    stems = {word[: max(len(word) - 1, min(len(word), 3))] for word in words if not _DIGITS.search(word)}
    is_spaced = not any(unicodedata.east_asian_width(word[0]) == "W" for word in stems)
    return tuple(stems), tuple(stem for stem in stems if len(stem) > 4 or not is_spaced)


def _spelled(number: int, language: str | None, rule_sets: tuple[str, ...]) -> set[str]:
    formats = (_format(language, f"{{n,spellout,%spellout-{name}}}") for name in rule_sets) if language else ()
    return {_NOT_LETTERS.sub("", each.format({"n": number}).lower()) for each in formats}


@lru_cache(1 << 6)
def _format(language: str, pattern: str) -> MessageFormat:
    return MessageFormat(pattern, f"{language}@calendar=gregorian")
