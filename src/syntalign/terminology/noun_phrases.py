"""Which tokens may make up a noun phrase, where no parser says so.

This narrows the dictionary's kinds of words with a language's lists. In English each token is judged by its neighbours,
since `commit`, `merge` and `update` are terms in one sentence and verbs in the next.
"""

import re
from typing import NamedTuple

import numpy as np

from syntalign.runtime.mapped import block_slices, mapped_zeros, take_in_blocks
from syntalign.terminology.lexicon import Lexicon
from syntalign.terminology.multiword import AnnotatedText
from syntalign.terminology.word_kinds import JOINER, MODIFIER, NOUN, OTHER, STOP, among, english_kinds, has_tags

# In general text, a commoner word than the first is a function word, and a rarer one than the second is none.
_SURELY_FUNCTION, _SURELY_CONTENT = 2e-3, 2.5e-4
_ORDINARY = 1e-5
_KANJI_OR_KATAKANA = re.compile("[\u30a1-\u30fa\u4e00-\u9fff]")
_JAPANESE_VERB = re.compile("(?:[たてるすずんうくむぶつば]|ない)$")
# Where a token is a syllable, a very common one may well be part of a noun, so only these are function words.
_FUNCTION_SYLLABLES = {
    "vi": "của các những một và hoặc cho là có được bị đã sẽ đang để trong với khi này đó nào ở về tại nếu thì".split(),  # noqa: SIM905
    "zh": list("的了在是和与與或及对對为為将將被把从從等中于於以并並而也都就这這该該其此个個时時一要会會由向到已"),
}

# Identifiers, file names, abbreviations, what is left of a placeholder, and single letters.
_CODE = re.compile(r"[_/@]|\w\.\w\w|[.']$|^[sd][A-Z][a-z]|[a-z][A-Z][a-z]+[A-Z]|^0?[a-zA-WYZ]$")
_BEFORE_VERBS = """i you he she it we they who not n't will would shall should can could cannot may might must do does
    did please 'll"""
_BEFORE_NOUNS = "the a an of in for on with by from at my your his its our their no any each"
_BEFORE_PREDICATES = "is are was were be been being while when"
_STARTING_OBJECTS = "the a an this these all any it its your their them whether"
# These say which one is meant or what is wrong with it, and not what kind it is.
_NO_PART_OF_A_TERM = """following next previous last first second third later earlier given specified certain various
    different similar possible available additional further new old invalid unknown unexpected unrecognized unsupported
    bad wrong missing existing corresponding appropriate respective particular whole entire present due
    please ok sorry multiple specific latest illegal incorrect preceding"""
_ADJECTIVE_ENDING = re.compile("(?:al|ic|ous|ive|ble|[ao]ry|less|ful|ar|ior|ent|ant|est|-(?:only|free|specific|like))$")
_WITH_FUNCTION_WORD = re.compile("-(?:to|or|and)-")


class _Contexts(NamedTuple):
    """How often an English form stands where each kind of word would."""

    verbal: float
    nominal: float
    predicative: float
    after_article: float
    final: float  # In a noun phrase.
    alone: float  # With an article, and nothing else.


def in_lemmas(lexicon: Lexicon) -> AnnotatedText:
    """The lexicon's text with lemmas for its words, and with the narrower kinds."""
    side = lexicon.side
    kinds = side.kinds if has_tags(side.text) else (_english if lexicon.language == "en" else _other)(lexicon)
    counts = np.bincount(lexicon.lemma_of, side.counts, len(lexicon.lemmas)).astype(np.int64)
    return side._replace(kinds=kinds, words=take_in_blocks(lexicon.lemma_of, side.words), counts=counts)


