"""Links moved from one tokenization of a text to another.

Two new tokens are linked if each covers part of the text of one of two linked old tokens.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Text
from syntalign.data.link_sets import normalized
from syntalign.data.ragged import Ragged, offsets_from
from syntalign.runtime.chunks import Chunk
from syntalign.text.spans import LEAST_AGREEMENT, Surface, sentence_spans, shared_text, surface_tokens
from syntalign.text.subwords import is_unknown, pieces_of, without_moses_escapes

# Stretches of a sentence's text, and the tokens of each.
_Units = tuple[list[str], list[range]]


class Cover(NamedTuple):
    """For each old token of a chunk: the run of new tokens, counted within their sentence, that cover its text."""

    first: np.ndarray
    counts: np.ndarray
    offsets: np.ndarray  # Where each sentence's old tokens start.
    differing: list[int]  # The sentences, counted in the chunk, whose two texts are not the same. They have no runs.

    @classmethod
    def unchanged(cls, text: Text, chunk: Chunk) -> "Cover":
        offsets = text.tokens.offsets[chunk.start : chunk.stop + 1]
        positions = _places(np.diff(offsets))
        return cls(positions, np.ones_like(positions), offsets - offsets[0], [])


class Tokenization:
    """A text, and what each of its tokens covers."""

    def __init__(self, text: Text) -> None:
        self.text = text
        self.pieces = pieces_of(text)
        self.is_prefix = np.array([piece.is_prefix for piece in self.pieces], bool)
        spelled = [piece.text for piece in self.pieces]
        self.bytes = Ragged(np.frombuffer(b"".join(spelled), np.uint8), offsets_from(list(map(len, spelled))))


class _ChunkBytes:
    """A chunk's tokens, as the bytes that they cover end to end."""

    def __init__(self, tokenization: Tokenization, chunk: Chunk) -> None:
        self.tokenization, self._first_sentence = tokenization, chunk.start
        tokens, spelled = tokenization.text.tokens, tokenization.bytes
        bounds = tokens.offsets[chunk.start : chunk.stop + 1]
        self.ids, self.offsets = tokens.values[bounds[0] : bounds[-1]], bounds - bounds[0]
        self.sentences = np.repeat(np.arange(chunk.size), np.diff(bounds))
        sizes = spelled.offsets[self.ids + 1] - spelled.offsets[self.ids]
        self._bytes = spelled.values[np.repeat(spelled.offsets[self.ids], sizes) + _places(sizes)].tobytes()
        edges = offsets_from(sizes)
        self._sentence_edges = edges[self.offsets].tolist()
        # Each sentence has a range of its own, so that the two tokenizations agree on where it starts.
        self.starts = (self.sentences << 32) + edges[:-1] - edges[self.offsets[self.sentences]]
        self.ends = self.starts + sizes + tokenization.is_prefix[self.ids]

    def text(self, sentence: int) -> bytes:
        return self._bytes[self._sentence_edges[sentence] : self._sentence_edges[sentence + 1]]

    def tokens(self, sentence: int) -> slice:
        return slice(self.offsets[sentence], self.offsets[sentence + 1])

    def spellings(self, sentence: int) -> Iterator[_Units]:
        """CoNLL-U spells a sentence in two ways, "zum" and "zu dem", and the other tokenization may follow either."""
        text, number = self.tokenization.text, self._first_sentence + sentence
        if isinstance(text.written, Surface):
            written, (spans, members) = text.written[number], surface_tokens(sentence_spans(text, number))
            yield [without_moses_escapes(written[start:end]) for start, end in spans], members
        yield self._units(sentence)

    def _units(self, sentence: int) -> _Units:
        """Stretches of whole characters. An unknown token is one odd character."""
        pieces, words = self.tokenization.pieces, self.tokenization.text.vocabulary.words
        units, members, waiting, first = [], [], b"", 0
        for position, token in enumerate(self.ids[self.tokens(sentence)].tolist()):
            waiting += pieces[token].text
            unit = waiting.decode(errors="replace")
            if not pieces[token].is_prefix and (not unit.endswith("\ufffd") or waiting.endswith("\ufffd".encode())):
                units.append("\ufffd" if is_unknown(words[token]) else unit)
                members.append(range(first, position + 1))
                waiting, first = b"", position + 1
        return units, members


def cover(old: Tokenization, new: Tokenization, chunk: Chunk, new_chunk: Chunk) -> Cover:
    """Match the sentences `chunk` of one tokenization with the sentences `new_chunk` of the other."""
    before, after = _ChunkBytes(old, chunk), _ChunkBytes(new, new_chunk)
    first = np.searchsorted(np.maximum.accumulate(after.ends), before.starts, side="right")
    counts = np.maximum(np.searchsorted(after.starts, before.ends) - first, 0) * (before.ends > before.starts)
    found = Cover(first - after.offsets[before.sentences], counts, before.offsets, [])
    for sentence in range(chunk.size):
        if before.text(sentence) != after.text(sentence):
            _cover_nearest(before, after, sentence, found)
    return found


def _cover_nearest(before: _ChunkBytes, after: _ChunkBytes, sentence: int, found: Cover) -> None:
    """For a sentence in which a tokenizer changed or dropped characters."""
    matches = []
    for old, new in product(before.spellings(sentence), after.spellings(sentence)):
        matches.append((*shared_text(old[0], new[0]), old, new))
        if matches[-1][1] == 1:
            break
    covering, agreement, (units, members), (new_units, new_members) = max(matches, key=lambda match: match[1])
    first, counts = found.first[before.tokens(sentence)], found.counts[before.tokens(sentence)]
    counts[:] = 0
    if agreement < LEAST_AGREEMENT and "\ufffd" not in units + new_units:
        found.differing.append(sentence)
        return
    for tokens, others in zip(members, covering, strict=True):
        if others:
            start, stop = new_members[others[0]].start, new_members[others[-1]].stop
            first[tokens.start : tokens.stop], counts[tokens.start : tokens.stop] = start, stop - start


def retokenized_links(links: Alignments, source: Cover, target: Cover) -> Alignments:
    """The links of a chunk, on the new tokens."""
    pairs = links.pair_numbers()
    rows, columns = source.offsets[pairs] + links.links[:, 0], target.offsets[pairs] + links.links[:, 1]
    sizes = source.counts[rows] * target.counts[columns]
    down, across = np.divmod(_places(sizes), np.repeat(target.counts[columns], sizes))
    ends = np.repeat(source.first[rows], sizes) + down, np.repeat(target.first[columns], sizes) + across
    return normalized(Alignments(np.column_stack(ends).astype(np.int32), offsets_from(sizes)[links.offsets]))


def _places(lengths: np.ndarray) -> np.ndarray:
    """0, 1, 2... within each of some runs."""
    offsets = offsets_from(lengths)
    return np.arange(offsets[-1]) - np.repeat(offsets[:-1], lengths)
