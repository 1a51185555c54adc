"""What all translators' files hold: units, each the same segment in two languages or more."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from syntalign.corpus.inline import Markup, markup_of, text_of
from syntalign.corpus.plain import TextBuilder
from syntalign.data.bitext import Bitext, Text
from syntalign.data.written import Written
from syntalign.errors import InputError
from syntalign.runtime.progress import log
from syntalign.text.languages import LanguagePair, as_code, base_of, pick_pair
from syntalign.text.lines import MAX_LINE_BYTES

UNTRANSLATED, FUZZY, UNTRANSLATABLE = "untranslated", "fuzzy", "marked as not for translation"

_BLOCK_CHARACTERS = 1 << 18
_MOST_LANGUAGES = 1000
_REMEMBERED_CHOICES = 1 << 12


class Unit(NamedTuple):
    contents: Sequence[Any]  # For each language a string or an lxml element. The source, if known, comes first.
    languages: tuple[str | None, ...]  # As the file spells them; None where it does not say.
    line: int
    skip: str | None = None  # Why it is no translation to learn from.


class Pair(NamedTuple):
    texts: tuple[str, str]
    contents: tuple[Any, Any]


class Pairing:
    """Takes the two wanted sides from one unit after another, and counts the units that lack them."""

    def __init__(self, name: str, wanted: LanguagePair | None) -> None:
        self.name = name
        self.languages: tuple[str | None, ...] = None, None  # Of the first pair.
        self._asked = self._wanted = wanted
        self._seen: dict[str, int] = {}
        self._choices: dict[tuple[str | None, ...], tuple[int, int] | None] = {}
        self._pairs = 0
        self._skipped: Counter[str] = Counter()

    def pair(self, unit: Unit) -> Pair | None:
        try:
            if unit.languages not in self._choices:
                if len(self._choices) > _REMEMBERED_CHOICES:
                    self._choices.clear()
                self._choices[unit.languages] = self._choose(unit.languages)
            if (chosen := self._choices[unit.languages]) is None:
                self._skipped["without both languages" if len(unit.languages) > 1 else UNTRANSLATED] += 1
                return None
            contents = unit.contents[chosen[0]], unit.contents[chosen[1]]
            source, target = text_of(contents[0]), text_of(contents[1])
        except InputError as error:
            raise InputError(str(error), self.name, unit.line) from None
        if max(len(source), len(target)) > MAX_LINE_BYTES:
            raise InputError(f"a segment is longer than {MAX_LINE_BYTES >> 20} MiB", self.name, unit.line)
        if reason := unit.skip if (source.strip() and target.strip()) or unit.skip == UNTRANSLATABLE else UNTRANSLATED:
            self._skipped[reason] += 1
            return None
        if not self._pairs:
            self.languages = tuple(as_code(unit.languages[side]) for side in chosen)
        self._pairs += 1
        return Pair((source, target), contents)

    def report(self) -> None:
        """Say what was skipped; raise if that was everything."""
        skipped = ", ".join(f"{count:,} {reason}" for reason, count in self._skipped.most_common())
        if self._pairs and skipped:
            log.warning(f"{self.name}: read {self._pairs:,} pair{'s' * (self._pairs > 1)}; skipped units: {skipped}")
        elif not self._pairs:
            if self._asked and self._seen and not any(self._choices.values()):
                wanted, seen = " and ".join(self._asked), ", ".join(self._seen)
                raise InputError(f"no unit has both {wanted}; its languages are {seen}", self.name)
            found = f"skipped units: {skipped}" if skipped else "it has no units"
            raise InputError(f"there is no translated pair to read ({found})", self.name)

    def _choose(self, spelled: tuple[str | None, ...]) -> tuple[int, int] | None:
        codes = [as_code(name) or name or None for name in spelled]
        for code in filter(None, codes):
            self._seen.setdefault(code, len(self._seen))
        if len(self._seen) > _MOST_LANGUAGES:
            raise InputError(f"the file names more than {_MOST_LANGUAGES:,} languages")
        if not self._asked:
            self._settle_languages(codes)
        if self._wanted is None:
            return (0, 1) if len(codes) == 2 else None
        # Of two varieties of a language, every unit gives the one that the file named first.
        order = sorted(range(len(codes)), key=lambda k: self._seen.get(codes[k] or "", 0) if all(codes) else 0)
        found = pick_pair(self._wanted, [codes[k] for k in order])
        return found and (order[found[0]], order[found[1]])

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


def read_units(units: Iterable[Unit], pairing: Pairing, keep_text: bool) -> Bitext:
    """The pairs, with their words divided at spaces only."""
    sides = _SideBuilder(keep_text), _SideBuilder(keep_text)
    for pair in pairs_in(units, pairing):
        sides[0].add(pair.texts[0], pair.contents[0])
        sides[1].add(pair.texts[1], pair.contents[1])
    return Bitext(*(side.text(language) for side, language in zip(sides, pairing.languages, strict=True)))


def pairs_in(units: Iterable[Unit], pairing: Pairing) -> Iterator[Pair]:
    yield from filter(None, map(pairing.pair, units))
    pairing.report()


class _SideBuilder:
    def __init__(self, keep_text: bool) -> None:
        self._builder = TextBuilder()
        self._written = Written() if keep_text else None
        self._markup = Markup() if keep_text else None
        self._lines: list[str] = []
        self._size = 0

    def add(self, text: str, content: Any) -> None:
        self._lines.append(text.replace("\n", " "))
        self._size += len(text)
        if self._written is not None and self._markup is not None:
            self._written.append(text)
            self._markup.append(markup_of(content))
            self._markup.is_escaped = isinstance(content, str)
        if self._size > _BLOCK_CHARACTERS:
            self._flush()

    def text(self, language: str | None) -> Text:
        self._flush()
        return replace(self._builder.text(), written=self._written, markup=self._markup, language=language)

    def _flush(self) -> None:
        self._builder.add("\n".join([*self._lines, ""]).encode())
        self._lines, self._size = [], 0
