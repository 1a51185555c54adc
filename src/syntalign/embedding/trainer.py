"""The one training loop: epochs of chunks, each turned into examples by the streams and handed to the kernel."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from syntalign.data.vectors import Vectors
from syntalign.embedding.language import Language
from syntalign.embedding.noise import Noise
from syntalign.embedding.settings import Settings
from syntalign.embedding.skipgram import Workspace, descend, new_matrix
from syntalign.embedding.streams import Stream
from syntalign.runtime.chunks import Chunk, PerThread, map_in_order, split_by_cost
from syntalign.runtime.progress import progress

# Some milliseconds of work, against a tenth of one that Python spends on a chunk.
_CHUNK_TOKENS = 1 << 15
# The paper's rate falls from 0.025 to 2.5e-6.
_LAST_RATE_SHARE = 1e-4


class _Step(NamedTuple):
    number: int
    chunk: Chunk
    rate: float


def train(
    languages: Sequence[Language], streams: Sequence[Stream], settings: Settings, *, seed: int, threads: int
) -> list[Vectors]:
    """Each language's vectors. The languages' texts are parallel, and their words share one matrix."""
    random = np.random.default_rng(seed)
    first_rows = [0, *accumulate(map(len, languages))]
    words = new_matrix(first_rows[-1], settings.dimensions)
    random.random(dtype=np.float32, out=words)
    words -= 0.5
    words *= 1 / settings.dimensions
    words[:, settings.dimensions :] = 0
    outputs = [
        (stream, new_matrix(len(stream.contexts.counts), settings.dimensions), Noise(stream.contexts.counts))
        for stream in streams
        if len(stream.contexts.counts)
    ]
    draws = max(settings.negatives, settings.min_draws)
    spaces = PerThread(lambda: Workspace.of(words.shape[1], settings.batch, draws))

    def take(step: _Step) -> None:
        random, space = np.random.default_rng([seed, step.number]), spaces.get()
        passages = [language.passage(step.chunk, random) for language in languages]
        for stream, contexts, noise in outputs:
            examples = stream.examples(step.chunk, passages, first_rows, random)
            drawn = noise.draw(space.drawn_shape(examples), random)
            descend(words, contexts, examples, drawn, settings.negatives, step.rate, space)

    chunks = split_by_cost(np.sum([language.text.tokens.lengths for language in languages], axis=0), _CHUNK_TOKENS)
    take(_Step(0, Chunk(0, 0), 0.0))  # Compiles now, so that the estimate of the time left leaves that out.
    with progress("Training vectors", settings.epochs * len(chunks)) as advance:
        for _ in map_in_order(take, _steps(chunks, settings, random), threads):
            advance(1)
    return [
        Vectors(language.vocabulary.words, words[first : first + len(language), : settings.dimensions])
        for language, first in zip(languages, first_rows, strict=False)
    ]


def _steps(chunks: list[Chunk], settings: Settings, random: np.random.Generator) -> Iterator[_Step]:
    """Chunks come in a new order each epoch, since corpora are often sorted by origin. The rate falls linearly."""
    count = settings.epochs * len(chunks)
    for epoch in range(settings.epochs):
        for number, chunk in enumerate(random.permutation(len(chunks)).tolist(), epoch * len(chunks)):
            yield _Step(number + 1, chunks[chunk], settings.rate * (1 - number / count * (1 - _LAST_RATE_SHARE)))
