"""What the aligner knows of the pairs that have marks, a block of pairs at a time.

A tag may end inside a token, as in `<b>Linux</b>-Kernel`. So tokens are cut into parts: at hyphens, apostrophes,
underscores and inner capitals, and between the words of a run of katakana. An aligner that is trained for the job sees
those parts, and links more of them.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, compress, pairwise
from typing import Any, NamedTuple

import numpy as np

from syntalign.alignment.contract import FORWARD, REVERSE, ChunkSizingScorer, Model, Scorer
from syntalign.alignment.decoding import DecodingOptions
from syntalign.alignment.registry import DEFAULT_MODEL
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.data.ragged import Ragged, offsets_from, row_places
from syntalign.data.vocabulary import Vocabulary
from syntalign.linking.source import LinkSource
from syntalign.projection.punctuation import Run, is_punctuation
from syntalign.runtime.chunks import Chunk, map_in_order, thread_count
from syntalign.text.spans import Surface, sentence_spans, written_sentence
from syntalign.text.tokenizing import split_words
from syntalign.text.whole_words import katakana_words, word_continuations

# What lies before a part. Nothing begins or ends inside a word.
BETWEEN_TOKENS, INSIDE_TOKEN, INSIDE_WORD = range(3)
# What the matrices hold: two directions' posteriors, one probability from an encoder, or links.
POSTERIORS, ENCODED, LINKS = range(3)

_COMPOUND = re.compile(r"[^\W_]+(?:[-‐‑'’_][^\W_]+)*")
_JOINT = re.compile("([-‐‑'’_])")
_BEFORE_COLON = re.compile(r"(.): ")
_MOST_CELLS = 4096 * 4096  # Of one pair with given links, which may be longer than one that can be aligned.
_CELLS_IN_A_CHUNK = 1 << 18


class Sentence(NamedTuple):
    """The lists have an entry for each part."""

    written: str
    words: list[str]
    starts: list[int]
    ends: list[int]
    is_sign: list[bool]
    gaps: list[int]  # And one for the sentence's end.
    closed: int  # The least gap at which no span may begin or end.
    spaces_colons: bool = False  # Its text has a space before a colon, as French does.

    def within(self, start: int, end: int) -> Run:
        """The parts that these characters touch. If they touch none, an empty run at the number of those before."""
        stop = bisect_left(self.starts, end)
        return stop if start == end else min(bisect_right(self.ends, start), stop), stop

    def trimmed(self, start: int, stop: int, dropped: Container[int] = ()) -> Run | tuple[()]:
        """The run's whole words, without punctuation or `dropped` parts at its edges."""
        while start < stop and (self.is_sign[start] or start in dropped or self.gaps[start] >= self.closed):
            start += 1
        while start < stop and (self.is_sign[stop - 1] or stop - 1 in dropped or self.gaps[stop] >= self.closed):
            stop -= 1
        return (start, stop) if start < stop else ()

    def is_alone(self, part: int, free: int) -> bool:
        """Whether the part has its bit in `free`, and a span may begin and end with it."""
        return part >= 0 and free >> part & 1 == 1 and max(self.gaps[part : part + 2]) < self.closed

    def is_between_tokens(self, gap: int) -> bool:
        return self.gaps[gap] == BETWEEN_TOKENS


class Parts(NamedTuple):
    """One side of a block. The arrays have an entry for each part of each sentence."""

    text: Text  # Of the parts, with a vocabulary of its own and the sentences as written.
    starts: np.ndarray  # In characters of the written sentence.
    ends: np.ndarray
    gaps: np.ndarray
    tokens: np.ndarray  # The position of its token.

    def of(self, row: int) -> slice:
        return slice(*self.text.tokens.offsets[row : row + 2].tolist())

    def sentences(self, closed: int | None = None) -> Iterator[Sentence]:
        """No span may begin or end at a gap of the kind `closed` or above; by default any part will do."""
        words, ids = self.text.vocabulary.words, self.text.tokens.values
        colons = _BEFORE_COLON.findall("\n".join(self.text.written or ()))
        spaces_colons = (self.text.language or "")[:2] == "fr" or sum(map(str.isspace, colons)) > 0.8 * len(colons) + 1
        signs = np.array(list(map(is_punctuation, words)), bool)
        columns = [
            own.tolist() for own in (np.array(words, object)[ids], self.starts, self.ends, signs[ids], self.gaps)
        ]
        for written, edges in zip(self.text.written or (), pairwise(self.text.tokens.offsets.tolist()), strict=True):
            parts, starts, ends, is_sign, gaps = (column[edges[0] : edges[1]] for column in columns)
            yield Sentence(
                written, parts, starts, ends, is_sign, [*gaps, BETWEEN_TOKENS], closed or INSIDE_WORD + 1, spaces_colons
            )


