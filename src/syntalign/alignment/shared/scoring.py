"""Aligning text with a trained model."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from syntalign.alignment.contract import REVERSE
from syntalign.alignment.shared.em import GridModel
from syntalign.alignment.shared.grid import Grid, Sentences, shape_of
from syntalign.alignment.shared.lexicon import LexicalTable
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.data.matrices import Matrices
from syntalign.data.ragged import offsets_from
from syntalign.data.vocabulary import UNKNOWN, Vocabulary
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.jit import kernel

# t(f | e) for two words that are spelt alike, where training saw at most one of them.
_SAME_SPELLING = 1.0
# No count stands behind a link of an unknown word, so it is given this share of its posterior. Only a link that its
# spelling or its neighbours make nearly certain then passes a threshold of one half.
_UNKNOWN_TRUST = 0.6
_UNLIKE = 0


class _ScoredText(NamedTuple):
    sentences: Sentences
    unknown: int  # The id of every unknown word.
    # Words spelt alike on the two sides, of which the model lacks at least one, have the same number here; the others
    # have _UNLIKE. None if there are no such words.
    spellings: Sentences | None

    @classmethod
    def of(
        cls, text: Text, kept: np.ndarray, forms: list[str], vocabulary: Vocabulary, alike: Vocabulary
    ) -> "_ScoredText":
        spellings = Sentences.select(text, kept, alike.ids(forms) - UNKNOWN + _UNLIKE) if len(alike) else None
        return cls(Sentences.select(text, kept, word_ids(forms, vocabulary)), len(vocabulary), spellings)

    def part(self, chunk: Chunk) -> "_ScoredText":
        return _ScoredText(self.sentences.part(chunk), self.unknown, self.spellings and self.spellings.part(chunk))


def word_ids(words: list[str], vocabulary: Vocabulary) -> np.ndarray:
    """The words' ids in a model with this vocabulary."""
    ids = vocabulary.ids(words)
    ids[ids == UNKNOWN] = len(vocabulary)
    return ids


class GridScorer:
    """`stage` gives the rest of the model for a chunk and a direction; a syntactic one needs the chunk's trees."""

    def __init__(
        self,
        bitext: Bitext,
        source: Vocabulary,
        target: Vocabulary,
        lexicons: Mapping[str, LexicalTable],
        stage: Callable[[Chunk, str], GridModel],
    ) -> None:
        self._lexicons, self._stage = lexicons, stage
        self._lengths = bitext.alignable_lengths()
        kept = self._lengths[0] > 0
        self._kept_before = offsets_from(kept)
        forms = [bitext.source.vocabulary.forms_among(source.index), bitext.target.vocabulary.forms_among(target.index)]
        shared = set(forms[1])
        alike = Vocabulary([form for form in forms[0] if form in shared and not (form in source and form in target)])
        self._source = _ScoredText.of(bitext.source, kept, forms[0], source, alike)
        self._target = _ScoredText.of(bitext.target, kept, forms[1], target, alike)

    def posteriors(self, chunk: Chunk, directions: Sequence[str]) -> list[Matrices]:
        return [self._posteriors(chunk, direction) for direction in directions]

    def best_links(self, chunk: Chunk, directions: Sequence[str]) -> list[Alignments]:
        return [self._best_links(chunk, direction) for direction in directions]

    def _posteriors(self, chunk: Chunk, direction: str) -> Matrices:
        matrices = Matrices.zeros(*(lengths[chunk.start : chunk.stop] for lengths in self._lengths))
        if len(matrices.values):
            given, generated = self._sides(chunk, direction)
            grid = self._grid(given, generated, direction)
            posteriors = self._stage(chunk, direction).infer(grid).posteriors
            _distrust_unknown(grid, given.unknown, generated.unknown, posteriors)
            _fill_matrices(grid, posteriors, direction == REVERSE, matrices.values)
        return matrices

    def _best_links(self, chunk: Chunk, direction: str) -> Alignments:
        given, generated = self._sides(chunk, direction)
        tokens = len(generated.sentences.words)
        found = _Links(np.empty((tokens, 2), np.int32), np.empty(tokens, np.float32), 0 * given.sentences.starts)
        if tokens:
            grid = self._grid(given, generated, direction)
            links, inference = self._stage(chunk, direction).decode(grid)
            _distrust_unknown(grid, given.unknown, generated.unknown, inference.posteriors)
            _list_links(grid, links, inference.posteriors, direction == REVERSE, found)
        kept_before = self._kept_before[chunk.start : chunk.stop + 1]
        offsets = found.starts[kept_before - kept_before[0]]
        return Alignments(found.links[: offsets[-1]], offsets, found.confidences[: offsets[-1]])

    def _sides(self, chunk: Chunk, direction: str) -> tuple[_ScoredText, _ScoredText]:
        """The given and generated sides of the chunk's alignable pairs."""
        kept = Chunk(self._kept_before[chunk.start], self._kept_before[chunk.stop])
        source, target = self._source.part(kept), self._target.part(kept)
        return (target, source) if direction == REVERSE else (source, target)

    def _grid(self, given: _ScoredText, generated: _ScoredText, direction: str) -> Grid:
        grid = self._lexicons[direction].look_up(given.sentences, generated.sentences)[0]
        if given.spellings and generated.spellings:
            _match_spellings(grid, given.spellings.words, generated.spellings.words)
        return grid


