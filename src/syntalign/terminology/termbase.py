"""The termbase: the best concepts of a text, bound by what a user has decided in a glossary."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.data.terms import ACCEPTED, REJECTED, Concept, Example, Variant
from syntalign.formats.glossary import GlossaryEntry
from syntalign.runtime.mapped import SPAN, block_slices, gathered, release_pages
from syntalign.terminology.casing import written_term
from syntalign.terminology.citation import HEAD_FIRST
from syntalign.terminology.concepts import TermLanguage, find_concepts
from syntalign.terminology.dictionary import PAIR_BITS, annotated, example_ranks, example_sentences, files_and_ids
from syntalign.terminology.finding import TermFinder
from syntalign.terminology.lexicon import Lexicon
from syntalign.terminology.noun_phrases import in_lemmas
from syntalign.terminology.term_pairs import EXAMPLES, find_term_pairs
from syntalign.terminology.variants import CitedPair, letters_of
from syntalign.terminology.word_kinds import has_tags
from syntalign.text.languages import base_of
from syntalign.text.tokenizing import tokenize
from syntalign.text.whole_words import whole_words

# Of the sentences that may hold a glossary's entry which the links did not show.
MOST_SEARCHED = 1000

_SPARE_CANDIDATES = 200

Key = tuple[str, str]


def extract_concepts(
    bitext: Bitext,
    alignments: Alignments,
    languages: Sequence[str | None],
    glosses: Sequence[GlossaryEntry],
    best: int,
    max_length: int,
) -> list[Concept]:
    """The `best` concepts that nobody has decided on, and all that the glossary accepts or forbids, by falling score.

    The side whose noun phrases are told best leads, and a concept's synonyms are on the other side.
    """
    leads = [
        (base_of(language or "") == "en", has_tags(text), base_of(language or "") == "de")
        for text, language in zip((bitext.source, bitext.target), languages, strict=True)
    ]
    if leads[1] > leads[0]:
        links = Alignments.concatenate(alignments[slice(*part)].inverted() for part in alignments.chunks(SPAN))
        turned = bitext.swapped(), links, languages[::-1], [gloss.turned() for gloss in glosses]
        concepts = extract_concepts(*turned, best, max_length)
        return [Concept(tuple(variant.turned() for variant in variants), score) for variants, score in concepts]
    bitext, alignments, sides = annotated(bitext, alignments)
    lexicons, ranks = list(map(Lexicon, sides, languages)), example_ranks(bitext, alignments)
    texts, head_first = list(map(in_lemmas, lexicons)), lexicons[0].language in HEAD_FIRST
    *phrases, uses = find_term_pairs(bitext, alignments, texts, ranks, max_length, head_first=head_first)
    source, target = map(TermLanguage, lexicons, texts, phrases)
    wanted = best + len(glosses)
    candidates = (
        find_concepts(source, target, uses, wanted + wanted // 2 + _SPARE_CANDIDATES)[: wanted + len(glosses)]
        if len(uses.pairs)
        else []
    )
    numbers = [use.example for one in candidates for found in one.variants for use in found.examples]
    examples = _examples(bitext, np.array(numbers, np.int64) % (1 << PAIR_BITS))
    concepts = [
        Concept(tuple(_variant(found, examples) for found in variants), round(score, 4))
        for variants, score in candidates
    ]
    return _bound(concepts, glosses, bitext, lexicons, ranks, best) if glosses else concepts


def _examples(bitext: Bitext, numbers: np.ndarray) -> dict[int, Example]:
    texts = (example_sentences(text, numbers) for text in (bitext.source, bitext.target))
    return dict(zip(numbers.tolist(), map(Example, *texts, *files_and_ids(bitext, numbers)), strict=True))


def _variant(found: CitedPair, examples: dict[int, Example]) -> Variant:
    shown = {}
    for use in found.examples:
        example = examples[use.example % (1 << PAIR_BITS)]
        shown[example[:2]] = _marked(example, use.source, use.target)
    terms = [unicodedata.normalize("NFC", written_term(words)) for words in found[:2]]  # type: ignore[arg-type]
    # Some translators put a space between Latin letters and Chinese or Japanese ones, and some do not.
    for side, text in enumerate(next(iter(shown))):
        if terms[side] not in text and (joined := terms[side].replace(" ", "")) in text and max(joined) > "\u3000":
            terms[side] = joined
    return Variant(terms[0], terms[1], "", found.count, tuple(shown.values()))


def _marked(example: Example, source: Sequence[str], target: Sequence[str]) -> Example:
    return example._replace(source_span=_span(example.source, source), target_span=_span(example.target, target))


def _span(sentence: str, words: Sequence[str]) -> tuple[int, int] | None:
    """A place that starts a word is preferred to one within a longer word."""
    lowered = sentence.replace("İ", "i").lower()  # Only that letter's small form is longer.
    for term in (term.replace("İ", "i").lower() for term in (written_term(words), "".join(words))):
        start = (
            lowered.find(f" {term}") + 1
            if not lowered.startswith(term) and f" {term}" in lowered
            else lowered.find(term)
        )
        if start >= 0:
            return start, start + len(term)
    return None


def _bound(
    concepts: list[Concept],
    glosses: Sequence[GlossaryEntry],
    bitext: Bitext,
    lexicons: Sequence[Lexicon],
    ranks: np.ndarray,
    best: int,
) -> list[Concept]:
    """A glossary's entry takes the place of what was found in any inflection of it."""
    key_of = _keys(lexicons)
    found = {key_of(variant): variant for concept in concepts for variant in concept.variants}
    by_source = {key_of(concept.variants[0])[0]: concept for concept in reversed(concepts)}
    rejected = {key_of(gloss) for gloss in glosses if gloss.status == REJECTED}
    listed = [gloss for gloss in glosses if gloss.status != REJECTED]
    missing = [gloss for gloss in listed if key_of(gloss) not in found]
    found.update(zip(map(key_of, missing), _searched(missing, bitext, lexicons, ranks), strict=True))
    taken = {*map(key_of, listed), *rejected}

    def is_new(variant: Variant) -> bool:
        source, target = key = key_of(variant)
        return taken.isdisjoint([key, (source, ""), ("", target)])

    groups = defaultdict(list)
    for gloss in listed:
        groups[gloss.concept or ("source", key_of(gloss)[0])].append(gloss)
    kept, open_concepts = list[Concept](), list[Concept]()
    for group in groups.values():
        variants = _distinct([_as_written(gloss, found[key_of(gloss)]) for gloss in group])
        own = [by_source.pop(source) for source, _ in map(key_of, group) if source in by_source]
        proposed = {variant[:2] for concept in own for variant in concept.variants}
        is_touched = any(one.status or one.notes or one[:2] not in proposed for one in variants)
        # `база` is no synonym of `база данных`.
        targets = [key_of(gloss)[1] for gloss in group if gloss.is_translation]
        others = (variant for concept in own for variant in concept.variants if is_new(variant))
        variants += (one for one in others if not any(key_of(one)[1] in target for target in targets))
        variants.sort(key=lambda one: 0 if one.status == ACCEPTED else 1 + one.status.startswith("forbidden"))
        concept = Concept(tuple(variants), max((concept.score for concept in own), default=0.0))
        (kept if is_touched else open_concepts).append(concept)
    for concept in by_source.values():
        if variants := [variant for variant in concept.variants if is_new(variant)]:
            share = sum(one.count for one in variants) / sum(one.count for one in concept.variants)
            open_concepts.append(Concept(tuple(variants), round(concept.score * share**0.5, 4)))
    room = best - sum(all(one.count and not one.status for one in concept.variants) for concept in kept)
    open_concepts.sort(key=lambda concept: -concept.score)
    return sorted([*kept, *open_concepts[: max(room, 0)]], key=lambda concept: -concept.score)


