"""Languages as files and users name them: `en`, `EN-us`, `en_US`, `eng`, `English`, `Englisch`."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import permutations

from syntalign.errors import UsageError

LanguagePair = tuple[str, str]

_CODE = re.compile(r"([a-z]{2,3})((?:[-_@][a-z0-9]{1,8})*)", re.IGNORECASE | re.ASCII)
_REGION = re.compile(r"(?:-(?:[A-Z][a-z]{3}|[A-Z]{2}|\d{3})){0,2}")
_NAME_AND_VARIETY = re.compile(r"(.+?) ?[(\[](.+)[)\]]")
# Languages in which the name of any other is understood.
_NAMING = ("en", "de", "fr", "es", "it", "pt", "nl", "pl", "cs", "sv", "ru", "uk", "tr", "ar", "zh", "ja", "ko")
_UNNAMED, _VARIETY, _EXACT = 1, 2, 3


def language_pair(languages: str | Sequence[str] | None) -> LanguagePair | None:
    """The two names that a user gave."""
    if languages is None:
        return None
    names = [str(name).strip() for name in (languages.split(",") if isinstance(languages, str) else languages)]
    if len(names) != 2 or not all(names):
        raise UsageError(f"--languages needs the source and the target language, as in en,de, and not {languages!r}")
    if names[0].casefold() == names[1].casefold():
        raise UsageError(f"--languages names {names[0]} twice; give two languages, or varieties such as en-US,en-GB")
    return names[0], names[1]


def as_code(name: str | None) -> str | None:
    """The usual spelling of a code, known or not, or else the code of a language's name."""
    name = (name or "").strip()
    if not (found := _CODE.fullmatch(name)):
        return language_code(name) if name else None
    base = found[1].lower()
    if len(base) == 3 or base in ("iw", "in", "ji"):  # Long or withdrawn codes of languages that have a short one.
        from babel.core import get_global

        base = get_global("language_aliases").get(base, base).partition("_")[0]
    subtags = re.split("[-_@]", found[2].lower())[1:]
    return "-".join(
        [base, *(tag.upper() if len(tag) == 2 else tag.title() if len(tag) == 4 else tag for tag in subtags)]
    )


def language_code(name: str, named_in: Sequence[str] = ()) -> str | None:
    """The code of a known language, or None for other text. `named_in` adds languages in which it may be named."""
    name = unicodedata.normalize("NFC", name.strip())
    if found := _NAME_AND_VARIETY.fullmatch(name):
        outer, inner = (language_code(part, named_in) for part in found.groups())
        if outer and inner and base_of(outer) == base_of(inner):  # German (de-CH)
            return max(outer, inner, key=len)
        region = _regions().get(found[2].casefold())
        return f"{outer}-{region}" if outer and region and outer == base_of(outer) else outer
    if _CODE.fullmatch(name) and (code := as_code(name)):
        base = base_of(code)
        # Most three-letter words are the code of some small language.
        if (len(base) == 2 or base in named_in) and base in _names_in("en").values():
            return code if _REGION.fullmatch(code, len(base)) else None
    folded = name.casefold()
    return next((_names_in(code)[folded] for code in (*named_in, *_NAMING) if folded in _names_in(code)), None)


def base_of(code: str) -> str:
    return code.partition("-")[0]


def pick_language(wanted: str, codes: Sequence[str | None]) -> int | None:
    """The position of the code that fits best. `en` and `en-US` fit each other; `en-US` and `en-GB` do not."""
    fits = [_fit(wanted, code) for code in codes]
    return fits.index(max(fits)) if max(fits, default=0) > _UNNAMED else None


def pick_pair(wanted: LanguagePair, codes: Sequence[str | None]) -> tuple[int, int] | None:
    """The positions of the two codes that fit best, the earliest among equals. None stands for any language."""
    source, target = ([_fit(name, code) for code in codes] for name in wanted)
    # The best pair is among the two best of each side.
    best = {k for fits in (source, target) for k in sorted(range(len(codes)), key=lambda k: -fits[k])[:2]}
    pairs = [(i, j) for i, j in permutations(sorted(best), 2) if source[i] and target[j]]
    return max(pairs, key=lambda pair: source[pair[0]] + target[pair[1]], default=None)


def _fit(wanted: str, code: str | None) -> int:
    if code is None:
        return _UNNAMED
    ours, theirs = ((as_code(name) or name).split("-") for name in (wanted, code))
    if ours == theirs:
        return _EXACT
    return _VARIETY if ours[0] == theirs[0] and (set(ours) < set(theirs) or set(theirs) < set(ours)) else 0


@cache
def _names_in(language: str) -> dict[str, str]:
    from babel import localedata

    if not (language.isalpha() and localedata.exists(language)):
        return {}
    names = localedata.load(language, merge_inherited=False).get("languages", {})
    # Short names of small languages, such as Ga or Fur, are ordinary words.
    return {
        name.casefold(): code.replace("_", "-")
        for code, name in names.items()
        if len(code.partition("_")[0]) == 2 or len(name) > 5
    }


@cache
def _regions() -> dict[str, str]:
    from babel import localedata

    names = localedata.load("en", merge_inherited=False)["territories"]
    regions = {spelling.casefold(): code for code, name in names.items() for spelling in (code, name)}
    return regions | {"uk": "GB", "usa": "US", "simplified": "Hans", "traditional": "Hant"}