class Block(NamedTuple):
    source: Parts
    target: Parts
    links: list[np.ndarray]  # For each pair: forward and reverse, by source part, by target part. Empty if unaligned.
    kind: int


class Evidence:
    def __init__(self, bitext: Bitext, linking: LinkSource) -> None:
        """This trains the aligner, if `linking` has none."""
        self.bitext, self.threads = bitext, thread_count(linking.threads)
        # Whatever else a user gives counts the user's tokens.
        self._aligns_parts = linking.trains and all(
            given is None for given in (linking.gold, linking.glossary, linking.threshold)
        )
        self._aligned: Alignments | Model
        if linking.links is not None:
            self._aligned = linking.alignments(bitext)
            return
        if self._aligns_parts:
            source, target = (split_words(text, parts_of) for text in (bitext.source, bitext.target))
            bitext = replace(bitext, source=source, target=target)
        aligner = linking.aligner(bitext)
        # A threshold or a search asks for certain links, and other models' posteriors are not what the networks know.
        if aligner.model in (DEFAULT_MODEL, "encoder") and aligner._profile.decoding == DecodingOptions():
            self._aligned = aligner._model
        else:
            self._aligned = aligner.align(bitext, threads=self.threads)

    def block(self, pairs: np.ndarray) -> Block:
        texts = [_sentences(text, pairs) for text in (self.bitext.source, self.bitext.target)]
        source, target = map(partial(_parts, pairs), (self.bitext.source, self.bitext.target), texts)
        if isinstance(self._aligned, Alignments):
            kind, links = LINKS, _link_matrices(self._aligned, pairs, Bitext(*texts))
        else:
            bitext = Bitext(source.text, target.text) if self._aligns_parts else Bitext(*texts)
            kind, links = _posteriors(self._aligned.scorer(bitext), bitext, self.threads)
        for row, matrix in enumerate(() if self._aligns_parts else links):
            rows, columns = source.tokens[source.of(row)], target.tokens[target.of(row)]
            if matrix.size and matrix.shape[1:] != (len(rows), len(columns)):
                links[row] = matrix[:, rows][:, :, columns]
        return Block(source, target, links, kind)


@lru_cache(1 << 16)
def parts_of(token: str) -> list[str]:
    if not _COMPOUND.fullmatch(token):
        return [token]
    return [word for part in _JOINT.split(token) for word in _at_capitals(part) if word]


def _at_capitals(word: str) -> list[str]:
    """The steps of a path through menus may have nothing but their tags between them: FileSave."""
    if word[1:].islower() or word.isupper():
        return [word]
    cuts = [at for at in range(2, len(word) - 1) if word[at].isupper() and (word[at - 2 : at] + word[at + 1]).islower()]
    return [word[start:end] for start, end in pairwise([0, *cuts, len(word)])] if cuts else katakana_words(word)


def _sentences(text: Text, pairs: np.ndarray) -> Text:
    """With their own words alone, so that a block takes no time in proportion to the corpus's vocabulary."""
    places, offsets = row_places(text.tokens.offsets, pairs)
    used, ids = np.unique(text.tokens.values[places], return_inverse=True)
    vocabulary = Vocabulary([text.vocabulary.words[word] for word in used.tolist()], text.vocabulary.literal)
    tokens = Ragged(ids.astype(np.int32), offsets)
    columns: dict[str, Any] = dict.fromkeys(text.columns)
    return replace(text, tokens=tokens, vocabulary=vocabulary, trees=None, **columns)


