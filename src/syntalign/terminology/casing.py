"""Words in their usual letter case, and tokens joined as a term is written."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from syntalign.data.bitext import Text
from syntalign.data.ragged import offsets_from
from syntalign.data.tally import ranks_within
from syntalign.data.vocabulary import Vocabulary
from syntalign.runtime.chunks import split_long
from syntalign.runtime.mapped import block_slices, mapped_zeros, release_pages
from syntalign.text.segmenting import SOUTHEAST_ASIAN
from syntalign.text.spelling import folding_of
from syntalign.text.tokenizing import shape_of

_TOKENS_AT_ONCE = 1 << 20
# A capital may follow these for no reason of the word's own.
_OPENERS = frozenset([*'.!?:"“„«»‘(¿¡-–—•*', "...", "``"])
_NO_SPACE = re.compile(r"(?<=\w') (?=\w)| (?='(?:s|clock)\b)| (?=- )|(?<= -) |(?<=[\u3013\u303f]) (?=[\u3013\u303f])")
_UNSPACED = re.compile(f"(?<=[{SOUTHEAST_ASIAN}\u0f0b-\u0fbc]) (?=[{SOUTHEAST_ASIAN}\u0f0b-\u0fbc])")


class Casing(NamedTuple):
    """A text's words without regard to case, and how they are spelled. Spellings are the text's own ids."""

    words: Vocabulary
    word_of: np.ndarray  # By spelling.
    usual: np.ndarray  # Each word's commonest spelling.
    spellings: np.ndarray  # By token: its own where that says something about the word, and else the usual one.


def cased(text: Text) -> Casing:
    """Case says nothing at the start of a sentence, or in one that is all in lower case, capitals or title case."""
    words, word_of = text.vocabulary.merged(folding_of(text))
    tokens, written = text.tokens, text.vocabulary.words
    is_capital, is_small, is_opener = (
        np.array([test(word) for word in written], bool)
        for test in (lambda word: word != word.lower(), str.islower, _OPENERS.__contains__)
    )
    spellings, votes = mapped_zeros(len(tokens.values), np.int32), np.zeros(len(written))
    for first, stop in split_long(len(text), tokens.lengths_in, _TOKENS_AT_ONCE):
        span, offsets = slice(*tokens.offsets[[first, stop]]), tokens.offsets[first : stop + 1] - tokens.offsets[first]
        own, lengths = tokens.values[span], np.diff(offsets)
        capitals, smalls = (np.diff(offsets_from(kind[own])[offsets]) for kind in (is_capital, is_small))
        tells = np.repeat((capitals > 0) & (smalls > 0), lengths)
        tells[1:] &= ~is_opener[own[:-1]]
        tells[offsets[:-1][lengths > 0]] = False
        spellings[span] = np.where(tells, own, -1)
        votes += np.bincount(own[tells], minlength=len(written))
        release_pages()
    # With no vote at all, a spelling in lower case is the likelier.
    winners = np.flatnonzero(ranks_within(word_of, votes, is_small * 1, text.word_counts()) == 0)
    usual = np.empty(len(words), np.int32)
    usual[word_of[winners]] = winners
    for span in block_slices(len(spellings)):
        spellings[span] = np.where(spellings[span] < 0, usual[word_of[tokens.values[span]]], spellings[span])
    return Casing(words, word_of, usual, spellings)


def written_term(tokens: Sequence[str]) -> str:
    """No space follows an elision, comes before 's, surrounds a hyphen, or divides a script that has none."""
    term = _UNSPACED.sub("", " ".join(tokens))
    closed = {space.start() for space in _NO_SPACE.finditer(shape_of(term))} if len(tokens) > 1 else ()
    return "".join(character for place, character in enumerate(term) if place not in closed) if closed else term