def _other(lexicon: Lexicon) -> np.ndarray:
    """The links show function words only roughly: `данных` in `база данных` often has none."""
    side, forms, kinds = lexicon.side, lexicon.forms.words, np.zeros(len(lexicon.forms), np.uint8)
    for span, (own,) in lexicon.with_neighbours(0):
        np.maximum.at(kinds, own, side.kinds[span])
    shares = np.array([lexicon.general.get(form, 0.0) for form in forms])
    is_word = np.array([form.isalpha() and len(form) > 1 + form.isascii() for form in forms], bool)
    if lexicon.general:
        kinds[(kinds == JOINER) & is_word & (shares < _SURELY_CONTENT)] = NOUN
        kinds[(kinds > JOINER) & (shares > _SURELY_FUNCTION)] = JOINER
    # Identifiers, and words that were cut short to fit.
    kinds[np.array(["_" in form or ("." in form and not form.isascii()) for form in forms], bool)] = STOP
    if lexicon.language in ("ja", "zh"):
        is_doubtful = [
            _KANJI_OR_KATAKANA.match(form) and (lexicon.language == "ja" or len(form) == 1) for form in forms
        ]
        kinds[np.array(is_doubtful, bool)] = NOUN
        kinds[np.array([_JAPANESE_VERB.search(form) for form in forms], bool) & (kinds == NOUN)] = OTHER
    if lexicon.language == "vi":
        kinds[np.array(list(map(str.isalpha, forms)), bool)] = NOUN
    kinds[among(forms, _FUNCTION_SYLLABLES.get(lexicon.language, []))] = JOINER
    written, kinds = side.text.vocabulary.words, kinds[side.cased.word_of]
    if lexicon.capitalizes_nouns:
        kinds[(kinds == NOUN) & np.array([word.islower() and word.isalpha() for word in written], bool)] = MODIFIER
        is_noun = np.array([word.istitle() and len(word) > 3 for word in written], bool)
        kinds[is_noun & (is_word & (shares < _SURELY_FUNCTION / 2))[side.cased.word_of]] = NOUN
    by_token, is_variable = take_in_blocks(kinds, side.cased.spellings), _variables(lexicon) & (kinds > JOINER)
    for span in block_slices(len(by_token)):
        by_token[span][is_variable[side.text.tokens.values[span]]] = OTHER
    return by_token


def _english(lexicon: Lexicon) -> np.ndarray:
    """A word that can be a verb is one where its neighbours say so, and everywhere if they nearly always do."""
    text, words, marked = lexicon.side.text, lexicon.forms.words, lexicon.marked
    # The names of a program's options and arguments follow these.
    is_sign = marked("- -- = $ \\ < ] /" if text.was_split else "-- = <")
    kinds = np.append(english_kinds(words), np.uint8(STOP))
    kinds[np.array([*(_CODE.search(usual) for usual in lexicon.usual), False], bool) | is_sign] = STOP
    kinds[marked(_NO_PART_OF_A_TERM)] = OTHER
    is_content = kinds == NOUN
    seen = _contexts(lexicon, is_content)
    lemmas, counts = np.append(lexicon.lemma_of, len(lexicon.lemmas)), np.append(lexicon.side.counts, 0)
    of_lemma = np.bincount(lemmas, seen[0]) / (np.bincount(lemmas, seen[0] + seen[1]) + 0.5)
    verb_shares = (seen[0] + of_lemma[lemmas]) / (seen[0] + seen[1] + 1)
    may_be_verb, is_often_past = np.zeros((2, len(kinds)), bool)
    for form in np.flatnonzero(is_content & (np.bincount(lemmas, counts)[lemmas] > 1)).tolist():
        kinds[form], may_be_verb[form] = _english_kind(lexicon, form, _Contexts(*seen[:, form]), verb_shares[form])
        is_often_past[form] = 3 * _share_with(lexicon, words[form], "ed") > lexicon.general.get(words[form], 1.0)

    is_gerund = is_content & np.array([*map(_is_gerund, words), False])
    is_word = np.array([*(word[:1].isalpha() for word in words), False])
    starts_object = marked(_STARTING_OBJECTS)
    follows_verb = np.array([*(word[:1] in "%{'`\"“‘" for word in words), False])
    follows_verb |= marked("to")
    leads_verb, opens, leads_predicate = (
        marked(_BEFORE_VERBS),
        marked("to and or") | ~is_word,
        marked(_BEFORE_PREDICATES),
    )
    is_failure, is_variable = marked("error failure problem failed"), _variables(lexicon)
    # `directive number 3` is a directive, and no number.
    is_label, is_numeral = marked("number"), np.array([*(word[:1] in "%0123456789" for word in words), False])
    by_token = mapped_zeros(len(text.tokens.values), np.uint8)
    for span, (before, own, after) in lexicon.with_neighbours(-1, 0, 1):
        as_verb = (
            leads_verb[before]
            | starts_object[after]
            | (
                opens[before]
                & ((verb_shares[own] > 0.3) | (seen[1, own] == 0) & is_content[after] & is_often_past[own])
            )
        )
        as_gerund = leads_predicate[before] | starts_object[after] | follows_verb[after]
        as_gerund |= (~is_word[before] & is_content[after]) | (is_failure[before] & is_word[after])
        is_barred = (may_be_verb[own] & as_verb) | (is_gerund[own] & as_gerund)
        is_barred |= (is_sign[before] | is_variable[text.tokens.values[span]]) & is_content[own]
        is_barred |= is_label[own] & is_numeral[after]
        by_token[span] = np.where(is_barred, OTHER, kinds[own])
    return by_token


