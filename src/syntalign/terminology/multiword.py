"""Pairs of terms of which at least one has several words.

A candidate is a pair of phrases that is consistent with the links between content words, and that has the shape of a
term on both sides. It is kept if it recurs, if each phrase is a fair share of the other's translations, and if neither
is a chance meeting of words or a piece of a longer term.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from syntalign.counting.phrase_pairs import AlignedChunk, ChunkSide, PhraseSpans, aligned_chunks, phrase_pairs
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.data.tally import ROWS_AT_ONCE, Tally, pair_keys, ranks_within, recurring, split_keys, sum_by_key
from syntalign.runtime.chunks import split_long
from syntalign.runtime.mapped import ArrayBuilder, block_slices, mapped_zeros, release_pages
from syntalign.terminology.casing import Casing
from syntalign.terminology.ranking import Entries
from syntalign.terminology.word_kinds import JOINER, MODIFIER, NOUN, OTHER, STOP

LEAST_COUNT = 2
_LEAST_SHARE = 0.1
# Unlinked words may have come into a phrase by chance.
_LEAST_LOOSE_COUNT = 3
_LEAST_LOOSE_SHARE = 0.3
# A phrase's share of the occurrences of its rarest word.
_LEAST_COHESION = 0.02
# A phrase that has the same neighbour this often is a piece of something longer.
_MOST_WITH_A_NEIGHBOUR = 0.8
_MOST_JOINERS_IN_A_ROW = 2
_TOKENS_AT_ONCE = 1 << 18
# So many occurrences show a phrase's neighbours well enough. Those of all would take memory as the text grows.
_ENOUGH_OCCURRENCES = 100

_BySide = tuple[np.ndarray, np.ndarray]


class AnnotatedText(NamedTuple):
    text: Text
    cased: Casing
    kinds: np.ndarray  # By token.
    words: np.ndarray  # By token: its id in `cased.words`.
    counts: np.ndarray  # By word.


class TermPairs(NamedTuple):
    entries: Entries
    spellings: tuple[np.ndarray, np.ndarray]  # A row of the text's own ids for each entry, filled up with -1.
    examples: np.ndarray  # The least rank of the sentence pairs that have the entry.


def find_multiword(
    bitext: Bitext, alignments: Alignments, languages: list[AnnotatedText], ranks: np.ndarray, width: int
) -> tuple[TermPairs, np.ndarray]:
    """The pairs of up to `width` words a side, and the source tokens that they pair with a single word as a whole."""
    column = ArrayBuilder(np.int64, 6)
    for chunk in aligned_chunks(bitext, alignments, _TOKENS_AT_ONCE):
        column.add(_candidates(chunk, languages, width))
    candidates = column.array()
    keys, terms, occurrences = _kept_pairs(candidates, languages, width)

    def kept() -> Iterator[tuple[np.ndarray, PhraseSpans, PhraseSpans]]:
        """Where the kept pairs occur, and which of them each is."""
        for span in block_slices(len(candidates) if len(keys) else 0, ROWS_AT_ONCE):
            numbers = np.searchsorted(keys[:-1], candidates[span, 0])
            is_kept = keys[numbers] == candidates[span, 0]
            columns = candidates[span][is_kept].T
            yield numbers[is_kept], PhraseSpans(*columns[2:4]), PhraseSpans(*columns[4:])

    in_whole = mapped_zeros(len(bitext.source.tokens.values), bool)
    counts, examples = np.zeros(len(keys), np.int64), np.full(len(keys), np.iinfo(np.int64).max)
    for numbers, source, target in kept():
        whole = source.taken(np.minimum(source.lengths, target.lengths) == 1)
        for place in range(width):
            in_whole[whole.starts[whole.lengths > place] + place] = True
        pairs = np.searchsorted(bitext.source.tokens.offsets, source.starts, side="right") - 1
        np.add.at(counts, numbers, 1)
        np.minimum.at(examples, numbers, ranks[pairs])
    sources = _commonest_spellings(((numbers, phrases) for numbers, phrases, _ in kept()), languages[0], width)
    targets = _commonest_spellings(((numbers, phrases) for numbers, _, phrases in kept()), languages[1], width)
    return TermPairs(Entries(*terms, counts, counts, *occurrences), (sources, targets), examples), in_whole


def _kept_pairs(
    candidates: np.ndarray, languages: list[AnnotatedText], width: int
) -> tuple[np.ndarray, _BySide, _BySide]:
    """Their rising hashes; each side's term, as a word's id or a number past those; and how often those occur."""
    keys, counts, tight, *places = recurring(candidates, [np.add] + [np.minimum] * 4, LEAST_COUNT)
    sides = zip((PhraseSpans(*places[:2]), PhraseSpans(*places[2:])), languages, strict=True)
    terms, occurrences, cohesive, whole = zip(*(_phrase_statistics(*side, width) for side in sides), strict=True)
    # Without trees, a neighbour may be a verb; so where one side has them, that side decides.
    judges = [side for side in (0, 1) if languages[side].text.trees is not None] or [0, 1]
    usual, is_tight = np.maximum(*occurrences), 2 * tight >= counts
    least = np.where(is_tight, _LEAST_SHARE * usual, np.maximum(_LEAST_LOOSE_SHARE * usual, _LEAST_LOOSE_COUNT))
    kept = np.all([*cohesive, *(whole[side] for side in judges), counts >= least], axis=0)
    return keys[kept], (terms[0][kept], terms[1][kept]), (occurrences[0][kept], occurrences[1][kept])


def _commonest_spellings(
    found: Iterator[tuple[np.ndarray, PhraseSpans]], language: AnnotatedText, width: int
) -> np.ndarray:
    def variants() -> Iterator[Tally]:
        for numbers, phrases in found:
            hashes = phrase_hashes(phrases, language.cased.spellings)
            keys = as_keys(mixed(numbers.astype(np.uint64)) ^ hashes)
            yield keys, np.ones_like(keys), numbers, as_keys(hashes), *phrases

    _, counts, numbers, hashes, *places = sum_by_key(variants(), [np.add] + [np.minimum] * 4)
    best = np.flatnonzero(ranks_within(numbers, counts, ~hashes) == 0)
    return PhraseSpans(*places).taken(best[np.argsort(numbers[best])]).gathered_rows(language.cased.spellings, width)


def as_keys(hashes: np.ndarray) -> np.ndarray:
    """Signed, in the same order."""
    return (hashes ^ np.uint64(1 << 63)).view(np.int64)


def phrase_hashes(phrases: PhraseSpans, ids: np.ndarray) -> np.ndarray:
    """64 bits for each sequence of ids."""
    hashes = np.zeros(len(phrases.starts), np.uint64)
    for place in range(phrases.lengths.max(initial=0)):
        rows = np.flatnonzero(phrases.lengths > place)
        hashes[rows] = mixed(hashes[rows] + ids[phrases.starts[rows] + place].astype(np.uint64) + np.uint64(1))
    return hashes


def mixed(values: np.ndarray) -> np.ndarray:
    scrambled = values * np.uint64(0x9E3779B97F4A7C15)
    spread: np.ndarray = (scrambled ^ scrambled >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    return spread


def _candidates(chunk: AlignedChunk, languages: list[AnnotatedText], max_length: int) -> np.ndarray:
    """A row for each: its hash, whether all its content words have links, and each phrase's start and length.

    Only a single word may pair with a phrase that has an unlinked content word.
    """
    kinds = [language.kinds[side.span] for language, side in zip(languages, chunk.sides, strict=True)]
    content = np.minimum(kinds[0][chunk.source.ends], kinds[1][chunk.target.ends]) > JOINER
    sides = [cut_at_barred_words(side, own, content) for side, own in zip(chunk.sides, kinds, strict=True)]
    source, target = phrase_pairs(AlignedChunk(chunk.pairs, *sides), max_length)
    rows = np.flatnonzero(source.lengths + target.lengths > 2)
    for phrases, language, side in zip((source, target), languages, chunk.sides, strict=True):
        rows = rows[shaped_like_terms(phrases.taken(rows), language, side, max_length)]
    source, target = source.taken(rows), target.taken(rows)
    tight, doubtful = np.ones(len(rows), bool), np.zeros(len(rows), bool)
    for phrases, own, side, whole in zip((source, target), kinds, sides, chunk.sides, strict=True):
        loose = (own > JOINER) & (side.fertility == 0)
        tight &= ~phrases.padded_rows(loose, max_length, False).any(axis=1)
        # `heute` in `heute Abend` belongs to `this`, and not to `evening`.
        doubtful |= phrases.padded_rows(loose & (whole.fertility > 0), max_length, False).any(axis=1)
        # In `chest pain` for `douleur dans la poitrine`, an unlinked `poitrine` belongs to an unlinked `chest`.
        for step in (-1, 1):
            at = np.clip(_beside(phrases, own, step), 0, len(whole) - 1)
            doubtful |= (phrases.lengths == 1) & loose[at] & (whole.sentences[at] == whole.sentences[phrases.starts])
    rows = np.flatnonzero(tight | (~doubtful & (np.minimum(source.lengths, target.lengths) == 1)))
    source, target = (
        PhraseSpans(phrases.starts[rows] + side.span.start, phrases.lengths[rows])
        for phrases, side in zip((source, target), chunk.sides, strict=True)
    )
    hashes = mixed(phrase_hashes(source, languages[0].words)) ^ phrase_hashes(target, languages[1].words)
    return np.column_stack([as_keys(hashes), tight[rows], *source, *target])


def cut_at_barred_words(side: ChunkSide, kinds: np.ndarray, links: np.ndarray) -> ChunkSide:
    """With only these links, and cut around each word that no term holds, so that few phrases are tried in vain."""
    barred, cuts = (kinds == STOP) | (kinds == OTHER), np.zeros(len(side) + 1, bool)
    cuts[:-1] = barred
    cuts[1:] |= barred
    cuts[side.offsets] = True
    return ChunkSide(side.span, np.flatnonzero(cuts), side.ends[links])


def shaped_like_terms(phrases: PhraseSpans, language: AnnotatedText, side: ChunkSide, width: int) -> np.ndarray:
    """The rows with a noun or modifier at each edge. In a tree, all words must hang from one noun among them."""
    kinds = language.kinds[side.span]
    rows = np.flatnonzero(np.minimum(kinds[phrases.starts], kinds[phrases.starts + phrases.lengths - 1]) >= MODIFIER)
    phrases = phrases.taken(rows)
    inside = phrases.padded_rows(kinds, width, NOUN)
    shaped = ~((inside == STOP) | (inside == OTHER)).any(axis=1)
    for start in range(1, width - _MOST_JOINERS_IN_A_ROW - 1):
        shaped &= (inside[:, start : start + _MOST_JOINERS_IN_A_ROW + 1] != JOINER).any(axis=1)
    if language.text.trees is not None:
        heads = language.text.trees.heads.values[side.span]
        heads = np.where(heads < 0, -1, heads + side.offsets[side.sentences])
        places = phrases.padded_rows(heads, width, -1) - phrases.starts[:, None]
        lengths = phrases.lengths[:, None]
        leaving = ((places < 0) | (places >= lengths)) & (np.arange(width) < lengths)
        shaped &= (leaving.sum(axis=1) == 1) & (leaving & (inside == NOUN)).any(axis=1)
    else:  # Only English participles are known to be modifiers, and those come before their noun.
        shaped &= kinds[phrases.starts + phrases.lengths - 1] == NOUN
    kept: np.ndarray = rows[shaped]
    return kept


def _phrase_statistics(phrases: PhraseSpans, language: AnnotatedText, width: int) -> tuple[np.ndarray, ...]:
    """Each phrase's term number, how often it occurs, whether its words belong together, and whether it is whole."""
    words = phrases.gathered_rows(language.words, width)
    terms = words[:, 0].astype(np.int64)
    occurrences, cohesive, whole = language.counts[terms], np.ones(len(terms), bool), np.ones(len(terms), bool)
    rows = np.flatnonzero(phrases.lengths > 1)
    if not len(rows):
        return terms, occurrences, cohesive, whole
    distinct, numbers = np.unique(
        phrase_hashes(PhraseSpans(rows * width, phrases.lengths[rows]), words.ravel()), return_inverse=True
    )
    counts, beside = (column[numbers] for column in count_in_text(words[rows], distinct, language))
    rarest = np.where(words[rows] < 0, len(language.words), language.counts[words[rows]]).min(axis=1)
    terms[rows], occurrences[rows] = len(language.counts) + numbers, counts
    cohesive[rows], whole[rows] = counts >= _LEAST_COHESION * rarest, beside < _MOST_WITH_A_NEIGHBOUR * counts
    return terms, occurrences, cohesive, whole


