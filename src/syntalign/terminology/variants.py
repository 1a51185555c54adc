"""Which of a term's translations are synonyms and which are forms of one, and how each pair is written."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from syntalign.terminology.citation import MADE, Citation, Citations, Words
from syntalign.terminology.lexicon import Lexicon
from syntalign.terminology.term_pairs import EXAMPLES
from syntalign.text.lemmas import shared_start

_MOST_SYNONYMS = 3
# A synonym's share of the usual translation's uses, and of its own occurrences.
_LEAST_SHARE, _LEAST_OWN_SHARE = 0.2, 0.4
_LEAST_COUNT = 3
_MOST_NESTED = 0.8
_WEIGHT_AS_MODIFIER = 0.3
_PLURAL_BY_NATURE = 5  # Times as common as its singular, in general text.
_SPELLING = re.compile(r"[-‐‑・ー]|['’]s$")


class Use(NamedTuple):
    """A pair in one spelling."""

    source: Words
    target: Words
    count: int  # type: ignore[assignment]
    whole: int  # How often the source modified no other noun.
    linked: int  # How often all content words had links.
    example: int  # The least rank of its sentences.

    @property
    def weight(self) -> float:
        """The translation of a modifier may be an adjective, or a plural."""
        return self.whole + _WEIGHT_AS_MODIFIER * (self.count - self.whole)


@dataclass
class Translation:
    """Of one source term, in all its inflections."""

    lemmas: Words  # Of its content words.
    occurrences: int
    nested: int  # The occurrences beside its commonest neighbour.
    keyness: float
    uses: list[Use]

    @property
    def count(self) -> int:
        return sum(use.count for use in self.uses)

    @property
    def weight(self) -> float:
        return sum(use.weight for use in self.uses)

    @property
    def whole_share(self) -> float:
        return (sum(use.whole for use in self.uses) + 0.5) / (self.count + 0.5)

    @property
    def linked_share(self) -> float:
        return sum(use.linked for use in self.uses) / self.count

    @property
    def is_copy(self) -> bool:
        copies = (use for use in self.uses if letters_of(use.source).lower() == letters_of(use.target).lower())
        return 2 * sum(use.count for use in copies) > self.count


class CitedPair(NamedTuple):
    source: Words
    target: Words
    count: int  # type: ignore[assignment]
    examples: list[Use]
    confidence: float  # In its citation forms.


def letters_of(words: Iterable[str]) -> str:
    """The same for `file name`, `file-name` and `filename`."""
    return "".join(_SPELLING.sub("", word) for word in words).replace("ё", "е")


def synonyms_among(translations: Iterable[Translation]) -> list[Translation]:
    """The usual translation, and those that are a fair share of it, and no piece or extension of another."""
    first, *others = _merged(translations)
    kept = [first]
    for one in others:
        letters, is_common = letters_of(one.lemmas), one.weight >= max(_LEAST_SHARE * first.weight, 2)
        is_sure = one.count >= max(_LEAST_COUNT + (one.linked_share < 0.5), _LEAST_OWN_SHARE * one.occurrences)
        is_sure &= 2 * one.whole_share > first.whole_share
        overlaps = any(letters in known or known in letters for known in (letters_of(other.lemmas) for other in kept))
        overlaps |= any(sorted(one.lemmas) == sorted(other.lemmas) for other in kept)
        if is_common and is_sure and one.nested < _MOST_NESTED * one.occurrences and not (one.is_copy or overlaps):
            kept.append(one)
    return kept[:_MOST_SYNONYMS]


def _merged(translations: Iterable[Translation]) -> list[Translation]:
    """Translations of one term that differ only in their words' endings are forms that the list of lemmas missed."""
    merged: list[Translation] = []
    for one in translations:
        same = next((other for other in merged if _are_forms_of_one(one.lemmas, other.lemmas)), None)
        if same is None:
            merged.append(one)
        else:
            same.uses += one.uses
            same.occurrences += one.occurrences * (one.lemmas != same.lemmas)
    return sorted(merged, key=lambda one: -one.weight)


def _are_forms_of_one(first: Words, second: Words) -> bool:
    def share_a_stem(a: str, b: str) -> bool:
        shorter, longer = sorted(map(len, (a, b)))
        shared = shared_start(letters_of(a), letters_of(b))
        return a == b or (
            a[-1] < "\u3000" and shared >= max(shorter - 2, longer - 4, 3 - (shorter == 3 and len(first) > 1))
        )

    parts = [[part for word in words for part in word.split("-") if part] for words in (first, second)]
    if len(parts[0]) == len(parts[1]) and all(map(share_a_stem, *parts)):
        return True
    return letters_of(first) == letters_of(second)