def _contexts(lexicon: Lexicon, is_content: np.ndarray) -> np.ndarray:
    """A row for each field of `_Contexts`, and a column for each form."""
    cues = _BEFORE_VERBS, _BEFORE_NOUNS, _BEFORE_PREDICATES, _STARTING_OBJECTS, "to", "the a an"
    leads_verb, leads_noun, leads_predicate, starts_object, is_to, is_article = map(lexicon.marked, cues)
    seen = np.zeros((len(_Contexts._fields), len(is_content)))
    for _, (before, own, after) in lexicon.with_neighbours(-1, 0, 1):
        is_last = ~is_content[after] & ~starts_object[after]
        places = (
            leads_verb[before] | starts_object[after] | (is_to[before] & is_content[after]),
            leads_noun[before] & ~starts_object[after],
            leads_predicate[before],
            is_article[before],
            is_last & (leads_noun[before] | is_content[before]),
            is_last & is_article[before],
        )
        seen += [np.bincount(own[chosen], minlength=len(is_content)) for chosen in places]
    return seen


def _english_kind(lexicon: Lexicon, form: int, seen: _Contexts, verb_share: float) -> tuple[int, bool]:
    """A content word's usual kind, and whether it can be a finite verb."""
    whole = lexicon.forms[form]
    word, singular = whole.rpartition("-")[2], lexicon.lemmas[lexicon.lemma_of[form]].rpartition("-")[2]
    lemma, has_plural = lexicon.lemma(word), word != singular or f"{singular}s" in lexicon.forms
    share, plural, past = (
        lexicon.general.get(singular, 0.0),
        *(_share_with(lexicon, singular, end) for end in ("s", "ed")),
    )
    if _is_gerund(word):
        return OTHER if seen.verbal + seen.predicative > seen.after_article + seen.final / 2 else NOUN, False
    if word.endswith("ly") and len(word) > 4 and (lexicon.lemma(word[:-2]) or word.endswith(("bly", "ily", "ally"))):
        return NOUN if plural else OTHER, False
    is_participle = word.endswith("ed") and len(word) > 4 and word[-3] != "e"
    is_irregular = lemma and lemma.lower() != word and not has_plural and word[-1] not in "ai"  # `hidden`; not `media`.
    if is_participle or is_irregular or _WITH_FUNCTION_WORD.search(whole):
        return MODIFIER, False
    may_be_adjective = not has_plural and plural <= share / 20 and 2 * seen.final < lexicon.side.counts[form]
    if may_be_adjective and (lemma or word.endswith("ble")) and lexicon.usual[form].islower():  # noqa: SIM102
        if lexicon.lemma(f"{word}ly") or _ADJECTIVE_ENDING.search(whole) or seen.predicative > seen.alone:
            return MODIFIER, False
    if not past and seen.verbal <= seen.nominal:
        return NOUN, False
    is_verb = verb_share > (0.5 if past > share / 3 else 0.85) or (past > share and not seen.nominal)
    return OTHER if is_verb else NOUN, True


def _is_gerund(word: str) -> bool:
    return word.endswith("ing") and len(word.rpartition("-")[2]) > 5 and word != "string"


def _share_with(lexicon: Lexicon, word: str, ending: str) -> float:
    """Of general text, for the word with this ending."""
    stems = word, word[:-1], word + word[-1:], f"{word}e", f"{word[:-1]}i", f"{word[:-1]}ie"
    forms = (form for stem in stems if (form := stem + ending) in lexicon.general and form != word)
    return max((lexicon.general[form] for form in forms if ending == "ed" or lexicon.lemma(form) == word), default=0.0)


def _variables(lexicon: Lexicon) -> np.ndarray:
    """By spelling: whether it stands for a value in a command's synopsis, as `FILE` and `path2` do."""

    def is_variable(word: str, form: int) -> bool:
        small = lexicon.forms[form]
        if small[-1:] in ("1", "2", "3") and (name := small[:-1]).isalpha():
            is_numbered = f"{name}1" in lexicon.forms and f"{name}2" in lexicon.forms
            return is_numbered and (len(name) > 3 or name in lexicon.general)
        if word.isupper() and "-" in word:
            return all(lexicon.general.get(part, 0.0) > _ORDINARY and part.isalpha() for part in small.split("-"))
        if not word.isupper() or len(word) < 4 or not (lemma := lexicon.lemma(small)):
            return False
        return lexicon.usual[form].islower() or (lemma == small and lexicon.general.get(small, 0.0) > _ORDINARY)

    side = lexicon.side
    return np.array(list(map(is_variable, side.text.vocabulary.words, side.cased.word_of.tolist())), bool)
