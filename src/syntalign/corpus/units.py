"""What all translators' files hold: units, each the same segment in two languages or more."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from syntalign.corpus.building import PairBuilder, shared_language
from syntalign.corpus.files import Batch, CorpusFile
from syntalign.corpus.inline import text_of
from syntalign.errors import InputError, UsageError
from syntalign.runtime.progress import log
from syntalign.text.columns import NOTE_TITLE
from syntalign.text.languages import LanguagePair, NoPairsError, as_code, base_of, pick_variants
from syntalign.text.lines import MAX_LINE_BYTES

UNTRANSLATED, FUZZY, UNTRANSLATABLE = "untranslated", "fuzzy", "marked as not for translation"

MAX_PAIRS_IN_A_UNIT = 1000

# What starts a note on a pair, where no title or attribute says that it is ours.
NOTE_START = "syntalign: "

_UNNAMED = "in an unstated language"
_MOST_LANGUAGES = 1000
_REMEMBERED_CHOICES = 1 << 12


class PluralForm(NamedTuple):
    name: str
    text: str
    is_for_few: bool  # It serves so few numbers that it may spell them out, as a dual does.


class Unit(NamedTuple):
    contents: Sequence[Any]  # For each language a string or an lxml element. The source, if known, comes first.
    languages: tuple[str | None, ...]  # As the file spells them; None where it does not say.
    line: int
    skip: str | None = None  # Why it is no translation to learn from.
    id: tuple[str, ...] = ()  # What its file calls it, from the outside in. Each format's module says what that is.
    key: str = ""  # In PO, the keyword of its translation, such as msgstr[1].
    # Only a format's `units` give these.
    context: str = ""  # What allows it another translation than the same source has elsewhere.
    all_forms: tuple[str, ...] = ()  # The translations of a plural, which stay or go together.
    other_forms: tuple[PluralForm, ...] = ()  # Further translations of its source, which make no pairs.


# A source's and a target's text, and their positions among the unit's contents.
Pair = tuple[str, str, tuple[int, int]]


class Pairing:
    """Takes the two wanted sides from one unit after another, and counts the units that lack them.

    A side whose language is not stated may be any, unless some unit of the file states all of its own.
    """

    def __init__(
        self, name: str, wanted: LanguagePair | None, *, states_languages: bool = False, drafts: bool = False
    ) -> None:
        self.name, self._drafts = name, drafts
        self.count = 0  # Of the pairs. It starts again if those so far turn out to be of an unknown language.
        self._asked = self._wanted = wanted
        self._states_languages = states_languages
        self._seen: dict[str, None] = {}
        self._read: set[tuple[str | None, str | None]] = set()
        self._choices: dict[tuple[str | None, ...], list[tuple[int, int]]] = {}
        self._skipped: Counter[str] = Counter()

    @property
    def languages(self) -> list[str | None]:
        return [shared_language(as_code(names[side]) for names in self._read) for side in (0, 1)]

    def pairs(self, unit: Unit) -> list[Pair]:
        """One for each source with each target. Only TMX has units with several."""
        contents, languages, line, skip = unit[:4]
        skip = None if self._drafts and skip != UNTRANSLATABLE else skip
        pairs = []
        try:
            if (chosen := self._choices.get(languages)) is None:
                if len(self._choices) > _REMEMBERED_CHOICES:
                    self._choices.clear()
                chosen = self._choices[languages] = self._choose(unit)
            for i, j in chosen:
                source, target = text_of(contents[i]), text_of(contents[j])
                if len(source) > MAX_LINE_BYTES or len(target) > MAX_LINE_BYTES:
                    raise InputError(f"a segment is longer than {MAX_LINE_BYTES >> 20} MiB")
                if reason := skip if (source.strip() and target.strip()) or skip == UNTRANSLATABLE else UNTRANSLATED:
                    self._skipped[reason] += 1
                else:
                    pairs.append((source, target, (i, j)))
                    self._read.add((languages[i], languages[j]))
        except InputError as error:
            raise InputError(str(error), self.name, line) from None
        if not chosen:
            reason = _UNNAMED if None in languages and self._states_languages else "without both languages"
            self._skipped[reason if len(languages) > 1 else UNTRANSLATED] += 1
        self.count += len(pairs)
        return pairs

    def report(self) -> None:
        """Say what was skipped; raise if that was everything."""
        skipped = ", ".join(f"{count:,} {reason}" for reason, count in self._skipped.most_common())
        if self.count and skipped:
            log.warning(f"{self.name}: read {self.count:,} pair{'s' * (self.count > 1)}; skipped units: {skipped}")
        elif not self.count:
            if self._asked and self._seen and not any(self._choices.values()):
                wanted, seen = " and ".join(self._asked), ", ".join(self._seen)
                raise NoPairsError(f"no unit has both {wanted}; its languages are {seen}", self.name, None, self._asked)
            found = f"skipped units: {skipped}" if skipped else "it has no units"
            raise NoPairsError(f"there is no translated pair to read ({found})", self.name)

    def _choose(self, unit: Unit) -> list[tuple[int, int]]:
        codes = [as_code(name) or name or None for name in unit.languages]
        self._seen.update(dict.fromkeys(filter(None, codes)))
        if len(self._seen) > _MOST_LANGUAGES:
            raise InputError(f"the file names more than {_MOST_LANGUAGES:,} languages")
        if not self._states_languages and states_languages(unit):
            self._skipped += Counter({_UNNAMED: self.count})
            self._states_languages, self.count, self._read = True, 0, set()
            self._choices.clear()
        if not self._asked:
            self._settle_languages(codes)
        usable = [position for position, code in enumerate(codes) if code or not self._states_languages]
        if self._wanted is None:
            return [(usable[0], usable[1])] if len(usable) == 2 else []
        sources, targets = pick_variants(self._wanted, [codes[position] for position in usable]) or ((), ())
        if len(sources) * len(targets) > MAX_PAIRS_IN_A_UNIT:
            raise InputError(f"the unit's variants make more than {MAX_PAIRS_IN_A_UNIT:,} pairs; divide it")
        return [(usable[source], usable[target]) for source, target in product(sources, targets)]

    def _settle_languages(self, codes: list[str | None]) -> None:
        """With no word from the user, the file must have just two languages, or two varieties of one."""
        bases = set(map(base_of, self._seen))
        varieties = self._wanted is not None and base_of(self._wanted[0]) == base_of(self._wanted[1])
        if len(bases if len(bases) > 1 and not varieties else self._seen) > 2:
            example = ",".join(list(dict.fromkeys(map(base_of, self._seen)) if len(bases) > 1 else self._seen)[:2])
            raise InputError(f"the file has {', '.join(self._seen)}; choose two, as with --languages {example}")
        if self._wanted is None:
            names = list(dict.fromkeys(base_of(code) if len(bases) > 1 else code for code in codes if code))
            if len(names) == 2:
                self._wanted = names[0], names[1]


def states_languages(unit: Unit) -> bool:
    return len(unit.languages) > 1 and all(unit.languages)


class UnitNote(NamedTuple):
    unit: Unit
    positions: tuple[int, int]
    text: str


class KeepFlags:
    """Answers, for one pair of a file after another, whether it is kept.

    `notes` gives, by a pair's number in the file, a line that says what is wrong with it. That goes with a rejected
    pair or, with `is_marking`, with any.
    """

    def __init__(
        self, keep: np.ndarray, pairing: Pairing, notes: Callable[[int], str] | None = None, *, is_marking: bool = False
    ) -> None:
        self._keep, self.pairing, self._asked = keep, pairing, 0
        self._notes, self.has_notes, self.is_marking = notes, notes is not None, is_marking
        self._unit_notes: list[UnitNote] = []

    @property
    def note(self) -> str:
        """That of the last pair, or nothing."""
        return "" if self._notes is None else self._notes(self._asked - 1)

    def next(self) -> bool:
        self._asked += 1
        if self._asked > len(self._keep):
            raise changed_since_read(self.pairing.name, len(self._keep))
        return bool(self._keep[self._asked - 1])

    def of(self, unit: Unit) -> dict[tuple[int, int], bool]:
        """By the positions of each pair in the unit. Empty for a unit that was not judged."""
        verdicts = {}
        for _, _, positions in self.pairing.pairs(unit):
            verdicts[positions] = self.next()
            if self.is_marking or (self.has_notes and not verdicts[positions]):
                self._unit_notes.append(UnitNote(unit, positions, self.note))
        return verdicts

    def take_notes(self) -> list[UnitNote]:
        """For the units that were asked about since the last call. When marking, sound pairs have an empty note."""
        notes, self._unit_notes = self._unit_notes, []
        return notes

    @property
    def are_used_up(self) -> bool:
        return self._asked == len(self._keep)

    def check_used_up(self) -> None:
        if not self.are_used_up:
            raise changed_since_read(self.pairing.name, len(self._keep))


def changed_since_read(name: str, count: int) -> InputError:
    return InputError(f"the file no longer has {count:,} pairs; it has changed since it was read", name)


def is_note(cell: object) -> bool:
    """Whether it is the title of our notes, or one in a table without titles. Neither tells where the pairs are."""
    return isinstance(cell, str) and (cell == NOTE_TITLE or cell.startswith(NOTE_START))


def note_cell(note: str, has_title: bool) -> str:
    return note if has_title else NOTE_START + (note or "ok")


def read_units(units: Iterable[Unit], file: CorpusFile) -> Iterator[Batch]:
    """A unit with no id of its own goes by its number, since XML may be all on one line."""
    request = file.request
    if request.columns:
        raise UsageError(f"{file.name} has no columns; choose its languages with --languages")
    pairing = Pairing(file.name, request.languages, drafts=request.drafts)
    builder, count = PairBuilder(file.name, request.keep_text), 0
    for number, unit in enumerate(units, 1):
        pairs = pairing.pairs(unit)
        if count + len(pairs) != pairing.count:
            builder = PairBuilder(file.name, request.keep_text)
        count = pairing.count
        for source, target, (i, j) in pairs:
            key = (unit.id and "/".join(filter(None, unit.id))) or number
            builder.add(source, target, unit.line, key, (unit.contents[i], unit.contents[j]))
        # Until a unit states its languages, the pairs so far may still be taken back.
        if request.size and len(builder) >= request.size and states_languages(unit):
            yield builder.batch(pairing.languages)
            builder = PairBuilder(file.name, request.keep_text)
    pairing.report()
    if len(builder):
        yield builder.batch(pairing.languages)