def _parts(pairs: np.ndarray, whole: Text, text: Text) -> Parts:
    """`text` has these pairs' sentences of the `whole` text."""
    written = [written_sentence(whole, pair) for pair in pairs.tolist()]
    starts, ends = _token_edges(pairs, whole, text, written)
    positions = np.arange(len(starts)) - np.repeat(text.tokens.offsets[:-1], text.tokens.lengths)
    before = np.where(positions > 0, np.roll(ends, 1), -1)
    # Words may share one written token, as "zu" and "dem" do in "zum".
    gaps = np.where((starts < before) | ((starts == before) & word_continuations(text, whole)), INSIDE_WORD, 0)

    split = split_words(text, parts_of)
    counts = np.array([len(parts_of(word)) for word in text.vocabulary.words], np.int64)[text.tokens.values]
    token, firsts = np.repeat(np.arange(len(counts)), counts), offsets_from(counts)
    lengths = np.array(list(map(len, split.vocabulary.words)), np.int64)[split.tokens.values]
    reached = offsets_from(lengths)
    is_spelled = (np.diff(reached[firsts]) == ends - starts)[token]
    within = reached[:-1] - reached[firsts[token]]
    vocabulary = Vocabulary(split.vocabulary.words, text.vocabulary.literal)
    return Parts(
        replace(split, vocabulary=vocabulary, written=written),
        starts[token] + within * is_spelled,
        np.where(is_spelled, starts[token] + within + lengths, ends[token]),
        np.where(np.arange(len(token)) == firsts[token], gaps[token], np.where(is_spelled, INSIDE_TOKEN, INSIDE_WORD)),
        positions[token],
    )


def _token_edges(pairs: np.ndarray, whole: Text, text: Text, written: list[str]) -> np.ndarray:
    """All tokens' starts and ends. Mostly the tokens are just the text without its spaces, and need no search."""
    words, offsets = np.array(text.vocabulary.words, object)[text.tokens.values].tolist(), text.tokens.offsets.tolist()
    is_plain = np.array(
        [own.replace(" ", "") == "".join(words[a:b]) for own, (a, b) in zip(written, pairwise(offsets), strict=True)]
    )
    is_plain &= not isinstance(whole.written, Surface) and "" not in text.vocabulary
    plain, rows = list(compress(written, is_plain)), np.flatnonzero(is_plain)
    characters = np.frombuffer("".join(plain).encode("utf-32-le", "surrogatepass"), np.uint32)
    own = row_places(text.tokens.offsets, rows)[0]
    reached = offsets_from(np.array(list(map(len, text.vocabulary.words)))[text.tokens.values[own]])
    origins = offsets_from(list(map(len, plain)))[:-1].repeat(text.tokens.lengths[rows])
    filled, edges = np.flatnonzero(characters != ord(" ")), np.zeros((2, len(words)), np.int64)
    edges[:, own] = filled[reached[:-1]] - origins, filled[reached[1:] - 1] + 1 - origins
    for row in np.flatnonzero(~is_plain).tolist():
        edges[:, offsets[row] : offsets[row + 1]] = np.reshape(sentence_spans(whole, int(pairs[row])), (-1, 2)).T
    return edges


def _link_matrices(links: Alignments, pairs: np.ndarray, bitext: Bitext) -> list[np.ndarray]:
    """A word's links share its probability."""
    found = []
    for pair, *lengths in zip(pairs.tolist(), bitext.source.tokens.lengths, bitext.target.tokens.lengths, strict=True):
        matrix = np.zeros(lengths if int(lengths[0]) * int(lengths[1]) <= _MOST_CELLS else (0, 0), np.float32)
        if matrix.size:
            matrix[tuple(links.links[links.offsets[pair] : links.offsets[pair + 1]].T)] = 1
        found.append(np.stack([matrix / np.maximum(matrix.sum(axis, keepdims=True), 1) for axis in (0, 1)]))
    return found


def _posteriors(scorer: Scorer, bitext: Bitext, threads: int) -> tuple[int, list[np.ndarray]]:
    chunks = scorer.chunks() if isinstance(scorer, ChunkSizingScorer) else bitext.chunks(_CELLS_IN_A_CHUNK, per_pair=1)

    def work(chunk: Chunk) -> tuple[bool, list[np.ndarray]]:
        forward, reverse = scorer.posteriors(chunk, (FORWARD, REVERSE))
        both = np.stack([forward.values, reverse.values])
        shapes = zip(forward.offsets.tolist(), forward.rows.tolist(), forward.columns.tolist(), strict=False)
        return forward is reverse, [both[:, at : at + i * j].reshape(2, i, j) for at, i, j in shapes]

    are_one, found = zip(*map_in_order(work, chunks, threads), strict=True)
    return ENCODED if all(are_one) else POSTERIORS, list(chain.from_iterable(found))
