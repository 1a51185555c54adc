"""Training text, and how a pass over it runs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from syntalign.alignment.shared.grid import Sentences, cell_counts, number_words
from syntalign.alignment.shared.lexicon import KnownPairs, WordCounts, known_pairs
from syntalign.alignment.shared.word_classes import induce_classes
from syntalign.data.bitext import MAX_LENGTH, Bitext
from syntalign.data.priors import Priors
from syntalign.data.ragged import offsets_from
from syntalign.data.vocabulary import Vocabulary
from syntalign.errors import InputError
from syntalign.runtime.chunks import Chunk, split_long
from syntalign.runtime.jit import kernel
from syntalign.runtime.mapped import block_slices, mapped_zeros, release_pages
from syntalign.runtime.progress import Advance

# A chunk's grid, slots and posteriors stay near the processor.
CELLS_A_CHUNK = 1 << 17
_PAIRS_A_CALL = 1 << 18


@dataclass(frozen=True, eq=False)
class CorpusSide:
    vocabulary: Vocabulary
    sentences: Sentences

    @cached_property
    def classes(self) -> np.ndarray:
        return induce_classes(self.sentences, len(self.vocabulary))


def corpus_sides(bitext: Bitext, form: Callable[[str], str] | None = None) -> tuple[CorpusSide, CorpusSide]:
    """The source and target of the alignable pairs, with each word known by this form, or by the usual one."""
    kept = bitext.alignable_lengths()[0] > 0
    if not kept.any():
        raise InputError(f"there is nothing to train on: no pair has from 1 to {MAX_LENGTH:,} words on both sides")
    return CorpusSide(*number_words(bitext.source, kept, form)), CorpusSide(*number_words(bitext.target, kept, form))


class Occurrences(NamedTuple):
    """Where each generated word f occurs: entries `starts[f]` to `starts[f + 1]`, in the corpus's order."""

    starts: np.ndarray
    pairs: np.ndarray  # uint32
    positions: np.ndarray  # uint16
    cells: np.ndarray  # For each word, its occurrences' possible links in all.


@dataclass(frozen=True, eq=False)
class Corpus:
    """The text as one direction sees it. Each pass over it calls `advance` with amounts that add up to 1."""

    given: CorpusSide
    generated: CorpusSide
    threads: int = 1
    advance: Advance = lambda amount: None
    known: KnownPairs | None = None
    task: str = "training"  # What a checkpoint calls the pass.

    @classmethod
    def of(
        cls, source: CorpusSide, target: CorpusSide, threads: int, priors: Priors | None, *, forward: bool
    ) -> "Corpus":
        given, generated = (source, target) if forward else (target, source)
        known = known_pairs(priors, given.vocabulary, generated.vocabulary, forward=forward)
        return cls(
            given, generated, threads, known=known, task=f"a {'forward' if forward else 'reverse'} training pass"
        )

    def with_known(self, counts: WordCounts) -> WordCounts:
        """What a pass counted, and the priors' counts."""
        return counts if self.known is None else self.known.added_to(counts)

    @cached_property
    def chunks(self) -> list[Chunk]:
        pairs = len(self.given.sentences.starts) - 1
        return split_long(pairs, lambda span: cell_counts(*self._lengths(span)), CELLS_A_CHUNK)

    @cached_property
    def shapes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The distinct given and generated lengths, and how many pairs have them."""
        counts = np.zeros((MAX_LENGTH + 1, MAX_LENGTH + 1), np.int64)
        for span in block_slices(len(self.given.sentences.starts) - 1):
            np.add.at(counts, self._lengths(span), 1)
        given, generated = np.nonzero(counts)
        return given.copy(), generated.copy(), counts[given, generated]

    @cached_property
    def occurrences(self) -> Occurrences:
        generated, words = self.generated.sentences, len(self.generated.vocabulary)
        starts = offsets_from(generated.word_counts(words))
        tokens, pairs = len(generated.words), len(generated.starts) - 1
        index = Occurrences(
            starts, mapped_zeros(tokens, np.uint32), mapped_zeros(tokens, np.uint16), np.zeros(words, np.int64)
        )
        filling = index._replace(starts=starts.copy())
        for start in range(0, pairs, _PAIRS_A_CALL):
            _file_occurrences(self.given.sentences, generated, start, min(start + _PAIRS_A_CALL, pairs), filling)
            release_pages()
        return index

    def _lengths(self, span: slice) -> tuple[np.ndarray, np.ndarray]:
        pairs = Chunk(span.start, span.stop)
        return self.given.sentences.part(pairs).lengths, self.generated.sentences.part(pairs).lengths


@kernel
def _file_occurrences(given: Sentences, generated: Sentences, start: int, stop: int, index: Occurrences) -> None:
    for pair in range(start, stop):
        for token in range(generated.starts[pair], generated.starts[pair + 1]):
            word = generated.words[token]
            index.pairs[index.starts[word]] = pair
            index.positions[index.starts[word]] = token - generated.starts[pair]
            index.starts[word] += 1
            index.cells[word] += given.starts[pair + 1] - given.starts[pair] + 1