class _Links(NamedTuple):
    links: np.ndarray
    confidences: np.ndarray
    starts: np.ndarray


@kernel
def _match_spellings(grid: Grid, given: np.ndarray, generated: np.ndarray) -> None:
    for pair in range(len(grid.starts) - 1):
        shape = shape_of(grid, pair)
        for j in range(shape.generated):
            spelling = generated[shape.first_generated + j]
            for i in range(shape.given if spelling != _UNLIKE else 0):
                if given[shape.first_given + i] == spelling:
                    grid.emissions[shape.first_cell + j * shape.width + i] = _SAME_SPELLING


@kernel
def _distrust_unknown(grid: Grid, unknown_given: int, unknown_generated: int, posteriors: np.ndarray) -> None:
    for pair in range(len(grid.starts) - 1):
        shape = shape_of(grid, pair)
        given = grid.given.words[shape.first_given : shape.first_given + shape.given]
        for i in range(shape.given):
            if given[i] == unknown_given:
                for cell in range(shape.first_cell + i, grid.starts[pair + 1], shape.width):
                    posteriors[cell] *= _UNKNOWN_TRUST
        for j in range(shape.generated):
            if grid.generated.words[shape.first_generated + j] == unknown_generated:
                for i in range(shape.given):
                    if given[i] != unknown_given:
                        posteriors[shape.first_cell + j * shape.width + i] *= _UNKNOWN_TRUST


@kernel
def _fill_matrices(grid: Grid, posteriors: np.ndarray, reverse: bool, values: np.ndarray) -> None:
    start = 0
    for pair in range(len(grid.starts) - 1):
        shape = shape_of(grid, pair)
        given_step, generated_step = (1, shape.given) if reverse else (shape.generated, 1)
        for j in range(shape.generated):
            row = shape.first_cell + j * shape.width
            for i in range(shape.given):
                posterior = min(posteriors[np.uint64(row + i)], np.float32(1))
                values[np.uint64(start + i * given_step + j * generated_step)] = posterior
        start += shape.given * shape.generated


@kernel
def _list_links(grid: Grid, links: np.ndarray, posteriors: np.ndarray, reverse: bool, found: _Links) -> None:
    """List the links other than NULL's as (source, target), in order."""
    used = 0
    for pair in range(len(grid.starts) - 1):
        shape = shape_of(grid, pair)
        for j in range(shape.generated):
            i = links[shape.first_generated + j]
            if i == shape.given:
                continue
            source, target = (j, i) if reverse else (i, j)
            at = used
            while at > found.starts[pair] and found.links[at - 1, 0] > source:
                found.links[at, 0], found.links[at, 1] = found.links[at - 1, 0], found.links[at - 1, 1]
                found.confidences[at] = found.confidences[at - 1]
                at -= 1
            found.links[at, 0], found.links[at, 1] = source, target
            found.confidences[at] = min(posteriors[shape.first_cell + j * shape.width + i], 1)
            used += 1
        found.starts[pair + 1] = used
