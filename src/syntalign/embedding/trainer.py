"""The one training loop: epochs of chunks, each turned into examples by the streams and handed to the kernel."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from syntalign.embedding.contexts import Contexts
from syntalign.embedding.language import Language
from syntalign.embedding.noise import Noise
from syntalign.embedding.phrases import Phrases, draw_together
from syntalign.embedding.settings import Settings
from syntalign.embedding.skipgram import BLOCK, Matrices, descend, new_matrix
from syntalign.embedding.streams import Stream
from syntalign.runtime.chunks import Chunk, map_in_order, split_by_cost
from syntalign.runtime.progress import Advance, progress

# Some milliseconds of work, against a tenth of one that Python spends on a chunk.
_CHUNK_TOKENS = 1 << 15
# The paper's rate falls from 0.025 to 2.5e-6.
_LAST_RATE_SHARE = 1e-4
# Each use of the seed has random numbers of its own, so an epoch needs nothing from those before it.
_STARTING, _NOISE, _ORDER, _STEP = range(4)


class Part(NamedTuple):
    """Text to learn from: one language, or two in parallel. Their words start at `first_rows` of the word matrix."""

    languages: Sequence[Language]
    first_rows: Sequence[int]
    streams: Sequence[Stream]
    phrases: Phrases | None = None


class Weights(NamedTuple):
    """All that training changes. With the number of epochs done, this is its whole state."""

    words: np.ndarray
    contexts: Mapping[Contexts, np.ndarray]  # in the order in which the streams name them


class Trainer:
    """`paces` has an entry for each row of the word matrix: the share of the learning rate at which it moves."""

    def __init__(self, parts: Sequence[Part], paces: np.ndarray, settings: Settings, seed: int) -> None:
        self._parts, self._paces, self._settings, self._seed = parts, paces, settings, seed
        self._contexts = list(dict.fromkeys(stream.contexts for part in parts for stream in part.streams))
        random = self._random(_NOISE)
        self._noises = {kind: Noise(kind.counts, random) for kind in self._contexts if len(kind.counts)}
        self._draws = -(-max(settings.negatives, settings.min_draws) // BLOCK) * BLOCK
        self._chunks = [(part, chunk) for part in parts for chunk in _chunks(part)]

    def start(self) -> Weights:
        """Small random word vectors, and context vectors of zero."""
        dimensions = self._settings.dimensions
        words = new_matrix(len(self._paces), dimensions)
        self._random(_STARTING).random(dtype=np.float32, out=words)
        words -= 0.5
        words *= 1 / dimensions
        words[:, dimensions:] = 0
        return Weights(words, {kind: new_matrix(len(kind.counts), dimensions) for kind in self._contexts})

    def train(self, weights: Weights, threads: int) -> None:
        # An empty step compiles now, so that the estimate of the time left leaves that out.
        self._take(weights, self._parts[0], Chunk(0, 0), 0)
        with progress("Training vectors", self._settings.epochs * len(self._chunks)) as advance:
            for epoch in range(self._settings.epochs):
                self.train_epoch(weights, epoch, threads, advance)

    def train_epoch(self, weights: Weights, epoch: int, threads: int, advance: Advance) -> None:
        """Chunks come in a new order each epoch, since corpora are often sorted by origin."""
        order = self._random(_ORDER, epoch).permutation(len(self._chunks)).tolist()

        def take(place: int) -> None:
            part, chunk = self._chunks[order[place]]
            self._take(weights, part, chunk, epoch * len(order) + place)

        for _ in map_in_order(take, range(len(order)), min(threads, len(order))):
            advance(1)

    def _take(self, weights: Weights, part: Part, chunk: Chunk, step: int) -> None:
        settings, random = self._settings, self._random(_STEP, step)
        rate = settings.rate * (1 - step / (settings.epochs * len(self._chunks)) * (1 - _LAST_RATE_SHARE))
        passages = [language.passage(chunk, random) for language in part.languages]
        for stream in part.streams:
            if noise := self._noises.get(stream.contexts):
                examples = stream.examples(chunk, passages, part.first_rows, random)
                matrices = Matrices(weights.words, weights.contexts[stream.contexts], self._paces)
                descend(
                    matrices, examples, noise.draw((examples.batches, self._draws), random), settings.negatives, rate
                )
        if part.phrases:
            draw_together(
                weights.words, part.phrases.rows(chunk, passages, part.first_rows), rate * part.phrases.weight
            )

    def _random(self, use: int, number: int = 0) -> np.random.Generator:
        return np.random.default_rng([self._seed, use, number])


def _chunks(part: Part) -> list[Chunk]:
    return split_by_cost(np.sum([language.text.tokens.lengths for language in part.languages], axis=0), _CHUNK_TOKENS)