def cited(translations: Sequence[Translation], citations: Sequence[Citations]) -> list[CitedPair]:
    """Both sides are in the singular, unless the term is a plural by nature or its translation has no known singular.

    A synonym whose citation form is in doubt is left out.
    """
    source_lexicon, target_lexicon = lexicons = [each.lexicon for each in citations]
    sources = _spellings(((use.source, use.count) for one in translations for use in one.uses), source_lexicon)
    usual, total = max(sources, key=sources.__getitem__), sum(sources.values())

    def head_and_lemma(words: Words) -> tuple[str, str]:
        head = words[citations[0].head(words)]
        return source_lexicon.fold(head), source_lexicon.lemma_in_text(head)

    def is_plural(words: Words) -> bool:
        return citations[0].inflects_only_for_number and len(set(head_and_lemma(words))) > 1

    singulars = sum(count for words, count in sources.items() if not is_plural(words))
    as_seen, as_lemma = (source_lexicon.general.get(word, 0.0) for word in head_and_lemma(usual))
    stays_plural = singulars < total / 10 and as_seen > _PLURAL_BY_NATURE * as_lemma
    source = citations[0].of(sources, are_plural=singulars < sources[usual] / 10)
    if source is None:
        stays_plural, source = True, Citation(usual, 1)
    pairs: list[CitedPair] = []
    for translation in translations:
        own = [use for use in translation.uses if stays_plural or (use.whole and not is_plural(use.source))]
        forms = _spellings(((use.target, use.weight) for use in own or translation.uses), target_lexicon)
        target = citations[1].of(forms, are_plural=not own)
        if target is None and not pairs:
            stays_plural, target = True, citations[1].of(forms)
        if target is None or any(sorted(target.words) == sorted(pair.target) for pair in pairs):
            continue
        confidence = target.confidence * (1 if citations[0].inflects_only_for_number else source.confidence)
        confidence *= 0.5 if citations[0].is_verb(source.words) or citations[1].is_verb(target.words) else 1
        if not pairs or (target.confidence >= MADE and not citations[1].is_verb(target.words)):
            words = _in_like_case(usual if stays_plural else source.words, target.words, translation.is_copy, lexicons)
            examples = sorted(translation.uses, key=lambda use: use.example)[:EXAMPLES]
            pairs.append(CitedPair(*words, translation.count, examples, confidence))
    return pairs


def _spellings(uses: Iterable[tuple[Words, float]], lexicon: Lexicon) -> dict[Words, float]:
    """Each form once. A word keeps an unusual capital only if it nearly always has it in this phrase."""
    by_form: dict[Words, Counter[Words]] = defaultdict(Counter)
    for words, weight in uses:
        respelled = tuple(lexicon.respelled.get(word, word) for word in words)
        by_form[tuple(map(lexicon.fold, words))][respelled] += weight  # type: ignore[assignment]
    forms: dict[Words, float] = {}
    for folded, spellings in by_form.items():
        (words, count), total = spellings.most_common(1)[0], spellings.total()
        is_name = len(words) > 1 and not "".join(words[1:]).islower() and count >= max(0.8 * total, _LEAST_COUNT)
        if not is_name and not (lexicon.capitalizes_nouns and not words[-1].isupper()):
            usual = (lexicon.usual[lexicon.forms.index[form]] for form in folded)
            smalls = (sum(n for own, n in spellings.items() if own[k] == form) for k, form in enumerate(folded))
            words = tuple(
                form if small > total / (4 if word.istitle() else 2) else word
                for form, small, word in zip(folded, smalls, usual, strict=True)
            )
        forms[words] = total
    return forms


def _in_like_case(source: Words, target: Words, is_copy: bool, lexicons: Sequence[Lexicon]) -> tuple[Words, Words]:
    """A capital that one side lacks came from a title or a synopsis, unless the language gives nouns one."""
    lexicon, copied = lexicons[1], {word.lower(): word for word in source}
    has_capitals = lexicon.capitalizes_nouns
    if is_copy and not (has_capitals and target[-1].istitle()) and not lexicon.lemma(target[-1]):
        return source, source if len(source) == len(target) else target
    names = {word for word in source if word.istitle()} - set(target)
    is_small = any(map(str.islower, source)) and not names and not lexicons[0].capitalizes_nouns

    def respelled(word: str) -> str:
        if not has_capitals and word.lower() in copied:
            return copied[word.lower()]
        # A short word in capitals is an acronym, unless the text has it in lower case too.
        is_shouted = word[:-1].isupper() and all(part.isalpha() for part in word.split("-"))
        is_shouted &= len(word) > 5 or (len(word) > 3 and lexicon.fold(word) in lexicon.side.text.vocabulary)
        is_shouted &= has_capitals or not word.isascii() or lexicon.lemma(lexicon.fold(word)) is not None
        if is_small and (is_shouted or word.istitle()) and "-" not in word[: len(word) * has_capitals]:
            return word.capitalize() if has_capitals else lexicon.fold(word)
        return word

    return source, tuple(map(respelled, target))