def _keys(lexicons: Sequence[Lexicon]) -> Callable[[Variant | GlossaryEntry], Key]:
    """The same for a pair's inflections and spellings."""

    @cache
    def key(side: int, term: str) -> str:
        lexicon = lexicons[side]
        return letters_of(lexicon.lemma_in_text(word) for word in tokenize(term.replace("-", " "))) or term

    return lambda pair: (key(0, pair.source), key(1, pair.target))


def _as_written(gloss: GlossaryEntry, found: Variant) -> Variant:
    """The glossary's example stays the first, since its user may have chosen it."""
    examples = list(found.examples)
    if gloss.example:
        same = [one for one in examples if one[:2] == gloss.example[:2]]
        examples = [*(same or [gloss.example]), *(one for one in examples if one not in same)]
    return Variant(gloss.source, gloss.target, gloss.status, found.count, tuple(examples[:EXAMPLES]), gloss.notes)


def _distinct(variants: Sequence[Variant]) -> list[Variant]:
    """Rows that differ only in their notes become one."""
    rows: dict[tuple[Any, ...], Variant] = {}
    for one in variants:
        first = rows.setdefault(one[:3], one)
        rows[one[:3]] = first._replace(notes=tuple(dict.fromkeys([*first.notes, *one.notes])))
    return list(rows.values())


