"""Damaging one side of a sound pair, so that it conflicts with the other in a number, placeholder, tag or negation.

Each function takes a pair's tokens, the target's language and a `random.Random`. It returns the damaged target, or
None if the pair has nothing of the kind. None of them uses the product's own lists or patterns.
"""

import random
import re

Tokens = list[str]

_PLACEHOLDER = re.compile(r"%(\d\$)?[-\d.]*l{0,2}[sduxc]|\{\w*\}|%\(\w+\)[sd]")
_TAG = re.compile(r"< ?/? ?\w+[^<>]*>")
_NEGATED = re.compile(r"(?i)\b(not|cannot|never|no)\b|n ?['’] ?t\b")
# For each language: a negation and what is left when it is lost; and an affirmation and what it becomes when negated.
_NEGATIONS = {
    "ar": (r"\b(لا|لم|لن) ", "", r"\b(يمكن|يجب|يتم|يكون)\b", r"لا \1"),
    "be": (r"\bне ", "", r"\b(можа|будзе|мае|трэба)\b", r"не \1"),
    "bg": (r"\bне ", "", r"\b(е|са|може|трябва)\b", r"не \1"),
    "bn": (r" (না|নয়|নয়|নেই)(?= |$)", "", r"হবে(?= |$)", "হবে না"),
    "ca": (r"\bno ", "", r"\b(és|són|pot|ha)\b", r"no \1"),
    "cs": (
        r"\bne(lze|byl|má|můž|moh|podař|jso|bud|smí|exist)",
        r"\1",
        r"\b(lze|byl[aoy]?|má|může|jsou|bude)\b",
        r"ne\1",
    ),
    "da": (r"\bikke ", "", r"\b(er|kan|har|skal)\b", r"\1 ikke"),
    "de": (r"\bnicht |\bk(?=ein)", "", r"\b(ist|sind|wird|kann|wurde|werden|muss)\b", r"\1 nicht"),
    "el": (r"\b(δεν|μην) ", "", r"\b(είναι|μπορεί|πρέπει|έχει)\b", r"δεν \1"),
    "eo": (r"\bne ", "", r"\b(estas|povas|havas)\b", r"ne \1"),
    "es": (r"\bno ", "", r"\b(es|son|está|puede|debe|ha)\b", r"no \1"),
    "et": (r"\bei ", "", r"\bon\b", "ei ole"),
    "eu": (r"\bez ", "", r"\b(da|dira|du|dago)\b", r"ez \1"),
    "fa": (r"\bن(?=می|شد|دار)", "", r"\bاست\b", "نیست"),
    "fi": (r"\b(ei|älä) ", "", r"\bon\b", "ei ole"),
    "fr": (r"\b(?:ne|n ?['’]) ?((?:\S+ ){1,3}?)pas\b", r"\1", r"\b(sont|peut|doit|sera|est)\b", r"ne \1 pas"),
    "ga": (r"\bní ", "is ", r"\btá\b", "níl"),
    "gl": (r"\bnon ", "", r"\b(é|son|pode|debe)\b", r"non \1"),
    "he": (r"\bלא ", "", r"\b(ניתן|יכול|צריך)\b", r"לא \1"),
    "hi": (r"नहीं ", "", r" (है|हैं)(?= |$)", r" नहीं \1"),
    "hr": (r"\bne ", "", r"\b(može|mogu|treba|mora)\b", r"ne \1"),
    "hu": (r"\b(nem|ne) ", "", r"\b(kell|lehet|lesz|volt)\b", r"nem \1"),
    "id": (r"\b(tidak|tak|jangan) ", "", r"\b(dapat|akan|bisa|harus)\b", r"tidak \1"),
    "it": (r"\bnon ", "", r"\b(è|sono|può|deve|ha)\b", r"non \1"),
    "ja": (r"ま ?せ ?ん", "ま す", r"ま ?す", "ま せ ん"),
    "ka": (r"\b(არ|ვერ) ", "", r"\b(არის|უნდა|შეიძლება)\b", r"არ \1"),
    "ko": (r"없습니다", "있습니다", r"있습니다", "없습니다"),
    "lt": (r"\bne(gal|pavyk|buv|tur)", r"\1", r"\b(gali|buvo|turi|bus)\b", r"ne\1"),
    "lv": (r"\bne(var|izdev|bij|tik)", r"\1", r"\bir\b", "nav"),
    "mr": (r"नाही", "आहे", r"आहे(?= |$)", "नाही"),
    "ms": (r"\b(tidak|tak|jangan) ", "", r"\b(dapat|akan|boleh)\b", r"tidak \1"),
    "nb": (r"\bikke ", "", r"\b(er|kan|har|skal)\b", r"\1 ikke"),
    "nl": (r"\bniet |\bg(?=een\b)", "", r"\b(is|zijn|wordt|kan|moet)\b", r"\1 niet"),
    "oc": (r"\bpas ", "", r"\b(es|son|pòt|deu)\b", r"\1 pas"),
    "pl": (r"\bnie ", "", r"\b(jest|są|może|można|ma)\b", r"nie \1"),
    "pt": (r"\bnão ", "", r"\b(é|são|pode|deve|foi)\b", r"não \1"),
    "ro": (r"\bnu ", "", r"\b(este|sunt|poate|trebuie)\b", r"nu \1"),
    "ru": (r"\bне ", "", r"\b(может|будет|должен|является|был[аои]?)\b", r"не \1"),
    "sk": (r"\bnie |\bne(?=bol|môž|podar|dá)", "", r"\b(je|sú)\b", r"nie \1"),
    "sl": (r"\bni\b", "je", r"\bje\b", "ni"),
    "sr": (r"\bне ", "", r"\b(може|могу|треба|мора)\b", r"не \1"),
    "sv": (r"\binte ", "", r"\b(är|kan|har|ska|måste)\b", r"\1 inte"),
    "ta": (r"வில்லை", "ும்", r"ப்பட்டது", "ப்படவில்லை"),
    "te": (r"లేదు|కాదు", "ఉంది", r"ఉంది|వుంది", "లేదు"),
    "th": (r"ไม่ ?", "", r"(สามารถ|ได้|มี)", r"ไม่ \1"),
    "tr": (r"[ae]?m([ıiuü]yor)|m[ae](d[ıi])\b| değil", r"\1\2", r"(?<=l)([ıiuü]yor)\b", r"m\1"),
    "uk": (r"\bне ", "", r"\b(може|буде|має|є|було)\b", r"не \1"),
    "vi": (r"\bkhông ", "", r"\b(được|phải|có)\b", r"không \1"),
    "zh": (r"[不未] ?|无 ?法 ?|没 ?(?=有)", "", r"(是|能|会|支 ?持)", r"不 \1"),
}


