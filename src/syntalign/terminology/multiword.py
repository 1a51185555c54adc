"""Pairs of terms of which at least one has several words.

A candidate is a pair of phrases that is consistent with the links between content words, and that has the shape of a
term on both sides. It is kept if it recurs, if each phrase is a fair share of the other's translations, and if neither
is a chance meeting of words or a piece of a longer term.
"""

from typing import NamedTuple

import numpy as np

from syntalign.counting.stretches import Half, PhrasePairs, Phrases, Stretch, joined, phrase_pairs, stretches
from syntalign.counting.tally import pair_keys, ranks_within, split_keys
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.runtime.chunks import split_by_cost
from syntalign.terminology.casing import Cased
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


class Language(NamedTuple):
    text: Text
    cased: Cased
    kinds: np.ndarray  # By token.
    words: np.ndarray  # By token: its id in `cased.words`.
    counts: np.ndarray  # By word.


class Multiword(NamedTuple):
    """Where the kept pairs occur, by the whole text's token numbers."""

    phrases: PhrasePairs
    entries: np.ndarray  # For each occurrence, its pair's number from 0.
    terms: tuple[np.ndarray, np.ndarray]  # For each pair: a word's id, or a number past those for a longer term.
    occurrences: tuple[np.ndarray, np.ndarray]  # For each pair, how often each of its terms occurs at all.


def find_multiword(bitext: Bitext, alignments: Alignments, languages: list[Language], max_length: int) -> Multiword:
    parts = [_candidates(stretch, languages, max_length) for stretch in stretches(bitext, alignments, _TOKENS_AT_ONCE)]
    found = [joined([pairs[side] for pairs, _ in parts]) for side in (0, 1)]
    tight = np.concatenate([np.zeros(0, bool), *(tight for _, tight in parts)])
    hashes = [phrase_hashes(phrases, language.words) for phrases, language in zip(found, languages, strict=True)]
    _, firsts, pairs, counts = np.unique(
        _mixed(hashes[0]) ^ hashes[1], return_index=True, return_inverse=True, return_counts=True
    )
    recurring = np.flatnonzero(counts >= LEAST_COUNT)
    firsts = firsts[recurring]
    is_tight = 2 * np.bincount(pairs, tight)[recurring] >= counts[recurring]
    terms, occurrences, cohesive, whole = zip(
        *(_judged(found[side].taken(firsts), hashes[side][firsts], languages[side]) for side in (0, 1)), strict=True
    )
    # Without trees, a neighbour may be a verb; so where one side has them, that side decides.
    judges = [side for side in (0, 1) if languages[side].text.trees is not None] or [0, 1]
    sound = np.all([*cohesive, *(whole[side] for side in judges)], axis=0)
    usual = np.maximum(*occurrences)
    least = np.where(is_tight, _LEAST_SHARE * usual, np.maximum(_LEAST_LOOSE_SHARE * usual, _LEAST_LOOSE_COUNT))
    kept = np.flatnonzero(sound & (counts[recurring] >= least))
    numbers = np.full(len(counts), -1)
    numbers[recurring[kept]] = np.arange(len(kept))
    rows = np.flatnonzero(numbers[pairs] >= 0)
    return Multiword(
        (found[0].taken(rows), found[1].taken(rows)),
        numbers[pairs[rows]],
        (terms[0][kept], terms[1][kept]),
        (occurrences[0][kept], occurrences[1][kept]),
    )


def phrase_hashes(phrases: Phrases, ids: np.ndarray) -> np.ndarray:
    """64 bits for each sequence of ids."""
    hashes = np.zeros(len(phrases.starts), np.uint64)
    for place in range(phrases.lengths.max(initial=0)):
        rows = np.flatnonzero(phrases.lengths > place)
        hashes[rows] = _mixed(hashes[rows] + ids[phrases.starts[rows] + place].astype(np.uint64) + np.uint64(1))
    return hashes


