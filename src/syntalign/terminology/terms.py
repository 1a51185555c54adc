"""A dictionary of words and multiword terms, from links."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from syntalign.counting.stretches import Phrases, stretches
from syntalign.counting.tally import Tally, pair_keys, ranks_within, split_keys, tallied
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.data.terms import Term
from syntalign.data.vectors import Vectors
from syntalign.errors import UsageError
from syntalign.terminology.casing import cased, written_term
from syntalign.terminology.multiword import Language, Multiword, find_multiword, phrase_hashes
from syntalign.terminology.ranking import Entries, scores, worth_listing
from syntalign.terminology.word_kinds import JOINER, has_letter, word_kinds

MAX_TERM_LENGTH = 12

_CONFIDENCE_POWER = 3
_EXAMPLE_TOKENS = 10
# A pair that is seen less often has no letter case of its own, unlike `May` beside `Mai` and `may` beside `darf`.
_COUNT_FOR_OWN_CASE = 3


@dataclass(frozen=True)
class Limits:
    min_count: int = 1
    min_length: int = 1  # Of an entry's longer side.
    max_length: int = 5
    top: int | None = None

    def __post_init__(self) -> None:
        if self.min_count < 1 or (self.top is not None and self.top < 1):
            raise UsageError("--min-count and --top must be 1 or more")
        if not 1 <= self.min_length <= self.max_length <= MAX_TERM_LENGTH:
            raise UsageError(f"--min-length and --max-length must lie from 1 to {MAX_TERM_LENGTH}, in that order")


class _Found(NamedTuple):
    entries: Entries
    spellings: tuple[np.ndarray, np.ndarray]  # A row of the text's own ids for each entry, filled up with -1.
    examples: np.ndarray  # Places in the order of `_example_order`.


def extract_terms(
    bitext: Bitext, alignments: Alignments, limits: Limits, vectors: tuple[Vectors, Vectors] | None = None
) -> list[Term]:
    """The commonest source terms come first, but function words last. The links must fit the text."""
    sides = zip((bitext.source, bitext.target), word_kinds(bitext, alignments), strict=True)
    languages = [_language(text, kinds) for text, kinds in sides]
    pairs = _example_order(bitext, alignments)
    found = _all_found(bitext, alignments, languages, np.argsort(pairs), limits.max_length)
    entries = found.entries
    score = scores(entries, [language.cased.words for language in languages], vectors)
    lengths = np.maximum(*((spellings >= 0).sum(axis=1) for spellings in found.spellings))
    rows = np.flatnonzero((worth_listing(entries, score) | (lengths > 1)) & (entries.counts >= limits.min_count))
    rows = rows[lengths[rows] >= limits.min_length]
    ranks = ranks_within(entries.sources[rows], score[rows], entries.counts[rows])
    sources = entries.sources[rows]
    order = np.lexsort((ranks, sources, -entries.source_occurrences[rows], _is_function_word(sources, languages[0])))
    rows = rows[order[ranks[order] < (limits.top or len(rows))]]

    texts = bitext.source, bitext.target
    terms = (_written(text, spellings[rows]) for text, spellings in zip(texts, found.spellings, strict=True))
    numbers = (np.round(column[rows], 6).tolist() for column in (score, *entries.probabilities()))
    examples = (_sentences(text, pairs[found.examples[rows]]) for text in texts)
    return list(map(Term, *terms, *numbers, entries.counts[rows].tolist(), *examples))


def _language(text: Text, kinds: np.ndarray) -> Language:
    case = cased(text)
    counts = np.bincount(case.word_of, text.word_counts(), len(case.words)).astype(np.int64)
    return Language(text, case, kinds, case.word_of[text.tokens.values], counts)


def _is_function_word(terms: np.ndarray, language: Language) -> np.ndarray:
    uses = np.zeros(len(language.counts), np.int64)
    np.add.at(uses, language.words[language.kinds <= JOINER], 1)
    return np.isin(terms, np.flatnonzero(2 * uses > language.counts))


def _example_order(bitext: Bitext, alignments: Alignments) -> np.ndarray:
    """The pairs, with the best examples first: short sentences that are translated word for word."""
    lengths = np.maximum(np.maximum(bitext.source.tokens.lengths, bitext.target.tokens.lengths), 1)
    linked = np.minimum(np.diff(alignments.offsets) / lengths, 1)
    return np.argsort(np.abs(np.log(lengths / _EXAMPLE_TOKENS)) - 2 * linked, kind="stable")


def _all_found(
    bitext: Bitext, alignments: Alignments, languages: list[Language], places: np.ndarray, width: int
) -> _Found:
    multiword = find_multiword(bitext, alignments, languages, width)
    # A word that is translated by several as a whole is not also translated by each of them.
    taken = np.zeros(len(bitext.source.tokens.values), bool)
    source, target = multiword.phrases
    whole = source.taken(np.minimum(source.lengths, target.lengths) == 1)
    for place in range(width):
        taken[whole.starts[whole.lengths > place] + place] = True
    links = tallied(_links(bitext, alignments, languages, taken, places), (np.add, np.add, np.minimum))
    words, longer = _word_pairs(links, languages, width), _longer_pairs(multiword, languages, places, width)
    entries = Entries(*map(np.concatenate, zip(words.entries, longer.entries, strict=True)))
    sources, targets = map(np.concatenate, zip(words.spellings, longer.spellings, strict=True))
    return _Found(entries, (sources, targets), np.concatenate([words.examples, longer.examples]))


def _links(
    bitext: Bitext, alignments: Alignments, languages: list[Language], taken: np.ndarray, places: np.ndarray
) -> Iterator[Tally]:
    """Each link's two spellings, its count, its weight and its place as an example."""
    for stretch in stretches(bitext, alignments):
        source = stretch.source
        keys = pair_keys(
            *(one.cased.spellings[half.span][half.ends] for one, half in zip(languages, stretch.halves, strict=True))
        )
        examples = places[stretch.pairs.start + source.sentences[source.ends]]
        weights = stretch.link_weights()
        if alignments.scores is not None:
            weights *= alignments.scores[slice(*alignments.offsets[list(stretch.pairs)])] ** _CONFIDENCE_POWER
        columns = keys, np.ones_like(keys), weights, examples
        free = ~taken[source.span][source.ends]
        yield tuple(column[free] for column in columns)


