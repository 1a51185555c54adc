"""Noun phrases and their translations, counted over their inflections.

The dictionary's extractor proposes every pair of phrases that the links allow. Where several compete for one phrase of
a sentence, the pair that the whole text supports best gets it: `command line` wins `Befehlszeile` from `line`.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from syntalign.counting.phrase_pairs import AlignedChunk, PhraseSpans, aligned_chunks, phrase_pairs
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.tally import Tally, ranks_within, recurring, sum_by_key
from syntalign.runtime.mapped import ArrayBuilder, release_pages
from syntalign.terminology.multiword import (
    LEAST_COUNT,
    AnnotatedText,
    as_keys,
    count_in_text,
    cut_at_barred_words,
    mixed,
    phrase_hashes,
    shaped_like_terms,
)
from syntalign.terminology.word_kinds import JOINER, MODIFIER

EXAMPLES = 3

_TOKENS_AT_ONCE = 1 << 18
_MOST_UNLINKED = 2
# A larger corpus needs a higher count of a pair, which keeps their number flat.
_PAIRS_FOR_A_COUNT = 100_000
# A word without links belongs to a phrase that it nearly always comes with, as `данных` does to `база данных`.
_GAIN_OF_A_WORD, _COUNT_FOR_GAIN, _LOSS_OF_A_WORD = 1.35, 3, 0.9


class PairedPhrases(NamedTuple):
    """One side of some pairs."""

    lemmas: np.ndarray  # A row of ids for each, filled up with -1.
    numbers: np.ndarray  # The same for the same lemmas.
    occurrences: np.ndarray
    nested: np.ndarray  # The occurrences beside its commonest neighbour.


class Uses(NamedTuple):
    """How the pairs are written. A row is one pair in one spelling, in a third of the sentences."""

    pairs: np.ndarray
    counts: np.ndarray
    whole: np.ndarray  # How often the source phrase modified no other noun.
    linked: np.ndarray  # How often all content words had links.
    examples: np.ndarray  # The least rank of its sentences.
    sources: PhraseSpans  # A place that has the spelling.
    targets: PhraseSpans


def find_term_pairs(
    bitext: Bitext,
    alignments: Alignments,
    sides: Sequence[AnnotatedText],
    ranks: np.ndarray,
    width: int,
    *,
    head_first: bool,
) -> tuple[PairedPhrases, PairedPhrases, Uses]:
    """`head_first` says that a noun of the source comes before its modifiers."""
    column, edges = ArrayBuilder(np.int64, 4), [0]
    for chunk in aligned_chunks(bitext, alignments, _TOKENS_AT_ONCE):
        column.add(_candidates(chunk, sides, width))
        edges.append(len(column))
    candidates, least = column.array(), max(LEAST_COUNT, len(bitext) // _PAIRS_FOR_A_COUNT)
    keys, counts, loose, *places = recurring(candidates, [np.add, np.minimum, np.minimum], least)
    source, target = (_phrases(_unpacked(own), side, width) for own, side in zip(places, sides, strict=True))
    support = counts**2 / np.sqrt(source.occurrences * target.occurrences)
    support *= np.where(counts >= _COUNT_FOR_GAIN, _GAIN_OF_A_WORD, _LOSS_OF_A_WORD) ** (loose / counts)

    def uses() -> Iterator[Tally]:
        for start, stop in zip(edges, edges[1:] if len(keys) else (), strict=False):
            rows = candidates[start:stop]
            pairs = np.searchsorted(keys[:-1], rows[:, 0])
            rows, pairs = rows[keys[pairs] == rows[:, 0]], pairs[keys[pairs] == rows[:, 0]]
            wins = (ranks_within(rows[:, 2], support[pairs]) == 0) & (ranks_within(rows[:, 3], support[pairs]) == 0)
            rows, pairs = rows[wins], pairs[wins]
            phrases, offsets = [_unpacked(rows[:, 2]), _unpacked(rows[:, 3])], bitext.source.tokens.offsets
            sentences = np.searchsorted(offsets, phrases[0].starts, side="right") - 1
            heads = phrases[0].starts - 1 if head_first else np.add(*phrases[0])
            is_outside = (heads < offsets[sentences]) | (heads >= offsets[sentences + 1])
            is_whole = is_outside | (sides[0].kinds.take(heads, mode="clip") < MODIFIER)
            hashes = (sentences % EXAMPLES).astype(np.uint64)
            for own, side in zip(phrases, sides, strict=True):
                hashes = mixed(hashes ^ phrase_hashes(own, side.cased.spellings))
            sums = np.ones_like(pairs), is_whole * 1, (rows[:, 1] == 0) * 1
            yield as_keys(hashes), *sums, pairs, ranks[sentences], rows[:, 2], rows[:, 3]
            release_pages()

    _, counts, whole, linked, pairs, examples, *places = sum_by_key(uses(), [np.add] * 3 + [np.minimum] * 4)
    return source, target, Uses(pairs, counts, whole, linked, examples, *map(_unpacked, places))


def _candidates(chunk: AlignedChunk, sides: Sequence[AnnotatedText], width: int) -> np.ndarray:
    """A row for each: the hash of its lemmas, how many of its content words lack links, and where its phrases are."""
    kinds = [side.kinds[own.span] for side, own in zip(sides, chunk.sides, strict=True)]
    content = np.minimum(kinds[0][chunk.source.ends], kinds[1][chunk.target.ends]) > JOINER
    cut = [cut_at_barred_words(own, kind, content) for own, kind in zip(chunk.sides, kinds, strict=True)]
    found = phrase_pairs(AlignedChunk(chunk.pairs, *cut), width)
    rows = np.arange(len(found[0].starts))
    for phrases, side, own in zip(found, sides, chunk.sides, strict=True):
        rows = rows[shaped_like_terms(phrases.taken(rows), side, own, width)]
    hashes, loose, places = np.zeros(len(rows), np.uint64), np.zeros(len(rows), np.int64), []
    for every, side, own, whole, kind in zip(found, sides, cut, chunk.sides, kinds, strict=True):
        phrases = every.taken(rows)
        # A word that is linked to a function word, as `много` is to `many`, belongs to that.
        costs = ((kind > JOINER) & (own.fertility == 0)) * np.where(whole.fertility > 0, _MOST_UNLINKED + 1, 1)
        loose += phrases.padded_rows(costs, width, 0).sum(axis=1)
        hashes = mixed(hashes ^ phrase_hashes(phrases, side.words[own.span]))
        places.append((phrases.starts + own.span.start) << 4 | phrases.lengths)
    return np.column_stack([as_keys(hashes), loose, *places])[loose <= _MOST_UNLINKED]


def _unpacked(places: np.ndarray) -> PhraseSpans:
    return PhraseSpans(places >> 4, places & 15)


def _phrases(places: PhraseSpans, side: AnnotatedText, width: int) -> PairedPhrases:
    lemmas = places.gathered_rows(side.words, width)
    hashes = phrase_hashes(PhraseSpans(np.arange(len(lemmas)) * width, places.lengths), lemmas.ravel())
    distinct, numbers = np.unique(hashes, return_inverse=True)
    occurrences, nested = count_in_text(lemmas, distinct, side)
    return PairedPhrases(lemmas, numbers, occurrences[numbers], nested[numbers])
