"""The one training loop: epochs of chunks, each turned into examples by the streams and handed to the kernel."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from syntalign.embedding.contexts import Contexts, TrainingText
from syntalign.embedding.examples import ExampleStream, PhraseRegulariser, phrase_gradient_steps
from syntalign.embedding.objectives import Objective
from syntalign.embedding.settings import VectorSettings
from syntalign.embedding.skipgram import BLOCK, Draws, SkipGramMatrices, descend, new_matrix
from syntalign.runtime.checkpoints import CheckpointStep, checkpoint_depends_on, checkpoint_of_version_1
from syntalign.runtime.chunks import Chunk, map_in_order, split_long
from syntalign.runtime.jit import kernel
from syntalign.runtime.progress import Advance, progress
from syntalign.runtime.simd import padded

# Some milliseconds of work, against a tenth of one that Python spends on a chunk.
_CHUNK_TOKENS = 1 << 15
# For each thread, between two chances to keep a checkpoint.
_STEPS_AT_ONCE = 1000
# The paper's rate falls from 0.025 to 2.5e-6.
_LAST_RATE_SHARE = 1e-4
# Each use of the seed has random numbers of its own, so an epoch needs nothing from those before it.
_STARTING, _NOISE, _ORDER, _STEP = range(4)
_STARTING_ROWS = 1024
_POWER = 0.75
_SLOTS_PER_CONTEXT = 64
_FEWEST_SLOTS = 1 << 16
# A negative serves so many batches, since its row often has to come from another core's cache.
_USES = 4
# Those batches are so far apart, or the words of one sentence would share their noise.
_BATCHES_APART = 8


class NegativeSampler:
    """word2vec's table, in which each context fills its share of the slots, but shuffled: a draw is then a slice."""

    def __init__(self, counts: np.ndarray, random: np.random.Generator) -> None:
        running = np.cumsum(counts.astype(np.float64) ** _POWER)
        size = max(_SLOTS_PER_CONTEXT * len(counts), _FEWEST_SLOTS)
        slots = np.diff(np.rint(running * (size / running[-1])).astype(np.int64), prepend=0)
        self._table = np.repeat(np.arange(len(counts), dtype=np.int32), slots)
        random.shuffle(self._table)

    def draw(self, sizes: np.ndarray, random: np.random.Generator) -> Draws:
        """So many for each batch. They are mostly those of `_BATCHES_APART` batches before, less the oldest."""
        starts, first = np.empty_like(sizes), int(random.integers(len(self._table)))
        last = first + _place_draws(sizes, starts)
        rows = (
            self._table[first:last]
            if last <= len(self._table)
            else self._table.take(np.arange(first, last), mode="wrap")
        )
        return Draws(rows, starts, sizes)


@kernel
def _place_draws(sizes: np.ndarray, starts: np.ndarray) -> int:
    """Fill in where each batch's negatives start, and return where the last ones stop."""
    start = stop = 0
    for first in range(_BATCHES_APART):
        for batch in range(first, len(sizes), _BATCHES_APART):
            starts[batch], stop = start, max(stop, start + sizes[batch])
            start += sizes[batch] // _USES
    return stop


class TrainingCorpus(NamedTuple):
    """Text to learn from: one language, or two in parallel. Their words start at `first_rows` of the word matrix."""

    languages: Sequence[TrainingText]
    first_rows: Sequence[int]
    streams: Sequence[ExampleStream]
    phrases: PhraseRegulariser | None = None
    objective: Objective | None = None


class Weights(NamedTuple):
    """All that training changes. With the number of steps done, this is its whole state."""

    words: np.ndarray
    contexts: Mapping[Contexts, np.ndarray]  # in the order in which the streams name them