def _word_pairs(links: Tally, languages: list[Language], width: int) -> _Found:
    """Sum the links over letter case, and leave out numbers and punctuation."""
    is_word = [np.array(list(map(has_letter, language.text.vocabulary.words)), bool) for language in languages]
    written = split_keys(links[0])
    keys, counts, weights, examples = (column[is_word[0][written[0]] & is_word[1][written[1]]] for column in links)
    written = split_keys(keys)
    folded = pair_keys(*(language.cased.word_of[ids] for language, ids in zip(languages, written, strict=True)))
    commonest = np.flatnonzero(ranks_within(folded, counts) == 0)
    commonest = commonest[np.argsort(folded[commonest])]
    has_own_case = counts[commonest] >= _COUNT_FOR_OWN_CASE
    pairs, counts, weights, examples = tallied([(folded, counts, weights, examples)], (np.add, np.add, np.minimum))
    words = split_keys(pairs)
    spellings = np.full((2, len(pairs), width), -1, np.int32)
    for side, language in enumerate(languages):
        spellings[side, :, 0] = np.where(has_own_case, written[side][commonest], language.cased.usual[words[side]])
    occurrences = (language.counts[ids] for language, ids in zip(languages, words, strict=True))
    return _Found(Entries(*words, counts, weights, *occurrences), (spellings[0], spellings[1]), examples)


def _longer_pairs(multiword: Multiword, languages: list[Language], places: np.ndarray, width: int) -> _Found:
    numbers = multiword.entries
    pairs = np.searchsorted(languages[0].text.tokens.offsets, multiword.phrases[0].starts, side="right") - 1
    _, counts, examples = tallied([(numbers, np.ones_like(numbers), places[pairs])], (np.add, np.minimum))
    sources, targets = (
        _commonest_spellings(phrases, numbers, language.cased.spellings, width)
        for phrases, language in zip(multiword.phrases, languages, strict=True)
    )
    return _Found(Entries(*multiword.terms, counts, counts, *multiword.occurrences), (sources, targets), examples)


def _commonest_spellings(phrases: Phrases, numbers: np.ndarray, spellings: np.ndarray, width: int) -> np.ndarray:
    variants = np.unique(phrase_hashes(phrases, spellings), return_inverse=True)[1]
    _, firsts, counts = np.unique(pair_keys(numbers, variants), return_index=True, return_counts=True)
    return phrases.taken(firsts[ranks_within(numbers[firsts], counts) == 0]).spread(spellings, width, -1)


def _written(text: Text, spellings: np.ndarray) -> Iterator[str]:
    words = text.vocabulary.words
    for row in spellings.tolist():
        yield unicodedata.normalize("NFC", written_term([words[word] for word in row if word >= 0]))


def _sentences(text: Text, numbers: np.ndarray) -> Iterator[str]:
    @cache
    def sentence(number: int) -> str:
        return " ".join(text.sentence(number) if text.written is None else text.written[number].split())

    return map(sentence, numbers.tolist())
