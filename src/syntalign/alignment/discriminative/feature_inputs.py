"""What a feature group is handed: evidence from the corpus, applied to the candidate links of a chunk of pairs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from syntalign.alignment.cells import Axis, Cells
from syntalign.alignment.contract import FORWARD, REVERSE, Model, Scorer
from syntalign.alignment.registry import restore_inside, store_inside, with_encoder
from syntalign.data.bitext import Bitext, Text
from syntalign.data.matrices import Matrices
from syntalign.data.ragged import offsets_from
from syntalign.data.vectors import Vectors
from syntalign.data.vocabulary import Vocabulary, fold
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.model_archive import ModelArchive

# What the features know beyond the pair itself: all of it comes from the unlabelled corpus, or from the user.

JOINT, DICE, PHI2, IBM4 = "joint", "dice", "phi2", "ibm4"
LINK_PROBABILITIES, VECTORS, ENCODER = "link probabilities", "vectors", "encoder"
SOURCE_TREES, TARGET_TREES = "source trees", "target trees"
SIDES = ("source", "target")


class LinkProbabilities(NamedTuple):
    """How often two words are linked when they occur together."""

    keys: np.ndarray  # int64 and rising: the source word's rank << 32 | the target word's
    values: np.ndarray  # float32

    @staticmethod
    def key(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        keys: np.ndarray = sources.astype(np.int64) << 32 | targets
        return keys

    def of(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        keys = self.key(sources, targets)
        if not len(self.keys):
            return np.zeros(len(keys), np.float32)
        places = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        probabilities: np.ndarray = self.values[places] * (self.keys[places] == keys)
        return probabilities


@dataclass(frozen=True, eq=False)
class CorpusEvidence:
    source: Vocabulary  # Folded words, the commonest first.
    target: Vocabulary
    models: dict[str, Model] = field(default_factory=dict)  # by their names
    link_probabilities: LinkProbabilities | None = None
    vectors: tuple[Vectors, Vectors] | None = None
    encoder: str | None = None

    @property
    def held(self) -> set[str]:
        parts = {LINK_PROBABILITIES: self.link_probabilities, VECTORS: self.vectors, ENCODER: self.encoder}
        return {*self.models, *(name for name, part in parts.items() if part is not None)}

    def store(self, stored: ModelArchive) -> None:
        stored.words.update(source=self.source.words, target=self.target.words)
        stored.settings.update(models=list(self.models), encoder=self.encoder)
        for name, model in self.models.items():
            store_inside(stored, model, name)
        if self.link_probabilities is not None:
            stored.arrays["link_keys"], stored.arrays["link_probabilities"] = self.link_probabilities
        for side, vectors in zip(SIDES, self.vectors or (), strict=False):
            stored.words[f"vectors.{side}"], stored.arrays[f"vectors.{side}"] = vectors.words, vectors.matrix

    @classmethod
    def restore(cls, stored: ModelArchive) -> "CorpusEvidence":
        models = {name: restore_inside(stored, name) for name in stored.settings["models"]}
        if any(model.name != name or len(model.directions) != 2 for name, model in models.items()):
            raise ValueError("a model inside it is not what it should be")
        if JOINT in models and stored.settings[JOINT]["kind"] != JOINT:
            raise ValueError("the default aligner inside it is not what it should be")
        links = vectors = None
        if "link_keys" in stored.arrays:
            keys = stored.array("link_keys", np.int64, None)
            links = LinkProbabilities(keys, stored.array("link_probabilities", np.float32, len(keys)))
        if "vectors.source" in stored.arrays:
            source = stored.array("vectors.source", np.float32, None, None)
            target = stored.array("vectors.target", np.float32, None, source.shape[1])
            vectors = Vectors(stored.words["vectors.source"], source), Vectors(stored.words["vectors.target"], target)
        encoder = stored.settings["encoder"]
        source_words, target_words = (Vocabulary(stored.words[side]) for side in SIDES)
        return cls(source_words, target_words, models, links, vectors, None if encoder is None else str(encoder))


# Evidence applied to a bitext, and to one chunk of it: what a feature group is handed.

Value = TypeVar("Value")

# With the default aligner's posteriors at hand, a cell is a candidate if they give it this much, or if it lies beside
# one that they give so much. The second kind are the words that the two directions cannot both link.
_LEAST_POSTERIOR = 0.002
_LIKELY = 0.15
_BESIDE = ((0, -1), (0, 1), (-1, 0), (1, 0), (0, -2), (0, 2), (-2, 0), (2, 0), (1, 1), (-1, -1), (1, -1), (-1, 1))


class TextSide:
    """One side of a bitext. Its tables have a value for each word of the text's own vocabulary."""

    def __init__(self, name: str, text: Text, lengths: np.ndarray, known: Vocabulary) -> None:
        self.name, self.text, self.lengths, self.known = name, text, lengths, known
        self.forms = [fold(word) for word in text.vocabulary.words]
        ranks = known.ids(self.forms)
        self.ranks = np.where(ranks < 0, len(known), ranks)  # by frequency; an unknown word comes last
        self._tables: dict[Callable[[TextSide], Any], Any] = {}

    def table(self, make: Callable[["TextSide"], Value]) -> Value:
        """`make(self)`, computed once for all chunks."""
        if make not in self._tables:
            self._tables[make] = make(self)
        value: Value = self._tables[make]
        return value