def changed_number(source: Tokens, target: Tokens, language: str, chance: random.Random) -> Tokens | None:
    if (place := _shared_number(source, target, chance)) is None:
        return None
    old = new = target[place]
    while new == old:
        at = chance.choice([at for at, character in enumerate(old) if character.isdigit()])
        new = (
            old + "0"
            if chance.random() < 0.2 and old.isdigit() and int(old)
            else f"{old[:at]}{chance.randint(1, 9)}{old[at + 1 :]}"
        )
    return [*target[:place], new, *target[place + 1 :]]


def lost_number(source: Tokens, target: Tokens, language: str, chance: random.Random) -> Tokens | None:
    place = _shared_number(source, target, chance)
    return None if place is None or len(target) == 1 else target[:place] + target[place + 1 :]


def wrong_placeholder(source: Tokens, target: Tokens, language: str, chance: random.Random) -> Tokens | None:
    """One is left out, is of another type or name, or is added."""
    places = [place for place, token in enumerate(target) if _PLACEHOLDER.fullmatch(token) and token in source]
    if not places or len(target) == 1:
        return None
    old = target[place := chance.choice(places)]
    other = "{other}" if old[0] == "{" else old[:-1] + ("d" if old[-1] == "s" else "s")
    return [*target[:place], *chance.choice([[], [other], [old, "%s"]]), *target[place + 1 :]]


def wrong_tag(source: Tokens, target: Tokens, language: str, chance: random.Random) -> Tokens | None:
    """For text whose tags are among its tokens. One is left out or doubled."""
    text = " ".join(target)
    if not (tags := [tag for tag in _TAG.finditer(text) if "/" in tag[0] or "=" in tag[0]]):
        return None
    tag = chance.choice(tags)
    return f"{text[: tag.start()]}{tag[0] * chance.choice([0, 2])}{text[tag.end() :]}".split() or None


def lost_negation(source: Tokens, target: Tokens, language: str, chance: random.Random) -> Tokens | None:
    """The source is English."""
    return _replaced(target, *_NEGATIONS[language][:2]) if _NEGATED.search(" ".join(source)) else None


def added_negation(source: Tokens, target: Tokens, language: str, chance: random.Random) -> Tokens | None:
    """The source is English."""
    if _NEGATED.search(" ".join(source)) or _replaced(target, *_NEGATIONS[language][:2]):
        return None
    return _replaced(target, *_NEGATIONS[language][2:])


PLANTERS = {
    "changed number": changed_number,
    "lost number": lost_number,
    "wrong placeholder": wrong_placeholder,
    "wrong tag": wrong_tag,
    "lost negation": lost_negation,
    "added negation": added_negation,
}


def _shared_number(source: Tokens, target: Tokens, chance: random.Random) -> int | None:
    """The place of one that both sides have, outside tags."""
    outside = set(_TAG.sub(" ", " ".join(target)).split())
    places = [
        place
        for place, token in enumerate(target)
        if re.fullmatch(r"\d+([.,]\d+)*", token) and token in source and token in outside and target[place - 1] != '"'
    ]
    return chance.choice(places) if places else None


def _replaced(target: Tokens, pattern: str, replacement: str) -> Tokens | None:
    text, count = re.subn(pattern, replacement, " ".join(target), count=1, flags=re.IGNORECASE)
    return text.split() if count and text.strip() else None