def _searched(
    glosses: Sequence[GlossaryEntry], bitext: Bitext, lexicons: Sequence[Lexicon], ranks: np.ndarray
) -> Iterator[Variant]:
    """Each entry with the pairs of sentences that hold both its terms."""
    if not glosses:
        return
    texts, lexicon = (bitext.source, bitext.target), lexicons[0]
    finders = [TermFinder([str(gloss[side]) for gloss in glosses], lexicons[side].language) for side in (0, 1)]
    rarest = [_rarest_lemma(gloss.source, lexicon) for gloss in glosses]
    wanted, holding = np.zeros(len(lexicon.lemmas) + 1, bool), defaultdict[int, list[int]](list)
    wanted[rarest] = True
    for span in block_slices(len(lexicon.side.words)):
        lemmas = lexicon.lemma_of[lexicon.side.words[span]]
        places = np.flatnonzero(wanted[lemmas])
        numbers = np.searchsorted(bitext.source.tokens.offsets, span.start + places, side="right") - 1
        for lemma, number in zip(lemmas[places].tolist(), numbers.tolist(), strict=True):
            if wanted[lemma]:
                holding[lemma].append(number)
                wanted[lemma] = len(holding[lemma]) < MOST_SEARCHED
    hits = defaultdict(list)
    searched = np.fromiter({number for numbers in holding.values() for number in numbers}, np.int64)
    for number in searched[np.argsort(gathered(ranks, searched))].tolist():
        release_pages()
        tokens = [text.sentence(number) for text in texts]
        sources = {term: tokens[0][start:stop] for term, start, stop in finders[0].find(tokens[0])}
        targets = {term: tokens[1][start:stop] for term, start, stop in finders[1].find(tokens[1])} if sources else {}
        for term in sources.keys() & targets.keys():
            hits[term].append((number, sources[term], targets[term]))
    examples = _examples(bitext, np.array([hit[0] for own in hits.values() for hit in own[:EXAMPLES]], np.int64))
    for term, gloss in enumerate(glosses):
        shown = tuple(_marked(examples[number], *words) for number, *words in hits[term][:EXAMPLES])
        yield Variant(gloss.source, gloss.target, "", len(hits[term]), shown)


def _rarest_lemma(term: str, lexicon: Lexicon) -> int:
    """-1 if the text has none of its words."""
    words = whole_words(replace(Text.from_tokens([tokenize(term)]), was_split=True)).text.sentence(0)
    lemmas = lexicon.lemmas.ids(map(lexicon.lemma_in_text, words)).tolist()
    return min(
        (lemma for lemma in lemmas if lemma >= 0), key=lambda lemma: lexicon.count_of(lexicon.lemmas[lemma]), default=-1
    )