def count_in_text(samples: np.ndarray, hashes: np.ndarray, language: AnnotatedText) -> tuple[np.ndarray, np.ndarray]:
    """How often the phrases with these rising hashes occur, and how often beside their commonest noun or modifier."""
    tokens, words, counts = language.text.tokens, language.words, np.zeros(len(hashes), np.int64)
    may_begin, lengths = np.zeros(len(language.counts), bool), np.unique((samples >= 0).sum(axis=1)).tolist()
    may_begin[samples[:, 0]] = True
    studied = np.zeros_like(counts)

    def neighbours() -> Iterator[Tally]:
        for first, stop in split_long(len(tokens), tokens.lengths_in, _TOKENS_AT_ONCE):
            offsets = tokens.offsets[first : stop + 1]
            starts = offsets[0] + np.flatnonzero(may_begin[words[offsets[0] : offsets[-1]]])
            sentences = np.searchsorted(offsets, starts, side="right")
            for length in lengths:
                rows = np.flatnonzero(offsets[sentences] - starts >= length)
                phrases = PhraseSpans(starts[rows], np.full(len(rows), length))
                own = phrase_hashes(phrases, words)
                which = np.searchsorted(hashes[:-1], own)
                known = hashes[which] == own
                np.add.at(counts, which[known], 1)
                known &= studied[which] < _ENOUGH_OCCURRENCES
                phrases, which, sentence = phrases.taken(known), which[known], sentences[rows[known]]
                np.add.at(studied, which, 1)
                for step in (-1, 1):
                    at = _beside(phrases, language.kinds, step)
                    found = (offsets[sentence - 1] <= at) & (at < offsets[sentence])
                    found &= language.kinds.take(at, mode="clip") >= MODIFIER
                    keys = pair_keys(2 * which[found] + (step > 0), words[at[found]])
                    yield keys, np.ones_like(keys)
            release_pages()

    keys, times = sum_by_key(neighbours(), (np.add,))
    beside = np.zeros_like(counts)
    np.maximum.at(beside, split_keys(keys)[0] // 2, times)
    return counts, beside * counts // studied.clip(1)


def _beside(phrases: PhraseSpans, kinds: np.ndarray, step: int) -> np.ndarray:
    """The token before each phrase, or after it if `step` is 1, past any joiners. It may lie outside the sentence."""
    at: np.ndarray = phrases.starts + (phrases.lengths if step > 0 else -1)
    for _ in range(_MOST_JOINERS_IN_A_ROW):
        at = at + step * (kinds.take(at, mode="clip") == JOINER)
    return at
