"""Languages as files and users name them: `en`, `EN-us`, `en_US`, `eng`, `English`, `Englisch`."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import permutations
from typing import NamedTuple

from syntalign.errors import InputError, UsageError

LanguagePair = tuple[str, str]

# BCP 47's extended form, as in zh-yue, names the second language. A locale may name an encoding, as in de_DE.UTF-8.
_CODE = re.compile(
    r"(?:zh[-_](?=yue|cmn|nan|hak|wuu|gan|hsn|lzh))?([a-z]{2,3})((?:[-_@][a-z0-9]{1,8})*)(?:\.utf-?8)?",
    re.IGNORECASE | re.ASCII,
)
_REGION = re.compile(r"(?:-(?:[A-Z][a-z]{3}|[A-Z]{2}|\d{3})){0,2}")
_NAME_AND_VARIETY = re.compile(r"(.+?) ?[(\[](.+)[)\]]")
# Languages in which the name of any other is understood.
_NAMING = ("en", "de", "fr", "es", "it", "pt", "nl", "pl", "cs", "sv", "ru", "uk", "tr", "ar", "zh", "ja", "ko")
# CLDR's aliases give the short code of a long or withdrawn one, but also merge languages. These keep their own code.
_OWN_CODES = {"twi": "tw", "tgl": "tl", "hbs": "sh", "bih": "bh", "mol": "mo"}
# Each is the standard language that a macrolanguage's code usually means, as Mandarin is for zh.
_STANDARD_FORMS = {
    *("als", "arb", "ayr", "azj", "cls", "cmn", "cwd", "ekk", "esk", "fuc", "gaz", "gug", "ike", "khk", "kmr", "knc"),
    *("kng", "kpv", "lvs", "npi", "ojg", "ory", "pbu", "pes", "plt", "quz", "swh", "uzn", "ydd", "zsm", "zyb"),
}
# Titles of columns, and ISO 639's codes for "undetermined", "several", "none" and "uncoded".
_NO_LANGUAGES = ("src", "tgt", "trg", "und", "mul", "zxx", "mis")
_USUALLY_MEANT = {"nb": "no", "fil": "tl", "mo": "ro"}
_SCRIPTS = {"latin": "Latn", "cyrillic": "Cyrl", "devanagari": "Deva", "chs": "Hans", "cht": "Hant"}  # gettext, .NET
_UNNAMED, _OTHER_VARIETY, _STANDARD_FORM, _OTHER_SCRIPT, _VARIETY, _EXACT = range(1, 7)


class ModelLanguages(NamedTuple):
    """A `LanguagePair` that a loaded model asks for. Where a file lacks its varieties, others will do."""

    source: str
    target: str


class NoPairsError(InputError):
    """A sound file has no pairs in the wanted languages. Among other files, it is passed over."""

    def __init__(
        self, message: str, file: str | None = None, line: int | None = None, wanted: LanguagePair | None = None
    ) -> None:
        if isinstance(wanted, ModelLanguages):
            message += f". The model is for {wanted.source} and {wanted.target}; load another, or train one"
        super().__init__(message, file, line)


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
    if base in _NO_LANGUAGES:
        return None
    if base in _OWN_CODES:
        base = _OWN_CODES[base]
    elif (len(base) == 3 or base in ("iw", "in", "ji", "jw")) and base not in _STANDARD_FORMS:
        base = short if len(short := _alias(base)) == 2 else base
    subtags = [_SCRIPTS.get(tag, tag) for tag in re.split("[-_@]", found[2].lower())[1:]]
    return "-".join(
        [base, *(tag.upper() if len(tag) == 2 else tag.title() if len(tag) == 4 else tag for tag in subtags)]
    )


def same_language(a: str, b: str) -> bool:
    """Whether two codes or names mean one language, whatever its region or script."""
    first, second = (_usual_base(as_code(name) or name.strip().casefold()) for name in (a, b))
    return first == second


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
        is_known = base in _names_in("en").values() if len(base) == 2 else base in named_in
        if is_known or base in _STANDARD_FORMS or base in ("prs", "cnr"):
            return code if _REGION.fullmatch(code, len(base)) else None
    folded = name.casefold()
    return next((_names_in(code)[folded] for code in (*named_in, *_NAMING) if folded in _names_in(code)), None)


def base_of(code: str) -> str:
    return code.partition("-")[0]


def pick_pair(wanted: LanguagePair, codes: Sequence[str | None]) -> tuple[int, int] | None:
    """The positions of the two codes that fit best, the earliest among equals. None stands for any language.

    `en` and `en-US` fit each other, and so do `zh-Hant` and `zh-TW`; `en-US` and `en-GB` do not.
    """
    source, target = ([_fit(name, code, isinstance(wanted, ModelLanguages)) for code in codes] for name in wanted)
    # The best pair is among the two best of each side.
    best = {k for fits in (source, target) for k in sorted(range(len(codes)), key=lambda k: -fits[k])[:2]}
    pairs = [(i, j) for i, j in permutations(sorted(best), 2) if source[i] and target[j]]
    return max(pairs, key=lambda pair: source[pair[0]] + target[pair[1]], default=None)


def pick_variants(wanted: LanguagePair, codes: Sequence[str | None]) -> tuple[list[int], list[int]] | None:
    """As `pick_pair`, but with the positions of all the codes that fit each language as well as its best one."""
    if (best := pick_pair(wanted, codes)) is None:
        return None
    sides, is_loose = ([best[0]], [best[1]]), isinstance(wanted, ModelLanguages)
    for position, code in enumerate(codes):
        fits = [_fit(name, code, is_loose) for name in wanted]
        side = fits.index(max(fits))
        if code and position not in best and fits[side] == _fit(wanted[side], codes[best[side]], is_loose):
            sides[side].append(position)
    return sides


@lru_cache(1 << 12)
def _fit(wanted: str, code: str | None, is_loose: bool) -> int:
    if code is None:
        return _UNNAMED
    ours, theirs = (as_code(name) or name.casefold() for name in (wanted, code))
    if ours == theirs:
        return _EXACT
    if _usual_base(ours) != _usual_base(theirs):
        return 0
    our_tags, their_tags = (set(name.split("-")[1:]) for name in (ours, theirs))
    is_narrower = our_tags <= their_tags or their_tags <= our_tags
    if _script(ours) == _script(theirs):
        our_tags, their_tags = (tags - {_script(ours)} for tags in (our_tags, their_tags))
        fit = _VARIETY if our_tags <= their_tags or their_tags <= our_tags else 0
    else:
        fit = _OTHER_SCRIPT if is_narrower else 0
    if not fit and is_loose:
        return _OTHER_VARIETY
    return fit if base_of(ours) == base_of(theirs) else min(fit, _STANDARD_FORM)


def _usual_base(code: str) -> str:
    base = base_of(code)
    return _alias(base) if base in _STANDARD_FORMS else _USUALLY_MEANT.get(base, base)


def _alias(base: str) -> str:
    from babel.core import get_global

    return str(get_global("language_aliases").get(base, base))


def _script(code: str) -> str:
    """The script that a code states, or else the one that is usual for its language and region."""
    from babel.core import get_global

    base, tags, likely = _usual_base(code), code.split("-")[1:], get_global("likely_subtags")
    usual = next((likely[key] for key in (*(f"{base}_{tag}" for tag in tags), base) if key in likely), "")
    return next((tag for tag in (*tags, *usual.split("_")) if len(tag) == 4 and tag.isalpha()), "")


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