class ChunkWords:
    """One language's words in a chunk, numbered as an `Axis` does."""

    def __init__(self, language: TextSide, chunk: Chunk) -> None:
        self.language = language
        lengths, tokens = language.lengths[chunk.start : chunk.stop], language.text.tokens
        starts = offsets_from(lengths)
        self.positions = np.arange(starts[-1]) - np.repeat(starts[:-1], lengths)
        self.places = self.positions + np.repeat(tokens.offsets[chunk.start : chunk.stop], lengths)  # in the text
        self.ids = tokens.values[self.places]


class BoundEvidence:
    """Threads call it at once."""

    def __init__(self, evidence: CorpusEvidence, bitext: Bitext) -> None:
        self.evidence, self.bitext = evidence, bitext
        source_lengths, target_lengths = bitext.alignable_lengths()
        self.source = TextSide("source", bitext.source, source_lengths, evidence.source)
        self.target = TextSide("target", bitext.target, target_lengths, evidence.target)
        self.scorers: dict[str, Scorer] = {name: model.scorer(bitext) for name, model in evidence.models.items()}
        if evidence.encoder is not None:
            self.scorers[ENCODER] = with_encoder(evidence.models[JOINT], evidence.encoder).scorer(bitext)


class ChunkView:
    def __init__(self, bound: BoundEvidence, chunk: Chunk) -> None:
        self.bound, self.chunk = bound, chunk
        self.source, self.target = ChunkWords(bound.source, chunk), ChunkWords(bound.target, chunk)
        self._posteriors: dict[str, list[Matrices]] = {}

    def posteriors(self, model: str) -> list[Matrices]:
        """Forward and reverse."""
        if model not in self._posteriors:
            self._posteriors[model] = self.bound.scorers[model].posteriors(self.chunk, (FORWARD, REVERSE))
        return self._posteriors[model]

    def mean_posteriors(self, model: str) -> np.ndarray:
        forward, reverse = self.posteriors(model)
        mean: np.ndarray = (forward.values + reverse.values) * np.float32(0.5)
        return mean

    @cached_property
    def first_guess(self) -> np.ndarray | None:
        """For every place, the best probability that there is without gold."""
        model = next((model for model in (ENCODER, JOINT) if model in self.bound.scorers), None)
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

    def sides(self, cells: Cells) -> tuple[tuple[str, ChunkWords, Axis], ...]:
        return ("source", self.source, cells.source), ("target", self.target, cells.target)
