"""The form in which a dictionary would list a noun phrase, from the forms that a text has of it.

A form whose head noun is its own lemma is taken where there is one. Else the head is replaced by its lemma, if the
words that agree with it can follow: tables do that for German, five Slavic languages and some Romance ones.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from syntalign.terminology.lexicon import Lexicon
from syntalign.text.lemmas import shared_start

Words = tuple[str, ...]

MASCULINE, FEMININE, NEUTER, PLURAL = range(4)
# How far a form can be trusted: seen so; made by rule; not known to be either.
_SEEN, MADE, _LIKELY, _DOUBTFUL = 1.0, 0.9, 0.8, 0.35
_FEW_FORMS = 20
_VERBAL_NOUN = re.compile("(...+[aáeě]n)(?:ím?|i(?:[eau]|em))")
_ROMANCE_INFINITIVE = re.compile("[aei]re?$")
_ADJECTIVE_SUFFIX = re.compile("(?:o[vw]|[lcčsz]n|on|[cs]k|[^аеиоуі]н)$")

_PLURAL_IN_S = ("ca", "es", "fr", "gl", "pt")
HEAD_FIRST = (*_PLURAL_IN_S, "ar", "cy", "fa", "ga", "he", "id", "it", "ms", "ro", "sq", "sw", "th", "vi")
# Adjectives come before the head and genitives after it, so any word may be the head.
_HEAD_ANYWHERE = ("be", "bg", "bs", "el", "hr", "mk", "sl", "sr")
_WITHOUT_ENDINGS = ("id", "ja", "km", "lo", "ms", "my", "th", "vi", "zh")
_WITHOUT_CASES = (*_PLURAL_IN_S, "en", "it", "nl")
_POSSESSIVES = {"az": "(?:s?[ıiuü])?", "hu": "(?:j?[ae])?", "tr": "(?:s?[ıiuü])?"}
_PREPOSITIONS = frozenset("of for on der des für von im zum zur mit van voor för av af til i".split())  # noqa: SIM905


class _Declension(NamedTuple):
    """How a Slavic language declines its adjectives."""

    endings: str
    feminines: str  # The endings that only go with a feminine noun.
    genitives: str  # Only an adjective has one of these endings.
    nominatives: tuple[str, str, str, str]  # By gender, the usual ending first.
    genders: tuple[tuple[str, int], ...]  # By a noun's ending; any other is masculine.
    infinitive: str
    may_follow: bool = False  # Whether they stand after their noun too.


_DECLENSIONS = {
    "ru": _Declension(
        "ыми ими ого его ому ему ый ий ой ая яя ое ее ые ие ым им ом ем ую юю ей ых их",
        "ая яя ую юю ой ей",
        "ого его",
        ("ый ий ой", "ая яя", "ое ее", "ые ие"),
        (("мя", NEUTER), ("[ая]|ость|[жчшщ]ь", FEMININE), ("[оеё]", NEUTER), ("[ыи]", PLURAL)),
        "[аеиуыя]ть(?:ся)?|ти",
    ),
    "uk": _Declension(
        "ього ьому ого ому ими іми ьої ьою ий ій ої ою им ім их іх а я е є і у ю",
        "а я у ю ої ою ьої ьою",
        "ого ього",
        ("ий ій", "а я", "е є", "і"),
        (("(?:нн|тт|м['’])я", NEUTER), ("[ая]|ість", FEMININE), ("[ое]", NEUTER), ("[иі]", PLURAL)),
        "ти(?:ся)?",
    ),
    "pl": _Declension(
        "iego iemu ego emu ych ich ymi imi iej ej ym im ie y i a e ą",
        "a ą ej iej",
        "ego iego",
        ("y i", "a ia", "e ie", "e ie"),
        (("a|ść|[cę]ć", FEMININE), ("[oeę]|um", NEUTER), ("[yi]", PLURAL)),
        "[aeiuyą]ć",
        may_follow=True,
    ),
    "cs": _Declension(
        "ého ému ých ými ího ímu ích ími ém ým ím ou ý á é í",
        "ou",
        "ého ího",
        ("ý í", "á í", "é í", "é í"),
        (("[aeě]|ost|íť", FEMININE), ("[oí]|um", NEUTER), ("y", PLURAL)),
        "[aeiěí]t|out",
    ),
    "sk": _Declension(
        "ieho iemu ého ému ych ých ými ími ích eho ej om ým ím ou ia ie iu ý á é í ú y a e u",
        "ej ou ú",
        "ého eho ieho",
        ("ý í y", "á ia a", "é ie e", "é ie e"),
        (("a|osť", FEMININE), ("[oe]|um", NEUTER), ("y", PLURAL)),
        "[aeiú]ť",
    ),
}

# The words before a German noun in the singular, and the genders that they allow.
_GERMAN_CUES = (
    ("den einen keinen diesen jeden", (1, 0, 0)),
    ("die eine keine diese jede zur einer", (0, 1, 0)),
    ("das dieses jedes ins", (0, 0, 1)),
    ("der", (0.3, 0.3, 0)),
    ("ein kein dem des einem eines diesem im zum beim vom am", (0.5, 0, 0.5)),
)
_GERMAN_GENDERS = (
    ("ung|heit|keit|schaft|ion|tät|ie|ik|ur|enz|anz|ei|[^é]e", FEMININE),
    ("chen|ment|um|nis|om|ma|at", NEUTER),
    ("er|or|us|ling|ant|ist|el", MASCULINE),
)
_GERMAN_ENDING = re.compile("(?<=...)e[mnrs]?$")


class Citation(NamedTuple):
    words: Words
    confidence: float


class Citations:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon, self._language = lexicon, lexicon.language
        self._declension = _DECLENSIONS.get(lexicon.language)
        self.inflects_only_for_number = lexicon.language in _WITHOUT_CASES

    def head(self, words: Words) -> int:
        if self._declension:
            head = next((k for k, word in enumerate(words[:-1]) if not self._adjective_stem(word)), len(words) - 1)
            return head - bool(head and self._is_no_attribute(words[head - 1], words[head]))
        if self._language in HEAD_FIRST:
            return 0
        return next((k - 1 for k, word in enumerate(words) if k and word.lower() in _PREPOSITIONS), len(words) - 1)

    def of(self, forms: Mapping[Words, float], *, are_plural: bool = False) -> Citation | None:
        """`forms` have weights. None if they `are_plural`, and their singular cannot be made."""
        ranked = sorted(forms, key=lambda words: -forms[words])
        if self._language in _WITHOUT_ENDINGS:
            return Citation(ranked[0], _SEEN)
        if self._declension:
            return self._in_nominative(forms, self._declension)
        if self._language in _WITHOUT_CASES or self._language == "de":
            ranked = [words for words in ranked if forms[words] >= forms[ranked[0]] / 10]
        # A list takes a loanword such as `Branches` for a lemma, or lacks it.
        heads = {words: words[self.head(words)].lower() for words in ranked}
        bare = [words for words in ranked if not any(_extends(heads[words], other) for other in heads.values())]
        is_compound = len(ranked[0]) > 1 and self._language in _POSSESSIVES
        # A compound never lacks its possessive suffix, so a phrase that often does has an adjective: `sembolik bağ`.
        usual = [words for words in bare if not is_compound or 3 * forms[words] >= forms[ranked[0]]]
        plain = [words for words in (*usual, *ranked) if self._has_plain_head(words)]
        if self._language == "de":
            return self._in_german((plain or bare)[0], are_plural)
        if plain and not (are_plural and self._language in _PLURAL_IN_S):
            return Citation(plain[0], _SEEN)
        if self._language in _WITHOUT_CASES:
            return self._singular(bare[0]) if are_plural else Citation(bare[0], _SEEN)
        return self._with_plain_head(bare[0])

    def is_verb(self, words: Words) -> bool:
        head = words[self.head(words)]
        lemma = None if self._declension and _VERBAL_NOUN.fullmatch(head) else self.lexicon.lemma(head)
        if lemma == head and (found := _ROMANCE_INFINITIVE.search(head)) and self._language in _WITHOUT_CASES:
            gerunds = (
                head[: found.start()] + ending for ending in ("ant", "eant", "issant", "ando", "endo", "iendo", "indo")
            )
            return self._language not in ("en", "nl") and any(self.lexicon.lemma(form) == head for form in gerunds)
        if not (self._declension and lemma and re.search(f"(?:{self._declension.infinitive})$", lemma)):
            return False
        # Nouns end so too, such as `память` and `limit`, and have an instrumental case.
        forms = lemma + "ю", lemma + "em", lemma + "om", lemma + "ou", lemma[:-1] + "cią"
        return not any(self.lexicon.lemma(form) == lemma for form in forms)

    def _lemma(self, word: str) -> str:
        """In the word's own letter case."""
        lemma = self.lexicon.lemma_in_text(word)
        shared = shared_start(self.lexicon.fold(word), lemma)
        return word[:shared] + lemma[shared:]

    def _has_plain_head(self, words: Words) -> bool:
        heads = words if self._language in _HEAD_ANYWHERE else [words[self.head(words)]]
        # A compound may end in a possessive suffix, which belongs to it: `komut satırı`.
        if len(words) > 1 and (suffix := _POSSESSIVES.get(self._language)):
            return bool(re.fullmatch(suffix, heads[0][len(self._lemma(heads[0])) :]))
        return any(self._lemma(head) == head for head in heads[-2:])

    def _with_plain_head(self, words: Words) -> Citation:
        head = self.head(words)
        lemma = self._lemma(words[head])
        if (len(words) > 1 and self._language not in ("hu", "ko")) or len(lemma) > len(words[head]):
            return Citation(words, _DOUBTFUL)
        return Citation((*words[:head], lemma, *words[head + 1 :]), MADE)

    def _singular(self, words: Words) -> Citation | None:
        """The head, and the adjectives that follow it."""
        head = self.head(words)
        if self._language not in _PLURAL_IN_S:
            lemma = self._lemma(words[head])
            can = len(words) == 1 or self._language == "en"
            return Citation((*words[:head], lemma, *words[head + 1 :]), MADE) if can else None
        made = list(words)
        for place, word in enumerate(words):
            if word[-1] not in "sx" or (place and len(word) < 4):
                break
            lemma = self._lemma(word)
            is_listed = self.lexicon.lemma(word) and not (place and self.lexicon.lemma(word[:-1]))
            if lemma == word and (is_listed or not word.islower() or word.endswith(("us", "is"))):
                continue
            # The lemma of an adjective is masculine, and that of a participle a verb.
            is_known = self.lexicon.lemma(word[:-1]) in (lemma, word[:-1]) and not word.endswith("aux")
            keeps_gender = is_known and not (self._language != "fr" and word == f"{lemma}es")
            if lemma == word and word.endswith(("ões", "iones")):
                made[place] = word.replace("ões", "ão").replace("iones", "ión")
                continue
            made[place] = word[:-1] if keeps_gender or lemma == word else lemma
        return Citation(tuple(made), MADE)

    def _gender(self, noun: str) -> int:
        assert self._declension
        if noun.endswith("ь") and self.lexicon.lemma(noun + "ю") == noun.lower():
            return FEMININE
        return next((gender for ends, gender in self._declension.genders if re.search(f"(?:{ends})$", noun)), MASCULINE)

    def _is_no_attribute(self, adjective: str, noun: str) -> bool:
        """In `переменная окружения`, the adjective does not agree with the noun, and so is the head itself."""
        assert self._declension
        ending = adjective.removeprefix(self._adjective_stem(adjective) or "")
        if noun.isascii() and ending in ("ые", "ых"):  # `метаданные AppStream`
            return True
        is_feminine = (
            ending in self._declension.feminines.split() and self.lexicon.lemma(adjective) != adjective.lower()
        )
        is_feminine |= ending in self._declension.nominatives[FEMININE].split()[:1] and self._language != "cs"
        return is_feminine and not self._adjective_stem(noun) and self._gender(self._lemma(noun)) != FEMININE

    def _adjective_stem(self, word: str) -> str | None:
        assert self._declension
        endings, lemma = self._declension.endings.split(), self.lexicon.lemma(word)
        stems = [word[: -len(end)] for end in endings if word.endswith(end) and len(word) > len(end) + 1]
        if lemma is None:
            is_long = bool(stems) and len(word) - len(stems[0]) > 1 and stems[0][-1] in "нвкмщшnvwk"
            return stems[0] if is_long or (stems and _ADJECTIVE_SUFFIX.search(stems[0])) else None
        if word.endswith(("nie", "nia", "cie", "ní", "ním")) and not lemma.endswith(("ni", "ní")):
            return None  # A verbal noun, which the list leads to its verb.
        genitives = self._declension.genitives.split()
        for stem in stems:
            is_masculine = len(stem) > 3 and lemma in (f"{stem}ý", f"{stem}ый", f"{stem}ой")
            if is_masculine or any(self.lexicon.lemma(stem + end) in (lemma, word) for end in genitives):
                return stem
        return None

    def _in_nominative(self, forms: Mapping[Words, float], declension: _Declension) -> Citation:
        """Each form votes for what it turns into, and the more so if it is that already."""
        # Only some forms show that an adjective is the head.
        heads, total = {words: self.head(words) for words in forms}, sum(forms.values())
        shown = (
            own for own in heads.values() if 4 * sum(forms[words] for words in forms if heads[words] == own) > total
        )
        head = min(shown, default=max(heads.values()))
        votes, confidences = Counter[Words](), dict[Words, float]()
        for words, weight in forms.items():
            made, confidence = self._declined(words, min(head, len(words) - 1), declension)
            votes[made] += weight * confidence * (3 if made == words else 1)  # type: ignore[assignment]
            confidences[made] = max(confidence, confidences.get(made, 0))
        best = votes.most_common(1)[0][0]
        # A frequent noun that is never a subject belongs to a fixed phrase, such as `по умолчанию`.
        seen = sum(weight for words, weight in forms.items() if best[min(head, len(best) - 1)] in words)
        return Citation(best, confidences[best] if 30 * seen >= total - _FEW_FORMS else _DOUBTFUL)

    def _declined(self, words: Words, head: int, declension: _Declension) -> Citation:
        noun, confidence = self._lemma(words[head]), _SEEN
        if stem := self._adjective_stem(words[head]):  # As `переменная` is, for `variable`.
            seen = [(gender, stem + end) for gender, ends in enumerate(declension.nominatives) for end in ends.split()]
            seen = [(gender, form) for gender, form in seen if gender or form == noun]
            gender, noun = max(seen, key=lambda one: self.lexicon.count_of(one[1]))
            others = sum(self.lexicon.count_of(stem + end) for end in declension.genitives.split())
            is_noun = gender in (FEMININE, PLURAL) and self.lexicon.count_of(noun) > max(3 * others, 3)
            confidence = _LIKELY if is_noun else _DOUBTFUL
        else:
            if self._language == "uk" or (self._language == "ru" and not self.lexicon.lemma(words[head])):
                noun = self._by_paradigm(noun)
            if self._gender(noun) == PLURAL:
                singulars = (noun[:-1] + ending for ending in ("", "а", "a"))
                noun = next(
                    (one for one in singulars if self.lexicon.count_of(one) or self.lexicon.lemma(one) == one), noun
                )
            if (found := _VERBAL_NOUN.fullmatch(words[head])) and not noun.startswith((f"{found[1]}i", f"{found[1]}í")):
                noun = found[1] + ("í" if self._language == "cs" else "ie")  # The list has its verb or participle.
            elif self.is_verb(words):
                noun, confidence = words[head], _DOUBTFUL
            elif noun != words[head]:
                confidence = MADE
            elif not self.lexicon.lemma(noun.rpartition("-")[2]) and re.search(
                "(?:[иыуюіuy]|[оеа]м|ов|[ае]х|ch|em)$", noun
            ):
                confidence = _DOUBTFUL
            gender = self._gender(noun)
        made = [*words[:head], noun, *words[head + 1 :]]
        follow = declension.may_follow and noun != words[head] and not words[-1].endswith("ch")  # `baza danych`
        follow = follow and all(map(self._adjective_stem, words[head + 1 :]))
        for place in [*range(head), *(range(head + 1, len(words)) if follow else ())]:
            # In Czech, `pole` is neuter and `funkce` feminine, and only an adjective's own ending tells.
            if not (self._language == "cs" and noun == words[head] and noun[-1] + words[place][-1] == "eé"):
                made[place] = self._nominative(words[place], declension.nominatives[gender].split())
        return Citation(tuple(made), confidence)

    def _by_paradigm(self, noun: str) -> str:
        """For a list with gaps: `значка` is of `значок` if `значком` is a word, and `вкладок` of `вкладка`."""
        stem = re.sub("[аиыу]$", "", noun)
        stems = [stem, f"{stem[:-2]}к"] if noun.endswith("ок") else [stem]

        def shown(endings: str) -> list[str]:
            forms = [(stem, stem + ending) for stem in stems for ending in endings.split()]
            return [
                stem
                for stem, form in forms
                if self.lexicon.count_of(form) or form in self.lexicon.general or self.lexicon.lemma(form)
            ]

        masculine, feminine = shown("ом ів ов"), shown("ою ой")
        if feminine and not masculine and not shown("ого"):
            return f"{feminine[0]}а"
        if masculine and not feminine and stem != noun:
            return next((one for one in (f"{stem[:-1]}ок", stem, f"{stem}о") if self.lexicon.count_of(one)), noun)
        return noun

    def _nominative(self, adjective: str, endings: Sequence[str]) -> str:
        stem, lemma = self._adjective_stem(adjective) or adjective, self.lexicon.lemma(adjective)
        forms = [stem + ending for ending in endings]
        known = [form for form in forms if lemma and self.lexicon.lemma(form) in (lemma, adjective)]
        if lemma in forms or known:
            return lemma if lemma in forms else known[0]
        if self._language == "ru":
            is_soft = stem[-1] in {"ы": "гкхжчшщ", "о": "жчшщ"}.get(endings[0][0], "")
        else:
            is_soft = adjective[len(stem) :].startswith(("í", "i"))
        return forms[is_soft and len(forms) > 1]

    def _in_german(self, words: Words, are_plural: bool) -> Citation | None:
        head = self.head(words)
        noun, lemma, confidence = words[head], self._lemma(words[head]), _SEEN
        if are_plural and noun == lemma and noun.endswith(("en", "s")) and not self.lexicon.lemma(noun.split("-")[-1]):
            return None
        if noun != lemma and (are_plural or noun.startswith(lemma)):
            noun, confidence = lemma, MADE
        adjectives = [place for place in range(head) if self._is_german_adjective(words[place])]
        if len(adjectives) < head:  # A compound lacks its hyphen, or a phrase its start.
            confidence = _DOUBTFUL
        made = [*words[:head], noun, *words[head + 1 :]]
        if adjectives:
            gender, is_sure = self._german_gender(noun) if noun == lemma else (PLURAL, True)
            confidence = min(confidence, _SEEN if is_sure else _DOUBTFUL)
            for place in adjectives:
                made[place] = _GERMAN_ENDING.sub(("er", "e", "es", "e")[gender], words[place])
        return Citation(tuple(made), confidence)

    def _is_german_adjective(self, word: str) -> bool:
        """In a name, such as `Europäisches Parlament`, it has a capital."""
        ending = _GERMAN_ENDING.search(word)
        return bool(ending and (word.islower() or self.lexicon.lemma(word.lower()) == word[: ending.start()].lower()))

    def _german_gender(self, noun: str) -> tuple[int, bool]:
        """By the words before the noun, and before those compounds and that last part which share its gender."""
        word, votes = noun.lower(), np.zeros(3)
        for start in range(len(word) - 2):
            if word[start:] in self._german_votes and (not start or len(word) - start > 3 or word[start - 1] == "-"):
                votes += self._german_votes[word[start:]]
        if word.endswith(("er", "el", "en")):  # `die Fehler` is a plural.
            votes[FEMININE] /= 4
        for endings, gender in _GERMAN_GENDERS:
            if re.search(f"(?:{endings})$", word):
                votes[gender] += 2 if gender == FEMININE else 0.6
                break
        first, second = np.sort(votes)[::-1][:2]
        return int(votes.argmax()), bool(first - second >= 0.5)

    @cached_property
    def _german_votes(self) -> dict[str, np.ndarray]:
        lexicon = self.lexicon
        words = lexicon.forms.words
        by_article, by_ending = np.zeros((2, len(words) + 1, 3))
        for cues, genders in _GERMAN_CUES:
            by_article[lexicon.marked(cues)] = genders
        for form, usual in enumerate(lexicon.usual):
            ending = _GERMAN_ENDING.search(usual) if usual.islower() and not by_article[form].any() else None
            lemma = lexicon.lemma_in_text(usual)
            # `konnte` and `lösche` are verbs, whose lemma is no shorter stem.
            if ending and (lemma == usual[: ending.start()] or (lemma != usual and ending[0] in ("er", "es"))):
                by_ending[form] = {"er": (1, 0, 0), "e": (0, 1, 0), "es": (0, 0, 1)}.get(ending[0], (1e-9, 0, 0))
        # An adjective shows the gender where no article or preposition does.
        opens = np.append([not word[:1].isalpha() for word in words], True) | lexicon.marked("ein kein ist als")
        votes, is_declined = np.zeros((len(words), 3)), by_ending.sum(axis=1) > 0
        for _, (far, near, own) in lexicon.with_neighbours(-2, -1, 0):
            is_adjective = is_declined[near]
            for gender in range(3):
                beyond = np.where(opens[far], by_ending[near, gender], by_article[far, gender])
                votes[:, gender] += np.bincount(
                    own, np.where(is_adjective, beyond, by_article[near, gender]), len(words)
                )
        found = {words[form]: votes[form] for form in np.flatnonzero(votes.any(axis=1)).tolist()}
        found = {word: own for word, own in found.items() if lexicon.lemma_in_text(word) == word}
        lent: dict[str, np.ndarray] = {}
        for word, own in found.items():
            for start in range(3, len(word) - 3):
                if word[start:] in lexicon.forms:
                    lent[word[start:]] = lent.get(word[start:], 0) + own / 2
        return {word: found.get(word, 0) + lent.get(word, 0) for word in {*found, *lent}}


def _extends(word: str, other: str) -> bool:
    return word != other and word.startswith(other)