def _mixed(values: np.ndarray) -> np.ndarray:
    scrambled = values * np.uint64(0x9E3779B97F4A7C15)
    mixed: np.ndarray = (scrambled ^ scrambled >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    return mixed


def _candidates(stretch: Stretch, languages: list[Language], max_length: int) -> tuple[PhrasePairs, np.ndarray]:
    """The candidates, and whether all their content words have links. Only a single word may pair with a looser one."""
    kinds = [language.kinds[half.span] for language, half in zip(languages, stretch.halves, strict=True)]
    content = np.minimum(kinds[0][stretch.source.ends], kinds[1][stretch.target.ends]) > JOINER
    halves = [_in_pieces(half, own, content) for half, own in zip(stretch.halves, kinds, strict=True)]
    source, target = phrase_pairs(Stretch(stretch.pairs, *halves), max_length)
    rows = np.flatnonzero(source.lengths + target.lengths > 2)
    for phrases, language, half in zip((source, target), languages, stretch.halves, strict=True):
        rows = rows[_shaped_like_terms(phrases.taken(rows), language, half, max_length)]
    source, target = source.taken(rows), target.taken(rows)
    tight, doubtful = np.ones(len(rows), bool), np.zeros(len(rows), bool)
    for phrases, own, half, whole in zip((source, target), kinds, halves, stretch.halves, strict=True):
        loose = (own > JOINER) & (half.fertility == 0)
        tight &= ~phrases.spread(loose, max_length, False).any(axis=1)
        # `heute` in `heute Abend` belongs to `this`, and not to `evening`.
        doubtful |= phrases.spread(loose & (whole.fertility > 0), max_length, False).any(axis=1)
        # In `chest pain` for `douleur dans la poitrine`, an unlinked `poitrine` belongs to an unlinked `chest`.
        for step in (-1, 1):
            at = np.clip(_beside(phrases, own, step), 0, len(whole) - 1)
            doubtful |= (phrases.lengths == 1) & loose[at] & (whole.sentences[at] == whole.sentences[phrases.starts])
    rows = np.flatnonzero(tight | (~doubtful & (np.minimum(source.lengths, target.lengths) == 1)))
    source, target = (
        Phrases(phrases.starts[rows] + half.span.start, phrases.lengths[rows].astype(np.int8))
        for phrases, half in zip((source, target), stretch.halves, strict=True)
    )
    return (source, target), tight[rows]


def _in_pieces(half: Half, kinds: np.ndarray, links: np.ndarray) -> Half:
    """With only these links, and cut around each word that no term holds, so that few phrases are tried in vain."""
    barred, cuts = (kinds == STOP) | (kinds == OTHER), np.zeros(len(half) + 1, bool)
    cuts[:-1] = barred
    cuts[1:] |= barred
    cuts[half.offsets] = True
    return Half(half.span, np.flatnonzero(cuts), half.ends[links])


def _shaped_like_terms(phrases: Phrases, language: Language, half: Half, width: int) -> np.ndarray:
    """The rows with a noun or modifier at each edge. In a tree, all words must hang from one noun among them."""
    kinds = language.kinds[half.span]
    rows = np.flatnonzero(np.minimum(kinds[phrases.starts], kinds[phrases.starts + phrases.lengths - 1]) >= MODIFIER)
    phrases = phrases.taken(rows)
    inside = phrases.spread(kinds, width, NOUN)
    shaped = ~((inside == STOP) | (inside == OTHER)).any(axis=1)
    for start in range(1, width - _MOST_JOINERS_IN_A_ROW - 1):
        shaped &= (inside[:, start : start + _MOST_JOINERS_IN_A_ROW + 1] != JOINER).any(axis=1)
    if language.text.trees is not None:
        heads = language.text.trees.heads.values[half.span]
        heads = np.where(heads < 0, -1, heads + half.offsets[half.sentences])
        places = phrases.spread(heads, width, -1) - phrases.starts[:, None]
        lengths = phrases.lengths[:, None]
        leaving = ((places < 0) | (places >= lengths)) & (np.arange(width) < lengths)
        shaped &= (leaving.sum(axis=1) == 1) & (leaving & (inside == NOUN)).any(axis=1)
    else:  # Only English participles are known to be modifiers, and those come before their noun.
        shaped &= kinds[phrases.starts + phrases.lengths - 1] == NOUN
    kept: np.ndarray = rows[shaped]
    return kept


def _judged(phrases: Phrases, hashes: np.ndarray, language: Language) -> tuple[np.ndarray, ...]:
    """Each phrase's term number, how often it occurs, whether its words belong together, and whether it is whole."""
    terms = language.words[phrases.starts].astype(np.int64)
    occurrences, cohesive, whole = language.counts[terms], np.ones(len(terms), bool), np.ones(len(terms), bool)
    rows = np.flatnonzero(phrases.lengths > 1)
    if not len(rows):
        return terms, occurrences, cohesive, whole
    distinct, firsts, numbers = np.unique(hashes[rows], return_index=True, return_inverse=True)
    samples = phrases.taken(rows[firsts])
    places, which = _occurrences(samples, distinct, language)
    counts = np.bincount(which)
    words = samples.spread(language.words, int(samples.lengths.max()), -1)
    rarest = np.where(words < 0, len(language.words), language.counts[words]).min(axis=1)
    beside = np.maximum(*(_with_one_neighbour(places, which, language, step) for step in (-1, 1)))
    terms[rows], occurrences[rows] = len(language.counts) + numbers, counts[numbers]
    cohesive[rows] = (counts >= _LEAST_COHESION * rarest)[numbers]
    whole[rows] = (beside < _MOST_WITH_A_NEIGHBOUR * counts)[numbers]
    return terms, occurrences, cohesive, whole


def _occurrences(samples: Phrases, hashes: np.ndarray, language: Language) -> tuple[Phrases, np.ndarray]:
    """Every place in the text of the phrases that have these rising hashes, and which of them stands there."""
    tokens, words, found, which = language.text.tokens, language.words, [], []
    may_begin = np.zeros(len(language.counts), bool)
    may_begin[words[samples.starts]] = True
    for first, stop in split_by_cost(tokens.lengths, _TOKENS_AT_ONCE):
        offsets = tokens.offsets[first : stop + 1]
        starts = offsets[0] + np.flatnonzero(may_begin[words[offsets[0] : offsets[-1]]])
        room = offsets[np.searchsorted(offsets, starts, side="right")] - starts
        for length in np.unique(samples.lengths).tolist():
            phrases = Phrases(starts[room >= length], np.full(np.count_nonzero(room >= length), length))
            own = phrase_hashes(phrases, words)
            places = np.searchsorted(hashes[:-1], own)
            found.append(phrases.taken(hashes[places] == own))
            which.append(places[hashes[places] == own])
    return joined(found), np.concatenate(which)


def _beside(phrases: Phrases, kinds: np.ndarray, step: int) -> np.ndarray:
    """The token before each phrase, or after it if `step` is 1, past any joiners. It may lie outside the sentence."""
    at: np.ndarray = phrases.starts + (phrases.lengths if step > 0 else -1)
    for _ in range(_MOST_JOINERS_IN_A_ROW):
        at = at + step * (kinds.take(at, mode="clip") == JOINER)
    return at


def _with_one_neighbour(places: Phrases, which: np.ndarray, language: Language, step: int) -> np.ndarray:
    """For each phrase, how often its commonest neighbour on one side is there, of those that are nouns or modifiers."""
    offsets = language.text.tokens.offsets
    sentences = np.searchsorted(offsets, places.starts, side="right")
    at = _beside(places, language.kinds, step)
    inside = (offsets[sentences - 1] <= at) & (at < offsets[sentences])
    rows = np.flatnonzero(inside & (language.kinds.take(at, mode="clip") >= MODIFIER))
    keys, counts = np.unique(pair_keys(which[rows], language.words[at[rows]]), return_counts=True)
    phrases = split_keys(keys)[0]
    best = ranks_within(phrases, counts) == 0
    return np.bincount(phrases[best], counts[best], which.max() + 1)
