"""From pairs of noun phrases to concepts, the likeliest terms first.

A concept's score is a product of factors from 0 to 1:

- How often the term occurs in its own right, and not as a piece of one longer term.
- Its keyness on both sides: how much commoner its words are here than in general text.
- Its shape: an adjective that goes with many nouns, a preposition and each further word make a phrase less of a term.
- How much of the term's occurrences its translations cover, and how much of theirs it accounts for.
- How far its citation forms can be trusted, and whether it is translated at all.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from syntalign.counting.phrase_pairs import PhraseSpans
from syntalign.data.tally import ranks_within
from syntalign.terminology.citation import Citations, Words
from syntalign.terminology.lexicon import Lexicon
from syntalign.terminology.multiword import LEAST_COUNT, AnnotatedText
from syntalign.terminology.term_pairs import PairedPhrases, Uses
from syntalign.terminology.variants import CitedPair, Translation, Use, cited, letters_of, synonyms_among
from syntalign.terminology.word_kinds import JOINER, MODIFIER

_RAREST_SHARE = 3e-7  # Of general text, for a word that its list lacks.
# In powers of ten: what several words add to keyness, where termhood is a half, and how quickly it rises there.
_KEYNESS_OF_A_PHRASE, _MIDDLE_KEYNESS, _KEYNESS_SCALE = 0.5, 1.35, 0.5
_TARGETS_SHARE = 0.4
_LEAST_WHOLE_SHARE = 0.2  # What nearly always modifies another noun may be an adjective.
_COHESION_POWER, _ADJECTIVE_POWER = 0.08, 0.25
_FURTHER_WORD, _WITH_JOINER = 0.9, 0.7
_COUNT_FOR_PARTICIPLE = 3
_NESTED_SOURCE, _NESTED_TARGET, _UNLINKED = 0.8, 0.5, 0.3
_LOANWORD, _PARTLY_COPIED, _ACRONYM, _COPIED, _SYMBOL = 0.9, 0.8, 0.45, 0.35, 0.25
_SYMBOL_SHAPE = re.compile(r"..?|[^\W\d]+\d")


class ConceptCandidate(NamedTuple):
    variants: list[CitedPair]
    score: float


class TermLanguage(NamedTuple):
    lexicon: Lexicon
    text: AnnotatedText  # In lemmas.
    phrases: PairedPhrases


def find_concepts(source: TermLanguage, target: TermLanguage, uses: Uses, considered: int) -> list[ConceptCandidate]:
    """The best first. Only so many source terms, by a rough score, are looked at closely."""
    phrases, tokens = source.phrases, len(source.text.words)
    counts = np.bincount(uses.pairs, uses.counts, len(phrases.numbers))
    keyness, shapes = (_keyness(source), _keyness(target)), _shapes(source, uses)
    rough = _frequency(counts, tokens) * _termhood(*keyness) * shapes
    rough *= counts / np.sqrt(phrases.occurrences * target.phrases.occurrences)
    best = np.flatnonzero((ranks_within(phrases.numbers, rough) == 0) & (counts > 0))
    chosen = phrases.numbers[best[np.argsort(-rough[best], kind="stable")][:considered]]
    rows = np.flatnonzero(np.isin(phrases.numbers[uses.pairs], chosen))

    citations, candidates = [Citations(source.lexicon), Citations(target.lexicon)], []
    for pairs, translations in _by_source(source, target, uses, rows, keyness[1]):
        spellings = list({phrases.numbers[pair]: pair for pair in pairs}.values())
        occurrences, nested = int(phrases.occurrences[spellings].sum()), int(phrases.nested[spellings].sum())
        synonyms = synonyms_among(translations)
        first = synonyms[0]
        if first.count < LEAST_COUNT or not (variants := cited(synonyms, citations)):
            continue
        apart = 1 - _NESTED_SOURCE * max(nested - 1, 0) / max(occurrences - 1, 1)
        score = _frequency(sum(one.weight for one in synonyms) * apart, tokens) * shapes[pairs[0]]
        score *= _termhood(keyness[0][pairs[0]], first.keyness) * _sureness(synonyms, occurrences)
        score *= math.sqrt(min(first.whole_share / _LEAST_WHOLE_SHARE, 1))
        score *= variants[0].confidence * _worth_listing(variants[0], first.is_copy, source.lexicon, target.lexicon)
        candidates.append(ConceptCandidate(variants, float(score)))
    return sorted(candidates, key=lambda candidate: (-candidate.score, candidate.variants[0].source))


def _by_source(
    source: TermLanguage, target: TermLanguage, uses: Uses, rows: np.ndarray, keyness: np.ndarray
) -> Iterator[tuple[list[int], list[Translation]]]:
    """For each source term in any spelling, its pairs and their translations, the commonest first."""
    rows, width = rows[np.argsort(uses.examples[rows], kind="stable")], source.phrases.lemmas.shape[1]
    spelled = (
        _words(places.taken(rows).gathered_rows(side.text.cased.spellings, width), side.text.text.vocabulary.words)
        for places, side in ((uses.sources, source), (uses.targets, target))
    )
    columns = (column[rows].tolist() for column in (uses.counts, uses.whole, uses.linked, uses.examples))
    by_pair = defaultdict(list)
    for pair, use in zip(uses.pairs[rows].tolist(), map(Use, *spelled, *columns), strict=True):
        by_pair[pair].append(use)
    pairs = sorted(by_pair, key=lambda pair: -sum(use.count for use in by_pair[pair]))
    # `nombre de archivo` and `nombre del archivo` are one translation.
    content = np.where(_kinds(target, uses.pairs, uses.targets) > JOINER, target.phrases.lemmas, -1)
    terms = map(letters_of, _words(source.phrases.lemmas[pairs], source.lexicon.lemmas.words))
    by_term: dict[str, tuple[list[int], list[Translation]]] = {}
    for pair, term, lemmas in zip(pairs, terms, _words(content[pairs], target.lexicon.lemmas.words), strict=True):
        occurrences, nested = int(target.phrases.occurrences[pair]), int(target.phrases.nested[pair])
        by_term.setdefault(term, ([], []))[0].append(pair)
        by_term[term][1].append(Translation(lemmas, occurrences, nested, keyness[pair], by_pair[pair]))
    return iter(by_term.values())


def _words(rows: np.ndarray, words: Sequence[str]) -> list[Words]:
    return [tuple(words[word] for word in row if word >= 0) for row in rows.tolist()]


def _kinds(side: TermLanguage, pairs: np.ndarray, places: PhraseSpans) -> np.ndarray:
    """Of each phrase's words, in one of its uses."""
    kinds = np.zeros(side.phrases.lemmas.shape, np.int8)
    kinds[pairs] = places.gathered_rows(side.text.kinds.view(np.int8), side.phrases.lemmas.shape[1])
    return kinds