class SkipGramTrainer:
    """`rate_factors` has an entry for each row of the word matrix: the share of the learning rate at which it moves."""

    def __init__(
        self, parts: Sequence[TrainingCorpus], rate_factors: np.ndarray, settings: VectorSettings, seed: int
    ) -> None:
        self._parts, self._rate_factors, self._settings, self._seed = parts, rate_factors, settings, seed
        self._contexts = list(dict.fromkeys(stream.contexts for part in parts for stream in part.streams))
        random = self._random(_NOISE)
        self._noises = {kind: NegativeSampler(kind.counts, random) for kind in self._contexts if len(kind.counts)}
        self._draws = -(-max(settings.negatives, settings.min_draws) // BLOCK) * BLOCK
        self._chunks = [(part, chunk) for part in parts for chunk in _chunks(part)]

    def start(self) -> Weights:
        """Small random word vectors, and context vectors of zero."""
        dimensions = self._settings.dimensions
        words = new_matrix(len(self._rate_factors), dimensions)
        random, width = self._random(_STARTING), padded(dimensions)
        for rows in np.split(words, range(_STARTING_ROWS, len(words), _STARTING_ROWS)):
            np.subtract(random.random((len(rows), width), np.float32), 0.5, out=rows[:, :width])
        # From word2vec's 1 / dimensions, skip-gram is slow to leave zero. The other losses keep it, and so does a
        # checkpoint of version 1, which knows its run by these values.
        is_narrow = self._parts[0].objective or checkpoint_of_version_1()
        words *= 1 / dimensions if is_narrow else dimensions**-0.5
        words[:, dimensions:] = 0
        return Weights(words, {kind: new_matrix(len(kind.counts), dimensions) for kind in self._contexts})

    def train(self, weights: Weights, threads: int) -> None:
        # An empty step compiles now, so that the estimate of the time left leaves that out.
        self._take(weights, self._parts[0], Chunk(0, 0), 0)
        # A checkpoint's rows have one width on every processor.
        width, steps = padded(self._settings.dimensions), self._settings.epochs * len(self._chunks)
        matrices = [matrix[:, :width] for matrix in (weights.words, *weights.contexts.values())]
        for part in self._parts:
            checkpoint_depends_on("corpus", [language.text for language in part.languages])
            checkpoint_depends_on("alignment", part.streams[0].links if part.streams else None)
            if part.objective:
                checkpoint_depends_on("vector model", type(part.objective).__name__)
                matrices += part.objective.state
        kinds = [type(kind).__name__ for kind in self._contexts], self._parts[0].phrases is None
        checkpoint_depends_on("way to train vectors", (self._settings, self._seed, self._rate_factors, kinds, matrices))
        kept = CheckpointStep("training vectors")
        done = _restore(kept, matrices, steps)
        with progress("Training vectors", steps) as advance:
            advance(done)
            while done < steps:
                done += self._train_from(done, weights, threads, advance)
                if kept.due():
                    kept.save("weights", [np.array([done]), *matrices], done / steps)

    def _train_from(self, first: int, weights: Weights, threads: int, advance: Advance) -> int:
        """Take some steps within one epoch, and return how many.

        Chunks come in a new order each epoch, since corpora are often sorted by origin.
        """
        epoch, start = divmod(first, len(self._chunks))
        order = self._random(_ORDER, epoch).permutation(len(self._chunks))[start : start + threads * _STEPS_AT_ONCE]

        def take(place: int) -> None:
            part, chunk = self._chunks[order[place]]
            self._take(weights, part, chunk, first + place)

        for _ in map_in_order(take, range(len(order)), min(threads, len(order))):
            advance(1)
        return len(order)

    def _take(self, weights: Weights, part: TrainingCorpus, chunk: Chunk, step: int) -> None:
        settings, random = self._settings, self._random(_STEP, step)
        rate = settings.rate * (1 - step / (settings.epochs * len(self._chunks)) * (1 - _LAST_RATE_SHARE))
        passages = [language.passage(chunk, random) for language in part.languages]
        for stream in part.streams:
            if noise := self._noises.get(stream.contexts):
                examples = stream.examples(chunk, passages, part.first_rows, random)
                matrices = SkipGramMatrices(weights.words, weights.contexts[stream.contexts], self._rate_factors)
                drawn = noise.draw(examples.draw_sizes(self._draws), random)
                descend(matrices, examples, drawn, settings.negatives, rate)
        if part.objective:
            part.objective.step(weights.words, passages, rate, random)
        if part.phrases:
            phrase_gradient_steps(
                weights.words, part.phrases.rows(chunk, passages, part.first_rows), rate * part.phrases.weight
            )

    def _random(self, use: int, number: int = 0) -> np.random.Generator:
        return np.random.default_rng([self._seed, use, number])


def _chunks(part: TrainingCorpus) -> list[Chunk]:
    texts = [language.text.tokens for language in part.languages]
    return split_long(
        len(texts[0]), lambda span: np.sum([text.lengths_in(span) for text in texts], axis=0), _CHUNK_TOKENS
    )


def _restore(kept: CheckpointStep, matrices: Sequence[np.ndarray], steps: int) -> int:
    """Fill the matrices from a checkpoint if there is one, and return how many steps lie behind them."""
    stored = kept.load("weights")
    if stored is None:
        return 0
    shapes = [(1,), *(matrix.shape for matrix in matrices)]
    if [array.shape for array in stored] != shapes or not 0 < stored[0][0] <= steps:
        raise kept.damaged("its vectors do not fit this run")
    for matrix, values in zip(matrices, stored[1:], strict=True):
        matrix[:] = values
    return int(stored[0][0])
