"""Evidence applied to a bitext, and to one chunk of it: what a feature group is handed."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from syntalign.alignment.contract import FORWARD, REVERSE, Scorer
from syntalign.alignment.discriminative.cells import Axis, Cells
from syntalign.alignment.discriminative.evidence import ENCODER, JOINT, Evidence
from syntalign.alignment.registry import with_encoder
from syntalign.data.bitext import Bitext, Text
from syntalign.data.matrices import Matrices
from syntalign.data.ragged import offsets_from
from syntalign.data.vocabulary import Vocabulary, fold
from syntalign.runtime.chunks import Chunk

Value = TypeVar("Value")

# With the default aligner's posteriors at hand, a cell is a candidate if they give it this much, or if it lies beside
# one that they give so much. The second kind are the words that the two directions cannot both link.
_LEAST_POSTERIOR = 0.002
_LIKELY = 0.15
_BESIDE = ((0, -1), (0, 1), (-1, 0), (1, 0), (0, -2), (0, 2), (-2, 0), (2, 0), (1, 1), (-1, -1), (1, -1), (-1, 1))


class Language:
    """One side of a bitext. Its tables have a value for each word of the text's own vocabulary."""

    def __init__(self, name: str, text: Text, lengths: np.ndarray, known: Vocabulary) -> None:
        self.name, self.text, self.lengths, self.known = name, text, lengths, known
        self.forms = [fold(word) for word in text.vocabulary.words]
        ranks = known.ids(self.forms)
        self.ranks = np.where(ranks < 0, len(known), ranks)  # by frequency; an unknown word comes last
        self._tables: dict[Callable[[Language], Any], Any] = {}

    def table(self, make: Callable[["Language"], Value]) -> Value:
        """`make(self)`, computed once for all chunks."""
        if make not in self._tables:
            self._tables[make] = make(self)
        value: Value = self._tables[make]
        return value


class Words:
    """One language's words in a chunk, numbered as an `Axis` does."""

    def __init__(self, language: Language, chunk: Chunk) -> None:
        self.language = language
        lengths, tokens = language.lengths[chunk.start : chunk.stop], language.text.tokens
        starts = offsets_from(lengths)
        self.positions = np.arange(starts[-1]) - np.repeat(starts[:-1], lengths)
        self.places = self.positions + np.repeat(tokens.offsets[chunk.start : chunk.stop], lengths)  # in the text
        self.ids = tokens.values[self.places]


class Reader:
    """Threads call it at once."""

    def __init__(self, evidence: Evidence, bitext: Bitext) -> None:
        self.evidence, self.bitext = evidence, bitext
        source_lengths, target_lengths = bitext.alignable_lengths()
        self.source = Language("source", bitext.source, source_lengths, evidence.source)
        self.target = Language("target", bitext.target, target_lengths, evidence.target)
        self.scorers: dict[str, Scorer] = {name: model.scorer(bitext) for name, model in evidence.models.items()}
        if evidence.encoder is not None:
            self.scorers[ENCODER] = with_encoder(evidence.models[JOINT], evidence.encoder).scorer(bitext)


class View:
    def __init__(self, reader: Reader, chunk: Chunk) -> None:
        self.reader, self.chunk = reader, chunk
        self.source, self.target = Words(reader.source, chunk), Words(reader.target, chunk)
        self._posteriors: dict[str, list[Matrices]] = {}

    def posteriors(self, model: str) -> list[Matrices]:
        """Forward and reverse."""
        if model not in self._posteriors:
            self._posteriors[model] = self.reader.scorers[model].posteriors(self.chunk, (FORWARD, REVERSE))
        return self._posteriors[model]

    def mean_posteriors(self, model: str) -> np.ndarray:
        forward, reverse = self.posteriors(model)
        mean: np.ndarray = (forward.values + reverse.values) * np.float32(0.5)
        return mean

    @cached_property
    def first_guess(self) -> np.ndarray | None:
        """For every place, the best probability that there is without gold."""
        model = next((model for model in (ENCODER, JOINT) if model in self.reader.scorers), None)
        return None if model is None else self.mean_posteriors(model)

    @cached_property
    def cells(self) -> Cells:
        """The candidates."""
        rows, columns = (words.language.lengths[slice(*self.chunk)] for words in (self.source, self.target))
        if self.first_guess is None:
            return Cells.every(rows, columns)
        guess = np.maximum(self.first_guess, self.mean_posteriors(JOINT))
        likely = Cells(rows, columns, np.flatnonzero(guess > _LIKELY))
        kept = np.append(guess > _LEAST_POSTERIOR, False)
        for down, right in _BESIDE:
            kept[likely.moved(down, right)] = True
        return Cells(rows, columns, np.flatnonzero(kept[:-1]))

    def sides(self, cells: Cells) -> tuple[tuple[str, Words, Axis], ...]:
        return ("source", self.source, cells.source), ("target", self.target, cells.target)