def _frequency(counts: np.ndarray | float, tokens: int) -> np.ndarray:
    """In a longer text, a few occurrences show less."""
    logarithms = np.log1p(counts)
    frequency: np.ndarray = logarithms / (logarithms + 2) * counts / (counts + math.sqrt(tokens) / 200)
    return frequency


def _keyness(side: TermLanguage) -> np.ndarray:
    """A decimal logarithm, halfway between that of a phrase's most telling word and the mean of all."""
    lexicon, is_word = side.lexicon, side.phrases.lemmas >= 0
    if lexicon.general:
        general = np.maximum(lexicon.general_shares(), _RAREST_SHARE)
    else:  # Long words are rare in any language.
        general = 10.0 ** -np.array([min(2.5 + len(lemma.encode()) / 3, 6) for lemma in lexicon.lemmas.words])
    ratios = np.log10(side.text.counts.clip(1) / len(side.text.words) / general)[side.phrases.lemmas]
    highest, mean = ratios.max(axis=1, where=is_word, initial=-np.inf), ratios.mean(axis=1, where=is_word)
    keyness: np.ndarray = (highest + mean) / 2 + _KEYNESS_OF_A_PHRASE * (is_word.sum(axis=1) > 1)
    return keyness


def _termhood(source: np.ndarray, target: np.ndarray | float) -> np.ndarray:
    keyness = (1 - _TARGETS_SHARE) * source + _TARGETS_SHARE * target
    termhood: np.ndarray = 1 / (1 + np.exp((_MIDDLE_KEYNESS - keyness) / _KEYNESS_SCALE))
    return termhood


def _shapes(source: TermLanguage, uses: Uses) -> np.ndarray:
    lemmas, occurrences, kinds = (
        source.phrases.lemmas,
        source.phrases.occurrences,
        _kinds(source, uses.pairs, uses.sources),
    )
    shares, lengths = occurrences[:, None] / source.text.counts[lemmas].clip(1), (lemmas >= 0).sum(axis=1)
    shapes: np.ndarray = shares.max(axis=1, where=kinds > JOINER, initial=0) ** _COHESION_POWER
    shapes *= shares.min(axis=1, where=kinds == MODIFIER, initial=1) ** _ADJECTIVE_POWER
    shapes *= _FURTHER_WORD ** np.maximum(lengths - 2, 0) * np.where((kinds == JOINER).any(axis=1), _WITH_JOINER, 1)
    if source.lexicon.language == "en":  # A rare `edited file` only says what happened to it.
        is_participle = np.array([word.endswith(("ed", "ing")) for word in source.lexicon.lemmas.words], bool)
        rows = is_participle[lemmas[:, 0]] & (lengths > 1)
        shapes[rows] *= occurrences[rows] / (occurrences[rows] + _COUNT_FOR_PARTICIPLE)
    return shapes


def _sureness(synonyms: Sequence[Translation], occurrences: int) -> float:
    """Less also if the usual translation has words without links, or nearly always has the same neighbour."""
    first = synonyms[0]
    forward, reverse = sum(one.count for one in synonyms) / (occurrences + 0.5), first.count / (first.occurrences + 0.5)
    nested = max(first.nested / (first.occurrences + 1) - 0.4, 0) / 0.6
    doubts = (1 - _UNLINKED * (1 - first.linked_share) / math.sqrt(first.count)) * (1 - _NESTED_TARGET * nested)
    return math.sqrt(min(forward, 1) * min(reverse, 1)) * doubts


def _worth_listing(pair: CitedPair, is_copy: bool, lexicon: Lexicon, other: Lexicon) -> float:
    """Less for what is copied, unless it is a word of the other language too; for `FILENUM`, and for `Latvian`."""
    source = "".join(pair.source)
    if lexicon.names.get(lexicon.fold(name := " ".join(pair.source))) == name:
        return _SYMBOL
    if not is_copy:
        is_variable = (source.isupper() and source.isalpha() and len(source) > 4) or re.fullmatch(
            r"\w+\d", " ".join(pair.source)
        )
        copied = set(pair.source) & set(pair.target)
        is_name = copied and all(map(str.istitle, pair.source))  # `Senator Murray`
        return _COPIED if is_variable or is_name else _PARTLY_COPIED if copied else 1
    if source.istitle() and not lexicon.capitalizes_nouns:  # A name.
        return _ACRONYM
    if all(word.isalpha() and not word.isupper() and other.lemma(word) for word in pair.target):
        return _LOANWORD
    return _SYMBOL if _SYMBOL_SHAPE.fullmatch(source) else _ACRONYM if source.isupper() else _COPIED
